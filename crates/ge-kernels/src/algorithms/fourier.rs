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
    let Signals { samples, parts, frames, hop, .. } = signals;
    let (x, window) = (cast_slice::<_, T>(signals.data), signals.window.map(cast_slice::<_, T>));
    let half = length / 2 + 1;
    // Of one row, in floats.
    let (kind, read, computed, written) = match (parts, one_sided) {
        (1, true) => (Domains::FromReal, length, 2 * half, 2 * half),
        (1, false) => (Domains::FromReal, length, 2 * half, 2 * length),
        (_, true) => (Domains::ToReal, 2 * half, length, length),
        (_, false) => (Domains::Complex, 2 * length, 2 * length, 2 * length),
    };
    let plan = planned(kind, length);
    // An inverse is the conjugate of the transform of the conjugate.
    let sign = if inverse && !one_sided { -1.0 } else { 1.0 };
    let scale = if inverse { 1.0 / length as f64 } else { 1.0 };
    let count = y.len() / written;
    let (together, nanos) = (count / 64 + 1, count * length * (length.ilog2() as usize + 4) / 3);
    pool::for_chunks(y, together * written, nanos, |task, y| {
        let apart = if kind == Domains::Complex { 0 } else { computed };
        let sizes = [read, apart, 2 * plan.scratch_length()].map(|n| n.next_multiple_of(8));
        with_scratch(sizes.iter().sum(), |room: &mut [f64]| {
            let (input, room) = room.split_at_mut(sizes[0]);
            let (output, scratch) = room.split_at_mut(sizes[1]);
            let (input, output) = (&mut input[..read], &mut output[..apart]);
            for (row, y) in (task * together..).zip(y.chunks_exact_mut(written)) {
                let signal = &x[row / frames * samples * parts..][..samples * parts];
                let given = &signal[row % frames * hop * parts..];
                let (filled, padding) = input.split_at_mut(read.min(given.len()));
                convert(given, [1.0, if parts == 2 { sign } else { 1.0 }], filled);
                padding.fill(0.0);
                if let Some(window) = window {
                    weigh(input, window, parts);
                }
                let result = plan.apply(input, output, cast_slice_mut::<_, Complex64>(scratch));
                let (y, mirrored) = y.split_at_mut(computed);
                convert(result, [scale, scale * sign], y);
                let bins = y.chunks_exact(2).skip(1);
                for (mirror, bin) in mirrored.chunks_exact_mut(2).rev().zip(bins) {
                    (mirror[0], mirror[1]) = (bin[0], T::of(0.0) - bin[1]);
                }
            }
        });
    });
}

/// Fills `to`, with one factor for the even floats and one for the odd.
fn convert<A: Float, B: Float>(from: &[A], [even, odd]: [f64; 2], to: &mut [B]) {
    let (from, factors) = (from[..to.len()].as_chunks::<4>(), [even, odd, even, odd]);
    let to = to.as_chunks_mut::<4>();
    vectorised(
        #[inline(always)]
        || {
            for (to, from) in to.0.iter_mut().zip(from.0) {
                *to = std::array::from_fn(|i| B::of(from[i].into() * factors[i]));
            }
        },
    );
    for ((to, &from), factor) in to.1.iter_mut().zip(from.1).zip(factors) {
        *to = B::of(from.into() * factor);
    }
}

fn weigh<T: Float>(row: &mut [f64], window: &[T], parts: usize) {
    if parts == 1 {
        return row.iter_mut().zip(window).for_each(|(x, &weight)| *x *= weight.into());
    }
    for (number, &weight) in row.chunks_exact_mut(parts).zip(window) {
        number.iter_mut().for_each(|part| *part *= weight.into());
    }
}
