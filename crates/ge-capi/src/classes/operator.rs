//! An operator that is not yet a node of any graph.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use ge::{AttrValue, Attrs, Code, Diagnostic, Error, OpDef, Result, Source, Tensor};
use ge_ir::limits::MAX_PORTS;
use ge_ir::{Node, PortDef, PortKind, SmolStr, format_smolstr};

use super::descriptor::Descriptor;
use super::ports::{Place, PortName, Ports, Side, Slot};
use super::store::{Operator, OperatorId, Store, with_store};

pub struct OperatorState {
    pub def: Arc<OpDef>,
    pub name: SmolStr,
    source: Option<Source>,
    /// Those that the program has set.
    pub attrs: Attrs,
    /// Why the last value given to an attribute is of no use, which a graph reports.
    pub bad_attrs: BTreeMap<SmolStr, Error>,
    sides: [Ports; 2],
    pub subgraphs: Vec<Vec<Option<Result<Arc<ge_ir::Graph>>>>>,
    pub control_inputs: Vec<OperatorId>,
    /// Those that have been linked to this one, and may since have been linked elsewhere.
    pub readers: BTreeSet<OperatorId>,
    /// Whether a graph is calling its functions, whose descriptors then reach readers by the graph.
    pub is_inferring: bool,
}

impl OperatorState {
    pub fn defs(&self, side: Side) -> &[PortDef] {
        [&self.def.inputs, &self.def.outputs][side as usize]
    }

    pub fn ports(&self, side: Side) -> &Ports {
        &self.sides[side as usize]
    }

    pub fn place(&self, side: Side, name: PortName) -> Result<Place> {
        self.ports(side).find(self.defs(side), name).ok_or_else(|| {
            let ports = self.ports(side).of_node(self.defs(side)).take(16);
            let known: Vec<_> = ports.map(|port| port.full_name()).collect();
            let side = ["input", "output"][side as usize];
            self.fault(format!("there is no {side} {name} among {known:?}"))
        })
    }

    pub fn slot(&mut self, side: Side, name: PortName) -> Result<&mut Slot> {
        let place = self.place(side, name)?;
        Ok(self.sides[side as usize].get_mut(place).expect("a place that was just found"))
    }

    pub fn sources(&self) -> impl Iterator<Item = OperatorId> {
        let links = self.ports(Side::Input).slots().filter_map(|slot| slot.link);
        links.map(|(source, _)| source).chain(self.control_inputs.iter().copied())
    }

    pub fn attr(&self, name: &str) -> Option<&AttrValue> {
        self.attrs.get(name).or_else(|| self.def.attr(name)?.default.as_ref())
    }

    /// A node with these ports, and with no edges or attributes yet.
    pub fn node(&self) -> Node {
        let mut node = Node::new(self.name.clone(), self.def.op_type.clone());
        (node.def, node.source) = (Some(self.def.clone()), self.source.clone());
        let ports = |side| self.ports(side).of_node(self.defs(side));
        ports(Side::Input).for_each(|port| node.push_input(port, None));
        ports(Side::Output).for_each(|port| node.push_output(port));
        node
    }

    pub fn fault(&self, message: impl Into<String>) -> Error {
        Diagnostic::new(Code::InvalidArgument, message).at(&self.node()).into()
    }

    pub fn set_attr(&mut self, name: &str, value: Result<AttrValue>) -> Result<()> {
        self.bad_attrs.remove(name);
        match value.and_then(|value| ge::coerce_attr(Some(&self.def), name, value)) {
            Ok(value) => self.attrs.set(name, value),
            Err(ge_ir::Diagnostics(problems)) => {
                let node = self.node();
                let located = problems.into_iter().map(|problem| problem.at(&node));
                let error = ge_ir::Diagnostics(located.collect());
                self.bad_attrs.insert(name.into(), error.clone());
                return Err(error);
            }
        }
        Ok(())
    }

    /// Gives a dynamic input or output its members.
    pub fn create_ports(&mut self, side: Side, name: &str, count: usize) -> Result<()> {
        self.require_within_limit(name, count)?;
        let is_meant = |def: &PortDef| def.name == name && def.kind == PortKind::Dynamic;
        let port = self.defs(side).iter().position(is_meant);
        let port = port.ok_or_else(|| self.fault(format!("there is no dynamic port `{name}`")))?;
        self.sides[side as usize].create(port, count);
        Ok(())
    }

    pub fn create_subgraphs(&mut self, name: &str, count: usize) -> Result<()> {
        self.require_within_limit(name, count)?;
        self.subgraph_members(name)?.resize(count, None);
        Ok(())
    }

    pub fn set_subgraph(
        &mut self,
        name: &str,
        member: usize,
        graph: Result<Arc<ge_ir::Graph>>,
    ) -> Result<()> {
        let missing = self.fault(format!("the subgraph `{name}` has no member {member}"));
        *self.subgraph_members(name)?.get_mut(member).ok_or(missing)? = Some(graph);
        Ok(())
    }

    fn subgraph_members(
        &mut self,
        name: &str,
    ) -> Result<&mut Vec<Option<Result<Arc<ge_ir::Graph>>>>> {
        match self.def.subgraphs.iter().position(|subgraph| subgraph.name == name) {
            Some(position) => Ok(&mut self.subgraphs[position]),
            None => Err(self.fault(format!("there is no subgraph `{name}`"))),
        }
    }

    fn require_within_limit(&self, name: &str, count: usize) -> Result<()> {
        if count > MAX_PORTS {
            return Err(
                self.fault(format!("`{name}` has {count} members, and the limit is {MAX_PORTS}"))
            );
        }
        Ok(ge_ir::require_memory(count * size_of::<Slot>())?)
    }
}

impl Operator {
    pub fn new(def: &Arc<OpDef>, name: Option<&str>, source: Option<Source>) -> Self {
        with_store(|store| {
            store.add(|id| OperatorState {
                def: def.clone(),
                name: name.map_or_else(|| format_smolstr!("{}_{}", def.op_type, id.0), Into::into),
                source,
                attrs: Attrs::default(),
                bad_attrs: BTreeMap::new(),
                sides: [Ports::new(&def.inputs), Ports::new(&def.outputs)],
                subgraphs: def
                    .subgraphs
                    .iter()
                    .map(|g| vec![None; usize::from(!g.dynamic)])
                    .collect(),
                control_inputs: Vec::new(),
                readers: BTreeSet::new(),
                is_inferring: false,
            })
        })
    }

    /// The input takes the output's descriptor, but for the format.
    pub fn link(&self, input: PortName, source: &Self, output: PortName) -> Result<()> {
        with_store(|store| {
            let from = store[source.id()].place(Side::Output, output)?;
            let mut desc = store[source.id()].slot(Side::Output, output)?.desc.clone();
            let slot = store[self.id()].slot(Side::Input, input)?;
            desc.format = slot.desc.format;
            (slot.desc, slot.link) = (desc, Some((source.id(), from)));
            self.follow(store, source);
            Ok(())
        })
    }

    pub fn add_control_input(&self, source: &Self) {
        with_store(|store| {
            store[self.id()].control_inputs.push(source.id());
            self.follow(store, source);
        });
    }

    fn follow(&self, store: &mut Store, source: &Self) {
        store[source.id()].readers.insert(self.id());
        store.join(self.id(), source.id());
    }

    /// An output's descriptor also replaces those of the inputs that are linked to it so far.
    pub fn describe(&self, side: Side, name: PortName, desc: &Descriptor) -> Result<()> {
        with_store(|store| {
            let state = &mut store[self.id()];
            let link = Some((self.id(), state.place(side, name)?));
            let slot = state.slot(side, name)?;
            (slot.desc, slot.is_described) = (desc.clone(), true);
            if side == Side::Output && !state.is_inferring {
                for reader in state.readers.clone() {
                    let inputs = store[reader].sides[Side::Input as usize].slots_mut();
                    inputs
                        .filter(|slot| slot.link == link)
                        .for_each(|slot| slot.desc = desc.clone());
                }
            }
            Ok(())
        })
    }

    /// The value of the `Const` or `Constant` that feeds an input.
    pub fn constant(&self, input: PortName) -> Result<Option<Tensor>> {
        with_store(|store| {
            let link = store[self.id()].slot(Side::Input, input)?.link;
            let source = link.map(|(source, _)| &store[source]);
            let source = source.filter(|state| matches!(&*state.def.op_type, "Const" | "Constant"));
            Ok(source.and_then(|state| state.attrs.tensor("value")).cloned())
        })
    }
}
