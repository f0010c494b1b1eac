//! Named tensors in a safetensors file.

use std::collections::BTreeMap;
use std::path::Path;

use ge_ir::{Code, DataType, Diagnostic, Result, Tensor};
use safetensors::tensor::{Metadata, TensorInfo};
use safetensors::{Dtype, SafeTensors};

use crate::disk;

/// The file starts with the length of its header, as a little-endian integer of this many bytes.
const PREFIX: usize = size_of::<u64>();

const TYPES: &[(DataType, Dtype)] = &[
    (DataType::Bool, Dtype::BOOL),
    (DataType::Int8, Dtype::I8),
    (DataType::Int16, Dtype::I16),
    (DataType::Int32, Dtype::I32),
    (DataType::Int64, Dtype::I64),
    (DataType::UInt8, Dtype::U8),
    (DataType::UInt16, Dtype::U16),
    (DataType::UInt32, Dtype::U32),
    (DataType::UInt64, Dtype::U64),
    (DataType::Float16, Dtype::F16),
    (DataType::BFloat16, Dtype::BF16),
    (DataType::Float32, Dtype::F32),
    (DataType::Float64, Dtype::F64),
    (DataType::Complex64, Dtype::C64),
];

/// Replaces the file in one step. The tensors are written from where they lie.
pub fn save(tensors: &BTreeMap<String, Tensor>, path: &Path) -> Result<()> {
    let refusal = |problem: String| {
        Diagnostic::new(Code::Unsupported, format!("cannot write {}: {problem}", path.display()))
    };
    // With the widest elements first, every tensor is aligned.
    let mut ordered = Vec::from_iter(tensors);
    ordered.sort_by_key(|(_, tensor)| std::cmp::Reverse(tensor.data_type().size()));
    let (mut entries, mut end) = (Vec::new(), 0);
    for &(name, tensor) in &ordered {
        let Some(&(_, dtype)) = TYPES.iter().find(|(ours, _)| *ours == tensor.data_type()) else {
            let data_type = tensor.data_type();
            return Err(refusal(format!("{name:?} is {data_type}, which safetensors lacks")));
        };
        if name == "__metadata__" {
            return Err(refusal(format!("safetensors reserves the name {name:?}")));
        }
        let data_offsets = (end, end + tensor.bytes().len());
        end = data_offsets.1;
        entries
            .push((name.clone(), TensorInfo { dtype, shape: tensor.shape().into(), data_offsets }));
    }
    let header = Metadata::new(None, entries).map_err(|error| refusal(error.to_string()))?;
    let mut header = serde_json::to_vec(&header).map_err(|error| refusal(error.to_string()))?;
    header.resize(header.len().next_multiple_of(PREFIX), b' ');
    disk::write_atomically(path, |out| {
        out.write_all(&(header.len() as u64).to_le_bytes())?;
        out.write_all(&header)?;
        ordered.iter().try_for_each(|(_, tensor)| out.write_all(tensor.bytes()))
    })
}

/// The tensors share one copy of the file.
pub fn load(path: &Path) -> Result<BTreeMap<String, Tensor>> {
    let unreadable = |code, problem: String| {
        Diagnostic::new(code, format!("cannot read {}: {problem}", path.display()))
    };
    let file = disk::read(path)?;
    let contents = SafeTensors::deserialize(&file)
        .map_err(|error| unreadable(Code::Parse, format!("it is no safetensors file: {error}")))?;
    let tensors = contents.iter().map(|(name, view)| {
        let Some(&(data_type, _)) = TYPES.iter().find(|(_, theirs)| *theirs == view.dtype()) else {
            return Err(unreadable(Code::Unsupported, format!("{name:?} is {}", view.dtype())));
        };
        if data_type == DataType::Bool && view.data().iter().any(|&byte| byte > 1) {
            return Err(unreadable(Code::Parse, format!("{name:?} has a bool above 1")));
        }
        let tensor = Tensor::from_bytes(data_type, view.shape(), file.slice_ref(view.data()))?;
        Ok((name.to_owned(), tensor))
    });
    tensors.collect()
}
