//! One operator's lowering inside another's.

use std::sync::Arc;

use ge_ir::{Attrs, Node, OpDef};

use super::{Lowering, Outputs};
use crate::{Result, ValueId};

impl Lowering<'_> {
    /// Lowers a node of the prototype `def` that is in no graph. A dynamic input repeats its name.
    pub fn lower_as(
        &mut self,
        def: &Arc<OpDef>,
        inputs: &[(&str, ValueId)],
        attrs: Attrs,
        lower: impl FnOnce(&mut Lowering) -> Result<Outputs>,
    ) -> Result<Outputs> {
        let mut node = Node::from_def(self.node.name().clone(), def, &[], &[]);
        node.attrs = attrs;
        lower(&mut Lowering {
            trace: self.trace,
            frame: self.frame,
            scope: self.scope,
            id: None,
            node: &node,
            def,
            given: inputs,
            output_types: Default::default(),
        })
    }

    /// Lowers this node with other values in place of some of its inputs.
    pub fn lower_with(
        &mut self,
        inputs: &[(&str, ValueId)],
        lower: impl FnOnce(&mut Lowering) -> Result<Outputs>,
    ) -> Result<Outputs> {
        let kept = self.given.iter().filter(|(name, _)| inputs.iter().all(|(new, _)| new != name));
        let given: Vec<_> = inputs.iter().chain(kept).copied().collect();
        let mut inner = Lowering {
            trace: self.trace,
            frame: self.frame,
            given: &given,
            output_types: self.output_types.clone(),
            ..*self
        };
        let outputs = lower(&mut inner);
        self.output_types = inner.output_types;
        outputs
    }
}
