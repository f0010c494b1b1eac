//! NumPy arrays as tensors, and tensors as arrays.

#![allow(unsafe_code)]

use std::ptr::null_mut;
use std::sync::Arc;

use bytes::{Bytes, BytesMut};
use ge::{DataType, Tensor};
use numpy::npyffi::{NPY_ARRAY_WRITEABLE, NpyTypes, PY_ARRAY_API, get_type_object, npy_intp};
use numpy::{PyArrayDescr, PyArrayDescrMethods, PyUntypedArray, PyUntypedArrayMethods};
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;

use crate::classes::{self, Import};
use crate::error::{Error, Result};

pub type Array<'py> = Bound<'py, PyUntypedArray>;

static AS_PLAIN_ARRAY: Import = Import::new("ge.graph._dtypes", "as_plain_array");
static NUMPY_TYPE: Import = Import::new("ge.graph._dtypes", "numpy_type");

pub fn data_type_of(array: &Array<'_>) -> Result<DataType> {
    let dtype = array.dtype();
    Ok(match (dtype.char(), dtype.kind(), dtype.itemsize()) {
        (b'f', b'f', 4) => DataType::Float32,
        (b'd', b'f', 8) => DataType::Float64,
        (b'e', b'f', 2) => DataType::Float16,
        (_, b'b', 1) => DataType::Bool,
        (_, b'i', 1) => DataType::Int8,
        (_, b'i', 2) => DataType::Int16,
        (_, b'i', 4) => DataType::Int32,
        (_, b'i', 8) => DataType::Int64,
        (_, b'u', 1) => DataType::UInt8,
        (_, b'u', 2) => DataType::UInt16,
        (_, b'u', 4) => DataType::UInt32,
        (_, b'u', 8) => DataType::UInt64,
        _ => classes::data_type(dtype.as_any())?,
    })
}

/// Whether a tensor has several elements in a byte, where an array gives each its own.
fn is_packed(data_type: DataType) -> bool {
    data_type.is_coded() && data_type.bits() < 8
}

fn numpy_type(py: Python<'_>, data_type: DataType) -> Result<Bound<'_, PyArrayDescr>> {
    static KNOWN: [PyOnceLock<Py<PyArrayDescr>>; 64] = [const { PyOnceLock::new() }; 64];
    let dtype = KNOWN[data_type as usize].get_or_try_init(py, || {
        let dtype = NUMPY_TYPE.get(py)?.call1((data_type.api_number(),))?;
        PyResult::Ok(dtype.cast_into::<PyArrayDescr>()?.unbind())
    })?;
    Ok(dtype.bind(py).clone())
}

/// Whether the array's memory is what a tensor holds: dense, row-major, aligned and native-endian.
pub fn is_plain(array: &Array<'_>) -> bool {
    array.is_c_contiguous()
        && array.is_aligned()
        && array.dtype().is_native_byteorder() != Some(false)
}

pub fn is_writable(array: &Array<'_>) -> bool {
    // SAFETY: the pointer is to a live array object.
    unsafe { (*array.as_array_ptr()).fields.flags & NPY_ARRAY_WRITEABLE != 0 }
}

/// `object` itself if it is a plain array, and otherwise a plain copy of it.
pub fn plain<'py>(object: &Bound<'py, PyAny>) -> Result<Array<'py>> {
    match object.cast::<PyUntypedArray>() {
        Ok(array) if is_plain(array) => Ok(array.clone()),
        _ => {
            let copy = AS_PLAIN_ARRAY.get(object.py())?.call1((object,))?;
            let copy = copy.cast_into().ok().filter(is_plain);
            copy.ok_or_else(|| Error::expected("a tensor", "an array", object))
        }
    }
}

/// The bytes of a plain array.
pub fn memory(array: &Array<'_>) -> *mut [u8] {
    let length = array.len() * array.dtype().itemsize();
    // SAFETY: the pointer is to a live array object.
    let start = unsafe { (*array.as_array_ptr()).fields.data.cast::<u8>() };
    let aligned_nothing = std::ptr::dangling_mut::<u64>().cast();
    std::ptr::slice_from_raw_parts_mut(if length == 0 { aligned_nothing } else { start }, length)
}

/// An array's memory, and the reference that keeps it allocated.
struct Lent {
    memory: *const [u8],
    _array: Py<PyUntypedArray>,
}

impl Lent {
    fn of(array: &Array<'_>) -> Self {
        Self { memory: memory(array), _array: array.clone().unbind() }
    }
}

// SAFETY: only a sole holder writes the memory, and `Py` may be dropped on any thread.
unsafe impl Send for Lent {}
// SAFETY: as above.
unsafe impl Sync for Lent {}

impl ge_ir::Storage for Lent {
    fn memory(&self) -> &[u8] {
        self.as_ref()
    }

    fn is_borrowed(&self) -> bool {
        true
    }
}

impl AsRef<[u8]> for Lent {
    fn as_ref(&self) -> &[u8] {
        // SAFETY: NumPy neither frees nor moves the memory of an array that is referred to.
        unsafe { &*self.memory }
    }
}

/// A tensor over the array's own memory, where that is plain. It must not outlast the call, since
/// Python may then change the array.
pub fn lend(object: &Bound<'_, PyAny>) -> Result<Tensor> {
    let array = plain(object)?;
    let data_type = data_type_of(&array)?;
    let over = |data_type| {
        Tensor::from_bytes(data_type, array.shape(), Bytes::from_owner(Lent::of(&array)))
    };
    Ok(if is_packed(data_type) {
        over(DataType::UInt8)?.packed(data_type)
    } else {
        over(data_type)
    }?)
}

/// As [`lend`], of a plain and writable array that the run may update in place.
pub fn lend_for_writing(array: &Array<'_>) -> Result<Tensor> {
    let data_type = data_type_of(array)?;
    if is_packed(data_type) {
        let message = format!("an array of {data_type} cannot be written in place: feed its bytes");
        return Err(pyo3::exceptions::PyTypeError::new_err(message).into());
    }
    Ok(Tensor::over(Arc::new(Lent::of(array)), data_type, array.shape())?)
}

/// Whole words, so that the bytes are aligned for every type.
struct Aligned(Vec<u64>);

impl AsRef<[u8]> for Aligned {
    fn as_ref(&self) -> &[u8] {
        bytemuck::cast_slice(&self.0)
    }
}

/// The tensor in aligned memory of its own.
pub fn copied(tensor: &Tensor) -> Result<Tensor> {
    let length = tensor.bytes().len();
    let mut words = ge_ir::try_filled(0u64, length.div_ceil(8))?;
    bytemuck::cast_slice_mut(&mut words)[..length].copy_from_slice(tensor.bytes());
    let bytes = Bytes::from_owner(Aligned(words)).slice(..length);
    Ok(Tensor::from_bytes(tensor.data_type(), tensor.shape(), bytes)?)
}

/// A copy of an array of any layout, or of whatever NumPy makes an array of.
pub fn to_tensor(object: &Bound<'_, PyAny>) -> Result<Tensor> {
    copied(&lend(object)?)
}

/// A new array that holds a copy of `tensor`.
pub fn to_array<'py>(py: Python<'py>, tensor: &Tensor) -> Result<Bound<'py, PyAny>> {
    // SAFETY: without a pointer, NumPy allocates.
    let array = unsafe { new_array(py, tensor.data_type(), tensor.shape(), null_mut())? };
    let spread =
        is_packed(tensor.data_type()).then(|| tensor.unpacked(DataType::UInt8)).transpose()?;
    let tensor = spread.as_ref().unwrap_or(tensor);
    // SAFETY: the array is new, so it is plain and nothing else refers to it.
    unsafe { (*memory(&array)).copy_from_slice(tensor.bytes()) };
    Ok(array.into_any())
}

/// The base object of an array that took over a tensor's memory.
#[pyclass(frozen, module = "ge._native")]
struct ResultMemory(#[expect(dead_code, reason = "it is only kept")] BytesMut);

/// A new array, which takes over the tensor's memory if that is large and has no other holder.
pub fn into_array(py: Python<'_>, tensor: Tensor) -> Result<Bound<'_, PyAny>> {
    const CHEAPER_TO_COPY: usize = 4096;
    let (data_type, bytes) = (tensor.data_type(), tensor.bytes());
    let is_aligned = || bytes.as_ptr().addr().is_multiple_of(data_type.size());
    if bytes.len() <= CHEAPER_TO_COPY || is_packed(data_type) || !bytes.is_unique() || !is_aligned()
    {
        return to_array(py, &tensor);
    }
    let (shape, bytes) = (tensor.shape().to_vec(), bytes.clone());
    drop(tensor);
    let mut bytes = BytesMut::from(bytes);
    let start = bytes.as_mut_ptr();
    let base = Bound::new(py, ResultMemory(bytes))?;
    // SAFETY: the bytes fill the shape, and as the array's base they last as long as it does.
    // `PyArray_SetBaseObject` takes over the reference that it is given.
    unsafe {
        let array = new_array(py, data_type, &shape, start)?;
        if PY_ARRAY_API.PyArray_SetBaseObject(py, array.as_array_ptr(), base.into_ptr()) != 0 {
            return Err(PyErr::fetch(py).into());
        }
        Ok(array.into_any())
    }
}

/// A plain, writable array.
///
/// # Safety
/// `start` is null, or points at all the elements for as long as the array lasts.
unsafe fn new_array<'py>(
    py: Python<'py>,
    data_type: DataType,
    shape: &[usize],
    start: *mut u8,
) -> Result<Array<'py>> {
    let dtype = numpy_type(py, data_type)?;
    // SAFETY: a tensor's lengths are within `MAX_ELEMENTS`, so they read the same as `npy_intp`, and
    // NumPy only reads them. The call takes over the reference to `dtype`, and returns an array.
    unsafe {
        let array = PY_ARRAY_API.PyArray_NewFromDescr(
            py,
            get_type_object(py, NpyTypes::PyArray_Type),
            dtype.into_dtype_ptr(),
            shape.len() as _,
            shape.as_ptr().cast::<npy_intp>().cast_mut(),
            null_mut(),
            start.cast(),
            if start.is_null() { 0 } else { NPY_ARRAY_WRITEABLE },
            null_mut(),
        );
        Ok(Bound::from_owned_ptr_or_err(py, array)?.cast_into_unchecked())
    }
}
