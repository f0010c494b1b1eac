//! Reverse mode, with one rule for each primitive.
//!
//! A rule makes ordinary primitives, so a gradient is planned, exported and differentiated as any
//! other program is. At kinks and ties the derivatives are PyTorch's.

mod composites;
mod control;
mod cotangent;
mod fourier;
mod indexing;
mod maps;
mod movement;
mod passes;
mod products;
mod reductions;
mod sampling;
mod sweep;
mod tape;

use ge_ir::DataType;

use crate::{Dim, Halt, Lowering, Prim, Result, ValueId};
pub(crate) use tape::Taping;
pub use tape::{Adjoint, Derivation, derive};

/// Whether values of this type have gradients. That of a complex one holds those of its parts.
fn is_continuous(data_type: DataType) -> bool {
    data_type.is_float() || data_type.is_complex()
}

impl Lowering<'_> {
    /// `x`, as a value of its own that never folds. Call it on each input of a
    /// [`pullback`](Self::pullback), and lower the forward from what it returns.
    pub fn watch(&mut self, x: ValueId) -> ValueId {
        self.trace.watch(x)
    }

    /// A watched value to differentiate a linear forward by, where its input is not given.
    pub fn stand_in(&mut self, shape: &[Dim], data_type: DataType) -> Result<ValueId> {
        let zeros = self.full(0.0, data_type, shape)?;
        Ok(self.watch(zeros))
    }

    /// The gradient of the sum of `outputs[i] * cotangents[i]` by each of `inputs`, in its type and
    /// shape. An input that the outputs do not depend on gets zeros.
    ///
    /// Each input must come from [`watch`](Self::watch) or [`stand_in`](Self::stand_in). A cotangent
    /// is cast to its output's type, and must broadcast to its shape. Whatever the gradients do
    /// not need of the forward is never computed. The results of a [`call`](Self::call) count as
    /// constants in a run, so the forward must take only positions from one.
    pub fn pullback(
        &mut self,
        outputs: &[ValueId],
        cotangents: &[ValueId],
        inputs: &[ValueId],
    ) -> Result<Vec<ValueId>> {
        let seeds: Vec<_> = outputs.iter().copied().zip(cotangents.iter().copied()).collect();
        let found = match sweep::gradients(self, &seeds, inputs) {
            Err(Halt::Unknown) if !self.is_running() => {
                return Ok(inputs.iter().map(|&x| self.unknown(self.ty(x).clone())).collect());
            }
            found => found?,
        };
        found.into_iter().zip(inputs).map(|(g, &x)| self.or_zeros(g, x)).collect()
    }

    /// `x`, through which no gradient flows.
    pub fn stop_gradient(&mut self, x: ValueId) -> ValueId {
        if self.may_carry_gradient(x) { self.trace.divert(x, None) } else { x }
    }

    /// `y`, with the derivatives of what `twin` makes, which has its type and shape. This decides
    /// kinks (`Max` and `Min` share a tie equally), and lets a gradient pass straight through.
    pub fn differentiated_as(
        &mut self,
        y: ValueId,
        twin: impl FnOnce(&mut Self) -> Result<ValueId>,
    ) -> Result<ValueId> {
        if !self.may_carry_gradient(y) {
            return Ok(y);
        }
        let twin = twin(self)?;
        Ok(self.trace.divert(y, Some(twin)))
    }

    fn may_carry_gradient(&self, x: ValueId) -> bool {
        self.trace.is_watching
            && is_continuous(self.data_type(x))
            && !matches!(self.trace.program[x].prim, Prim::Const(_))
    }
}
