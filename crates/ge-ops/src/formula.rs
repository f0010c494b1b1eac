//! Operators that are one element-wise formula.

use ge_prim::term::{Formulas, Term};
use ge_prim::{Lowering, Outputs, Result};

use crate::arguments::promoted;

/// An operator that is one formula of its inputs, in their common type. 16-bit floats round once.
pub(crate) fn formula<const N: usize>(
    cx: &mut Lowering,
    names: [&str; N],
    formula: impl FnOnce([Term; N]) -> Term,
) -> Result<Outputs> {
    formulas(cx, names, |terms| [formula(terms)])
}

/// As [`formula`], with several outputs. One that replaces an input keeps that input's type.
pub(crate) fn formulas<const N: usize, const M: usize>(
    cx: &mut Lowering,
    names: [&str; N],
    formula: impl FnOnce([Term; N]) -> [Term; M],
) -> Result<Outputs> {
    let mut operands = promoted(cx, names)?;
    let common = cx.data_type(operands[0]);
    for operand in &mut operands {
        *operand = cx.widen(*operand)?;
    }
    let mut results = cx.compute_all(operands, formula)?;
    for (result, port) in results.iter_mut().zip(&cx.prototype().outputs) {
        let replaced = cx.optional_input(&port.name)?;
        *result = cx.cast(*result, replaced.map_or(common, |old| cx.data_type(old)))?;
    }
    Ok(results.into())
}
