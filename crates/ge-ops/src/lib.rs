//! Internal to ge-rs, with no stable interface: the built-in prototypes and their lowerings.
//!
//! Each family has a header in `prototypes/` and a module with a table of its `OPERATORS`.

mod activations;
mod arguments;
mod arithmetic;
mod attention;
mod checks;
mod collective;
mod control_flow;
mod convolution;
mod device_layout;
mod einsum;
mod filling;
mod gathering;
mod idioms;
mod image;
mod joining;
mod layout;
mod logic;
mod loss;
mod matrix;
mod normalization;
mod onnx;
mod padding;
mod pooling;
mod quantization;
mod random;
mod recurrent;
mod reductions;
mod registry;
mod rotary;
mod scattering;
mod shapes;
mod slicing;
mod state;
mod unary;

use std::collections::HashMap;
use std::sync::{Arc, LazyLock};

use ge_ir::{Code, Node, OpDef};
use ge_prim::{Lower, Lowering, Outputs, Result, fail};

pub use registry::registry;
pub use state::read_raw_tensor;

/// An operator's meaning.
type Rule = fn(&mut Lowering) -> Result<Outputs>;
type Table = &'static [(&'static str, Rule)];

#[rustfmt::skip] // One family a line.
const FAMILIES: &[Table] = &[
    activations::OPERATORS,
    arithmetic::OPERATORS,
    attention::OPERATORS,
    collective::OPERATORS,
    control_flow::OPERATORS,
    convolution::OPERATORS,
    device_layout::OPERATORS,
    filling::OPERATORS,
    gathering::OPERATORS,
    image::OPERATORS,
    joining::OPERATORS,
    logic::OPERATORS,
    loss::OPERATORS,
    matrix::OPERATORS,
    normalization::OPERATORS,
    onnx::OPERATORS,
    padding::OPERATORS,
    pooling::OPERATORS,
    quantization::OPERATORS,
    random::OPERATORS,
    recurrent::OPERATORS,
    reductions::OPERATORS,
    rotary::OPERATORS,
    scattering::OPERATORS,
    shapes::OPERATORS,
    slicing::OPERATORS,
    state::OPERATORS,
    unary::OPERATORS,
];

fn rule(op_type: &str) -> Option<Rule> {
    static RULES: LazyLock<HashMap<&str, Rule>> =
        LazyLock::new(|| FAMILIES.iter().copied().flatten().copied().collect());
    RULES.get(op_type).copied()
}

/// Whether a built-in operator of that name can run.
pub fn runs(op_type: &str) -> bool {
    rule(op_type).is_some() || ge_prim::STRUCTURAL_OPERATORS.contains(&op_type)
}

/// The built-in operators.
pub struct BuiltIn;

impl Lower for BuiltIn {
    fn prototype(&self, node: &Node) -> Option<Arc<OpDef>> {
        registry().get(&node.op_type).filter(|_| runs(&node.op_type)).cloned()
    }

    fn lower(&self, cx: &mut Lowering) -> Result<Outputs> {
        match rule(&cx.node().op_type) {
            Some(rule) => rule(cx),
            None => fail(Code::Unsupported, format!("{} has no lowering", cx.node().op_type)),
        }
    }
}
