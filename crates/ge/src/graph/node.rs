//! A handle to one node of a graph.

use std::fmt;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use ge_ir::{AttrValue, DataType, Format, NodeId, Port, Shape, Source, TensorDesc};

use super::{Graph, Store, declarations};
use crate::typed::{self, overlay};
use crate::{Result, invalid, lock, misuse};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Side {
    Input,
    Output,
}

/// One operator in a [`Graph`]. Every method fails once the node has been removed.
pub struct Node {
    graph: Graph,
    id: NodeId,
    /// The store's `generation` when the handle was made.
    born: u64,
}

fn port(node: &ge_ir::Node, side: Side, index: usize) -> Result<&Port> {
    let (port, count, what) = match side {
        Side::Input => (node.inputs().get(index).map(|p| &**p), node.inputs().len(), "input"),
        Side::Output => (node.outputs().get(index).map(|p| &**p), node.outputs().len(), "output"),
    };
    port.ok_or_else(|| invalid(format!("{:?} has no {what} {index}: it has {count}", node.name())))
}

impl Node {
    pub(super) fn new(graph: Graph, id: NodeId, born: u64) -> Self {
        Self { graph, id, born }
    }

    /// The name, which is unique within the node's graph or subgraph.
    pub fn name(&self) -> Result<String> {
        self.read(|node| Ok(node.name().to_string()))
    }

    /// The operator, such as `Add`.
    pub fn op_type(&self) -> Result<String> {
        self.read(|node| Ok(node.op_type.to_string()))
    }

    /// The line of the program that made the node.
    pub fn source(&self) -> Result<Option<Source>> {
        self.read(|node| Ok(node.source.clone()))
    }

    /// The number of inputs, unconnected ones included.
    pub fn input_count(&self) -> Result<usize> {
        self.read(|node| Ok(node.inputs().len()))
    }

    /// The number of outputs.
    pub fn output_count(&self) -> Result<usize> {
        self.read(|node| Ok(node.outputs().len()))
    }

    /// The node and output that feed an input, if it is connected.
    pub fn producer(&self, input: usize) -> Result<Option<(Self, usize)>> {
        self.read(|node| {
            port(node, Side::Input, input)?;
            Ok(node.inputs()[input].source().map(|at| (self.sibling(at.node), at.port as usize)))
        })
    }

    /// The nodes and inputs that an output feeds.
    pub fn consumers(&self, output: usize) -> Result<Vec<(Self, usize)>> {
        self.read(|node| {
            port(node, Side::Output, output)?;
            let inlets = node.outputs()[output].consumers().iter();
            Ok(inlets.map(|at| (self.sibling(at.node), at.port as usize)).collect())
        })
    }

    /// The nodes that a control edge makes this one wait for.
    pub fn control_inputs(&self) -> Result<Vec<Self>> {
        self.read(|node| Ok(node.control_inputs().iter().map(|&id| self.sibling(id)).collect()))
    }

    /// The nodes that a control edge makes wait for this one.
    pub fn control_outputs(&self) -> Result<Vec<Self>> {
        self.read(|node| Ok(node.control_outputs().iter().map(|&id| self.sibling(id)).collect()))
    }

    /// An attribute as set or, failing that, its prototype's default.
    pub fn attr(&self, name: &str) -> Result<Option<AttrValue>> {
        self.read(|node| Ok(node.attr(name).cloned()))
    }

    /// Sets an attribute. One that the prototype declares must have the declared type.
    pub fn set_attr(&self, name: &str, value: impl Into<AttrValue>) -> Result<()> {
        self.edit(|node| declarations::set_attr(node, name, value.into()))
    }

    /// An attribute of an input's descriptor.
    pub fn input_attr(&self, name: &str, input: usize) -> Result<Option<AttrValue>> {
        Ok(self.declared(Side::Input, input)?.and_then(|desc| desc.attrs.get(name).cloned()))
    }

    /// An attribute of an output's descriptor.
    pub fn output_attr(&self, name: &str, output: usize) -> Result<Option<AttrValue>> {
        Ok(self.declared(Side::Output, output)?.and_then(|desc| desc.attrs.get(name).cloned()))
    }

    /// Sets an attribute of an input's descriptor.
    pub fn set_input_attr(&self, name: &str, input: usize, value: AttrValue) -> Result<()> {
        self.edit_desc(Side::Input, input, |desc| desc.attrs.set(name, value))
    }

    /// Sets an attribute of an output's descriptor.
    pub fn set_output_attr(&self, name: &str, output: usize, value: AttrValue) -> Result<()> {
        self.edit_desc(Side::Output, output, |desc| desc.attrs.set(name, value))
    }

    /// What is declared of an input, completed from the output that feeds it.
    pub fn input_desc(&self, input: usize) -> Result<TensorDesc> {
        let fed = self.producer(input)?.map(|(node, output)| node.output_desc(output));
        let desc = self.completed(Side::Input, input, fed.transpose()?.unwrap_or_default())?;
        self.laid_out(Side::Input, input, desc)
    }

    /// What is declared of an output, completed by inference as far as that succeeds.
    pub fn output_desc(&self, output: usize) -> Result<TensorDesc> {
        let declared = self.declared(Side::Output, output)?;
        if self.read(|node| Ok(node.is_input() || node.is_constant()))? {
            return self.laid_out(Side::Output, output, declared.unwrap_or_default());
        }
        let outlet = self.id.output(output);
        let inferred = match self.graph.part {
            None => typed::infer(&self.graph.store, |types, graph| types.desc(graph, outlet)),
            Some(_) => typed::GraphInference::default().desc(&self.graph.ir(), outlet),
        };
        let unknown = TensorDesc::new(DataType::Undefined, Shape::AnyRank);
        let desc = self.completed(Side::Output, output, inferred.unwrap_or(unknown))?;
        self.laid_out(Side::Output, output, desc)
    }

    /// `desc` with the layout that reaches its port, unless it has one.
    fn laid_out(&self, side: Side, index: usize, desc: TensorDesc) -> Result<TensorDesc> {
        if self.declared(side, index)?.is_some_and(|own| own.format != Format::ND) {
            return Ok(desc);
        }
        let rank = desc.shape.extents().map(<[_]>::len);
        let format = typed::infer(&self.graph.store, |types, root| {
            let graph = self.graph.part_name().map_or(Some(root), |name| root.subgraphs.get(name));
            let graph = graph.filter(|graph| graph.node(self.id).is_some())?;
            Some(match side {
                Side::Input => types.layouts(root).of_input(graph, self.id.input(index), rank),
                Side::Output => types.layouts(root).of_output(graph, self.id.output(index), rank),
            })
        });
        let format = format.filter(|&format| format != Format::ND).unwrap_or(desc.format);
        Ok(desc.with_format(format))
    }

    /// Declares an input's type, shape and layout. Its attributes stay.
    pub fn update_input_desc(&self, input: usize, desc: TensorDesc) -> Result<()> {
        self.update_desc(Side::Input, input, desc)
    }

    /// Declares an output's type, shape and layout. Its attributes stay.
    pub fn update_output_desc(&self, output: usize, desc: TensorDesc) -> Result<()> {
        self.update_desc(Side::Output, output, desc)
    }

    fn update_desc(&self, side: Side, index: usize, mut new: TensorDesc) -> Result<()> {
        self.edit_desc(side, index, |desc| {
            let attrs = desc.attrs.iter().chain(new.attrs.iter());
            new.attrs = attrs.map(|(name, value)| (name.clone(), value.clone())).collect();
            *desc = new;
        })?;
        if let Some(updated) = &mut lock(&self.graph.store).updated_since_load {
            updated.insert((self.graph.part_name().cloned(), self.id, side, index));
        }
        Ok(())
    }

    fn edit_desc(
        &self,
        side: Side,
        index: usize,
        change: impl FnOnce(&mut TensorDesc),
    ) -> Result<()> {
        self.edit(|node| {
            let mut desc = port(node, side, index)?.desc.as_deref().cloned().unwrap_or_default();
            change(&mut desc);
            match (side, node.input_mut(index)) {
                (Side::Input, Some(input)) => *input.desc_mut() = desc,
                _ => declarations::declare_output(node, index, desc),
            }
            Ok(())
        })
    }

    fn declared(&self, side: Side, index: usize) -> Result<Option<TensorDesc>> {
        self.read(|node| Ok(port(node, side, index)?.desc.as_deref().cloned()))
    }

    fn completed(&self, side: Side, index: usize, found: TensorDesc) -> Result<TensorDesc> {
        let mut declared = self.declared(side, index)?;
        let key = (self.graph.part_name().cloned(), self.id, side, index);
        let store = lock(&self.graph.store);
        let from_file = store.updated_since_load.as_ref().is_some_and(|set| !set.contains(&key));
        if let Some(placeholder) = declared.as_mut().filter(|_| from_file) {
            if found.data_type != DataType::Undefined {
                placeholder.data_type = found.data_type;
            }
            if found.shape.extents().is_some() {
                placeholder.shape = Shape::Omitted;
            }
        }
        Ok(overlay(declared.as_ref(), found))
    }

    pub(super) fn require_port(&self, side: Side, index: usize) -> Result<()> {
        self.read(|node| port(node, side, index).map(drop))
    }

    pub(super) fn place(&self) -> Result<(&Graph, NodeId)> {
        self.read(|_| Ok((&self.graph, self.id)))
    }

    fn sibling(&self, id: NodeId) -> Self {
        Self::new(self.graph.handle(), id, self.born)
    }

    fn live<'a>(&self, store: &'a Store) -> Result<&'a ge_ir::Node> {
        let graph = store.part(self.graph.part.as_ref())?;
        let node = graph.node(self.id).filter(|_| self.born >= store.replaced_at);
        node.ok_or_else(|| misuse(format!("the node has been removed from graph {:?}", graph.name)))
    }

    fn read<T>(&self, look: impl FnOnce(&ge_ir::Node) -> Result<T>) -> Result<T> {
        look(self.live(&lock(&self.graph.store))?)
    }

    fn edit(&self, change: impl FnOnce(&mut ge_ir::Node) -> Result<()>) -> Result<()> {
        let mut store = lock(&self.graph.store);
        self.live(&store)?;
        change(match self.graph.part {
            None => store.graph.edit_node(self.id),
            Some(_) => &mut store.part_mut(self.graph.part.as_ref())?[self.id],
        })
    }

    fn identity(&self) -> impl Eq + Hash {
        (Arc::as_ptr(&self.graph.store), self.graph.part_name(), self.id)
    }
}

impl Clone for Node {
    fn clone(&self) -> Self {
        self.sibling(self.id)
    }
}

/// Handles are equal if they are to the same node of the same graph.
impl PartialEq for Node {
    fn eq(&self, other: &Self) -> bool {
        self.identity() == other.identity()
    }
}

impl Eq for Node {}

impl Hash for Node {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.identity().hash(state);
    }
}

impl fmt::Debug for Node {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.read(|node| Ok((node.name().clone(), node.op_type.clone()))) {
            Ok((name, op_type)) => write!(f, "Node({name:?}, {op_type})"),
            Err(_) => f.write_str("Node(removed)"),
        }
    }
}
