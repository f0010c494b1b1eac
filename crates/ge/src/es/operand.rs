//! What an operator takes as an input.

use ge_ir::Tensor;

use super::{Literal, Number, TensorHolder};

/// An input of an operator: a [`TensorHolder`], or a value that becomes a constant.
///
/// A [`Tensor`] keeps its type. Numbers, and arrays, slices and vectors of them, take the type of a
/// tensor that they must agree with, and are otherwise int64 or float32, or the nearest type that
/// the port allows. In a subgraph that is the type which the tensor gets from the owner.
///
/// ```
/// use ge::Tensor;
/// use ge::es::{GraphBuilder, InputSpec, all::PartitionedCall};
///
/// let inner = GraphBuilder::new("half");
/// let half = inner.build_with_outputs([&(inner.create_input(0, InputSpec::default())? / 2)?])?;
/// let outer = GraphBuilder::new("main");
/// PartitionedCall([outer.create_scalar(7i32)?], &half).build()?;
/// assert_eq!(ge::compile(&outer.build_and_reset()?)?.run(&[])?, [Tensor::scalar(3i32)]);
/// # Ok::<(), ge::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Operand(pub(super) OperandValue);

#[derive(Clone, Debug)]
pub(super) enum OperandValue {
    Holder(TensorHolder),
    Constant(Box<Tensor>),
    Numbers(Box<Literal>),
    /// Numbers as a constant of the type that fits for now, and as they were written.
    Provisional(Box<[Tensor; 2]>),
}

impl From<TensorHolder> for Operand {
    fn from(tensor: TensorHolder) -> Self {
        Self(OperandValue::Holder(tensor))
    }
}

impl From<&TensorHolder> for Operand {
    fn from(tensor: &TensorHolder) -> Self {
        tensor.clone().into()
    }
}

impl From<Tensor> for Operand {
    fn from(tensor: Tensor) -> Self {
        Self(OperandValue::Constant(Box::new(tensor)))
    }
}

impl From<Literal> for Operand {
    fn from(literal: Literal) -> Self {
        Self(OperandValue::Numbers(Box::new(literal)))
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
pub(super) type Argument = (usize, OperandValue);
