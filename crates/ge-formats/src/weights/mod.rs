//! Weights in files of their own, beside the model.

mod files;
mod folder;

use std::borrow::Cow;
use std::path::Path;

use ge_ir::{
    AttrValue, Attrs, Code, Diagnostic, Graph, NamedAttrs, Node, NodeId, Result, Shape, Tensor,
    TensorDesc,
};

pub use self::files::WeightFiles;
pub(crate) use self::folder::WeightFolder;
use crate::disk::{folder_of, link_target};
use crate::{PrototypeLookup, ReadOptions};

/// The most bytes of weights that stay inside a model, leaving room under protobuf's 2 GiB.
pub(crate) const MOST_INLINE: usize = 1848 << 20;
/// Smaller tensors, such as axes and shapes, always stay inside.
pub(crate) const LEAST_EXTERNAL: usize = 1024;
/// On a node that is not a `Const`: the attributes of the `FileConstant` that its `value` would be.
const VALUE_FILE: &str = "_ge_rs_value_file";

fn all_nodes(main: &Graph) -> impl Iterator<Item = &Node> {
    let graphs = std::iter::once(main).chain(main.subgraphs.values());
    graphs.flat_map(Graph::nodes).map(|(_, node)| node)
}

fn for_each_node(main: &mut Graph, mut edit: impl FnMut(&mut Node) -> Result<()>) -> Result<()> {
    let mut edit_all = |graph: &mut Graph| {
        let ids = (0..graph.id_bound()).map(NodeId::from_index);
        ids.into_iter().try_for_each(|id| graph.node_mut(id).map_or(Ok(()), &mut edit))
    };
    edit_all(main)?;
    main.subgraphs.values_mut().try_for_each(edit_all)
}

/// The file of a `FileConstant`. One that has only a `file_id` has none.
fn file_of(node: &Node) -> Option<&str> {
    let is_file_constant = node.op_type == "FileConstant";
    is_file_constant.then(|| node.attrs.string("file_path"))?.filter(|path| !path.is_empty())
}

fn with_file_constants(
    main: &Graph,
    mut edit: impl FnMut(&mut Node) -> Result<()>,
) -> Result<Cow<'_, Graph>> {
    if !all_nodes(main).any(|node| file_of(node).is_some()) {
        return Ok(Cow::Borrowed(main));
    }
    let mut graph = main.clone();
    for_each_node(&mut graph, |node| match file_of(node) {
        Some(_) => edit(node).map_err(|fault| fault.at(node)),
        None => Ok(()),
    })?;
    Ok(Cow::Owned(graph))
}

/// Turns a `FileConstant` into a `Const` that holds what its file does now.
fn embed(node: &mut Node) -> Result<()> {
    let (path, desc) = describe_file(&node.attrs)?;
    let lengths = desc.shape.lengths().unwrap_or_default();
    let value = ge_ops::read_raw_tensor(path, desc.data_type, &lengths)?;
    become_const(node, &|op_type| ge_ops::builtin(op_type).cloned());
    node.attrs.set("value", value);
    Ok(())
}

/// The graph with each `FileConstant` read into a `Const`.
pub fn embed_files(main: &Graph) -> Result<Cow<'_, Graph>> {
    with_file_constants(main, embed)
}

/// As [`embed_files`], but a node whose file cannot be read stays as it is.
pub fn embed_readable_files(main: &Graph) -> Cow<'_, Graph> {
    with_file_constants(main, |node| embed(node).or(Ok(()))).unwrap_or(Cow::Borrowed(main))
}

/// The graph as `model` can be loaded: each `FileConstant` names its file from the model's folder
/// or, if the file is elsewhere, is read into a `Const`.
pub(crate) fn gather_files<'a>(main: &'a Graph, model: &Path) -> Result<Cow<'a, Graph>> {
    let target = link_target(model);
    let folder = folder_of(&target).canonicalize().ok();
    with_file_constants(main, |node| {
        let (path, desc) = describe_file(&node.attrs)?;
        // A run reads from the current folder. Failing that, the path is taken as the model's own.
        let meant = Path::new(path).canonicalize().unwrap_or_else(|_| path.into());
        let count = ge_ir::element_count(&desc.shape.lengths().unwrap_or_default())?;
        let size = (count * desc.data_type.bits()).div_ceil(8) as u64;
        let real = files::locate(&target, &meant).ok().filter(|real| {
            real.metadata().is_ok_and(|file| file.len() == size)
                && !crate::disk::is_same_file(real, &target)
        });
        let inside = real.as_ref().zip(folder.as_ref());
        match inside.and_then(|(real, folder)| real.strip_prefix(folder).ok()?.to_str()) {
            Some(relative) => node.attrs.set("file_path", relative),
            None => embed(node)?,
        }
        Ok(())
    })
}

/// The graph with its weights moved to `folder`, if they take more than `most_inline` bytes.
pub(crate) fn move_out<'a>(
    main: Cow<'a, Graph>,
    most_inline: usize,
    folder: &mut WeightFolder,
) -> Result<Cow<'a, Graph>> {
    let values = all_nodes(&main).filter_map(|node| node.attrs.tensor("value"));
    if values.map(|value| value.bytes().len()).sum::<usize>() <= most_inline {
        return Ok(main);
    }
    let mut graph = main.into_owned();
    for_each_node(&mut graph, |node| {
        let value =
            node.attrs.tensor("value").filter(|value| value.bytes().len() >= LEAST_EXTERNAL);
        let Some(value) = value.cloned() else { return Ok(()) };
        node.attrs.remove("value");
        let mut own = Attrs::default();
        let attrs = if node.op_type == "Const" { &mut node.attrs } else { &mut own };
        attrs.set("file_path", folder.add(value.bytes())?);
        attrs.set("shape", value.desc().shape.dims());
        attrs.set("dtype", value.data_type());
        attrs.set("_ge_rs_format", i64::from(value.format().0));
        if own.is_empty() {
            (node.op_type, node.def) = ("FileConstant".into(), None);
        } else {
            node.attrs.set(VALUE_FILE, NamedAttrs { name: "FileConstant".into(), attrs: own });
        }
        Ok(())
    })?;
    Ok(Cow::Owned(graph))
}

/// Turns each `FileConstant` into a `Const` whose value is from its file. No path is left in the
/// graph for anything to open later.
pub(crate) fn read_in(main: &mut Graph, files: &WeightFiles, options: &ReadOptions) -> Result<()> {
    for_each_node(main, |node| {
        let value = match node.attrs.remove(VALUE_FILE) {
            _ if file_of(node).is_some() => {
                let value = read_file(&node.attrs, files);
                if let (Err(_), Ok((_, desc))) = (&value, describe_file(&node.attrs))
                    && let Some(output) = node.output_mut(0).map(ge_ir::Port::desc_mut)
                {
                    (output.data_type, output.shape) = (desc.data_type, desc.shape);
                }
                become_const(node, options.prototypes);
                value
            }
            Some(AttrValue::NamedAttrs(group)) => read_file(&group.attrs, files),
            _ => return Ok(()),
        };
        match value {
            Ok(value) => node.attrs.set("value", value),
            Err(fault) if options.needs_weights => return Err(fault.at(node)),
            Err(fault) => tracing::warn!("{:?} has no weights: {}", node.name(), fault.message),
        }
        Ok(())
    })
}

fn become_const(node: &mut Node, prototypes: PrototypeLookup) {
    (node.op_type, node.def) = ("Const".into(), prototypes("Const"));
    for name in ["file_path", "shape", "dtype", "_ge_rs_format"] {
        node.attrs.remove(name);
    }
    if node.attrs.string("file_id") == Some("") {
        node.attrs.remove("file_id");
    }
}

fn missing(message: impl Into<String>) -> Diagnostic {
    Diagnostic::new(Code::MissingWeights, message)
}

/// The path of a `FileConstant`, and its type and fixed shape.
fn describe_file(attrs: &Attrs) -> Result<(&str, TensorDesc)> {
    match (attrs.string("file_path"), attrs.get("shape"), attrs.get("dtype")) {
        (Some(path), Some(AttrValue::ListInt(dims)), Some(&AttrValue::Type(data_type)))
            if dims.iter().all(|&dim| dim >= 0) =>
        {
            Ok((path, TensorDesc::new(data_type, Shape::from_dims(dims))))
        }
        _ => Err(missing("a FileConstant needs a `file_path`, a `dtype` and a known `shape`")),
    }
}

fn read_file(attrs: &Attrs, files: &WeightFiles) -> Result<Tensor> {
    let (path, desc) = describe_file(attrs)?;
    let lengths = desc.shape.lengths().unwrap_or_default();
    let tensor = Tensor::from_bytes(desc.data_type, &lengths, files.read_exported(path)?);
    let tensor = tensor.map_err(|fault| missing(format!("{path:?}: {}", fault.message)))?;
    Ok(match attrs.int("_ge_rs_format") {
        Some(number) => tensor.with_format(ge_ir::Format(number as u32)),
        None => tensor,
    })
}
