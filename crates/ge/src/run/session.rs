//! Graphs by number, and the variables that they share.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::path::Path;
use std::sync::{Arc, Mutex};

use ge_engine::{SaveHook, Variables, fork};
use ge_formats::checkpoint;

use crate::{Code, CompileOptions, CompiledGraph, Error, Graph, Result, Tensor, lock, misuse};

type SaveCallback = dyn Fn(u32, &BTreeMap<String, Tensor>) -> Result<()> + Send + Sync;

/// Holds graphs, and the variables that they share by name. A clone is another handle to it.
#[derive(Clone, Default)]
pub struct Session {
    graphs: Arc<Mutex<BTreeMap<u32, CompiledGraph>>>,
    variables: Arc<Variables>,
    on_save: Arc<Mutex<Option<Arc<SaveCallback>>>>,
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

    /// Writes every variable that has a value to a safetensors file, replacing any old one in one
    /// step. The values are those of one moment between two runs.
    pub fn save_variables(&self, path: impl AsRef<Path>) -> Result<()> {
        Ok(checkpoint::save(&self.variables.get(None)?, path.as_ref())?)
    }

    /// Sets all the variables that a safetensors file names, or none. Each must be one that a graph
    /// of the session has, and fit its declaration. Other variables stay as they are.
    pub fn load_variables(&self, path: impl AsRef<Path>) -> Result<()> {
        let values = checkpoint::load(path.as_ref())?;
        let values: Vec<_> = values.iter().map(|(name, value)| (name.as_str(), value)).collect();
        Ok(self.variables.restore(&values)?)
    }

    /// Sets the function that is given the graph's id and the tensors of each `Save` by name, at the
    /// end of a run that has succeeded. As in GE, its error is only logged, unless it is
    /// [`Code::Interrupted`]. A graph that was compiled for the session, and not added, has the id 0.
    pub fn on_save(
        &self,
        callback: impl Fn(u32, &BTreeMap<String, Tensor>) -> Result<()> + Send + Sync + 'static,
    ) {
        fork::deferred(|| lock(&self.on_save).replace(Arc::new(callback)));
    }

    pub(super) fn save_hook(&self, graph_id: u32) -> SaveHook {
        let on_save = self.on_save.clone();
        Box::new(move |tensors| {
            let Some(callback) = fork::deferred(|| lock(&on_save).clone()) else { return Ok(()) };
            for problem in callback(graph_id, tensors).err().into_iter().flat_map(|all| all.0) {
                if problem.code == Code::Interrupted {
                    return Err(problem);
                }
                tracing::error!("the callback for Save has failed: {problem}");
            }
            Ok(())
        })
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
        Self { variables, ..Self::default() }
    }

    pub(super) fn variables(&self) -> Arc<Variables> {
        self.variables.clone()
    }
}

fn missing(graph_id: u32) -> Error {
    misuse(format!("the session has no graph {graph_id}"))
}
