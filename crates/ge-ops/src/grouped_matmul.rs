//! One matrix product for each group of rows, as a mixture of experts needs.

use ge_ir::{Code, DataType};
use ge_prim::{Dim, Lowering, Outputs, Result, Span, ValueId, fail};

use crate::checks::Checks;
use crate::device_layout::unblocked;
use crate::groups::{self, Listing};
use crate::idioms::Idioms;
use crate::linear::{Linear, Operand, entry, is_placeholder, operand};
use crate::matrix::{flipped, product_type};
use crate::operator::Apply;
use crate::quantization::converted;

/// The members of a dynamic input, of which a lone placeholder is none.
fn members(cx: &mut Lowering, port: &str) -> Result<Vec<ValueId>> {
    Ok(match cx.dynamic_input(port)?[..] {
        [only] if is_placeholder(cx, only) => Vec::new(),
        ref listed => listed.to_vec(),
    })
}

/// One matrix a group, and whether they came as one tensor.
fn weights(cx: &mut Lowering) -> Result<(Vec<ValueId>, bool)> {
    let mut listed = cx.dynamic_input("weight")?;
    for (weight, source) in listed.iter_mut().zip(cx.sources("weight")) {
        *weight = unblocked(cx, *weight, Some(source))?;
    }
    match listed[..] {
        [stacked] if cx.rank(stacked)? > 2 => {
            let count = groups::count(cx, ("weight", stacked))?;
            let each = (0..count).map(|group| cx.pick(stacked, 0, group));
            Ok((each.collect::<Result<_>>()?, true))
        }
        _ => Ok((listed, false)),
    }
}

/// What goes with each of `groups` weights. One tensor may hold it for all, if they are several or
/// came so themselves.
fn layers(cx: &mut Lowering, groups: usize, is_stacked: bool) -> Result<Vec<Linear>> {
    type Field = fn(&mut Linear) -> &mut Option<Operand>;
    let fields: [(&'static str, Field); 4] = [
        ("bias", |layer| &mut layer.bias),
        ("scale", |layer| &mut layer.scale),
        ("antiquant_scale", |layer| &mut layer.weight_scale),
        ("antiquant_offset", |layer| &mut layer.weight_offset),
    ];
    let row_scale = operand(cx, "per_token_scale")?;
    let mut layers = vec![Linear { row_scale, ..Linear::default() }; groups];
    for (port, field) in fields {
        let listed = members(cx, port)?;
        for (group, layer) in layers.iter_mut().enumerate() {
            *field(layer) = match listed[..] {
                [] => None,
                [all] if (is_stacked || groups > 1) && cx.rank(all)? > 1 => {
                    Some(entry(cx, (port, all), [group, groups])?)
                }
                _ => {
                    let rule = format!("`{port}` needs one member for each `weight`");
                    cx.require_equal(listed.len(), groups, &rule)?;
                    Some((port, listed[group]))
                }
            };
        }
    }
    Ok(layers)
}

/// The rows of each group, where they lie among all, and the number of all.
fn rows_of_groups(cx: &mut Lowering, groups: usize) -> Result<(Vec<(ValueId, Span)>, Dim)> {
    let listing = Listing::read(cx)?;
    let listed = cx.dynamic_input("x")?.into_iter().map(|x| flipped(cx, x, "transpose_x"));
    let listed: Vec<_> = listed.collect::<Result<_>>()?;
    let (&[x], Some(list)) = (&listed[..], cx.optional_input("group_list")?) else {
        if listed.len() == 1 && groups > 1 {
            let message = "a single `x` needs `group_list` to cut it into groups";
            return fail(Code::MissingInput, message);
        }
        let (mut parts, mut rows) = (Vec::new(), Dim::ZERO);
        for x in listed {
            parts.push((x, Span::new(&rows, cx.dim(x, 0)?)));
            rows = rows + cx.dim(x, 0)?;
        }
        return Ok((parts, rows));
    };
    let rows = cx.dim(x, 0)?;
    let spans = listing.spans(cx, ("group_list", list), &rows)?;
    // Totals that stop short are likelier to be counts than to leave rows out.
    if listing == Listing::Totals {
        let rule = "`group_list` must end at the number of rows of `x`";
        cx.require_equal(groups::end_of(&spans), &rows, rule)?;
    }
    let parts = spans.into_iter().map(|span| Ok((cx.slice(x, 0, span.clone())?, span)));
    Ok((parts.collect::<Result<_>>()?, rows))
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

/// The type of the outputs. The attribute `dtype` is no `DataType` number.
fn result_type(cx: &mut Lowering) -> Result<DataType> {
    let [x, weight] = cx.inputs(["x", "weight"])?;
    if cx.data_type(x).is_float() || members(cx, "scale")?.is_empty() {
        return product_type(cx, [x, weight]);
    }
    match cx.attr::<i64>("dtype")? {
        -1 => Ok(cx.data_type(x)),
        0 => Ok(DataType::Float16),
        1 => Ok(DataType::BFloat16),
        2 => Ok(DataType::Int32),
        3 => Ok(DataType::Float32),
        other => fail(Code::Unsupported, format!("`dtype={other}` cannot run here with a `scale`")),
    }
}

pub(crate) fn grouped_matmul(cx: &mut Lowering) -> Result<Outputs> {
    let data_type = result_type(cx)?;
    cx.output_types(&[data_type]);
    if let Some(&offset) = members(cx, "offset")?.first() {
        // Without a run it may yet turn out to be a placeholder.
        cx.count(offset).and_then(|count| cx.known(count))?;
        return fail(Code::Unsupported, "the input `offset` is not supported");
    }
    cx.supported_int("group_type", -1..=0)?;
    let is_joined = cx.int_within("split_item", 0..=3)? >= 2;
    let (weights, is_stacked) = weights(cx)?;
    let layers = layers(cx, weights.len(), is_stacked)?;
    let (parts, rows) = rows_of_groups(cx, weights.len())?;
    cx.require_equal(parts.len(), weights.len(), "`x` needs one group for each `weight`")?;
    if let Some((port, by_row)) = operand(cx, "per_token_scale")? {
        cx.require_lengths(by_row, std::slice::from_ref(&rows), port)?;
        if members(cx, "scale")?.is_empty() {
            cx.require_absent(&[port])?;
        }
    }

    let mut ys = Vec::new();
    for (((mut x, span), weight), layer) in parts.into_iter().zip(weights).zip(layers) {
        let mut weight = flipped(cx, weight, "transpose_weight")?;
        if [cx.rank(x)?, cx.rank(weight)?] == [2, 2] {
            [x, weight] = groups::unless_idle(cx, "weight", [x, weight])?;
        }
        let y = layer.of_rows(cx, &span)?.apply(cx, ("x", x), weight)?;
        let y = activated(cx, y)?;
        ys.push(converted(cx, y, data_type)?);
    }
    Ok(if is_joined { groups::joined(cx, &ys, &rows)?.into() } else { ys.into() })
}
