//! Visiting one node: deadness, sources, and the report of a failure.

use std::sync::Arc;

use ge_ir::{Code, DataType, Diagnostic, Graph, Node, NodeId, OpDef, Operand, Outlet, Tensor};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::control::partly_fixed;
use super::{Lower, Lowering, Outputs, Trace, overflow};
use crate::schedule::{Places, dereferenced};
use crate::{Block, Facts, Halt, Layouts, Result, Scalar, Schedule, Supply, ValueId, fail};

/// The graph being lowered, and its surroundings.
#[derive(Clone, Copy)]
pub(crate) struct Surroundings<'a> {
    /// The graph that holds the subgraphs.
    pub root: &'a Graph,
    pub graph: &'a Graph,
    pub operators: &'a dyn Lower,
    /// Those of `root`.
    pub layouts: &'a Arc<Layouts>,
    pub facts: Option<&'a dyn Facts>,
    /// How many graphs around this one are being inlined.
    pub depth: usize,
}

impl<'a> Surroundings<'a> {
    pub fn without_run(
        graph: &'a Graph,
        operators: &'a dyn Lower,
        layouts: &'a Arc<Layouts>,
    ) -> Self {
        Self { root: graph, graph, operators, layouts, facts: None, depth: 0 }
    }
}

/// What the visited nodes of one graph have given.
#[derive(Default)]
pub(crate) struct Visited {
    pub values: FxHashMap<Outlet, ValueId>,
    pub places: Arc<Places>,
    recipes: Arc<FxHashSet<NodeId>>,
    pub feeds: FxHashMap<NodeId, usize>,
    /// The `RefData` nodes that have been overwritten.
    pub written_feeds: Vec<NodeId>,
    /// The tensors that have been overwritten, though no variable or `RefData` holds them.
    pub rewritten: Vec<Outlet>,
    /// The nodes that have overwritten anything.
    pub writers: FxHashSet<NodeId>,
    /// While a node is still to come that asks about overflow, where the answer so far is kept.
    pub overflow: Option<Outlet>,
    /// In a run, what lies on the side of a `Switch` that was not taken.
    pub dead: FxHashSet<Outlet>,
    /// Without a run, the bool scalar on which it depends whether an outlet is alive.
    conditions: FxHashMap<Outlet, ValueId>,
}

/// Stands for the start of a node's control edges.
fn control(node: NodeId) -> Outlet {
    Outlet { node, port: u32::MAX }
}

pub(super) fn sources(node: &Node) -> impl Iterator<Item = Outlet> {
    node.inputs().iter().filter_map(|port| port.source())
}

/// Whether the node may be alive although some of what it depends on is dead.
fn outlives_inputs(node: &Node) -> bool {
    matches!(node.op_type.as_str(), "Merge" | "RefMerge" | "ControlTrigger")
}

impl Visited {
    pub fn new(schedule: &Schedule) -> Self {
        let overflow = schedule.last_watcher.map(overflow::flag);
        let (places, recipes) = (schedule.places.clone(), schedule.recipes.clone());
        Self { places, recipes, overflow, ..Self::default() }
    }

    /// The tensor as a consumer sees it now.
    pub fn read(
        &mut self,
        trace: &mut Trace,
        scope: Surroundings,
        outlet: Outlet,
    ) -> Result<ValueId> {
        let outlet = dereferenced(scope.graph, &self.places, outlet);
        let node = &scope.graph[outlet.node];
        if node.is_variable() {
            let message =
                || format!("variable {:?} is read before anything is written to it", node.name());
            return trace
                .variable(scope, node)
                .map_or_else(|| fail(Code::Uninitialized, message()), Ok);
        }
        if let Some(&value) = self.values.get(&outlet) {
            return Ok(value);
        }
        let earlier = scope
            .facts
            .filter(|_| scope.depth == 0)
            .and_then(|facts| facts.get(&Supply::Earlier(outlet)));
        if let Some((tensor, fixed)) = earlier.filter(|_| node.op_type != "RefData") {
            let desc = partly_fixed(&tensor, fixed);
            self.values.insert(outlet, trace.input(&desc, Some((Supply::Earlier(outlet), tensor))));
        } else if node.is_input() || node.is_constant() || self.is_remade(scope, outlet) {
            // An earlier segment visited it, and it is cheaper to make again than to carry.
            let origin = trace.origin.clone();
            let produced = self.produce(trace, scope, outlet.node);
            trace.origin = origin;
            produced?;
        }
        let message = || format!("{:?} has no value", scope.graph.tensor_name(outlet));
        self.values
            .get(&outlet)
            .map_or_else(|| fail(Code::Unsupported, message()), |&value| Ok(value))
    }

    fn is_remade(&self, scope: Surroundings, outlet: Outlet) -> bool {
        let is_resumed = scope.facts.is_some() && scope.depth == 0;
        is_resumed && self.recipes.contains(&outlet.node) && !self.dead.contains(&outlet)
    }

    /// The tensor as one of the graph's outputs.
    pub fn result(
        &mut self,
        trace: &mut Trace,
        scope: Surroundings,
        outlet: Outlet,
    ) -> Result<ValueId> {
        let result = match self.dead.contains(&outlet) {
            true => {
                fail(Code::BadValue, "this output is on the side of a Switch that was not taken")
            }
            false => self.read(trace, scope, outlet),
        };
        result.map_err(|halt| halt.into_diagnostic().at(&scope.graph[outlet.node]).into())
    }

    /// Lowers a node whose predecessors have been visited. Only a run, or a lack of
    /// memory, can stop it.
    pub fn visit(&mut self, trace: &mut Trace, scope: Surroundings, id: NodeId) -> Result<()> {
        let node = &scope.graph[id];
        if !self.dead.is_empty() && self.is_dead(node) {
            self.dead
                .extend((0..node.outputs().len()).map(|port| id.output(port)).chain([control(id)]));
            return Ok(());
        }
        let ports = node.inputs().len() + node.outputs().len();
        trace.make_room(ports).map_err(|halt| halt.into_diagnostic().at(node))?;
        let outer = (trace.is_conditional, trace.is_watching);
        let produced = self.produce(trace, scope, id);
        (trace.is_conditional, trace.is_watching) = outer;
        match produced {
            Err(Halt::Failed(problem)) => {
                let problem = self.locate(trace, scope, node, problem);
                if trace.run.is_some() || trace.make_room(ports).is_err() {
                    return Err(problem.into());
                }
                trace.problems.push(problem);
                self.leave_unknown(trace, node, id, Some(trace.problems.len() - 1), |_| {
                    DataType::Undefined
                });
                Ok(())
            }
            other => other,
        }
    }

    /// Makes further values, which have `node` as their origin but are no part of its lowering.
    pub fn beside<T>(
        &mut self,
        trace: &mut Trace,
        scope: Surroundings,
        node: &Node,
        make: impl FnOnce(&mut Lowering) -> T,
    ) -> T {
        trace.origin = Some(Arc::new(node.into()));
        let (def, given, output_types) = (&OpDef::default(), &[], SmallVec::new());
        make(&mut Lowering { trace, frame: self, scope, id: None, node, def, given, output_types })
    }

    fn is_dead(&self, node: &Node) -> bool {
        let is_dead = |outlet| self.dead.contains(&outlet);
        if outlives_inputs(node) {
            return sources(node).next().is_some() && sources(node).all(is_dead);
        }
        sources(node).chain(node.control_inputs().iter().copied().map(control)).any(is_dead)
    }

    fn produce(&mut self, trace: &mut Trace, scope: Surroundings, id: NodeId) -> Result<()> {
        let node = &scope.graph[id];
        if node.is_variable() || node.op_type == "NetOutput" {
            return Ok(());
        }
        trace.origin = Some(Arc::new(node.into()));
        let prototype =
            if node.is_input() { Some(Arc::default()) } else { scope.operators.prototype(node) };
        let Some(def) = prototype else {
            let (op, why) = (&node.op_type, scope.operators.why_unknown(node));
            return fail(Code::Unsupported, format!("the operator {op} cannot run here: {why}"));
        };
        let def: &OpDef = &def;
        let (given, output_types) = (&[], SmallVec::new());
        let mut cx =
            Lowering { trace, frame: self, scope, id: Some(id), node, def, given, output_types };
        let lowered = cx.inherit_condition(id).and_then(|()| match node.op_type.as_str() {
            _ if node.is_input() => cx.feed(id),
            "Switch" | "RefSwitch" => cx.switch(id),
            "Merge" | "RefMerge" => cx.merge(id),
            _ => {
                cx.refuse_foreign_parts().and_then(|()| cx.sealing(|cx| scope.operators.lower(cx)))
            }
        });
        match lowered {
            Err(Halt::Unknown) if !cx.is_running() => {
                let inputs = sources(node).filter_map(|source| cx.frame.values.get(&source));
                let cause =
                    inputs.into_iter().find_map(|value| cx.trace.causes.get(value)).copied();
                let types: Vec<_> =
                    (0..node.outputs().len()).map(|port| cx.fallback_type(port)).collect();
                let data_type =
                    |port: usize| if cause.is_some() { DataType::Undefined } else { types[port] };
                self.leave_unknown(trace, node, id, cause, data_type);
                Ok(())
            }
            lowered => {
                let outputs = lowered?;
                cx.watch_overflow(id, &outputs)?;
                cx.keep(id, &outputs)
            }
        }
    }

    fn leave_unknown(
        &mut self,
        trace: &mut Trace,
        node: &Node,
        id: NodeId,
        cause: Option<usize>,
        data_type: impl Fn(usize) -> DataType,
    ) {
        for port in 0..node.outputs().len() {
            let value = trace.unknown(data_type(port).into());
            trace.causes.extend(cause.map(|cause| (value, cause)));
            self.values.insert(id.output(port), value);
        }
    }

    /// Adds the node and its operands to a problem that names no node yet.
    fn locate(
        &self,
        trace: &Trace,
        scope: Surroundings,
        node: &Node,
        problem: Diagnostic,
    ) -> Diagnostic {
        const MOST_SHOWN: usize = 16;
        if problem.origin.is_some() {
            return problem;
        }
        let operands = node.inputs().iter().filter_map(|port| {
            let (source, program) = (port.source()?, &trace.program);
            let producer = &scope.graph[source.node];
            let variable = || {
                trace
                    .written_variables
                    .get(producer.name())
                    .or(trace.read_variables.get(producer.name()))
            };
            let ty = self.values.get(&source).or_else(variable).map(|&value| &program[value].ty);
            let found = ty.filter(|ty| ty.data_type != DataType::Undefined).map_or(
                "unknown".to_owned(),
                |ty| {
                    let shape =
                        ty.dims().map_or("[*]".to_owned(), |dims| program.symbols.show_shape(dims));
                    format!("{}{shape}", ty.data_type)
                },
            );
            Some(Operand { port: port.full_name(), found, producer: Some(producer.into()) })
        });
        problem.at(node).with_operands(operands.take(MOST_SHOWN).collect())
    }
}

impl Lowering<'_> {
    fn feed(&mut self, id: NodeId) -> Result<Outputs> {
        if let Some(&argument) = self.frame.values.get(&id.output(0)) {
            return Ok(argument.into());
        }
        let fed = self.scope.facts.and_then(|facts| {
            let supply = Supply::Feed(*self.frame.feeds.get(&id)?);
            facts.get(&supply).map(|(tensor, _)| (supply, tensor))
        });
        let desc = self.declared_output(0).cloned().unwrap_or_default();
        let value = self.trace.input(&desc, fed);
        crate::rules::within_limits(self, self.trace.program[value].shape())?;
        Ok(value.into())
    }

    fn set_condition(&mut self, id: NodeId, condition: ValueId) {
        let outlets = (0..self.output_count()).map(|port| id.output(port)).chain([control(id)]);
        self.frame.conditions.extend(outlets.map(|outlet| (outlet, condition)));
    }

    /// Without a run, a node is alive if all that it depends on is.
    fn inherit_condition(&mut self, id: NodeId) -> Result<()> {
        if self.frame.conditions.is_empty() || outlives_inputs(self.node) {
            return Ok(());
        }
        let mut condition = None;
        for outlet in
            sources(self.node).chain(self.node.control_inputs().iter().copied().map(control))
        {
            if let Some(&alive) = self.frame.conditions.get(&outlet) {
                condition = Some(self.both(condition, alive)?);
            }
        }
        self.trace.is_conditional |= condition.is_some();
        condition.into_iter().for_each(|condition| self.set_condition(id, condition));
        Ok(())
    }

    fn switch(&mut self, id: NodeId) -> Result<Outputs> {
        let [data, predicate] = [self.forwarded("data")?, self.input("pred")?];
        self.require_type(predicate, ge_ir::TypeSet::BOOL, "pred")?;
        if self.is_running() {
            let taken = self.choose(predicate, 2)?;
            self.frame.dead.insert(id.output(usize::from(taken == 0)));
        } else {
            let (yes, outer) =
                (self.reshape(predicate, &[])?, self.frame.conditions.get(&control(id)).copied());
            for (port, side) in [self.map(Scalar::Not, [yes])?, yes].into_iter().enumerate() {
                let condition = self.both(outer, side)?;
                self.frame.conditions.insert(id.output(port), condition);
            }
        }
        Ok([data, data].into())
    }

    /// Of several live inputs, the first is taken.
    fn merge(&mut self, id: NodeId) -> Result<Outputs> {
        let mut live =
            sources(self.node).enumerate().filter(|(_, source)| !self.frame.dead.contains(source));
        let Some((first, source)) = live.next() else {
            return fail(Code::MissingInput, "Merge has no input");
        };
        if self.is_running() {
            let value = self.frame.read(self.trace, self.scope, source)?;
            return Ok([value, self.constant(Tensor::scalar(first as i32))].into());
        }
        let (values, always) = (self.all_inputs()?, self.scalar(1.0, DataType::Bool)?);
        let (mut position, mut any_alive) = (self.size_scalar(0, DataType::Int64)?, None);
        for (i, source) in sources(self.node).enumerate().collect::<Vec<_>>().into_iter().rev() {
            let alive = self.frame.conditions.get(&source).copied().unwrap_or(always);
            let this = self.size_scalar(i, DataType::Int64)?;
            position = self.select(alive, this, position)?;
            any_alive =
                Some(any_alive.map_or(Ok(alive), |other| self.map(Scalar::Or, [other, alive]))?);
        }
        any_alive.into_iter().for_each(|condition| self.set_condition(id, condition));
        let blocks =
            values.into_iter().map(|value| Block { results: vec![value], ..Block::default() });
        let merged = self.join_branches(position, blocks.collect())?[0];
        Ok([merged, self.cast(position, DataType::Int32)?].into())
    }
}
