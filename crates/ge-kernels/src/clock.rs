//! A clock that is cheap enough to read after every step.

use std::time::Duration;

/// The time since some moment, to within a few milliseconds.
#[cfg(target_os = "linux")]
#[inline]
pub fn coarse_time() -> Duration {
    // SAFETY: zeros are a valid time, which the call overwrites.
    let now = unsafe {
        let mut now: libc::timespec = std::mem::zeroed();
        libc::clock_gettime(libc::CLOCK_MONOTONIC_COARSE, &raw mut now);
        now
    };
    Duration::new(now.tv_sec as u64, now.tv_nsec as u32)
}

/// The time since some moment, to within a few milliseconds.
#[cfg(not(target_os = "linux"))]
pub fn coarse_time() -> Duration {
    static START: std::sync::OnceLock<std::time::Instant> = std::sync::OnceLock::new();
    START.get_or_init(std::time::Instant::now).elapsed()
}
