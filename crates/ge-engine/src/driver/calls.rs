//! What happens between two segments: subgraphs, loops, kernels and collectives.

use std::sync::Arc;
use std::time::{Duration, Instant};

use ge_ir::{Code, DataType, Diagnostic, Result, Tensor};
use ge_prim::{Call, eval};

use super::routine::Routine;
use super::run::Run;
use crate::collective;

const POLL_INTERVAL: Duration = Duration::from_millis(50);

impl Run<'_, '_> {
    pub(super) fn call(
        &mut self,
        call: &Call,
        callees: &[Arc<Routine>],
        mut operands: Vec<Tensor>,
    ) -> Result<Vec<Tensor>> {
        match call {
            Call::Inspect => Ok(operands),
            Call::Run(_) => self.routine(&callees[0], &mut operands),
            Call::While { .. } => self.repeat_while(&callees[0], &callees[1], operands),
            Call::For { .. } => self.repeat_for(&callees[0], operands),
            &Call::Stacking { carried, whole, .. } => {
                self.repeat_stacking(&callees[0], operands, carried, whole)
            }
            Call::NonZero => Ok(vec![eval::non_zero(&operands[0])?]),
            Call::Kernel(kernel) => kernel.run(&operands),
            Call::Collective(collective) => collective::run(collective, &operands),
        }
    }

    fn repeat_while(
        &mut self,
        condition: &Routine,
        body: &Routine,
        mut carried: Vec<Tensor>,
    ) -> Result<Vec<Tensor>> {
        while truth(&self.routine(condition, &mut carried.clone())?)? {
            carried = self.pass(body, carried, 0)?;
        }
        Ok(carried)
    }

    fn repeat_for(&mut self, body: &Routine, mut range: Vec<Tensor>) -> Result<Vec<Tensor>> {
        let mut carried = range.split_off(3);
        let [start, limit, step] = [0, 1, 2].map(|i| integer(&range[i]));
        let passes = match (limit.abs_diff(start), step.unsigned_abs()) {
            (0, _) => 0,
            (_, 0) => {
                return Err(Diagnostic::new(
                    Code::BadValue,
                    "`delta` is 0, so the loop would never end",
                ));
            }
            (distance, stride) => distance.div_ceil(stride),
        };
        for pass in 0..passes {
            let counter = Tensor::scalar((start + step * pass as i128) as i64);
            carried.insert(0, eval::cast(&counter, range[0].data_type())?);
            carried = self.pass(body, carried, 1)?;
        }
        Ok(carried)
    }

    /// Runs a loop's body once. The carried values follow `counters` other arguments.
    fn pass(
        &mut self,
        body: &Routine,
        mut arguments: Vec<Tensor>,
        counters: usize,
    ) -> Result<Vec<Tensor>> {
        self.poll()?;
        let results = self.routine(body, &mut arguments)?;
        let types = |tensors: &[Tensor]| {
            tensors.iter().map(|t| t.data_type().to_string()).collect::<Vec<_>>().join(", ")
        };
        let carried = &arguments[counters..];
        if !results.iter().map(Tensor::data_type).eq(carried.iter().map(Tensor::data_type)) {
            let message = format!(
                "the loop carries ({}), but its body returns ({})",
                types(carried),
                types(&results)
            );
            return Err(Diagnostic::new(Code::BadSubgraph, message));
        }
        Ok(results)
    }

    pub(super) fn poll(&mut self) -> Result<()> {
        let Some(is_interrupted) = self.hooks.is_interrupted else { return Ok(()) };
        let now = Instant::now();
        if now - *self.last_poll.get_or_insert(now) >= POLL_INTERVAL {
            self.last_poll = Some(now);
            if is_interrupted() {
                return Err(Diagnostic::new(Code::Interrupted, "the run was interrupted"));
            }
        }
        Ok(())
    }
}

/// The value of a scalar of any integer type.
pub(super) fn integer(scalar: &Tensor) -> i128 {
    match scalar.data_type() {
        DataType::UInt64 => scalar.words::<u64>()[0].into(),
        _ => scalar.to_i64s().map_or(0, |numbers| numbers[0].into()),
    }
}

/// A scalar is true unless it is zero, and any other tensor is true if it has elements.
pub(super) fn truth(verdict: &[Tensor]) -> Result<bool> {
    match verdict {
        [tensor] if !tensor.shape().is_empty() => Ok(!tensor.is_empty()),
        [scalar] if scalar.data_type() == DataType::Bool => Ok(scalar.bytes()[0] != 0),
        [scalar] => Ok(scalar.to_f64s().is_some_and(|number| number[0] != 0.0)),
        _ => Err(Diagnostic::new(
            Code::BadSubgraph,
            format!("`cond` must have one output: it has {}", verdict.len()),
        )),
    }
}
