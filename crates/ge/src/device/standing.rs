//! Whether GE has a node's operator.

use std::collections::BTreeMap;
use std::sync::Arc;

use ge_ir::{Code, Diagnostic, Graph, Node, OpDef, marks};
use ge_prim::Lower;

use super::saved;
use super::survey::{Survey, sites};
use crate::operators::{Operators, is_composed, is_custom};

pub(super) enum Standing {
    /// GE has this prototype, or a user's header says that their device does.
    Declared(Arc<OpDef>),
    /// One of the `Onnx*` operators.
    Ours,
    Composed,
    /// A program computes it, or did so when the graph was saved.
    Computed,
    /// Only its name is known.
    Unknown,
}

impl Standing {
    pub fn of(node: &Node) -> Self {
        let builtin = ge_ops::builtin(&node.op_type);
        let def = Operators.prototype(node).or_else(|| node.def.clone());
        let is_defined =
            is_custom(node) || node.attrs.contains(marks::CUSTOM) && !saved::had_header(node);
        let restates = |def: &OpDef| {
            builtin.is_some_and(|own| (&own.inputs, &own.outputs) == (&def.inputs, &def.outputs))
        };
        match def.or_else(|| builtin.filter(|_| !is_defined).cloned()) {
            // Only a prototype from a header has a family.
            Some(def) if is_defined && !def.family.is_empty() => Self::Declared(def),
            // A program may stand in for one of GE's operators that does not run here.
            Some(def) if is_defined && !ge_ops::runs(&def.op_type) && restates(&def) => {
                Self::Declared(def)
            }
            _ if is_composed(node) || saved::has_body(node) => Self::Composed,
            _ if is_defined => Self::Computed,
            Some(_) if builtin.is_some_and(|def| def.family == "onnx") => Self::Ours,
            // A header that restates a built-in operator speaks for the user's release of GE.
            Some(def) => Self::Declared(match &node.def {
                Some(own) if builtin.is_some_and(|builtin| builtin != own) => own.clone(),
                _ => def,
            }),
            None => Self::Unknown,
        }
    }
}

const OR_DECLARE: &str = "if your device has it, load its header with `load_prototypes`";

pub(super) fn problems(root: &Graph, survey: &Survey) -> Vec<Diagnostic> {
    let (mut found, mut unknown) = (Vec::new(), BTreeMap::new());
    for (site, node) in sites(root) {
        let has_body = || survey.get(site).is_some_and(|seen| seen.body.is_some());
        let (what, mend) = match Standing::of(node) {
            Standing::Declared(_) => continue,
            Standing::Unknown => {
                if !ge_ops::runs(&node.op_type) {
                    unknown.entry(&node.op_type).or_insert(node);
                }
                continue;
            }
            Standing::Ours => (
                "this project's own, for a part of ONNX",
                "say it with GE's operators, or change the model so that it does not need it".into(),
            ),
            Standing::Composed if has_body() => (
                "composed of others",
                format!("`ge convert --device` and `for_device()` inline it; {OR_DECLARE}"),
            ),
            Standing::Composed => (
                "composed of others",
                "it can be inlined where it is defined, once its inputs' types and shapes are declared".into(),
            ),
            Standing::Computed => (
                "defined by a program",
                format!("compose it with `custom_op`, and call `for_device()` there; {OR_DECLARE}"),
            ),
        };
        let op = node.op_type.escape_debug();
        let message = match ge_ops::builtin(&node.op_type).filter(|def| def.family != "onnx") {
            Some(_) => format!("a device would run GE's {op}, but this one is {what}"),
            None => format!("GE has no operator {op}: it is {what}"),
        };
        found.push(Diagnostic::new(Code::Unsupported, message).at(node).with_note(mend));
    }
    found.extend(unknown.into_iter().map(|(op, first)| {
        let message = format!(
            "it cannot be known whether a device has {}: no prototype of it is at hand",
            op.escape_debug()
        );
        Diagnostic::warning(Code::Unsupported, message).at(first)
    }));
    found
}
