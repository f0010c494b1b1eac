//! What lets a pass of a loop become a [`Loop`](crate::Loop)'s body on a tape, where a run would
//! leave that loop to the driver.

use ge_ir::{Code, DataType};

use crate::{Atom, Dim, Lowering, Prim, Region, Result, Scalar, Span, Value, ValueId, fail};

impl Lowering<'_> {
    /// Where the outermost pass around this point begins, on a tape.
    pub(crate) fn taped_pass(&self) -> Option<usize> {
        self.trace.tape.as_ref()?.passes.first().copied()
    }

    /// Whether the values from `start` on hold no block, and no size that is read from one of them.
    pub(crate) fn has_steady_sizes(&self, start: usize) -> bool {
        self.trace.program.values[start..].iter().all(|value: &Value| {
            let mut prim = value.prim.clone();
            let has_blocks = matches!(&prim, Prim::Structured(work) if !work.blocks().is_empty());
            let mut sizes = prim.dims_mut().into_iter().map(|dim| &*dim).chain(value.shape());
            !has_blocks && !sizes.any(|size| self.varies(size, start))
        })
    }

    fn varies(&self, size: &Dim, start: usize) -> bool {
        size.symbols().any(|symbol| match self.atom(symbol) {
            Atom::Axis(x, _) | Atom::Element(x, _) => x.index() >= start,
            Atom::Abbreviation(a) => self.varies(a, start),
            Atom::FloorDiv(a, b)
            | Atom::Mod(a, b)
            | Atom::Min(a, b)
            | Atom::Max(a, b)
            | Atom::Broadcast(a, b) => self.varies(a, start) || self.varies(b, start),
        })
    }

    /// A slice that starts where the pass says, as a gather.
    pub(crate) fn moving_slice(&mut self, spans: &[Span], x: ValueId) -> Option<Result<ValueId>> {
        let pass = self.taped_pass()?;
        let axis = spans.iter().position(|span| self.varies(&span.start, pass))?;
        let (Span { start, length, step }, mut rest) = (&spans[axis], spans.to_vec());
        rest[axis] = Span::new(0, length);
        let mut gather = || {
            let (counter, step) = (self.iota(length)?, self.size_scalar(*step, DataType::Int64)?);
            let (offsets, start) = (self.mul(counter, step)?, self.computed(start, pass)?);
            let positions = self.add(start, offsets)?;
            let taken = self.gather(x, positions, axis, false)?;
            self.emit(Prim::Slice(rest.clone()), &[taken])
        };
        Some(gather())
    }

    /// A size as an int64 scalar, made from the values of the pass that it is read from.
    fn computed(&mut self, size: &Dim, pass: usize) -> Result<ValueId> {
        if !self.varies(size, pass) {
            return self.size_scalar(size, DataType::Int64);
        }
        let mut sum = None;
        for (coefficient, symbols) in size.terms() {
            let mut term = self.size_scalar(coefficient, DataType::Int64)?;
            for &symbol in symbols {
                let binary = |cx: &mut Self, how, a, b| {
                    let operands = [cx.computed(a, pass)?, cx.computed(b, pass)?];
                    cx.map(how, operands)
                };
                let atom = self.atom(symbol).clone();
                let factor = match &atom {
                    &Atom::Element(x, index) => {
                        let flat = self.reshape(x, &[self.count(x)?])?;
                        let element = self.slice(flat, 0, Span::new(index, 1))?;
                        let element = self.reshape(element, &[])?;
                        self.cast(element, DataType::Int64)?
                    }
                    Atom::FloorDiv(a, b) => binary(self, Scalar::FloorDiv, a, b)?,
                    Atom::Mod(a, b) => binary(self, Scalar::FloorMod, a, b)?,
                    Atom::Min(a, b) => binary(self, Scalar::Min, a, b)?,
                    Atom::Max(a, b) => binary(self, Scalar::Max, a, b)?,
                    _ => self.size_scalar(symbol, DataType::Int64)?,
                };
                term = self.mul(term, factor)?;
            }
            sum = Some(self.plus(sum, term)?);
        }
        sum.map_or_else(|| self.size_scalar(0, DataType::Int64), Ok)
    }

    /// Computes every branch and selects the results, since a loop's body can hold no block.
    pub(crate) fn select_branch(
        &mut self,
        index: ValueId,
        regions: &[Region],
        arguments: &[ValueId],
    ) -> Result<Vec<ValueId>> {
        let mut chosen: Vec<ValueId> = Vec::new();
        for (number, region) in regions.iter().enumerate() {
            let is_taken = self.map_with(Scalar::Eq, index, number as f64)?;
            // Whatever a branch that is not taken makes of its zero gradient must not leave it.
            let mut guarded = arguments.to_vec();
            for x in &mut guarded {
                let raw = *x;
                *x = self.differentiated_as(raw, |cx| cx.keep_if(is_taken, raw))?;
            }
            let mut results = self.inline(region, &guarded)?;
            if number > 0 && results.len() != chosen.len() {
                return fail(
                    Code::BadSubgraph,
                    "the branches must give as many results as each other",
                );
            }
            for (result, &other) in results.iter_mut().zip(&chosen) {
                let rule = "in a loop that is differentiated, the branches must agree in shape";
                self.require_shape(*result, &self.shape(other)?, rule)?;
                *result = self.select(is_taken, *result, other)?;
            }
            chosen = results;
        }
        Ok(chosen)
    }
}
