//! What the procedures that compare elements share.

use std::cmp::Ordering;

use ge_ir::DataType;
use ge_prim::{Lowering, Result, ValueId};

/// A real `x`, exactly, in one of the four types that [`by_type`] serves.
pub(crate) fn in_wide_type(cx: &mut Lowering, x: ValueId) -> Result<ValueId> {
    match cx.data_type(x) {
        DataType::UInt64 => Ok(x),
        found if found.is_integer() || found == DataType::Bool => cx.cast(x, DataType::Int64),
        _ => cx.widen(x),
    }
}

/// Calls a generic function with the element type of a tensor from [`in_wide_type`].
macro_rules! by_type {
    ($tensor:expr, $function:ident($($argument:expr),*)) => {
        match $tensor.data_type() {
            ge_ir::DataType::Float32 => $function::<f32>($($argument),*),
            ge_ir::DataType::Float64 => $function::<f64>($($argument),*),
            ge_ir::DataType::UInt64 => $function::<u64>($($argument),*),
            _ => $function::<i64>($($argument),*),
        }
    };
}
pub(crate) use by_type;

/// The order of a sort, in which NaN is the greatest.
pub(crate) fn ascending<T: PartialOrd>(a: &T, b: &T) -> Ordering {
    let is_nan = |x: &T| x.partial_cmp(x).is_none();
    a.partial_cmp(b).unwrap_or_else(|| is_nan(a).cmp(&is_nan(b)))
}
