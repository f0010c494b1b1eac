//! A subgraph that a loop calls in every pass.

use std::sync::Arc;

use ge_ir::{Result, Tensor};
use ge_prim::{Carried, Fate, Segment, Sink, Supply};
use smallvec::SmallVec;

use super::routine::{Routine, Variant};
use super::run::{Loans, Run};
use crate::plan::Loan;

type Positions = SmallVec<[usize; 8]>;

/// Most are one segment that maps arguments to results. Such a one is run without looking for its
/// variant, and its tensors are moved rather than shared.
pub(super) struct Repeated<'r> {
    routine: &'r Routine,
    shortcut: Option<Shortcut>,
    /// Empty between calls; kept for its memory.
    spare: Vec<Tensor>,
}

struct Shortcut {
    variant: Arc<Variant>,
    /// The argument that each input is.
    positions: Positions,
}

impl Shortcut {
    fn through(variant: Arc<Variant>) -> Option<Self> {
        let Segment { supplies, absent, sinks, next, .. } = &variant.segment;
        let position = |supply: &Supply| match supply {
            Supply::Feed(position) => Some(*position),
            _ => None,
        };
        if next.is_some() || !absent.is_empty() || sinks.iter().any(|(sink, _)| *sink != Sink::Out)
        {
            return None;
        }
        let positions: Positions = supplies.iter().map(position).collect::<Option<_>>()?;
        let mut sorted = positions.clone();
        sorted.sort_unstable();
        sorted.is_sorted_by(|a, b| a < b).then_some(Self { variant, positions })
    }

    /// Moves the arguments to the inputs, or back.
    fn exchange(&self, arguments: &mut [Tensor], inputs: &mut [Tensor]) {
        for (input, &position) in inputs.iter_mut().zip(&self.positions) {
            std::mem::swap(input, &mut arguments[position]);
        }
    }
}

/// What a call may do with its arguments.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum ArgumentUse {
    Read,
    UsedUp,
}

impl<'r> Repeated<'r> {
    pub fn new(routine: &'r Routine) -> Self {
        Self { routine, shortcut: None, spare: Vec::new() }
    }

    pub fn call(
        &mut self,
        run: &mut Run,
        arguments: &mut [Tensor],
        usage: ArgumentUse,
    ) -> Result<Vec<Tensor>> {
        if let Some(results) = self.take_shortcut(run, arguments, usage)? {
            return Ok(results);
        }
        let arguments = match usage {
            ArgumentUse::UsedUp => arguments,
            ArgumentUse::Read => {
                self.spare.extend_from_slice(arguments);
                &mut self.spare
            }
        };
        let (variant, results) = run.routine(self.routine, Some(arguments))?;
        self.spare.clear();
        self.shortcut = Shortcut::through(variant).filter(|Shortcut { variant, .. }| {
            self.routine.first.find(|first| std::ptr::eq(first, &**variant).then_some(())).is_some()
        });
        Ok(results)
    }

    /// None unless the last call's variant is plain, and fits these arguments too.
    fn take_shortcut(
        &mut self,
        run: &mut Run,
        arguments: &mut [Tensor],
        usage: ArgumentUse,
    ) -> Result<Option<Vec<Tensor>>> {
        let Some(shortcut @ Shortcut { variant, positions }) = &self.shortcut else {
            return Ok(None);
        };
        let (segment, inputs) = (&variant.segment, &mut self.spare);
        self.routine.signature.check(self.routine.graph(), arguments)?;
        inputs.resize_with(positions.len(), || Tensor::NOTHING);
        shortcut.exchange(arguments, inputs);
        let mut results = None;
        if let Some(sizes) = segment.program.bind(inputs) {
            let donors = variant.plan.iter().flat_map(|plan| plan.donors());
            let loans: Loans = donors
                .filter(|&input| usage == ArgumentUse::UsedUp && segment.fates[input] != Fate::Kept)
                .filter_map(|input| Loan::new(input, &mut inputs[input], true))
                .collect();
            let outputs = run.execute(variant, &sizes, inputs, &loans)?;
            results = Some(arrange(segment, inputs, outputs));
        }
        shortcut.exchange(arguments, inputs);
        inputs.clear();
        Ok(results)
    }
}

/// The tensors of the sinks, given the program's.
fn arrange(segment: &Segment, inputs: &[Tensor], outputs: Vec<Tensor>) -> Vec<Tensor> {
    let mut results: Vec<Tensor> = Vec::with_capacity(segment.sinks.len());
    // Outputs are numbered in the order in which the sinks first name them.
    let (mut outputs, mut places) = (outputs.into_iter(), Positions::new());
    for (_, carried) in &segment.sinks {
        results.push(match carried {
            &Carried::Output(output) if output < places.len() => results[places[output]].clone(),
            Carried::Output(_) => {
                places.push(results.len());
                outputs.next().expect("the program has this output")
            }
            Carried::Input(input) => inputs[*input].clone(),
            Carried::Constant(tensor) => tensor.clone(),
        });
    }
    results
}
