//! The operators that can run: the built-in ones, and those that the program has defined.

use std::sync::{Arc, PoisonError, RwLock};

use ge_ir::{Code, Graph, Node, OpDef, PortDef, PortKind, SmolStr, TypeSet, marks};
use ge_ops::BuiltIn;
#[doc(hidden)]
pub use ge_ops::yields_to_users;
use ge_prim::{Axes, Halt, Lower, Lowering, Outputs, ValueId};

use crate::es::TensorHolder;
use crate::layout_hint::with_layout_hint;
use crate::{Result, invalid};

/// The meaning that a program gave to a prototype.
pub(crate) type CustomRule =
    dyn Fn(&mut Lowering, &Arc<OpDef>) -> ge_prim::Result<Outputs> + Send + Sync;

/// The body of a composed operator for a node, as [`Lower::outline`] describes it.
pub(crate) type Outline = dyn Fn(&Node, &Arc<OpDef>) -> Option<Arc<Graph>> + Send + Sync;

/// The body of a composed operator for the node's operands, and those operands.
pub(crate) type Expansion =
    dyn Fn(&mut Lowering, &Arc<OpDef>) -> ge_prim::Result<(Arc<Graph>, Vec<ValueId>)> + Send + Sync;

/// Adds the gradients by a node's connected inputs, given those, its outputs and their gradients.
pub(crate) type Gradient = dyn Fn(&Node, &Arc<OpDef>, [&[TensorHolder]; 3]) -> Result<Vec<Option<TensorHolder>>>
    + Send
    + Sync;

#[derive(Clone)]
pub(crate) struct Meaning {
    pub rule: Arc<CustomRule>,
    pub outline: Option<Arc<Outline>>,
    pub expansion: Option<Arc<Expansion>>,
    pub gradient: Option<Arc<Gradient>>,
}

/// In the order of definition. It is global so that a graph read from a file finds them by name.
static CUSTOM: RwLock<Vec<(Arc<OpDef>, Meaning)>> = RwLock::new(Vec::new());

/// The prototype of a built-in operator.
pub fn builtin(op_type: &str) -> Result<&'static Arc<OpDef>> {
    ge_ops::builtin(op_type)
        .ok_or_else(|| invalid(format!("there is no built-in operator {op_type:?}")))
}

/// Nodes built from a built-in or an earlier definition of the same type keep their meaning.
pub(crate) fn define(def: &Arc<OpDef>, meaning: Meaning) -> Result<()> {
    let op = &def.op_type;
    if ge_prim::STRUCTURAL_OPERATORS.contains(&op.as_str())
        || Node::new("", op.clone()).is_constant()
    {
        return Err(invalid(format!(
            "{op} is part of a graph's structure: give yours another type"
        )));
    }
    if !def.subgraphs.is_empty() {
        return Err(invalid(format!("{op} has a subgraph, which a custom operator cannot")));
    }
    let mut custom = CUSTOM.write().unwrap_or_else(PoisonError::into_inner);
    let is_unused =
        |(old, _): &mut (Arc<OpDef>, _)| old.op_type == *op && Arc::strong_count(old) == 1;
    // A rule may hold Python objects, whose finalisers must not run under the lock.
    let unused: Vec<_> = custom.extract_if(.., is_unused).collect();
    custom.push((def.clone(), meaning));
    drop((custom, unused));
    Ok(())
}

fn find(node: &Node) -> Option<(Arc<OpDef>, Meaning)> {
    let custom = CUSTOM.read().unwrap_or_else(PoisonError::into_inner);
    let mut namesakes = custom.iter().rev().filter(|(def, _)| def.op_type == node.op_type);
    let is_own =
        |(def, _): &&(Arc<OpDef>, _)| node.def.as_ref().is_some_and(|d| Arc::ptr_eq(d, def));
    let takes_latest = || {
        let is_only_named = ge_ops::yields_to_users(&node.op_type) && !ge_ops::is_built_in(node);
        is_only_named || node.attrs.contains(marks::CUSTOM) || !ge_ops::runs(&node.op_type)
    };
    namesakes.clone().find(is_own).or_else(|| namesakes.next().filter(|_| takes_latest())).cloned()
}

pub(crate) fn define_gradient(def: &Arc<OpDef>, gradient: Arc<Gradient>) -> Result<()> {
    let mut custom = CUSTOM.write().unwrap_or_else(PoisonError::into_inner);
    let is_kernel =
        |(known, meaning): &&mut (_, Meaning)| Arc::ptr_eq(known, def) && meaning.outline.is_none();
    let Some((_, meaning)) = custom.iter_mut().rfind(is_kernel) else {
        return Err(invalid(format!(
            "{} is no custom kernel, so it takes no gradient",
            def.op_type
        )));
    };
    let replaced = meaning.gradient.replace(gradient);
    drop((custom, replaced));
    Ok(())
}

/// The gradient that a program gave to the node's operator, with the prototype that it is for.
pub(crate) fn gradient_of(node: &Node) -> Option<(Arc<OpDef>, Arc<Gradient>)> {
    find(node).and_then(|(def, meaning)| Some((def, meaning.gradient?)))
}

pub(crate) fn is_custom(node: &Node) -> bool {
    find(node).is_some()
}

pub(crate) fn is_composed(node: &Node) -> bool {
    find(node).is_some_and(|(_, meaning)| meaning.expansion.is_some())
}

/// What a composed operator builds for the node that is being lowered.
pub(crate) fn body_of(cx: &mut Lowering) -> Option<Arc<Graph>> {
    let (def, meaning) = find(cx.node())?;
    meaning.expansion?(cx, &def).ok().map(|(body, _)| body)
}

/// On a node without a meaning, whose outputs have the descriptors that a program's infer function
/// gave them. Inference goes on from those, and only a run fails.
pub const INFERRED: &str = "_ge_rs_inferred";

pub(crate) fn any_ports_of(node: &Node) -> OpDef {
    let port = |name: &SmolStr| PortDef {
        name: name.clone(),
        kind: PortKind::Dynamic,
        types: TypeSet::ANY,
        type_names: Vec::new(),
    };
    let firsts = node.inputs().iter().filter(|input| input.member.unwrap_or(0) == 0);
    OpDef {
        op_type: node.op_type.clone(),
        inputs: firsts.map(|input| port(&input.name)).collect(),
        outputs: vec![port(&"y".into())],
        attrs: node.def.iter().flat_map(|def| def.attrs.clone()).collect(),
        ..OpDef::default()
    }
}

fn only_inferred(cx: &mut Lowering) -> ge_prim::Result<Outputs> {
    if cx.is_running() {
        let op = &cx.node().op_type;
        let message =
            format!("the operator {op} cannot run here: it has an infer function, but no kernel");
        return ge_prim::fail(Code::Unsupported, message);
    }
    let descs = cx.node().outputs().iter().map(|port| port.desc.as_deref().cloned());
    let descs: Vec<_> = descs.map(Option::unwrap_or_default).collect();
    Ok(Vec::from_iter(descs.iter().map(|desc| cx.unknown(desc))).into())
}

/// Every operator that has a lowering.
pub struct Operators;

impl Lower for Operators {
    fn prototype(&self, node: &Node) -> Option<Arc<OpDef>> {
        match find(node) {
            Some((def, _)) => Some(def),
            None if node.attrs.contains(INFERRED) => Some(any_ports_of(node).into()),
            None if node.attrs.contains(marks::CUSTOM) => None,
            None => BuiltIn.prototype(node),
        }
    }

    fn why_unknown(&self, node: &Node) -> String {
        BuiltIn.why_unknown(node)
    }

    fn lower(&self, cx: &mut Lowering) -> ge_prim::Result<Outputs> {
        crate::es::retype_numbers(cx)?;
        match find(cx.node()) {
            Some((def, meaning)) => (meaning.rule)(cx, &def),
            None if cx.node().attrs.contains(INFERRED) => only_inferred(cx),
            None => BuiltIn.lower(cx).map_err(|halt| match halt {
                Halt::Failed(problem) => with_layout_hint(cx, problem).into(),
                other => other,
            }),
        }
    }

    fn outline(&self, node: &Node) -> Option<Arc<Graph>> {
        let (def, meaning) = find(node)?;
        meaning.outline?(node, &def)
    }

    fn has_effect(&self, node: &Node) -> bool {
        BuiltIn.has_effect(node)
    }

    /// What a composed operator writes is known only when its body has been built for a run.
    fn may_write(&self, node: &Node, input: usize) -> bool {
        match find(node) {
            Some((_, meaning)) => meaning.outline.is_some(),
            None => BuiltIn.may_write(node, input),
        }
    }

    fn watches_overflow(&self, node: &Node) -> bool {
        BuiltIn.watches_overflow(node) && !is_custom(node)
    }

    fn takes_codes(&self, node: &Node) -> bool {
        BuiltIn.takes_codes(node) && !is_custom(node)
    }

    fn axes(&self, node: &Node) -> Axes {
        if find(node).is_some() { Axes::Changed } else { BuiltIn.axes(node) }
    }
}
