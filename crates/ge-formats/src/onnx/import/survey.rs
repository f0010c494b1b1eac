//! A first look at a model, which refuses at once what could never be imported.

use std::collections::BTreeMap;

use ge_ir::limits::MAX_NESTING;
use ge_ir::{Code, Diagnostic, Result};
use prost::Message;
use rustc_hash::FxHashMap;

use super::{malformed, ops, unsupported};
use crate::onnx::proto::{FunctionProto, GraphProto, ModelProto, NodeProto, OperatorSetIdProto};

/// The newest opset whose changes the importer knows.
const NEWEST_OPSET: i64 = 29;
/// The most nodes that a model may have once its functions are inlined.
const MAX_NODES: usize = 1 << 21;
/// Each call copies a function, so this much of its text counts as one more node.
const BYTES_PER_NODE: usize = 256;

/// A domain, a name and an overload.
pub type FunctionKey<'m> = (&'m str, &'m str, &'m str);
pub type Functions<'m> = FxHashMap<FunctionKey<'m>, &'m FunctionProto>;

pub fn function_key(node: &NodeProto) -> FunctionKey<'_> {
    (&node.domain, &node.op_type, &node.overload)
}

pub fn is_standard(domain: &str) -> bool {
    matches!(domain, "" | "ai.onnx")
}

/// The version of the standard operators among `imports`, if they are there.
pub fn opset(imports: &[OperatorSetIdProto]) -> Result<Option<i64>> {
    match imports.iter().find(|import| is_standard(&import.domain)).map(|import| import.version) {
        Some(version) if !(1..=NEWEST_OPSET).contains(&version) => Err(unsupported(format!(
            "the model uses opset {version}, and the newest that is known is {NEWEST_OPSET}"
        ))),
        version => Ok(version),
    }
}

/// Returns the model's functions, if every operator that the graph reaches can be imported.
pub fn survey<'m>(model: &'m ModelProto, graph: &'m GraphProto) -> Result<Functions<'m>> {
    let keyed = model.functions.iter().map(|f| ((&*f.domain, &*f.name, &*f.overload), f));
    let mut survey = Survey { functions: keyed.collect(), ..Survey::default() };
    survey.count(&graph.node, 0)?;
    if survey.unknown.is_empty() {
        return Ok(survey.functions);
    }
    let entries = survey.unknown.iter().map(|(&(domain, op_type), count)| {
        let dot = if domain.is_empty() { "" } else { "." };
        let plural = if *count == 1 { "" } else { "s" };
        format!("{}{dot}{} ({count} node{plural})", domain.escape_debug(), op_type.escape_debug())
    });
    let list = entries.collect::<Vec<_>>().join(", ");
    Err(unsupported(format!("the model has operators that cannot be imported: {list}")))
}

pub fn too_deep() -> Diagnostic {
    let message = format!("subgraphs and function calls nest more than {MAX_NESTING} deep");
    Diagnostic::new(Code::Limit, message)
}

pub fn check_size(nodes: usize) -> Result<()> {
    if nodes > MAX_NODES {
        let message = format!("with its functions inlined, the model is past {MAX_NODES} nodes");
        return Err(Diagnostic::new(Code::Limit, message));
    }
    Ok(())
}

#[derive(Default)]
struct Survey<'m> {
    functions: Functions<'m>,
    /// The inlined size of each function seen; none while it is being counted.
    sizes: FxHashMap<FunctionKey<'m>, Option<usize>>,
    unknown: BTreeMap<(&'m str, &'m str), usize>,
}

impl<'m> Survey<'m> {
    fn count(&mut self, nodes: &'m [NodeProto], depth: usize) -> Result<usize> {
        if depth > MAX_NESTING {
            return Err(too_deep());
        }
        let mut size = nodes.len();
        for node in nodes {
            for graph in node.attribute.iter().filter_map(|attribute| attribute.g.as_deref()) {
                size += self.count(&graph.node, depth + 1)?;
            }
            let key = function_key(node);
            match (self.functions.get(&key).copied(), self.sizes.get(&key).copied()) {
                (Some(_), Some(Some(inlined))) => size += inlined,
                (Some(_), Some(None)) => {
                    return Err(malformed(format!("the function {:?} calls itself", node.op_type)));
                }
                (Some(function), None) => {
                    self.sizes.insert(key, None);
                    let bulk = function.encoded_len() / BYTES_PER_NODE;
                    let inlined = self.count(&function.node, depth + 1)? + bulk;
                    self.sizes.insert(key, Some(inlined));
                    size += inlined;
                }
                (None, _) if ops::rule(&node.domain, &node.op_type).is_some() => {}
                (None, _) => *self.unknown.entry((&node.domain, &node.op_type)).or_default() += 1,
            }
            check_size(size)?;
        }
        Ok(size)
    }
}
