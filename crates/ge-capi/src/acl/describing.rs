//! `aclmdlDesc`: what a loaded model takes and gives.

use std::ffi::{CStr, c_char};
use std::mem::MaybeUninit;
use std::sync::Arc;

use ge::{DataType, Format};

use super::models::{Model, model};
use super::{AclError, Handle, Result, Table, attempt, code, member, or_null, put};
use crate::locked;
use crate::model::End;
use crate::pointers::Text;

const MOST: usize = 128;
const UNDEFINED: i32 = -1;

/// Each keeps its model's names alive, though the model be unloaded.
static DESCRIPTIONS: Table<Option<Arc<Model>>> = Table::new("model's description");

/// `aclmdlIODims`. A caller may leave unset what it does not use.
#[repr(C)]
pub(super) struct IoDims {
    name: [MaybeUninit<u8>; MOST],
    count: usize,
    dims: [MaybeUninit<i64>; MOST],
}

impl IoDims {
    fn new(name: &CStr, dims: &[i64]) -> Self {
        let name = &name.to_bytes()[..name.count_bytes().min(MOST - 1)];
        Self {
            name: std::array::from_fn(|at| MaybeUninit::new(name.get(at).copied().unwrap_or(0))),
            count: dims.len().min(MOST),
            dims: std::array::from_fn(|at| MaybeUninit::new(dims.get(at).copied().unwrap_or(0))),
        }
    }

    pub fn dims(&self) -> Result<Vec<i64>> {
        let too_many = || AclError::InvalidParam.because(format!("`dimCount` is {}", self.count));
        let dims = self.dims.get(..self.count).ok_or_else(too_many)?;
        // SAFETY: the caller has set as many as it counts.
        Ok(dims.iter().map(|dim| unsafe { dim.assume_init() }).collect())
    }
}

fn described(desc: Handle) -> Result<Arc<Model>> {
    DESCRIPTIONS.get(desc)?.ok_or_else(|| {
        AclError::InvalidParam.because("aclmdlGetDesc has not filled the description")
    })
}

fn inputs(model: &Model) -> Vec<&End> {
    model.interface.inputs.iter().chain(&model.chooser).collect()
}

fn of_input<T>(desc: Handle, index: usize, read: impl FnOnce(&End) -> T) -> Result<T> {
    Ok(read(member(&inputs(&*described(desc)?), index, "input")?))
}

fn of_output<T>(desc: Handle, index: usize, read: impl FnOnce(&End) -> T) -> Result<T> {
    Ok(read(member(&described(desc)?.interface.outputs, index, "output")?))
}

fn type_number(end: &End) -> i32 {
    if end.data_type == DataType::Undefined { UNDEFINED } else { end.data_type as i32 }
}

/// ACL's three formats have GE's numbers.
fn format_number(end: &End) -> i32 {
    let is_named = [Format::NCHW, Format::NHWC].contains(&end.format);
    if is_named { end.format } else { Format::ND }.0 as i32
}

macro_rules! of_either_side {
    ($of:ident: $size:ident, $dims:ident, $data_type:ident, $format:ident, $name:ident) => {
        #[unsafe(no_mangle)]
        extern "C" fn $size(desc: Handle, index: usize) -> usize {
            or_null(|| $of(desc, index, |end| end.size))
        }

        #[unsafe(no_mangle)]
        extern "C" fn $dims(
            desc: Handle,
            index: usize,
            dims: Option<&mut MaybeUninit<IoDims>>,
        ) -> AclError {
            put(dims, || $of(desc, index, |end| IoDims::new(&end.name, &end.dims)))
        }

        #[unsafe(no_mangle)]
        extern "C" fn $data_type(desc: Handle, index: usize) -> i32 {
            attempt(|| $of(desc, index, type_number)).unwrap_or(UNDEFINED)
        }

        #[unsafe(no_mangle)]
        extern "C" fn $format(desc: Handle, index: usize) -> i32 {
            attempt(|| $of(desc, index, format_number)).unwrap_or(UNDEFINED)
        }

        #[unsafe(no_mangle)]
        extern "C" fn $name(desc: Handle, index: usize) -> *const c_char {
            attempt(|| $of(desc, index, |end| end.name.as_ptr())).unwrap_or(c"".as_ptr())
        }
    };
}

of_either_side!(of_input: aclmdlGetInputSizeByIndex, aclmdlGetInputDims, aclmdlGetInputDataType,
    aclmdlGetInputFormat, aclmdlGetInputNameByIndex);
of_either_side!(of_output: aclmdlGetOutputSizeByIndex, aclmdlGetOutputDims, aclmdlGetOutputDataType,
    aclmdlGetOutputFormat, aclmdlGetOutputNameByIndex);

#[unsafe(no_mangle)]
extern "C" fn aclmdlCreateDesc() -> Handle {
    DESCRIPTIONS.add(None)
}

#[unsafe(no_mangle)]
extern "C" fn aclmdlGetDesc(desc: Handle, id: u32) -> AclError {
    code(|| DESCRIPTIONS.with(desc, |described| Ok(described.replace(model(id)?))).map(drop))
}

#[unsafe(no_mangle)]
extern "C" fn aclmdlDestroyDesc(desc: Handle) -> AclError {
    code(|| DESCRIPTIONS.remove(desc).map(drop))
}

#[unsafe(no_mangle)]
extern "C" fn aclmdlGetNumInputs(desc: Handle) -> usize {
    or_null(|| Ok(inputs(&*described(desc)?).len()))
}

#[unsafe(no_mangle)]
extern "C" fn aclmdlGetNumOutputs(desc: Handle) -> usize {
    or_null(|| Ok(described(desc)?.interface.outputs.len()))
}

#[unsafe(no_mangle)]
extern "C" fn aclmdlGetCurOutputDims(
    desc: Handle,
    index: usize,
    dims: Option<&mut MaybeUninit<IoDims>>,
) -> AclError {
    put(dims, || {
        let model = described(desc)?;
        let name = &member(&model.interface.outputs, index, "output")?.name;
        Ok(locked(&model.current, |(_, outputs)| IoDims::new(name, &outputs[index])))
    })
}

#[unsafe(no_mangle)]
extern "C" fn aclmdlGetInputIndexByName(
    desc: Handle,
    name: Text,
    index: Option<&mut MaybeUninit<usize>>,
) -> AclError {
    put(index, || {
        let name = name.get("name")?;
        let found = inputs(&*described(desc)?)
            .iter()
            .position(|end| end.name.to_bytes() == name.as_bytes());
        found.ok_or_else(|| {
            AclError::InvalidParam.because(format!("the model has no input {name:?}"))
        })
    })
}
