//! The arithmetic that every attention operator shares, on `[batch, heads, positions, depth]`.

use ge_ir::DataType;
use ge_prim::{Attention, Composite, Dim, Hiding, Lowering, Reduction, Result, Scalar, ValueId};

use crate::idioms::Idioms;

/// What is done to the products of queries and keys, in this order.
#[derive(Clone, Copy, Default)]
pub(crate) struct Scoring {
    pub scale: f64,
    /// The bound of a tanh that squeezes the scores.
    pub cap: Option<f64>,
    /// What is added. It has rank 4, as do the two below.
    pub shift: Option<ValueId>,
    /// Which keys each query sees, unless all see all.
    pub visible: Option<ValueId>,
    /// As `visible`, with what `shift` hides, unless every query is sure to see a key.
    pub in_sight: Option<ValueId>,
    /// The type of the softmax, if it is not that of the scores.
    pub precision: Option<DataType>,
}

pub(crate) struct Attended {
    pub y: ValueId,
    pub scaled: ValueId,
    pub capped: ValueId,
    pub masked: ValueId,
    pub weights: ValueId,
}

impl Scoring {
    /// The query is a float of at least 32 bits. One that sees no key gives zeros.
    pub fn attend(&self, cx: &mut Lowering, operands: [ValueId; 3]) -> Result<Attended> {
        let [query, key, value] = operands;
        let (key, value) = (shared(cx, key, query)?, shared(cx, value, query)?);
        let key = cx.swap_last_axes(key)?;
        let products = cx.matmul(query, key)?;
        let scaled = cx.map_with(Scalar::Mul, products, self.scale)?;
        let mut capped = scaled;
        if let Some(cap) = self.cap {
            let fraction = cx.map_with(Scalar::Div, scaled, cap)?;
            let fraction = cx.map(Scalar::Tanh, [fraction])?;
            capped = cx.map_with(Scalar::Mul, fraction, cap)?;
        }
        let mut masked = self.shift.map_or(Ok(capped), |shift| cx.add(capped, shift))?;
        if let Some(visible) = self.visible {
            masked = cx.select_or(visible, masked, f64::NEG_INFINITY)?;
        }
        let logits = cx.cast(masked, self.precision.unwrap_or(cx.data_type(masked)))?;
        let weights = cx.softmax(logits, &[3])?;
        let mut weights = cx.cast(weights, cx.data_type(query))?;
        let sees_any =
            self.in_sight.map(|keys| cx.reduce(Reduction::Max, keys, &[3])).transpose()?;
        if let Some(sees_any) = sees_any {
            weights = cx.select_or(sees_any, weights, 0.0)?;
        }
        let mut y = cx.matmul(weights, value)?;
        if self.cap.is_none() && logits == masked {
            y = self.at_once(cx, operands, &cx.shape(masked)?)?.unwrap_or(y);
        }
        if let Some(sees_any) = sees_any {
            y = cx.select_or(sees_any, y, 0.0)?;
        }
        Ok(Attended { y, scaled, capped, masked, weights })
    }

    /// The result as one composite, whose heads are `[batch, key heads, group]`. None if it is not
    /// known whether a mask has heads.
    fn at_once(
        &self,
        cx: &mut Lowering,
        [query, key, value]: [ValueId; 3],
        scores: &[Dim],
    ) -> Result<Option<ValueId>> {
        let (heads, key_heads) = (&scores[1], cx.dim(key, 1)?);
        let group =
            cx.require_multiple(heads, &key_heads, "the key heads must divide the heads")?;
        let mut operands = Vec::new();
        for (number, x) in
            [Some(query), Some(key), Some(value), self.shift, self.visible].into_iter().enumerate()
        {
            let Some(x) = x else { continue };
            let (mut shape, is_mask) = (cx.shape(x)?, number > 2);
            for (dim, whole) in shape.iter_mut().zip(scores).take(if is_mask { 4 } else { 1 }) {
                if dim != whole && cx.is_equal(&*dim, 1).unwrap_or(false) {
                    *dim = Dim::ONE;
                }
            }
            let split = match &shape[1] {
                own if own.is_one() || matches!(number, 1 | 2) => [own.clone(), Dim::ONE],
                own if cx.is_equal(own, heads).unwrap_or(false) => {
                    [key_heads.clone(), group.clone()]
                }
                _ => return Ok(None),
            };
            shape.splice(1..2, split);
            let x = if is_mask { x } else { cx.cast(x, cx.data_type(query))? };
            operands.push(cx.reshape(x, &shape)?);
        }
        let hiding =
            self.visible.map(|_| Hiding { filler: f64::NEG_INFINITY.into(), before_bias: false });
        let kind = Attention {
            scale: self.scale.into(),
            has_bias: self.shift.is_some(),
            hiding,
            zero_if_nan: false,
        };
        let y = cx.emit(Composite::Attention(kind).into(), &operands)?;
        cx.merge_axes(y, 1..3).map(Some)
    }
}

/// A key or value in the query's type, with each head repeated for the query heads that share it.
fn shared(cx: &mut Lowering, x: ValueId, query: ValueId) -> Result<ValueId> {
    let x = cx.cast(x, cx.data_type(query))?;
    let (heads, mut shape) = (cx.dim(query, 1)?, cx.shape(x)?);
    if heads == shape[1] {
        return Ok(x);
    }
    shape.insert(2, cx.require_multiple(heads, &shape[1], "the key heads must divide the heads")?);
    let single = cx.unsqueeze(x, 2)?;
    let repeated = cx.broadcast(single, &shape)?;
    cx.merge_axes(repeated, 1..3)
}

/// The positions of `x`, counted along `axis` of a tensor of rank 4.
pub(crate) fn positions(cx: &mut Lowering, x: ValueId, axis: usize) -> Result<ValueId> {
    let counter = cx.iota(cx.dim(x, 2)?)?;
    let mut shape = vec![Dim::ONE; 4];
    shape[axis] = cx.dim(x, 2)?;
    cx.reshape(counter, &shape)
}

/// The tests that a key is at most so far behind a query's own position, and so far ahead of it.
pub(crate) fn within_band(
    cx: &mut Lowering,
    [own, keys]: [ValueId; 2],
    [behind, ahead]: [Option<i64>; 2],
) -> Result<Vec<ValueId>> {
    let bounds = [(ahead, [keys, own]), (behind, [own, keys])].into_iter();
    let tests = bounds.filter_map(|(most, places)| Some((most?, places))).map(|(most, places)| {
        let distance = cx.map(Scalar::Sub, places)?;
        cx.map_with(Scalar::Le, distance, most as f64)
    });
    tests.collect()
}
