//! The sum of two quantised tensors, from bytes to bytes in registers.

use super::Quantizer;
use crate::pool;
use crate::simd::{MAX_LANES, Simd, multiversion};

/// How many bytes a task writes.
const TASK: usize = 8 << 10;

/// It gives the bits of dequantising each side, adding, clamping and quantising.
#[derive(Clone, Copy)]
pub struct ByteAddition {
    /// The zero point and the scale of each side, which are so small that nothing overflows.
    pub sides: [[f32; 2]; 2],
    pub signed: bool,
    pub quantizer: Quantizer,
}

impl ByteAddition {
    pub fn run(&self, sides: [&[u8]; 2], out: &mut [u8]) {
        pool::for_chunks(out, TASK, out.len() / 4, |task, out| {
            add(self, sides.map(|side| &side[task * TASK..][..out.len()]), out);
        });
    }
}

multiversion! {
    fn add(s: S, form: &ByteAddition, sides: [&[u8]; 2], out: &mut [u8]) {
        let whole = out.len() - out.len() % (2 * S::LANES);
        let (out, rest) = out.split_at_mut(whole);
        match form.signed {
            true => add_vectors(s, &ByteAddition { signed: true, ..*form }, sides, out),
            false => add_vectors(s, &ByteAddition { signed: false, ..*form }, sides, out),
        }
        if !rest.is_empty() {
            let [mut a, mut b, mut sums] = [[0; 2 * MAX_LANES]; 3];
            a[..rest.len()].copy_from_slice(&sides[0][whole..]);
            b[..rest.len()].copy_from_slice(&sides[1][whole..]);
            add_vectors(s, form, [&a, &b], &mut sums[..2 * S::LANES]);
            rest.copy_from_slice(&sums[..rest.len()]);
        }
    }
}

#[inline(always)]
#[allow(clippy::needless_range_loop)] // Indices unroll into registers.
fn add_vectors<S: Simd>(s: S, form: &ByteAddition, [a, b]: [&[u8]; 2], out: &mut [u8]) {
    let pair = 2 * S::LANES;
    for ((out, a), b) in
        out.chunks_exact_mut(pair).zip(a.chunks_exact(pair)).zip(b.chunks_exact(pair))
    {
        let mut sums = [s.zero(); 2];
        for v in 0..2 {
            let mut terms = [s.zero(); 2];
            for (side, bytes) in [a, b].into_iter().enumerate() {
                // SAFETY: the chunk has two vectors.
                let x = unsafe { s.read_bytes(form.signed, bytes[v * S::LANES..].as_ptr()) };
                let [zero, scale] = form.sides[side];
                terms[side] = s.mul(s.sub(x, s.splat(zero)), s.splat(scale));
            }
            sums[v] = form.quantizer.steps(s, s.add(terms[0], terms[1]));
        }
        out.copy_from_slice(&form.quantizer.bytes(s, sums)[..pair]);
    }
}
