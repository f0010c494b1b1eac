//! Windows that keep to their channel: depthwise convolution and pooling.

use std::ops::Range;

use smallvec::SmallVec;

use super::{Pooling, Windows};
use crate::epilogue::Target;
use crate::pool;
use crate::simd::{Simd, multiversion, prefetch};

#[derive(Clone, Copy)]
pub(super) enum Fold<'a> {
    /// By weights with a row for each tap, padded to whole vectors.
    Weighted(&'a [f32]),
    Plain(Pooling),
}

/// Where a tap's input is for the first of some outputs, and where its weights are.
type Tap = (*const f32, *const f32);

/// # Safety
/// The target has a row of all the channels for each window, and any weights cover the kernel.
pub(super) unsafe fn run(windows: &Windows, fold: Fold, target: &Target) {
    let taps: usize = windows.axes.iter().map(|axis| axis.kernel.min(axis.input)).product();
    let nanos = (windows.count() * windows.channels).saturating_mul(taps + 4) / 16;
    pool::for_ranges(windows.count(), nanos, &|rows| fold_windows(windows, fold, rows, target));
}

multiversion! {
    fn fold_windows(s: S, windows: &Windows, fold: Fold, rows: Range<usize>, target: &Target) {
        let (last, channels) = (windows.last(), windows.channels);
        let (interior, step) = (last.interior(), last.stride * channels);
        let weights = if let Fold::Weighted(weights) = fold { weights } else { &[] };
        let mut taps = SmallVec::<[Tap; 32]>::new();
        let mut row = rows.start;
        while row < rows.end {
            let lines = windows.lines(row / last.output);
            let mut output = row % last.output;
            let end = last.output.min(output + rows.end - row);
            while output < end {
                // Interior outputs share one list of taps. Each of the others has its own.
                let count = if interior.contains(&output) { interior.end.min(end) - output } else { 1 };
                taps.clear();
                let inside = last.taps(output);
                for &(number, line) in &lines {
                    for tap in inside.clone() {
                        let input = line + last.position(output, tap) as usize * channels;
                        let weight = (number * last.kernel + tap) * channels.next_multiple_of(S::LANES);
                        taps.push((windows.x[input..].as_ptr(), weights.as_ptr().wrapping_add(weight)));
                    }
                }
                let span = Span { taps: &taps, step, channels, target: target.at(row * channels, 0) };
                // SAFETY: the taps of all `count` outputs fall on the input, and `run`'s promise.
                unsafe {
                    match fold {
                        Fold::Weighted(_) => span.fold::<S, WEIGHTED>(s, count),
                        Fold::Plain(Pooling::Max) => span.fold::<S, MAX>(s, count),
                        Fold::Plain(Pooling::Sum) => span.fold::<S, SUM>(s, count),
                    }
                    target.activation.finish(span.target.out, 1, count * channels, 0);
                }
                output += count;
                row += count;
            }
        }
    }
}

const WEIGHTED: u8 = 0;
const MAX: u8 = 1;
const SUM: u8 = 2;

/// Consecutive outputs whose inputs are `step` values apart.
struct Span<'a> {
    taps: &'a [Tap],
    step: usize,
    channels: usize,
    target: Target,
}

impl Span<'_> {
    /// # Safety
    /// The taps and the target cover `count` outputs.
    #[inline(always)]
    unsafe fn fold<S: Simd, const FOLD: u8>(&self, s: S, count: usize) {
        let whole = self.channels - self.channels % S::LANES;
        // SAFETY: the caller's promise.
        unsafe {
            let in_fours = count - count % 4;
            for first in (0..in_fours).step_by(4) {
                self.block::<S, FOLD, 4>(s, first, 0..whole, S::LANES);
            }
            for output in 0..count {
                if output >= in_fours {
                    self.block::<S, FOLD, 1>(s, output, 0..whole, S::LANES);
                }
                if whole < self.channels {
                    self.block::<S, FOLD, 1>(s, output, whole..whole + 1, self.channels - whole);
                }
            }
        }
    }

    /// `N` outputs, at each vector of `lanes` channels that starts within `channels`.
    ///
    /// # Safety
    /// As for [`fold`](Self::fold).
    #[inline(always)]
    unsafe fn block<S: Simd, const FOLD: u8, const N: usize>(
        &self,
        s: S,
        first: usize,
        channels: Range<usize>,
        lanes: usize,
    ) {
        let Span { taps, step, target, .. } = *self;
        let newest = taps.last().map_or(std::ptr::null(), |tap| tap.0);
        for channel in channels.step_by(S::LANES) {
            // The last tap is the first to meet each input.
            for i in (0..N).map(|i| first + 4 + i) {
                prefetch(newest.wrapping_add(i * step + channel));
                prefetch(target.out.wrapping_add(i * self.channels + channel));
            }
            let mut folded = [s.splat(if FOLD == MAX { f32::NEG_INFINITY } else { 0.0 }); N];
            // SAFETY: the caller's promise.
            unsafe {
                for &(input, weights) in taps {
                    let input = input.add(first * step + channel);
                    let weight =
                        if FOLD == WEIGHTED { s.read(weights.add(channel)) } else { s.zero() };
                    for (i, folded) in folded.iter_mut().enumerate() {
                        let x = s.read_some(input.add(i * step), lanes);
                        *folded = match FOLD {
                            WEIGHTED => s.mul_add(x, weight, *folded),
                            MAX => s.max(*folded, x),
                            _ => s.add(*folded, x),
                        };
                    }
                }
                for (i, folded) in folded.into_iter().enumerate() {
                    target.write(s, (first + i) * self.channels, channel, lanes, folded);
                }
            }
        }
    }
}
