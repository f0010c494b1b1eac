//! `softmax(scale * q k + masks) v`, through the reshapes that merge heads or share them.

use ge_ir::DataType;
use ge_prim::{Attention, Composite, Dim, Hiding, Prim, Scalar, Type, ValueId};

use super::{Replacement, scaled};
use crate::plan::analysis::Analysis;
use crate::plan::select::covered;
use crate::plan::simplify::Rewriter;
use crate::plan::view::matrix_transpose;

/// How many values may lie between the first product and the softmax.
const DEPTH: usize = 8;

struct Scores {
    q: ValueId,
    /// Depth by keys.
    k: ValueId,
    scale: f64,
    /// The `MatMul`.
    product: ValueId,
    terms: Vec<Mask>,
    /// The conditions, each with the value that it has where a score stays.
    conditions: Vec<(Mask, bool)>,
    hiding: Option<Hiding>,
    /// The last value that a mask gives, or else the product.
    masked: ValueId,
}

#[derive(Clone, Copy)]
struct Mask {
    value: ValueId,
    /// The scores that it broadcasts to.
    scores: ValueId,
}

pub(super) fn recognise<'a>(graph: &Analysis<'a>, root: ValueId) -> Option<Replacement<'a>> {
    let [left, v] = graph.operands(root, &Prim::MatMul)?;
    let (x, zero_if_nan) = weights(graph, left)?;
    let missed = |reason| graph.missed("attention", root, reason);
    let Some(scores) = scores(graph, x, DEPTH) else {
        return missed("the scores are not a scaled and masked product");
    };
    if batch(graph, left) != batch(graph, root) {
        return missed("the weights are shared among several values");
    }
    let masks = scores.terms.iter().copied().chain(scores.conditions.iter().map(|mask| mask.0));
    let masks = masks.map(|mask| mask.value);
    if covered(graph, root, &masks.chain([scores.q, scores.k, v]).collect::<Vec<_>>()).is_err() {
        return missed("the scores or the weights are also used elsewhere");
    }
    let grouped = grouped(graph, scores.k, v).filter(|_| {
        [scores.k, scores.product, v, scores.masked]
            .iter()
            .all(|&x| batch(graph, x) == batch(graph, root))
    });
    let heads = batch(graph, grouped.map_or(scores.masked, |[k, _]| k));
    let ([of_product, of_root], program) =
        ([scores.product, root].map(|x| batch(graph, x)), graph.program);
    let shape = graph.shape(root);
    Some(Box::new(move |rw, moved| {
        let new = |x: ValueId| moved[x.index()];
        let mut operands = vec![spread(rw, new(scores.q), of_product, heads)];
        operands.extend(grouped.map_or_else(
            || {
                let k = spread(rw, new(scores.k), of_product, heads);
                let swapped = matrix_transpose(rw[k].shape().len()).expect("there are two axes");
                [rw.transpose(k, &swapped), spread(rw, new(v), of_root, heads)]
            },
            |parts| parts.map(new),
        ));
        let spread_mask = |rw: &mut Rewriter, Mask { value, scores }| {
            let full = program[scores].shape();
            spread_mask(rw, new(value), &full[..full.len() - 2], heads)
        };
        let terms: Vec<_> = scores.terms.iter().map(|&term| spread_mask(rw, term)).collect();
        let flags = scores.conditions.iter().map(|&(condition, stays)| {
            let condition = spread_mask(rw, condition);
            if stays { condition } else { rw.map(Scalar::Not, &[condition]) }
        });
        for (parts, how) in [(terms, Scalar::Add), (flags.collect(), Scalar::And)] {
            operands.extend(parts.into_iter().reduce(|all, next| rw.map(how, &[all, next])));
        }
        let Scores { scale, hiding, ref terms, .. } = scores;
        let attention =
            Attention { scale: scale.into(), has_bias: !terms.is_empty(), hiding, zero_if_nan };
        let ty = Type::new(DataType::Float32, [heads, &shape[shape.len() - 2..]].concat());
        let result = rw.add(Composite::Attention(attention).into(), &operands, ty);
        rw.reshape(result, shape)
    }))
}

/// Matrices that broadcast to the leading axes `from`, as ones that broadcast to `heads`.
fn spread(rw: &mut Rewriter, x: ValueId, from: &[Dim], heads: &[Dim]) -> ValueId {
    if from == heads {
        return x;
    }
    let sides = rw[x].shape()[rw[x].shape().len() - 2..].to_vec();
    let whole = rw.broadcast(x, &[from, &sides].concat());
    rw.reshape(whole, &[heads, &sides].concat())
}

/// As [`spread`], but a mask that varies only along the axes which both end with stays small.
fn spread_mask(rw: &mut Rewriter, mask: ValueId, from: &[Dim], heads: &[Dim]) -> ValueId {
    let shape = rw[mask].shape().to_vec();
    let shared = from.iter().rev().zip(heads.iter().rev()).take_while(|(a, b)| a == b).count();
    let (lead, rest) = shape.split_at(shape.len().saturating_sub(shared + 2));
    match lead {
        [] => mask,
        _ if lead.iter().all(Dim::is_one) => rw.reshape(mask, rest),
        _ => spread(rw, mask, from, heads),
    }
}

/// The scores of a softmax over the last axis, and whether its NaNs are replaced by zeros, which
/// PyTorch does for the queries that see no key.
fn weights(graph: &Analysis, value: ValueId) -> Option<(ValueId, bool)> {
    let value = graph.reshaped(value, 2).unwrap_or(value);
    let guarded = graph.operands(value, &Prim::Map(Scalar::Select)).filter(|&[is_nan, zero, x]| {
        graph.binary(is_nan, Scalar::Ne) == Some([x, x]) && graph.number(zero) == Some(0.0)
    });
    let softmax = Composite::Softmax { axes: vec![graph.shape(value).len() - 1], log: false };
    let [x] = graph.operands(guarded.map_or(value, |[.., x]| x), &softmax.into())?;
    (graph.shape(x) == graph.shape(value)).then_some((x, guarded.is_some()))
}

/// Sees through the reshape that follows the broadcast of shared heads, which would copy them.
fn grouped(graph: &Analysis, k: ValueId, v: ValueId) -> Option<[ValueId; 2]> {
    let merged = graph.transposed(k)?;
    let parts = [graph.reshaped(merged, 2)?, graph.reshaped(v, 2)?];
    let private = [k, merged, v].iter().all(|&x| graph.uses(x) == 1 && !graph.is_constant(x));
    (private && batch(graph, parts[0]) == batch(graph, parts[1])).then_some(parts)
}

fn batch<'a>(graph: &Analysis<'a>, value: ValueId) -> &'a [Dim] {
    &graph.shape(value)[..graph.shape(value).len() - 2]
}

fn scores(graph: &Analysis, value: ValueId, depth: usize) -> Option<Scores> {
    if let Some([q, k]) = graph.operands(value, &Prim::MatMul) {
        let unscaled = |x| scaled(graph, x).filter(|_| graph.uses(x) == 1).unwrap_or((x, 1.0));
        let ((q, of_q), (k, of_k), (terms, conditions)) =
            (unscaled(q), unscaled(k), Default::default());
        let scale = of_q * of_k;
        let scores =
            Scores { q, k, scale, product: value, terms, conditions, hiding: None, masked: value };
        return (scale as f32).is_normal().then_some(scores);
    }
    let inner = |x| scores(graph, x, depth.checked_sub(1)?);
    let is_plain = |scores: &Scores| scores.terms.is_empty() && scores.hiding.is_none();
    if let Some(x) = graph.reshaped(value, 2) {
        return inner(x);
    }
    if let Some((x, factor)) = scaled(graph, value) {
        let scores = inner(x).filter(is_plain)?;
        return Some(Scores { scale: scores.scale * factor, ..scores })
            .filter(|s| (s.scale as f32).is_normal());
    }
    let unmasked = |x| {
        let scores = (graph.shape(x) == graph.shape(value)).then(|| inner(x))??;
        Some(Scores { masked: value, ..scores })
    };
    // All that is added must come before all that hides, or after it.
    if let Some([condition, yes, no]) = graph.operands(value, &Prim::Map(Scalar::Select)) {
        let stays = graph.number(no).is_some();
        let (x, filler) = if stays { (yes, no) } else { (no, yes) };
        let (filler, mut scores) = (graph.number(filler)?.into(), unmasked(x)?);
        let hiding = Hiding { filler, before_bias: scores.terms.is_empty() };
        scores.conditions.push((Mask { value: condition, scores: value }, stays));
        return (*scores.hiding.get_or_insert(hiding) == hiding).then_some(scores);
    }
    graph.either(value, Scalar::Add).find_map(|[x, term]| {
        let mut scores =
            unmasked(x).filter(|s| s.hiding.is_none_or(|hiding| hiding.before_bias))?;
        scores.terms.push(Mask { value: term, scores: value });
        Some(scores)
    })
}
