//! The Eager-Style builder: a graph is written as calls of operator functions on tensors.

#[cfg(feature = "operator-functions")]
#[rustfmt::skip]
pub mod all;
mod builder;
#[doc(hidden)]
pub mod call;
mod counts;
mod custom;
mod draft;
mod gradients;
mod indexing;
mod literal;
mod node_spec;
mod numbers;
mod operand;
mod overloads;
mod scope;
mod sources;
mod tensor_holder;

pub use builder::GraphBuilder;
#[doc(hidden)]
pub use builder::Tentative;
pub use custom::{Arguments, custom_gradient, custom_kernel, custom_op};
#[doc(hidden)]
pub use custom::{define_composition, define_kernel};
pub use gradients::gradients;
pub use indexing::Index;
#[doc(hidden)]
pub use literal::{Literal, Number};
pub use node_spec::{NodeSpec, Outputs};
pub(crate) use numbers::{must_agree, retype_numbers};
pub use operand::Operand;
#[doc(hidden)]
pub use overloads::binary;
#[doc(hidden)]
pub use scope::{Locator, Scope, Site};
pub use scope::{attr_scope, control_dependency_scope, name_scope};
pub use sources::{InputSpec, InputType, VariableSpec};
pub use tensor_holder::TensorHolder;
