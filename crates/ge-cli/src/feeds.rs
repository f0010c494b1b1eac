//! The inputs of `ge run`: from files, and otherwise seeded random numbers.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use ge::{Extent, Tensor, TensorDesc};
use ge_formats::npy;
use ge_formats::onnx::marks;

use crate::random;

#[derive(clap::Args)]
#[command(next_help_heading = "Inputs")]
pub struct FeedArgs {
    /// Feed an input from a NumPy file, or several by name from an archive. The others get random
    /// floats in [0, 1), or integers 0 and 1
    #[arg(long, short, value_name = "NAME=FILE.npy|FILE.npz")]
    input: Vec<String>,
    /// The length of a named dimension in random inputs; 1 by default
    #[arg(long, value_name = "NAME=LENGTH")]
    dim: Vec<String>,
    /// The whole shape of a random input
    #[arg(long, value_name = "NAME=2,3")]
    shape: Vec<String>,
    /// The seed of the random inputs and weights
    #[arg(long, default_value_t = 0)]
    pub seed: u64,
}

/// Each of `names` with the value that an option gives it. Names and values may both hold `=`.
fn assigned<'a>(
    option: &str,
    words: &'a [String],
    names: &[&str],
) -> crate::Result<Vec<Option<&'a str>>> {
    let mut values = vec![None; names.len()];
    for word in words {
        let value = |name: &str| word.strip_prefix(name)?.strip_prefix('=');
        let fitting = (0..names.len()).filter(|&k| value(names[k]).is_some());
        let k = fitting.max_by_key(|&k| names[k].len());
        let k = k.ok_or_else(|| {
            format!("{option} {word}: expected NAME=VALUE, with a name from {names:?}")
        })?;
        if values[k].replace(value(names[k]).unwrap_or_default()).is_some() {
            return Err(format!("{option} names {:?} twice", names[k]).into());
        }
    }
    Ok(values)
}

fn length(text: &str) -> crate::Result<usize> {
    Ok(text.trim().parse().map_err(|_| format!("{text:?} is not a length"))?)
}

/// The input that an archive's member is for. `numpy.savez` calls those without a name `arr_<k>`.
fn position_of(member: &str, names: &[&str]) -> Option<usize> {
    let named = |wanted: &str| names.iter().position(|name| *name == wanted);
    let number = |stem| member.strip_prefix(stem)?.parse().ok().filter(|&k| k < names.len());
    let numbered = || ["arr_", "input_", "i"].into_iter().find_map(number);
    named(member).or_else(|| named(member.strip_suffix(":0")?)).or_else(numbered)
}

/// The array of an `.npy` file, or of an archive the only one or that of this name.
fn read_one(file: &Path, name: &str) -> crate::Result<Tensor> {
    if !npy::has_extension(file, "npz") {
        return Ok(npy::read(file)?);
    }
    let arrays = npy::read_archive(file)?;
    let is_only = arrays.len() == 1;
    let array = arrays.into_iter().find(|(member, _)| is_only || member == name);
    Ok(array.ok_or_else(|| format!("{} has no array {name:?}", file.display()))?.1)
}

/// The names of the inputs, and then of those that have a default.
fn feedable(graph: &ge_ir::Graph) -> Vec<&str> {
    let required = graph.inputs().into_iter().map(|id| graph[id].name());
    required.chain(marks::optional_inputs(graph)).map(|name| name.as_str()).collect()
}

/// What the files hold for each input that they feed, with the file.
pub struct Given(HashMap<String, (Tensor, PathBuf)>);

impl Given {
    /// The graph with an input in place of each default that a file overrides, if there is one.
    pub fn overriding(&self, graph: &ge_ir::Graph) -> crate::Result<Option<ge_ir::Graph>> {
        Ok(marks::feeding_any(graph, |name| self.0.contains_key(name))?)
    }
}

impl FeedArgs {
    /// The file that is given for each of `names`, and the archives that are given whole.
    fn sources(&self, names: &[&str]) -> crate::Result<(Vec<Option<PathBuf>>, Vec<PathBuf>)> {
        let is_archive = |word: &String| {
            let is_named =
                |name: &&str| word.strip_prefix(name).is_some_and(|w| w.starts_with('='));
            let path = Path::new(word);
            npy::has_extension(path, "npz")
                && !names.iter().any(is_named)
                && (path.exists() || !word.contains('='))
        };
        let (archives, named): (Vec<_>, Vec<_>) = self.input.iter().cloned().partition(is_archive);
        let files = assigned("--input", &named, names)?.into_iter().map(|f| f.map(PathBuf::from));
        Ok((files.collect(), archives.into_iter().map(PathBuf::from).collect()))
    }

    /// The files that feed the graph.
    pub fn files(&self, graph: &ge_ir::Graph) -> crate::Result<Vec<PathBuf>> {
        let (files, archives) = self.sources(&feedable(graph))?;
        Ok(files.into_iter().flatten().chain(archives).collect())
    }

    /// Reads the files. `NAME=FILE` wins over an archive.
    pub fn read(&self, graph: &ge_ir::Graph) -> crate::Result<Given> {
        let names = &feedable(graph);
        let ((files, archives), mut given) = (self.sources(names)?, vec![None; names.len()]);
        for archive in archives {
            let shown = archive.display();
            for (member, tensor) in npy::read_archive(&archive)? {
                let k = position_of(&member, names).ok_or_else(|| {
                    format!("{shown} has an array {member:?}, but the inputs are {names:?}")
                })?;
                if given[k].replace((tensor, archive.clone())).is_some() {
                    return Err(format!("{shown} feeds {:?} a second time", names[k]).into());
                }
            }
        }
        for ((slot, file), name) in given.iter_mut().zip(files).zip(names) {
            if let Some(file) = file {
                *slot = Some((read_one(&file, name)?, file));
            }
        }
        let named =
            names.iter().zip(given).filter_map(|(&name, read)| Some((name.to_owned(), read?)));
        Ok(Given(named.collect()))
    }

    /// One tensor for each input, and the names of those that are random. `recorded` has tensors for
    /// the inputs that no file feeds.
    pub fn feeds(
        &self,
        graph: &ge_ir::Graph,
        Given(mut files): Given,
        recorded: &[Option<Tensor>],
    ) -> crate::Result<(Vec<Tensor>, Vec<String>)> {
        let inputs: Vec<_> = graph.inputs().into_iter().map(|id| &graph[id]).collect();
        let names: Vec<_> = inputs.iter().map(|node| node.name().as_str()).collect();
        let blank = TensorDesc::default();
        let descs =
            inputs.iter().map(|node| node.outputs().first().and_then(|port| port.desc.as_deref()));
        let descs: Vec<_> = descs.map(|desc| desc.unwrap_or(&blank)).collect();
        let extents = |k: usize| descs[k].shape.extents().unwrap_or_default();

        let (mut given, mut shapes) = (Vec::new(), Vec::new());
        let wanted = assigned("--shape", &self.shape, &names)?;
        for (k, shape) in wanted.into_iter().enumerate() {
            let read = files.remove(names[k]);
            if let (Some((_, file)), Some(shape)) = (&read, shape) {
                let file = file.display();
                return Err(format!("--shape {shape} is for an input that {file} feeds").into());
            }
            let tensor = read.map(|(tensor, _)| tensor).or_else(|| recorded.get(k)?.clone());
            let lengths = shape.map(|shape| {
                shape.split([',', 'x']).filter(|n| !n.is_empty()).map(length).collect()
            });
            shapes.push(
                tensor.as_ref().map(|tensor| tensor.shape().to_vec()).or(lengths.transpose()?),
            );
            given.push(tensor);
        }
        let mut dims: Vec<_> = (0..inputs.len())
            .flat_map(extents)
            .filter_map(|extent| match extent {
                Extent::Named(name) => Some(name.as_str()),
                _ => None,
            })
            .collect();
        dims.sort_unstable();
        dims.dedup();
        let chosen = assigned("--dim", &self.dim, &dims)?;
        let length_of = |extent: &Extent| match extent {
            Extent::Fixed(length) => Ok(*length),
            Extent::Unknown => Ok(1),
            Extent::Named(name) => {
                let mut known = shapes
                    .iter()
                    .enumerate()
                    .flat_map(|(k, shape)| extents(k).iter().zip(shape.iter().flatten()));
                let known =
                    known.find(|(other, _)| *other == extent).map_or(1, |(_, &length)| length);
                dims.binary_search(&name.as_str())
                    .ok()
                    .and_then(|k| chosen[k])
                    .map_or(Ok(known), length)
            }
        };

        let (mut feeds, mut random_names) = (Vec::new(), Vec::new());
        for (k, tensor) in given.into_iter().enumerate() {
            if let Some(tensor) = tensor {
                feeds.push(tensor);
                continue;
            }
            let shape =
                shapes[k].clone().map_or_else(|| extents(k).iter().map(length_of).collect(), Ok)?;
            let seed = self.seed.wrapping_add((k as u64) << 32);
            let tensor = random::tensor(descs[k].data_type, &shape, 0.0..1.0, seed);
            feeds.push(tensor.map_err(|fault| fault.at(inputs[k]))?);
            random_names.push(names[k].to_owned());
        }
        Ok((feeds, random_names))
    }
}
