//! The graph that a command works on.

use std::path::Path;

use ge::Graph;

use crate::progress;

pub const FORMATS: &str = "An .air file, a ge_proto or ge_onnx dump, or an ONNX model";

/// Reads a file as the first of `stages`. Unless the command `needs_weights`, a model whose weight
/// files are missing still opens.
pub fn open(path: &Path, needs_weights: bool, stages: u64) -> ge::Result<Graph> {
    let message = format!("reading {}", path.display());
    progress::stage((1, stages), &message, || ge::files::load_with(path, needs_weights))
}

#[derive(clap::Args)]
#[command(next_help_heading = "Cutting")]
pub struct Cut {
    /// Start at this node or `node:k`, which becomes an input; may be repeated
    #[arg(long, value_name = "NODE")]
    from: Vec<String>,
    /// End at this node or `node:k`, which becomes an output; may be repeated
    #[arg(long, value_name = "NODE")]
    to: Vec<String>,
}

impl Cut {
    pub fn apply(&self, graph: Graph) -> ge::Result<Graph> {
        if self.from.is_empty() && self.to.is_empty() {
            return Ok(graph);
        }
        Ok(ge::tools::cut(&graph.ir(), &self.from, &self.to)?.into())
    }
}
