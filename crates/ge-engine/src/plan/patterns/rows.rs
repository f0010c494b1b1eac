//! Softmax, layer norm and RMS norm over the last axes.

use bytemuck::cast_slice_mut;
use ge_ir::Result;
use ge_kernels::rows;
use ge_prim::{Dim, Prim, Reduction, Scalar, ValueId};

use super::Fusion;
use crate::plan::analysis::Analysis;
use crate::plan::schedule::Scheduler;
use crate::plan::view::View;

/// The operand and the axes of a reduction.
fn reduced<'a>(
    graph: &'a Analysis,
    value: ValueId,
    wanted: Reduction,
) -> Option<(ValueId, &'a [usize])> {
    match &graph[value].prim {
        Prim::Reduce(how, axes) if *how == wanted => Some((graph[value].operands[0], axes)),
        _ => None,
    }
}

/// The first of the axes, if a row kernel can take them.
fn row_start(graph: &Analysis, fusion: &str, root: ValueId, axes: &[usize]) -> Option<usize> {
    let (first, shape) = (*axes.first()?, graph.shape(root));
    if !graph.is_f32(root) {
        return graph.missed(fusion, root, "the type is not float32");
    }
    if !(first..shape.len()).all(|axis| axes.contains(&axis) || shape[axis].is_one()) {
        return graph.missed(fusion, root, "the axes are not the last ones");
    }
    Some(first)
}

pub(super) struct Softmax {
    pub x: ValueId,
    pub first_axis: usize,
}

/// `e / sum(e)`, where `e = exp(x - max(x))`.
pub(super) fn softmax(graph: &Analysis, root: ValueId) -> Option<Softmax> {
    let [weights, total] = graph.binary(root, Scalar::Div)?;
    let [x, peak] = graph.binary(graph.unary(weights, Scalar::Exp)?, Scalar::Sub)?;
    let (_, axes) =
        reduced(graph, total, Reduction::Sum).filter(|(summed, _)| *summed == weights)?;
    reduced(graph, peak, Reduction::Max).filter(|found| *found == (x, axes))?;
    Some(Softmax { x, first_axis: row_start(graph, "softmax", root, axes)? })
}

pub(super) fn recognise_softmax(graph: &Analysis, root: ValueId) -> Option<Box<dyn Fusion>> {
    Some(Box::new(softmax(graph, root)?))
}

impl Fusion for Softmax {
    fn name(&self) -> String {
        "softmax".to_owned()
    }

    fn inputs(&self) -> Vec<ValueId> {
        vec![self.x]
    }

    fn schedule(&self, s: &mut Scheduler, root: ValueId) -> Result<View> {
        let (inputs, first_axis) = (vec![s.dense(self.x)?], self.first_axis);
        Ok(s.step(self.name(), inputs, &s.graph.program[root].ty, move |frame, result| {
            let x = frame.input(0);
            rows::softmax(
                x.values(),
                x.shape[first_axis..].iter().product(),
                cast_slice_mut(result),
            );
            Ok(())
        }))
    }
}

#[derive(Clone, Copy)]
struct Norm {
    x: ValueId,
    first_axis: usize,
    centred: bool,
    epsilon: f32,
    gain: Option<ValueId>,
    bias: Option<ValueId>,
}

/// The operand and the axes of a sum that is divided by its count.
fn mean<'a>(graph: &'a Analysis, value: ValueId) -> Option<(ValueId, &'a [usize])> {
    let scaled = graph.scaled(value);
    let divided = graph.binary(value, Scalar::Div);
    let (x, axes) = reduced(
        graph,
        scaled.map(|(sum, _)| sum).or(divided.map(|[sum, _]| sum))?,
        Reduction::Sum,
    )?;
    let count: Dim = axes.iter().map(|&axis| &graph.shape(x)[axis]).product();
    let is_mean = match (scaled, count.fixed()) {
        (Some((_, factor)), Some(count)) => (factor * count as f32 - 1.0).abs() < 1e-6,
        _ => is_size(graph, divided?[1], count),
    };
    (is_mean && graph.shape(value).len() == graph.shape(x).len()).then_some((x, axes))
}

fn is_size(graph: &Analysis, mut value: ValueId, size: Dim) -> bool {
    for _ in 0..2 {
        if let Prim::Reshape(_) | Prim::Map(Scalar::Cast(_)) = graph[value].prim {
            value = graph[value].operands[0];
        }
    }
    graph[value].prim == Prim::Sizes(vec![size])
}

/// `d` and `v` of `d / sqrt(v)`, however that is written.
fn over_root(graph: &Analysis, value: ValueId) -> Option<(ValueId, ValueId)> {
    let power =
        |value, power: f64| Some(graph.with_number(value, Scalar::Pow).filter(|p| p.1 == power)?.0);
    let root = |value| graph.unary(value, Scalar::Sqrt).or_else(|| power(value, 0.5));
    let inverse_root = |value| match graph.binary(value, Scalar::Div) {
        Some([one, divisor]) if graph.number(one) == Some(1.0) => root(divisor),
        _ => power(value, -0.5),
    };
    match graph.binary(value, Scalar::Div) {
        Some([d, divisor]) => Some((d, root(divisor)?)),
        None => graph
            .either(value, Scalar::Mul)
            .find_map(|[d, factor]| Some((d, inverse_root(factor)?))),
    }
}

/// `d / sqrt(mean(d * d) + epsilon)`, where `d` is `x` or `x - mean(x)`.
fn bare_norm(graph: &Analysis, root: ValueId) -> Option<Norm> {
    let (d, spread) =
        over_root(graph, root).filter(|&(d, _)| graph.shape(d) == graph.shape(root))?;
    let (variance, epsilon) = graph.with_number(spread, Scalar::Add).unwrap_or((spread, 0.0));
    let (squares, axes) = mean(graph, variance)?;
    graph.binary(squares, Scalar::Mul).filter(|factors| *factors == [d, d])?;
    let centred =
        graph.binary(d, Scalar::Sub).filter(|&[x, centre]| mean(graph, centre) == Some((x, axes)));
    Some(Norm {
        x: centred.map_or(d, |[x, _]| x),
        first_axis: row_start(graph, "norm", root, axes)?,
        centred: centred.is_some(),
        epsilon: epsilon as f32,
        gain: None,
        bias: None,
    })
}

pub(super) fn recognise_norm(graph: &Analysis, root: ValueId) -> Option<Box<dyn Fusion>> {
    // `scalar(norm, row)`, where the row has one value for each normalised element.
    let with_row = |value, scalar, inner: &dyn Fn(ValueId) -> Option<Norm>| {
        graph.either(value, scalar).find_map(|[normalised, row]| {
            let norm =
                inner(normalised).filter(|_| graph.shape(normalised) == graph.shape(value))?;
            let lead = graph.shape(row).strip_suffix(&graph.shape(value)[norm.first_axis..])?;
            lead.iter().all(Dim::is_one).then_some((norm, Some(row)))
        })
    };
    let bare = |value| bare_norm(graph, value);
    let gained = |value| {
        bare(value).or_else(|| {
            with_row(value, Scalar::Mul, &bare).map(|(norm, gain)| Norm { gain, ..norm })
        })
    };
    let biased = || with_row(root, Scalar::Add, &gained).map(|(norm, bias)| Norm { bias, ..norm });
    Some(Box::new(gained(root).or_else(biased)?))
}

impl Fusion for Norm {
    fn name(&self) -> String {
        if self.centred { "layer norm" } else { "rms norm" }.to_owned()
    }

    fn inputs(&self) -> Vec<ValueId> {
        [Some(self.x), self.gain, self.bias].into_iter().flatten().collect()
    }

    fn schedule(&self, s: &mut Scheduler, root: ValueId) -> Result<View> {
        let inputs: Vec<View> =
            self.inputs().into_iter().map(|x| s.dense(x)).collect::<Result<_>>()?;
        let (Norm { first_axis, epsilon, gain, bias, .. }, last) = (*self, inputs.len() - 1);
        let normalise = if self.centred { rows::layer_norm } else { rows::rms_norm };
        Ok(s.step(self.name(), inputs, &s.graph.program[root].ty, move |frame, result| {
            let x = frame.input(0);
            let gain = gain.map(|_| frame.input(1).values());
            let bias = bias.map(|_| frame.input(last).values());
            let length = x.shape[first_axis..].iter().product();
            normalise(x.values(), length, epsilon, gain, bias, cast_slice_mut(result));
            Ok(())
        }))
    }
}
