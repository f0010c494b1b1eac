//! Sparse tensors in TensorFlow's form.

mod arithmetic;
mod counting;
mod gradients;
mod products;
pub(crate) mod sequences;
mod structure;
pub(crate) mod triple;

use ge_prim::Reduction::{Max, Sum};
use ge_prim::Scalar;

use crate::{Table, op};

pub(crate) const OPERATORS: Table = &[
    op("SparseToDense", structure::to_dense),
    op("SparseReorder", structure::reorder),
    op("SparseReshape", structure::reshape),
    op("SparseSlice", structure::slice),
    op("SparseSliceGrad", gradients::slice),
    op("SparseConcat", structure::concat),
    op("SparseSplit", structure::split),
    op("SparseFillEmptyRows", structure::fill_empty_rows),
    op("SparseFillEmptyRowsGrad", structure::fill_empty_rows_grad),
    op("SparseAdd", arithmetic::add),
    op("SparseAddGrad", gradients::add),
    op("SparseSparseMaximum", |cx| arithmetic::on_union(cx, Scalar::Max)),
    op("SparseSparseMinimum", |cx| arithmetic::on_union(cx, Scalar::Min)),
    op("SparseTensorDenseAdd", arithmetic::add_to_dense),
    op("SparseDenseCwiseAdd", |cx| arithmetic::with_dense(cx, Scalar::Add)),
    op("SparseDenseCwiseMul", |cx| arithmetic::with_dense(cx, Scalar::Mul)),
    op("SparseDenseCwiseDiv", |cx| arithmetic::with_dense(cx, Scalar::Div)),
    op("SparseSoftmax", arithmetic::softmax),
    op("SparseReduceSum", |cx| arithmetic::reduce_to_dense(cx, Sum)),
    op("SparseReduceMax", |cx| arithmetic::reduce_to_dense(cx, Max)),
    op("SparseReduceSumSparse", |cx| arithmetic::reduce_to_sparse(cx, Sum)),
    op("SparseReduceMaxSparse", |cx| arithmetic::reduce_to_sparse(cx, Max)),
    op("SparseTensorDenseMatMul", products::matmul),
    op("SparseSegmentSum", |cx| products::segments(cx, false)),
    op("SparseSegmentMean", |cx| products::segments(cx, true)),
    op("SparseSegmentSumGrad", |cx| products::segments_grad(cx, "grad", false)),
    op("SparseSegmentMeanGrad", |cx| products::segments_grad(cx, "x", true)),
    op("SparseBincount", |cx| counting::into_bins(cx, counting::sparse)),
    op("RaggedBincount", |cx| counting::into_bins(cx, counting::ragged)).twin("RaggedBinCount"),
    op("DenseCountSparseOutput", |cx| counting::into_triple(cx, counting::dense)),
    op("SparseCountSparseOutput", |cx| counting::into_triple(cx, counting::sparse)),
    op("RaggedCountSparseOutput", |cx| counting::into_triple(cx, counting::ragged)),
    op("SparseCross", sequences::cross),
    op("EditDistance", sequences::edit_distance),
];
