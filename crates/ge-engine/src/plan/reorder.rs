//! Moves a convolution that only mixes channels to where its image is smallest.
//!
//! It commutes with any linear map that treats each channel alike.

use ge_prim::{Algorithm, Dim, Mapping, Prim, Reduction, Scalar, Span, Type, ValueId};

use super::analysis::Analysis;
use super::raise::Replacement;
use super::simplify::Rewriter;

/// With fewer channels than this, a convolution costs less than the pass that moving it adds.
const LEAST_CHANNELS: i64 = 64;

/// The image and the weights of a 1 x 1 convolution with no stride, padding or groups.
fn pointwise(graph: &Analysis, value: ValueId) -> Option<[ValueId; 2]> {
    let (Prim::Conv { window, groups: 1 }, &[x, weights]) =
        (&graph[value].prim, &graph[value].operands[..])
    else {
        return None;
    };
    let is_pointwise = graph.shape(weights)[2..].iter().all(Dim::is_one)
        && window.strides.iter().all(|&stride| stride == 1)
        && window.pads.iter().flatten().all(|pad| *pad == Dim::ZERO);
    is_pointwise.then_some([x, weights])
}

fn with_channels(ty: &Type, channels: &Dim) -> Type {
    let mut shape = ty.shape.as_deref().unwrap_or_default().to_vec();
    shape[1] = channels.clone();
    Type::new(ty.data_type, shape)
}

pub(super) fn pool_first<'a>(graph: &Analysis<'a>, root: ValueId) -> Option<Replacement<'a>> {
    let pool = &graph.program[root];
    let Prim::Pool { reduction: Reduction::Sum, window, .. } = &pool.prim else { return None };
    let [x, weights] = pointwise(graph, pool.operands[0])?;
    if graph.uses(pool.operands[0]) > 1 || window.strides.iter().all(|&stride| stride == 1) {
        return None;
    }
    let conv = &graph.program[pool.operands[0]];
    let ty = with_channels(&pool.ty, &graph.shape(x)[1]);
    Some(Box::new(move |rw, moved| {
        let pooled = rw.add(pool.prim.clone(), &[moved[x.index()]], ty.clone());
        rw.add(conv.prim.clone(), &[pooled, moved[weights.index()]], pool.ty.clone())
    }))
}

/// The operand of a resampling that has one reader, and at least doubles the number of pixels.
fn enlarged(graph: &Analysis, value: ValueId) -> Option<ValueId> {
    let Prim::Algorithm(Algorithm::Resample(how)) = &graph[value].prim else { return None };
    let x = graph[value].operands[0];
    let pixels = |image: ValueId| {
        let count: Dim = graph.shape(image)[2..].iter().product();
        count.fixed().or_else(|| Some(count.eval(graph.program.symbols.hints()?)))
    };
    // A crop fills in a number, which is not linear.
    let is_linear =
        how.stretches.iter().all(|it| it.axis > 1 && !matches!(it.mapping, Mapping::Crop(..)));
    let repays = graph.shape(x)[1].fixed()? >= LEAST_CHANNELS && pixels(value)? / 2 >= pixels(x)?;
    (is_linear && repays && graph.uses(value) == 1).then_some(x)
}

/// Some channels of an image.
struct Part {
    value: ValueId,
    channels: Span,
    /// What they were enlarged from.
    source: Option<ValueId>,
}

/// Mixes the channels of images before they are enlarged, and sums the results where they were
/// joined, as in the head of a feature pyramid.
pub(super) fn resample_last<'a>(graph: &Analysis<'a>, root: ValueId) -> Option<Replacement<'a>> {
    let (program, [x, weights]) = (graph.program, pointwise(graph, root)?);
    let is_joined = graph[x].prim == Prim::Concat(1) && graph.uses(x) == 1;
    let (mut parts, mut start) = (Vec::new(), Dim::ZERO);
    for &value in if is_joined { &graph[x].operands[..] } else { std::slice::from_ref(&x) } {
        let channels = Span::new(&start, &graph.shape(value)[1]);
        start = start + &channels.length;
        parts.push(Part { value, channels, source: enlarged(graph, value) });
    }
    if !graph.is_constant(weights) || parts.iter().all(|part| part.source.is_none()) {
        return None;
    }
    let conv = &program[root];
    Some(Box::new(move |rw, moved| {
        let mix = |rw: &mut Rewriter, image: ValueId, filter: ValueId| {
            let ty = with_channels(&rw[image].ty, &conv.shape()[1]);
            rw.add(conv.prim.clone(), &[image, filter], ty)
        };
        let (mut terms, mut images, mut filters) = (Vec::new(), Vec::new(), Vec::new());
        for Part { value, channels, source } in &parts {
            let filter = channels_of(rw, moved[weights.index()], channels);
            if let Some(source) = source {
                let mixed = mix(rw, moved[source.index()], filter);
                terms.push(rw.add(program[*value].prim.clone(), &[mixed], conv.ty.clone()));
            } else {
                images.push(moved[value.index()]);
                filters.push(filter);
            }
        }
        let sum = terms.into_iter().reduce(|sum, term| rw.map(Scalar::Add, &[sum, term]));
        let sum = sum.expect("a part was enlarged");
        if images.is_empty() {
            return sum;
        }
        let (image, filter) = (joined(rw, &images), joined(rw, &filters));
        let rest = mix(rw, image, filter);
        rw.map(Scalar::Add, &[rest, sum])
    }))
}

fn channels_of(rw: &mut Rewriter, x: ValueId, channels: &Span) -> ValueId {
    let mut spans: Vec<Span> = rw[x].shape().iter().map(|dim| Span::new(0, dim)).collect();
    spans[1] = channels.clone();
    let ty = with_channels(&rw[x].ty, &channels.length);
    rw.add(Prim::Slice(spans), &[x], ty)
}

fn joined(rw: &mut Rewriter, parts: &[ValueId]) -> ValueId {
    let channels = parts.iter().fold(Dim::ZERO, |sum, &part| sum + &rw[part].shape()[1]);
    let ty = with_channels(&rw[parts[0]].ty, &channels);
    rw.add(Prim::Concat(1), parts, ty)
}
