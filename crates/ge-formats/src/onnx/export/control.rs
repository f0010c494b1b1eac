//! Branches and loops, as ONNX's `If` and `Loop`.

use ge_ir::DataType::{Bool, Int64};
use ge_ir::Result;
use ge_prim::{Block, HostCall, Loop, Role, Structured, ValueId};

use super::builder::{Wire, ints};
use super::{Exporter, refusal};
use crate::onnx::proto::AttributeProto;

impl Exporter<'_> {
    pub(super) fn structured(
        &mut self,
        work: &Structured,
        operands: &[ValueId],
    ) -> Result<Vec<Wire>> {
        let x: Vec<_> = operands.iter().map(|&operand| self.wire(operand)).collect();
        match work {
            Structured::Branch(blocks) => self.branch(&x[0], 0, blocks),
            // ONNX asks for the condition before the loop, and again at the end of each pass.
            Structured::While { condition, body } => {
                let (endless, goes_on) =
                    (Wire::new("", Int64), self.block(condition, &x)?.remove(0));
                self.repeat(&endless, &goes_on, &x, |this, params| {
                    let next = this.block(body, &params[2..])?;
                    Ok([this.block(condition, &next)?, next].concat())
                })
            }
            Structured::For { body } => {
                let [start, limit, step] = [0, 1, 2].map(|k| self.out.cast(&x[k], Int64));
                // Only magnitudes count: a step away from the limit still loops.
                let difference = self.out.op("Sub", [&start, &limit]);
                let [distance, stride] = [&difference, &step].map(|n| self.out.op("Abs", [n]));
                let backward = self.out.op("Neg", [&distance]);
                let negated = self.out.integer_floor_division(&backward, &stride, false).0;
                let (passes, always) = (self.out.op("Neg", [&negated]), self.out.number(1.0, Bool));
                self.repeat(&passes, &always, &x[3..], |this, params| {
                    let offset = this.out.op("Mul", [&params[0], &step]);
                    let counter = this.out.op("Add", [&start, &offset]);
                    let arguments = [&[this.out.cast(&counter, x[0].ty)], &params[2..]].concat();
                    Ok([vec![params[1].clone()], this.block(body, &arguments)?].concat())
                })
            }
            Structured::Stacking { body } => {
                let mut results = self.repeat(&x[0], &x[1], &x[1..], |this, params| {
                    let next = this.block(body, &[&params[..1], &params[2..]].concat())?;
                    Ok([&next[..1], &next].concat())
                })?;
                // Without a pass, a runtime does not know what the items would have been.
                for (stack, &item) in results.iter_mut().zip(&body.results).skip(x.len() - 1) {
                    if self.program[item].ty.fixed_shape().is_some() {
                        let parts =
                            [self.out.lengths(stack, 0, 1), self.sizes(self.program[item].shape())];
                        let shape = self.out.concat(&parts, 0);
                        *stack = self.out.reshape(stack, &shape);
                    }
                }
                Ok(results)
            }
            Structured::Call(HostCall::NonZero) => {
                let is_set = self.out.cast(&x[0], Bool);
                let columns = self.out.op("NonZero", [&is_set]).typed(Int64);
                let rows = self.out.op_with("Transpose", [&columns], vec![ints("perm", &[1, 0])]);
                if self.program[operands[0]].ty.dims().is_ok_and(<[_]>::is_empty) {
                    // Runtimes give a scalar one coordinate.
                    let (zero, axis) = (self.out.vector(&[0]), self.out.vector(&[1]));
                    return Ok(vec![self.out.op("Slice", [&rows, &zero, &zero, &axis])]);
                }
                Ok(vec![rows])
            }
            Structured::Call(HostCall::Select(selection)) => {
                self.out.selection(*selection, &x, &self.program[operands[0]])
            }
            Structured::Call(HostCall::Collective(_)) => {
                Err(refusal("ONNX has no collective operators"))
            }
            _ => Err(refusal("it is computed by code, which a model cannot hold")),
        }
    }

    pub(super) fn counted(&mut self, work: &Loop, operands: &[ValueId]) -> Result<Vec<Wire>> {
        let x: Vec<_> = operands.iter().map(|&operand| self.wire(operand)).collect();
        let shapes = work.body.values.iter().flat_map(|value| value.shape());
        shapes.for_each(|dim| self.compute_symbols(dim));
        let (trips, carried) = (self.sizes([&work.trips]), work.carried());
        let (trips, always) = (self.out.reshape_to(&trips, &[]), self.out.number(1.0, Bool));
        let mut results = self.repeat(&trips, &always, &x[..carried], |this, params| {
            let mut arguments = params[2..].to_vec();
            for (all, &role) in x.iter().zip(&work.roles).skip(carried) {
                let is_sliced = role == Role::Sliced;
                arguments.push(if is_sliced {
                    this.out.op("Gather", [all, &params[0]])
                } else {
                    all.clone()
                });
            }
            this.symbols.push(Default::default());
            let next = this.inline(&work.body, &arguments)?;
            this.symbols.pop();
            Ok([&params[1..2], &next].concat())
        })?;
        // Without a pass, a runtime does not know what the items would have been.
        for (result, stack) in results.iter_mut().enumerate().skip(carried) {
            let shape = self.sizes(work.result_type(result).dims().unwrap_or_default());
            *stack = self.out.reshape(stack, &shape);
        }
        Ok(results)
    }

    /// Writes a block into the current graph.
    fn block(&mut self, block: &Block, arguments: &[Wire]) -> Result<Vec<Wire>> {
        for (param, argument) in block.params.iter().zip(arguments) {
            self.wires[param.index()] = vec![argument.clone()];
        }
        let stem = self.out.stem.clone();
        self.symbols.push(Default::default());
        self.values(self.placement.inside(block))?;
        self.symbols.pop();
        self.out.stem = stem;
        Ok(block.results.iter().map(|&result| self.wire(result)).collect())
    }

    /// Halves the blocks, of which the first has the number `first`, so that `If`s nest shallowly.
    fn branch(&mut self, index: &Wire, first: usize, blocks: &[Block]) -> Result<Vec<Wire>> {
        if let [only] = blocks {
            return self.block(only, &[]);
        }
        let (low, high) = blocks.split_at(blocks.len() / 2);
        let middle = first + low.len();
        let is_low = self.out.test("Less", index, middle as f64);
        let (mut sides, mut types): (Vec<AttributeProto>, Vec<_>) = Default::default();
        for (name, first, blocks) in [("then_branch", first, low), ("else_branch", middle, high)] {
            let outer = self.out.open();
            let results = self.branch(index, first, blocks)?;
            types = results.iter().map(|result| result.ty).collect();
            sides.push(self.out.close(outer, name, (&[], 0), &results)?);
        }
        Ok(self.out.node("If", [&is_low], sides, &types))
    }

    /// `pass` takes the pass's number, the condition and the carried values, and gives the last two
    /// and then any items to stack.
    fn repeat(
        &mut self,
        most_passes: &Wire,
        goes_on: &Wire,
        carried: &[Wire],
        pass: impl FnOnce(&mut Self, &[Wire]) -> Result<Vec<Wire>>,
    ) -> Result<Vec<Wire>> {
        let inputs = [&[most_passes.clone(), goes_on.clone()], carried].concat();
        let outer = self.out.open();
        let params: Vec<_> = inputs.iter().map(|input| self.out.fresh(input.ty)).collect();
        let results = pass(self, &params)?;
        let body = self.out.close(outer, "body", (&params, 2), &results)?;
        let types: Vec<_> = results[1..].iter().map(|value| value.ty).collect();
        Ok(self.out.node("Loop", &inputs, vec![body], &types))
    }
}
