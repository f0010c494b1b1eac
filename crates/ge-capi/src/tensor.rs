//! `GeTensor` and `GeTensorDesc`.

use std::ffi::c_void;
use std::sync::Mutex;

use ge::{DataType, Format, Result, Shape, Tensor, TensorDesc};
use ge_ir::limits::MAX_RANK;

use crate::error::{attempt, created, invalid, or_null};
use crate::pointers::{Array, required};

const ANY_RANK: i64 = -1;

pub struct GeTensor {
    /// A run replaces the feed of a `RefData` input.
    value: Mutex<Tensor>,
    dims: Vec<i64>,
}

impl GeTensor {
    pub fn new(value: Tensor) -> Self {
        Self { dims: value.desc().shape.dims(), value: Mutex::new(value) }
    }

    pub fn value(&self) -> Tensor {
        crate::lock(&self.value).clone()
    }

    pub fn replace(&self, new: Tensor) -> Result<()> {
        let mut old = crate::lock(&self.value);
        if (new.data_type(), new.shape()) != (old.data_type(), old.shape()) {
            return Err(invalid(format!("a feed of {} cannot hold {}", old.desc(), new.desc())));
        }
        *old = new;
        Ok(())
    }
}

/// `GeTensorDesc`, which C gives as an [`Array`] and gets as a pointer.
#[repr(C)]
pub struct Desc<Dims = Array<i64>> {
    data_type: i32,
    format: i32,
    dims: Dims,
    rank: i64,
}

pub fn data_type(number: i32) -> Result<DataType> {
    DataType::from_api_number(number.into())
        .ok_or_else(|| invalid(format!("{number} is not a data type")))
}

pub fn format(number: i32) -> Result<Format> {
    let format =
        u32::try_from(number).ok().map(Format).filter(|format| format.primary().name().is_some());
    format.ok_or_else(|| invalid(format!("{number} is not a format")))
}

impl Desc {
    pub fn read(&self) -> Result<TensorDesc> {
        let shape = match usize::try_from(self.rank) {
            Ok(rank @ ..=MAX_RANK) => match self.dims.get(rank, "dims")? {
                dims if dims.iter().all(|&length| length >= -1) => Shape::from_dims(dims),
                dims => return Err(invalid(format!("a dimension is a size or -1, got {dims:?}"))),
            },
            _ if self.rank == ANY_RANK => Shape::Omitted,
            _ => {
                return Err(invalid(format!(
                    "the rank is {}, and the limit is {MAX_RANK}",
                    self.rank
                )));
            }
        };
        Ok(TensorDesc::new(data_type(self.data_type)?, shape).with_format(format(self.format)?))
    }
}

pub fn copied(desc: &TensorDesc, data: &[u8]) -> Result<Tensor> {
    let unknown = || invalid(format!("a tensor needs every dimension, got {}", desc.shape));
    let shape = desc.shape.lengths().ok_or_else(unknown)?;
    let mut bytes = ge_ir::try_filled(0, data.len())?;
    bytes.copy_from_slice(data);
    if desc.data_type == DataType::Bool {
        bytes.iter_mut().for_each(|byte| *byte = u8::from(*byte != 0));
    }
    Ok(Tensor::from_bytes(desc.data_type, &shape, bytes.into())?.with_format(desc.format))
}

#[unsafe(no_mangle)]
extern "C" fn GeCreateTensor(desc: Desc, data: Array<u8>, size: usize) -> Option<Box<GeTensor>> {
    created(|| copied(&desc.read()?, data.get(size, "data")?).map(GeTensor::new))
}

#[unsafe(no_mangle)]
extern "C" fn GeDestroyTensor(_tensor: Option<Box<GeTensor>>) {}

#[unsafe(no_mangle)]
extern "C" fn GeGetTensorDesc(tensor: Option<&GeTensor>) -> Desc<*const i64> {
    let desc = attempt(|| {
        let tensor = required(tensor, "tensor")?;
        let (value, dims) = (tensor.value(), &tensor.dims);
        let (data_type, format) = (value.data_type() as i32, value.format().0 as i32);
        Ok(Desc { data_type, format, dims: dims.as_ptr(), rank: dims.len() as i64 })
    });
    let (data_type, format) = (DataType::Undefined as i32, Format::ND.0 as i32);
    desc.unwrap_or(Desc { data_type, format, dims: std::ptr::null(), rank: 0 })
}

#[unsafe(no_mangle)]
extern "C" fn GeGetTensorData(tensor: Option<&GeTensor>) -> *const c_void {
    or_null(|| Ok(required(tensor, "tensor")?.value().bytes().as_ptr().cast()))
}

#[unsafe(no_mangle)]
extern "C" fn GeGetTensorSize(tensor: Option<&GeTensor>) -> usize {
    or_null(|| Ok(required(tensor, "tensor")?.value().bytes().len()))
}
