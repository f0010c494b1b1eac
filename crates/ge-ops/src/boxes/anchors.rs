//! The boxes that a detector starts from, and the objects that they answer for.

use ge_ir::DataType::{Bool, Float64, Int64};
use ge_ir::{Code, Tensor, TypeSet};
use ge_prim::term::Formulas;
use ge_prim::{Dim, Lowering, Outputs, Reduction, Result, Scalar, ValueId, fail};

use super::from_sides;
use crate::arguments::{one_value, typed_input};
use crate::checks::Checks;
use crate::idioms::Idioms;
use crate::layout::STEPS;
use crate::sampler::numbered;

fn positive_numbers(cx: &Lowering, name: &str) -> Result<Vec<f64>> {
    let list: Vec<f64> = cx.attr(name)?;
    if list.iter().all(|&number| number > 0.0) {
        return Ok(list);
    }
    fail(Code::BadAttribute, format!("`{name}` must be positive: got {list:?}"))
}

/// The width and the height of each of a cell's boxes.
fn prior_sizes(cx: &Lowering) -> Result<Vec<[f64; 2]>> {
    let (small, large) = (positive_numbers(cx, "min_size")?, positive_numbers(cx, "max_size")?);
    if small.is_empty() || ![0, small.len()].contains(&large.len()) {
        let rule = "`min_size` cannot be empty, and `max_size` must be empty or as long";
        return fail(Code::BadAttribute, format!("{rule}: got {small:?} and {large:?}"));
    }
    let (mut ratios, flips) = (vec![1.0], cx.attr::<bool>("flip")?);
    for ratio in positive_numbers(cx, "aspect_ratio")? {
        if ratios.iter().all(|known| (known - ratio).abs() >= 1e-6) {
            ratios.extend([ratio].into_iter().chain(flips.then_some(1.0 / ratio)));
        }
    }
    let mut sizes = Vec::new();
    for (i, &side) in small.iter().enumerate() {
        sizes.push([side; 2]);
        sizes.extend(large.get(i).map(|large| [(side * large).sqrt(); 2]));
        sizes.extend(ratios[1..].iter().map(|ratio| [side * ratio.sqrt(), side / ratio.sqrt()]));
    }
    Ok(sizes)
}

pub(super) fn prior_boxes(cx: &mut Lowering) -> Result<Outputs> {
    let (sizes, variance) = (prior_sizes(cx)?, positive_numbers(cx, "variance")?);
    if ![1, 4].contains(&variance.len()) {
        return fail(
            Code::BadAttribute,
            format!("`variance` must have 1 or 4 entries: got {variance:?}"),
        );
    }
    let (offset, clips) = (cx.attr::<f64>("offset")?, cx.attr::<bool>("clip")?);
    let [x, image] = cx.inputs(["x", "img"])?;
    let (cells, pixels) = (cx.dims::<4>(x, "x")?, cx.dims::<4>(image, "img")?);
    let shape = [cells[2].clone(), cells[3].clone(), sizes.len().into()];
    let mut edges = [x; 4];
    for (i, axis, [extent, step]) in [(0, 3, ["img_w", "step_w"]), (1, 2, ["img_h", "step_h"])] {
        let extent = match cx.int_within(extent, 0..=*STEPS.end())? {
            0 => pixels[axis].clone(),
            stated => stated.into(),
        };
        let (step, numbers) = (cx.attr::<f64>(step)?, numbered(cx, &cells[axis], axis - 2, 3)?);
        let operands = [
            cx.cast(numbers, Float64)?,
            cx.constant(Tensor::vector(sizes.iter().map(|size| size[i] / 2.0).collect())),
            cx.size_scalar(extent, Float64)?,
            cx.size_scalar(&cells[axis], Float64)?,
        ];
        let [start, end] = cx.compute_all(operands, |[cell, half, extent, count]| {
            let centre =
                if step == 0.0 { (cell + offset) * extent / count } else { (cell + offset) * step };
            let ends = [(centre - half) / extent, (centre + half) / extent];
            if clips { ends.map(|end| end.clamp(0.0, 1.0)) } else { ends }
        })?;
        (edges[i], edges[i + 2]) = (cx.broadcast(start, &shape)?, cx.broadcast(end, &shape)?);
    }
    let (boxes, variance) = (from_sides(cx, edges, 3)?, cx.constant(Tensor::vector(variance)));
    let both = [boxes, cx.broadcast(variance, &cx.shape(boxes)?)?];
    let (y, count) = (cx.concat(&both, 0)?, cx.count(boxes)?);
    let y = cx.reshape(y, &[Dim::ONE, 2.into(), count])?;
    cx.cast_all([y], x)
}

fn vector(cx: &mut Lowering, port: &str, length: &Dim, allowed: TypeSet) -> Result<ValueId> {
    let value = typed_input(cx, port, allowed)?;
    cx.require_lengths(value, std::slice::from_ref(length), port).map(|()| value)
}

pub(super) fn assign_positive(cx: &mut Lowering) -> Result<Outputs> {
    let (enough, least) = (cx.attr::<f64>("pos_iou_thr")?, cx.attr::<f64>("min_pos_iou")?);
    let overlaps = cx.input("overlaps")?;
    let [objects, boxes] = cx.dims(overlaps, "overlaps")?;
    let assigned = vector(cx, "assigned_gt_inds", &boxes, TypeSet::FLOATS)?;
    let flags = vector(cx, "box_responsible_flags", &boxes, TypeSet::RUNNABLE)?;
    let best = vector(cx, "max_overlaps", &boxes, TypeSet::FLOATS)?;
    let favourites = vector(cx, "argmax_overlaps", &boxes, TypeSet::INTEGERS)?;
    let peaks = vector(cx, "gt_max_overlaps", &objects, TypeSet::FLOATS)?;
    let chosen = vector(cx, "gt_argmax_overlaps", &objects, TypeSet::INTEGERS)?;
    let count = one_value(cx, "num_gts")?;
    cx.require_type(count, TypeSet::INTEGERS, "num_gts")?;

    let peaks = cx.unsqueeze(peaks, 1)?;
    let matched = if cx.attr("gt_max_assign_all")? {
        cx.promote([overlaps, peaks])?
    } else {
        let chosen = cx.cast(chosen, Int64)?;
        [cx.iota(&boxes)?, cx.unsqueeze(chosen, 1)?]
    };
    let operands = [
        cx.map(Scalar::Eq, matched)?,
        cx.widen(peaks)?,
        numbered(cx, &objects, 0, 2)?,
        cx.cast(count, Int64)?,
    ];
    let claims = cx.compute(operands, |[is_match, peak, object, count]| {
        (object + 1.0).kept_if(peak.above(least) & object.below(count) & is_match, 0.0)
    })?;
    // A later object overwrites an earlier one.
    let claims = cx.reduce(Reduction::Max, claims, &[0])?;
    let operands = [
        cx.squeeze(claims, &[0])?,
        cx.widen(best)?,
        cx.cast(favourites, Int64)?,
        cx.cast(flags, Bool)?,
        assigned,
    ];
    let cast = Scalar::Cast(cx.data_type(assigned));
    let y = cx.compute(operands, |[claim, best, favourite, is_flagged, assigned]| {
        let first = (favourite + 1.0).map(cast).kept_if(is_flagged & best.above(enough), assigned);
        claim.map(cast).kept_if(is_flagged & claim.above(0.0), first)
    })?;
    Ok(y.into())
}
