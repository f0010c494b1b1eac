//! Adds GE nodes to the graph being imported, or to the subgraph that is open within it.

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::Arc;

use ge_ir::{
    AttrValue, Attrs, Code, DataType, Diagnostic, Graph, Node, NodeId, OpDef, Outlet, Result,
    SmolStr, Tensor, TensorDesc, format_smolstr,
};
use ge_prim::{Inference, Inferred};
use rustc_hash::FxHashMap;

use super::value::{Arg, Constant, OnnxValue};
use super::{survey, unsupported};

/// Adds one node and gives its first output, or returns the error: `ge!(b, Elu(x), alpha = 2.0)`.
macro_rules! ge {
    ($builder:expr, $op:ident($($input:expr),*) $(, $name:ident = $value:expr)* $(,)?) => {
        $builder
            .emit(
                stringify!($op),
                vec![$($crate::onnx::import::value::Arg::from($input)),*],
                vec![$((stringify!($name), ge_ir::AttrValue::from($value))),*],
            )?
            .output(0)
    };
}

/// A graph under construction.
#[derive(Default)]
struct OpenGraph {
    graph: Graph,
    inference: Inference,
    parameters: usize,
    /// The enclosing graph's tensors that this one reads, in the order of its last inputs.
    captures: Vec<Outlet>,
    captured: FxHashMap<Outlet, Outlet>,
    /// By address. Holding the constant keeps another from taking that address.
    constants: FxHashMap<*const Constant, (Rc<Constant>, Outlet)>,
}

impl OpenGraph {
    fn add(&mut self, name: &str, mut node: impl FnMut(SmolStr) -> Node) -> Result<NodeId> {
        self.graph.add_node(node(self.graph.fresh_name(name)))
    }

    fn add_constant(&mut self, name: &str, tensor: &Tensor) -> Result<Outlet> {
        let def = prototype("Const")?;
        let id = self.add(name, |name| Node::from_def(name, def, &[], &[]))?;
        self.graph[id].attrs.set("value", tensor.clone());
        Ok(id.output(0))
    }

    fn add_parameter(&mut self, name: &str, desc: Option<TensorDesc>) -> Result<Outlet> {
        let def = prototype("Data")?;
        let id = self.add(name, |name| Node::from_def(name, def, &[], &[]))?;
        self.graph[id].attrs.set("index", self.parameters as i64);
        self.parameters += 1;
        if let Some(port) = self.graph[id].output_mut(0) {
            port.desc = desc.map(Box::new);
        }
        Ok(id.output(0))
    }

    fn capture(&mut self, outer: Outlet, name: &str) -> Result<Outlet> {
        if let Some(&inner) = self.captured.get(&outer) {
            return Ok(inner);
        }
        let inner = self.add_parameter(name, None)?;
        self.captures.push(outer);
        self.captured.insert(outer, inner);
        Ok(inner)
    }
}

/// A finished subgraph, whose last inputs are the enclosing graph's tensors `captures`.
pub struct Subgraph {
    pub graph: Graph,
    pub captures: Vec<Outlet>,
}

impl Subgraph {
    /// Adds inputs that nothing reads, until there are `count`.
    pub fn pad_inputs(&mut self, count: usize) -> Result<()> {
        let parameters = self.graph.inputs().len();
        let mut frame = OpenGraph {
            graph: std::mem::take(&mut self.graph),
            parameters,
            ..OpenGraph::default()
        };
        (parameters..count).try_for_each(|_| frame.add_parameter("unused", None).map(drop))?;
        self.graph = frame.graph;
        Ok(())
    }
}

pub fn prototype(op_type: &str) -> Result<&'static Arc<OpDef>> {
    let missing = || Diagnostic::new(Code::Internal, format!("{op_type} has no prototype"));
    ge_ops::builtin(op_type).ok_or_else(missing)
}

/// Its methods take `&self`, so that calls can nest as the mathematics does.
pub struct Emitter(RefCell<EmitterState>);

struct EmitterState {
    /// The outermost graph, then each open subgraph.
    frames: Vec<OpenGraph>,
    /// What the names of new nodes start with.
    stem: SmolStr,
    emitted: usize,
}

impl EmitterState {
    fn frame(&mut self) -> &mut OpenGraph {
        self.frames.last_mut().expect("the outermost frame is never closed")
    }
}

impl Emitter {
    pub fn new(name: &str) -> Self {
        let frames = vec![OpenGraph { graph: Graph::new(name), ..OpenGraph::default() }];
        Self(RefCell::new(EmitterState { frames, stem: SmolStr::default(), emitted: 0 }))
    }

    pub fn finish(self, outputs: Vec<Outlet>) -> Graph {
        let mut graph = self.0.into_inner().frames.swap_remove(0).graph;
        graph.outputs = outputs;
        graph
    }

    /// Runs `build`, naming its nodes after `stem`. The one that gives the first result takes `stem` itself.
    /// Only if it `insists` does a node that has that name already give it up.
    pub fn named(
        &self,
        stem: &str,
        insists: bool,
        build: impl FnOnce() -> Result<Vec<OnnxValue>>,
    ) -> Result<Vec<OnnxValue>> {
        let outer = std::mem::replace(&mut self.0.borrow_mut().stem, stem.into());
        let first_new = self.0.borrow_mut().frame().graph.id_bound();
        let values = build()?;
        let mut state = self.0.borrow_mut();
        state.stem = outer;
        if let Some(&OnnxValue::Computed { depth, outlet }) = values.first()
            && depth + 1 == state.frames.len()
            && outlet.node.index() >= first_new
            && outlet.port == 0
        {
            let graph = &mut state.frame().graph;
            if let Some(holder) = graph.find(stem).filter(|&id| insists && !graph[id].is_input()) {
                graph.rename_node(holder, graph.fresh_name(stem))?;
            }
            graph.rename_node(outlet.node, graph.fresh_name(stem))?;
        }
        Ok(values)
    }

    /// Adds a node whose dynamic output, if it has one, has `members` members.
    pub fn emit_dynamic(
        &self,
        op_type: &str,
        args: Vec<Arg>,
        attrs: Attrs,
        members: usize,
    ) -> Result<NodeId> {
        let def = prototype(op_type)?;
        let mut state = self.0.borrow_mut();
        state.emitted += 1;
        survey::check_size(state.emitted)?;
        let name = format_smolstr!("{}/{op_type}", state.stem);
        let frame = state.frame();
        let sources = args.into_iter().zip(&def.inputs).map(|(arg, port)| match arg {
            Arg::Outlets(outlets) => Ok(outlets),
            Arg::Literal(tensor) => {
                Ok(vec![frame.add_constant(&format!("{name}/{}", port.name), &tensor)?])
            }
        });
        let sources = sources.collect::<Result<Vec<_>>>()?;
        let sources: Vec<&[Outlet]> = sources.iter().map(Vec::as_slice).collect();
        let id = frame.add(&name, |name| Node::from_def(name, def, &sources, &[members]))?;
        frame.graph[id].attrs = attrs;
        Ok(id)
    }

    pub fn emit(&self, op: &str, args: Vec<Arg>, attrs: Vec<(&str, AttrValue)>) -> Result<NodeId> {
        self.emit_dynamic(op, args, attrs.into_iter().collect(), 0)
    }

    /// Adds a node that runs `subgraphs`, given with their names in its prototype.
    pub fn emit_owner<const N: usize>(
        &self,
        op_type: &str,
        args: Vec<Arg>,
        subgraphs: [(&str, Graph); N],
        results: usize,
    ) -> Result<Vec<Outlet>> {
        let id = self.emit_dynamic(op_type, args, Attrs::default(), results)?;
        let mut state = self.0.borrow_mut();
        for (role, mut graph) in subgraphs {
            let held = &mut state.frames[0].graph.subgraphs;
            let name = format_smolstr!("{role}_{}", held.len());
            graph.name = name.clone();
            held.insert(name.clone(), graph);
            state.frame().graph[id].subgraphs.push(name);
        }
        Ok((0..results).map(|port| id.output(port)).collect())
    }

    /// Builds a subgraph with `parameters` inputs, then one for each of `captures` and for whatever
    /// else it reads from outside. `build` is given the parameters and returns the results.
    pub fn subgraph(
        &self,
        parameters: usize,
        captures: &[Outlet],
        build: impl FnOnce(&[Outlet]) -> Result<Vec<Outlet>>,
    ) -> Result<Subgraph> {
        let mut frame = OpenGraph::default();
        let inputs = (0..parameters).map(|i| frame.add_parameter(&format!("input_{i}"), None));
        let inputs = inputs.collect::<Result<Vec<_>>>()?;
        for &outer in captures {
            frame.capture(outer, self.0.borrow_mut().frame().graph[outer.node].name())?;
        }
        self.0.borrow_mut().frames.push(frame);
        let outputs = build(&inputs)?;
        let OpenGraph { mut graph, captures, .. } =
            self.0.borrow_mut().frames.pop().unwrap_or_default();
        graph.outputs = outputs;
        Ok(Subgraph { graph, captures })
    }

    pub fn parameter(&self, name: &str, desc: TensorDesc) -> Result<Outlet> {
        self.0.borrow_mut().frame().add_parameter(name, Some(desc))
    }

    /// An output of the open graph, as a value that subgraphs can read too.
    pub fn computed(&self, outlet: Outlet) -> OnnxValue {
        OnnxValue::Computed { depth: self.0.borrow().frames.len() - 1, outlet }
    }

    /// A value as a tensor of the open graph.
    pub fn outlet(&self, value: &OnnxValue) -> Result<Outlet> {
        let mut state = self.0.borrow_mut();
        match value {
            &OnnxValue::Computed { depth, outlet } => {
                let name = state.frames[depth].graph[outlet.node].name().clone();
                let mut inner = state.frames[depth + 1..].iter_mut();
                inner.try_fold(outlet, |outer, frame| frame.capture(outer, &name))
            }
            OnnxValue::Constant(constant) => {
                let frame = state.frame();
                if let Some(&(_, outlet)) = frame.constants.get(&Rc::as_ptr(constant)) {
                    return Ok(outlet);
                }
                let outlet = frame.add_constant(&constant.name, &constant.tensor)?;
                frame.constants.insert(Rc::as_ptr(constant), (constant.clone(), outlet));
                Ok(outlet)
            }
            OnnxValue::Sequence(_) | OnnxValue::Pieces(_) => Err(unsupported(
                "a sequence cannot leave the graph that makes it, or be used as a tensor",
            )),
            OnnxValue::Nothing => Err(unsupported("an empty optional cannot be used as a tensor")),
        }
    }

    /// A value as the first output of a node called `name`, so that a run's results keep their names.
    pub fn named_output(&self, name: &str, value: &OnnxValue) -> Result<Outlet> {
        let outlet = self.outlet(value)?;
        if outlet.port == 0 && self.0.borrow_mut().frame().graph.find(name) == Some(outlet.node) {
            return Ok(outlet);
        }
        let copy =
            self.named(name, true, || Ok(vec![self.computed(ge!(self, Identity(outlet)))]))?;
        self.outlet(&copy[0])
    }

    /// The type and shape of `x`, as far as the declarations of the graph's inputs decide them.
    pub fn known(&self, x: Outlet) -> Option<TensorDesc> {
        let mut state = self.0.borrow_mut();
        let OpenGraph { graph, inference, .. } = state.frame();
        match inference.infer(graph, &ge_ops::BuiltIn, x) {
            Inferred::Known(desc) => Some(desc.clone()),
            _ => None,
        }
    }

    pub fn known_type(&self, x: Outlet) -> Option<DataType> {
        self.known(x).map(|desc| desc.data_type).filter(|&found| found != DataType::Undefined)
    }

    pub fn known_rank(&self, x: Outlet) -> Option<usize> {
        self.known(x)?.shape.extents().map(<[_]>::len)
    }

    /// The node that computes `x`, if it is of that type.
    pub fn producer(&self, x: Outlet, op_type: &str) -> Option<Node> {
        Some(&self.0.borrow_mut().frame().graph[x.node]).filter(|n| n.op_type == op_type).cloned()
    }

    pub fn literal(&self, tensor: Tensor) -> Result<Outlet> {
        let mut state = self.0.borrow_mut();
        let name = format_smolstr!("{}/Const", state.stem);
        state.frame().add_constant(&name, &tensor)
    }
}
