//! Counted loops. One that is pure and keeps its shapes becomes a [`Loop`] primitive; any other is
//! a call, which the driver runs pass by pass.

use std::sync::Arc;

use ge_ir::{Code, DataType, Tensor};
use rustc_hash::FxHashMap;

use super::{Lowering, Sketch};
use crate::{
    Dim, Halt, HostCall, Loop, Prim, Program, Region, Result, Role, Scalar, Structured, Type,
    Value, ValueId, fail,
};

/// The ends of a range that a loop counts over by sizes are within this, so that nothing overflows.
const FARTHEST: i64 = 1 << 60;

/// A body that has been lowered once, in line, on parameters.
struct Pass {
    /// The carried ones, then the sliced ones. Nothing of the body comes before the first.
    params: Vec<ValueId>,
    start: usize,
    /// The next carried values, then the items to stack.
    results: Vec<ValueId>,
}

/// Whether a value that is the same in every pass may be computed once, even if there are no passes:
/// it cannot fail, and is not much larger than its operands.
fn may_be_hoisted(prim: &Prim) -> bool {
    use Prim::*;
    matches!(prim, Input(_) | Const(_) | Sizes(_) | Iota(_) | Map(_) | Reduce(..) | MatMul)
        || matches!(prim, Reshape(_) | Transpose(_) | Slice(_) | Concat(_) | Bitcast(_))
        || matches!(prim, Composite(_) | Result(_) | StopGradient | Unpack(_))
}

impl Lowering<'_> {
    /// Makes `trips` passes of `body`, which takes the carried values and one position of the first
    /// axis of each of `sliced`, and may use any other value as it is. It gives the next carried
    /// values, of the same types, and then items. Returns the last values, and each item stacked.
    pub fn repeat(
        &mut self,
        trips: Dim,
        carried: &[ValueId],
        sliced: &[ValueId],
        body: impl FnOnce(&mut Self, &[ValueId], &[ValueId]) -> Result<Vec<ValueId>>,
    ) -> Result<Vec<ValueId>> {
        let pass = self.pass(carried, sliced, body)?;
        self.close(trips, carried, sliced, pass)
    }

    /// `range` is the start, the limit and the step, as scalars of one integer type.
    pub fn repeat_for(
        &mut self,
        range: [ValueId; 3],
        body: &Region,
        carried: &[ValueId],
    ) -> Result<Vec<ValueId>> {
        let operands = [&range, carried].concat();
        let Some(request) = self.next_call() else {
            if let Some(results) = self.taped(|cx| cx.counted_for(range, body, carried))? {
                return Ok(results);
            }
            let (body, results) = self.loop_body(body, &range[..1], [carried, &[]], 0)?;
            return Ok(self.structured(Structured::For { body }, &operands, results));
        };
        if let Some(answer) = self.answer(request, &vec![DataType::Undefined.into(); carried.len()])
        {
            return answer;
        }
        let counted = self.counted_for(range, body, carried)?;
        counted
            .map_or_else(|| self.cut(request, HostCall::For { body: body.clone() }, &operands), Ok)
    }

    /// A tape needs a [`Loop`] wherever `count` can make one, though there is no run.
    pub(super) fn taped(
        &mut self,
        count: impl FnOnce(&mut Self) -> Result<Option<Vec<ValueId>>>,
    ) -> Result<Option<Vec<ValueId>>> {
        match self.trace.tape.is_some().then(|| count(self)) {
            None | Some(Err(Halt::Unknown)) => Ok(None),
            Some(counted) => counted,
        }
    }

    /// The results of a `For` as a [`Loop`], unless the driver must run it.
    fn counted_for(
        &mut self,
        range: [ValueId; 3],
        body: &Region,
        carried: &[ValueId],
    ) -> Result<Option<Vec<ValueId>>> {
        let Some(trips) = self.trips_of(range)? else { return Ok(None) };
        let state = [&range[..1], carried].concat();
        let pass = self.pure_pass(&state, |cx, state| {
            Ok([vec![cx.add(state[0], range[2])?], cx.inline(body, state)?].concat())
        });
        let pass = pass.filter(|pass| pass.results.len() == state.len());
        pass.map(|pass| Ok(self.close(trips, &state, &[], pass)?.split_off(1))).transpose()
    }

    /// Whether `a <= b`. Without a run, counts are taken to be modest.
    fn is_within(&mut self, a: impl Into<Dim>, b: impl Into<Dim>) -> bool {
        self.is_at_most(a, b).unwrap_or(true)
    }

    /// The results of a `While` as a [`Loop`], if it only counts up to a limit.
    pub(super) fn counted_while(
        &mut self,
        condition: &Region,
        body: &Region,
        carried: &[ValueId],
    ) -> Result<Option<Vec<ValueId>>> {
        let mut verdict = Vec::new();
        let pass = self.pure_pass(carried, |cx, state| {
            verdict = cx.inline(condition, state)?;
            // Most other loops are ruled out before their body is lowered.
            match verdict[..] {
                [test] if cx.comparison(test, state).is_some() => cx.inline(body, state),
                _ => Err(Halt::Unknown),
            }
        });
        let Some(pass) = pass.filter(|pass| pass.results.len() == carried.len()) else {
            return Ok(None);
        };
        let Some((counter, limit, step, reaches)) = self.counting(verdict[0], carried, &pass)
        else {
            return Ok(None);
        };
        let most = self.data_type(limit).integer_range().unwrap_or_default().1;
        let (start, end) = (self.int(carried[counter])?, self.int(limit)? + i64::from(reaches));
        // The counter must not wrap on its way past the limit.
        let farthest = most.min(FARTHEST.into()) as i64;
        if !self.is_within(&end, farthest - step) || !self.is_within(-FARTHEST, &start) {
            return Ok(None);
        }
        let distance = match self.is_at_most(&end, &start) {
            Ok(true) => Dim::ZERO,
            Ok(false) => end - start,
            Err(_) => self.max(end - start, 0),
        };
        let trips = self.ceil_div(distance, step);
        self.close(trips, carried, &[], pass).map(Some)
    }

    /// Of `i < limit` or `i <= limit` between integer scalars: which of `state` is `i`, the limit,
    /// and whether `i` may reach it.
    fn comparison(&self, test: ValueId, state: &[ValueId]) -> Option<(usize, ValueId, bool)> {
        let value = &self.trace.program[test];
        let (Prim::Map(how @ (Scalar::Lt | Scalar::Le)), &[counter, limit]) =
            (&value.prim, &value.operands[..])
        else {
            return None;
        };
        let position = state.iter().position(|&x| x == counter)?;
        let is_plain = value.shape().is_empty() && self.data_type(limit).is_integer();
        is_plain.then_some((position, limit, *how == Scalar::Le))
    }

    /// As [`comparison`](Self::comparison) with the counter's step, if that is a positive constant and
    /// no pass changes the limit.
    fn counting(
        &self,
        test: ValueId,
        carried: &[ValueId],
        pass: &Pass,
    ) -> Option<(usize, ValueId, i64, bool)> {
        let (program, (counter, limit, reaches)) =
            (&self.trace.program, self.comparison(test, &pass.params)?);
        let limit = match pass.params.iter().position(|&param| param == limit) {
            Some(k) => (pass.results[k] == limit).then_some(carried[k])?,
            None => {
                matches!(program[limit].prim, Prim::Const(_) | Prim::Sizes(_)).then_some(limit)?
            }
        };
        let next = &program[pass.results[counter]];
        let (Prim::Map(Scalar::Add), &[a, b]) = (&next.prim, &next.operands[..]) else {
            return None;
        };
        let [_, step] = [[a, b], [b, a]].into_iter().find(|[x, _]| *x == pass.params[counter])?;
        let step = *self.as_constant(step)?.to_i64s()?.first()?;
        (1..FARTHEST).contains(&step).then_some((counter, limit, step, reaches))
    }

    /// ONNX's loop. `state` is a bool scalar that ends it, and then the other carried values. The body
    /// takes the pass's number, the state and `whole`, and gives the next state and then items.
    ///
    /// Returns the last state, then each item stacked. `empty` are the stacks of no passes, if known.
    pub fn repeat_stacking(
        &mut self,
        limit: ValueId,
        body: &Region,
        [state, whole]: [&[ValueId]; 2],
        mut empty: Vec<ValueId>,
    ) -> Result<Vec<ValueId>> {
        let count = self.enter(body)?.graph.results().len();
        let Some(items) = count.checked_sub(state.len()) else {
            let least = state.len();
            return fail(
                Code::BadSubgraph,
                format!("`body` needs at least {least} outputs: it has {count}"),
            );
        };
        let mut counted =
            |cx: &mut Self| cx.counted_stacking(limit, body, [state, whole], &mut empty);
        let Some(request) = self.next_call() else {
            let taped = self.taped(counted)?;
            return taped
                .map_or_else(|| self.stacking_block(limit, body, [state, whole], items), Ok);
        };
        if let Some(answer) = self.answer(request, &vec![DataType::Undefined.into(); count]) {
            return answer;
        }
        if let Some(results) = counted(self)? {
            return Ok(results);
        }
        let call =
            HostCall::Stacking { body: body.clone(), carried: state.len(), whole: whole.len() };
        self.cut(request, call, &[&[limit], state, whole, &empty].concat())
    }

    /// The results of ONNX's loop as a [`Loop`]. Failing that, a pure body still tells the `empty` stacks.
    fn counted_stacking(
        &mut self,
        limit: ValueId,
        body: &Region,
        [state, whole]: [&[ValueId]; 2],
        empty: &mut Vec<ValueId>,
    ) -> Result<Option<Vec<ValueId>>> {
        let counted = [&[self.constant(Tensor::scalar(0i64))], state].concat();
        let pass = self.pure_pass(&counted, |cx, counted| {
            let next = cx.map_with(Scalar::Add, counted[0], 1.0)?;
            Ok([vec![next], cx.inline(body, &[counted, whole].concat())?].concat())
        });
        let Some(pass) = pass else { return Ok(None) };
        if self.stays_true(pass.params[1], pass.results[1]) {
            let (limit, starts) = (self.int(limit)?, self.int(state[0])?);
            let trips = self.max(limit, 0) * starts;
            if self.is_within(&trips, FARTHEST) {
                return Ok(Some(self.close(trips, &counted, &[], pass)?.split_off(1)));
            }
        }
        empty.clear();
        for &item in &pass.results[counted.len()..] {
            let shape = [vec![Dim::ZERO], self.shape(item)?].concat();
            empty.push(self.full(0.0, self.data_type(item), &shape)?);
        }
        Ok(None)
    }

    fn stacking_block(
        &mut self,
        limit: ValueId,
        body: &Region,
        [state, whole]: [&[ValueId]; 2],
        items: usize,
    ) -> Result<Vec<ValueId>> {
        let known_symbols = self.atoms().len();
        let (block, mut results) = self.loop_body(body, &[limit], [state, whole], items)?;
        let runs_out = self.stays_true(block.params[1], block.results[0]) && self.is_true(state[0]);
        let passes = runs_out.then(|| self.int(limit).ok()).flatten().map(|n| self.max(n, 0));
        for &item in &block.results[state.len()..] {
            let mut stack = Sketch::from(self.ty(item).clone());
            for dims in stack.dims.iter_mut() {
                let is_outer =
                    |dim: &Dim| dim.symbols().all(|symbol| symbol.index() < known_symbols);
                dims.iter_mut().for_each(|dim| *dim = dim.take().filter(is_outer));
                dims.insert(0, passes.clone());
            }
            results.push(stack);
        }
        Ok(self.structured(
            Structured::Stacking { body: block },
            &[&[limit], state].concat(),
            results,
        ))
    }

    fn is_true(&self, flag: ValueId) -> bool {
        self.as_constant(flag).is_some_and(|flag| flag.bytes()[..] == [1])
    }

    fn stays_true(&self, flag: ValueId, next: ValueId) -> bool {
        next == flag || self.is_true(next)
    }

    /// How many passes a range makes, unless the driver must count them.
    fn trips_of(&mut self, [start, limit, step]: [ValueId; 3]) -> Result<Option<Dim>> {
        if self.trace.run.as_ref().is_some_and(|run| run.stepwise) {
            return Ok(None);
        }
        let [start, limit, step] = [self.int(start)?, self.int(limit)?, self.int(step)?];
        for end in [&start, &limit, &step] {
            if !self.is_within(-FARTHEST, end) || !self.is_within(end, FARTHEST) {
                return Ok(None);
            }
        }
        if self.is_equal(&step, 0).unwrap_or(false) {
            return Ok(None);
        }
        let (distance, stride) =
            (self.max(&limit - &start, &start - &limit), self.max(-&step, step));
        Ok(Some(self.ceil_div(distance, stride)))
    }

    /// A pass of a subgraph, if it has no effect, cuts nothing and keeps its types. A fault in it is
    /// left for the driver, since the loop may make no pass.
    fn pure_pass(
        &mut self,
        carried: &[ValueId],
        body: impl FnOnce(&mut Self, &[ValueId]) -> Result<Vec<ValueId>>,
    ) -> Option<Pass> {
        if self.trace.run.as_ref().is_some_and(|run| run.stepwise) {
            return None;
        }
        let mark = self.trace.mark();
        let pass = self.pass(carried, &[], |cx, carried, _| body(cx, carried));
        let has_effects = self.trace.mark() != mark;
        self.trace.undo(mark);
        let draws = |value: &Value| matches!(value.prim, Prim::Random { .. });
        pass.ok().filter(|pass| {
            !has_effects
                && !self.trace.program.values[pass.start..].iter().any(draws)
                && (self.is_running() || self.has_steady_sizes(pass.start))
        })
    }

    fn pass(
        &mut self,
        carried: &[ValueId],
        sliced: &[ValueId],
        body: impl FnOnce(&mut Self, &[ValueId], &[ValueId]) -> Result<Vec<ValueId>>,
    ) -> Result<Pass> {
        let (start, mut params) = (self.trace.program.values.len(), Vec::new());
        for (&x, dropped) in carried.iter().map(|x| (x, 0)).chain(sliced.iter().map(|x| (x, 1))) {
            let ty = Type::new(self.data_type(x), &self.shape(x)?[dropped..]);
            params.push(self.trace.push(Prim::Param, &[], ty));
        }
        let was_conditional = std::mem::replace(&mut self.trace.is_conditional, true);
        self.trace.tape.iter_mut().for_each(|tape| tape.passes.push(start));
        let results = body(self, &params[..carried.len()], &params[carried.len()..]);
        self.trace.tape.iter_mut().for_each(|tape| _ = tape.passes.pop());
        self.trace.is_conditional = was_conditional;
        let results = results?;
        if results.iter().any(|&result| self.rank(result).is_err()) {
            return Err(Halt::Unknown);
        }
        for (position, &first) in carried.iter().enumerate() {
            let Some(&next) =
                results.get(position).filter(|&&x| self.data_type(x) == self.data_type(first))
            else {
                return fail(Code::BadSubgraph, "a loop must give back the types that it carries");
            };
            self.require_shape(next, &self.shape(first)?, "a loop must keep its shapes")?;
        }
        Ok(Pass { params, start, results })
    }

    /// Moves what differs from pass to pass into a body. The rest stays where it was lowered.
    fn close(
        &mut self,
        trips: Dim,
        carried: &[ValueId],
        sliced: &[ValueId],
        Pass { params, start, results }: Pass,
    ) -> Result<Vec<ValueId>> {
        // A value that is only handed on, as a subgraph must do with its weights, is not carried.
        let is_handed_on = |k: usize| k < carried.len() && results[k] == params[k];
        let firsts: FxHashMap<ValueId, ValueId> = (0..carried.len())
            .filter(|&k| is_handed_on(k))
            .map(|k| (params[k], carried[k]))
            .collect();
        let first = |x: ValueId| firsts.get(&x).copied().unwrap_or(x);
        let mut closure = Closure::default();
        let program = &mut self.trace.program;
        for (k, &operand) in
            carried.iter().chain(sliced).enumerate().filter(|(k, _)| !is_handed_on(*k))
        {
            let role = if k < carried.len() { Role::Carried } else { Role::Sliced };
            closure.take(program, params[k], operand, role);
        }
        for id in (start + params.len()..program.values.len()).map(ValueId::from_index) {
            program[id].operands.iter_mut().for_each(|operand| *operand = first(*operand));
            let mut value = program[id].clone();
            let varies = value.operands.iter().any(|operand| closure.varies(*operand));
            if varies || !may_be_hoisted(&value.prim) {
                value.operands.iter_mut().for_each(|x| *x = closure.inner(program, *x));
                closure.moved.insert(id, closure.body.push(value));
            }
        }
        let outputs = || (0..results.len()).filter(|&k| !is_handed_on(k));
        closure.body.outputs =
            outputs().map(|k| closure.inner(program, first(results[k]))).collect();
        if closure.body.outputs.is_empty() {
            return Ok(carried.to_vec());
        }
        let Closure { mut body, roles, operands, .. } = closure;
        body.prune();
        let whole = self.emit(Prim::Loop(Arc::new(Loop { trips, roles, body })), &operands)?;
        let mut found: Vec<ValueId> =
            (0..results.len()).map(|k| carried.get(k).copied().unwrap_or(whole)).collect();
        for (result, k) in outputs().enumerate() {
            found[k] = if result == 0 { whole } else { self.emit(Prim::Result(result), &[whole])? };
        }
        Ok(found)
    }
}

/// A loop's body as it is taken out of the program around it.
#[derive(Default)]
struct Closure {
    body: Program,
    roles: Vec<Role>,
    operands: Vec<ValueId>,
    /// The body's value for each outer one that it has, or reads whole.
    moved: FxHashMap<ValueId, ValueId>,
}

impl Closure {
    /// Makes `seen` an input of the body, which `operand` supplies.
    fn take(&mut self, outer: &Program, seen: ValueId, operand: ValueId, role: Role) -> ValueId {
        let prim = Prim::Input(self.roles.len());
        let (ty, origin) = (outer[seen].ty.clone(), outer[seen].origin.clone());
        let input = self.body.push(Value { prim, operands: Default::default(), ty, origin });
        self.body.inputs.push(input);
        self.roles.push(role);
        self.operands.push(operand);
        self.moved.insert(seen, input);
        input
    }

    fn varies(&self, value: ValueId) -> bool {
        self.moved.get(&value).is_some_and(|&inner| match self.body[inner].prim {
            Prim::Input(number) => self.roles[number] != Role::Whole,
            _ => true,
        })
    }

    fn inner(&mut self, outer: &Program, value: ValueId) -> ValueId {
        self.moved
            .get(&value)
            .copied()
            .unwrap_or_else(|| self.take(outer, value, value, Role::Whole))
    }
}
