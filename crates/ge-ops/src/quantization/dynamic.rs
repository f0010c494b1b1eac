//! Quantisation to int8 or int4 with a scale for each row, which the data decides.

use ge_ir::DataType::{self, Float32, Int4, Int8};
use ge_ir::TypeSet;
use ge_prim::Scalar::{self, Div, Max, Mul};
use ge_prim::term::Formulas;
use ge_prim::{Dim, Lowering, Outputs, Reduction, Result, ValueId};

use super::{adjusted, converted};
use crate::checks::Checks;
use crate::groups::Listing;
use crate::idioms::Idioms;

/// The bytes of a float tensor that is no scalar, and their float32 scales, without the last axis.
pub(crate) fn symmetric(cx: &mut Lowering, x: ValueId) -> Result<[ValueId; 2]> {
    symmetric_in(cx, x, Int8)
}

fn ends(data_type: DataType) -> [f64; 2] {
    let (least, most) = data_type.integer_range().unwrap_or_default();
    [least as f64, most as f64]
}

fn symmetric_in(cx: &mut Lowering, x: ValueId, data_type: DataType) -> Result<[ValueId; 2]> {
    let (sizes, last) = (cx.map(Scalar::Abs, [x])?, cx.rank(x)? - 1);
    let peak = cx.reduce(Reduction::Max, sizes, &[last])?;
    let scale = cx.steps(peak, [(Max, 0.0), (Div, ends(data_type)[1])])?;
    // A row of zeros divides to NaN, which casts to 0.
    let (steps, scale) = (cx.div(x, scale)?, cx.squeeze(scale, &[last])?);
    Ok([converted(cx, steps, data_type)?, cx.cast(scale, Float32)?])
}

/// As [`symmetric`], with each row's least and greatest at the ends of the range, and the offsets.
fn asymmetric(cx: &mut Lowering, x: ValueId, data_type: DataType) -> Result<[ValueId; 3]> {
    let (last, [least, most]) = ([cx.rank(x)? - 1], ends(data_type));
    let (low, high) = (cx.reduce(Reduction::Min, x, &last)?, cx.reduce(Reduction::Max, x, &last)?);
    let [steps, scale, offset] = cx.compute_all([x, low, high], |[x, low, high]| {
        // A constant row has no range, and a scale of 0 would lose its value.
        let range = (high - low).replaced_if(low.equals(high), high.abs());
        let scale = range.max(0.0) / (most - least);
        let offset = (most - high / scale).kept_if(scale.differs(0.0), 0.0);
        [x / scale + offset, scale, offset]
    })?;
    let (scale, offset) = (cx.squeeze(scale, &last)?, cx.squeeze(offset, &last)?);
    Ok([converted(cx, steps, data_type)?, cx.cast(scale, Float32)?, cx.cast(offset, Float32)?])
}

/// Which group each row of a tensor is in, by the input `group_index`.
pub(crate) struct RowGroups {
    count: Dim,
    /// In the shape of the tensor without its last axis.
    owners: ValueId,
}

impl RowGroups {
    /// Counts may leave rows over, which join the last group.
    pub fn read(cx: &mut Lowering, listing: Listing, x: ValueId) -> Result<Option<Self>> {
        let Some(list) = cx.optional_input("group_index")? else { return Ok(None) };
        let (list, count, mut rows) = (cx.flatten(list)?, cx.count(list)?, cx.shape(x)?);
        rows.pop();
        let mut owners = listing.owners(cx, ("group_index", list), &rows.iter().product())?;
        if listing == Listing::Counts {
            owners = cx.clamp_to_axis(owners, &count)?;
        }
        Ok(Some(Self { count, owners: cx.reshape(owners, &rows)? }))
    }

    /// `step` of `x` and the input `port`, if that is given. With groups it has a row for each.
    pub fn adjusted(
        groups: Option<&Self>,
        cx: &mut Lowering,
        x: ValueId,
        (step, port): (Scalar, &str),
    ) -> Result<ValueId> {
        let last = cx.rank(x)? - 1;
        let (Some(groups), Some(table)) = (groups, cx.optional_input(port)?) else {
            return adjusted(cx, x, last, &[(step, port)]);
        };
        cx.require_lengths(table, &[groups.count.clone(), cx.dim(x, last)?], port)?;
        let table = cx.cast(table, cx.data_type(x))?;
        let by_row = cx.gather(table, groups.owners, 0, false)?;
        cx.map(step, [x, by_row])
    }
}

/// `x * smooth_scales`, in a float of at least 32 bits, and the type to quantise it to.
fn smoothed(cx: &mut Lowering) -> Result<(ValueId, DataType)> {
    let data_type = cx.type_attr("dst_type", TypeSet::of(&[Int8, Int4]))?;
    cx.output_types(&[data_type, Float32]);
    let x = cx.ranked_input("x", 1..)?;
    let (x, groups) = (cx.wide_float(x, "x")?, RowGroups::read(cx, Listing::Totals, x)?);
    if groups.is_some() {
        cx.input("smooth_scales")?;
    }
    Ok((RowGroups::adjusted(groups.as_ref(), cx, x, (Mul, "smooth_scales"))?, data_type))
}

pub(super) fn quantize(cx: &mut Lowering) -> Result<Outputs> {
    let (x, data_type) = smoothed(cx)?;
    Ok(symmetric_in(cx, x, data_type)?.into())
}

pub(super) fn quantize_v2(cx: &mut Lowering) -> Result<Outputs> {
    cx.require_defaults(&["quant_mode", "dst_type_max"])?;
    let (x, data_type) = smoothed(cx)?;
    if !cx.attr::<bool>("is_symmetrical")? {
        return Ok(asymmetric(cx, x, data_type)?.into());
    }
    let [y, scale] = symmetric_in(cx, x, data_type)?;
    Ok([y, scale, cx.full(0.0, Float32, &cx.shape(scale)?)?].into())
}
