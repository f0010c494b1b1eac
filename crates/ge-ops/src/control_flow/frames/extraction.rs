//! Moves the condition and the body of a frame into the subgraphs of a `While`.

use ge_ir::{Code, Diagnostic, Graph, Node, NodeId, Outlet, Port, Result};
use ge_prim::{forwards_reference, overwritten_output};
use rustc_hash::FxHashMap;

use super::outline::{Nodes, Outline};
use super::{Frame, NewSubgraphs, is, malformed, source};

fn built_in(op_type: &str, name: &str, inputs: &[&[Outlet]], outputs: &[usize]) -> Result<Node> {
    let missing = || Diagnostic::new(Code::Internal, format!("{op_type} is not built in"));
    let def = crate::prototype(op_type).ok_or_else(missing)?;
    Ok(Node::from_def(name, def, inputs, outputs))
}

/// The node without its edges.
fn detached(node: &Node) -> Node {
    let mut copy = Node::new(node.name().clone(), node.op_type.clone());
    (copy.def, copy.attrs) = (node.def.clone(), node.attrs.clone());
    (copy.subgraphs, copy.source) = (node.subgraphs.clone(), node.source.clone());
    node.inputs().iter().for_each(|port| copy.push_input(Port::clone(port), None));
    node.outputs().iter().for_each(|port| copy.push_output(Port::clone(port)));
    copy
}

/// The variable that a tensor refers to, through `Ref` operators and writes.
fn referenced_variable(graph: &Graph, mut outlet: Outlet) -> Option<NodeId> {
    while !graph.node(outlet.node)?.is_variable() {
        let node = &graph[outlet.node];
        let mut sources = node.inputs().iter().filter_map(|port| port.source());
        outlet = match forwards_reference(node) {
            true => sources.next().filter(|_| !is(node, "Merge") || sources.next().is_none())?,
            false => {
                let is_written =
                    |&i: &usize| overwritten_output(node, i) == Some(outlet.port as usize);
                source(node, (0..node.inputs().len()).find(is_written)?)?
            }
        };
    }
    Some(outlet.node)
}

/// The variable or the constant behind a tensor. A subgraph has its own node for that.
fn shared_source(graph: &Graph, mut outlet: Outlet) -> Option<NodeId> {
    if forwards_reference(&graph[outlet.node]) || graph[outlet.node].is_variable() {
        return referenced_variable(graph, outlet);
    }
    while is(&graph[outlet.node], "Enter") {
        outlet = source(&graph[outlet.node], 0)?;
    }
    graph[outlet.node].is_constant().then_some(outlet.node)
}

/// What the two subgraphs of a loop have in common.
struct Loop<'a> {
    graph: &'a Graph,
    outline: &'a Outline,
    /// For each carried value, the variable that it is a reference to.
    references: Vec<Option<NodeId>>,
    /// The inputs of the `While`: the carried values, and then the outer ones that the loop reads.
    arguments: Vec<Outlet>,
    argument_numbers: FxHashMap<Outlet, usize>,
}

/// One subgraph, with its tensor for each of the outer graph's that it has so far.
struct Side {
    graph: Graph,
    copies: FxHashMap<NodeId, NodeId>,
    inputs: FxHashMap<usize, Outlet>,
}

impl Loop<'_> {
    fn copy_nodes(&mut self, name: String, nodes: &Nodes) -> Result<Side> {
        let (copies, inputs) = Default::default();
        let mut side = Side { graph: Graph::new(name), copies, inputs };
        for &id in nodes {
            side.copies.insert(id, side.graph.add_node(detached(&self.graph[id]))?);
        }
        for &id in nodes {
            let (node, copy) = (&self.graph[id], side.copies[&id]);
            for input in 0..node.inputs().len() {
                let Some(source) = source(node, input) else { continue };
                let source = self.tensor(&mut side, source)?;
                side.graph.connect(source, copy.input(input))?;
            }
            for before in node.control_inputs().iter().filter(|before| nodes.contains(before)) {
                side.graph.add_control_edge(side.copies[before], copy)?;
            }
        }
        Ok(side)
    }

    /// What stands for a tensor of the outer graph inside a subgraph.
    fn tensor(&mut self, side: &mut Side, outlet: Outlet) -> Result<Outlet> {
        let node = &self.graph[outlet.node];
        if let Some(copy) = side.copies.get(&outlet.node) {
            return Ok(copy.output(outlet.port as usize));
        }
        let shared = match self.outline.positions.get(&outlet.node) {
            Some(_) if is(node, "Merge") && outlet.port != 0 => {
                return Err(malformed(node, "`value_index` cannot be read"));
            }
            Some(&position) => match self.references[position] {
                Some(variable) => variable,
                None => return self.input(side, position),
            },
            None if self.outline.members.contains(&outlet.node) => {
                return Err(malformed(node, "the condition and the body cannot share a result"));
            }
            None => match shared_source(self.graph, outlet) {
                Some(shared) => shared,
                None => {
                    let number = *self.argument_numbers.entry(outlet).or_insert_with(|| {
                        self.arguments.push(outlet);
                        self.arguments.len() - 1
                    });
                    return self.input(side, number);
                }
            },
        };
        if !side.copies.contains_key(&shared) {
            side.copies.insert(shared, side.graph.add_node(detached(&self.graph[shared]))?);
        }
        Ok(side.copies[&shared].output(0))
    }

    fn input(&self, side: &mut Side, number: usize) -> Result<Outlet> {
        if !side.inputs.contains_key(&number) {
            let name = self.graph.fresh_name(&format!("{}/input_{number}", side.graph.name));
            let mut data = built_in("Data", &name, &[], &[])?;
            data.attrs.set("index", number as i64);
            side.inputs.insert(number, side.graph.add_node(data)?.output(0));
        }
        Ok(side.inputs[&number])
    }
}

pub(super) fn replace_by_while(
    graph: &mut Graph,
    name: &str,
    frame: &Frame,
    outline: &Outline,
    made: &mut NewSubgraphs,
) -> Result<()> {
    if let Some(result) = graph.outputs.iter().find(|x| outline.members.contains(&x.node)) {
        return Err(malformed(&graph[result.node], "a value can leave its frame only by an Exit"));
    }
    let references = references(graph, frame)?;
    // A reference is not carried, but keeps its position with a value that nothing reads.
    let mut filler = built_in("Const", &graph.fresh_name(&format!("{name}/unused")), &[], &[])?;
    filler.attrs.set("value", ge_ir::Tensor::scalar(0i32));
    let filler = graph.add_node(filler)?.output(0);
    let first_values = frame.carried.iter().zip(&references);
    let arguments = first_values.map(|(x, r)| r.map_or(x.enter.output(0), |_| filler)).collect();
    let argument_numbers = FxHashMap::default();
    let mut parts = Loop { graph, outline, references, arguments, argument_numbers };

    let mut condition =
        parts.copy_nodes(made.fresh_name(format!("{name}_cond")), &outline.condition)?;
    condition.graph.outputs = vec![parts.tensor(&mut condition, outline.verdict)?];
    let mut body = parts.copy_nodes(made.fresh_name(format!("{name}_body")), &outline.body)?;
    for (position, carried) in frame.carried.iter().enumerate() {
        let next = match parts.references[position] {
            Some(_) => parts.input(&mut body, position)?,
            None => parts.tensor(&mut body, carried.next.output(0))?,
        };
        body.graph.outputs.push(next);
    }
    for number in frame.carried.len()..parts.arguments.len() {
        let unchanged = parts.input(&mut body, number)?;
        body.graph.outputs.push(unchanged);
    }

    let Loop { arguments, references, .. } = parts;
    let mut node = built_in("While", &graph.fresh_name(name), &[&arguments], &[arguments.len()])?;
    node.subgraphs = vec![condition.graph.name.clone(), body.graph.name.clone()];
    node.source.clone_from(&graph[outline.verdict.node].source);
    made.graphs.extend([condition.graph, body.graph]);
    let owner = graph.add_node(node)?;
    let before = outline.members.iter().flat_map(|&id| graph[id].predecessors());
    for before in before.filter(|id| !outline.members.contains(id)).collect::<Nodes>() {
        graph.add_control_edge(before, owner)?;
    }
    outline.members.iter().try_for_each(|&id| graph.remove_node(id).map(drop))?;
    for (&exit, &position) in &outline.exits {
        let last = references[position].map_or(owner.output(position), |held| held.output(0));
        graph.connect(last, exit.input(0))?;
        graph.add_control_edge(owner, exit)?;
    }
    Ok(())
}

fn references(graph: &Graph, frame: &Frame) -> Result<Vec<Option<NodeId>>> {
    let each = frame.carried.iter().map(|carried| {
        let first = referenced_variable(graph, carried.merge.output(0));
        if first.is_some() && first != referenced_variable(graph, carried.next.output(0)) {
            let problem = "a RefMerge must refer to the same variable in every pass";
            return Err(malformed(&graph[carried.merge], problem));
        }
        Ok(first)
    });
    each.collect()
}
