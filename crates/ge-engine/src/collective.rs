//! Collectives among the ranks of a group.

use ge_ir::{Code, Diagnostic, Result, Tensor};
use ge_prim::{Collective, Exchange};

pub(crate) fn run(collective: &Collective, operands: &[Tensor]) -> Result<Vec<Tensor>> {
    match collective.exchange {
        Exchange::AllToAllV | Exchange::Send { .. } | Exchange::Receive { .. } => {
            Err(Diagnostic::new(Code::Collective, "this operator needs more than one rank"))
        }
        _ => Ok(operands.to_vec()),
    }
}
