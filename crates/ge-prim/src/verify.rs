//! The invariants of a program:
//!
//! - every operand, input and output is a value, and an operand comes before its user;
//! - the inputs are the `Input` primitives, in order;
//! - each value has the data type, the rank and the fixed lengths that its primitive's rule gives.

use ge_ir::{Code, Diagnostic, Result};

use crate::{Prim, Program, Type, ValueId, rules};

impl Program {
    /// Reports the first broken invariant.
    pub fn verify(&self) -> Result<()> {
        let broken = |id: ValueId, what: &str| {
            Err(Diagnostic::new(Code::Internal, format!("{id:?} {what}")))
        };
        if let Some(&stray) =
            self.inputs.iter().chain(&self.outputs).find(|id| id.index() >= self.values.len())
        {
            return broken(stray, "is not in the program");
        }
        let mut symbols = self.symbols.clone();
        for (id, value) in self.iter() {
            if value.operands.iter().any(|&operand| operand >= id) {
                return broken(id, "comes before one of its operands");
            }
            match value.prim {
                Prim::Input(number) if self.inputs.get(number) != Some(&id) => {
                    return broken(id, "is not listed as that input");
                }
                Prim::Input(_)
                | Prim::Sizes(_)
                | Prim::Unknown
                | Prim::Param
                | Prim::Structured(_)
                | Prim::Result(_) => continue,
                _ => {}
            }
            let operands: Vec<_> =
                value.operands.iter().map(|&operand| &self[operand].ty).collect();
            match rules::result_type(&mut symbols, &value.prim, &operands) {
                Ok(derived) if agree(&derived, &value.ty) => {}
                Ok(derived) => {
                    return broken(
                        id,
                        &format!("is {}, but its rule gives {derived:?}", self.type_text(id)),
                    );
                }
                Err(halt) => {
                    return broken(
                        id,
                        &format!("breaks its rule: {}", halt.into_diagnostic().message),
                    );
                }
            }
        }
        Ok(())
    }
}

/// Guards can make different polynomials equal, so only fixed lengths can disagree.
fn agree(a: &Type, b: &Type) -> bool {
    let same_shape = a.dims().ok().zip(b.dims().ok()).is_none_or(|(a, b)| {
        a.len() == b.len()
            && a.iter().zip(b).all(|(a, b)| a == b || a.fixed().and(b.fixed()).is_none())
    });
    a.data_type == b.data_type && same_shape
}

#[cfg(test)]
mod tests {
    use crate::{Prim, Program};

    #[test]
    fn a_rewrite_that_changes_a_shape_is_caught() {
        let mut program =
            Program::parse("x = input f32[2,3]\ny = transpose x [1,0]\nreturn y").unwrap();
        program.values[1].prim = Prim::Transpose(vec![0, 1]);
        assert!(program.verify().unwrap_err().message.starts_with("v1 is f32[3,2], but its rule"));
    }
}
