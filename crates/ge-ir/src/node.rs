//! Nodes and their ports.

use std::fmt;
use std::ops::{Deref, DerefMut};
use std::sync::Arc;

use bytes::Bytes;
use smallvec::SmallVec;
use smol_str::{SmolStr, format_smolstr};

use crate::{AttrValue, Attrs, Format, OpDef, PortKind, Source, TensorDesc};

/// A node's place in its graph. Ids rise in creation order and are never reused.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct NodeId(pub(crate) u32);

impl NodeId {
    pub fn from_index(index: usize) -> Self {
        Self(index as u32)
    }

    pub fn index(self) -> usize {
        self.0 as usize
    }

    pub fn output(self, port: usize) -> Outlet {
        Outlet { node: self, port: port as u32 }
    }

    pub fn input(self, port: usize) -> Inlet {
        Inlet { node: self, port: port as u32 }
    }
}

impl fmt::Debug for NodeId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "n{}", self.0)
    }
}

/// One output of a node: a tensor.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Outlet {
    pub node: NodeId,
    pub port: u32,
}

/// One input of a node.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Inlet {
    pub node: NodeId,
    pub port: u32,
}

/// What inputs and outputs have in common.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Port {
    /// The prototype's name for the port; empty where a file gave none.
    pub name: SmolStr,
    /// The position within a dynamic port.
    pub member: Option<u32>,
    /// What the user or a file declared. Inferred types are kept elsewhere.
    pub desc: Option<Box<TensorDesc>>,
}

impl Port {
    pub fn new(name: impl Into<SmolStr>) -> Self {
        Self { name: name.into(), member: None, desc: None }
    }

    pub fn member_of(name: impl Into<SmolStr>, member: usize) -> Self {
        Self { member: Some(member as u32), ..Self::new(name) }
    }

    #[must_use]
    pub fn with_desc(self, desc: TensorDesc) -> Self {
        Self { desc: Some(Box::new(desc)), ..self }
    }

    /// The name in files and messages, such as `x0` for the first member of `x`.
    pub fn full_name(&self) -> SmolStr {
        self.member
            .map_or_else(|| self.name.clone(), |member| format_smolstr!("{}{member}", self.name))
    }

    /// The declared descriptor, made blank if there is none.
    pub fn desc_mut(&mut self) -> &mut TensorDesc {
        self.desc.get_or_insert_default()
    }

    pub fn format(&self) -> Format {
        self.desc.as_ref().map_or(Format::ND, |desc| desc.format)
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct InputPort {
    port: Port,
    pub(crate) source: Option<Outlet>,
}

impl InputPort {
    /// The tensor that feeds this input; none for an absent optional input.
    pub fn source(&self) -> Option<Outlet> {
        self.source
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct OutputPort {
    port: Port,
    pub(crate) consumers: SmallVec<[Inlet; 2]>,
}

impl OutputPort {
    pub fn consumers(&self) -> &[Inlet] {
        &self.consumers
    }
}

macro_rules! deref_to_port {
    ($($side:ty),*) => {$(
        impl Deref for $side {
            type Target = Port;
            fn deref(&self) -> &Port { &self.port }
        }
        impl DerefMut for $side {
            fn deref_mut(&mut self) -> &mut Port { &mut self.port }
        }
    )*};
}
deref_to_port!(InputPort, OutputPort);

/// One operator in a graph. Its name and edges change only through the [`Graph`](crate::Graph).
#[derive(Clone, Debug, Default)]
pub struct Node {
    pub(crate) name: SmolStr,
    pub op_type: SmolStr,
    /// The prototype that the node was built from, if one is known.
    pub def: Option<Arc<OpDef>>,
    pub attrs: Attrs,
    /// Names of subgraphs in the prototype's order. The outermost graph holds them all.
    pub subgraphs: Vec<SmolStr>,
    pub source: Option<Source>,
    /// Encoded fields of a loaded file that have no meaning here, kept so that saving loses nothing.
    pub foreign_fields: Option<Box<Bytes>>,
    pub(crate) inputs: SmallVec<[InputPort; 2]>,
    pub(crate) outputs: SmallVec<[OutputPort; 1]>,
    pub(crate) control_inputs: SmallVec<[NodeId; 4]>,
    pub(crate) control_outputs: SmallVec<[NodeId; 4]>,
}

impl Node {
    /// A node with no ports yet.
    pub fn new(name: impl Into<SmolStr>, op_type: impl Into<SmolStr>) -> Self {
        Self { name: name.into(), op_type: op_type.into(), ..Self::default() }
    }

    /// A node with a prototype's ports. `inputs` gives the tensors of each input in turn: one, none for
    /// an absent one, or the members of a dynamic one. `members` sizes each dynamic output.
    pub fn from_def(
        name: impl Into<SmolStr>,
        def: &Arc<OpDef>,
        inputs: &[&[Outlet]],
        members: &[usize],
    ) -> Self {
        let mut node = Self { def: Some(def.clone()), ..Self::new(name, def.op_type.clone()) };
        for (i, port) in def.inputs.iter().enumerate() {
            let sources = inputs.get(i).copied().unwrap_or_default();
            if port.kind == PortKind::Dynamic {
                for (member, &source) in sources.iter().enumerate() {
                    node.push_input(Port::member_of(port.name.clone(), member), Some(source));
                }
            } else {
                node.push_input(Port::new(port.name.clone()), sources.first().copied());
            }
        }
        let mut members = members.iter().copied();
        for port in &def.outputs {
            if port.kind == PortKind::Dynamic {
                for member in 0..members.next().unwrap_or(0) {
                    node.push_output(Port::member_of(port.name.clone(), member));
                }
            } else {
                node.push_output(Port::new(port.name.clone()));
            }
        }
        node
    }

    /// Adds an input. Give a `source` only before the node joins a graph; afterwards use `Graph::connect`.
    pub fn push_input(&mut self, port: Port, source: Option<Outlet>) {
        self.inputs.push(InputPort { port, source });
    }

    pub fn push_output(&mut self, port: Port) {
        self.outputs.push(OutputPort { port, consumers: SmallVec::new() });
    }

    pub fn name(&self) -> &SmolStr {
        &self.name
    }

    pub fn inputs(&self) -> &[InputPort] {
        &self.inputs
    }

    pub fn outputs(&self) -> &[OutputPort] {
        &self.outputs
    }

    pub fn input_mut(&mut self, index: usize) -> Option<&mut Port> {
        self.inputs.get_mut(index).map(DerefMut::deref_mut)
    }

    pub fn output_mut(&mut self, index: usize) -> Option<&mut Port> {
        self.outputs.get_mut(index).map(DerefMut::deref_mut)
    }

    pub fn control_inputs(&self) -> &[NodeId] {
        &self.control_inputs
    }

    pub fn control_outputs(&self) -> &[NodeId] {
        &self.control_outputs
    }

    /// The nodes that must come first: producers of data, then sources of control edges.
    pub fn predecessors(&self) -> impl DoubleEndedIterator<Item = NodeId> {
        let producers = self.inputs.iter().filter_map(|input| Some(input.source?.node));
        producers.chain(self.control_inputs.iter().copied())
    }

    /// An attribute as set or, failing that, its prototype's default.
    pub fn attr(&self, name: &str) -> Option<&AttrValue> {
        self.attrs.get(name).or_else(|| self.def.as_ref()?.attr(name)?.default.as_ref())
    }

    /// Whether a run feeds this node.
    pub fn is_input(&self) -> bool {
        matches!(self.op_type.as_str(), "Data" | "RefData" | "AippData" | "AnyData")
    }

    pub fn is_constant(&self) -> bool {
        matches!(self.op_type.as_str(), "Const" | "Constant" | "FileConstant")
    }

    pub fn is_variable(&self) -> bool {
        matches!(self.op_type.as_str(), "Variable" | "VariableV2")
    }
}
