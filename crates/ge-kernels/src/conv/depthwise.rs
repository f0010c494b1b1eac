//! Depthwise convolution with the common kernel, 3 x 3. One vector of channels slides along a row
//! with its weights in registers, and reads each column of inputs once.

use std::ops::Range;

use super::Windows;
use crate::epilogue::{Arithmetic, EpilogueTerm, Spread, Target};
use crate::gemm::block::MAX_ROWS;
use crate::gemm::with_rows;
use crate::math::clamp;
use crate::memory::with_scratch;
use crate::pool;
use crate::simd::{MAX_LANES, Simd, multiversion, prefetch_far};

/// The operands of `(sum + bias - mean) * gain + shift`, if the terms are some of those.
fn batch_norm<'a>(target: &Target<'a>) -> Option<[Option<&'a [f32]>; 4]> {
    let mut terms = target.epilogue.terms;
    let operands =
        [Arithmetic::Add, Arithmetic::Sub, Arithmetic::Mul, Arithmetic::Add].map(|wanted| {
            match terms {
                [EpilogueTerm::With(arithmetic, Spread::Columns(values)), rest @ ..]
                    if *arithmetic == wanted =>
                {
                    terms = rest;
                    Some(*values)
                }
                _ => None,
            }
        });
    terms.is_empty().then_some(operands)
}

pub(super) fn applies(windows: &Windows) -> bool {
    let [down, across] = windows.axes else { return false };
    let whole_vectors = windows.channels.is_multiple_of(crate::Isa::active().lanes());
    let window = (down.kernel, across.kernel, across.dilation) == (3, 3, 1) && across.stride <= 2;
    whole_vectors && window && windows.spacings.is_empty()
}

/// # Safety
/// The target has a row of all the channels for each window, and the weights one for each tap.
pub(super) unsafe fn convolve(windows: &Windows, weights: &[f32], target: &Target) {
    let rows = windows.count() / windows.last().output;
    let nanos = windows.count() * windows.channels / 2;
    let (pixels, channels) = (windows.last().output, windows.channels);
    pool::for_ranges(rows, nanos, &|rows| {
        if batch_norm(target).is_some() {
            return run(
                windows,
                weights,
                rows.clone(),
                &target.at(rows.start * pixels * channels, 0),
            );
        }
        // Any other epilogue finds each row of sums in the cache.
        with_scratch(pixels * channels, |sums: &mut [f32]| {
            for row in rows {
                run(windows, weights, row..row + 1, &Target::plain(sums.as_mut_ptr(), channels));
                for (part, sums) in sums.chunks(MAX_ROWS * channels).enumerate() {
                    let first = row * pixels + part * MAX_ROWS;
                    let places = (first..first + sums.len() / channels).map(|at| at * channels);
                    // SAFETY: the caller's promise.
                    with_rows(places, |places| unsafe {
                        target.write_rows(sums, channels, places, channels);
                    });
                }
            }
        });
    });
}

multiversion! {
    /// The target starts at the first of the rows.
    fn run(s: S, windows: &Windows, weights: &[f32], rows: Range<usize>, target: &Target) {
        let row_length = windows.last().output * windows.channels;
        let terms = batch_norm(target).expect("the kernel applies");
        let normalises = terms[1..].iter().any(Option::is_some);
        for row in rows.clone() {
            let target = target.at((row - rows.start) * row_length, 0);
            // SAFETY: the promise made to `convolve`.
            unsafe {
                match (windows.last().stride, normalises) {
                    (1, false) => output_row::<S, 1, false>(s, windows, weights, terms, row, &target),
                    (1, true) => output_row::<S, 1, true>(s, windows, weights, terms, row, &target),
                    (_, false) => output_row::<S, 2, false>(s, windows, weights, terms, row, &target),
                    (_, true) => output_row::<S, 2, true>(s, windows, weights, terms, row, &target),
                }
                target.finish(&[0], row_length);
            }
        }
    }
}

/// # Safety
/// The target points at that row of outputs, and the weights have a row for each tap.
#[inline(always)]
#[allow(clippy::needless_range_loop)] // Indices unroll into registers.
unsafe fn output_row<S: Simd, const STRIDE: usize, const NORMALISES: bool>(
    s: S,
    windows: &Windows,
    weights: &[f32],
    terms: [Option<&[f32]>; 4],
    row: usize,
    target: &Target,
) {
    static ZEROS: [f32; MAX_LANES] = [0.0; MAX_LANES];
    let (down, across, channels) = (windows.axes[0], windows.axes[1], windows.channels);
    let (image, pitch) = (row / down.output, across.input * channels);
    // Each line's start, and a mask for offsets into it: all of a line of padding is one vector.
    let mut lines = [(ZEROS.as_ptr(), 0); 3];
    for tap in down.taps(row % down.output) {
        let line = image * down.input + down.position(row % down.output, tap) as usize;
        lines[tap] = (windows.x[line * pitch..][..pitch].as_ptr(), usize::MAX);
    }
    let (low, high) =
        target.epilogue.activation.bounds().unwrap_or((f32::NEG_INFINITY, f32::INFINITY));
    for channel in (0..channels).step_by(S::LANES) {
        // Narrow vectors share a cache line, for which the first of them asks.
        let asks = S::LANES == 16 || channel % 16 == 0;
        let fetch = |address: *const f32| asks.then(|| prefetch_far(address));
        // SAFETY: only pixels of the input are read, and the rest is the caller's promise.
        unsafe {
            let mut taps = [s.zero(); 9];
            for tap in 0..9 {
                taps[tap] = s.load(&weights[tap * channels + channel..]);
            }
            let mut operands = [s.zero(), s.zero(), s.splat(1.0), s.splat(-0.0)];
            for (operand, values) in operands.iter_mut().zip(terms) {
                if let Some(values) = values {
                    *operand = s.load(&values[channel..]);
                }
            }
            let ([bias, mean, gain, shift], zero) = (operands, s.zero());
            // A negative offset wraps to a huge one.
            let mut offset =
                (across.position(0, 0) * channels as isize + channel as isize) as usize;
            macro_rules! next_column {
                () => {{
                    let (at, mut x) = (offset, [s.zero(); 3]);
                    offset = offset.wrapping_add(channels);
                    if at < pitch {
                        for line in 0..3 {
                            x[line] = s.read(lines[line].0.add(at & lines[line].1));
                        }
                        // What the next row of outputs reads first.
                        for below in 1..=STRIDE {
                            fetch(lines[2].0.wrapping_add(below * pitch).wrapping_add(at));
                        }
                    }
                    x
                }};
            }
            macro_rules! add {
                ($sum:expr, $x:expr, $tap:literal) => {{
                    let mut sum = $sum;
                    for line in 0..3 {
                        sum = s.mul_add($x[line], taps[3 * line + $tap], sum);
                    }
                    sum
                }};
            }
            // The sums of the outputs that have met one column so far, and two.
            let x = next_column!();
            let (mut one, mut two) = (add!(zero, x, 0), zero);
            if STRIDE == 1 {
                let x = next_column!();
                (one, two) = (add!(zero, x, 0), add!(one, x, 1));
            }
            let mut out = target.out.add(channel);
            for _ in 0..across.output {
                if STRIDE == 2 {
                    let x = next_column!();
                    two = add!(one, x, 1);
                }
                let x = next_column!();
                fetch(out.wrapping_add(across.output * channels));
                let mut y = s.add(add!(two, x, 2), bias);
                if NORMALISES {
                    y = s.add(s.mul(s.sub(y, mean), gain), shift);
                }
                s.write(out, clamp(s, y, low, high));
                out = out.wrapping_add(channels);
                if STRIDE == 1 {
                    two = add!(one, x, 1);
                }
                one = add!(zero, x, 0);
            }
        }
    }
}
