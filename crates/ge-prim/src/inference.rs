//! Lowering without a run: the types of tensors, the problems of a graph, and its general program.

use std::ops::Range;
use std::sync::Arc;

use ge_ir::{
    Code, DataType, Diagnostic, Diagnostics, Graph, NodeId, Origin, Outlet, Tensor, TensorDesc,
};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::lowering::{Surroundings, Trace, Visited};
use crate::schedule::note_places;
use crate::{Layouts, Lower, Program, Schedule, ValueId};

/// What can be said of a tensor before a run.
#[derive(Clone, Debug)]
pub enum Inferred {
    /// The rank is known, though some lengths may not be.
    Known(TensorDesc),
    /// The rank is not known. Nor is the type, if it is `Undefined`.
    Unknown(DataType),
    /// This node, or one that it depends on, is wrong.
    Failed(Diagnostic),
}

/// The types in one graph, worked out when asked for. Appending a node keeps what is known.
#[derive(Default)]
pub struct Inference {
    trace: Trace,
    frame: Visited,
    /// The visited nodes, each with its problems.
    visited: FxHashMap<NodeId, Range<usize>>,
    /// Every node before this one has been visited.
    frontier: usize,
    layouts: Arc<Layouts>,
}

impl Inference {
    pub fn infer(&mut self, graph: &Graph, operators: &dyn Lower, outlet: Outlet) -> Inferred {
        let value = match self.value(graph, operators, outlet) {
            Ok(value) => value,
            Err(problem) if problem.code == Code::Uninitialized => {
                return Inferred::Unknown(DataType::Undefined);
            }
            Err(problem) => return Inferred::Failed(problem),
        };
        let cause = self.trace.causes.get(&value).and_then(|&cause| self.trace.problems.get(cause));
        match (cause, self.trace.program.desc(value)) {
            (Some(problem), _) => Inferred::Failed(problem.clone()),
            (None, desc) if desc.shape.extents().is_some() => Inferred::Known(desc),
            (None, desc) => Inferred::Unknown(desc.data_type),
        }
    }

    /// The tensor's data, if it is a constant or small and computed from constants and fixed sizes.
    pub fn constant(
        &mut self,
        graph: &Graph,
        operators: &dyn Lower,
        outlet: Outlet,
    ) -> Option<Tensor> {
        let value = self.value(graph, operators, outlet).ok()?;
        self.trace.program[value].constant().cloned()
    }

    /// The errors and warnings of this node and its subgraphs.
    pub fn problems(&mut self, graph: &Graph, operators: &dyn Lower, node: NodeId) -> Diagnostics {
        let layouts = self.layouts(graph, operators).clone();
        match self.advance(Surroundings::without_run(graph, operators, &layouts), node) {
            Ok(()) => Diagnostics(
                self.visited
                    .get(&node)
                    .map_or(Vec::new(), |own| self.trace.problems[own.clone()].to_vec()),
            ),
            Err(problem) => problem.into(),
        }
    }

    /// A new node's layout may spread back to older nodes, whose types are then worked out again.
    pub fn layouts(&mut self, graph: &Graph, operators: &dyn Lower) -> &Arc<Layouts> {
        if self.layouts_mut().follow(graph, operators) {
            self.forget_types();
        }
        &self.layouts
    }

    fn layouts_mut(&mut self) -> &mut Layouts {
        Arc::get_mut(&mut self.layouts).expect("they are shared only during a lowering")
    }

    fn forget_types(&mut self) {
        *self = Self { layouts: std::mem::take(&mut self.layouts), ..Self::default() };
    }

    /// The primitives of the nodes that have been asked about.
    pub fn program(&self) -> &Program {
        &self.trace.program
    }

    /// Call this before a node changes or is removed.
    pub fn forget(&mut self, graph: &Graph, id: NodeId) {
        self.layouts_mut().forget(id);
        if self.visited.remove(&id).is_none() {
            return;
        }
        let Some(node) = graph.node(id) else { return self.forget_types() };
        let outlets = || (0..node.outputs().len()).map(|port| id.output(port));
        let mut consumers = node.outputs().iter().flat_map(|port| port.consumers());
        if consumers.any(|inlet| self.visited.contains_key(&inlet.node))
            || self.frame.writers.contains(&id)
            || outlets()
                .any(|outlet| self.frame.places.get(&outlet).is_some_and(|&place| place != id))
        {
            return self.forget_types();
        }
        outlets().for_each(|outlet| _ = self.frame.values.remove(&outlet));
        self.trace.read_variables.remove(node.name());
        self.frontier = self.frontier.min(id.index());
    }

    fn value(
        &mut self,
        graph: &Graph,
        operators: &dyn Lower,
        outlet: Outlet,
    ) -> ge_ir::Result<ValueId> {
        let layouts = self.layouts(graph, operators).clone();
        let scope = Surroundings::without_run(graph, operators, &layouts);
        graph.check_outlet(outlet)?;
        self.advance(scope, outlet.node)?;
        self.frame.read(&mut self.trace, scope, outlet).map_err(crate::Halt::into_diagnostic)
    }

    /// Visits the nodes up to `last` in creation order, since any of them may write a variable.
    fn advance(&mut self, scope: Surroundings, last: NodeId) -> ge_ir::Result<()> {
        let (graph, mut entered) = (scope.graph, FxHashSet::default());
        while self.frontier <= last.index() {
            let root = NodeId::from_index(self.frontier);
            let mut waiting = Vec::from_iter(graph.node(root).map(|_| (root, false)));
            while let Some((id, is_ready)) = waiting.pop() {
                if self.visited.contains_key(&id) {
                    continue;
                } else if is_ready {
                    self.visit(scope, id);
                } else if entered.insert(id) {
                    waiting.push((id, true));
                    waiting.extend(graph[id].predecessors().rev().map(|before| (before, false)));
                } else {
                    return graph.topological_order().map(drop);
                }
            }
            entered.clear();
            self.frontier += 1;
        }
        Ok(())
    }

    fn visit(&mut self, scope: Surroundings, id: NodeId) {
        let start = self.trace.problems.len();
        note_places(&scope.graph[id], id, scope.operators, Arc::make_mut(&mut self.frame.places));
        visit_without_run(&mut self.frame, &mut self.trace, scope, id);
        self.visited.insert(id, start..self.trace.problems.len());
    }
}

/// Says whether there is the memory to go on.
fn visit_without_run(
    frame: &mut Visited,
    trace: &mut Trace,
    scope: Surroundings,
    id: NodeId,
) -> bool {
    let Err(halt) = frame.visit(trace, scope, id) else { return true };
    trace.problems.push(halt.into_diagnostic().at(&scope.graph[id]));
    false
}

/// Lowers the inputs and then the scheduled nodes, and makes the results the program's outputs.
fn lower_scheduled(
    graph: &Graph,
    operators: &dyn Lower,
    schedule: &Schedule,
    mut trace: Trace,
) -> Trace {
    let (scope, mut frame) =
        (Surroundings::without_run(graph, operators, &schedule.layouts), Visited::new(schedule));
    let inputs = graph.inputs().into_iter();
    for id in inputs.chain(schedule.order.iter().copied().filter(|&id| !graph[id].is_input())) {
        if !visit_without_run(&mut frame, &mut trace, scope, id) {
            return trace;
        }
    }
    for &result in &schedule.results {
        match frame.result(&mut trace, scope, result) {
            Ok(value) => trace.program.outputs.push(value),
            Err(halt) => trace.problems.push(halt.into_diagnostic()),
        }
    }
    trace
}

/// Every error and warning: of all nodes, or only of those that run to give `results`.
pub fn check(graph: &Graph, operators: &dyn Lower, results: Option<&[Outlet]>) -> Diagnostics {
    let schedule = results.map_or_else(
        || Schedule::of_all_nodes(graph, operators),
        |r| Schedule::new(graph, r.to_vec(), operators),
    );
    let mut problems = match schedule {
        Ok(schedule) => lower_scheduled(graph, operators, &schedule, Trace::default()).problems,
        Err(problem) => vec![problem],
    };
    // A subgraph is lowered once for each call.
    let mut seen = FxHashSet::default();
    problems.retain(|problem| seen.insert((problem.origin.clone(), problem.message.clone())));
    Diagnostics(problems)
}

/// A graph's program for every run, with each variable at its initial value.
pub struct Lowered {
    /// Its inputs are the graph's, in order. It holds values that no output needs.
    pub program: Program,
    /// The `Check`s of assertions, which no output needs either.
    pub checks: Vec<ValueId>,
    /// The first node that overwrites a variable or a `RefData`.
    pub first_writer: Option<Arc<Origin>>,
}

pub fn lower_graph(graph: &Graph, operators: &dyn Lower) -> Result<Lowered, Diagnostics> {
    let (schedule, mut trace) =
        (Schedule::new(graph, graph.results(), operators)?, Trace::default());
    trace.freezes_variables = true;
    let Trace { program, checks, first_writer, problems, .. } =
        lower_scheduled(graph, operators, &schedule, trace);
    Diagnostics(problems).into_result()?;
    Ok(Lowered { program, checks, first_writer })
}
