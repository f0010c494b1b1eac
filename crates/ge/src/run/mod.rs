//! Checking, compiling and running graphs.

mod compiled;
mod gaps;
mod session;
mod variations;

pub use compiled::{CompileOptions, CompiledGraph, compile};
pub use session::Session;

use std::sync::Arc;

use crate::operators::Operators;
use crate::{Diagnostic, Graph, Result};

impl Graph {
    /// Type-checks every node. The error lists every problem; success gives the warnings.
    pub fn check(&self) -> Result<Vec<Diagnostic>> {
        let graph = structured(self.ir())?;
        let mut problems = ge_prim::check(&graph, &Operators, None);
        if self.was_loaded() {
            gaps::sum_up_gaps(&graph, &mut problems.0, ge_ir::Severity::Warning);
            problems.0.extend(ge_ops::undeclared_attributes(&graph));
        }
        problems.into_result()
    }
}

/// The graph as it is lowered: with a `While` for each loop that is written as a cycle.
pub(crate) fn structured(graph: Arc<ge_ir::Graph>) -> Result<Arc<ge_ir::Graph>> {
    Ok(ge_ops::structure_loops(&graph)?.map_or(graph, Arc::new))
}
