//! The rules that turn a prototype into a function's parameters and result.

use ge_ir::{AttrDef, AttrType, OpDef, PortDef, PortKind, SmolStr, format_smolstr};
use rustc_hash::FxHashSet;

use crate::Language;
use crate::keywords::Names;

/// What a parameter supplies, by its position in the [`OpDef`]'s list of that kind.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ParameterRole {
    Input(usize),
    /// The number of members of a dynamic output.
    OutputCount(usize),
    Subgraph(usize),
    Attr(usize),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Param {
    /// Legal in the language, and distinct from the other parameters.
    pub name: SmolStr,
    pub role: ParameterRole,
    /// Whether a Python call may leave it out.
    pub has_default: bool,
    pub keyword_only: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Returns {
    /// The operator has no output, so the result serves only for control edges.
    Control,
    Tensor,
    /// The members of the only output, which is dynamic.
    List,
    /// An `<Op>Output`, with these names for the outputs.
    Fields(Vec<SmolStr>),
}

/// A prototype as a function. Every function also takes `owner_builder` and `node_name`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Signature {
    /// Inputs, output counts, subgraphs and attributes, in that order.
    pub params: Vec<Param>,
    pub returns: Returns,
}

/// What an attribute is the number of.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Counted {
    /// The members of the dynamic input at this position.
    Input(usize),
    /// The members of each dynamic output.
    Outputs,
}

/// Whether `attr` is a count that a call can derive, and so need not give.
pub fn counted(op: &OpDef, attr: &AttrDef) -> Option<Counted> {
    let dynamic = |ports: &[PortDef]| ports.iter().position(|port| port.kind == PortKind::Dynamic);
    let outputs = || dynamic(&op.outputs).map(|_| Counted::Outputs);
    match (attr.name.as_str(), attr.attr_type) {
        ("N", AttrType::Int) => dynamic(&op.inputs).map(Counted::Input).or_else(outputs),
        ("num" | "num_split", AttrType::Int) => outputs(),
        _ => None,
    }
}

impl Signature {
    pub fn new(op: &OpDef, language: Language) -> Self {
        let last_step = if language == Language::Rust { "build" } else { "" };
        let mut names = Names::new(language, &["owner_builder", "node_name", last_step]);
        let mut params = Vec::new();
        let mut add = |name: &str, role, has_default| {
            params.push(Param { name: names.issue(name), role, has_default, keyword_only: false });
        };
        let needed = op.inputs.iter().rposition(|port| port.kind != PortKind::Optional);
        for (i, port) in op.inputs.iter().enumerate() {
            add(&port.name, ParameterRole::Input(i), needed.is_none_or(|last| i > last));
        }
        for (i, port) in op.outputs.iter().enumerate() {
            if port.kind == PortKind::Dynamic {
                add(&format_smolstr!("{}_num", port.name), ParameterRole::OutputCount(i), true);
            }
        }
        for (i, subgraph) in op.subgraphs.iter().enumerate() {
            add(&subgraph.name, ParameterRole::Subgraph(i), true);
        }
        let inputs: FxHashSet<_> = op.inputs.iter().map(|port| &port.name).collect();
        for (i, attr) in op.attrs.iter().enumerate() {
            let suffix = if inputs.contains(&attr.name) { "_attr" } else { "" };
            let has_default = !attr.required || counted(op, attr).is_some();
            add(&format_smolstr!("{}{suffix}", attr.name), ParameterRole::Attr(i), has_default);
        }

        let out_of_order = params.iter_mut().skip_while(|param| !param.has_default);
        out_of_order
            .skip_while(|param| param.has_default)
            .for_each(|param| param.keyword_only = true);

        let returns = match op.outputs.as_slice() {
            [] => Returns::Control,
            [only] if only.kind == PortKind::Dynamic => Returns::List,
            [_] => Returns::Tensor,
            several => {
                let mut names = Names::new(language, &[]);
                // A named tuple's field cannot begin with an underscore.
                let field = |port: &PortDef| match language == Language::Python
                    && port.name.starts_with('_')
                {
                    true => names.issue(&format_smolstr!("output{}", port.name)),
                    false => names.issue(&port.name),
                };
                Returns::Fields(several.iter().map(field).collect())
            }
        };
        Self { params, returns }
    }
}
