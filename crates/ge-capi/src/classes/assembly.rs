//! A draft as a whole graph, with what its operators hold at this moment.

use std::collections::BTreeMap;

use ge::{Result, Shape, TensorDesc};
use ge_ir::{Graph, Node, NodeId, Port};
use ge_opdef::Counted;

use super::draft::Draft;
use super::operator::OperatorState;
use super::ports::Side;
use super::store::Operator;
use crate::error::invalid;

#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    /// Inputs go by their `index`, and a descriptor of rank 0 takes any shape.
    Session,
    /// Inputs go in the order that they were given, and a descriptor of rank 0 is a scalar's.
    Model,
}

#[derive(Clone)]
pub struct Assembly {
    pub graph: Graph,
    pub(super) operators: BTreeMap<NodeId, Operator>,
}

impl Assembly {
    pub fn of(draft: &Draft, purpose: Purpose) -> Result<Self> {
        if let Some(fault) = &draft.fault {
            return Err(fault.clone());
        }
        if draft.graph.is_empty() {
            return Err(invalid(format!("the graph {:?} is empty", draft.graph.name)));
        }
        let mut graph = draft.graph.clone();
        for (&id, operator) in &draft.operators {
            operator.with(|state| {
                copy_attrs(state, &mut graph[id])?;
                copy_descs(state, &mut graph[id], purpose)?;
                adopt_subgraphs(state, &mut graph, id)
            })?;
        }
        if !draft.operators.is_empty() {
            number_inputs(&mut graph, &draft.inputs, purpose);
            settle_outputs(&mut graph, draft.has_outputs)?;
        }
        Ok(Self { graph, operators: draft.operators.clone() })
    }
}

/// An attribute that counts ports is derived unless it was set.
pub(super) fn copy_attrs(state: &OperatorState, node: &mut Node) -> Result<()> {
    if let Some(fault) = state.bad_attrs.values().next() {
        return Err(fault.clone());
    }
    node.attrs = state.attrs.clone();
    for attr in state.def.attrs.iter().filter(|attr| !state.attrs.contains(&attr.name)) {
        let count = ge_opdef::counted(&state.def, attr).map(|counted| match counted {
            Counted::Input(port) => state.ports(Side::Input).count(port),
            Counted::Outputs => node.outputs().iter().filter(|port| port.member.is_some()).count(),
        });
        if let Some(value) = count.map(|count| (count as i64).into()).or(attr.default.clone()) {
            node.attrs.set(attr.name.clone(), value);
        }
    }
    Ok(())
}

/// An input, a variable or a constant has a whole descriptor. On other nodes only formats count.
pub(super) fn copy_descs(
    state: &mut OperatorState,
    node: &mut Node,
    purpose: Purpose,
) -> Result<()> {
    let mut label = |side, port: &mut Port| {
        let format = state.slot(side, (&*port).into())?.desc.format;
        port.desc = format.is_label().then(|| TensorDesc::default().with_format(format).into());
        Ok::<_, ge::Error>(())
    };
    for at in 0..node.inputs().len() {
        node.input_mut(at).map_or(Ok(()), |port| label(Side::Input, port))?;
    }
    for at in 0..node.outputs().len() {
        node.output_mut(at).map_or(Ok(()), |port| label(Side::Output, port))?;
    }
    let first = |side| state.ports(side).slots().next().filter(|slot| slot.is_described);
    let given = first(Side::Output).or(first(Side::Input)).map(|slot| slot.desc.desc());
    let desc = match (node.attrs.tensor("value"), given) {
        (Some(value), given) if node.is_constant() => {
            let format = given.map(|desc| desc.format).filter(|format| format.is_label());
            value.desc().with_format(format.unwrap_or(value.format()))
        }
        (_, Some(mut desc)) if node.is_input() || node.is_variable() || node.is_constant() => {
            if desc.shape.extents() == Some(&[]) && purpose == Purpose::Session {
                desc.shape = Shape::Omitted;
            }
            desc
        }
        _ => return Ok(()),
    };
    declare(node, desc);
    Ok(())
}

/// Sets what an input, a variable or a constant gives.
pub fn declare(node: &mut Node, desc: TensorDesc) {
    node.input_mut(0).into_iter().for_each(|port| *port.desc_mut() = desc.clone());
    node.output_mut(0).into_iter().for_each(|port| *port.desc_mut() = desc.clone());
}

pub fn declared(node: &Node) -> TensorDesc {
    node.outputs().first().and_then(|port| port.desc.as_deref()).cloned().unwrap_or_default()
}

fn adopt_subgraphs(state: &OperatorState, graph: &mut Graph, id: NodeId) -> Result<()> {
    for (def, members) in state.def.subgraphs.iter().zip(&state.subgraphs) {
        for member in members {
            let unset = || state.fault(format!("the subgraph `{}` is not set", def.name));
            let name = ge::adopt(graph, &*member.clone().ok_or_else(unset)??);
            graph[id].subgraphs.push(name);
        }
    }
    Ok(())
}

fn number_inputs(graph: &mut Graph, given: &[NodeId], purpose: Purpose) {
    let positions: BTreeMap<_, _> =
        given.iter().enumerate().rev().map(|(at, &id)| (id, at)).collect();
    let mut inputs = graph.inputs();
    inputs.sort_by_key(|id| {
        let index = graph[*id].attrs.int("index").filter(|_| purpose == Purpose::Session);
        (index, positions.get(id).copied().unwrap_or(usize::MAX))
    });
    for (index, id) in inputs.into_iter().enumerate() {
        graph[id].attrs.set("index", index as i64);
    }
}

/// A graph with a `Save` and no outputs gives what it saves. Any other may give nothing.
fn settle_outputs(graph: &mut Graph, has_outputs: bool) -> Result<()> {
    let has =
        |op_type| graph.nodes().map(|(_, node)| node).filter(move |node| node.op_type == op_type);
    if !graph.outputs.is_empty() || has("NetOutput").next().is_some() {
        return Ok(());
    }
    let saved = has("Save").flat_map(Node::inputs).filter_map(|port| port.source()).collect();
    graph.outputs = saved;
    if graph.outputs.is_empty() && has_outputs {
        graph.add_node(Node::new(graph.fresh_name("Node_Output"), "NetOutput"))?;
    }
    Ok(())
}
