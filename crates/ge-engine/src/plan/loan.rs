//! Inputs whose memory a plan may use for its results, and the record that undoes such a write.
#![allow(unsafe_code)]

use std::ops::Range;
use std::sync::{Arc, Mutex};

use ge_ir::{DataType, Result, Tensor};
use ge_kernels::memory::{filled, reserve};
use smallvec::SmallVec;

use super::frame::BoundView;
use super::run::copy_of;
use crate::{lock, with_kernels};

/// A smaller tensor is not worth room to grow.
const LEAST_GROWN: usize = 4096;

/// What a step does to an input whose place its result takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum InPlaceWrite {
    /// It may write any element.
    Overwrites,
    /// It writes at the positions on that axis which are its last input.
    Scatters(usize),
    /// It writes only after the input's end.
    Appends,
    /// It writes every element, and nothing after it can fail, so nothing is recorded.
    Commits,
}

/// Leave to write to the memory of one input.
pub struct Loan {
    input: usize,
    address: usize,
    /// The bytes that its memory holds.
    room: usize,
    /// Present if the old contents may be needed again.
    undo: Option<Arc<Undo>>,
    /// Whether the result that takes its place is likely to be lent in turn.
    recurs: bool,
}

impl Loan {
    /// None unless `holder` has the memory to itself. Once the plan has run on it or a clone,
    /// `holder` must be dropped, or else count as the result that took its place.
    pub(crate) fn new(input: usize, holder: &mut Tensor, recurs: bool) -> Option<Self> {
        let room = holder.claim()?;
        Some(Self { input, address: holder.bytes().as_ptr().addr(), room, undo: None, recurs })
    }

    /// The plan may then make only such changes as it can record in `undo`.
    pub(crate) fn undone_by(self, undo: Arc<Undo>) -> Self {
        Self { undo: Some(undo), ..self }
    }
}

/// An input whose place a result may take.
#[derive(Clone, Copy)]
pub(super) struct Donor {
    pub input: usize,
    /// Of all the steps that write there.
    pub change: InPlaceWrite,
}

impl Donor {
    /// Takes in a later step that writes to the same place.
    pub fn add(&mut self, change: InPlaceWrite) {
        if !matches!((self.change, change), (InPlaceWrite::Scatters(_), InPlaceWrite::Scatters(_)))
        {
            self.change = InPlaceWrite::Overwrites;
        }
    }

    /// The memory for a result of that many bytes, if the loans allow for any.
    pub fn memory(self, bytes: usize, inputs: &[Tensor], loans: &[Loan]) -> Option<Tensor> {
        let (old, loan) = (&inputs[self.input], loans.iter().find(|l| l.input == self.input)?);
        let is_allowed = loan.undo.is_none() || self.change != InPlaceWrite::Overwrites;
        if !is_allowed || loan.address != old.bytes().as_ptr().addr() {
            return None;
        } else if bytes <= loan.room {
            return old.resized(DataType::UInt8, &[bytes]).ok();
        }
        // Doubling keeps the copies of a tensor that grows bit by bit in proportion to its size.
        let grows = loan.recurs && bytes >= LEAST_GROWN && bytes / 2 <= old.bytes().len();
        let words = grows.then(|| bytemuck::try_zeroed_vec::<u64>(bytes.div_ceil(4)).ok())??;
        Tensor::over(Arc::new(words), DataType::UInt8, &[bytes]).ok()
    }
}

/// Before a scatter writes to `result`, records what it will overwrite if that is a loan's to keep.
pub(super) fn record_scatter(
    loans: &[Loan],
    result: BoundView,
    positions: BoundView,
    axis: usize,
) -> Result<()> {
    let lent = loans.iter().find(|loan| loan.address == result.address.addr());
    let Some(undo) = lent.and_then(|loan| loan.undo.as_ref()) else { return Ok(()) };
    with_kernels(|| {
        lock(&undo.0).record(result, positions, axis);
        Ok(())
    })
}

/// What scatters have overwritten in one tensor.
#[derive(Default)]
pub(crate) struct Undo(Mutex<Patches>);

impl Undo {
    /// Puts the old contents back, in a copy if something else holds the tensor's memory.
    pub fn restore(&self, mut tensor: Tensor) -> Result<Tensor> {
        if tensor.claim().is_none() {
            tensor = copy_of(&tensor)?;
        }
        let (start, length) = (tensor.bytes().as_ptr().cast_mut(), tensor.bytes().len());
        // SAFETY: nothing else holds this memory.
        lock(&self.0).apply(unsafe { std::slice::from_raw_parts_mut(start, length) });
        Ok(tensor)
    }
}

/// Runs of old bytes, oldest first. They never take much more memory than the tensor does.
#[derive(Default)]
struct Patches {
    places: Vec<Range<usize>>,
    bytes: Vec<u8>,
}

impl Patches {
    fn apply(&self, memory: &mut [u8]) {
        let mut rest = &self.bytes[..];
        for place in self.places.iter().rev() {
            let (earlier, old) = rest.split_at(rest.len() - place.len());
            memory[place.clone()].copy_from_slice(old);
            rest = earlier;
        }
    }

    /// `data` is dense, and `positions` has the shape of the updates.
    fn record(&mut self, data: BoundView, positions: BoundView, axis: usize) {
        let memory: &[u8] = data.values();
        if self.places.first() == Some(&(0..memory.len())) || positions.shape.contains(&0) {
            return;
        }
        // The inner axes along which one position holds, and the elements adjoin, make one run.
        let (mut outer, mut run) = (data.shape.len(), 1);
        while outer > axis + 1
            && positions.strides[outer - 1] == 0
            && (positions.shape[outer - 1] == 1 || data.stride(outer - 1) == run)
        {
            outer -= 1;
            run *= positions.shape[outer];
        }
        let (shape, run) = (&positions.shape[..outer], run * data.width);
        let runs: usize = shape.iter().product();
        let cost =
            |runs: usize, bytes: usize| runs.saturating_mul(size_of::<Range<usize>>() + bytes);
        if cost(runs, run).saturating_add(cost(self.places.len(), 0) + self.bytes.len())
            >= memory.len()
        {
            return self.keep_all(memory);
        }
        reserve(&mut self.places, runs);
        reserve(&mut self.bytes, runs * run);
        let (picks, mut at) = (positions.values::<i64>(), SmallVec::<[_; 6]>::from_elem(0, outer));
        for _ in 0..runs {
            let pick =
                picks[at.iter().enumerate().map(|(k, i)| i * positions.stride(k)).sum::<usize>()];
            // The step refuses a position that is out of range.
            if let Some(pick) = usize::try_from(pick).ok().filter(|&p| p < data.shape[axis]) {
                let step = |(k, &i)| data.stride(k) * if k == axis { pick } else { i };
                let start = at.iter().enumerate().map(step).sum::<usize>() * data.width;
                self.places.push(start..start + run);
                self.bytes.extend_from_slice(&memory[start..start + run]);
            }
            for (i, &length) in at.iter_mut().zip(shape).rev() {
                *i = if *i + 1 < length { *i + 1 } else { 0 };
                if *i > 0 {
                    break;
                }
            }
        }
    }

    /// Replaces the runs by one of the whole tensor, after which nothing needs recording.
    fn keep_all(&mut self, memory: &[u8]) {
        let mut bytes = Vec::new();
        reserve(&mut bytes, memory.len());
        bytes.extend_from_slice(memory);
        self.apply(&mut bytes);
        *self = Self { places: filled(0..memory.len(), 1), bytes };
    }
}
