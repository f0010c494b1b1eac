//! Sizes as int64 tensors. A run turns these back into sizes, so they cost it nothing.

use ge_ir::{DataType, Tensor};
use ge_prim::{Atom, Dim, Symbol};

use super::writer::Writer;
use crate::Result;
use crate::es::TensorHolder;

impl Writer {
    pub(super) fn shape_of(&mut self, x: &TensorHolder) -> Result<TensorHolder> {
        op!(self, "Shape"(x; dtype = DataType::Int64))
    }

    pub(super) fn sizes(&mut self, sizes: &[Dim]) -> Result<TensorHolder> {
        match sizes.iter().map(Dim::fixed).collect() {
            Some(fixed) => self.constant(Tensor::vector::<i64>(fixed)),
            None => {
                op!(self, "Pack"(sizes.iter().map(|x| self.size(x)).collect::<Result<Vec<_>>>()?))
            }
        }
    }

    pub(super) fn size(&mut self, size: &Dim) -> Result<TensorHolder> {
        let mut terms = Vec::new();
        for (coefficient, symbols) in size.terms() {
            let mut factors =
                symbols.iter().map(|&x| self.symbol(x)).collect::<Result<Vec<_>>>()?;
            if coefficient != 1 {
                factors.push(self.constant(Tensor::scalar(coefficient))?);
            }
            terms.push(self.joined("Mul", factors, 1)?);
        }
        self.joined("Add", terms, 0)
    }

    fn joined(
        &mut self,
        how: &'static str,
        parts: Vec<TensorHolder>,
        none: i64,
    ) -> Result<TensorHolder> {
        let mut parts = parts.into_iter();
        let Some(first) = parts.next() else { return self.constant(Tensor::scalar(none)) };
        parts.try_fold(first, |all, next| op!(self, how(all, next)))
    }

    fn symbol(&mut self, symbol: Symbol) -> Result<TensorHolder> {
        if !self.level.symbols.contains_key(&symbol) {
            let tensor = self.atom(symbol)?;
            self.level.symbols.insert(symbol, tensor);
        }
        Ok(self.level.symbols[&symbol].clone())
    }

    fn atom(&mut self, symbol: Symbol) -> Result<TensorHolder> {
        match self.program.symbols.atom(symbol).clone() {
            Atom::Axis(value, axis) => {
                let tensor = self.tensor(value)?;
                op!(self, "GatherV2"(self.shape_of(&tensor)?, axis, 0))
            }
            Atom::Element(value, index) => {
                let element = match self.program[value].ty.dims().map(<[_]>::len) {
                    Ok(0) => self.tensor(value)?,
                    _ => op!(
                        self,
                        "GatherV2"(op!(self, "Reshape"(value, vec![Dim::from(-1)]))?, index, 0)
                    )?,
                };
                self.cast(element, self.data_type(value), DataType::Int64)
            }
            Atom::FloorDiv(a, b) => op!(self, "FloorDiv"(a, b)),
            Atom::Mod(a, b) => op!(self, "FloorMod"(a, b)),
            Atom::Min(a, b) => op!(self, "Minimum"(a, b)),
            Atom::Max(a, b) => op!(self, "Maximum"(a, b)),
            Atom::Abbreviation(size) => self.size(&size),
            Atom::Broadcast(a, b) => op!(self, "SelectV2"(op!(self, "Equal"(a.clone(), 1))?, b, a)),
        }
    }
}
