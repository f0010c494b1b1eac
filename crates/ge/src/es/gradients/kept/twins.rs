//! Operators for whose gradient GE has another operator.

use ge_ir::{AttrValue, DataType};

use super::{Kept, Results, Rules, Writer, only};
use crate::Result;

pub(super) const RULES: Rules = &[
    (&["HcomAllReduce", "HcomReduceScatter", "HcomAllGather"], 0, collective),
    (&["HcomAllToAll"], 0, |w, k| only(k.apply(w, "HcomAllToAll", &[k.g]))),
    (&["SparseSegmentSum"], 0, |w, k| segments(w, k, "SparseSegmentSumGrad")),
    (&["SparseSegmentMean"], 0, |w, k| segments(w, k, "SparseSegmentMeanGrad")),
    (&["SparseSlice"], 1, |w, k| {
        Ok(vec![None, Some(op!(w, "SparseSliceGrad"(k.g, &k.x[0], &k.x[3], &k.y[0]))?)])
    }),
    (&["SparseAdd"], 1, |w, k| {
        let found = ops!(w, "SparseAddGrad"(k.g, &k.x[0], &k.x[3], &k.y[0]))?;
        let flat = op!(w, "ZerosLike"(&k.x[6]))?;
        Ok(vec![None, Some(found[0].clone()), None, None, Some(found[1].clone()), None, Some(flat)])
    }),
    (&["SparseFillEmptyRows"], 1, |w, k| {
        let found = ops!(w, "SparseFillEmptyRowsGrad"(&k.y[3], k.g))?;
        Ok(vec![None, Some(found[0].clone()), None, Some(found[1].clone())])
    }),
    (&["SparseTensorDenseMatMul"], 0, sparse_product),
    (&["CTCLoss"], 0, |w, k| only(op!(w, "Mul"(&k.y[1], op!(w, "ExpandDims"(k.g, 1))?)))),
    (&["CTCLossV2"], 0, |w, k| {
        let inputs: Vec<_> = [k.g].into_iter().chain(k.x).chain(k.y).collect();
        only(k.apply(w, "CTCLossV2Grad", &inputs))
    }),
];

/// The gradient is that of the sum of all the ranks' results.
fn collective(w: &mut Writer, k: &Kept) -> Result<Results> {
    let sum = AttrValue::from("sum");
    if k.node.attr("reduction").is_some_and(|reduction| *reduction != sum) {
        return w.refuse("only a sum over the ranks has one");
    }
    only(match k.node.op_type.as_str() {
        "HcomAllGather" => k.apply_with(w, "HcomReduceScatter", &[k.g], vec![("reduction", sum)]),
        "HcomReduceScatter" => k.apply(w, "HcomAllGather", &[k.g]),
        _ => k.apply(w, "HcomAllReduce", &[k.g]),
    })
}

fn segments(w: &mut Writer, k: &Kept, op_type: &'static str) -> Result<Results> {
    let rows = op!(w, "GatherV2"(op!(w, "Shape"(&k.x[0]))?, 0, 0))?;
    only(op!(w, op_type(k.g, &k.x[1], &k.x[2], rows)))
}

fn sparse_product(w: &mut Writer, k: &Kept) -> Result<Results> {
    let (turns_a, turns_b, order) = (k.flag("adjoint_a"), k.flag("adjoint_b"), &[1, 0][..]);
    let turned = |w: &mut Writer, x| if turns_b { op!(w, "Transpose"(x, order)) } else { Ok(x) };
    let indices = op!(w, "Cast"(&k.x[0]; dst_type = DataType::Int64))?;
    let [of_result, of_factor] = [(k.g.clone(), turns_a), (turned(w, k.x[3].clone())?, !turns_a)]
        .map(|(x, column)| {
            op!(w, "GatherV2"(x, op!(w, "GatherV2"(&indices, usize::from(column), 1))?, 0))
        });
    let by_values = op!(w, "ReduceSum"(op!(w, "Mul"(of_result?, of_factor?))?, 1))?;
    let by_factor =
        op!(w, "SparseTensorDenseMatMul"(&k.x[0], &k.x[1], &k.x[2], k.g; adjoint_a = !turns_a))?;
    Ok(vec![None, Some(by_values), None, Some(turned(w, by_factor)?)])
}
