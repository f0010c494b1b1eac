//! Loading, saving and dumping a [`Graph`].

use std::cell::RefCell;
use std::path::{Path, PathBuf};
use std::{fmt, io};

pub use ge_formats::WeightFiles;
use ge_formats::disk::{InMemory, failure};
use ge_formats::{Detail, FileFormat, ReadOptions, WriteOptions};
use ge_prim::{Inference, Inferred, Layouts};

use crate::dump::{Dump, DumpFormat};
use crate::operators::{Operators, is_custom};
use crate::{Diagnostic, Graph, Result, Shape, TensorDesc};

/// Reads an `.air` file, a `ge_proto` or `ge_onnx` dump, or an ONNX model. The contents say which.
///
/// Weights in files of their own are read only from inside the model's folder. The graph does not
/// depend on any of its files afterwards.
pub fn load(path: impl AsRef<Path>) -> Result<Graph> {
    load_with(path.as_ref(), &WeightFiles::beside(path.as_ref(), false), true)
}

/// As [`load`], but weights in files of their own are mapped rather than read.
///
/// While the graph, or anything compiled from it, is alive, writing into such a file changes its
/// results, and truncating one kills the process. Saving over the model is safe.
pub fn load_mapped(path: impl AsRef<Path>) -> Result<Graph> {
    load_with(path.as_ref(), &WeightFiles::beside(path.as_ref(), true), true)
}

/// Unless it `needs_weights`, a model whose weight files cannot be read loads without them.
pub fn load_with(path: &Path, files: &WeightFiles, needs_weights: bool) -> Result<Graph> {
    let (graph, warnings) = load_with_warnings(path, files, needs_weights)?;
    warnings.iter().for_each(|warning| tracing::warn!("{warning}"));
    Ok(graph)
}

/// As [`load_with`], for a door that shows warnings in its own way.
pub fn load_with_warnings(
    path: &Path,
    files: &WeightFiles,
    needs_weights: bool,
) -> Result<(Graph, Vec<Diagnostic>)> {
    crate::log::init();
    let options = read_options(needs_weights);
    let (graph, warnings) = ge_formats::load_with_warnings(path, files, &options)?;
    Ok((graph.into(), warnings))
}

/// Nodes are matched with the built-in prototypes.
pub fn read_options(needs_weights: bool) -> ReadOptions<'static> {
    ReadOptions { prototypes: &|op_type| ge_ops::builtin(op_type).cloned(), needs_weights }
}

/// Gives `write` the options under which files show the types and shapes that can be inferred.
pub fn with_options<T>(
    main: &ge_ir::Graph,
    detail: Detail,
    write: impl FnOnce(&WriteOptions) -> T,
) -> T {
    let is_acyclic = main.topological_order().is_ok();
    let inference = RefCell::new(Inference::default());
    // A subgraph's types depend on its caller, so only those that it declares are shown.
    let inferred = |graph: &ge_ir::Graph, outlet| {
        let graph = Some(graph).filter(|&graph| is_acyclic && std::ptr::eq(graph, main))?;
        match inference.borrow_mut().infer(graph, &Operators, outlet) {
            Inferred::Known(desc) => Some(desc),
            Inferred::Unknown(data_type) => Some(TensorDesc::new(data_type, Shape::Omitted)),
            Inferred::Failed(_) => None,
        }
    };
    let layouts = Layouts::of(main, &Operators);
    write(&WriteOptions {
        detail,
        is_custom,
        inferred: &inferred,
        layouts: Some(&layouts),
        ..WriteOptions::default()
    })
}

impl Graph {
    /// Writes an `.air` file, replacing any old one in one step. Weights that would pass protobuf's
    /// 2 GiB go to the folder `<path>.weights`.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        self.save_as(path.as_ref(), FileFormat::Air)
    }

    #[doc(hidden)]
    pub fn save_as(&self, path: &Path, format: FileFormat) -> Result<()> {
        let graph = match format {
            FileFormat::Air => crate::device::with_definitions(self.ir()),
            _ => self.ir(),
        };
        Ok(with_options(&graph, Detail::Everything, |options| {
            ge_formats::save(&graph, path, format, options)
        })?)
    }

    /// Writes a dump, weights included, to `DUMP_GRAPH_PATH` or the current folder, and returns its
    /// path. The name ends in `suffix` or, if that is empty, in the graph's name.
    pub fn dump_to_file(&self, format: DumpFormat, suffix: &str) -> Result<PathBuf> {
        crate::log::init();
        let graph = self.ir();
        let stage = if suffix.is_empty() { &graph.name } else { suffix };
        Dump { graph: &graph, stage, graph_id: 0, detail: Detail::Everything, digits: 5 }
            .write(format)
    }

    /// The text that [`dump_to_file`](Self::dump_to_file) writes.
    pub fn dump_to_string(&self, format: DumpFormat) -> Result<String> {
        let (graph, mut text) = (self.ir(), InMemory::default());
        let written = with_options(&graph, Detail::Everything, |options| {
            ge_formats::write(&graph, format.into(), options, &mut text)
        });
        let text = written.and_then(|()| String::from_utf8(text.0).map_err(io::Error::other));
        Ok(text.map_err(|error| failure("dump the graph", &error))?)
    }
}

/// The readable text.
impl fmt::Display for Graph {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.dump_to_string(DumpFormat::Readable).map_err(|_| fmt::Error)?.trim_end())
    }
}
