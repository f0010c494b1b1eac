//! Binds a plan to the sizes of a call, and runs its steps.
#![allow(unsafe_code)]

use std::mem::MaybeUninit;
use std::time::{Duration, Instant};

use bytes::{Buf, Bytes};
use ge_ir::limits::MAX_ALLOCATION;
use ge_ir::{Diagnostic, Result, Tensor, require_memory};
use ge_prim::Sizes;
use smallvec::SmallVec;

use super::forms::FormsOf;
use super::frame::{Frame, Geometry, Pause};
use super::loan::{InPlaceWrite, Loan, record_scatter};
use super::memory::Home;
use super::{Plan, Provenance};
use crate::lock;

/// Buffers start on cache lines.
const LINE: usize = 64;
/// At least what it takes to hand one result to the user, apart from its elements.
const BYTES_A_RESULT: usize = 640;

/// Memory that steps fill before anything reads it.
#[derive(Default)]
pub(super) struct Arena {
    memory: Vec<u8>,
    /// The most bytes that were reserved since [`is_wasted`](Self::is_wasted) was last asked.
    most_used: usize,
}

impl Arena {
    /// Whether it is large, and has been more than half empty since it was last asked.
    pub(super) fn is_wasted(&mut self) -> bool {
        const NEGLIGIBLE: usize = 1 << 20;
        self.memory.capacity() > NEGLIGIBLE.max(2 * std::mem::take(&mut self.most_used))
    }

    fn reserve(&mut self, bytes: usize) -> Result<*mut u8> {
        self.most_used = self.most_used.max(bytes);
        if self.memory.capacity() < bytes.saturating_add(LINE) {
            self.memory = Vec::new();
            if bytes > MAX_ALLOCATION || self.memory.try_reserve_exact(bytes + LINE).is_err() {
                return Err(Diagnostic::out_of_memory(bytes));
            }
            let start = self.memory.as_ptr().addr();
            ge_kernels::memory::prefer_huge_pages(start..start + self.memory.capacity());
        }
        Ok(self.memory.as_mut_ptr().wrapping_add(self.padding()))
    }

    fn padding(&self) -> usize {
        self.memory.as_ptr().addr().wrapping_neg() % LINE
    }

    /// # Safety
    /// `bytes` were reserved, and all of them written.
    unsafe fn into_bytes(mut self, bytes: usize) -> Bytes {
        let padding = self.padding();
        self.memory.spare_capacity_mut()[..padding].fill(MaybeUninit::new(0));
        // SAFETY: the padding was just written, and the rest by the caller.
        unsafe { self.memory.set_len(padding + bytes) };
        let mut bytes = Bytes::from(self.memory);
        bytes.advance(padding);
        bytes
    }
}

fn is_aligned(tensor: &Tensor) -> bool {
    let alignment = tensor.data_type().size().clamp(1, 8).next_power_of_two();
    tensor.bytes().as_ptr().addr().is_multiple_of(alignment)
}

/// The tensor, copied if its elements cannot be read where they are.
pub(super) fn aligned(tensor: Tensor) -> Result<Tensor> {
    if is_aligned(&tensor) { Ok(tensor) } else { copy_of(&tensor) }
}

/// The tensor in aligned memory of its own.
pub(crate) fn copy_of(tensor: &Tensor) -> Result<Tensor> {
    let copy = Tensor::from_bytes(tensor.data_type(), tensor.shape(), copied(tensor.bytes())?)?;
    Ok(copy.with_format(tensor.format()))
}

pub(super) fn copied(from: &[u8]) -> Result<Bytes> {
    if from.is_empty() {
        // Even no elements are cast from bytes only at an aligned address.
        return Ok(Bytes::from_static(bytemuck::cast_slice::<u64, u8>(&[])));
    }
    let mut copy = Arena::default();
    // SAFETY: the new memory has room for `from`, which fills it.
    unsafe {
        copy.reserve(from.len())?.copy_from_nonoverlapping(from.as_ptr(), from.len());
        Ok(copy.into_bytes(from.len()))
    }
}

/// A plan's sizes, strides and offsets as numbers. One call at a time uses it.
#[derive(Default)]
pub(super) struct Binding {
    /// Absent until the rest is valid.
    sizes: Option<Sizes>,
    geometry: Geometry,
    /// Of each buffer.
    bytes: Vec<usize>,
    addresses: Vec<*mut u8>,
    /// Where each slot starts in the arena, and where the last ends.
    offsets: Vec<usize>,
}

// SAFETY: the addresses are set at the start of each run, and used only within it.
unsafe impl Send for Binding {}

impl Binding {
    fn bind(&mut self, plan: &Plan, sizes: &Sizes) -> Result<()> {
        if self.sizes.as_ref() == Some(sizes) {
            return Ok(());
        }
        let old = self.sizes.take();
        let buffers = &plan.memory.buffers;
        self.bytes.clear();
        self.bytes.extend(buffers.iter().map(|buffer| buffer.bytes.length(sizes)));
        self.addresses.resize(buffers.len(), std::ptr::null_mut());
        self.offsets.clear();
        self.offsets.resize(plan.memory.slots + 1, 0);
        for (buffer, &bytes) in buffers.iter().zip(&self.bytes) {
            if let Provenance::Step(made) = buffer.source
                && bytes > MAX_ALLOCATION
            {
                return Err(plan.blame(made.step, Diagnostic::out_of_memory(bytes)));
            }
            if let Home::Slot(slot) = buffer.home {
                self.offsets[slot + 1] = self.offsets[slot + 1].max(bytes.next_multiple_of(LINE));
            }
        }
        for slot in 0..plan.memory.slots {
            self.offsets[slot + 1] += self.offsets[slot];
        }
        let Geometry { shapes, strides, views } = &mut self.geometry;
        shapes.clear();
        strides.clear();
        views.clear();
        for view in plan.steps.iter().flat_map(|step| step.inputs.iter().chain([&step.output])) {
            let offset = view.offset.eval(sizes).saturating_mul(view.data_type.size() as i64);
            views.push((shapes.len(), offset as isize));
            for (dim, stride) in view.shape.iter().zip(&view.strides) {
                let length = dim.length(sizes);
                shapes.push(length);
                // A step that is never taken may be huge.
                strides.push(if length > 1 { stride.eval(sizes) as isize } else { 0 });
            }
        }
        self.sizes.insert(old.unwrap_or_default()).clone_from(sizes);
        Ok(())
    }
}

/// The memory of an output while the steps fill it.
enum Pending {
    Fresh(Arena),
    Lent(Tensor),
    /// It has become the output of that number.
    Returned(usize),
}

/// What the caller of a plan offers it, and wants to hear of.
#[derive(Default)]
pub struct Caller<'a> {
    pub loans: &'a [Loan],
    pub pause: Pause<'a>,
    /// Is called before the first write to a loan that cannot be undone. If it succeeds, the plan
    /// does too, provided that no later `pause` fails.
    pub before_commit: Pause<'a>,
    pub forms: FormsOf<'a>,
    /// Is told each step's number and time.
    pub timer: Option<&'a mut dyn FnMut(usize, Duration)>,
}

impl Plan {
    /// Runs the program on `inputs`, to which `sizes` were bound.
    ///
    /// Outputs share their bytes with the input, constant or other output that they equal, and with
    /// a lent input whose place they took.
    pub fn run(&self, sizes: &Sizes, inputs: &mut [Tensor], caller: Caller) -> Result<Vec<Tensor>> {
        for input in inputs.iter_mut().filter(|input| !is_aligned(input)) {
            *input = aligned(input.clone())?;
        }
        let mut binding = lock(&self.bindings).pop().unwrap_or_default();
        let mut arena =
            (self.memory.slots > 0).then(|| lock(&self.cache.arenas).pop().unwrap_or_default());
        let outputs = self.run_on(&mut binding, arena.as_mut(), sizes, inputs, caller);
        lock(&self.bindings).push(binding);
        if let Some(arena) = arena {
            lock(&self.cache.arenas).push(arena);
        }
        outputs
    }

    fn run_on(
        &self,
        binding: &mut Binding,
        arena: Option<&mut Arena>,
        sizes: &Sizes,
        inputs: &[Tensor],
        Caller { loans, pause, mut before_commit, forms, mut timer }: Caller,
    ) -> Result<Vec<Tensor>> {
        let bookkeeping = self.memory.results.len() * BYTES_A_RESULT;
        require_memory(bookkeeping)?;
        binding.bind(self, sizes)?;
        let Binding { geometry, bytes, addresses, offsets, .. } = binding;
        let arena =
            arena.map_or(Ok(std::ptr::null_mut()), |a| a.reserve(offsets[self.memory.slots]))?;
        let mut pending: SmallVec<[(*mut u8, Pending); 4]> =
            SmallVec::with_capacity(self.memory.allocations.len());
        for allocation in &self.memory.allocations {
            let bytes = bytes[allocation.buffer];
            pending.push(match allocation.donor.and_then(|d| d.memory(bytes, inputs, loans)) {
                Some(lent) => (lent.bytes().as_ptr().cast_mut(), Pending::Lent(lent)),
                None => {
                    let mut fresh = Arena::default();
                    (fresh.reserve(bytes)?, Pending::Fresh(fresh))
                }
            });
        }
        require_memory(bookkeeping)?;
        for (id, buffer) in self.memory.buffers.iter().enumerate() {
            addresses[id] = match &buffer.home {
                Home::Input(number) => {
                    let input = inputs[*number].bytes();
                    let packed = 8 / inputs[*number].data_type().bits().clamp(1, 8);
                    assert!(
                        input.len() * packed >= bytes[id],
                        "the sizes are not those of the inputs"
                    );
                    input.as_ptr().cast_mut()
                }
                Home::Constant(tensor) => tensor.bytes().as_ptr().cast_mut(),
                Home::Slot(slot) => arena.wrapping_add(offsets[*slot]),
                Home::Output(number) => pending[*number].0,
            };
        }

        let is_lent = |new: usize, input: usize| {
            addresses[new].cast_const() == inputs[input].bytes().as_ptr()
        };
        let (mut first, between_steps) = (0, pause.filter(|_| self.steps.len() > 1));
        for (number, step) in self.steps.iter().enumerate() {
            let (inputs, output, further) = (&step.inputs[..], &step.output, &step.further[..]);
            let frame = Frame {
                sizes,
                inputs,
                output,
                further,
                geometry,
                first,
                addresses,
                bytes,
                pause,
                forms,
            };
            first += inputs.len() + 1;
            if step.results().all(|buffer| bytes[buffer] == 0) {
                continue;
            }
            between_steps.map_or(Ok(()), |pause| pause())?;
            if step.replaces.iter().any(|&(new, input)| is_lent(new, input)) {
                before_commit.take().map_or(Ok(()), |prepare| prepare())?;
            }
            if let InPlaceWrite::Scatters(axis) = step.change {
                let (result, positions) = (frame.result(), frame.input(inputs.len() - 1));
                record_scatter(loans, result, positions, axis)
                    .map_err(|e| self.blame(number, e))?;
            }
            let started = timer.is_some().then(Instant::now);
            // SAFETY: the memory plan keeps a result apart from every buffer that is still to be
            // read, but for an input that its step overwrites, and reads only through the result.
            let result = unsafe {
                std::slice::from_raw_parts_mut(addresses[output.buffer], bytes[output.buffer])
            };
            crate::with_kernels(|| (step.kernel)(&frame, result))
                .map_err(|error| self.blame(number, error))?;
            if let (Some(timer), Some(started)) = (&mut timer, started) {
                timer(number, started.elapsed());
            }
        }

        let mut outputs: Vec<Tensor> = Vec::with_capacity(self.memory.results.len());
        for (&buffer, &output) in self.memory.results.iter().zip(&self.program.outputs) {
            let (value, mut shape) = (&self.program[output], SmallVec::<[_; 6]>::new());
            value.shape().iter().for_each(|dim| shape.push(dim.length(sizes)));
            let (data_type, returned) = (value.data_type(), Pending::Returned(outputs.len()));
            outputs.push(match &self.memory.buffers[buffer].home {
                Home::Input(number) => inputs[*number].resized(data_type, &shape),
                Home::Constant(tensor) => tensor.resized(data_type, &shape),
                Home::Output(number) => {
                    match std::mem::replace(&mut pending[*number].1, returned) {
                        // SAFETY: a step has filled it.
                        Pending::Fresh(fresh) => Tensor::from_bytes(data_type, &shape, unsafe {
                            fresh.into_bytes(
                                (shape.iter().product::<usize>() * data_type.bits()).div_ceil(8),
                            )
                        }),
                        Pending::Lent(lent) => lent.resized(data_type, &shape),
                        Pending::Returned(earlier) => outputs[earlier].resized(data_type, &shape),
                    }
                }
                Home::Slot(_) => unreachable!("no output lives in the arena"),
            }?);
        }
        Ok(outputs)
    }

    fn blame(&self, step: usize, error: Diagnostic) -> Diagnostic {
        error.at_origin(self.steps[step].origins.last().map(AsRef::as_ref))
    }
}
