//! Products of 8-bit matrices.

use std::sync::Arc;

use bytemuck::cast_slice_mut;
use ge_ir::Result;
use ge_kernels::gemm::Matrix;
use ge_kernels::int8::{self, PackedBytes, Quantized};
use ge_prim::{Dim, ValueId};

use super::tail::{Reads, Tail};
use crate::plan::Provenance;
use crate::plan::frame::Frame;
use crate::plan::schedule::{Scheduler, append};
use crate::plan::view::{View, row_major};

/// Bytes widened to int32, less their zero points.
#[derive(Clone, Copy)]
pub struct ByteSide {
    pub operand: ValueId,
    pub bytes: ValueId,
    pub signed: bool,
    pub zeros: Option<ValueId>,
}

#[derive(Clone, Copy)]
pub struct ByteProduct {
    pub sides: [ByteSide; 2],
}

/// Packs the last two axes of row-major bytes.
fn pack(bytes: &[u8], shape: &[usize], signed: bool, zeros: Option<&[i32]>) -> PackedBytes {
    let values = Matrix::new(bytes, shape[shape.len() - 2], shape[shape.len() - 1]);
    PackedBytes::new(Quantized { values, signed, zeros: zeros.unwrap_or(&[0]) })
}

impl ByteSide {
    fn values(&self) -> Vec<ValueId> {
        [self.bytes].into_iter().chain(self.zeros).collect()
    }

    /// The right side, packed once, if it is constant.
    fn weights(&self, s: &Scheduler) -> Result<Option<Arc<PackedBytes>>> {
        let make = || {
            let bytes = s.constants.evaluate(self.bytes)?;
            let zeros = self.zeros.map(|zeros| s.constants.evaluate(zeros)).transpose()?;
            let zeros = zeros.as_ref().map(|zeros| zeros.words::<i32>());
            Ok(pack(bytes.bytes(), bytes.shape(), self.signed, zeros.as_deref()))
        };
        let constant = self.values().into_iter().all(|value| s.graph.is_constant(value));
        constant.then(|| s.constants.share((), &self.values(), make)).transpose()
    }

    /// The left side's zero points: one, or one for each row.
    fn row_zeros(&self, s: &mut Scheduler) -> Result<Option<View>> {
        let Some(zeros) = self.zeros else { return Ok(None) };
        let mut view = s.view(zeros)?;
        if !view.count().is_one() {
            let shape = s.graph.shape(self.bytes);
            view = view.broadcast(&[&shape[..shape.len() - 1], &[Dim::ONE]].concat());
        }
        let order = row_major(view.rank());
        s.dense_in(view, &order).map(Some)
    }
}

/// Where a step finds both sides. The left's bytes are its first input.
struct ByteOperands {
    signed: [bool; 2],
    zeros: [Option<usize>; 2],
    /// Absent if the right side is the second input.
    weights: Option<Arc<PackedBytes>>,
    source: Option<Provenance>,
}

impl ByteOperands {
    fn get<'a>(&self, frame: &Frame<'a>) -> (Quantized<'a>, Arc<PackedBytes>) {
        let (a, [a_zeros, b_zeros]) = (frame.input(0), self.zeros.map(|zeros| frame.values(zeros)));
        let (lead, depth) = a.shape.split_at(a.shape.len() - 1);
        let values = Matrix::new(a.values(), lead.iter().product(), depth[0]);
        let right = self.weights.clone().unwrap_or_else(|| {
            let b = frame.input(1);
            let pack = || pack(b.values(), b.shape, self.signed[1], b_zeros);
            let lasting = self.source.and_then(|source| frame.lasting(1, source, b_zeros, pack));
            lasting.unwrap_or_else(|| Arc::new(pack()))
        });
        (Quantized { values, signed: self.signed[0], zeros: a_zeros.unwrap_or(&[0]) }, right)
    }
}

impl ByteProduct {
    pub fn inputs(&self) -> Vec<ValueId> {
        self.sides.iter().flat_map(ByteSide::values).collect()
    }

    /// Adds the step that computes `root`: the int32 sums, or their floats after the tail.
    pub fn step(&self, s: &mut Scheduler, tail: &Tail, root: ValueId) -> Result<View> {
        let (graph, [a, b]) = (s.graph, self.sides);
        let (weights, mut inputs) = (b.weights(s)?, vec![s.dense(a.bytes)?]);
        let (mut held, mut b_zeros) = (b.values(), None);
        if weights.is_none() {
            held.clear();
            inputs.push(s.dense(b.bytes)?);
            b_zeros = append(&mut inputs, b.zeros.map(|zeros| s.dense(zeros)))?;
        }
        let source = inputs.get(1).map(|bytes| s.source(bytes));
        let a_zeros = append(&mut inputs, a.row_zeros(s).transpose())?;
        let operands = ByteOperands {
            signed: [a.signed, b.signed],
            zeros: [a_zeros, b_zeros],
            weights,
            source,
        };
        let (ty, order) = (&graph[root].ty, row_major(graph.shape(root).len()));
        if graph.is_f32(root) {
            let reads = Reads { inputs, held };
            return tail.step(
                s,
                "int8 matmul",
                reads,
                (ty, &order),
                move |frame, epilogue, result| {
                    let (left, right) = operands.get(frame);
                    int8::matmul_scaled(left, &right, epilogue, result);
                },
            );
        }
        let view = s.step("int8 matmul", inputs, ty, move |frame, result| {
            let (left, right) = operands.get(frame);
            int8::matmul(left, &right, cast_slice_mut(result));
            Ok(())
        });
        s.note_weights(&held);
        Ok(view)
    }
}
