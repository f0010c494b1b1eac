//! Branches and loops, whose subgraphs take what they use of the outer graph as further inputs.

use ge_ir::{DataType, Shape, TensorDesc};
use ge_prim::{Block, Dim, Loop, Prim, Role, Value, ValueId};

use super::writer::{Level, Writer};
use crate::es::{NodeSpec, TensorHolder};
use crate::{Graph, Result};

impl Writer {
    /// Runs `write` in a subgraph that computes the values from `start` on.
    fn subgraph(
        &mut self,
        name: &str,
        start: usize,
        write: impl FnOnce(&mut Self) -> Result<Vec<TensorHolder>>,
    ) -> Result<(Level, Vec<TensorHolder>)> {
        let inner = Level::new(self.level.builder.sibling(name), start);
        let outer = std::mem::replace(&mut self.level, inner);
        let results = write(self);
        Ok((std::mem::replace(&mut self.level, outer), results?))
    }

    pub(super) fn branch(
        &mut self,
        blocks: &[Block],
        operands: &[ValueId],
    ) -> Result<Vec<TensorHolder>> {
        let (mut captured, mut written) = (Vec::new(), Vec::new());
        for block in blocks {
            let (level, results) = self.subgraph("gradient_branch", block.values.start, |w| {
                (w.level.outer, w.level.captured) = (operands.to_vec(), captured.clone());
                w.tensors(&block.results)
            })?;
            captured.clone_from(&level.captured);
            written.push((level, results));
        }
        let finish = |(level, results): (Level, Vec<TensorHolder>)| {
            for (index, &x) in captured.iter().enumerate() {
                if !level.builder.draft().inputs.contains_key(&index) {
                    level.builder.create_input(index, self.program.desc(x))?;
                }
            }
            level.builder.build_with_outputs(&results)
        };
        let graphs = written.into_iter().map(finish).collect::<Result<Vec<Graph>>>()?;
        let (index, inputs) = (self.tensor(operands[0])?, self.tensors(&captured)?);
        let spec = match &graphs[..] {
            [otherwise, then] => NodeSpec::builtin("If")?
                .input(index)
                .dynamic_input(inputs)
                .subgraph(then)
                .subgraph(otherwise),
            _ => {
                let index = self.cast(index, DataType::Int64, DataType::Int32)?;
                NodeSpec::builtin("Case")?.input(index).dynamic_input(inputs).subgraphs(&graphs)
            }
        };
        self.place(spec)
    }

    /// A `For` that carries the state, each stack, and whatever else its body reads.
    pub(super) fn repeat(
        &mut self,
        work: &Loop,
        operands: &[ValueId],
    ) -> Result<Vec<TensorHolder>> {
        let (start, carried, count) =
            (self.program.values.len(), work.carried(), work.body.outputs.len());
        let mut arguments = operands.to_vec();
        for (k, &input) in
            work.body.inputs.iter().enumerate().filter(|(k, _)| work.roles[*k] != Role::Whole)
        {
            arguments[k] =
                self.program.push(Value { prim: Prim::Param, ..work.body[input].clone() });
        }
        let outputs = self.program.append(&work.body, &arguments);
        let (level, results) = self.subgraph("gradient_body", start, |w| {
            let builder = w.level.builder.clone();
            let counter =
                builder.create_input(0, TensorDesc::new(DataType::Int64, Shape::fixed(&[])))?;
            let input =
                |k: usize| builder.create_input(1 + k, w.program.describe(&work.result_type(k)));
            let held = (0..count).map(input).collect::<Result<Vec<_>>>()?;
            w.level.first_capture = 1 + count;
            for (k, role) in work.roles.iter().enumerate() {
                let argument = match role {
                    Role::Carried => held[k].clone(),
                    Role::Sliced => op!(w, "GatherV2"(operands[k], &counter, 0))?,
                    Role::Whole => continue,
                };
                w.level.tensors.insert(arguments[k], argument);
            }
            let mut results = w.tensors(&outputs)?;
            for (item, stack) in results.iter_mut().zip(held).skip(carried) {
                let place = op!(w, "Reshape"(&counter, &[1, 1][..]))?;
                *item =
                    op!(w, "TensorScatterUpdate"(stack, place, op!(w, "ExpandDims"(&*item, 0))?))?;
            }
            Ok(results)
        })?;
        let handed_on = level.captured.iter().map(|x| &level.tensors[x]);
        let body = level.builder.build_with_outputs(results.iter().chain(handed_on))?;

        let mut inputs = self.tensors(&operands[..carried])?;
        for stack in (carried..count).map(|k| work.result_type(k)) {
            let shape = stack.dims().unwrap_or_default().to_vec();
            inputs.push(op!(self, "BroadcastTo"(self.number(0.0, stack.data_type)?, shape))?);
        }
        inputs.extend(self.tensors(&level.captured)?);
        let mut spec = NodeSpec::builtin("For")?;
        for end in [&Dim::ZERO, &work.trips, &Dim::ONE] {
            spec = spec.input(self.size(end)?);
        }
        let mut results = self.place(spec.dynamic_input(inputs).subgraph(&body))?;
        results.truncate(count);
        Ok(results)
    }
}
