//! Internal to ge-rs, with no stable interface: the built-in prototypes and their lowerings.
//!
//! Each family has a header in `prototypes/` and a module with a table of its `OPERATORS`.

mod control_flow;
mod registry;
mod state;

use std::collections::HashMap;
use std::sync::{Arc, LazyLock};

use ge_ir::{Code, Node, OpDef};
use ge_prim::{Lower, Lowering, Outputs, Result, fail};

pub use registry::registry;

/// An operator's meaning.
type Rule = fn(&mut Lowering) -> Result<Outputs>;
type Table = &'static [(&'static str, Rule)];

#[rustfmt::skip] // One family a line.
const FAMILIES: &[Table] = &[
    control_flow::OPERATORS,
    state::OPERATORS,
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
