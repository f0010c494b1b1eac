//! Indices that were expanded to the data's shape, as PyTorch's `gather` and `scatter` need them,
//! are used as they were before.

use ge_prim::{Dim, Prim, Type, Value, ValueId};

use super::Rewriter;

/// The operand of a broadcast, at the broadcast's rank.
fn unexpanded(rw: &mut Rewriter, value: ValueId) -> Option<ValueId> {
    let Prim::Broadcast(full) = &rw[value].prim else { return None };
    let source = rw[value].operands[0];
    let own = rw[source].shape();
    let shape = [&vec![Dim::ONE; full.len() - own.len()], own].concat();
    // An empty axis would hide an index that is out of range.
    let keeps_all = |(own, full): (&Dim, &Dim)| own == full || full.fixed().is_some_and(|n| n > 0);
    shape.iter().zip(full).all(keeps_all).then(|| rw.reshape(source, &shape))
}

pub(super) fn index_first(rw: &mut Rewriter, value: &Value) -> Option<ValueId> {
    let Prim::Index { .. } = value.prim else { return None };
    let indices = unexpanded(rw, value.operands[0])?;
    let ty = Type::new(value.data_type(), rw[indices].shape());
    let positions = rw.add(value.prim.clone(), &[indices], ty);
    Some(rw.broadcast(positions, value.shape()))
}

pub(super) fn scatter_slices(rw: &mut Rewriter, value: &Value) -> Option<ValueId> {
    let (Prim::Scatter(..), &[data, positions, updates]) = (&value.prim, &value.operands[..])
    else {
        return None;
    };
    let positions = unexpanded(rw, positions)?;
    Some(rw.add(value.prim.clone(), &[data, positions, updates], value.ty.clone()))
}

/// Takes whole slices where the positions vary along the gathered axis alone.
pub(super) fn gather_slices(rw: &mut Rewriter, value: &Value) -> Option<ValueId> {
    let (&Prim::GatherElements(axis), &[data, positions]) = (&value.prim, &value.operands[..])
    else {
        return None;
    };
    let positions = unexpanded(rw, positions)?;
    let (picks, whole, taken) = (rw[positions].shape(), rw[data].shape(), value.shape());
    let is_slice = |other: usize| picks[other].is_one() && whole[other] == taken[other];
    if picks[axis] != taken[axis] || !(0..taken.len()).all(|other| other == axis || is_slice(other))
    {
        return None;
    }
    let positions = rw.reshape(positions, &taken[axis..=axis]);
    Some(rw.add(Prim::Gather(axis), &[data, positions], value.ty.clone()))
}
