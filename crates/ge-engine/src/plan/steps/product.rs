//! Matrix products.

use bytemuck::cast_slice_mut;
use ge_ir::{DataType, Result};
use ge_kernels::gemm::{
    self, Arithmetic, Axis, Epilogue, EpilogueTerm, Rhs, Scaling, Spread, Stored,
};
use ge_kernels::memory::reserve;
use ge_kernels::{ElementType, Half};
use ge_prim::{Dim, Prim, Span, Type, ValueId};
use smallvec::SmallVec;

use super::map::element;
use super::tail::{Reads, Tail};
use super::weights::Weights;
use crate::plan::analysis::Analysis;
use crate::plan::frame::BoundView;
use crate::plan::narrow::Narrow;
use crate::plan::schedule::Scheduler;
use crate::plan::view::{View, row_major};

/// With fewer columns, a strip of narrow weights would be mostly padding.
const LEAST_NARROW: i64 = 7;

#[derive(Clone)]
pub struct Product {
    /// The `MatMul` itself.
    sums: ValueId,
    pub operands: [ValueId; 2],
    /// What the right side is made of, if it is one matrix that is constant or narrow.
    stored: Option<Narrow>,
}

fn is_one_matrix(shape: &[Dim]) -> bool {
    shape.iter().rev().skip(2).all(Dim::is_one)
}

/// The step of a `MatMul` that no pattern took.
pub fn step(s: &mut Scheduler, id: ValueId) -> Result<View> {
    let operands = &s.graph[id].operands;
    Product { sums: id, operands: [operands[0], operands[1]], stored: None }.step(
        s,
        &Tail::default(),
        id,
    )
}

/// How many rows share their scales, if not all do.
fn block(narrow: &Narrow) -> Option<usize> {
    let by_row = narrow.scaling.iter().any(|part| {
        let rows = part.view.rank() - 2;
        !part.view.shape[rows].is_one() && part.view.strides[rows] != Dim::ZERO
    });
    by_row.then(|| narrow.blocks.map_or(1, |blocks| blocks.1))
}

impl Product {
    pub fn at(graph: &Analysis, sums: ValueId) -> Self {
        let [a, b] = graph.operands(sums, &Prim::MatMul).expect("it is a product");
        let shape = graph.shape(b);
        let is_wide_enough = shape[shape.len() - 1].fixed().is_none_or(|cols| cols >= LEAST_NARROW);
        let is_packed = |decoded: &Narrow| gemm::Narrow::takes(ElementType::U8, block(decoded));
        let narrow = (is_wide_enough && graph[b].ty.fixed_count() != Some(0))
            .then(|| Narrow::at(graph, b).or_else(|| Narrow::decoded(graph, b).filter(is_packed)));
        let has_fixed_rows = shape[shape.len() - 2].fixed().is_some();
        let by_rows =
            |narrow: &Narrow| narrow.blocks.is_none_or(|blocks| blocks.0 == 1 && has_fixed_rows);
        let narrow = narrow.flatten().filter(by_rows);
        let stored = narrow.or_else(|| graph.is_constant(b).then(|| Narrow::wide(graph, b)));
        Product { sums, operands: [a, b], stored: stored.filter(|_| is_one_matrix(shape)) }
    }

    pub fn inputs(&self) -> Vec<ValueId> {
        match &self.stored {
            Some(stored) => {
                stored.parts().map(|part| part.base).chain([self.operands[0]]).collect()
            }
            None => self.operands.to_vec(),
        }
    }

    /// The type and the blocks of the weights, if they are constant and can be packed.
    pub fn packing(&self, graph: &Analysis) -> Option<(ElementType, Option<usize>)> {
        let stored = self.stored.as_ref().filter(|_| graph.is_constant(self.operands[1]))?;
        let (element, block) = (element(stored.values.view.data_type), block(stored));
        (element == ElementType::F32 || gemm::Narrow::takes(element, block))
            .then_some((element, block))
    }

    fn weights(&self) -> (ValueId, &Narrow) {
        (self.operands[1], self.stored.as_ref().expect("it has a packing"))
    }

    /// Adds the step that computes `root`, which is the product after its tail.
    pub fn step(&self, s: &mut Scheduler, tail: &Tail, root: ValueId) -> Result<View> {
        let (graph, [a, b]) = (s.graph, self.operands);
        let (ty, order) = (&graph[root].ty, row_major(graph.shape(root).len()));
        if self.packing(graph).is_some() {
            let weights = Weights::of_constants(s, &[self.weights()])?;
            let reads = Reads { inputs: vec![rows(s, a)?], held: vec![b] };
            return tail.step(s, "matmul", reads, (ty, &order), move |frame, epilogue, result| {
                gemm::matmul(
                    frame.input(0).matrix(),
                    weights.rhs(),
                    epilogue,
                    result,
                    weights.cols(),
                );
            });
        }
        let matrix = |value| &graph.shape(value)[graph.shape(value).len() - 2..];
        let inputs = if let Some(stored) = &self.stored {
            let mut inputs = vec![rows(s, a)?];
            for part in stored.parts() {
                inputs.push(last_two_axes(part.bind(s)?));
            }
            // Only the first row of each block is there.
            if let (Some((_, block)), Some(rows)) = (stored.blocks, matrix(b)[0].fixed()) {
                inputs[2..]
                    .iter_mut()
                    .for_each(|view| view.shape[0] = (rows as usize).div_ceil(block).into());
            }
            inputs
        } else if is_one_matrix(graph.shape(b)) {
            let right = s.forward(b)?;
            vec![rows(s, a)?, s.reshape(right, matrix(b))?]
        } else {
            let batch = &graph.shape(self.sums)[..graph.shape(self.sums).len() - 2];
            let mut spread =
                |x| s.forward(x).map(|view| view.broadcast(&[batch, matrix(x)].concat()));
            vec![spread(a)?, spread(b)?]
        };
        let element = element(inputs[1].data_type);
        if !graph.is_f32(self.sums) {
            return Ok(s.step("matmul", inputs, ty, move |frame, result| {
                let (a, b) = (frame.input(0), frame.input(1));
                let axes = batch_axes(&a, &b, result.len() / a.width);
                gemm::batched_typed(element, &axes, a.matrix(), b.matrix(), result);
                Ok(())
            }));
        }
        let scaled = self.stored.as_ref().filter(|stored| !stored.scaling.is_empty());
        let block = scaled.map(|stored| stored.blocks.map_or(1, |blocks| blocks.1));
        let (source, reads) = (s.source(&inputs[1]), Reads { inputs, held: Vec::new() });
        tail.step(s, "matmul", reads, (ty, &order), move |frame, epilogue, result| {
            let (a, b) = (frame.input(0), frame.input(1));
            let scaling = block.map(|block| Scaling {
                zeros: frame.input(2).matrix(),
                scales: frame.input(3).matrix(),
                block,
            });
            let (axes, stored) =
                (batch_axes(&a, &b, result.len()), Stored { element, values: b.matrix(), scaling });
            let may_last = axes.is_empty() && scaling.is_none();
            let lasting =
                may_last.then(|| frame.lasting(1, source, (), || Weights::side_by_side(&[stored])));
            let lasting = lasting.flatten();
            let right = match (&lasting, stored.floats()) {
                (Some(weights), _) => weights.rhs(),
                (_, Some(floats)) => Rhs::Plain(floats),
                _ => Rhs::Stored(&stored),
            };
            gemm::batched(&axes, a.matrix(), right, epilogue, result, stored.values.cols);
        })
    }
}

fn last_two_axes(mut view: View) -> View {
    let lead = view.rank() - 2;
    view.shape.drain(..lead);
    view.strides.drain(..lead);
    view
}

/// The left side as one matrix.
fn rows(s: &mut Scheduler, value: ValueId) -> Result<View> {
    let a = s.forward(value)?;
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

/// One of several products with constant weights and the same left side.
#[derive(Clone)]
pub struct MergedPart {
    pub root: ValueId,
    pub product: Product,
    pub bias: Option<ValueId>,
}

/// Adds one step for all the parts, and defines their roots. It rounds before and after the bias.
pub fn merged(
    s: &mut Scheduler,
    name: String,
    parts: &[MergedPart],
    roundings: [Option<Half>; 2],
) -> Result<()> {
    let graph = s.graph;
    let weights: Vec<_> = parts.iter().map(|part| part.product.weights()).collect();
    let (packed, mut bias, mut spans) =
        (Weights::of_constants(s, &weights)?, Vec::new(), Vec::new());
    reserve(&mut bias, packed.cols());
    for part in parts {
        let columns = graph.shape(part.root).last().and_then(Dim::fixed).unwrap_or(0);
        spans.push(Span::new(bias.len(), columns));
        match part.bias {
            Some(own) => bias.extend_from_slice(&s.constants.evaluate(own)?.words()),
            None => bias.resize(bias.len() + columns as usize, 0.0),
        }
    }
    let left = rows(s, parts[0].product.operands[0])?;
    let ty = Type::new(DataType::Float32, [left.shape[0].clone(), bias.len().into()]);
    let wide = s.step(name, vec![left], &ty, move |frame, result| {
        let [before, after] = roundings.map(|half| half.map(EpilogueTerm::Round));
        let add = EpilogueTerm::With(Arithmetic::Add, Spread::Columns(&bias));
        let terms: SmallVec<[_; 3]> = [before, Some(add), after].into_iter().flatten().collect();
        let (a, epilogue) =
            (frame.input(0).matrix(), Epilogue { terms: &terms, ..Epilogue::default() });
        gemm::matmul(a, packed.rhs(), &epilogue, cast_slice_mut(result), bias.len());
        Ok(())
    });
    let held =
        weights.iter().map(|weights| weights.0).chain(parts.iter().filter_map(|part| part.bias));
    s.note_weights(&held.collect::<Vec<_>>());
    for (part, span) in parts.iter().zip(spans) {
        let view = s.reshape(wide.narrow(1, span), graph.shape(part.root))?;
        s.define(part.root, view);
    }
    Ok(())
}
