//! Visits the nodes of graphs and functions, and keeps track of what each name stands for.

use std::cell::Cell;

use ge_ir::limits::MAX_NESTING;
use ge_ir::{Code, Origin, Result};
use rustc_hash::FxHashMap;

use super::builder::Emitter;
use super::call::{Attribute, OnnxNode};
use super::ops::{self, ImportRule};
use super::survey::{self, Functions};
use super::tensors::TensorReader;
use super::value::OnnxValue;
use super::{about, malformed, order, unsupported};
use crate::onnx::proto::{AttributeProto, FunctionProto, GraphProto, NodeProto};

pub struct Importer<'m> {
    pub builder: Emitter,
    pub tensors: TensorReader<'m>,
    pub functions: Functions<'m>,
}

/// The names of one graph or function.
pub struct Namespace<'a> {
    values: FxHashMap<&'a str, OnnxValue>,
    /// The scope around a subgraph. A function sees nothing of its caller.
    outer: Option<&'a Namespace<'a>>,
    /// The attributes of the function that this scope is in.
    arguments: &'a [Attribute<'a>],
    opset: Option<i64>,
    nesting: usize,
}

impl<'a> Namespace<'a> {
    pub fn outermost(opset: Option<i64>) -> Self {
        Self { values: FxHashMap::default(), outer: None, arguments: &[], opset, nesting: 0 }
    }

    pub fn nested(&'a self) -> Result<Self> {
        if self.nesting == MAX_NESTING {
            return Err(survey::too_deep());
        }
        let values = FxHashMap::default();
        Ok(Self { values, outer: Some(self), nesting: self.nesting + 1, ..*self })
    }

    pub fn get(&self, name: &str) -> Option<&OnnxValue> {
        let mut scopes = std::iter::successors(Some(self), |scope| scope.outer);
        scopes.find_map(|scope| scope.values.get(name))
    }

    fn require(&self, name: &str) -> Result<OnnxValue> {
        let undefined = || malformed(format!("no input, initializer or node gives {name:?}"));
        self.get(name).cloned().ok_or_else(undefined)
    }

    pub fn define(&mut self, name: &'a str, value: OnnxValue) -> Result<()> {
        match self.values.insert(name, value) {
            Some(_) => Err(malformed(format!("{name:?} is defined twice"))),
            None => Ok(()),
        }
    }

    pub fn redefine(&mut self, name: &'a str, value: OnnxValue) {
        self.values.insert(name, value);
    }

    /// None for a reference to an attribute that the function was not given.
    fn resolve(&self, proto: &'a AttributeProto) -> Option<Attribute<'a>> {
        let value = match proto.ref_attr_name.as_str() {
            "" => proto,
            name => self.arguments.iter().find(|argument| argument.name == name)?.proto,
        };
        Some(Attribute { name: &proto.name, proto: value, read: Cell::new(false) })
    }
}

impl Importer<'_> {
    pub fn define_initializers<'a>(
        &self,
        graph: &'a GraphProto,
        scope: &mut Namespace<'a>,
    ) -> Result<()> {
        let dense = graph.initializer.iter().map(|proto| (&*proto.name, self.tensors.dense(proto)));
        let sparse = graph.sparse_initializer.iter().map(|proto| {
            (proto.values.as_ref().map_or("", |values| &values.name), self.tensors.sparse(proto))
        });
        for (name, tensor) in dense.chain(sparse) {
            let value = match tensor.map_err(|error| about(error, "initializer", name)) {
                Ok(tensor) => OnnxValue::constant(name, tensor),
                Err(error) if error.code == Code::Unsupported => OnnxValue::Refused(error.into()),
                Err(error) => return Err(error),
            };
            scope.define(name, value)?;
        }
        Ok(())
    }

    /// Imports a graph's nodes, and returns its outputs.
    pub fn walk_graph<'a>(
        &self,
        graph: &'a GraphProto,
        scope: &mut Namespace<'a>,
    ) -> Result<Vec<OnnxValue>> {
        self.walk(&graph.node, scope)?;
        graph.output.iter().map(|output| scope.require(&output.name)).collect()
    }

    fn walk<'a>(&self, nodes: &'a [NodeProto], scope: &mut Namespace<'a>) -> Result<()> {
        for node in order::sorted(nodes)? {
            let stem = node.output.iter().find(|name| !name.is_empty()).unwrap_or(&node.op_type);
            let blame = |error: ge_ir::Diagnostic| {
                let name = if node.name.is_empty() { stem } else { &node.name };
                let op_type = node.op_type.as_str().into();
                error.at_origin(Some(&Origin { name: name.into(), op_type, source: None }))
            };
            // The names inside a function may repeat those of the graph, which have the first claim.
            let values = self.builder.named(stem, scope.nesting == 0, || self.convert(node, scope));
            let values = values.map_err(blame)?;
            let mut values = values.into_iter();
            for name in &node.output {
                match values.next() {
                    _ if name.is_empty() => {}
                    Some(value) => scope.define(name, value).map_err(blame)?,
                    None => return Err(blame(unsupported(format!("it has no output {name:?}")))),
                }
            }
        }
        Ok(())
    }

    fn convert(&self, node: &NodeProto, scope: &Namespace) -> Result<Vec<OnnxValue>> {
        let given = |name: &String| (!name.is_empty()).then(|| scope.require(name)).transpose();
        let inputs = node.input.iter().map(given).collect::<Result<Vec<_>>>()?;
        // Inside a function, an argument that the caller left out is absent too.
        let present = |value: &OnnxValue| !matches!(value, OnnxValue::Nothing);
        let inputs = inputs.into_iter().map(|value| value.filter(present)).collect();
        let attributes = node.attribute.iter().filter_map(|proto| scope.resolve(proto)).collect();
        if let Some(function) = self.functions.get(&survey::function_key(node)) {
            return self.call_function(function, inputs, attributes, scope);
        }
        let opset = match scope.opset {
            None if survey::is_standard(&node.domain) => {
                return Err(malformed("the model does not say which opset it uses"));
            }
            opset => opset.unwrap_or_default(),
        };
        let inputs_read = Cell::new(0);
        let call = OnnxNode { importer: self, scope, node, opset, inputs, attributes, inputs_read };
        let computed = |outlets: Vec<_>| outlets.into_iter().map(|o| call.computed(o)).collect();
        call.ignore(ops::hints(opset));
        let values = match ops::rule_in(opset, &node.domain, &node.op_type) {
            Some(ImportRule::Same(op_type)) => computed(call.forward(op_type)?),
            Some(ImportRule::One(convert)) => computed(vec![convert(&call)?]),
            Some(ImportRule::Many(convert)) => computed(convert(&call)?),
            Some(ImportRule::Value(convert)) => vec![convert(&call)?],
            Some(ImportRule::Values(convert)) => convert(&call)?,
            None => return Err(unsupported("this operator cannot be imported")),
        };
        call.check_all_read()?;
        Ok(values)
    }

    fn call_function<'a>(
        &self,
        function: &'a FunctionProto,
        inputs: Vec<Option<OnnxValue>>,
        mut arguments: Vec<Attribute<'a>>,
        caller: &Namespace,
    ) -> Result<Vec<OnnxValue>> {
        if inputs.len() > function.input.len() {
            let (given, most) = (inputs.len(), function.input.len());
            return Err(malformed(format!("it has {given} inputs, and takes {most}")));
        }
        let defaults = function.attribute_proto.iter();
        arguments.extend(defaults.filter_map(|proto| Namespace::outermost(None).resolve(proto)));
        let opset = survey::opset(&function.opset_import)?.or(caller.opset);
        let mut scope = Namespace { outer: None, arguments: &arguments, opset, ..caller.nested()? };
        let mut inputs = inputs.into_iter();
        for name in &function.input {
            scope.define(name, inputs.next().flatten().unwrap_or(OnnxValue::Nothing))?;
        }
        self.walk(&function.node, &mut scope)?;
        function.output.iter().map(|name| scope.require(name)).collect()
    }
}
