//! Moves a convolution that only mixes channels to where its image is smallest.
//!
//! It commutes with any linear map that treats each channel alike.

use ge_prim::{Dim, Prim, Reduction, Type, ValueId};

use super::analysis::Analysis;
use super::raise::Replacement;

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
