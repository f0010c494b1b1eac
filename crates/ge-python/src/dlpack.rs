//! The one thing that NumPy cannot do for a DLPack tensor: take a type that it lacks.

#![allow(unsafe_code)]

use std::ffi::c_void;

use pyo3::ffi::{PyCapsule_GetPointer, PyCapsule_IsValid};
use pyo3::prelude::*;

/// The start of DLPack's `DLTensor`.
#[repr(C)]
struct TensorHead {
    data: *mut c_void,
    device: [i32; 2],
    rank: i32,
    type_code: u8,
    bits: u8,
}

/// The start of `DLManagedTensorVersioned`. The older `DLManagedTensor` starts with its tensor.
#[repr(C)]
struct VersionedHead {
    major_and_minor: [u32; 2],
    context_and_deleter: [*mut c_void; 2],
    flags: u64,
    tensor: TensorHead,
}

const UNSIGNED: u8 = 1;

/// If the tensor in a fresh capsule has one of the type `codes`, relabels it as unsigned integers
/// and returns the code that it had.
#[pyfunction]
fn relabel_dlpack(capsule: &Bound<'_, PyAny>, codes: Vec<u32>) -> Option<u8> {
    let contents = |name: &std::ffi::CStr| {
        let (capsule, name) = (capsule.as_ptr(), name.as_ptr());
        // SAFETY: the first call takes any object, and the second then gets a capsule of that name.
        unsafe {
            (PyCapsule_IsValid(capsule, name) != 0).then(|| PyCapsule_GetPointer(capsule, name))
        }
    };
    // SAFETY: a capsule of either name holds that structure, which is its consumer's until deleted.
    // Only another major version may lay it out differently.
    let tensor = unsafe {
        match contents(c"dltensor_versioned").map(|head| head.cast::<VersionedHead>()) {
            Some(head) if (*head).major_and_minor[0] == 1 => &mut (*head).tensor,
            _ => &mut *contents(c"dltensor")?.cast::<TensorHead>(),
        }
    };
    let is_foreign = codes.contains(&tensor.type_code.into());
    is_foreign.then(|| std::mem::replace(&mut tensor.type_code, UNSIGNED))
}

pub fn register(m: &Bound<'_, PyModule>) -> PyResult<()> {
    m.add_function(wrap_pyfunction!(relabel_dlpack, m)?)
}
