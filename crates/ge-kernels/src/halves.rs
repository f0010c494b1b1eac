//! Floats of 16 bits, to and from the `f32` in which kernels compute.

use std::ops::Range;

use half::{bf16, f16};

use crate::gemm::Kernels;
use crate::gemm::block::Widen;
use crate::map::Conversion;
use crate::simd::{Simd, multiversion};
use crate::{ElementType, Half, pool};

/// The values in a task.
const CHUNK: usize = 8 << 10;

impl Half {
    #[inline(always)]
    pub(crate) fn widen(self, bits: u16) -> f32 {
        match self {
            Half::F16 => f16::from_bits(bits).to_f32(),
            Half::Bf16 => bf16::from_bits(bits).to_f32(),
        }
    }
}

/// Converts the bytes of 16-bit floats, at any address.
pub fn widen(half: Half, from: &[u8], to: &mut [f32]) {
    pool::for_chunks(to, CHUNK, from.len() / 16, |index, to| {
        widen_here(half, &from[2 * CHUNK * index..], to);
    });
}

multiversion! {
    fn widen_here(s: S, half: Half, from: &[u8], to: &mut [f32]) {
        widen_line(s, half, from, to);
    }
}

/// Fills `to` from the start of `from`.
#[inline(always)]
pub(crate) fn widen_line<S: Simd>(s: S, half: Half, from: &[u8], to: &mut [f32]) {
    let (from, whole) = (&from[..2 * to.len()], to.len() - to.len() % S::LANES);
    macro_rules! vectors {
        ($half:expr) => {
            for (to, from) in to.chunks_exact_mut(S::LANES).zip(from.chunks_exact(2 * S::LANES)) {
                // SAFETY: the chunk has that many values.
                s.store(to, unsafe { s.read_halves($half, from.as_ptr()) });
            }
        };
    }
    match half {
        Half::F16 => vectors!(Half::F16),
        Half::Bf16 => vectors!(Half::Bf16),
    }
    for (to, bits) in to[whole..].iter_mut().zip(from[2 * whole..].as_chunks().0) {
        *to = half.widen(u16::from_ne_bytes(*bits));
    }
}

pub(crate) fn narrow(half: Half, from: &[f32], to: &mut [u16]) {
    assert_eq!(from.len(), to.len());
    let conversion = Conversion::through(&[ElementType::F32, half.element()]);
    // SAFETY: two slices of one length.
    unsafe { conversion.run(to.len(), from.as_ptr().cast(), to.as_mut_ptr().cast()) };
}

/// Rounds each value to the nearest of that type.
pub fn round(half: Half, values: &mut [f32]) {
    // SAFETY: the one row is the chunk.
    pool::for_chunks(values, CHUNK, values.len() / 8, |_, chunk| unsafe {
        round_rows(half, chunk.as_mut_ptr(), &[0], chunk.len());
    });
}

/// # Safety
/// `cols` values are valid at each offset `rows` from `tile`.
pub(crate) unsafe fn round_rows(half: Half, tile: *mut f32, rows: &[usize], cols: usize) {
    multiversion! {
        fn run(s: S, half: Half, tile: *mut f32, rows: &[usize], cols: usize) {
            for &row in rows {
                for col in (0..cols).step_by(S::LANES) {
                    // SAFETY: the promise made to the outer function.
                    unsafe {
                        let place = tile.add(row + col);
                        s.write_some(place, cols - col, s.round_to(half, s.read_some(place, cols - col)));
                    }
                }
            }
        }
    }
    run(half, tile, rows, cols);
}

/// [`Panels`](crate::gemm::Panels) in 16 bits.
pub(crate) struct HalfPanels<'a> {
    pub half: Half,
    pub bits: &'a [u16],
    pub rows: usize,
}

impl Widen for HalfPanels<'_> {
    fn widen(&self, rows: Range<usize>, cols: Range<usize>, room: &mut [f32]) {
        let width = Kernels::active().padded(cols.len());
        let from = &self.bits[cols.start * self.rows + rows.start * width..];
        widen_here(self.half, bytemuck::cast_slice(from), &mut room[..rows.len() * width]);
    }

    fn address(&self, row: usize, col: usize) -> *const u8 {
        self.bits.as_ptr().wrapping_add(col * self.rows + row * Kernels::active().width).cast()
    }
}
