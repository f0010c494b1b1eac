//! Matrix products, with what follows them applied before the result leaves the core.

use std::any::Any;
use std::sync::Arc;

use bytemuck::cast_slice_mut;
use ge_ir::{DataType, Diagnostic, Result};
use ge_kernels::gemm::{self, Activation, Axis, Epilogue, Matrix, Packed, Rhs};
use ge_prim::{Dim, Prim, Scalar, Span, Type, ValueId};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::activation::activation;
use super::{Fusion, name_with_epilogue};
use crate::plan::analysis::Analysis;
use crate::plan::schedule::{Scheduler, append};
use crate::plan::select::Choice;
use crate::plan::view::View;

/// How many values may lie between a product and its activation.
const DEPTH: usize = 5;
/// The most products that share one step.
const MOST_MERGED: usize = 8;

/// `activation(scale * a @ b + bias + residual)`.
#[derive(Clone, Copy)]
struct Product {
    /// The `MatMul` itself.
    sums: ValueId,
    operands: [ValueId; 2],
    scale: f32,
    bias: Option<ValueId>,
    residual: Option<ValueId>,
    activation: Activation,
}

pub(super) fn recognise(graph: &Analysis, root: ValueId) -> Option<Box<dyn Fusion>> {
    let product = match activation(graph, root) {
        Some((activation, x)) => Product { activation, ..affine(graph, x, DEPTH)? },
        None => affine(graph, root, DEPTH)?,
    };
    Some(Box::new(product))
}

fn affine(graph: &Analysis, value: ValueId, depth: usize) -> Option<Product> {
    if !graph.is_f32(value) || graph.is_constant(value) {
        return None;
    }
    if let Some(operands) = graph.operands(value, &Prim::MatMul) {
        let activation = Activation::None;
        return Some(Product {
            sums: value,
            operands,
            scale: 1.0,
            bias: None,
            residual: None,
            activation,
        });
    }
    let inner = |x: ValueId| {
        let product = affine(graph, x, depth.checked_sub(1)?)?;
        match graph.uses(x) {
            1 => Some(product),
            _ if product.residual.is_some() => None,
            _ => graph.missed("epilogue", value, "the product is also used elsewhere"),
        }
    };
    if let Some(x) = graph.reshaped(value, 1) {
        return inner(x);
    }
    if let Some((x, factor)) = graph.scaled(value) {
        let product = inner(x).filter(|p| p.bias.or(p.residual).is_none() && p.scale == 1.0)?;
        return Some(Product { scale: factor, ..product });
    }
    let shape = graph.shape(value);
    graph.either(value, Scalar::Add).filter(|&[x, _]| graph.shape(x) == shape).find_map(
        |[x, term]| {
            let product = inner(x)?;
            let lead = graph.shape(term).strip_suffix(&shape[shape.len() - 1..])?;
            if product.bias.is_none() && lead.iter().all(Dim::is_one) {
                return Some(Product { bias: Some(term), ..product });
            }
            let fits = product.residual.is_none() && graph.shape(term) == shape;
            fits.then_some(Product { residual: Some(term), ..product })
        },
    )
}

impl Product {
    /// Whether all rows of `a` meet the same matrix.
    fn has_one_matrix(&self, graph: &Analysis) -> bool {
        graph.shape(self.operands[1]).iter().rev().skip(2).all(Dim::is_one)
    }

    fn has_weights(&self, graph: &Analysis) -> bool {
        self.has_one_matrix(graph) && graph.is_constant(self.operands[1])
    }

    /// The left side as one matrix.
    fn rows(&self, s: &mut Scheduler) -> Result<View> {
        let a = s.forward(self.operands[0])?;
        let (lead, depth) = a.shape.split_at(a.rank() - 1);
        let shape = [lead.iter().product(), depth[0].clone()];
        s.reshape(a, &shape)
    }

    fn step(
        &self,
        s: &mut Scheduler,
        name: String,
        mut inputs: Vec<View>,
        right: Right,
        ty: &Type,
    ) -> Result<View> {
        let mut operand = |value: Option<_>| append(&mut inputs, value.map(|x| s.dense(x)));
        let (bias, residual) = (operand(self.bias)?, operand(self.residual)?);
        let Product { scale, activation, .. } = *self;
        let view = s.step(name, inputs, ty, move |frame, result| {
            let (bias, residual) = (frame.values(bias), frame.residual(residual));
            let mut epilogue = Epilogue { scale, bias, residual, activation };
            let (a, result) = (frame.input(0), cast_slice_mut(result));
            match &right {
                Right::Packed(weights, joined_bias) => {
                    epilogue.bias = joined_bias.as_deref().or(epilogue.bias);
                    gemm::matmul(
                        a.matrix(),
                        Rhs::Packed(weights),
                        &epilogue,
                        result,
                        weights.cols(),
                    );
                }
                Right::Input => {
                    let b = frame.input(1);
                    let (left, right) = (a.matrix(), b.matrix());
                    let mut stride = result.len();
                    let axis = |axis: usize| {
                        stride /= a.shape[axis];
                        Axis {
                            size: a.shape[axis],
                            strides: [a.stride(axis), b.stride(axis), stride],
                        }
                    };
                    let axes: SmallVec<[_; 4]> = (0..a.shape.len() - 2).map(axis).collect();
                    gemm::batched(&axes, left, Rhs::Plain(right), &epilogue, result, right.cols);
                }
            }
            Ok(())
        });
        s.add_in_place(residual);
        Ok(view)
    }
}

enum Right {
    /// With the bias of merged products.
    Packed(Arc<Packed>, Option<Vec<f32>>),
    Input,
}

/// Packs constant matrices side by side.
fn pack(s: &Scheduler, weights: &[ValueId]) -> Result<Arc<Packed>> {
    s.constants.share((), weights, || {
        let mut stored = Vec::new();
        for &weight in weights {
            let source = s.graph.transposed(weight);
            stored.push((s.constants.evaluate(source.unwrap_or(weight))?, source.is_some()));
        }
        let matrices = stored.iter().map(|(tensor, transposed)| {
            let sides = &tensor.shape()[tensor.shape().len() - 2..];
            let matrix = Matrix::new(tensor.bytes().as_chunks().0, sides[0], sides[1]);
            if *transposed { matrix.transposed() } else { matrix }
        });
        let bytes = stored.iter().map(|(tensor, _)| tensor.bytes().len()).sum();
        let packed = Packed::side_by_side(&matrices.collect::<Vec<_>>());
        packed.ok_or_else(|| Diagnostic::out_of_memory(bytes))
    })
}

impl Fusion for Product {
    fn name(&self) -> String {
        let parts = [self.scale != 1.0, self.bias.is_some(), self.residual.is_some()];
        name_with_epilogue("matmul", parts, self.activation)
    }

    fn inputs(&self) -> Vec<ValueId> {
        self.operands.into_iter().chain(self.bias).chain(self.residual).collect()
    }

    fn schedule(&self, s: &mut Scheduler, root: ValueId) -> Result<View> {
        let (graph, [a, b]) = (s.graph, self.operands);
        let matrix = |value| &graph.shape(value)[graph.shape(value).len() - 2..];
        if self.has_weights(graph) {
            let (inputs, right) = (vec![self.rows(s)?], Right::Packed(pack(s, &[b])?, None));
            let view = self.step(s, self.name(), inputs, right, &graph[root].ty)?;
            s.note_weights(&[b]);
            return Ok(view);
        }
        let inputs = if self.has_one_matrix(graph) {
            let right = s.forward(b)?;
            vec![self.rows(s)?, s.reshape(right, matrix(b))?]
        } else {
            let batch = &graph.shape(self.sums)[..graph.shape(self.sums).len() - 2];
            let mut spread =
                |x| s.forward(x).map(|view| view.broadcast(&[batch, matrix(x)].concat()));
            vec![spread(a)?, spread(b)?]
        };
        self.step(s, self.name(), inputs, Right::Input, &graph[root].ty)
    }
}

/// Products of one left side with several weights, such as queries, keys and values, and their roots.
struct Merged(Vec<(ValueId, Product)>);

/// Gives the first of such products the work of the others.
pub fn merge_products(graph: &Analysis, choices: Vec<Choice>) -> Vec<Choice> {
    let mergeable = |choice: &Choice| {
        let product: Product = *(choice.fusion.as_deref()? as &dyn Any).downcast_ref()?;
        let plain = product.scale == 1.0
            && product.residual.is_none()
            && product.activation == Activation::None;
        let constant =
            product.has_weights(graph) && product.bias.is_none_or(|bias| graph.is_constant(bias));
        // A result that is returned would have to be copied out again.
        (plain && constant && !graph.is_returned(choice.root)).then_some(product)
    };
    let mut kept: Vec<Choice> = Vec::with_capacity(choices.len());
    let mut groups: FxHashMap<ValueId, (usize, Vec<(ValueId, Product)>)> = FxHashMap::default();
    for choice in choices {
        if let Some(product) = mergeable(&choice) {
            let (first, parts) =
                groups.entry(product.operands[0]).or_insert((kept.len(), Vec::new()));
            if parts.len() == MOST_MERGED {
                (*first, *parts) = (kept.len(), Vec::new());
            }
            parts.push((choice.root, product));
            if parts.len() > 1 {
                kept[*first].fusion = Some(Box::new(Merged(parts.clone())));
                kept[*first].covered.extend(choice.covered);
                continue;
            }
        }
        kept.push(choice);
    }
    kept
}

impl Fusion for Merged {
    fn name(&self) -> String {
        let biased = self.0.iter().any(|(_, product)| product.bias.is_some());
        format!("{} merged matmuls{}", self.0.len(), if biased { "+bias" } else { "" })
    }

    fn inputs(&self) -> Vec<ValueId> {
        self.0.iter().flat_map(|(_, product)| product.inputs()).collect()
    }

    fn schedule(&self, s: &mut Scheduler, root: ValueId) -> Result<View> {
        let graph = s.graph;
        let mut weights: Vec<ValueId> =
            self.0.iter().map(|(_, product)| product.operands[1]).collect();
        let packed = pack(s, &weights)?;
        let (mut bias, mut spans) = (Vec::new(), Vec::new());
        for (_, product) in &self.0 {
            let columns = graph.shape(product.operands[1]).last().and_then(Dim::fixed).unwrap_or(0);
            spans.push(Span::new(bias.len(), columns));
            match product.bias {
                Some(part) => bias.extend_from_slice(&s.constants.evaluate(part)?.words()),
                None => bias.resize(bias.len() + columns as usize, 0.0),
            }
            weights.extend(product.bias);
        }
        let first = Product { bias: None, ..self.0[0].1 };
        let rows = first.rows(s)?;
        let ty = Type::new(DataType::Float32, [rows.shape[0].clone(), bias.len().into()]);
        let wide =
            first.step(s, self.name(), vec![rows], Right::Packed(packed, Some(bias)), &ty)?;
        s.note_weights(&weights);
        for (&(root, _), span) in self.0.iter().zip(spans) {
            let part = s.reshape(wide.narrow(1, span), graph.shape(root))?;
            s.define(root, part);
        }
        s.view(root)
    }
}
