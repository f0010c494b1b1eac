//! What becomes of integer sums before they leave the core.

use std::ops::Range;

use super::rescale::Rescale;
use crate::epilogue::{Epilogue, EpilogueTerm, Target};
use crate::pool::Shared;
use crate::simd::{MAX_LANES, Simd, multiversion};

/// How many rows go through the epilogue together.
const ROWS: usize = 8;

/// Where sums go, row after row.
pub enum Results<'a> {
    Sums(&'a mut [i32]),
    /// As floats, after an epilogue.
    Floats(Epilogue<'a>, &'a mut [f32]),
    /// As bytes again, after an epilogue whose activation is at most a clamp.
    Bytes(Epilogue<'a>, Requantize<'a>, &'a mut [u8]),
}

/// A result meets the terms, and is rounded, moved by the zero point and cast to a byte.
#[derive(Clone, Copy)]
pub struct Requantize<'a> {
    pub terms: &'a [EpilogueTerm<'a>],
    pub zero: f32,
    pub signed: bool,
}

/// [`Results`] that several threads write.
pub(crate) struct Sink<'a> {
    pub bias: Option<&'a [i32]>,
    to: Destination<'a>,
}

enum Destination<'a> {
    Sums(*mut i32),
    Floats(Target<'a>),
    Bytes { stages: [Target<'a>; 2], zero: f32, signed: bool, out: *mut u8 },
    Rescaled(Rescale<'a>, Shared<'a, u8>),
}

// SAFETY: writing through it is unsafe, and tasks keep to their own blocks.
unsafe impl Sync for Sink<'_> {}

impl<'a> Sink<'a> {
    /// The bias has one value a column.
    pub(crate) fn new(
        results: Results<'a>,
        bias: Option<&'a [i32]>,
        rows: usize,
        cols: usize,
    ) -> Self {
        let extent = rows * cols;
        let to = match results {
            Results::Sums(out) => Destination::Sums(out[..extent].as_mut_ptr()),
            Results::Floats(epilogue, out) => {
                Destination::Floats(Target::new(&epilogue, out, cols, cols, extent))
            }
            Results::Bytes(epilogue, after @ Requantize { terms, zero, signed }, out) => {
                let stages = [epilogue, Epilogue { terms, ..Epilogue::default() }];
                let stages = stages.map(|stage| Target::unwritten(&stage, cols, extent));
                let out = Shared::new(&mut out[..extent]);
                match Rescale::of(&epilogue, &after) {
                    Some(rescale) => Destination::Rescaled(rescale, out),
                    None => Destination::Bytes { stages, zero, signed, out: out.at(0) },
                }
            }
        };
        Sink { bias: bias.map(|bias| &bias[..cols]), to }
    }

    /// For a kernel that makes bytes in its registers, if the usual way leads to them.
    pub(crate) fn rescaled(&self) -> Option<(&Rescale<'a>, &Shared<'a, u8>)> {
        let Destination::Rescaled(rescale, out) = &self.to else { return None };
        Some((rescale, out))
    }

    /// Takes rows of sums that are `stride` apart, for columns `cols` at each offset `places`.
    ///
    /// # Safety
    /// Those results exist, and are this thread's to write.
    pub(crate) unsafe fn write(
        &self,
        sums: &[i32],
        stride: usize,
        places: &[usize],
        cols: Range<usize>,
    ) {
        assert!(places.is_empty() || (places.len() - 1) * stride + cols.len() <= sums.len());
        if let Destination::Rescaled(rescale, out) = &self.to {
            // SAFETY: the caller's promise.
            return unsafe { rescale.write((sums, stride), self.bias, out.at(0), places, cols) };
        }
        write(self, sums, stride, places, cols.clone());
        if let Destination::Floats(target) = &self.to {
            // SAFETY: they were just written.
            unsafe { target.at(0, cols.start).finish(places, cols.len()) };
        }
    }
}

/// `round(steps) + zero` as bytes. They saturate, and NaN gives 0.
#[inline(always)]
pub(crate) fn to_bytes<S: Simd>(s: S, steps: S::V, zero: S::V, signed: bool) -> [u8; MAX_LANES] {
    let (low, high) = if signed { (-128.0, 127.0) } else { (0.0, 255.0) };
    s.low_bytes(s.at_most(s.at_least(s.add(s.round(steps), zero), s.splat(low)), s.splat(high)))
}

multiversion! {
    fn write(s: S, sink: &Sink, sums: &[i32], stride: usize, places: &[usize], cols: Range<usize>) {
        let whole = cols.end - cols.len() % S::LANES;
        for (group, own) in places.chunks(ROWS).enumerate() {
            // A group that falls short repeats its last row.
            let (mut rows, mut from) = ([0; ROWS], [sums.as_ptr(); ROWS]);
            for r in 0..ROWS {
                let row = r.min(own.len() - 1);
                rows[r] = own[row];
                from[r] = from[r].wrapping_add((group * ROWS + row) * stride).wrapping_sub(cols.start);
            }
            // SAFETY: the promise made to `Sink::write`, which checked the sums.
            unsafe {
                for col in (cols.start..whole).step_by(S::LANES) {
                    write_vectors(s, sink, from, (&rows, own.len()), (col, S::LANES));
                }
                if whole < cols.end {
                    write_vectors(s, sink, from, (&rows, own.len()), (whole, cols.end - whole));
                }
            }
        }
    }
}

/// # Safety
/// Each row has `lanes` sums and results from `col` on.
#[inline(always)]
#[allow(clippy::needless_range_loop)] // Indices unroll into registers.
unsafe fn write_vectors<S: Simd>(
    s: S,
    sink: &Sink,
    from: [*const i32; ROWS],
    (rows, count): (&[usize; ROWS], usize),
    (col, lanes): (usize, usize),
) {
    // SAFETY: the caller's promise, and `Sink::new` checked the bias.
    unsafe {
        let (mut bias, mut sums) = (s.zero(), [[s.zero()]; ROWS]);
        if let Some(all) = sink.bias {
            bias = s.read_some(all.as_ptr().add(col).cast(), lanes);
        }
        for r in 0..ROWS {
            sums[r][0] = s.add_bits(s.read_some(from[r].wrapping_add(col).cast(), lanes), bias);
        }
        if let Destination::Sums(out) = sink.to {
            for r in 0..ROWS {
                s.write_some(out.add(rows[r] + col).cast(), lanes, sums[r][0]);
            }
            return;
        }
        for r in 0..ROWS {
            sums[r][0] = s.ints_to_floats(sums[r][0]);
        }
        match &sink.to {
            Destination::Sums(_) | Destination::Rescaled(..) => {}
            Destination::Floats(target) => target.write(s, (rows, count), (col, lanes), sums),
            Destination::Bytes { stages, zero, signed, out } => {
                for stage in stages {
                    sums = stage.apply(s, rows, (col, lanes), sums);
                }
                for r in 0..ROWS {
                    let bytes = to_bytes(s, sums[r][0], s.splat(*zero), *signed);
                    out.add(rows[r] + col).copy_from_nonoverlapping(bytes.as_ptr(), lanes);
                }
            }
        }
    }
}
