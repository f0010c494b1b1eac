//! Plain algorithms on whole tensors, which run between programs.

use std::sync::Arc;

use ge_ir::{Code, Tensor};
use ge_prim::{HostCall, Kernel, Lowering, Result, Sketch, ValueId, fail};

struct Procedure<F>(F);

impl<F: Fn(&[Tensor]) -> ge_ir::Result<Vec<Tensor>> + Send + Sync> Kernel for Procedure<F> {
    fn run(&self, inputs: &[Tensor]) -> ge_ir::Result<Vec<Tensor>> {
        self.0(inputs)
    }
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
