//! Holding a graph's feeds to what its inputs declare.

use ge_ir::{Code, DataType, Diagnostic, Extent, Graph, NodeId, Result, Shape, Tensor, TensorDesc};
use rustc_hash::FxHashMap;

/// One axis of one feed.
type FeedAxis = (usize, usize);

struct DeclaredFeed {
    node: NodeId,
    position: usize,
    desc: TensorDesc,
    /// Named axes of this input, each with the first axis of that name.
    twins: Vec<(usize, FeedAxis)>,
}

pub(super) struct FeedRules {
    inputs: Vec<DeclaredFeed>,
}

impl FeedRules {
    /// In a subgraph, an input that declares no shape takes any type as well.
    pub fn new(graph: &Graph, feeds: &FxHashMap<NodeId, usize>, is_subgraph: bool) -> Self {
        let mut first_axes = FxHashMap::default();
        let input = |node: NodeId| {
            let declared = graph[node].outputs().first().and_then(|port| port.desc.as_deref());
            let desc = declared
                .filter(|desc| !is_subgraph || desc.shape != Shape::Omitted)
                .cloned()
                .unwrap_or_default();
            let (position, mut twins) = (feeds[&node], Vec::new());
            for (axis, extent) in desc.shape.extents().unwrap_or_default().iter().enumerate() {
                if let Extent::Named(name) = extent {
                    twins.push((axis, *first_axes.entry(name.clone()).or_insert((position, axis))));
                }
            }
            DeclaredFeed { node, position, desc, twins }
        };
        Self { inputs: graph.inputs().into_iter().map(input).collect() }
    }

    pub fn check_count(&self, graph: &Graph, count: usize) -> Result<()> {
        const MOST_SHOWN: usize = 16;
        if count == self.inputs.len() {
            return Ok(());
        }
        let names: Vec<_> =
            self.inputs.iter().take(MOST_SHOWN).map(|input| graph[input.node].name()).collect();
        let message = format!(
            "graph {:?} takes {} inputs {names:?}: got {count}",
            graph.name,
            self.inputs.len()
        );
        Err(Diagnostic::new(Code::BadFeed, message))
    }

    /// Gives `run` the feeds with each vector of one element as the scalar that its input declares.
    /// torchair sends symbolic sizes so.
    pub fn with_scalars<T>(
        &self,
        feeds: &mut [Tensor],
        run: impl FnOnce(&mut [Tensor]) -> Result<T>,
    ) -> Result<T> {
        let scalars = self.inputs.iter().filter(|input| {
            feeds[input.position].shape() == [1] && input.desc.shape.extents() == Some(&[])
        });
        let positions: Vec<_> = scalars.map(|input| input.position).collect();
        let reshape = |feeds: &mut [Tensor], shape: &[usize]| -> Result<()> {
            for &position in &positions {
                feeds[position] = feeds[position].reshaped(shape)?;
            }
            Ok(())
        };
        reshape(feeds, &[])?;
        let results = run(feeds);
        reshape(feeds, &[1])?;
        results
    }

    pub fn check(&self, graph: &Graph, feeds: &[Tensor]) -> Result<()> {
        for DeclaredFeed { node, position, desc, twins } in &self.inputs {
            let feed = &feeds[*position];
            let refuse = |problem: String| {
                let message = format!("input {:?} {problem}", graph[*node].name());
                Err(Diagnostic::new(Code::BadFeed, message).at(&graph[*node]))
            };
            if desc.data_type != feed.data_type() && desc.data_type != DataType::Undefined {
                return refuse(format!("must be {}: got {}", desc.data_type, feed.data_type()));
            }
            if !desc.shape.allows(feed.shape()) {
                return refuse(format!("must have shape {}: got {:?}", desc.shape, feed.shape()));
            }
            for &(axis, (other, other_axis)) in twins {
                let (found, earlier) = (feed.shape()[axis], feeds[other].shape()[other_axis]);
                if found != earlier {
                    let name = &desc.shape.extents().unwrap_or_default()[axis];
                    return refuse(format!(
                        "has {name} = {found} on axis {axis}, but {name} is {earlier} in input {other}"
                    ));
                }
            }
        }
        Ok(())
    }
}
