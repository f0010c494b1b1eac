//! Why a lowering stops early.

use ge_ir::{Code, Diagnostic};

pub type Result<T, E = Halt> = std::result::Result<T, E>;

#[derive(Clone, Debug)]
pub enum Halt {
    /// The graph is wrong.
    Failed(Diagnostic),
    /// There is no run, and the answer depends on one.
    Unknown,
    /// What has been lowered so far must run first. Always pass this on.
    Cut,
}

impl From<Diagnostic> for Halt {
    fn from(problem: Diagnostic) -> Self {
        Self::Failed(problem)
    }
}

impl Halt {
    /// For callers that lower nothing, and so expect only failures.
    pub fn into_diagnostic(self) -> Diagnostic {
        match self {
            Self::Failed(problem) => problem,
            _ => Diagnostic::new(Code::Unsupported, "a rank or value is not known before a run"),
        }
    }
}

/// Stops with an error. The node and its operands are added on the way out.
pub fn fail<T>(code: Code, message: impl Into<String>) -> Result<T> {
    Err(Diagnostic::new(code, message).into())
}
