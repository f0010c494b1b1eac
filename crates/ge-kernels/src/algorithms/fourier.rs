//! Fourier transforms of rows. They are computed in `f64`, so that a float32 spectrum's faint bins
//! are right too.

use std::cell::RefCell;

use bytemuck::{cast_slice, cast_slice_mut};
use ge_fourier::{Complex64, Domains, Planned};

use super::{Float, for_float, vectorised};
use crate::memory::{reserve, with_scratch};
use crate::{ElementType, pool};

/// A thread keeps its latest plans, while they have no more points than this in all.
const KEPT_POINTS: usize = 1 << 21;
const KEPT_PLANS: usize = 16;
/// More than planning takes for each point, which is most for a large prime length.
const PLANNING_BYTES: usize = 192;
/// Short rows are transformed together, up to this many floats.
const BATCH_FLOATS: usize = 2048;
/// A real signal this short is transformed as a complex one, whose plan takes a batch in one call.
const SHORT_SIGNAL: usize = 32;

#[derive(Clone, Copy)]
pub struct Transform {
    pub length: usize,
    pub inverse: bool,
    /// Whether the signal is real, and its spectrum has `length / 2 + 1` bins.
    pub one_sided: bool,
}

/// Signals of `samples` numbers of `parts` floats, from each of which `frames` rows are taken.
#[derive(Clone, Copy)]
pub struct Signals<'a> {
    pub data: &'a [u8],
    pub samples: usize,
    pub parts: usize,
    pub frames: usize,
    pub hop: usize,
    /// A factor for each number of a row.
    pub window: Option<&'a [u8]>,
}

/// Transforms each row, cut or padded with zeros to the transform's length.
pub fn fourier(element: ElementType, how: Transform, signals: Signals, y: &mut [u8]) {
    for_float!(element, rows(how, signals, cast_slice_mut(y)));
}

fn planned(kind: Domains, length: usize) -> Planned {
    thread_local! {
        static KEPT: RefCell<Vec<(Domains, usize, Planned)>> = const { RefCell::new(Vec::new()) };
    }
    KEPT.with_borrow_mut(|kept| {
        if let Some((.., plan)) = kept.iter().find(|(k, n, _)| (*k, *n) == (kind, length)) {
            return plan.clone();
        }
        // The planner would abort the process if it found no memory.
        reserve(std::hint::black_box(&mut Vec::<u8>::new()), length * PLANNING_BYTES);
        let (plan, mut points) = (Planned::new(kind, length), 0);
        kept.insert(0, (kind, length, plan.clone()));
        kept.truncate(KEPT_PLANS);
        kept.retain(|(_, length, _)| {
            points += length;
            points <= KEPT_POINTS
        });
        plan
    })
}

fn rows<T: Float>(how: Transform, signals: Signals, y: &mut [T]) {
    let Transform { length, inverse, one_sided } = how;
    let half = length / 2 + 1;
    // Of one row, in floats.
    let of_spectrum = 2 * if one_sided { half } else { length };
    let (kind, read, computed, written) = match (signals.parts, one_sided) {
        (1, _) if length > SHORT_SIGNAL => (Domains::FromReal, length, 2 * half, of_spectrum),
        (2, true) => (Domains::ToReal, 2 * half, length, length),
        _ => (Domains::Complex, 2 * length, 2 * length, of_spectrum),
    };
    let plan = planned(kind, length);
    // An inverse is the conjugate of the transform of the conjugate.
    let sign = if inverse && !one_sided { -1.0 } else { 1.0 };
    let scale = if inverse { 1.0 / length as f64 } else { 1.0 };
    let count = y.len() / written;
    let (together, nanos) = (count / 64 + 1, count * length * (length.ilog2() as usize + 4) / 3);
    let (batch, apart) = match kind {
        Domains::Complex => ((BATCH_FLOATS / read).clamp(1, together), 0),
        _ => (1, computed),
    };
    pool::for_chunks(y, together * written, nanos, |task, y| {
        let sizes = [batch * read, apart, 2 * plan.scratch_length()].map(|n| n.next_multiple_of(8));
        with_scratch(sizes.iter().sum(), |room: &mut [f64]| {
            let (input, room) = room.split_at_mut(sizes[0]);
            let (output, scratch) = room.split_at_mut(sizes[1]);
            let scratch = cast_slice_mut::<_, Complex64>(scratch);
            for (first, y) in (task * together..).step_by(batch).zip(y.chunks_mut(batch * written))
            {
                let input = &mut input[..y.len() / written * read];
                load::<T>(signals, first, (kind, read), sign, input);
                let result = plan.apply(input, &mut output[..apart], scratch);
                store(result, [computed, written], [scale, scale * sign], y);
            }
        });
    });
}

/// Fills rows of `read` floats for that kind of transform, from the row `first` on.
fn load<T: Float>(
    signals: Signals,
    first: usize,
    (kind, read): (Domains, usize),
    sign: f64,
    rows: &mut [f64],
) {
    let Signals { samples, parts, frames, hop, .. } = signals;
    let (x, window) = (cast_slice::<_, T>(signals.data), signals.window.map(cast_slice::<_, T>));
    let (factors, each) = ([1.0, if parts == 2 { sign } else { 1.0 }], samples * parts);
    let gains_parts = parts == 1 && kind == Domains::Complex;
    if !gains_parts && window.is_none() && frames == 1 && each == read {
        return vectorised(
            #[inline(always)]
            || convert(&x[first * each..], factors, rows),
        );
    }
    let (mut signal, mut frame) = (first / frames, first % frames);
    vectorised(
        #[inline(always)]
        || {
            for row in rows.chunks_exact_mut(read) {
                let given = &x[signal * each..][..each][frame * hop * parts..];
                (signal, frame) =
                    if frame + 1 < frames { (signal, frame + 1) } else { (signal + 1, 0) };
                let (filled, padding) =
                    row.split_at_mut(read.min(given.len() << u8::from(gains_parts)));
                if !padding.is_empty() {
                    padding.fill(0.0);
                }
                if gains_parts {
                    for (i, (number, &x)) in
                        filled.as_chunks_mut().0.iter_mut().zip(given).enumerate()
                    {
                        *number = [x.into() * window.map_or(1.0, |window| window[i].into()), 0.0];
                    }
                    continue;
                }
                convert(given, factors, filled);
                if let Some(window) = window {
                    weigh(row, window, parts);
                }
            }
        },
    );
}

/// Writes rows of `computed` floats as rows of `written`. Any further bins mirror the others.
fn store<T: Float>(rows: &[f64], [computed, written]: [usize; 2], factors: [f64; 2], y: &mut [T]) {
    vectorised(
        #[inline(always)]
        || {
            if computed == written {
                return convert(rows, factors, y);
            }
            for (row, y) in rows.chunks_exact(computed).zip(y.chunks_exact_mut(written)) {
                let (y, mirrored) = y.split_at_mut(computed.min(written));
                convert(row, factors, y);
                let bins = y.chunks_exact(2).skip(1);
                for (mirror, bin) in mirrored.chunks_exact_mut(2).rev().zip(bins) {
                    (mirror[0], mirror[1]) = (bin[0], T::of(0.0) - bin[1]);
                }
            }
        },
    );
}

/// Fills `to`, with one factor for the even floats and one for the odd.
#[inline(always)]
fn convert<A: Float, B: Float>(from: &[A], [even, odd]: [f64; 2], to: &mut [B]) {
    let (from, factors) = (from[..to.len()].as_chunks::<4>(), [even, odd, even, odd]);
    let to = to.as_chunks_mut::<4>();
    for (to, from) in to.0.iter_mut().zip(from.0) {
        *to = std::array::from_fn(|i| B::of(from[i].into() * factors[i]));
    }
    for ((to, &from), factor) in to.1.iter_mut().zip(from.1).zip(factors) {
        *to = B::of(from.into() * factor);
    }
}

#[inline(always)]
fn weigh<T: Float>(row: &mut [f64], window: &[T], parts: usize) {
    if parts == 1 {
        return row.iter_mut().zip(window).for_each(|(x, &weight)| *x *= weight.into());
    }
    for (number, &weight) in row.chunks_exact_mut(parts).zip(window) {
        number.iter_mut().for_each(|part| *part *= weight.into());
    }
}
