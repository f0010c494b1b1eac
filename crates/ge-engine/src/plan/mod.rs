//! The optimising back end: from a pure program to kernel calls on planned memory.
//!
//! [`simplify`] rewrites the primitives, [`raise`] finds composites among them, [`select`] covers
//! them with fusions, [`schedule`] turns each into steps on strided views, and [`memory`] gives the steps' results their places. Every
//! size stays symbolic until [`Plan::run`] binds it. Each stage is linear in the program's size.

mod analysis;
mod cache;
mod constants;
mod forms;
mod frame;
mod layout;
mod loan;
mod memory;
mod narrow;
mod order;
mod patterns;
mod raise;
mod reorder;
mod run;
mod schedule;
mod select;
mod selection;
mod simplify;
mod steps;
#[cfg(test)]
mod tests;
mod view;

use std::fmt;
use std::sync::{Arc, Mutex};

use ge_ir::{Origin, Result};
use ge_prim::{Program, Type, ValueId};

use analysis::{Analysis, Folding};
pub use cache::Cache;
pub use forms::Forms;
use frame::StepKernel;
use loan::InPlaceWrite;
pub use loan::Loan;
pub(crate) use loan::Undo;
use memory::Memory;
use run::Binding;
pub use run::Caller;
pub(crate) use run::copy_of;
use schedule::Scheduler;
pub(crate) use selection::run_selection;
pub(crate) use steps::non_zero;
use view::{BufferId, View};

/// Where an operand of a step, or a result of a plan, comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Provenance {
    Input(usize),
    /// A value of [`Plan::program`] that was computed when the plan was made.
    Constant(ValueId),
    Step(StepResult),
}

/// One of the results of a step, both by number.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct StepResult {
    pub step: usize,
    pub result: usize,
}

/// An output that is the next value of an input, such as a variable. Both are numbers.
#[derive(Clone, Copy, Debug)]
pub struct Update {
    pub input: usize,
    pub output: usize,
}

/// One kernel call.
pub struct Step {
    /// What it does, such as `matmul+bias+gelu`.
    pub name: String,
    /// The user's nodes whose work it does. A failure is blamed on the last.
    pub origins: Vec<Arc<Origin>>,
    pub operands: Vec<Provenance>,
    /// Of each result.
    pub types: Vec<Type>,
    kernel: StepKernel,
    inputs: Vec<View>,
    /// It fills a buffer of its own.
    output: View,
    /// The buffers of its other results, if it has several.
    further: Vec<BufferId>,
    /// The buffer of an input whose place the result may take.
    overwrites: Option<BufferId>,
    /// What it then does there.
    change: InPlaceWrite,
    /// The results that may be written for good over an input of the plan, each with its number.
    replaces: Vec<(BufferId, usize)>,
}

impl Step {
    fn results(&self) -> impl Iterator<Item = BufferId> {
        std::iter::once(self.output.buffer).chain(self.further.iter().copied())
    }

    /// The buffers that it reads or writes.
    fn buffers(&self) -> impl Iterator<Item = BufferId> {
        self.inputs.iter().map(|input| input.buffer).chain(self.results())
    }
}

/// A program made ready to run, on any number of threads at once.
pub struct Plan {
    steps: Vec<Step>,
    memory: Memory,
    /// Those that no call is using.
    bindings: Mutex<Vec<Binding>>,
    cache: Arc<Cache>,
    /// Dropped after the steps: the cache knows their weights by the addresses of its constants.
    program: Program,
}

impl Plan {
    /// Plans that share `cache` share their packed weights and their working memory.
    pub fn new(program: &Program, cache: &Arc<Cache>) -> Result<Self> {
        Self::updating(program, cache, &[])
    }

    /// A plan that ends a run. Its last steps may make the `updates` in a way that cannot be undone:
    /// see [`Caller::before_commit`].
    pub fn updating(program: &Program, cache: &Arc<Cache>, updates: &[Update]) -> Result<Self> {
        let simplified = order::writes_last(raise::raise(simplify::simplify(program)));
        let plan = Self::of_simplified(simplified, cache, Folding::On, updates)?;
        tracing::debug!(
            "planned {} primitives as {} steps",
            program.values.len(),
            plan.steps.len()
        );
        Ok(plan)
    }

    fn of_simplified(
        program: Program,
        cache: &Arc<Cache>,
        folding: Folding,
        updates: &[Update],
    ) -> Result<Self> {
        let analysis = Analysis::new(&program, folding);
        let choices = order::updates_last(&analysis, select::select(&analysis), updates);
        let schedule = Scheduler::new(&analysis, cache).schedule(choices)?;
        let (steps, memory) = Memory::plan(&program, schedule);
        Ok(Self { steps, memory, bindings: Mutex::default(), cache: cache.clone(), program })
    }

    /// The same plan, sharing its working memory with no other.
    fn with_own_arenas(self) -> Self {
        Self { cache: Arc::default(), ..self }
    }

    /// The program after simplification.
    pub fn program(&self) -> &Program {
        &self.program
    }

    /// In the order in which they run.
    pub fn steps(&self) -> &[Step] {
        &self.steps
    }

    /// The inputs that the plan could make use of a [`Loan`] of.
    pub fn donors(&self) -> impl Iterator<Item = usize> {
        self.memory.allocations.iter().filter_map(|allocation| Some(allocation.donor?.input))
    }

    /// The source of each output.
    pub fn results(&self) -> impl Iterator<Item = Provenance> {
        self.memory.results.iter().map(|&buffer| self.memory.buffers[buffer].source)
    }
}

impl fmt::Display for Provenance {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Input(number) => write!(f, "in{number}"),
            Self::Constant(_) => write!(f, "const"),
            Self::Step(StepResult { step, result: 0 }) => write!(f, "t{step}"),
            Self::Step(StepResult { step, result }) => write!(f, "t{step}:{result}"),
        }
    }
}

/// One line a step.
impl fmt::Display for Plan {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fn list(items: impl Iterator<Item = impl ToString>) -> String {
            items.map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
        }
        for (number, step) in self.steps.iter().enumerate() {
            let dims = step.output.shape.iter().map(|dim| self.program.symbols.text(dim));
            let (name, operands) = (&step.name, list(step.operands.iter()));
            writeln!(
                f,
                "t{number} = {name}({operands}): {}[{}]",
                step.output.data_type,
                list(dims)
            )?;
        }
        write!(f, "return {}", list(self.results()))
    }
}
