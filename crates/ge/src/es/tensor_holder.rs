//! A tensor of a graph that is being built.

use std::fmt;

use ge_ir::{DataType, Format, Outlet, Shape, TensorDesc};

use super::GraphBuilder;
use super::sources::require_within_limits;
use crate::Result;
use crate::typed::overlay;

/// One output of one node. It keeps its builder alive.
///
/// `+`, `-`, `*`, `/`, `&`, `|`, `^`, `<<`, `>>` and `!` each add one node and return a [`Result`].
/// Either side may be a number, which takes the tensor's type.
///
/// ```
/// use ge::DataType;
/// use ge::es::{GraphBuilder, InputSpec};
///
/// let builder = GraphBuilder::new("g");
/// let x = builder.create_input(0, InputSpec::named("x").data_type(DataType::Float16))?;
/// let y = (1.0 - (&x * 2.0)?)?;
/// assert_eq!(y.data_type()?, DataType::Float16);
/// # Ok::<(), ge::Error>(())
/// ```
#[derive(Clone, PartialEq, Eq)]
pub struct TensorHolder {
    builder: GraphBuilder,
    outlet: Outlet,
}

impl TensorHolder {
    pub(super) fn new(builder: &GraphBuilder, outlet: Outlet) -> Self {
        Self { builder: builder.clone(), outlet }
    }

    pub(super) fn outlet(&self) -> Outlet {
        self.outlet
    }

    /// The builder that made this tensor.
    pub fn builder(&self) -> &GraphBuilder {
        &self.builder
    }

    /// The name of the node that produces it.
    pub fn name(&self) -> String {
        self.builder.draft().graph[self.outlet.node].name().to_string()
    }

    /// Which of that node's outputs it is.
    pub fn port(&self) -> usize {
        self.outlet.port as usize
    }

    /// What is declared or can be inferred. It fails if the node, or one before it, is at fault.
    pub fn desc(&self) -> Result<TensorDesc> {
        self.known().inspect(|desc| self.builder.note_shown(&desc.shape))
    }

    pub(super) fn known(&self) -> Result<TensorDesc> {
        let declared = {
            let draft = self.builder.draft();
            draft.graph.check_outlet(self.outlet)?;
            let node = &draft.graph[self.outlet.node];
            match node.outputs()[self.port()].desc.clone() {
                Some(desc) if node.is_input() || node.is_constant() => return Ok(*desc),
                declared => declared,
            }
        };
        let inferred = self.builder.infer(|inference, graph| inference.desc(graph, self.outlet))?;
        Ok(overlay(declared.as_deref(), inferred))
    }

    /// The shape of [`desc`](Self::desc).
    pub fn shape(&self) -> Result<Shape> {
        Ok(self.desc()?.shape)
    }

    /// The type of [`desc`](Self::desc), which is `Undefined` if it cannot be told.
    pub fn data_type(&self) -> Result<DataType> {
        Ok(self.known()?.data_type)
    }

    /// Declares the type. This converts nothing: `Cast` does.
    pub fn set_data_type(&self, data_type: DataType) -> Result<&Self> {
        self.declare(|desc| desc.data_type = data_type)
    }

    /// Declares the layout, which convolution and pooling read.
    pub fn set_format(&self, format: Format) -> Result<&Self> {
        self.declare(|desc| desc.format = format)
    }

    /// Declares the shape. A constant with that many elements takes it on.
    pub fn set_shape(&self, shape: Shape) -> Result<&Self> {
        require_within_limits(&shape)?;
        self.declare(|desc| desc.shape = shape)
    }

    fn declare(&self, change: impl FnOnce(&mut TensorDesc)) -> Result<&Self> {
        let mut draft = self.builder.open()?;
        draft.graph.check_outlet(self.outlet)?;
        let node = draft.graph.edit_node(self.outlet.node);
        let mut desc = node.outputs()[self.port()].desc.as_deref().cloned().unwrap_or_default();
        change(&mut desc);
        crate::graph::declare_output(node, self.port(), desc);
        Ok(self)
    }
}

impl fmt::Debug for TensorHolder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = format!("{}:{}", self.name(), self.port());
        match self.known() {
            Ok(desc) => write!(f, "TensorHolder({name:?}, {desc})"),
            Err(_) => write!(f, "TensorHolder({name:?})"),
        }
    }
}
