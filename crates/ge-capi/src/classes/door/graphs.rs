//! Drafts and their nodes.

use std::sync::Mutex;

use ge::{Graph, Result};
use ge_ir::NodeId;

use super::operators::{GivenPort, Handle, operator};
use crate::classes::assembly::{Assembly, Purpose};
use crate::classes::draft::Draft;
use crate::classes::ports::Side;
use crate::error::{Status, created, invalid, logged, or_null, status};
use crate::locked;
use crate::pointers::{CArray, Sink, Text, required};

pub type SharedDraft = Mutex<Draft>;

/// The ports of a control edge.
const CONTROL: i32 = -1;

/// `GeNode`.
#[derive(Clone, Copy)]
#[repr(C)]
struct NodeHandle {
    draft: *const SharedDraft,
    edition: u32,
    index: u32,
}

/// `GeOutputName`.
#[repr(C)]
struct GivenOutput<'a> {
    operator: Handle<'a>,
    port: GivenPort,
}

struct Editor<'a> {
    address: *const SharedDraft,
    draft: &'a mut Draft,
}

impl Editor<'_> {
    fn handle(&self, id: NodeId) -> NodeHandle {
        NodeHandle { draft: self.address, edition: self.draft.edition, index: id.index() as u32 }
    }

    fn node(&self, handle: NodeHandle) -> Result<NodeId> {
        let id = NodeId::from_index(handle.index as usize);
        let is_ours = (handle.draft, handle.edition) == (self.address, self.draft.edition);
        (is_ours && self.draft.graph.node(id).is_some())
            .then_some(id)
            .ok_or_else(|| invalid(format!("the node is not in graph {:?}", self.draft.graph.name)))
    }
}

fn edit<T>(draft: Option<&SharedDraft>, work: impl FnOnce(&mut Editor) -> Result<T>) -> Result<T> {
    let shared = required(draft, "graph")?;
    locked(shared, |draft| work(&mut Editor { address: shared, draft }))
}

/// For a call whose caller sees no status: the graph keeps its first fault.
fn edit_blindly(
    draft: Option<&SharedDraft>,
    work: impl FnOnce(&mut Draft) -> Result<()>,
) -> Status {
    logged(|| {
        edit(draft, |Editor { draft, .. }| {
            work(draft).inspect_err(|fault| _ = draft.fault.get_or_insert_with(|| fault.clone()))
        })
    })
}

#[unsafe(no_mangle)]
extern "C" fn GeCreateDraft(name: Text) -> Option<Box<SharedDraft>> {
    created(|| Ok(Draft::new(name.optional("name")?.unwrap_or_default()).into()))
}

#[unsafe(no_mangle)]
extern "C" fn GeDestroyDraft(_draft: Option<Box<SharedDraft>>) {}

#[unsafe(no_mangle)]
extern "C" fn GeReplaceDraft(draft: Option<&SharedDraft>, graph: Option<Box<Graph>>) -> Status {
    status(|| {
        let graph = std::sync::Arc::unwrap_or_clone(required(graph, "graph")?.ir());
        locked(required(draft, "graph")?, |draft| draft.restart(graph));
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn GeAssembleDraft(draft: Option<&SharedDraft>, infers: bool) -> Option<Box<Graph>> {
    created(|| {
        let assembly = edit(draft, |editor| Assembly::of(editor.draft, Purpose::Session))?;
        if infers && assembly.has_functions() {
            assembly.infer()
        } else {
            Ok(assembly.graph.into())
        }
    })
}

#[unsafe(no_mangle)]
extern "C" fn GeIsDraftValid(draft: Option<&SharedDraft>) -> bool {
    or_null(|| {
        edit(draft, |Editor { draft, .. }| Ok(draft.fault.is_none() && !draft.graph.is_empty()))
    })
}

#[unsafe(no_mangle)]
extern "C" fn GeGetDraftName(draft: Option<&SharedDraft>, sink: Sink) -> Status {
    status(|| {
        edit(draft, |editor| Ok(editor.draft.graph.name.clone()))
            .map(|name| sink.send(name.as_bytes()))
    })
}

fn operators<'a>(
    handles: &'a CArray<Handle>,
    count: usize,
) -> Result<Vec<&'a crate::classes::store::Operator>> {
    handles.get(count, "operators")?.iter().map(|&handle| operator(handle)).collect()
}

#[unsafe(no_mangle)]
extern "C" fn GeSetDraftInputs(
    draft: Option<&SharedDraft>,
    inputs: CArray<Handle>,
    count: usize,
) -> Status {
    edit_blindly(draft, |draft| draft.set_inputs(&operators(&inputs, count)?))
}

#[unsafe(no_mangle)]
extern "C" fn GeSetDraftTargets(
    draft: Option<&SharedDraft>,
    targets: CArray<Handle>,
    count: usize,
) -> Status {
    edit_blindly(draft, |draft| draft.take_in(&operators(&targets, count)?).map(drop))
}

#[unsafe(no_mangle)]
extern "C" fn GeSetDraftOutputs(
    draft: Option<&SharedDraft>,
    outputs: CArray<GivenOutput>,
    count: usize,
) -> Status {
    edit_blindly(draft, |draft| {
        let outputs = outputs.get(count, "outputs")?.iter();
        let outputs =
            outputs.map(|output| Ok((operator(output.operator)?, output.port.optional()?)));
        draft.set_outputs(&outputs.collect::<Result<Vec<_>>>()?)
    })
}

#[unsafe(no_mangle)]
extern "C" fn GeRecordOperator(draft: Option<&SharedDraft>, handle: Handle) -> Status {
    logged(|| edit(draft, |editor| editor.draft.record(operator(handle)?)))
}

#[unsafe(no_mangle)]
extern "C" fn GeAddOperatorAlone(
    draft: Option<&SharedDraft>,
    handle: Handle,
    sink: Sink,
) -> Status {
    logged(|| {
        let node = edit(draft, |editor| {
            editor.draft.add_alone(operator(handle)?).map(|id| editor.handle(id))
        })?;
        sink.send(&[node]);
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn GeGetNodes(draft: Option<&SharedDraft>, sink: Sink) -> Status {
    logged(|| {
        let nodes: Vec<_> = edit(draft, |editor| {
            Ok(editor.draft.graph.nodes().map(|(id, _)| editor.handle(id)).collect())
        })?;
        nodes.chunks(1).for_each(|node| sink.send(node));
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn GeGetNodeText(
    draft: Option<&SharedDraft>,
    node: NodeHandle,
    is_type: bool,
    sink: Sink,
) -> Status {
    logged(|| {
        let text = edit(draft, |editor| {
            let node = &editor.draft.graph[editor.node(node)?];
            Ok(if is_type { &node.op_type } else { node.name() }.clone())
        })?;
        sink.send(text.as_bytes());
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn GeGetNodeSource(
    draft: Option<&SharedDraft>,
    node: NodeHandle,
    input: i32,
    source: Option<&mut NodeHandle>,
    output: Option<&mut i32>,
) -> Status {
    status(|| {
        edit(draft, |editor| {
            let (id, draft) = (editor.node(node)?, &editor.draft);
            let outlet = draft.graph[id].inputs()[draft.position(id, Side::Input, input)?].source();
            let outlet = outlet.ok_or_else(|| invalid(format!("nothing feeds input {input}")))?;
            *required(output, "output")? = draft.output_index(outlet)? as i32;
            *required(source, "source")? = editor.handle(outlet.node);
            Ok(())
        })
    })
}

#[unsafe(no_mangle)]
extern "C" fn GeRemoveNode(draft: Option<&SharedDraft>, node: NodeHandle) -> Status {
    logged(|| edit(draft, |editor| editor.node(node).and_then(|id| editor.draft.remove_node(id))))
}

#[unsafe(no_mangle)]
extern "C" fn GeEditEdge(
    draft: Option<&SharedDraft>,
    adds: bool,
    from: NodeHandle,
    output: i32,
    to: NodeHandle,
    input: i32,
) -> Status {
    logged(|| {
        edit(draft, |editor| {
            let (from, to, draft) = (editor.node(from)?, editor.node(to)?, &mut *editor.draft);
            let was_there = if (output, input) == (CONTROL, CONTROL) {
                if adds {
                    return Ok(draft.graph.add_control_edge(from, to)?);
                }
                draft.graph.remove_control_edge(from, to)
            } else {
                let outlet = from.output(draft.position(from, Side::Output, output)?);
                let position = draft.position(to, Side::Input, input)?;
                if adds {
                    return Ok(draft.graph.connect(outlet, to.input(position))?);
                }
                draft.graph[to].inputs()[position].source() == Some(outlet)
                    && draft.graph.disconnect(to.input(position)).is_some()
            };
            let (from, to) = (draft.graph[from].name(), draft.graph[to].name());
            let absent =
                || invalid(format!("no edge leads from {from:?}:{output} to {to:?}:{input}"));
            was_there.then_some(()).ok_or_else(absent)
        })
    })
}
