//! Cache-line-aligned memory: lasting blocks for packed weights, and scratch for each thread.
//!
//! A kernel takes all memory that grows with its operands from [`with_scratch`], [`filled`] or
//! [`reserve`]. Where `vec!` would abort the process, these unwind, out of the pool's tasks too, to
//! the [`attempt`] that surrounds every step. So no kernel has an error to pass on.

use std::cell::RefCell;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::{Arc, Mutex, Weak};

use bytemuck::{Pod, Zeroable};
use memmap2::{MmapMut, MmapRaw};

const LINE: usize = 64;
const HUGE_PAGE: usize = 2 << 20;
/// A multiple of every system's page size, so that a block can give back its own pages.
const GRAIN: usize = 64 << 10;
/// The address space that weights share. Only the pages in use take memory.
const REGION: usize = 64 << 20;
/// A thread frees scratch above this size when it is done with it.
const KEPT_SCRATCH: usize = 16 << 20;

/// Asks for large memory that is about to be filled to be faulted in a huge page at a time.
pub fn prefer_huge_pages(addresses: std::ops::Range<usize>) {
    if addresses.len() < HUGE_PAGE {
        return;
    }
    // SAFETY: `sysconf` has no precondition, and this advice changes no memory's contents. It covers
    // whole pages, since `realloc` could not move a mapping that it had split.
    #[cfg(target_os = "linux")]
    unsafe {
        let start = addresses.start - addresses.start % libc::sysconf(libc::_SC_PAGESIZE) as usize;
        libc::madvise(start as *mut _, addresses.end - start, libc::MADV_HUGEPAGE);
    }
}

#[derive(Clone, Copy)]
#[repr(C, align(64))]
struct CacheLine([u8; LINE]);

// SAFETY: plain bytes with no padding.
unsafe impl Zeroable for CacheLine {}
// SAFETY: plain bytes with no padding.
unsafe impl Pod for CacheLine {}

/// Zeroed memory for weights. Large blocks lie one after another on huge pages, which are faster
/// to fault in and to stream, and let a layer's last panel prefetch the next layer's first.
pub(crate) struct WeightMemory(WeightStorage);

enum WeightStorage {
    Heap(Vec<CacheLine>),
    Mapped { region: Arc<MmapRaw>, offset: usize, bytes: usize },
}

impl WeightMemory {
    pub(crate) fn zeroed<T: Pod>(length: usize) -> WeightMemory {
        let bytes = length.saturating_mul(size_of::<T>());
        let mapped =
            (2 * GRAIN..isize::MAX as usize / 2).contains(&bytes).then(|| WeightMemory::map(bytes));
        WeightMemory(mapped.flatten().unwrap_or_else(|| {
            WeightStorage::Heap(filled(CacheLine::zeroed(), bytes.div_ceil(LINE)))
        }))
    }

    fn map(bytes: usize) -> Option<WeightStorage> {
        /// The region being filled, and where its free part starts.
        static OPEN: Mutex<(Weak<MmapRaw>, usize)> = Mutex::new((Weak::new(), 0));
        // Never waits: after a fork, the lock's holder may be gone.
        let mut open = OPEN.try_lock().ok()?;
        let bytes = bytes.next_multiple_of(GRAIN);
        let (region, offset) = match open.0.upgrade() {
            Some(region) if open.1 + bytes <= region.len() => (region, open.1),
            _ => {
                let region = MmapRaw::from(MmapMut::map_anon(bytes.max(REGION) + HUGE_PAGE).ok()?);
                // Only advice: ordinary pages work too.
                #[cfg(target_os = "linux")]
                let _ = region.advise(memmap2::Advice::HugePage);
                let offset = region.as_ptr().align_offset(HUGE_PAGE);
                (Arc::new(region), offset)
            }
        };
        *open = (Arc::downgrade(&region), offset + bytes);
        Some(WeightStorage::Mapped { region, offset, bytes })
    }

    /// The whole block, which may be longer than was asked for.
    #[inline]
    pub(crate) fn values<T: Pod>(&self) -> &[T] {
        match &self.0 {
            WeightStorage::Heap(lines) => bytemuck::cast_slice(lines),
            // SAFETY: this part of the region belongs to this block alone.
            WeightStorage::Mapped { region, offset, bytes } => bytemuck::cast_slice(unsafe {
                std::slice::from_raw_parts(region.as_ptr().add(*offset), *bytes)
            }),
        }
    }

    pub(crate) fn values_mut<T: Pod>(&mut self) -> &mut [T] {
        match &mut self.0 {
            WeightStorage::Heap(lines) => bytemuck::cast_slice_mut(lines),
            // SAFETY: this part of the region belongs to this block alone.
            WeightStorage::Mapped { region, offset, bytes } => bytemuck::cast_slice_mut(unsafe {
                std::slice::from_raw_parts_mut(region.as_mut_ptr().add(*offset), *bytes)
            }),
        }
    }
}

#[cfg(unix)]
impl Drop for WeightMemory {
    fn drop(&mut self) {
        if let WeightStorage::Mapped { region, offset, bytes } = &self.0 {
            let discard = memmap2::UncheckedAdvice::DontNeed;
            // SAFETY: the pages are this block's alone, and are never handed out again.
            let _ = unsafe { region.unchecked_advise_range(discard, *offset, *bytes) };
        }
    }
}

/// The system refused a request for this many bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct OutOfMemory(pub usize);

/// Calls `work`, which ends early if a function of this module finds no memory.
#[inline]
pub fn attempt<R>(work: impl FnOnce() -> R) -> Result<R, OutOfMemory> {
    catch_unwind(AssertUnwindSafe(work))
        .map_err(|payload| *payload.downcast().unwrap_or_else(|panic| resume_unwind(panic)))
}

/// Makes room for `more` values, as [`Vec::reserve`] does.
#[inline]
pub fn reserve<T>(values: &mut Vec<T>, more: usize) {
    if values.try_reserve(more).is_err() {
        out_of_memory(values.len().saturating_add(more).saturating_mul(size_of::<T>()));
    }
}

/// Ends the [`attempt`]. Unlike a panic, this prints nothing.
pub(crate) fn out_of_memory(bytes: usize) -> ! {
    resume_unwind(Box::new(OutOfMemory(bytes)))
}

/// `vec![value; length]`.
pub fn filled<T: Clone>(value: T, length: usize) -> Vec<T> {
    let mut values = Vec::new();
    reserve(&mut values, length);
    values.resize(length, value);
    values
}

thread_local! {
    static SPARE: RefCell<Vec<Vec<CacheLine>>> = const { RefCell::new(Vec::new()) };
}

/// Lends `length` values with arbitrary contents. Calls may nest; a warm thread allocates nothing.
pub fn with_scratch<T: Pod, R>(length: usize, work: impl FnOnce(&mut [T]) -> R) -> R {
    let bytes = length.saturating_mul(size_of::<T>());
    if bytes == 0 {
        return work(&mut []);
    }
    let spare = SPARE.with_borrow_mut(Vec::pop).filter(|spare| spare.len() * LINE >= bytes);
    let mut buffer = spare.unwrap_or_else(|| filled(CacheLine::zeroed(), bytes.div_ceil(LINE)));
    let lent = &mut bytemuck::cast_slice_mut::<_, u8>(&mut buffer)[..bytes];
    let result = work(bytemuck::cast_slice_mut(lent));
    if bytes <= KEPT_SCRATCH {
        SPARE.with_borrow_mut(|spare| spare.push(buffer));
    }
    result
}

/// As [`with_scratch`], for work that is done once, such as packing. The memory goes back to the
/// system, where an allocator would keep it.
pub fn with_passing_scratch<T: Pod, R>(length: usize, work: impl FnOnce(&mut [T]) -> R) -> R {
    let bytes = length.saturating_mul(size_of::<T>());
    if bytes < 4 * GRAIN {
        return with_scratch(length, work);
    }
    let mut pages = MmapMut::map_anon(bytes).unwrap_or_else(|_| out_of_memory(bytes));
    prefer_huge_pages(pages.as_ptr().addr()..pages.as_ptr().addr() + bytes);
    work(bytemuck::cast_slice_mut(&mut pages))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::pool;

    #[test]
    fn scratch_is_lent_again_in_values_that_do_not_divide_it() {
        with_scratch(5 * LINE, |_: &mut [u8]| ());
        assert_eq!(with_scratch(2, |values: &mut [[u8; 2 * LINE]]| values.len()), 2);
    }

    #[test]
    fn a_task_that_finds_no_memory_ends_the_attempt() {
        let task =
            |task: usize| with_scratch(if task == 5 { 1 << 60 } else { 8 }, |_: &mut [u8]| ());
        let job = |tasks| pool::with_threads(2, || attempt(|| pool::run(tasks, 1 << 30, &task)));
        assert_eq!([job(8), job(4)], [Err(OutOfMemory(1 << 60)), Ok(())]);
    }
}
