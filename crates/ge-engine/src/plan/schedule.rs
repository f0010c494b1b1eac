//! Turns each choice into steps on views of buffers.

use std::sync::Arc;

use ge_ir::{Code, DataType, Diagnostic, Headroom, Origin, Result, Tensor};
use ge_kernels::{Half, halves};
use ge_prim::{Dim, Prim, Type, ValueId};
use rustc_hash::FxHashMap;

use super::analysis::Analysis;
use super::constants::Constants;
use super::frame::{Frame, with_further};
use super::layout::bound_for_windows;
use super::select::Choice;
use super::steps::windows::channels_last;
use super::view::{BufferId, View, row_major};
use super::{Cache, InPlaceWrite, Provenance, Step, StepResult, steps};

pub(super) struct Buffer {
    pub source: Provenance,
    pub count: Dim,
    pub width: usize,
    pub constant: Option<Arc<Tensor>>,
}

pub(super) struct StepList {
    pub steps: Vec<Step>,
    pub buffers: Vec<Buffer>,
    /// Each output is all of one buffer, in row-major order.
    pub results: Vec<BufferId>,
}

pub(super) struct Scheduler<'a> {
    pub graph: &'a Analysis<'a>,
    pub constants: Constants<'a>,
    steps: Vec<Step>,
    buffers: Vec<Buffer>,
    views: Vec<Option<View>>,
    /// The results of each primitive that has several.
    several: FxHashMap<ValueId, Vec<View>>,
    is_bound_for_window: Vec<bool>,
    copies: FxHashMap<(View, Vec<usize>), View>,
    /// Of the choice at hand.
    origins: Vec<Arc<Origin>>,
}

impl<'a> Scheduler<'a> {
    pub fn new(graph: &'a Analysis<'a>, cache: &'a Arc<Cache>) -> Self {
        Self {
            graph,
            constants: Constants::new(graph, cache),
            steps: Vec::new(),
            buffers: Vec::new(),
            views: vec![None; graph.program.values.len()],
            several: FxHashMap::default(),
            is_bound_for_window: bound_for_windows(graph),
            copies: FxHashMap::default(),
            origins: Vec::new(),
        }
    }

    pub fn schedule(mut self, choices: Vec<Choice>) -> Result<StepList> {
        let graph = self.graph;
        let mut headroom = Headroom::default();
        for (done, mut choice) in choices.into_iter().enumerate() {
            headroom.require(done + self.steps.len(), 1)?;
            self.origins = choice.origins(graph);
            let (root, steps_before) = (choice.root, self.steps.len());
            let view = match choice.fusion {
                Some(fusion) => {
                    if choice.covered.len() > 1 {
                        let (name, count) = (|| fusion.name(), choice.covered.len());
                        tracing::debug!(
                            "fused {count} primitives into {} at {}",
                            name(),
                            graph.place(root)
                        );
                    }
                    fusion.schedule(&mut self, root)
                }
                None => self.primitive(root),
            };
            let view = view.map_err(|error| error.at_origin(graph[root].origin.as_deref()))?;
            if self.steps.len() > steps_before
                && self.steps.last().is_some_and(|step| step.output == view)
            {
                self.note_change(root)?;
            }
            // A part of an input is copied out now, in case a later step overwrites that input.
            let is_input = matches!(self.buffers[view.buffer].source, Provenance::Input(_));
            if is_input && graph.is_returned(root) && !self.is_whole(&view) {
                self.copy(view.clone(), &row_major(view.rank()))?;
            }
            self.define(root, view);
        }
        let mut results = Vec::new();
        let mut headroom = Headroom::default();
        for &output in &graph.program.outputs {
            headroom.require(results.len() + self.steps.len(), 1)?;
            self.origins = graph[output].origin.iter().cloned().collect();
            let view = self.unaligned_view(output)?;
            let whole = self.is_whole(&view) && view.is_row_major();
            let order = row_major(view.rank());
            results.push(if whole { view } else { self.copy(view, &order)? }.buffer);
        }
        Ok(StepList { steps: self.steps, buffers: self.buffers, results })
    }

    fn primitive(&mut self, id: ValueId) -> Result<View> {
        let value = &self.graph.program[id];
        Ok(match &value.prim {
            Prim::Input(number) => self.buffer_like(id, Provenance::Input(*number)),
            Prim::Result(result) => self.several[&value.operands[0]][*result].clone(),
            Prim::Reshape(_) => {
                let x = self.view(value.operands[0])?;
                self.reshape_in(x, value.shape(), &self.wanted_order(id))?
            }
            Prim::Transpose(order) => self.view(value.operands[0])?.transpose(order),
            Prim::Broadcast(_) => self.view(value.operands[0])?.broadcast(value.shape()),
            Prim::Slice(spans) => self.view(value.operands[0])?.slice(spans),
            _ => {
                if let (Prim::Scatter(..), &[data, _, updates]) = (&value.prim, &value.operands[..])
                {
                    self.keep_apart(updates, data)?;
                }
                steps::primitive(self, id)?
            }
        })
    }

    /// Copies `part` if it lies in the buffer of `whole`, so that a step may overwrite that.
    fn keep_apart(&mut self, part: ValueId, whole: ValueId) -> Result<()> {
        if let [Some(view), Some(other)] = [part, whole].map(|x| &self.views[x.index()])
            && view.buffer == other.buffer
        {
            let copy = self.copy(view.clone(), &row_major(view.rank()))?;
            self.define(part, copy);
        }
        Ok(())
    }

    /// Records how little of its first operand the last step would change, if it computes `id`.
    fn note_change(&mut self, id: ValueId) -> Result<()> {
        let (value, last) = (&self.graph.program[id], self.steps.len() - 1);
        // A fusion may have covered an operand.
        let is_at_hand = |operand: usize| {
            let x = value.operands[operand];
            self.views[x.index()].is_some() || self.graph.is_constant(x)
        };
        match value.prim {
            Prim::Scatter(axis, _) if self.steps[last].overwrites.is_some() && is_at_hand(1) => {
                let updates = self.graph.shape(value.operands[2]);
                let positions = self.view(value.operands[1])?.broadcast(updates);
                if !positions.reversed {
                    self.steps[last].inputs.push(positions);
                    self.steps[last].change = InPlaceWrite::Scatters(axis);
                }
            }
            Prim::Concat(axis)
                if value.shape()[..axis].iter().all(Dim::is_one) && is_at_hand(0) =>
            {
                let Step { inputs, output, .. } = &self.steps[last];
                let [first, rest @ ..] = &inputs[..] else { return Ok(()) };
                let is_apart = rest.iter().all(|part| part.buffer != first.buffer);
                if is_apart && self.is_whole(first) && first.is_row_major() && output.is_row_major()
                {
                    self.steps[last].overwrites = Some(first.buffer);
                    self.steps[last].change = InPlaceWrite::Appends;
                }
            }
            _ => {}
        }
        Ok(())
    }

    pub fn define(&mut self, value: ValueId, view: View) {
        self.views[value.index()] = Some(view);
    }

    /// Where a value lies: a constant, or one that was scheduled earlier.
    pub fn view(&mut self, value: ValueId) -> Result<View> {
        if self.views[value.index()].is_none() {
            self.views[value.index()] = Some(self.constant_view(value, true)?);
        }
        self.unaligned_view(value)
    }

    /// As [`view`](Self::view), for a step that reads bytes. A constant stays in its file.
    pub fn unaligned_view(&mut self, value: ValueId) -> Result<View> {
        self.views[value.index()].clone().map_or_else(|| self.constant_view(value, false), Ok)
    }

    fn constant_view(&mut self, value: ValueId, aligned: bool) -> Result<View> {
        assert!(self.graph.is_constant(value), "{value:?} is read before it is computed");
        let view = self.buffer_like(value, Provenance::Constant(value));
        self.buffers[view.buffer].constant = Some(self.constants.keep(value, aligned)?);
        Ok(view)
    }

    /// The value with adjoining elements in row-major order.
    pub fn dense(&mut self, value: ValueId) -> Result<View> {
        let view = self.view(value)?;
        let order = row_major(view.rank());
        self.dense_in(view, &order)
    }

    /// The view, copied unless its elements adjoin with the axes nested in `order`.
    pub fn dense_in(&mut self, view: View, order: &[usize]) -> Result<View> {
        if view.is_dense_in(order) { Ok(view) } else { self.copy(view, order) }
    }

    /// The value with no negative stride, which is all that matrix kernels ask.
    pub fn forward(&mut self, value: ValueId) -> Result<View> {
        let view = self.view(value)?;
        if view.reversed { self.dense(value) } else { Ok(view) }
    }

    /// The view under another shape, copied if strides cannot express that.
    pub fn reshape(&mut self, view: View, shape: &[Dim]) -> Result<View> {
        self.reshape_in(view, shape, &row_major(shape.len()))
    }

    /// A copy has its axes nested in `wanted`, unless that parts axes which the reshape relates.
    fn reshape_in(&mut self, view: View, shape: &[Dim], wanted: &[usize]) -> Result<View> {
        if let Some(reshaped) = view.reshape(shape) {
            return Ok(reshaped);
        }
        let plain = (row_major(view.rank()), row_major(shape.len()));
        let target = View::dense(view.buffer, view.data_type, shape, wanted).reshape(&view.shape);
        let (before, after) = match target.filter(|_| !wanted.is_sorted()) {
            Some(target) if target.is_dense_in(&target.order()) => {
                (target.order(), wanted.to_vec())
            }
            _ => plain,
        };
        let copy = self.copy(view, &before)?;
        Ok(View::dense(copy.buffer, copy.data_type, shape, &after))
    }

    /// The nesting of its axes that suits a value's readers, for a step that has the choice.
    pub fn wanted_order(&self, value: ValueId) -> Vec<usize> {
        let rank = self.graph.shape(value).len();
        if self.is_bound_for_window[value.index()] { channels_last(rank) } else { row_major(rank) }
    }

    fn copy(&mut self, view: View, order: &[usize]) -> Result<View> {
        if !matches!(view.data_type.bits(), 8 | 16 | 32 | 64) {
            let message =
                format!("the elements of {} tensors cannot be moved here", view.data_type);
            return Err(Diagnostic::new(Code::Unsupported, message));
        }
        let key = (view, order.to_vec());
        if let Some(copy) = self.copies.get(&key) {
            return Ok(copy.clone());
        }
        let copy = steps::movement::copy(self, key.0.clone(), order);
        self.copies.insert(key, copy.clone());
        Ok(copy)
    }

    /// Where a view's buffer comes from.
    pub fn source(&self, view: &View) -> Provenance {
        self.buffers[view.buffer].source
    }

    pub fn is_whole(&self, view: &View) -> bool {
        let Buffer { count, width, .. } = &self.buffers[view.buffer];
        view.offset == Dim::ZERO && view.count() * view.data_type.size() == count * *width
    }

    fn buffer_like(&mut self, value: ValueId, source: Provenance) -> View {
        let shape = self.graph.shape(value);
        self.buffer(source, self.graph[value].data_type(), shape, &row_major(shape.len()))
    }

    fn buffer(
        &mut self,
        source: Provenance,
        data_type: DataType,
        shape: &[Dim],
        order: &[usize],
    ) -> View {
        let view = View::dense(self.buffers.len(), data_type, shape, order);
        self.buffers.push(Buffer {
            source,
            count: view.count(),
            width: data_type.size(),
            constant: None,
        });
        view
    }

    /// Adds a step with a row-major result. `kernel` is not called if the result is empty.
    pub fn step(
        &mut self,
        name: impl Into<String>,
        inputs: Vec<View>,
        ty: &Type,
        kernel: impl Fn(&Frame, &mut [u8]) -> Result<()> + Send + Sync + 'static,
    ) -> View {
        let order = row_major(ty.shape.as_deref().map_or(0, <[Dim]>::len));
        self.step_in(&order, name, inputs, ty, kernel)
    }

    /// Adds a step whose result has its axes nested in `order`, such as channels last.
    pub fn step_in(
        &mut self,
        order: &[usize],
        name: impl Into<String>,
        inputs: Vec<View>,
        ty: &Type,
        kernel: impl Fn(&Frame, &mut [u8]) -> Result<()> + Send + Sync + 'static,
    ) -> View {
        let output = self.result_buffer(self.steps.len(), 0, ty, order);
        self.steps.push(Step {
            name: name.into(),
            origins: self.origins.clone(),
            operands: inputs.iter().map(|input| self.source(input)).collect(),
            types: vec![ty.clone()],
            kernel: Box::new(kernel),
            inputs,
            output: output.clone(),
            further: Vec::new(),
            overwrites: None,
            change: InPlaceWrite::Overwrites,
            replaces: Vec::new(),
        });
        output
    }

    /// Adds a step that gives the results of `value`'s primitive, each with its order of axes.
    /// `kernel` is not called if all of them are empty.
    pub fn step_with_results(
        &mut self,
        value: ValueId,
        name: impl Into<String>,
        inputs: Vec<View>,
        results: &[(Type, Vec<usize>)],
        kernel: impl Fn(&Frame, &mut [&mut [u8]]) -> Result<()> + Send + Sync + 'static,
    ) -> View {
        let (step, (ty, order)) = (self.steps.len(), &results[0]);
        let first = self.step_in(order, name, inputs, ty, with_further(kernel));
        let mut views = vec![first.clone()];
        for (result, (ty, order)) in results.iter().enumerate().skip(1) {
            views.push(self.result_buffer(step, result, ty, order));
            self.steps[step].types.push(ty.clone());
            self.steps[step].further.push(views[result].buffer);
        }
        self.several.insert(value, views);
        first
    }

    /// Where the results lie of a step from [`step_with_results`](Self::step_with_results).
    pub fn results_of(&self, value: ValueId) -> Vec<View> {
        self.several[&value].clone()
    }

    fn result_buffer(&mut self, step: usize, result: usize, ty: &Type, order: &[usize]) -> View {
        let shape = ty.shape.as_deref().unwrap_or_default();
        self.buffer(Provenance::Step(StepResult { step, result }), ty.data_type, shape, order)
    }

    /// Lists constants that the last step's kernel holds in a form of its own among its operands.
    pub fn note_weights(&mut self, weights: &[ValueId]) {
        let step = self.steps.last_mut().expect("a step was just added");
        step.operands.extend(weights.iter().map(|&weight| Provenance::Constant(weight)));
    }

    /// Makes the last step round its result while that is in the cache, if `view` is all of it.
    pub fn round_last_step(&mut self, view: &View, half: Half) -> bool {
        let is_whole = self.is_whole(view);
        let gives_it =
            |step: &mut Step| step.output.buffer == view.buffer && step.overwrites.is_none();
        let Some(mut step) = self.steps.pop_if(|step| is_whole && gives_it(step)) else {
            return false;
        };
        let kernel = step.kernel;
        step.kernel = Box::new(move |frame, result| {
            kernel(frame, result).map(|()| halves::round(half, bytemuck::cast_slice_mut(result)))
        });
        self.steps.push(step);
        true
    }

    /// Lets the last step's result take the place of that input, if nothing reads it later.
    pub fn allow_overwriting(&mut self, input: usize) {
        let last = self.steps.len() - 1;
        let Step { inputs, output, .. } = &self.steps[last];
        let old = &inputs[input];
        let apart = inputs.iter().filter(|other| other.buffer == old.buffer).count() == 1;
        let alike = old.shape == output.shape && old.is_dense_in(&output.order());
        self.steps[last].overwrites = (apart && alike && self.is_whole(old)).then_some(old.buffer);
    }

    /// Lets a result of the last step, a map, take the place of the plan's input of that number, if
    /// the step reads each element of the input only to compute that same element.
    pub fn allow_replacing(&mut self, input: usize, result: &View) {
        let last = self.steps.len() - 1;
        let views = self.steps[last].inputs.iter();
        let mut old = views.filter(|view| self.source(view) == Provenance::Input(input));
        if old.all(|view| {
            view.data_type == result.data_type && view.is_row_major() && self.is_whole(view)
        }) {
            self.steps[last].replaces.push((result.buffer, input));
        }
    }
}

/// Appends a step's optional input, and gives its number.
pub(super) fn append(inputs: &mut Vec<View>, view: Option<Result<View>>) -> Result<Option<usize>> {
    let Some(view) = view else { return Ok(None) };
    inputs.push(view?);
    Ok(Some(inputs.len() - 1))
}
