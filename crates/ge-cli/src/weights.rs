//! Stand-ins for the weights that a dump leaves out.

use ge::es::{Literal, Number};
use ge::{Code, DataType, Diagnostic, Format, Tensor, TensorDesc};
use ge_ir::{Graph, Inlet, Node, NodeId, Outlet};

use crate::random;

/// Gives a value to each constant and variable that lacks one, and returns how many did.
pub fn fill(graph: &mut Graph, seed: &mut u64) -> ge_ir::Result<usize> {
    let lacks_value = |node: &Node| {
        let has_file = node.attrs.string("file_path").is_some_and(|path| !path.is_empty());
        (node.is_constant() || node.is_variable() || node.op_type == "FileConstant")
            && !has_file
            && node.attrs.tensor("value").is_none()
    };
    let ids = Vec::from_iter(graph.nodes().filter(|(_, node)| lacks_value(node)).map(|(id, _)| id));
    for &id in &ids {
        *seed = seed.wrapping_add(1);
        let value = stand_in(graph, id, *seed).map_err(|fault| fault.at(&graph[id]))?;
        let node = &mut graph[id];
        if node.op_type == "FileConstant" {
            (node.op_type, node.def) = ("Const".into(), ge_ops::builtin("Const").cloned());
        }
        node.attrs.set("value", value);
    }
    graph.subgraphs.values_mut().try_fold(ids.len(), |count, part| Ok(count + fill(part, seed)?))
}

fn recorded(graph: &Graph, outlet: Outlet) -> Option<&TensorDesc> {
    graph[outlet.node].outputs().get(outlet.port as usize)?.desc.as_deref()
}

fn stand_in(graph: &Graph, id: NodeId, seed: u64) -> ge_ir::Result<Tensor> {
    let desc = recorded(graph, id.output(0));
    let is_known = |desc: &&TensorDesc| desc.shape.dims().iter().all(|&length| length >= 0);
    let Some(desc) = desc.filter(is_known) else {
        let message = "no weights can be made up: the file lacks this node's type or shape";
        return Err(Diagnostic::new(Code::MissingWeights, message));
    };
    // GE writes a scalar's shape and an omitted one alike.
    let shape = desc.shape.lengths().unwrap_or_default();
    let count = ge_ir::element_count(&shape)?;
    if matches!(desc.data_type, DataType::Int32 | DataType::Int64) {
        let consumers = graph[id].outputs()[0].consumers().iter();
        let mut implied = consumers.filter_map(|&inlet| implied_integers(graph, inlet, count));
        if let Some(integers) = implied.find(|integers| integers.len() == count) {
            let numbers = integers.into_iter().map(|n| Number::Int(n.into())).collect();
            let literal = Literal { shape: shape.clone(), numbers };
            if let Ok(tensor) = literal.to_tensor(desc.data_type) {
                return Ok(tensor);
            }
        }
    }
    // Products keep their scale from layer to layer, and a vector can serve as a variance.
    let range = match shape[..] {
        [first, .., last] => {
            let leads = matches!(desc.format, Format::NCHW | Format::NCDHW) && shape.len() > 2;
            let summed = count / if leads { first } else { last }.max(1);
            let bound = (3.0 / summed.max(1) as f64).sqrt();
            -bound..bound
        }
        _ => 0.5..1.0,
    };
    Ok(random::tensor(desc.data_type, &shape, range, seed)?.with_format(desc.format))
}

/// Shapes and axes cannot be random. They are read off the shapes that the file records for the
/// node that takes them.
fn implied_integers(graph: &Graph, inlet: Inlet, count: usize) -> Option<Vec<i64>> {
    let node = &graph[inlet.node];
    let port = node.inputs()[inlet.port as usize].name.as_str();
    let after = recorded(graph, inlet.node.output(0))?.shape.dims();
    if matches!(port, "shape" | "dims" | "input_size" | "filter_size" | "input_sizes") {
        return Some(after);
    }
    let data = node.inputs().iter().find(|input| input.name == "x")?;
    let own = data.desc.as_deref().filter(|desc| desc.shape.extents().is_some());
    let before = own.or_else(|| recorded(graph, data.source()?))?.shape.dims();
    let (mut rest, lengths) = (after.iter().peekable(), before.iter().zip(&after));
    Some(match port {
        "multiples" => lengths.map(|(old, new)| new.checked_div(*old).unwrap_or(1)).collect(),
        "perm" => {
            let mut free = Vec::from_iter((0..).zip(&before));
            let take = |new| Some(free.remove(free.iter().position(|&(_, old)| old == new)?).0);
            after.iter().map(take).collect::<Option<_>>()?
        }
        "axes" | "axis" | "dimension" | "concat_dim" | "split_dim" if count == 1 => {
            let unchanged = lengths.take_while(|(old, new)| old == new).count();
            vec![unchanged.min(before.len().max(after.len()).saturating_sub(1)) as i64]
        }
        "axes" | "axis" => {
            let is_changed = |&(axis, old): &(usize, &i64)| match before.len() == after.len() {
                true => after[axis] != *old,
                false => rest.next_if_eq(&old).is_none(),
            };
            before.iter().enumerate().filter(is_changed).map(|(axis, _)| axis as i64).collect()
        }
        _ => return None,
    })
}
