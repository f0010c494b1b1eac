//! The derivatives of reductions and scans.

use ge_ir::DataType;

use super::indexing::scattered;
use super::sweep::Forward;
use crate::Scalar::{And, Eq};
use crate::{Dim, Lowering, Prim, Reduction, Result, Span, ValueId};

pub(super) fn reduce(
    cx: &mut Lowering,
    how: Reduction,
    axes: &[usize],
    f: &Forward,
    g: ValueId,
) -> Result<ValueId> {
    let x = f.operands[0];
    match how {
        Reduction::Sum => cx.broadcast(g, &cx.shape(x)?),
        // Ties share the gradient equally.
        Reduction::Max | Reduction::Min => {
            let (wins, wide) = (cx.map(Eq, [x, f.y])?, cx.widen(g)?);
            let ones = cx.cast(wins, cx.data_type(wide))?;
            let winners = cx.reduce(Reduction::Sum, ones, axes)?;
            let share = cx.div(wide, winners)?;
            let share = cx.cast(share, cx.data_type(x))?;
            cx.keep_if(wins, share)
        }
        // The product of the others is made without a division, so that zeros need no care.
        Reduction::Prod => {
            let (mut partial, mut slope) = (cx.widen(x)?, cx.widen(g)?);
            for &axis in axes {
                let before = product_before(cx, partial, axis)?;
                let after = backwards(cx, partial, axis, product_before)?;
                let others = cx.mul(before, after)?;
                slope = cx.mul(slope, others)?;
                partial = cx.reduce(how, partial, &[axis])?;
            }
            cx.cast(slope, cx.data_type(x))
        }
    }
}

fn product_before(cx: &mut Lowering, x: ValueId, axis: usize) -> Result<ValueId> {
    let shifted = cx.pad_axis(x, axis, [Dim::ONE, Dim::ZERO], 1.0)?;
    let shifted = cx.slice(shifted, axis, Span::new(0, cx.dim(x, axis)?))?;
    cx.emit(Prim::Scan(Reduction::Prod, axis), &[shifted])
}

fn running_sum(cx: &mut Lowering, x: ValueId, axis: usize) -> Result<ValueId> {
    cx.emit(Prim::Scan(Reduction::Sum, axis), &[x])
}

/// `scan` from the end of the axis.
fn backwards(
    cx: &mut Lowering,
    x: ValueId,
    axis: usize,
    scan: fn(&mut Lowering, ValueId, usize) -> Result<ValueId>,
) -> Result<ValueId> {
    let reversed = cx.reverse(x, axis)?;
    let scanned = scan(cx, reversed, axis)?;
    cx.reverse(scanned, axis)
}

pub(super) fn scan(
    cx: &mut Lowering,
    how: Reduction,
    axis: usize,
    f: &Forward,
    g: ValueId,
) -> Result<ValueId> {
    let x = f.operands[0];
    match how {
        Reduction::Sum => backwards(cx, g, axis, running_sum),
        // Of equal extremes, the latest has the gradient.
        Reduction::Max | Reduction::Min => {
            let (leads, places) = (cx.map(Eq, [x, f.y])?, cx.counter(x, axis)?);
            let leaders = cx.keep_if(leads, places)?;
            let positions = cx.emit(Prim::Scan(Reduction::Max, axis), &[leaders])?;
            scattered(cx, x, axis, positions, g)
        }
        // The first zero of a line has the gradient that a one would have. Later ones have none.
        Reduction::Prod => {
            let is_zero = cx.map_with(Eq, x, 0.0)?;
            let zeros = cx.cast(is_zero, DataType::Int32)?;
            let zeros = running_sum(cx, zeros, axis)?;
            let is_alone = cx.map_with(Eq, zeros, 1.0)?;
            let is_first = cx.map(And, [is_zero, is_alone])?;
            let mended = cx.replace(is_first, 1.0, x)?;
            let mended = cx.emit(Prim::Scan(how, axis), &[mended])?;
            let [plain, at_first] = [f.y, mended].map(|products| {
                let terms = cx.mul(g, products)?;
                backwards(cx, terms, axis, running_sum)
            });
            let divisor = cx.replace(is_zero, 1.0, x)?;
            let plain = cx.div(plain?, divisor)?;
            cx.select(is_first, at_first?, plain)
        }
    }
}
