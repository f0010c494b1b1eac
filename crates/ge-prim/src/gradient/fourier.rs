//! The derivatives of Fourier transforms.

use crate::Scalar::{Add, Div, Eq, Mul, Or};
use crate::{Algorithm, Dim, Lowering, Prim, Result, ValueId};

fn transform(
    cx: &mut Lowering,
    x: ValueId,
    length: &Dim,
    inverse: bool,
    one_sided: bool,
) -> Result<ValueId> {
    cx.emit(
        Prim::Algorithm(Algorithm::Fourier { length: length.clone(), inverse, one_sided }),
        &[x],
    )
}

/// The transpose of a transform is the opposite one, but for the division by the length.
pub(super) fn whole(
    cx: &mut Lowering,
    length: &Dim,
    inverse: bool,
    one_sided: bool,
    x: ValueId,
    g: ValueId,
) -> Result<ValueId> {
    let (shape, count) = (cx.shape(x)?, cx.size_scalar(length, cx.data_type(x))?);
    let axis = shape.len() - 2;
    let back = transform(cx, g, length, !inverse, one_sided && inverse)?;
    let mut back = cx.map(if inverse { Div } else { Mul }, [back, count])?;
    if one_sided && inverse {
        // Every bin but the first and the middle one also stands for its mirror image.
        let bins = cx.counter(back, axis)?;
        let (twice, end) = (cx.add(bins, bins)?, cx.size_scalar(length, cx.data_type(bins))?);
        let (is_first, is_middle) = (cx.map_with(Eq, bins, 0.0)?, cx.map(Eq, [twice, end])?);
        let (is_single, doubled) = (cx.map(Or, [is_first, is_middle])?, cx.add(back, back)?);
        back = cx.select(is_single, back, doubled)?;
    }
    (axis..shape.len()).try_fold(back, |back, axis| cx.fitted(back, axis, &shape[axis]))
}

/// The short-time transform of a signal and a window, as a formula.
pub(super) fn framed(
    cx: &mut Lowering,
    hop: &Dim,
    one_sided: bool,
    operands: &[ValueId],
    frames: &Dim,
) -> Result<ValueId> {
    let (signal, length) = (operands[0], cx.dim(operands[1], 0)?);
    let (numbers, offsets) = (cx.iota(frames)?, cx.iota(&length)?);
    let (numbers, hop) = (cx.unsqueeze(numbers, 1)?, cx.size_scalar(hop, cx.data_type(numbers))?);
    let starts = cx.mul(numbers, hop)?;
    let positions = cx.map(Add, [starts, offsets])?;
    let (runs, window) =
        (cx.emit(Prim::Gather(1), &[signal, positions])?, cx.unsqueeze(operands[1], 1)?);
    let weighted = cx.mul(runs, window)?;
    transform(cx, weighted, &length, false, one_sided)
}
