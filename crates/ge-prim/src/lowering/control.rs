//! Subgraphs, branches, loops, and the calls that cut a run into segments.

use ge_ir::{Code, DataType, Graph, Shape, Tensor, TensorDesc};

use super::{Lowering, Sketch, Surroundings, Trace, Visited};
use crate::{
    Block, Halt, HostCall, Prim, Region, Request, Result, Scalar, Schedule, Structured, Supply,
};
use crate::{FixedAxes, Type, ValueId, fail};

/// The most nodes of subgraphs that one program may inline. Calls that nest can multiply them.
const MOST_NESTED_NODES: usize = 1 << 22;
/// The most combinations of branches that one segment is compiled for.
const MOST_PATHS: usize = 4;

impl Lowering<'_> {
    /// The node's subgraphs, in its prototype's order.
    pub fn regions(&self) -> Vec<Region> {
        self.node.subgraphs.iter().cloned().map(Region::Subgraph).collect()
    }

    /// Makes a call between two programs. `results` says what is known of its results beforehand.
    pub fn call(
        &mut self,
        call: HostCall,
        operands: &[ValueId],
        results: Vec<Sketch>,
    ) -> Result<Vec<ValueId>> {
        match self.next_call() {
            Some(request) => {
                self.answer(request, &results).unwrap_or_else(|| self.cut(request, call, operands))
            }
            None => Ok(self.structured(Structured::Call(call), operands, results)),
        }
    }

    /// Runs a graph on `arguments`. It is inlined, unless that would cut the run inside it.
    pub fn invoke(&mut self, region: &Region, arguments: &[ValueId]) -> Result<Vec<ValueId>> {
        let Some(request) = self.next_call() else { return self.inline(region, arguments) };
        let results = vec![DataType::Undefined.into(); self.enter(region)?.graph.results().len()];
        if let Some(answer) = self.answer(request, &results) {
            return answer;
        }
        if self.trace.run.as_ref().is_some_and(|run| !run.stepwise) {
            let mark = self.trace.mark();
            match self.inline(region, arguments) {
                Err(Halt::Cut) => self.trace.undo(mark),
                inlined => return inlined,
            };
        }
        self.cut(request, HostCall::Run(region.clone()), arguments)
    }

    /// Runs the graph that `index`, an int64 scalar in range, numbers.
    pub fn branch(
        &mut self,
        index: ValueId,
        regions: &[Region],
        arguments: &[ValueId],
    ) -> Result<Vec<ValueId>> {
        if self.is_running() || self.as_constant(index).is_some() {
            let chosen = self.choose(index, regions.len())? as usize;
            return self.invoke(&regions[chosen], arguments);
        } else if self.taped_pass().is_some() {
            return self.select_branch(index, regions, arguments);
        }
        let blocks =
            regions.iter().map(|region| self.block(&[], |cx, _| cx.inline(region, arguments)));
        let blocks = blocks.collect::<Result<Vec<_>>>()?;
        self.join_branches(index, blocks)
    }

    /// Which of that many ways this run takes. Each combination of choices in a segment is a
    /// variant, so one that would make too many ends the segment instead.
    pub(super) fn choose(&mut self, index: ValueId, ways: usize) -> Result<i64> {
        let index = self.int(index)?;
        if let Some(run) = self.trace.run.as_mut().filter(|_| index.fixed().is_none()) {
            let paths = run.paths.unwrap_or(1).saturating_mul(ways);
            let starts_segment = run.done.is_some() && self.scope.depth == 0;
            if paths > MOST_PATHS && run.paths.is_some() && !starts_segment {
                return Err(Halt::Cut);
            }
            run.paths = Some(paths);
        }
        self.known(index)
    }

    pub(super) fn join_branches(
        &mut self,
        index: ValueId,
        blocks: Vec<Block>,
    ) -> Result<Vec<ValueId>> {
        let mut results = self.sketches(&blocks[0].results);
        for block in &blocks[1..] {
            self.relax(&mut results, &block.results, "the branches")?;
        }
        Ok(self.structured(Structured::Branch(blocks), &[index], results))
    }

    pub fn repeat_while(
        &mut self,
        condition: &Region,
        body: &Region,
        carried: &[ValueId],
    ) -> Result<Vec<ValueId>> {
        if let Some(request) = self.next_call() {
            let results = vec![DataType::Undefined.into(); carried.len()];
            if let Some(answer) = self.answer(request, &results) {
                return answer;
            }
            let call = HostCall::While { condition: condition.clone(), body: body.clone() };
            let counted = self.counted_while(condition, body, carried)?;
            return counted.map_or_else(|| self.cut(request, call, carried), Ok);
        } else if let Some(results) = self.taped(|cx| cx.counted_while(condition, body, carried))? {
            return Ok(results);
        }
        let (body, results) = self.loop_body(body, &[], [carried, &[]], 0)?;
        let condition =
            self.block(&results, |cx, params| match cx.inline(condition, params)?[..] {
                [verdict] if cx.data_type(verdict) == DataType::Undefined => Err(Halt::Unknown),
                [verdict] => Ok(vec![cx.truth(verdict)?]),
                ref many => fail(
                    Code::BadSubgraph,
                    format!("`cond` must have one output: it has {}", many.len()),
                ),
            })?;
        Ok(self.structured(Structured::While { condition, body }, carried, results))
    }

    /// Lowers the body again, with more general types, until they survive a pass. The body also
    /// takes `whole`, and gives that many `items` after the carried values.
    pub(super) fn loop_body(
        &mut self,
        body: &Region,
        counters: &[ValueId],
        [carried, whole]: [&[ValueId]; 2],
        items: usize,
    ) -> Result<(Block, Vec<Sketch>)> {
        let key = match body {
            Region::Subgraph(name) => (name.clone(), self.scope.depth),
            Region::Body(graph) => (graph.name.as_str().into(), self.scope.depth),
        };
        // An outer loop's next attempt has only more general types, so an inner loop goes on from
        // where it was. Starting afresh would double the work at each level.
        let (mut types, is_outermost) = (self.sketches(carried), self.trace.loop_types.is_none());
        for (ty, earlier) in types
            .iter_mut()
            .zip(self.trace.loop_types.get_or_insert_default().get(&key).into_iter().flatten())
        {
            ty.take_gaps_of(earlier);
        }
        let block = self.generalise(body, counters, &mut types, whole, items);
        self.trace.loop_types.take_if(|_| is_outermost);
        if let Some(known) = &mut self.trace.loop_types {
            known.insert(key, types.clone());
        }
        Ok((block?, types))
    }

    fn generalise(
        &mut self,
        body: &Region,
        counters: &[ValueId],
        types: &mut [Sketch],
        whole: &[ValueId],
        items: usize,
    ) -> Result<Block> {
        let problems = self.trace.problems.len();
        loop {
            let params = [self.sketches(counters), types.to_vec()].concat();
            let block =
                self.block(&params, |cx, params| cx.inline(body, &[params, whole].concat()))?;
            if !self.relax(
                types,
                &block.results[..block.results.len() - items],
                "the loop's inputs and its body's outputs",
            )? {
                return Ok(block);
            }
            self.trace.problems.truncate(problems);
        }
    }

    fn sketches(&self, values: &[ValueId]) -> Vec<Sketch> {
        values.iter().map(|&value| self.ty(value).clone().into()).collect()
    }

    /// Generalises `types` to cover `values` too, and says whether that changed them.
    fn relax(&self, types: &mut [Sketch], values: &[ValueId], sides: &str) -> Result<bool> {
        if types.len() != values.len() {
            let message =
                format!("{sides} must agree in number: got {} and {}", types.len(), values.len());
            return fail(Code::BadSubgraph, message);
        }
        let before = types.to_vec();
        for (position, (sketch, other)) in types.iter_mut().zip(self.sketches(values)).enumerate() {
            let (a, b) = (sketch.data_type, other.data_type);
            if a != b && a != DataType::Undefined && b != DataType::Undefined {
                let message =
                    format!("{sides} must agree in type: got {a} and {b} at position {position}");
                return fail(Code::TypeMismatch, message);
            }
            sketch.dims = sketch
                .dims
                .take()
                .zip(other.dims)
                .filter(|(a, b)| a.len() == b.len())
                .map(|(a, b)| {
                    a.into_iter().zip(b).map(|(a, b)| a.filter(|a| Some(a) == b.as_ref())).collect()
                });
        }
        Ok(before != types)
    }

    fn block(
        &mut self,
        params: &[Sketch],
        lower: impl FnOnce(&mut Self, &[ValueId]) -> Result<Vec<ValueId>>,
    ) -> Result<Block> {
        let (start, mark) = (self.trace.program.values.len(), self.trace.mark());
        let params: Vec<_> =
            params.iter().map(|ty| self.trace.sketched(Prim::Param, &[], ty.clone())).collect();
        let was_conditional = std::mem::replace(&mut self.trace.is_conditional, true);
        let results = lower(self, &params);
        self.trace.is_conditional = was_conditional;
        let values = start..self.trace.program.values.len();
        self.trace.forget_writes(mark);
        Ok(Block { values, params, results: results? })
    }

    pub(crate) fn structured(
        &mut self,
        work: Structured,
        operands: &[ValueId],
        results: Vec<Sketch>,
    ) -> Vec<ValueId> {
        let whole = self.trace.push(
            Prim::Structured(Box::new(work)),
            operands,
            Type::of_any_rank(DataType::Undefined),
        );
        results
            .into_iter()
            .enumerate()
            .map(|(i, ty)| self.trace.sketched(Prim::Result(i), &[whole], ty))
            .collect()
    }

    pub(super) fn enter<'r>(&self, region: &'r Region) -> Result<Surroundings<'r>>
    where
        Self: 'r,
    {
        let depth = Region::depth_inside(self.scope.depth)?;
        let (root, graph) = match region {
            Region::Body(body) => (&**body, &**body),
            Region::Subgraph(name) => (self.scope.root, Region::find(self.scope.root, name)?),
        };
        Ok(Surroundings { root, graph, depth, ..self.scope })
    }

    pub(crate) fn inline(
        &mut self,
        region: &Region,
        arguments: &[ValueId],
    ) -> Result<Vec<ValueId>> {
        let scope = self.enter(region)?;
        self.trace.nested_nodes += scope.graph.len().max(1);
        if self.trace.nested_nodes > MOST_NESTED_NODES {
            let message =
                format!("the subgraphs expand to more than the limit of {MOST_NESTED_NODES} nodes");
            return fail(Code::Limit, message);
        }
        let layouts = matches!(region, Region::Subgraph(_)).then_some(scope.layouts);
        let schedule = Schedule::of_region(
            scope.root,
            scope.graph,
            arguments.len(),
            scope.operators,
            layouts,
        )?;
        let scope = Surroundings { layouts: &schedule.layouts, ..scope };
        let mut frame = Visited::new(&schedule);
        for (&input, &position) in &schedule.feeds {
            self.require_declared_type(scope.graph, input, arguments[position])?;
            frame.values.insert(input.output(0), arguments[position]);
        }
        let origin = self.trace.origin.clone();
        let visited = schedule.order.iter().try_for_each(|&id| frame.visit(self.trace, scope, id));
        self.trace.origin = origin;
        visited?;
        schedule.results.iter().map(|&result| frame.result(self.trace, scope, result)).collect()
    }

    /// An input of a subgraph takes its owner's type, unless it declares a shape.
    fn require_declared_type(
        &mut self,
        graph: &Graph,
        input: ge_ir::NodeId,
        value: ValueId,
    ) -> Result<()> {
        let declared = graph[input].outputs().first().and_then(|port| port.desc.as_deref());
        let Some(desc) = declared.filter(|desc| desc.shape != Shape::Omitted) else {
            return Ok(());
        };
        let holder = format!("input {:?} of subgraph {:?}", graph[input].name(), graph.name);
        self.require_fits(value, desc, &holder)
    }

    /// Fails unless the value can be what `holder` declares.
    pub(super) fn require_fits(
        &mut self,
        value: ValueId,
        desc: &TensorDesc,
        holder: &str,
    ) -> Result<()> {
        let found = self.data_type(value);
        if ![found, desc.data_type].contains(&DataType::Undefined) && found != desc.data_type {
            return fail(
                Code::TypeMismatch,
                format!("{holder} is declared {}: got {found}", desc.data_type),
            );
        }
        let (Some(extents), Ok(shape)) = (desc.shape.extents(), self.shape(value)) else {
            return Ok(());
        };
        let mut fixed =
            shape.iter().zip(extents).filter_map(|(dim, extent)| Some((dim, extent.fixed()?)));
        if shape.len() == extents.len()
            && fixed.all(|(dim, length)| self.is_equal(dim, length).unwrap_or(true))
        {
            return Ok(());
        }
        fail(
            Code::ShapeMismatch,
            format!("{holder} is declared {}: got {}", desc.shape, self.show_shape(&shape)),
        )
    }

    /// The number of the next call, in a run.
    pub(super) fn next_call(&mut self) -> Option<Request> {
        let run = self.trace.run.as_mut()?;
        run.calls_made += usize::from(self.scope.depth == 0);
        Some(Request::Call(run.calls_made))
    }

    /// The results of a request that an earlier attempt at this node made.
    pub(super) fn answer(
        &mut self,
        request: Request,
        results: &[Sketch],
    ) -> Option<Result<Vec<ValueId>>> {
        let done = self.trace.run.as_ref()?.done.as_ref().filter(|_| self.scope.depth == 0)?;
        let (call, facts) = (done.iter().position(|&made| made == request)?, self.scope.facts?);
        let returned = results.iter().enumerate().map(|(result, sketch)| {
            let supply = Supply::Returned { call, result };
            let Some((tensor, _)) = facts.get(&supply) else {
                return fail(Code::Internal, format!("a call gave only {result} results"));
            };
            let fixed = sketch
                .dims
                .iter()
                .flatten()
                .map(|dim| dim.as_ref().is_some_and(|d| d.fixed().is_some()));
            let desc = partly_fixed(&tensor, fixed.collect());
            Ok(self.trace.input(&desc, Some((supply, tensor))))
        });
        Some(returned.collect())
    }

    pub(super) fn cut<T>(
        &mut self,
        request: Request,
        call: HostCall,
        operands: &[ValueId],
    ) -> Result<T> {
        if let Some(run) = self.trace.run.as_mut().filter(|_| self.scope.depth == 0) {
            run.pending = Some((request, call, operands.to_vec()));
        }
        Err(Halt::Cut)
    }

    /// In a run, a value like this one whose data is at hand, unless `suffices` finds another way.
    pub(super) fn inspect(
        &mut self,
        value: ValueId,
        suffices: impl FnOnce(&mut Trace) -> bool,
    ) -> Result<ValueId> {
        let Some(run) = &mut self.trace.run else { return Ok(value) };
        run.looks_taken += usize::from(self.scope.depth == 0);
        let (request, starts_segment) = (Request::Look(run.looks_taken), run.done.is_some());
        if let Some(answer) = self.answer(request, &[self.ty(value).clone().into()]) {
            return Ok(answer?[0]);
        }
        if self.trace.fed_tensor(value).is_some() || suffices(self.trace) {
            return Ok(value);
        }
        // Cutting before the node turns its operands into inputs, which is usually enough.
        if starts_segment { self.cut(request, HostCall::Inspect, &[value]) } else { Err(Halt::Cut) }
    }

    /// Whether both bool scalars, where given, are true.
    pub(super) fn both(&mut self, a: Option<ValueId>, b: ValueId) -> Result<ValueId> {
        a.filter(|&a| a != b).map_or(Ok(b), |a| self.map(Scalar::And, [a, b]))
    }
}

/// The tensor's type, with a length only for the axes that are `fixed`.
pub(super) fn partly_fixed(tensor: &Tensor, fixed: FixedAxes) -> TensorDesc {
    let axes = tensor.shape().iter().enumerate();
    let dims: Vec<_> =
        axes.map(|(axis, &length)| if fixed.contains(axis) { length as i64 } else { -1 }).collect();
    TensorDesc::new(tensor.data_type(), Shape::from_dims(&dims))
}
