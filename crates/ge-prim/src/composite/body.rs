//! The one meaning of each composite.

use std::f64::consts::{FRAC_1_SQRT_2, FRAC_2_SQRT_PI};

use ge_ir::{DataType, Tensor};

use super::{Attention, Composite, Gate, Norm, NormGradient, Real, Statistic};
use crate::Scalar::{self, *};
use crate::{Dim, Prim, Program, Reduction, Type, Value, ValueId};

/// The type in which a composite computes.
pub(super) fn widened(data_type: DataType) -> DataType {
    if data_type.bits() == 16 { DataType::Float32 } else { data_type }
}

impl Composite {
    /// The program that defines it for operands of these types, which have ranks and fit its rule.
    /// Its sizes are those of the operands' program.
    pub fn body(&self, operands: &[&Type]) -> Program {
        let mut f = Formula::default();
        let inputs: Vec<ValueId> = operands.iter().map(|&ty| f.input(ty)).collect();
        let (given, rest) = (inputs[0], &inputs[1..]);
        let mut results = match self {
            Self::GroupNorm { groups, members, epsilon } => {
                f.group_norm(given, rest, [groups, members], *epsilon)
            }
            Self::Gated(gate) => vec![f.gated(*gate, given)],
            Self::Softmax { axes, log } => vec![f.softmax(given, axes, *log)],
            Self::Norm(norm) => f.norm(norm, given, rest),
            Self::NormGradient(kind) => f.norm_gradient(kind, &inputs),
            Self::BatchNorm { axis, epsilon } => vec![f.batch_norm(given, rest, *axis, *epsilon)],
            Self::Attention(attention) => vec![f.attention(attention, &inputs)],
            Self::Rounded(half) => vec![f.cast(given, *half)],
            Self::Dequantize => {
                let wide = f.cast(given, DataType::Float32);
                let centred = f.map(Sub, [wide, rest[0]]);
                vec![f.map(Mul, [centred, rest[1]])]
            }
            Self::Quantize(_) => {
                let steps = f.map(Div, [given, rest[1]]);
                let whole = f.map(Round, [steps]);
                vec![f.map(Add, [whole, rest[0]])]
            }
        };
        results[0] = f.cast(results[0], self.result_for(operands[0].data_type));
        Program { outputs: results, ..f.0 }
    }
}

impl Attention {
    /// The part of its body that gives the weights of the values.
    pub(crate) fn weights(&self, operands: &[&Type]) -> Program {
        let mut f = Formula::default();
        let inputs: Vec<ValueId> = operands.iter().map(|&ty| f.input(ty)).collect();
        let outputs = vec![f.attention_weights(self, &inputs)];
        Program { outputs, ..f.0 }
    }
}

/// Builds a body. Its types follow from the operands' by form alone, so that it adds no guard.
#[derive(Default)]
struct Formula(Program);

impl Formula {
    fn push(&mut self, prim: Prim, operands: &[ValueId], ty: Type) -> ValueId {
        self.0.push(Value { prim, operands: operands.into(), ty, origin: None })
    }

    fn input(&mut self, ty: &Type) -> ValueId {
        let input = self.push(Prim::Input(self.0.inputs.len()), &[], ty.clone());
        self.0.inputs.push(input);
        input
    }

    fn shape(&self, x: ValueId) -> Vec<Dim> {
        self.0[x].shape().to_vec()
    }

    /// A value of the data type of its first operand.
    fn shaped(&mut self, prim: Prim, operands: &[ValueId], shape: Vec<Dim>) -> ValueId {
        self.push(prim, operands, Type::new(self.0[operands[0]].data_type(), shape))
    }

    fn map<const N: usize>(&mut self, scalar: Scalar, operands: [ValueId; N]) -> ValueId {
        let shape = joint_shape(operands.map(|x| self.0[x].shape()));
        let data_type = scalar.result_type(self.0[operands[N - 1]].data_type());
        self.push(Prim::Map(scalar), &operands, Type::new(data_type, shape))
    }

    fn cast(&mut self, x: ValueId, data_type: DataType) -> ValueId {
        if self.0[x].data_type() == data_type { x } else { self.map(Cast(data_type), [x]) }
    }

    fn widen(&mut self, x: ValueId) -> ValueId {
        self.cast(x, widened(self.0[x].data_type()))
    }

    /// A scalar of the type of `like`, which is not a 16-bit one.
    fn number(&mut self, number: f64, like: ValueId) -> ValueId {
        let tensor = match self.0[like].data_type() {
            DataType::Float64 => Tensor::scalar(number),
            _ => Tensor::scalar(number as f32),
        };
        self.push(Prim::Const(tensor.clone()), &[], Type::of(&tensor))
    }

    /// Applies each operation in turn, with its number on the right.
    fn steps<const N: usize>(&mut self, x: ValueId, steps: [(Scalar, f64); N]) -> ValueId {
        steps.into_iter().fold(x, |x, (scalar, number)| {
            let number = self.number(number, x);
            self.map(scalar, [x, number])
        })
    }

    fn reshape(&mut self, x: ValueId, shape: Vec<Dim>) -> ValueId {
        self.shaped(Prim::Reshape(shape.clone()), &[x], shape)
    }

    fn reduce(&mut self, how: Reduction, x: ValueId, axes: &[usize]) -> ValueId {
        if axes.is_empty() {
            return x;
        }
        let mut shape = self.shape(x);
        axes.iter().for_each(|&axis| shape[axis] = Dim::ONE);
        self.shaped(Prim::Reduce(how, axes.to_vec()), &[x], shape)
    }

    fn mean(&mut self, x: ValueId, axes: &[usize]) -> ValueId {
        let count: Dim = axes.iter().map(|&axis| &self.0[x].shape()[axis]).product();
        let count = self.push(Prim::Sizes(vec![count]), &[], Type::new(DataType::Int64, []));
        let count = self.cast(count, self.0[x].data_type());
        let sum = self.reduce(Reduction::Sum, x, axes);
        self.map(Div, [sum, count])
    }

    fn matmul(&mut self, a: ValueId, b: ValueId) -> ValueId {
        let [left, right] = [a, b].map(|x| self.0[x].shape().split_at(self.0[x].shape().len() - 2));
        let shape = [joint_shape([left.0, right.0]), vec![left.1[0].clone(), right.1[1].clone()]];
        self.shaped(Prim::MatMul, &[a, b], shape.concat())
    }

    fn rstd(&mut self, variance: ValueId, epsilon: Real) -> ValueId {
        let padded = self.steps(variance, [(Add, epsilon.get())]);
        let (one, root) = (self.number(1.0, padded), self.map(Sqrt, [padded]));
        self.map(Div, [one, root])
    }

    fn gated(&mut self, gate: Gate, x: ValueId) -> ValueId {
        let x = self.widen(x);
        let share = match gate {
            Gate::Silu => self.map(Sigmoid, [x]),
            Gate::HardSwish => {
                self.steps(x, [(Mul, 1.0 / 6.0), (Add, 0.5), (Max, 0.0), (Min, 1.0)])
            }
            Gate::Gelu => {
                let scaled = self.steps(x, [(Mul, FRAC_1_SQRT_2)]);
                let curve = self.map(Erf, [scaled]);
                self.steps(curve, [(Add, 1.0), (Mul, 0.5)])
            }
            Gate::GeluTanh => {
                let square = self.map(Mul, [x, x]);
                let cube = self.map(Mul, [square, x]);
                let correction = self.steps(cube, [(Mul, 0.044715)]);
                let corrected = self.map(Add, [x, correction]);
                let scaled = self.steps(corrected, [(Mul, FRAC_2_SQRT_PI * FRAC_1_SQRT_2)]);
                let curve = self.map(Tanh, [scaled]);
                self.steps(curve, [(Add, 1.0), (Mul, 0.5)])
            }
        };
        self.map(Mul, [x, share])
    }

    fn softmax(&mut self, x: ValueId, axes: &[usize], log: bool) -> ValueId {
        let x = self.widen(x);
        let peak = self.reduce(Reduction::Max, x, axes);
        let shifted = self.map(Sub, [x, peak]);
        let weights = self.map(Exp, [shifted]);
        if !log {
            let total = self.reduce(Reduction::Sum, weights, axes);
            return self.map(Div, [weights, total]);
        }
        // Keeping the peak's 1 out of the sum keeps the digits of a probability near 1.
        let (is_peak, zero) = (self.steps(shifted, [(Eq, 0.0)]), self.number(0.0, x));
        let others = self.map(Select, [is_peak, zero, weights]);
        let peaks = self.cast(is_peak, self.0[x].data_type());
        let [others, peaks] = [others, peaks].map(|part| self.reduce(Reduction::Sum, part, axes));
        let ties = self.steps(peaks, [(Sub, 1.0)]);
        let excess = self.map(Add, [others, ties]);
        let log_total = self.map(Log1p, [excess]);
        self.map(Sub, [shifted, log_total])
    }

    fn norm(&mut self, norm: &Norm, x: ValueId, parameters: &[ValueId]) -> Vec<ValueId> {
        let x = self.widen(x);
        let (mean, deviation) = if norm.centred {
            // The mean is rounded. Taking out what that leaves makes a constant row exactly zero.
            let mean = self.mean(x, &norm.axes);
            let rough = self.map(Sub, [x, mean]);
            let rest = self.mean(rough, &norm.axes);
            (Some(mean), self.map(Sub, [rough, rest]))
        } else {
            (None, x)
        };
        let squares = self.map(Mul, [deviation, deviation]);
        let variance = self.mean(squares, &norm.axes);
        let rstd = self.rstd(variance, norm.epsilon);
        let mean = mean.unwrap_or_else(|| {
            let (zero, shape) = (self.number(0.0, x), self.shape(variance));
            self.shaped(Prim::Broadcast(shape.clone()), &[zero], shape)
        });
        let steps = [(norm.has_gain, Mul), (norm.has_bias, Add)].into_iter().filter(|step| step.0);
        let mut y = self.map(Mul, [deviation, rstd]);
        for ((_, scalar), &parameter) in steps.zip(parameters) {
            y = self.map(scalar, [y, parameter]);
        }
        vec![y, mean, variance, rstd]
    }

    fn norm_gradient(&mut self, kind: &NormGradient, operands: &[ValueId]) -> Vec<ValueId> {
        let [gradient, x, gain, rstd] = [0, 1, 2, 3].map(|k| operands[k]);
        let deviation = operands.get(4).map_or(x, |&mean| self.map(Sub, [x, mean]));
        let (values, gained) = (self.map(Mul, [deviation, rstd]), self.map(Mul, [gradient, gain]));
        let moments = self.map(Mul, [gained, values]);
        let tilt = self.mean(moments, &kind.axes);
        let tilted = self.map(Mul, [values, tilt]);
        let mut flat = self.map(Sub, [gained, tilted]);
        if kind.centred {
            let level = self.mean(gained, &kind.axes);
            flat = self.map(Sub, [flat, level]);
        }
        let axes = 0..self.0[x].shape().len();
        let shared: Vec<_> = axes.filter(|axis| kind.axes.contains(axis) == kind.by_line).collect();
        let terms = [self.map(Mul, [gradient, values]), gradient];
        let [by_gain, by_bias] = terms.map(|terms| self.reduce(Reduction::Sum, terms, &shared));
        vec![self.map(Mul, [flat, rstd]), by_gain, by_bias]
    }

    fn group_norm(
        &mut self,
        x: ValueId,
        parameters: &[ValueId],
        [groups, members]: [&Dim; 2],
        epsilon: Real,
    ) -> Vec<ValueId> {
        let shape = self.shape(x);
        let (batch, cells) = (shape[0].clone(), shape[2..].iter().product());
        let mut operands =
            vec![self.reshape(x, vec![batch.clone(), groups.clone(), members.clone(), cells])];
        for &parameter in parameters {
            operands.push(self.reshape(parameter, vec![groups.clone(), members.clone(), Dim::ONE]));
        }
        let norm =
            Norm { axes: vec![2, 3], centred: true, epsilon, has_gain: true, has_bias: true };
        let y = self.shaped(Composite::Norm(norm).into(), &operands, self.shape(operands[0]));
        let mut results = vec![self.reshape(y, shape)];
        let of_statistic = Type::new(
            self.0[parameters[0]].data_type(),
            [batch.clone(), groups.clone(), Dim::ONE, Dim::ONE],
        );
        for statistic in [Statistic::Mean, Statistic::Variance, Statistic::Rstd] {
            let found = self.push(Prim::Result(statistic as usize), &[y], of_statistic.clone());
            results.push(self.reshape(found, vec![batch.clone(), groups.clone()]));
        }
        results
    }

    fn batch_norm(&mut self, x: ValueId, rest: &[ValueId], axis: usize, epsilon: Real) -> ValueId {
        let x = self.widen(x);
        let mut shape = self.shape(x).split_off(axis);
        shape[1..].fill(Dim::ONE);
        let [gain, bias, mean, variance] =
            [0, 1, 2, 3].map(|k| self.reshape(rest[k], shape.clone()));
        let rstd = self.rstd(variance, epsilon);
        let (deviation, factor) = (self.map(Sub, [x, mean]), self.map(Mul, [gain, rstd]));
        let scaled = self.map(Mul, [deviation, factor]);
        self.map(Add, [scaled, bias])
    }

    fn attention(&mut self, attention: &Attention, operands: &[ValueId]) -> ValueId {
        let (weights, v) = (self.attention_weights(attention, operands), self.widen(operands[2]));
        self.matmul(weights, v)
    }

    fn attention_weights(&mut self, attention: &Attention, operands: &[ValueId]) -> ValueId {
        let [q, k] = [0, 1].map(|side| self.widen(operands[side]));
        let (mut shape, rank) = (self.shape(k), self.0[k].shape().len());
        shape.swap(rank - 2, rank - 1);
        let order = (0..rank - 2).chain([rank - 1, rank - 2]).collect();
        let columns = self.shaped(Prim::Transpose(order), &[k], shape);
        let products = self.matmul(q, columns);
        let mut scores = self.steps(products, [(Mul, attention.scale.get())]);
        let hide = |f: &mut Self, scores, is_before_bias| match attention.hiding {
            Some(hiding) if hiding.before_bias == is_before_bias => {
                let filler = f.number(hiding.filler.get(), scores);
                f.map(Select, [operands[operands.len() - 1], scores, filler])
            }
            _ => scores,
        };
        scores = hide(self, scores, true);
        if attention.has_bias {
            scores = self.map(Add, [scores, operands[3]]);
        }
        scores = hide(self, scores, false);
        let shape = self.shape(scores);
        let softmax = Composite::Softmax { axes: vec![shape.len() - 1], log: false };
        let mut weights = self.shaped(softmax.into(), &[scores], shape);
        if attention.zero_if_nan {
            let (is_nan, zero) = (self.map(Ne, [weights, weights]), self.number(0.0, weights));
            weights = self.map(Select, [is_nan, zero, weights]);
        }
        weights
    }
}

/// The shape that others broadcast to: on each axis, the first length that is not literally 1.
pub fn joint_shape<'a>(shapes: impl IntoIterator<Item = &'a [Dim]>) -> Vec<Dim> {
    let mut joint = Vec::new();
    for shape in shapes {
        joint.splice(..0, vec![Dim::ONE; shape.len().saturating_sub(joint.len())]);
        for (wide, dim) in joint.iter_mut().rev().zip(shape.iter().rev()) {
            if wide.is_one() {
                *wide = dim.clone();
            }
        }
    }
    joint
}
