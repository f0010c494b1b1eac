//! What happens between two segments: subgraphs, loops, kernels and collectives.

use std::sync::Arc;

use bytes::Bytes;
use ge_ir::{Code, DataType, Diagnostic, Origin, Result, Tensor};
use ge_kernels::fork;
use ge_prim::{HostCall, eval};
use smallvec::SmallVec;

use super::repeated::{ArgumentUse, Repeated};
use super::routine::Routine;
use super::run::Run;
use crate::{collective, lock, plan};

impl Run<'_, '_> {
    pub(super) fn call(
        &mut self,
        call: &HostCall,
        origin: &Origin,
        callees: &[Arc<Routine>],
        mut operands: Vec<Tensor>,
    ) -> Result<Vec<Tensor>> {
        match call {
            HostCall::Inspect => Ok(operands),
            HostCall::Run(_) => Ok(self.routine(&callees[0], Some(&mut operands))?.1),
            HostCall::While { .. } => self.repeat_while(&callees[0], &callees[1], operands),
            HostCall::For { .. } => self.repeat_for(&callees[0], operands),
            &HostCall::Stacking { carried, whole, .. } => {
                self.repeat_stacking(&callees[0], operands, carried, whole)
            }
            HostCall::NonZero if self.is_optimised() => Ok(vec![plan::non_zero(&operands[0])?]),
            HostCall::NonZero => Ok(vec![eval::non_zero(&operands[0])?]),
            HostCall::Select(selection) if self.is_optimised() => {
                plan::run_selection(*selection, operands)
            }
            HostCall::Select(selection) => eval::select(*selection, &operands),
            HostCall::Kernel(kernel) => fork::allowed(|| kernel.run(&operands)),
            HostCall::Stateful(kernel) => {
                let mut memories = lock(&self.executable.memories);
                kernel.run(memories.entry(origin.name.clone()).or_default(), &operands)
            }
            HostCall::Save(names) => {
                let kept = operands.into_iter().map(|tensor| match tensor.may_be_borrowed() {
                    true => plan::copy_of(&tensor),
                    false => Ok(tensor),
                });
                let kept = kept.collect::<Result<Vec<_>>>()?;
                self.saves.push(names.iter().cloned().zip(kept).collect());
                Ok(Vec::new())
            }
            HostCall::Collective(collective) => {
                fork::allowed(|| collective::run(collective, &operands))
            }
        }
    }

    fn repeat_while(
        &mut self,
        condition: &Routine,
        body: &Routine,
        mut carried: Vec<Tensor>,
    ) -> Result<Vec<Tensor>> {
        let (mut condition, mut body) = (Repeated::new(condition), Repeated::new(body));
        while truth(&condition.call(self, &mut carried, ArgumentUse::Read)?)? {
            carried = self.pass(&mut body, carried, 0)?;
        }
        Ok(carried)
    }

    fn repeat_for(&mut self, body: &Routine, mut range: Vec<Tensor>) -> Result<Vec<Tensor>> {
        let (mut body, mut carried) = (Repeated::new(body), range.split_off(3));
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
            let (counter, data_type) =
                ((start + step * pass as i128).to_le_bytes(), range[0].data_type());
            let counter = Bytes::copy_from_slice(&counter[..data_type.size()]);
            carried.insert(0, Tensor::from_bytes(data_type, &[], counter)?);
            carried = self.pass(&mut body, carried, 1)?;
        }
        Ok(carried)
    }

    /// Runs a loop's body once. The carried values follow `counters` other arguments.
    fn pass(
        &mut self,
        body: &mut Repeated,
        mut arguments: Vec<Tensor>,
        counters: usize,
    ) -> Result<Vec<Tensor>> {
        self.interrupts.pause()?;
        let carried: SmallVec<[_; 16]> =
            arguments[counters..].iter().map(Tensor::data_type).collect();
        let results = body.call(self, &mut arguments, ArgumentUse::UsedUp)?;
        let returned = || results.iter().map(Tensor::data_type);
        if !returned().eq(carried.iter().copied()) {
            let (carried, returned) = (list(carried.into_iter()), list(returned()));
            let message =
                format!("the loop carries ({carried}), but its body returns ({returned})");
            return Err(Diagnostic::new(Code::BadSubgraph, message));
        }
        Ok(results)
    }
}

fn list(types: impl Iterator<Item = DataType>) -> String {
    types.map(|data_type| data_type.to_string()).collect::<Vec<_>>().join(", ")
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
        [scalar] => Ok(scalar.parts().is_some_and(|parts| parts.iter().any(|&x| x != 0.0))),
        _ => Err(Diagnostic::new(
            Code::BadSubgraph,
            format!("`cond` must have one output: it has {}", verdict.len()),
        )),
    }
}
