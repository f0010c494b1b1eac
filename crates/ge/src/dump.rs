//! Dump files: their names, their folder, and the `DUMP_*` variables.

use std::path::PathBuf;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use ge_formats::{Detail, FileFormat, disk};
use ge_ir::SmolStr;

use crate::Result;
use crate::files::with_options;
use crate::log::{self, setting};
use crate::tools::steps_as_graph;

/// The stage at which a graph is as it was submitted.
pub const SUBMITTED: &str = "PreRunBegin";
/// The stage at which a graph is as it runs.
pub const COMPILED: &str = "PreRunAfterBuild";

/// The text form of a dump. The numbers are GE's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum DumpFormat {
    /// `ge_onnx_*.pbtxt`, for viewers such as Netron.
    Onnx = 0,
    /// `ge_proto_*.txt`, the text form of an `.air` file.
    Txt = 1,
    /// `ge_readable_*.txt`, one line a node.
    Readable = 2,
}

impl From<DumpFormat> for FileFormat {
    fn from(format: DumpFormat) -> Self {
        match format {
            DumpFormat::Onnx => Self::OnnxText,
            DumpFormat::Txt => Self::ProtoText,
            DumpFormat::Readable => Self::Readable,
        }
    }
}

/// One dump that is about to be written.
pub(crate) struct Dump<'a> {
    pub graph: &'a ge_ir::Graph,
    pub stage: &'a str,
    pub graph_id: u32,
    pub detail: Detail,
    /// The width of the counter in the file's name.
    pub digits: usize,
}

impl Dump<'_> {
    pub fn write(&self, format: DumpFormat) -> Result<PathBuf> {
        static COUNTERS: [AtomicU64; 3] = [const { AtomicU64::new(0) }; 3];
        let folder = std::env::var_os("DUMP_GRAPH_PATH").map(PathBuf::from).unwrap_or_default();
        std::fs::create_dir_all(&folder)
            .map_err(|error| disk::io_error("create", &folder, &error))?;
        let (stage, id, digits) = (within_file_name(self.stage), self.graph_id, self.digits);
        // A number that another process has taken is passed over.
        let next_name = || {
            let number = COUNTERS[format as usize].fetch_add(1, Relaxed);
            match format {
                DumpFormat::Onnx => format!("ge_onnx_{number:0digits$}_graph_{id}_{stage}.pbtxt"),
                DumpFormat::Txt => format!("ge_proto_{number:0digits$}_{stage}.txt"),
                DumpFormat::Readable => format!("ge_readable_{number:0digits$}_{stage}.txt"),
            }
        };
        let path = with_options(self.graph, self.detail, |options| {
            disk::write_privately(&folder, next_name, |out| {
                ge_formats::write(self.graph, format.into(), options, out)
            })
        })?;
        tracing::info!("dumped graph {:?} to {}", self.graph.name, path.display());
        Ok(path)
    }
}

/// The user's text, with nothing in it that could lead out of the folder or make the name too long.
fn within_file_name(text: &str) -> String {
    const MOST_BYTES: usize = 160;
    let kept = |c: char| if c.is_alphanumeric() || "-.".contains(c) { c } else { '_' };
    text[..text.floor_char_boundary(MOST_BYTES)].chars().map(kept).collect()
}

/// The name under which a stage is dumped, if the variables ask for it.
fn dumped_as(stage: &str) -> Option<&str> {
    setting("DUMP_GE_GRAPH")?;
    let minor = ["partition", "OptimizeSubGraph", "Aicpu", "sub_graph"];
    match setting("DUMP_GRAPH_LEVEL").as_deref() {
        Some("1") => Some(stage),
        Some("3") => (stage == COMPILED).then_some("Build"),
        _ => (!minor.iter().any(|word| stage.contains(word))).then_some(stage),
    }
}

/// Dumps each segment as it is compiled, if the variables ask for that.
pub(crate) fn plan_hook(name: SmolStr, graph_id: u32) -> Option<ge_engine::PlanHook> {
    dumped_as(COMPILED)?;
    Some(Box::new(move |segment, plan| match steps_as_graph(&name, segment, plan) {
        Ok(graph) => stage(&graph, COMPILED, graph_id),
        Err(problem) => tracing::error!("{problem}"),
    }))
}

/// Dumps one stage of compiling, as the variables ask. A failure is logged, and the work goes on.
pub fn stage(graph: &ge_ir::Graph, stage: &str, graph_id: u32) {
    let Some(stage) = dumped_as(stage) else { return };
    log::init();
    let both = &[DumpFormat::Txt, DumpFormat::Onnx][..];
    let (detail, formats) = match setting("DUMP_GE_GRAPH").as_deref() {
        Some("1") => (Detail::Everything, both),
        Some("2") => (Detail::NoWeights, both),
        Some("3") => (Detail::NodesOnly, both),
        _ => (Detail::NoWeights, &both[..1]),
    };
    let write = |graph: &ge_ir::Graph, stage: &str| {
        let dump = Dump { graph, stage, graph_id, detail, digits: 8 };
        for problem in formats.iter().filter_map(|&format| dump.write(format).err()) {
            tracing::error!("{problem}");
        }
    };
    write(graph, stage);
    for (i, subgraph) in graph.subgraphs.values().enumerate() {
        if let Some(stage) = dumped_as(&format!("{stage}_sub_graph_{i}")) {
            write(&crate::graph::detach(graph, subgraph), stage);
        }
    }
}
