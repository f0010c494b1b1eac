//! Appends ONNX nodes and constants under fresh names.

use ge_ir::{DataType, Result, SmolStr, Tensor, bf16, f16, format_smolstr};
use rustc_hash::{FxHashMap, FxHashSet};

use super::refusal;
use crate::onnx::proto::{
    AttributeProto, Dimension, GraphProto, NodeProto, TensorProto, TensorShapeProto,
    TensorTypeProto, TypeProto, ValueInfoProto, attribute_kind as kind,
};
use crate::onnx::types::type_number;

/// A tensor of the ONNX graph.
#[derive(Clone)]
pub(super) struct Wire {
    name: SmolStr,
    pub ty: DataType,
}

impl Wire {
    pub fn new(name: &str, ty: DataType) -> Self {
        Self { name: name.into(), ty }
    }

    pub fn typed(self, ty: DataType) -> Self {
        Self { ty, ..self }
    }
}

/// The type in which ONNX, and runtimes for it, offer the arithmetic of `ty`. A cast back wraps or
/// rounds as the primitives do.
pub(super) fn working_type(ty: DataType) -> DataType {
    match ty {
        DataType::BFloat16 => DataType::Float32,
        DataType::UInt32 | DataType::UInt64 => DataType::Int64,
        _ if !ty.is_float() && ty.bits() < 32 => DataType::Int32,
        _ => ty,
    }
}

pub(super) fn element_type(ty: DataType) -> Result<i32> {
    type_number(ty).ok_or_else(|| refusal(format!("tensors of type {ty} are not written")))
}

pub(super) fn value_info(
    name: &str,
    ty: DataType,
    dims: Option<Vec<Dimension>>,
) -> Result<ValueInfoProto> {
    let shape = dims.map(|dim| TensorShapeProto { dim });
    let tensor_type = Some(TensorTypeProto { elem_type: element_type(ty)?, shape });
    let value_type = Some(TypeProto { tensor_type, ..TypeProto::default() });
    Ok(ValueInfoProto { name: name.into(), value_type })
}

pub(super) fn attribute(name: &str, kind: i32) -> AttributeProto {
    AttributeProto { name: name.into(), kind, ..AttributeProto::default() }
}

pub(super) fn int(name: &str, value: impl TryInto<i64>) -> AttributeProto {
    AttributeProto { i: value.try_into().ok(), ..attribute(name, kind::INT) }
}

pub(super) fn float(name: &str, value: f64) -> AttributeProto {
    AttributeProto { f: Some(value as f32), ..attribute(name, kind::FLOAT) }
}

pub(super) fn ints(name: &str, values: &[usize]) -> AttributeProto {
    AttributeProto {
        ints: values.iter().map(|&v| v as i64).collect(),
        ..attribute(name, kind::INTS)
    }
}

pub(super) fn text(name: &str, value: &'static str) -> AttributeProto {
    AttributeProto { s: Some(value.into()), ..attribute(name, kind::STRING) }
}

#[derive(Default)]
pub(super) struct OnnxWriter {
    /// The name of the user's node, with which new names start.
    pub stem: SmolStr,
    /// The nodes of the innermost graph that is being written.
    nodes: Vec<NodeProto>,
    /// All are in the main graph, where every subgraph sees them.
    constants: Vec<TensorProto>,
    small_constants: FxHashMap<Tensor, Wire>,
    large_constants: FxHashMap<(*const u8, DataType, Vec<usize>), (Tensor, Wire)>,
    reserved: FxHashSet<SmolStr>,
    count: usize,
}

impl OnnxWriter {
    pub fn new<'a>(reserved: impl Iterator<Item = &'a String>) -> Self {
        Self { reserved: reserved.map(SmolStr::new).collect(), ..Self::default() }
    }

    pub fn finish(self) -> GraphProto {
        GraphProto { node: self.nodes, initializer: self.constants, ..GraphProto::default() }
    }

    pub fn fresh(&mut self, ty: DataType) -> Wire {
        loop {
            self.count += 1;
            let name = format_smolstr!("{}/{}", self.stem, self.count);
            if !self.reserved.contains(&name) {
                return Wire { name, ty };
            }
        }
    }

    /// Sets the nodes so far aside, for [`close`](Self::close).
    pub fn open(&mut self) -> Vec<NodeProto> {
        std::mem::take(&mut self.nodes)
    }

    /// Makes an attribute of the nodes since `outer` was set aside. The first `scalars` inputs are
    /// declared to have rank 0.
    pub fn close(
        &mut self,
        outer: Vec<NodeProto>,
        name: &str,
        (inputs, scalars): (&[Wire], usize),
        results: &[Wire],
    ) -> Result<AttributeProto> {
        // A subgraph's output must be made in it, and only once.
        let outputs: Vec<_> = results.iter().map(|result| self.op("Identity", [result])).collect();
        let declare = |wires: &[Wire], scalars| -> Result<Vec<_>> {
            let wires = wires.iter().enumerate();
            wires
                .map(|(i, wire)| value_info(&wire.name, wire.ty, (i < scalars).then(Vec::new)))
                .collect()
        };
        let graph = GraphProto {
            name: format!("{}/{name}", self.fresh(DataType::Undefined).name),
            node: std::mem::replace(&mut self.nodes, outer),
            input: declare(inputs, scalars)?,
            output: declare(&outputs, 0)?,
            ..GraphProto::default()
        };
        Ok(AttributeProto { g: Some(graph.into()), ..attribute(name, kind::GRAPH) })
    }

    pub fn node<'a>(
        &mut self,
        op_type: &str,
        inputs: impl IntoIterator<Item = &'a Wire>,
        attribute: Vec<AttributeProto>,
        types: &[DataType],
    ) -> Vec<Wire> {
        let outputs: Vec<_> = types.iter().map(|&ty| self.fresh(ty)).collect();
        self.nodes.push(NodeProto {
            input: inputs.into_iter().map(|input| input.name.to_string()).collect(),
            output: outputs.iter().map(|output| output.name.to_string()).collect(),
            name: outputs[0].name.to_string(),
            op_type: op_type.into(),
            attribute,
            ..NodeProto::default()
        });
        outputs
    }

    /// A node with one output, of its first input's type.
    pub fn op_with<const N: usize>(
        &mut self,
        op_type: &str,
        inputs: [&Wire; N],
        attributes: Vec<AttributeProto>,
    ) -> Wire {
        self.node(op_type, inputs, attributes, &[inputs[0].ty]).remove(0)
    }

    pub fn op<const N: usize>(&mut self, op_type: &str, inputs: [&Wire; N]) -> Wire {
        self.op_with(op_type, inputs, Vec::new())
    }

    /// `x` and a number of its type.
    pub fn op_number(&mut self, op_type: &str, x: &Wire, number: f64) -> Wire {
        let number = self.number(number, x.ty);
        self.op(op_type, [x, &number])
    }

    /// A comparison with a number.
    pub fn test(&mut self, op_type: &str, x: &Wire, number: f64) -> Wire {
        self.op_number(op_type, x, number).typed(DataType::Bool)
    }

    pub fn identity(&mut self, x: &Wire, name: &str) {
        self.op("Identity", [x]);
        if let Some(node) = self.nodes.last_mut() {
            node.output = vec![name.into()];
        }
    }

    pub fn cast(&mut self, x: &Wire, ty: DataType) -> Wire {
        if x.ty == ty {
            return x.clone();
        }
        self.op_with("Cast", [x], vec![int("to", type_number(ty).unwrap_or(0))]).typed(ty)
    }

    /// `x` in its [`working_type`].
    pub fn widen(&mut self, x: &Wire) -> Wire {
        self.cast(x, working_type(x.ty))
    }

    /// As [`widen`](Self::widen), and float32 for float16: for formulas of several steps.
    pub fn widen_fully(&mut self, x: &Wire) -> Wire {
        self.cast(x, if x.ty == DataType::Float16 { DataType::Float32 } else { working_type(x.ty) })
    }

    pub fn select(&mut self, condition: &Wire, yes: &Wire, no: &Wire) -> Wire {
        let (wide_yes, wide_no) = (self.widen(yes), self.widen(no));
        let chosen = self.op("Where", [condition, &wide_yes, &wide_no]).typed(wide_yes.ty);
        self.cast(&chosen, yes.ty)
    }

    /// `number` where `condition` holds, and `x` elsewhere.
    pub fn replace(&mut self, condition: &Wire, number: f64, x: &Wire) -> Wire {
        let number = self.number(number, x.ty);
        self.select(condition, &number, x)
    }

    pub fn concat(&mut self, parts: &[Wire], axis: usize) -> Wire {
        match parts {
            [only] => only.clone(),
            _ => self.node("Concat", parts, vec![int("axis", axis)], &[parts[0].ty]).remove(0),
        }
    }

    pub fn reshape(&mut self, x: &Wire, shape: &Wire) -> Wire {
        self.op_with("Reshape", [x, shape], vec![int("allowzero", 1)])
    }

    pub fn reshape_to(&mut self, x: &Wire, shape: &[i64]) -> Wire {
        let shape = self.vector(shape);
        self.reshape(x, &shape)
    }

    /// The lengths of the axes from `start` up to `end`.
    pub fn lengths(&mut self, x: &Wire, start: usize, end: usize) -> Wire {
        self.op_with("Shape", [x], vec![int("start", start), int("end", end)])
            .typed(DataType::Int64)
    }

    pub fn vector(&mut self, values: &[i64]) -> Wire {
        self.constant(&Tensor::vector(values.to_vec()))
    }

    /// A scalar. It saturates in an integer type.
    pub fn number(&mut self, value: f64, ty: DataType) -> Wire {
        let tensor = match (ty, ty.integer_range()) {
            (_, Some((least, most))) => {
                let bytes = (value as i128).clamp(least, most).to_le_bytes()[..ty.size()].to_vec();
                Tensor::from_bytes(ty, &[], bytes.into()).expect("one element")
            }
            (DataType::Float16, _) => Tensor::scalar(f16::from_f64(value)),
            (DataType::BFloat16, _) => Tensor::scalar(bf16::from_f64(value)),
            (DataType::Float32, _) => Tensor::scalar(value as f32),
            _ => Tensor::scalar(value),
        };
        self.constant(&tensor)
    }

    /// Small constants are shared if they are equal, and large ones if they are the same memory.
    pub fn constant(&mut self, tensor: &Tensor) -> Wire {
        let is_small = tensor.bytes().len() <= 256;
        let place = (tensor.bytes().as_ptr(), tensor.data_type(), tensor.shape().to_vec());
        let known = match is_small {
            true => self.small_constants.get(tensor),
            false => self.large_constants.get(&place).map(|(_, wire)| wire),
        };
        if let Some(wire) = known {
            return wire.clone();
        }
        let wire = self.fresh(tensor.data_type());
        self.constants.push(TensorProto {
            name: wire.name.to_string(),
            dims: tensor.desc().shape.dims(),
            data_type: type_number(wire.ty).unwrap_or(0),
            raw_data: Some(tensor.bytes().clone()),
            ..TensorProto::default()
        });
        if is_small {
            self.small_constants.insert(tensor.clone(), wire.clone());
        } else {
            self.large_constants.insert(place, (tensor.clone(), wire.clone()));
        }
        wire
    }
}
