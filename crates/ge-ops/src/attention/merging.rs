//! Joins attentions of the same queries over different keys.

use ge_ir::DataType::Float32;
use ge_prim::term::Formulas;
use ge_prim::{Dim, Lowering, Outputs, Result, Scalar, ValueId};

use crate::checks::Checks;
use crate::layout::STEPS;

/// The members of a dynamic input, of which there are `sp`, all of one shape.
fn parts(cx: &mut Lowering, port: &str) -> Result<Vec<ValueId>> {
    let (parts, count) = (cx.dynamic_input(port)?, cx.int_within("sp", STEPS)?);
    cx.require_equal(parts.len(), count, &format!("`{port}` needs `sp` members"))?;
    if let Ok(shape) = cx.shape(parts[0]) {
        parts.iter().try_for_each(|&part| cx.require_lengths(part, &shape, port))?;
    }
    Ok(parts)
}

pub(super) fn merge(cx: &mut Lowering) -> Result<Outputs> {
    cx.supported_int("update_type", 0..=1)?;
    let (mut logs, results) = (parts(cx, "lse")?, parts(cx, "go")?);
    cx.output_types(&[cx.data_type(results[0]), Float32]);
    let (wide, rows) = (cx.widen(results[0])?, cx.shape(logs[0])?);
    let depth = cx.shape(wide)?.pop().unwrap_or(Dim::ONE);
    cx.require_lengths(wide, &[&rows[..], &[depth]].concat(), "go")?;

    // The least finite peak leaves zeros, not NaN, in a row for which no part saw a key.
    let mut peak = cx.scalar_like(f32::MIN.into(), wide)?;
    for log in &mut logs {
        let column = cx.unsqueeze(*log, rows.len())?;
        *log = cx.float_like(column, "lse", wide)?;
        peak = cx.map(Scalar::Max, [peak, *log])?;
    }
    let zero = cx.scalar_like(0.0, wide)?;
    let (mut total, mut sum) = (zero, zero);
    for (log, result) in logs.into_iter().zip(results.iter().copied()) {
        let operands = [total, sum, log, peak, cx.float_like(result, "go", wide)?];
        [total, sum] = cx.compute_all(operands, |[total, sum, log, peak, result]| {
            let weight = (log - peak).exp();
            [total + weight, sum + (result * weight).kept_if(weight.differs(0.0), 0.0)]
        })?;
    }
    // The largest weight is 1, unless all are 0.
    let [y, log_total] = cx.compute_all([total, sum, peak], |[total, sum, peak]| {
        [sum / total.max(1.0), peak + total.ln()]
    })?;
    let log_total = cx.reshape(log_total, &rows)?;
    Ok([cx.cast(y, cx.data_type(results[0]))?, cx.cast(log_total, Float32)?].into())
}
