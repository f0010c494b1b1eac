//! The callable behind every generated operator function.

use std::sync::{Arc, OnceLock};

use ge::OpDef;
use ge::es::{NodeSpec, Outputs};
use ge_ir::PortKind;
use pyo3::prelude::*;
use pyo3::types::{PyList, PyTuple};
use pyo3::{IntoPyObjectExt, intern};

use crate::builder::Builder;
use crate::error::{Error, Result, catch_panic};
use crate::graph::Graph;
use crate::operands::operand;
use crate::tensor_holder::TensorHolder;
use crate::{attrs, classes, site};

/// Adds nodes of one prototype: the built-in `op_type`, or else the `REG_OP` text `prototype`.
///
/// It takes the inputs, a count for each dynamic output, the subgraphs, the attributes,
/// `owner_builder` and `node_name`, all by position. `None` leaves one absent or to its default.
#[pyclass(frozen, module = "ge._native")]
pub struct Operator {
    op_type: String,
    prototype: Option<String>,
    /// Found at the first call, so that importing a thousand functions parses nothing.
    def: OnceLock<Arc<OpDef>>,
}

impl From<Arc<OpDef>> for Operator {
    fn from(def: Arc<OpDef>) -> Self {
        Self { op_type: def.op_type.to_string(), prototype: None, def: def.into() }
    }
}

impl Operator {
    pub fn def(&self) -> Result<&Arc<OpDef>> {
        self.def_in("header")
    }

    /// A prototype that is still text joins that family. One without a family is in no header.
    fn def_in(&self, family: &str) -> Result<&Arc<OpDef>> {
        if let Some(def) = self.def.get() {
            return Ok(def);
        }
        let def = match &self.prototype {
            Some(text) => Arc::new(OpDef { family: family.into(), ..ge_opdef::parse_one(text)? }),
            None => ge::operators::builtin(&self.op_type)?.clone(),
        };
        Ok(self.def.get_or_init(|| def))
    }
}

#[pymethods]
impl Operator {
    #[new]
    #[pyo3(signature = (op_type, prototype=None))]
    fn new(op_type: String, prototype: Option<String>) -> Self {
        Self { op_type, prototype, def: OnceLock::new() }
    }

    /// Whether a plugin's operator of this type wins over the built-in one.
    #[staticmethod]
    fn yields_to_users(op_type: &str) -> bool {
        ge::operators::yields_to_users(op_type)
    }

    /// Says, before any other use, that no header declares the operator for a device.
    fn without_header(&self) -> Result<()> {
        self.def_in("").map(drop)
    }

    /// The `REG_OP` text of a built-in operator, and `None` for any other.
    fn builtin_text(&self) -> Result<Option<String>> {
        let def = self.def()?;
        let is_builtin = ge::operators::builtin(&def.op_type).is_ok_and(|b| Arc::ptr_eq(b, def));
        Ok(is_builtin.then(|| ge_opdef::print(def)))
    }

    #[pyo3(signature = (*arguments))]
    fn __call__<'py>(&self, arguments: &Bound<'py, PyTuple>) -> Result<Bound<'py, PyAny>> {
        let def = self.def()?;
        let plain = match arguments.len() {
            3 => plain_call::<1>(def, arguments),
            4 => plain_call::<2>(def, arguments),
            _ => None,
        };
        if let Some(added) = plain {
            return Ok(added?.into_bound_py_any(arguments.py())?);
        }
        let mut call = CallArguments { def, arguments, taken: 0, owner: None };
        let spec = call.inputs(NodeSpec::new(def))?;
        let spec = call.counts_and_subgraphs(spec)?;
        let spec = call.attrs(spec)?;
        let spec = call.builder_and_name(spec)?;
        let outputs = catch_panic(|| spec.add())?;
        let py = arguments.py();
        results(def, &outputs, &call.owner.unwrap_or_else(|| py.None().into_bound(py)))
    }
}

/// Adds the node, if the arguments are `N` tensors with no `owner_builder` and no `node_name`.
fn plain_call<const N: usize>(
    def: &Arc<OpDef>,
    arguments: &Bound<'_, PyTuple>,
) -> Option<Result<TensorHolder>> {
    let is_unset = |index| arguments.get_borrowed_item(index).is_ok_and(|item| item.is_none());
    let items: [_; N] = std::array::from_fn(|index| {
        arguments.get_borrowed_item(index).ok()?.cast_exact::<TensorHolder>().ok()
    });
    let first = items[0].as_ref()?.get();
    if items.iter().any(Option::is_none) || !is_unset(N) || !is_unset(N + 1) {
        return None;
    }
    let inputs = items.each_ref().map(|item| &item.as_ref().map_or(first, |item| item.get()).inner);
    first.add_plain(arguments.py(), def, inputs, site::of_caller)
}

/// The arguments of one call, which are read in order.
struct CallArguments<'a, 'py> {
    def: &'a OpDef,
    arguments: &'a Bound<'py, PyTuple>,
    taken: usize,
    /// The Python `GraphBuilder`, once an argument has shown it.
    owner: Option<Bound<'py, PyAny>>,
}

impl<'py> CallArguments<'_, 'py> {
    /// Converts the next argument unless it is `None`, and names it in any error.
    fn next<T>(
        &mut self,
        name: &str,
        convert: impl FnOnce(&mut Self, &Bound<'py, PyAny>) -> Result<T>,
    ) -> Result<Option<T>> {
        let argument = self.arguments.get_borrowed_item(self.taken)?;
        self.taken += 1;
        if argument.is_none() {
            return Ok(None);
        }
        convert(self, &argument).map(Some).map_err(|error| {
            error.within(argument.py(), &format!("`{name}` of {}", self.def.op_type))
        })
    }

    fn operand(&mut self, object: &Bound<'py, PyAny>) -> Result<ge::es::Operand> {
        if let (None, Ok(holder)) = (&self.owner, object.cast_exact::<TensorHolder>()) {
            self.owner = Some(holder.get().owner.bind(object.py()).clone());
        }
        operand(object)
    }

    fn inputs(&mut self, mut spec: NodeSpec) -> Result<NodeSpec> {
        for port in &self.def.inputs {
            spec = if port.kind == PortKind::Dynamic {
                let members = self.next(&port.name, |call, list| {
                    let members = classes::items("a dynamic input", list)?;
                    members.iter().map(|member| call.operand(member)).collect::<Result<Vec<_>>>()
                })?;
                spec.dynamic_input(members.unwrap_or_default())
            } else {
                spec.optional_input(self.next(&port.name, Self::operand)?)
            };
        }
        Ok(spec)
    }

    fn counts_and_subgraphs(&mut self, mut spec: NodeSpec) -> Result<NodeSpec> {
        for port in self.def.outputs.iter().filter(|port| port.kind == PortKind::Dynamic) {
            let name = format!("{}_num", port.name);
            spec = spec.output_count(self.next(&name, |_, n| classes::natural("a count", n))?);
        }
        for slot in &self.def.subgraphs {
            let graphs = self.next(&slot.name, |_, given| {
                let members = if slot.dynamic {
                    classes::items("the subgraphs", given)?
                } else {
                    vec![given.clone()]
                };
                let graph = |member: &Bound<'py, PyAny>| {
                    let graph = member.cast::<Graph>().cloned();
                    graph.map_err(|_| Error::expected("a subgraph", "a Graph", member))
                };
                members.iter().map(graph).collect::<Result<Vec<_>>>()
            })?;
            let missing = || format!("{} needs its subgraph `{}`", self.def.op_type, slot.name);
            let graphs = graphs.ok_or_else(|| Error::wrong_type(missing()))?;
            spec = spec.subgraphs(graphs.iter().map(|graph| &graph.get().0));
        }
        Ok(spec)
    }

    fn attrs(&mut self, mut spec: NodeSpec) -> Result<NodeSpec> {
        for attr in &self.def.attrs {
            let declared = Some(attr.attr_type);
            if let Some(value) = self.next(&attr.name, |_, x| attrs::from_python(x, declared))? {
                spec = spec.attr(&attr.name, value);
            }
        }
        Ok(spec)
    }

    fn builder_and_name(&mut self, mut spec: NodeSpec) -> Result<NodeSpec> {
        let builder = self.next("owner_builder", |call, owner| {
            let handle = owner.getattr(intern!(owner.py(), "_handle")).ok();
            let handle = handle.and_then(|handle| handle.cast_into::<Builder>().ok());
            call.owner = Some(owner.clone());
            handle.ok_or_else(|| Error::expected("the owner", "a GraphBuilder", owner))
        })?;
        if let Some(builder) = builder {
            spec = spec.builder(&builder.get().0);
        }
        let name = self.next("node_name", |_, name| {
            name.extract::<String>().map_err(|_| Error::expected("a name", "a string", name))
        })?;
        Ok(match name {
            Some(name) => spec.name(&name),
            None => spec,
        })
    }
}

/// A tensor or list for an operator with one output, and a tuple of those for one with several.
fn results<'py>(
    def: &OpDef,
    outputs: &Outputs,
    owner: &Bound<'py, PyAny>,
) -> Result<Bound<'py, PyAny>> {
    let py = owner.py();
    let result = |index: usize| match def.outputs.get(index) {
        Some(port) if port.kind == PortKind::Dynamic => {
            let members = outputs.tensors(index).into_iter().map(|t| TensorHolder::new(t, owner));
            Ok(PyList::new(py, members)?.into_any())
        }
        _ => TensorHolder::new(outputs.tensor(index), owner).into_bound_py_any(py),
    };
    if def.outputs.len() <= 1 {
        return Ok(result(0)?);
    }
    let fields = (0..def.outputs.len()).map(result).collect::<PyResult<Vec<_>>>()?;
    Ok(PyTuple::new(py, fields)?.into_any())
}
