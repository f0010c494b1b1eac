//! The overflow flag of loss scaling. It is a bool value like any other, to which each node adds a
//! test of its results. Only a run of a graph that reads the flag makes those tests.

use ge_ir::{DataType, NodeId, Outlet, Tensor};

use super::walk::sources;
use super::{Lowering, Surroundings, Trace, Visited};
use crate::{Reduction, Result, Scalar, Type, ValueId};

/// Stands for the flag among the tensors of a graph, in which `watcher` is the last to read it.
pub(super) fn flag(watcher: NodeId) -> Outlet {
    Outlet { node: watcher, port: u32::MAX - 1 }
}

impl Visited {
    /// The flag at this point. It is down when a graph starts.
    pub fn read_flag(
        &mut self,
        trace: &mut Trace,
        scope: Surroundings,
        flag: Outlet,
    ) -> Result<ValueId> {
        match self.read(trace, scope, flag) {
            Ok(value) => Ok(value),
            Err(_) => Ok(trace.constant(Tensor::from_bools(&[], &[false])?)),
        }
    }
}

impl Lowering<'_> {
    /// A bool scalar: whether a node of this graph has overflowed since the flag was last cleared.
    /// Only a node that [watches](super::Lower::watches_overflow) may ask.
    pub fn has_overflowed(&mut self) -> Result<ValueId> {
        match self.watched_flag() {
            Some(flag) => self.frame.read_flag(self.trace, self.scope, flag),
            None => Ok(self.unknown(Type::new(DataType::Bool, []))),
        }
    }

    pub fn clear_overflow(&mut self) -> Result<()> {
        if let Some(flag) = self.watched_flag() {
            let down = self.scalar(0.0, DataType::Bool)?;
            self.frame.values.insert(flag, down);
        }
        Ok(())
    }

    fn watched_flag(&self) -> Option<Outlet> {
        self.frame.overflow.filter(|_| self.is_running())
    }

    /// Raises the flag if a result holds NaN or an infinity. Minus infinity is how masks hide
    /// elements, so it does not count where a constant or another node's result has passed it on.
    pub(super) fn watch_overflow(&mut self, id: NodeId, results: &[ValueId]) -> Result<()> {
        let Some(flag) = self.watched_flag() else { return Ok(()) };
        if id == flag.node {
            self.frame.overflow = None;
            return Ok(());
        } else if self.node.is_input() || self.node.is_constant() {
            return Ok(());
        }
        let floats: Vec<_> = results.iter().filter(|&&y| self.data_type(y).is_float()).collect();
        if floats.is_empty() {
            return Ok(());
        }
        let mut is_masked = self.scalar(0.0, DataType::Bool)?;
        for source in sources(self.node) {
            let producer = &self.scope.graph[source.node];
            if producer.is_input() || producer.is_variable() || self.frame.dead.contains(&source) {
                continue;
            }
            // A reference may stand for a variable that has no value yet.
            let Ok(operand) = self.frame.read(self.trace, self.scope, source) else { continue };
            if self.data_type(operand).is_float() {
                let hides = self.has_minus_infinity(operand)?;
                is_masked = self.map(Scalar::Or, [is_masked, hides])?;
            }
        }
        let (is_unmasked, mut raised) =
            (self.map(Scalar::Not, [is_masked])?, self.has_overflowed()?);
        for &y in floats {
            // The greatest element is NaN if any is.
            let greatest = self.extreme(Reduction::Max, y)?;
            let is_bounded = self.map_with(Scalar::Lt, greatest, f64::INFINITY)?;
            let (rises, falls) =
                (self.map(Scalar::Not, [is_bounded])?, self.has_minus_infinity(y)?);
            let falls = self.map(Scalar::And, [falls, is_unmasked])?;
            let overflows = self.map(Scalar::Or, [rises, falls])?;
            raised = self.map(Scalar::Or, [raised, overflows])?;
        }
        self.frame.values.insert(flag, raised);
        Ok(())
    }

    fn has_minus_infinity(&mut self, x: ValueId) -> Result<ValueId> {
        let least = self.extreme(Reduction::Min, x)?;
        self.map_with(Scalar::Eq, least, f64::NEG_INFINITY)
    }

    fn extreme(&mut self, which: Reduction, x: ValueId) -> Result<ValueId> {
        let axes: Vec<_> = (0..self.rank(x)?).collect();
        let extreme = self.reduce(which, x, &axes)?;
        self.reshape(extreme, &[])
    }
}
