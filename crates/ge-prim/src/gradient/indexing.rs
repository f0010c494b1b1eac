//! The derivatives of gathers and scatters.

use ge_ir::DataType;

use super::sweep::Forward;
use crate::Scalar::{Eq, Sub};
use crate::{Dim, Lowering, Prim, Reduction, Result, ValueId};

/// Zeros like `x`, with each of `updates` added at its position.
pub(super) fn scattered(
    cx: &mut Lowering,
    x: ValueId,
    axis: usize,
    positions: ValueId,
    updates: ValueId,
) -> Result<ValueId> {
    let wide = cx.widen(updates)?;
    let zeros = cx.full(0.0, cx.data_type(wide), &cx.shape(x)?)?;
    let sums = cx.emit(Prim::Scatter(axis, Some(Reduction::Sum)), &[zeros, positions, wide])?;
    cx.cast(sums, cx.data_type(updates))
}

pub(super) fn gather(cx: &mut Lowering, axis: usize, f: &Forward, g: ValueId) -> Result<ValueId> {
    let (x, positions) = (f.operands[0], f.operands[1]);
    let (mut shape, mut line) = (cx.shape(x)?, vec![Dim::ONE; cx.rank(x)?]);
    shape[axis] = cx.count(positions)?;
    line[axis] = shape[axis].clone();
    let (positions, updates) = (cx.reshape(positions, &line)?, cx.reshape(g, &shape)?);
    scattered(cx, x, axis, positions, updates)
}

/// The positions of one scatter, to send other tensors the same way or back.
struct Route {
    axis: usize,
    positions: ValueId,
    shape: Vec<Dim>,
}

impl Route {
    fn send(
        &self,
        cx: &mut Lowering,
        how: Option<Reduction>,
        data: ValueId,
        updates: ValueId,
    ) -> Result<ValueId> {
        let updates = cx.broadcast(updates, &self.shape)?;
        cx.emit(Prim::Scatter(self.axis, how), &[data, self.positions, updates])
    }

    fn fetch(&self, cx: &mut Lowering, data: ValueId) -> Result<ValueId> {
        let positions = cx.broadcast(self.positions, &self.shape)?;
        cx.emit(Prim::GatherElements(self.axis), &[data, positions])
    }

    /// For each element of the data, how many of its flag and its updates' flags are set.
    fn count(&self, cx: &mut Lowering, [own, sent]: [ValueId; 2]) -> Result<ValueId> {
        let (own, sent) = (cx.cast(own, DataType::Int32)?, cx.cast(sent, DataType::Int32)?);
        self.send(cx, Some(Reduction::Sum), own, sent)
    }
}

pub(super) fn scatter(
    cx: &mut Lowering,
    axis: usize,
    how: Option<Reduction>,
    f: &Forward,
    g: ValueId,
    k: usize,
) -> Result<ValueId> {
    let (data, updates) = (f.operands[0], f.operands[2]);
    let route = Route { axis, positions: f.operands[1], shape: cx.shape(updates)? };
    let fetched = |cx: &mut Lowering, x| if k == 0 { Ok(x) } else { route.fetch(cx, x) };
    match how {
        Some(Reduction::Sum) => fetched(cx, g),
        None if k == 0 => {
            let zero = cx.scalar_like(0.0, g)?;
            route.send(cx, None, g, zero)
        }
        None => {
            let g = route.fetch(cx, g)?;
            if route.shape[axis].is_one() { Ok(g) } else { of_last_writes(cx, &route, data, g) }
        }
        Some(Reduction::Max | Reduction::Min) => {
            let reached = route.fetch(cx, f.y)?;
            let wins = [cx.map(Eq, [data, f.y])?, cx.map(Eq, [updates, reached])?];
            let winners = route.count(cx, wins)?;
            let winners = cx.cast(winners, cx.data_type(g))?;
            let share = cx.div(g, winners)?;
            let share = fetched(cx, share)?;
            cx.keep_if(wins[k / 2], share)
        }
        Some(Reduction::Prod) => {
            let is_zero = [cx.map_with(Eq, data, 0.0)?, cx.map_with(Eq, updates, 0.0)?];
            let factors =
                [cx.replace(is_zero[0], 1.0, data)?, cx.replace(is_zero[1], 1.0, updates)?];
            let (product, zeros) =
                (route.send(cx, how, factors[0], factors[1])?, route.count(cx, is_zero)?);
            let weighted = cx.mul(g, product)?;
            let (weighted, zeros) = (fetched(cx, weighted)?, fetched(cx, zeros)?);
            let own_zero = cx.cast(is_zero[k / 2], DataType::Int32)?;
            let other_zeros = cx.map(Sub, [zeros, own_zero])?;
            let (is_live, slope) =
                (cx.map_with(Eq, other_zeros, 0.0)?, cx.div(weighted, factors[k / 2])?);
            cx.keep_if(is_live, slope)
        }
    }
}

/// `g` for the updates that no later one overwrites.
fn of_last_writes(cx: &mut Lowering, route: &Route, data: ValueId, g: ValueId) -> Result<ValueId> {
    // Along an axis that the positions are broadcast over, every line has the same writers.
    let (mut lines, mut shape) = (cx.shape(route.positions)?, cx.shape(data)?);
    lines[route.axis] = route.shape[route.axis].clone();
    for axis in (0..shape.len()).filter(|&axis| axis != route.axis) {
        shape[axis] = lines[axis].clone();
    }
    let (turns, route) = (cx.counter(g, route.axis)?, Route { shape: lines, ..*route });
    let nobody = cx.full(-1.0, DataType::Int64, &shape)?;
    let writers = route.send(cx, None, nobody, turns)?;
    let last = route.fetch(cx, writers)?;
    let is_last = cx.map(Eq, [last, turns])?;
    cx.keep_if(is_last, g)
}
