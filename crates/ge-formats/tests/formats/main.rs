//! GE's file formats, written and read.

mod foreign;
mod random;
mod round_trip;
#[cfg(unix)]
mod weight_folders;

use std::path::Path;
use std::sync::Arc;

use ge_formats::{FileFormat, ReadOptions, WeightFiles, WriteOptions};
use ge_ir::{Graph, OpDef, Result};

const READABLE_BACK: [FileFormat; 3] =
    [FileFormat::Air, FileFormat::ProtoText, FileFormat::OnnxText];

fn prototype(op_type: &str) -> Option<Arc<OpDef>> {
    ge_ops::builtin(op_type).cloned()
}

const READ: ReadOptions = ReadOptions { prototypes: &prototype, needs_weights: true };

fn read(file: impl AsRef<[u8]>) -> Result<Graph> {
    ge_formats::read(file.as_ref().to_vec().into(), &WeightFiles::default(), &READ)
}

fn load(path: &Path) -> Result<Graph> {
    ge_formats::load(path, &WeightFiles::beside(path, false), &READ)
}

fn write(graph: &Graph, format: FileFormat, options: &WriteOptions) -> Vec<u8> {
    let mut file = Vec::new();
    ge_formats::write(graph, format, options, &mut file).unwrap();
    file
}
