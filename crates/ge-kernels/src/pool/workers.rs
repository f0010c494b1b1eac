//! The worker threads and the one job that they share.
//!
//! A caller waits only for tasks that were claimed, never for a worker to turn up, so a worker that
//! is asleep or has lost its core delays nobody.

use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::ptr::null_mut;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicPtr, AtomicU64, AtomicUsize};
use std::sync::{Mutex, PoisonError};
use std::thread::{self, Thread};
use std::time::{Duration, Instant};

use super::{MAX_THREADS, share, with_threads};

/// How long a waiting thread keeps its core before offering it to others.
const SPIN: Duration = Duration::from_micros(20);
/// How long a worker waits for the next job before it sleeps.
const STAY_AWAKE: Duration = Duration::from_micros(1000);

/// A queue is one word: the job's number, then its first and its end task in this many bits each.
const TASK_BITS: u32 = 24;
const TASK_MASK: u64 = (1 << TASK_BITS) - 1;

type Task<'a> = &'a (dyn Fn(usize) + Sync);

/// Keeps a value on cache lines of its own.
#[derive(Default)]
#[repr(align(128))]
struct Padded<T>(T);

/// What belongs to one thread. The caller has seat 0.
#[derive(Default)]
struct Seat {
    queue: AtomicU64,
    /// The latest job's number and thread count.
    invitation: AtomicU64,
}

#[derive(Default)]
struct Crew {
    workers: Vec<Thread>,
    jobs: u64,
}

struct Workers {
    /// Locked by the caller whose job is running.
    crew: Padded<Mutex<Crew>>,
    seats: [Padded<Seat>; MAX_THREADS],
    task: AtomicPtr<Task<'static>>,
    unfinished: AtomicUsize,
    panic: Mutex<Option<Box<dyn Any + Send>>>,
}

static POOL: AtomicPtr<Workers> = AtomicPtr::new(null_mut());

/// Runs the job on `threads` threads, or returns false at once if the pool cannot take it.
pub(super) fn try_run(threads: usize, tasks: usize, task: Task) -> bool {
    if tasks as u64 > TASK_MASK {
        return false;
    }
    let pool = Workers::get();
    let Ok(mut crew) = pool.crew.0.try_lock() else { return false };
    pool.hire(&mut crew, threads - 1);
    crew.jobs += 1;
    let job = crew.jobs;
    pool.task.store((&raw const task).cast_mut().cast(), Relaxed);
    pool.unfinished.store(tasks, Relaxed);
    for (index, seat) in pool.seats[..threads].iter().enumerate() {
        let own = share(tasks, threads, index);
        let queue = (job << TASK_BITS | own.start as u64) << TASK_BITS | own.end as u64;
        seat.0.queue.store(queue, Release);
    }
    for (seat, worker) in pool.seats[1..threads].iter().zip(&crew.workers) {
        seat.0.invitation.store(job << 16 | threads as u64, Release);
        worker.unpark();
    }
    with_threads(1, || pool.work(0, threads, job));
    wait(Duration::MAX, || pool.unfinished.load(Acquire) == 0);
    let panic = pool.panic.lock().unwrap_or_else(PoisonError::into_inner).take();
    drop(crew);
    if let Some(panic) = panic {
        resume_unwind(panic);
    }
    true
}

impl Workers {
    fn get() -> &'static Workers {
        if POOL.load(Acquire).is_null() {
            crate::fork::watch();
            let fresh = Box::into_raw(Box::new(Workers {
                crew: Padded::default(),
                seats: std::array::from_fn(|_| Padded::default()),
                task: AtomicPtr::default(),
                unfinished: AtomicUsize::new(0),
                panic: Mutex::new(None),
            }));
            if POOL.compare_exchange(null_mut(), fresh, AcqRel, Acquire).is_err() {
                // SAFETY: another thread's pool was published, so nobody has seen this one.
                drop(unsafe { Box::from_raw(fresh) });
            }
        }
        // SAFETY: a published pool is never freed.
        unsafe { &*POOL.load(Acquire) }
    }

    /// Starts workers up to `count`. If the system refuses, the others take the empty seats' tasks.
    fn hire(&'static self, crew: &mut Crew, count: usize) {
        for seat in crew.workers.len() + 1..=count {
            let builder = thread::Builder::new().name(format!("ge-worker-{seat}"));
            let Ok(worker) = builder.spawn(move || with_threads(1, || self.serve(seat))) else {
                return;
            };
            crew.workers.push(worker.thread().clone());
        }
    }

    fn serve(&self, seat: usize) {
        let invitation = &self.seats[seat].0.invitation;
        let mut seen = 0;
        loop {
            while !wait(STAY_AWAKE, || invitation.load(Relaxed) != seen) {
                thread::park();
            }
            seen = invitation.load(Acquire);
            self.work(seat, (seen & 0xffff) as usize, seen >> 16);
        }
    }

    /// Empties this seat's queue from the front, then the others' from the back.
    fn work(&self, seat: usize, threads: usize, job: u64) {
        let mut finished = 0;
        for owner in (seat..threads).chain(0..seat) {
            while let Some(index) = self.seats[owner].0.claim(job, owner == seat) {
                // SAFETY: the job's caller keeps the task alive until every claim is reported.
                let task = unsafe { *self.task.load(Relaxed) };
                if let Err(panic) = catch_unwind(AssertUnwindSafe(|| task(index))) {
                    *self.panic.lock().unwrap_or_else(PoisonError::into_inner) = Some(panic);
                }
                finished += 1;
            }
        }
        if finished > 0 {
            self.unfinished.fetch_sub(finished, Release);
        }
    }
}

impl Seat {
    fn claim(&self, job: u64, front: bool) -> Option<usize> {
        let bounds = |queue: u64| (queue >> TASK_BITS & TASK_MASK, queue & TASK_MASK);
        let before = self.queue.fetch_update(AcqRel, Relaxed, |queue| {
            let (first, end) = bounds(queue);
            let open = first < end && (queue >> (2 * TASK_BITS)) as u16 == job as u16;
            open.then(|| if front { queue + (1 << TASK_BITS) } else { queue - 1 })
        });
        let (first, end) = bounds(before.ok()?);
        Some(if front { first } else { end - 1 } as usize)
    }
}

/// Waits until `ready`, or returns false after `limit`. Yielding is what lets two processes that
/// each want every core share them fairly.
fn wait(limit: Duration, ready: impl Fn() -> bool) -> bool {
    let mut start = None;
    loop {
        for _ in 0..32 {
            if ready() {
                return true;
            }
            std::hint::spin_loop();
        }
        let waited = start.get_or_insert_with(Instant::now).elapsed();
        if waited > limit {
            return false;
        }
        if waited > SPIN {
            thread::yield_now();
        }
    }
}

/// A forked child has none of the workers, and may have the locks held: it starts a new pool.
#[cfg(unix)]
pub(crate) fn forget_workers() {
    POOL.store(null_mut(), Release);
}
