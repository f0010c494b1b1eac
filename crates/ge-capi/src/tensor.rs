//! `GeTensor` and `GeTensorDesc`.

use std::ffi::c_void;
use std::sync::{Mutex, MutexGuard};

use ge::{DataType, Format, Result, Shape, Tensor, TensorDesc};
use ge_ir::limits::MAX_RANK;

use crate::error::{Status, attempt, created, invalid, or_null, status};
use crate::pointers::{CArray, required};

const ANY_RANK: i64 = -1;

pub struct GeTensor {
    /// A run replaces the feed of a `RefData` input.
    value: Mutex<Tensor>,
    dims: Vec<i64>,
    /// Why the bytes do not fit the descriptor that they were last given.
    misfit: Option<ge::Error>,
}

impl GeTensor {
    pub fn new(value: Tensor) -> Self {
        Self { dims: value.desc().shape.dims(), value: Mutex::new(value), misfit: None }
    }

    pub fn usable(&self) -> Result<Tensor> {
        self.misfit.clone().map_or_else(|| Ok(self.value()), Err)
    }

    fn value(&self) -> Tensor {
        crate::lock(&self.value).clone()
    }

    /// Calls `run` on the tensors' values. Those that are `written` are moved out meanwhile, so that
    /// it can update them in place, and other threads wait for them.
    pub fn lend<T>(
        tensors: &[&Self],
        is_written: impl Fn(usize) -> bool,
        run: impl FnOnce(&mut [Tensor]) -> Result<T>,
    ) -> Result<T> {
        let address = |&position: &usize| std::ptr::from_ref(tensors[position]);
        let mut written: Vec<_> = (0..tensors.len()).filter(|&at| is_written(at)).collect();
        // In one order, so that two runs never wait for each other.
        written.sort_by_key(address);
        if let Some(pair) = written.windows(2).find(|pair| address(&pair[0]) == address(&pair[1])) {
            let (a, b) = (pair[0], pair[1]);
            return Err(invalid(format!("one tensor cannot feed both RefData inputs {a} and {b}")));
        }
        let values = tensors.iter().map(|tensor| tensor.usable()).collect::<Result<_>>()?;
        let mut lent = MovedFeeds { values, homes: Vec::new() };
        for position in written {
            let mut home = crate::lock(&tensors[position].value);
            lent.values[position] = std::mem::replace(&mut home, Tensor::NOTHING);
            lent.homes.push((position, home));
        }
        run(&mut lent.values)
    }
}

/// Puts each value that was moved out back, however the run ends.
struct MovedFeeds<'a> {
    values: Vec<Tensor>,
    homes: Vec<(usize, MutexGuard<'a, Tensor>)>,
}

impl Drop for MovedFeeds<'_> {
    fn drop(&mut self) {
        for (position, home) in &mut self.homes {
            std::mem::swap(&mut **home, &mut self.values[*position]);
        }
    }
}

/// `GeTensorDesc`, which C gives as an [`CArray`] and gets as a pointer.
#[repr(C)]
pub struct Desc<Dims = CArray<i64>> {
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

fn lengths(desc: &TensorDesc) -> Result<Vec<usize>> {
    let unknown = || invalid(format!("a tensor needs every dimension, got {}", desc.shape));
    desc.shape.lengths().ok_or_else(unknown)
}

pub fn byte_count(data_type: DataType, shape: &Shape) -> Option<usize> {
    let count = ge_ir::element_count(&shape.lengths()?).ok()?;
    Some((count * data_type.bits()).div_ceil(8))
}

pub fn copied(desc: &TensorDesc, data: &[u8]) -> Result<Tensor> {
    let shape = lengths(desc)?;
    let mut bytes = ge_ir::try_filled(0, data.len())?;
    bytes.copy_from_slice(data);
    if desc.data_type == DataType::Bool {
        bytes.iter_mut().for_each(|byte| *byte = u8::from(*byte != 0));
    }
    Ok(Tensor::from_bytes(desc.data_type, &shape, bytes.into())?.with_format(desc.format))
}

/// The tensor in memory that C may read and write: aligned, and shared with nothing.
pub fn owned(tensor: Tensor) -> Result<Tensor> {
    let is_aligned =
        tensor.bytes().as_ptr().addr().is_multiple_of(tensor.data_type().size().max(1));
    if is_aligned && tensor.bytes().is_unique() {
        Ok(tensor)
    } else {
        copied(&tensor.desc(), tensor.bytes())
    }
}

#[unsafe(no_mangle)]
extern "C" fn GeDescribeTensor(tensor: Option<&mut GeTensor>, desc: Desc) -> Status {
    status(|| {
        let (tensor, desc) = (required(tensor, "tensor")?, desc.read());
        let bytes = tensor.value().bytes().clone();
        let described = desc.and_then(|desc| match desc.data_type {
            DataType::Bool if bytes.iter().any(|&byte| byte > 1) => copied(&desc, &bytes),
            other => {
                Ok(Tensor::from_bytes(other, &lengths(&desc)?, bytes)?.with_format(desc.format))
            }
        });
        match described {
            Ok(value) => *tensor = GeTensor::new(value),
            Err(misfit) => tensor.misfit = Some(misfit),
        }
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn GeCreateTensor(desc: Desc, data: CArray<u8>, size: usize) -> Option<Box<GeTensor>> {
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
