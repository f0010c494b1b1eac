//! One run: choosing each segment's variant, executing it and passing its tensors on.

use std::collections::BTreeMap;
use std::hash::{BuildHasher, RandomState};
use std::sync::{Arc, LazyLock};

use ge_ir::{Code, Diagnostic, NodeId, Outlet, Result, Tensor, require_memory};
use ge_kernels::fork;
use ge_prim::{Carried, Facts, Fate, FixedAxes, Resume, Segment, Sink, Sizes, Supply, eval};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::interrupts::Interrupts;
use super::routine::{Routine, Variant, Variants};
use super::state::RunState;
use super::updates::shared_bytes;
use super::{Executable, Hooks};
use crate::lock;
use crate::plan::{Caller, Loan};

/// Stands in for a random key until it is drawn.
static UNDRAWN_KEY: LazyLock<Tensor> = LazyLock::new(|| Tensor::scalar(0u64));

type SegmentInputs = SmallVec<[Tensor; 4]>;
pub(super) type Loans = SmallVec<[Loan; 2]>;

/// The tensors of one call of a routine.
#[derive(Default)]
struct Locals<'a> {
    /// The routine may use them up. None in the outermost graph, whose feeds are the caller's.
    arguments: Option<&'a mut [Tensor]>,
    earlier: FxHashMap<Outlet, (Tensor, FixedAxes)>,
    /// The results of each call that the current node has made.
    returned: Vec<Vec<Tensor>>,
}

impl Locals<'_> {
    fn holder(&mut self, supply: &Supply) -> Option<&mut Tensor> {
        match supply {
            Supply::Feed(position) => self.arguments.as_mut()?.get_mut(*position),
            Supply::Earlier(outlet) => Some(&mut self.earlier.get_mut(outlet)?.0),
            Supply::Returned { call, result } => self.returned.get_mut(*call)?.get_mut(*result),
            Supply::Variable(_) | Supply::RandomKey { .. } => None,
        }
    }

    fn release(&mut self, supply: &Supply) {
        if let Supply::Earlier(outlet) = supply {
            self.earlier.remove(outlet);
        } else if let Some(holder) = self.holder(supply) {
            *holder = Tensor::NOTHING;
        }
    }
}

struct Supplies<'a>(&'a Locals<'a>, &'a RunState<'a>);

impl Facts for Supplies<'_> {
    fn get(&self, supply: &Supply) -> Option<(Tensor, FixedAxes)> {
        let Self(locals, state) = self;
        let tensor = match supply {
            Supply::Earlier(outlet) => return locals.earlier.get(outlet).cloned(),
            Supply::Feed(position) => self.feeds().get(*position)?.clone(),
            Supply::Returned { call, result } => locals.returned.get(*call)?.get(*result)?.clone(),
            Supply::Variable(name) => state.variable(name)?,
            Supply::RandomKey { .. } => UNDRAWN_KEY.clone(),
        };
        Some((tensor, FixedAxes::NONE))
    }
}

impl Supplies<'_> {
    fn feeds(&self) -> &[Tensor] {
        self.0.arguments.as_deref().unwrap_or(self.1.feeds())
    }

    fn bind(&self, segment: &Segment, inputs: &mut SegmentInputs) -> Option<Sizes> {
        inputs.clear();
        for supply in &segment.supplies {
            inputs.push(self.get(supply)?.0);
        }
        segment
            .absent
            .iter()
            .all(|name| self.1.variable(name).is_none())
            .then(|| segment.program.bind(inputs))?
    }
}

pub(super) struct Run<'a, 'h> {
    pub executable: &'a Executable,
    state: RunState<'a>,
    hooks: Hooks<'h>,
    pub interrupts: Interrupts<'h>,
    /// What each `Save` has been given.
    pub saves: Vec<BTreeMap<String, Tensor>>,
}

impl<'a, 'h> Run<'a, 'h> {
    pub fn new(executable: &'a Executable, state: RunState<'a>, hooks: Hooks<'h>) -> Self {
        let interrupts = Interrupts::new(hooks.is_interrupted);
        Self { executable, state, hooks, interrupts, saves: Vec::new() }
    }

    /// Runs the outermost graph, and keeps its writes if nothing fails.
    pub fn complete(&mut self) -> Result<Vec<Tensor>> {
        let mut results = self.routine(&self.executable.top, None)?.1;
        if self.state.has_writes() {
            if self.hooks.copies_shared_tensors {
                self.state.unshare(&mut results)?;
            }
            self.interrupts.pause()?;
            self.state.commit()?;
        }
        Ok(results)
    }

    /// Returns the variant of the last segment, and the results.
    pub fn is_optimised(&self) -> bool {
        self.executable.options.optimize
    }

    pub fn routine(
        &mut self,
        routine: &Routine,
        arguments: Option<&mut [Tensor]>,
    ) -> Result<(Arc<Variant>, Vec<Tensor>)> {
        let mut locals = Locals { arguments, ..Locals::default() };
        routine.signature.check(routine.graph(), Supplies(&locals, &self.state).feeds())?;
        let (mut variant, mut out) =
            self.segment(routine, &routine.first, &Resume::default(), &mut locals)?;
        let mut position = 0;
        while let Some(next) = &variant.segment.next {
            self.interrupts.pause()?;
            if std::mem::replace(&mut position, next.resume.position) != position {
                locals.returned.clear();
            }
            if let Some((call, origin)) = &next.call {
                let returned = self.call(call, origin, &variant.callees, out);
                let kept = returned.and_then(|returned| match next.finishes {
                    Some(node) => keep_as_outputs(routine, node, position, returned, &mut locals),
                    None => {
                        locals.returned.push(returned);
                        Ok(())
                    }
                });
                kept.map_err(|problem| problem.at_origin(Some(origin)))?;
            }
            let variants = routine.variants_at(&next.resume);
            (variant, out) = self.segment(routine, &variants, &next.resume, &mut locals)?;
        }
        Ok((variant, out))
    }

    /// Runs one segment, and returns its variant and what it sends out.
    fn segment(
        &mut self,
        routine: &Routine,
        variants: &Variants,
        resume: &Resume,
        locals: &mut Locals,
    ) -> Result<(Arc<Variant>, Vec<Tensor>)> {
        let (supplies, mut inputs) = (Supplies(locals, &self.state), SegmentInputs::new());
        let (variant, sizes) =
            match variants.find(|variant| supplies.bind(&variant.segment, &mut inputs)) {
                Some(found) => found,
                None => {
                    self.interrupts.pause()?;
                    let variant = Arc::new(routine.compile(self.executable, &supplies, resume)?);
                    let sizes = supplies.bind(&variant.segment, &mut inputs);
                    let unfit = || {
                        Diagnostic::new(
                            Code::Internal,
                            "a program does not fit the run that it was made for",
                        )
                    };
                    variants.add(variant.clone());
                    (variant, sizes.ok_or_else(unfit)?)
                }
            };
        let segment = &variant.segment;
        if segment.sinks.iter().any(|(sink, _)| matches!(sink, Sink::Variable(_) | Sink::Feed(_))) {
            // Starts the clock, so that Ctrl-C during even a single step is noticed before the commit.
            self.interrupts.pause()?;
        }
        self.draw_keys(segment, &mut inputs);
        let loans = self.lend(&variant, locals, &mut inputs);
        let outputs = self.execute(&variant, &sizes, &mut inputs, &loans)?;

        let mut out = Vec::with_capacity(segment.sinks.len());
        for (sink, carried) in &segment.sinks {
            let mut tensor = match carried {
                Carried::Output(output) => &outputs[*output],
                Carried::Input(input) => &inputs[*input],
                Carried::Constant(tensor) => tensor,
            }
            .clone();
            match (sink, &mut locals.arguments) {
                (Sink::Out, _) => out.push(tensor),
                (Sink::Feed(position), Some(arguments)) => arguments[*position] = tensor,
                (Sink::Feed(position), None) => self.state.write_feed(*position, tensor),
                (Sink::Variable(name), _) => self.state.write_variable(name, tensor)?,
                (Sink::Later(outlet, fixed), _) => {
                    let node = &routine.graph()[outlet.node];
                    if let Some(observer) = &mut self.hooks.observer
                        && (outlet.port as usize) < node.outputs().len()
                    {
                        fork::allowed(|| observer(node, outlet.port as usize, &mut tensor))?;
                    }
                    locals.earlier.insert(*outlet, (tensor, *fixed));
                }
            }
        }
        segment.released.iter().for_each(|supply| locals.release(supply));
        Ok((variant, out))
    }

    /// Offers the plan the memory of those inputs that nothing needs after it.
    fn lend(&mut self, variant: &Variant, locals: &mut Locals, inputs: &mut [Tensor]) -> Loans {
        let (segment, mut loans) = (&variant.segment, Loans::new());
        for input in variant.plan.iter().flat_map(|plan| plan.donors()) {
            let (supply, fate) = (&segment.supplies[input], segment.fates[input]);
            if fate == Fate::Kept {
                continue;
            }
            // The holder must be the only one.
            inputs[input] = Tensor::NOTHING;
            loans.extend(match (supply, locals.holder(supply)) {
                (_, Some(holder)) => Loan::new(input, holder, matches!(supply, Supply::Feed(_))),
                (Supply::Variable(name), _) => self.state.lend_variable(name, input),
                (Supply::Feed(position), _) if fate == Fate::Replaced => {
                    self.state.lend_feed(*position, input)
                }
                _ => None,
            });
            inputs[input] = Supplies(locals, &self.state).get(supply).expect("it was bound").0;
        }
        loans
    }

    pub fn execute(
        &mut self,
        variant: &Variant,
        sizes: &Sizes,
        inputs: &mut [Tensor],
        loans: &[Loan],
    ) -> Result<Vec<Tensor>> {
        let (program, pause) = (&variant.segment.program, || self.interrupts.pause());
        let forms = |input: usize| match &variant.segment.supplies[input] {
            Supply::Variable(name) if variant.segment.fates[input] == Fate::Kept => {
                self.state.forms(name)
            }
            _ => None,
        };
        // What could fail between the plan and the commit is done, or provided for, beforehand.
        let before_commit = || {
            self.interrupts.pause()?;
            self.state.own_variables()?;
            require_memory(shared_bytes(&variant.segment, sizes))?;
            self.interrupts.end();
            Ok(())
        };
        let caller = Caller {
            loans,
            pause: Some(&pause),
            before_commit: Some(&before_commit),
            forms: Some(&forms),
            timer: None,
        };
        match (&variant.plan, &mut self.hooks.timer) {
            _ if program.outputs.is_empty() => Ok(Vec::new()),
            // It takes no lock, and one primitive may keep it for minutes.
            (None, _) => fork::allowed(|| eval::run_with_pauses(program, inputs, sizes, &pause)),
            (Some(plan), None) => plan.run(sizes, inputs, caller),
            (Some(plan), Some(timer)) => {
                let mut timer = |step: usize, time| timer(&plan.steps()[step], time);
                plan.run(sizes, inputs, Caller { timer: Some(&mut timer), ..caller })
            }
        }
    }

    fn draw_keys(&self, segment: &Segment, inputs: &mut [Tensor]) {
        for (supply, input) in segment.supplies.iter().zip(inputs) {
            if let Supply::RandomKey { node, seed } = supply {
                let mut draws = lock(&self.executable.draws);
                let drawn = draws.entry(node.clone()).or_default();
                // A forked worker inherits the hasher's keys, but not the process id.
                let seed = seed.unwrap_or_else(|| RandomState::new().hash_one(std::process::id()));
                *input = Tensor::scalar(eval::mix(seed, *drawn));
                *drawn += 1;
            }
        }
    }
}

/// Keeps what a call returned as the outputs of its node, for the nodes from `position` on.
fn keep_as_outputs(
    routine: &Routine,
    node: NodeId,
    position: usize,
    returned: Vec<Tensor>,
    locals: &mut Locals,
) -> Result<()> {
    let (given, taken) = (returned.len(), routine.graph()[node].outputs().len());
    if given != taken {
        let message =
            format!("the subgraph gives {given} results, but the node has {taken} outputs");
        return Err(Diagnostic::new(Code::BadAttribute, message));
    }
    if routine.schedule.is_needed(node, position) {
        let outputs = returned.into_iter().enumerate();
        locals.earlier.extend(outputs.map(|(port, t)| (node.output(port), (t, FixedAxes::NONE))));
    }
    Ok(())
}
