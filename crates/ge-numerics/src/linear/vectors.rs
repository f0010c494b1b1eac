//! Loops in the processor's wider vectors. Nothing is fused, so every result keeps its bits.
#![allow(unsafe_code)]

/// Calls `work`, which must be inlined along with the loops that it calls.
#[inline(always)]
pub(super) fn vectorised<R>(work: impl FnOnce() -> R) -> R {
    #[cfg(target_arch = "x86_64")]
    if is_x86_feature_detected!("avx2") {
        #[target_feature(enable = "avx2")]
        fn with_avx2<R>(work: impl FnOnce() -> R) -> R {
            work()
        }
        // SAFETY: the processor has that feature.
        return unsafe { with_avx2(work) };
    }
    work()
}

/// Evaluates an expression in [`vectorised`].
macro_rules! in_vectors {
    ($work:expr) => {
        $crate::linear::vectors::vectorised(
            #[inline(always)]
            || $work,
        )
    };
}
pub(super) use in_vectors;
