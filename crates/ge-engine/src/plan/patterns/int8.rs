//! Products and convolutions of bytes that were widened to int32.

use ge_ir::DataType;
use ge_prim::{Dim, Prim, Scalar, ValueId};

use super::epilogue::reach;
use crate::plan::analysis::{Analysis, holds_only};
use crate::plan::steps::int8::{ByteProduct, ByteSide};
use crate::plan::steps::tail::Reach;

/// The product that `value` is, with any bias, or that it is a cast of to float32.
pub(super) fn product(graph: &Analysis, value: ValueId) -> Option<ByteProduct> {
    let whole = graph.unary(value, Scalar::Cast(DataType::Float32)).unwrap_or(value);
    if graph[whole].data_type() != DataType::Int32 {
        return None;
    }
    let (sums, bias) =
        graph.binary(whole, Scalar::Add).map_or((whole, None), |[x, b]| (x, Some(b)));
    let shape = Some(graph.shape(sums)).filter(|&shape| shape == graph.shape(whole))?;
    let is_product = |&x: &ValueId| graph[x].prim == Prim::MatMul;
    let sums = graph.reshaped(sums, 1).filter(is_product).unwrap_or(sums);
    let &[a, b] = &graph[sums].operands[..] else { return None };
    let rank = graph.shape(b).len();
    // From their ends, the axes along which the zero points of each side may vary.
    let (varying, columns) = match graph[sums].prim {
        _ if graph.is_constant(sums) => return None,
        Prim::MatMul => ([1..graph.shape(a).len(), 0..1], shape.len() - 1),
        Prim::Conv { .. } if graph[b].ty.fixed_count().is_some_and(|count| count > 0) => {
            ([0..0, rank - 1..rank], 1)
        }
        _ => return None,
    };
    let [of_a, of_b] = varying;
    let sides = [side(graph, a, of_a)?, side(graph, b, of_b)?];
    if is_product(&sums) && !graph.shape(b).iter().rev().skip(2).all(Dim::is_one) {
        return graph.missed("int8 matmul", value, "the right side is a batch of matrices");
    }
    let by_column = |bias| reach(graph.shape(bias), shape, columns) == Some(Reach::Columns);
    bias.is_none_or(by_column).then_some(ByteProduct {
        sums,
        sides,
        bias,
        convolves: !is_product(&sums),
    })
}

fn side(graph: &Analysis, value: ValueId, varying: std::ops::Range<usize>) -> Option<ByteSide> {
    let (wide, zeros) =
        graph.binary(value, Scalar::Sub).map_or((value, None), |[x, z]| (x, Some(z)));
    let bytes = graph.unary(wide, Scalar::Cast(DataType::Int32))?;
    let signed = match graph[bytes].data_type() {
        DataType::Int8 => true,
        DataType::UInt8 => false,
        _ => return None,
    };
    let suits = |zeros: ValueId| {
        let mut axes = graph.shape(zeros).iter().rev().enumerate();
        axes.all(|(axis, length)| length.is_one() || varying.contains(&axis))
            && holds_only(graph, zeros, graph[bytes].data_type())
    };
    let fits = graph.shape(bytes) == graph.shape(value) && zeros.is_none_or(suits);
    fits.then_some(ByteSide { operand: value, bytes, signed, zeros })
}
