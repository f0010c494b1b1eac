//! The usual way from sums to bytes, whose operands stay in registers: a scale, a bias, a clamp
//! and a quantisation. It gives the bits of the general one.

use std::ops::Range;

use super::Requantize;
use crate::epilogue::Arithmetic::{Add, Div, Mul};
use crate::epilogue::EpilogueTerm::With;
use crate::epilogue::{Epilogue, Spread};
use crate::simd::{Simd, multiversion};

/// How many rows are walked for each vector of columns. Their cache lines stay near for the next.
const ROWS: usize = 48;

pub(super) struct Rescale<'a> {
    scale: Spread<'a>,
    offset: Spread<'a>,
    divisor: f32,
    /// Of the quotient: the activation's and the byte's at once, since division keeps the order.
    bounds: [f32; 2],
    zero: u8,
}

impl<'a> Rescale<'a> {
    pub fn of(epilogue: &Epilogue<'a>, after: &Requantize) -> Option<Self> {
        let (scale, offset) = match *epilogue.terms {
            [] => (Spread::One(1.0), Spread::One(0.0)),
            [With(Mul, scale)] => (scale, Spread::One(0.0)),
            [With(Mul, scale), With(Add, offset)] => (scale, offset),
            _ => return None,
        };
        let divisor = match *after.terms {
            [] => 1.0,
            [With(Div, Spread::One(divisor))] => divisor,
            _ => return None,
        };
        let (low, high) = epilogue.activation.bounds().unwrap_or((-f32::INFINITY, f32::INFINITY));
        let least = if after.signed { -128.0 } else { 0.0 } - after.zero;
        // With these, no NaN arises.
        let is_finite = |spread| match spread {
            Spread::One(value) => value.is_finite(),
            Spread::Columns(values) => values.iter().fold(true, |all, x| all & x.is_finite()),
            _ => false,
        };
        let suits = (is_finite(scale) && is_finite(offset))
            && (divisor > 0.0 && divisor.is_finite() && low <= high)
            && (after.zero.fract() == 0.0 && after.zero.abs() <= 1024.0);
        suits.then(|| {
            let bounds = [low, high].map(|bound| (bound / divisor).clamp(least, least + 255.0));
            Rescale { scale, offset, divisor, bounds, zero: after.zero as i32 as u8 }
        })
    }

    /// Takes rows of sums that are a stride apart.
    ///
    /// # Safety
    /// There is one for each offset `places`, at which `out` has columns `cols`.
    pub unsafe fn write(
        &self,
        sums: (&[i32], usize),
        bias: Option<&[i32]>,
        out: *mut u8,
        places: &[usize],
        cols: Range<usize>,
    ) {
        for (group, own) in places.chunks(ROWS).enumerate() {
            write(self, (&sums.0[group * ROWS * sums.1..], sums.1), bias, out, own, cols.clone());
        }
    }
}

multiversion! {
    fn write(s: S, form: &Rescale, sums: (&[i32], usize), bias: Option<&[i32]>, out: *mut u8, places: &[usize], cols: Range<usize>) {
        let (divisor, low, high) = (s.splat(form.divisor), s.splat(form.bounds[0]), s.splat(form.bounds[1]));
        let bias = bias.map_or(Spread::One(0.0), |bias| Spread::Columns(bytemuck::cast_slice(bias)));
        for col in cols.clone().step_by(2 * S::LANES) {
            let [added, scale, offset] = [pair(s, bias, col), pair(s, form.scale, col), pair(s, form.offset, col)];
            let mut from = sums.0[col - cols.start..].as_ptr().cast::<f32>();
            // Two rows at once, since one alone waits on its own latency.
            macro_rules! each_row {
                ($count:expr, $lanes:expr) => {
                    for own in places.chunks(2) {
                        let (rows, mut x) = ([from, from.wrapping_add((own.len() - 1) * sums.1)], [s.zero(); 4]);
                        for i in 0..4 {
                            // SAFETY: the promise made to `Rescale::write`.
                            let sum = unsafe { s.read_some(rows[i / 2].wrapping_add(i % 2 * S::LANES), $lanes[i % 2]) };
                            let sum = s.ints_to_floats(s.add_bits(sum, added[i % 2]));
                            x[i] = s.div(s.add(s.mul(sum, scale[i % 2]), offset[i % 2]), divisor);
                        }
                        for (row, place) in [own[0], own[own.len() - 1]].into_iter().enumerate() {
                            let (a, b) = (s.at_least(x[2 * row], low), s.at_least(x[2 * row + 1], low));
                            let bytes = s.rounded_bytes([s.at_most(a, high), s.at_most(b, high)], form.zero);
                            // SAFETY: the same.
                            unsafe { out.add(place + col).copy_from_nonoverlapping(bytes.as_ptr(), $count) };
                        }
                        from = from.wrapping_add(2 * sums.1);
                    }
                };
            }
            match cols.end - col {
                rest if rest >= 2 * S::LANES => each_row!(2 * S::LANES, [S::LANES; 2]),
                rest if rest == S::LANES => each_row!(S::LANES, [S::LANES, 0]),
                rest => each_row!(rest, [rest, rest.saturating_sub(S::LANES)]),
            }
        }
    }
}

/// Two vectors of an operand, from that column on.
#[inline(always)]
fn pair<S: Simd>(s: S, spread: Spread, col: usize) -> [S::V; 2] {
    match spread {
        Spread::One(value) => [s.splat(value); 2],
        Spread::Columns(values) => {
            let next = values.len().min(col + S::LANES);
            [s.load_up_to(&values[col..]), s.load_up_to(&values[next..])]
        }
        _ => unreachable!("`of` takes no other"),
    }
}
