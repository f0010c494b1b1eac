//! GE's own gradient operators, where one computes just what a rule's primitives do.

use ge_ir::AttrValue;
use ge_prim::{
    Adjoint, Composite, Dim, Gate, Norm, Prim, Reduction, Scalar, Statistic, Value, ValueId,
};

use super::primitives::numbers;
use super::windows::pool_attrs;
use super::writer::{Input, Writer};
use crate::Result;
use crate::es::TensorHolder;

pub(super) struct Backprop {
    pub cotangent: ValueId,
    op_type: &'static str,
    /// Each with the shape that the operator wants it in, if that is another.
    inputs: Vec<(ValueId, Option<Vec<Dim>>)>,
    attrs: Vec<(&'static str, AttrValue)>,
    /// The output that is the gradient. For any but the first, that is by a parameter.
    output: usize,
}

impl Backprop {
    fn new(op_type: &'static str, cotangent: ValueId, inputs: &[ValueId]) -> Self {
        let inputs = inputs.iter().map(|&x| (x, None)).collect();
        Self { cotangent, op_type, inputs, attrs: Vec::new(), output: 0 }
    }

    fn with(self, name: &'static str, value: impl Into<AttrValue>) -> Self {
        Self { attrs: vec![(name, value.into())], ..self }
    }
}

impl Writer {
    pub(super) fn backprop(&self, id: ValueId) -> Option<Backprop> {
        let Some(&Adjoint { of: y, operand, cotangent: g }) = self.adjoints.get(&id) else {
            return self.relu_grad(&self.program[id]);
        };
        let x = self.program[y].operands[0];
        let of = |op_type, inputs: &[ValueId]| Backprop::new(op_type, g, inputs);
        Some(match &self.program[y].prim {
            Prim::Map(Scalar::Tanh) => of("TanhGrad", &[y, g]),
            Prim::Map(Scalar::Sigmoid) => of("SigmoidGrad", &[y, g]),
            Prim::Map(Scalar::Sqrt) => of("SqrtGrad", &[y, g]),
            Prim::Composite(Composite::Gated(gate)) => match gate {
                Gate::Gelu => of("GeluGradV2", &[g, x]),
                Gate::GeluTanh => of("GeluGradV2", &[g, x]).with("approximate", "tanh"),
                Gate::Silu => of("SiluGrad", &[g, x]),
                Gate::HardSwish => of("HardSwishGrad", &[g, x]),
            },
            Prim::Composite(Composite::Softmax { axes, log }) if !axes.is_empty() => match log {
                false => of("SoftmaxGrad", &[y, g]).with("axes", numbers(axes)),
                true => of("LogSoftmaxGrad", &[g, y]).with("axis", numbers(axes)),
            },
            Prim::Composite(Composite::Norm(norm)) => {
                Backprop { output: operand, ..self.norm_grad(norm, y, g)? }
            }
            Prim::Pool { reduction: Reduction::Max, kernel, window } => {
                Backprop { attrs: pool_attrs(kernel, window)?, ..of("MaxPoolV3Grad", &[x, y, g]) }
            }
            _ => return None,
        })
    }

    /// Recognises `0 < x ? g : 0`.
    fn relu_grad(&self, value: &Value) -> Option<Backprop> {
        let (Prim::Map(Scalar::Select), &[condition, g, otherwise]) =
            (&value.prim, &value.operands[..])
        else {
            return None;
        };
        let (Prim::Map(Scalar::Lt), &[bound, x]) =
            (&self.program[condition].prim, &self.program[condition].operands[..])
        else {
            return None;
        };
        let is_zero = |x: ValueId| {
            self.program[x]
                .constant()
                .is_some_and(|x| x.shape().is_empty() && x.bytes().iter().all(|&byte| byte == 0))
        };
        let fits = value.data_type().is_float()
            && [g, x].iter().all(|&operand| self.program[operand].ty == value.ty)
            && self.is_computed_here(condition);
        (fits && is_zero(bound) && is_zero(otherwise))
            .then(|| Backprop::new("ReluGrad", g, &[g, x]))
    }

    /// A statistic of a norm, which its operator or its rule has made.
    fn statistic(&self, norm: ValueId, which: Statistic) -> Option<ValueId> {
        self.statistics.get(&(norm, which as usize)).copied()
    }

    /// For a norm's `Rstd`: its variance and its epsilon, if the graph has that variance.
    pub(super) fn variance_for(&self, rstd: &Value) -> Option<(ValueId, f64)> {
        let whole = rstd.operands[0];
        let Prim::Composite(Composite::Norm(norm)) = &self.program[whole].prim else { return None };
        let variance =
            self.statistic(whole, Statistic::Variance).filter(|&x| self.is_in_graph(x))?;
        (rstd.prim == Prim::Result(Statistic::Rstd as usize))
            .then_some((variance, norm.epsilon.get()))
    }

    fn norm_grad(&self, norm: &Norm, y: ValueId, g: ValueId) -> Option<Backprop> {
        let (operands, shape) = (&self.program[y].operands, self.shape(y));
        let (x, gain) = (operands[0], *operands.get(1).filter(|_| norm.has_gain)?);
        let is_like_gain = |&parameter: &ValueId| self.shape(parameter) == self.shape(gain);
        if self.data_type(x).bits() == 16
            || norm.axes.is_empty()
            || !operands[1..].iter().all(is_like_gain)
        {
            return None;
        }
        let (mean, rstd) =
            (self.statistic(y, Statistic::Mean), self.statistic(y, Statistic::Rstd)?);
        let (rank, first) = (shape.len(), norm.axes[0]);
        let spans = |wanted: &[Dim]| {
            ge_prim::joint_shape([&self.shape(gain)[..], &vec![Dim::ONE; rank]]) == wanted
        };
        if norm.axes.iter().copied().eq(first..rank) && self.shape(gain) == shape[first..] {
            return match norm.centred {
                true => Some(Backprop::new("LayerNormGradV3", g, &[g, x, rstd, mean?, gain])),
                false if !norm.has_bias => {
                    Some(Backprop::new("RmsNormGrad", g, &[g, x, rstd, gain]))
                }
                false => None,
            };
        }
        let mut per_channel = vec![Dim::ONE; rank];
        *per_channel.get_mut(1)? = shape[1].clone();
        let is_batch =
            norm.centred && norm.axes.iter().copied().eq((0..rank).filter(|&axis| axis != 1));
        let vectors = [gain, mean?, mean?, mean?, rstd].map(|x| (x, Some(vec![shape[1].clone()])));
        let mut backprop = Backprop::new("BatchNormGradV3", g, &[g, x]);
        backprop.inputs.extend(vectors);
        (is_batch && spans(&per_channel) && matches!(rank, 2 | 4)).then_some(backprop)
    }

    pub(super) fn write_backprop(
        &mut self,
        id: ValueId,
        backprop: Backprop,
    ) -> Result<TensorHolder> {
        let Backprop { op_type, inputs, attrs, output, .. } = backprop;
        let input = |(x, shape): (ValueId, Option<Vec<Dim>>)| match shape {
            Some(shape) => self.reshape(x, shape).map(Input::from),
            None => Ok(x.into()),
        };
        let inputs = inputs.into_iter().map(input).collect::<Result<_>>()?;
        let found = self.add(op_type, inputs, attrs)?.swap_remove(output);
        if output > 0 { op!(self, "Reshape"(found, self.shape(id))) } else { Ok(found) }
    }
}
