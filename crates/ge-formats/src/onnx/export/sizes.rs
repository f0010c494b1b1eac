//! Symbolic sizes, as int64 vectors that are computed in the model.

use ge_ir::DataType;
use ge_prim::{Atom, Dim, Symbol};

use super::Exporter;
use super::builder::Wire;
use super::placement::parts;

impl Exporter<'_> {
    pub(super) fn sizes<'d>(&mut self, dims: impl IntoIterator<Item = &'d Dim>) -> Wire {
        let (mut pieces, mut fixed) = (Vec::new(), Vec::new());
        for dim in dims {
            if let Some(number) = dim.fixed() {
                fixed.push(number);
                continue;
            }
            if !fixed.is_empty() {
                pieces.push(self.out.vector(&std::mem::take(&mut fixed)));
            }
            self.compute_symbols(dim);
            pieces.push(self.polynomial(dim));
        }
        if !fixed.is_empty() || pieces.is_empty() {
            pieces.push(self.out.vector(&fixed));
        }
        self.out.concat(&pieces, 0)
    }

    /// The vector 0, 1, 2, ...
    pub(super) fn iota(&mut self, length: &Dim) -> Wire {
        let length = self.sizes([length]);
        let length = self.out.reshape_to(&length, &[]);
        let [zero, one] = [0.0, 1.0].map(|number| self.out.number(number, DataType::Int64));
        self.out.op("Range", [&zero, &length, &one])
    }

    fn known(&self, symbol: Symbol) -> Option<&Wire> {
        self.symbols.iter().rev().find_map(|scope| scope.get(&symbol))
    }

    pub(super) fn compute_symbols(&mut self, dim: &Dim) {
        let mut waiting: Vec<_> = dim.symbols().collect();
        while let Some(&symbol) = waiting.last() {
            if self.known(symbol).is_some() {
                waiting.pop();
                continue;
            }
            let atom = self.program.symbols.atom(symbol);
            let mut needed = parts(atom).into_iter().flat_map(Dim::symbols);
            if let Some(part) = needed.find(|&part| self.known(part).is_none()) {
                waiting.push(part);
            } else {
                let wire = self.atom(atom);
                self.symbols.last_mut().expect("the outermost scope").insert(symbol, wire);
            }
        }
    }

    fn polynomial(&mut self, dim: &Dim) -> Wire {
        let mut sum = None;
        for (coefficient, symbols) in dim.terms() {
            let mut factors: Vec<_> =
                symbols.iter().filter_map(|&s| self.known(s).cloned()).collect();
            if coefficient != 1 || factors.is_empty() {
                factors.push(self.out.vector(&[coefficient]));
            }
            let term = factors.into_iter().reduce(|a, b| self.out.op("Mul", [&a, &b]));
            sum = sum.into_iter().chain(term).reduce(|a, b| self.out.op("Add", [&a, &b]));
        }
        sum.unwrap_or_else(|| self.out.vector(&[0]))
    }

    fn atom(&mut self, atom: &Atom) -> Wire {
        let x: Vec<_> = parts(atom).into_iter().map(|dim| self.polynomial(dim)).collect();
        match atom {
            Atom::Axis(value, axis) => self.out.lengths(&self.wire(*value), *axis, axis + 1),
            Atom::Element(value, index) => {
                let all = self.out.cast(&self.wire(*value), DataType::Int64);
                let (all, index) =
                    (self.out.reshape_to(&all, &[-1]), self.out.vector(&[*index as i64]));
                self.out.op("Gather", [&all, &index])
            }
            Atom::FloorDiv(_, divisor) | Atom::Mod(_, divisor) => {
                let rest = match divisor.fixed() {
                    Some(1..) => self.out.op("Mod", [&x[0], &x[1]]),
                    _ => self.out.integer_floor_division(&x[0], &x[1], false).1,
                };
                if matches!(atom, Atom::Mod(..)) {
                    return rest;
                }
                let multiple = self.out.op("Sub", [&x[0], &rest]);
                self.out.integer_quotient(&multiple, &x[1], divisor.fixed().is_some_and(|d| d > 0))
            }
            Atom::Abbreviation(_) => x[0].clone(),
            Atom::Min(..) => self.out.op("Min", [&x[0], &x[1]]),
            Atom::Max(..) => self.out.op("Max", [&x[0], &x[1]]),
            Atom::Broadcast(..) => {
                let is_stretched = self.out.test("Equal", &x[0], 1.0);
                self.out.select(&is_stretched, &x[1], &x[0])
            }
        }
    }
}
