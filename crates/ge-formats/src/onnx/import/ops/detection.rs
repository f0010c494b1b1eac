//! The operators of object detectors.

use ge_ir::{DataType, Outlet, Result, Tensor};

use super::control_flow::repeat;
use crate::onnx::import::call::Call;

/// Columns `start..end` of the last axis.
fn columns(c: &Call, x: Outlet, start: i64, end: i64) -> Result<Outlet> {
    Ok(ge!(c, StridedSliceV3(x, [start], [end], [-1])))
}

fn area(c: &Call, low: Outlet, high: Outlet) -> Result<Outlet> {
    Ok(ge!(c, ReduceProd(ge!(c, Relu(ge!(c, Sub(high, low)))), [-1])))
}

/// Each pass picks the best remaining box of every image and class at once.
pub fn non_max_suppression(c: &Call) -> Result<Outlet> {
    let (boxes, scores) = (c.input(0)?, c.input(1)?);
    let (mut a, mut b) = (columns(c, boxes, 0, 2)?, columns(c, boxes, 2, 4)?);
    if c.attr_or("center_point_box", false)? {
        (a, b) = (ge!(c, Axpy(a, b), alpha = -0.5f32), ge!(c, Axpy(a, b), alpha = 0.5f32));
    }
    let corners = [ge!(c, Minimum(a, b)), ge!(c, Maximum(a, b))].map(|x| c.computed(x));
    let most = c.optional(2)?.map_or_else(|| c.int(0), |most| c.scalar(most))?;
    let overlap = c.computed(c.optional(3)?.map_or_else(|| c.like(scores, 0.0), Ok)?);
    let remaining = match c.optional(4)? {
        Some(threshold) => ge!(c, Greater(scores, threshold)),
        None => ge!(c, Equal(scores, scores)),
    };
    let any = |flags| -> Result<Outlet> { Ok(ge!(c, ReduceAny(flags, [0, 1, 2]))) };
    let none_yet = ge!(c, Fill(c.concat(vec![c.dim(scores, [0, 1])?, c.ints(&[0])?], 0)?, 0));
    let scores = c.computed(ge!(c, Maximum(scores, Tensor::scalar(f32::MIN))));

    let picks = repeat(c, most, vec![any(remaining)?, remaining, none_yet], |_, carried| {
        let (remaining, scores) = (carried[1], c.outlet(&scores)?);
        let candidates = ge!(c, SelectV2(remaining, scores, Tensor::scalar(f32::NEG_INFINITY)));
        let best = ge!(c, Unsqueeze(ge!(c, ArgMaxV2(candidates, 2))), axes = [2]);
        let of_best_and_all = |corner| -> Result<_> {
            let all = c.outlet(corner)?;
            let of_best = ge!(c, GatherElements(all, c.concat(vec![best, best], 2)?), dim = 1);
            Ok((ge!(c, Unsqueeze(of_best), axes = [2]), ge!(c, Unsqueeze(all), axes = [1])))
        };
        let (low, high) = (of_best_and_all(&corners[0])?, of_best_and_all(&corners[1])?);
        let shared = area(c, ge!(c, Maximum(low.0, low.1)), ge!(c, Minimum(high.0, high.1)))?;
        let both = ge!(c, Add(area(c, low.0, high.0)?, area(c, low.1, high.1)?));
        let ratio = ge!(c, DivNoNan(shared, ge!(c, Sub(both, shared))));
        let is_other = ge!(c, NotEqual(ge!(c, Range(0, c.dim(scores, 2)?, 1)), best));
        let spared = ge!(c, LogicalAnd(ge!(c, LessEqual(ratio, c.outlet(&overlap)?)), is_other));
        let pick = ge!(c, SelectV2(ge!(c, ReduceAny(remaining, [2]), keep_dims = true), best, -1));
        let remaining = ge!(c, LogicalAnd(remaining, spared));
        Ok(vec![any(remaining)?, remaining, c.concat(vec![carried[2], pick], 2)?])
    })?[2];

    let places = ge!(c, NonZero(ge!(c, GreaterEqual(picks, 0))));
    let picked = ge!(c, Unsqueeze(ge!(c, GatherNd(picks, places))), axes = [1]);
    c.concat(vec![columns(c, places, 0, 2)?, picked], 1)
}

/// The two pixels around each sample on one axis, and their weights. Each is `[regions, bins, samples]`.
struct Samples {
    taps: [(Outlet, Outlet); 2],
    /// Regions differ in how many samples they take, so the last ones of some are unused.
    used: Outlet,
    count: Outlet,
}

fn samples(c: &Call, axis: i64, bins: i64) -> Result<Samples> {
    let default = if c.opset < 16 { "output_half_pixel" } else { "half_pixel" };
    let modes = [default, "half_pixel", "output_half_pixel"];
    let aligned = c.choice("coordinate_transformation_mode", &modes)? == "half_pixel";
    let edge = |column: i64| -> Result<Outlet> {
        let edge = ge!(c, Unsqueeze(c.widened(c.take(c.input(1)?, column, 1)?)?), axes = [1, 2]);
        let scaled = ge!(c, Muls(edge), value = c.attr_or("spatial_scale", 1f32)?);
        Ok(ge!(c, Adds(scaled), value = if aligned { -0.5f32 } else { 0.0 }))
    };
    let start = edge(3 - axis)?;
    let extent = ge!(c, Sub(edge(5 - axis)?, start));
    let bin = ge!(c, Div(if aligned { extent } else { ge!(c, Maximum(extent, 1)) }, bins));
    let (count, most) = match c.attr_or("sampling_ratio", 0i64)? {
        ratio @ 1.. => (ge!(c, Fill(c.shape(bin)?, c.like(bin, ratio as f64)?)), c.int(ratio)?),
        _ => {
            let count = ge!(c, Ceil(bin));
            let most = ge!(c, Maximum(ge!(c, ReduceMax(count, [0, 1, 2])), 1));
            (count, c.cast(most, DataType::Int64)?)
        }
    };
    let numbers = ge!(c, CastLike(ge!(c, Range(0, most, 1)), bin));
    let within = ge!(c, DivNoNan(ge!(c, Adds(numbers), value = 0.5f32), count));
    let offsets = ge!(c, Add(ge!(c, Unsqueeze(ge!(c, Range(0, bins, 1))), axes = [1]), within));
    let place = ge!(c, Add(start, ge!(c, Mul(offsets, bin))));
    let length = c.dim(c.input(0)?, axis)?;
    let inside =
        ge!(c, LogicalAnd(ge!(c, GreaterEqual(place, -1)), ge!(c, LessEqual(place, length))));
    let last = ge!(c, Sub(length, 1));
    let place = ge!(c, Minimum(ge!(c, Relu(place)), last));
    let low = c.cast(place, DataType::Int64)?;
    let high_weight = ge!(c, Mul(ge!(c, Sub(place, low)), inside));
    let low_weight = ge!(c, Sub(ge!(c, CastLike(inside, place)), high_weight));
    let taps = [(low, low_weight), (ge!(c, Minimum(ge!(c, Add(low, 1)), last)), high_weight)];
    Ok(Samples { taps, used: ge!(c, Less(numbers, count)), count })
}

pub fn roi_align(c: &Call) -> Result<Outlet> {
    let (x, average) = (c.input(0)?, c.choice("mode", &["avg", "max"])? == "avg");
    let rows = samples(c, 2, c.attr_or("output_height", 1)?)?;
    let columns = samples(c, 3, c.attr_or("output_width", 1)?)?;
    // The axes are the region, then a row's bin and sample, a column's, and last the channel.
    let down = |x| -> Result<Outlet> { Ok(ge!(c, Unsqueeze(x), axes = [3, 4, 5])) };
    let across = |x| -> Result<Outlet> { Ok(ge!(c, Unsqueeze(x), axes = [1, 2, 5])) };
    let pixels = ge!(c, Flatten(ge!(c, Transpose(x, [0, 2, 3, 1]))), axis = 3);
    let image = ge!(c, Unsqueeze(ge!(c, Mul(c.input(2)?, c.dim(x, 2)?))), axes = [1, 2]);
    let mut terms = Vec::new();
    for (row, row_weight) in rows.taps {
        let row_start = down(ge!(c, Mul(ge!(c, Add(image, row)), c.dim(x, 3)?)))?;
        for (column, column_weight) in columns.taps {
            let positions = ge!(c, Squeeze(ge!(c, Add(row_start, across(column)?))), axis = [5]);
            let weight = ge!(c, Mul(down(row_weight)?, across(column_weight)?));
            terms.push(ge!(c, Mul(ge!(c, Gather(pixels, positions)), weight)));
        }
    }
    let used = ge!(c, LogicalAnd(down(rows.used)?, across(columns.used)?));
    let pooled = if average {
        let values = ge!(c, SelectV2(used, ge!(c, AddN(terms), N = 4), Tensor::scalar(0f32)));
        let count = ge!(c, Maximum(ge!(c, Mul(rows.count, columns.count)), 1));
        ge!(c, Div(ge!(c, ReduceSum(values, [2, 4])), ge!(c, Unsqueeze(count), axes = [3])))
    } else {
        let pairs = [ge!(c, Maximum(terms[0], terms[1])), ge!(c, Maximum(terms[2], terms[3]))];
        let lowest = Tensor::scalar(f32::NEG_INFINITY);
        let values = ge!(c, SelectV2(used, ge!(c, Maximum(pairs[0], pairs[1])), lowest));
        ge!(c, SelectV2(ge!(c, ReduceAny(used, [2, 4])), ge!(c, ReduceMax(values, [2, 4])), 0))
    };
    Ok(ge!(c, CastLike(ge!(c, Transpose(pooled, [0, 3, 1, 2])), x)))
}
