//! One run: choosing each segment's variant, executing it and passing its tensors on.

use std::hash::{BuildHasher, RandomState};
use std::sync::{Arc, LazyLock};
use std::time::Instant;

use ge_ir::{Code, Diagnostic, Outlet, Result, Tensor};
use ge_prim::{Carried, Facts, Resume, Segment, Sink, Sizes, Supply, eval};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::routine::{Routine, Variant, Variants};
use super::variables::{Store, owned};
use super::{Executable, Hooks};
use crate::lock;

/// Stands in for a random key until it is drawn, and for a tensor that is lent to a plan.
static PLACEHOLDER: LazyLock<Tensor> = LazyLock::new(|| Tensor::scalar(0u64));

type Inputs = SmallVec<[Tensor; 4]>;

/// The tensors of one call of a routine.
struct Frame<'a> {
    feeds: &'a mut [Tensor],
    earlier: FxHashMap<Outlet, (Tensor, u32)>,
    /// The results of each call that the current node has made.
    returned: Vec<Vec<Tensor>>,
}

struct Supplies<'a>(&'a Frame<'a>, &'a Store<'a>);

impl Facts for Supplies<'_> {
    fn get(&self, supply: &Supply) -> Option<(Tensor, u32)> {
        let Self(frame, store) = self;
        let tensor = match supply {
            Supply::Earlier(outlet) => return frame.earlier.get(outlet).cloned(),
            Supply::Feed(position) => frame.feeds.get(*position)?,
            Supply::Returned { call, result } => frame.returned.get(*call)?.get(*result)?,
            Supply::Variable(name) => store.get(name)?,
            Supply::RandomKey { .. } => &PLACEHOLDER,
        };
        Some((tensor.clone(), 0))
    }
}

impl Supplies<'_> {
    fn bind(&self, segment: &Segment, inputs: &mut Inputs) -> Option<Sizes> {
        inputs.clear();
        for supply in &segment.supplies {
            inputs.push(self.get(supply)?.0);
        }
        segment
            .absent
            .iter()
            .all(|name| self.1.get(name).is_none())
            .then(|| segment.program.bind(inputs))?
    }
}

pub(super) struct Run<'a, 'h> {
    executable: &'a Executable,
    store: Store<'a>,
    pub hooks: Hooks<'h>,
    pub last_poll: Option<Instant>,
}

impl<'a, 'h> Run<'a, 'h> {
    pub fn new(executable: &'a Executable, store: Store<'a>, hooks: Hooks<'h>) -> Self {
        Self { executable, store, hooks, last_poll: None }
    }

    pub fn routine(&mut self, routine: &Routine, feeds: &mut [Tensor]) -> Result<Vec<Tensor>> {
        routine.signature.check(routine.graph(), feeds)?;
        let mut frame = Frame { feeds, earlier: FxHashMap::default(), returned: Vec::new() };
        let (mut variant, mut out) =
            self.segment(routine, &routine.first, &Resume::default(), &mut frame)?;
        let mut position = 0;
        while let Some(next) = &variant.segment.next {
            if std::mem::replace(&mut position, next.resume.position) != position {
                frame.returned.clear();
            }
            if let Some((call, origin)) = &next.call {
                let returned = self.call(call, &variant.callees, out);
                frame.returned.push(returned.map_err(|problem| problem.at_origin(Some(origin)))?);
            }
            (variant, out) = self.segment(
                routine,
                &routine.variants_at(&next.resume),
                &next.resume,
                &mut frame,
            )?;
        }
        Ok(out)
    }

    /// Runs one segment, and returns its variant and what it sends out.
    fn segment(
        &mut self,
        routine: &Routine,
        variants: &Variants,
        resume: &Resume,
        frame: &mut Frame,
    ) -> Result<(Arc<Variant>, Vec<Tensor>)> {
        let (supplies, mut inputs) = (Supplies(frame, &self.store), Inputs::new());
        let (variant, sizes) =
            match variants.find(|variant| supplies.bind(&variant.segment, &mut inputs)) {
                Some(found) => found,
                None => {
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
        self.draw_keys(segment, &mut inputs);
        // A plan can update a tensor in place only while it is the sole holder.
        self.refill_updated(segment, frame, |_| PLACEHOLDER.clone())?;
        let outputs = self.execute(&variant, &sizes, &mut inputs);
        let outputs = outputs.or_else(|problem| {
            self.refill_updated(segment, frame, |input| inputs[input].clone()).and(Err(problem))
        })?;

        let carried = segment.sinks.iter().map(|(_, carried)| match carried {
            Carried::Output(output) => outputs[*output].clone(),
            Carried::Input(input) => inputs[*input].clone(),
            Carried::Constant(tensor) => tensor.clone(),
        });
        let tensors = carried.collect();
        drop((inputs, outputs));
        let out = self.hand_on(routine, segment, tensors, frame)?;
        Ok((variant, out))
    }

    fn execute(
        &mut self,
        variant: &Variant,
        sizes: &Sizes,
        inputs: &mut [Tensor],
    ) -> Result<Vec<Tensor>> {
        let program = &variant.segment.program;
        match (&variant.plan, &mut self.hooks.timer) {
            _ if program.outputs.is_empty() => Ok(Vec::new()),
            (None, _) => eval::run(program, inputs, sizes),
            (Some(plan), None) => plan.run(sizes, inputs, None),
            (Some(plan), Some(timer)) => {
                plan.run(sizes, inputs, Some(&mut |step, time| timer(&plan.steps()[step], time)))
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

    /// Replaces the tensor in each place that the segment updates.
    fn refill_updated(
        &mut self,
        segment: &Segment,
        frame: &mut Frame,
        tensor: impl Fn(usize) -> Tensor,
    ) -> Result<()> {
        for &(input, _) in &segment.program.updates {
            match &segment.supplies[input] {
                Supply::Variable(name) => self.store.slot_mut(name)?.value = Some(tensor(input)),
                Supply::Feed(position) => frame.feeds[*position] = tensor(input),
                _ => {}
            }
        }
        Ok(())
    }

    /// Puts one tensor in each of the segment's sinks, and returns those that go out.
    fn hand_on(
        &mut self,
        routine: &Routine,
        segment: &Segment,
        tensors: Inputs,
        frame: &mut Frame,
    ) -> Result<Vec<Tensor>> {
        let (mut out, mut first_fault) = (Vec::new(), Ok(()));
        // Every sink is filled whatever fails, so that no variable is left lent out.
        for ((sink, _), mut tensor) in segment.sinks.iter().zip(tensors) {
            let mut outcome = Ok(());
            match sink {
                Sink::Out => out.push(tensor),
                Sink::Feed(position) => frame.feeds[*position] = tensor,
                Sink::Variable(name) => {
                    outcome = self.store.slot_mut(name).and_then(|slot| {
                        slot.value = Some(owned(tensor)?);
                        Ok(())
                    });
                }
                Sink::Later(outlet, fixed) => {
                    if let Some(observer) =
                        self.hooks.observer.as_mut().filter(|_| first_fault.is_ok())
                    {
                        outcome = observer(
                            &routine.graph()[outlet.node],
                            outlet.port as usize,
                            &mut tensor,
                        );
                    }
                    frame.earlier.insert(*outlet, (tensor, *fixed));
                }
            }
            first_fault = first_fault.and(outcome);
        }
        segment.released.iter().for_each(|outlet| _ = frame.earlier.remove(outlet));
        first_fault.map(|()| out)
    }
}
