//! Matrix routines and special functions.

use std::sync::Mutex;

use bytemuck::{cast_slice, cast_slice_mut};
use ge_ir::Result;
use ge_kernels::gemm::{Matrix, batched_typed};
use ge_kernels::{ElementType, pool};
use ge_numerics::{Block, Machine, Matrices, MatrixRoutine, SpecialFunction};
use ge_prim::Value;
use smallvec::SmallVec;

use crate::lock;
use crate::plan::schedule::Scheduler;
use crate::plan::view::View;

/// About how long one task takes.
const TASK_NANOS: usize = 50_000;

struct Kernels;

impl Machine for Kernels {
    fn multiply(&self, a: Block, b: Block, product: &mut [f64]) {
        let [a, b] = [a, b].map(|Block { data, rows, cols, row_stride, col_stride, .. }| Matrix {
            data: cast_slice(data),
            rows,
            cols,
            row_stride,
            col_stride,
        });
        batched_typed(ElementType::F64, &[], a, b, cast_slice_mut(product));
    }

    fn for_chunks(
        &self,
        data: &mut [f64],
        chunk: usize,
        nanos: usize,
        task: &(dyn Fn(&mut [f64]) + Sync),
    ) {
        pool::for_chunks(data, chunk, nanos, |_, chunk| task(chunk));
    }
}

fn dense_operands(s: &mut Scheduler, value: &Value) -> Result<Vec<View>> {
    value.operands.iter().map(|&operand| s.dense(operand)).collect()
}

/// The threads share the matrices, or the products of a single one.
pub fn matrices(s: &mut Scheduler, value: &Value, routine: MatrixRoutine) -> Result<View> {
    let inputs = dense_operands(s, value)?;
    Ok(s.step(routine.name(), inputs, &value.ty, move |frame, result| {
        let operands = frame.inputs().map(|x| Matrices { numbers: x.values(), shape: x.shape });
        let operands: SmallVec<[_; 2]> = operands.collect();
        let (results, count) = (cast_slice_mut::<_, f64>(result), frame.result().shape[0]);
        let (each, [rows, cols]) = (results.len() / count, [1, 2].map(|k| operands[0].shape[k]));
        let nanos = 100 + (rows * cols + each).saturating_mul(rows.min(cols)) / 4;
        let (together, fault) = (TASK_NANOS.div_ceil(nanos), Mutex::new(Ok(())));
        pool::for_chunks(results, together * each, nanos.saturating_mul(count), |task, results| {
            let mut results = results.chunks_exact_mut(each).zip(task * together..);
            let outcome = results.try_for_each(|(y, i)| routine.apply(&Kernels, &operands, i, y));
            if outcome.is_err() {
                *lock(&fault) = outcome;
            }
        });
        lock(&fault).clone()
    }))
}

pub fn special(s: &mut Scheduler, value: &Value, function: SpecialFunction) -> Result<View> {
    let inputs = dense_operands(s, value)?;
    Ok(s.step(format!("{function:?}").to_lowercase(), inputs, &value.ty, move |frame, result| {
        let arguments: SmallVec<[&[f64]; 3]> = frame.inputs().map(|x| x.values()).collect();
        let (results, together) = (cast_slice_mut::<_, f64>(result), TASK_NANOS / function.nanos());
        let nanos = results.len() * function.nanos();
        pool::for_chunks(results, together, nanos, |task, results| {
            let own: SmallVec<[_; 3]> = arguments.iter().map(|x| &x[task * together..]).collect();
            function.apply(&own, results);
        });
        Ok(())
    }))
}
