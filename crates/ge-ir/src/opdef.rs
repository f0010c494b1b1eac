//! An operator's prototype: what one `REG_OP` declares.

use smol_str::SmolStr;

use crate::{AttrType, AttrValue, TypeSet};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct OpDef {
    pub op_type: SmolStr,
    /// The header's name, without `.h`.
    pub family: SmolStr,
    pub doc: String,
    pub inputs: Vec<PortDef>,
    pub outputs: Vec<PortDef>,
    pub attrs: Vec<AttrDef>,
    pub subgraphs: Vec<SubgraphDef>,
    pub type_symbols: Vec<TypeSymbol>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PortKind {
    Required,
    Optional,
    Dynamic,
}

#[derive(Clone, Debug, PartialEq)]
pub struct PortDef {
    pub name: SmolStr,
    pub kind: PortKind,
    /// The listed types, with groups and symbols expanded.
    pub types: TypeSet,
    /// The names in the list: types, groups, or one type symbol.
    pub type_names: Vec<SmolStr>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct AttrDef {
    pub name: SmolStr,
    pub attr_type: AttrType,
    pub required: bool,
    /// Absent for a required attribute, and for the empty `Tensor()`.
    pub default: Option<AttrValue>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct SubgraphDef {
    pub name: SmolStr,
    pub dynamic: bool,
}

/// A `.DATATYPE` clause.
#[derive(Clone, Debug, PartialEq)]
pub struct TypeSymbol {
    pub name: SmolStr,
    /// Types and groups or, if `promotes`, the symbols whose common type this is.
    pub type_names: Vec<SmolStr>,
    pub promotes: bool,
}

impl OpDef {
    pub fn input(&self, name: &str) -> Option<&PortDef> {
        self.inputs.iter().find(|port| port.name == name)
    }

    pub fn output(&self, name: &str) -> Option<&PortDef> {
        self.outputs.iter().find(|port| port.name == name)
    }

    pub fn attr(&self, name: &str) -> Option<&AttrDef> {
        self.attrs.iter().find(|attr| attr.name == name)
    }
}
