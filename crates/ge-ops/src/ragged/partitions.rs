//! The ways in which a ragged tensor says which values belong to which row.

use std::ops::Range;

use ge_ir::{Result, Tensor, try_filled};

use crate::procedure::try_collect;
use crate::sparse::triple::{bad_value, position};

/// Where each row starts among the items of the next level, and then where the last one ends.
pub(super) struct Splits(Vec<i64>);

impl Splits {
    pub fn new(splits: &Tensor, port: &str) -> Result<Self> {
        let splits = splits.words::<i64>();
        if splits.first() != Some(&0) {
            let found = splits.first().map_or("nothing".to_owned(), i64::to_string);
            return Err(bad_value(format!("`{port}` must start with 0: got {found}")));
        } else if let Some([before, after]) = splits.windows(2).find(|pair| pair[0] > pair[1]) {
            return Err(bad_value(format!("`{port}` must be sorted: {after} follows {before}")));
        }
        try_collect(splits.iter().copied()).map(Self)
    }

    pub fn from_row_ids(ids: &Tensor, rows: usize, port: &str) -> Result<Self> {
        let (ids, mut splits) =
            (ids.words::<i64>(), try_filled(0, ge_ir::element_count(&[rows])? + 1)?);
        if !ids.is_sorted() {
            return Err(bad_value(format!("the row ids in `{port}` must be sorted")));
        }
        for &id in ids.iter() {
            splits[position(id, rows, port)? + 1] += 1;
        }
        (0..rows).for_each(|row| splits[row + 1] += splits[row]);
        Ok(Self(splits))
    }

    /// The levels of a tensor that has `count` values, outermost first.
    pub fn nested(levels: &[Tensor], count: usize, port: &str) -> Result<Vec<Self>> {
        let levels =
            levels.iter().map(|level| Self::new(level, port)).collect::<Result<Vec<_>>>()?;
        require_nesting(&levels, count, port)?;
        Ok(levels)
    }

    pub fn row_count(&self) -> usize {
        self.0.len() - 1
    }

    pub fn item_count(&self) -> usize {
        self.0[self.row_count()] as usize
    }

    pub fn row(&self, row: usize) -> Range<usize> {
        self.0[row] as usize..self.0[row + 1] as usize
    }

    pub fn rows(&self) -> impl Iterator<Item = Range<usize>> {
        (0..self.row_count()).map(|row| self.row(row))
    }

    pub fn longest(&self) -> usize {
        self.rows().map(|row| row.len()).max().unwrap_or(0)
    }
}

/// Fails unless each level covers all that the next one has.
pub(super) fn require_nesting(levels: &[Splits], count: usize, port: &str) -> Result<()> {
    let available = levels.iter().skip(1).map(Splits::row_count).chain([count]);
    match levels.iter().map(Splits::item_count).zip(available).find(|(end, count)| end != count) {
        Some((end, count)) => {
            Err(bad_value(format!("`{port}` covers {end} items, but there are {count}")))
        }
        None => Ok(()),
    }
}
