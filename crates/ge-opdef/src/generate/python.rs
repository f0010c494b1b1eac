//! Typed Python functions, each one flat call of `ge._native.Operator`.

use ge_ir::{AttrType, AttrValue, OpDef, PortKind, SmolStr};

use super::{File, Prototypes, doc_lines, functions, wrapped};
use crate::keywords::Names;
use crate::print::{joined, print_compactly};
use crate::{Language, Param, ParameterRole, Registry, Returns, Signature, counted, grown};

/// A package that pip installs, and that `ge.es.all` then finds as the plugin `name`.
pub fn package(registry: &Registry, name: &str) -> Vec<File> {
    let banner = Prototypes::Embedded.banner();
    let project = format!(
        r#"# {banner}
[build-system]
requires = ["setuptools>=61"]
build-backend = "setuptools.build_meta"

[project]
name = "es_{name}_plugin"
version = "0.1.0"
description = "Eager-Style operator functions for the ge package."

[project.entry-points."ge.es.plugins"]
{name} = "es_{name}"

[tool.setuptools]
packages = ["es_{name}"]
package-data = {{ es_{name} = ["py.typed"] }}
"#
    );
    vec![
        File { path: "pyproject.toml".into(), text: project },
        File {
            path: format!("es_{name}/__init__.py"),
            text: module(registry, Prototypes::Embedded),
        },
        File { path: format!("es_{name}/py.typed"), text: String::new() },
    ]
}

pub fn module(registry: &Registry, prototypes: Prototypes) -> String {
    source_and_exports(registry, prototypes, &Registry::default()).0
}

/// The [`module`] of built-in operators, whose functions also take their `additions` by keyword.
pub fn built_in_module(registry: &Registry, additions: &Registry) -> String {
    source_and_exports(registry, Prototypes::BuiltIn, additions).0
}

/// The `__all__` of [`module`].
pub fn exports(registry: &Registry) -> Vec<SmolStr> {
    source_and_exports(registry, Prototypes::BuiltIn, &Registry::default()).1
}

/// An operator that has grown. A call that gives none of the new parts builds the node that it
/// always did, and any other a node of the longer prototype.
struct Grown {
    def: OpDef,
    signature: Signature,
    new: Vec<Param>,
}

impl Grown {
    fn new(op: &OpDef, added: &OpDef) -> Option<Self> {
        let def = grown(op, added);
        let signature = Signature::new(&def, Language::Python);
        let is_new = |param: &&Param| match param.role {
            ParameterRole::Input(i) => i >= op.inputs.len(),
            ParameterRole::Attr(i) => i >= op.attrs.len(),
            _ => false,
        };
        let by_keyword = |param: &Param| Param { keyword_only: true, ..param.clone() };
        let new: Vec<_> = signature.params.iter().filter(is_new).map(by_keyword).collect();
        (!new.is_empty()).then_some(Self { def, signature, new })
    }

    /// Those of the operator's own signature, and then the new ones, which default to `None`.
    fn parameters(&self, op: &OpDef, own: &Signature, imports: &Imports) -> Vec<String> {
        let (mut def, mut signature) = (self.def.clone(), own.clone());
        def.attrs[op.attrs.len()..].iter_mut().for_each(|attr| attr.default = None);
        signature.params.extend_from_slice(&self.new);
        parameters(&def, &signature, Some(imports))
    }
}

/// The statement that calls `handle` and returns its result, as `class` if there is one.
fn returning(handle: &str, signature: &Signature, class: Option<&str>) -> String {
    let mut arguments: Vec<_> =
        signature.params.iter().map(|param| param.name.to_string()).collect();
    arguments.extend(["owner_builder".into(), "node_name".into()]);
    match class {
        Some(class) => wrapped(&format!("    return {class}(*{handle}"), &arguments, ")", ","),
        None => wrapped(&format!("    return {handle}"), &arguments, "", ","),
    }
}

fn source_and_exports(
    registry: &Registry,
    prototypes: Prototypes,
    additions: &Registry,
) -> (String, Vec<SmolStr>) {
    let mut names = Names::new(Language::Python, &[]);
    let functions = functions(registry, &mut names);
    let mut out = format!(
        "# {}\n# fmt: off\n# ruff: noqa\n# mypy: disable-error-code=\"assignment, no-any-return\"\n\
         \"\"\"One function for each operator.\"\"\"\n\nfrom __future__ import annotations\n\n",
        prototypes.banner()
    );
    // An operator may be named `Tensor`, so any import may need another name.
    let mut import = |module: &str, name: &str| {
        let local = names.issue(name);
        let alias = if local == name { String::new() } else { format!(" as {local}") };
        emit!(out, "from {module} import {name}{alias}");
        local
    };
    let imports = Imports {
        mapping: import("collections.abc", "Mapping"),
        sequence: import("collections.abc", "Sequence"),
        named_tuple: import("typing", "NamedTuple"),
        operator: import("ge._native", "Operator"),
        builder: import("ge.es.graph_builder", "GraphBuilder"),
        holder: import("ge.es.tensor_holder", "TensorHolder"),
        like: import("ge.es.tensor_like", "TensorLike"),
        data_type: import("ge.graph", "DataType"),
        graph: import("ge.graph", "Graph"),
        tensor: import("ge.graph", "Tensor"),
    };
    emit!(out, "\n__ge_generated__ = True");
    let mut exported = Vec::new();
    for (op, name) in functions {
        let signature = Signature::new(op, Language::Python);
        let mut global = |wanted: String| loop {
            let issued = names.issue(&wanted);
            if signature.params.iter().all(|param| param.name != issued) {
                break issued;
            }
        };
        let handle = global(format!("_op_{}", op.op_type));
        let prototype = match prototypes {
            Prototypes::BuiltIn => String::new(),
            Prototypes::Embedded => format!(", {}", string(&print_compactly(op))),
        };
        emit!(out, "\n\n{handle} = {}(\"{}\"{prototype})", imports.operator, op.op_type);
        let later = additions.get(&op.op_type).and_then(|added| Grown::new(op, added));
        let later = later.map(|later| (global(format!("_grown_{}", op.op_type)), later));
        if let Some((handle, Grown { def, .. })) = &later {
            let text = string(&print_compactly(def));
            emit!(out, "{handle} = {}(\"{}\", {text})", imports.operator, op.op_type);
        }
        let (result, class) = match &signature.returns {
            Returns::Control | Returns::Tensor => (imports.outputs(PortKind::Required), None),
            Returns::List => (imports.outputs(PortKind::Dynamic), None),
            Returns::Fields(fields) => {
                let class = global(format!("{}Output", op.op_type));
                out += &imports.output_class(op, &class, fields);
                exported.push(class.clone());
                (class.to_string(), Some(class))
            }
        };
        let parameters = match &later {
            Some((_, later)) => later.parameters(op, &signature, &imports),
            None => parameters(op, &signature, Some(&imports)),
        };
        emit!(
            out,
            "\n\n{}",
            wrapped(&format!("def {name}"), &parameters, &format!(" -> {result}:"), ",")
        );
        emit!(out, "    {}", docstring(op));
        if let Some((handle, Grown { signature, new, .. })) = &later {
            let given: Vec<_> =
                new.iter().map(|param| format!("{} is not None", param.name)).collect();
            emit!(out, "    if {}:", given.join(" or "));
            let call = returning(handle, signature, class.as_deref());
            emit!(out, "    {}", call.replace('\n', "\n    "));
        }
        emit!(out, "{}", returning(&handle, &signature, class.as_deref()));
        exported.push(name);
    }
    emit!(out, "\n\n__all__ = [");
    exported.iter().for_each(|name| emit!(out, "    \"{name}\","));
    (out + "]\n", exported)
}

/// The call as a manual shows it, such as `TopKV2(x, k, sorted=True) -> (values, indices)`.
pub fn synopsis(op: &OpDef) -> String {
    let signature = Signature::new(op, Language::Python);
    let outputs = joined(&op.outputs, |port| match port.kind {
        PortKind::Dynamic => format!("[{}...]", port.name),
        _ => port.name.to_string(),
    });
    let result = match signature.returns {
        Returns::Control => String::new(),
        Returns::Tensor | Returns::List => format!(" -> {outputs}"),
        Returns::Fields(_) => format!(" -> ({outputs})"),
    };
    format!("{}({}){result}", op.op_type, parameters(op, &signature, None).join(", "))
}

/// With `imports`, the parameters have types, and those of every function are added.
fn parameters(op: &OpDef, signature: &Signature, imports: Option<&Imports>) -> Vec<String> {
    let data_type = imports.map_or(String::new(), |imports| format!("{}.", imports.data_type));
    let mut list: Vec<_> = (signature.params.iter())
        .map(|param| {
            let name = &param.name;
            let default = param.has_default.then(|| default(op, param, &data_type));
            match (
                imports.map(|imports| imports.annotation(op, param, default.as_deref())),
                default,
            ) {
                (Some(annotation), Some(default)) => format!("{name}: {annotation} = {default}"),
                (Some(annotation), None) => format!("{name}: {annotation}"),
                (None, Some(default)) => format!("{name}={default}"),
                (None, None) => name.to_string(),
            }
        })
        .collect();
    let positional = signature.params.iter().take_while(|param| !param.keyword_only).count();
    if let Some(Imports { builder, .. }) = imports {
        list.push(format!("owner_builder: {builder} | None = None"));
        list.push("node_name: str | None = None".into());
    }
    if positional < list.len() {
        list.insert(positional, "*".into());
    }
    list
}

fn default(op: &OpDef, param: &Param, data_type: &str) -> String {
    let ParameterRole::Attr(i) = param.role else { return "None".into() };
    let Some(value) = op.attrs[i].default.as_ref().filter(|_| counted(op, &op.attrs[i]).is_none())
    else {
        return "None".into();
    };
    fn list<T>(items: &[T], item: impl Fn(&T) -> String) -> String {
        format!("[{}]", joined(items, item))
    }
    // Without a call of `float`, which an operator may be named.
    let float =
        |value: &f32| format!("{value:?}").replace("inf", "1e999").replace("NaN", "1e999 * 0");
    let boolean = |&value: &bool| if value { "True" } else { "False" }.to_owned();
    match value {
        AttrValue::Int(value) => value.to_string(),
        AttrValue::Float(value) => float(value),
        AttrValue::Bool(value) => boolean(value),
        AttrValue::String(text) => string(text),
        AttrValue::Type(value) => format!("{data_type}{}", value.name()),
        AttrValue::Bytes(bytes) => format!("b\"{}\"", bytes.escape_ascii()),
        AttrValue::ListInt(values) => list(values, i64::to_string),
        AttrValue::ListFloat(values) => list(values, float),
        AttrValue::ListBool(values) => list(values, boolean),
        AttrValue::ListString(texts) => list(texts, |text| string(text)),
        AttrValue::ListType(values) => list(values, |value| format!("{data_type}{}", value.name())),
        AttrValue::ListListInt(rows) => list(rows, |row| list(row, i64::to_string)),
        AttrValue::ListTensor(_) | AttrValue::ListNamedAttrs(_) => "[]".into(),
        _ => "None".into(),
    }
}

fn string(text: &str) -> String {
    let escaped = text.chars().map(|c| match c {
        '"' | '\\' => format!("\\{c}"),
        ' '..='~' => c.to_string(),
        _ => format!("\\U{:08x}", u32::from(c)),
    });
    format!("\"{}\"", escaped.collect::<String>())
}

fn docstring(op: &OpDef) -> String {
    let lines = doc_lines(op);
    let text =
        lines.join("\n    ").replace("\n    \n", "\n\n").replace('\\', "\\\\").replace('"', "\\\"");
    format!("\"\"\"{text}{}\"\"\"", if lines.len() > 1 { "\n    " } else { "" })
}

/// The local name of each import.
struct Imports {
    mapping: SmolStr,
    sequence: SmolStr,
    named_tuple: SmolStr,
    operator: SmolStr,
    builder: SmolStr,
    holder: SmolStr,
    like: SmolStr,
    data_type: SmolStr,
    graph: SmolStr,
    tensor: SmolStr,
}

impl Imports {
    fn outputs(&self, kind: PortKind) -> String {
        match kind {
            PortKind::Dynamic => format!("list[{}]", self.holder),
            _ => self.holder.to_string(),
        }
    }

    fn output_class(&self, op: &OpDef, class: &str, fields: &[SmolStr]) -> String {
        let mut out = format!("\n\nclass {class}({}):\n", self.named_tuple);
        emit!(out, "    \"\"\"The outputs of `{}`.\"\"\"\n", op.op_type);
        for (field, port) in fields.iter().zip(&op.outputs) {
            emit!(out, "    {field}: {}", self.outputs(port.kind));
        }
        out
    }

    fn annotation(&self, op: &OpDef, param: &Param, default: Option<&str>) -> String {
        let Self { holder, like, graph, sequence, .. } = self;
        let (annotation, optional) = match param.role {
            ParameterRole::Input(i) => match op.inputs[i].kind {
                PortKind::Dynamic => (format!("{sequence}[{holder} | {like}]"), false),
                kind => (format!("{holder} | {like}"), kind == PortKind::Optional),
            },
            ParameterRole::OutputCount(_) => ("int".into(), true),
            ParameterRole::Subgraph(i) if op.subgraphs[i].dynamic => {
                (format!("{sequence}[{graph}]"), true)
            }
            ParameterRole::Subgraph(_) => (graph.to_string(), true),
            ParameterRole::Attr(i) => {
                (self.attr_type(op.attrs[i].attr_type), default == Some("None"))
            }
        };
        annotation + if optional { " | None" } else { "" }
    }

    fn attr_type(&self, attr_type: AttrType) -> String {
        let list = |item| format!("{}[{}]", self.sequence, self.attr_type(item));
        match attr_type {
            AttrType::Int => "int".into(),
            AttrType::Float => "float".into(),
            AttrType::Bool => "bool".into(),
            AttrType::String => "str".into(),
            AttrType::Bytes => "bytes".into(),
            AttrType::Type => self.data_type.to_string(),
            AttrType::Tensor => format!("{} | {}", self.tensor, self.like),
            AttrType::NamedAttrs => format!("{}[str, object]", self.mapping),
            AttrType::ListInt => list(AttrType::Int),
            AttrType::ListFloat => list(AttrType::Float),
            AttrType::ListBool => list(AttrType::Bool),
            AttrType::ListString => list(AttrType::String),
            AttrType::ListType => list(AttrType::Type),
            AttrType::ListTensor => list(AttrType::Tensor),
            AttrType::ListNamedAttrs => list(AttrType::NamedAttrs),
            AttrType::ListListInt => list(AttrType::ListInt),
            _ => "object".into(),
        }
    }
}
