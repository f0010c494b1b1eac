//! Work along axes: reductions, the positions of extremes, scans and sorts. All but the sorts keep
//! the layout that their operand has.

use std::cmp::Reverse;
use std::ops::Range;

use bytemuck::cast_slice_mut;
use ge_ir::{DataType, Result};
use ge_kernels::reduce::{ExtremeFinder, Reducer, Scanner, total_type};
use ge_kernels::{ElementType, sort};
use ge_prim::{Dim, Reduction, Type, Value, ValueId};

use super::map::element;
use crate::plan::frame::BoundView;
use crate::plan::schedule::Scheduler;
use crate::plan::view::{View, magnitude, row_major};

/// Fewer columns than this do not fill the vectors of a search.
const FEWEST_COLUMNS: u64 = 16;

/// The kernels' name for it, and the steps'.
pub(super) fn reduction(how: Reduction) -> (ge_kernels::Reduction, &'static str) {
    match how {
        Reduction::Sum => (ge_kernels::Reduction::Sum, "sum"),
        Reduction::Prod => (ge_kernels::Reduction::Product, "product"),
        Reduction::Max => (ge_kernels::Reduction::Max, "max"),
        Reduction::Min => (ge_kernels::Reduction::Min, "min"),
    }
}

/// The length of a run of axes, and the count of the elements inside each of its positions.
fn length_and_inner(x: BoundView, run: &Range<usize>) -> [usize; 2] {
    [&x.shape[run.clone()], &x.shape[run.end..]].map(|axes| axes.iter().product())
}

/// The run that an axis is, once the axes are in `order`.
fn run_of(order: &[usize], axis: usize) -> Range<usize> {
    let place = order.iter().take_while(|&&other| other != axis).count();
    place..place + 1
}

fn with_last(order: Vec<usize>, axis: usize) -> Vec<usize> {
    order.into_iter().filter(|&other| other != axis).chain([axis]).collect()
}

/// Reduces `source`, cast to the type of `value`, one run of adjoining axes at a time.
pub fn reduce(
    s: &mut Scheduler,
    value: &Value,
    source: ValueId,
    how: Reduction,
    axes: &[usize],
) -> Result<View> {
    let mut x = s.view(source)?;
    let ((how, name), order) = (reduction(how), x.order());

    let long: Vec<usize> = (0..x.rank()).filter(|&at| !x.shape[order[at]].is_one()).collect();
    let is_reduced = |at: usize| axes.contains(&order[at]);
    let runs =
        long.chunk_by(|&a, &b| is_reduced(a) == is_reduced(b)).filter(|run| is_reduced(run[0]));
    let mut runs: Vec<Range<usize>> = runs.map(|run| run[0]..run[run.len() - 1] + 1).collect();
    // The longest goes first, which leaves the fewest totals.
    let length =
        |run: &Range<usize>| order[run.clone()].iter().map(|&axis| &x.shape[axis]).product();
    runs.sort_by_key(|run| Reverse(magnitude(&length(run))));
    runs.resize(runs.len().max(1), 0..0);
    let total = match total_type(how, element(value.data_type())) {
        ElementType::F64 => DataType::Float64,
        ElementType::F32 => DataType::Float32,
        _ => value.data_type(),
    };
    for (number, run) in runs.iter().cloned().enumerate() {
        let computed = if number == 0 { value.data_type() } else { total };
        let result = if number + 1 == runs.len() { value.data_type() } else { total };
        let reducer = Reducer::new(how, [x.data_type, computed, result].map(element));
        let mut shape = x.shape.clone();
        order[run.clone()].iter().for_each(|&axis| shape[axis] = Dim::ONE);
        let (inputs, ty) = (vec![x.transpose(&order)], Type::new(result, shape));
        x = s.step_in(&order, format!("reduce {name}"), inputs, &ty, move |frame, result| {
            let x = frame.input(0);
            reducer.run(&x.stream(), length_and_inner(x, &run), result);
            Ok(())
        });
    }
    Ok(x)
}

pub fn extreme_position(
    s: &mut Scheduler,
    value: &Value,
    axis: usize,
    largest: bool,
    last: bool,
) -> Result<View> {
    let mut x = s.view(value.operands[0])?;
    let mut order = x.order();
    let columns: Dim =
        order[run_of(&order, axis).end..].iter().map(|&axis| &x.shape[axis]).product();
    if magnitude(&columns) < FEWEST_COLUMNS {
        order = with_last(order, axis);
    } else {
        // Columns are read twice, in narrow bands.
        x = s.dense_in(x, &order)?;
    }
    let (finder, run) =
        (ExtremeFinder::new(element(x.data_type), largest, last), run_of(&order, axis));
    let inputs = vec![x.transpose(&order)];
    let name = if largest { "argmax" } else { "argmin" };
    Ok(s.step_in(&order, name, inputs, &value.ty, move |frame, result| {
        let x = frame.input(0);
        finder.run(&x.stream(), length_and_inner(x, &run), cast_slice_mut(result));
        Ok(())
    }))
}

pub fn scan(s: &mut Scheduler, value: &Value, how: Reduction, axis: usize) -> Result<View> {
    let x = s.view(value.operands[0])?;
    let ((how, name), order) = (reduction(how), x.order());
    let (scanner, run) = (Scanner::new(how, element(x.data_type)), run_of(&order, axis));
    let inputs = vec![x.transpose(&order)];
    Ok(s.step_in(&order, format!("scan {name}"), inputs, &value.ty, move |frame, result| {
        let x = frame.input(0);
        scanner.run(&x.stream(), length_and_inner(x, &run), result);
        Ok(())
    }))
}

pub fn arg_sort(s: &mut Scheduler, value: &Value, axis: usize, descending: bool) -> Result<View> {
    let x = s.view(value.operands[0])?;
    let (element, order) = (element(x.data_type), with_last(row_major(x.rank()), axis));
    let inputs = vec![s.dense_in(x, &order)?];
    Ok(s.step_in(&order, "argsort", inputs, &value.ty, move |frame, result| {
        let x = frame.input(0);
        sort::arg_sort(element, descending, x.values(), x.shape[axis], cast_slice_mut(result));
        Ok(())
    }))
}
