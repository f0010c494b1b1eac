//! Reads keys and values as GE's operators hold them: in lists or pages, perhaps as integers.

use ge_ir::{Code, DataType, TypeSet};
use ge_prim::{Dim, Lowering, Result, Scalar, ValueId, fail};

use super::heads::HeadLayout;
use crate::checks::Checks;
use crate::idioms::Idioms;
use crate::quantization::WHOLE;

/// What the key's and the value's tensors have in common.
pub(super) struct KeyValueCache {
    pub layout: HeadLayout,
    pub heads: Dim,
    /// The input that holds the valid length of each batch entry.
    pub lengths: &'static str,
    pub data_type: DataType,
}

impl KeyValueCache {
    /// A tensor as `[batch, heads, positions, depth]`, and its lengths if it came one tensor an entry.
    pub fn read(&self, cx: &mut Lowering, port: &str) -> Result<(ValueId, Option<ValueId>)> {
        let members = cx.dynamic_input(port)?;
        if let Some(table) = cx.optional_input("block_table")? {
            let [pages] = members[..] else {
                let message = format!("with `block_table`, `{port}` must be one tensor");
                return fail(Code::Unsupported, message);
            };
            return Ok((self.paged(cx, pages, table, port)?, None));
        }
        let members = members.into_iter().map(|x| self.layout.unpack(cx, x, port, &self.heads));
        let mut members: Vec<_> = members.collect::<Result<_>>()?;
        if let [only] = members[..] {
            return Ok((self.floats(cx, only, port, None)?, None));
        }
        let lengths: Vec<_> = members.iter().map(|&x| cx.dim(x, 2)).collect::<Result<_>>()?;
        let longest = lengths.iter().fold(Dim::ZERO, |longest, length| cx.max(longest, length));
        for (member, length) in members.iter_mut().zip(&lengths) {
            let (entries, rule) = (
                cx.dim(*member, 0)?,
                format!("each of several `{port}` tensors is one batch entry"),
            );
            cx.require_equal(entries, 1, &rule)?;
            let missing = cx.max(&longest - length, 0);
            *member = cx.pad_end(*member, 2, missing)?;
        }
        let (joined, lengths) = (cx.concat(&members, 0)?, cx.sizes(&lengths, DataType::Int64)?);
        Ok((self.floats(cx, joined, port, None)?, Some(cx.along(lengths, 0, 4)?)))
    }

    fn paged(
        &self,
        cx: &mut Lowering,
        pages: ValueId,
        table: ValueId,
        port: &str,
    ) -> Result<ValueId> {
        let pages = match cx.rank(pages)? {
            4 => HeadLayout("BNSD").unpack(cx, pages, port, &self.heads)?,
            5 => {
                // The depth is cut in two, on either side of the positions.
                let whole = cx.move_axis(pages, 2, 3)?;
                let whole = cx.merge_axes(whole, 3..5)?;
                HeadLayout("BNSD").unpack(cx, whole, port, &self.heads)?
            }
            _ => HeadLayout("BSH").unpack(cx, pages, port, &self.heads)?,
        };
        let (found, wanted) = (cx.dim(pages, 2)?, cx.attr::<i64>("block_size")?);
        cx.require_equal(found, wanted, "a page must hold `block_size` positions")?;
        let table = self.pages_in_use(cx, table, wanted)?;
        let x = by_entry(cx, pages, table)?;
        self.floats(cx, x, port, Some(table))
    }

    /// `block_table` with page 0 for the entries past a sequence's length, which may hold anything.
    fn pages_in_use(&self, cx: &mut Lowering, table: ValueId, block_size: i64) -> Result<ValueId> {
        let [batch, width] = cx.dims(table, "block_table")?;
        let Some(lengths) = super::lengths_input(cx, self.lengths, &batch)? else {
            return Ok(table);
        };
        let (lengths, pages) = (cx.cast(lengths, DataType::Int64)?, cx.iota(width)?);
        let (lengths, starts) =
            (cx.along(lengths, 0, 2)?, cx.map_with(Scalar::Mul, pages, block_size as f64)?);
        let is_used = cx.map(Scalar::Lt, [starts, lengths])?;
        cx.select_or(is_used, table, 0.0)
    }

    /// `x` as floats. Integers stand for `(x + offset) * scale`.
    pub fn floats(
        &self,
        cx: &mut Lowering,
        x: ValueId,
        port: &str,
        table: Option<ValueId>,
    ) -> Result<ValueId> {
        let side = port.trim_end_matches("_shared_prefix");
        let is_own = cx.has_input(&format!("{side}_antiquant_scale"));
        let stem = if is_own { format!("{side}_antiquant") } else { "antiquant".to_owned() };
        if !is_own {
            cx.require_absent(&[&format!("{side}_antiquant_offset")])?;
        }
        if side == "key_rope" || !cx.has_input(&format!("{stem}_scale")) {
            if side != "key_rope" {
                cx.require_absent(&["antiquant_offset"])?;
            }
            cx.require_type(x, TypeSet::FLOATS, port)?;
            return cx.cast(x, self.data_type);
        }
        cx.require_type(x, WHOLE, port)?;
        let (attr, last_mode) = (format!("{stem}_mode"), if is_own { 5 } else { 1 });
        let mode = match cx.prototype().attr(&attr) {
            Some(_) => cx.supported_int(&attr, 0..=last_mode)?,
            None => 0,
        };
        if side != port && mode != 0 && mode != 2 {
            return fail(Code::Unsupported, format!("`{port}` cannot have a scale for each token"));
        }
        let mut y = cx.cast(x, self.data_type)?;
        for (part, step) in [("offset", Scalar::Add), ("scale", Scalar::Mul)] {
            let name = format!("{stem}_{part}");
            let Some(mut operand) = cx.optional_input(&name)? else { continue };
            if !is_own {
                let sides = cx.dim(operand, 0)?;
                cx.require_equal(sides, 2, &format!("`{name}` stacks the key's and the value's"))?;
                operand = cx.pick(operand, 0, usize::from(side == "value"))?;
            }
            let operand = cx.float_like(operand, &name, y)?;
            let operand = spread(cx, operand, &name, mode, y, table)?;
            y = cx.map(step, [y, operand])?;
        }
        Ok(y)
    }
}

/// The pages that `table` lists for each batch entry, end to end.
fn by_entry(cx: &mut Lowering, pages: ValueId, table: ValueId) -> Result<ValueId> {
    let pages = cx.move_axis(pages, 1, 2)?;
    let by_page = cx.gather(pages, table, 0, false)?;
    let by_position = cx.merge_axes(by_page, 1..3)?;
    cx.move_axis(by_position, 2, 1)
}

/// Scales or offsets in that mode, shaped to broadcast against `x`.
pub(super) fn spread(
    cx: &mut Lowering,
    values: ValueId,
    port: &str,
    mode: i64,
    x: ValueId,
    table: Option<ValueId>,
) -> Result<ValueId> {
    let ([batch, heads, length, depth], count) = (cx.dims(x, "key")?, cx.count(values)?);
    let one = || Dim::ONE;
    let of_heads = if matches!(mode, 3 | 5) { heads.clone() } else { one() };
    let shape = match (mode, table) {
        (0, _) if cx.is_equal(&count, 1)? => [one(), one(), one(), one()],
        (0, _) => [one(), heads, one(), depth],
        (2, _) => [one(), heads, one(), one()],
        (1 | 3, _) => [batch, of_heads, length, one()],
        (_, Some(_)) => [cx.dim(values, 0)?, of_heads, cx.attr::<i64>("block_size")?.into(), one()],
        _ => {
            return fail(
                Code::MissingInput,
                format!("in mode {mode}, `{port}` needs `block_table`"),
            );
        }
    };
    let rule = format!("`{port}` has the wrong number of values for mode {mode}");
    cx.require_equal(count, shape.iter().product::<Dim>(), &rule)?;
    let shaped = cx.reshape(values, &shape)?;
    table.filter(|_| mode >= 4).map_or(Ok(shaped), |table| by_entry(cx, shaped, table))
}
