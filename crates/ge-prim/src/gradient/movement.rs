//! The derivatives of the primitives that move elements by their places.

use super::cotangent::Strip;
use super::sweep::{Forward, Gradients};
use crate::{Dim, Lowering, Prim, Reduction, Result, Span, ValueId};

pub(super) fn transpose(cx: &mut Lowering, order: &[usize], g: ValueId) -> Result<ValueId> {
    let mut inverse: Vec<usize> = (0..order.len()).collect();
    inverse.sort_by_key(|&axis| order[axis]);
    cx.transpose(g, &inverse)
}

pub(super) fn concat(cx: &mut Lowering, axis: usize, f: &Forward, g: ValueId) -> Result<Gradients> {
    let (mut spans, mut start) = (Vec::new(), Dim::ZERO);
    for &part in f.operands {
        let length = cx.dim(part, axis)?;
        spans.push(Span::new(&start, &length));
        start = start + length;
    }
    f.each(|k| cx.slice(g, axis, spans[k].clone()))
}

pub(super) fn pad(
    cx: &mut Lowering,
    pads: &[[Dim; 2]],
    x: ValueId,
    g: ValueId,
    k: usize,
) -> Result<ValueId> {
    if k == 0 {
        let inner = cx.shape(x)?.into_iter().zip(pads).map(|(dim, pad)| Span::new(&pad[0], dim));
        return cx.emit(Prim::Slice(inner.collect()), &[g]);
    }
    let inside = cx.full(0.0, ge_ir::DataType::Bool, &cx.shape(x)?)?;
    let is_filler = cx.padded(inside, pads.to_vec(), 1.0)?;
    let border = cx.keep_if(is_filler, g)?;
    cx.reduce(Reduction::Sum, border, &Vec::from_iter(0..pads.len()))
}

/// The gradient of a slice that takes one run of one axis.
pub(super) fn strip(
    cx: &mut Lowering,
    spans: &[Span],
    x: ValueId,
    g: ValueId,
) -> Result<Option<Strip>> {
    let shape = cx.shape(x)?;
    let mut cut = (0..spans.len()).filter(|&axis| !is_whole(cx, &spans[axis], &shape[axis]));
    Ok(match (cut.next(), cut.next()) {
        (Some(axis), None) if spans[axis].step == 1 => {
            let Span { start, length, .. } = &spans[axis];
            Some(Strip { axis, start: placed(cx, start, length, &shape[axis]), value: g })
        }
        _ => None,
    })
}

fn is_whole(cx: &Lowering, span: &Span, length: &Dim) -> bool {
    span.step == 1 && cx.resolve(&span.length) == *length
}

/// Where a run of that extent starts. An empty one may claim to start anywhere.
fn placed(cx: &mut Lowering, start: &Dim, extent: &Dim, whole: &Dim) -> Dim {
    if cx.is_at_most(1, extent).unwrap_or(false) {
        return cx.resolve(start);
    }
    let start = cx.max(start, 0);
    cx.min(start, whole - extent)
}

pub(super) fn slice(
    cx: &mut Lowering,
    spans: &[Span],
    x: ValueId,
    mut g: ValueId,
) -> Result<ValueId> {
    let mut pads = Vec::new();
    for (axis, (span, whole)) in spans.iter().zip(cx.shape(x)?).enumerate() {
        let Span { start, length, step } = span;
        let mut start = start.clone();
        if *step < 0 {
            g = cx.reverse(g, axis)?;
            start = start + (length - 1) * *step;
        }
        if step.saturating_abs() > 1 && !matches!(length.fixed(), Some(..=1)) {
            g = spaced(cx, g, axis, step.saturating_abs(), &whole)?;
        }
        let extent = cx.dim(g, axis)?;
        let before = if extent == whole { Dim::ZERO } else { placed(cx, &start, &extent, &whole) };
        pads.push([before.clone(), whole - before - extent]);
    }
    let padded = cx.padded(g, pads, 0.0)?;
    cx.shaped_like(padded, x)
}

/// Puts zeros between the positions of an axis, so that they are `step` apart.
fn spaced(cx: &mut Lowering, g: ValueId, axis: usize, step: i64, whole: &Dim) -> Result<ValueId> {
    // A step may be huge where it is never taken.
    let (longest, mut shape) = (cx.max(whole, 1), cx.shape(g)?);
    let step = if cx.is_at_most(step, &longest).unwrap_or(step < 1 << 16) {
        step.into()
    } else {
        cx.min(step, longest)
    };
    let column = cx.unsqueeze(g, axis + 1)?;
    let rows = cx.pad_axis(column, axis + 1, [Dim::ZERO, &step - 1], 0.0)?;
    let extent = cx.max((&shape[axis] - 1) * &step + 1, 0);
    shape[axis] = &shape[axis] * step;
    let joined = cx.reshape(rows, &shape)?;
    cx.slice(joined, axis, Span::new(0, extent))
}
