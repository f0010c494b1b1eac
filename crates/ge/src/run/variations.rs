//! The other graphs that an imported model stands for, each compiled when a run first needs it.

use std::collections::VecDeque;
use std::sync::{Mutex, OnceLock, PoisonError};

use ge_engine::fork;
use ge_formats::onnx::marks::{self, SharedName};

use super::{CompileOptions, CompiledGraph};
use crate::{Result, Tensor};

/// The most sets of optional inputs that stay compiled. Each has its own packed weights.
const MOST_KEPT: usize = 4;

pub(super) struct Variations {
    options: CompileOptions,
    /// Each with the graph in which its axes may differ.
    shared_names: Vec<(SharedName, OnceLock<CompiledGraph>)>,
    pub optional_inputs: Vec<String>,
    /// Newest first.
    fed: Mutex<VecDeque<(Vec<String>, CompiledGraph)>>,
}

impl Variations {
    pub fn new(graph: &ge_ir::Graph, options: CompileOptions) -> Self {
        let shared_names =
            SharedName::all_in(graph).into_iter().map(|name| (name, OnceLock::new()));
        let optional_inputs = marks::optional_inputs(graph).map(ToString::to_string).collect();
        Self {
            options,
            shared_names: shared_names.collect(),
            optional_inputs,
            fed: Mutex::default(),
        }
    }

    fn compile(&self, own: &CompiledGraph, graph: ge_ir::Graph) -> Result<CompiledGraph> {
        fork::deferred(|| self.options.clone().session(&own.session()).prepare(&graph.into(), 0))
    }

    /// The graph to run in the place of `own`, if axes that share a name differ in `feeds`.
    pub fn for_lengths(
        &self,
        own: &CompiledGraph,
        feeds: &[Tensor],
    ) -> Result<Option<&CompiledGraph>> {
        let length = |&(input, axis): &(usize, usize)| feeds.get(input)?.shape().get(axis);
        let differ = |name: &SharedName| {
            name.axes.windows(2).any(|pair| length(&pair[0]) != length(&pair[1]))
        };
        let Some((name, parted)) = self.shared_names.iter().find(|(name, _)| differ(name)) else {
            return Ok(None);
        };
        if parted.get().is_none() {
            let mut graph = own.ir().clone();
            name.part(&mut graph);
            _ = parted.set(self.compile(own, graph)?);
        }
        Ok(parted.get())
    }

    pub fn feeding(&self, own: &CompiledGraph, names: &[&str]) -> Result<CompiledGraph> {
        let kept = || self.fed.lock().unwrap_or_else(PoisonError::into_inner);
        let find = || kept().iter().find(|(fed, _)| fed == names).map(|(_, graph)| graph.clone());
        if let Some(found) = fork::deferred(find) {
            return Ok(found);
        }
        let compiled = self.compile(own, marks::feeding(own.ir(), names)?)?;
        fork::deferred(|| {
            let mut kept = kept();
            kept.truncate(MOST_KEPT - 1);
            kept.push_front((names.iter().map(ToString::to_string).collect(), compiled.clone()));
        });
        Ok(compiled)
    }
}
