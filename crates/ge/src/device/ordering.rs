//! Accesses to a variable that only the order of creation keeps apart.

use std::collections::BTreeMap;
use std::sync::Arc;

use ge_ir::{Code, Diagnostic, Graph, Inlet, Node, NodeId, Outlet, Result, SmolStr};
use ge_prim::{Layouts, Lower, Schedule, forwards_reference, is_written, overwritten_output};
use rustc_hash::{FxHashMap, FxHashSet};

use super::editing::{add_unary, reconnect};
use super::survey::{Site, Survey, parts};
use crate::operators::Operators;

/// What can be overwritten. A variable is the same in every graph that names it.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
enum Place {
    Variable(SmolStr),
    Local(NodeId),
}

#[derive(Clone, Copy)]
struct Access {
    id: NodeId,
    writes: bool,
    /// The input at which it reads the result of a write. That is a value here, but on a device it
    /// is the variable itself.
    late: Option<Inlet>,
}

/// Two accesses, in the order that they have here.
struct Conflict {
    place: Place,
    first: Access,
    second: Access,
}

/// The sides of `Switch` nodes on which a node lies: each predicate, with the output taken.
type Sides = Vec<(Outlet, u32)>;

/// The nodes of one graph that run, in their order here.
struct Run<'a> {
    root: &'a Graph,
    graph: &'a Graph,
    part: usize,
    survey: &'a Survey,
    order: Vec<NodeId>,
    /// Only for the nodes that lie on any.
    sides: FxHashMap<NodeId, Sides>,
}

/// The variables of a node's subgraphs and body, with whether each is written.
fn variables_within(root: &Graph, owner: &Node, body: Option<&Graph>) -> Vec<(Place, bool)> {
    let subgraphs = crate::graph::closure(root, owner.subgraphs.iter());
    let graphs = subgraphs.iter().map(|name| &root.subgraphs[name]);
    let graphs = graphs.chain(body.into_iter().flat_map(parts));
    let variables = graphs.flat_map(|graph| {
        let variables = graph.nodes().filter(|(_, node)| node.is_variable());
        variables.map(|(_, node)| {
            (Place::Variable(node.name().clone()), is_written(graph, node, &Operators))
        })
    });
    variables.collect()
}

impl<'a> Run<'a> {
    fn all(root: &'a Graph, survey: &'a Survey) -> Vec<Self> {
        let layouts = Arc::new(Layouts::default());
        let run = |(part, graph): (usize, &'a Graph)| {
            let schedule = Schedule::of_region(root, graph, usize::MAX, &Operators, Some(&layouts));
            let order = schedule.ok()?.order;
            Some(Self { root, graph, part, survey, sides: sides(graph, &order), order })
        };
        parts(root).enumerate().filter_map(run).collect()
    }

    fn body(&self, id: NodeId) -> Option<&Graph> {
        self.survey.get(Site { part: self.part, id })?.body.as_deref()
    }

    /// Whether the node overwrites its `k`th connected input, which is at `port`.
    fn writes(&self, id: NodeId, k: usize, port: usize) -> bool {
        let node = &self.graph[id];
        let in_body = |body: &Graph| {
            body.inputs().get(k).is_some_and(|&input| is_written(body, &body[input], &Operators))
        };
        overwritten_output(node, port).is_some()
            || self.body(id).map_or_else(|| Operators.may_write(node, port), in_body)
    }

    /// The accesses to each place in the order of their effects, in which the readers of a write's
    /// result follow that write at once.
    fn accesses(&self) -> BTreeMap<Place, Vec<Access>> {
        let mut timed = BTreeMap::<Place, Vec<(usize, Access)>>::new();
        // The tensors that stand for a place, each with the time of the write that gave it, if any.
        let mut references = FxHashMap::<Outlet, (Place, Option<usize>)>::default();
        for (time, &id) in self.order.iter().enumerate() {
            let node = &self.graph[id];
            if node.is_variable() {
                references.insert(id.output(0), (Place::Variable(node.name().clone()), None));
                continue;
            } else if matches!(node.op_type.as_str(), "RefData" | "TemporaryVariable") {
                references.insert(id.output(0), (Place::Local(id), None));
                continue;
            }
            let inputs = node.inputs().iter().enumerate();
            let connected = inputs.filter_map(|(port, input)| Some((port, input.source()?)));
            for (k, (port, source)) in connected.enumerate() {
                let Some((place, written)) = references.get(&source).cloned() else { continue };
                if forwards_reference(node) && k == 0 {
                    let outputs = (0..node.outputs().len()).map(|port| id.output(port));
                    references.extend(outputs.map(|output| (output, (place.clone(), None))));
                    continue;
                }
                let writes = self.writes(id, k, port);
                let twin = overwritten_output(node, port).map(|port| id.output(port));
                references.extend(twin.map(|output| (output, (place.clone(), Some(time)))));
                let written = written.filter(|_| !writes);
                let access = Access { id, writes, late: written.map(|_| id.input(port)) };
                timed.entry(place).or_default().push((written.unwrap_or(time), access));
            }
            for (place, writes) in variables_within(self.root, node, self.body(id)) {
                timed.entry(place).or_default().push((time, Access { id, writes, late: None }));
            }
        }
        let in_order = |mut accesses: Vec<(usize, Access)>| {
            accesses.sort_by_key(|(time, access)| (*time, access.late.is_some(), access.writes));
            accesses.into_iter().map(|(_, access)| access).collect()
        };
        timed.into_iter().map(|(place, accesses)| (place, in_order(accesses))).collect()
    }

    fn sides(&self, id: NodeId) -> &[(Outlet, u32)] {
        self.sides.get(&id).map_or(&[], Vec::as_slice)
    }

    /// Whether at most one of the two runs.
    fn are_exclusive(&self, a: NodeId, b: NodeId) -> bool {
        let opposite = |&(predicate, side): &(Outlet, u32)| (predicate, side ^ 1);
        self.sides(a).iter().map(opposite).any(|side| self.sides(b).contains(&side))
    }

    /// Whether `a` runs whenever `b` does. A control edge from a node that is skipped skips its end too.
    fn implies(&self, b: NodeId, a: NodeId) -> bool {
        self.sides(a).iter().all(|side| self.sides(b).contains(side))
    }

    /// The fewest pairs whose order fixes that of all the accesses, less those that edges order.
    fn conflicts(&self) -> Vec<Conflict> {
        let mut pairs = Vec::new();
        for (place, accesses) in self.accesses() {
            let (mut writes, mut reads) = (Vec::<Access>::new(), Vec::<Access>::new());
            for second in accesses {
                let may_meet = |first: &Access| !self.are_exclusive(first.id, second.id);
                let are_read = second.writes && reads.iter().any(may_meet);
                let earlier = if are_read { &reads } else { &writes };
                let earlier =
                    earlier.iter().filter(|first| first.id != second.id && may_meet(first));
                pairs.extend(earlier.map(|&first| Conflict {
                    place: place.clone(),
                    first,
                    second,
                }));
                if second.writes {
                    // What lies on another side of a `Switch` has yet to meet its next write.
                    writes.retain(|first| !may_meet(first));
                    reads.retain(|first| !may_meet(first));
                    writes.push(second);
                } else {
                    reads.push(second);
                }
            }
        }
        let mut seen = FxHashSet::default();
        pairs.retain(|pair| seen.insert((pair.first.id, pair.second.id, pair.first.late)));
        self.without_paths(pairs)
    }

    /// Follows the paths of 64 pairs at once, over the stretch of the order that they span.
    fn without_paths(&self, mut pairs: Vec<Conflict>) -> Vec<Conflict> {
        let mut times = vec![0; self.graph.id_bound()];
        self.order.iter().enumerate().for_each(|(time, id)| times[id.index()] = time);
        let time = |id: NodeId| times[id.index()];
        pairs.sort_by_key(|pair| (time(pair.first.id), time(pair.second.id)));
        let mut has_path = Vec::new();
        for batch in pairs.chunks(u64::BITS as usize) {
            let start = time(batch[0].first.id);
            let ends = batch.iter().flat_map(|pair| [pair.first.id, pair.second.id]);
            let mut reached = vec![0u64; ends.map(time).max().unwrap_or(start) + 1 - start];
            let of = |reached: &[u64], id| time(id).checked_sub(start).map_or(0, |k| reached[k]);
            for (bit, pair) in batch.iter().enumerate() {
                reached[time(pair.first.id) - start] |= 1 << bit;
            }
            for k in 0..reached.len() {
                let before = self.graph[self.order[start + k]].predecessors();
                reached[k] |= before.fold(0, |all, id| all | of(&reached, id));
            }
            let found =
                batch.iter().zip(0..).map(|(pair, bit)| of(&reached, pair.second.id) >> bit);
            has_path.extend(found.map(|bits: u64| bits & 1 == 1));
        }
        pairs.into_iter().zip(has_path).filter(|(_, found)| !found).map(|(pair, _)| pair).collect()
    }

    /// The node that an edge to the second access would start from.
    fn start_of(&self, conflict: &Conflict) -> NodeId {
        let source = |inlet: Inlet| self.graph[inlet.node].inputs()[inlet.port as usize].source();
        conflict.first.late.and_then(source).map_or(conflict.first.id, |written| written.node)
    }

    fn is_mendable(&self, conflict: &Conflict) -> bool {
        self.implies(conflict.second.id, self.start_of(conflict))
    }

    fn report(&self, conflict: &Conflict) -> Diagnostic {
        let Conflict { place, first, second } = conflict;
        let place = match place {
            Place::Variable(name) => format!("variable {name:?}"),
            Place::Local(id) => format!("{} {:?}", self.graph[*id].op_type, self.graph[*id].name()),
        };
        let [did, does] = [first, second].map(|x| if x.writes { "write" } else { "read" });
        let (other, node) = (&self.graph[first.id], &self.graph[second.id]);
        let line = other.source.as_ref().map(|source| format!(", {source}")).unwrap_or_default();
        let message = format!(
            "no edge puts this {does} of {place} after the {did} by {} {:?}{line}",
            other.op_type,
            other.name()
        );
        let mend = match first.late {
            _ if !self.is_mendable(conflict) => {
                "that one may be skipped: join its `Switch` with a `Merge`, and wait for that"
                    .into()
            }
            Some(_) => "on a device the result of a write is the variable itself: copy it with \
                        `TensorMove`, and make this write wait for the copy"
                .into(),
            None => format!(
                "add a control edge from {:?}, as `control_dependency_scope` does",
                other.name()
            ),
        };
        Diagnostic::new(Code::Misuse, message).at(node).with_note(mend)
    }
}

fn sides(graph: &Graph, order: &[NodeId]) -> FxHashMap<NodeId, Sides> {
    let mut all = FxHashMap::<NodeId, Sides>::default();
    for &id in order {
        let node = &graph[id];
        let of_node = |id: &NodeId| all.get(id).cloned().unwrap_or_default();
        let inputs = node.inputs().iter().filter_map(|input| input.source()).map(|source| {
            let from = &graph[source.node];
            let is_switch = matches!(from.op_type.as_str(), "Switch" | "RefSwitch");
            let predicate = from.inputs().get(1).filter(|_| is_switch).and_then(|x| x.source());
            let mut sides = of_node(&source.node);
            sides.extend(predicate.map(|predicate| (predicate, source.port)));
            sides
        });
        let mut sides: Sides = match node.op_type.as_str() {
            "Merge" | "RefMerge" | "ControlTrigger" => inputs
                .reduce(|a, b| a.into_iter().filter(|side| b.contains(side)).collect())
                .unwrap_or_default(),
            _ => inputs.chain(node.control_inputs().iter().map(of_node)).flatten().collect(),
        };
        sides.sort_unstable();
        sides.dedup();
        if !sides.is_empty() {
            all.insert(id, sides);
        }
    }
    all
}

pub(super) fn problems(root: &Graph, survey: &Survey) -> Vec<Diagnostic> {
    let reports = |run: &Run| Vec::from_iter(run.conflicts().iter().map(|pair| run.report(pair)));
    Run::all(root, survey).iter().flat_map(reports).collect()
}

/// Returns how many control edges it added.
pub(super) fn add_edges(root: &mut Graph, survey: &Survey) -> Result<usize> {
    let mut all = Vec::new();
    for run in Run::all(root, survey) {
        let mendable = run.conflicts().into_iter().filter(|conflict| run.is_mendable(conflict));
        all.extend(mendable.map(|conflict| (run.part, conflict)));
    }
    for (part, Conflict { first, second, .. }) in &all {
        let graph = Site { part: *part, id: first.id }.graph_mut(root);
        let mut before = first.id;
        // Such a reader may well depend on the write that must wait, so a copy stands in for it.
        if let Some(inlet) = first.late
            && let Some(written) = graph[inlet.node].inputs()[inlet.port as usize].source()
        {
            let writer = graph[written.node].clone();
            before = add_unary(
                graph,
                "TensorMove",
                &format!("{}/copy", writer.name()),
                written,
                &writer,
            )?;
            reconnect(graph, before.output(0), inlet)?;
        }
        graph.add_control_edge(before, second.id)?;
    }
    Ok(all.len())
}
