//! The nodes that a graph starts from: inputs, constants and variables.

use std::sync::Arc;

use ge_ir::limits::{MAX_PORTS, MAX_RANK};
use ge_ir::{
    DataType, Element, Extent, Format, Node, NodeId, OpDef, Shape, SmolStr, Tensor, TensorDesc,
    element_count, format_smolstr,
};

use super::draft::Draft;
use super::{GraphBuilder, Site, TensorHolder};
use crate::operators::builtin;
use crate::{Result, invalid};

/// The operator behind a graph input.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum InputType {
    /// An ordinary input, whose feed never changes.
    #[default]
    Data,
    /// An input whose feed in-place operators overwrite.
    RefData,
    /// Behaves as `Data`: no image preprocessing is applied.
    AippData,
    /// Behaves as `Data`.
    AnyData,
}

#[doc(hidden)]
impl InputType {
    pub fn of_operator(op_type: &str) -> Result<Self> {
        let all = [Self::Data, Self::RefData, Self::AippData, Self::AnyData];
        all.into_iter().find(|kind| format!("{kind:?}") == op_type).ok_or_else(|| {
            invalid(format!("an input is a Data, RefData, AippData or AnyData, not {op_type:?}"))
        })
    }
}

/// Describes a graph input. By default it is float32 and takes a feed of any shape.
#[derive(Clone, Debug)]
#[must_use]
pub struct InputSpec {
    name: Option<SmolStr>,
    input_type: InputType,
    desc: TensorDesc,
}

impl Default for InputSpec {
    fn default() -> Self {
        TensorDesc::new(DataType::Float32, Shape::Omitted).into()
    }
}

impl From<TensorDesc> for InputSpec {
    fn from(desc: TensorDesc) -> Self {
        Self { name: None, input_type: InputType::Data, desc }
    }
}

impl InputSpec {
    /// The default input, with a name.
    pub fn named(name: &str) -> Self {
        Self::default().name(name)
    }

    /// Names the input, which is otherwise `input_<index>`.
    pub fn name(self, name: &str) -> Self {
        Self { name: Some(name.into()), ..self }
    }

    /// Chooses the operator.
    pub fn input_type(self, input_type: InputType) -> Self {
        Self { input_type, ..self }
    }

    /// Sets the type of the elements.
    pub fn data_type(mut self, data_type: DataType) -> Self {
        self.desc.data_type = data_type;
        self
    }

    /// Sets the layout.
    pub fn format(mut self, format: Format) -> Self {
        self.desc.format = format;
        self
    }

    /// Sets the dimensions: each is a size, -1 for any size, or a name that stands for one size.
    pub fn shape(mut self, extents: impl IntoIterator<Item: Into<Extent>>) -> Self {
        self.desc.shape = Shape::Ranked(extents.into_iter().map(Into::into).collect());
        self
    }
}

/// What is declared of a variable. Whatever is not, it takes from its first `Assign`.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct VariableSpec {
    value: Option<Tensor>,
    desc: TensorDesc,
}

impl From<TensorDesc> for VariableSpec {
    fn from(desc: TensorDesc) -> Self {
        Self { value: None, desc }
    }
}

impl From<Tensor> for VariableSpec {
    fn from(value: Tensor) -> Self {
        Self::default().value(value)
    }
}

impl VariableSpec {
    /// Sets the value that the variable has until it is first written.
    pub fn value(self, value: Tensor) -> Self {
        Self { value: Some(value), ..self }
    }

    /// The descriptor, completed from the value, which must fit it.
    fn desc(&self) -> Result<TensorDesc> {
        require_within_limits(&self.desc.shape)?;
        let Some(value) = &self.value else { return Ok(self.desc.clone()) };
        let desc = crate::typed::overlay(Some(&self.desc), value.desc());
        if desc.data_type != value.data_type() || !desc.shape.allows(value.shape()) {
            let found = value.desc();
            return Err(invalid(format!(
                "the variable is declared {desc}, but its value is {found}"
            )));
        }
        Ok(desc)
    }
}

pub(super) fn require_within_limits(shape: &Shape) -> Result<()> {
    let extents = shape.extents().unwrap_or_default();
    if extents.len() > MAX_RANK {
        return Err(invalid(format!("the rank is {}, and the limit is {MAX_RANK}", extents.len())));
    }
    element_count(&extents.iter().filter_map(Extent::fixed).collect::<Vec<_>>())?;
    Ok(())
}

/// A node whose one output, and unconnected input if it has one, are described by `desc`.
pub(super) fn source_node(name: SmolStr, def: &Arc<OpDef>, desc: TensorDesc) -> Node {
    let mut node = Node::from_def(name, def, &[], &[]);
    if let Some(input) = node.input_mut(0) {
        *input.desc_mut() = desc.clone();
    }
    if let Some(output) = node.output_mut(0) {
        *output.desc_mut() = desc;
    }
    node
}

impl Draft {
    pub(super) fn insert_const(
        &mut self,
        value: Tensor,
        name: Option<SmolStr>,
        site: &Site,
    ) -> Result<NodeId> {
        let mut node = source_node(self.name(name, "Const", site), builtin("Const")?, value.desc());
        node.attrs.set("value", value);
        self.insert(node, site)
    }

    fn insert_input(&mut self, index: usize, spec: InputSpec, site: &Site) -> Result<NodeId> {
        require_within_limits(&spec.desc.shape)?;
        if let Some(&taken) = self.inputs.get(&index) {
            let name = self.graph[taken].name();
            return Err(invalid(format!("input index {index} is already taken by {name:?}")));
        }
        let def = builtin(match spec.input_type {
            InputType::Data | InputType::AnyData => "Data",
            InputType::RefData => "RefData",
            InputType::AippData => "AippData",
        })?;
        let name = site.qualify(spec.name.unwrap_or_else(|| format_smolstr!("input_{index}")));
        let mut node = source_node(name, def, spec.desc);
        if spec.input_type == InputType::AnyData {
            (node.op_type, node.def) = ("AnyData".into(), None);
        }
        node.attrs.set("index", index_attr(index)?);
        self.insert(node, site)
    }
}

fn index_attr(index: usize) -> Result<i64> {
    i64::try_from(index).map_err(|_| invalid(format!("index {index} is out of range")))
}

impl GraphBuilder {
    /// Adds the input at position `index`. By the time of building, indices must run from 0 without a gap.
    #[track_caller]
    pub fn create_input(&self, index: usize, spec: impl Into<InputSpec>) -> Result<TensorHolder> {
        let site = self.site();
        let id = self.transact(|draft| draft.insert_input(index, spec.into(), &site))?;
        self.draft().inputs.insert(index, id);
        Ok(TensorHolder::new(self, id.output(0)))
    }

    /// Adds `count` default inputs, from position `first` on.
    #[track_caller]
    pub fn create_inputs(&self, count: usize, first: usize) -> Result<Vec<TensorHolder>> {
        if !(1..=MAX_PORTS).contains(&count) {
            let rule = format!("the number of inputs must be from 1 to {MAX_PORTS}");
            return Err(invalid(format!("{rule}, got {count}")));
        }
        index_attr(first)?;
        let (site, mut ids) = (self.site(), Vec::new());
        self.transact(|draft| {
            for index in first..first + count {
                ids.push(draft.insert_input(index, InputSpec::default(), &site)?);
            }
            Ok(ids[0])
        })?;
        self.draft().inputs.extend((first..).zip(ids.iter().copied()));
        Ok(ids.iter().map(|id| TensorHolder::new(self, id.output(0))).collect())
    }

    /// Adds a constant.
    #[track_caller]
    pub fn create_const(&self, value: Tensor) -> Result<TensorHolder> {
        self.create_named_const(value, None)
    }

    /// Adds a constant, under `name` if there is one.
    #[track_caller]
    pub fn create_named_const(&self, value: Tensor, name: Option<&str>) -> Result<TensorHolder> {
        let site = self.site();
        let id = self.transact(|draft| draft.insert_const(value, name.map(Into::into), &site))?;
        Ok(TensorHolder::new(self, id.output(0)))
    }

    /// Adds a constant of rank 0, with the type of `value`.
    #[track_caller]
    pub fn create_scalar(&self, value: impl Element) -> Result<TensorHolder> {
        self.create_const(Tensor::scalar(value))
    }

    /// Adds a constant of rank 1, with the type of `values`.
    #[track_caller]
    pub fn create_vector(&self, values: &[impl Element]) -> Result<TensorHolder> {
        self.create_const(Tensor::vector(values.to_vec()))
    }

    /// Adds a variable. A session finds it by `name`, so it lasts across runs and graphs.
    #[track_caller]
    pub fn create_variable(
        &self,
        index: usize,
        name: &str,
        spec: impl Into<VariableSpec>,
    ) -> Result<TensorHolder> {
        let (site, spec) = (self.site(), spec.into());
        let mut node = source_node(site.qualify(name.into()), builtin("Variable")?, spec.desc()?);
        node.attrs.set("index", index_attr(index)?);
        if let Some(value) = spec.value {
            node.attrs.set("value", value);
        }
        let id = self.transact(|draft| draft.insert(node, &site))?;
        Ok(TensorHolder::new(self, id.output(0)))
    }
}
