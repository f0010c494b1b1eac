//! Keys and values as a cache holds them: narrow, scaled or in pages. They become floats a few at a
//! time, which never leave the core.

use std::ops::Range;

use crate::gemm::{Matrix, Scaling, Stored};
use crate::memory::with_scratch;

/// About how many values are widened at once.
const AT_ONCE: usize = 4 << 10;

/// One row a position.
#[derive(Clone, Copy, Debug)]
pub struct Cached<'a> {
    pub stored: Stored<'a>,
    pub pages: Option<Pages<'a>>,
}

#[derive(Clone, Copy, Debug)]
pub struct Pages<'a> {
    /// The page that holds each run of `rows` rows.
    pub table: &'a [i64],
    pub rows: usize,
    /// How many elements apart the pages are.
    pub stride: usize,
}

impl<'a> Cached<'a> {
    /// The cache that starts so much further on in its values, zeros, scales and table.
    #[inline]
    pub(super) fn skip(&self, [values, zeros, scales, table]: [usize; 4]) -> Self {
        let Stored { element, values: all, scaling } = self.stored;
        let scaling = scaling.map(|all| Scaling {
            zeros: all.zeros.skip(zeros),
            scales: all.scales.skip(scales),
            ..all
        });
        Cached {
            stored: Stored { element, values: all.skip(values * element.width()), scaling },
            pages: self.pages.map(|all| Pages { table: &all.table[table..], ..all }),
        }
    }

    /// The whole matrix, if it can be read where it lies.
    #[inline]
    pub(super) fn floats(&self) -> Option<Matrix<'a>> {
        self.stored.floats().filter(|_| self.pages.is_none())
    }

    pub(super) fn with_rows<R>(&self, rows: Range<usize>, work: impl FnOnce(Matrix) -> R) -> R {
        let Matrix { cols, row_stride, .. } = self.stored.values;
        if let Some(floats) = self.floats() {
            return work(floats.part(rows, 0..cols));
        }
        let Some(Pages { table, rows: page, stride }) = self.pages else {
            return self.stored.with_part(rows, 0..cols, work);
        };
        with_scratch(rows.len() * cols, |room| {
            let mut row = rows.start;
            while row < rows.end {
                let end = rows.end.min((row / page + 1) * page);
                let first = table[row / page] as usize * stride + row % page * row_stride;
                let own = &mut room[(row - rows.start) * cols..(end - rows.start) * cols];
                self.stored.widen_part(first, [row..end, 0..cols], false, own);
                row = end;
            }
            work(Matrix::new(room, rows.len(), cols))
        })
    }

    /// Calls `work` with each run of rows in turn, and at least once.
    #[inline]
    pub(super) fn for_parts(&self, mut work: impl FnMut(Range<usize>, Matrix)) {
        let Matrix { rows, cols, .. } = self.stored.values;
        let most = match self.floats() {
            Some(_) => rows,
            None => (AT_ONCE / cols.max(1)).next_multiple_of(16),
        };
        for first in (0..rows.max(1)).step_by(most.max(1)) {
            let part = first..rows.min(first + most.max(1));
            self.with_rows(part.clone(), |floats| work(part, floats));
        }
    }
}
