//! Binds a plan to the sizes of a call, and runs its steps.
#![allow(unsafe_code)]

use std::mem::MaybeUninit;
use std::time::{Duration, Instant};

use bytes::{Buf, Bytes};
use ge_ir::limits::MAX_ALLOCATION;
use ge_ir::{Diagnostic, Result, Tensor};
use ge_prim::Sizes;
use smallvec::SmallVec;

use super::frame::{Frame, Geometry};
use super::memory::{Allocation, Home};
use super::{Plan, Source};
use crate::lock;

/// Buffers start on cache lines.
const LINE: usize = 64;

/// Memory that steps fill before anything reads it.
#[derive(Default)]
pub(super) struct Arena(Vec<u8>);

impl Arena {
    fn reserve(&mut self, bytes: usize) -> Result<*mut u8> {
        if self.0.capacity() < bytes.saturating_add(LINE) {
            self.0 = Vec::new();
            if bytes > MAX_ALLOCATION || self.0.try_reserve_exact(bytes + LINE).is_err() {
                return Err(Diagnostic::out_of_memory(bytes));
            }
            #[cfg(target_os = "linux")]
            self.ask_for_huge_pages();
        }
        Ok(self.0.as_mut_ptr().wrapping_add(self.padding()))
    }

    /// They are faster to fault in and to stream. This is only advice, and may be refused.
    #[cfg(target_os = "linux")]
    fn ask_for_huge_pages(&mut self) {
        const HUGE_PAGE: usize = 2 << 20;
        let skipped = self.0.as_ptr().addr().wrapping_neg() % HUGE_PAGE;
        let bytes = self.0.capacity().saturating_sub(skipped) / HUGE_PAGE * HUGE_PAGE;
        if bytes > 0 {
            // SAFETY: the range lies inside the allocation, and advice changes no contents.
            unsafe {
                libc::madvise(self.0.as_mut_ptr().add(skipped).cast(), bytes, libc::MADV_HUGEPAGE)
            };
        }
    }

    fn padding(&self) -> usize {
        self.0.as_ptr().addr().wrapping_neg() % LINE
    }

    /// # Safety
    /// `bytes` were reserved, and all of them written.
    unsafe fn into_bytes(mut self, bytes: usize) -> Bytes {
        let padding = self.padding();
        self.0.spare_capacity_mut()[..padding].fill(MaybeUninit::new(0));
        // SAFETY: the padding was just written, and the rest by the caller.
        unsafe { self.0.set_len(padding + bytes) };
        let mut bytes = Bytes::from(self.0);
        bytes.advance(padding);
        bytes
    }
}

fn is_aligned(tensor: &Tensor) -> bool {
    let alignment = tensor.data_type().size().clamp(1, 8).next_power_of_two();
    tensor.bytes().as_ptr().addr().is_multiple_of(alignment) || tensor.is_empty()
}

/// The tensor, copied if its elements cannot be read where they are.
pub(super) fn aligned(tensor: Tensor) -> Result<Tensor> {
    if is_aligned(&tensor) {
        return Ok(tensor);
    }
    Tensor::from_bytes(tensor.data_type(), tensor.shape(), copied(tensor.bytes())?)
}

pub(super) fn copied(from: &[u8]) -> Result<Bytes> {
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
            if let Source::Step(made) = buffer.source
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
    Filled(Bytes),
}

impl Plan {
    /// Runs the program on `inputs`, to which `sizes` were bound. `timer` is told each step's time.
    ///
    /// An input that the program updates is overwritten if nothing else holds its bytes. Outputs
    /// share their bytes with the input, constant or other output that they equal.
    pub fn run(
        &self,
        sizes: &Sizes,
        inputs: &mut [Tensor],
        timer: Option<&mut dyn FnMut(usize, Duration)>,
    ) -> Result<Vec<Tensor>> {
        for input in inputs.iter_mut().filter(|input| !is_aligned(input)) {
            *input = aligned(input.clone())?;
        }
        let mut binding = lock(&self.bindings).pop().unwrap_or_default();
        let mut arena =
            (self.memory.slots > 0).then(|| lock(&self.cache.arenas).pop().unwrap_or_default());
        let outputs = self.run_on(&mut binding, arena.as_mut(), sizes, inputs, timer);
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
        mut timer: Option<&mut dyn FnMut(usize, Duration)>,
    ) -> Result<Vec<Tensor>> {
        binding.bind(self, sizes)?;
        let Binding { geometry, bytes, addresses, offsets, .. } = binding;
        let arena =
            arena.map_or(Ok(std::ptr::null_mut()), |a| a.reserve(offsets[self.memory.slots]))?;
        let mut pending: SmallVec<[(*mut u8, Pending); 4]> = SmallVec::new();
        for allocation in &self.memory.allocations {
            pending.push(match allocation.donor.map(|input| inputs[input].bytes()) {
                Some(donor) if donor.is_unique() => {
                    (donor.as_ptr().cast_mut(), Pending::Filled(donor.clone()))
                }
                _ => {
                    let mut fresh = Arena::default();
                    (fresh.reserve(bytes[allocation.buffer])?, Pending::Fresh(fresh))
                }
            });
        }
        for (id, buffer) in self.memory.buffers.iter().enumerate() {
            addresses[id] = match &buffer.home {
                Home::Input(number) => {
                    let input = inputs[*number].bytes();
                    assert!(input.len() >= bytes[id], "the sizes are not those of the inputs");
                    input.as_ptr().cast_mut()
                }
                Home::Constant(tensor) => tensor.bytes().as_ptr().cast_mut(),
                Home::Slot(slot) => arena.wrapping_add(offsets[*slot]),
                Home::Output(number) => pending[*number].0,
            };
        }

        let mut first = 0;
        for (number, step) in self.steps.iter().enumerate() {
            let (inputs, output, further) = (&step.inputs[..], &step.output, &step.further[..]);
            let frame = Frame { sizes, inputs, output, further, geometry, first, addresses, bytes };
            first += inputs.len() + 1;
            if step.results().all(|buffer| bytes[buffer] == 0) {
                continue;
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

        let finish = |((_, memory), allocation): ((_, Pending), &Allocation)| match memory {
            // SAFETY: a step has filled it.
            Pending::Fresh(fresh) => unsafe { fresh.into_bytes(bytes[allocation.buffer]) },
            Pending::Filled(donated) => donated,
        };
        let filled: SmallVec<[Bytes; 4]> =
            pending.into_iter().zip(&self.memory.allocations).map(finish).collect();
        let mut outputs = Vec::with_capacity(self.memory.results.len());
        for (&buffer, &output) in self.memory.results.iter().zip(&self.program.outputs) {
            let bytes = match &self.memory.buffers[buffer].home {
                Home::Input(number) => inputs[*number].bytes(),
                Home::Constant(tensor) => tensor.bytes(),
                Home::Output(number) => &filled[*number],
                Home::Slot(_) => unreachable!("no output lives in the arena"),
            };
            let value = &self.program[output];
            let shape: SmallVec<[_; 6]> =
                value.shape().iter().map(|dim| dim.length(sizes)).collect();
            outputs.push(Tensor::from_bytes(value.data_type(), &shape, bytes.clone())?);
        }
        Ok(outputs)
    }

    fn blame(&self, step: usize, error: Diagnostic) -> Diagnostic {
        error.at_origin(self.steps[step].origins.last().map(AsRef::as_ref))
    }
}
