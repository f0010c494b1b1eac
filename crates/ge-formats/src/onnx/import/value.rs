//! What the importer passes from node to node.

use std::cell::Cell;
use std::rc::Rc;

use ge_ir::{Diagnostic, Outlet, SmolStr, Tensor};

use super::sequence::Sequence;

/// What an ONNX name stands for.
#[derive(Clone)]
pub enum OnnxValue {
    /// An output in the graph that is `depth` subgraphs down.
    Computed {
        depth: usize,
        outlet: Outlet,
    },
    /// Becomes a `Const` in each graph that reads it.
    Constant(Rc<Constant>),
    /// An input that has an initializer.
    Defaulted(Rc<Defaulted>),
    Sequence(Rc<Sequence>),
    /// An optional that holds nothing.
    Nothing,
    /// An initializer that cannot be imported, which matters only if it is read.
    Refused(Rc<Diagnostic>),
}

pub struct Constant {
    pub name: SmolStr,
    pub tensor: Tensor,
}

/// It is an input of the outermost graph until the import ends, so that nothing is inferred from
/// its default.
pub struct Defaulted {
    pub input: Outlet,
    pub tensor: Tensor,
    /// Whether a rule has looked at `tensor`, so that no other value can take its place.
    pub is_relied_on: Cell<bool>,
}

impl OnnxValue {
    pub fn constant(name: &str, tensor: Tensor) -> Self {
        Self::Constant(Rc::new(Constant { name: name.into(), tensor }))
    }
}

/// What feeds one port of a prototype. Integers and their lists become int64 constants.
pub enum Arg {
    Outlets(Vec<Outlet>),
    Literal(Tensor),
}

macro_rules! args {
    ($($source:ty => |$x:ident| $arg:expr;)*) => {
        $(impl From<$source> for Arg { fn from($x: $source) -> Self { $arg } })*
    };
}

args! {
    Outlet => |outlet| Self::Outlets(vec![outlet]);
    Option<Outlet> => |outlet| Self::Outlets(outlet.into_iter().collect());
    Vec<Outlet> => |outlets| Self::Outlets(outlets);
    Tensor => |tensor| Self::Literal(tensor);
    i64 => |value| Self::Literal(Tensor::scalar(value));
    Vec<i64> => |values| Self::Literal(Tensor::vector(values));
}

impl<const N: usize> From<[i64; N]> for Arg {
    fn from(values: [i64; N]) -> Self {
        values.to_vec().into()
    }
}
