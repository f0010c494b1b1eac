//! Operators that write to evenly spaced positions.

use ge_ir::TypeSet;
use ge_prim::{Lowering, Outputs, Result, Span, ValueId};

use super::slicing::{Strided, block_spans};
use crate::arguments::{sizes, typed_input};
use crate::checks::Checks;
use crate::places::Places;
use crate::{Table, op};

pub(crate) const OPERATORS: Table = &[
    op("StridedSliceAssign", strided_slice_assign).twin("StridedSliceAssignD").keeps(&["var"]),
    op("SliceWrite", slice_write).keeps(&["x", "value"]),
];

/// `x` with `value` in the spans. Each axis that is cut takes one scatter of whole slices, so no
/// element needs a position of its own.
fn overwrite(cx: &mut Lowering, x: ValueId, spans: Vec<Span>, value: ValueId) -> Result<ValueId> {
    let (mut block, mut cuts) = (x, Vec::new());
    for (axis, span) in spans.into_iter().enumerate() {
        if span.is_whole(&cx.dim(x, axis)?) {
            continue;
        }
        cuts.push((block, axis, cx.span_positions(span.clone())?));
        block = cx.slice(block, axis, span)?;
    }
    let value = cx.reshape(value, &cx.shape(block)?)?;
    cuts.into_iter().rev().try_fold(value, |inner, (outer, axis, positions)| {
        cx.write_slices(outer, axis, positions, inner, None)
    })
}

fn value_for(cx: &mut Lowering, port: &str, target: ValueId) -> Result<ValueId> {
    typed_input(cx, port, TypeSet::of(&[cx.data_type(target)]))
}

fn strided_slice_assign(cx: &mut Lowering) -> Result<Outputs> {
    let var = cx.input("var")?;
    let (value, part) = (value_for(cx, "input_value", var)?, Strided::masked(cx, var)?);
    cx.require_lengths(value, &part.shape, "input_value")?;
    Ok(overwrite(cx, var, part.spans, value)?.into())
}

fn slice_write(cx: &mut Lowering) -> Result<Outputs> {
    let (x, begin) = (cx.input("x")?, sizes(cx, "begin")?);
    let value = value_for(cx, "value", x)?;
    let spans = block_spans(cx, cx.shape(x)?, ("begin", begin), ("value", cx.shape(value)?))?;
    Ok(overwrite(cx, x, spans, value)?.into())
}
