//! NumPy's basic indexing, as one strided slice.

use std::ops::{Range, RangeFrom, RangeFull, RangeTo};

use ge_ir::{Code, DataType, Diagnostic, Extent, Shape, Tensor};

use super::{NodeSpec, TensorHolder};
use crate::{Error, Result, invalid};

/// The masks of a slice have a bit for each entry.
const MOST_ENTRIES: usize = 63;

/// One entry of [`TensorHolder::slice`]. Integers and ranges convert to it, and a negative position
/// counts from the end.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Index {
    /// One position, whose axis is dropped.
    At(i64),
    /// Python's `start:end:step`.
    Range {
        /// By default, the first position in the direction of `step`.
        start: Option<i64>,
        /// It is left out. By default the range goes all the way.
        end: Option<i64>,
        /// A negative one goes backward.
        step: i64,
    },
    /// A new axis of length 1.
    NewAxis,
    /// All the axes that no other entry stands for.
    Ellipsis,
}

impl From<i64> for Index {
    fn from(position: i64) -> Self {
        Self::At(position)
    }
}

macro_rules! ranges_as_indices {
    ($($range:pat in $rust:ty => $start:expr, $end:expr;)*) => {$(
        impl From<$rust> for Index {
            fn from($range: $rust) -> Self {
                Self::Range { start: $start, end: $end, step: 1 }
            }
        }
    )*};
}

ranges_as_indices! {
    Range { start, end } in Range<i64> => Some(start), Some(end);
    RangeFrom { start } in RangeFrom<i64> => Some(start), None;
    RangeTo { end } in RangeTo<i64> => None, Some(end);
    _ in RangeFull => None, None;
}

impl TensorHolder {
    /// Adds one `StridedSlice`, with the meaning of NumPy's basic indexing. It fails at once if the
    /// shape is known and has no such position.
    ///
    /// ```
    /// use ge::es::{GraphBuilder, Index, InputSpec};
    ///
    /// let x = GraphBuilder::new("g").create_input(0, InputSpec::named("x").shape([4, 5, 6]))?;
    /// let y = x.slice(&[(1..).into(), Index::At(-1), Index::NewAxis])?; // x[1:, -1, None]
    /// assert_eq!(y.shape()?.dims(), [3, 1, 6]);
    /// # Ok::<(), ge::Error>(())
    /// ```
    #[track_caller]
    pub fn slice(&self, entries: &[Index]) -> Result<Self> {
        let entries = if entries.is_empty() { &[Index::Ellipsis] } else { entries };
        let desc = self.known().unwrap_or_default();
        require_fit(entries, &desc.shape)?;

        let bounds = entries.iter().map(|entry| match *entry {
            Index::At(position) => [position, position.saturating_add(1), 1],
            Index::Range { start, end, step } => [start.unwrap_or(0), end.unwrap_or(0), step],
            Index::NewAxis | Index::Ellipsis => [0, 0, 1],
        });
        let [begin, end, strides] =
            [0, 1, 2].map(|k| Tensor::vector(bounds.clone().map(|entry| entry[k]).collect()));
        let mask = |has: fn(&Index) -> bool| {
            entries.iter().enumerate().map(|(bit, entry)| i64::from(has(entry)) << bit).sum::<i64>()
        };
        // On a device only the second version takes bools. It has a port for axes.
        let spec = match desc.data_type {
            DataType::Bool => {
                let spec = NodeSpec::builtin("StridedSliceV2")?;
                spec.input(self).input(begin).input(end).optional_input(None)
            }
            _ => NodeSpec::builtin("StridedSlice")?.input(self).input(begin).input(end),
        };
        let spec = spec
            .input(strides)
            .attr("begin_mask", mask(|entry| matches!(entry, Index::Range { start: None, .. })))
            .attr("end_mask", mask(|entry| matches!(entry, Index::Range { end: None, .. })))
            .attr("ellipsis_mask", mask(|entry| *entry == Index::Ellipsis))
            .attr("new_axis_mask", mask(|entry| *entry == Index::NewAxis))
            .attr("shrink_axis_mask", mask(|entry| matches!(entry, Index::At(_))));
        Ok(spec.add()?.tensor(0))
    }
}

fn out_of_range(message: String) -> Error {
    Diagnostic::new(Code::IndexOutOfRange, message).into()
}

fn require_fit(entries: &[Index], shape: &Shape) -> Result<()> {
    if entries.len() > MOST_ENTRIES {
        return Err(out_of_range(format!("an index has at most {MOST_ENTRIES} entries")));
    } else if entries.iter().filter(|entry| **entry == Index::Ellipsis).count() > 1 {
        return Err(out_of_range("an index has at most one `...`".into()));
    } else if entries.iter().any(|entry| matches!(entry, Index::Range { step: 0, .. })) {
        return Err(invalid("the step of a slice cannot be 0"));
    }
    let Some(extents) = shape.extents() else { return Ok(()) };
    let used = entries.iter().filter(|e| matches!(e, Index::At(_) | Index::Range { .. })).count();
    let Some(skipped) = extents.len().checked_sub(used) else {
        return Err(out_of_range(format!("too many indices for the shape {shape}: got {used}")));
    };
    let mut axis = 0;
    for entry in entries {
        if let (&Index::At(position), Some(&Extent::Fixed(length))) = (entry, extents.get(axis))
            && !(-(length as i64)..length as i64).contains(&position)
        {
            let message = format!("index {position} is out of range for axis {axis} of {shape}");
            return Err(out_of_range(message));
        }
        axis += match entry {
            Index::NewAxis => 0,
            Index::Ellipsis => skipped,
            Index::At(_) | Index::Range { .. } => 1,
        };
    }
    Ok(())
}
