//! Windows that keep to their channel: depthwise convolution and small pools.
//!
//! A few outputs of a line are summed together, one vector of channels at a time. A few taps stay
//! in registers while the inputs under them pass, so each input is read once for all those taps.

use std::ops::Range;

use super::window::Lines;
use super::{Slide, Windows};
use crate::epilogue::Target;
use crate::pool;
use crate::simd::{MAX_LANES, Simd, multiversion, prefetch};

/// How many outputs are summed together.
const OUTPUTS: usize = 8;
/// The most taps that are summed in float32.
const MAX_TAPS: usize = 512;

#[derive(Clone, Copy)]
pub(super) enum Fold<'a> {
    /// By weights with a row for each tap, padded to whole vectors.
    Weighted(&'a [f32]),
    Max,
    Sum,
}

const WEIGHTED: u8 = 0;
const MAX: u8 = 1;
const SUM: u8 = 2;

/// # Safety
/// The target has a row of all the channels at each window's place, and any weights cover the kernel.
pub(super) unsafe fn run(windows: &Windows, fold: Fold, target: &Target) {
    let taps: usize = windows.axes.iter().map(|axis| axis.kernel.min(axis.input)).product();
    let nanos = (windows.count() * windows.channels.max(8)).saturating_mul(taps + 8) / 32;
    let (lines, blocks) =
        (windows.count() / windows.last().output, windows.last().output.div_ceil(OUTPUTS));
    // A small image with many channels is shared out by channel too.
    let slices = (32 / (lines * blocks)).clamp(1, windows.channels.div_ceil(64));
    pool::for_ranges(slices * lines * blocks, nanos, &|own| {
        let mut next = own.start;
        while next < own.end {
            let (line, first) = (next / blocks, next % blocks);
            let count = (blocks - first).min(own.end - next);
            let outputs = first * OUTPUTS..windows.last().output.min((first + count) * OUTPUTS);
            let sixteens = pool::share(windows.channels.div_ceil(16), slices, line / lines);
            let channels = 16 * sixteens.start..windows.channels.min(16 * sixteens.end);
            fold_line(windows, fold, line % lines, outputs, channels, target);
            next += count;
        }
    });
}

multiversion! {
    fn fold_line(s: S, windows: &Windows, fold: Fold, line: usize, outputs: Range<usize>, channels: Range<usize>, target: &Target) {
        let weights = if let Fold::Weighted(weights) = fold { weights } else { &[] };
        let (axis, (pixel, step)) = (*windows.last(), windows.place(line));
        let line = Line { x: windows.x, channels: windows.channels, axis, lines: windows.lines(line), weights };
        for first in outputs.clone().step_by(OUTPUTS) {
            let count = OUTPUTS.min(outputs.end - first);
            let places = std::array::from_fn(|i| (pixel + (first + i.min(count - 1)) * step) * line.channels);
            // The taps that fall on the input for any of these outputs.
            let taps = axis.taps(first + count - 1).start..axis.taps(first).end;
            for channel in channels.clone().step_by(S::LANES) {
                macro_rules! fold {
                    ($lanes:expr) => {{
                        let (at, taps) = ((first, channel, $lanes), taps.clone());
                        let folded = match fold {
                            Fold::Weighted(_) => line.fold::<S, WEIGHTED>(s, at, taps),
                            Fold::Max => line.fold::<S, MAX>(s, at, taps),
                            Fold::Sum => line.fold::<S, SUM>(s, at, taps),
                        };
                        // SAFETY: the promise made to `run`.
                        unsafe { target.write(s, (&places, count), (channel, $lanes), folded) };
                    }};
                }
                for place in places {
                    prefetch(target.out.wrapping_add(place + OUTPUTS * line.channels + channel));
                }
                let lanes = channels.end - channel;
                if lanes >= S::LANES { fold!(S::LANES) } else { fold!(lanes) }
            }
            // SAFETY: they were just written.
            unsafe { target.at(0, channels.start).finish(&places[..count], channels.len()) };
        }
    }
}

/// What lies under one line of outputs.
struct Line<'a> {
    x: &'a [f32],
    channels: usize,
    axis: Slide,
    lines: Lines,
    weights: &'a [f32],
}

impl Line<'_> {
    /// Folds `taps` of each line, for the outputs from `first` and `lanes` channels from `channel`.
    #[inline(always)]
    #[allow(clippy::needless_range_loop)] // Indices unroll into registers.
    fn fold<S: Simd, const FOLD: u8>(
        &self,
        s: S,
        (first, channel, lanes): (usize, usize, usize),
        taps: Range<usize>,
    ) -> [[S::V; 1]; OUTPUTS] {
        let Line { channels, axis, .. } = *self;
        let start = s.splat(if FOLD == MAX { f32::NEG_INFINITY } else { 0.0 });
        let (mut folded, mut summed) = ([[start]; OUTPUTS], 0);
        let mut totals: Option<[[f64; MAX_LANES]; OUTPUTS]> = None;
        let (pitch, width) = (axis.input * channels, channels.next_multiple_of(S::LANES));
        for &(number, line) in &self.lines {
            let line = self.x.as_ptr().wrapping_add(line + channel);
            let mut tap = taps.start;
            while tap < taps.end {
                let weights = self
                    .weights
                    .as_ptr()
                    .wrapping_add((number * axis.kernel + tap) * width + channel);
                // A negative offset wraps to a huge one.
                let mut offset = (axis.position(first, tap) as usize).wrapping_mul(channels);
                // Output `i` meets input `j` with tap `j - i * $stride`. Inputs are `$step` pixels apart.
                macro_rules! slide {
                    ($taps:literal, $stride:literal, $step:expr; $($j:literal)*) => {{
                        let mut w = [s.zero(); $taps];
                        for t in 0..if FOLD == WEIGHTED { $taps } else { 0 } {
                            // SAFETY: the weights have a padded row for each tap.
                            w[t] = unsafe { s.read(weights.add(t * width)) };
                        }
                        $(if $j < (OUTPUTS - 1) * $stride + $taps && offset < pitch {
                            // SAFETY: the pixel lies in its line.
                            let x = unsafe { s.read_some(line.add(offset), lanes) };
                            for i in 0..OUTPUTS {
                                if let Some(&w) = w.get(usize::wrapping_sub($j, i * $stride)) {
                                    folded[i][0] = match FOLD {
                                        WEIGHTED => s.mul_add(x, w, folded[i][0]),
                                        MAX => s.max(folded[i][0], x),
                                        _ => s.add(folded[i][0], x),
                                    };
                                }
                            }
                        }
                        offset = offset.wrapping_add($step * channels);)*
                        let _ = offset;
                        $taps
                    }};
                }
                let many = FOLD == WEIGHTED && lanes == S::LANES;
                let taken = match (axis.stride, axis.dilation, taps.end - tap) {
                    (1, 1, 7 | 10..) if many => slide!(7, 1, 1; 0 1 2 3 4 5 6 7 8 9 10 11 12 13),
                    (1, 1, 5 | 8..) if many => slide!(5, 1, 1; 0 1 2 3 4 5 6 7 8 9 10 11),
                    (1, 1, 3..) => slide!(3, 1, 1; 0 1 2 3 4 5 6 7 8 9),
                    (2, 1, 5 | 8..) if many => {
                        slide!(5, 2, 1; 0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18)
                    }
                    (2, 1, 3..) => slide!(3, 2, 1; 0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16),
                    _ => slide!(1, 1, axis.stride; 0 1 2 3 4 5 6 7),
                };
                (tap, summed) = (tap + taken, summed + taken);
                if FOLD != MAX && summed >= MAX_TAPS {
                    let totals = totals.get_or_insert([[0.0; MAX_LANES]; OUTPUTS]);
                    for i in 0..OUTPUTS {
                        add_lanes(&mut totals[i], &s.lanes(folded[i][0]));
                    }
                    (folded, summed) = ([[start]; OUTPUTS], 0);
                }
            }
        }
        if let Some(totals) = &mut totals {
            for i in 0..OUTPUTS {
                add_lanes(&mut totals[i], &s.lanes(folded[i][0]));
                folded[i][0] = s.load(&totals[i].map(|total| total as f32));
            }
        }
        folded
    }
}

#[inline(never)]
fn add_lanes(totals: &mut [f64; MAX_LANES], lanes: &[f32; MAX_LANES]) {
    totals.iter_mut().zip(lanes).for_each(|(total, &lane)| *total += f64::from(lane));
}
