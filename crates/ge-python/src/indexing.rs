//! What stands between the brackets of `tensor[...]`.

use ge::Code;
use ge::es::{Index, TensorHolder};
use pyo3::exceptions::{PyIndexError, PyOverflowError};
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::{PyBool, PySlice, PyTuple};

use crate::error::{Error, Result, catch_panic};

pub fn indexed(tensor: &TensorHolder, key: &Bound<'_, PyAny>) -> Result<TensorHolder> {
    let entries = match key.cast::<PyTuple>() {
        Ok(tuple) => tuple.iter().map(|item| entry(&item)).collect::<Result<_>>()?,
        Err(_) => vec![entry(key)?],
    };
    catch_panic(|| tensor.slice(&entries)).map_err(|error| match &error.0[..] {
        [only] if only.code == Code::IndexOutOfRange && only.origin.is_none() => {
            PyIndexError::new_err(only.message.clone()).into()
        }
        _ => error.into(),
    })
}

fn entry(item: &Bound<'_, PyAny>) -> Result<Index> {
    let py = item.py();
    if item.is_none() {
        return Ok(Index::NewAxis);
    } else if item.is(py.Ellipsis()) {
        return Ok(Index::Ellipsis);
    } else if !item.is_instance_of::<PySlice>() {
        // To NumPy a bool is a mask, not a position.
        let position = integer(item).filter(|_| !item.is_instance_of::<PyBool>());
        let wanted = "an integer, a slice, `None` or `...` (`GatherV2` takes a list or a tensor \
                      of positions, and `MaskedSelect` a mask)";
        return position.map(Index::At).ok_or_else(|| Error::expected("an index", wanted, item));
    }
    let part = |name| {
        let part = item.getattr(name)?;
        let wanted = "an integer or `None` (`StridedSlice` takes tensors)";
        match integer(&part) {
            None if !part.is_none() => Err(Error::expected("each part of a slice", wanted, &part)),
            number => Ok(number),
        }
    };
    let (start, end) = (part(intern!(py, "start"))?, part(intern!(py, "stop"))?);
    Ok(Index::Range { start, end, step: part(intern!(py, "step"))?.unwrap_or(1) })
}

/// One that int64 cannot hold is beyond every axis, as is the nearest that it can.
fn integer(object: &Bound<'_, PyAny>) -> Option<i64> {
    match object.extract::<i64>() {
        Err(error) if error.is_instance_of::<PyOverflowError>(object.py()) => {
            Some(if object.lt(0).ok()? { -i64::MAX } else { i64::MAX })
        }
        other => other.ok(),
    }
}
