//! Graphs by number, and the variables that they share.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::sync::{Arc, Mutex};

use ge_engine::{Variables, fork};

use crate::{CompileOptions, CompiledGraph, Error, Graph, Result, Tensor, lock, misuse};

/// Holds graphs, and the variables that they share by name. A clone is another handle to it.
#[derive(Clone, Default)]
pub struct Session {
    graphs: Arc<Mutex<BTreeMap<u32, CompiledGraph>>>,
    variables: Arc<Variables>,
}

impl Session {
    /// A session with no graphs and no variables.
    pub fn new() -> Self {
        Self::default()
    }

    /// Takes a snapshot of the graph. Its problems are reported when it first runs.
    pub fn add_graph(&self, graph_id: u32, graph: &Graph) -> Result<()> {
        let taken = || misuse(format!("the session already has a graph {graph_id}"));
        if self.with_graphs(|graphs| graphs.contains_key(&graph_id)) {
            return Err(taken());
        }
        let compiled =
            fork::deferred(|| CompileOptions::new().session(self).prepare(graph, graph_id))?;
        self.with_graphs(|graphs| match graphs.entry(graph_id) {
            Entry::Vacant(place) => {
                place.insert(compiled);
                Ok(())
            }
            Entry::Occupied(_) => Err(taken()),
        })
    }

    /// Forgets a graph. Its variables stay.
    pub fn remove_graph(&self, graph_id: u32) -> Result<()> {
        self.with_graphs(|graphs| graphs.remove(&graph_id))
            .map(drop)
            .ok_or_else(|| missing(graph_id))
    }

    /// Runs a graph on one tensor for each input, in index order.
    pub fn run_graph(&self, graph_id: u32, inputs: &[Tensor]) -> Result<Vec<Tensor>> {
        self.graph(graph_id)?.run(inputs)
    }

    /// The graph that was added under that number.
    pub fn graph(&self, graph_id: u32) -> Result<CompiledGraph> {
        self.with_graphs(|graphs| graphs.get(&graph_id).cloned()).ok_or_else(|| missing(graph_id))
    }

    /// The values of these variables or, with no names, of all that have one.
    pub fn get_variables(&self, names: Option<&[&str]>) -> Result<BTreeMap<String, Tensor>> {
        Ok(self.variables.get(names)?)
    }

    /// Sets all the variables, or none. Each value must fit its variable's declaration, and a name
    /// must be one that a graph of the session has, unless no graph has any variables yet.
    pub fn set_variables(&self, values: &[(&str, &Tensor)]) -> Result<()> {
        Ok(self.variables.set(values)?)
    }

    /// The type that a variable is declared with or, failing that, has now.
    #[doc(hidden)]
    pub fn variable_type(&self, name: &str) -> Result<Option<ge_ir::DataType>> {
        Ok(self.variables.data_type(name)?)
    }

    fn with_graphs<T>(&self, work: impl FnOnce(&mut BTreeMap<u32, CompiledGraph>) -> T) -> T {
        fork::deferred(|| work(&mut lock(&self.graphs)))
    }

    pub(super) fn over(variables: Arc<Variables>) -> Self {
        Self { graphs: Arc::default(), variables }
    }

    pub(super) fn variables(&self) -> Arc<Variables> {
        self.variables.clone()
    }
}

fn missing(graph_id: u32) -> Error {
    misuse(format!("the session has no graph {graph_id}"))
}
