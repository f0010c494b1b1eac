//! Convolutions, channels last, with a batch norm folded into their weights and with what follows
//! them applied before the result leaves the core.

use std::sync::Arc;

use bytemuck::cast_slice_mut;
use ge_ir::{Diagnostic, Result};
use ge_kernels::conv::{self, Filter, Method, Weights};
use ge_kernels::gemm::{self, Activation, Epilogue, Matrix, Rhs, Unaligned};
use ge_prim::{Dim, Prim, Scalar, ValueId, Window};

use super::activation::activation;
use super::pool::{channels_last, slides};
use super::{Fusion, name_with_epilogue};
use crate::plan::analysis::Analysis;
use crate::plan::schedule::{Scheduler, append};
use crate::plan::view::View;

/// How many values may lie between a convolution and its activation.
const DEPTH: usize = 7;

/// `activation(affine(conv(x, weights)) + bias + residual)`.
#[derive(Clone)]
struct Convolution {
    operands: [ValueId; 2],
    window: Window,
    groups: usize,
    /// Arithmetic with a constant for each channel, in order.
    affine: Vec<(Scalar, ValueId)>,
    /// A bias that is computed in each run.
    bias: Option<ValueId>,
    residual: Option<ValueId>,
    activation: Activation,
}

pub(super) fn recognise(graph: &Analysis, root: ValueId) -> Option<Box<dyn Fusion>> {
    let (activation, x) = activation(graph, root).unwrap_or((Activation::None, root));
    Some(Box::new(Convolution { activation, ..linear(graph, x, DEPTH)? }))
}

fn linear(graph: &Analysis, value: ValueId, depth: usize) -> Option<Convolution> {
    let shape = graph.shape(value);
    if !graph.is_f32(value) || graph.is_constant(value) || shape.len() < 3 {
        return None;
    }
    let scalar = match &graph[value].prim {
        Prim::Conv { window, groups } => {
            return Some(Convolution {
                operands: graph[value].operands[..].try_into().ok()?,
                window: window.clone(),
                groups: *groups,
                affine: Vec::new(),
                bias: None,
                residual: None,
                activation: Activation::None,
            });
        }
        Prim::Map(scalar @ (Scalar::Add | Scalar::Mul | Scalar::Sub | Scalar::Div)) => *scalar,
        _ => return None,
    };
    let orders = if matches!(scalar, Scalar::Add | Scalar::Mul) { 2 } else { 1 };
    graph.either(value, scalar).take(orders).find_map(|[x, term]| {
        if graph.shape(x) != shape {
            return None;
        }
        let mut conv = linear(graph, x, depth.checked_sub(1)?)?;
        if graph.uses(x) > 1 {
            return graph.missed("epilogue", value, "the convolution is also used elsewhere");
        }
        let mut axes = graph.shape(term).iter().rev().zip((0..shape.len()).rev());
        let per_channel = axes.all(|(dim, axis)| axis == 1 || dim.is_one());
        let foldable = graph.is_constant(term) && conv.has_weights(graph);
        let adds = scalar == Scalar::Add;
        if per_channel && foldable && conv.bias.is_none() && (adds || conv.residual.is_none()) {
            conv.affine.push((scalar, term));
        } else if adds
            && per_channel
            && conv.bias.is_none()
            && conv.affine.is_empty()
            && graph.shape(term).iter().product::<Dim>() == shape[1]
        {
            conv.bias = Some(term);
        } else if adds && conv.residual.is_none() && graph.shape(term) == shape {
            conv.residual = Some(term);
        } else {
            return None;
        }
        Some(conv)
    })
}

/// Constant weights, and the bias that folding leaves.
struct Folded {
    filter: Filter,
    bias: Vec<f32>,
}

/// Weights of that shape. `None` if they have no elements.
fn weights<'a>(values: &'a [Unaligned], shape: &[usize], groups: usize) -> Option<Weights<'a>> {
    let (outputs, inputs) = (shape[0], shape[1] * groups);
    (!values.is_empty()).then_some(Weights { values, outputs, inputs, groups, scale: None })
}

fn pack(weights: &Weights, method: Method) -> Result<Filter> {
    Filter::new(weights, method).ok_or_else(|| Diagnostic::out_of_memory(4 * weights.values.len()))
}

impl Convolution {
    /// Whether the filter is packed once, and can take in constants.
    fn has_weights(&self, graph: &Analysis) -> bool {
        graph.is_constant(self.operands[1]) && graph[self.operands[1]].ty.fixed_count() != Some(0)
    }

    /// The factor and the bias of each channel.
    fn affine(&self, s: &Scheduler, channels: usize) -> Result<[Vec<f32>; 2]> {
        let mut pairs = vec![[1.0, 0.0]; channels];
        for &(scalar, term) in &self.affine {
            let values = s.constants.evaluate(term)?;
            for ([scale, bias], &value) in
                pairs.iter_mut().zip(values.words::<f32>().iter().cycle())
            {
                let value = f64::from(value);
                [*scale, *bias] = match scalar {
                    Scalar::Add => [*scale, *bias + value],
                    Scalar::Sub => [*scale, *bias - value],
                    Scalar::Mul => [*scale * value, *bias * value],
                    _ => [*scale / value, *bias / value],
                };
            }
        }
        Ok([0, 1].map(|part| pairs.iter().map(|pair| pair[part] as f32).collect()))
    }

    /// Packs constant weights by the method that suits the sizes of the first run.
    fn fold(&self, s: &Scheduler, root: ValueId) -> Result<Arc<Folded>> {
        let (graph, [x, w]) = (s.graph, self.operands);
        let hints = graph.program.symbols.hints();
        let hint = |dim: &Dim| hints.map_or(dim.fixed().unwrap_or(1), |hints| dim.eval(hints));
        let [input, shape, output] = [x, w, root].map(|value| {
            graph.shape(value).iter().map(|dim| hint(dim) as usize).collect::<Vec<_>>()
        });
        let axes = slides(&self.window, &shape[2..], &input, &output, hint);
        let method = Method::choose([shape[0], input[1], self.groups], input[0], &axes);
        let (scalars, mut sources): (Vec<_>, Vec<_>) = self.affine.iter().copied().unzip();
        sources.push(w);
        s.constants.share((method, self.groups, scalars), &sources, || {
            let ([scale, bias], values) = (self.affine(s, shape[0])?, s.constants.evaluate(w)?);
            let weights = weights(values.bytes().as_chunks().0, &shape, self.groups);
            let weights = Weights { scale: Some(&scale), ..weights.expect("it has elements") };
            Ok(Folded { filter: pack(&weights, method)?, bias })
        })
    }
}

impl Fusion for Convolution {
    fn name(&self) -> String {
        let has = |scalars: [Scalar; 2]| self.affine.iter().any(|term| scalars.contains(&term.0));
        let biased = has([Scalar::Add, Scalar::Sub]) || self.bias.is_some();
        let parts = [has([Scalar::Mul, Scalar::Div]), biased, self.residual.is_some()];
        name_with_epilogue("conv", parts, self.activation)
    }

    fn inputs(&self) -> Vec<ValueId> {
        let terms = self.affine.iter().map(|&(_, term)| term);
        self.operands.into_iter().chain(terms).chain(self.bias).chain(self.residual).collect()
    }

    fn schedule(&self, s: &mut Scheduler, root: ValueId) -> Result<View> {
        let (graph, [x, w]) = (s.graph, self.operands);
        let order = channels_last(graph.shape(root).len());
        let image =
            |s: &mut Scheduler, value| s.view(value).and_then(|view| s.dense_in(view, &order));
        let mut inputs = vec![image(s, x)?];
        let constant = self.has_weights(graph);
        let folded = constant.then(|| self.fold(s, root)).transpose()?;
        if !constant {
            inputs.push(s.dense(w)?);
        }
        let bias = append(&mut inputs, self.bias.map(|bias| s.dense(bias)))?;
        let residual = append(&mut inputs, self.residual.map(|residual| image(s, residual)))?;
        let name = match &folded {
            Some(folded) if folded.filter.method() != Method::Direct => {
                format!("{:?} {}", folded.filter.method(), self.name()).to_lowercase()
            }
            _ => self.name(),
        };
        let (Convolution { window, groups, activation, .. }, sides) =
            (self.clone(), graph.shape(w)[2..].to_vec());
        let view = s.step_in(&order, name, inputs, &graph[root].ty, move |frame, result| {
            let (x, shape, result) = (frame.input(0), frame.result().shape, cast_slice_mut(result));
            let kernel: smallvec::SmallVec<[usize; 3]> =
                sides.iter().map(|side| side.length(frame.sizes)).collect();
            let axes = slides(&window, &kernel, x.shape, shape, |pad| pad.eval(frame.sizes));
            let bias = frame.values(bias).or(folded.as_ref().map(|folded| &folded.bias[..]));
            let epilogue =
                Epilogue { scale: 1.0, bias, residual: frame.residual(residual), activation };
            let mut run =
                |filter| conv::convolve(x.values(), shape[0], &axes, filter, &epilogue, result);
            if let Some(folded) = &folded {
                run(&folded.filter);
            } else if let Some(weights) =
                weights(frame.input(1).values(), frame.input(1).shape, groups)
            {
                let method = Method::choose([shape[1], x.shape[1], groups], shape[0], &axes);
                run(&pack(&weights, method)?);
            } else {
                // Each sum is of nothing, but the epilogue still applies.
                let (a, b) =
                    (Matrix::new(&[], result.len() / shape[1], 0), Matrix::new(&[], 0, shape[1]));
                gemm::matmul(a, Rhs::Plain(b), &epilogue, result, shape[1]);
            }
            Ok(())
        });
        s.add_in_place(residual);
        if constant {
            s.note_weights(&self.inputs()[1..2 + self.affine.len()]);
        }
        Ok(view)
    }
}
