//! Each token's choice of experts.

use ge_ir::DataType::{Bool, Float32, Int32};
use ge_ir::TypeSet;
use ge_prim::{Algorithm, Dim, Lowering, Outputs, Prim, Reduction, Result, Scalar, ValueId};

use crate::checks::Checks;
use crate::idioms::Idioms;
use crate::layout::STEPS;

/// The positions of the `count` largest on the last axis, largest first, and their values.
fn best(cx: &mut Lowering, x: ValueId, count: usize) -> Result<[ValueId; 2]> {
    let axis = cx.rank(x)? - 1;
    let top = Algorithm::TopK { axis, count: count.into(), descending: true };
    let positions = cx.emit(Prim::Algorithm(top), &[x])?;
    Ok([positions, cx.emit(Prim::GatherElements(axis), &[x, positions])?])
}

/// An attribute that says how many of `among` are chosen.
fn choices(cx: &mut Lowering, name: &str, among: &Dim) -> Result<usize> {
    let count = cx.int_within(name, STEPS)?;
    cx.require_at_most(count, among, &format!("`{name}` is more than there are to choose from"))?;
    Ok(count)
}

pub(super) fn top_of_softmax(cx: &mut Lowering) -> Result<Outputs> {
    cx.require_defaults(&["renorm", "output_softmax"])?;
    let x = cx.ranked_input("x", 1..)?;
    cx.output_types(&[cx.data_type(x), Int32]);
    let (wide, mut tokens) = (cx.widen(x)?, cx.shape(x)?);
    let experts = tokens.remove(tokens.len() - 1);
    let (k, shares) = (choices(cx, "k", &experts)?, cx.softmax(wide, &[tokens.len()])?);
    let [mut chosen, weights] = best(cx, shares, k)?;
    if let Some(finished) = cx.optional_input("finished")? {
        cx.require_type(finished, TypeSet::BOOL, "finished")?;
        cx.require_lengths(finished, &tokens, "finished")?;
        let (finished, none) = (cx.unsqueeze(finished, tokens.len())?, cx.index_scalar(experts)?);
        chosen = cx.select(finished, none, chosen)?;
    }
    let count: Dim = tokens.iter().product();
    let pairs = cx.iota(&count * k)?;
    let by_choice = cx.reshape(pairs, &[k.into(), count])?;
    let by_token = cx.swap_last_axes(by_choice)?;
    let rows = cx.reshape(by_token, &cx.shape(weights)?)?;
    Ok([cx.cast(weights, cx.data_type(x))?, cx.cast(chosen, Int32)?, cx.cast(rows, Int32)?].into())
}

/// The scores with minus infinity outside the best groups, and how many experts those hold.
fn within_best_groups(cx: &mut Lowering, scores: ValueId) -> Result<(ValueId, Dim)> {
    let ([tokens, experts], groups) = (cx.dims(scores, "x")?, cx.int_within("group_count", STEPS)?);
    let members = cx.require_multiple(&experts, groups, "`group_count` must divide the experts")?;
    let kept = choices(cx, "k_group", &groups.into())?;
    let leaders = 1 + cx.supported_int("group_select_mode", 0..=1)? as usize;
    if kept == groups {
        return Ok((scores, experts));
    }
    cx.require_at_least(&members, leaders, "`group_select_mode` needs more experts in a group")?;
    let by_group = cx.reshape(scores, &[tokens.clone(), groups.into(), members.clone()])?;
    let [_, leading] = best(cx, by_group, leaders)?;
    let strengths = cx.reduce(Reduction::Sum, leading, &[2])?;
    let strengths = cx.squeeze(strengths, &[2])?;
    let [chosen, _] = best(cx, strengths, kept)?;
    let no = cx.full(0.0, Bool, &cx.shape(strengths)?)?;
    let yes = cx.full(1.0, Bool, &cx.shape(chosen)?)?;
    let is_kept = cx.emit(Prim::Scatter(1, None), &[no, chosen, yes])?;
    let is_kept = cx.unsqueeze(is_kept, 2)?;
    let open = cx.select_or(is_kept, by_group, f64::NEG_INFINITY)?;
    Ok((cx.reshape(open, &[tokens, experts])?, members * kept))
}

pub(super) fn top_of_best_groups(cx: &mut Lowering) -> Result<Outputs> {
    let x = cx.ranked_input("x", 2..=2)?;
    cx.output_types(&[cx.data_type(x), Int32, Float32]);
    let (wide, is_sigmoid) = (cx.widen(x)?, cx.supported_int("norm_type", 0..=1)? == 1);
    let shares =
        if is_sigmoid { cx.map(Scalar::Sigmoid, [wide])? } else { cx.softmax(wide, &[1])? };
    let mut scores = shares;
    if let Some(bias) = cx.optional_input("bias")? {
        let bias = cx.float_like(bias, "bias", wide)?;
        let bias = cx.per_channel(bias, "bias", wide, 1)?;
        scores = cx.add(shares, bias)?;
    }
    let (scores, open) = within_best_groups(cx, scores)?;
    let k = choices(cx, "k", &open)?;
    let [chosen, _] = best(cx, scores, k)?;
    let mut weights = cx.emit(Prim::GatherElements(1), &[shares, chosen])?;
    if cx.supported_int("renorm", 0..=1)? == 1 || is_sigmoid {
        let total = cx.reduce(Reduction::Sum, weights, &[1])?;
        let total = cx.map_with(Scalar::Add, total, cx.attr("eps")?)?;
        weights = cx.div(weights, total)?;
    }
    let y = cx.map_with(Scalar::Mul, weights, cx.attr("routed_scaling_factor")?)?;
    Ok([cx.cast(y, cx.data_type(x))?, cx.cast(chosen, Int32)?, cx.cast(shares, Float32)?].into())
}
