//! Adds the nodes that compute values of a program, in the graph or in a subgraph of it.

use std::collections::BTreeSet;
use std::sync::Arc;

use ge_ir::{
    AttrValue, Code, DataType, Diagnostic, Node, NodeId, Origin, Outlet, SmolStr, Tensor, marks,
};
use ge_prim::{Adjoint, Derivation, Dim, Prim, Program, Symbol, ValueId};
use rustc_hash::FxHashMap;

use crate::Result;
use crate::es::sources::source_node;
use crate::es::{GraphBuilder, NodeSpec, Site, TensorHolder};
use crate::operators::builtin;

/// The least rank at which a layout matters to the operators that are written.
pub(super) const IMAGE_RANK: usize = 4;

/// Every output of `Operator(inputs; attribute = value, ..)`. An input is anything that is an [`Input`].
macro_rules! ops {
    ($w:expr, $op:tt($($input:expr),* $(; $($name:ident = $value:expr),*)?)) => {{
        let inputs = vec![$($crate::es::gradients::writer::Input::from($input)),*];
        let attrs = vec![$($((stringify!($name), ge_ir::AttrValue::from($value))),*)?];
        $w.add($op, inputs, attrs)
    }};
}

/// The first output of the same.
macro_rules! op {
    ($($call:tt)*) => { ops!($($call)*).map(|mut outputs| outputs.swap_remove(0)) };
}

/// What is given for one input of an operator.
pub(super) enum Input {
    Value(ValueId),
    Tensors(Vec<TensorHolder>),
    /// An int64 scalar.
    Size(Dim),
    /// An int64 vector.
    Sizes(Vec<Dim>),
    Constant(Tensor),
}

macro_rules! inputs_from {
    ($($name:ident: $source:ty => $input:expr),* $(,)?) => {$(
        impl From<$source> for Input {
            fn from($name: $source) -> Self {
                $input
            }
        }
    )*};
}

inputs_from! {
    value: ValueId => Self::Value(value),
    tensor: TensorHolder => Self::Tensors(vec![tensor]),
    tensor: &TensorHolder => tensor.clone().into(),
    tensors: Vec<TensorHolder> => Self::Tensors(tensors),
    size: Dim => Self::Size(size),
    size: usize => Self::Size(size.into()),
    sizes: Vec<Dim> => Self::Sizes(sizes),
    sizes: &[usize] => Self::Sizes(sizes.iter().map(|&size| size.into()).collect()),
    tensor: Tensor => Self::Constant(tensor),
}

/// The outputs of a node, or the gradients by its inputs, of which some may be unknown.
pub(super) type Results = Vec<Option<TensorHolder>>;

/// One graph that is being written.
pub(super) struct Level {
    pub builder: GraphBuilder,
    /// The values from this one on are computed here, but for those in `outer`.
    pub start: usize,
    pub outer: Vec<ValueId>,
    /// The values that come from the graph around it, and the index of the first one's input.
    pub captured: Vec<ValueId>,
    pub first_capture: usize,
    pub tensors: FxHashMap<ValueId, TensorHolder>,
    pub symbols: FxHashMap<Symbol, TensorHolder>,
    results: FxHashMap<ValueId, Results>,
    /// So that nothing is added twice.
    nodes: FxHashMap<(&'static str, Vec<Outlet>, String), Vec<TensorHolder>>,
    constants: FxHashMap<Tensor, TensorHolder>,
}

impl Level {
    pub fn new(builder: GraphBuilder, start: usize) -> Self {
        let (outer, captured, tensors, symbols, results, nodes, constants) = Default::default();
        Self {
            builder,
            start,
            outer,
            captured,
            first_capture: 0,
            tensors,
            symbols,
            results,
            nodes,
            constants,
        }
    }
}

pub(super) struct Writer {
    pub program: Program,
    pub adjoints: FxHashMap<ValueId, Adjoint>,
    pub outlets: FxHashMap<ValueId, Outlet>,
    inner_variables: FxHashMap<ValueId, Node>,
    first_writers: FxHashMap<SmolStr, NodeId>,
    /// For a value that the graph has only in another shape, that reshaped value.
    reshaped: FxHashMap<ValueId, ValueId>,
    /// The first `Result` that picks each result of a primitive.
    pub statistics: FxHashMap<(ValueId, usize), ValueId>,
    root: GraphBuilder,
    pub level: Level,
    /// Whether images pass to and from the graph through a `Reshape`, which no layout crosses.
    insulates: bool,
    caller: Site,
    /// The node whose derivative is being written, and the site that says so.
    pub origin: Option<Arc<Origin>>,
    site: Site,
    /// Each copy of a variable's first value, with the node that overwrites that value.
    pub snapshots: Vec<(NodeId, NodeId)>,
}

impl Writer {
    pub fn new(
        builder: &GraphBuilder,
        caller: Site,
        derivation: Derivation,
        insulates: bool,
    ) -> Self {
        let Derivation { program, outlets, inner_variables, first_writers, adjoints } = derivation;
        let reshapes = program.iter().filter(|(id, value)| {
            matches!(value.prim, Prim::Reshape(_))
                && outlets.contains_key(id)
                && !outlets.contains_key(&value.operands[0])
                && value.origin == program[value.operands[0]].origin
        });
        let reshaped = reshapes.map(|(id, value)| (value.operands[0], id)).collect();
        let picks = program.iter().rev().filter_map(|(id, value)| match value.prim {
            Prim::Result(k) => Some(((value.operands[0], k), id)),
            _ => None,
        });
        let statistics = picks.collect();
        Self {
            statistics,
            program,
            adjoints,
            outlets,
            inner_variables,
            first_writers,
            reshaped,
            root: builder.clone(),
            level: Level::new(builder.clone(), 0),
            insulates,
            site: caller.clone(),
            caller,
            origin: None,
            snapshots: Vec::new(),
        }
    }

    pub fn shape(&self, value: ValueId) -> Vec<Dim> {
        self.program[value].shape().to_vec()
    }

    pub fn data_type(&self, value: ValueId) -> DataType {
        self.program[value].data_type()
    }

    /// Whether the graph has a tensor for the value, perhaps in another shape.
    pub fn is_in_graph(&self, value: ValueId) -> bool {
        self.outlets.contains_key(&value) || self.reshaped.contains_key(&value)
    }

    /// Gives the next nodes the line and the name of the node that they differentiate.
    pub fn attribute_to(&mut self, origin: Option<Arc<Origin>>) {
        if origin == self.origin {
            return;
        }
        let mut scope =
            self.caller.scope.as_deref().cloned().unwrap_or_default().with_prefix("gradients");
        if let Some(origin) = &origin {
            let forward = format!("{} {:?}", origin.op_type, origin.name);
            scope =
                scope.with_prefix(&origin.name).with_attrs([(marks::GRADIENT_OF, forward.into())]);
        }
        let source = origin.as_ref().map_or(&self.caller.source, |origin| &origin.source).clone();
        (self.site, self.origin) = (Site { source, scope: Some(Arc::new(scope)) }, origin);
    }

    /// Notes on the nodes that a user's function has added whose gradient they are.
    pub fn mark_since(&mut self, first: usize) {
        let mark = self.site.scope.as_ref().and_then(|scope| scope.attrs.get(marks::GRADIENT_OF));
        let mut draft = self.level.builder.draft();
        for id in (first..draft.graph.id_bound()).map(NodeId::from_index) {
            if let (Some(node), Some(mark)) = (draft.graph.grow().node_mut(id), mark) {
                node.attrs.set(marks::GRADIENT_OF, mark.clone());
            }
        }
    }

    /// Refuses the node whose derivative is being written.
    pub fn refuse<T>(&self, reason: &str) -> Result<T> {
        let op_type = self.origin.as_ref().map_or("the operator", |origin| &origin.op_type);
        let problem =
            Diagnostic::new(Code::Unsupported, format!("{op_type} has no derivative: {reason}"));
        Err(problem.at_origin(self.origin.as_deref()).into())
    }

    pub fn tensor(&mut self, value: ValueId) -> Result<TensorHolder> {
        match self.level.tensors.get(&value) {
            Some(tensor) => Ok(tensor.clone()),
            None => Ok(self.tensors(&[value])?.swap_remove(0)),
        }
    }

    /// Writes what the values need in the program's order, and so without recursion.
    pub fn tensors(&mut self, values: &[ValueId]) -> Result<Vec<TensorHolder>> {
        let (mut needed, mut waiting) = (BTreeSet::new(), values.to_vec());
        while let Some(value) = waiting.pop() {
            if !self.level.tensors.contains_key(&value)
                && needed.insert(value)
                && self.is_computed_here(value)
            {
                waiting.extend(self.prerequisites(value));
            }
        }
        let origin = self.origin.clone();
        for value in needed {
            if !self.level.tensors.contains_key(&value) {
                self.attribute_to(self.program[value].origin.clone());
                let tensor = if self.is_computed_here(value) {
                    self.write(value)?
                } else {
                    self.fetch(value)?
                };
                self.level.tensors.insert(value, tensor);
            }
        }
        self.attribute_to(origin);
        Ok(values.iter().map(|value| self.level.tensors[value].clone()).collect())
    }

    /// All the results of a primitive that has several.
    pub fn results(&mut self, whole: ValueId) -> Result<Results> {
        if !self.level.results.contains_key(&whole) {
            let results = self.write_results(whole)?;
            self.level.results.insert(whole, results);
        }
        Ok(self.level.results[&whole].clone())
    }

    pub fn is_computed_here(&self, value: ValueId) -> bool {
        /// A subgraph has its own copy of a constant of up to this many elements.
        const MOST_COPIED: usize = 64;
        let is_cheap = match &self.program[value].prim {
            Prim::Const(tensor) => tensor.len() <= MOST_COPIED,
            prim => matches!(prim, Prim::Sizes(_)),
        };
        let is_given = self.is_in_graph(value) || self.inner_variables.contains_key(&value);
        is_cheap
            || !is_given && value.index() >= self.level.start && !self.level.outer.contains(&value)
    }

    /// A value that the graph, or the one around this subgraph, provides.
    fn fetch(&mut self, value: ValueId) -> Result<TensorHolder> {
        if self.level.builder != self.root {
            let captured = &mut self.level.captured;
            let place = captured.iter().position(|&x| x == value).unwrap_or_else(|| {
                captured.push(value);
                captured.len() - 1
            });
            let index = self.level.first_capture + place;
            return self.level.builder.create_input(index, self.program.desc(value));
        } else if let Some(&reshaped) = self.reshaped.get(&value) {
            return op!(self, "Reshape"(reshaped, self.shape(value)));
        }
        let outlet = match self.outlets.get(&value) {
            Some(&outlet) => outlet,
            None => self.declare_variable(value)?,
        };
        let mut tensor = TensorHolder::new(&self.root, outlet);
        if let Some(&writer) = self.first_writers.get(&*tensor.name()) {
            // A write comes between the forward's read and this one, so the copy must precede it.
            tensor = self.snapshot(tensor, writer)?;
        }
        self.insulated(tensor, value)
    }

    fn snapshot(&mut self, variable: TensorHolder, writer: NodeId) -> Result<TensorHolder> {
        let mut scope = self.site.scope.as_deref().cloned().unwrap_or_default();
        scope.dependencies.clear();
        let site = Site { scope: Some(Arc::new(scope)), ..self.site.clone() };
        let copy =
            NodeSpec::builtin("Identity")?.input(variable).add_at(self.root.clone(), &site)?;
        self.snapshots.push((copy.tensor(0).outlet().node, writer));
        Ok(copy.tensor(0))
    }

    /// Declares in the graph a variable that only its subgraphs did.
    fn declare_variable(&mut self, value: ValueId) -> Result<Outlet> {
        let inner = &self.inner_variables[&value];
        let desc = inner.outputs()[0].desc.as_deref().cloned().unwrap_or_default();
        let mut node = source_node(inner.name().clone(), builtin("Variable")?, desc);
        node.attrs = inner.attrs.clone();
        let site = Site { source: inner.source.clone(), scope: None };
        Ok(self.root.transact(|draft| draft.insert(node, &site))?.output(0))
    }

    pub fn insulated(&mut self, tensor: TensorHolder, value: ValueId) -> Result<TensorHolder> {
        if !self.insulates || self.program[value].shape().len() < IMAGE_RANK {
            return Ok(tensor);
        }
        let shape = self.program[value].ty.fixed_shape();
        match shape {
            Some(shape) => op!(self, "Reshape"(tensor, &shape[..])),
            None => op!(self, "Reshape"(&tensor, self.shape_of(&tensor)?)),
        }
    }

    /// A node of its own, which control edges can end at.
    pub fn fresh_copy(&mut self, tensor: TensorHolder) -> Result<TensorHolder> {
        Ok(self.place(NodeSpec::builtin("Identity")?.input(tensor))?.swap_remove(0))
    }

    pub fn constant(&mut self, value: Tensor) -> Result<TensorHolder> {
        if let Some(known) = self.level.constants.get(&value) {
            return Ok(known.clone());
        }
        let (builder, unlabelled) =
            (&self.level.builder, value.clone().with_format(ge_ir::Format::ND));
        let id = builder.transact(|draft| draft.insert_const(unlabelled, None, &self.site))?;
        let tensor = TensorHolder::new(builder, id.output(0));
        self.level.constants.insert(value, tensor.clone());
        Ok(tensor)
    }

    /// A scalar of that type.
    pub fn number(&mut self, number: f64, data_type: DataType) -> Result<TensorHolder> {
        self.constant(ge_prim::eval::cast(&Tensor::scalar(number), data_type)?)
    }

    /// `x` in that shape, which may be the one that the graph has it in.
    pub fn reshape(&mut self, mut x: ValueId, shape: Vec<Dim>) -> Result<TensorHolder> {
        while matches!(self.program[x].prim, Prim::Reshape(_))
            && self.is_computed_here(x)
            && !self.adjoints.contains_key(&x)
        {
            x = self.program[x].operands[0];
        }
        let x = self.reshaped.get(&x).copied().unwrap_or(x);
        let is_right = self.program[x].ty.dims().is_ok_and(|dims| dims == shape);
        if is_right { self.tensor(x) } else { op!(self, "Reshape"(x, shape)) }
    }

    pub fn cast(&mut self, x: TensorHolder, from: DataType, to: DataType) -> Result<TensorHolder> {
        if from == to { Ok(x) } else { op!(self, "Cast"(x; dst_type = to)) }
    }

    /// Adds a built-in operator, unless this graph has one just like it.
    pub fn add(
        &mut self,
        op_type: &'static str,
        inputs: Vec<Input>,
        attrs: Vec<(&str, AttrValue)>,
    ) -> Result<Vec<TensorHolder>> {
        let (mut spec, mut sources) = (NodeSpec::builtin(op_type)?, Vec::new());
        for input in inputs {
            let members = match input {
                Input::Value(value) => vec![self.tensor(value)?],
                Input::Tensors(tensors) => tensors,
                Input::Size(size) => vec![self.size(&size)?],
                Input::Sizes(sizes) => vec![self.sizes(&sizes)?],
                Input::Constant(value) => vec![self.constant(value)?],
            };
            sources.extend(members.iter().map(TensorHolder::outlet));
            spec = spec.dynamic_input(members);
        }
        let key = (op_type, sources, format!("{attrs:?}"));
        if let Some(known) = self.level.nodes.get(&key) {
            return Ok(known.clone());
        }
        let outputs =
            self.place(attrs.into_iter().fold(spec, |spec, (name, value)| spec.attr(name, value)))?;
        self.level.nodes.insert(key, outputs.clone());
        Ok(outputs)
    }

    pub fn place(&mut self, spec: NodeSpec) -> Result<Vec<TensorHolder>> {
        Ok(spec.add_at(self.level.builder.clone(), &self.site)?.all())
    }
}
