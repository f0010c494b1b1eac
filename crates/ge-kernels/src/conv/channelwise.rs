//! Windows that keep to their channel, or to a small group: depthwise convolution and pooling.
//!
//! A few outputs of a line are summed together, one vector of channels at a time. A few taps stay
//! in registers while the inputs under them pass, so each input is read once for all those taps.

use std::ops::Range;

use super::window::KernelLines;
use super::{Slide, Windows};
use crate::epilogue::Target;
use crate::pool;
use crate::simd::{MAX_LANES, Simd, multiversion, prefetch};

/// How many outputs are summed together.
const OUTPUTS: usize = 8;
/// The most terms that are summed in float32.
const MAX_TERMS: usize = 512;

#[derive(Clone, Copy)]
pub(super) enum Fold<'a> {
    /// By weights in [`Rows`](super::filter::Layout::Rows), of that many groups.
    Weighted(&'a [f32], usize),
    Max,
    Sum,
}

// The forms of the loop. The first three take a vector of adjoining channels, or part of one.
const MAX: usize = 10;
const SUM: usize = 11;
const RAGGED: usize = 12;
/// The same for a whole vector. A larger form is the number of groups that a vector of outputs spans.
const DEPTHWISE: usize = 0;

/// # Safety
/// The target has a row of all the outputs at each window's place, and any weights cover the kernel.
pub(super) unsafe fn run(windows: &Windows, fold: Fold, target: &Target) {
    let (axis, outputs) = (windows.last(), target.stride);
    let taps: usize = windows.axes.iter().map(|axis| axis.kernel.min(axis.input)).product();
    let members = if let Fold::Weighted(_, groups) = fold { windows.channels / groups } else { 1 };
    let nanos = (windows.count() * outputs.max(8)).saturating_mul(taps * members + 8) / 32;
    let (lines, blocks) = (windows.count() / axis.output, axis.output.div_ceil(OUTPUTS));
    // Slices of the channels keep a few lines of input in the first-level cache.
    let slices =
        outputs.div_ceil(if members > 1 || taps > 9 || lines * blocks < 32 { 64 } else { outputs });
    pool::for_ranges(slices * lines * blocks, nanos, &|own| {
        let mut next = own.start;
        while next < own.end {
            let (line, first) = (next / blocks, next % blocks);
            let count = (blocks - first).min(own.end - next);
            let pixels = first * OUTPUTS..axis.output.min((first + count) * OUTPUTS);
            let sixteens = pool::share(outputs.div_ceil(16), slices, line / lines);
            let channels = 16 * sixteens.start..outputs.min(16 * sixteens.end);
            fold_line(windows, fold, line % lines, pixels, channels, target);
            next += count;
        }
    });
}

multiversion! {
    fn fold_line(s: S, windows: &Windows, fold: Fold, line: usize, pixels: Range<usize>, channels: Range<usize>, target: &Target) {
        let (x, inputs, outputs) = (windows.x, windows.channels, target.stride);
        let (weights, groups) = if let Fold::Weighted(weights, groups) = fold { (weights, groups) } else { (&[][..], inputs) };
        let (axis, (pixel, step), cols) = (*windows.last(), windows.place(line), outputs / groups);
        let (members, width) = (inputs / groups, outputs.next_multiple_of(S::LANES));
        let line = OutputLine { x, inputs, members, axis, lines: windows.lines(line), weights, width };
        for first in pixels.clone().step_by(OUTPUTS) {
            let count = OUTPUTS.min(pixels.end - first);
            let places = std::array::from_fn(|i| (pixel + (first + i.min(count - 1)) * step) * outputs);
            // The taps that fall on the input for any of these outputs.
            let taps = axis.taps(first + count - 1).start..axis.taps(first).end;
            for channel in channels.clone().step_by(S::LANES) {
                for place in places {
                    prefetch(target.out.wrapping_add(place + OUTPUTS * outputs + channel));
                }
                let lanes = S::LANES.min(channels.end - channel);
                let input = (channel >> cols.trailing_zeros()) * members;
                let swath = Swath { first, taps: taps.clone(), input, channel, lanes };
                let folded = match fold {
                    Fold::Max => line.fold::<S, MAX>(s, swath),
                    Fold::Sum => line.fold::<S, SUM>(s, swath),
                    _ if lanes < S::LANES => line.fold::<S, RAGGED>(s, swath),
                    _ if cols == 1 && members == 1 => line.fold::<S, DEPTHWISE>(s, swath),
                    _ if cols >= S::LANES => line.fold::<S, 1>(s, swath),
                    _ if 2 * cols == S::LANES => line.fold::<S, 2>(s, swath),
                    _ => line.fold::<S, 4>(s, swath),
                };
                // SAFETY: the promise made to `run`.
                unsafe {
                    match lanes == S::LANES {
                        true => target.write(s, (&places, count), (channel, S::LANES), folded),
                        false => target.write(s, (&places, count), (channel, lanes), folded),
                    }
                }
            }
            // SAFETY: they were just written.
            unsafe { target.at(0, channels.start).finish(&places[..count], channels.len()) };
        }
    }
}

/// What lies under one line of outputs.
struct OutputLine<'a> {
    x: &'a [f32],
    /// The channels of a pixel, and of one group.
    inputs: usize,
    members: usize,
    axis: Slide,
    lines: KernelLines,
    weights: &'a [f32],
    width: usize,
}

/// The outputs from `first` of a line, in `lanes` channels from `channel`, whose groups' inputs
/// start at channel `input`.
struct Swath {
    first: usize,
    taps: Range<usize>,
    input: usize,
    channel: usize,
    lanes: usize,
}

impl OutputLine<'_> {
    /// The input that each lane meets.
    ///
    /// # Safety
    /// `from` is the first group's channel, in a pixel that has those of the other lanes.
    #[inline(always)]
    unsafe fn read<S: Simd, const FORM: usize>(
        &self,
        s: S,
        from: *const f32,
        lanes: usize,
    ) -> S::V {
        const NUMBERS: [f32; MAX_LANES] =
            [0., 1., 2., 3., 4., 5., 6., 7., 8., 9., 10., 11., 12., 13., 14., 15.];
        // SAFETY: the caller's promise.
        unsafe {
            if FORM == DEPTHWISE {
                return s.read(from);
            } else if FORM >= MAX {
                return s.read_some(from, lanes);
            }
            let mut x = s.splat(*from);
            for group in 1..FORM {
                let start = s.splat((group * S::LANES / FORM) as f32);
                x = s.if_less(s.load(&NUMBERS), start, x, s.splat(*from.add(group * self.members)));
            }
            x
        }
    }

    #[inline(always)]
    #[allow(clippy::needless_range_loop)] // Indices unroll into registers.
    fn fold<S: Simd, const FORM: usize>(&self, s: S, swath: Swath) -> [[S::V; 1]; OUTPUTS] {
        let OutputLine { inputs, axis, width, .. } = *self;
        let Swath { first, taps, input, channel, lanes } = swath;
        let members = if FORM == DEPTHWISE || FORM >= MAX { 1 } else { self.members };
        let start = s.splat(if FORM == MAX { f32::NEG_INFINITY } else { 0.0 });
        let (mut folded, mut summed, pitch) = ([[start]; OUTPUTS], 0, axis.input * inputs);
        let mut totals: Option<[[f64; MAX_LANES]; OUTPUTS]> = None;
        for &(number, line) in &self.lines {
            let line = self.x.as_ptr().wrapping_add(line + input);
            let mut tap = taps.start;
            while tap < taps.end {
                let row = (number * axis.kernel + tap) * members;
                let weights = self.weights.as_ptr().wrapping_add(row * width + channel);
                // A negative offset wraps to a huge one.
                let leftmost = (axis.position(first, tap) as usize).wrapping_mul(inputs);
                // Output `i` meets input `j` with tap `j - i * $stride`. Inputs are `$step` pixels apart.
                macro_rules! slide {
                    ($taps:literal, $stride:literal, $step:expr; $($j:literal)*) => {{
                        for member in 0..members {
                            let (mut w, mut offset) = ([s.zero(); $taps], leftmost);
                            if FORM != MAX && FORM != SUM {
                                for t in 0..$taps {
                                    // SAFETY: the weights have a padded row for each tap and member.
                                    w[t] = unsafe { s.read(weights.add((t * members + member) * width)) };
                                }
                            }
                            $(if offset < pitch {
                                // SAFETY: the pixel lies in its line.
                                let x = unsafe { self.read::<S, FORM>(s, line.add(offset + member), lanes) };
                                meet::<S, FORM, $taps, $stride, $j>(s, x, &w, &mut folded);
                            }
                            offset = offset.wrapping_add($step * inputs);)*
                            let _ = offset;
                        }
                        $taps
                    }};
                }
                let (left, adjoin) = (taps.end - tap, axis.dilation == 1);
                let (by_ones, by_twos) = (adjoin && axis.stride == 1, adjoin && axis.stride == 2);
                let fives = left == 5 || left >= 8;
                let taken = if const { FORM == DEPTHWISE } && by_ones && (left == 7 || left >= 10) {
                    slide!(7, 1, 1; 0 1 2 3 4 5 6 7 8 9 10 11 12 13)
                } else if const { FORM == DEPTHWISE } && by_ones && fives {
                    slide!(5, 1, 1; 0 1 2 3 4 5 6 7 8 9 10 11)
                } else if const { FORM == DEPTHWISE } && by_twos && fives {
                    slide!(5, 2, 1; 0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18)
                } else if const { FORM < SUM } && by_ones && left >= 3 {
                    slide!(3, 1, 1; 0 1 2 3 4 5 6 7 8 9)
                } else if const { FORM == DEPTHWISE } && by_twos && left >= 3 {
                    slide!(3, 2, 1; 0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16)
                } else {
                    slide!(1, 1, axis.stride; 0 1 2 3 4 5 6 7)
                };
                (tap, summed) = (tap + taken, summed + taken * members);
                if FORM != MAX && summed >= MAX_TERMS {
                    carry::<S>(&mut totals, folded);
                    (folded, summed) = ([[start]; OUTPUTS], 0);
                }
            }
        }
        if totals.is_some() { carry::<S>(&mut totals, folded) } else { folded }
    }
}

/// Joins input `J` to each output that has it under one of the taps.
#[inline(always)]
#[allow(clippy::needless_range_loop)] // Indices unroll into registers.
fn meet<S: Simd, const FORM: usize, const TAPS: usize, const STRIDE: usize, const J: usize>(
    s: S,
    x: S::V,
    weights: &[S::V; TAPS],
    folded: &mut [[S::V; 1]; OUTPUTS],
) {
    let mut i = const { (J + 1).saturating_sub(TAPS).div_ceil(STRIDE) };
    while i < const { if J / STRIDE < OUTPUTS { J / STRIDE + 1 } else { OUTPUTS } } {
        folded[i][0] = match FORM {
            MAX => s.max(folded[i][0], x),
            SUM => s.add(folded[i][0], x),
            _ => s.mul_add(x, weights[J - i * STRIDE], folded[i][0]),
        };
        i += 1;
    }
}

/// Adds sums to their totals, and gives the totals.
#[cold]
#[inline(never)]
fn carry<S: Simd>(
    totals: &mut Option<[[f64; MAX_LANES]; OUTPUTS]>,
    mut sums: [[S::V; 1]; OUTPUTS],
) -> [[S::V; 1]; OUTPUTS] {
    for (totals, sums) in totals.get_or_insert_default().iter_mut().zip(&mut sums) {
        // SAFETY: a vector is `LANES` plain floats.
        let lanes =
            unsafe { std::slice::from_raw_parts_mut(sums.as_mut_ptr().cast::<f32>(), S::LANES) };
        for (total, lane) in totals.iter_mut().zip(lanes) {
            *total += f64::from(*lane);
            *lane = *total as f32;
        }
    }
    sums
}
