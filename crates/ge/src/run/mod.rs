//! Checking, compiling and running graphs.

mod compiled;
mod session;

pub use compiled::{CompileOptions, CompiledGraph, compile};
pub use session::Session;

use crate::operators::Operators;
use crate::{Diagnostic, Graph, Result};

impl Graph {
    /// Type-checks every node. The error lists every problem; success gives the warnings.
    pub fn check(&self) -> Result<Vec<Diagnostic>> {
        ge_prim::check(&self.ir(), &Operators, None).into_result()
    }
}
