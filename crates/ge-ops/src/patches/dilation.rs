//! Grey-scale dilation: a depthwise convolution with sums for products, and a maximum for the sum.

use ge_ir::DataType::{Int32, Int64};
use ge_ir::TypeSet;
use ge_prim::term::Formulas;
use ge_prim::{Dim, Lowering, Outputs, Prim, Result, ValueId, Window};

use crate::arguments::typed_input;
use crate::checks::Checks;
use crate::idioms::Idioms;
use crate::layout::{Channels, STEPS, pads};
use crate::sampler::{counting, numbered, require_pixels, summed_at};
use crate::window::{PADDINGS, Padding, block_pixels, overhang, padded, reach};

/// The operands with their channels first, before even the batch, so that every loop is long.
pub(super) struct Dilation {
    channel_axis: usize,
    x: ValueId,
    filter: ValueId,
    /// For each cell of the padded batch its pixel, or -1.
    pixels: ValueId,
    /// The first cell of each window, as `[n, rows, columns]`, and how far from it each tap is.
    corners: ValueId,
    offsets: ValueId,
}

impl Dilation {
    pub fn read(cx: &mut Lowering) -> Result<Self> {
        let (channels, padding) = (Channels::of(cx)?, cx.choice("padding_mode", &PADDINGS)?);
        let [strides, rates] =
            ["strides", "rates"].map(|name| channels.spatial_entries(cx, name, 2, STEPS));
        let pads =
            if padding == Padding::Listed { pads(cx, "pads", 2)? } else { vec![[Dim::ZERO; 2]; 2] };
        let mut window = Window { strides: strides?, dilations: rates?, pads };
        let (x, filter) = (cx.ranked_input("x", 4..=4)?, cx.ranked_input("filter", 3..=3)?);
        let data_type = cx.require_type(x, TypeSet::NUMBERS, "x")?;
        cx.require_type(filter, TypeSet::of(&[data_type]), "filter")?;
        let channel_axis = channels.axis(4);
        let (x, filter) =
            (cx.move_axis(x, channel_axis, 0)?, cx.move_axis(filter, channel_axis - 1, 0)?);
        let (shape, kernel) = (cx.shape(x)?, cx.shape(filter)?);
        cx.require_equal(&kernel[0], &shape[0], "`filter` needs the channels of `x`")?;
        let (image, kernel) = (&shape[2..], &kernel[1..]);
        require_pixels(cx, image)?;
        padding.apply(cx, &mut window, image, kernel);
        if padding == Padding::Listed && cx.attr("ceil_mode")? {
            for (axis, length) in image.iter().enumerate() {
                let reach = reach(&kernel[axis], window.dilations[axis]);
                let more = overhang(cx, &window, axis, length, &reach);
                window.pads[axis][1] = more + &window.pads[axis][1];
            }
        }
        let [corners, offsets] = block_pixels(cx, image, kernel, &window)?;
        let pixels = cx.iota(shape[1..].iter().product::<Dim>())?;
        let pixels = cx.reshape(pixels, &shape[1..])?;
        let pixels = padded(cx, pixels, 1, &window.pads, -1.0)?;
        let cells = cx.index_scalar(cx.shape(pixels)?[1..].iter().product::<Dim>())?;
        let operands = [numbered(cx, &shape[1], 0, 3)?, cells, corners];
        let corners = cx.compute(operands, |[image, cells, corner]| image * cells + corner)?;
        let (pixels, offsets) = (cx.flatten(pixels)?, cx.flatten(offsets)?);
        Ok(Self { channel_axis, x, filter, pixels, corners, offsets })
    }

    /// The pixels at these distances from the corners, or 0, and which are not padding.
    fn reached(&self, cx: &mut Lowering, offsets: ValueId) -> Result<[ValueId; 2]> {
        let cells = cx.add(self.corners, offsets)?;
        let pixels = cx.emit(Prim::Gather(0), &[self.pixels, cells])?;
        cx.compute_all([pixels], |[pixel]| [pixel.max(0.0), pixel.at_least(0.0)])
    }

    /// The maxima and, if it is asked for, the first tap that gave each, or -1.
    fn search(&self, cx: &mut Lowering, names_taps: bool) -> Result<Vec<ValueId>> {
        let x = cx.merge_axes(self.x, 1..4)?;
        let shape = [vec![cx.dim(x, 0)?], cx.shape(self.corners)?].concat();
        let mut start = vec![cx.full(f64::NEG_INFINITY, cx.data_type(x), &shape)?];
        if names_taps {
            start.push(cx.full(-1.0, Int32, &shape)?);
        }
        let (taps, heights) = (cx.count(self.offsets)?, cx.merge_axes(self.filter, 1..3)?);
        cx.require_at_most(&taps, i32::MAX, "`filter` has too many taps")?;
        let sliced = [self.offsets, cx.swap_last_axes(heights)?, counting(cx, &taps, Int32)?];
        cx.repeat(taps, &start, &sliced, |cx, so_far, tap| {
            let [pixels, is_pixel] = self.reached(cx, tap[0])?;
            let read = cx.emit(Prim::Gather(1), &[x, pixels])?;
            let operands = [read, cx.along(tap[1], 0, 4)?, is_pixel, so_far[0]];
            let [best, wins] = cx.compute_all(operands, |[read, height, is_pixel, best]| {
                let sum = read + height;
                let wins = is_pixel & sum.above(best);
                [sum.kept_if(wins, best), wins]
            })?;
            let winners = so_far.get(1).map(|&winners| cx.select(wins, tap[2], winners));
            [Ok(best)].into_iter().chain(winners).collect()
        })
    }

    pub fn result(&self, cx: &mut Lowering) -> Result<Outputs> {
        let y = self.search(cx, false)?[0];
        Ok(cx.move_axis(y, 0, self.channel_axis)?.into())
    }

    /// The tap that won each window, and the gradient that goes to it.
    fn winners(&self, cx: &mut Lowering) -> Result<[ValueId; 2]> {
        let taps = self.search(cx, true)?[1];
        let grads = typed_input(cx, "out_backprop", TypeSet::of(&[cx.data_type(self.x)]))?;
        let wanted = cx.move_axis(taps, 0, self.channel_axis)?;
        cx.require_lengths(grads, &cx.shape(wanted)?, "out_backprop")?;
        let operands = [cx.cast(taps, Int64)?, cx.move_axis(grads, self.channel_axis, 0)?];
        cx.compute_all(operands, |[tap, grad]| [tap.max(0.0), grad.kept_if(tap.at_least(0.0), 0.0)])
    }

    pub fn image_gradient(&self, cx: &mut Lowering) -> Result<Outputs> {
        let [taps, grads] = self.winners(cx)?;
        let offsets = cx.emit(Prim::Gather(0), &[self.offsets, taps])?;
        let [pixels, _] = self.reached(cx, offsets)?;
        let y = summed_at(cx, &cx.shape(self.x)?, [pixels, grads], 1..4)?;
        Ok(cx.move_axis(y, 0, self.channel_axis)?.into())
    }

    pub fn filter_gradient(&self, cx: &mut Lowering) -> Result<Outputs> {
        let winners = self.winners(cx)?;
        let y = summed_at(cx, &cx.shape(self.filter)?, winners, 1..3)?;
        Ok(cx.move_axis(y, 0, self.channel_axis - 1)?.into())
    }
}
