//! Running a graph: segment by segment, with calls, loops and writes to variables in between.

mod backup;
mod calls;
mod feeds;
mod interrupts;
mod repeated;
mod routine;
mod run;
mod stacking;
mod state;
mod updates;
mod variables;

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use ge_ir::{Code, Diagnostic, Graph, Node, Outlet, Result, SmolStr, Tensor};
use ge_kernels::{Isa, pool};
use ge_prim::{Lower, Memory, Schedule};
use rustc_hash::FxHashMap;

use crate::plan::{Cache, Plan, Step};
use routine::Routine;
use run::Run;
use state::RunState;
use variables::Access;
pub use variables::Variables;

/// How a graph is compiled.
pub struct Options {
    /// The most threads that a run uses; all that the process may use if none.
    pub threads: Option<usize>,
    /// Without it, the reference evaluator runs the primitives as they were lowered.
    pub optimize: bool,
    /// Whether every node runs alone, so that [`Hooks::observer`] sees each output.
    pub stepwise: bool,
    pub on_plan: Option<PlanHook>,
    pub on_save: Option<SaveHook>,
}

/// Sees each segment that computes or that ends the graph, with its plan if it has one.
pub type PlanHook = Box<dyn Fn(&ge_prim::Segment, Option<&Plan>) + Send + Sync>;
/// Is given the tensors of each `Save` by name, once the run has succeeded and left the variables.
pub type SaveHook = Box<dyn Fn(&BTreeMap<String, Tensor>) -> Result<()> + Send + Sync>;
/// Is told what each step of a plan took, as it ends.
pub type StepTimer<'a> = &'a mut dyn FnMut(&Step, Duration);
/// Sees, and may replace, an output of a node, given with its position. An error ends the run.
pub type Observer<'a> = &'a mut dyn FnMut(&Node, usize, &mut Tensor) -> Result<()>;

impl Default for Options {
    fn default() -> Self {
        Self { threads: None, optimize: true, stepwise: false, on_plan: None, on_save: None }
    }
}

/// What the caller of one run wants to hear of.
#[derive(Default)]
pub struct Hooks<'a> {
    /// Asked on the calling thread, about 20 times a second, between steps.
    pub is_interrupted: Option<&'a dyn Fn() -> bool>,
    pub timer: Option<StepTimer<'a>>,
    /// Only with [`Options::stepwise`].
    pub observer: Option<Observer<'a>>,
    /// Whether the caller copies each result and new `RefData` value that shares its memory. A run
    /// that writes then does so itself, since running out of memory must undo the writes.
    pub copies_shared_tensors: bool,
}

/// A graph that compiles as it runs. Any number of threads may run it at once.
pub struct Executable {
    top: Routine,
    operators: Arc<dyn Lower>,
    options: Options,
    cache: Arc<Cache>,
    variables: Arc<Variables>,
    access: Access,
    /// How many keys each random node has drawn.
    draws: Mutex<FxHashMap<SmolStr, u64>>,
    memories: Mutex<FxHashMap<SmolStr, Memory>>,
}

impl Executable {
    /// Declares the graph's variables in `variables`. Nothing is lowered until the first run.
    pub fn new(
        graph: Arc<Graph>,
        results: Vec<Outlet>,
        operators: Arc<dyn Lower>,
        variables: Arc<Variables>,
        options: Options,
    ) -> Result<Self> {
        Isa::cap().map_err(|message| Diagnostic::new(Code::InvalidArgument, message))?;
        if options.threads == Some(0) {
            return Err(Diagnostic::new(Code::InvalidArgument, "`threads` must be at least 1"));
        }
        let schedule = Schedule::new(&graph, results, &*operators)?;
        let access = variables.declare(&graph, &*operators)?;
        let top = Routine::outermost(graph, schedule);
        Ok(Self {
            top,
            operators,
            options,
            cache: Arc::default(),
            variables,
            access,
            draws: Mutex::default(),
            memories: Mutex::default(),
        })
    }

    pub fn graph(&self) -> &Graph {
        self.top.graph()
    }

    pub fn results(&self) -> &[Outlet] {
        &self.top.schedule.results
    }

    pub fn variables(&self) -> &Arc<Variables> {
        &self.variables
    }

    /// A `RefData` feed that the graph writes is updated where it lies, if nothing else holds its
    /// memory, or else replaced. A run that fails leaves feeds and variables as they were.
    ///
    /// A result owns its memory if its bytes are unique; otherwise it shares them with a feed, a
    /// constant, a variable or another result. Nothing keeps a feed's memory after the call.
    pub fn run(&self, feeds: &mut [Tensor], hooks: Hooks) -> Result<Vec<Tensor>> {
        self.top.signature.check_count(self.graph(), feeds.len())?;
        let (results, saves) = self.top.signature.with_scalars(feeds, |feeds| {
            self.variables.in_turn(self.access, || {
                self.cache.count_run();
                let state = RunState::new(&self.variables, self.access, feeds);
                let mut run = Run::new(self, state, hooks);
                let results = match self.options.threads {
                    Some(threads) => pool::with_threads(threads, || run.complete()),
                    None => run.complete(),
                };
                Ok((results?, run.saves))
            })
        })?;
        if let Some(on_save) = &self.options.on_save {
            saves.iter().try_for_each(on_save)?;
        }
        Ok(results)
    }
}
