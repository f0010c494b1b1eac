//! Sampling an image at the positions of a grid.

use ge_prim::Scalar::{self, Abs, Add, Div, FloorMod, Mul, Round, Sub};
use ge_prim::{Dim, Lowering, Outputs, Prim, Result, ValueId};

use super::filter::{Filter, Tap, nearest_inside, sum};
use crate::checks::Checks;
use crate::idioms::Idioms;
use crate::layout::Channels;

#[derive(Clone, Copy, PartialEq)]
enum Beyond {
    Zeros,
    Border,
    Reflection,
}

/// What a grid reads along one axis: positions, whether they count, and weights.
type Reads = Vec<(ValueId, Option<ValueId>, Option<ValueId>)>;

fn grid_reads(cx: &mut Lowering, unit: ValueId, length: &Dim, filter: Filter) -> Result<Reads> {
    let modes =
        [("zeros", Beyond::Zeros), ("border", Beyond::Border), ("reflection", Beyond::Reflection)];
    let beyond = cx.choice("padding_mode", &modes)?;
    // The grid's -1 is at `edge`, and its 1 is `span` further on.
    let (edge, span) =
        if cx.attr("align_corners")? { (0.0, length - 1) } else { (-0.5, length.clone()) };
    let span = cx.size_scalar(span, cx.data_type(unit))?;
    let reflected = |cx: &mut Lowering, at| {
        if beyond != Beyond::Reflection {
            return Ok(at);
        }
        let (offset, period) = (cx.map_with(Sub, at, edge)?, cx.add(span, span)?);
        let phase = cx.map(FloorMod, [offset, period])?;
        let past = cx.sub(phase, span)?;
        let short = cx.map(Abs, [past])?;
        let offset = cx.sub(span, short)?;
        cx.map_with(Add, offset, edge)
    };
    let fraction = cx.steps(unit, [(Add, 1.0), (Div, 2.0)])?;
    let offset = cx.mul(fraction, span)?;
    let mut at = cx.map_with(Add, offset, edge)?;
    if let Filter::Nearest(..) = filter {
        at = reflected(cx, at)?;
    }
    let mut reads = Vec::new();
    for Tap { pixel, weight } in filter.taps(cx, at)? {
        let pixel = reflected(cx, pixel)?;
        let [taken, is_inside] = nearest_inside(cx, pixel, length)?;
        reads.push((taken, Some(is_inside).filter(|_| beyond == Beyond::Zeros), weight));
    }
    Ok(reads)
}

pub(super) fn grid_sample(cx: &mut Lowering) -> Result<Outputs> {
    let filters = [
        ("bilinear", Filter::Linear),
        ("nearest", Filter::Nearest(0.0, Round)),
        ("bicubic", Filter::Cubic(-0.75)),
    ];
    let filter = cx.choice("interpolation_mode", &filters)?;
    let channels = Channels::labelled(cx)?;
    let x = cx.ranked_input("x", 3..=5)?;
    let (x, rank) = (channels.to_front(cx, x)?, cx.rank(x)?);
    let (grid, shape) = (cx.ranked_input("grid", rank..=rank)?, cx.shape(x)?);
    let points = cx.shape(grid)?[1..rank - 1].to_vec();
    cx.require_lengths(grid, &[&shape[..1], &points, &[(rank - 2).into()]].concat(), "grid")?;
    let (wide, grid) = (cx.wide_float(x, "x")?, cx.wide_float(grid, "grid")?);
    let (image, grid) = (cx.merge_axes(wide, 2..rank)?, cx.merge_axes(grid, 1..rank - 1)?);
    let grid = cx.unsqueeze(grid, 1)?;

    // Every combination of one read an axis. The grid lists the last axis first.
    let mut corners: Reads = vec![(cx.index_scalar(0)?, None, None)];
    for (axis, length) in shape.iter().enumerate().skip(2) {
        cx.require_at_least(length, 1, "an empty image cannot be sampled")?;
        let unit = cx.pick(grid, 3, rank - 1 - axis)?;
        let (reads, length) = (grid_reads(cx, unit, length, filter)?, cx.index_scalar(length)?);
        for (outer, counts, weight) in std::mem::take(&mut corners) {
            let start = cx.mul(outer, length)?;
            for &(inner, also_counts, also_weight) in &reads {
                let counts = cx.combined(Scalar::And, counts.into_iter().chain(also_counts))?;
                let weight = cx.combined(Mul, weight.into_iter().chain(also_weight))?;
                corners.push((cx.add(start, inner)?, counts, weight));
            }
        }
    }
    let (flat, mut terms) = ([&shape[..2], &[points.iter().product()]].concat(), Vec::new());
    for (positions, counts, weight) in corners {
        let positions = cx.broadcast(positions, &flat)?;
        let mut term = cx.emit(Prim::GatherElements(2), &[image, positions])?;
        if let Some(weight) = weight {
            let weight = cx.cast(weight, cx.data_type(term))?;
            term = cx.mul(term, weight)?;
        }
        terms.push(counts.map_or(Ok(term), |counts| cx.select_or(counts, term, 0.0))?);
    }
    let y = sum(cx, &terms)?;
    let y = cx.reshape(y, &[&shape[..2], &points].concat())?;
    let y = channels.restore(cx, y)?;
    cx.cast_all([y], x)
}
