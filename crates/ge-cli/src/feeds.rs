//! The inputs of `ge run`: from files, and otherwise seeded random numbers.

use std::path::{Path, PathBuf};

use ge::{DataType, Extent, Tensor, TensorDesc, bf16, f16};

use crate::npy;

#[derive(clap::Args)]
#[command(next_help_heading = "Inputs")]
pub struct FeedArgs {
    /// Feed an input from a NumPy file. The others get random floats in [0, 1), or integers 0 and 1
    #[arg(long, short, value_name = "NAME=FILE.npy")]
    input: Vec<String>,
    /// The length of a named dimension in random inputs; 1 by default
    #[arg(long, value_name = "NAME=LENGTH")]
    dim: Vec<String>,
    /// The whole shape of a random input
    #[arg(long, value_name = "NAME=2,3")]
    shape: Vec<String>,
    /// The seed of the random inputs
    #[arg(long, default_value_t = 0)]
    seed: u64,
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

impl FeedArgs {
    /// The files that feed the graph.
    pub fn files(&self, graph: &ge_ir::Graph) -> crate::Result<Vec<PathBuf>> {
        let names = Vec::from_iter(graph.inputs().into_iter().map(|id| graph[id].name().as_str()));
        Ok(assigned("--input", &self.input, &names)?
            .into_iter()
            .flatten()
            .map(Into::into)
            .collect())
    }

    /// One tensor for each input, and the names of those that are random.
    pub fn feeds(&self, graph: &ge_ir::Graph) -> crate::Result<(Vec<Tensor>, Vec<String>)> {
        let inputs: Vec<_> = graph.inputs().into_iter().map(|id| &graph[id]).collect();
        let names: Vec<_> = inputs.iter().map(|node| node.name().as_str()).collect();
        let blank = TensorDesc::default();
        let descs =
            inputs.iter().map(|node| node.outputs().first().and_then(|port| port.desc.as_deref()));
        let descs: Vec<_> = descs.map(|desc| desc.unwrap_or(&blank)).collect();
        let extents = |k: usize| descs[k].shape.extents().unwrap_or_default();

        let (mut given, mut shapes) = (Vec::new(), Vec::new());
        let files = assigned("--input", &self.input, &names)?;
        for (file, shape) in files.into_iter().zip(assigned("--shape", &self.shape, &names)?) {
            if let (Some(file), Some(shape)) = (file, shape) {
                return Err(format!("--shape {shape} is for an input that {file} feeds").into());
            }
            let tensor = file.map(|file| npy::read(Path::new(file))).transpose()?;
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
            let tensor =
                random(descs[k].data_type, &shape, self.seed.wrapping_add((k as u64) << 32));
            feeds.push(tensor.map_err(|fault| fault.at(inputs[k]))?);
            random_names.push(names[k].to_owned());
        }
        Ok((feeds, random_names))
    }
}

fn random(data_type: DataType, shape: &[usize], seed: u64) -> ge_ir::Result<Tensor> {
    let data_type = if data_type == DataType::Undefined { DataType::Float32 } else { data_type };
    let (size, mut generator) = (data_type.size().max(1), fastrand::Rng::with_seed(seed));
    let mut bytes = ge_ir::try_filled(0u8, ge_ir::element_count(shape)? * size)?;
    for element in bytes.chunks_exact_mut(data_type.part().size().max(1)) {
        match data_type.part() {
            DataType::Float16 => element
                .copy_from_slice(&f16::from_f32(f32::from(generator.u8(..)) / 256.0).to_le_bytes()),
            DataType::BFloat16 => element.copy_from_slice(
                &bf16::from_f32(f32::from(generator.u8(..)) / 256.0).to_le_bytes(),
            ),
            DataType::Float32 => element.copy_from_slice(&generator.f32().to_le_bytes()),
            DataType::Float64 => element.copy_from_slice(&generator.f64().to_le_bytes()),
            _ => element[0] = generator.bool().into(),
        }
    }
    Tensor::from_bytes(data_type, shape, bytes.into())
}
