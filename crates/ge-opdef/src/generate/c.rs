//! Header-only C functions, each one call of `GeAddNode`.

use ge_ir::{AttrType, OpDef, PortKind, format_smolstr};

use super::{Prototypes, doc_lines, wrapped};
use crate::keywords::Names;
use crate::print::{c_string, print_compactly};
use crate::{Language, ParameterRole, Registry, Returns, Signature};

/// The names in `ge/c_api.h` that `Es` and an operator's type could make.
const TAKEN: &str = "EsCGraphBuilder EsCTensorHolder EsCGraph EsCreateGraphBuilder \
    EsDestroyGraphBuilder EsCreateGraphInput EsCreateConst EsCreateScalarFloat EsCreateScalarInt64 \
    EsCreateVariable EsSetFormat EsSetTensorDesc EsSetNodeAttr EsSetGraphAttr EsAddControlEdge EsSetGraphOutput \
    EsBuildGraphAndReset EsNameNextNode EsLocateNextNode";

pub fn header(registry: &Registry, prototypes: Prototypes) -> String {
    let mut names = Names::new(Language::C, &TAKEN.split(' ').collect::<Vec<_>>());
    let functions: Vec<_> =
        registry.iter().map(|op| names.issue(&format_smolstr!("Es{}", op.op_type))).collect();
    let mut out = format!("/* {} */\n#pragma once\n\n#include <ge/c_api.h>\n", prototypes.banner());
    for (op, name) in registry.iter().zip(functions) {
        let signature = Signature::new(op, Language::C);
        let mut body = CFunction::new(op, &signature);
        let outputs = body.locals.issue("outputs");
        let member = |i: usize| match op.outputs.get(i).map(|port| port.kind) {
            Some(PortKind::Dynamic) => ("GeHolders", format!("GeMembers({outputs}, {i})")),
            _ => ("EsCTensorHolder*", format!("GeOutput({outputs}, {i})")),
        };
        let (result, returned) = if let Returns::Fields(fields) = &signature.returns {
            let (result, local) =
                (names.issue(&format!("{name}Output")), body.locals.issue("result"));
            emit!(out, "\ntypedef struct {{");
            fields
                .iter()
                .enumerate()
                .for_each(|(i, field)| emit!(out, "    {} {field};", member(i).0));
            emit!(out, "}} {result};");
            let values: Vec<_> = (0..fields.len()).map(|i| member(i).1).collect();
            (
                result.to_string(),
                format!("{result} {local} = {{{}}};\n    return {local};", values.join(", ")),
            )
        } else {
            (member(0).0.to_owned(), format!("return {};", member(0).1))
        };
        emit!(out, "\n{}", comment(op));
        emit!(
            out,
            "{}",
            wrapped(&format!("static inline {result} {name}"), &body.parameters, " {", "")
        );
        let arrays = [
            ("GeHolders", "inputs", &body.inputs),
            ("int64_t", "counts", &body.counts),
            ("GeGraphs", "subgraphs", &body.subgraphs),
            ("GeAttr", "attrs", &body.attrs),
        ];
        let mut arguments = vec![body.builder.to_owned(), operator(op, prototypes)];
        for (item, wanted, items) in arrays {
            let array = if items.is_empty() { "NULL".into() } else { body.locals.issue(wanted) };
            if !items.is_empty() {
                emit!(out, "    const {item} {array}[] = {{{}}};", items.join(", "));
            }
            arguments.push(format!("{array}, {}", items.len()));
        }
        emit!(out, "    const GeHolders* {outputs} = GeAddNode({});", arguments.join(", "));
        emit!(out, "    {returned}\n}}");
    }
    out
}

/// The string that names an operator to `GeAddNode`.
pub(super) fn operator(op: &OpDef, prototypes: Prototypes) -> String {
    match prototypes {
        Prototypes::BuiltIn => c_string(&op.op_type),
        Prototypes::Embedded => c_string(&print_compactly(op)),
    }
}

/// The operator's comment, with nothing in it that ends a comment or joins two lines.
pub(super) fn comment(op: &OpDef) -> String {
    let tame = |line: &String| {
        let line = line.replace("*/", "* /").replace("/*", "/ *").replace("??/", "?? /");
        if line.ends_with('\\') { line + "." } else { line }
    };
    match doc_lines(op).iter().map(tame).collect::<Vec<_>>().as_slice() {
        [line] => format!("/** {line} */"),
        lines => format!("/**\n * {}\n */", lines.join("\n * ")).replace(" * \n", " *\n"),
    }
}

/// A function's parameters, and the items of each array that it hands to `GeAddNode`.
struct CFunction {
    locals: Names,
    parameters: Vec<String>,
    builder: &'static str,
    inputs: Vec<String>,
    counts: Vec<String>,
    subgraphs: Vec<String>,
    attrs: Vec<String>,
}

impl CFunction {
    fn new(op: &OpDef, signature: &Signature) -> Self {
        let taken: Vec<_> = signature.params.iter().map(|param| param.name.as_str()).collect();
        let mut locals = Names::new(Language::C, &taken);
        let [mut parameters, mut inputs, mut counts, mut subgraphs, mut attrs] =
            [const { Vec::new() }; 5];
        for param in &signature.params {
            let name = &param.name;
            // Declares the parameter, and returns a pointer to it and a count.
            let mut declare = |declared: &str, passing| match passing {
                Passing::Array => {
                    let count = locals.issue(&format!("{name}_count"));
                    parameters.push(format!("{declared} {name}, size_t {count}"));
                    format!("{name}, {count}")
                }
                _ => {
                    parameters.push(format!("{declared} {name}"));
                    if passing == Passing::Value {
                        format!("&{name}, 1")
                    } else {
                        format!("{name}, 0")
                    }
                }
            };
            match param.role {
                ParameterRole::Input(i) => inputs.push(match op.inputs[i].kind {
                    PortKind::Dynamic => {
                        format!("{{{}}}", declare("EsCTensorHolder* const*", Passing::Array))
                    }
                    _ => format!("{{{}}}", declare("EsCTensorHolder*", Passing::Value)),
                }),
                ParameterRole::OutputCount(_) => {
                    declare("int64_t", Passing::Value);
                    counts.push(name.to_string());
                }
                ParameterRole::Subgraph(i) => subgraphs.push(match op.subgraphs[i].dynamic {
                    true => format!("{{{}}}", declare("EsCGraph* const*", Passing::Array)),
                    false => format!("{{{}}}", declare("EsCGraph*", Passing::Value)),
                }),
                ParameterRole::Attr(i) => {
                    let (tag, declared, passing) = attr_type(op.attrs[i].attr_type);
                    let value = declare(declared, passing);
                    attrs.push(format!(
                        "\n        {{\"{}\", GE_ATTR_{tag}, {value}}}",
                        op.attrs[i].name
                    ));
                }
            }
        }
        let has_owner = op.inputs.iter().any(|port| port.kind == PortKind::Required);
        if !has_owner {
            parameters.push("EsCGraphBuilder* owner_builder".into());
        }
        let builder = if has_owner { "NULL" } else { "owner_builder" };
        Self { locals, parameters, builder, inputs, counts, subgraphs, attrs }
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Passing {
    Value,
    Pointer,
    /// A pointer and a count.
    Array,
}

fn attr_type(attr_type: AttrType) -> (&'static str, &'static str, Passing) {
    match attr_type {
        AttrType::Int => ("INT", "int64_t", Passing::Value),
        AttrType::Float => ("FLOAT", "float", Passing::Value),
        AttrType::Bool => ("BOOL", "bool", Passing::Value),
        AttrType::Type => ("TYPE", "GeDataType", Passing::Value),
        AttrType::String => ("STRING", "const char*", Passing::Pointer),
        AttrType::Tensor => ("TENSOR", "const GeTensor*", Passing::Pointer),
        AttrType::Bytes => ("BYTES", "const uint8_t*", Passing::Array),
        AttrType::ListInt => ("LIST_INT", "const int64_t*", Passing::Array),
        AttrType::ListFloat => ("LIST_FLOAT", "const float*", Passing::Array),
        AttrType::ListBool => ("LIST_BOOL", "const bool*", Passing::Array),
        AttrType::ListType => ("LIST_TYPE", "const GeDataType*", Passing::Array),
        AttrType::ListString => ("LIST_STRING", "const char* const*", Passing::Array),
        AttrType::ListTensor => ("LIST_TENSOR", "GeTensor* const*", Passing::Array),
        AttrType::ListListInt => ("LIST_LIST_INT", "const GeInts*", Passing::Array),
        AttrType::ListNamedAttrs => ("LIST_NAMED_ATTRS", "const GeNamedAttrs*", Passing::Array),
        _ => ("NAMED_ATTRS", "const GeNamedAttrs*", Passing::Pointer),
    }
}
