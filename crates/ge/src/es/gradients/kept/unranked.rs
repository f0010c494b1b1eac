//! The common operators, where a rank, an axis or a position is not known before a run.

use ge_ir::DataType;
use ge_prim::Dim;

use super::{ANY, Kept, Results, Rules, Writer, only};
use crate::Result;
use crate::es::TensorHolder;
use crate::operators::builtin;

pub(super) const RULES: Rules = &[
    (&["Reshape", "Flatten", "FlattenV2", "ExpandDims"], 0, reshape),
    (&["Squeeze", "SqueezeV3", "Unsqueeze", "UnsqueezeV3"], 0, reshape),
    (&["ReduceSum", "ReduceSumD", "ReduceMean", "ReduceMeanD"], 0, reduce),
    (&["MatMul", "MatMulV2", "BatchMatMul", "BatchMatMulV2"], 0, matmul),
    (&["SoftmaxV2"], 0, |w, k| only(k.apply(w, "SoftmaxGrad", &[&k.y[0], k.g]))),
    (&["LogSoftmaxV2"], 0, |w, k| {
        let axes = k.node.attr("axes").cloned().unwrap_or([-1].into());
        only(op!(w, "LogSoftmaxGrad"(k.g, &k.y[0]; axis = axes)))
    }),
    (&["Slice", "SliceD", "StridedSlice", "StridedSliceD", "StridedSliceV2"], ANY, moved),
    (&["StridedSliceV3", "Transpose", "TransposeD", "Permute", "ReverseV2"], ANY, moved),
    (&["Gather", "GatherV2", "GatherV2D", "GatherElements", "GatherNd"], ANY, moved),
    (&["Tile", "TileD", "BroadcastTo", "BroadcastToD", "Expand", "Pad", "PadD"], ANY, moved),
    (&["MirrorPad", "SplitV", "SplitD", "SplitVD", "Unpack"], ANY, moved),
    (&["DynamicPartition", "Combinations"], ANY, moved),
];

impl Writer {
    /// `g` summed to the shape of `x`, whatever their ranks are.
    pub(in crate::es::gradients) fn unbroadcast(
        &mut self,
        g: &TensorHolder,
        x: &TensorHolder,
    ) -> Result<TensorHolder> {
        let shape = self.shape_of(x)?;
        let axes = op!(self, "BroadcastGradientArgs"(&shape, self.shape_of(g)?))?;
        op!(self, "Reshape"(op!(self, "ReduceSum"(g, axes))?, shape))
    }
}

fn reshape(w: &mut Writer, k: &Kept) -> Result<Results> {
    only(op!(w, "Reshape"(k.g, w.shape_of(&k.x[0])?)))
}

/// Moving the elements' numbers in the same way says where each came from. They start at 1, since
/// 0 is what a padding adds.
fn moved(w: &mut Writer, k: &Kept) -> Result<Results> {
    let (shape, count) = (w.shape_of(&k.x[0])?, op!(w, "Size"(&k.x[0]; dtype = DataType::Int64))?);
    let (end, flat) = (op!(w, "Add"(count, 1))?, || vec![Dim::from(-1)]);
    let mut inputs = k.x.to_vec();
    inputs[0] = op!(w, "Reshape"(op!(w, "Range"(1, &end, 1))?, &shape))?;
    let mut sums = op!(w, "Fill"(op!(w, "Reshape"(end, flat()))?, w.number(0.0, k.data_type)?))?;
    for (numbers, g) in
        w.copy_node(k.node, builtin(&k.node.op_type)?, &inputs)?.into_iter().zip(&k.grads)
    {
        if let Some(g) = *g {
            let (numbers, g) = (op!(w, "Reshape"(numbers, flat()))?, op!(w, "Reshape"(g, flat()))?);
            sums = op!(w, "ScatterElements"(sums, numbers, g; reduction = "add"))?;
        }
    }
    only(op!(w, "Reshape"(op!(w, "Slice"(sums, vec![Dim::ONE], flat()))?, shape)))
}

fn reduce(w: &mut Writer, k: &Kept) -> Result<Results> {
    let types = ["ReduceSum", "ReduceSumD", "ReduceMean", "ReduceMeanD"];
    let op_type = types.into_iter().find(|&name| name == k.node.op_type).unwrap_or(types[0]);
    // Only the shape of this is read, so a run does not compute it.
    let kept = k.apply_with(w, op_type, &Vec::from_iter(k.x), vec![("keep_dims", true.into())])?;
    let mut g = op!(w, "Reshape"(k.g, w.shape_of(&kept)?))?;
    if op_type.starts_with("ReduceMean") {
        let [all, means] = [&k.x[0], &kept].map(|x| op!(w, "Size"(x; dtype = DataType::Int64)));
        g = op!(
            w,
            "Div"(g, op!(w, "Cast"(op!(w, "FloorDiv"(all?, means?))?; dst_type = k.data_type))?)
        )?;
    }
    only(op!(w, "BroadcastTo"(g, w.shape_of(&k.x[0])?)))
}

/// The factors get the axes that a vector lacks: a leading one, and on the right a last one.
fn matmul(w: &mut Writer, k: &Kept) -> Result<Results> {
    let [turns_a, turns_b] = [["transpose_x1", "adj_x1"], ["transpose_x2", "adj_x2"]]
        .map(|names| names.iter().any(|name| k.flag(name)));
    let a = op!(w, "ExpandDims"(&k.x[0], 0))?;
    let is_vector =
        op!(w, "Equal"(op!(w, "Cast"(op!(w, "Rank"(&k.x[1]))?; dst_type = DataType::Int64))?, 1))?;
    let missing =
        op!(w, "Reshape"(op!(w, "Cast"(is_vector; dst_type = DataType::Int64))?, vec![Dim::ONE]))?;
    let shape = op!(w, "ConcatV2"(vec![w.shape_of(&k.x[1])?, op!(w, "Fill"(missing, 1))?], 0))?;
    let b = op!(w, "Reshape"(&k.x[1], shape))?;
    let y = op!(w, "BatchMatMulV2"(&a, &b; adj_x1 = turns_a, adj_x2 = turns_b))?;
    let g = op!(w, "Reshape"(k.g, w.shape_of(&y)?))?;
    let sides = [
        if turns_a { (&b, &g, [turns_b, true]) } else { (&g, &b, [false, !turns_b]) },
        if turns_b { (&g, &a, [true, turns_a]) } else { (&a, &g, [!turns_a, false]) },
    ];
    let mut found = Vec::new();
    for (((left, right, turns), factor), x) in sides.into_iter().zip([&a, &b]).zip(k.x) {
        let whole = op!(w, "BatchMatMulV2"(left, right; adj_x1 = turns[0], adj_x2 = turns[1]))?;
        found.push(Some(op!(w, "Reshape"(w.unbroadcast(&whole, factor)?, w.shape_of(x)?))?));
    }
    found.push(k.x.get(2).map(|bias| w.unbroadcast(k.g, bias)).transpose()?);
    Ok(found)
}
