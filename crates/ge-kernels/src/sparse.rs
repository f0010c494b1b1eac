//! Sums of rows picked from a table, which are never gathered first: embedding bags, and the
//! messages of a graph network.

use std::ops::Range;

use crate::gemm::Unaligned;
use crate::memory::filled;
use crate::pool::{self, Shared};
use crate::simd::{Simd, multiversion, prefetch};

/// Long sums are made of blocks of this many terms, added up in double precision.
const BLOCK: usize = 256;
/// A row is asked for this many terms before it is needed.
const AHEAD: usize = 12;
/// The elements in a cache line.
const LINE: usize = 16;

/// Term `i` is row `picks[i]` of the table, times its weights.
pub struct Terms<'a> {
    pub table: &'a [Unaligned],
    pub width: usize,
    pub picks: &'a [i64],
    /// As many for each term. Each scales an equal part of the row.
    pub weights: Option<&'a [f32]>,
}

impl Terms<'_> {
    #[inline(always)]
    fn row(&self, term: usize) -> &[Unaligned] {
        &self.table[self.picks[term] as usize * self.width..][..self.width]
    }

    fn nanos(&self) -> usize {
        self.picks.len() * (8 + self.width / 4)
    }
}

/// Each row of `out` becomes the sum of an equal run of the terms.
pub fn sum_bags(terms: &Terms, out: &mut [f32]) {
    let (width, bags) = (terms.width, out.len() / terms.width);
    let (length, out) = (terms.picks.len() / bags, Shared::new(out));
    pool::for_ranges(bags, terms.nanos(), &|bags| {
        for bag in bags {
            // SAFETY: the tasks' bags are disjoint.
            let sum = unsafe { out.range(bag * width..(bag + 1) * width) };
            sum.fill(0.0);
            add_all(terms, None, bag * length, length, sum);
        }
    });
}

/// Adds term `i` to row `targets[i]` of `out`. Each row takes its terms in their order.
pub fn sum_at(terms: &Terms, targets: &[i64], out: &mut [f32]) {
    let order = by_target(targets, out.len() / terms.width);
    let (width, out) = (terms.width, Shared::new(out));
    let target = |at: usize| targets[order[at]] as usize;
    let run_from =
        |start: usize, row| (start..order.len()).take_while(move |&at| target(at) == row);
    pool::for_ranges(order.len(), terms.nanos(), &|range| {
        // A row belongs to the task that holds its first term.
        let starts_row = |&at: &usize| at == 0 || target(at) != target(at - 1);
        let mut start = range.clone().find(starts_row).unwrap_or(range.end);
        while start < range.end {
            let row = target(start);
            let length = run_from(start, row).count();
            // SAFETY: no other task has this row.
            let sum = unsafe { out.range(row * width..(row + 1) * width) };
            add_all(terms, Some(&order), start, length, sum);
            start += length;
        }
    });
}

/// The terms, sorted stably by their targets.
fn by_target(targets: &[i64], rows: usize) -> Vec<usize> {
    let mut order = filled(0, targets.len());
    // Counting would cost more than the terms do.
    if rows > 16 * targets.len() {
        order.iter_mut().enumerate().for_each(|(term, place)| *place = term);
        order.sort_unstable_by_key(|&term| (targets[term], term));
        return order;
    }
    let mut starts = filled(0, rows + 1);
    targets.iter().for_each(|&row| starts[row as usize + 1] += 1);
    (0..rows).for_each(|row| starts[row + 1] += starts[row]);
    for (term, &row) in targets.iter().enumerate() {
        order[starts[row as usize]] = term;
        starts[row as usize] += 1;
    }
    order
}

/// Adds `length` terms from `start` on, in `order` if there is one.
fn add_all(terms: &Terms, order: Option<&[usize]>, start: usize, length: usize, sum: &mut [f32]) {
    if length <= BLOCK {
        return add_block(terms, order, start, length, sum);
    }
    let mut totals = filled(0.0, sum.len());
    for done in (0..length).step_by(BLOCK) {
        add_block(terms, order, start + done, BLOCK.min(length - done), sum);
        for (total, part) in totals.iter_mut().zip(&mut *sum) {
            *total += f64::from(std::mem::take(part));
        }
    }
    sum.iter_mut().zip(totals).for_each(|(y, total)| *y = total as f32);
}

multiversion! {
    fn add_block(
        s: S,
        terms: &Terms,
        order: Option<&[usize]>,
        start: usize,
        length: usize,
        sum: &mut [f32],
    ) {
        if length == 0 {
            return;
        }
        let parts = terms.weights.map_or(1, |weights| weights.len() / terms.picks.len());
        let span = sum.len() / parts;
        for part in 0..parts {
            let mut strip = Strip { terms, order, range: start..start + length, parts, part, at: 0 };
            let (mut column, end) = (part * span, (part + 1) * span);
            while column < end {
                strip.at = column;
                let sum = &mut sum[column..end];
                column += match sum.len() / S::LANES {
                    8.. => strip.add::<S, 8>(s, sum),
                    4.. => strip.add::<S, 4>(s, sum),
                    2.. => strip.add::<S, 2>(s, sum),
                    _ => strip.add::<S, 1>(s, sum),
                };
            }
        }
    }
}

/// Some columns of a run of terms, from column `at` on, within one `part` of the row.
struct Strip<'a> {
    terms: &'a Terms<'a>,
    order: Option<&'a [usize]>,
    range: Range<usize>,
    parts: usize,
    part: usize,
    at: usize,
}

impl Strip<'_> {
    /// Adds to the first `N` vectors of `sum`, which stay in registers, and says how many columns
    /// that was. Only a lone vector may be short.
    #[inline(always)]
    fn add<S: Simd, const N: usize>(&self, s: S, sum: &mut [f32]) -> usize {
        let Terms { picks, weights, .. } = *self.terms;
        let lanes = if N == 1 { sum.len().min(S::LANES) } else { S::LANES };
        let mut totals = [s.zero(); N];
        for (i, total) in totals.iter_mut().enumerate() {
            *total = s.load_up_to(&sum[i * lanes..][..lanes]);
        }
        let term_at = |at: usize| self.order.map_or(at, |order| order[at]);
        for at in self.range.clone() {
            if at + AHEAD < picks.len() {
                let later = self.terms.row(term_at(at + AHEAD))[self.at..].as_ptr();
                // One more line, since a row need not start on one.
                for line in 0..=(N * S::LANES).div_ceil(LINE) {
                    prefetch(later.wrapping_add((line * LINE).min(N * lanes - 1)));
                }
            }
            let term = term_at(at);
            let row = &self.terms.row(term)[self.at..][..N * lanes];
            let weight = s.splat(weights.map_or(1.0, |all| all[term * self.parts + self.part]));
            for (i, total) in totals.iter_mut().enumerate() {
                // SAFETY: the row holds `N * lanes` values, and the read needs no alignment.
                let x = unsafe { s.read_some(row.as_ptr().add(i * lanes).cast(), lanes) };
                *total = s.mul_add(x, weight, *total);
            }
        }
        for (i, total) in totals.into_iter().enumerate() {
            s.store_up_to(&mut sum[i * lanes..][..lanes], total);
        }
        N * lanes
    }
}
