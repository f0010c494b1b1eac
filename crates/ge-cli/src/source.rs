//! The graph that a command works on.

use std::path::{Path, PathBuf};

use ge::Graph;
use ge_formats::WeightFiles;
use ge_formats::disk::is_same_file;

use crate::progress;

pub const FORMATS: &str = "An .air file, a ge_proto or ge_onnx dump, or an ONNX model";

/// Reads a file as the first of `stages`. Unless the command `needs_weights`, they are only mapped,
/// and a model whose weight files are missing still opens.
pub fn open(path: &Path, needs_weights: bool, stages: u64) -> ge::Result<Graph> {
    read(path, &WeightFiles::beside(path, !needs_weights), needs_weights, stages)
}

/// As [`open`], for a command that also reads `inputs` and then writes `outputs`. It refuses an
/// output that would replace the model, its weights, an input or another output.
pub fn open_to_write(
    path: &Path,
    inputs: impl FnOnce(&Graph) -> crate::Result<Vec<PathBuf>>,
    outputs: &[&Path],
    stages: u64,
) -> crate::Result<Graph> {
    open_guarding(path, true, inputs, outputs, stages)
}

/// As [`open_to_write`], for a command that may do without the weights.
pub fn open_guarding(
    path: &Path,
    needs_weights: bool,
    inputs: impl FnOnce(&Graph) -> crate::Result<Vec<PathBuf>>,
    outputs: &[&Path],
    stages: u64,
) -> crate::Result<Graph> {
    let files = WeightFiles::beside(path, false);
    let graph = read(path, &files, needs_weights, stages)?;
    let mut used = [vec![path.to_owned()], files.paths(), inputs(&graph)?].concat();
    for &output in outputs {
        if let Some(file) = used.iter().find(|file| is_same_file(file, output)) {
            let (output, file) = (output.display(), file.display());
            let message =
                format!("writing {output} would overwrite {file}, which this command uses");
            return Err(format!("{message}; choose another name").into());
        }
        used.push(output.to_owned());
    }
    Ok(graph)
}

fn read(path: &Path, files: &WeightFiles, needs_weights: bool, stages: u64) -> ge::Result<Graph> {
    let message = format!("reading {}", path.display());
    let load = || ge::files::load_with_warnings(path, files, needs_weights);
    let (graph, warnings) = progress::stage((1, stages), &message, load)?;
    warnings.iter().for_each(|warning| eprintln!("{warning}"));
    Ok(graph)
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
