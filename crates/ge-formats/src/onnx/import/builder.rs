//! Adds GE nodes to the graph being imported, or to the subgraph that is open within it.

use std::cell::RefCell;
use std::ops::Range;
use std::rc::Rc;
use std::sync::Arc;

use ge_ir::{
    AttrValue, Attrs, Code, DataType, Diagnostic, Format, Graph, Node, NodeId, OpDef, Outlet,
    Result, Shape, SmolStr, Tensor, TensorDesc, format_smolstr,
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

/// The operators that work on images, with the positions of the inputs whose layout they read.
#[rustfmt::skip]
const IMAGE_PORTS: &[(&[&str], Range<usize>)] = &[
    (&["Conv2D", "Conv3D"], 0..2),
    (&["Conv2DTranspose", "Conv3DTranspose"], 1..3),
    (&["DeformableConv2D"], 0..3),
    (&[
        "AvgPool3D", "AvgPoolV2", "BatchNorm", "BNInfer", "DepthToSpace", "GlobalAveragePool",
        "GlobalLpPool", "GridSample", "GroupNorm", "InstanceNorm", "LRN", "MaxPool3D",
        "MaxPool3DWithArgmaxV2", "MaxPoolV3", "PRelu", "ROIAlign", "SpaceToDepth",
    ], 0..1),
];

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

    /// Keeps what is known of an input only while its subgraph is open. Once declared, it would bind
    /// a run, in which names of axes and defaults of inputs need not hold.
    fn close(mut self, outputs: Vec<Outlet>) -> Subgraph {
        for id in self.graph.inputs() {
            self.graph[id].output_mut(0).into_iter().for_each(|port| port.desc = None);
        }
        self.graph.outputs = outputs;
        Subgraph { graph: self.graph, captures: self.captures }
    }
}

/// A finished subgraph, whose last inputs are the enclosing graph's tensors `captures`.
#[derive(Default)]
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

    /// Asks about the graph that is `depth` subgraphs down, which is lent the finished subgraphs.
    fn ask<T>(&mut self, depth: usize, question: impl FnOnce(&mut Inference, &Graph) -> T) -> T {
        let subgraphs = std::mem::take(&mut self.frames[0].graph.subgraphs);
        let OpenGraph { graph, inference, .. } = &mut self.frames[depth];
        graph.subgraphs = subgraphs;
        let answer = question(inference, graph);
        self.frames[0].graph.subgraphs = std::mem::take(&mut self.frames[depth].graph.subgraphs);
        answer
    }

    fn infer(&mut self, depth: usize, x: Outlet) -> Inferred {
        self.ask(depth, |inference, graph| inference.infer(graph, &ge_ops::BuiltIn, x))
    }

    fn description(&mut self, depth: usize, x: Outlet) -> TensorDesc {
        match self.infer(depth, x) {
            Inferred::Known(desc) => TensorDesc::new(desc.data_type, desc.shape),
            Inferred::Unknown(data_type) => TensorDesc::new(data_type, Shape::AnyRank),
            Inferred::Failed(_) => TensorDesc::new(DataType::Undefined, Shape::AnyRank),
        }
    }

    /// `outer`, of the graph around the one that is `depth` subgraphs down, as an input of that one.
    fn capture(&mut self, depth: usize, outer: Outlet) -> Result<Outlet> {
        if let Some(&inner) = self.frames[depth].captured.get(&outer) {
            return Ok(inner);
        }
        let desc = self.description(depth - 1, outer);
        let name = self.frames[depth - 1].graph[outer.node].name().clone();
        let frame = &mut self.frames[depth];
        let inner = frame.add_parameter(&name, Some(desc))?;
        frame.captures.push(outer);
        frame.captured.insert(outer, inner);
        Ok(inner)
    }

    /// A tensor of the graph that is `depth` subgraphs down, as one of the open graph.
    fn reach(&mut self, depth: usize, outlet: Outlet) -> Result<Outlet> {
        (depth + 1..self.frames.len()).try_fold(outlet, |outer, depth| self.capture(depth, outer))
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
        drop(state);
        if let Some((_, ports)) = IMAGE_PORTS.iter().find(|(types, _)| types.contains(&op_type)) {
            self.label_images(id, ports.clone());
        }
        Ok(id)
    }

    /// Declares that those inputs of a node have their channels first, as all of ONNX's images do.
    fn label_images(&self, id: NodeId, ports: Range<usize>) {
        let mut state = self.0.borrow_mut();
        let (depth, node) = (state.frames.len() - 1, &state.frame().graph[id]);
        let rank = match node.attrs.string("data_format") {
            Some("NCDHW") => Some(5),
            Some("NHWC" | "NDHWC") => None,
            _ if node.op_type.starts_with("Conv") => Some(4),
            _ => node.inputs()[ports.start]
                .source()
                .and_then(|x| state.description(depth, x).shape.extents().map(<[_]>::len)),
        };
        let format = match rank {
            Some(3) if !state.frame().graph[id].attrs.contains("data_format") => Format::NCL,
            Some(4) => Format::NCHW,
            Some(5) => Format::NCDHW,
            _ => return,
        };
        for port in ports {
            if let Some(port) = state.frame().graph[id].input_mut(port) {
                port.desc_mut().format = format;
            }
        }
    }

    /// Makes `before` run before `after`, which must be the newest node.
    pub fn order(&self, before: NodeId, after: NodeId) -> Result<()> {
        self.0.borrow_mut().frame().graph.add_control_edge(before, after)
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

    /// Builds a subgraph with an input for each of `parameters`, which say what is known of them, then
    /// one for each of `captures` and for whatever else it reads from outside. `build` is given the
    /// parameters and returns the results.
    pub fn subgraph(
        &self,
        parameters: Vec<TensorDesc>,
        captures: &[Outlet],
        build: impl FnOnce(&[Outlet]) -> Result<Vec<Outlet>>,
    ) -> Result<Subgraph> {
        let mut frame = OpenGraph::default();
        let inputs = parameters.into_iter().enumerate();
        let inputs = inputs.map(|(i, desc)| frame.add_parameter(&format!("input_{i}"), Some(desc)));
        let inputs = inputs.collect::<Result<Vec<_>>>()?;
        let depth = self.depth() + 1;
        self.0.borrow_mut().frames.push(frame);
        for &outer in captures {
            self.0.borrow_mut().capture(depth, outer)?;
        }
        let outputs = build(&inputs)?;
        Ok(self.0.borrow_mut().frames.pop().unwrap_or_default().close(outputs))
    }

    /// Goes on with a finished subgraph, of whose inputs `descs` is known. `build` is given its inputs
    /// and its results, which it may change. It can read nothing from outside.
    pub fn reopen<T>(
        &self,
        subgraph: &mut Subgraph,
        descs: &[TensorDesc],
        build: impl FnOnce(&[Outlet], &mut Vec<Outlet>) -> Result<T>,
    ) -> Result<T> {
        let Subgraph { mut graph, captures } = std::mem::take(subgraph);
        let inputs = Vec::from_iter(graph.inputs().into_iter().map(|id| id.output(0)));
        for (input, desc) in inputs.iter().zip(descs) {
            graph[input.node]
                .output_mut(0)
                .into_iter()
                .for_each(|port| *port.desc_mut() = desc.clone());
        }
        let (mut outputs, parameters) = (std::mem::take(&mut graph.outputs), inputs.len());
        self.0.borrow_mut().frames.push(OpenGraph {
            graph,
            captures,
            parameters,
            ..OpenGraph::default()
        });
        let answer = build(&inputs, &mut outputs)?;
        *subgraph = self.0.borrow_mut().frames.pop().unwrap_or_default().close(outputs);
        Ok(answer)
    }

    pub fn parameter(&self, name: &str, desc: TensorDesc) -> Result<Outlet> {
        self.0.borrow_mut().frame().add_parameter(name, Some(desc))
    }

    /// How many subgraphs are open.
    fn depth(&self) -> usize {
        self.0.borrow().frames.len() - 1
    }

    /// An output of the open graph, as a value that subgraphs can read too.
    pub fn computed(&self, outlet: Outlet) -> OnnxValue {
        OnnxValue::Computed { depth: self.depth(), outlet }
    }

    /// A value as a tensor of the open graph.
    pub fn outlet(&self, value: &OnnxValue) -> Result<Outlet> {
        let mut state = self.0.borrow_mut();
        match value {
            &OnnxValue::Computed { depth, outlet } => state.reach(depth, outlet),
            OnnxValue::Defaulted(defaulted) => state.reach(0, defaulted.input),
            OnnxValue::Refused(error) => Err(Diagnostic::clone(error)),
            OnnxValue::Constant(constant) => {
                let frame = state.frame();
                if let Some(&(_, outlet)) = frame.constants.get(&Rc::as_ptr(constant)) {
                    return Ok(outlet);
                }
                let outlet = frame.add_constant(&constant.name, &constant.tensor)?;
                frame.constants.insert(Rc::as_ptr(constant), (constant.clone(), outlet));
                Ok(outlet)
            }
            OnnxValue::Sequence(_) => {
                Err(unsupported("a sequence cannot be returned, or be used as a tensor"))
            }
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
    pub fn description(&self, x: Outlet) -> TensorDesc {
        let depth = self.depth();
        self.0.borrow_mut().description(depth, x)
    }

    /// The [`description`](Self::description) of `x`, if it has a rank.
    pub fn known(&self, x: Outlet) -> Option<TensorDesc> {
        Some(self.description(x)).filter(|desc| desc.shape.extents().is_some())
    }

    pub fn known_type(&self, x: Outlet) -> Option<DataType> {
        Some(self.description(x).data_type).filter(|&found| found != DataType::Undefined)
    }

    pub fn known_length(&self, x: Outlet, axis: usize) -> Option<usize> {
        self.known(x)?.shape.extents()?.get(axis)?.fixed()
    }

    /// Whether `x` is known to be a single true bool.
    pub fn is_true(&self, x: Outlet) -> bool {
        let depth = self.depth();
        let find = |inference: &mut Inference, graph: &Graph| {
            inference.constant(graph, &ge_ops::BuiltIn, x)
        };
        self.0.borrow_mut().ask(depth, find).is_some_and(|flag| flag.bytes()[..] == [1])
    }

    /// Whether `x`, or what it is computed from, is wrong whatever is fed.
    pub fn is_wrong(&self, x: Outlet) -> bool {
        let depth = self.depth();
        matches!(self.0.borrow_mut().infer(depth, x), Inferred::Failed(_))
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
