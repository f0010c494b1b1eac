//! Data movement by element width: strided copies, transposes and gathers.

use std::ptr;

use smallvec::SmallVec;

use crate::nest::{Index, Nest, in_pieces};

/// Bytes that one task moves.
const PIECE: usize = 32 << 10;
/// The side of the squares in which a transpose works.
const BLOCK: usize = 16;

/// Calls a function that is generic over the unsigned integer of `$width` bytes.
macro_rules! by_width {
    ($width:expr, $function:ident($($argument:expr),*)) => {
        match $width {
            1 => $function::<u8>($($argument),*),
            2 => $function::<u16>($($argument),*),
            4 => $function::<u32>($($argument),*),
            8 => $function::<u64>($($argument),*),
            width => unreachable!("no element is {width} bytes wide"),
        }
    };
}

/// Copies an array of `sizes` between two layouts, whose strides count elements of `width` bytes.
///
/// # Safety
/// Both pointers are aligned to `width` and valid at every offset that `sizes` and their strides
/// reach. No two elements of `to` share a place, with each other or with one of `from`.
pub unsafe fn strided(
    width: usize,
    sizes: &[usize],
    (from, from_strides): (*const u8, &[isize]),
    (to, to_strides): (*mut u8, &[isize]),
) {
    if sizes.contains(&0) {
        return;
    }
    let mut order: Index = (0..sizes.len()).collect();
    order.sort_unstable_by_key(|&axis| std::cmp::Reverse(to_strides[axis].abs()));
    let sorted: Index = order.iter().map(|&axis| sizes[axis]).collect();
    let nest = Nest::new(&sorted, 2, |k, axis| [from_strides, to_strides][k][order[axis]]);
    let last = nest.last_axis();
    let across = (0..last).find(|&axis| nest.stride(0, axis) == 1 && nest.sizes[axis] >= 4);
    // SAFETY: the nest visits the same offsets as the caller's sizes and strides.
    unsafe {
        match across {
            Some(axis) if nest.stride(0, last).abs() > 1 && nest.stride(1, last) == 1 => {
                by_width!(width, transpose(&nest, axis, from, to))
            }
            _ => by_width!(width, rows(&nest, from, to)),
        }
    }
}

/// Copies `count` elements that lie `stride` apart into adjoining places.
#[inline]
pub(crate) unsafe fn pack(width: usize, count: usize, from: *const u8, stride: isize, to: *mut u8) {
    // SAFETY: passed on to the caller.
    unsafe { by_width!(width, row(count, from.cast(), stride, to.cast(), 1)) }
}

#[inline]
unsafe fn row<T: Copy>(count: usize, from: *const T, step: isize, to: *mut T, to_step: isize) {
    // SAFETY: the caller vouches for `count` elements on both sides.
    unsafe {
        match (step, to_step) {
            (1, 1) => ptr::copy_nonoverlapping(from, to, count),
            (0, 1) => {
                let value = *from;
                (0..count).for_each(|i| to.add(i).write(value));
            }
            _ => (0..count as isize).for_each(|i| *to.offset(i * to_step) = *from.offset(i * step)),
        }
    }
}

unsafe fn rows<T: Copy>(nest: &Nest, from: *const u8, to: *mut u8) {
    let last = nest.last_axis();
    in_pieces(nest.count(), PIECE / size_of::<T>(), |mut at, end| {
        let mut index = nest.index(at);
        while at < end {
            let count = (end - at).min(nest.sizes[last] - index[last]);
            // SAFETY: `count` stops at the end of the row, so all offsets are the nest's.
            unsafe {
                let from = from.cast::<T>().offset(nest.offset(0, &index));
                let to = to.cast::<T>().offset(nest.offset(1, &index));
                row(count, from, nest.stride(0, last), to, nest.stride(1, last));
            }
            nest.advance(&mut index, count);
            at += count;
        }
    });
}

/// The source is contiguous along `across`, and the target along the last axis.
unsafe fn transpose<T: Copy>(nest: &Nest, across: usize, from: *const u8, to: *mut u8) {
    let last = nest.last_axis();
    let (height, length) = (nest.sizes[across], nest.sizes[last]);
    let (from_step, to_step) = (nest.stride(0, last), nest.stride(1, across));
    let mut outer: SmallVec<[usize; 6]> = nest.sizes[..last].into();
    outer[across] = 1;
    let outer = Nest::new(&outer, 2, |k, axis| nest.stride(k, axis));
    // Rows as short as an image's colours are filled a column at a time, in taller bands.
    let is_narrow = length < BLOCK / 2;
    let band_height = if is_narrow { BLOCK * BLOCK } else { BLOCK };
    let bands = height.div_ceil(band_height);
    let piece = (PIECE / size_of::<T>()).div_ceil(band_height * length);
    in_pieces(outer.count() * bands, piece, |start, end| {
        for band in start..end {
            let (index, top) = (outer.index(band / bands), band % bands * band_height);
            let rows = band_height.min(height - top) as isize;
            // SAFETY: rows `top..top + rows` and columns `0..length` lie inside the nest.
            unsafe {
                let from = from.cast::<T>().offset(outer.offset(0, &index)).add(top);
                let to = to.cast::<T>().offset(outer.offset(1, &index) + top as isize * to_step);
                if is_narrow {
                    for j in 0..length as isize {
                        row(rows as usize, from.offset(j * from_step), 1, to.offset(j), to_step);
                    }
                    continue;
                }
                for left in (0..length).step_by(BLOCK) {
                    let columns = left as isize..length.min(left + BLOCK) as isize;
                    for i in 0..rows {
                        for j in columns.clone() {
                            *to.offset(i * to_step + j) = *from.offset(j * from_step + i);
                        }
                    }
                }
            }
        }
    });
}

/// Picks rows of `row_bytes` from each of `outer` tables of `length` rows.
///
/// # Safety
/// `from` holds `outer * length` rows and `to` has room for `outer * indices.len()`, apart from
/// it. Every index is in `0..length`.
pub unsafe fn gather(
    [outer, length, row_bytes]: [usize; 3],
    from: *const u8,
    indices: &[i64],
    to: *mut u8,
) {
    if row_bytes == 0 || indices.is_empty() {
        return;
    }
    in_pieces(outer * indices.len(), PIECE.div_ceil(row_bytes), |start, end| {
        let (mut table, mut pick) = (start / indices.len(), start % indices.len());
        for at in start..end {
            // SAFETY: the index is in range, and each `at` is one row of the target.
            unsafe {
                let from = from.add((table * length + indices[pick] as usize) * row_bytes);
                let to = to.add(at * row_bytes);
                match row_bytes {
                    4 => ptr::copy_nonoverlapping(from, to, 4),
                    8 => ptr::copy_nonoverlapping(from, to, 8),
                    _ => ptr::copy_nonoverlapping(from, to, row_bytes),
                }
            }
            pick += 1;
            if pick == indices.len() {
                (table, pick) = (table + 1, 0);
            }
        }
    });
}

/// The side of a copy on which positions stand in for the index of that axis.
#[derive(Clone, Copy)]
pub enum Indexed {
    Source(usize),
    Target(usize),
}

/// As [`strided`], but in row-major order and with one axis indexed by strided `positions`.
///
/// # Safety
/// As for [`strided`], with every position in range on the indexed side.
pub unsafe fn indexed(
    width: usize,
    sizes: &[usize],
    side: Indexed,
    (positions, position_strides): (&[i64], &[isize]),
    (from, from_strides): (*const u8, &[isize]),
    (to, to_strides): (*mut u8, &[isize]),
) {
    if sizes.contains(&0) {
        return;
    }
    let strides = [from_strides, to_strides, position_strides];
    let (operand, axis) = match side {
        Indexed::Source(axis) => (0, axis),
        Indexed::Target(axis) => (1, axis),
    };
    let nest =
        Nest::new(sizes, 3, |k, a| if (k, a) == (operand, axis) { 0 } else { strides[k][a] });
    let mut jumps = [0; 2];
    jumps[operand] = strides[operand][axis];
    // SAFETY: passed on to the caller.
    unsafe { by_width!(width, picks(&nest, positions, jumps, from, to)) }
}

unsafe fn picks<T: Copy>(
    nest: &Nest,
    positions: &[i64],
    jumps: [isize; 2],
    from: *const u8,
    to: *mut u8,
) {
    let (last, mut index) = (nest.last_axis(), nest.index(0));
    let (length, steps) = (nest.sizes[last], [0, 1, 2].map(|k| nest.stride(k, last)));
    // One position for a whole row, as in a key-value cache, moves the row at once.
    let (runs, run) = if steps[2] == 0 { (1, length) } else { (length as isize, 1) };
    for _ in 0..nest.count() / length {
        let starts = [0, 1, 2].map(|k| nest.offset(k, &index));
        for i in 0..runs {
            let position = positions[(starts[2] + i * steps[2]) as usize] as isize;
            let [source, target] = [0, 1].map(|k| starts[k] + i * steps[k] + position * jumps[k]);
            // SAFETY: the offsets are the nest's, moved by a position that is in range.
            unsafe {
                let (from, to) = (from.cast::<T>().offset(source), to.cast::<T>().offset(target));
                if run == 1 { *to = *from } else { row(run, from, steps[0], to, steps[1]) }
            }
        }
        nest.advance(&mut index, length);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_permutation_matches_plain_indexing() {
        let (sizes, strides) = ([37, 5, 131], [5 * 131, 131, 1]);
        let from: Vec<u32> = (0..37 * 5 * 131).collect();
        for order in [[0, 1, 2], [0, 2, 1], [1, 0, 2], [1, 2, 0], [2, 0, 1], [2, 1, 0]] {
            let ([a, b, c], strides) = (order.map(|k| sizes[k]), order.map(|k| strides[k]));
            let mut to = vec![0u32; from.len()];
            let target = (to.as_mut_ptr().cast(), &[(b * c) as isize, c as isize, 1][..]);
            // SAFETY: both layouts cover exactly their vectors.
            unsafe { strided(4, &[a, b, c], (from.as_ptr().cast(), &strides), target) };
            for (at, &value) in to.iter().enumerate() {
                let index = [at / (b * c), at / c % b, at % c];
                let offset: isize = (0..3).map(|k| index[k] as isize * strides[k]).sum();
                assert_eq!(value, offset as u32, "order {order:?} at {at}");
            }
        }
    }

    #[test]
    fn gather_picks_from_each_table() {
        let (from, mut to) = ([0u16, 1, 2, 3, 4, 5], [9u16; 4]);
        // SAFETY: two tables of three rows in, two of two out.
        unsafe { gather([2, 3, 2], from.as_ptr().cast(), &[2, 0], to.as_mut_ptr().cast()) };
        assert_eq!(to, [2, 0, 5, 3]);
    }
}
