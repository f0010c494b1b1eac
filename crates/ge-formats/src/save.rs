//! Writing a graph in any of GE's formats.

use std::borrow::Cow;
use std::io::{self, Write};
use std::path::Path;

use ge_ir::{DataType, Graph, Outlet, Result, Shape, TensorDesc};

use crate::disk::write_atomically;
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
pub type Inferred<'a> = &'a dyn Fn(&Graph, Outlet) -> Option<TensorDesc>;

#[derive(Clone, Copy)]
pub struct WriteOptions<'a> {
    pub detail: Detail,
    pub inferred: Inferred<'a>,
    /// Past this many bytes, the weights of a binary model go to files beside it.
    pub most_inline: usize,
}

impl Default for WriteOptions<'_> {
    fn default() -> Self {
        Self {
            detail: Detail::Everything,
            inferred: &|_, _| None,
            most_inline: weights::MOST_INLINE,
        }
    }
}

impl WriteOptions<'_> {
    /// A tensor's type and shape: as inferred or, where that says nothing, as stored in the graph.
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
        known
    }
}

pub fn write(
    graph: &Graph,
    format: FileFormat,
    options: &WriteOptions,
    out: &mut dyn Write,
) -> io::Result<()> {
    match format {
        FileFormat::Air => ir::write_binary(graph, options, out),
        FileFormat::ProtoText => ir::write_text(graph, options, out),
        FileFormat::OnnxText => onnx_text::write_text(graph, options, out),
        FileFormat::Readable => readable::write_text(graph, options, out),
    }
}

/// Replaces `path` in one step.
pub fn save(graph: &Graph, path: &Path, format: FileFormat, options: &WriteOptions) -> Result<()> {
    if format != FileFormat::Air {
        return write_atomically(path, |out| write(graph, format, options, out));
    }
    let mut folder = WeightFolder::beside(path);
    let stored = weights::move_out(graph, options.most_inline, &mut folder)?;
    let inferred = |part: &Graph, outlet| {
        let original = graph.subgraphs.get(&part.name).filter(|_| !std::ptr::eq(part, &*stored));
        Some(options.describe(original.unwrap_or(graph), outlet))
    };
    let options = match stored {
        Cow::Borrowed(_) => *options,
        Cow::Owned(_) => WriteOptions { inferred: &inferred, ..*options },
    };
    write_atomically(path, |out| write(&stored, format, &options, out))?;
    folder.remove_stale();
    Ok(())
}
