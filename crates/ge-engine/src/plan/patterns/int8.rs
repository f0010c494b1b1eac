//! Products of bytes that were widened to int32.

use ge_ir::DataType;
use ge_prim::{Dim, Prim, Scalar, ValueId};

use crate::plan::analysis::Analysis;
use crate::plan::steps::int8::{ByteProduct, ByteSide};

/// The product that `value` is, or is a cast of to float32.
pub(super) fn product(graph: &Analysis, value: ValueId) -> Option<ByteProduct> {
    let mut sums = value;
    if let Some(x) = graph.unary(value, Scalar::Cast(DataType::Float32)) {
        sums = Some(graph.reshaped(x, 1).unwrap_or(x)).filter(|&x| !graph.is_constant(x))?;
    }
    let [a, b] = graph.operands(sums, &Prim::MatMul)?;
    let sides = [side(graph, a, 0)?, side(graph, b, 1)?];
    if !graph.shape(b).iter().rev().skip(2).all(Dim::is_one) {
        return graph.missed("int8 matmul", value, "the right side is a batch of matrices");
    }
    Some(ByteProduct { sides })
}

/// The zero points must not vary along the summed axis, which is that far from the last.
fn side(graph: &Analysis, value: ValueId, summed: usize) -> Option<ByteSide> {
    let (wide, zeros) =
        graph.binary(value, Scalar::Sub).map_or((value, None), |[x, z]| (x, Some(z)));
    let bytes = graph.unary(wide, Scalar::Cast(DataType::Int32))?;
    let signed = match graph[bytes].data_type() {
        DataType::Int8 => true,
        DataType::UInt8 => false,
        _ => return None,
    };
    let along = zeros.and_then(|zeros| graph.shape(zeros).iter().nth_back(summed));
    let fits = graph.shape(bytes) == graph.shape(value) && along.is_none_or(Dim::is_one);
    fits.then_some(ByteSide { operand: value, bytes, signed, zeros })
}
