//! Tensors in each of ONNX's encodings: raw, listed, external and sparse.

use std::cell::Cell;

use bytes::Bytes;
use ge_ir::{Code, DataType, Diagnostic, Result, Tensor, element_count, try_filled};

use super::malformed;
use crate::WeightFiles;
use crate::onnx::proto::{SparseTensorProto, TensorProto};
use crate::onnx::types::data_type;

const EXTERNAL: i32 = 1;
/// The most bytes that a model's sparse tensors may take once their zeros are filled in.
const MAX_FILLED: usize = 1 << 31;

pub struct TensorReader<'m> {
    files: &'m WeightFiles,
    filled: Cell<usize>,
}

fn lengths(dims: &[i64]) -> Result<Vec<usize>> {
    let lengths: Result<Vec<usize>, _> = dims.iter().map(|&dim| dim.try_into()).collect();
    lengths.map_err(|_| malformed(format!("the shape {dims:?} has a negative length")))
}

/// Types of under 32 bits are listed as integers that hold their bits.
fn listed_bytes(proto: &TensorProto, data_type: DataType) -> Result<Bytes> {
    let narrow = proto.int32_data.iter();
    if let size @ 1..=4 = data_type.size() {
        let range = -(1 << (8 * size - 1))..1 << (8 * size);
        let wide = proto.uint64_data.iter().map(|&x| i128::from(x));
        let mut listed = narrow.clone().map(|&x| i128::from(x)).chain(wide);
        if let Some(number) = listed.find(|number| !range.contains(number)) {
            return Err(malformed(format!("a {data_type} tensor lists the number {number}")));
        }
    }
    let tensor = match (data_type, data_type.size()) {
        (DataType::Float32, _) => Tensor::vector(proto.float_data.clone()),
        (DataType::Float64, _) => Tensor::vector(proto.double_data.clone()),
        (DataType::Int64, _) => Tensor::vector(proto.int64_data.clone()),
        (DataType::UInt64, _) => Tensor::vector(proto.uint64_data.clone()),
        (DataType::UInt32, _) => {
            Tensor::vector(proto.uint64_data.iter().map(|&x| x as u32).collect())
        }
        (DataType::Bool, _) => Tensor::vector(narrow.map(|&x| u8::from(x != 0)).collect()),
        (_, 1) => Tensor::vector(narrow.map(|&x| x as u8).collect()),
        (_, 2) => Tensor::vector(narrow.map(|&x| x as u16).collect()),
        _ => Tensor::vector(proto.int32_data.clone()),
    };
    Ok(tensor.bytes().clone())
}

impl<'m> TensorReader<'m> {
    pub fn new(files: &'m WeightFiles) -> Self {
        Self { files, filled: Cell::new(0) }
    }

    pub fn dense(&self, proto: &TensorProto) -> Result<Tensor> {
        let (data_type, shape) = (data_type(proto.data_type.into())?, lengths(&proto.dims)?);
        let mut bytes = match &proto.raw_data {
            _ if proto.data_location == EXTERNAL => {
                self.external(proto, (element_count(&shape)? * data_type.bits()).div_ceil(8))?
            }
            Some(raw) if !raw.is_empty() => raw.clone(),
            _ => listed_bytes(proto, data_type)?,
        };
        if data_type == DataType::Bool && bytes.iter().any(|&byte| byte > 1) {
            bytes = bytes.iter().map(|&byte| u8::from(byte != 0)).collect();
        }
        Tensor::from_bytes(data_type, &shape, bytes).map_err(|error| malformed(&error.message))
    }

    pub fn sparse(&self, proto: &SparseTensorProto) -> Result<Tensor> {
        let (Some(values), Some(indices)) = (&proto.values, &proto.indices) else {
            return Err(malformed("a sparse tensor needs values and indices"));
        };
        let (values, indices) = (self.dense(values)?, self.dense(indices)?);
        if values.data_type().bits() < 8 {
            return Err(malformed(format!("a sparse tensor cannot hold {}", values.data_type())));
        }
        let (shape, size) = (lengths(&proto.dims)?, values.data_type().size());
        let count = element_count(&shape)?;
        // An index is one position in the flattened tensor, or one coordinate an axis.
        let bounds = if indices.shape().len() == 2 { shape.clone() } else { vec![count] };
        let coordinates = (indices.to_i64s())
            .filter(|all| !bounds.is_empty() && all.len() == values.len() * bounds.len())
            .ok_or_else(|| malformed("a sparse tensor needs one integer index a value"))?;
        self.filled.set(self.filled.get() + count * size);
        if self.filled.get() > MAX_FILLED {
            let message =
                format!("the sparse tensors fill more than the limit of {MAX_FILLED} bytes");
            return Err(Diagnostic::new(Code::Limit, message));
        }
        let mut bytes = try_filled(0u8, count * size)?;
        for (index, value) in coordinates.chunks(bounds.len()).zip(values.bytes().chunks(size)) {
            let position = index.iter().zip(&bounds).try_fold(0, |position, (&i, &bound)| {
                usize::try_from(i).ok().filter(|&i| i < bound).map(|i| position * bound + i)
            });
            let position = position
                .ok_or_else(|| malformed(format!("the index {index:?} is outside {shape:?}")))?;
            bytes[position * size..][..size].copy_from_slice(value);
        }
        Tensor::from_bytes(values.data_type(), &shape, bytes.into())
    }

    fn external(&self, proto: &TensorProto, needed: usize) -> Result<Bytes> {
        let entry = |key| proto.external_data.iter().find(|e| e.key == key).map(|e| &*e.value);
        let number = |key, default| {
            entry(key).map_or(Ok(default), |text: &str| {
                text.parse().map_err(|_| malformed(format!("its external {key} is {text:?}")))
            })
        };
        let location = entry("location").ok_or_else(|| malformed("it has no external location"))?;
        let (offset, stated): (usize, usize) = (number("offset", 0)?, number("length", needed)?);
        // Writers leave a length of 0 for one that they do not state, and no file for no bytes.
        let length = if stated == 0 { needed } else { stated };
        if length == 0 {
            return Ok(Bytes::new());
        }
        let file = self.files.read(location)?;
        match offset.checked_add(length) {
            Some(end) if end <= file.len() => Ok(file.slice(offset..end)),
            _ => Err(Diagnostic::new(
                Code::MissingWeights,
                format!("it needs {length} bytes at {offset}, but {location:?} has {}", file.len()),
            )),
        }
    }
}
