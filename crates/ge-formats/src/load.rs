//! Reading a graph from any format, which is told from the file's contents.

use std::path::Path;
use std::sync::Arc;

use bytes::Bytes;
use ge_ir::{Code, Diagnostic, Graph, OpDef, Result};

use crate::ir::Decoded;
use crate::ir::messages::{GraphDef, ModelDef};
use crate::protobuf::{first_field_names, locate_fault, text_to_wire};
use crate::{WeightFiles, disk, ir, onnx_text, torchair, weights};

/// Finds an operator's prototype. A node of any other type is kept as the file has it.
pub type PrototypeLookup<'a> = &'a dyn Fn(&str) -> Option<Arc<OpDef>>;

#[derive(Clone, Copy)]
pub struct ReadOptions<'a> {
    pub prototypes: PrototypeLookup<'a>,
    /// Whether an `.air` file whose weight files cannot be read is refused. A dump never is.
    pub needs_weights: bool,
}

pub fn load(path: &Path, files: &WeightFiles, options: &ReadOptions) -> Result<Graph> {
    let file = disk::read(path)?;
    let graph = match crate::onnx::is_model(&file) {
        true => crate::onnx::import(file, files),
        false => read(file, files, options),
    };
    graph.map_err(|mut fault| {
        fault.message = format!("{}: {}", path.display(), fault.message);
        fault
    })
}

/// Reads a file's contents.
pub fn read(file: Bytes, files: &WeightFiles, options: &ReadOptions) -> Result<Graph> {
    let file = if crate::om::is_one(&file) { crate::om::unwrap(&file)? } else { file };
    let is_text = is_text(&file);
    let parsed = match &file[..] {
        [] => Err("the file is empty".into()),
        [0xff, 0xfe, ..] | [0xfe, 0xff, ..] => {
            Err("byte 0: this is UTF-16; save it as UTF-8".into())
        }
        _ if is_text => read_text(file, options.prototypes),
        _ => match locate_fault(&file, ModelDef::schema()) {
            Some(fault) => Err(format!("not a whole .air file or ONNX model: {fault}")),
            None => ir::read_model(&file, options.prototypes),
        },
    };
    let mut graph = parsed.map_err(|message| Diagnostic::new(Code::Parse, message))?;
    if torchair::wrote(&graph) {
        torchair::spell_out(&mut graph, options.prototypes);
    }
    let options = ReadOptions { needs_weights: options.needs_weights && !is_text, ..*options };
    weights::read_in(&mut graph, files, &options)?;
    Ok(graph)
}

/// Binary protobuf has control characters among its first keys and lengths.
fn is_text(file: &[u8]) -> bool {
    !file.iter().take(1024).any(|byte| matches!(byte, 0..=8 | 14..=31))
}

fn read_text(text: Bytes, prototypes: PrototypeLookup) -> Decoded<Graph> {
    if text.starts_with(b"graph \"") {
        return Err("line 1: this is readable text, which is only for people; \
                    open a ge_proto or ge_onnx dump, or an .air file"
            .into());
    }
    let names = first_field_names(&text);
    let first = |wanted: &[&str]| names.iter().position(|name| wanted.contains(&name.as_str()));
    type FormatReader = fn(&Bytes, PrototypeLookup) -> Decoded<Graph>;
    let (schema, read): (fn() -> _, FormatReader) = match (first(&["graph"]), first(&["op"])) {
        (None, Some(_)) if first(&["node"]) == Some(0) => {
            (torchair::pbtxt::Dressed::schema, torchair::pbtxt::read_graph)
        }
        _ if first(&["ir_version", "node"]).is_some() => {
            (onnx_text::Model::schema, onnx_text::read_model)
        }
        // torchair dumps a graph with no model around it.
        (graph, Some(op)) if graph.is_none_or(|graph| op < graph) => {
            (GraphDef::schema, ir::read_graph)
        }
        _ => (ModelDef::schema, ir::read_model),
    };
    let wire = text_to_wire(&text, schema)?;
    drop(text);
    read(&wire.into(), prototypes)
}
