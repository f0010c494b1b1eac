//! `EsCGraphBuilder` and `EsCTensorHolder`.

use std::any::Any;
use std::cell::RefCell;
use std::rc::{Rc, Weak};

use ge::es::{
    GraphBuilder, InputSpec, InputType, Literal, Number, Operand, Site, TensorHolder, VariableSpec,
};
use ge::{DataType, Graph, Result, Source, Tensor};

use crate::attr::GeAttr;
use crate::error::{Status, created, invalid, or_null, status};
use crate::pointers::{CArray, Text, required};
use crate::tensor::{Desc, GeTensor, format};

pub struct BuilderHandle {
    pub inner: GraphBuilder,
    /// Whatever C holds a pointer to, for as long as the builder lives.
    lent: RefCell<Vec<Rc<dyn Any>>>,
}

pub type Handle<'a> = Option<&'a Rc<BuilderHandle>>;

pub struct Holder {
    builder: Weak<BuilderHandle>,
    /// Numbers are not a tensor until a node takes them.
    value: std::result::Result<TensorHolder, Literal>,
}

impl BuilderHandle {
    pub fn lend<T: 'static>(&self, value: T) -> Rc<T> {
        let value = Rc::new(value);
        self.lent.borrow_mut().push(value.clone());
        value
    }

    pub fn holder(self: &Rc<Self>, tensor: TensorHolder) -> *const Holder {
        Rc::as_ptr(&self.lend(Holder { builder: Rc::downgrade(self), value: Ok(tensor) }))
    }
}

impl Holder {
    pub fn builder(&self) -> Option<Rc<BuilderHandle>> {
        self.builder.upgrade()
    }

    pub fn operand(&self) -> Operand {
        self.value.clone().map_or_else(Operand::from, Operand::from)
    }
}

pub fn tensor_of<'a>(holder: Option<&'a Holder>, name: &str) -> Result<&'a TensorHolder> {
    let literal =
        |_| invalid(format!("`{name}` is a literal, which serves only as an operator's input"));
    required(holder, name)?.value.as_ref().map_err(literal)
}

thread_local! {
    static NEXT_NAME: RefCell<Option<String>> = const { RefCell::new(None) };
    static NEXT_SOURCE: RefCell<Option<Source>> = const { RefCell::new(None) };
}

/// Runs a call that adds a node. It uses up the name and line that were set for it, even if it fails.
pub fn adding<T: Default>(add: impl FnOnce(Option<&str>) -> Result<T>) -> T {
    or_null(|| {
        let added = add(NEXT_NAME.take().as_deref());
        NEXT_SOURCE.take();
        added
    })
}

fn add_source(
    builder: Handle,
    add: impl FnOnce(&GraphBuilder, Option<&str>) -> Result<TensorHolder>,
) -> *const Holder {
    adding(|name| {
        let builder = required(builder, "builder")?;
        Ok(builder.holder(add(&builder.inner, name)?))
    })
}

#[unsafe(no_mangle)]
extern "C" fn EsNameNextNode(name: Text) -> Status {
    status(|| name.get("name").map(|name| NEXT_NAME.set(Some(name.to_owned()))))
}

#[unsafe(no_mangle)]
extern "C" fn EsLocateNextNode(file: Text, line: u32) -> Status {
    status(|| {
        file.get("file").map(|file| NEXT_SOURCE.set(Some(Source { file: file.into(), line })))
    })
}

#[unsafe(no_mangle)]
#[allow(clippy::redundant_allocation, reason = "the box is the handle that C owns")]
extern "C" fn EsCreateGraphBuilder(name: Text) -> Option<Box<Rc<BuilderHandle>>> {
    created(|| {
        let locator = |_| Site { source: NEXT_SOURCE.with_borrow(Clone::clone), scope: None };
        let inner = GraphBuilder::with_locator(name.get("name")?, locator);
        Ok(Rc::new(BuilderHandle { inner, lent: RefCell::default() }))
    })
}

#[unsafe(no_mangle)]
#[allow(clippy::redundant_allocation, reason = "the box is the handle that C owns")]
extern "C" fn EsDestroyGraphBuilder(_builder: Option<Box<Rc<BuilderHandle>>>) {}

#[unsafe(no_mangle)]
extern "C" fn EsCreateGraphInput(
    builder: Handle,
    index: usize,
    name: Text,
    input_type: Text,
    desc: Option<&Desc>,
) -> *const Holder {
    add_source(builder, |builder, next_name| {
        let input_type = InputType::of_operator(input_type.optional("type")?.unwrap_or("Data"))?;
        let spec = desc.map(Desc::read).transpose()?.map(InputSpec::from).unwrap_or_default();
        let spec = name.optional("name")?.or(next_name).into_iter().fold(spec, InputSpec::name);
        builder.create_input(index, spec.input_type(input_type))
    })
}

#[unsafe(no_mangle)]
extern "C" fn EsCreateConst(builder: Handle, value: Option<&GeTensor>) -> *const Holder {
    add_source(builder, |builder, name| {
        builder.create_named_const(required(value, "value")?.usable()?, name)
    })
}

#[unsafe(no_mangle)]
extern "C" fn EsCreateScalarFloat(builder: Handle, value: f32) -> *const Holder {
    add_source(builder, |builder, name| builder.create_named_const(Tensor::scalar(value), name))
}

#[unsafe(no_mangle)]
extern "C" fn EsCreateScalarInt64(builder: Handle, value: i64) -> *const Holder {
    add_source(builder, |builder, name| builder.create_named_const(Tensor::scalar(value), name))
}

#[unsafe(no_mangle)]
extern "C" fn EsCreateVariable(
    builder: Handle,
    index: usize,
    name: Text,
    desc: Option<&Desc>,
    value: Option<&GeTensor>,
) -> *const Holder {
    add_source(builder, |builder, _| {
        let spec = desc.map(Desc::read).transpose()?.map(VariableSpec::from).unwrap_or_default();
        let spec =
            value.map(GeTensor::usable).transpose()?.into_iter().fold(spec, VariableSpec::value);
        builder.create_variable(index, name.get("name")?, spec)
    })
}

fn numbers_of(tensor: &Tensor) -> Option<Vec<Number>> {
    Some(match tensor.data_type() {
        DataType::Bool => tensor.bytes().iter().map(|&byte| Number::Bool(byte != 0)).collect(),
        DataType::UInt64 => {
            tensor.values::<u64>()?.iter().map(|&n| Number::Int(n.into())).collect()
        }
        float if float.is_float() => tensor.to_f64s()?.into_iter().map(Number::Float).collect(),
        _ => tensor.to_i64s()?.into_iter().map(|n| Number::Int(n.into())).collect(),
    })
}

#[unsafe(no_mangle)]
extern "C" fn GeCreateLiteral(builder: Handle, values: Option<&GeTensor>) -> *const Holder {
    or_null(|| {
        let (builder, values) =
            (required(builder, "builder")?, required(values, "values")?.usable()?);
        let numbers = numbers_of(&values).ok_or_else(|| invalid("a literal holds numbers"))?;
        let value = Err(Literal { shape: values.shape().to_vec(), numbers });
        Ok(Rc::as_ptr(&builder.lend(Holder { builder: Rc::downgrade(builder), value })))
    })
}

#[unsafe(no_mangle)]
extern "C" fn EsSetFormat(tensor: Option<&Holder>, number: i32) -> Status {
    status(|| tensor_of(tensor, "tensor")?.set_format(format(number)?).map(drop))
}

#[unsafe(no_mangle)]
extern "C" fn EsSetTensorDesc(tensor: Option<&Holder>, desc: Option<&Desc>) -> Status {
    status(|| {
        let (tensor, desc) = (tensor_of(tensor, "tensor")?, required(desc, "desc")?.read()?);
        tensor
            .set_shape(desc.shape)?
            .set_data_type(desc.data_type)?
            .set_format(desc.format)
            .map(drop)
    })
}

#[unsafe(no_mangle)]
extern "C" fn EsSetNodeAttr(tensor: Option<&Holder>, attr: Option<&GeAttr>) -> Status {
    status(|| {
        let (tensor, attr) = (tensor_of(tensor, "tensor")?, required(attr, "attr")?);
        tensor.builder().set_node_attr(tensor, attr.name()?, attr.value()?)
    })
}

#[unsafe(no_mangle)]
extern "C" fn EsSetGraphAttr(builder: Handle, attr: Option<&GeAttr>) -> Status {
    status(|| {
        let (builder, attr) = (required(builder, "builder")?, required(attr, "attr")?);
        builder.inner.set_graph_attr(attr.name()?, attr.value()?)
    })
}

#[unsafe(no_mangle)]
extern "C" fn EsAddControlEdge(
    target: Option<&Holder>,
    sources: CArray<Option<&Holder>>,
    count: usize,
) -> Status {
    status(|| {
        let target = tensor_of(target, "target")?;
        let sources =
            sources.get(count, "sources")?.iter().map(|&source| tensor_of(source, "sources"));
        target.builder().add_control_dependency(target, sources.collect::<Result<Vec<_>>>()?)
    })
}

#[unsafe(no_mangle)]
extern "C" fn EsSetGraphOutput(tensor: Option<&Holder>, index: usize) -> Status {
    status(|| {
        tensor_of(tensor, "tensor")
            .and_then(|tensor| tensor.builder().set_graph_output(tensor, index))
    })
}

#[unsafe(no_mangle)]
extern "C" fn EsBuildGraphAndReset(builder: Handle) -> Option<Box<Graph>> {
    created(|| required(builder, "builder")?.inner.build_and_reset())
}
