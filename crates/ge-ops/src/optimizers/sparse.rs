//! Steps for some rows of the state, at a cost in proportion to those rows.
//!
//! A row that is listed twice takes two steps, one after the other, which no formula can express in
//! one pass. So the rows are gathered, stepped in order by a procedure, and scattered back.

use ge_ir::{DataType, Diagnostic, Element, Tensor, TypeSet, try_filled};
use ge_prim::{Lowering, Outputs, Prim, Result, Type};
use rustc_hash::FxHashMap;

use super::methods::{Method, Real};
use super::state::State;
use crate::arguments::typed_input;
use crate::checks::Checks;
use crate::procedure::Procedures;

pub(super) fn sparse<M: Method<S, H>, const S: usize, const H: usize>(
    cx: &mut Lowering,
    method: M,
) -> Result<Outputs> {
    cx.ranked_input("var", 1..)?;
    let (state, indices) =
        (State::read(cx, M::STATE)?, typed_input(cx, "indices", TypeSet::INTEGERS)?);
    let ([count], mut shape) = (cx.dims(indices, "indices")?, cx.shape(state.values[0])?);
    let rows = std::mem::replace(&mut shape[0], count);
    let positions = cx.positions(indices, rows, false)?;
    let mut operands = vec![positions, state.gradient(cx, "grad", &shape)?];
    for value in state.values {
        let picked = cx.emit(Prim::Gather(0), &[value, positions])?;
        operands.push(state.widened(cx, picked)?);
    }
    let results = vec![Type::new(cx.data_type(operands[1]), &shape[..]).into(); S];
    operands.extend(state.settings(cx, &M::SETTINGS)?);
    let stepped = cx.procedure(&operands, results, move |given| match given[1].data_type() {
        DataType::Float64 => step_rows::<f64, S, H>(method, given),
        _ => step_rows::<f32, S, H>(method, given),
    })?;

    let (column, mut next) = (cx.along(positions, 0, shape.len())?, state.values);
    for (whole, rows) in next.iter_mut().zip(stepped) {
        let rows = cx.cast(rows, cx.data_type(*whole))?;
        *whole = cx.emit(Prim::Scatter(0, None), &[*whole, column, rows])?;
    }
    Ok(state.replaced_by(cx, next))
}

/// Takes the positions, the gradient, the gathered state and the settings. A row goes on from the
/// last one that had its position, so the last of them, which a scatter keeps, has had every step.
fn step_rows<T: Real + Element, const S: usize, const H: usize>(
    method: impl Method<S, H>,
    given: &[Tensor],
) -> ge_ir::Result<Vec<Tensor>> {
    let (positions, grads) = (given[0].words::<i64>(), given[1].words::<T>());
    let Some(&filler) = grads.first() else { return Ok(given[2..2 + S].to_vec()) };
    let width = grads.len() / positions.len();
    let settings: [T; H] = std::array::from_fn(|k| given[2 + S + k].words::<T>()[0]);
    let gathered: [_; S] = std::array::from_fn(|k| given[2 + k].words::<T>());
    let gathered = gathered.each_ref().map(|rows| &rows[..]);
    let mut stepped: [Vec<T>; S] = std::array::from_fn(|_| Vec::new());
    for rows in &mut stepped {
        *rows = try_filled(filler, grads.len())?;
    }
    let mut latest = FxHashMap::default();
    let refused = |_| Diagnostic::out_of_memory(positions.len() * size_of::<(i64, usize)>());
    latest.try_reserve(positions.len()).map_err(refused)?;
    for (&position, start) in positions.iter().zip((0..).step_by(width)) {
        let (earlier, row) = (latest.insert(position, start), start..start + width);
        for (rows, gathered) in stepped.iter_mut().zip(gathered) {
            match earlier {
                Some(earlier) => rows.copy_within(earlier..earlier + width, start),
                None => rows[row.clone()].copy_from_slice(&gathered[row.clone()]),
            }
        }
        let mut state = stepped.each_mut().map(|rows| &mut rows[row.clone()]);
        for (at, &grad) in grads[row].iter().enumerate() {
            let next = method.step(std::array::from_fn(|k| state[k][at]), grad, settings);
            state.iter_mut().zip(next).for_each(|(row, value)| row[at] = value);
        }
    }
    stepped.into_iter().map(|rows| Tensor::new(given[1].shape(), rows)).collect()
}
