//! One graph, ready to run.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use ge_engine::{Executable, Hooks, Options, fork};
use ge_ir::Diagnostics;

use super::structured;
use super::variations::Variations;
use crate::operators::Operators;
use crate::{Code, Graph, Result, Session, Tensor, dump};

/// At least what it takes to list and to name one output.
const BYTES_AN_OUTPUT: usize = 160;

/// Compiles a snapshot of the graph, with a session of its own.
///
/// ```
/// use ge::es::{GraphBuilder, InputSpec};
/// use ge::Tensor;
///
/// let builder = GraphBuilder::new("double");
/// let x = builder.create_input(0, InputSpec::default())?;
/// builder.set_graph_output(&(&x + &x)?, 0)?;
/// let double = ge::compile(&builder.build_and_reset()?)?;
/// assert_eq!(double.run(&[Tensor::vector(vec![1f32, 2.0])])?, [Tensor::vector(vec![2f32, 4.0])]);
/// # Ok::<(), ge::Error>(())
/// ```
pub fn compile(graph: &Graph) -> Result<CompiledGraph> {
    CompileOptions::new().compile(graph)
}

/// The choices with which a graph is compiled.
#[derive(Clone, Default)]
#[must_use]
pub struct CompileOptions {
    threads: Option<usize>,
    unoptimized: bool,
    stepwise: bool,
    outputs: Option<Vec<String>>,
    session: Option<Session>,
}

impl CompileOptions {
    /// The defaults.
    pub fn new() -> Self {
        Self::default()
    }

    /// The most threads that a run uses. By default, all that the process may use.
    pub fn threads(self, threads: usize) -> Self {
        Self { threads: Some(threads), ..self }
    }

    /// With `false`, the plain and slow reference evaluator runs the graph.
    pub fn optimize(self, optimize: bool) -> Self {
        Self { unoptimized: !optimize, ..self }
    }

    /// The tensors to return in place of the graph's outputs, each as `"node:0"`, `"node"` or its
    /// name in ONNX.
    pub fn outputs(self, names: impl IntoIterator<Item: Into<String>>) -> Self {
        Self { outputs: Some(names.into_iter().map(Into::into).collect()), ..self }
    }

    /// The session whose variables the graph uses.
    pub fn session(self, session: &Session) -> Self {
        Self { session: Some(session.clone()), ..self }
    }

    /// Runs every node alone, for [`Hooks::observer`].
    #[doc(hidden)]
    pub fn stepwise(self) -> Self {
        Self { stepwise: true, ..self }
    }

    /// Compiles a snapshot of the graph. The error lists every problem that shows without a run.
    pub fn compile(&self, graph: &Graph) -> Result<CompiledGraph> {
        let compiled = fork::deferred(|| self.prepare(graph, 0))?;
        compiled.check_once()?;
        Ok(compiled)
    }

    pub(super) fn prepare(&self, graph: &Graph, graph_id: u32) -> Result<CompiledGraph> {
        crate::log::init();
        let graph = graph.ir();
        let outputs: usize = graph.nodes().map(|(_, node)| node.outputs().len()).sum();
        ge_ir::require_memory(outputs * BYTES_AN_OUTPUT)?;
        dump::stage(&graph, dump::SUBMITTED, graph_id);
        // Every variant would otherwise read them again. One that fails is reported if it is needed.
        let embedded = match ge_formats::embed_readable_files(&graph) {
            Cow::Owned(embedded) => Some(Arc::new(embedded)),
            Cow::Borrowed(_) => None,
        };
        let graph = structured(embedded.unwrap_or(graph))?;
        let results = match &self.outputs {
            Some(names) => ge_formats::onnx::marks::find_tensors(&graph, names)?,
            None => graph.results(),
        };
        let input_names =
            graph.inputs().into_iter().map(|id| graph[id].name().to_string()).collect();
        let is_ref_data =
            graph.inputs().into_iter().map(|id| graph[id].op_type == "RefData").collect();
        let output_names = results.iter().map(|&result| graph.tensor_name(result)).collect();
        let variables = self.session.as_ref().map(Session::variables).unwrap_or_default();
        let options = Options {
            threads: self.threads,
            optimize: !self.unoptimized,
            stepwise: self.stepwise,
            on_plan: dump::plan_hook(graph.name.clone(), graph_id).filter(|_| !self.stepwise),
            on_save: self.session.as_ref().map(|session| session.save_hook(graph_id)),
        };
        // A session holds its graphs, so they must not hold it.
        let variations = Variations::new(&graph, Self { session: None, ..self.clone() });
        let executable = Executable::new(graph, results, Arc::new(Operators), variables, options)?;
        Ok(CompiledGraph(Arc::new(Compiled {
            executable,
            variations,
            input_names,
            output_names,
            is_ref_data,
            is_checked: false.into(),
        })))
    }
}

struct Compiled {
    executable: Executable,
    variations: Variations,
    input_names: Vec<String>,
    output_names: Vec<String>,
    is_ref_data: Vec<bool>,
    is_checked: AtomicBool,
}

/// A graph that any number of threads can run. Its code is made at the first run, and serves
/// inputs of other lengths too. A clone is another handle to the same graph.
#[derive(Clone)]
pub struct CompiledGraph(Arc<Compiled>);

impl CompiledGraph {
    /// Runs the graph on one tensor for each input, in index order. What it writes to a `RefData`
    /// input is seen only with [`run_in_place`](Self::run_in_place).
    pub fn run(&self, inputs: &[Tensor]) -> Result<Vec<Tensor>> {
        self.run_in_place(&mut inputs.to_vec())
    }

    /// As [`run`](Self::run), and each `RefData` input takes its new value unless the run fails. A
    /// scatter writes into the tensor's own memory, if no clone shares that.
    ///
    /// ```
    /// use ge::es::{GraphBuilder, InputSpec, InputType, all::ScatterUpdate};
    /// use ge::Tensor;
    ///
    /// let builder = GraphBuilder::new("write");
    /// let cache = builder.create_input(0, InputSpec::default().input_type(InputType::RefData))?;
    /// builder.set_graph_output(&ScatterUpdate(&cache, [3], [9f32]).build()?, 0)?;
    /// let write = ge::compile(&builder.build_and_reset()?)?;
    ///
    /// let mut inputs = [Tensor::vector(vec![0f32; 1000])];
    /// let address = inputs[0].bytes().as_ptr();
    /// write.run_in_place(&mut inputs)?;
    /// assert_eq!((inputs[0].values::<f32>().unwrap()[3], inputs[0].bytes().as_ptr()), (9.0, address));
    /// # Ok::<(), ge::Error>(())
    /// ```
    pub fn run_in_place(&self, inputs: &mut [Tensor]) -> Result<Vec<Tensor>> {
        self.run_with_hooks(inputs, Hooks::default())
    }

    #[doc(hidden)]
    pub fn run_with_hooks(&self, inputs: &mut [Tensor], hooks: Hooks) -> Result<Vec<Tensor>> {
        if let Some(other) = self.0.variations.for_lengths(self, inputs)? {
            return other.run_with_hooks(inputs, hooks);
        }
        self.check_once()?;
        Ok(self.0.executable.run(inputs, hooks)?)
    }

    /// The inputs of an ONNX model that have an initializer. They are constants unless they are fed.
    pub fn optional_input_names(&self) -> &[String] {
        &self.0.variations.optional_inputs
    }

    /// This graph with those of its [optional inputs](Self::optional_input_names) after the others.
    pub fn feeding(&self, names: &[&str]) -> Result<Self> {
        self.0.variations.feeding(self, names)
    }

    /// The snapshot that was compiled.
    #[doc(hidden)]
    pub fn ir(&self) -> &ge_ir::Graph {
        self.0.executable.graph()
    }

    /// The names of the input nodes, in index order.
    pub fn input_names(&self) -> &[String] {
        &self.0.input_names
    }

    /// Whether there is an input of that index which a run may write.
    #[doc(hidden)]
    pub fn is_ref_data(&self, index: usize) -> bool {
        self.0.is_ref_data.get(index) == Some(&true)
    }

    /// The names of the results, each as `"node:0"`.
    pub fn output_names(&self) -> &[String] {
        &self.0.output_names
    }

    /// A session that has this graph's variables, and no graphs.
    #[doc(hidden)]
    pub fn session(&self) -> Session {
        Session::over(self.0.executable.variables().clone())
    }

    /// As [`Session::get_variables`], for this graph's session.
    pub fn get_variables(&self, names: Option<&[&str]>) -> Result<BTreeMap<String, Tensor>> {
        Ok(self.0.executable.variables().get(names)?)
    }

    /// As [`Session::set_variables`], for this graph's session.
    pub fn set_variables(&self, values: &[(&str, &Tensor)]) -> Result<()> {
        Ok(self.0.executable.variables().set(values)?)
    }

    /// As [`Session::save_variables`], for this graph's session.
    pub fn save_variables(&self, path: impl AsRef<Path>) -> Result<()> {
        self.session().save_variables(path)
    }

    /// As [`Session::load_variables`], for this graph's session.
    pub fn load_variables(&self, path: impl AsRef<Path>) -> Result<()> {
        self.session().load_variables(path)
    }

    fn check_once(&self) -> Result<()> {
        if !self.0.is_checked.load(Relaxed) {
            let Diagnostics(mut problems) = fork::deferred(|| {
                ge_prim::check(self.ir(), &Operators, Some(self.0.executable.results()))
            });
            // Another graph, or the program, may yet write the variable.
            problems.retain(|problem| problem.code != Code::Uninitialized);
            super::gaps::sum_up_gaps(self.ir(), &mut problems, ge_ir::Severity::Error);
            Diagnostics(problems)
                .into_result()?
                .iter()
                .for_each(|warning| tracing::warn!("{warning}"));
            self.0.is_checked.store(true, Relaxed);
        }
        Ok(())
    }
}
