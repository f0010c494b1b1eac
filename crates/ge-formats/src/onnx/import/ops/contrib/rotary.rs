//! Rotary position embedding from tables that have one entry for each pair.

use ge_ir::{Outlet, Result};

use crate::onnx::import::call::OnnxNode;
use crate::onnx::import::unsupported;

/// The cosines and the sines of some positions.
pub struct Turns {
    tables: [Outlet; 2],
    interleaved: bool,
}

impl Turns {
    /// From input `cosines` and the one after it, at `[batch, length]` positions. They have an axis
    /// for the heads at that place.
    pub fn at(
        c: &OnnxNode,
        cosines: usize,
        positions: Outlet,
        heads: i64,
        interleaved: bool,
    ) -> Result<Self> {
        let table = |input: usize| -> Result<Outlet> {
            let rows =
                ge!(c, Unsqueeze(ge!(c, GatherV2(c.input(input)?, positions, 0))), axes = [heads]);
            if !interleaved {
                return c.concat(vec![rows, rows], -1);
            }
            let pairs = ge!(c, Pack(vec![rows, rows]), axis = -1, N = 2);
            Ok(ge!(c, FlattenV2(pairs), axis = -2, end_axis = -1))
        };
        Ok(Self { tables: [table(cosines)?, table(cosines + 1)?], interleaved })
    }

    /// Rotates as much of each head as the tables cover.
    pub fn apply(&self, c: &OnnxNode, x: Outlet) -> Result<Outlet> {
        let ([cos, sin], mode) = (self.tables, i64::from(self.interleaved));
        let width = |x: Outlet| c.known(x).and_then(|desc| desc.shape.extents()?.last()?.fixed());
        if width(x).is_some() && width(x) == width(cos) {
            return Ok(ge!(c, RotaryPositionEmbedding(x, cos, sin), mode = mode));
        }
        let turned = c.dim(cos, [-1])?;
        let head = ge!(c, StridedSliceV3(x, [0], turned, [-1]));
        let rest = ge!(c, StridedSliceV3(x, turned, [i64::MAX], [-1]));
        c.concat(vec![ge!(c, RotaryPositionEmbedding(head, cos, sin), mode = mode), rest], -1)
    }
}

pub fn embedding(c: &OnnxNode) -> Result<Outlet> {
    if c.attr_or("is_packed_batching", false)? || c.attr_or("scale", 1f32)? != 1.0 {
        return Err(unsupported("`is_packed_batching` and `scale` are not supported"));
    }
    c.ignore(&["rotary_embedding_dim"]);
    let (x, mut positions, heads) = (c.input(0)?, c.input(1)?, c.attr_or("num_heads", 0i64)?);
    let has_heads = c.known_rank(x) == Some(4);
    if c.known_rank(positions).is_some_and(|rank| rank < 2) {
        let steps = ge!(c, Range(0, c.dim(x, if has_heads { 2 } else { 1 })?, 1));
        positions = ge!(c, Add(ge!(c, Reshape(positions, [1, 1])), steps));
    }
    let turns = Turns::at(
        c,
        2,
        positions,
        if has_heads { 1 } else { 2 },
        c.attr_or("interleaved", false)?,
    )?;
    if has_heads {
        return turns.apply(c, x);
    }
    let hidden = c.dim(x, [2])?;
    let width = match heads {
        0 => ge!(c, Mul(c.dim(c.input(2)?, [1])?, 2)),
        _ => ge!(c, FloorDiv(hidden, heads)),
    };
    let by_head = c.concat(vec![c.dim(x, [0, 1])?, ge!(c, FloorDiv(hidden, width)), width], 0)?;
    Ok(ge!(c, Reshape(turns.apply(c, ge!(c, Reshape(x, by_head)))?, c.shape(x)?)))
}
