//! Reductions, one run of adjoining axes at a time.

use bytemuck::{Pod, cast_slice_mut};
use ge_ir::{DataType, Result};
use ge_kernels::reduce::{self as kernel, Reducible};
use ge_prim::{Dim, Reduction, Type, Value};

use crate::plan::frame::Operand;
use crate::plan::schedule::Scheduler;
use crate::plan::view::View;

pub fn has_kernel(data_type: DataType) -> bool {
    matches!(data_type, DataType::Float32 | DataType::Float64 | DataType::Int64)
}

pub fn reduce(s: &mut Scheduler, value: &Value, how: Reduction, axes: &[usize]) -> Result<View> {
    fn run<T: Reducible + Pod>(
        how: kernel::Reduction,
        x: Operand,
        sizes: [usize; 2],
        y: &mut [u8],
    ) {
        kernel::reduce::<T>(how, x.values(), sizes[0], sizes[1], cast_slice_mut(y));
    }
    let (how, name) = match how {
        Reduction::Sum => (kernel::Reduction::Sum, "reduce sum"),
        Reduction::Prod => (kernel::Reduction::Product, "reduce product"),
        Reduction::Max => (kernel::Reduction::Max, "reduce max"),
        Reduction::Min => (kernel::Reduction::Min, "reduce min"),
    };
    let run = match value.data_type() {
        DataType::Float32 => run::<f32>,
        DataType::Float64 => run::<f64>,
        _ => run::<i64>,
    };
    let x = s.view(value.operands[0])?;
    let order = x.order();
    let mut x = s.dense_in(x, &order)?;
    let long: Vec<usize> = order.iter().copied().filter(|&axis| !x.shape[axis].is_one()).collect();
    let mut end = 0;
    for group in long.chunk_by(|a, b| axes.contains(a) == axes.contains(b)) {
        end += group.len();
        if axes.contains(&group[0]) {
            let mut shape = x.shape.clone();
            group.iter().for_each(|&axis| shape[axis] = Dim::ONE);
            let parts = [group.to_vec(), long[end..].to_vec()];
            x = s.step_in(
                &order,
                name,
                vec![x],
                &Type::new(value.data_type(), shape),
                move |frame, y| {
                    let x = frame.input(0);
                    let count =
                        |axes: &Vec<usize>| axes.iter().map(|&axis| x.shape[axis]).product();
                    run(how, x, parts.each_ref().map(count), y);
                    Ok(())
                },
            );
        }
    }
    Ok(x)
}

/// The position of the largest or the least `f32` along an axis. NaN is both.
pub fn extreme_position(
    s: &mut Scheduler,
    value: &Value,
    axis: usize,
    largest: bool,
    last: bool,
) -> Result<View> {
    let x = s.view(value.operands[0])?;
    let order: Vec<usize> = (0..x.rank()).filter(|&other| other != axis).chain([axis]).collect();
    let inputs = vec![s.dense_in(x, &order)?];
    let (how, name) = if largest {
        (kernel::Reduction::Max, "argmax")
    } else {
        (kernel::Reduction::Min, "argmin")
    };
    Ok(s.step(name, inputs, &value.ty, move |frame, result| {
        let x = frame.input(0);
        let rows = x.values::<f32>().chunks_exact(x.shape[axis]);
        for (row, position) in rows.zip(cast_slice_mut::<_, i64>(result)) {
            let mut extreme = [0.0];
            kernel::reduce(how, row, row.len(), 1, &mut extreme);
            let is_extreme = |x: &f32| *x == extreme[0] || x.is_nan();
            let found = if last {
                row.iter().rposition(is_extreme)
            } else {
                row.iter().position(is_extreme)
            };
            *position = found.unwrap_or(0) as i64;
        }
        Ok(())
    }))
}
