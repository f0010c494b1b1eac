//! Writing a graph in any of GE's formats.

use std::borrow::Cow;
use std::io::{self, Write};
use std::path::Path;

use ge_ir::{DataType, Format, Graph, Node, Outlet, Result, Shape, TensorDesc};
use ge_prim::Layouts;

use crate::weights::{self, WeightFolder};
use crate::{ir, onnx_text, readable};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FileFormat {
    Air,
    /// `ge_proto_*.txt`
    ProtoText,
    /// `ge_onnx_*.pbtxt`
    OnnxText,
    Readable,
}

/// How much a dump holds: the values 1 to 3 of `DUMP_GE_GRAPH`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Detail {
    Everything,
    NoWeights,
    /// As `NoWeights`, but ONNX text has no attributes either.
    NodesOnly,
}

/// The inferred type and shape of a tensor of the main graph or of a subgraph.
pub type InferredTypes<'a> = &'a dyn Fn(&Graph, Outlet) -> Option<TensorDesc>;

#[derive(Clone, Copy)]
pub struct WriteOptions<'a> {
    pub detail: Detail,
    pub inferred: InferredTypes<'a>,
    /// Those of the graph that is written, for the ports that declare none.
    pub layouts: Option<&'a Layouts>,
    /// Past this many bytes, the weights of a binary model go to files beside it.
    pub most_inline: usize,
    /// Whether a node has a meaning that the program defined.
    pub is_custom: fn(&Node) -> bool,
}

impl Default for WriteOptions<'_> {
    fn default() -> Self {
        Self {
            detail: Detail::Everything,
            inferred: &|_, _| None,
            layouts: None,
            most_inline: weights::MOST_INLINE,
            is_custom: |_| false,
        }
    }
}

impl WriteOptions<'_> {
    /// A tensor's type, shape and layout: as inferred or, where that says nothing, as stored in the graph.
    pub fn describe(&self, graph: &Graph, outlet: Outlet) -> TensorDesc {
        let node = &graph[outlet.node];
        let mut known = (self.inferred)(graph, outlet).unwrap_or_default();
        let value = node.attrs.tensor("value").filter(|_| node.is_constant() || node.is_variable());
        let declared =
            node.outputs().get(outlet.port as usize).and_then(|port| port.desc.as_deref());
        for stored in value.map(|value| value.desc()).iter().chain(declared) {
            if known.data_type == DataType::Undefined {
                known.data_type = stored.data_type;
            }
            if matches!(known.shape, Shape::Omitted | Shape::AnyRank) {
                known.shape = stored.shape.clone();
            }
        }
        known.format = self.layouts.map_or(Format::ND, |layouts| {
            layouts.of_output(graph, outlet, known.shape.extents().map(<[_]>::len))
        });
        known
    }
}

/// Writes the graph alone, so text that has weights has those of its `FileConstant`s too.
pub fn write(
    graph: &Graph,
    format: FileFormat,
    options: &WriteOptions,
    out: &mut dyn Write,
) -> io::Result<()> {
    let stored = match (format, options.detail) {
        (FileFormat::ProtoText | FileFormat::OnnxText, Detail::Everything) => {
            weights::embed_readable_files(graph)
        }
        _ => Cow::Borrowed(graph),
    };
    write_in_place_of(graph, &stored, format, options, out)
}

/// Writes `stored`, which differs from `graph` only in where its weights are.
fn write_in_place_of(
    graph: &Graph,
    stored: &Graph,
    format: FileFormat,
    options: &WriteOptions,
    out: &mut dyn Write,
) -> io::Result<()> {
    let inferred = |part: &Graph, outlet| {
        let original = graph.subgraphs.get(&part.name).filter(|_| !std::ptr::eq(part, stored));
        Some(options.describe(original.unwrap_or(graph), outlet))
    };
    let options = &match std::ptr::eq(graph, stored) {
        true => *options,
        false => WriteOptions { inferred: &inferred, ..*options },
    };
    match format {
        FileFormat::Air => ir::write_binary(stored, options, out),
        FileFormat::ProtoText => ir::write_text(stored, options, out),
        FileFormat::OnnxText => onnx_text::write_text(stored, options, out),
        FileFormat::Readable => readable::write_text(stored, options, out),
    }
}

/// Replaces `path` in one step.
pub fn save(graph: &Graph, path: &Path, format: FileFormat, options: &WriteOptions) -> Result<()> {
    let mut folder = WeightFolder::beside(path);
    if format != FileFormat::Air {
        return folder.save(|out| write(graph, format, options, out));
    }
    let stored = weights::gather_files(graph, path)?;
    let stored = weights::move_out(stored, options.most_inline, &mut folder)?;
    folder.save(|out| write_in_place_of(graph, &stored, format, options, out))
}
