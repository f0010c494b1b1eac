//! The inputs, or the outputs, of an operator.

use ge_ir::{Port, PortDef, PortKind};

use super::descriptor::Descriptor;
use super::store::OperatorId;

#[derive(Clone, Copy, PartialEq)]
#[repr(i32)]
pub enum Side {
    Input,
    Output,
}

/// A port of the prototype, and one of its members. One that is not dynamic has a single member.
#[derive(Clone, Copy, PartialEq)]
pub struct Place {
    pub port: usize,
    pub member: usize,
}

/// How a call names a port.
#[derive(Clone, Copy)]
pub enum PortName<'a> {
    Index(usize),
    /// As in `x`, or `x0` for a member.
    Full(&'a str),
    Member(&'a str, usize),
}

#[derive(Clone, Default)]
pub struct Slot {
    pub desc: Descriptor,
    /// Whether the program has given the descriptor.
    pub is_described: bool,
    /// The output that feeds an input.
    pub link: Option<(OperatorId, Place)>,
}

pub struct Ports {
    members: Vec<Vec<Slot>>,
    /// The ports as GE numbers them: a dynamic one goes to the end when it is created.
    order: Vec<usize>,
}

impl Ports {
    pub fn new(defs: &[PortDef]) -> Self {
        let is_single = |port: &usize| defs[*port].kind != PortKind::Dynamic;
        let slots = |port| vec![Slot::default(); usize::from(is_single(&port))];
        let all = 0..defs.len();
        Self { members: all.clone().map(slots).collect(), order: all.filter(is_single).collect() }
    }

    pub fn create(&mut self, port: usize, count: usize) {
        self.members[port].resize_with(count, Slot::default);
        if !self.order.contains(&port) {
            self.order.push(port);
        }
    }

    pub fn count(&self, port: usize) -> usize {
        self.members[port].len()
    }

    /// In GE's order.
    pub fn places(&self) -> impl Iterator<Item = Place> {
        let members = |&port| (0..self.count(port)).map(move |member| Place { port, member });
        self.order.iter().flat_map(members)
    }

    pub fn slots(&self) -> impl Iterator<Item = &Slot> {
        self.members.iter().flatten()
    }

    pub fn slots_mut(&mut self) -> impl Iterator<Item = &mut Slot> {
        self.members.iter_mut().flatten()
    }

    pub fn get(&self, place: Place) -> Option<&Slot> {
        self.members[place.port].get(place.member)
    }

    pub fn get_mut(&mut self, place: Place) -> Option<&mut Slot> {
        self.members[place.port].get_mut(place.member)
    }

    pub fn find(&self, defs: &[PortDef], name: PortName) -> Option<Place> {
        let member_of = |def: &PortDef| match (name, def.kind == PortKind::Dynamic) {
            (PortName::Full(name), true) => name.strip_prefix(def.name.as_str())?.parse().ok(),
            (PortName::Full(name), false) => (def.name == name).then_some(0),
            (PortName::Member(name, member), _) => (def.name == name).then_some(member),
            (PortName::Index(_), _) => None,
        };
        if let PortName::Index(index) = name {
            return self.places().nth(index);
        }
        let places = self
            .order
            .iter()
            .filter_map(|&port| Some(Place { port, member: member_of(&defs[port])? }));
        places.into_iter().find(|&place| self.get(place).is_some())
    }

    /// The ports of a node, which are in the prototype's order.
    pub fn of_node<'a>(&'a self, defs: &'a [PortDef]) -> impl Iterator<Item = Port> + 'a {
        defs.iter().zip(&self.members).flat_map(|(def, members)| {
            (0..members.len()).map(|member| match def.kind {
                PortKind::Dynamic => Port::member_of(def.name.clone(), member),
                _ => Port::new(def.name.clone()),
            })
        })
    }
}

impl<'a> From<&'a Port> for PortName<'a> {
    fn from(port: &'a Port) -> Self {
        Self::Member(&port.name, port.member.unwrap_or(0) as usize)
    }
}

impl std::fmt::Display for PortName<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Index(index) => write!(f, "{index}"),
            Self::Full(name) => write!(f, "`{name}`"),
            Self::Member(name, member) => write!(f, "`{name}{member}`"),
        }
    }
}
