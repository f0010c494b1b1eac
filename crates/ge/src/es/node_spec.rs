//! The one generic way to add an operator. Every generated function is a thin wrapper over it.

use std::sync::Arc;

use ge_ir::limits::MAX_PORTS;
use ge_ir::{AttrValue, Attrs, Node, NodeId, OpDef, PortKind, SmolStr, marks};
use smallvec::{SmallVec, smallvec};

use super::counts::GivenArguments;
use super::draft::Draft;
use super::numbers::give_types;
use super::operand::{Argument, OperandValue};
use super::{GraphBuilder, Operand, Site, TensorHolder};
use crate::graph::{adopt, coerce_attr};
use crate::operators::builtin;
use crate::{Graph, Result, invalid, wrong_type};

/// A node about to be added. Give its inputs, output counts and subgraphs in the prototype's order.
///
/// ```
/// use ge::es::{GraphBuilder, InputSpec, NodeSpec};
///
/// let builder = GraphBuilder::new("halves");
/// let x = builder.create_input(0, InputSpec::named("x").shape([4, 6]))?;
/// let halves = NodeSpec::builtin("Split")?.input(1).input(&x).attr("num_split", 2).add()?;
/// assert_eq!(halves.tensors(0).len(), 2);
/// # Ok::<(), ge::Error>(())
/// ```
#[must_use]
pub struct NodeSpec {
    def: Arc<OpDef>,
    arguments: SmallVec<[Argument; 4]>,
    inputs_given: usize,
    counts: Vec<Option<usize>>,
    subgraphs: Vec<Vec<Arc<ge_ir::Graph>>>,
    attrs: Vec<(SmolStr, AttrValue)>,
    name: Option<SmolStr>,
    builder: Option<GraphBuilder>,
}

impl NodeSpec {
    /// A node of the prototype `def`.
    pub fn new(def: &Arc<OpDef>) -> Self {
        Self {
            def: def.clone(),
            arguments: SmallVec::new(),
            inputs_given: 0,
            counts: Vec::new(),
            subgraphs: Vec::new(),
            attrs: Vec::new(),
            name: None,
            builder: None,
        }
    }

    /// A node of a built-in operator.
    pub fn builtin(op_type: &str) -> Result<Self> {
        builtin(op_type).map(Self::new)
    }

    /// Gives the next input.
    pub fn input(self, operand: impl Into<Operand>) -> Self {
        self.optional_input(Some(operand.into()))
    }

    /// Gives the next input, or leaves its port unconnected.
    pub fn optional_input(self, operand: Option<Operand>) -> Self {
        self.dynamic_input(operand)
    }

    /// Gives the members of the next input.
    pub fn dynamic_input(mut self, members: impl IntoIterator<Item: Into<Operand>>) -> Self {
        for member in members {
            self.arguments.push((self.inputs_given, member.into().0));
        }
        self.inputs_given += 1;
        self
    }

    /// Gives the size of the next dynamic output, or leaves it to be derived.
    pub fn output_count(mut self, count: Option<usize>) -> Self {
        self.counts.push(count);
        self
    }

    /// Gives the next subgraph, which is copied.
    pub fn subgraph(self, graph: &Graph) -> Self {
        self.subgraphs([graph])
    }

    /// Gives the members of the next subgraph, which are copied.
    pub fn subgraphs<'a>(mut self, graphs: impl IntoIterator<Item = &'a Graph>) -> Self {
        self.subgraphs.push(graphs.into_iter().map(Graph::ir).collect());
        self
    }

    /// Sets an attribute. One that is not set takes the prototype's default.
    pub fn attr(mut self, name: &str, value: impl Into<AttrValue>) -> Self {
        self.attrs.push((name.into(), value.into()));
        self
    }

    /// Names the node, which is otherwise `<Type>_<n>`.
    pub fn name(mut self, name: &str) -> Self {
        self.name = Some(name.into());
        self
    }

    /// Names the builder, which is needed when no input is a [`TensorHolder`].
    pub fn builder(mut self, builder: &GraphBuilder) -> Self {
        self.builder = Some(builder.clone());
        self
    }

    /// Adds the node, with a constant for each input that is a value.
    #[track_caller]
    pub fn add(mut self) -> Result<Outputs> {
        self.check_ports()?;
        let builder = self.owner()?;
        let site = builder.site();
        self.add_at(builder, &site)
    }

    /// As [`add`](Self::add), for a node whose ports are right and whose line is another's.
    pub(super) fn add_at(mut self, builder: GraphBuilder, site: &Site) -> Result<Outputs> {
        let mut attrs = self.given_attrs()?;
        let subgraph_results = self.subgraphs.iter().flatten().last().map(|g| g.results().len());
        let (def, arguments) = (&*self.def, &self.arguments[..]);
        let counts = GivenArguments { def, arguments, attrs: &mut attrs, subgraph_results }
            .resolve_counts(&self.counts)?;
        complete_attrs(def, &mut attrs)?;
        give_types(def, &mut self.arguments)?;
        let sizes = output_sizes(def, &counts);
        let node = builder.transact(|draft| self.insert(draft, attrs, &counts, site))?;
        Ok(Outputs { builder, node, sizes })
    }

    fn owner(&mut self) -> Result<GraphBuilder> {
        let holders = self.arguments.iter().filter_map(|(_, value)| match value {
            OperandValue::Holder(tensor) => Some(tensor),
            _ => None,
        });
        let first = || holders.clone().next().map(|tensor| tensor.builder().clone());
        let builder = self.builder.take().or_else(first).ok_or_else(|| {
            let op = &self.def.op_type;
            invalid(format!("no input of {op} is a TensorHolder, so it needs `owner_builder`"))
        })?;
        holders.map(|tensor| builder.own(tensor)).try_for_each(|outlet| outlet.map(drop))?;
        Ok(builder)
    }

    fn check_ports(&self) -> Result<()> {
        let (def, op) = (&self.def, &self.def.op_type);
        if self.inputs_given > def.inputs.len() || self.subgraphs.len() > def.subgraphs.len() {
            let (inputs, subgraphs) = (def.inputs.len(), def.subgraphs.len());
            return Err(wrong_type(format!(
                "{op} takes {inputs} inputs and {subgraphs} subgraphs"
            )));
        }
        for (position, port) in def.inputs.iter().enumerate() {
            let (name, given) =
                (&port.name, self.arguments.iter().filter(|(at, _)| *at == position).count());
            match (port.kind, given) {
                (PortKind::Required, 0) => {
                    return Err(wrong_type(format!("{op} needs its input `{name}`")));
                }
                (PortKind::Required | PortKind::Optional, 2..) => {
                    return Err(wrong_type(format!("`{name}` of {op} takes one tensor")));
                }
                _ if given > MAX_PORTS => {
                    let limit = format!("and the limit is {MAX_PORTS}");
                    return Err(invalid(format!("`{name}` of {op} has {given} tensors, {limit}")));
                }
                _ => {}
            }
        }
        for (position, slot) in def.subgraphs.iter().enumerate() {
            let given = self.subgraphs.get(position).map(Vec::len);
            if given.is_none() || (!slot.dynamic && given != Some(1)) {
                return Err(wrong_type(format!("{op} needs its subgraph `{}`", slot.name)));
            }
        }
        Ok(())
    }

    fn given_attrs(&mut self) -> Result<Attrs> {
        let mut attrs = Attrs::default();
        for (name, value) in std::mem::take(&mut self.attrs) {
            let value = coerce_attr(Some(&self.def), &name, value)?;
            attrs.set(name, value);
        }
        Ok(attrs)
    }

    fn insert(
        self,
        draft: &mut Draft,
        attrs: Attrs,
        counts: &[usize],
        site: &Site,
    ) -> Result<NodeId> {
        let def = self.def;
        let mut sources: SmallVec<[SmallVec<[_; 1]>; 4]> = smallvec![smallvec![]; def.inputs.len()];
        for (position, value) in self.arguments {
            let outlet = match value {
                OperandValue::Holder(tensor) => tensor.outlet(),
                OperandValue::Constant(tensor) => {
                    draft.insert_const(*tensor, None, site)?.output(0)
                }
                OperandValue::Provisional(tensors) => {
                    let [constant, written] = *tensors;
                    let id = draft.insert_const(constant, None, site)?;
                    draft.graph.grow()[id].attrs.set(marks::NUMBER, written);
                    id.output(0)
                }
                OperandValue::Numbers(_) => unreachable!("`give_types` leaves no numbers"),
            };
            sources[position].push(outlet);
        }
        let sources: SmallVec<[_; 4]> = sources.iter().map(SmallVec::as_slice).collect();
        let name = draft.name(self.name, &def.op_type, site);
        let mut node = Node::from_def(name, &def, &sources, counts);
        for subgraph in self.subgraphs.iter().flatten() {
            node.subgraphs.push(adopt(draft.graph.grow(), subgraph));
        }
        node.attrs = attrs;
        draft.insert(node, site)
    }
}

/// Defaults are stored, as GE's own operator classes store them, so a file stands without the header.
fn complete_attrs(def: &OpDef, attrs: &mut Attrs) -> Result<()> {
    for attr in &def.attrs {
        match &attr.default {
            _ if attrs.contains(&attr.name) => {}
            Some(default) => attrs.set(attr.name.clone(), default.clone()),
            None if attr.required => {
                let (op, name) = (&def.op_type, &attr.name);
                return Err(wrong_type(format!("{op} needs its attribute `{name}`")));
            }
            None => {}
        }
    }
    Ok(())
}

/// How many tensors each output of the prototype stands for.
fn output_sizes(def: &OpDef, dynamic_counts: &[usize]) -> SmallVec<[usize; 2]> {
    let mut counts = dynamic_counts.iter().copied();
    let size = |kind| if kind == PortKind::Dynamic { counts.next().unwrap_or(0) } else { 1 };
    def.outputs.iter().map(|port| port.kind).map(size).collect()
}

/// The results of a node, by the position of each output in the prototype.
#[derive(Clone, Debug)]
pub struct Outputs {
    builder: GraphBuilder,
    node: NodeId,
    sizes: SmallVec<[usize; 2]>,
}

impl Outputs {
    /// The tensor of an output. For a node without outputs it serves only for control edges.
    pub fn tensor(&self, output: usize) -> TensorHolder {
        self.holder(self.first_port(output))
    }

    /// The members of a dynamic output.
    pub fn tensors(&self, output: usize) -> Vec<TensorHolder> {
        (self.first_port(output)..self.first_port(output + 1)).map(|i| self.holder(i)).collect()
    }

    /// Every tensor of every output.
    pub fn all(&self) -> Vec<TensorHolder> {
        (0..self.first_port(self.sizes.len())).map(|port| self.holder(port)).collect()
    }

    fn first_port(&self, output: usize) -> usize {
        self.sizes.iter().take(output).sum()
    }

    fn holder(&self, port: usize) -> TensorHolder {
        TensorHolder::new(&self.builder, self.node.output(port))
    }
}

impl GraphBuilder {
    /// [`NodeSpec::add`] for the commonest call, where nothing is left to derive or convert. It
    /// gives none unless `def` has only these inputs, one output and no attribute or subgraph.
    #[doc(hidden)]
    pub fn add_plain<const N: usize>(
        &self,
        def: &Arc<OpDef>,
        inputs: [&TensorHolder; N],
        site: impl FnOnce() -> Site,
    ) -> Option<Result<TensorHolder>> {
        let is_plain = (def.inputs.len(), def.outputs.len()) == (N, 1)
            && (def.attrs.is_empty() && def.subgraphs.is_empty())
            && def.inputs.iter().chain(&def.outputs).all(|port| port.kind == PortKind::Required)
            && inputs.iter().all(|input| input.builder() == self);
        is_plain.then(|| {
            let (site, outlets) = (site(), inputs.map(TensorHolder::outlet));
            let id = self.transact(|draft| {
                let name = draft.name(None, &def.op_type, &site);
                let sources = outlets.each_ref().map(std::slice::from_ref);
                draft.insert(Node::from_def(name, def, &sources, &[]), &site)
            })?;
            Ok(TensorHolder::new(self, id.output(0)))
        })
    }
}
