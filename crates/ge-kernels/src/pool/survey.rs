//! Counts the tasks that kernels offer, whatever the number of processors.

use std::cell::Cell;

use super::with_threads;

/// The job with the most work, of those seen so far.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Largest {
    nanos: usize,
    tasks: usize,
}

thread_local! {
    /// Present during a survey.
    static LARGEST: Cell<Option<Largest>> = const { Cell::new(None) };
}

/// Calls `work` with its jobs cut up as for the most threads, but run on this one.
pub fn survey<R>(work: impl FnOnce() -> R) -> R {
    with_largest(Some(Largest::default()), work)
}

/// In a survey, the tasks of the largest job since the last call. A job too small to share is one.
pub fn take_offered_tasks() -> usize {
    let Some(largest) = LARGEST.get() else { return 1 };
    LARGEST.set(Some(Largest::default()));
    largest.tasks.max(1)
}

#[inline]
pub(super) fn is_on() -> bool {
    LARGEST.get().is_some()
}

#[cold]
pub(super) fn run(tasks: usize, nanos: usize, is_shared: bool, task: &(dyn Fn(usize) + Sync)) {
    let job = Largest { nanos, tasks: if is_shared { tasks } else { 1 } };
    LARGEST.set(LARGEST.get().max(Some(job)));
    let all = || (0..tasks).for_each(task);
    // The jobs inside a shared task stay on its thread, so they offer nothing.
    if is_shared { with_largest(None, || with_threads(1, all)) } else { all() }
}

fn with_largest<R>(largest: Option<Largest>, work: impl FnOnce() -> R) -> R {
    struct RestoreLargest(Option<Largest>);
    impl Drop for RestoreLargest {
        fn drop(&mut self) {
            LARGEST.set(self.0);
        }
    }
    let _restore = RestoreLargest(LARGEST.replace(largest));
    work()
}
