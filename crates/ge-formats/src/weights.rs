//! Weights in files of their own, beside the model.

use std::borrow::Cow;
use std::fs;
use std::hash::{DefaultHasher, Hasher};
use std::path::{Path, PathBuf};

use ge_ir::{
    AttrValue, Attrs, Code, Diagnostic, Graph, NamedAttrs, Node, NodeId, Result, Shape, Tensor,
    TensorDesc,
};
use rustc_hash::FxHashSet;

use crate::disk::{folder_of, io_error, map_inside, write_atomically};
use crate::{Prototypes, ReadOptions};

/// The most bytes of weights that stay inside a model, leaving room under protobuf's 2 GiB.
pub(crate) const MOST_INLINE: usize = 1848 << 20;
/// Smaller tensors, such as axes and shapes, always stay inside.
pub(crate) const LEAST_EXTERNAL: usize = 1024;
/// On a node that is not a `Const`: the attributes of the `FileConstant` that its `value` would be.
const VALUE_FILE: &str = "_ge_rs_value_file";

/// The folder `<model>.weights`. A file is named after its contents, so that a save that fails half
/// way has replaced nothing that the old model needs.
pub(crate) struct WeightFolder {
    model: PathBuf,
    name: String,
    written: FxHashSet<String>,
}

impl WeightFolder {
    pub fn beside(model: &Path) -> Self {
        let name = format!("{}.weights", model.file_name().unwrap_or_default().to_string_lossy());
        Self { model: model.to_owned(), name, written: FxHashSet::default() }
    }

    fn path(&self) -> PathBuf {
        folder_of(&self.model).join(&self.name)
    }

    /// Writes a file, and returns its path from the model's folder.
    pub fn add(&mut self, bytes: &[u8]) -> Result<String> {
        let mut hasher = DefaultHasher::new();
        hasher.write(bytes);
        let file = format!("weight-{}-{:016x}.bin", self.written.len(), hasher.finish());
        let folder = self.path();
        if !folder.is_dir() {
            fs::create_dir(&folder).map_err(|error| io_error("create", &folder, &error))?;
        }
        write_atomically(&folder.join(&file), |out| out.write_all(bytes))?;
        self.written.insert(file.clone());
        Ok(format!("{}/{file}", self.name))
    }

    /// Once the model is saved, removes the weights of the one that it replaced.
    pub fn remove_stale(self) {
        for entry in fs::read_dir(self.path()).into_iter().flatten().flatten() {
            let name = entry.file_name().to_string_lossy().into_owned();
            let hash =
                name.strip_prefix("weight-").and_then(|n| n.strip_suffix(".bin")?.split_once('-'));
            if hash.is_some_and(|(_, hash)| hash.len() == 16) && !self.written.contains(&name) {
                let _ = fs::remove_file(entry.path());
            }
        }
        // This fails, as it should, unless the folder is empty.
        let _ = fs::remove_dir(self.path());
    }
}

fn for_each_node(main: &mut Graph, mut edit: impl FnMut(&mut Node) -> Result<()>) -> Result<()> {
    let mut edit_all = |graph: &mut Graph| {
        let ids = (0..graph.id_bound()).map(NodeId::from_index);
        ids.into_iter().try_for_each(|id| graph.node_mut(id).map_or(Ok(()), &mut edit))
    };
    edit_all(main)?;
    main.subgraphs.values_mut().try_for_each(edit_all)
}

/// The graph with its weights moved to `folder`, if they take more than `most_inline` bytes.
pub(crate) fn move_out<'a>(
    main: &'a Graph,
    most_inline: usize,
    folder: &mut WeightFolder,
) -> Result<Cow<'a, Graph>> {
    let nodes = std::iter::once(main).chain(main.subgraphs.values()).flat_map(Graph::nodes);
    let values = nodes.filter_map(|(_, node)| node.attrs.tensor("value"));
    if values.map(|value| value.bytes().len()).sum::<usize>() <= most_inline {
        return Ok(Cow::Borrowed(main));
    }
    let mut graph = main.clone();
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

/// Turns each `FileConstant` into a `Const` whose value is mapped from its file. No path is left in
/// the graph for anything to open later.
pub(crate) fn map_in(main: &mut Graph, folder: Option<&Path>, options: &ReadOptions) -> Result<()> {
    for_each_node(main, |node| {
        let mapped = match node.attrs.remove(VALUE_FILE) {
            _ if node.op_type == "FileConstant" => into_const(node, folder, options.prototypes),
            Some(AttrValue::NamedAttrs(mut group)) => take_file(&mut group.attrs, folder).1,
            _ => return Ok(()),
        };
        match mapped {
            Ok(value) => node.attrs.set("value", value),
            Err(fault) if options.needs_weights => return Err(fault.at(node)),
            Err(fault) => tracing::warn!("{:?} has no weights: {}", node.name(), fault.message),
        }
        Ok(())
    })
}

fn into_const(node: &mut Node, folder: Option<&Path>, prototypes: Prototypes) -> Result<Tensor> {
    (node.op_type, node.def) = ("Const".into(), prototypes("Const"));
    let (desc, mapped) = take_file(&mut node.attrs, folder);
    if let (Err(_), Some(desc), Some(output)) = (&mapped, desc, node.output_mut(0)) {
        (output.desc_mut().data_type, output.desc_mut().shape) = (desc.data_type, desc.shape);
    }
    mapped
}

fn take_file(attrs: &mut Attrs, folder: Option<&Path>) -> (Option<TensorDesc>, Result<Tensor>) {
    let [path, shape, dtype, format, _] =
        ["file_path", "shape", "dtype", "_ge_rs_format", "file_id"].map(|name| attrs.remove(name));
    let desc = match (shape, dtype) {
        (Some(AttrValue::ListInt(dims)), Some(AttrValue::Type(data_type))) => {
            Some(TensorDesc::new(data_type, Shape::from_dims(&dims)))
        }
        _ => None,
    };
    let missing = |message: &str| Diagnostic::new(Code::MissingWeights, message);
    let map = || {
        let lengths = desc.as_ref().and_then(|desc| Some((desc.data_type, desc.shape.lengths()?)));
        let (data_type, lengths) =
            lengths.ok_or_else(|| missing("a FileConstant needs a `dtype` and a known `shape`"))?;
        let (Some(AttrValue::String(path)), Some(folder)) = (path, folder) else {
            return Err(missing("a FileConstant needs a `file_path` beside the model's file"));
        };
        let tensor = Tensor::from_bytes(data_type, &lengths, map_inside(folder, &path)?);
        let tensor = tensor.map_err(|fault| missing(&format!("{path:?}: {}", fault.message)))?;
        Ok(match format {
            Some(AttrValue::Int(number)) => tensor.with_format(ge_ir::Format(number as u32)),
            _ => tensor,
        })
    };
    let mapped = map();
    (desc, mapped)
}
