//! What the importer passes from node to node.

use std::rc::Rc;

use ge_ir::{Outlet, SmolStr, Tensor};

/// What an ONNX name stands for.
#[derive(Clone)]
pub enum OnnxValue {
    /// An output in the graph that is `depth` subgraphs down.
    Computed { depth: usize, outlet: Outlet },
    /// Becomes a `Const` in each graph that reads it.
    Constant(Rc<Constant>),
    /// A sequence whose length is known while importing.
    Sequence(Rc<[OnnxValue]>),
    /// A tensor to be cut along `axis`: a sequence whose length only a run can tell.
    Pieces(Rc<Pieces>),
    /// An optional that holds nothing.
    Nothing,
}

pub struct Constant {
    pub name: SmolStr,
    pub tensor: Tensor,
}

pub struct Pieces {
    pub whole: OnnxValue,
    pub axis: i64,
    /// The length of each piece; none for single slices that drop the axis.
    pub length: Option<i64>,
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
