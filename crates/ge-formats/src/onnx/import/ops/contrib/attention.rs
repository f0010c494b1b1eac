//! ONNX Runtime's attention operators, as two products with a softmax between them.

use ge_ir::DataType::{Float32, Float64, Int64};
use ge_ir::{Outlet, Result, Tensor};

use super::fused::biased;
use super::quantized::scaled_product;
use super::rotary::Turns;
use crate::onnx::import::call::{OnnxNode, bad_attribute};
use crate::onnx::import::ops::quantized::Scaled;
use crate::onnx::import::unsupported;

/// What is done to the scores, in this order. Each tensor broadcasts to `[batch, heads, queries, keys]`.
#[derive(Default)]
struct Scoring {
    cap: f32,
    /// What is added.
    terms: Vec<Outlet>,
    /// Where a key is seen at all.
    visible: Vec<Outlet>,
    /// The score of a further key, whose value is zero.
    sink: Option<Outlet>,
}

impl Scoring {
    /// Of `[batch, heads, positions, depth]`, where so many heads share each of so many key heads.
    /// The result has its heads side by side.
    fn attend(
        &self,
        c: &OnnxNode,
        [query, key, value]: [Outlet; 3],
        [key_heads, group]: [i64; 2],
    ) -> Result<Outlet> {
        let given = c.known_type(query);
        let wide = if given == Some(Float64) { Float64 } else { Float32 };
        // An axis of heads, which may have length 1, becomes one of key heads and one within a group.
        let by_group = |x: Outlet| -> Result<Outlet> {
            if group == 1 {
                return Ok(x);
            }
            let (heads, rest) = (c.dim(x, [1])?, c.dim(x, [2, 3])?);
            let shape = vec![
                c.dim(x, [0])?,
                ge!(c, Minimum(heads, key_heads)),
                ge!(c, Minimum(heads, group)),
                rest,
            ];
            Ok(ge!(c, Reshape(x, c.concat(shape, 0)?)))
        };
        let shared = |x: Outlet| {
            c.as_type(if group == 1 { x } else { ge!(c, Unsqueeze(x), axes = [2]) }, wide)
        };
        let products =
            ge!(c, BatchMatMulV2(by_group(c.as_type(query, wide)?)?, shared(key)?), adj_x2 = true);
        let depth = c.known(query).and_then(|desc| desc.shape.extents()?.last()?.fixed());
        let mut scores = match (c.attr_or("scale", 0f32)?, depth) {
            (0.0, Some(depth)) => ge!(c, Muls(products), value = (depth as f32).sqrt().recip()),
            (0.0, None) => ge!(c, Mul(products, ge!(c, Rsqrt(c.cast(c.dim(query, 3)?, wide)?)))),
            (scale, _) => ge!(c, Muls(products), value = scale),
        };
        if self.cap > 0.0 {
            scores = ge!(
                c,
                Muls(ge!(c, Tanh(ge!(c, Muls(scores), value = self.cap.recip())))),
                value = self.cap
            );
        }
        for &term in &self.terms {
            scores = ge!(c, Add(scores, by_group(c.as_type(term, wide)?)?));
        }
        if let Some((&first, others)) = self.visible.split_first() {
            let seen = others.iter().try_fold(first, |all, &next| -> Result<Outlet> {
                Ok(ge!(c, LogicalAnd(all, next)))
            })?;
            let hidden = c.as_type(c.literal(Tensor::scalar(f32::NEG_INFINITY))?, wide)?;
            scores = ge!(c, SelectV2(by_group(seen)?, scores, hidden));
        }
        let mut y = ge!(c, BatchMatMulV2(ge!(c, SoftmaxV2(scores), axes = [-1]), shared(value)?));
        if let Some(sink) = self.sink {
            let total = ge!(c, ReduceLogSumExp(scores, [-1]), keep_dims = true);
            y = ge!(
                c,
                Mul(y, ge!(c, Sigmoid(ge!(c, Sub(total, by_group(c.as_type(sink, wide)?)?)))))
            );
        }
        if group > 1 {
            y = ge!(c, FlattenV2(y), axis = 1, end_axis = 2);
        }
        let joined = ge!(c, FlattenV2(heads_first(c, y)?), axis = 2, end_axis = 3);
        given.map_or_else(|| Ok(ge!(c, CastLike(joined, query))), |given| c.as_type(joined, given))
    }

    /// Applies `unidirectional`, a mask of keys in any of its forms, and a bias.
    fn of(
        c: &OnnxNode,
        [query, key]: [Outlet; 2],
        mask: Option<Outlet>,
        bias: Option<Outlet>,
    ) -> Result<Self> {
        let (mut scoring, filler) = (Self::default(), c.attr_or("mask_filter_value", -10000f32)?);
        let (keys, batch) = (positions(c, key, 3)?, c.dim(query, [0])?);
        if let Some(mask) = mask {
            let mask = c.cast(mask, Int64)?;
            let is_kept = match c.known_rank(mask) {
                // The ends of the sequences, and then perhaps their starts.
                Some(1) => {
                    let padded = c.concat(vec![mask, ge!(c, Fill(batch, 0))], 0)?;
                    let bounds = ge!(
                        c,
                        Reshape(
                            padded,
                            c.concat(vec![c.ints(&[-1])?, batch, c.ints(&[1; 3])?], 0)?
                        )
                    );
                    ge!(
                        c,
                        LogicalAnd(
                            ge!(c, Less(keys, c.take(bounds, 0, 0)?)),
                            ge!(c, GreaterEqual(keys, c.take(bounds, 1, 0)?))
                        )
                    )
                }
                Some(2) => ge!(c, Greater(ge!(c, Unsqueeze(mask), axes = [1, 2]), 0)),
                Some(3) => ge!(c, Greater(ge!(c, Unsqueeze(mask), axes = [1]), 0)),
                _ => return Err(unsupported("the mask must be known to have rank 1, 2 or 3")),
            };
            scoring
                .terms
                .push(ge!(c, SelectV2(is_kept, Tensor::scalar(0f32), Tensor::scalar(filler))));
        }
        scoring.terms.extend(bias);
        if c.attr_or("unidirectional", false)? {
            let earlier = ge!(c, Sub(c.dim(key, 2)?, c.dim(query, 2)?));
            scoring
                .visible
                .push(ge!(c, LessEqual(keys, ge!(c, Add(positions(c, query, 2)?, earlier)))));
        }
        Ok(scoring)
    }
}

/// The positions of `x`, counted along that axis of a tensor of rank 4.
fn positions(c: &OnnxNode, x: Outlet, axis: i64) -> Result<Outlet> {
    let others: Vec<i64> = (0..4).filter(|&other| other != axis).collect();
    Ok(ge!(c, Unsqueeze(ge!(c, Range(0, c.dim(x, 2)?, 1))), axes = others))
}

/// Swaps the heads and the positions.
fn heads_first(c: &OnnxNode, x: Outlet) -> Result<Outlet> {
    Ok(ge!(c, Transpose(x, [0, 2, 1, 3])))
}

/// `[batch, positions, heads * depth]` as `[batch, heads, positions, depth]`.
fn by_head(c: &OnnxNode, x: Outlet, heads: i64) -> Result<Outlet> {
    let shape = vec![c.dim(x, [0, 1])?, c.ints(&[heads])?, ge!(c, FloorDiv(c.dim(x, [2])?, heads))];
    heads_first(c, ge!(c, Reshape(x, c.concat(shape, 0)?)))
}

fn part(c: &OnnxNode, x: Outlet, axis: i64, [start, end]: [Outlet; 2]) -> Result<Outlet> {
    Ok(ge!(c, StridedSliceV3(x, start, end, [axis])))
}

/// Cuts an axis into three, the first two of those lengths.
fn thirds(c: &OnnxNode, x: Outlet, axis: i64, [first, second]: [Outlet; 2]) -> Result<[Outlet; 3]> {
    let ends = [c.ints(&[0])?, first, ge!(c, Add(first, second)), c.ints(&[i64::MAX])?];
    let [a, b, rest] = [0, 1, 2].map(|i| part(c, x, axis, [ends[i], ends[i + 1]]));
    Ok([a?, b?, rest?])
}

fn head_count(c: &OnnxNode, name: &str) -> Result<i64> {
    match c.required(name)? {
        count @ 1..=0xffff => Ok(count),
        count => Err(bad_attribute(format!("`{name}` must be 1 to 65535, got {count}"))),
    }
}

/// Refuses the flags that are set, and the inputs that are given.
fn refuse(c: &OnnxNode, flags: &[&str], inputs: &[(usize, &str)]) -> Result<()> {
    let mut used =
        inputs.iter().filter(|(i, _)| c.optional_value(*i).is_some()).map(|input| input.1).next();
    for &flag in flags {
        used = used.or(c.attr_or(flag, false)?.then_some(flag));
    }
    used.map_or(Ok(()), |name| Err(unsupported(format!("`{name}` is not supported"))))
}

/// Attention on queries, keys and values that lie side by side, given the numbers of the mask and
/// of the past keys and values, which are stacked.
fn self_attention(
    c: &OnnxNode,
    joined: Outlet,
    [mask, past]: [usize; 2],
    bias: Option<Outlet>,
) -> Result<Vec<Outlet>> {
    refuse(c, &["do_rotary", "past_present_share_buffer"], &[])?;
    c.ignore(&["rotary_embedding_dim"]);
    let widths = match c.attr::<Vec<i64>>("qkv_hidden_sizes")?.as_deref() {
        Some(&[query, key, _]) => [c.ints(&[query])?, c.ints(&[key])?],
        None => [ge!(c, FloorDiv(c.dim(joined, [2])?, 3)); 2],
        Some(sizes) => {
            return Err(bad_attribute(format!(
                "`qkv_hidden_sizes` needs 3 entries, got {sizes:?}"
            )));
        }
    };
    let heads = head_count(c, "num_heads")?;
    let [query, key, value] = thirds(c, joined, 2, widths)?.map(|x| by_head(c, x, heads));
    let (query, mut key, mut value) = (query?, key?, value?);
    if let Some(past) = c.optional(past)? {
        key = c.concat(vec![c.take(past, 0, 0)?, key], 2)?;
        value = c.concat(vec![c.take(past, 1, 0)?, value], 2)?;
    }
    let y = Scoring::of(c, [query, key], c.optional(mask)?, bias)?.attend(
        c,
        [query, key, value],
        [heads, 1],
    )?;
    Ok(if c.wants_output(1) { vec![y, ge!(c, Pack(vec![key, value]), N = 2)] } else { vec![y] })
}

pub fn projected(c: &OnnxNode) -> Result<Vec<Outlet>> {
    refuse(c, &[], &[(6, "past_sequence_length")])?;
    let joined = biased(c, ge!(c, BatchMatMulV2(c.input(0)?, c.input(1)?)), 2)?;
    self_attention(c, joined, [3, 4], c.optional(5)?)
}

pub fn quantized(c: &OnnxNode) -> Result<Vec<Outlet>> {
    let side = |i| Ok(Scaled { x: c.input(i)?, scale: c.input(3 + i)?, zero: c.optional(6 + i)? });
    let joined = side(0).and_then(|a| scaled_product(c, a, side(1)?, 2))?;
    self_attention(c, joined, [5, 8], None)
}

pub fn multi_head(c: &OnnxNode) -> Result<Vec<Outlet>> {
    refuse(c, &[], &[(8, "past_sequence_length"), (9, "cache_indirection")])?;
    let heads = head_count(c, "num_heads")?;
    let unstacked = |x: Outlet, place: i64| -> Result<Outlet> {
        Ok(ge!(c, FlattenV2(c.take(x, place, 3)?), axis = 2, end_axis = 3))
    };
    let mut sides = match (c.input(0)?, c.optional(1)?, c.optional(2)?) {
        (query, Some(key), Some(value)) => [query, key, value],
        (query, Some(both), None) => [query, unstacked(both, 0)?, unstacked(both, 1)?],
        (all, ..) => [unstacked(all, 0)?, unstacked(all, 1)?, unstacked(all, 2)?],
    };
    let biases =
        c.optional(3)?.map(|all| thirds(c, all, 0, [c.dim(sides[0], [2])?; 2])).transpose()?;
    for (place, x) in sides.iter_mut().enumerate() {
        // Keys and values that come by head have had their bias.
        if c.known_rank(*x) != Some(4) {
            *x = by_head(
                c,
                biases
                    .map_or(Ok(*x), |all| -> Result<Outlet> { Ok(ge!(c, Add(*x, all[place]))) })?,
                heads,
            )?;
        }
        if let Some(past) = c.optional(5 + place)?.filter(|_| place > 0) {
            *x = c.concat(vec![past, *x], 2)?;
        }
    }
    let scoring = Scoring::of(c, [sides[0], sides[1]], c.optional(4)?, c.optional(5)?)?;
    Ok(vec![scoring.attend(c, sides, [heads, 1])?, sides[1], sides[2]])
}

pub fn grouped(c: &OnnxNode) -> Result<Vec<Outlet>> {
    let inputs = [(12, "k_scale"), (13, "v_scale"), (16, "query_seqlens")];
    refuse(c, &["qk_output", "sliding_window_cache", "kv_cache_bit_width"], &inputs)?;
    ["k_quant_type", "v_quant_type"]
        .iter()
        .try_for_each(|name| c.choice(name, &["NONE"]).map(drop))?;
    let (heads, key_heads) = (head_count(c, "num_heads")?, head_count(c, "kv_num_heads")?);
    if heads % key_heads != 0 {
        return Err(bad_attribute(format!(
            "`kv_num_heads` must divide `num_heads`, got {key_heads} and {heads}"
        )));
    }
    let [mut query, mut key, mut value] = match (c.input(0)?, c.optional(1)?, c.optional(2)?) {
        (query, Some(key), Some(value)) => {
            [by_head(c, query, heads)?, by_head(c, key, key_heads)?, by_head(c, value, key_heads)?]
        }
        (all, ..) => thirds(
            c,
            by_head(c, all, heads + 2 * key_heads)?,
            1,
            [c.ints(&[heads])?, c.ints(&[key_heads])?],
        )?,
    };
    let epsilon = c.attr_or("qk_norm_epsilon", 1e-6f32)?;
    for (x, input, name) in [(&mut query, 14, "q_norm_epsilon"), (&mut key, 15, "k_norm_epsilon")] {
        let epsilon = c.attr_or(name, epsilon)?;
        if let Some(gain) = c.optional(input)? {
            *x = ge!(c, RmsNorm(*x, gain), epsilon = epsilon);
        }
    }

    // A first prompt may be padded on the right, and has nothing before it.
    let (new, total) = (c.dim(query, 2)?, c.scalar(c.cast(c.input(6)?, Int64)?)?);
    let lengths = ge!(c, Add(c.flat(c.cast(c.input(5)?, Int64)?)?, 1));
    let earlier = ge!(c, Maximum(ge!(c, Sub(lengths, new)), 0));
    let own = ge!(c, Add(positions(c, query, 2)?, ge!(c, Unsqueeze(earlier), axes = [1, 2, 3])));
    let (interleaved, given) = (c.attr_or("rotary_interleaved", false)?, c.optional(9)?);
    if c.attr_or("do_rotary", false)? {
        let places = given.map_or_else(|| Ok(ge!(c, Squeeze(own), axis = [1, 3])), Ok)?;
        let turns = Turns::at(c, 7, places, 1, interleaved)?;
        (query, key) = (turns.apply(c, query)?, turns.apply(c, key)?);
    }
    for (x, input) in [(&mut key, 3), (&mut value, 4)] {
        let Some(past) = c.optional(input)? else { continue };
        let missing = c.flat(ge!(c, Maximum(ge!(c, Sub(total, c.dim(past, 2)?)), 0)))?;
        let room = c.concat(vec![c.dim(past, [0, 1])?, missing, c.dim(past, [3])?], 0)?;
        let grown = c.concat(vec![past, ge!(c, Fill(room, c.like(past, 0.0)?))], 2)?;
        *x = ge!(c, Scatter(grown, earlier, *x), reduce = "update", axis = 2);
    }

    let keys = positions(c, key, 3)?;
    let mut scoring = Scoring { cap: c.attr_or("softcap", 0.0)?, ..Scoring::default() };
    let last = if c.attr_or("causal", true)? {
        own
    } else {
        ge!(c, Unsqueeze(ge!(c, Sub(lengths, 1))), axes = [1, 2, 3])
    };
    scoring.visible.push(ge!(c, LessEqual(keys, last)));
    if let window @ 1.. = c.attr_or("local_window_size", -1i64)? {
        scoring.visible.push(ge!(c, Greater(keys, ge!(c, Sub(own, window)))));
    }
    if let Some(bias) = c.optional(10)? {
        let missing = c.flat(ge!(c, Sub(c.dim(key, 2)?, c.dim(bias, 3)?)))?;
        scoring.terms.push(ge!(c, PadV3(bias, c.concat(vec![c.ints(&[0; 7])?, missing], 0)?)));
    }
    let is_smooth = c.attr_or("smooth_softmax", 0i64)? == 1;
    let sink = c.optional(11)?.map_or_else(
        || is_smooth.then(|| c.literal(Tensor::scalar(0f32))).transpose(),
        |x| Ok(Some(x)),
    )?;
    scoring.sink =
        sink.map(|x| -> Result<Outlet> { Ok(ge!(c, Reshape(x, [1, -1, 1, 1]))) }).transpose()?;
    Ok(vec![scoring.attend(c, [query, key, value], [key_heads, heads / key_heads])?, key, value])
}
