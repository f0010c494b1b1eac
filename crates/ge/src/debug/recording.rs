//! The tensors of a run, here or elsewhere, by the names of their nodes.

use std::fs;
use std::path::{Path, PathBuf};

use ge_formats::disk::io_error;
use ge_formats::npy;
use ge_ir::{Code, Diagnostic, Outlet};
use rustc_hash::FxHashMap;

use super::names::{TensorFinder, file_name};
use super::precision::{floats_as, is_plain_float};
use super::{Debugger, Precision};
use crate::es::{Literal, Number};
use crate::{DataType, Result, Tensor, invalid};

/// Tensors to [compare](Debugger::compare) a graph with. Collect them from names and tensors, or
/// [`open`](Self::open) a folder.
#[derive(Clone, Debug, Default)]
pub struct Recording(Vec<Entry>);

#[derive(Clone, Debug)]
pub(super) struct Entry {
    /// As the user knows it: a key, or a path within the folder.
    pub name: String,
    contents: Contents,
}

/// A file is read only when its turn comes, so a recording may be larger than the memory.
#[derive(Clone, Debug)]
enum Contents {
    File(PathBuf),
    Tensor(Tensor),
}

impl<N: Into<String>> FromIterator<(N, Tensor)> for Recording {
    fn from_iter<I: IntoIterator<Item = (N, Tensor)>>(tensors: I) -> Self {
        let entry = |(name, t): (N, _)| Entry { name: name.into(), contents: Contents::Tensor(t) };
        Self(tensors.into_iter().map(entry).collect())
    }
}

/// A recording's entries, told apart by whether they name a tensor of a graph.
pub(super) struct Matches<'a> {
    pub entries: FxHashMap<Outlet, &'a Entry>,
    /// Names, each with the reason.
    pub unused: Vec<(String, String)>,
}

impl Recording {
    /// The `.npy` files in a folder and below it, or the arrays of an `.npz` file.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let root = path.as_ref();
        if root.is_file() {
            return Ok(npy::read_archive(root)?.into_iter().collect());
        }
        let (mut entries, mut folders) = (Vec::new(), vec![root.to_owned()]);
        while let Some(folder) = folders.pop() {
            let unreadable = |error| io_error("read", &folder, &error);
            for member in fs::read_dir(&folder).map_err(unreadable)? {
                let member = member.map_err(unreadable)?;
                let path = member.path();
                // A link to a folder is not followed, since it may lead in a circle.
                if member.file_type().map_err(unreadable)?.is_dir() {
                    folders.push(path);
                } else if npy::has_extension(&path, "npy") {
                    let name = path.strip_prefix(root).unwrap_or(&path).display().to_string();
                    entries.push(Entry { name, contents: Contents::File(path) });
                }
            }
        }
        if entries.is_empty() {
            return Err(invalid(format!("{} holds no .npy file", root.display())));
        }
        entries.sort_by(|a, b| a.name.cmp(&b.name));
        Ok(Self(entries))
    }

    /// For each input of the graph, the recorded tensor in the declared type, if there is one.
    #[doc(hidden)]
    pub fn inputs_of(&self, graph: &ge_ir::Graph) -> Result<Vec<Option<Tensor>>> {
        let entries = self.matched_with(graph).entries;
        let feed = |id: ge_ir::NodeId| {
            let Some(entry) = entries.get(&id.output(0)) else { return Ok(None) };
            let declared = graph[id].outputs()[0].desc.as_deref().cloned().unwrap_or_default();
            let data_type = match declared.data_type {
                DataType::Undefined => DataType::Float32,
                declared => declared,
            };
            let feed = as_type(&entry.read()?, data_type);
            Ok(feed.filter(|feed| declared.shape.allows(feed.shape())))
        };
        graph.inputs().into_iter().map(feed).collect()
    }

    pub(super) fn matched_with(&self, graph: &ge_ir::Graph) -> Matches<'_> {
        let (finder, mut by_length) = (TensorFinder::new(graph), Vec::from_iter(&self.0));
        // `Split_1_0` takes the node `Split_1`, which leaves `Split_1` to mean `Split:1`.
        by_length.sort_by_key(|entry| std::cmp::Reverse(entry.name.len()));
        let mut matches = Matches { entries: FxHashMap::default(), unused: Vec::new() };
        for entry in by_length {
            let candidates = finder.candidates(entry.stem());
            match candidates.iter().find(|outlet| !matches.entries.contains_key(outlet)) {
                Some(&outlet) => _ = matches.entries.insert(outlet, entry),
                None => {
                    let reason = candidates.first().map_or_else(
                        || "no one tensor of the main graph has this name".to_owned(),
                        |taken| format!("{:?} names the same tensor", matches.entries[taken].name),
                    );
                    matches.unused.push((entry.name.clone(), reason));
                }
            }
        }
        matches
    }
}

impl Entry {
    fn stem(&self) -> &str {
        match npy::has_extension(Path::new(&self.name), "npy") {
            true => self.name.rsplit_once('.').map_or(&self.name, |(stem, _)| stem),
            false => &self.name,
        }
    }

    pub fn read(&self) -> ge_ir::Result<Tensor> {
        match &self.contents {
            Contents::File(path) => npy::read(path),
            Contents::Tensor(tensor) => Ok(tensor.clone()),
        }
    }
}

/// NumPy has no bfloat16, so 16-bit integers that stand for floats are its bits.
pub(super) fn with_bits_read(recorded: &Tensor, wanted: DataType) -> Tensor {
    let is_bits = matches!(recorded.data_type(), DataType::UInt16 | DataType::Int16)
        && is_plain_float(wanted);
    let floats =
        || Tensor::from_bytes(DataType::BFloat16, recorded.shape(), recorded.bytes().clone());
    is_bits.then(floats).and_then(Result::ok).unwrap_or_else(|| recorded.clone())
}

/// The recorded numbers in the type that the graph has for them, if that can hold them. A device
/// may compute in narrower floats and integers, and keep bools as bytes.
pub(super) fn as_type(recorded: &Tensor, wanted: DataType) -> Option<Tensor> {
    let recorded = with_bits_read(recorded, wanted);
    if recorded.data_type() == wanted
        || [recorded.data_type(), wanted].into_iter().all(is_plain_float)
    {
        return floats_as(&recorded, wanted).ok();
    }
    let numbers = match recorded.to_i64s() {
        Some(integers) => integers.into_iter().map(|n| Number::Int(n.into())).collect(),
        None => recorded.to_f64s()?.into_iter().map(Number::Float).collect(),
    };
    Literal { shape: recorded.shape().to_vec(), numbers }.to_tensor(wanted).ok()
}

impl Debugger<'_> {
    /// Runs the graph, and saves the main graph's inputs and results in a new or empty folder, each
    /// as `node.output.k.npy`. With a `precision`, the run is the rounded one of a
    /// [rehearsal](Self::rehearse), and floats are saved in that type.
    pub fn record(&self, folder: impl AsRef<Path>, precision: Option<Precision>) -> Result<()> {
        let (folder, subject) = (folder.as_ref(), self.subject()?);
        fs::create_dir_all(folder).map_err(|error| io_error("create", folder, &error))?;
        if fs::read_dir(folder).is_ok_and(|mut members| members.next().is_some()) {
            let message = format!("{} is not empty, and two runs must not mix", folder.display());
            return Err(Diagnostic::new(Code::Io, message).into());
        }
        self.step_through_main(&subject, precision, |node, port, tensor| {
            if node.is_constant() || !npy::has_type(tensor.data_type()) {
                return Ok(());
            }
            let tensor = precision.map_or_else(|| Ok(tensor.clone()), |p| p.narrow(tensor))?;
            npy::write(&folder.join(file_name(node.name(), port)), &[], &[tensor])
        })
    }
}
