//! Softmax, its logarithm, and layer and RMS norms, over any axes.

use ge_prim::{Composite, Dim, Norm, Prim, Reduction, Scalar, ValueId};

use super::{Replacement, by, scaled};
use crate::plan::analysis::Analysis;

/// The operand and the axes of a reduction.
fn reduced<'a>(
    graph: &'a Analysis,
    value: ValueId,
    wanted: Reduction,
) -> Option<(ValueId, &'a [usize])> {
    match &graph[value].prim {
        Prim::Reduce(how, axes) if *how == wanted => Some((graph[value].operands[0], axes)),
        _ => None,
    }
}

/// `x` and the axes of `sum(exp(x - max(x)))`, given that `x - max(x)` is `shifted`.
fn total_weight<'a>(
    graph: &'a Analysis,
    total: ValueId,
    shifted: ValueId,
) -> Option<(ValueId, &'a [usize])> {
    let (weights, axes) = reduced(graph, total, Reduction::Sum)?;
    let [x, peak] =
        graph.binary(graph.unary(weights, Scalar::Exp).filter(|&e| e == shifted)?, Scalar::Sub)?;
    reduced(graph, peak, Reduction::Max).filter(|found| *found == (x, axes))
}

/// `e / sum(e)`, where `e = exp(x - max(x))`.
pub(super) fn softmax<'a>(graph: &Analysis<'a>, root: ValueId) -> Option<Replacement<'a>> {
    let [weights, total] = graph.binary(root, Scalar::Div)?;
    let (x, axes) = total_weight(graph, total, graph.unary(weights, Scalar::Exp)?)?;
    Some(by(graph, root, Composite::Softmax { axes: axes.to_vec(), log: false }.into(), vec![x]))
}

/// `s - log(sum(exp(s)))`, where `s = x - max(x)`.
pub(super) fn log_softmax<'a>(graph: &Analysis<'a>, root: ValueId) -> Option<Replacement<'a>> {
    let [shifted, log_total] = graph.binary(root, Scalar::Sub)?;
    let (x, axes) = total_weight(graph, graph.unary(log_total, Scalar::Log)?, shifted)?;
    Some(by(graph, root, Composite::Softmax { axes: axes.to_vec(), log: true }.into(), vec![x]))
}

/// The operand and the axes of a sum that is divided by its count.
fn mean<'a>(graph: &'a Analysis, value: ValueId) -> Option<(ValueId, &'a [usize])> {
    let scaled = scaled(graph, value);
    let divided = graph.binary(value, Scalar::Div);
    let (x, axes) = reduced(
        graph,
        scaled.map(|(sum, _)| sum).or(divided.map(|[sum, _]| sum))?,
        Reduction::Sum,
    )?;
    let count: Dim = axes.iter().map(|&axis| &graph.shape(x)[axis]).product();
    let is_mean = match (scaled, count.fixed()) {
        (Some((_, factor)), Some(count)) => (factor * count as f64 - 1.0).abs() < 1e-6,
        _ => is_size(graph, divided?[1], count),
    };
    (is_mean && graph.shape(value).len() == graph.shape(x).len()).then_some((x, axes))
}

fn is_size(graph: &Analysis, mut value: ValueId, size: Dim) -> bool {
    for _ in 0..2 {
        if let Prim::Reshape(_) | Prim::Map(Scalar::Cast(_)) = graph[value].prim {
            value = graph[value].operands[0];
        }
    }
    graph[value].prim == Prim::Sizes(vec![size])
}

/// `d` and `v` of `d / sqrt(v)`, however that is written.
fn over_root(graph: &Analysis, value: ValueId) -> Option<(ValueId, ValueId)> {
    let power =
        |value, power: f64| Some(graph.with_number(value, Scalar::Pow).filter(|p| p.1 == power)?.0);
    let root = |value| graph.unary(value, Scalar::Sqrt).or_else(|| power(value, 0.5));
    let inverse_root = |value| match graph.binary(value, Scalar::Div) {
        Some([one, divisor]) if graph.number(one) == Some(1.0) => root(divisor),
        _ => power(value, -0.5),
    };
    match graph.binary(value, Scalar::Div) {
        Some([d, divisor]) => Some((d, root(divisor)?)),
        None => graph
            .either(value, Scalar::Mul)
            .find_map(|[d, factor]| Some((d, inverse_root(factor)?))),
    }
}

/// A norm and its operands.
type FoundNorm = (Norm, Vec<ValueId>);

/// `d / sqrt(mean(d * d) + epsilon)`, where `d` is `x` or `x - mean(x)`.
fn bare_norm(graph: &Analysis, root: ValueId) -> Option<FoundNorm> {
    let (d, spread) =
        over_root(graph, root).filter(|&(d, _)| graph.shape(d) == graph.shape(root))?;
    let (variance, epsilon) = graph.with_number(spread, Scalar::Add).unwrap_or((spread, 0.0));
    let (squares, axes) = mean(graph, variance)?;
    graph.binary(squares, Scalar::Mul).filter(|factors| *factors == [d, d])?;
    let centred =
        graph.binary(d, Scalar::Sub).filter(|&[x, centre]| mean(graph, centre) == Some((x, axes)));
    let norm = Norm {
        axes: axes.to_vec(),
        centred: centred.is_some(),
        epsilon: epsilon.into(),
        has_gain: false,
        has_bias: false,
    };
    Some((norm, vec![centred.map_or(d, |[x, _]| x)]))
}

/// A norm, or the gain or the bias after one that nothing else reads.
fn affine_norm(graph: &Analysis, value: ValueId, depth: usize) -> Option<FoundNorm> {
    let scalar = match &graph[value].prim {
        Prim::Composite(Composite::Norm(norm)) => {
            return Some((norm.clone(), graph[value].operands.to_vec()));
        }
        Prim::Map(scalar @ (Scalar::Mul | Scalar::Add)) if depth > 0 => *scalar,
        _ => return bare_norm(graph, value),
    };
    let shape = graph.shape(value);
    let mut orders = graph.either(value, scalar);
    bare_norm(graph, value).or_else(|| {
        orders.find_map(|[normalised, parameter]| {
            let is_private = graph.uses(normalised) == 1 && graph.shape(normalised) == shape;
            let (mut norm, mut operands) =
                is_private.then(|| affine_norm(graph, normalised, depth - 1))??;
            let is_gain = scalar == Scalar::Mul;
            let is_taken = norm.has_bias || is_gain && norm.has_gain;
            operands.push(parameter);
            (norm.has_gain, norm.has_bias) = (norm.has_gain || is_gain, !is_gain);
            // Parameters that vary along the line alone, or along one axis, are read as they are.
            let varies = |axis: &usize| {
                operands[1..].iter().any(|&x| {
                    graph
                        .shape(x)
                        .iter()
                        .rev()
                        .nth(shape.len() - 1 - axis)
                        .is_some_and(|dim| !dim.is_one())
                })
            };
            let axes: Vec<usize> = (0..shape.len()).filter(varies).collect();
            let is_small = axes.len() == 1 || axes.iter().all(|axis| norm.axes.contains(axis));
            (is_small && !is_taken).then_some((norm, operands))
        })
    })
}

pub(super) fn norm<'a>(graph: &Analysis<'a>, root: ValueId) -> Option<Replacement<'a>> {
    let Prim::Map(_) = graph[root].prim else { return None };
    let (norm, operands) = affine_norm(graph, root, 2)?;
    Some(by(graph, root, Composite::Norm(norm).into(), operands))
}

/// A bare norm of `[n, groups, ..]` between two reshapes, then a gain and a bias for each channel.
pub(super) fn group_norm<'a>(graph: &Analysis<'a>, root: ValueId) -> Option<Replacement<'a>> {
    let shape = graph.shape(root);
    let is_per_channel = |x: ValueId| {
        let mut long = graph
            .shape(x)
            .iter()
            .rev()
            .zip((0..shape.len()).rev())
            .filter(|(dim, _)| !dim.is_one());
        long.next() == Some((&shape[1], 1)) && long.next().is_none()
    };
    let split = |value, scalar| {
        let mut orders = graph.either(value, scalar).filter(|_| shape.len() > 2);
        orders.find(|&[x, parameter]| {
            graph.uses(x) == 1 && graph.shape(x) == shape && is_per_channel(parameter)
        })
    };
    let [gained, bias] = split(root, Scalar::Add)?;
    let [spread, gain] = split(gained, Scalar::Mul)?;
    let normalised = graph.reshaped(spread, 0).filter(|&x| graph.uses(x) == 1)?;
    let (Prim::Composite(Composite::Norm(norm)), &[grouped]) =
        (&graph[normalised].prim, &graph[normalised].operands[..])
    else {
        return None;
    };
    let [batch, groups, rest @ ..] = graph.shape(grouped) else { return None };
    if !norm.centred || *batch != shape[0] || !norm.axes.iter().copied().eq(2..2 + rest.len()) {
        return None;
    }
    let (channels, count) = (shape[1].fixed()?, groups.fixed()?);
    let members = channels.checked_div(count).filter(|members| members * count == channels)?.into();
    let kind = Composite::GroupNorm { groups: groups.clone(), members, epsilon: norm.epsilon };
    Some(Box::new(move |rw, moved| {
        let parts = [(grouped, shape), (gain, &shape[1..2]), (bias, &shape[1..2])];
        let operands = parts.map(|(x, shape)| rw.reshape(moved[x.index()], shape));
        rw.inline(&kind, &operands)[0]
    }))
}
