//! One matrix product for each group of rows, as a mixture of experts needs.

use ge_ir::{Code, DataType, TypeSet};
use ge_prim::{Dim, Lowering, Outputs, Result, Scalar, Span, ValueId, fail};

use crate::checks::Checks;
use crate::idioms::Idioms;
use crate::matrix::{biased, factors, flipped};
use crate::operator::Apply;
use crate::quantization::unpacked_scales;

/// One tensor a group, or none. A lone tensor of more than `rank` axes holds them all.
fn per_group(cx: &mut Lowering, port: &str, rank: usize) -> Result<Vec<ValueId>> {
    const MOST_GROUPS: i64 = 1 << 16;
    match cx.dynamic_input(port)?[..] {
        [stacked] if cx.rank(stacked)? > rank => {
            let groups = cx.dim(stacked, 0)?;
            cx.require_at_most(&groups, MOST_GROUPS, "there are too many groups")?;
            (0..cx.known(groups)?).map(|group| cx.pick(stacked, 0, group)).collect()
        }
        // PyTorch's graphs pass an empty tensor for an absent list.
        [only] if cx.count(only).is_ok_and(|count| count == Dim::ZERO) && rank == 1 => Ok(vec![]),
        ref listed => Ok(listed.to_vec()),
    }
}

fn rows_of_groups(cx: &mut Lowering, groups: usize) -> Result<Vec<ValueId>> {
    let lists_sizes = cx.supported_int("group_list_type", 0..=1)? == 1;
    let listed = cx.dynamic_input("x")?.into_iter().map(|x| flipped(cx, x, "transpose_x"));
    let listed: Vec<_> = listed.collect::<Result<_>>()?;
    let (&[x], Some(list)) = (&listed[..], cx.optional_input("group_list")?) else {
        if listed.len() == 1 && groups > 1 {
            let message = "a single `x` needs `group_list` to cut it into groups";
            return fail(Code::MissingInput, message);
        }
        return Ok(listed);
    };
    let (mut start, rows, mut parts) = (Dim::ZERO, cx.dim(x, 0)?, Vec::new());
    for entry in cx.ints(list)? {
        let end = if lists_sizes { &start + entry } else { entry };
        if !cx.is_at_most(&start, &end).unwrap_or(true) {
            let rule = match lists_sizes {
                true => "sizes, which cannot be negative",
                false => "running totals, which cannot fall",
            };
            return fail(Code::BadValue, format!("`group_list` holds {rule}"));
        }
        parts.push(cx.slice(x, 0, Span::new(&start, &end - &start))?);
        start = end;
    }
    cx.require_equal(start, rows, "`group_list` must end at the number of rows of `x`")?;
    Ok(parts)
}

/// A scale or an offset of `weight`. A matrix has a row for each equal run of the weight's rows.
fn for_weight(cx: &mut Lowering, operand: ValueId, weight: ValueId) -> Result<ValueId> {
    let operand = cx.cast(operand, cx.data_type(weight))?;
    let Ok([runs, columns]) = <[Dim; 2]>::try_from(cx.shape(operand)?) else { return Ok(operand) };
    let rows = cx.dim(weight, 0)?;
    let length = cx.require_multiple(rows, &runs, "the scales must share the rows of `weight`")?;
    let single = cx.unsqueeze(operand, 1)?;
    let repeated = cx.broadcast(single, &[runs, length, columns])?;
    cx.merge_axes(repeated, 0..2)
}

fn activated(cx: &mut Lowering, y: ValueId) -> Result<ValueId> {
    let (op_type, attrs) = match cx.attr::<i64>("act_type")? {
        0 => return Ok(y),
        1 => ("Relu", vec![]),
        2 => ("GeluV2", vec![("approximate", "tanh".into())]),
        4 => ("FastGelu", vec![]),
        5 => ("Swish", vec![]),
        other => return fail(Code::Unsupported, format!("`act_type={other}` cannot run here")),
    };
    Ok(cx.apply(op_type, &[("x", y)], &attrs)?[0])
}

/// The type of scaled sums. The attribute is no `DataType` number.
fn scaled_type(cx: &Lowering) -> Result<DataType> {
    match cx.attr::<i64>("dtype")? {
        0 => Ok(DataType::Float16),
        1 => Ok(DataType::BFloat16),
        3 => Ok(DataType::Float32),
        other => fail(Code::Unsupported, format!("`dtype={other}` cannot run here with a `scale`")),
    }
}

/// The int32 sums of one group, times its `scale` and the entries of `per_token_scale` from `start`.
fn dequantized(cx: &mut Lowering, sums: ValueId, scale: ValueId, start: &Dim) -> Result<ValueId> {
    let (sums, scale) = (cx.cast(sums, DataType::Float32)?, unpacked_scales(cx, scale, "scale")?);
    cx.require_broadcast(scale, &cx.shape(sums)?, "scale")?;
    let scale = cx.cast(scale, DataType::Float32)?;
    let y = cx.mul(sums, scale)?;
    let Some(by_row) = cx.optional_input("per_token_scale")? else { return Ok(y) };
    let ([_], [rows, _]) = (cx.dims(by_row, "per_token_scale")?, cx.dims(y, "x")?);
    let (by_row, span) = (cx.cast(by_row, DataType::Float32)?, Span::new(start, rows));
    let own = cx.slice(by_row, 0, span)?;
    let own = cx.unsqueeze(own, 1)?;
    cx.mul(y, own)
}

pub(crate) fn grouped_matmul(cx: &mut Lowering) -> Result<Outputs> {
    if !per_group(cx, "offset", 1)?.is_empty() {
        return fail(Code::Unsupported, "the input `offset` is not supported");
    }
    cx.supported_int("group_type", -1..=0)?;
    let is_joined = cx.int_within("split_item", 0..=3)? >= 2;
    let weights = per_group(cx, "weight", 2)?;
    let [biases, scales, weight_scales, weight_offsets] =
        ["bias", "scale", "antiquant_scale", "antiquant_offset"].map(|port| {
            let members = per_group(cx, port, 1)?;
            if !members.is_empty() {
                let rule = format!("`{port}` needs one member for each `weight`");
                cx.require_equal(members.len(), weights.len(), &rule)?;
            }
            Ok::<_, ge_prim::Halt>(members)
        });
    let (biases, scales) = (biases?, scales?);
    let antiquantization = [(Scalar::Add, weight_offsets?), (Scalar::Mul, weight_scales?)];
    let scaled_type = if scales.is_empty() { None } else { Some(scaled_type(cx)?) };
    match scaled_type {
        Some(data_type) => cx.output_types(&[data_type]),
        None => cx.require_absent(&["per_token_scale"])?,
    }
    let xs = rows_of_groups(cx, weights.len())?;
    cx.require_equal(xs.len(), weights.len(), "`x` needs one group for each `weight`")?;

    let (mut ys, mut start) = (Vec::new(), Dim::ZERO);
    for (group, (x, weight)) in xs.into_iter().zip(weights).enumerate() {
        let mut weight = flipped(cx, weight, "transpose_weight")?;
        for (step, operands) in &antiquantization {
            if let Some(&operand) = operands.get(group) {
                weight = cx.cast(weight, cx.require_type(x, TypeSet::FLOATS, "x")?)?;
                let operand = for_weight(cx, operand, weight)?;
                weight = cx.map(*step, [weight, operand])?;
            }
        }
        let [a, b] = factors(cx, x, weight)?;
        let (mut y, mut bias) = (cx.matmul(a, b)?, biases.get(group).copied());
        if let Some(&scale) = scales.get(group) {
            cx.require_type(x, TypeSet::INTEGERS, "x")?;
            if let Some(whole) = bias.take_if(|bias| !cx.data_type(*bias).is_float()) {
                y = biased(cx, y, whole, "bias")?;
            }
            y = dequantized(cx, y, scale, &start)?;
            start = start + cx.dim(x, 0)?;
        }
        let y = bias.map_or(Ok(y), |bias| biased(cx, y, bias, "bias"))?;
        let y = activated(cx, y)?;
        ys.push(cx.cast(y, scaled_type.unwrap_or(cx.data_type(y)))?);
    }
    if let Some(by_row) = cx.optional_input("per_token_scale")? {
        cx.require_lengths(by_row, &[start], "per_token_scale")?;
    }
    Ok(if is_joined { cx.concat(&ys, 0)?.into() } else { ys.into() })
}
