//! Writes to key-value caches. Each ends in one scatter of whole rows, which the engine makes in
//! place, so its cost follows the tokens written and not the size of the cache.

use ge_ir::DataType::{Float32, Int8, Int64};
use ge_ir::{Code, TypeSet};
use ge_prim::Scalar::{self, Add, Div, Mul};
use ge_prim::term::Formulas;
use ge_prim::{Dim, Lowering, Outputs, Prim, Result, Span, ValueId, fail};

use crate::arguments::{self, typed_input};
use crate::checks::Checks;
use crate::fused_layers::rms_norm;
use crate::groups::sorting;
use crate::idioms::Idioms;
use crate::operator::Apply;
use crate::quantization::dynamic::symmetric;
use crate::quantization::{adjusted, converted};
use crate::rotary::{PARTED_NEIGHBOURS, rotated, tables};
use crate::{Table, op};

pub(crate) const OPERATORS: Table = &[
    op("ScatterPaKvCache", write_pages),
    op("KvRmsNormRopeCache", write_latents),
    op("QuantUpdateScatter", quantize_and_write).keeps(&["var"]),
    op("DynamicQuantUpdateScatter", quantize_rows_and_write).keeps(&["var"]),
    op("ScatterList", write_each),
    op("Cmo", |cx| cx.input("src").map(|_| Outputs::default())),
];

/// `cache`, seen as that many rows, with the rows of `tokens` at those positions.
pub(crate) fn write_rows(
    cx: &mut Lowering,
    cache: ValueId,
    [rows, width]: [Dim; 2],
    [positions, tokens]: [ValueId; 2],
) -> Result<ValueId> {
    let tokens = cx.reshape(tokens, &[cx.count(positions)?, width.clone()])?;
    let (flat, positions) = (cx.reshape(cache, &[rows, width])?, cx.along(positions, 0, 2)?);
    let tokens = cx.cast(tokens, cx.data_type(cache))?;
    let written = cx.emit(Prim::Scatter(0, None), &[flat, positions, tokens])?;
    cx.reshape(written, &cx.shape(cache)?)
}

/// Where tokens go, of which some may go nowhere. Those rewrite slot 0 with what it holds, and do
/// so first, so that the scatter needs no shape that the data decides.
struct Slots {
    /// The tokens in the order of writing. The other two follow it.
    order: ValueId,
    slots: ValueId,
    is_written: ValueId,
}

impl Slots {
    fn read(cx: &mut Lowering) -> Result<Self> {
        let given = cx.ranked_input("slot_mapping", 1..=1)?;
        cx.require_type(given, TypeSet::INTEGERS, "slot_mapping")?;
        let given = cx.cast(given, Int64)?;
        let lateness = cx.steps(given, [(Scalar::Min, 0.0), (Scalar::Max, -1.0)])?;
        let order = sorting(cx, lateness)?;
        let given = cx.gather(given, order, 0, false)?;
        let slots = cx.map_with(Scalar::Max, given, 0.0)?;
        Ok(Self { order, slots, is_written: cx.map(Scalar::Eq, [given, slots])? })
    }

    /// Writes the input `port` to its cache, which is `[blocks, chunks, block_size, width]` if a
    /// token is cut into chunks, and otherwise `[blocks, block_size, heads, depth]`.
    fn write(&self, cx: &mut Lowering, port: &str, is_chunked: bool) -> Result<ValueId> {
        let cache_port = format!("{port}_cache");
        let [tokens, cache] = cx.inputs([port, &cache_port])?;
        cx.require_type(tokens, TypeSet::of(&[cx.data_type(cache)]), port)?;
        let ([count, heads, depth], [blocks, second, third, last]) =
            (cx.dims(tokens, port)?, cx.dims(cache, &cache_port)?);
        let listed = cx.count(self.slots)?;
        let count = cx.require_equal(listed, count, "`slot_mapping` needs a slot a token")?;
        let [chunks, block_size, width] = if is_chunked {
            let rule = format!("the chunks of `{cache_port}` must make up a token");
            cx.require_equal(&second * &last, heads * depth, &rule)?;
            [second, third, last]
        } else {
            let shape = [blocks.clone(), second.clone(), heads, depth];
            cx.require_lengths(cache, &shape, &cache_port)?;
            [Dim::ONE, second, third * last]
        };

        let slots = cx.positions(self.slots, &blocks * &block_size, false)?;
        let (slots, chunk) = (cx.unsqueeze(slots, 1)?, cx.iota(&chunks)?);
        let operands = [slots, chunk, cx.index_scalar(&chunks)?, cx.index_scalar(&block_size)?];
        let rows = cx.compute(operands, |[slot, chunk, chunks, block_size]| {
            (slot / block_size * chunks + chunk) * block_size + slot.binary(Scalar::Rem, block_size)
        })?;
        let flat_shape = [blocks * &chunks * block_size, width.clone()];
        let rows = cx.positions(rows, &flat_shape[0], false)?;

        let (flat, tokens) =
            (cx.reshape(cache, &flat_shape)?, cx.gather(tokens, self.order, 0, false)?);
        let (new, old) = (
            cx.reshape(tokens, &[count, chunks, width])?,
            cx.emit(Prim::Gather(0), &[flat, rows])?,
        );
        let is_written = cx.along(self.is_written, 0, 3)?;
        let tokens = cx.select(is_written, new, old)?;
        write_rows(cx, cache, flat_shape, [rows, tokens])
    }
}

fn write_pages(cx: &mut Lowering) -> Result<Outputs> {
    cx.require_absent(&["compress_lens", "compress_seq_offset", "seq_lens"])?;
    cx.require_defaults(&["scatter_mode", "strides", "offsets"])?;
    let types = cx.inputs(["key_cache", "value_cache"])?.map(|cache| cx.data_type(cache));
    cx.output_types(&types);
    let (is_chunked, slots) =
        (cx.choice("cache_mode", &[("Norm", false), ("PA_NZ", true)])?, Slots::read(cx)?);
    Ok([slots.write(cx, "key", is_chunked)?, slots.write(cx, "value", is_chunked)?].into())
}

/// What the input `index` of `KvRmsNormRopeCache` holds.
#[derive(Clone, Copy, PartialEq)]
enum Addressing {
    /// Each token's position in the cache of its batch entry.
    Positions,
    Slots,
    /// The first slot of each run of a block's length.
    Runs,
}

impl Addressing {
    /// The rows of the tokens of `[batch, length]`, in a cache of `blocks` times `block_size` rows.
    fn rows(
        self,
        cx: &mut Lowering,
        [batch, length]: [Dim; 2],
        [blocks, block_size]: [Dim; 2],
    ) -> Result<ValueId> {
        let (index, all) = (typed_input(cx, "index", TypeSet::INTEGERS)?, blocks * &block_size);
        let entries =
            if self == Self::Runs { cx.ceil_div(&length, &block_size) } else { length.clone() };
        let found = cx.count(index)?;
        cx.require_equal(found, &batch * &entries, "`index` has the wrong number of entries")?;
        let (index, stride) =
            (cx.reshape(index, &[batch.clone(), entries])?, cx.index_scalar(&block_size)?);
        let own =
            cx.positions(index, if self == Self::Positions { &block_size } else { &all }, false)?;
        let rows = match self {
            Self::Slots => return Ok(own),
            Self::Positions => {
                let entry = cx.iota(batch)?;
                let entry = cx.unsqueeze(entry, 1)?;
                let first = cx.mul(entry, stride)?;
                cx.add(first, own)?
            }
            Self::Runs => {
                let tokens = cx.iota(length)?;
                let (run, within) =
                    (cx.div(tokens, stride)?, cx.map(Scalar::Rem, [tokens, stride])?);
                let first = cx.gather(own, run, 1, false)?;
                cx.add(first, within)?
            }
        };
        cx.positions(rows, all, false)
    }

    /// The input `port` with `[batch, 1, length, width]` written to it.
    fn write(self, cx: &mut Lowering, port: &str, tokens: ValueId) -> Result<ValueId> {
        let (cache, [batch, _, length, width]) = (cx.input(port)?, cx.dims(tokens, "kv")?);
        if !cx.data_type(cache).is_float() {
            return fail(Code::Unsupported, format!("an integer `{port}` cannot run here"));
        }
        let [blocks, second, third, _] = cx.dims(cache, port)?;
        let (shape, extent) = match self {
            Self::Positions => {
                ([batch.clone(), Dim::ONE, third.clone(), width.clone()], [blocks, third])
            }
            _ => ([blocks.clone(), second.clone(), Dim::ONE, width.clone()], [blocks, second]),
        };
        cx.require_lengths(cache, &shape, port)?;
        let flat_shape = [&extent[0] * &extent[1], width];
        let rows = self.rows(cx, [batch, length], extent)?;
        write_rows(cx, cache, flat_shape, [rows, tokens])
    }
}

fn write_latents(cx: &mut Lowering) -> Result<Outputs> {
    use Addressing::{Positions, Runs, Slots};
    cx.require_absent(&["k_rope_scale", "c_kv_scale", "k_rope_offset", "c_kv_offset", "v"])?;
    let modes = [("Norm", Positions), ("PA", Slots), ("PA_BNSD", Slots), ("PA_BLK_BNSD", Runs)];
    let (addressing, [kv, gamma]) = (cx.choice("cache_mode", &modes)?, cx.inputs(["kv", "gamma"])?);
    let types = cx.inputs(["k_cache", "ckv_cache", "kv"])?.map(|x| cx.data_type(x));
    cx.output_types(&types);
    let ([_, heads, _, width], [latent]) = (cx.dims(kv, "kv")?, cx.dims(gamma, "gamma")?);
    cx.require_equal(heads, 1, "`kv` must have one head")?;
    cx.require_at_most(&latent, &width, "`gamma` is longer than the rows of `kv`")?;
    let compressed = cx.slice(kv, 3, Span::new(0, &latent))?;
    let [compressed, _] = rms_norm(cx, compressed)?;
    let (rope, tables) =
        (cx.slice(kv, 3, Span::new(&latent, width - &latent))?, tables(cx, ["cos", "sin"])?);
    let rope = rotated(cx, rope, PARTED_NEIGHBOURS, tables)?;
    let caches =
        [addressing.write(cx, "k_cache", rope)?, addressing.write(cx, "ckv_cache", compressed)?];
    Ok([caches[0], caches[1], rope, compressed].into())
}

/// `Scatter` along that axis, from an offset for each batch entry.
fn from_offsets(
    cx: &mut Lowering,
    [var, indices, updates]: [ValueId; 3],
    axis: usize,
) -> Result<ValueId> {
    let attrs = [("reduce", cx.attr::<String>("reduce")?.into()), ("axis", (axis as i64).into())];
    Ok(cx.apply("Scatter", &[("var", var), ("indices", indices), ("updates", updates)], &attrs)?[0])
}

/// The input `var`, which holds int8, `updates` as wide floats, and the attribute `axis`.
fn quantized_cache(cx: &mut Lowering) -> Result<(ValueId, ValueId, usize)> {
    cx.output_types(&[Int8, Float32]);
    let (var, updates) =
        (typed_input(cx, "var", TypeSet::of(&[Int8]))?, cx.ranked_input("updates", 2..)?);
    Ok((var, cx.widen(updates)?, arguments::axis(cx, "axis", cx.rank(var)?)?))
}

fn quantize_and_write(cx: &mut Lowering) -> Result<Outputs> {
    let ((var, updates, axis), [indices, _]) =
        (quantized_cache(cx)?, cx.inputs(["indices", "quant_scales"])?);
    let scaling = if cx.attr("reciprocal_scale")? { Mul } else { Div };
    let channels = arguments::axis(cx, "quant_axis", cx.rank(updates)?)?;
    let steps =
        adjusted(cx, updates, channels, &[(scaling, "quant_scales"), (Add, "quant_zero_points")])?;
    let bytes = converted(cx, steps, Int8)?;
    Ok(from_offsets(cx, [var, indices, bytes], axis)?.into())
}

fn quantize_rows_and_write(cx: &mut Lowering) -> Result<Outputs> {
    let ((var, updates, axis), [scales, indices]) =
        (quantized_cache(cx)?, cx.inputs(["var_scale", "indices"])?);
    cx.output_types(&[Int8, cx.data_type(scales)]);
    let (mut shape, last) = (cx.shape(var)?, cx.rank(updates)? - 1);
    if axis == shape.len() - 1 {
        return fail(Code::BadAttribute, "`axis` cannot be the last, along which one scale holds");
    }
    shape.splice(shape.len() - 1.., [Dim::ONE]);
    cx.require_lengths(scales, &shape, "var_scale")?;
    let smoothed = adjusted(cx, updates, last, &[(Mul, "smooth_scales")])?;
    let [bytes, new_scales] = symmetric(cx, smoothed)?;
    let new_scales = cx.unsqueeze(new_scales, last)?;
    let new_scales = cx.cast(new_scales, cx.data_type(scales))?;
    let var = from_offsets(cx, [var, indices, bytes], axis)?;
    Ok([var, from_offsets(cx, [scales, indices, new_scales], axis)?].into())
}

fn write_each(cx: &mut Lowering) -> Result<Outputs> {
    let (mut vars, updates) = (cx.dynamic_input("var")?, cx.ranked_input("updates", 2..)?);
    let (offsets, mask) =
        (typed_input(cx, "indice", TypeSet::INTEGERS)?, cx.optional_input("mask")?);
    let (batch, axis) = ([Dim::from(vars.len())], arguments::axis(cx, "axis", cx.rank(updates)?)?);
    let entries = cx.dim(updates, 0)?;
    cx.require_equal(entries, vars.len(), "`updates` needs an entry for each `var`")?;
    cx.require_lengths(offsets, &batch, "indice")?;
    mask.map_or(Ok(()), |mask| cx.require_lengths(mask, &batch, "mask"))?;
    for (entry, var) in vars.iter_mut().enumerate() {
        let (own, whole) = (Span::new(entry, 1), cx.unsqueeze(*var, 0)?);
        let (mut offset, mut new) =
            (cx.slice(offsets, 0, own.clone())?, cx.slice(updates, 0, own)?);
        if let Some(mask) = mask {
            // An entry that is skipped rewrites its first positions with what they hold.
            let (flag, start) = (cx.pick(mask, 0, entry)?, Span::new(0, cx.dim(new, axis)?));
            let (is_written, old) =
                (cx.map_with(Scalar::Ne, flag, 0.0)?, cx.slice(whole, axis, start)?);
            cx.require_lengths(new, &cx.shape(old)?, "updates")?;
            (offset, new) =
                (cx.select_or(is_written, offset, 0.0)?, cx.select(is_written, new, old)?);
        }
        let written = from_offsets(cx, [whole, offset, new], axis)?;
        *var = cx.squeeze(written, &[0])?;
    }
    Ok(vars.into())
}
