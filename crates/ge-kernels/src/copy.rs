//! Data movement by element width: strided copies and transposes.

use std::mem::MaybeUninit;
use std::slice::{from_raw_parts, from_raw_parts_mut};

use smallvec::SmallVec;

use crate::element::by_width;
use crate::nest::{Index, Nest, in_pieces};
use crate::simd::{MAX_LANES, multiversion, prefetch, vectorised};

/// Bytes that one task moves.
const PIECE: usize = 32 << 10;
/// The side of the squares in which a transpose works.
const BLOCK: usize = 16;
/// The columns of a transpose that one task takes at most.
const STRETCH: usize = 32 * BLOCK;
/// How many bytes ahead a strided read asks for memory.
const FETCHED_AHEAD: usize = 4 << 10;
/// A shorter row does not repay a call.
const SHORT_ROW: usize = 8;
/// The most elements whose offsets are listed once, and then used for many small blocks.
const TILE: usize = 256;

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
    if let Some(joined) = joined_width(&nest, width, [from, to]) {
        let strides = [0, 1].map(|k| {
            let of_rows = |axis| nest.stride(k, axis) / nest.sizes[last] as isize;
            (0..last).map(of_rows).collect::<SmallVec<[_; 6]>>()
        });
        // SAFETY: these are the same bytes, and their alignment was checked.
        return unsafe {
            strided(joined, &nest.sizes[..last], (from, &strides[0]), (to, &strides[1]))
        };
    }
    let across = (0..last).find(|&axis| nest.stride(0, axis) == 1 && nest.sizes[axis] >= 4);
    // SAFETY: the nest visits the same offsets as the caller's sizes and strides.
    unsafe {
        if let Some(first) = tile_start(&nest).filter(|&first| across.is_none_or(|a| a >= first)) {
            return by_width!(width, T => tiles::<T>(&nest, first, from, to));
        }
        match across {
            Some(axis) if nest.stride(0, last).abs() > 1 && nest.stride(1, last) == 1 => {
                by_width!(width, T => transpose::<T>(&nest, axis, from, to))
            }
            _ => by_width!(width, T => rows::<T>(&nest, from, to)),
        }
    }
}

/// The width of a whole row, if that can move as one element, as a complex number's parts can.
fn joined_width(nest: &Nest, width: usize, starts: [*const u8; 2]) -> Option<usize> {
    let last = nest.last_axis();
    let (length, joined) = (nest.sizes[last], nest.sizes[last] * width);
    let is_aligned = |k: usize| {
        nest.stride(k, last) == 1
            && starts[k].addr().is_multiple_of(joined)
            && (0..last).all(|axis| nest.stride(k, axis) % length as isize == 0)
    };
    (last > 0 && matches!(joined, 2 | 4 | 8) && is_aligned(0) && is_aligned(1)).then_some(joined)
}

/// The first of several inner axes that are too short for loops of their own, and often repeated.
fn tile_start(nest: &Nest) -> Option<usize> {
    const LEAST_REPEATS: usize = 16;
    let (last, most) = (nest.last_axis(), TILE.min(nest.count() / LEAST_REPEATS));
    let fits = |&first: &usize| nest.sizes[first..].iter().product::<usize>() <= most;
    if nest.sizes[last] < BLOCK { (1..last).find(fits) } else { None }
}

/// Copies the axes from `first` on by a list of their offsets.
unsafe fn tiles<T: Copy>(nest: &Nest, first: usize, from: *const u8, to: *mut u8) {
    let (outer, tile) = (nest.part(0..first), nest.part(first..nest.sizes.len()));
    let (mut offsets, mut index) = (SmallVec::<[_; TILE]>::new(), tile.index(0));
    for _ in 0..tile.count() {
        offsets.push([0, 1].map(|k| tile.offset(k, &index)));
        tile.advance(&mut index, 1);
    }
    in_pieces(outer.count(), PIECE / 4 / offsets.len(), |start, end| {
        let mut index = outer.index(start);
        for _ in start..end {
            // SAFETY: each tile lies inside the nest.
            unsafe {
                let from = from.cast::<T>().offset(outer.offset(0, &index));
                let to = to.cast::<T>().offset(outer.offset(1, &index));
                offsets
                    .iter()
                    .for_each(|&[source, target]| *to.offset(target) = *from.offset(source));
            }
            outer.advance(&mut index, 1);
        }
    });
}

/// Calls `copy` with each number below `parts`, for copies of `bytes` in all, of which the largest has
/// `most`. Many small ones are shared among the threads, and a large one shares itself.
///
/// # Safety
/// `copy` can be called from several threads at once.
pub unsafe fn several(parts: usize, [bytes, most]: [usize; 2], copy: &dyn Fn(usize)) {
    let is_even = most.saturating_mul(8) <= bytes && most < 16 * PIECE;
    let piece = if is_even { PIECE.div_ceil((bytes / parts.max(1)).max(1)) } else { parts };
    in_pieces(parts, piece, |start, end| (start..end).for_each(copy));
}

/// Copies `count` elements that lie `stride` apart into adjoining places.
#[inline]
pub(crate) unsafe fn pack(width: usize, count: usize, from: *const u8, stride: isize, to: *mut u8) {
    // SAFETY: passed on to the caller.
    unsafe { by_width!(width, T => row::<T>(count, from.cast(), stride, to.cast(), 1)) }
}

/// Copies `count` elements of one operand of a nest, from `first` on, into adjoining places.
pub(crate) unsafe fn pack_range(
    width: usize,
    (nest, operand): (&Nest, usize),
    [first, count]: [usize; 2],
    from: *const u8,
    mut to: *mut u8,
) {
    nest.for_blocks(first, first + count, |index, sizes| {
        let steps = [nest.block_strides(operand), [sizes[1] as isize, 1]];
        // SAFETY: passed on to the caller.
        unsafe {
            let from = from.offset(nest.offset(operand, index) * width as isize);
            by_width!(width, T => block::<T>(sizes, from.cast(), to.cast(), steps));
            to = to.add(sizes[0] * sizes[1] * width);
        }
    });
}

vectorised! {
    /// `from` reaches from the lowest element to the highest. With a step that is known when
    /// compiling, it is read in whole vectors.
    fn pack_near<T: Copy>(from: &[T], step: isize, to: &mut [MaybeUninit<T>]) {
        match step {
            0 => to.fill(MaybeUninit::new(from[0])),
            -1 => to.iter_mut().zip(from.iter().rev()).for_each(|(y, &x)| *y = MaybeUninit::new(x)),
            _ if size_of::<T>() == 8 => {
                let (pairs, last) = from.as_chunks::<2>();
                to.iter_mut().zip(pairs).for_each(|(y, x)| *y = MaybeUninit::new(x[0]));
                to[pairs.len()].write(last[0]);
            }
            _ => {
                let (pairs, last) = from.as_chunks::<2>();
                let ((pairs, other_pairs), (whole, rest)) = (pairs.as_chunks::<32>(), to.as_chunks_mut::<32>());
                let (packed, short) = whole.split_at_mut(pairs.len());
                for (y, x) in packed.iter_mut().zip(pairs) {
                    // Callers come for a short run at a time, which the processor does not foresee.
                    let later = x.as_ptr().cast::<u8>().wrapping_add(FETCHED_AHEAD);
                    (0..size_of_val(x)).step_by(64).for_each(|at| prefetch(later.wrapping_add(at)));
                    *y = std::array::from_fn(|i| MaybeUninit::new(x[i][0]));
                }
                let rest = short.first_mut().map_or(rest, |short| &mut short[..]);
                rest.iter_mut().zip(other_pairs).for_each(|(y, x)| *y = MaybeUninit::new(x[0]));
                rest[other_pairs.len()].write(last[0]);
            }
        }
    }
}

#[inline]
unsafe fn row<T: Copy>(count: usize, from: *const T, step: isize, to: *mut T, to_step: isize) {
    // SAFETY: the caller vouches for `count` elements on both sides, and what lies between those of
    // `from` is in the same buffer.
    unsafe {
        match (step, to_step) {
            (1, 1) if count >= SHORT_ROW => to.copy_from_nonoverlapping(from, count),
            (-1 | 0 | 2, 1) if count >= SHORT_ROW => {
                let reach = (count - 1) as isize * step;
                let from = from_raw_parts(from.offset(reach.min(0)), reach.unsigned_abs() + 1);
                pack_near(from, step, from_raw_parts_mut(to.cast(), count));
            }
            _ => (0..count as isize).for_each(|i| *to.offset(i * to_step) = *from.offset(i * step)),
        }
    }
}

/// Copies `[rows, columns]`, with those steps in the source and in the target.
#[inline(never)]
unsafe fn block<T: Copy>(sizes: [usize; 2], from: *const T, to: *mut T, steps: [[isize; 2]; 2]) {
    // The longer side of a narrow block is the inner loop.
    let [outer, inner] = if sizes[1] < SHORT_ROW.min(sizes[0]) { [1, 0] } else { [0, 1] };
    for i in 0..sizes[outer] as isize {
        // SAFETY: passed on to the caller.
        unsafe {
            let (from, to) = (from.offset(i * steps[0][outer]), to.offset(i * steps[1][outer]));
            row(sizes[inner], from, steps[0][inner], to, steps[1][inner]);
        }
    }
}

unsafe fn rows<T: Copy>(nest: &Nest, from: *const u8, to: *mut u8) {
    let steps = [0, 1].map(|k| nest.block_strides(k));
    let piece = if matches!(steps[0][1], 0 | 1) { PIECE / size_of::<T>() } else { PIECE / 4 };
    in_pieces(nest.count(), piece, |start, end| {
        // SAFETY: each block lies inside the nest.
        nest.for_blocks(start, end, |index, sizes| unsafe {
            let from = from.cast::<T>().offset(nest.offset(0, index));
            block(sizes, from, to.cast::<T>().offset(nest.offset(1, index)), steps);
        });
    });
}

/// Fills `BLOCK` columns of some rows of the target, and asks for the source of a later block.
#[inline(always)]
unsafe fn transpose_block<T: Copy>(rows: isize, from: *const T, to: *mut T, steps: [isize; 2]) {
    for i in 0..rows {
        let later = from.wrapping_offset((2 * BLOCK as isize + i) * steps[0]);
        prefetch(later.wrapping_add(BLOCK / 2));
        prefetch(later.wrapping_add(BLOCK - 1));
        // SAFETY: the caller vouches for the block on both sides.
        unsafe {
            let line: [T; BLOCK] = std::array::from_fn(|j| *from.offset(j as isize * steps[0] + i));
            to.offset(i * steps[1]).cast::<[T; BLOCK]>().write(line);
        }
    }
}

/// Transposes `squares` of `BLOCK` x `BLOCK` that lie side by side in the target, in registers.
unsafe fn transpose_words(squares: usize, from: *const f32, to: *mut f32, steps: [isize; 2]) {
    multiversion! {
        fn run(s: S, squares: usize, from: *const f32, to: *mut f32, steps: [isize; 2]) {
            for left in (0..squares * BLOCK).step_by(S::LANES) {
                for top in (0..BLOCK).step_by(S::LANES) {
                    let mut square = [s.zero(); MAX_LANES];
                    // SAFETY: the promise made to the outer function.
                    unsafe {
                        for (j, line) in square[..S::LANES].iter_mut().enumerate() {
                            *line = s.read(from.offset((left + j) as isize * steps[0]).add(top));
                        }
                        s.transpose(&mut square);
                        for (i, &line) in square[..S::LANES].iter().enumerate() {
                            s.write(to.offset((top + i) as isize * steps[1]).add(left), line);
                        }
                    }
                }
            }
        }
    }
    run(squares, from, to, steps);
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
    let (bands, stretches) = (height.div_ceil(band_height), length.div_ceil(STRETCH));
    let piece = (PIECE / 4).div_ceil(band_height.min(height) * length.min(STRETCH));
    in_pieces(outer.count() * bands * stretches, piece, |start, end| {
        for at in start..end {
            let (band, first) = (at / stretches, at % stretches * STRETCH);
            let (index, top) = (outer.index(band / bands), band % bands * band_height);
            let (rows, length) =
                (band_height.min(height - top) as isize, STRETCH.min(length - first));
            // SAFETY: those rows and columns lie inside the nest.
            unsafe {
                let from = from
                    .cast::<T>()
                    .offset(outer.offset(0, &index) + first as isize * from_step)
                    .add(top);
                let to = to
                    .cast::<T>()
                    .offset(outer.offset(1, &index) + top as isize * to_step)
                    .add(first);
                if is_narrow {
                    for j in 0..length as isize {
                        row(rows as usize, from.offset(j * from_step), 1, to.offset(j), to_step);
                    }
                    continue;
                }
                let mut done = 0;
                if size_of::<T>() == size_of::<f32>() && rows == BLOCK as isize {
                    transpose_words(length / BLOCK, from.cast(), to.cast(), [from_step, to_step]);
                    done = length / BLOCK * BLOCK;
                }
                for left in (done..length).step_by(BLOCK) {
                    let columns = left as isize..length.min(left + BLOCK) as isize;
                    if columns.len() == BLOCK {
                        let (from, to) = (from.offset(columns.start * from_step), to.add(left));
                        transpose_block(rows, from, to, [from_step, to_step]);
                        continue;
                    }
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_permutation_matches_plain_indexing() {
        [[37, 5, 131], [1500, 3, 5], [40, 33, 2]].into_iter().for_each(check_permutations);
    }

    fn check_permutations(sizes: [usize; 3]) {
        let strides = [(sizes[1] * sizes[2]) as isize, sizes[2] as isize, 1];
        let from: Vec<u32> = (0..sizes.iter().product::<usize>() as u32).collect();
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
}
