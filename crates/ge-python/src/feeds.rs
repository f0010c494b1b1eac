//! Python values as the inputs of a run.

#![allow(unsafe_code)]

use ge::{Code, DataType, Diagnostic, Tensor};
use numpy::PyUntypedArray;
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::PyString;
use smallvec::SmallVec;

use crate::arrays::{self, Array};
use crate::classes::{self, Import};
use crate::error::{Error, Result};
use crate::operands;

static AS_ARRAY: Import = Import::new("ge.graph._dlpack", "as_array");
static NUMPY_SCALAR: Import = Import::new("numpy", "generic");

pub type Values<'py> = SmallVec<[Bound<'py, PyAny>; 4]>;

struct FeedSpec {
    name: String,
    data_type: DataType,
    is_written: bool,
}

/// A graph's inputs, in index order.
pub struct FeedSpecs(Vec<FeedSpec>);

fn bad_feed(message: String) -> Error {
    Diagnostic::new(Code::BadFeed, message).into()
}

impl FeedSpecs {
    pub fn of(graph: &ge_ir::Graph) -> Self {
        let input = |node: &ge_ir::Node| {
            let desc = node.outputs().first().and_then(|port| port.desc.as_deref());
            let data_type = desc.map_or(DataType::Undefined, |desc| desc.data_type);
            FeedSpec {
                name: node.name().to_string(),
                data_type,
                is_written: node.op_type == "RefData",
            }
        };
        Self(graph.inputs().into_iter().map(|id| input(&graph[id])).collect())
    }

    /// The values by position, followed by those that the mapping `named` has for the other inputs.
    pub fn arrange<'py>(
        &self,
        mut values: Values<'py>,
        named: &Bound<'py, PyAny>,
    ) -> Result<Values<'py>> {
        let keys = named.call_method0(intern!(named.py(), "keys"));
        let keys = keys.map_err(|_| Error::expected("the feeds", "a dict", named))?;
        let (before, mut missing) = (values.len().min(self.0.len()), Vec::new());
        for input in &self.0[before..] {
            let name = PyString::new(named.py(), &input.name);
            match named.contains(&name)? {
                true => values.push(named.get_item(name)?),
                false => missing.push(input.name.as_str()),
            }
        }
        if named.len()? + missing.len() != self.0.len() - before {
            let names: Vec<_> = self.0.iter().map(|input| &input.name).collect();
            for key in keys.try_iter()? {
                let key = key?.to_string();
                match names.iter().position(|&name| *name == key) {
                    None => {
                        return Err(bad_feed(format!(
                            "there is no input {key:?}: the inputs are {names:?}"
                        )));
                    }
                    Some(i) if i < before => {
                        return Err(bad_feed(format!("input {key:?} is fed twice")));
                    }
                    Some(_) => {}
                }
            }
        }
        if !missing.is_empty() {
            return Err(bad_feed(format!("these inputs are not fed: {missing:?}")));
        }
        Ok(values)
    }

    /// Arrays are read where they lie, if they are plain. The engine checks count, types and shapes.
    pub fn feed<'py>(&self, values: &[Bound<'py, PyAny>]) -> Result<Feeds<'py>> {
        let mut feeds = Feeds { tensors: SmallVec::new(), targets: Vec::new() };
        for (position, value) in values.iter().enumerate() {
            let Some(input) = self.0.get(position) else {
                feeds.tensors.push(Tensor::scalar(0u8));
                continue;
            };
            let named = |error: Error| error.within(value.py(), &format!("input {:?}", input.name));
            let tensor = if input.is_written {
                let array = input.target(value)?;
                feeds.targets.push((position, array.clone()));
                arrays::lend_for_writing(&array)
            } else {
                tensor(value, input.data_type)
            };
            feeds.tensors.push(tensor.map_err(named)?);
        }
        for &(position, _) in &feeds.targets {
            let overlaps = |other: &usize| {
                let [a, b] = [position, *other].map(|i| feeds.tensors[i].bytes().as_ptr_range());
                *other != position && a.start.max(b.start) < a.end.min(b.end)
            };
            if let Some(other) = (0..values.len().min(self.0.len())).find(overlaps) {
                let (name, other) = (&self.0[position].name, &self.0[other].name);
                let rule = "is written in place, so its memory must be fed once";
                return Err(bad_feed(format!("RefData {name:?} {rule}, but {other:?} shares it")));
            }
        }
        Ok(feeds)
    }
}

impl FeedSpec {
    /// The array that a `RefData` is written to.
    fn target<'py>(&self, value: &Bound<'py, PyAny>) -> Result<Array<'py>> {
        let fault = match storage(value)?.cast_into::<PyUntypedArray>() {
            Err(_) => "an array or a Tensor",
            Ok(array) if !arrays::is_writable(&array) => "writable",
            Ok(array) if !arrays::is_plain(&array) => "contiguous, aligned and native-endian",
            Ok(array) => return Ok(array),
        };
        Err(bad_feed(format!(
            "RefData {:?} is written in place, so its feed must be {fault}",
            self.name
        )))
    }
}

/// The array inside a `Tensor` or over another library's tensor, and anything else as it is.
fn storage<'py>(value: &Bound<'py, PyAny>) -> Result<Bound<'py, PyAny>> {
    let py = value.py();
    Ok(if value.is_instance_of::<PyUntypedArray>() {
        value.clone()
    } else if classes::TENSOR.is_class_of(value)? {
        value.call_method0(intern!(py, "numpy"))?
    } else if value.hasattr(intern!(py, "__dlpack__"))? {
        AS_ARRAY.get(py)?.call1((value,))?
    } else {
        value.clone()
    })
}

/// An array keeps its type, and numbers take `data_type`. The tensor must not outlast the call.
pub fn tensor(value: &Bound<'_, PyAny>, data_type: DataType) -> Result<Tensor> {
    let declared = Some(data_type).filter(|&data_type| data_type != DataType::Undefined);
    if value.is_instance_of::<PyUntypedArray>() {
        arrays::lend(value)
    } else if operands::is_untyped(value) {
        operands::tensor(value, declared)
    } else if declared.is_some() && NUMPY_SCALAR.is_class_of(value)? {
        Ok(operands::literal(value)?.to_tensor(data_type)?)
    } else if operands::is_array_like(value)? {
        arrays::lend(&storage(value)?)
    } else {
        Err(Error::expected("a feed", "an array, a Tensor, a number or a list", value))
    }
}

/// The inputs of one run.
pub struct Feeds<'py> {
    pub tensors: SmallVec<[Tensor; 4]>,
    /// The array behind each `RefData`, with its position.
    targets: Vec<(usize, Array<'py>)>,
}

impl Feeds<'_> {
    /// Copies each `RefData` that the run replaced into its array. No result may still be a view of one.
    pub fn write_back(&mut self) -> Result<()> {
        let mut changes = Vec::new();
        for (position, array) in &self.targets {
            let (new, old) = (&self.tensors[*position], arrays::lend(array)?);
            if new.bytes().as_ptr() == old.bytes().as_ptr() && new.shape() == old.shape() {
                continue;
            } else if (new.data_type(), new.shape()) != (old.data_type(), old.shape()) {
                let (old, new) = (old.desc(), new.desc());
                return Err(bad_feed(format!(
                    "a RefData that was fed {old} cannot take {new} in place"
                )));
            }
            // The new value may be another feed, which is about to be overwritten too.
            let is_own = new.bytes().is_unique();
            changes.push((array, if is_own { new.clone() } else { arrays::copied(new)? }));
        }
        self.tensors.clear();
        for (array, new) in changes {
            // SAFETY: the array is plain and writable, and `new` is in other memory.
            unsafe { (*arrays::memory(array)).copy_from_slice(new.bytes()) };
        }
        Ok(())
    }
}
