//! The operators that stand for each primitive.

use ge_ir::DataType::{self, Bool, Int32, Int64};
use ge_prim::{
    Composite, Dim, Gate, HostCall, Prim, Reduction, Scalar, Span, Structured, Value, ValueId,
};

use super::writer::{Input, Results, Writer};
use crate::Result;
use crate::es::TensorHolder;

pub(super) fn numbers(axes: &[usize]) -> Vec<i64> {
    axes.iter().map(|&axis| axis as i64).collect()
}

fn map_operator(scalar: Scalar, operands: DataType) -> &'static str {
    use Scalar::*;
    match scalar {
        Not if operands == Bool => "LogicalNot",
        And | Min if operands == Bool => "LogicalAnd",
        Or | Max if operands == Bool => "LogicalOr",
        Xor if operands == Bool => "NotEqual",
        Neg => "Neg",
        Abs => "Abs",
        Sign => "Sign",
        Not => "Invert",
        Floor => "Floor",
        Ceil => "Ceil",
        Round => "Rint",
        Trunc => "Trunc",
        Sqrt => "Sqrt",
        Exp => "Exp",
        Expm1 => "Expm1",
        Log => "Log",
        Log1p => "Log1p",
        Sin => "Sin",
        Cos => "Cos",
        Tan => "Tan",
        Asin => "Asin",
        Acos => "Acos",
        Atan => "Atan",
        Sinh => "Sinh",
        Cosh => "Cosh",
        Tanh => "Tanh",
        Asinh => "Asinh",
        Acosh => "Acosh",
        Atanh => "Atanh",
        Erf => "Erf",
        Sigmoid => "Sigmoid",
        Cast(_) => "Cast",
        Add => "Add",
        Sub => "Sub",
        Mul => "Mul",
        Div => "Div",
        Rem => "Mod",
        FloorDiv => "FloorDiv",
        FloorMod => "FloorMod",
        Pow => "Pow",
        Max => "Maximum",
        Min => "Minimum",
        And => "BitwiseAnd",
        Or => "BitwiseOr",
        Xor => "BitwiseXor",
        Shl => "LeftShift",
        Shr => "RightShift",
        Atan2 => "Atan2",
        Eq => "Equal",
        Ne => "NotEqual",
        Lt => "Less",
        Le => "LessEqual",
        Select => "SelectV2",
    }
}

impl Writer {
    /// The values to write before this one. Others that it needs are then at most a few steps away.
    pub(super) fn prerequisites(&self, id: ValueId) -> Vec<ValueId> {
        let value = &self.program[id];
        match (self.backprop(id), &value.prim) {
            (Some(backprop), _) => vec![backprop.cotangent],
            (_, Prim::StopGradient) => vec![value.operands[0]],
            (_, Prim::MatMul) => value.operands.iter().map(|&x| self.factor(x).0).collect(),
            (_, Prim::Result(_)) if self.variance_for(value).is_some() => Vec::new(),
            (_, Prim::Result(_)) => self.program[value.operands[0]].operands.to_vec(),
            _ => value.operands.to_vec(),
        }
    }

    pub(super) fn write(&mut self, id: ValueId) -> Result<TensorHolder> {
        if let Some(backprop) = self.backprop(id) {
            return self.write_backprop(id, backprop);
        }
        let value = self.program[id].clone();
        let (x, shape) = (&value.operands[..], value.shape().to_vec());
        match &value.prim {
            Prim::Const(tensor) => self.constant(tensor.clone()),
            Prim::Sizes(sizes) => {
                let wide = match shape.len() {
                    0 => self.size(&sizes[0])?,
                    1 => self.sizes(sizes)?,
                    _ => op!(self, "Reshape"(sizes.clone(), shape))?,
                };
                self.cast(wide, Int64, value.data_type())
            }
            Prim::Iota(length) => op!(self, "Range"(0, length.clone(), 1)),
            &Prim::Map(Scalar::Cast(target)) => op!(self, "Cast"(x[0]; dst_type = target)),
            &Prim::Map(scalar) => {
                let inputs = x.iter().copied().map(Input::from).collect();
                Ok(self
                    .add(map_operator(scalar, self.data_type(x[0])), inputs, vec![])?
                    .swap_remove(0))
            }
            Prim::Reduce(how, axes) => {
                self.reduce(*how, x[0].into(), value.data_type(), axes, true)
            }
            &Prim::ArgReduce { axis, largest, last } => self.extreme(&value, axis, largest, last),
            &Prim::Scan(how, axis) => match how {
                Reduction::Sum => op!(self, "Cumsum"(x[0], axis)),
                Reduction::Prod => op!(self, "Cumprod"(x[0], axis)),
                Reduction::Max => op!(self, "Cummax"(x[0]; dim = axis as i64)),
                Reduction::Min => op!(self, "Cummin"(x[0]; axis = axis as i64)),
            },
            Prim::MatMul => {
                let ((a, turns_a), (b, turns_b)) = (self.factor(x[0]), self.factor(x[1]));
                match shape.len() {
                    2 => {
                        op!(self, "MatMulV2"(a, b; transpose_x1 = turns_a, transpose_x2 = turns_b))
                    }
                    _ => op!(self, "BatchMatMulV2"(a, b; adj_x1 = turns_a, adj_x2 = turns_b)),
                }
            }
            Prim::Conv { window, groups } => self.conv(&value, window, *groups),
            Prim::ConvTranspose { window, groups } => self.conv_transpose(&value, window, *groups),
            Prim::ConvFilter { window, groups, .. } => self.conv_filter(&value, window, *groups),
            Prim::Pool { reduction, kernel, window } => {
                self.pool(&value, *reduction, kernel, window)
            }
            Prim::Reshape(_) => self.reshape(x[0], shape),
            Prim::Transpose(order) => op!(self, "Transpose"(x[0], &order[..])),
            Prim::Broadcast(_) => op!(self, "BroadcastTo"(x[0], shape)),
            Prim::Slice(spans) => self.slice(x[0], spans),
            Prim::Concat(axis) => op!(self, "ConcatV2"(self.tensors(x)?, *axis)),
            Prim::Pad(pads) => op!(self, "PadV2"(x[0], self.paddings(pads)?, x[1])),
            // The forward has checked the range.
            Prim::Index { length, wrap } => {
                let indices = self.tensor(x[0])?;
                let indices = self.cast(indices, self.data_type(x[0]), Int64)?;
                if *wrap { op!(self, "FloorMod"(indices, length.clone())) } else { Ok(indices) }
            }
            Prim::Gather(axis) => op!(self, "GatherV2"(x[0], x[1], *axis)),
            Prim::GatherElements(axis) => {
                op!(self, "GatherElements"(x[0], x[1]; dim = *axis as i64))
            }
            &Prim::Scatter(axis, how) => self.scatter(x, axis, how),
            &Prim::ArgSort { axis, descending } => {
                let sorted = ops!(self, "Sort"(x[0]; axis = axis as i64, descending = descending, stable = true))?;
                self.cast(sorted[1].clone(), Int32, Int64)
            }
            Prim::Algorithm(algorithm) => self.algorithm(&value, algorithm),
            Prim::Bitcast(target) => op!(self, "Bitcast"(x[0]; type = *target)),
            Prim::StopGradient if x.len() == 1 => op!(self, "StopGradient"(x[0])),
            Prim::StopGradient => self.tensor(x[0]),
            Prim::Composite(Composite::Softmax { axes, log }) => {
                let op_type = if *log { "LogSoftmaxV2" } else { "SoftmaxV2" };
                op!(self, op_type(x[0]; axes = numbers(axes)))
            }
            Prim::Composite(Composite::Gated(gate)) => match gate {
                Gate::Gelu => op!(self, "Gelu"(x[0])),
                Gate::GeluTanh => op!(self, "GeluV2"(x[0]; approximate = "tanh")),
                Gate::Silu => op!(self, "Swish"(x[0])),
                Gate::HardSwish => op!(self, "HardSwish"(x[0])),
            },
            Prim::Composite(_) | Prim::Loop(_) => self.result(id, 0),
            &Prim::Result(k) => match self.variance_for(&value) {
                Some((variance, epsilon)) => {
                    let padded =
                        op!(self, "Add"(variance, self.number(epsilon, value.data_type())?))?;
                    op!(self, "Rsqrt"(padded))
                }
                None => self.result(x[0], k),
            },
            Prim::Random { .. } => {
                self.refuse("it does not return the random numbers that it draws")
            }
            _ => self.refuse("its gradient needs a value that no operator gives"),
        }
    }

    fn result(&mut self, whole: ValueId, k: usize) -> Result<TensorHolder> {
        match self.results(whole)?.swap_remove(k) {
            Some(tensor) => Ok(tensor),
            None => self.refuse(&format!("none is known by its input {k}")),
        }
    }

    pub(super) fn write_results(&mut self, whole: ValueId) -> Result<Results> {
        let Value { prim, operands: x, origin, .. } = self.program[whole].clone();
        let results = match &prim {
            Prim::Composite(kind) => {
                let mut body = self.program.body_of(kind, &x);
                body.values.iter_mut().for_each(|value| value.origin.clone_from(&origin));
                let results = self.program.append(&body, &x);
                self.tensors(&results)?
            }
            Prim::Loop(work) => self.repeat(work, &x)?,
            Prim::Structured(work) => match &**work {
                Structured::Branch(blocks) => self.branch(blocks, &x)?,
                Structured::Call(HostCall::NonZero) => ops!(self, "Where"(x[0]))?,
                Structured::Unbroadcast => {
                    let (g, like) = (self.tensor(x[0])?, self.tensor(x[1])?);
                    vec![self.unbroadcast(&g, &like)?]
                }
                Structured::Node(node) => self.repeat_node(node, &x)?,
                Structured::NodeGradient { node, reached } => {
                    return self.node_gradient(node, reached, &x);
                }
                Structured::Call(_) => {
                    return self.refuse("it does not return the positions that it finds");
                }
                _ => return self.refuse("a branch's gradient cannot compute it again"),
            },
            _ => return self.refuse("its gradient needs a value that no operator gives"),
        };
        Ok(results.into_iter().map(Some).collect())
    }

    /// A factor of a product, and whether the product transposes it.
    fn factor(&self, x: ValueId) -> (ValueId, bool) {
        match &self.program[x].prim {
            Prim::Transpose(order) if self.is_computed_here(x) => {
                let rank = order.len();
                let turns = order.iter().copied().eq((0..rank - 2).chain([rank - 1, rank - 2]));
                if turns { (self.program[x].operands[0], true) } else { (x, false) }
            }
            _ => (x, false),
        }
    }

    pub(super) fn reduce(
        &mut self,
        how: Reduction,
        x: Input,
        data_type: DataType,
        axes: &[usize],
        keeps: bool,
    ) -> Result<TensorHolder> {
        let op_type = match (how, data_type) {
            (Reduction::Max, Bool) => "ReduceAny",
            (Reduction::Min, Bool) => "ReduceAll",
            (Reduction::Sum, _) => "ReduceSum",
            (Reduction::Prod, _) => "ReduceProd",
            (Reduction::Max, _) => "ReduceMax",
            (Reduction::Min, _) => "ReduceMin",
        };
        op!(self, op_type(x, axes; keep_dims = keeps))
    }

    fn extreme(
        &mut self,
        value: &Value,
        axis: usize,
        largest: bool,
        last: bool,
    ) -> Result<TensorHolder> {
        let (op_type, x) = (if largest { "ArgMaxV2" } else { "ArgMin" }, value.operands[0]);
        let position = if last {
            let from_end = op!(self, op_type(op!(self, "ReverseV2"(x, &[axis][..]))?, axis))?;
            op!(self, "Sub"(&self.shape(x)[axis] - 1, from_end))?
        } else {
            op!(self, op_type(x, axis))?
        };
        op!(self, "Reshape"(position, value.shape().to_vec()))
    }

    /// The `[rank, 2]` tensor that the padding operators take.
    pub(super) fn paddings(&mut self, pads: &[[Dim; 2]]) -> Result<TensorHolder> {
        match pads.iter().flatten().map(Dim::fixed).collect() {
            Some(fixed) => self.constant(ge_ir::Tensor::new::<i64>(&[pads.len(), 2], fixed)?),
            None => op!(self, "Reshape"(pads.concat(), &[pads.len(), 2][..])),
        }
    }

    fn slice(&mut self, x: ValueId, spans: &[Span]) -> Result<TensorHolder> {
        let (mut starts, mut extents, mut steps) = (Vec::new(), Vec::new(), Vec::new());
        for Span { start, length, step } in spans {
            let step = if length.is_one() { 1 } else { *step };
            starts.push(if step < 0 { start + (length - 1) * step } else { start.clone() });
            extents.push(length * step.saturating_abs());
            steps.push(Dim::from(step.saturating_abs()));
        }
        let forwards = if !steps.iter().all(Dim::is_one) {
            let ends: Vec<_> =
                starts.iter().zip(extents).map(|(start, extent)| start + extent).collect();
            op!(self, "StridedSlice"(x, starts, ends, steps))?
        } else if extents != self.shape(x) {
            op!(self, "Slice"(x, starts, extents))?
        } else {
            self.tensor(x)?
        };
        let reversed: Vec<_> = (0..spans.len()).filter(|&axis| spans[axis].step < 0).collect();
        if reversed.is_empty() {
            Ok(forwards)
        } else {
            op!(self, "ReverseV2"(forwards, &reversed[..]))
        }
    }

    fn scatter(
        &mut self,
        x: &[ValueId],
        axis: usize,
        how: Option<Reduction>,
    ) -> Result<TensorHolder> {
        let [data, positions, updates] = [0, 1, 2].map(|k| self.shape(x[k]));
        let takes_rows = axis == 0
            && positions[0] == updates[0]
            && positions[1..].iter().all(Dim::is_one)
            && data[1..] == updates[1..];
        if takes_rows && matches!(how, None | Some(Reduction::Sum)) {
            let rows = op!(self, "Reshape"(x[1], vec![positions[0].clone(), Dim::ONE]))?;
            let op_type = if how.is_some() { "TensorScatterAdd" } else { "TensorScatterUpdate" };
            return op!(self, op_type(x[0], rows, x[2]));
        }
        let indices = if positions == updates {
            self.tensor(x[1])?
        } else {
            op!(self, "BroadcastTo"(x[1], updates))?
        };
        let reduction = match how {
            None => "none",
            Some(Reduction::Sum) => "add",
            Some(Reduction::Prod) => "mul",
            Some(Reduction::Max) => "max",
            Some(Reduction::Min) => "min",
        };
        op!(self, "ScatterElements"(x[0], indices, x[2]; axis = axis as i64, reduction = reduction))
    }
}
