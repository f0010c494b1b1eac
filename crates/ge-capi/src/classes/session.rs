//! A session of drafts, each of which is built when it first runs.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use ge::{CompiledGraph, DataType, Result, Session, Shape, Tensor, TensorDesc};
use ge_ir::NodeId;

use super::assembly::{Assembly, declare, declared};
use crate::error::invalid;
use crate::locked;

const RUN_MODE: &str = "ge.graphRunMode";

/// What `GEInitialize` has said, for the sessions that say nothing.
static TRAINS: AtomicBool = AtomicBool::new(false);

pub fn initialize(options: &BTreeMap<&str, &str>) {
    TRAINS.store(trains(options).unwrap_or(false), Relaxed);
}

fn trains(options: &BTreeMap<&str, &str>) -> Option<bool> {
    options.get(RUN_MODE).map(|mode| mode.trim() == "1")
}

struct Added {
    assembly: Assembly,
    inputs: Vec<NodeId>,
    has_functions: bool,
    /// The inputs' descriptors that it was last built for.
    built: Option<(Vec<TensorDesc>, CompiledGraph)>,
}

pub struct DraftSession {
    pub inner: Session,
    pub trains: bool,
    graphs: Mutex<BTreeMap<u32, Arc<Mutex<Added>>>>,
}

impl DraftSession {
    pub fn new(options: &BTreeMap<&str, &str>) -> Self {
        let trains = trains(options).unwrap_or(TRAINS.load(Relaxed));
        Self { inner: Session::new(), trains, graphs: Mutex::default() }
    }

    /// The inner session has the graph from now on, so that it knows the variables.
    pub fn add(&self, id: u32, assembly: Assembly) -> Result<()> {
        self.inner.add_graph(id, &assembly.graph.clone().into())?;
        let (inputs, has_functions) = (assembly.graph.inputs(), assembly.has_functions());
        let added = Added { assembly, inputs, has_functions, built: None };
        locked(&self.graphs, |graphs| graphs.insert(id, Arc::new(added.into())));
        Ok(())
    }

    pub fn remove(&self, id: u32) -> Result<()> {
        locked(&self.graphs, |graphs| graphs.remove(&id));
        self.inner.remove_graph(id)
    }

    pub fn is_built(&self, id: u32) -> bool {
        self.added(id).is_ok_and(|added| locked(&added, |added| added.built.is_some()))
    }

    pub fn graph_for(&self, id: u32, feeds: &[Tensor]) -> Result<CompiledGraph> {
        locked(&*self.added(id)?, |added| {
            let completed =
                |(&id, feed)| added.completed(declared(&added.assembly.graph[id]), feed);
            let descs: Vec<_> = added.inputs.iter().zip(feeds).map(completed).collect();
            if let Some((_, graph)) = added.built.as_ref().filter(|(built, _)| *built == descs) {
                return Ok(graph.clone());
            }
            let mut assembly = added.assembly.clone();
            for (&input, desc) in added.inputs.iter().zip(&descs) {
                declare(&mut assembly.graph[input], desc.clone());
            }
            let built = assembly.infer()?;
            // An earlier attempt that failed has left none to remove.
            let _ = self.inner.remove_graph(id);
            self.inner.add_graph(id, &built)?;
            let graph = self.inner.graph(id)?;
            added.built = Some((descs, graph.clone()));
            Ok(graph)
        })
    }

    fn added(&self, id: u32) -> Result<Arc<Mutex<Added>>> {
        locked(&self.graphs, |graphs| graphs.get(&id).cloned())
            .ok_or_else(|| invalid(format!("the session has no graph {id}")))
    }
}

impl Added {
    /// What an input leaves open comes from its feed. One graph serves any shape and type, so those
    /// are taken only where a program's function may ask for them.
    fn completed(&self, mut desc: TensorDesc, feed: &Tensor) -> TensorDesc {
        if desc.data_type == DataType::Undefined {
            desc.format = feed.format();
        }
        if self.has_functions && desc.data_type == DataType::Undefined {
            desc.data_type = feed.data_type();
        }
        if self.has_functions && desc.shape == Shape::Omitted {
            desc.shape = feed.desc().shape;
        }
        desc
    }
}
