//! Tensors that are made from nothing: counting numbers and random ones.

use bytemuck::cast_slice_mut;

use crate::map::Conversion;
use crate::{ElementType, pool};

/// The elements in one task.
const PIECE: usize = 4096;
/// The 16-bit floats that are drawn at once.
const TILE: usize = 256;

/// 0, 1, 2, ...
pub fn iota(y: &mut [i64]) {
    pool::for_chunks(y, 4 * PIECE, y.len() / 4, |number, y| {
        let first = number * 4 * PIECE;
        y.iter_mut().enumerate().for_each(|(i, y)| *y = (first + i) as i64);
    });
}

/// The `bits` highest bits of the numbers of the SplitMix64 series of `key`, from number `first` on.
#[inline(always)]
fn draws(key: u64, first: usize, bits: u32) -> impl Iterator<Item = i64> {
    const STEP: u64 = 0x9e37_79b9_7f4a_7c15;
    let mut state = key.wrapping_add(STEP.wrapping_mul(first as u64));
    std::iter::repeat_with(move || {
        state = state.wrapping_add(STEP);
        let mut z = state;
        for (shift, factor) in [(30, 0xbf58_476d_1ce4_e5b9), (27, 0x94d0_49bb_1331_11eb)] {
            z = (z ^ (z >> shift)).wrapping_mul(factor);
        }
        ((z ^ (z >> 31)) >> (u64::BITS - bits)) as i64
    })
}

fn draw_f32(key: u64, first: usize, bits: u32, y: &mut [f32]) {
    let unit = 1.0 / (1 << bits) as f32;
    y.iter_mut().zip(draws(key, first, bits)).for_each(|(y, draw)| *y = draw as i32 as f32 * unit);
}

/// Floats in [0, 1) that `key` decides. Each has no more bits than its type, so none rounds up to 1.
pub fn uniform(element: ElementType, key: u64, y: &mut [u8]) {
    let width = element.width();
    pool::for_chunks(y, PIECE * width, y.len() / width, |number, y| {
        let first = number * PIECE;
        match element {
            ElementType::F64 => {
                let pairs = cast_slice_mut::<_, f64>(y).iter_mut().zip(draws(
                    key,
                    first,
                    f64::MANTISSA_DIGITS,
                ));
                pairs.for_each(|(y, draw)| *y = draw as f64 * (f64::EPSILON / 2.0));
            }
            ElementType::F32 => draw_f32(key, first, f32::MANTISSA_DIGITS, cast_slice_mut(y)),
            _ => {
                let bits = match element {
                    ElementType::F16 => half::f16::MANTISSA_DIGITS,
                    _ => half::bf16::MANTISSA_DIGITS,
                };
                let (store, mut wide) =
                    (Conversion::through(&[ElementType::F32, element]), [0.0; TILE]);
                for (y, first) in
                    cast_slice_mut::<_, u16>(y).chunks_mut(TILE).zip((first..).step_by(TILE))
                {
                    draw_f32(key, first, bits, &mut wide[..y.len()]);
                    // SAFETY: both have that many elements.
                    unsafe { store.run(y.len(), wide.as_ptr().cast(), y.as_mut_ptr().cast()) };
                }
            }
        }
    });
}
