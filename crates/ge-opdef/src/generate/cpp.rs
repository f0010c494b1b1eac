//! Header-only C++ functions over `ge/es.hpp`, and classes over `ge/op_class.h`.

use ge_ir::{AttrDef, AttrType, OpDef, PortKind};

use super::c::{comment, operator};
use super::{Prototypes, functions, wrapped};
use crate::keywords::Names;
use crate::print::c_literal;
use crate::{Language, ParameterRole, Registry, Returns, Signature, counted};

/// A header that defines the class `ge::op::<Type>` of each built-in operator.
pub fn classes(registry: &Registry) -> String {
    let mut out = format!(
        "// {}\n#pragma once\n\n#include <ge/op_class.h>\n\n\
         namespace ge {{\nnamespace op {{\nnamespace built_in {{\n",
        Prototypes::BuiltIn.banner()
    );
    let dynamic = |is_dynamic| if is_dynamic { "DYNAMIC_" } else { "" };
    for op in registry.iter() {
        emit!(out, "\n{}\nGE_BUILT_IN({})", comment(op), op.op_type);
        for (side, ports) in [("INPUT", &op.inputs), ("OUTPUT", &op.outputs)] {
            for port in ports {
                emit!(
                    out,
                    "    GE_{}{side}({})",
                    dynamic(port.kind == PortKind::Dynamic),
                    port.name
                );
            }
        }
        op.attrs.iter().for_each(|a| emit!(out, "    GE_ATTR({}, {})", a.name, a.attr_type));
        for subgraph in &op.subgraphs {
            emit!(out, "    GE_{}GRAPH({})", dynamic(subgraph.dynamic), subgraph.name);
        }
        emit!(out, "}};");
    }
    out + "\n}  // namespace built_in\n}  // namespace op\n}  // namespace ge\n"
}

pub fn header(registry: &Registry, prototypes: Prototypes) -> String {
    let taken = ["detail", "EsGraphBuilder", "EsTensorHolder", "EsTensorLike", "EsNodeOptions"];
    let mut names = Names::new(Language::C, &taken);
    let mut out = format!(
        "// {}\n#pragma once\n\n#include <ge/es.hpp>\n\nnamespace ge::es {{\n",
        prototypes.banner()
    );
    for (op, name) in functions(registry, &mut names) {
        let signature = Signature::new(op, Language::C);
        let taken: Vec<_> = signature.params.iter().map(|param| param.name.as_str()).collect();
        let mut locals = Names::new(Language::C, &taken);
        let (options, node) = (locals.issue("options"), locals.issue("node"));
        let member = |i: usize| match op.outputs.get(i).map(|port| port.kind) {
            Some(PortKind::Dynamic) => {
                ("std::vector<EsTensorHolder>", format!("{node}.Members({i})"))
            }
            _ => ("EsTensorHolder", format!("{node}.Output({i})")),
        };
        let (result, returned) = if let Returns::Fields(fields) = &signature.returns {
            let result = names.issue(&format!("{}Output", op.op_type));
            emit!(out, "\nstruct {result} {{");
            fields
                .iter()
                .enumerate()
                .for_each(|(i, field)| emit!(out, "    {} {field};", member(i).0));
            emit!(out, "}};");
            let values: Vec<_> = (0..fields.len()).map(|i| member(i).1).collect();
            (result.to_string(), format!("{{{}}}", values.join(", ")))
        } else {
            (member(0).0.to_owned(), member(0).1)
        };

        // Only a run of parameters at the end can have defaults.
        let mut parameters = vec![format!("const EsNodeOptions& {options} = {{}}")];
        let (mut steps, mut at_end) = (Vec::new(), true);
        for param in signature.params.iter().rev() {
            let (declared, default, step) = parameter(op, param.role);
            at_end &= default.is_some();
            let default = default.filter(|_| at_end).map(|value| format!(" = {value}"));
            parameters.push(format!("{declared} {}{}", param.name, default.unwrap_or_default()));
            steps.push(format!("\n        .{step}{})", param.name));
        }
        parameters.reverse();
        steps.reverse();
        emit!(out, "\n{}", comment(op));
        emit!(out, "{}", wrapped(&format!("inline {result} {name}"), &parameters, " {", ""));
        emit!(out, "    auto {node} = detail::Call({options}){}", steps.concat());
        emit!(out, "        .Add({});\n    return {returned};\n}}", operator(op, prototypes));
    }
    out + "\n}  // namespace ge::es\n"
}

/// A parameter's type, its default, and the start of the method call that takes it.
fn parameter(op: &OpDef, role: ParameterRole) -> (&'static str, Option<String>, String) {
    match role {
        ParameterRole::Input(i) => match op.inputs[i].kind {
            PortKind::Required => ("const EsTensorLike&", None, "Input(".into()),
            PortKind::Optional => ("const EsTensorLike&", Some("nullptr".into()), "Input(".into()),
            PortKind::Dynamic => ("const std::vector<EsTensorHolder>&", None, "Inputs(".into()),
        },
        ParameterRole::OutputCount(_) => ("int64_t", Some("-1".into()), "Count(".into()),
        ParameterRole::Subgraph(i) if op.subgraphs[i].dynamic => {
            ("const std::vector<ge::Graph>&", None, "Subgraphs(".into())
        }
        ParameterRole::Subgraph(_) => ("const ge::Graph&", None, "Subgraph(".into()),
        ParameterRole::Attr(i) => {
            let attr = &op.attrs[i];
            (attr_type(attr.attr_type), default(op, attr), format!("Attr(\"{}\", ", attr.name))
        }
    }
}

fn default(op: &OpDef, attr: &AttrDef) -> Option<String> {
    match &attr.default {
        _ if counted(op, attr).is_some() => Some("-1".into()),
        Some(value) => Some(c_literal(value)),
        None => (!attr.required).then(|| "{}".into()),
    }
}

fn attr_type(attr_type: AttrType) -> &'static str {
    match attr_type {
        AttrType::Int => "int64_t",
        AttrType::Float => "float",
        AttrType::Bool => "bool",
        AttrType::Type => "ge::DataType",
        AttrType::String => "const std::string&",
        AttrType::Tensor => "const ge::Tensor&",
        AttrType::Bytes => "const ge::Buffer&",
        AttrType::ListInt => "const std::vector<int64_t>&",
        AttrType::ListFloat => "const std::vector<float>&",
        AttrType::ListBool => "const std::vector<bool>&",
        AttrType::ListType => "const std::vector<ge::DataType>&",
        AttrType::ListString => "const std::vector<std::string>&",
        AttrType::ListTensor => "const std::vector<ge::Tensor>&",
        AttrType::ListListInt => "const std::vector<std::vector<int64_t>>&",
        AttrType::ListNamedAttrs => "const std::vector<ge::NamedAttrs>&",
        _ => "const ge::NamedAttrs&",
    }
}
