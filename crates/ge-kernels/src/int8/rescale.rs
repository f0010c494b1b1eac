//! The usual way from sums to bytes, whose operands stay in registers: a scale, a bias, a clamp
//! and a quantisation. It gives the bits of the general one.

use std::ops::Range;

use super::Requantize;
use crate::epilogue::Arithmetic::{Add, Div, Mul};
use crate::epilogue::EpilogueTerm::With;
use crate::epilogue::{Activation, Epilogue, Spread};
use crate::simd::{MAX_LANES, Simd, multiversion};

/// About how many sums are walked a vector of columns at a time. They stay near for the next.
const AT_ONCE: usize = 4 << 10;

/// A clamp and a quantisation, of values that are not NaN.
#[derive(Clone, Copy)]
pub struct Quantizer {
    divisor: f32,
    /// Of the quotient: the activation's and the byte's at once, since division keeps the order.
    bounds: [f32; 2],
    zero: u8,
}

pub(crate) struct Rescale<'a> {
    scale: Spread<'a>,
    offset: Spread<'a>,
    pub quantizer: Quantizer,
}

impl Quantizer {
    /// None unless the operands are ordinary ones.
    pub fn new(activation: Activation, divisor: f32, zero: f32, signed: bool) -> Option<Self> {
        let (low, high) = match activation {
            Activation::None => (f32::NEG_INFINITY, f32::INFINITY),
            _ => activation.bounds()?,
        };
        let least = if signed { -128.0 } else { 0.0 } - zero;
        let suits = (divisor > 0.0 && divisor.is_finite() && low <= high)
            && (zero.fract() == 0.0 && zero.abs() <= 1024.0);
        suits.then(|| {
            let bounds = [low, high].map(|bound| (bound / divisor).clamp(least, least + 255.0));
            Quantizer { divisor, bounds, zero: zero as i32 as u8 }
        })
    }

    #[inline(always)]
    pub(crate) fn steps<S: Simd>(self, s: S, x: S::V) -> S::V {
        if self.divisor == 1.0 { x } else { s.div(x, s.splat(self.divisor)) }
    }

    /// Those of one vector of steps, and then of the other.
    #[inline(always)]
    pub(crate) fn bytes<S: Simd>(self, s: S, mut pair: [S::V; 2]) -> [u8; 2 * MAX_LANES] {
        for steps in &mut pair {
            *steps =
                s.at_most(s.at_least(*steps, s.splat(self.bounds[0])), s.splat(self.bounds[1]));
        }
        s.rounded_bytes(pair, self.zero)
    }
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
        let quantizer = Quantizer::new(epilogue.activation, divisor, after.zero, after.signed)?;
        // With these, no NaN arises.
        let is_finite = |spread| match spread {
            Spread::One(value) => value.is_finite(),
            Spread::Columns(values) => values.iter().fold(true, |all, x| all & x.is_finite()),
            _ => false,
        };
        (is_finite(scale) && is_finite(offset)).then_some(Rescale { scale, offset, quantizer })
    }

    /// The scales and the offsets of a vector of columns.
    #[inline(always)]
    pub fn factors<S: Simd>(&self, s: S, col: usize) -> [S::V; 2] {
        [vector(s, self.scale, col), vector(s, self.offset, col)]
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
        let rows = (AT_ONCE / sums.1).max(48);
        for (group, own) in places.chunks(rows).enumerate() {
            write(self, (&sums.0[group * rows * sums.1..], sums.1), bias, out, own, cols.clone());
        }
    }
}

multiversion! {
    fn write(s: S, form: &Rescale, sums: (&[i32], usize), bias: Option<&[i32]>, out: *mut u8, places: &[usize], cols: Range<usize>) {
        let quantizer = form.quantizer;
        let bias = bias.map_or(Spread::One(0.0), |bias| Spread::Columns(bytemuck::cast_slice(bias)));
        for col in cols.clone().step_by(2 * S::LANES) {
            let added = [vector(s, bias, col), vector(s, bias, col + S::LANES)];
            let factors = [form.factors(s, col), form.factors(s, col + S::LANES)];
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
                            x[i] = quantizer.steps(s, s.add(s.mul(sum, factors[i % 2][0]), factors[i % 2][1]));
                        }
                        for (row, place) in [own[0], own[own.len() - 1]].into_iter().enumerate() {
                            let bytes = quantizer.bytes(s, [x[2 * row], x[2 * row + 1]]);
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

/// An operand from that column on, if it has any.
#[inline(always)]
fn vector<S: Simd>(s: S, spread: Spread, col: usize) -> S::V {
    match spread {
        Spread::One(value) => s.splat(value),
        Spread::Columns(values) => s.load_up_to(&values[values.len().min(col)..]),
        _ => unreachable!("`of` takes no other"),
    }
}
