//! One ONNX node, as the rule that converts it sees it.

use std::cell::Cell;
use std::ops::Deref;

use ge_ir::{
    AttrType, AttrValue, Attrs, Code, DataType, Diagnostic, Outlet, PortKind, Result, Tensor,
};

use super::builder::{Emitter, prototype};
use super::ops::ImportRule;
use super::value::{Arg, OnnxValue};
use super::walk::{Importer, Namespace};
use super::{malformed, unsupported};
use crate::onnx::proto::{AttributeProto, GraphProto, NodeProto, attribute_kind as kind};
use crate::onnx::types::data_type;

/// An attribute under the name that its node gives it, which a function's caller may not share.
#[derive(Clone)]
pub struct Attribute<'a> {
    pub name: &'a str,
    pub proto: &'a AttributeProto,
    /// An attribute that no rule reads is refused, so that no mode is silently ignored.
    pub read: Cell<bool>,
}

pub struct OnnxNode<'a> {
    pub importer: &'a Importer<'a>,
    pub scope: &'a Namespace<'a>,
    pub node: &'a NodeProto,
    /// The version of the standard operators; 0 in a model that imports none.
    pub opset: i64,
    pub inputs: Vec<Option<OnnxValue>>,
    pub attributes: Vec<Attribute<'a>>,
    /// One more than the last input that the rule has asked for.
    pub inputs_read: Cell<usize>,
}

impl Deref for OnnxNode<'_> {
    type Target = Emitter;

    fn deref(&self) -> &Emitter {
        &self.importer.builder
    }
}

pub fn bad_attribute(message: impl Into<String>) -> Diagnostic {
    Diagnostic::new(Code::BadAttribute, message)
}

/// Reads an attribute of one kind.
pub trait FromAttribute<'a>: Sized {
    const KIND: i32;
    const DESCRIPTION: &'static str;
    fn read(proto: &'a AttributeProto) -> Option<Self>;
}

macro_rules! attribute_types {
    ($($rust:ty, $kind:ident, $description:literal, |$proto:ident| $read:expr;)*) => {$(
        impl<'a> FromAttribute<'a> for $rust {
            const KIND: i32 = kind::$kind;
            const DESCRIPTION: &'static str = $description;
            fn read($proto: &'a AttributeProto) -> Option<Self> { $read }
        }
    )*};
}

attribute_types! {
    i64, INT, "an integer", |a| Some(a.i.unwrap_or_default());
    bool, INT, "an integer", |a| Some(a.i.unwrap_or_default() != 0);
    f32, FLOAT, "a float", |a| Some(a.f.unwrap_or_default());
    &'a str, STRING, "text", |a| str::from_utf8(a.s.as_deref().unwrap_or_default()).ok();
    Vec<i64>, INTS, "a list of integers", |a| Some(a.ints.clone());
    Vec<f32>, FLOATS, "a list of floats", |a| Some(a.floats.clone());
    Vec<String>, STRINGS, "a list of texts", |a| {
        a.strings.iter().map(|text| String::from_utf8(text.to_vec()).ok()).collect()
    };
    &'a GraphProto, GRAPH, "a graph", |a| a.g.as_deref();
}

impl<'a> OnnxNode<'a> {
    pub fn optional_value(&self, i: usize) -> Option<&OnnxValue> {
        self.inputs_read.set(self.inputs_read.get().max(i + 1));
        self.inputs.get(i)?.as_ref()
    }

    pub fn value(&self, i: usize) -> Result<&OnnxValue> {
        let missing = || Diagnostic::new(Code::MissingInput, format!("input {i} is missing"));
        self.optional_value(i).ok_or_else(missing)
    }

    pub fn input(&self, i: usize) -> Result<Outlet> {
        self.outlet(self.value(i)?)
    }

    pub fn optional(&self, i: usize) -> Result<Option<Outlet>> {
        self.optional_value(i).map(|value| self.outlet(value)).transpose()
    }

    /// The inputs from `first` on, none of which may be absent.
    pub fn inputs_from(&self, first: usize) -> Result<Vec<Outlet>> {
        (first..self.inputs.len()).map(|i| self.input(i)).collect()
    }

    /// All the inputs, of which there must be at least one.
    pub fn variadic(&self) -> Result<Vec<Outlet>> {
        self.value(0).and_then(|_| self.inputs_from(0))
    }

    /// The value of an input that is an initializer or a `Constant`. If a run could have fed another,
    /// it no longer can.
    pub fn constant(&self, i: usize) -> Option<&Tensor> {
        let OnnxValue::Defaulted(input) = self.optional_value(i)? else { return self.settled(i) };
        input.is_relied_on.set(true);
        Some(&input.tensor)
    }

    /// The value of an input that no run can change.
    pub fn settled(&self, i: usize) -> Option<&Tensor> {
        match self.optional_value(i)? {
            OnnxValue::Constant(constant) => Some(&constant.tensor),
            _ => None,
        }
    }

    pub fn constant_ints(&self, i: usize) -> Option<Vec<i64>> {
        self.settled(i)?.to_i64s()
    }

    pub fn constant_int(&self, i: usize) -> Option<i64> {
        self.settled(i).filter(|tensor| tensor.len() == 1)?.to_i64s()?.pop()
    }

    /// A list that was the attribute `name` before it became input `i`.
    pub fn list_operand(&self, name: &str, i: usize) -> Result<Option<Outlet>> {
        match self.attr::<Vec<i64>>(name)? {
            Some(values) => self.ints(&values).map(Some),
            None => self.optional(i),
        }
    }

    pub fn wants_output(&self, i: usize) -> bool {
        self.node.output.get(i).is_some_and(|name| !name.is_empty())
    }

    pub fn raw_attr(&self, name: &str) -> Option<&'a AttributeProto> {
        let attribute = self.attributes.iter().find(|attribute| attribute.name == name)?;
        attribute.read.set(true);
        Some(attribute.proto)
    }

    /// Accepts attributes that cannot change the result.
    pub fn ignore(&self, names: &[&str]) {
        for name in names {
            self.raw_attr(name);
        }
    }

    pub fn attr<T: FromAttribute<'a>>(&self, name: &str) -> Result<Option<T>> {
        let Some(proto) = self.raw_attr(name) else { return Ok(None) };
        let wrong = || bad_attribute(format!("the attribute `{name}` must be {}", T::DESCRIPTION));
        T::read(proto).filter(|_| proto.kind == T::KIND).map(Some).ok_or_else(wrong)
    }

    pub fn attr_or<T: FromAttribute<'a>>(&self, name: &str, default: T) -> Result<T> {
        Ok(self.attr(name)?.unwrap_or(default))
    }

    pub fn required<T: FromAttribute<'a>>(&self, name: &str) -> Result<T> {
        self.attr(name)?.ok_or_else(|| bad_attribute(format!("the attribute `{name}` is missing")))
    }

    /// A text attribute that must be one of `choices`. The first is the default.
    pub fn choice(&self, name: &str, choices: &[&'a str]) -> Result<&'a str> {
        let chosen = self.attr_or(name, choices[0])?;
        if !choices.contains(&chosen) {
            return Err(unsupported(format!(
                "`{name}` must be one of {choices:?}, got {chosen:?}"
            )));
        }
        Ok(chosen)
    }

    /// An attribute that holds an element type's number, where 0 means none.
    pub fn type_attr(&self, name: &str) -> Result<Option<DataType>> {
        self.attr::<i64>(name)?.filter(|&number| number != 0).map(data_type).transpose()
    }

    pub fn tensor_attr(&self, name: &str) -> Result<Option<Tensor>> {
        let Some(proto) = self.raw_attr(name) else { return Ok(None) };
        match (&proto.t, &proto.sparse_tensor) {
            (Some(dense), _) => self.importer.tensors.dense(dense).map(Some),
            (_, Some(sparse)) => self.importer.tensors.sparse(sparse).map(Some),
            _ => Err(bad_attribute(format!("the attribute `{name}` must be a tensor"))),
        }
    }

    /// Adds an operator that has this node's inputs, outputs and attributes, under the same names.
    pub fn forward(&self, op_type: &str) -> Result<Vec<Outlet>> {
        let ports = prototype(op_type)?.inputs.iter().enumerate();
        let args = ports.map(|(i, port)| match port.kind {
            PortKind::Required => self.input(i).map(Arg::from),
            _ => self.optional(i).map(Arg::from),
        });
        self.forward_with(op_type, args.collect::<Result<_>>()?, Vec::new())
    }

    /// As [`forward`](Self::forward), with other inputs, and with some attributes given.
    pub fn forward_with(
        &self,
        op_type: &str,
        args: Vec<Arg>,
        given: Vec<(&str, AttrValue)>,
    ) -> Result<Vec<Outlet>> {
        let def = prototype(op_type)?;
        let mut attrs: Attrs = given.into_iter().collect();
        for attr in &def.attrs {
            if attrs.contains(&attr.name) {
                continue;
            }
            let name = attr.name.as_str();
            let value = match attr.attr_type {
                AttrType::Int => self.attr::<i64>(name)?.map(AttrValue::from),
                AttrType::Bool => self.attr::<bool>(name)?.map(AttrValue::from),
                AttrType::Float => self.attr::<f32>(name)?.map(AttrValue::from),
                AttrType::String => self.attr::<&str>(name)?.map(AttrValue::from),
                AttrType::Type => self.type_attr(name)?.map(AttrValue::from),
                AttrType::ListInt => self.attr::<Vec<i64>>(name)?.map(AttrValue::from),
                AttrType::ListFloat => self.attr::<Vec<f32>>(name)?.map(AttrValue::from),
                AttrType::ListString => self.attr::<Vec<String>>(name)?.map(AttrValue::from),
                _ => None,
            };
            match value {
                Some(value) => attrs.set(name, value),
                None if attr.required => {
                    return Err(bad_attribute(format!("the attribute `{name}` is missing")));
                }
                None => {}
            }
        }
        let id = self.emit_dynamic(op_type, args, attrs, 0)?;
        Ok((0..def.outputs.len()).map(|port| id.output(port)).collect())
    }

    /// What the standard operator gives on other inputs, with those of this node's attributes that
    /// it knows.
    pub fn as_standard(
        &self,
        op_type: &str,
        inputs: Vec<Option<OnnxValue>>,
    ) -> Result<Vec<Outlet>> {
        let (attributes, opset) = (self.attributes.clone(), self.opset.max(7));
        let node = OnnxNode { inputs, attributes, opset, inputs_read: Cell::new(0), ..*self };
        let outputs = match super::ops::rule("", op_type) {
            Some(ImportRule::Same(own)) => node.forward(own)?,
            Some(ImportRule::One(convert)) => vec![convert(&node)?],
            Some(ImportRule::Many(convert)) => convert(&node)?,
            _ => return Err(unsupported(format!("{op_type} cannot be part of this operator"))),
        };
        self.attributes
            .iter()
            .zip(&node.attributes)
            .for_each(|(own, theirs)| own.read.set(theirs.read.get()));
        Ok(outputs)
    }

    /// The first result of [`as_standard`](Self::as_standard), on tensors.
    pub fn standard_of(&self, op_type: &str, inputs: &[Outlet]) -> Result<Outlet> {
        Ok(self.as_standard(op_type, inputs.iter().map(|&x| Some(self.computed(x))).collect())?[0])
    }

    /// Imports the nodes of a subgraph attribute into the open graph, and returns its results.
    pub fn inline(
        &self,
        graph: &'a GraphProto,
        arguments: Vec<OnnxValue>,
    ) -> Result<Vec<OnnxValue>> {
        if graph.input.len() != arguments.len() {
            let (name, has, given) = (&graph.name, graph.input.len(), arguments.len());
            return Err(malformed(format!("subgraph {name:?} has {has} inputs, and gets {given}")));
        }
        let mut scope = self.scope.nested()?;
        for (input, argument) in graph.input.iter().zip(arguments) {
            scope.define(&input.name, argument)?;
        }
        self.importer.define_initializers(graph, &mut scope)?;
        self.importer.walk_graph(graph, &mut scope)
    }

    /// Fails if the node has an attribute or an input that its rule did not look at.
    pub fn check_all_read(&self) -> Result<()> {
        if let Some(attribute) = self.attributes.iter().find(|attribute| !attribute.read.get()) {
            return Err(unsupported(format!("the attribute {:?} is not known", attribute.name)));
        }
        let read = self.inputs_read.get();
        if self.inputs.iter().skip(read).any(Option::is_some) {
            return Err(malformed(format!(
                "it has {} inputs, and takes {read}",
                self.inputs.len()
            )));
        }
        Ok(())
    }
}
