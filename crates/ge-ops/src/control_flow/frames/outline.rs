//! Which nodes of a frame are its condition, and which its body.

use std::collections::{BTreeMap, BTreeSet};

use ge_ir::{Graph, Node, NodeId, Outlet, Result};

use super::{Frame, is, malformed, source};

pub(super) type Nodes = BTreeSet<NodeId>;

pub(super) struct Outline {
    /// All that lies between the `Enter` and the `Exit` nodes.
    pub members: Nodes,
    /// What depends only on values that never change may be in both of these.
    pub condition: Nodes,
    pub body: Nodes,
    pub verdict: Outlet,
    /// For the loop's own `Merge` and `Switch` nodes, the position of the value that they carry.
    pub positions: BTreeMap<NodeId, usize>,
    /// Each `Exit`, with the position of its value.
    pub exits: BTreeMap<NodeId, usize>,
}

fn successors(node: &Node) -> impl Iterator<Item = NodeId> {
    let readers = node.outputs().iter().flat_map(|port| port.consumers());
    readers.map(|inlet| inlet.node).chain(node.control_outputs().iter().copied())
}

/// What one or more steps lead to, through the nodes that are `open`.
fn reached<I: Iterator<Item = NodeId>>(
    starts: impl IntoIterator<Item = NodeId>,
    step: impl Fn(NodeId) -> I,
    is_open: impl Fn(&NodeId) -> bool,
) -> Nodes {
    let (mut waiting, mut found) = (Vec::from_iter(starts), Nodes::new());
    while let Some(id) = waiting.pop() {
        waiting.extend(step(id).filter(|next| is_open(next) && found.insert(*next)));
    }
    found
}

impl Outline {
    pub fn of(graph: &Graph, frame: &Frame) -> Result<Self> {
        let (mut positions, mut exits, mut verdicts) =
            (BTreeMap::new(), BTreeMap::new(), Vec::new());
        let mut switches = Vec::new();
        for (position, carried) in frame.carried.iter().enumerate() {
            let Some(merge) = graph.node(carried.merge) else {
                let enter = graph.node(carried.enter).cloned().unwrap_or_default();
                return Err(malformed(&enter, "a value can leave its frame only by an Exit"));
            };
            positions.insert(carried.merge, position);
            for id in successors(merge).filter(|&id| is(&graph[id], "Switch")) {
                let switch = &graph[id];
                let verdict = source(switch, 1).filter(|x| graph[x.node].op_type == "LoopCond");
                if verdict.is_none() || source(switch, 0) != Some(carried.merge.output(0)) {
                    continue;
                }
                verdicts.extend(verdict);
                switches.push(id);
                positions.insert(id, position);
                for inlet in switch.outputs().iter().take(1).flat_map(|port| port.consumers()) {
                    if !is(&graph[inlet.node], "Exit") {
                        return Err(malformed(switch, "only an Exit can read `output_false`"));
                    }
                    exits.insert(inlet.node, position);
                }
            }
        }
        verdicts.dedup();
        let [verdict] = verdicts[..] else {
            let problem = "each Merge must go to a Switch on the frame's one LoopCond";
            return Err(malformed(&graph[frame.carried[0].merge], problem));
        };

        let merges = || frame.carried.iter().map(|carried| carried.merge);
        let after = |starts: Vec<NodeId>| {
            reached(starts, |id| successors(&graph[id]), |id| !exits.contains_key(id))
        };
        let (changing, mut body) = (after(merges().collect()), after(switches));
        let mut members = after(frame.constants.clone());
        let unchanging = &members - &changing;
        let mut condition = &changing - &body;
        condition.retain(|id| !positions.contains_key(id));
        let needs = condition.iter().copied().chain([verdict.node]);
        let needed = reached(needs, |id| graph[id].predecessors(), |id| unchanging.contains(id));
        condition.extend(needed.into_iter().chain(unchanging.get(&verdict.node).copied()));
        body.extend(unchanging);
        members.extend(changing.into_iter().chain(merges()));
        Ok(Self { members, condition, body, verdict, positions, exits })
    }
}
