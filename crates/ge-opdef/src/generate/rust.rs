//! Rust functions. Each takes what the operator requires, and returns a call whose methods set the
//! rest and whose `build` adds the node.

use ge_ir::{AttrType, OpDef, PortKind};

use super::{Prototypes, doc_lines, functions, wrapped};
use crate::keywords::Names;
use crate::print::print_compactly;
use crate::{Language, Param, ParameterRole, Registry, Returns, Signature, counted};

/// The comment and the lints of a module of these functions.
pub const HEAD: &str = "
//! One function for each operator.
//!
//! A function takes what its operator requires. Methods of its result set optional inputs, counts,
//! attributes and the node's name, and `build` adds the node.

#![allow(dead_code, unused_imports, nonstandard_style, clippy::all, rustdoc::all)]
";

pub fn module(registry: &Registry, prototypes: Prototypes) -> String {
    let mut names = Names::new(Language::Rust, &[]);
    // The built-in families share one head, in the module that gathers them.
    let (root, head) =
        if prototypes == Prototypes::BuiltIn { ("crate", "") } else { ("::ge", HEAD) };
    let mut out = format!("// {}\n{head}\n", prototypes.banner());
    emit!(out, "use {root}::es::call::{{Call, Prototype, call_type}};");
    emit!(out, "use {root}::es::{{Operand, TensorHolder}};");
    emit!(out, "use {root}::{{DataType, Graph, NamedAttrs, Tensor}};");
    for (op, name) in functions(registry, &mut names) {
        let signature = Signature::new(op, Language::Rust);
        let call = names.issue(&format!("{}Call", op.op_type));
        let (required, optional): (Vec<_>, Vec<_>) = signature
            .params
            .iter()
            .map(|param| Parameter::new(op, param))
            .partition(|p| p.required);

        emit!(out);
        doc_lines(op).iter().for_each(|line| emit!(out, "{}", doc_comment(line)));
        let declarations: Vec<_> =
            required.iter().map(|p| format!("{}: {}", p.name, p.declared)).collect();
        emit!(
            out,
            "#[inline]\n{}",
            wrapped(&format!("pub fn {name}"), &declarations, &format!(" -> {call} {{"), ",")
        );
        // In a block of its own, since a parameter may not share a static's name.
        let start = match prototypes {
            Prototypes::BuiltIn => format!("Call::builtin(\"{}\")", op.op_type),
            Prototypes::Embedded => {
                format!(
                    "{{ static OP: Prototype = Prototype::new({:?}); OP.call() }}",
                    print_compactly(op)
                )
            }
        };
        let steps: String = required.iter().map(|p| format!("\n        .{}", p.step)).collect();
        emit!(out, "    let call = {start}{steps};\n    {call} {{ call }}\n}}\n");

        let value = |i: usize| match op.outputs.get(i).map(|port| port.kind) {
            Some(PortKind::Dynamic) => ("Vec<TensorHolder>", format!("out.tensors({i})")),
            _ => ("TensorHolder", format!("out.tensor({i})")),
        };
        let (result, make) = if let Returns::Fields(fields) = &signature.returns {
            let result = names.issue(&format!("{}Output", op.op_type));
            emit!(
                out,
                "/// The outputs of [`{name}`].\n#[derive(Clone, Debug)]\npub struct {result} {{"
            );
            let mut values = Vec::new();
            for (i, field) in fields.iter().enumerate() {
                emit!(out, "    /// Output {i}.\n    pub {field}: {},", value(i).0);
                values.push(format!("{field}: {}", value(i).1));
            }
            emit!(out, "}}\n");
            (result.to_string(), format!("{result} {{ {} }}", values.join(", ")))
        } else {
            (value(0).0.to_owned(), value(0).1)
        };
        emit!(out, "call_type!({call} -> {result}, |out| {make});");
        if !optional.is_empty() {
            emit!(out, "\nimpl {call} {{");
            for Parameter { name, declared, step, about, .. } in optional {
                emit!(out, "    {}\n    #[inline]", doc_comment(&about));
                emit!(out, "    pub fn {name}(self, {name}: {declared}) -> Self {{");
                emit!(out, "        Self {{ call: self.call.{step} }}\n    }}");
            }
            emit!(out, "}}");
        }
    }
    out
}

/// Indented or fenced text would be compiled and run as a doctest.
fn doc_comment(line: &str) -> String {
    let words = line
        .split_whitespace()
        .map(|word| word.replace("```", "\\`\\`\\`").replace("~~~", "\\~\\~\\~"));
    words.fold("///".to_owned(), |comment, word| comment + " " + &word)
}

struct Parameter<'a> {
    name: &'a str,
    required: bool,
    declared: &'static str,
    /// The method of `Call` that takes it.
    step: String,
    about: String,
}

impl<'a> Parameter<'a> {
    fn new(op: &OpDef, Param { name, role, .. }: &'a Param) -> Self {
        let (required, declared, step) = match *role {
            ParameterRole::Input(i) => match op.inputs[i].kind {
                PortKind::Dynamic => {
                    (true, "impl IntoIterator<Item: Into<Operand>>", format!("inputs({i}, {name})"))
                }
                kind => (
                    kind == PortKind::Required,
                    "impl Into<Operand>",
                    format!("inputs({i}, [{name}])"),
                ),
            },
            ParameterRole::OutputCount(i) => (false, "usize", format!("output_count({i}, {name})")),
            ParameterRole::Subgraph(i) => match op.subgraphs[i].dynamic {
                true => (true, "&[&Graph]", format!("subgraphs({i}, {name})")),
                false => (true, "&Graph", format!("subgraphs({i}, &[{name}])")),
            },
            ParameterRole::Attr(i) => {
                let attr = &op.attrs[i];
                let (declared, conversion) = attr_type(attr.attr_type);
                let required = attr.required && counted(op, attr).is_none();
                (
                    required,
                    declared,
                    format!("attr(\"{}\", {})", attr.name, conversion.replace('$', name)),
                )
            }
        };
        let about = match *role {
            ParameterRole::Input(_) => "Connects this optional input.".to_owned(),
            ParameterRole::Attr(i) if counted(op, &op.attrs[i]).is_none() => {
                match &op.attrs[i].default {
                    Some(default) => format!("The default is `{default}`."),
                    None => "Empty by default.".to_owned(),
                }
            }
            _ => "Derived from the other arguments where it can be.".to_owned(),
        };
        Self { name, required, declared, step, about }
    }
}

/// The parameter's type, and the expression that makes an attribute of the parameter `$`.
fn attr_type(attr_type: AttrType) -> (&'static str, &'static str) {
    match attr_type {
        AttrType::Int => ("i64", "$"),
        AttrType::Float => ("f32", "$"),
        AttrType::Bool => ("bool", "$"),
        AttrType::String => ("&str", "$"),
        AttrType::Type => ("DataType", "$"),
        AttrType::Tensor => ("Tensor", "$"),
        AttrType::Bytes => ("&[u8]", "Call::bytes($)"),
        AttrType::ListInt => ("&[i64]", "$.to_vec()"),
        AttrType::ListFloat => ("&[f32]", "$.to_vec()"),
        AttrType::ListBool => ("&[bool]", "$.to_vec()"),
        AttrType::ListType => ("&[DataType]", "$.to_vec()"),
        AttrType::ListTensor => ("&[Tensor]", "$.to_vec()"),
        AttrType::ListNamedAttrs => ("&[NamedAttrs]", "$.to_vec()"),
        AttrType::ListString => ("&[&str]", "Call::owned($)"),
        AttrType::ListListInt => ("&[&[i64]]", "Call::owned($)"),
        _ => ("NamedAttrs", "$"),
    }
}
