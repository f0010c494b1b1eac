//! The gradients of a graph, as one program that can be written back as operators.

use std::sync::Arc;

use ge_ir::{Code, DataType, Diagnostic, Graph, Node, NodeId, Outlet, Severity, SmolStr, Tensor};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{is_continuous, sweep};
use crate::lowering::{Surroundings, Trace, Visited};
use crate::{Algorithm, Halt, Lower, Lowering, Outputs, Prim, Program, Result};
use crate::{Schedule, Sketch, Structured, ValueId};

/// What only a lowering for [`derive`] has.
#[derive(Default)]
pub(crate) struct Taping {
    /// The data of the floats that would have been folded. They stay, for the next derivative.
    pub known: FxHashMap<ValueId, Tensor>,
    /// Where each pass of a loop around this point begins.
    pub passes: Vec<usize>,
    pub adjoints: FxHashMap<ValueId, Adjoint>,
    has_rule: Option<fn(&Node) -> bool>,
}

/// Says of a value that it is the gradient of one primitive by one operand.
#[derive(Clone, Copy, Debug)]
pub struct Adjoint {
    pub of: ValueId,
    pub operand: usize,
    pub cotangent: ValueId,
}

/// A graph's program, with the gradients after it.
pub struct Derivation {
    /// Its outputs are the gradients.
    pub program: Program,
    /// The values that the graph already has a tensor for.
    pub outlets: FxHashMap<ValueId, Outlet>,
    /// The value that each variable starts with, where only a subgraph declares it.
    pub inner_variables: FxHashMap<ValueId, Node>,
    /// By the name of each node whose tensor is overwritten, the first node that does it.
    pub first_writers: FxHashMap<SmolStr, NodeId>,
    pub adjoints: FxHashMap<ValueId, Adjoint>,
}

/// The gradient by each of `xs` of the sum of `ys`, each weighted by its cotangent if it has one.
///
/// A variable among `xs` stands for the last of its values that `ys` depend on. A node that makes a
/// call, or lacks a rank, is kept whole if the caller `has_rule` for it.
pub fn derive(
    graph: &Graph,
    operators: &dyn Lower,
    ys: &[(Outlet, Option<Outlet>)],
    xs: &[Outlet],
    has_rule: fn(&Node) -> bool,
) -> ge_ir::Result<Derivation> {
    let seeds = ys.iter().flat_map(|&(y, cotangent)| [Some(y), cotangent]).flatten();
    let schedule = Schedule::new(graph, seeds.chain(xs.iter().copied()).collect(), operators)?;
    let mut tape = Tape {
        trace: Trace::for_tape(Taping { has_rule: Some(has_rule), ..Taping::default() }),
        frame: Visited::new(&schedule),
        scope: Surroundings::without_run(graph, operators, &schedule.layouts),
        xs: xs.iter().copied().collect(),
        outlets: FxHashMap::default(),
        inner_variables: FxHashMap::default(),
        first_writers: FxHashMap::default(),
        versions: FxHashMap::default(),
    };
    tape.read_variables();
    let recorded = schedule.order.iter().try_for_each(|&id| tape.record(id));
    let outputs =
        recorded.and_then(|()| tape.differentiate(ys, xs)).map_err(Halt::into_diagnostic)?;
    let Tape { trace, outlets, inner_variables, first_writers, .. } = tape;
    let adjoints = trace.tape.unwrap_or_default().adjoints;
    let program = Program { outputs, ..trace.program };
    Ok(Derivation { program, outlets, inner_variables, first_writers, adjoints })
}

/// Lowers a graph with every float tensor watched, so that each is a value of its own.
struct Tape<'a> {
    trace: Trace,
    frame: Visited,
    scope: Surroundings<'a>,
    xs: FxHashSet<Outlet>,
    outlets: FxHashMap<ValueId, Outlet>,
    inner_variables: FxHashMap<ValueId, Node>,
    first_writers: FxHashMap<SmolStr, NodeId>,
    /// What each variable and `RefData` has held, in order.
    versions: FxHashMap<SmolStr, Vec<ValueId>>,
}

impl Tape<'_> {
    /// All come before the first watched value, after which an unknown one has no derivative.
    fn read_variables(&mut self) {
        let root = self.scope.root;
        let outer = root.nodes().map(|(id, node)| (Some(id), node));
        let inner = root.subgraphs.values().flat_map(Graph::nodes).map(|(_, node)| (None, node));
        let mut read = Vec::new();
        for (id, node) in outer.chain(inner).filter(|(_, node)| node.is_variable()) {
            self.trace.origin = Some(Arc::new(node.into()));
            if !self.trace.read_variables.contains_key(node.name()) {
                read.extend(self.trace.variable(self.scope, node).map(|value| (id, node, value)));
            }
        }
        for (id, node, value) in read {
            match id {
                Some(id) => _ = self.outlets.insert(value, id.output(0)),
                None => _ = self.inner_variables.insert(value, node.clone()),
            }
            self.trace.origin = self.trace.program[value].origin.clone();
            let watched = self.trace.watch(value);
            self.trace.read_variables.insert(node.name().clone(), watched);
            self.versions.insert(node.name().clone(), vec![watched]);
        }
    }

    fn record(&mut self, id: NodeId) -> Result<()> {
        let (graph, start) = (self.scope.graph, self.trace.program.values.len());
        let written = self.trace.written_variables.len();
        let sources = graph[id].inputs().iter().filter_map(|port| port.source());
        let read: Vec<_> = sources.filter_map(|x| Some((x, *self.frame.values.get(&x)?))).collect();
        self.frame.visit(&mut self.trace, self.scope, id)?;
        for (source, _) in read.iter().filter(|(x, old)| self.frame.values.get(x) != Some(old)) {
            self.first_writers.entry(graph[source.node].name().clone()).or_insert(id);
        }
        for outlet in (0..graph[id].outputs().len()).map(|port| id.output(port)) {
            let Some(&raw) = self.frame.values.get(&outlet) else { continue };
            let place = self.frame.places.get(&outlet).copied();
            let value = self.expose(raw, outlet, start, place.is_some());
            self.frame.values.insert(outlet, value);
            let Some(place) = place else { continue };
            let name = graph[place].name();
            self.versions.entry(name.clone()).or_default().push(value);
            if graph[place].is_variable() {
                self.trace.written_variables.insert(name.clone(), value);
            } else {
                self.frame.values.insert(place.output(0), value);
            }
            if place != id {
                self.first_writers.entry(name.clone()).or_insert(id);
            }
        }
        // An optimiser or a subgraph may write a variable that is none of its outputs.
        if self.trace.written_variables.len() > written {
            for name in self.trace.written_variables.keys() {
                self.first_writers.entry(name.clone()).or_insert(id);
            }
        }
        Ok(())
    }

    /// The value that consumers see at an outlet. The node's own values begin at `start`.
    fn expose(&mut self, raw: ValueId, outlet: Outlet, start: usize, is_place: bool) -> ValueId {
        let mut same = Some(raw);
        while let Some(x) = same.filter(|x| x.index() >= start) {
            self.outlets.entry(x).or_insert(outlet);
            let value = &self.trace.program[x];
            let is_diverted = value.prim == Prim::StopGradient && value.operands.len() == 2;
            same = is_diverted.then(|| value.operands[0]);
        }
        if !is_continuous(self.trace.program[raw].data_type()) {
            return raw;
        }
        let data =
            self.trace.data_of(raw).filter(|_| !is_place && !self.xs.contains(&outlet)).cloned();
        let watched = self.trace.watch(raw);
        self.trace.tape.get_or_insert_default().known.extend(data.map(|data| (watched, data)));
        self.outlets.insert(watched, outlet);
        watched
    }

    /// A tensor that must be a float. `role` names it in an error.
    fn float(&mut self, outlet: Outlet, role: &str) -> Result<ValueId> {
        let value = self.frame.result(&mut self.trace, self.scope, outlet)?;
        let (graph, problems) = (self.scope.graph, &self.trace.problems);
        let name = graph.tensor_name(outlet);
        let (code, message) = match self.trace.program[value].data_type() {
            found if is_continuous(found) => return Ok(value),
            DataType::Undefined => {
                let cause = self.trace.causes.get(&value).and_then(|&cause| problems.get(cause));
                let fault = || problems.iter().find(|problem| problem.severity == Severity::Error);
                if let Some(problem) = cause.or_else(fault) {
                    return Err(problem.clone().into());
                }
                (Code::Unsupported, format!("the type of {name:?} is not known before a run"))
            }
            found => (Code::TypeMismatch, format!("`{role}` must be floats: {name:?} is {found}")),
        };
        Err(Diagnostic::new(code, message).at(&graph[outlet.node]).into())
    }

    fn differentiate(
        &mut self,
        ys: &[(Outlet, Option<Outlet>)],
        xs: &[Outlet],
    ) -> Result<Vec<ValueId>> {
        let mut seeds = Vec::new();
        for &(y, cotangent) in ys {
            let (value, given) =
                (self.float(y, "ys")?, cotangent.map(|g| self.float(g, "grad_ys")));
            let (given, node) = (given.transpose()?, &self.scope.graph[y.node]);
            let seed = self.frame.beside(&mut self.trace, self.scope, node, |cx| match given {
                Some(g) => cx.cast(g, cx.data_type(value)).and_then(|g| cx.spread_like(g, value)),
                None => cx.scalar_like(1.0, value),
            });
            seeds.push((value, seed.map_err(|halt| halt.into_diagnostic().at(node))?));
        }
        let needed = ancestors(&self.trace.program, seeds.iter().map(|&(y, _)| y));
        let mut inputs = Vec::new();
        for &x in xs {
            let current = self.float(x, "xs")?;
            let is_holder = self.frame.places.get(&x) == Some(&x.node);
            let versions = self.versions.get(self.scope.graph[x.node].name()).filter(|_| is_holder);
            let read = versions.and_then(|all| all.iter().rfind(|version| needed[version.index()]));
            inputs.push(read.copied().unwrap_or(current));
        }
        let Some(first) = xs.first() else { return Ok(Vec::new()) };
        self.frame.beside(&mut self.trace, self.scope, &self.scope.graph[first.node], |cx| {
            let found = sweep::gradients(cx, &seeds, &inputs)?;
            found.into_iter().zip(inputs).map(|(g, x)| cx.or_zeros(g, x)).collect()
        })
    }
}

/// For each value, whether any of `results` is computed from it.
fn ancestors(program: &Program, results: impl Iterator<Item = ValueId>) -> Vec<bool> {
    let mut needed = vec![false; program.values.len()];
    results.for_each(|y| needed[y.index()] = true);
    for (id, value) in program.iter().rev() {
        if needed[id.index()] {
            let blocks =
                if let Prim::Structured(work) = &value.prim { work.blocks() } else { Vec::new() };
            let used =
                value.operands.iter().chain(blocks.into_iter().flat_map(|block| &block.results));
            used.for_each(|x| needed[x.index()] = true);
        }
    }
    needed
}

impl Lowering<'_> {
    /// On a tape, keeps a node whole if primitives do not say what it computes. `lower` lowers it.
    pub(crate) fn sealing(
        &mut self,
        lower: impl FnOnce(&mut Self) -> Result<Outputs>,
    ) -> Result<Outputs> {
        if self.trace.tape.is_none() || !self.node().subgraphs.is_empty() {
            return lower(self);
        }
        let (start, symbols, nested) =
            (self.trace.program.values.len(), self.atoms().len(), self.trace.nested_nodes);
        let lowered = lower(self);
        let program = &self.trace.program;
        let has_gradient = |y: &ValueId| is_continuous(program[*y].data_type());
        let gives_floats = lowered.as_ref().is_ok_and(|outputs| outputs.iter().any(has_gradient));
        let has_rule = self
            .trace
            .tape
            .as_ref()
            .and_then(|tape| tape.has_rule)
            .is_some_and(|has| has(self.node()));
        // A gradient passes the positions that a call finds, by the gather that applies them.
        let is_opaque = |y: ValueId| match &program[y].prim {
            Prim::Result(_) => match &program[program[y].operands[0]].prim {
                Prim::Structured(work) if matches!(**work, Structured::Call(_)) => {
                    has_gradient(&y) || !gives_floats || has_rule
                }
                _ => false,
            },
            Prim::Algorithm(Algorithm::Matrix(_) | Algorithm::Special(_)) => true,
            prim => *prim == Prim::Unknown && has_gradient(&y),
        };
        let lacks_rank = |y: ValueId| {
            let mut operands = program[y].operands.iter().map(|&x| &program[x]);
            has_rule && operands.any(|x| x.ty.shape.is_none())
        };
        let is_kept = self.trace.nested_nodes == nested
            && (start..program.values.len())
                .map(ValueId::from_index)
                .any(|y| is_opaque(y) || lacks_rank(y));
        let mut results: Vec<Sketch> = match &lowered {
            Ok(outputs)
                if is_kept && outputs.len() == self.output_count() && !outputs.has_writes() =>
            {
                outputs.iter().map(|&y| self.ty(y).clone().into()).collect()
            }
            Err(Halt::Unknown) => {
                (0..self.output_count()).map(|k| self.fallback_type(k).into()).collect()
            }
            _ => return lowered,
        };
        for dim in results.iter_mut().flat_map(|result| result.dims.iter_mut().flatten()) {
            dim.take_if(|dim| dim.symbols().any(|symbol| symbol.index() >= symbols));
        }
        let (inputs, node) = (self.all_inputs()?, Arc::new(self.node().clone()));
        Ok(self.structured(Structured::Node(node), &inputs, results).into())
    }
}
