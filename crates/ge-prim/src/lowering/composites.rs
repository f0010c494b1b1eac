//! The calls with which a lowering makes composites.

use super::Lowering;
use crate::{Composite, Gate, Norm, Prim, Result, Statistic, ValueId};

fn sorted(axes: &[usize]) -> Vec<usize> {
    let mut axes = axes.to_vec();
    axes.sort_unstable();
    axes.dedup();
    axes
}

impl Lowering<'_> {
    pub fn gated(&mut self, gate: Gate, x: ValueId) -> Result<ValueId> {
        self.emit(Composite::Gated(gate).into(), &[x])
    }

    /// `exp(x - max) / sum`, jointly over the axes.
    pub fn softmax(&mut self, x: ValueId, axes: &[usize]) -> Result<ValueId> {
        self.emit(Composite::Softmax { axes: sorted(axes), log: false }.into(), &[x])
    }

    pub fn log_softmax(&mut self, x: ValueId, axes: &[usize]) -> Result<ValueId> {
        self.emit(Composite::Softmax { axes: sorted(axes), log: true }.into(), &[x])
    }

    /// A [`Norm`] of `x`, with a gain and a bias where they are given.
    pub fn norm(
        &mut self,
        x: ValueId,
        axes: &[usize],
        centred: bool,
        epsilon: f64,
        [gain, bias]: [Option<ValueId>; 2],
    ) -> Result<ValueId> {
        let (has_gain, has_bias) = (gain.is_some(), bias.is_some());
        let norm =
            Norm { axes: sorted(axes), centred, epsilon: epsilon.into(), has_gain, has_bias };
        let operands: Vec<ValueId> = [Some(x), gain, bias].into_iter().flatten().collect();
        self.emit(Composite::Norm(norm).into(), &operands)
    }

    /// A further result of a norm.
    pub fn statistic(&mut self, norm: ValueId, statistic: Statistic) -> Result<ValueId> {
        self.emit(Prim::Result(statistic as usize), &[norm])
    }
}
