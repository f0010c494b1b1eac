//! Convolutions whose taps are each moved by an offset of their own.

use ge_prim::term::Formulas;
use ge_prim::{Dim, Lowering, Outputs, Prim, Result, ValueId, Window};

use crate::checks::Checks;
use crate::convolution::{Operands, with_bias};
use crate::idioms::Idioms;
use crate::layout::{Channels, STEPS, pads};
use crate::sampler::{Between, Sampler, for_all_channels, numbered};
use crate::window::window_count;

/// Of `[n, c, h, w]`: what each tap reads, as
/// `[n, groups, kernel rows, kernel columns, rows, columns, c / groups]`.
fn taps(
    cx: &mut Lowering,
    [x, offsets]: [ValueId; 2],
    kernel: &[Dim],
    channels: Channels,
) -> Result<ValueId> {
    cx.require_defaults(&["modulated"])?;
    let [strides, dilations] =
        ["strides", "dilations"].map(|name| channels.spatial_entries(cx, name, 2, STEPS));
    let window = Window { strides: strides?, dilations: dilations?, pads: pads(cx, "pads", 2)? };
    let groups = Dim::from(cx.int_within("deformable_groups", STEPS)?);
    let [batch, depth, height, width] = cx.dims(x, "x")?;
    let rows = window_count(cx, &window, 0, &height, &kernel[0])?;
    let columns = window_count(cx, &window, 1, &width, &kernel[1])?;
    let members =
        cx.require_multiple(depth, &groups, "`deformable_groups` must share the channels")?;
    let mut wanted = vec![batch.clone(), rows.clone(), columns.clone()];
    wanted.insert(channels.axis(4), &groups * &kernel[0] * &kernel[1] * 3);
    cx.require_lengths(offsets, &wanted, "offsets")?;

    let x = cx.widen(x)?;
    let offsets = cx.float_like(offsets, "offsets", x)?;
    let offsets = channels.to_front(cx, offsets)?;
    let points = [&[batch.clone(), 3.into(), groups.clone()], kernel, &[rows, columns]].concat();
    let offsets = cx.reshape(offsets, &points)?;
    let [down, across] = [0, 1].map(|axis| {
        let (stride, dilation) = (window.strides[axis] as f64, window.dilations[axis] as f64);
        let operands = [
            numbered(cx, &points[5 + axis], 4 + axis, 6)?,
            numbered(cx, &kernel[axis], 2 + axis, 6)?,
            cx.index_scalar(&window.pads[axis][0])?,
        ];
        let usual =
            cx.compute(operands, |[i, tap, before]| i * stride + tap * dilation - before)?;
        let (usual, moves) = (cx.cast(usual, cx.data_type(x))?, cx.pick(offsets, 1, 1 - axis)?);
        let at = cx.add(usual, moves)?;
        Between::floor_and_next(cx, at)
    });
    let planes = cx.reshape(x, &[&batch * &groups, members, height, width])?;
    let (planes, zero) = (cx.move_axis(planes, 1, 3)?, cx.scalar_like(0.0, x)?);
    let images = cx.iota(&batch * &groups)?;
    let images = cx.reshape(images, &[vec![batch, groups], vec![Dim::ONE; 4]].concat())?;
    let samples = Sampler::new(cx, planes, Some(zero))?.blend(cx, images, &[down?, across?])?;
    let masks = cx.pick(offsets, 1, 2)?;
    let masks = for_all_channels(cx, masks)?;
    cx.mul(samples, masks)
}

/// DeformableOffsets, of `x` and `offsets`.
pub(crate) fn laid_side_by_side(cx: &mut Lowering, [x, offsets]: [ValueId; 2]) -> Result<ValueId> {
    let kernel: Vec<Dim> = cx.entries("ksize", 2, STEPS)?.into_iter().map(Dim::from).collect();
    let channels = Channels::of(cx)?;
    cx.dims::<4>(x, "x")?;
    let x = channels.to_front(cx, x)?;
    let taps = taps(cx, [x, offsets], &kernel, channels)?;
    let y = cx.transpose(taps, &[0, 1, 6, 4, 2, 5, 3])?;
    let y = [5..7, 3..5, 1..3].into_iter().try_fold(y, |y, axes| cx.merge_axes(y, axes))?;
    channels.restore(cx, y)
}

pub(super) fn offsets(cx: &mut Lowering) -> Result<Outputs> {
    let operands = cx.inputs(["x", "offsets"])?;
    let y = laid_side_by_side(cx, operands)?;
    cx.cast_all([y], operands[0])
}

pub(super) fn convolution(cx: &mut Lowering) -> Result<Outputs> {
    let Operands { x, filter, channels, .. } = Operands::read(cx, "x", 2)?;
    let (offsets, shape) = (cx.input("offsets")?, cx.shape(filter)?);
    let (groups, depth) = (cx.int_within("groups", STEPS)?, cx.dim(x, 1)?);
    cx.require_equal(depth, &shape[1] * groups, "`x` needs the channels that `filter` takes")?;
    let taps = taps(cx, [x, offsets], &shape[2..], channels)?;
    // With a channel for each tap, what remains is a convolution of one pixel.
    let taps = cx.move_axis(taps, 6, 2)?;
    let (taps, weights) = (cx.merge_axes(taps, 1..5)?, cx.widen(filter)?);
    let weights =
        cx.reshape(weights, &[shape[0].clone(), shape[1..].iter().product(), Dim::ONE, Dim::ONE])?;
    let window =
        Window { strides: vec![1; 2], dilations: vec![1; 2], pads: vec![[Dim::ZERO; 2]; 2] };
    let y = cx.emit(Prim::Conv { window, groups }, &[taps, weights])?;
    let y = with_bias(cx, y)?;
    let y = channels.restore(cx, y)?;
    cx.cast_all([y], x)
}
