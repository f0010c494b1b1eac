//! The readable text: one line a node, for people. Nothing reads it back.

use std::fmt::{self, Display};
use std::io::{self, Write};

use ge_ir::{AttrValue, Attrs, DataType, Format, Graph, NodeId, Outlet, Shape};

use crate::{Detail, WriteOptions};

/// A name, in quotes unless it is plain.
pub struct Name<'a>(pub &'a str);

impl Display for Name<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let is_plain = |c: char| c.is_alphanumeric() || "_./-".contains(c);
        if !self.0.is_empty() && self.0.chars().all(is_plain) {
            f.write_str(self.0)
        } else {
            write!(f, "{:?}", self.0)
        }
    }
}

/// `%node`, with the port where the node has several.
pub fn tensor_name(graph: &Graph, outlet: Outlet) -> String {
    let node = &graph[outlet.node];
    match node.outputs().len() {
        1 => format!("%{}", Name(node.name())),
        _ => format!("%{}:{}", Name(node.name()), outlet.port),
    }
}

/// An attribute's value, cut to a length that suits one line.
pub fn short_value(value: &AttrValue) -> String {
    const LONGEST: usize = 120;
    let text = value.to_string();
    match text.char_indices().nth(LONGEST) {
        Some((end, _)) => format!("{}...", &text[..end]),
        None => text,
    }
}

pub(crate) fn write_text(
    main: &Graph,
    options: &WriteOptions,
    out: &mut dyn Write,
) -> io::Result<()> {
    write_graph("graph", main, options, out)?;
    main.subgraphs.values().try_for_each(|graph| write_graph("\nsubgraph", graph, options, out))
}

fn write_graph(
    word: &str,
    graph: &Graph,
    options: &WriteOptions,
    out: &mut dyn Write,
) -> io::Result<()> {
    writeln!(out, "{word} {:?}{}:", graph.name, braces(attr_texts(&graph.attrs).collect()))?;
    // A graph with a cycle is shown too, as it stands.
    let order = graph.topological_order();
    for id in order.unwrap_or_else(|_| graph.nodes().map(|(id, _)| id).collect()) {
        write_node(graph, id, options, out)?;
    }
    let results: Vec<_> = graph.results().into_iter().map(|o| tensor_name(graph, o)).collect();
    writeln!(out, "{}", format!("  return {}", results.join(", ")).trim_end())
}

fn attr_texts(attrs: &Attrs) -> impl Iterator<Item = String> {
    attrs.iter().map(|(name, value)| format!("{}={}", Name(name), short_value(value)))
}

fn braces(items: Vec<String>) -> String {
    if items.is_empty() { String::new() } else { format!(" {{{}}}", items.join(", ")) }
}

fn write_node(
    graph: &Graph,
    id: NodeId,
    options: &WriteOptions,
    out: &mut dyn Write,
) -> io::Result<()> {
    let node = &graph[id];
    let types: Vec<_> =
        (0..node.outputs().len()).map(|k| type_text(graph, id.output(k), options)).collect();
    write!(out, "  %{}", Name(node.name()))?;
    match &types[..] {
        [] => {}
        [only] => write!(out, ": {only}")?,
        several => write!(out, ": ({})", several.join(", "))?,
    }
    let inputs = node.inputs().iter().filter_map(|input| {
        let source = tensor_name(graph, input.source()?);
        Some(if input.name.is_empty() {
            source
        } else {
            format!("{}={source}", Name(&input.full_name()))
        })
    });
    write!(out, " = {}({})", Name(&node.op_type), inputs.collect::<Vec<_>>().join(", "))?;

    let mut attrs = node.attrs.clone();
    attrs.remove(ge_ir::marks::CUSTOM);
    attrs.remove(ge_ir::marks::NUMBER);
    attrs.remove(crate::SAVED_DEFINITION);
    attrs.remove(crate::INCOMPLETE);
    if options.detail != Detail::Everything {
        attrs.remove("value");
    }
    let mut attrs: Vec<_> = attr_texts(&attrs).collect();
    let declared = node.def.as_ref().map_or(&[][..], |def| &def.subgraphs);
    for (i, name) in node.subgraphs.iter().enumerate() {
        let role = declared.get(i).or(declared.last()).map_or("subgraph", |role| &role.name);
        attrs.push(format!("{role}=@{}", Name(name)));
    }
    write!(out, "{}", braces(attrs))?;
    for (i, &before) in node.control_inputs().iter().enumerate() {
        write!(out, "{} %{}", if i == 0 { " after" } else { "," }, Name(graph[before].name()))?;
    }
    match &node.source {
        Some(source) => writeln!(out, "  # {}", source.to_string().replace(char::is_control, "?")),
        None => writeln!(out),
    }
}

fn type_text(graph: &Graph, outlet: Outlet, options: &WriteOptions) -> String {
    let desc = options.describe(graph, outlet);
    let text = match (desc.data_type, &desc.shape) {
        (DataType::Undefined, Shape::Omitted | Shape::AnyRank) => "?".to_owned(),
        (DataType::Undefined, shape) => format!("?{shape}"),
        _ => desc.to_string(),
    };
    let text = text.replace(char::is_control, "?");
    match graph[outlet.node].outputs()[outlet.port as usize].format() {
        Format::ND if desc.format == Format::ND => text,
        Format::ND => format!("{text} {}", desc.format),
        format => format!("{text} {format}"),
    }
}
