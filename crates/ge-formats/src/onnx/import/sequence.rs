//! Sequences. No run-time value has such a type, so each is held as tensors.

use ge_ir::{DataType, Outlet, Result, Tensor};

use super::builder::Emitter;
use super::value::OnnxValue;

pub enum Sequence {
    /// The length is known while importing. The type is that of an empty one.
    Listed(Vec<OnnxValue>, DataType),
    Pieces(Pieces),
    /// The tensors of a [`Packed`].
    Packed([OnnxValue; Packed::TENSORS], ItemRank),
}

/// A tensor that is to be cut along `axis`.
pub struct Pieces {
    pub whole: OnnxValue,
    pub axis: i64,
    /// The length of each piece; none for single slices that drop the axis.
    pub lengths: Option<OnnxValue>,
}

/// What is known of the ranks of a sequence's tensors.
#[derive(Clone, Copy, PartialEq)]
pub enum ItemRank {
    NoItems,
    All(usize),
    Unknown,
}

impl ItemRank {
    pub fn or(self, other: Self) -> Self {
        match (self, other) {
            (Self::NoItems, rank) | (rank, Self::NoItems) => rank,
            _ if self == other => self,
            _ => Self::Unknown,
        }
    }
}

/// Vectors of any lengths, laid end to end.
#[derive(Clone, Copy)]
struct Ragged {
    values: Outlet,
    lengths: Outlet,
}

impl Ragged {
    fn single(b: &Emitter, values: Outlet) -> Result<Self> {
        Ok(Self { values, lengths: b.shape(values)? })
    }

    fn joined(b: &Emitter, parts: &[Self]) -> Result<Self> {
        let values = b.concat(parts.iter().map(|part| part.values).collect(), 0)?;
        Ok(Self { values, lengths: b.concat(parts.iter().map(|part| part.lengths).collect(), 0)? })
    }

    /// The vectors from `start` up to `end`, which are lists of one position.
    fn range(self, b: &Emitter, start: Outlet, end: Outlet) -> Result<Self> {
        let offset = |position| -> Result<Outlet> {
            let earlier = ge!(b, StridedSliceV3(self.lengths, [0], position));
            Ok(ge!(b, ReduceSum(earlier, [0]), keep_dims = true))
        };
        let values = ge!(b, StridedSliceV3(self.values, offset(start)?, offset(end)?));
        Ok(Self { values, lengths: ge!(b, StridedSliceV3(self.lengths, start, end)) })
    }
}

/// Any sequence, as the elements and the shapes of its tensors. A loop can carry it.
#[derive(Clone, Copy)]
pub struct Packed {
    elements: Ragged,
    shapes: Ragged,
    pub rank: ItemRank,
}

impl Packed {
    pub const TENSORS: usize = 4;

    pub fn new([a, b, c, d]: [Outlet; Self::TENSORS], rank: ItemRank) -> Self {
        let (elements, shapes) =
            (Ragged { values: a, lengths: b }, Ragged { values: c, lengths: d });
        Self { elements, shapes, rank }
    }

    pub fn tensors(self) -> [Outlet; Self::TENSORS] {
        [self.elements.values, self.elements.lengths, self.shapes.values, self.shapes.lengths]
    }

    pub fn value(self, b: &Emitter) -> OnnxValue {
        OnnxValue::Sequence(
            Sequence::Packed(self.tensors().map(|x| b.computed(x)), self.rank).into(),
        )
    }

    pub fn of(b: &Emitter, sequence: &Sequence) -> Result<Self> {
        match sequence {
            Sequence::Listed(items, data_type) if items.is_empty() => {
                let elements = Tensor::from_bytes(*data_type, &[0], Vec::new().into())?;
                let none = b.ints(&[])?;
                Ok(Self::new([b.literal(elements)?, none, none, none], ItemRank::NoItems))
            }
            Sequence::Listed(items, _) => {
                let parts = items.iter().map(|item| Self::single(b, b.outlet(item)?));
                Self::joined(b, &parts.collect::<Result<Vec<_>>>()?)
            }
            Sequence::Pieces(pieces) => Self::of_pieces(b, pieces),
            Sequence::Packed(values, rank) => {
                let [w, x, y, z] = values.each_ref().map(|value| b.outlet(value));
                Ok(Self::new([w?, x?, y?, z?], *rank))
            }
        }
    }

    fn of_pieces(b: &Emitter, pieces: &Pieces) -> Result<Self> {
        let (whole, axis) = (b.outlet(&pieces.whole)?, pieces.axis);
        let [before, after] = around(b, b.shape(whole)?, axis)?;
        let (outer, inner) = (product(b, before)?, product(b, after)?);
        let kept = pieces.lengths.as_ref().map(|lengths| b.outlet(lengths)).transpose()?;
        let lengths = kept.map_or_else(|| Ok(ge!(b, Fill(b.dim(whole, [axis])?, 1))), Ok)?;
        let (count, widths) = (b.shape(lengths)?, ge!(b, Mul(lengths, inner)));
        let mut values = b.flat(whole)?;
        if axis != 0 {
            let (places, from) = (places(b, outer, widths)?, ge!(b, Range(0, b.size(whole)?, 1)));
            values = b.take(values, ge!(b, ScatterElements(from, places, from)), 0)?;
        }
        let rows = |part| Ok(ge!(b, BroadcastTo(part, b.concat(vec![count, b.shape(part)?], 0)?)));
        let middle = kept.map(|lengths| Ok(ge!(b, Unsqueeze(lengths), axes = [1])));
        let columns = [Some(rows(before)), middle, Some(rows(after))].into_iter().flatten();
        let shapes = b.concat(columns.collect::<Result<_>>()?, 1)?;
        let ranks = ge!(b, Fill(count, b.dim(shapes, 1)?));
        let rank = b.known_rank(whole).and_then(|rank| rank.checked_sub(kept.is_none().into()));
        let tensors = [values, ge!(b, Mul(widths, outer)), b.flat(shapes)?, ranks];
        Ok(Self::new(tensors, rank.map_or(ItemRank::Unknown, ItemRank::All)))
    }

    pub fn single(b: &Emitter, x: Outlet) -> Result<Self> {
        let (elements, shapes) = (Ragged::single(b, b.flat(x)?)?, Ragged::single(b, b.shape(x)?)?);
        Ok(Self {
            elements,
            shapes,
            rank: b.known_rank(x).map_or(ItemRank::Unknown, ItemRank::All),
        })
    }

    pub fn joined(b: &Emitter, parts: &[Self]) -> Result<Self> {
        let (elements, shapes): (Vec<_>, Vec<_>) =
            parts.iter().map(|part| (part.elements, part.shapes)).unzip();
        let rank = parts.iter().fold(ItemRank::NoItems, |rank, part| rank.or(part.rank));
        Ok(Self {
            elements: Ragged::joined(b, &elements)?,
            shapes: Ragged::joined(b, &shapes)?,
            rank,
        })
    }

    pub fn count(self, b: &Emitter) -> Result<Outlet> {
        b.size(self.elements.lengths)
    }

    /// The tensors from `start` up to `end`, which are lists of one position.
    pub fn range(self, b: &Emitter, start: Outlet, end: Outlet) -> Result<Self> {
        let (elements, shapes) =
            (self.elements.range(b, start, end)?, self.shapes.range(b, start, end)?);
        Ok(Self { elements, shapes, ..self })
    }

    /// `shape` with the length that it is known to have, so that its tensor has a known rank.
    fn ranked(self, b: &Emitter, shape: Outlet) -> Result<Outlet> {
        match self.rank {
            ItemRank::All(rank) => Ok(ge!(b, Reshape(shape, [rank as i64]))),
            _ => Ok(shape),
        }
    }

    /// The tensor of a sequence that has one.
    pub fn only(self, b: &Emitter) -> Result<Outlet> {
        Ok(ge!(b, Reshape(self.elements.values, self.ranked(b, self.shapes.values)?)))
    }

    /// The tensors joined along `axis`, which `is_new` or one of theirs.
    pub fn concat(self, b: &Emitter, axis: i64, is_new: bool) -> Result<Outlet> {
        let (count, rank) = (b.shape(self.shapes.lengths)?, b.take(self.shapes.lengths, [0], 0)?);
        let shapes = ge!(b, Reshape(self.shapes.values, b.concat(vec![count, rank], 0)?));
        let first = self.ranked(b, b.take(shapes, 0, 0)?)?;
        if is_new {
            let values = b.checked(self.elements.values, ge!(b, Equal(shapes, first)))?;
            return b
                .first_axis_to(ge!(b, Reshape(values, b.concat(vec![count, first], 0)?)), axis);
        }
        let [before, after] = around(b, first, axis)?;
        let others = ge!(b, NotEqual(ge!(b, Range(0, b.size(first)?, 1)), b.size(before)?));
        let agree = ge!(b, LogicalOr(ge!(b, LogicalNot(others)), ge!(b, Equal(shapes, first))));
        let (mut values, lengths) =
            (b.checked(self.elements.values, agree)?, b.take(shapes, axis, 1)?);
        if axis != 0 {
            let widths = ge!(b, Mul(lengths, product(b, after)?));
            values = b.take(values, places(b, product(b, before)?, widths)?, 0)?;
        }
        let total = ge!(b, ReduceSum(lengths, [0]), keep_dims = true);
        Ok(ge!(b, Reshape(values, b.concat(vec![before, total, after], 0)?)))
    }
}

/// The entries of `shape` before `axis`, and those after it.
fn around(b: &Emitter, shape: Outlet, axis: i64) -> Result<[Outlet; 2]> {
    let rest = ge!(b, StridedSliceV3(shape, [axis], [i64::MAX]));
    Ok([ge!(b, StridedSliceV3(shape, [0], [axis])), ge!(b, StridedSliceV3(rest, [1], [i64::MAX]))])
}

fn product(b: &Emitter, lengths: Outlet) -> Result<Outlet> {
    Ok(ge!(b, ReduceProd(lengths, [0])))
}

/// Of matrices with that many `rows` and those `widths`: where each element of the matrix that they
/// make side by side is, when they lie end to end.
fn places(b: &Emitter, rows: Outlet, widths: Outlet) -> Result<Outlet> {
    let row = |x: Outlet| -> Result<Outlet> { Ok(ge!(b, Unsqueeze(x), axes = [0])) };
    let (ends, total) = (ge!(b, Cumsum(widths, 0)), ge!(b, ReduceSum(widths, [0])));
    let columns = row(ge!(b, Range(0, total, 1)))?;
    let owners = ge!(b, UpperBound(row(ends)?, columns), out_type = DataType::Int64);
    let starts = b.take(ge!(b, Sub(ends, widths)), owners, 0)?;
    let in_first_row = ge!(b, Add(ge!(b, Mul(starts, rows)), ge!(b, Sub(columns, starts))));
    let down = ge!(b, Unsqueeze(ge!(b, Range(0, rows, 1))), axes = [1]);
    b.flat(ge!(b, Add(in_first_row, ge!(b, Mul(down, b.take(widths, owners, 0)?)))))
}
