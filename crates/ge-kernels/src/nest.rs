//! Loop nests over strided operands, shared by maps, copies and indexing.

use std::ops::Range;

use smallvec::SmallVec;

use crate::pool;

/// Callers choose pieces that take a core about this long.
const PIECE_NANOS: usize = 4_000;

/// A position in a nest, one entry an axis.
pub(crate) type Index = SmallVec<[usize; 6]>;

/// Loops of at least one axis, with axes of size 1 dropped and adjoining axes merged.
pub(crate) struct Nest {
    pub sizes: Index,
    /// In elements; all operands' strides on the first axis, then on the next.
    strides: SmallVec<[isize; 48]>,
    operands: usize,
}

impl Nest {
    /// `stride(operand, axis)` counts elements.
    #[inline]
    pub fn new(sizes: &[usize], operands: usize, stride: impl Fn(usize, usize) -> isize) -> Self {
        let mut nest = Self { sizes: Index::new(), strides: SmallVec::new(), operands };
        for (axis, &size) in sizes.iter().enumerate().filter(|&(_, &size)| size != 1) {
            let last = nest.strides.len().saturating_sub(operands);
            let adjoins = |k: usize| nest.strides[last + k] == stride(k, axis) * size as isize;
            match nest.sizes.last_mut() {
                Some(outer) if (0..operands).all(adjoins) => {
                    *outer *= size;
                    nest.strides.truncate(last);
                }
                _ => nest.sizes.push(size),
            }
            nest.strides.extend((0..operands).map(|k| stride(k, axis)));
        }
        if nest.sizes.is_empty() {
            nest.sizes.push(1);
            nest.strides.resize(operands, 1);
        }
        nest
    }

    /// The loops over some of the axes.
    pub fn part(&self, axes: Range<usize>) -> Self {
        let stride = |operand, axis| self.stride(operand, axes.start + axis);
        Self::new(&self.sizes[axes.clone()], self.operands, stride)
    }

    pub fn count(&self) -> usize {
        self.sizes.iter().product()
    }

    pub fn last_axis(&self) -> usize {
        self.sizes.len() - 1
    }

    #[inline]
    pub fn stride(&self, operand: usize, axis: usize) -> isize {
        self.strides[axis * self.operands + operand]
    }

    #[inline]
    pub fn offset(&self, operand: usize, index: &[usize]) -> isize {
        index.iter().enumerate().map(|(axis, &i)| i as isize * self.stride(operand, axis)).sum()
    }

    /// The position of the element that comes `flat` after the first.
    #[inline]
    pub fn index(&self, mut flat: usize) -> Index {
        let mut index = Index::from_elem(0, self.sizes.len());
        for (i, &size) in index.iter_mut().zip(&self.sizes).rev() {
            if flat == 0 {
                break;
            }
            (*i, flat) = (flat % size, flat / size);
        }
        index
    }

    /// The strides on the last two axes. A nest of one axis has one row.
    #[inline]
    pub fn block_strides(&self, operand: usize) -> [isize; 2] {
        let last = self.last_axis();
        [
            last.checked_sub(1).map_or(0, |axis| self.stride(operand, axis)),
            self.stride(operand, last),
        ]
    }

    /// Covers the elements `at..end` in order, by blocks of `[rows, columns]` on the last two axes.
    #[inline]
    pub fn for_blocks(
        &self,
        mut at: usize,
        end: usize,
        mut work: impl FnMut(&[usize], [usize; 2]),
    ) {
        if at >= end {
            return;
        }
        let (last, mut index) = (self.last_axis(), self.index(at));
        let index = &mut index[..];
        while at < end {
            let columns = (end - at).min(self.sizes[last] - index[last]);
            let rows = match last.checked_sub(1) {
                Some(axis) if columns == self.sizes[last] => {
                    ((end - at) / columns).min(self.sizes[axis] - index[axis])
                }
                _ => 1,
            };
            work(index, [rows, columns]);
            at += rows * columns;
            index[last.saturating_sub(1)] += rows - 1;
            self.advance(index, columns);
        }
    }

    /// Moves on by `count` elements, which must not pass the end of the row.
    #[inline]
    pub fn advance(&self, index: &mut [usize], mut count: usize) {
        for (i, &size) in index.iter_mut().zip(&self.sizes).rev() {
            *i += count;
            if *i < size {
                return;
            }
            (*i, count) = (0, 1);
        }
    }
}

/// Lets the pool's threads see raw pointers.
struct SyncPointers<T>(T);

// SAFETY: every user hands its tasks disjoint parts of the output and only reads the rest.
unsafe impl<T> Sync for SyncPointers<T> {}

impl<T> SyncPointers<T> {
    fn get(&self) -> &T {
        &self.0
    }
}

/// Runs `work(start, end)` over `0..count` in pieces of `piece`, in parallel if there are several.
/// `work` must write only to the part of the output that belongs to its range.
#[inline]
pub(crate) fn in_pieces(count: usize, piece: usize, work: impl Fn(usize, usize)) {
    if count <= piece {
        return work(0, count);
    }
    let work = SyncPointers(work);
    let pieces = count.div_ceil(piece);
    pool::run(pieces, pieces * PIECE_NANOS, &|task| {
        work.get()(task * piece, count.min((task + 1) * piece));
    });
}
