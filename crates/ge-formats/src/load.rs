//! Reading a graph from any format, which is told from the file's contents.

use std::path::Path;
use std::sync::Arc;

use bytes::Bytes;
use ge_ir::{Code, Diagnostic, Graph, OpDef, Result};

use crate::ir::Decoded;
use crate::ir::messages::{GraphDef, ModelDef};
use crate::protobuf::{UnknownFields, first_field_names, locate_fault, text_to_wire};
use crate::{WeightFiles, disk, ir, onnx_text, torchair, weights};

/// Finds an operator's prototype. A node of any other type is kept as the file has it.
pub type PrototypeLookup<'a> = &'a dyn Fn(&str) -> Option<Arc<OpDef>>;

#[derive(Clone, Copy)]
pub struct ReadOptions<'a> {
    pub prototypes: PrototypeLookup<'a>,
    /// Whether an `.air` file whose weight files cannot be read is refused. A dump never is.
    pub needs_weights: bool,
}

/// The graph, and a warning if the file has text that was not read.
pub fn load_with_warnings(
    path: &Path,
    files: &WeightFiles,
    options: &ReadOptions,
) -> Result<(Graph, Vec<Diagnostic>)> {
    let (file, mut unknown) = (disk::read(path)?, UnknownFields::new());
    let graph = match crate::onnx::is_model(&file) {
        true => crate::onnx::import(file, files),
        false => read_noting(file, files, options, &mut unknown),
    };
    let names = Vec::from_iter(unknown.iter().map(|name| format!("`{name}`"))).join(", ");
    let note = (!names.is_empty()).then(|| format!("unknown fields are not read: {names}"));
    let in_file = |text: &str| format!("{}: {text}", path.display());
    match graph {
        Ok(graph) => {
            let warning = note.map(|note| Diagnostic::warning(Code::Parse, in_file(&note)));
            Ok((graph, Vec::from_iter(warning)))
        }
        Err(mut fault) => {
            fault.message = in_file(&fault.message);
            fault.notes.extend(note);
            Err(fault)
        }
    }
}

pub fn load(path: &Path, files: &WeightFiles, options: &ReadOptions) -> Result<Graph> {
    Ok(load_with_warnings(path, files, options)?.0)
}

/// Reads a file's contents.
pub fn read(file: Bytes, files: &WeightFiles, options: &ReadOptions) -> Result<Graph> {
    read_noting(file, files, options, &mut UnknownFields::new())
}

fn read_noting(
    file: Bytes,
    files: &WeightFiles,
    options: &ReadOptions,
    unknown: &mut UnknownFields,
) -> Result<Graph> {
    let file = if crate::om::is_one(&file) { crate::om::unwrap(&file)? } else { file };
    let is_text = is_text(&file);
    let parsed = match &file[..] {
        [] => Err("the file is empty".into()),
        [0xff, 0xfe, ..] | [0xfe, 0xff, ..] => {
            Err("byte 0: this is UTF-16; save it as UTF-8".into())
        }
        _ if is_text => read_text(file, options.prototypes, unknown),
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

fn read_text(
    text: Bytes,
    prototypes: PrototypeLookup,
    unknown: &mut UnknownFields,
) -> Decoded<Graph> {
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
    let wire = text_to_wire(&text, schema, unknown)?;
    drop(text);
    read(&wire.into(), prototypes)
}
