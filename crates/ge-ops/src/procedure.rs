//! Plain algorithms on whole tensors, which run between programs.

use std::sync::Arc;

use ge_ir::{Code, Diagnostic, Tensor};
use ge_prim::{HostCall, Kernel, Lowering, Memory, Result, Sketch, StatefulKernel, ValueId, fail};

struct Procedure<F>(F);

impl<F: Fn(&[Tensor]) -> ge_ir::Result<Vec<Tensor>> + Send + Sync> Kernel for Procedure<F> {
    fn run(&self, inputs: &[Tensor]) -> ge_ir::Result<Vec<Tensor>> {
        self.0(inputs)
    }
}

impl<F> StatefulKernel for Procedure<F>
where
    F: Fn(&mut Memory, &[Tensor]) -> ge_ir::Result<Vec<Tensor>> + Send + Sync,
{
    fn run(&self, memory: &mut Memory, inputs: &[Tensor]) -> ge_ir::Result<Vec<Tensor>> {
        self.0(memory, inputs)
    }
}

/// As [`Procedures::procedure`], with a state that the node keeps between the runs of its graph.
pub(crate) fn stateful_procedure<S: Default + Send + 'static>(
    cx: &mut Lowering,
    operands: &[ValueId],
    results: Vec<Sketch>,
    run: impl Fn(&mut S, &[Tensor]) -> ge_ir::Result<Vec<Tensor>> + Send + Sync + 'static,
) -> Result<Vec<ValueId>> {
    let remembering = move |memory: &mut Memory, inputs: &[Tensor]| {
        let mut state: Box<S> =
            memory.take().and_then(|old| old.downcast().ok()).unwrap_or_default();
        let results = run(&mut state, inputs);
        *memory = Some(state);
        results
    };
    cx.call(HostCall::Stateful(Arc::new(Procedure(remembering))), operands, results)
}

/// An empty vector with room for a tensor of that shape.
pub(crate) fn room_for<T>(shape: &[usize]) -> ge_ir::Result<Vec<T>> {
    let (count, mut room) = (ge_ir::element_count(shape)?, Vec::new());
    let bytes = count.saturating_mul(size_of::<T>());
    if bytes > ge_ir::limits::MAX_ALLOCATION || room.try_reserve_exact(count).is_err() {
        return Err(Diagnostic::out_of_memory(bytes));
    }
    Ok(room)
}

/// `collect`, but an error where that would abort the process.
pub(crate) fn try_collect<T>(items: impl ExactSizeIterator<Item = T>) -> ge_ir::Result<Vec<T>> {
    let mut all = room_for(&[items.len()])?;
    all.extend(items);
    Ok(all)
}

pub(crate) trait Procedures {
    /// The results of `run` on the operands, of which `results` says what is known beforehand.
    /// One plan serves many sizes, so `run` reads those from its tensors and captures none.
    fn procedure(
        &mut self,
        operands: &[ValueId],
        results: Vec<Sketch>,
        run: impl Fn(&[Tensor]) -> ge_ir::Result<Vec<Tensor>> + Send + Sync + 'static,
    ) -> Result<Vec<ValueId>>;
}

impl Procedures for Lowering<'_> {
    fn procedure(
        &mut self,
        operands: &[ValueId],
        results: Vec<Sketch>,
        run: impl Fn(&[Tensor]) -> ge_ir::Result<Vec<Tensor>> + Send + Sync + 'static,
    ) -> Result<Vec<ValueId>> {
        if let Some(found) = operands.iter().map(|&x| self.data_type(x)).find(|t| t.is_complex()) {
            return fail(Code::TypeMismatch, format!("the type must be real: got {found}"));
        }
        self.call(HostCall::Kernel(Arc::new(Procedure(run))), operands, results)
    }
}
