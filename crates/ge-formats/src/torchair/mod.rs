//! What a graph means because torchair, PyTorch's client of GE, wrote it.

pub(crate) mod pbtxt;

use ge_ir::{AttrValue, Graph, NodeId};
use ge_prim::overwritten_output;

use crate::PrototypeLookup;

pub(crate) fn wrote(graph: &Graph) -> bool {
    ["_executor_type", "_input_placements"].iter().any(|key| graph.attrs.contains(key))
}

/// Says in GE's own terms what torchair leaves unsaid.
pub(crate) fn spell_out(graph: &mut Graph, prototypes: PrototypeLookup) {
    for id in graph.nodes().map(|(id, _)| id).collect::<Vec<_>>() {
        // A `Data` is the caller's own tensor. To keep one, torchair writes to a `TensorMove` of it.
        if graph[id].op_type == "Data" && is_written(graph, id) {
            (graph[id].op_type, graph[id].def) = ("RefData".into(), prototypes("RefData"));
        }
        let node = &mut graph[id];
        if let Some((name, value)) = own_default(&node.op_type)
            && !node.attrs.contains(name)
        {
            node.attrs.set(name, value);
        }
    }
}

fn is_written(graph: &Graph, id: NodeId) -> bool {
    let mut readers = graph[id].outputs().iter().flat_map(|port| port.consumers());
    readers.any(|inlet| overwritten_output(&graph[inlet.node], inlet.port as usize).is_some())
}

/// torchair leaves out an attribute that has its own default, which here is not the header's.
fn own_default(op_type: &str) -> Option<(&'static str, AttrValue)> {
    match op_type {
        "GroupNormV2" => Some(("eps", 1e-5f32.into())),
        "PromptFlashAttention" => Some(("num_key_value_heads", 1i64.into())),
        _ => None,
    }
}
