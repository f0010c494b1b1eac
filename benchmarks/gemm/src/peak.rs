//! The most floating-point work that the cores can do: independent FMAs on registers.

use std::hint::black_box;
use std::sync::Barrier;
use std::thread;
use std::time::Instant;

use ge_kernels::Isa;

const STEPS: usize = 1_000_000;
/// Enough to cover the latency of every FMA unit, and few enough to stay in 16 registers.
const CHAINS: usize = 12;

macro_rules! chains {
    ($name:ident, $features:literal, $splat:ident, |$x:ident, $y:ident| $step:expr) => {
        #[target_feature(enable = $features)]
        fn $name() {
            let $y = black_box($splat(0.5));
            let mut sums = black_box([$y; CHAINS]);
            for _ in 0..STEPS {
                for $x in &mut sums {
                    *$x = $step;
                }
            }
            black_box(sums);
        }
    };
}

/// `None` where the active instruction set has no FMA.
fn kernel() -> Option<unsafe fn()> {
    #[cfg(target_arch = "x86_64")]
    {
        use std::arch::x86_64::*;
        chains!(avx512, "avx512f", _mm512_set1_ps, |x, y| _mm512_fmadd_ps(*x, y, y));
        chains!(avx2, "avx2,fma", _mm256_set1_ps, |x, y| _mm256_fmadd_ps(*x, y, y));
        match Isa::active() {
            Isa::Avx512 | Isa::Avx512Vnni => Some(avx512),
            Isa::Avx2 => Some(avx2),
            _ => None,
        }
    }
    #[cfg(not(target_arch = "x86_64"))]
    None
}

/// GFLOP/s of `threads` threads at once, the best of many tries.
pub fn gigaflops(threads: usize) -> Option<f64> {
    let kernel = kernel()?;
    let barrier = Barrier::new(threads);
    let spans = || {
        let span = |_| {
            barrier.wait();
            let start = Instant::now();
            // SAFETY: the kernel is that of the active instruction set.
            unsafe { kernel() };
            (start, Instant::now())
        };
        (0..100).map(span).collect::<Vec<_>>()
    };
    let by_thread: Vec<_> = thread::scope(|scope| {
        let workers: Vec<_> = (0..threads).map(|_| scope.spawn(spans)).collect();
        workers.into_iter().map(|worker| worker.join().unwrap()).collect()
    });
    // From the first start to the last end: threads that share a core must not be timed apart.
    let together = |index: usize| {
        let spans = by_thread.iter().map(|spans| spans[index]);
        Some(spans.clone().map(|span| span.1).max()? - spans.map(|span| span.0).min()?)
    };
    let best = (0..by_thread[0].len()).filter_map(together).min()?;
    Some((2 * STEPS * CHAINS * Isa::active().lanes() * threads) as f64 / best.as_nanos() as f64)
}
