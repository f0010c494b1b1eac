//! Attention. Whatever the layout, the work is done on `[batch, heads, positions, depth]`.

use ge_ir::{Code, DataType, TypeSet};
use ge_prim::{Dim, Halt, Lowering, Outputs, Reduction, Result, Scalar, Span, ValueId, fail};

use crate::checks::Checks;
use crate::idioms::Idioms;
use crate::layout::{STEPS, relaid};
use crate::{Table, op};

pub(crate) const OPERATORS: Table = &[
    op("PromptFlashAttention", prompt),
    op("IncreFlashAttention", incremental),
    op("FusedInferAttentionScore", fused),
    op("FlashAttentionScore", training),
];

#[rustfmt::skip]
const UNSUPPORTED_INPUTS: &[&str] = &[
    "deq_scale1", "deq_scale2", "dequant_scale1", "dequant_scale2", "quant_scale1", "quant_scale2",
    "quant_offset2", "antiquant_scale", "antiquant_offset", "query_padding_size", "kv_padding_size",
    "drop_mask", "padding_mask", "prefix", "actual_seq_qlen", "actual_seq_kvlen", "q_start_idx",
    "kv_start_idx", "key_antiquant_scale", "key_antiquant_offset", "value_antiquant_scale",
    "value_antiquant_offset", "key_shared_prefix", "value_shared_prefix", "query_rope", "key_rope",
    "actual_shared_prefix_len", "key_rope_antiquant_scale", "dequant_scale_query", "learnable_sink",
];

/// The axes of `input_layout`: Batch, Sequence, Number of heads, Depth, and H for N and D merged.
#[derive(Clone, Copy)]
struct Layout(&'static str);

impl Layout {
    fn read(cx: &Lowering) -> Result<Self> {
        cx.require_absent(UNSUPPORTED_INPUTS)?;
        let name = cx.attr::<String>("input_layout")?;
        let known = ["BSH", "BSND", "BNSD", "NSD", "SH", "SBH"];
        match known.into_iter().find(|known| known.eq_ignore_ascii_case(&name)) {
            Some(known) => Ok(Self(known)),
            None => {
                fail(Code::Unsupported, format!("the `input_layout` {name:?} is not supported"))
            }
        }
    }

    /// The layout with a batch axis, and with heads and depth apart.
    fn expanded(self) -> String {
        (if self.0.contains('B') { "" } else { "B" }).to_owned() + &self.0.replace('H', "ND")
    }

    fn unpack(self, cx: &mut Lowering, x: ValueId, port: &str, heads: &Dim) -> Result<ValueId> {
        let mut shape = cx.shape(x)?;
        cx.require_equal(
            shape.len(),
            self.0.len(),
            &format!("`{port}` needs the axes {}", self.0),
        )?;
        if self.0.ends_with('H') {
            let rule = format!("the heads must divide the last axis of `{port}`");
            let depth = cx.require_multiple(&shape[shape.len() - 1], heads, &rule)?;
            shape.splice(shape.len() - 1.., [heads.clone(), depth]);
        }
        if !self.0.contains('B') {
            shape.insert(0, Dim::ONE);
        }
        let wide = cx.wide_float(x, port)?;
        let expanded = cx.reshape(wide, &shape)?;
        let x = relaid(cx, expanded, &self.expanded(), "BNSD")?;
        let found = cx.dim(x, 1)?;
        cx.require_equal(found, heads, &format!("`{port}` needs the stated number of heads"))?;
        Ok(x)
    }

    /// A result in the layout and the type of the query.
    fn pack(self, cx: &mut Lowering, y: ValueId) -> Result<ValueId> {
        let mut y = relaid(cx, y, "BNSD", &self.expanded())?;
        if self.0.ends_with('H') {
            y = cx.merge_axes(y, 2..4)?;
        }
        if !self.0.contains('B') {
            y = cx.squeeze(y, &[0])?;
        }
        let query = cx.input("query")?;
        cx.cast(y, cx.data_type(query))
    }
}

/// The number of query heads, and of key heads.
fn heads(cx: &Lowering) -> Result<[Dim; 2]> {
    let heads = cx.int_within("num_heads", STEPS)?;
    match cx.int_within("num_key_value_heads", 0..=*STEPS.end())? {
        0 => Ok([heads.into(), heads.into()]),
        shared if heads % shared == 0 => Ok([heads.into(), shared.into()]),
        shared => {
            let rule = "`num_key_value_heads` must divide `num_heads`";
            fail(Code::BadAttribute, format!("{rule}: got {shared} and {heads}"))
        }
    }
}

/// How far before and after its own position a query sees.
#[derive(Clone, Copy)]
struct Band {
    before: Option<i64>,
    after: i64,
    /// Whether the last query faces the last key, rather than the first the first.
    from_end: bool,
}

struct Attention {
    layout: Layout,
    query: ValueId,
    key: ValueId,
    value: ValueId,
    /// The valid lengths, as `[batch, 1, 1, 1]`.
    query_lengths: Option<ValueId>,
    key_lengths: Option<ValueId>,
    mask: Option<ValueId>,
    band: Option<Band>,
}

impl Attention {
    /// `query`, `key` and `value` are in `layout`. The last two hold one tensor or one an entry.
    fn read(cx: &mut Lowering, layout: Layout, [heads, key_heads]: [Dim; 2]) -> Result<Self> {
        let query = cx.input("query")?;
        let query = layout.unpack(cx, query, "query", &heads)?;
        let [key, value] = ["key", "value"].map(|port| cache(cx, layout, port, &key_heads));
        let ((key, key_lengths), (value, _)) = (key?, value?);
        let (key, value) =
            (cx.float_like(key, "key", query)?, cx.float_like(value, "value", query)?);
        let (batch, keys) = (cx.dim(query, 0)?, cx.dim(key, 2)?);
        let shape = |depth| [batch.clone(), key_heads.clone(), keys.clone(), depth];
        cx.require_lengths(key, &shape(cx.dim(query, 3)?), "key")?;
        cx.require_lengths(value, &shape(cx.dim(value, 3)?), "value")?;
        let mask = cx.optional_input("atten_mask")?;
        Ok(Self { layout, query, key, value, query_lengths: None, key_lengths, mask, band: None })
    }

    /// Applies `sparse_mode`, given the names of the two attributes that bound a band.
    fn sparse(&mut self, cx: &mut Lowering, [before, after]: [&str; 2]) -> Result<()> {
        let (before, after) = (Some(cx.attr(before)?), cx.attr(after)?);
        let mode = cx.supported_int("sparse_mode", 0..=4)?;
        self.band = match mode {
            0 => self.mask.map(|_| Band { before, after, from_end: false }),
            1 => cx.input("atten_mask").map(|_| None)?,
            2 | 3 => Some(Band { before: None, after: 0, from_end: mode == 3 }),
            _ => Some(Band { before, after, from_end: true }),
        };
        self.mask = self.mask.filter(|_| mode < 2);
        Ok(())
    }

    fn limit_queries(&mut self, cx: &mut Lowering, port: &str) -> Result<()> {
        if let Some(lengths) = cx.optional_input(port)? {
            self.query_lengths = Some(valid_lengths(cx, lengths, port, self.query)?);
        }
        Ok(())
    }

    fn limit_keys(&mut self, cx: &mut Lowering, port: &str) -> Result<()> {
        let Some(given) = cx.optional_input(port)? else { return Ok(()) };
        // One length for all cuts the cache short, so the work follows the length in use.
        if self.key_lengths.is_none() && cx.count(given)?.is_one() {
            match cx.ints(given) {
                Ok(length) => {
                    self.key = cx.slice(self.key, 2, Span::new(0, &length[0]))?;
                    self.value = cx.slice(self.value, 2, Span::new(0, &length[0]))?;
                    return Ok(());
                }
                Err(Halt::Unknown) => {}
                Err(halt) => return Err(halt),
            }
        }
        let mut lengths = valid_lengths(cx, given, port, self.key)?;
        if let Some(stored) = self.key_lengths {
            lengths = cx.map(Scalar::Min, [lengths, stored])?;
        }
        self.key_lengths = Some(lengths);
        // The rest of a cache may hold NaN, which a weight of zero would not hide.
        let rows = positions(cx, self.key, 2)?;
        let is_valid = cx.map(Scalar::Lt, [rows, lengths])?;
        self.key = cx.select_or(is_valid, self.key, 0.0)?;
        self.value = cx.select_or(is_valid, self.value, 0.0)?;
        Ok(())
    }

    /// Which keys each query sees, unless all see all.
    fn visible(&self, cx: &mut Lowering, scores: ValueId) -> Result<Option<ValueId>> {
        let (rows, columns) = (positions(cx, self.query, 2)?, positions(cx, self.key, 3)?);
        let mut conditions = Vec::new();
        for (places, lengths) in [(rows, self.query_lengths), (columns, self.key_lengths)] {
            conditions.extend(lengths.map(|lengths| cx.map(Scalar::Lt, [places, lengths])));
        }
        if let Some(mask) = self.mask {
            let mask = cropped(cx, mask, "atten_mask", scores)?;
            conditions.push(cx.map_with(Scalar::Eq, mask, 0.0));
        }
        if let Some(Band { before, after, from_end }) = self.band {
            let mut own = rows;
            if from_end {
                let sides = [(self.query_lengths, self.query), (self.key_lengths, self.key)];
                let [queries, keys] = sides
                    .map(|(valid, all)| valid.map_or_else(|| cx.index_scalar(cx.dim(all, 2)?), Ok));
                let earlier = cx.sub(keys?, queries?)?;
                own = cx.add(rows, earlier)?;
            }
            let ahead = cx.sub(columns, own)?;
            conditions.push(cx.map_with(Scalar::Le, ahead, after as f64));
            if let Some(before) = before {
                let behind = cx.sub(own, columns)?;
                conditions.push(cx.map_with(Scalar::Le, behind, before as f64));
            }
        }
        cx.combined(Scalar::And, conditions.into_iter().collect::<Result<Vec<_>>>()?)
    }

    /// Whether every query is sure to see a key, if there are any.
    fn is_never_blind(&self, cx: &mut Lowering) -> Result<bool> {
        let (queries, keys) = (cx.dim(self.query, 2)?, cx.dim(self.key, 2)?);
        Ok(match (self.mask.or(self.query_lengths).or(self.key_lengths), self.band) {
            (None, Some(Band { before: None, from_end, .. })) => {
                !from_end || cx.is_at_most(queries, keys).unwrap_or(false)
            }
            _ => false,
        })
    }

    /// A key or value with each head repeated for the query heads that share it.
    fn shared(&self, cx: &mut Lowering, x: ValueId) -> Result<ValueId> {
        let (heads, mut shape) = (cx.dim(self.query, 1)?, cx.shape(x)?);
        if heads == shape[1] {
            return Ok(x);
        }
        shape.insert(
            2,
            cx.require_multiple(heads, &shape[1], "the key heads must divide the heads")?,
        );
        let single = cx.unsqueeze(x, 2)?;
        let repeated = cx.broadcast(single, &shape)?;
        cx.merge_axes(repeated, 1..3)
    }

    /// The result and the masked scores. The input `shift` is added to the scaled scores, after
    /// being multiplied by `shift_scale`.
    fn attend(
        &self,
        cx: &mut Lowering,
        scale: f64,
        (shift, shift_scale): (&str, f64),
    ) -> Result<[ValueId; 2]> {
        let (key, value) = (self.shared(cx, self.key)?, self.shared(cx, self.value)?);
        let key = cx.swap_last_axes(key)?;
        let products = cx.matmul(self.query, key)?;
        let mut scores = cx.map_with(Scalar::Mul, products, scale)?;
        if let Some(given) = cx.optional_input(shift)? {
            let given = cropped(cx, given, shift, scores)?;
            let given = cx.float_like(given, shift, scores)?;
            let given = cx.map_with(Scalar::Mul, given, shift_scale)?;
            scores = cx.add(scores, given)?;
        }
        let visible = self.visible(cx, scores)?;
        if let Some(visible) = visible {
            scores = cx.select_or(visible, scores, f64::NEG_INFINITY)?;
        }
        let shares = cx.softmax(scores, &[3])?;
        let mut y = cx.matmul(shares, value)?;
        if let Some(visible) = visible
            && !self.is_never_blind(cx)?
        {
            let sees_any = cx.reduce(Reduction::Max, visible, &[3])?;
            y = cx.select_or(sees_any, y, 0.0)?;
        }
        Ok([self.layout.pack(cx, y)?, scores])
    }
}

/// The positions of `x`, counted along `axis` of a tensor of rank 4.
fn positions(cx: &mut Lowering, x: ValueId, axis: usize) -> Result<ValueId> {
    let counter = cx.iota(cx.dim(x, 2)?)?;
    let mut shape = vec![Dim::ONE; 4];
    shape[axis] = cx.dim(x, 2)?;
    cx.reshape(counter, &shape)
}

fn valid_lengths(cx: &mut Lowering, lengths: ValueId, port: &str, of: ValueId) -> Result<ValueId> {
    cx.require_type(lengths, TypeSet::INTEGERS, port)?;
    let lengths = cx.flatten(lengths)?;
    cx.require_broadcast(lengths, &[cx.dim(of, 0)?], port)?;
    let checked = cx.positions(lengths, cx.dim(of, 2)? + 1, false)?;
    cx.along(checked, 0, 4)
}

/// A mask or shift as rank 4, without the rows and columns that it has beyond those of the scores.
fn cropped(cx: &mut Lowering, x: ValueId, port: &str, scores: ValueId) -> Result<ValueId> {
    let (wanted, one) = (cx.shape(scores)?, || Dim::ONE);
    let shape = match cx.shape(x)?[..] {
        // With one query, a matrix holds a row for each batch entry.
        [ref rows, ref keys] if cx.is_equal(&wanted[2], 1)? && cx.is_equal(rows, &wanted[0])? => {
            vec![rows.clone(), one(), one(), keys.clone()]
        }
        [ref rows, ref keys] => vec![one(), one(), rows.clone(), keys.clone()],
        [ref batch, ref rows, ref keys] => vec![batch.clone(), one(), rows.clone(), keys.clone()],
        ref all if all.len() == 4 => all.to_vec(),
        _ => return fail(Code::ShapeMismatch, format!("`{port}` must have rank 2, 3 or 4")),
    };
    let mut x = cx.reshape(x, &shape)?;
    for axis in 2..4 {
        if cx.is_at_most(&wanted[axis], &shape[axis]).unwrap_or(!shape[axis].is_one()) {
            x = cx.slice(x, axis, Span::new(0, &wanted[axis]))?;
        }
    }
    cx.require_broadcast(x, &wanted, port)?;
    Ok(x)
}

/// The keys or the values, and their lengths if they were given one tensor a batch entry.
fn cache(
    cx: &mut Lowering,
    layout: Layout,
    port: &str,
    heads: &Dim,
) -> Result<(ValueId, Option<ValueId>)> {
    let members = cx.dynamic_input(port)?;
    if let Some(table) = cx.optional_input("block_table")? {
        let [pages] = members[..] else {
            return fail(
                Code::Unsupported,
                format!("with `block_table`, `{port}` must be one tensor"),
            );
        };
        let pages = Layout("BSH").unpack(cx, pages, port, heads)?;
        let (found, wanted) = (cx.dim(pages, 2)?, cx.attr::<i64>("block_size")?);
        cx.require_equal(found, wanted, "a page must hold `block_size` positions")?;
        let table = pages_in_use(cx, table, wanted)?;
        let pages = cx.move_axis(pages, 1, 2)?;
        let by_page = cx.gather(pages, table, 0, false)?;
        let by_position = cx.merge_axes(by_page, 1..3)?;
        return Ok((cx.move_axis(by_position, 2, 1)?, None));
    }
    let members = members.into_iter().map(|member| layout.unpack(cx, member, port, heads));
    let mut members: Vec<_> = members.collect::<Result<_>>()?;
    if let [only] = members[..] {
        return Ok((only, None));
    }
    let lengths: Vec<_> = members.iter().map(|&member| cx.dim(member, 2)).collect::<Result<_>>()?;
    let longest = lengths.iter().fold(Dim::ZERO, |longest, length| cx.max(longest, length));
    for (member, length) in members.iter_mut().zip(&lengths) {
        let entries = cx.dim(*member, 0)?;
        cx.require_equal(
            entries,
            1,
            &format!("each of several `{port}` tensors is one batch entry"),
        )?;
        let missing = cx.max(&longest - length, 0);
        *member = cx.pad_end(*member, 2, missing)?;
    }
    let (joined, lengths) = (cx.concat(&members, 0)?, cx.sizes(&lengths, DataType::Int64)?);
    Ok((joined, Some(cx.along(lengths, 0, 4)?)))
}

/// `block_table` with page 0 for the entries past a sequence's length, which may hold anything.
fn pages_in_use(cx: &mut Lowering, table: ValueId, block_size: i64) -> Result<ValueId> {
    let [_, width] = cx.dims(table, "block_table")?;
    let port = if cx.node().op_type == "IncreFlashAttention" {
        "actual_seq_lengths"
    } else {
        "actual_seq_lengths_kv"
    };
    let Some(lengths) = cx.optional_input(port)? else { return Ok(table) };
    let (lengths, pages) = (cx.cast(lengths, DataType::Int64)?, cx.iota(width)?);
    let (lengths, starts) =
        (cx.along(lengths, 0, 2)?, cx.map_with(Scalar::Mul, pages, block_size as f64)?);
    let is_used = cx.map(Scalar::Lt, [starts, lengths])?;
    cx.select_or(is_used, table, 0.0)
}

/// The float32 maximum of each row of scores, and the sum of the exponentials of the rest below it.
fn row_statistics(cx: &mut Lowering, scores: ValueId) -> Result<[ValueId; 2]> {
    let scores = cx.cast(scores, DataType::Float32)?;
    let peak = cx.reduce(Reduction::Max, scores, &[3])?;
    let finite_peak = cx.map_with(Scalar::Max, peak, f32::MIN.into())?;
    let shifted = cx.sub(scores, finite_peak)?;
    let weights = cx.map(Scalar::Exp, [shifted])?;
    Ok([peak, cx.reduce(Reduction::Sum, weights, &[3])?])
}

fn over_prompt(cx: &mut Lowering, scale: &str) -> Result<[ValueId; 2]> {
    let mut attention = Attention::read(cx, Layout::read(cx)?, heads(cx)?)?;
    attention.sparse(cx, ["pre_tokens", "next_tokens"])?;
    attention.limit_queries(cx, "actual_seq_lengths")?;
    attention.limit_keys(cx, "actual_seq_lengths_kv")?;
    attention.attend(cx, cx.attr(scale)?, ("pse_shift", 1.0))
}

fn prompt(cx: &mut Lowering) -> Result<Outputs> {
    Ok(over_prompt(cx, "scale_value")?[0].into())
}

fn incremental(cx: &mut Lowering) -> Result<Outputs> {
    let mut attention = Attention::read(cx, Layout::read(cx)?, heads(cx)?)?;
    let queries = cx.dim(attention.query, 2)?;
    cx.require_equal(queries, 1, "there must be one query position")?;
    attention.limit_keys(cx, "actual_seq_lengths")?;
    Ok(attention.attend(cx, cx.attr("scale_value")?, ("pse_shift", 1.0))?[0].into())
}

fn fused(cx: &mut Lowering) -> Result<Outputs> {
    let query = cx.input("query")?;
    cx.output_types(&[cx.data_type(query), DataType::Float32]);
    cx.require_defaults(&["pse_type", "out_dtype"])?;
    let [y, scores] = over_prompt(cx, "scale")?;
    if !cx.attr::<bool>("softmax_lse_flag")? {
        return Ok([y, cx.full(0.0, DataType::Float32, &[Dim::ONE])?].into());
    }
    let [peak, sum] = row_statistics(cx, scores)?;
    let log_sum = cx.map(Scalar::Log, [sum])?;
    Ok([y, cx.add(peak, log_sum)?].into())
}

fn training(cx: &mut Lowering) -> Result<Outputs> {
    const STATISTIC_COPIES: usize = 8;
    if cx.attr::<f64>("keep_prob")? != 1.0 {
        return fail(Code::Unsupported, "a `keep_prob` other than 1 is not supported");
    }
    let (layout, heads) = (Layout::read(cx)?, Dim::from(cx.int_within("head_num", STEPS)?));
    let (query, key) = (cx.input("query")?, cx.ranked_input("key", layout.0.len()..)?);
    cx.output_types(&[DataType::Float32, DataType::Float32, cx.data_type(query)]);
    let query = layout.unpack(cx, query, "query", &heads)?;
    let key_heads = match layout.0.find('N') {
        Some(axis) => cx.dim(key, axis)?,
        None => {
            let (width, depth) = (cx.dim(key, layout.0.len() - 1)?, cx.dim(query, 3)?);
            cx.require_multiple(width, depth, "the heads of `key` need the depth of the query's")?
        }
    };
    let mut attention = Attention::read(cx, layout, [heads, key_heads])?;
    attention.sparse(cx, ["pre_tockens", "next_tockens"])?;
    let scale = cx.attr("scale_value")?;
    let shift_scale = if cx.supported_int("pse_type", 0..=1)? == 1 { scale } else { 1.0 };
    let [y, scores] = attention.attend(cx, scale, ("real_shift", shift_scale))?;
    let shape = [&cx.shape(scores)?[..3], &[STATISTIC_COPIES.into()]].concat();
    let [peak, sum] = row_statistics(cx, scores)?.map(|statistic| cx.broadcast(statistic, &shape));
    Ok([peak?, sum?, cx.full(0.0, cx.data_type(y), &[Dim::ZERO])?, y].into())
}
