//! The process's thread pool.
//!
//! A job is a count of independent tasks. Which thread runs a task must not change its result, so
//! split a sum by the size of the data, never by [`threads`].

mod survey;
mod workers;

use std::cell::Cell;
use std::marker::PhantomData;
use std::ops::Range;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};

pub use survey::{survey, take_offered_tasks};
#[cfg(unix)]
pub(crate) use workers::forget_workers;

/// The most threads that one job uses.
pub const MAX_THREADS: usize = 256;

/// The least work, in nanoseconds on one core, that repays handing it to another thread.
const SHARE_NANOS: usize = 4_000;

static SHARERS: AtomicUsize = AtomicUsize::new(1);

thread_local! {
    /// The calling thread's limit; zero stands for the default.
    static LIMIT: Cell<usize> = const { Cell::new(0) };
}

/// One thread for each processor that the affinity mask and the container's quota allow,
/// or this process's share of them.
pub fn default_threads() -> usize {
    static COUNT: OnceLock<usize> = OnceLock::new();
    let all = *COUNT.get_or_init(|| std::thread::available_parallelism().map_or(1, usize::from));
    (all / SHARERS.load(Ordering::Relaxed)).max(1)
}

/// Says that `processes` in all, such as the ranks of one job, compute on these processors.
pub fn share_processors(processes: usize) {
    SHARERS.store(processes.max(1), Ordering::Relaxed);
}

/// How many threads a job started here may use, the caller included. It is 1 inside a task.
#[inline]
pub fn threads() -> usize {
    match LIMIT.get() {
        _ if survey::is_on() => MAX_THREADS,
        0 => default_threads(),
        limit => limit,
    }
    .min(MAX_THREADS)
}

/// How many threads are worth using for work that takes one core about `nanos`.
#[inline]
pub fn threads_for(nanos: usize) -> usize {
    if nanos < 2 * SHARE_NANOS { 1 } else { threads().min(nanos / SHARE_NANOS) }
}

/// Calls `work` with its jobs limited to `count` threads; zero stands for the default.
#[inline]
pub fn with_threads<R>(count: usize, work: impl FnOnce() -> R) -> R {
    struct RestoreLimit(usize);
    impl Drop for RestoreLimit {
        fn drop(&mut self) {
            LIMIT.set(self.0);
        }
    }
    let _restore = RestoreLimit(LIMIT.replace(count));
    work()
}

/// Calls `task(0)` to `task(tasks - 1)`, which together take one core about `nanos`.
///
/// Each thread starts on its own run of consecutive tasks, so that successive jobs over the same
/// data find it in the same cache, and then helps the others. Small jobs stay on the caller, as do
/// those of a caller that finds the pool at work for another.
#[inline]
pub fn run(tasks: usize, nanos: usize, task: &(dyn Fn(usize) + Sync)) {
    let threads = if tasks < 2 { 1 } else { threads_for(nanos).min(tasks) };
    if survey::is_on() {
        survey::run(tasks, nanos, threads > 1, task);
    } else if threads < 2 || !workers::try_run(threads, tasks, task) {
        (0..tasks).for_each(task);
    }
}

/// Calls `task(index, chunk)` on each chunk of `data`, as [`run`] does. The last may be short.
pub fn for_chunks<T: Send>(
    data: &mut [T],
    chunk: usize,
    nanos: usize,
    task: impl Fn(usize, &mut [T]) + Sync,
) {
    let (length, chunk) = (data.len(), chunk.max(1));
    let data = Shared::new(data);
    run(length.div_ceil(chunk), nanos, &|i| {
        // SAFETY: each task runs once, and takes a range of its own.
        task(i, unsafe { data.range(i * chunk..length.min((i + 1) * chunk)) });
    });
}

/// Calls `task` on ranges that together cover `0..count`, a few for each thread worth using.
pub fn for_ranges(count: usize, nanos: usize, task: &(dyn Fn(Range<usize>) + Sync)) {
    let parts = match threads_for(nanos) {
        1 => count.min(1),
        threads => count.min(4 * threads),
    };
    run(parts, nanos, &|i| task(share(count, parts, i)));
}

/// The `index`-th of `parts` nearly equal runs of `0..count`.
#[inline]
pub(crate) fn share(count: usize, parts: usize, index: usize) -> Range<usize> {
    count * index / parts..count * (index + 1) / parts
}

/// A mutable slice whose disjoint parts are written by several tasks.
pub(crate) struct Shared<'a, T> {
    start: *mut T,
    length: usize,
    borrow: PhantomData<&'a mut [T]>,
}

// SAFETY: access is unsafe, and its callers keep to disjoint parts.
unsafe impl<T: Send> Sync for Shared<'_, T> {}

impl<'a, T> Shared<'a, T> {
    pub(crate) fn new(data: &'a mut [T]) -> Self {
        Shared { start: data.as_mut_ptr(), length: data.len(), borrow: PhantomData }
    }

    /// The address of element `index`; using it is the caller's to justify.
    #[inline(always)]
    pub(crate) fn at(&self, index: usize) -> *mut T {
        self.start.wrapping_add(index)
    }

    /// # Safety
    /// Nothing else touches `range` while the result lives.
    #[inline(always)]
    pub(crate) unsafe fn range(&self, range: Range<usize>) -> &'a mut [T] {
        assert!(range.start <= range.end && range.end <= self.length);
        // SAFETY: in bounds by the assertion, and exclusive by the caller's promise.
        unsafe { std::slice::from_raw_parts_mut(self.at(range.start), range.len()) }
    }
}
