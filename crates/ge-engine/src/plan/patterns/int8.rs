//! Products of 8-bit matrices, and the scaling that turns their sums back into floats.

use std::sync::Arc;

use bytemuck::cast_slice_mut;
use ge_ir::{DataType, Diagnostic, Result};
use ge_kernels::gemm::{Activation, Epilogue, Matrix};
use ge_kernels::int8::{self, Packed, Quantized};
use ge_prim::{Dim, Prim, Scalar, ValueId};

use super::activation::activation;
use super::{Fusion, name_with_epilogue};
use crate::plan::analysis::Analysis;
use crate::plan::schedule::{Scheduler, append};
use crate::plan::view::View;

/// How many values may lie between a product and its activation.
const DEPTH: usize = 6;

/// Bytes widened to int32, less their zero points.
#[derive(Clone, Copy)]
struct Side {
    operand: ValueId,
    bytes: ValueId,
    signed: bool,
    zeros: Option<ValueId>,
}

/// `a @ b`, or `activation(float(a @ b) * scale * factors + bias + residual)`.
#[derive(Clone, Copy)]
struct Product {
    sides: [Side; 2],
    float: bool,
    /// One number.
    scale: Option<ValueId>,
    /// One number a column.
    factors: Option<ValueId>,
    bias: Option<ValueId>,
    residual: Option<ValueId>,
    activation: Activation,
}

pub(super) fn recognise(graph: &Analysis, root: ValueId) -> Option<Box<dyn Fusion>> {
    let (activation, x) = activation(graph, root).unwrap_or((Activation::None, root));
    Some(Box::new(Product { activation, ..affine(graph, x, DEPTH)? }))
}

/// The zero points must not vary along the summed axis, which is that far from the last.
fn side(graph: &Analysis, value: ValueId, summed: usize) -> Option<Side> {
    let (wide, zeros) =
        graph.binary(value, Scalar::Sub).map_or((value, None), |[x, z]| (x, Some(z)));
    let bytes = graph.unary(wide, Scalar::Cast(DataType::Int32))?;
    let signed = match graph[bytes].data_type() {
        DataType::Int8 => true,
        DataType::UInt8 => false,
        _ => return None,
    };
    let along = zeros.and_then(|zeros| graph.shape(zeros).iter().nth_back(summed));
    let fits = graph.shape(bytes) == graph.shape(value) && along.is_none_or(Dim::is_one);
    fits.then_some(Side { operand: value, bytes, signed, zeros })
}

fn affine(graph: &Analysis, value: ValueId, depth: usize) -> Option<Product> {
    if graph.is_constant(value) {
        return None;
    }
    if let Some([a, b]) = graph.operands(value, &Prim::MatMul) {
        let sides = [side(graph, a, 0)?, side(graph, b, 1)?];
        if !graph.shape(b).iter().rev().skip(2).all(Dim::is_one) {
            return graph.missed("int8 matmul", value, "the right side is a batch of matrices");
        }
        let [scale, factors, bias, residual] = [None; 4];
        let activation = Activation::None;
        return Some(Product { sides, float: false, scale, factors, bias, residual, activation });
    }
    let inner =
        |x: ValueId| (graph.uses(x) == 1).then(|| affine(graph, x, depth.checked_sub(1)?))?;
    if let Some(x) = graph.reshaped(value, 1) {
        return inner(x);
    }
    if let Some(x) = graph.unary(value, Scalar::Cast(DataType::Float32)) {
        return Some(Product { float: true, ..inner(x)? });
    }
    let Prim::Map(scalar @ (Scalar::Add | Scalar::Mul)) = graph[value].prim else { return None };
    let shape = graph.shape(value);
    let mut orders = graph.either(value, scalar).filter(|&[x, _]| graph.shape(x) == shape);
    orders.find_map(|[x, term]| {
        let mut product = inner(x).filter(|product| product.float)?;
        let ones = |dims: &[Dim]| dims.iter().all(Dim::is_one);
        let per_column =
            graph.shape(term).strip_suffix(&shape[shape.len() - 1..]).is_some_and(ones);
        let unshifted = product.bias.or(product.residual).is_none();
        let slot = match scalar {
            Scalar::Mul if unshifted && ones(graph.shape(term)) => &mut product.scale,
            Scalar::Mul if unshifted && per_column => &mut product.factors,
            Scalar::Add if per_column && product.bias.is_none() => &mut product.bias,
            Scalar::Add if graph.shape(term) == shape => &mut product.residual,
            _ => return None,
        };
        slot.replace(term).is_none().then_some(product)
    })
}

/// Packs the last two axes of row-major bytes.
fn pack(bytes: &[u8], shape: &[usize], signed: bool, zeros: Option<&[i32]>) -> Result<Packed> {
    let values = Matrix::new(bytes, shape[shape.len() - 2], shape[shape.len() - 1]);
    let packed = Packed::new(Quantized { values, signed, zeros: zeros.unwrap_or(&[0]) });
    packed.ok_or_else(|| Diagnostic::out_of_memory(bytes.len()))
}

impl Side {
    fn values(&self) -> Vec<ValueId> {
        [self.bytes].into_iter().chain(self.zeros).collect()
    }

    /// The right side, packed once, if it is constant.
    fn weights(&self, s: &Scheduler) -> Result<Option<Arc<Packed>>> {
        let make = || {
            let bytes = s.constants.evaluate(self.bytes)?;
            let zeros = self.zeros.map(|zeros| s.constants.evaluate(zeros)).transpose()?;
            let zeros = zeros.as_ref().map(|zeros| zeros.words::<i32>());
            pack(bytes.bytes(), bytes.shape(), self.signed, zeros.as_deref())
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
        let order: Vec<usize> = (0..view.rank()).collect();
        s.dense_in(view, &order).map(Some)
    }
}

impl Fusion for Product {
    fn name(&self) -> String {
        let parts = [self.scale.or(self.factors), self.bias, self.residual];
        name_with_epilogue("int8 matmul", parts.map(|part| part.is_some()), self.activation)
    }

    fn inputs(&self) -> Vec<ValueId> {
        let terms = [self.scale, self.factors, self.bias, self.residual].into_iter().flatten();
        self.sides.iter().flat_map(Side::values).chain(terms).collect()
    }

    /// Queries, keys and values share their widened left side.
    fn border(&self) -> Vec<ValueId> {
        self.inputs().into_iter().chain(self.sides.map(|side| side.operand)).collect()
    }

    fn schedule(&self, s: &mut Scheduler, root: ValueId) -> Result<View> {
        let (graph, Product { sides: [a, b], float, activation, .. }) = (s.graph, *self);
        let weights = b.weights(s)?;
        let held = if weights.is_some() { b.values() } else { Vec::new() };
        let mut inputs = vec![s.dense(a.bytes)?];
        let a_zeros = append(&mut inputs, a.row_zeros(s).transpose())?;
        let mut dense = |value: Option<_>| append(&mut inputs, value.map(|x| s.dense(x)));
        let unpacked = Some(b).filter(|_| weights.is_none());
        let (b_bytes, b_zeros) =
            (dense(unpacked.map(|b| b.bytes))?, dense(unpacked.and_then(|b| b.zeros))?);
        let (scale, factors) = (dense(self.scale)?, dense(self.factors)?);
        let (bias, residual) = (dense(self.bias)?, dense(self.residual)?);
        let view = s.step(self.name(), inputs, &graph[root].ty, move |frame, result| {
            let fresh = b_bytes
                .map(|number| frame.input(number))
                .map(|bytes| pack(bytes.values(), bytes.shape, b.signed, frame.values(b_zeros)));
            let fresh = fresh.transpose()?;
            let right = fresh.as_ref().or(weights.as_deref()).expect("one of them is packed");
            let bytes = frame.input(0);
            let (lead, depth) = bytes.shape.split_at(bytes.shape.len() - 1);
            let left = Quantized {
                values: Matrix::new(bytes.values(), lead.iter().product(), depth[0]),
                signed: a.signed,
                zeros: frame.values(a_zeros).unwrap_or(&[0]),
            };
            if float {
                let scale = frame.values(scale).map_or(1.0, |scale| scale[0]);
                let (bias, residual) = (frame.values(bias), frame.residual(residual));
                let epilogue = Epilogue { scale, bias, residual, activation };
                int8::matmul_scaled(
                    left,
                    right,
                    frame.values(factors),
                    &epilogue,
                    cast_slice_mut(result),
                );
            } else {
                int8::matmul(left, right, cast_slice_mut(result));
            }
            Ok(())
        });
        s.add_in_place(residual);
        s.note_weights(&held);
        Ok(view)
    }
}
