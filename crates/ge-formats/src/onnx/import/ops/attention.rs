//! `Attention` and `RotaryEmbedding`.

use ge_ir::{DataType, Outlet, Result};

use crate::onnx::import::call::{OnnxNode, bad_attribute};
use crate::onnx::import::{malformed, unsupported};

/// Swaps the heads and the positions.
const HEADS_FIRST: [i64; 4] = [0, 2, 1, 3];

/// `[batch, length, heads * width]` as `[batch, length, heads, width]`. That attribute counts the heads.
fn heads_apart(c: &OnnxNode, x: Outlet, count: &str) -> Result<Outlet> {
    let heads = c.attr_or(count, 0i64)?;
    if heads < 1 {
        return Err(bad_attribute(format!("`{count}` must be set for an input of rank 3")));
    }
    let width = ge!(c, FloorDiv(c.dim(x, [2])?, heads));
    Ok(ge!(c, Reshape(x, c.concat(vec![c.dim(x, [0, 1])?, c.ints(&[heads])?, width], 0)?)))
}

/// The inverse of [`heads_apart`].
fn heads_together(c: &OnnxNode, x: Outlet) -> Result<Outlet> {
    let width = ge!(c, Mul(c.dim(x, [2])?, c.dim(x, [3])?));
    Ok(ge!(c, Reshape(x, c.concat(vec![c.dim(x, [0, 1])?, width], 0)?)))
}

/// Whether the ranks and the types of all the inputs are known, and the first `count` have rank 3 or 4.
fn are_known(c: &OnnxNode, count: usize) -> Result<bool> {
    for i in 0..c.inputs.len() {
        let Some(x) = c.optional(i)? else { continue };
        let ranks = if i < count { 3..=4 } else { 0..=4 };
        if c.known_type(x).is_none() || !c.known_rank(x).is_some_and(|rank| ranks.contains(&rank)) {
            return Ok(false);
        }
    }
    Ok(true)
}

/// Input `i` as `[batch, heads, length, width]`, after what the input `past` holds.
fn by_head(c: &OnnxNode, i: usize, count: &str, past: Option<usize>) -> Result<Outlet> {
    let mut x = c.input(i)?;
    if c.known_rank(x) == Some(3) {
        x = ge!(c, Transpose(heads_apart(c, x, count)?, HEADS_FIRST));
    }
    match past.map(|past| c.optional(past)).transpose()?.flatten() {
        Some(past) => c.concat(vec![past, x], 2),
        None => Ok(x),
    }
}

/// `x` with axes added in front, if it is known to have fewer than `rank`.
fn with_rank(c: &OnnxNode, x: Outlet, rank: usize) -> Result<Outlet> {
    let missing = Vec::from_iter(0..rank as i64 - c.known_rank(x).unwrap_or(rank) as i64);
    Ok(if missing.is_empty() { x } else { ge!(c, Unsqueeze(x), axes = missing) })
}

/// Queries, keys and values of rank 4, with what is added to their scores and which are hidden.
struct Scores {
    operands: [Outlet; 3],
    scale: f64,
    shift: Option<Outlet>,
    hidden: Vec<Outlet>,
}

impl Scores {
    /// `attn_mask` also hides the keys that it is too short for.
    fn read_mask(&mut self, c: &OnnxNode) -> Result<()> {
        let Some(mask) = c.optional(3)? else { return Ok(()) };
        let ([query, key, _], mask) = (self.operands, with_rank(c, mask, 4)?);
        let is_bool = c.known_type(mask) == Some(DataType::Bool);
        let mask =
            if is_bool { c.cast(mask, DataType::UInt8)? } else { c.typed_like(mask, query)? };
        let blank = c.like(mask, if is_bool { 0.0 } else { f64::NEG_INFINITY })?;
        let missing = ge!(c, Sub(c.dim(key, [2])?, c.dim(mask, [3])?));
        let pads = c.concat(vec![c.ints(&[0; 7])?, missing], 0)?;
        let mask = ge!(c, PadV3(mask, pads, blank));
        self.hidden.push(ge!(c, Equal(mask, blank)));
        self.shift = Some(mask).filter(|_| !is_bool);
        Ok(())
    }

    /// Hides the keys that are past their sequence's end, or further than that behind or ahead.
    fn limit_positions(&mut self, c: &OnnxNode, [behind, ahead]: [i64; 2]) -> Result<()> {
        if behind < 0 && ahead < 0 && c.optional_value(6).is_none() {
            return Ok(());
        }
        let [query, key, _] = self.operands;
        let (queries, keys) = (c.dim(query, 2)?, c.dim(key, 2)?);
        let mut rows = ge!(c, Unsqueeze(ge!(c, Range(0, queries, 1))), axes = [0, 1, 3]);
        let columns = ge!(c, Unsqueeze(ge!(c, Range(0, keys, 1))), axes = [0, 1, 2]);
        match (c.optional(4)?, c.optional(6)?) {
            (Some(_), Some(_)) => {
                return Err(unsupported("`nonpad_kv_seqlen` cannot be used with `past_key`"));
            }
            (Some(past), None) => rows = ge!(c, Add(rows, c.dim(past, 2)?)),
            (None, Some(lengths)) => {
                let lengths = ge!(c, Unsqueeze(lengths), axes = [1, 2, 3]);
                self.hidden.push(ge!(c, GreaterEqual(columns, lengths)));
                rows = ge!(c, Add(rows, ge!(c, Sub(lengths, queries))));
            }
            (None, None) => {}
        }
        for (most, far, near) in [(behind, rows, columns), (ahead, columns, rows)] {
            if most >= 0 {
                self.hidden.push(ge!(c, Greater(ge!(c, Sub(far, near)), most)));
            }
        }
        Ok(())
    }

    fn all_hidden(&self, c: &OnnxNode) -> Result<Option<Outlet>> {
        self.hidden.iter().try_fold(None, |all, &more| {
            Ok(Some(match all {
                Some(all) => ge!(c, LogicalOr(all, more)),
                None => more,
            }))
        })
    }

    fn at_once(
        &self,
        c: &OnnxNode,
        [heads, key_heads]: [usize; 2],
        is_causal: bool,
    ) -> Result<Outlet> {
        let [query, key, value] = self.operands;
        let mask = self.all_hidden(c)?.map(|hidden| c.typed_like(hidden, query)).transpose()?;
        Ok(ge!(
            c,
            PromptFlashAttention(query, key, value, self.shift, mask),
            num_heads = heads as i64,
            num_key_value_heads = key_heads as i64,
            scale_value = self.scale as f32,
            input_layout = "BNSD",
            sparse_mode = if is_causal { 2 } else { i64::from(mask.is_some()) },
        ))
    }

    /// The result, and the scores at the stage that `qk_matmul_output_mode` names.
    fn in_steps(&self, c: &OnnxNode, cap: f32, precision: Option<DataType>) -> Result<[Outlet; 2]> {
        let query = c.widened(self.operands[0])?;
        let [key, value] = [1, 2].map(|i| {
            let (x, heads) = (self.operands[i], c.dim(query, 1)?);
            let group = ge!(c, FloorDiv(heads, c.dim(x, 1)?));
            c.take(c.typed_like(x, query)?, ge!(c, FloorDiv(ge!(c, Range(0, heads, 1)), group)), 1)
        });
        let products = ge!(c, BatchMatMulV2(query, key?), adj_x2 = true);
        let scaled = ge!(c, Mul(products, c.like(query, self.scale)?));
        let mut capped = scaled;
        if cap != 0.0 {
            let cap = c.like(query, cap.into())?;
            capped = ge!(c, Mul(ge!(c, Tanh(ge!(c, Div(scaled, cap)))), cap));
        }
        let (mut masked, hidden) = (capped, self.all_hidden(c)?);
        if let Some(shift) = self.shift {
            masked = ge!(c, Add(masked, c.typed_like(shift, query)?));
        }
        if let Some(hidden) = hidden {
            masked = ge!(c, SelectV2(hidden, c.like(query, f64::NEG_INFINITY)?, masked));
        }
        let logits = precision.map_or(Ok(masked), |precision| c.as_type(masked, precision))?;
        let mut weights = c.typed_like(ge!(c, SoftmaxV2(logits), axes = [3]), query)?;
        if let Some(hidden) = hidden {
            let is_blind = ge!(c, ReduceAll(hidden, [3]), keep_dims = true);
            weights = ge!(c, SelectV2(is_blind, c.like(query, 0.0)?, weights));
        }
        let stage = c.attr_or("qk_matmul_output_mode", 0i64)?;
        let shown = usize::try_from(stage)
            .ok()
            .and_then(|k| [scaled, capped, masked, weights].get(k).copied());
        let shown = shown.ok_or_else(|| {
            unsupported(format!("`qk_matmul_output_mode` must be 0 to 3: got {stage}"))
        })?;
        let y = ge!(c, BatchMatMulV2(weights, value?));
        Ok([c.typed_like(y, self.operands[0])?, c.typed_like(shown, self.operands[0])?])
    }
}

pub fn attention(c: &OnnxNode) -> Result<Vec<Outlet>> {
    if !are_known(c, 3)? {
        return c.forward("OnnxAttention");
    }
    c.ignore(&["q_num_heads", "kv_num_heads", "qk_matmul_output_mode"]);
    if c.inputs.len() > 7 {
        return Err(malformed(format!("it has {} inputs, and takes 7", c.inputs.len())));
    }
    let query = by_head(c, 0, "q_num_heads", None)?;
    let [key, value] = [1, 2].map(|i| by_head(c, i, "kv_num_heads", Some(i + 3)));
    let (key, value) = (key?, value?);
    let stated = Some(f64::from(c.attr_or("scale", 0f32)?)).filter(|&scale| scale != 0.0);
    let width = || c.known_length(query, 3).or(c.known_length(key, 3));
    let Some(scale) = stated.or_else(|| Some((width()? as f64).sqrt().recip())) else {
        return c.forward("OnnxAttention");
    };
    let (cap, precision) = (c.attr_or("softcap", 0f32)?, c.type_attr("softmax_precision")?);
    let heads = c.known_length(query, 1).zip(c.known_length(key, 1)).filter(|_| {
        let is_wide = c.known_type(query) == Some(DataType::Float64);
        let is_plain =
            cap == 0.0 && precision.is_none_or(|precision| precision == DataType::Float32);
        is_plain && !is_wide && !c.wants_output(3)
    });
    let (behind, ahead) =
        (c.attr_or("left_window_size", -1i64)?, c.attr_or("right_window_size", -1i64)?);
    let reach = [behind, if c.attr_or("is_causal", false)? { 0 } else { ahead }];
    let is_only_causal = reach == [-1, 0] && (3..7).all(|i| c.optional_value(i).is_none());

    let mut scores = Scores {
        operands: [query, key, c.typed_like(value, query)?],
        scale,
        shift: None,
        hidden: Vec::new(),
    };
    scores.read_mask(c)?;
    if heads.is_none() || !is_only_causal {
        scores.limit_positions(c, reach)?;
    }
    let (mut y, shown) = match heads {
        Some(heads) => (scores.at_once(c, heads.into(), is_only_causal)?, None),
        None => scores.in_steps(c, cap, precision).map(|[y, shown]| (y, Some(shown)))?,
    };
    if c.known_rank(c.input(0)?) == Some(3) {
        y = heads_together(c, ge!(c, Transpose(y, HEADS_FIRST)))?;
    }
    Ok([y, key, value].into_iter().chain(shown).collect())
}

pub fn rotary_embedding(c: &OnnxNode) -> Result<Outlet> {
    let given = c.input(0)?;
    let is_flat = match c.known_rank(given) {
        Some(rank @ (3 | 4)) => rank == 3,
        _ => return Ok(c.forward("OnnxRotaryEmbedding")?[0]),
    };
    c.ignore(&["num_heads"]);
    let x = if is_flat { heads_apart(c, given, "num_heads")? } else { given };
    let pairs_neighbours = c.attr_or("interleaved", false)?;
    // The tables have one entry for both elements of a pair.
    let [cos, sin] = [1, 2].map(|i| -> Result<Outlet> {
        let mut table = c.typed_like(c.input(i)?, x)?;
        if let Some(positions) = c.optional(3)? {
            table = ge!(c, GatherV2(table, positions, 0));
        }
        let table = with_rank(c, table, 3)?;
        let twice =
            ge!(c, Pack(vec![table; 2]), axis = if pairs_neighbours { 3 } else { 2i64 }, N = 2i64);
        Ok(ge!(c, Unsqueeze(heads_together(c, twice)?), axes = [if is_flat { 2 } else { 1 }]))
    });
    let turned = c.attr_or("rotary_embedding_dim", 0i64)?;
    let is_whole = turned == 0 || c.known_length(x, 3).is_some_and(|width| width as i64 == turned);
    let leading = if is_whole { x } else { ge!(c, SliceWithAxes(x, [0], [turned]), axes = [3]) };
    let mut y =
        ge!(c, RotaryPositionEmbedding(leading, cos?, sin?), mode = i64::from(pairs_neighbours));
    if !is_whole {
        y = c.concat(vec![y, ge!(c, StridedSliceV3(x, [turned], [i64::MAX], [3]))], 3)?;
    }
    if is_flat { heads_together(c, y) } else { Ok(y) }
}
