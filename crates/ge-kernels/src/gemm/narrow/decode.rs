//! The loops that turn units into floats.
//!
//! An integer is not converted: masking leaves its bits in the mantissa of a power of two, from
//! which one subtraction takes both that power and the zero point. So each weight is exact before
//! it meets its factor, and a weight of zero adds nothing, however large that is.

use std::ops::Range;

use super::{COLUMNS, Code, MAX_ROWS, Narrow, STREAMS, Zeros};
use crate::Half;
use crate::gemm::Matrix;
use crate::gemm::block::UNIT;
use crate::simd::{Simd, multiversion, prefetch};

/// The most units that are summed before they join the total.
const MAX_SUMMED: usize = 64;
/// How many bytes ahead the weights are asked for.
const AHEAD: usize = 1024;

// The forms of the loops. That of integers is their bits, plus one if their zeros have fractions.
const E5M2: usize = 10;
const E4M3: usize = 12;
const F16: usize = 16;
const BF16: usize = 32;

macro_rules! by_form {
    ($weights:expr, $function:ident::<$($generic:tt),*> $arguments:tt) => {
        match ($weights.code, &$weights.zeros) {
            (Code::Half(Half::F16), _) => $function::<$($generic,)* F16> $arguments,
            (Code::Half(Half::Bf16), _) => $function::<$($generic,)* BF16> $arguments,
            (Code::Float8(2), _) => $function::<$($generic,)* E5M2> $arguments,
            (Code::Float8(_), _) => $function::<$($generic,)* E4M3> $arguments,
            (Code::Bits(4), Zeros::Any(_)) => $function::<$($generic,)* 5> $arguments,
            (Code::Bits(4), _) => $function::<$($generic,)* 4> $arguments,
            (_, Zeros::Any(_)) => $function::<$($generic,)* 9> $arguments,
            _ => $function::<$($generic,)* 8> $arguments,
        }
    };
}

/// One strip, a block at a time. It is made once, and holds few values, so that they stay in
/// registers.
#[derive(Clone, Copy)]
struct Decoder<'a, S: Simd, const FORM: usize> {
    s: S,
    scales: &'a [f32],
    /// Those of the kind that the weights have, unless they are uniform.
    whole_zeros: &'a [u16],
    any_zeros: &'a [f32],
    /// For each place in half a lane: its bits, and those of its power of two.
    masks: [S::V; 4],
    /// That power, plus the zero point if that is whole.
    offsets: [S::V; 4],
    zero: S::V,
}

#[allow(clippy::needless_range_loop)] // Indices unroll into registers.
impl<'a, S: Simd, const FORM: usize> Decoder<'a, S, FORM> {
    const BITS: usize = match FORM {
        F16 | BF16 => 16,
        E5M2 | E4M3 => 8,
        _ => FORM & !1,
    };
    const BYTES: usize = Self::BITS * S::LANES;
    const PLACES: usize = if FORM >= E5M2 { 0 } else { 16 / Self::BITS };

    /// The power of two whose last place is the lowest bit of the integer at that place.
    const fn power(place: usize) -> u32 {
        (150 - (Self::BITS * place) as u32) << 23
    }

    #[inline(always)]
    fn new(s: S, weights: &'a Narrow) -> Self {
        let (zero, whole_zeros, any_zeros) = match &weights.zeros {
            Zeros::Uniform(zero) => (*zero, &[][..], &[][..]),
            Zeros::Whole(zeros) => (0.0, zeros.values(), &[][..]),
            Zeros::Any(zeros) => (0.0, &[][..], zeros.values()),
        };
        let (scales, masks, offsets) = (weights.scales.values(), [s.zero(); 4], [s.zero(); 4]);
        let mut this = Self { s, scales, whole_zeros, any_zeros, masks, offsets, zero: s.zero() };
        for place in 0..Self::PLACES {
            let bits = ((1 << Self::BITS) - 1) << (Self::BITS * place);
            // If the compiler knew it, it would split it into two constants and two operations.
            this.masks[place] = s.pinned(s.splat_bits(Self::power(place) | bits));
        }
        this.centre_on(s.splat(zero));
        this
    }

    #[inline(always)]
    fn centre_on(&mut self, zero: S::V) {
        for place in 0..Self::PLACES {
            self.offsets[place] = self.s.add(self.s.splat_bits(Self::power(place)), zero);
        }
    }

    /// Moves to a block, which counts those of all the strips, and gives its scale.
    #[inline(always)]
    fn enter(&mut self, block: usize) -> S::V {
        let (s, at) = (self.s, block * S::LANES);
        if FORM >= F16 {
            return s.splat(1.0);
        } else if !FORM.is_multiple_of(2) {
            self.zero = s.load(&self.any_zeros[at..]);
        } else if !self.whole_zeros.is_empty() {
            let halves = self.whole_zeros[at..][..S::LANES].as_ptr();
            // SAFETY: the slice has a vector's values.
            self.centre_on(unsafe { s.read_halves(Half::F16, halves.cast()) });
        }
        prefetch(self.scales.as_ptr().wrapping_add(at + AHEAD / 16));
        s.load(&self.scales[at..])
    }

    /// Row `ROW` of a unit, before its scale. Rows come in order, and share the `half` of a lane.
    ///
    /// # Safety
    /// The unit is readable.
    #[inline(always)]
    unsafe fn row<const ROW: usize>(&self, unit: *const u8, half: &mut S::V) -> S::V {
        let (s, bit) = (self.s, ROW * Self::BITS);
        // SAFETY: the caller's promise.
        unsafe {
            let own = unit.add(bit / 8 * S::LANES);
            match FORM {
                F16 => return s.read_halves(Half::F16, own),
                BF16 => return s.read_halves(Half::Bf16, own),
                E5M2 => return s.read_cut_halves::<8>(own),
                // Its exponent's bias is 8 less than float16's.
                E4M3 => return s.mul(s.read_cut_halves::<7>(own), s.splat(256.0)),
                _ if bit.is_multiple_of(16) => {
                    let lanes = s.read(unit.cast::<f32>().add(bit / 32 * S::LANES));
                    let low = if bit.is_multiple_of(32) { lanes } else { s.high_half(lanes) };
                    *half = s.or(low, s.splat_bits(0xffff_0000));
                }
                _ => {}
            }
        }
        let place = bit % 16 / Self::BITS;
        let value = s.sub(s.and(*half, self.masks[place]), self.offsets[place]);
        if FORM.is_multiple_of(2) { value } else { s.sub(value, self.zero) }
    }
}

macro_rules! each_row {
    ($row:ident => $body:block) => { each_row!($row, $body, 0 1 2 3 4 5 6 7) };
    ($row:ident, $body:block, $($number:literal)*) => {$({
        const $row: usize = $number;
        $body
    })*};
}

/// The first of those units of a strip, and the number of the strip's first block.
#[inline(always)]
fn start<S: Simd, const FORM: usize>(
    weights: &Narrow,
    strip: usize,
    units: &Range<usize>,
) -> (*const u8, usize) {
    let (count, bytes) = (weights.units_in_strip(), Decoder::<S, FORM>::BYTES);
    let own = &weights.units.values::<u8>()[strip * count * bytes..]
        [units.start * bytes..units.end * bytes];
    (own.as_ptr(), strip * count.div_ceil(weights.block))
}

/// Those units of any strip, in runs that each lie in one block: its number, and their count.
#[inline(always)]
fn runs(weights: &Narrow, units: Range<usize>) -> impl Iterator<Item = (usize, usize)> {
    let (length, mut block) = (weights.block, units.start / weights.block);
    let (mut left, mut in_block) = (units.len(), length - units.start % length);
    std::iter::from_fn(move || {
        let run = (block, left.min(in_block).min(MAX_SUMMED));
        (left, in_block) = (left - run.1, in_block - run.1);
        if in_block == 0 {
            (block, in_block) = (block + 1, length);
        }
        (run.1 > 0).then_some(run)
    })
}

multiversion! {
    /// The rows of `a`, which adjoin and are padded to whole units, times those columns.
    pub(super) fn sum(s: S, weights: &Narrow, a: Matrix, cols: Range<usize>, sums: &mut [[f32; COLUMNS]; MAX_ROWS]) {
        let row = |row: usize| &a.data[row.min(a.rows - 1) * a.row_stride..][..a.cols];
        assert_eq!(a.cols, weights.units_in_strip() * UNIT);
        for col in cols.clone().step_by(S::LANES) {
            let (strip, at) = (col / S::LANES, col - cols.start);
            for first in (0..a.rows).step_by(4) {
                let rows = [row(first), row(first + 1), row(first + 2), row(first + 3)];
                let totals = by_form!(weights, sum_strips::<S, 4, 1, 1>(s, weights, rows, [strip]));
                for (sums, [total]) in sums[first..].iter_mut().zip(totals) {
                    s.store(&mut sums[at..], total);
                }
            }
        }
    }
}

multiversion! {
    /// One such row times `count` strips from each of `firsts`. Each run of strips is a stream of its
    /// own from memory, and has its own sums. A strip past the last stands for the last.
    pub(super) fn sum_one_row(s: S, weights: &Narrow, row: &[f32], firsts: [usize; STREAMS], count: usize, sums: &mut [[f32; COLUMNS]; STREAMS]) {
        let last = (weights.cols - 1) / S::LANES;
        assert_eq!(row.len(), weights.units_in_strip() * UNIT);
        for index in 0..count {
            let strips = firsts.map(|first| last.min(first + index));
            let [totals] = by_form!(weights, sum_strips::<S, 1, STREAMS, 2>(s, weights, [row], strips));
            for (sums, total) in sums.iter_mut().zip(totals) {
                s.store(&mut sums[index * S::LANES..], total);
            }
        }
    }
}

/// Each row has `P` sums in progress for each strip, which hide each other's latency.
#[inline(always)]
#[allow(clippy::needless_range_loop, clippy::modulo_one)] // Indices unroll into registers.
fn sum_strips<S: Simd, const R: usize, const W: usize, const P: usize, const FORM: usize>(
    s: S,
    weights: &Narrow,
    rows: [&[f32]; R],
    strips: [usize; W],
) -> [[S::V; W]; R] {
    let (all, bytes) = (0..weights.units_in_strip(), Decoder::<S, FORM>::BYTES);
    let starts = strips.map(|strip| start::<S, FORM>(weights, strip, &all));
    let (mut totals, mut index) = ([[s.zero(); W]; R], 0);
    let (mut decoders, mut halves) = ([Decoder::<S, FORM>::new(s, weights); W], [s.zero(); W]);
    for (block, count) in runs(weights, all) {
        let (mut scales, mut sums) = ([s.zero(); W], [[[s.zero(); P]; W]; R]);
        for w in 0..W {
            scales[w] = decoders[w].enter(starts[w].1 + block);
        }
        for _ in 0..count {
            for w in 0..W {
                for line in 0..bytes.div_ceil(64) {
                    prefetch(starts[w].0.wrapping_add(index * bytes + AHEAD + 64 * line));
                }
            }
            // SAFETY: `start` checked the units, and the caller that each row has values for them all.
            unsafe {
                each_row!(ROW => {
                    for w in 0..W {
                        let weight = decoders[w].row::<ROW>(starts[w].0.add(index * bytes), &mut halves[w]);
                        for r in 0..R {
                            let x = s.splat(*rows[r].get_unchecked(index * UNIT + ROW));
                            sums[r][w][ROW % P] = s.mul_add(x, weight, sums[r][w][ROW % P]);
                        }
                    }
                });
            }
            index += 1;
        }
        for r in 0..R {
            for w in 0..W {
                let mut sum = sums[r][w][0];
                for phase in 1..P {
                    sum = s.add(sum, sums[r][w][phase]);
                }
                totals[r][w] = s.mul_add(sum, scales[w], totals[r][w]);
            }
        }
    }
    totals
}

multiversion! {
    /// Writes those units of a panel as floats.
    pub(super) fn widen(s: S, weights: &Narrow, units: Range<usize>, cols: Range<usize>, room: &mut [f32]) {
        let width = cols.len().next_multiple_of(S::LANES);
        let room = &mut room[..units.len() * UNIT * width];
        for col in cols.clone().step_by(S::LANES) {
            let to = room.as_mut_ptr().wrapping_add(col - cols.start);
            // SAFETY: the room has a vector at this column of each row.
            unsafe { by_form!(weights, widen_strip::<S>(s, weights, col / S::LANES, units.clone(), to, width)) }
        }
    }
}

/// # Safety
/// A vector is writable at `to` for each row of the units, `width` apart.
#[inline(always)]
unsafe fn widen_strip<S: Simd, const FORM: usize>(
    s: S,
    weights: &Narrow,
    strip: usize,
    units: Range<usize>,
    mut to: *mut f32,
    width: usize,
) {
    let (mut unit, first) = start::<S, FORM>(weights, strip, &units);
    let (mut decoder, mut half) = (Decoder::<S, FORM>::new(s, weights), s.zero());
    for (block, count) in runs(weights, units) {
        let scale = decoder.enter(first + block);
        for _ in 0..count {
            prefetch(unit.wrapping_add(AHEAD));
            // SAFETY: `start` checked the units, and the rest is the caller's promise.
            unsafe {
                each_row!(ROW => {
                    let weight = decoder.row::<ROW>(unit, &mut half);
                    s.write(to, if FORM >= F16 { weight } else { s.mul(weight, scale) });
                    to = to.wrapping_add(width);
                });
                unit = unit.add(Decoder::<S, FORM>::BYTES);
            }
        }
    }
}
