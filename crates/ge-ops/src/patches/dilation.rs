//! Grey-scale dilation: a depthwise convolution with sums for products, and a maximum for the sum.

use ge_ir::DataType::Int64;
use ge_ir::TypeSet;
use ge_prim::{Dim, Lowering, Outputs, Prim, Result, Scalar, ValueId, Window};

use crate::arguments::typed_input;
use crate::checks::Checks;
use crate::idioms::Idioms;
use crate::layout::{Channels, STEPS, pads};
use crate::sampler::{for_all_channels, require_pixels, summed_at};
use crate::term::Formulas;
use crate::window::{PADDINGS, Padding, block_pixels, overhang, padded, reach};

/// The operands with their channels last.
pub(super) struct Dilation {
    channels: Channels,
    x: ValueId,
    filter: ValueId,
    /// For each cell of the padded image its pixel, or -1.
    pixels: ValueId,
    /// The first cell of each window, as `[rows, columns]`, and how far from it each tap is.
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
        let (x, filter) =
            (channels.to_back(cx, x)?, cx.move_axis(filter, channels.axis(4) - 1, 2)?);
        let (shape, kernel) = (cx.shape(x)?, cx.shape(filter)?);
        cx.require_equal(&kernel[2], &shape[3], "`filter` needs the channels of `x`")?;
        let (image, kernel) = (&shape[1..3], &kernel[..2]);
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
        let pixels = cx.iota(&image[0] * &image[1])?;
        let pixels = cx.reshape(pixels, image)?;
        let pixels = padded(cx, pixels, 0, &window.pads, -1.0)?;
        let (pixels, offsets) = (cx.flatten(pixels)?, cx.flatten(offsets)?);
        Ok(Self { channels, x, filter, pixels, corners, offsets })
    }

    /// The pixels at these distances from the corners, or -1.
    fn reached(&self, cx: &mut Lowering, corners: ValueId, offsets: ValueId) -> Result<ValueId> {
        let cells = cx.add(corners, offsets)?;
        cx.emit(Prim::Gather(0), &[self.pixels, cells])
    }

    /// The maxima and, if it is asked for, the first tap that gave each, or -1.
    fn search(&self, cx: &mut Lowering, names_taps: bool) -> Result<Vec<ValueId>> {
        let (x, mut shape) = (cx.merge_axes(self.x, 1..3)?, cx.shape(self.x)?);
        shape.splice(1..3, cx.shape(self.corners)?);
        let mut start = vec![cx.full(f64::NEG_INFINITY, cx.data_type(x), &shape)?];
        if names_taps {
            start.push(cx.full(-1.0, Int64, &shape)?);
        }
        let taps = cx.count(self.offsets)?;
        let sliced = [self.offsets, cx.merge_axes(self.filter, 0..2)?, cx.iota(&taps)?];
        cx.repeat(taps, &start, &sliced, |cx, so_far, tap| {
            let pixels = self.reached(cx, self.corners, tap[0])?;
            let [positions, is_pixel] =
                cx.compute_all([pixels], |[p]| [p.max(0.0), p.at_least(0.0)])?;
            let read = cx.emit(Prim::Gather(1), &[x, positions])?;
            let operands = [read, tap[1], for_all_channels(cx, is_pixel)?, so_far[0]];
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
        Ok(self.channels.restore_from_back(cx, y)?.into())
    }

    /// The tap that won each window, and the gradient that goes to it.
    fn winners(&self, cx: &mut Lowering) -> Result<[ValueId; 2]> {
        let taps = self.search(cx, true)?[1];
        let grads = typed_input(cx, "out_backprop", TypeSet::of(&[cx.data_type(self.x)]))?;
        let wanted = self.channels.restore_from_back(cx, taps)?;
        cx.require_lengths(grads, &cx.shape(wanted)?, "out_backprop")?;
        let grads = self.channels.to_back(cx, grads)?;
        cx.compute_all([taps, grads], |[taps, grads]| {
            [taps.max(0.0), grads.kept_if(taps.at_least(0.0), 0.0)]
        })
    }

    pub fn image_gradient(&self, cx: &mut Lowering) -> Result<Outputs> {
        let [taps, grads] = self.winners(cx)?;
        let offsets = cx.emit(Prim::Gather(0), &[self.offsets, taps])?;
        let corners = for_all_channels(cx, self.corners)?;
        let pixels = self.reached(cx, corners, offsets)?;
        let pixels = cx.map_with(Scalar::Max, pixels, 0.0)?;
        let y = summed_at(cx, &cx.shape(self.x)?, [pixels, grads], 1..3)?;
        Ok(self.channels.restore_from_back(cx, y)?.into())
    }

    pub fn filter_gradient(&self, cx: &mut Lowering) -> Result<Outputs> {
        let winners = self.winners(cx)?;
        let y = summed_at(cx, &cx.shape(self.filter)?, winners, 0..2)?;
        Ok(cx.move_axis(y, 2, self.channels.axis(4) - 1)?.into())
    }
}
