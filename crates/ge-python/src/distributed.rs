//! The engine's communicator, over `ge._mpi.launch.Launch`.

#![allow(unsafe_code)]

use ge::{Code, Diagnostic, Tensor};
use ge_engine::collective::{self, Communicator, Exchange, Transfer};
use ge_ir::limits::MAX_ALLOCATION;
use pyo3::prelude::*;
use pyo3::types::{IntoPyDict, PyDict};

use crate::error::GeError;

/// Bytes that NumPy can view in place. Each view keeps this object, and so the bytes, alive.
#[pyclass(module = "ge._native")]
struct ExchangeBuffer {
    /// What is sent, or else room in `received` for `length` bytes.
    sent: Option<Tensor>,
    received: Vec<u8>,
    length: usize,
}

#[pymethods]
impl ExchangeBuffer {
    #[getter(__array_interface__)]
    fn array_interface<'py>(&mut self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        let start = self
            .sent
            .as_ref()
            .map_or(self.received.as_mut_ptr().cast_const(), |x| x.bytes().as_ptr());
        let interface = [("typestr", "|u1")].into_py_dict(py)?;
        interface.set_item("version", 3)?;
        interface.set_item("shape", (self.length,))?;
        interface.set_item("data", (start.expose_provenance(), self.sent.is_some()))?;
        Ok(interface)
    }
}

struct Job(Py<PyAny>);

impl Job {
    fn call<T>(&self, work: impl FnOnce(&Bound<'_, PyAny>) -> PyResult<T>) -> ge_ir::Result<T> {
        crate::gil::attach(|py| {
            work(self.0.bind(py)).map_err(|error| {
                let problem = Diagnostic::new(Code::Collective, error.value(py).to_string());
                if error.is_instance_of::<GeError>(py) {
                    problem
                } else {
                    problem.with_cause(error)
                }
            })
        })
    }
}

impl Communicator for Job {
    fn size(&self, group: &str) -> ge_ir::Result<usize> {
        self.call(|job| job.call_method1("group", (group,))?.getattr("size")?.extract())
    }

    fn agree(&self, group: &str, call: &str) -> ge_ir::Result<()> {
        self.call(|job| {
            job.call_method1("group", (group,))?.call_method1("agree", (call,)).map(drop)
        })
    }

    fn transfer(&self, transfer: &Transfer) -> ge_ir::Result<Tensor> {
        let Transfer { group, exchange, sent, shape, runs } = transfer;
        let length = shape.iter().product::<usize>() * sent.data_type().size();
        let mut received = Vec::new();
        if length > MAX_ALLOCATION || received.try_reserve_exact(length).is_err() {
            return Err(Diagnostic::out_of_memory(length));
        }
        let bytes = self.call(|job| {
            let py = job.py();
            let x = ExchangeBuffer {
                sent: Some((*sent).clone()),
                received: Vec::new(),
                length: sent.bytes().len(),
            };
            let y = Bound::new(py, ExchangeBuffer { sent: None, received, length })?;
            let (data_type, group) =
                (sent.data_type().api_number(), job.call_method1("group", (group,))?);
            let x = job.call_method1("view", (x, data_type, sent.shape()))?;
            let view = job.call_method1("view", (&y, data_type, shape))?;
            let name = |how| format!("{how:?}").to_lowercase();
            let keeps_sent = match exchange {
                Exchange::AllReduce(how) => group.call_method1("all_reduce", (x, view, name(how))),
                Exchange::ReduceScatter(how) => {
                    group.call_method1("reduce_scatter", (x, view, name(how)))
                }
                Exchange::AllGather => group.call_method1("all_gather", (x, view)),
                Exchange::Broadcast { root } => group.call_method1("broadcast", (x, view, root)),
                Exchange::AllToAll => group.call_method1("all_to_all", (x, view)),
                Exchange::AllToAllV => group.call_method1("all_to_all_v", (x, view, runs)),
                Exchange::Send { to, tag } => group.call_method1("send", (x, to, tag)),
                Exchange::Receive { from, tag, .. } => {
                    group.call_method1("receive", (view, from, tag))
                }
            }?;
            if keeps_sent.is_truthy()? {
                return Ok(sent.bytes().clone());
            }
            // SAFETY: `y` is a live object.
            let is_still_viewed = unsafe { pyo3::ffi::Py_REFCNT(y.as_ptr()) } > 1;
            let received = &mut y.borrow_mut().received;
            // SAFETY: the room was reserved above, and the method has filled it.
            unsafe { received.set_len(length) };
            Ok(if is_still_viewed { received.clone() } else { std::mem::take(received) }.into())
        })?;
        Tensor::from_bytes(sent.data_type(), shape, bytes)
    }
}

#[pyfunction]
fn join_job(job: Py<PyAny>, ranks_on_these_cores: usize) {
    collective::join(Box::new(Job(job)), ranks_on_these_cores);
}

#[pyfunction]
fn share_processors(ranks: usize) {
    ge_kernels::pool::share_processors(ranks);
}

#[pyfunction]
fn add_lone_group(name: &str) {
    collective::add_lone_group(name);
}

#[pyfunction]
fn default_threads() -> usize {
    ge_kernels::pool::default_threads()
}

pub fn register(m: &Bound<'_, PyModule>) -> PyResult<()> {
    m.add_function(wrap_pyfunction!(join_job, m)?)?;
    m.add_function(wrap_pyfunction!(share_processors, m)?)?;
    m.add_function(wrap_pyfunction!(add_lone_group, m)?)?;
    m.add_function(wrap_pyfunction!(default_threads, m)?)
}
