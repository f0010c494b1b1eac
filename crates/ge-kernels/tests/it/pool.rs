use std::collections::HashSet;
use std::sync::Mutex;
use std::thread;
use std::time::Duration;

use ge_kernels::pool;

const LONG: usize = 1 << 30;

fn threads_used(limit: usize, nanos: usize) -> usize {
    let seen = Mutex::new(HashSet::new());
    let task = |_| {
        seen.lock().unwrap().insert(thread::current().id());
        thread::sleep(Duration::from_millis(1));
    };
    pool::with_threads(limit, || pool::run(16, nanos, &task));
    seen.into_inner().unwrap().len()
}

/// Another test may hold the pool for a while, which leaves this caller on its own.
fn workers_take_part() -> bool {
    (0..500).any(|_| threads_used(2, LONG) == 2)
}

#[test]
fn each_task_runs_once_with_many_callers() {
    thread::scope(|scope| {
        for caller in 1..=4 {
            scope.spawn(move || {
                for length in 0..400 {
                    let mut counts = vec![0; length];
                    let count = |i, chunk: &mut [usize]| chunk.iter_mut().for_each(|n| *n += i + 1);
                    pool::with_threads(caller, || pool::for_chunks(&mut counts, 3, LONG, count));
                    assert!(counts.iter().enumerate().all(|(i, n)| *n == i / 3 + 1));
                }
            });
        }
    });
}

#[test]
fn limits_hold_and_small_work_stays_on_the_caller() {
    assert!(threads_used(6, LONG) <= 6);
    assert!(threads_used(2, LONG) <= 2);
    assert_eq!(threads_used(1, LONG), 1);
    assert_eq!(threads_used(6, 100), 1);
}

#[test]
fn a_panic_reaches_the_caller_and_leaves_the_pool_usable() {
    let job = || pool::with_threads(2, || pool::run(8, LONG, &|i| assert_ne!(i, 7)));
    assert!(std::panic::catch_unwind(job).is_err());
    assert!(workers_take_part());
}

#[cfg(unix)]
#[test]
#[allow(unsafe_code)]
fn a_forked_child_gets_workers_of_its_own() {
    assert!(workers_take_part());
    let mut status = -1;
    // SAFETY: the child only uses the pool, and leaves without running exit handlers.
    unsafe {
        match libc::fork() {
            0 => libc::_exit(i32::from(!workers_take_part())),
            child => libc::waitpid(child, &mut status, 0),
        };
    }
    assert_eq!(status, 0);
}
