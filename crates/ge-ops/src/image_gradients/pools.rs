//! The gradients of the pools whose windows are data.

use ge_ir::DataType::Int64;
use ge_ir::{Code, TypeSet};
use ge_prim::term::Formulas;
use ge_prim::{Dim, Lowering, Outputs, Reduction, Result, Span};

use super::adjoint;
use crate::adaptive_pooling::Bins;
use crate::arguments::typed_input;
use crate::checks::Checks;
use crate::idioms::Idioms;
use crate::image::extents;
use crate::layout::Channels;
use crate::regions::binned::{features, places, require_pool_channel};
use crate::regions::split_rois;
use crate::sampler::{require_pixels, summed_at};

/// The bins that a sequence of edges cuts one axis into.
fn listed_bins(cx: &mut Lowering, port: &str, (axis, length): (usize, &Dim)) -> Result<Bins> {
    let edges = typed_input(cx, port, TypeSet::INTEGERS)?;
    let ([count], edges) = (cx.dims(edges, port)?, cx.cast(edges, Int64)?);
    cx.require_at_least(&count, 2, &format!("`{port}` needs the two edges of a bin"))?;
    let [starts, ends] = [0, 1].map(|first| cx.slice(edges, 0, Span::new(first, &count - 1)));
    let limit = cx.index_scalar(length)?;
    let [widths, fits] = cx.compute_all([starts?, ends?, limit], |[start, end, limit]| {
        [
            (end - start).clamp(1.0, limit),
            start.at_least(0.0) & start.below(end) & end.at_most(limit),
        ]
    })?;
    cx.assert(fits, Code::BadValue, &format!("`{port}` must rise, and stay on the image"))?;
    let widest = cx.reduce(Reduction::Max, widths, &[0])?;
    let widest = cx.int(widest)?;
    Bins::between(cx, (axis, length), edges, widest)
}

fn cells(cx: &mut Lowering, shape: &[Dim]) -> Result<[Bins; 2]> {
    let rows = Channels::of(cx)?.spatial_start();
    require_pixels(cx, &shape[rows..][..2])?;
    Ok([
        listed_bins(cx, "row_pooling_sequence", (rows, &shape[rows]))?,
        listed_bins(cx, "col_pooling_sequence", (rows + 1, &shape[rows + 1]))?,
    ])
}

pub(super) fn fractional_mean(cx: &mut Lowering) -> Result<Outputs> {
    let grads = cx.input("out_backprop")?;
    let data_type = cx.data_type(grads);
    cx.output_types(&[data_type]);
    let shape = extents::<4>(cx, "orig_input_tensor_shape")?;
    let bins = cells(cx, &shape)?;
    adjoint(cx, "out_backprop", (data_type, &shape), |cx, x| Bins::means(cx, x, &bins))
}

pub(super) fn fractional_maximum(cx: &mut Lowering) -> Result<Outputs> {
    let (x, grads) = (cx.ranked_input("orig_input", 4..=4)?, cx.input("out_backprop")?);
    cx.output_types(&[cx.data_type(grads)]);
    let (shape, rows) = (cx.shape(x)?, Channels::of(cx)?.spatial_start());
    let bins = cells(cx, &shape)?;
    let positions = Bins::positions(cx, x, &bins)?;
    for port in ["orig_output", "out_backprop"] {
        let pooled = cx.input(port)?;
        cx.require_lengths(pooled, &cx.shape(positions)?, port)?;
    }
    Ok(summed_at(cx, &shape, [positions, grads], rows..rows + 2)?.into())
}

pub(super) fn region_maximum(cx: &mut Lowering) -> Result<Outputs> {
    let ((x, channels), rois) = (features(cx)?, cx.input("rois")?);
    require_pool_channel(cx, x)?;
    let (shape, [_, images]) = (cx.shape(x)?, split_rois(cx, rois, 4)?);
    let mut wanted = vec![
        cx.count(images)?,
        cx.attr::<i64>("pooled_h")?.into(),
        cx.attr::<i64>("pooled_w")?.into(),
    ];
    wanted.insert(channels.axis(4), shape[1].clone());
    let [grads, pixels] =
        [("grad", TypeSet::FLOATS), ("argmax", TypeSet::INTEGERS)].map(|(port, allowed)| {
            let pooled = typed_input(cx, port, allowed)?;
            cx.require_lengths(pooled, &wanted, port)?;
            channels.to_front(cx, pooled)
        });
    let (pixels, last) = (cx.cast(pixels?, Int64)?, cx.index_scalar(&shape[2] * &shape[3] - 1)?);
    let fits = cx.compute([pixels, last], |[pixel, last]| pixel.within(-1.0, last))?;
    cx.assert(fits, Code::IndexOutOfRange, "`argmax` must be a pixel of `x`, or -1")?;
    let images = cx.positions(images, &shape[0], false)?;
    let [positions, is_found] = places(cx, x, images, pixels)?;
    let grads = cx.select_or(is_found, grads?, 0.0)?;
    let y = summed_at(cx, &shape, [positions, grads], 0..4)?;
    Ok(channels.restore(cx, y)?.into())
}
