//! The usual way from sums to bytes, whose operands stay in registers: a scale, a bias, a clamp
//! and a quantisation. It gives the bits of the general one.

use std::ops::Range;

use super::Requantize;
use crate::epilogue::Arithmetic::{Add, Div, Mul};
use crate::epilogue::EpilogueTerm::With;
use crate::epilogue::{Epilogue, Spread};
use crate::simd::multiversion;

/// How many rows are walked for each vector of columns. Their cache lines stay near for the next.
const ROWS: usize = 32;

pub(super) struct Rescale<'a> {
    scale: Spread<'a>,
    offset: Spread<'a>,
    divisor: f32,
    /// Of the quotient: the activation's and the byte's at once, since division keeps the order.
    bounds: [f32; 2],
    zero: f32,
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
        let suits =
            [scale, offset].iter().all(|x| matches!(x, Spread::One(_) | Spread::Columns(_)))
                && (divisor > 0.0 && divisor.is_finite() && low <= high)
                && (after.zero.fract() == 0.0 && after.zero.abs() <= 1024.0);
        suits.then(|| {
            let bounds = [low, high].map(|bound| (bound / divisor).clamp(least, least + 255.0));
            Rescale { scale, offset, divisor, bounds, zero: after.zero }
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
        let (divisor, zero) = (s.splat(form.divisor), s.splat(form.zero));
        let (low, high) = (s.splat(form.bounds[0]), s.splat(form.bounds[1]));
        for col in cols.clone().step_by(S::LANES) {
            let (mut scale, mut offset, mut added) = (s.zero(), s.zero(), s.zero());
            for (vector, spread) in [(&mut scale, form.scale), (&mut offset, form.offset)] {
                *vector = match spread {
                    Spread::Columns(values) => s.load_up_to(&values[col..]),
                    Spread::One(value) => s.splat(value),
                    _ => unreachable!("`of` takes no other"),
                };
            }
            if let Some(bias) = bias {
                added = s.load_up_to(bytemuck::cast_slice(&bias[col..]));
            }
            let mut from = sums.0[col - cols.start..].as_ptr();
            macro_rules! each_row {
                ($lanes:expr) => {
                    for &place in places {
                        // SAFETY: the promise made to `Rescale::write`.
                        unsafe {
                            let x = s.ints_to_floats(s.add_bits(s.read_some(from.cast(), $lanes), added));
                            let steps = s.div(s.add(s.mul(x, scale), offset), divisor);
                            let whole = s.add(s.round(s.at_most(s.at_least(steps, low), high)), zero);
                            out.add(place + col).copy_from_nonoverlapping(s.low_bytes(whole).as_ptr(), $lanes);
                        }
                        from = from.wrapping_add(sums.1);
                    }
                };
            }
            match cols.end - col {
                rest if rest < S::LANES => each_row!(rest),
                _ => each_row!(S::LANES),
            }
        }
    }
}
