//! Gives every buffer its place. Those whose lives do not overlap share a slot of one arena.
//!
//! Who shares is decided once, by the sizes of the first run. A slot is as large as its largest
//! buffer in each run, so the plan is right for all sizes.

use std::collections::BTreeMap;
use std::sync::Arc;

use ge_ir::Tensor;
use ge_prim::{Dim, Program};

use super::loan::{Donor, InPlaceWrite};
use super::schedule::StepList;
use super::view::{BufferId, magnitude};
use super::{Provenance, Step};

/// A buffer does not take a free slot that is this many times its size.
const MOST_SLACK: u64 = 4;

#[derive(Clone)]
pub(super) enum Home {
    Input(usize),
    Constant(Arc<Tensor>),
    Slot(usize),
    /// The allocation of that number, which the caller gets.
    Output(usize),
}

pub(super) struct PlacedBuffer {
    pub source: Provenance,
    pub bytes: Dim,
    pub home: Home,
}

/// Memory that leaves the plan.
pub(super) struct Allocation {
    pub buffer: BufferId,
    pub donor: Option<Donor>,
}

pub(super) struct Memory {
    pub buffers: Vec<PlacedBuffer>,
    pub slots: usize,
    pub allocations: Vec<Allocation>,
    /// The buffer of each output.
    pub results: Vec<BufferId>,
}

impl Memory {
    pub fn plan(program: &Program, schedule: StepList) -> (Vec<Step>, Self) {
        let StepList { steps, buffers, results } = schedule;
        let mut last_read = vec![0; buffers.len()];
        for (number, step) in steps.iter().enumerate() {
            step.buffers().for_each(|buffer| last_read[buffer] = number);
        }
        results.iter().for_each(|&buffer| last_read[buffer] = usize::MAX);

        // A chain of steps that overwrite their input lives in the place of its first buffer.
        let mut first: Vec<BufferId> = (0..buffers.len()).collect();
        let mut donors: Vec<Option<Donor>> = vec![None; buffers.len()];
        for (number, step) in steps.iter().enumerate() {
            let (Some(old), new) = (step.overwrites, step.output.buffer) else { continue };
            match buffers[old].source {
                _ if last_read[old] != number => {}
                Provenance::Input(input) => {
                    donors[new] = Some(Donor { input, change: step.change })
                }
                Provenance::Step(_) if step.change != InPlaceWrite::Appends => {
                    first[new] = first[old];
                    donors[first[new]].iter_mut().for_each(|donor| donor.add(step.change));
                }
                _ => {}
            }
        }
        // For each input, the first step that may write over it.
        let mut free_from = vec![0; program.inputs.len()];
        for (buffer, &read) in buffers.iter().zip(&last_read) {
            if let Provenance::Input(input) = buffer.source {
                free_from[input] = read;
            }
        }
        donors.iter().flatten().for_each(|donor| free_from[donor.input] = usize::MAX);
        for (number, step) in steps.iter().enumerate() {
            for &(new, input) in &step.replaces {
                if free_from[input] <= number {
                    donors[new] = Some(Donor { input, change: InPlaceWrite::Commits });
                }
            }
        }
        for buffer in 0..buffers.len() {
            last_read[first[buffer]] = last_read[first[buffer]].max(last_read[buffer]);
        }

        let place = |buffer: super::schedule::Buffer| PlacedBuffer {
            source: buffer.source,
            bytes: buffer.count * buffer.width,
            home: match (buffer.source, buffer.constant) {
                (Provenance::Input(number), _) => Home::Input(number),
                (_, Some(tensor)) => Home::Constant(tensor),
                _ => Home::Slot(0),
            },
        };
        let mut buffers: Vec<PlacedBuffer> = buffers.into_iter().map(place).collect();
        let (mut slots, mut allocations) = (Slots::default(), Vec::new());
        for (number, step) in steps.iter().enumerate() {
            for buffer in step.results() {
                buffers[buffer].home = if first[buffer] != buffer {
                    buffers[first[buffer]].home.clone()
                } else if last_read[buffer] == usize::MAX {
                    allocations.push(Allocation { buffer, donor: donors[buffer] });
                    Home::Output(allocations.len() - 1)
                } else {
                    let (bytes, hints) = (&buffers[buffer].bytes, program.symbols.hints());
                    Home::Slot(
                        slots.take(hints.map_or(magnitude(bytes), |h| bytes.length(h) as u64)),
                    )
                };
            }
            for buffer in step.buffers().map(|buffer| first[buffer]) {
                if let (Home::Slot(slot), true) =
                    (&buffers[buffer].home, last_read[buffer] == number)
                {
                    slots.release(*slot);
                }
            }
        }
        (steps, Self { buffers, slots: slots.sizes.len(), allocations, results })
    }
}

#[derive(Default)]
struct Slots {
    sizes: Vec<u64>,
    taken: Vec<bool>,
    /// By size. The last of each list was freed last, and is likeliest to be in a cache.
    free: BTreeMap<u64, Vec<usize>>,
}

impl Slots {
    fn take(&mut self, bytes: u64) -> usize {
        let fitting = self.free.range(bytes..=bytes.saturating_mul(MOST_SLACK)).next();
        let size = fitting.or_else(|| self.free.range(..bytes).next_back()).map(|(&size, _)| size);
        let Some(mut list) = size.and_then(|size| self.free.remove(&size)) else {
            self.sizes.push(bytes);
            self.taken.push(true);
            return self.sizes.len() - 1;
        };
        let slot = list.pop().expect("no list is empty");
        if !list.is_empty() {
            self.free.insert(self.sizes[slot], list);
        }
        (self.sizes[slot], self.taken[slot]) = (self.sizes[slot].max(bytes), true);
        slot
    }

    fn release(&mut self, slot: usize) {
        if std::mem::take(&mut self.taken[slot]) {
            self.free.entry(self.sizes[slot]).or_default().push(slot);
        }
    }
}
