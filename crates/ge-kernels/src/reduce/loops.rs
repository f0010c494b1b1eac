//! The inner loops of reductions and scans. Only these are compiled for each type.

use std::slice::{from_raw_parts, from_raw_parts_mut};

use crate::combine::{Combine, Max, Min, by_combiner};
use crate::simd::vectorised;
use crate::{ElementType, Reduction};

/// Independent running results in a row of floats, which the compiler keeps in vectors.
const LANES: usize = 32;

/// Every pointer is aligned, and valid for the counts that come with it.
#[derive(Clone, Copy)]
pub(super) struct Loops {
    /// Of `[count, length]`: writes the total of each run of `length` among `count` items.
    pub rows: unsafe fn(*const u8, [usize; 2], *mut u8),
    /// Of `[rows, stride, columns]`: joins each row to the totals, which start empty if it says so.
    pub columns: unsafe fn(*const u8, [usize; 3], *mut u8, bool),
    /// Of `[rows, stride, columns]`: as `columns`, and writes each row's totals as items, at the same
    /// stride.
    pub scan: unsafe fn(*const u8, [usize; 3], *mut u8, bool, *mut u8),
    /// Of `[count, length]`: writes the running totals of each run of `length` among `count` items.
    pub scan_rows: unsafe fn(*const u8, [usize; 2], *mut u8),
}

impl Loops {
    pub fn new(how: Reduction, element: ElementType) -> Self {
        let loops = by_combiner!(how, element, loops_of);
        match (element, how) {
            (ElementType::Bool, Reduction::Max) => Self { rows: decide::<true>, ..loops },
            (ElementType::Bool, _) => Self { rows: decide::<false>, ..loops },
            _ => loops,
        }
    }
}

fn loops_of<C: Combine>() -> Loops {
    Loops {
        // SAFETY: the contract of `Loops`.
        rows: |x, [count, length], y| unsafe {
            let y = from_raw_parts_mut(y.cast(), count.div_ceil(length));
            rows::<C>(from_raw_parts(x.cast(), count), length, y);
        },
        // SAFETY: the contract of `Loops`.
        columns: |x, [rows, stride, count], totals, is_fresh| unsafe {
            let totals = from_raw_parts_mut(totals.cast(), count);
            if is_fresh {
                totals.fill(C::EMPTY);
            }
            if rows > 0 {
                columns::<C>(from_raw_parts(x.cast(), (rows - 1) * stride + count), stride, totals);
            }
        },
        // SAFETY: the contract of `Loops`.
        scan: |x, [rows, stride, count], totals, is_fresh, y| unsafe {
            let (totals, span) =
                (from_raw_parts_mut(totals.cast(), count), (rows - 1) * stride + count);
            if is_fresh {
                totals.fill(C::NEUTRAL);
            }
            scan::<C>(
                from_raw_parts(x.cast(), span),
                stride,
                totals,
                from_raw_parts_mut(y.cast(), span),
            );
        },
        // SAFETY: the contract of `Loops`.
        scan_rows: |x, [count, length], y| unsafe {
            let (x, y) = (from_raw_parts(x.cast(), count), from_raw_parts_mut(y.cast(), count));
            for (x, y) in x.chunks(length).zip(y.chunks_mut(length)) {
                scan_row::<C>(C::NEUTRAL, x, y);
            }
        },
    }
}

#[inline(always)]
fn fold<C: Combine>(start: C::Total, x: &[C::Item]) -> C::Total {
    x.iter().fold(start, |total, &x| C::join(total, C::widen(x)))
}

#[inline(always)]
fn join_each<C: Combine>(totals: &mut [C::Total], x: &[C::Item]) {
    for (total, &x) in totals.iter_mut().zip(x) {
        *total = C::join(*total, C::widen(x));
    }
}

#[inline(always)]
fn fold_in_lanes<C: Combine>(x: &[C::Item]) -> C::Total {
    let (whole, rest) = x.as_chunks::<LANES>();
    let (fours, rest) = rest.as_chunks::<4>();
    let mut four = [C::EMPTY; 4];
    if !whole.is_empty() {
        let mut lanes = [C::EMPTY; LANES];
        for x in whole {
            join_each::<C>(&mut lanes, x);
        }
        // Hidden from the optimiser, which would shuffle the loop above to suit what follows.
        let mut lanes = std::hint::black_box(lanes);
        for half in [16, 8, 4] {
            for i in 0..half {
                lanes[i] = C::join(lanes[i], lanes[i + half]);
            }
        }
        four.copy_from_slice(&lanes[..4]);
    }
    for x in fours {
        join_each::<C>(&mut four, x);
    }
    fold::<C>(C::join(C::join(four[0], four[2]), C::join(four[1], four[3])), rest)
}

vectorised! {
    fn rows<C: Combine>(x: &[C::Item], length: usize, y: &mut [C::Total]) {
        for (row, y) in x.chunks(length).zip(y) {
            *y = if C::IS_INTEGER { fold::<C>(C::EMPTY, row) } else { fold_in_lanes::<C>(row) };
        }
    }
}

vectorised! {
    fn columns<C: Combine>(x: &[C::Item], stride: usize, totals: &mut [C::Total]) {
        let count = totals.len();
        // Four rows at once spare the totals' loads and stores, and roundings too.
        for rows in x.chunks(4 * stride) {
            if rows.len() <= 3 * stride {
                for row in rows.chunks(stride) {
                    join_each::<C>(totals, row);
                }
                break;
            }
            let (a, b) = (&rows[..count], &rows[stride..][..count]);
            let (c, d) = (&rows[2 * stride..][..count], &rows[3 * stride..][..count]);
            for i in 0..count {
                let first = C::join(C::widen(a[i]), C::widen(b[i]));
                let second = C::join(C::widen(c[i]), C::widen(d[i]));
                totals[i] = C::join(totals[i], C::join(first, second));
            }
        }
    }
}

#[inline(always)]
fn scan_row<C: Combine>(mut total: C::Total, x: &[C::Item], y: &mut [C::Item]) -> C::Total {
    for (&x, y) in x.iter().zip(y) {
        total = C::join(total, C::widen(x));
        *y = C::narrow(total);
    }
    total
}

#[inline(never)]
fn scan<C: Combine>(x: &[C::Item], stride: usize, totals: &mut [C::Total], y: &mut [C::Item]) {
    if stride == 1 {
        totals[0] = scan_row::<C>(totals[0], x, y);
        return;
    }
    for (x, y) in x.chunks(stride).zip(y.chunks_mut(stride)) {
        for ((total, &x), y) in totals.iter_mut().zip(x).zip(y) {
            *total = C::join(*total, C::widen(x));
            *y = C::narrow(*total);
        }
    }
}

unsafe fn decide<const WANTED: bool>(x: *const u8, [count, length]: [usize; 2], y: *mut u8) {
    // SAFETY: the contract of `Loops`.
    unsafe {
        seek(
            from_raw_parts(x, count),
            length,
            WANTED,
            from_raw_parts_mut(y, count.div_ceil(length)),
        )
    }
}

vectorised! {
    /// "Any" if `wanted`, and otherwise "all". It stops reading a row once that is decided.
    fn seek(x: &[u8], length: usize, wanted: bool, y: &mut [u8]) {
        for (row, y) in x.chunks(length).zip(y) {
            *y = u8::from(!wanted);
            for part in row.chunks(1024) {
                let total = if wanted { fold::<Max<u8>>(0, part) } else { fold::<Min<u8>>(1, part) };
                if (total != 0) == wanted {
                    *y = u8::from(wanted);
                    break;
                }
            }
        }
    }
}
