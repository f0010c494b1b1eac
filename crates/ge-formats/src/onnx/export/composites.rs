//! Composites: as ONNX's own operator where it has one, and otherwise as their body.

use ge_ir::DataType::{Float32, Float64};
use ge_ir::Result;
use ge_prim::{Algorithm, Composite, Dim, Norm, Prim, Program, Real, Statistic, Value, ValueId};

use super::Exporter;
use super::builder::{Wire, attribute, int, ints};
use super::placement::Placement;
use crate::onnx::proto::{AttributeProto, attribute_kind};

/// The first opset that has the operator which a value is written as, if that is a late one.
pub(super) fn least_opset(value: &Value) -> Option<i64> {
    match &value.prim {
        Prim::Algorithm(Algorithm::Fourier { .. } | Algorithm::GridSample(_)) => Some(20),
        _ if value.data_type() == Float64 => None,
        Prim::Composite(Composite::GroupNorm { .. }) => Some(21),
        Prim::Composite(Composite::Norm(Norm { centred: false, .. })) => Some(23),
        Prim::Loop(work) => work.body.values.iter().filter_map(least_opset).max(),
        _ => None,
    }
}

fn epsilon(number: Real) -> AttributeProto {
    AttributeProto { f: Some(number.get() as f32), ..attribute("epsilon", attribute_kind::FLOAT) }
}

impl Exporter<'_> {
    /// A wire for each result that is read. The others have no name.
    pub(super) fn composite(&mut self, id: ValueId, kind: &Composite) -> Result<Vec<Wire>> {
        let value = &self.program[id];
        let x: Vec<_> = value.operands.iter().map(|&operand| self.wire(operand)).collect();
        let mut results = self.as_one_node(value, kind, &x);
        let mut body = self.program.body_of(kind, &value.operands);
        results.resize(body.outputs.len(), None);
        let is_missing =
            |&k: &usize| results[k].is_none() && (k == 0 || self.placement.is_picked(id, k));
        let missing: Vec<usize> = (0..results.len()).filter(is_missing).collect();
        body.outputs = missing.iter().map(|&k| body.outputs[k]).collect();
        body.prune();
        for (k, wire) in missing.into_iter().zip(self.inline(&body, &x)?) {
            results[k] = Some(wire);
        }
        results[0] = results[0].as_ref().map(|y| self.out.cast(y, value.data_type()));
        Ok(results.into_iter().map(|wire| wire.unwrap_or(Wire::new("", Float32))).collect())
    }

    /// Writes a body, whose sizes are those of the program, into the current graph.
    pub(super) fn inline(&mut self, body: &Program, arguments: &[Wire]) -> Result<Vec<Wire>> {
        for value in &body.values {
            value.prim.clone().dims_mut().into_iter().for_each(|dim| self.compute_symbols(dim));
        }
        let mut inner = Exporter {
            program: body,
            placement: &Placement::of_body(body),
            out: std::mem::take(&mut self.out),
            wires: vec![Vec::new(); body.values.len()],
            symbols: std::mem::take(&mut self.symbols),
        };
        for (input, argument) in body.inputs.iter().zip(arguments) {
            inner.wires[input.index()] = vec![argument.clone()];
        }
        inner.values(inner.placement.outermost())?;
        let results = body.outputs.iter().map(|&output| inner.wire(output)).collect();
        (self.out, self.symbols) = (inner.out, inner.symbols);
        Ok(results)
    }

    /// The results that ONNX's own operator gives, in their working type.
    fn as_one_node(&mut self, value: &Value, kind: &Composite, x: &[Wire]) -> Vec<Option<Wire>> {
        let (name, attributes) = match kind {
            Composite::Softmax { axes, log } if axes.len() == 1 => {
                let (name, x) =
                    (if *log { "LogSoftmax" } else { "Softmax" }, self.out.widen(&x[0]));
                return vec![Some(self.out.op_with(name, [&x], vec![int("axis", axes[0])]))];
            }
            // ONNX's norms take their statistics in float32.
            _ if value.data_type() == Float64 => return Vec::new(),
            Composite::Norm(norm) if !norm.axes.is_empty() => return self.norm(value, norm, x),
            Composite::BatchNorm { axis: 1, epsilon: number } => {
                ("BatchNormalization", vec![epsilon(*number)])
            }
            Composite::GroupNorm { groups, epsilon: number, .. } if groups.fixed().is_some() => {
                let groups = int("num_groups", groups.fixed().unwrap_or(1));
                ("GroupNormalization", vec![groups, epsilon(*number)])
            }
            _ => return Vec::new(),
        };
        let inputs = [&[self.out.cast(&x[0], Float32)], &x[1..]].concat();
        vec![self.out.node(name, &inputs, attributes, &[Float32]).pop()]
    }

    fn norm(&mut self, value: &Value, norm: &Norm, x: &[Wire]) -> Vec<Option<Wire>> {
        let (shape, mut y) = (value.shape(), self.out.cast(&x[0], Float32));
        let rank = shape.len();
        // Whether a parameter has one value for each position on those axes, and no other.
        let spans = |&parameter: &ValueId, axes: &[usize]| {
            let own = self.program[parameter].shape();
            (0..rank).all(|axis| {
                let length =
                    (axis + own.len()).checked_sub(rank).map_or(&Dim::ONE, |at| &own[at]).clone();
                if axes.contains(&axis) { length == shape[axis] } else { length.is_one() }
            })
        };
        let span = |axes: &[usize]| value.operands[1..].iter().all(|x| spans(x, axes));
        let is_spatial = norm.axes.iter().copied().eq(2..rank);
        if norm.centred && is_spatial && x.len() == 3 && span(&[1]) {
            let [gain, bias] = [1, 2].map(|k| self.flattened(value.operands[k]));
            let attributes = vec![epsilon(norm.epsilon)];
            return vec![Some(self.out.op_with(
                "InstanceNormalization",
                [&y, &gain, &bias],
                attributes,
            ))];
        }
        let mut order: Vec<usize> = (0..rank).collect();
        order.sort_by_key(|axis| norm.axes.contains(axis));
        let is_last = order.is_sorted();
        let takes_parameters = is_last && norm.has_gain && span(&norm.axes);
        if !is_last {
            y = self.out.op_with("Transpose", [&y], vec![ints("perm", &order)]);
        }
        let (first, mut steps) = (rank - norm.axes.len(), Vec::new());
        steps.extend(norm.has_gain.then(|| ("Mul", x[1].clone())));
        steps.extend(norm.has_bias.then(|| ("Add", x[x.len() - 1].clone())));
        let mut inputs = vec![y.clone()];
        if takes_parameters {
            let taken = if norm.centred { steps.len() } else { 1 };
            inputs.extend(steps.drain(..taken).map(|(_, parameter)| parameter));
        } else {
            let (one, lengths) = (self.out.number(1.0, Float32), self.out.lengths(&y, first, rank));
            inputs.push(self.out.op("Expand", [&one, &lengths]));
        }
        let name = if norm.centred { "LayerNormalization" } else { "RMSNormalization" };
        let types = vec![Float32; if norm.centred && is_last { 3 } else { 1 }];
        let attributes = vec![int("axis", first), epsilon(norm.epsilon)];
        let made = self.out.node(name, &inputs, attributes, &types);
        y = made[0].clone();
        if !is_last {
            let mut inverse = vec![0; rank];
            order.iter().enumerate().for_each(|(to, &from)| inverse[from] = to);
            y = self.out.op_with("Transpose", [&y], vec![ints("perm", &inverse)]);
        }
        let mut results = vec![None; Statistic::Rstd as usize + 1];
        results[0] = Some(steps.iter().fold(y, |y, (name, by)| self.out.op(name, [&y, by])));
        results[Statistic::Mean as usize] = made.get(1).cloned();
        results[Statistic::Rstd as usize] = made.get(2).cloned();
        results
    }

    fn flattened(&mut self, value: ValueId) -> Wire {
        let constant = self.program[value].constant();
        let vector = constant.and_then(|c| {
            ge_ir::Tensor::from_bytes(c.data_type(), &[c.len()], c.bytes().clone()).ok()
        });
        match vector {
            Some(vector) => self.out.constant(&vector),
            None => self.out.reshape_to(&self.wire(value), &[-1]),
        }
    }
}
