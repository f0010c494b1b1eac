//! Recording a node's results, and its writes in place.

use ge_ir::{Code, Diagnostic, NodeId, Outlet, Shape, TensorDesc};

use super::{Lowering, Outputs};
use crate::schedule::{forwards_reference, is_temporary};
use crate::{Result, ValueId};

impl Lowering<'_> {
    /// Records the results, and overwrites what they replace.
    pub(super) fn keep(&mut self, id: NodeId, outputs: &Outputs) -> Result<()> {
        for &(target, value) in &outputs.writes {
            if let Some(&place) = self.frame.places.get(&target) {
                self.write(id, place, value)?;
            } else if self.is_running() {
                self.rewrite(target, value);
            }
        }
        for (port, value) in self.arrange(outputs)?.into_iter().enumerate() {
            let is_reference =
                forwards_reference(self.node) && self.frame.places.contains_key(&id.output(port));
            let Some(value) = value.filter(|_| !is_reference) else { continue };
            self.frame.values.insert(id.output(port), value);
            match self.frame.places.get(&id.output(port)) {
                Some(&place) if place != id => self.write(id, place, value)?,
                _ => {}
            }
        }
        Ok(())
    }

    fn rewrite(&mut self, target: Outlet, value: ValueId) {
        self.frame.values.insert(target, value);
        self.frame.rewritten.push(target);
    }

    /// Gives a variable, a temporary or a `RefData` its next value.
    fn write(&mut self, writer: NodeId, place: NodeId, value: ValueId) -> Result<()> {
        let holder = &self.scope.graph[place];
        let declared = holder.outputs().first().and_then(|port| port.desc.as_deref());
        self.frame.writers.insert(writer);
        if holder.is_variable() {
            if let Some(desc) =
                declared.filter(|_| self.node.attr("validate_shape") != Some(&false.into()))
            {
                self.require_fits(value, desc, &format!("variable {:?}", holder.name()))?;
            }
            if let Some(&previous) = self.trace.written_variables.get(holder.name()) {
                self.trace.keep_index_check(previous);
            }
            self.trace.write_variable(holder.name(), value);
        } else if is_temporary(holder) {
            self.rewrite(place.output(0), value);
        } else if self.is_in_subgraph() {
            let message = "a subgraph gets copies of its inputs, so it cannot write to a RefData";
            self.report(Diagnostic::new(Code::Unsupported, message))?;
        } else {
            let fed = self.frame.read(self.trace, self.scope, place.output(0))?;
            let desc = TensorDesc::new(self.data_type(fed), Shape::AnyRank);
            self.require_fits(value, &desc, &format!("RefData {:?}", holder.name()))?;
            if let Ok(shape) = self.shape(fed) {
                self.require_shape(value, &shape, "a RefData feed cannot change its shape")?;
            }
            self.trace.keep_index_check(fed);
            self.frame.values.insert(place.output(0), value);
            self.frame.written_feeds.push(place);
        }
        self.trace.first_writer = self.trace.first_writer.take().or(self.trace.origin.clone());
        Ok(())
    }
}
