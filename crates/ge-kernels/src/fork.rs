//! Lets a process fork while other threads run graphs.
//!
//! A child has only the thread that forked, so a lock that another thread held stays locked for
//! ever. Work that takes locks therefore runs inside [`deferred`], and `fork` waits until each such
//! thread has ended it, or has reached a [`checkpoint`] or is inside [`allowed`].

use std::cell::Cell;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::time::Duration;

/// The count of threads that defer forks, plus [`FORK`] for each fork that is under way.
static STATE: AtomicU64 = AtomicU64::new(0);
const FORK: u64 = 1 << 32;

static GENERATION: AtomicU64 = AtomicU64::new(0);

thread_local! {
    static DEFERS: Cell<bool> = const { Cell::new(false) };
}

/// How many forks lie between the first process and this one.
#[inline]
pub fn generation() -> u64 {
    GENERATION.load(Relaxed)
}

/// Calls `work`, during which no other thread forks.
#[inline]
pub fn deferred<R>(work: impl FnOnce() -> R) -> R {
    let _restore = RestoreFlag(defer(true));
    work()
}

/// Calls `work`, which may wait for a thread that forks: for its turn, say, or for Python's lock.
/// The caller holds no lock that a child could need.
#[inline]
pub fn allowed<R>(work: impl FnOnce() -> R) -> R {
    let _restore = RestoreFlag(defer(false));
    work()
}

/// Lets a fork that is waiting go ahead. The caller holds no lock that a child could need.
#[inline]
pub fn checkpoint() {
    if STATE.load(Relaxed) >= FORK {
        allowed(|| ());
    }
}

struct RestoreFlag(bool);

impl Drop for RestoreFlag {
    #[inline]
    fn drop(&mut self) {
        defer(self.0);
    }
}

/// Sets whether this thread defers forks, and returns whether it did.
#[inline]
fn defer(defers: bool) -> bool {
    let did = DEFERS.replace(defers);
    if did && !defers {
        STATE.fetch_sub(1, Release);
    } else if defers && !did {
        watch();
        while STATE.fetch_add(1, Acquire) >= FORK {
            STATE.fetch_sub(1, Relaxed);
            wait_until(|state| state < FORK);
        }
    }
    did
}

#[cold]
fn wait_until(is_reached: impl Fn(u64) -> bool) {
    while !is_reached(STATE.load(Acquire)) {
        std::thread::sleep(Duration::from_micros(100));
    }
}

/// Installs the handlers, once.
#[inline]
pub(crate) fn watch() {
    static IS_WATCHING: AtomicBool = AtomicBool::new(false);
    if IS_WATCHING.load(Relaxed) || IS_WATCHING.swap(true, AcqRel) {
        return;
    }
    #[cfg(unix)]
    {
        extern "C" fn before() {
            STATE.fetch_add(FORK, AcqRel);
            wait_until(|state| state % FORK == u64::from(DEFERS.get()));
        }
        extern "C" fn in_parent() {
            STATE.fetch_sub(FORK, Release);
        }
        extern "C" fn in_child() {
            STATE.store(DEFERS.get().into(), Release);
            GENERATION.fetch_add(1, Relaxed);
            crate::pool::forget_workers();
        }
        // SAFETY: the child's handler only stores to atomics, which is allowed after a fork.
        unsafe { libc::pthread_atfork(Some(before), Some(in_parent), Some(in_child)) };
    }
}
