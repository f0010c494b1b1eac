//! Rotary position embedding: `x * cos + turn(x) * sin` along the last axis.

use ge_prim::{Dim, Lowering, Outputs, Result, Scalar, Span, ValueId};

use crate::checks::Checks;
use crate::idioms::Idioms;
use crate::matrix::numpy_matmul;
use crate::{Table, op};

pub(crate) const OPERATORS: Table = &[
    op("RotaryMul", |cx| in_mode(cx, 0, ["r1", "r2"])).keeps(&["x"]),
    op("InterleaveRope", |cx| in_mode(cx, PARTED_NEIGHBOURS, ["cos", "sin"])).keeps(&["x"]),
    op("RotaryPositionEmbedding", rotary_position_embedding).keeps(&["x"]),
    op("ApplyRotaryPosEmb", apply_rotary_pos_emb),
];

/// The mode in which neighbours are parted into the two halves, and stay so.
pub(crate) const PARTED_NEIGHBOURS: usize = 3;

/// Which elements make a pair `(a, b)`, whose turn is `(-b, a)`.
#[derive(Clone, Copy)]
pub(crate) enum Pairs {
    Halves,
    Neighbours,
    /// The halves of each half.
    Quarters,
}

impl Pairs {
    fn turn(self, cx: &mut Lowering, x: ValueId) -> Result<ValueId> {
        let shape = cx.shape(x)?;
        let (last, mut apart) = (shape.len() - 1, shape.clone());
        let half =
            cx.require_multiple(&shape[last], 2, "the last axis must have an even length")?;
        let (runs, length) = match self {
            Self::Halves => (None, half),
            Self::Neighbours => (Some(half), Dim::ONE),
            Self::Quarters => (
                Some(2.into()),
                cx.require_multiple(&shape[last], 4, "4 must divide the last axis")?,
            ),
        };
        apart.splice(last.., runs.into_iter().chain([&length * 2]));
        let (pairs, axis) = (cx.reshape(x, &apart)?, apart.len() - 1);
        let first = cx.slice(pairs, axis, Span::new(0, &length))?;
        let second = cx.slice(pairs, axis, Span::new(&length, &length))?;
        let negated = cx.map(Scalar::Neg, [second])?;
        let turned = cx.concat(&[negated, first], axis)?;
        cx.reshape(turned, &shape)
    }

    /// Rotates the first `width` elements of each row of `x`.
    pub fn rotate(
        self,
        cx: &mut Lowering,
        x: ValueId,
        width: &Dim,
        tables: Tables,
    ) -> Result<ValueId> {
        let last = cx.rank(x)? - 1;
        let (leading, rest) = (cx.slice(x, last, Span::new(0, width))?, cx.dim(x, last)? - width);
        let wide = cx.widen(leading)?;
        let turned = self.turn(cx, wide)?;
        let y = blend(cx, [wide, turned], tables)?;
        let y = cx.cast(y, cx.data_type(x))?;
        if rest == Dim::ZERO {
            return Ok(y);
        }
        let rest = cx.slice(x, last, Span::new(width, rest))?;
        cx.concat(&[y, rest], last)
    }
}

/// The cosines and the sines, each with the name of its port.
pub(crate) type Tables = [(&'static str, ValueId); 2];

pub(crate) fn tables(cx: &mut Lowering, [cos, sin]: [&'static str; 2]) -> Result<Tables> {
    Ok([(cos, cx.input(cos)?), (sin, cx.input(sin)?)])
}

fn blend(cx: &mut Lowering, parts: [ValueId; 2], tables: Tables) -> Result<ValueId> {
    let [straight, across] = [0, 1].map(|i| {
        let (port, factor) = tables[i];
        cx.require_broadcast(factor, &cx.shape(parts[i])?, port)?;
        let factor = cx.float_like(factor, port, parts[i])?;
        cx.mul(parts[i], factor)
    });
    cx.add(straight?, across?)
}

fn last_length(cx: &Lowering, x: ValueId) -> Result<Dim> {
    Ok(cx.shape(x)?.pop().unwrap_or(Dim::ONE))
}

/// Rotates the whole of each row, in that mode of `RotaryPositionEmbedding`.
pub(crate) fn rotated(
    cx: &mut Lowering,
    mut x: ValueId,
    mode: usize,
    tables: Tables,
) -> Result<ValueId> {
    let (width, last) = (last_length(cx, x)?, cx.rank(x)? - 1);
    if mode == PARTED_NEIGHBOURS {
        let length = cx.require_multiple(&width, 2, "the last axis must have an even length")?;
        let halves = cx.reshape(x, &[&cx.shape(x)?[..last], &[length, 2.into()]].concat())?;
        let halves = cx.swap_last_axes(halves)?;
        x = cx.reshape(halves, &cx.shape(x)?)?;
    }
    let pairs = [Pairs::Halves, Pairs::Neighbours, Pairs::Quarters, Pairs::Halves][mode];
    pairs.rotate(cx, x, &width, tables)
}

fn in_mode(cx: &mut Lowering, mode: usize, ports: [&'static str; 2]) -> Result<Outputs> {
    let (x, tables) = (cx.ranked_input("x", 1..)?, tables(cx, ports)?);
    Ok(rotated(cx, x, mode, tables)?.into())
}

fn rotary_position_embedding(cx: &mut Lowering) -> Result<Outputs> {
    let mode = cx.supported_int("mode", 0..=3)? as usize;
    let Some(matrix) = cx.optional_input("rotate")? else {
        return in_mode(cx, mode, ["cos", "sin"]);
    };
    let (x, tables) = (cx.ranked_input("x", 1..)?, tables(cx, ["cos", "sin"])?);
    let (width, wide) = (last_length(cx, x)?, cx.widen(x)?);
    cx.require_lengths(matrix, &[width.clone(), width], "rotate")?;
    let matrix = cx.float_like(matrix, "rotate", wide)?;
    let turned = numpy_matmul(cx, wide, matrix)?;
    let y = blend(cx, [wide, turned], tables)?;
    cx.cast_all([y], x)
}

fn apply_rotary_pos_emb(cx: &mut Lowering) -> Result<Outputs> {
    // The tables have the layout of the data with one head, so broadcasting serves every layout.
    cx.supported_int("layout", 1..=4)?;
    let modes =
        [("half", Pairs::Halves), ("interleave", Pairs::Neighbours), ("quarter", Pairs::Quarters)];
    let (pairs, tables) = (cx.choice("rotary_mode", &modes)?, tables(cx, ["cos", "sin"])?);
    let [query, key] = ["query", "key"].map(|port| {
        let x = cx.ranked_input(port, 1..)?;
        let (whole, narrow) = (last_length(cx, x)?, last_length(cx, tables[0].1)?);
        let is_partial = !cx.is_equal(&narrow, 1)? && cx.is_less(&narrow, &whole)?;
        pairs.rotate(cx, x, if is_partial { &narrow } else { &whole }, tables)
    });
    Ok([query?, key?].into())
}
