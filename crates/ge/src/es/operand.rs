//! What an operator takes as an input, and how numbers become constants.

use ge_ir::{DataType, OpDef, PortDef, Tensor, TypeSet};

use super::{Literal, Number, TensorHolder};
use crate::Result;

/// An input of an operator: a [`TensorHolder`], or a value that becomes a constant.
///
/// A [`Tensor`] keeps its type. Numbers, and arrays, slices and vectors of them, take the type of a
/// tensor that they must agree with, and are otherwise int64 or float32, or the nearest type that
/// the port allows.
#[derive(Clone, Debug)]
pub struct Operand(pub(super) Value);

#[derive(Clone, Debug)]
pub(super) enum Value {
    Holder(TensorHolder),
    Constant(Box<Tensor>),
    Numbers(Box<Literal>),
}

impl From<TensorHolder> for Operand {
    fn from(tensor: TensorHolder) -> Self {
        Self(Value::Holder(tensor))
    }
}

impl From<&TensorHolder> for Operand {
    fn from(tensor: &TensorHolder) -> Self {
        tensor.clone().into()
    }
}

impl From<Tensor> for Operand {
    fn from(tensor: Tensor) -> Self {
        Self(Value::Constant(Box::new(tensor)))
    }
}

impl From<Literal> for Operand {
    fn from(literal: Literal) -> Self {
        Self(Value::Numbers(Box::new(literal)))
    }
}

macro_rules! numbers_as_operands {
    ($($rust:ty => $variant:ident),*) => {$(
        impl From<$rust> for Operand {
            fn from(value: $rust) -> Self {
                Literal::from(Number::$variant(value.into())).into()
            }
        }

        impl From<&[$rust]> for Operand {
            fn from(values: &[$rust]) -> Self {
                let numbers = values.iter().map(|&value| Number::$variant(value.into())).collect();
                Literal { shape: vec![values.len()], numbers }.into()
            }
        }

        impl From<Vec<$rust>> for Operand {
            fn from(values: Vec<$rust>) -> Self {
                values[..].into()
            }
        }

        impl<const N: usize> From<[$rust; N]> for Operand {
            fn from(values: [$rust; N]) -> Self {
                values[..].into()
            }
        }
    )*};
}

numbers_as_operands!(bool => Bool, i32 => Int, i64 => Int, f32 => Float, f64 => Float);

/// An operand, and the position of its port in the prototype.
pub(super) type Argument = (usize, Value);

/// Turns every number among `arguments` into a constant of the right type.
pub(super) fn give_types(def: &OpDef, arguments: &mut [Argument]) -> Result<()> {
    let mut known_peer = None;
    for i in 0..arguments.len() {
        let (position, Value::Numbers(literal)) = &arguments[i] else { continue };
        let port = &def.inputs[*position];
        let peer = match known_peer {
            Some((known, peer)) if known == *position => peer,
            _ => peer_type(def, port, arguments),
        };
        known_peer = Some((*position, peer));
        let data_type = match peer {
            Some(peer) => literal.type_beside(peer),
            None => literal.type_among(port.types),
        };
        let constant = literal.to_tensor(data_type).map_err(|mut error| {
            for problem in &mut error.0 {
                problem.message =
                    format!("`{}` of {}: {}", port.name, def.op_type, problem.message);
            }
            error
        })?;
        arguments[i].1 = Value::Constant(Box::new(constant));
    }
    Ok(())
}

/// The type that `port` must agree with: that of the first tensor at a like port or, where all
/// such operands are numbers, float32 if any is a float.
fn peer_type(def: &OpDef, port: &PortDef, arguments: &[Argument]) -> Option<DataType> {
    // These pass a list of unrelated tensors through.
    let passes_through = matches!(def.op_type.as_str(), "IdentityN" | "ShapeN" | "Assert");
    // Lists of bounds, sizes and axes need not share a width.
    let holds_indices = port.types == TypeSet::of(&[DataType::Int32, DataType::Int64]);
    if passes_through || holds_indices || !def.subgraphs.is_empty() {
        return None;
    }
    let has_floats = |types: TypeSet| !types.intersection(TypeSet::FLOATS).is_empty();
    let promotes = def.type_symbols.iter().any(|symbol| symbol.promotes);
    let mut fallback = None;
    for (position, value) in arguments {
        let other = def.inputs[*position].types;
        if other != port.types && !(has_floats(other) && has_floats(port.types)) {
            continue;
        }
        let found = match value {
            Value::Holder(tensor) => tensor.data_type().unwrap_or(DataType::Undefined),
            Value::Constant(tensor) => tensor.data_type(),
            Value::Numbers(literal) => {
                if other == port.types && literal.natural_type() == DataType::Float32 {
                    fallback = Some(literal.type_among(other));
                }
                continue;
            }
        };
        // A type list is a minimum, so a tensor outside its own list says nothing against this one.
        let admitted = promotes || port.types.contains(found) || !other.contains(found);
        if found.is_runnable() && admitted {
            return Some(found);
        }
    }
    fallback
}
