//! Matrix products.

use std::sync::Arc;

use bytemuck::{cast_slice, cast_slice_mut};
use ge_ir::{DataType, Result};
use ge_kernels::gemm::{
    self, Arithmetic, Axis, Epilogue, EpilogueTerm, Matrix, Packed, Rhs, Spread, Unaligned,
};
use ge_kernels::memory::reserve;
use ge_prim::{Dim, Prim, Scalar, Span, Type, ValueId};
use smallvec::SmallVec;

use super::map::element;
use super::tail::{Reads, Tail, is_half, sums_in_f32, widened};
use super::weights::with_floats;
use crate::plan::analysis::Analysis;
use crate::plan::frame::BoundView;
use crate::plan::schedule::Scheduler;
use crate::plan::view::{View, row_major};

#[derive(Clone, Copy)]
pub struct Product {
    /// The `MatMul` itself.
    sums: ValueId,
    /// The right side may have 16 bits where the left has 32.
    pub operands: [ValueId; 2],
}

fn is_one_matrix(shape: &[Dim]) -> bool {
    shape.iter().rev().skip(2).all(Dim::is_one)
}

/// The step of a `MatMul` that no pattern took.
pub fn step(s: &mut Scheduler, id: ValueId) -> Result<View> {
    let operands = &s.graph[id].operands;
    Product { sums: id, operands: [operands[0], operands[1]] }.step(s, &Tail::default(), id)
}

impl Product {
    /// Looks through a cast that widens weights, since the step can do that as it packs them.
    pub fn at(graph: &Analysis, sums: ValueId) -> Self {
        let [a, b] = graph.operands(sums, &Prim::MatMul).expect("it is a product");
        let narrow = graph.unary(b, Scalar::Cast(DataType::Float32)).filter(|&x| {
            let is_input = matches!(graph[graph.transposed(x).unwrap_or(x)].prim, Prim::Input(_));
            is_input
                && is_half(graph[x].data_type())
                && graph.uses(b) == 1
                && is_one_matrix(graph.shape(b))
        });
        Product { sums, operands: [a, narrow.unwrap_or(b)] }
    }

    /// Whether all rows of the left side meet one constant matrix.
    pub fn has_weights(&self, graph: &Analysis) -> bool {
        is_one_matrix(graph.shape(self.operands[1])) && graph.is_constant(self.operands[1])
    }

    /// Adds the step that computes `root`, which is the product after its tail.
    pub fn step(&self, s: &mut Scheduler, tail: &Tail, root: ValueId) -> Result<View> {
        let (graph, [a, b]) = (s.graph, self.operands);
        let (ty, order) = (&graph[root].ty, row_major(graph.shape(root).len()));
        let is_float = sums_in_f32(graph[a].data_type());
        if is_float && self.has_weights(graph) {
            let (reads, weights) =
                (Reads { inputs: vec![rows(s, a)?], held: vec![b] }, pack(s, &[b])?);
            return tail.step(s, "matmul", reads, (ty, &order), move |frame, epilogue, result| {
                let a = frame.input(0).matrix();
                gemm::matmul(a, Rhs::Packed(&weights), epilogue, result, weights.cols());
            });
        }
        let matrix = |value| &graph.shape(value)[graph.shape(value).len() - 2..];
        let inputs = if is_one_matrix(graph.shape(b)) {
            let right = s.forward(b)?;
            vec![rows(s, a)?, s.reshape(right, matrix(b))?]
        } else {
            let batch = &graph.shape(self.sums)[..graph.shape(self.sums).len() - 2];
            let mut spread =
                |x| side(s, x).map(|view| view.broadcast(&[batch, matrix(x)].concat()));
            vec![spread(a)?, spread(b)?]
        };
        let stored = inputs[1].data_type;
        if !is_float {
            return Ok(s.step("matmul", inputs, ty, move |frame, result| {
                let (a, b) = (frame.input(0), frame.input(1));
                let axes = batch_axes(&a, &b, result.len() / a.width);
                gemm::batched_typed(element(stored), &axes, a.matrix(), b.matrix(), result);
                Ok(())
            }));
        }
        let (source, reads) = (s.source(&inputs[1]), Reads { inputs, held: Vec::new() });
        tail.step(s, "matmul", reads, (ty, &order), move |frame, epilogue, result| {
            let (a, b) = (frame.input(0), frame.input(1));
            let (axes, layout) = (batch_axes(&a, &b, result.len()), b.matrix::<u8>());
            let pack = || {
                with_floats(stored, layout.data, |values| {
                    Packed::side_by_side(&[layout.over(values)])
                })
            };
            if let Some(weights) =
                axes.is_empty().then(|| frame.lasting(1, source, (), pack)).flatten()
            {
                return gemm::matmul(
                    a.matrix(),
                    Rhs::Packed(&weights),
                    epilogue,
                    result,
                    layout.cols,
                );
            }
            with_floats(stored, layout.data, |values| {
                let right = layout.over(if values.is_empty() { &[] } else { cast_slice(values) });
                gemm::batched(&axes, a.matrix(), Rhs::Plain(right), epilogue, result, right.cols);
            });
        })
    }
}

fn side(s: &mut Scheduler, value: ValueId) -> Result<View> {
    if !is_half(s.graph[value].data_type()) {
        return s.forward(value);
    }
    let order = s.view(value)?.order();
    widened(s, value, &order)
}

/// The left side as one matrix.
fn rows(s: &mut Scheduler, value: ValueId) -> Result<View> {
    let a = side(s, value)?;
    let (lead, depth) = a.shape.split_at(a.rank() - 1);
    let shape = [lead.iter().product(), depth[0].clone()];
    s.reshape(a, &shape)
}

fn batch_axes(a: &BoundView, b: &BoundView, results: usize) -> SmallVec<[Axis<3>; 4]> {
    let mut stride = results;
    let axis = |axis: usize| {
        stride /= a.shape[axis];
        Axis { size: a.shape[axis], strides: [a.stride(axis), b.stride(axis), stride] }
    };
    (0..a.shape.len() - 2).map(axis).collect()
}

/// Packs constant matrices side by side.
fn pack(s: &Scheduler, weights: &[ValueId]) -> Result<Arc<Packed>> {
    fn extend(s: &Scheduler, done: &[Matrix<Unaligned>], rest: &[ValueId]) -> Result<Packed> {
        let Some((&weight, rest)) = rest.split_first() else {
            return Ok(Packed::side_by_side(done));
        };
        let source = s.graph.transposed(weight);
        let tensor = s.constants.evaluate(source.unwrap_or(weight))?;
        let sides = &tensor.shape()[tensor.shape().len() - 2..];
        with_floats(tensor.data_type(), tensor.bytes(), |values| {
            let matrix = Matrix::new(values, sides[0], sides[1]);
            let matrix = if source.is_some() { matrix.transposed() } else { matrix };
            extend(s, &[done, &[matrix]].concat(), rest)
        })
    }
    s.constants.share((), weights, || extend(s, &[], weights))
}

/// One of several products with constant weights and the same left side.
#[derive(Clone, Copy)]
pub struct MergedPart {
    pub root: ValueId,
    pub product: Product,
    pub bias: Option<ValueId>,
}

/// Adds one step for all the parts, and defines their roots.
pub fn merged(s: &mut Scheduler, name: String, parts: &[MergedPart]) -> Result<()> {
    let graph = s.graph;
    let mut weights: Vec<ValueId> = parts.iter().map(|part| part.product.operands[1]).collect();
    let (packed, mut bias, mut spans) = (pack(s, &weights)?, Vec::new(), Vec::new());
    reserve(&mut bias, packed.cols());
    for part in parts {
        let columns = graph.shape(part.root).last().and_then(Dim::fixed).unwrap_or(0);
        spans.push(Span::new(bias.len(), columns));
        match part.bias {
            Some(own) => bias.extend_from_slice(&s.constants.evaluate(own)?.words()),
            None => bias.resize(bias.len() + columns as usize, 0.0),
        }
        weights.extend(part.bias);
    }
    let left = rows(s, parts[0].product.operands[0])?;
    let ty = Type::new(DataType::Float32, [left.shape[0].clone(), bias.len().into()]);
    let wide = s.step(name, vec![left], &ty, move |frame, result| {
        let terms = &[EpilogueTerm(Arithmetic::Add, Spread::Columns(&bias))];
        let (a, epilogue) = (frame.input(0).matrix(), Epilogue { terms, ..Epilogue::default() });
        gemm::matmul(a, Rhs::Packed(&packed), &epilogue, cast_slice_mut(result), bias.len());
        Ok(())
    });
    s.note_weights(&weights);
    for (part, span) in parts.iter().zip(spans) {
        let view = s.reshape(wide.narrow(1, span), graph.shape(part.root))?;
        s.define(part.root, view);
    }
    Ok(())
}
