//! Attribute values, and the small ordered maps that hold them.

use std::fmt;

use bytes::Bytes;
use smol_str::SmolStr;

use crate::{DataType, Graph, Tensor, TensorDesc};

macro_rules! attr_values {
    ($($variant:ident($payload:ty)),* $(,)?) => {
        /// The value of an attribute. An empty list keeps its type.
        #[derive(Clone, Debug, PartialEq)]
        pub enum AttrValue { $($variant($payload),)* }

        /// The kind of an [`AttrValue`], named as in `REG_OP` where that has a name for it.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum AttrType { $($variant,)* }

        impl AttrValue {
            pub fn attr_type(&self) -> AttrType {
                match self { $(Self::$variant(_) => AttrType::$variant,)* }
            }
        }

        $(impl From<$payload> for AttrValue {
            fn from(value: $payload) -> Self { Self::$variant(value) }
        })*
    };
}

attr_values! {
    Int(i64),
    Float(f32),
    Bool(bool),
    String(String),
    Type(DataType),
    Bytes(Bytes),
    Tensor(Tensor),
    TensorDesc(Box<TensorDesc>),
    Graph(Box<Graph>),
    NamedAttrs(NamedAttrs),
    ListInt(Vec<i64>),
    ListFloat(Vec<f32>),
    ListBool(Vec<bool>),
    ListString(Vec<String>),
    ListType(Vec<DataType>),
    ListBytes(Vec<Bytes>),
    ListTensor(Vec<Tensor>),
    ListTensorDesc(Vec<TensorDesc>),
    ListGraph(Vec<Graph>),
    ListNamedAttrs(Vec<NamedAttrs>),
    ListListInt(Vec<Vec<i64>>),
    ListListFloat(Vec<Vec<f32>>),
}

impl From<&str> for AttrValue {
    fn from(text: &str) -> Self {
        Self::String(text.to_owned())
    }
}

impl<const N: usize> From<[i64; N]> for AttrValue {
    fn from(values: [i64; N]) -> Self {
        Self::ListInt(values.into())
    }
}

impl fmt::Display for AttrType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(self, f)
    }
}

/// One short line, for messages.
impl fmt::Display for AttrValue {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Int(value) => write!(f, "{value}"),
            Self::Float(value) => write!(f, "{value:?}"),
            Self::Bool(value) => write!(f, "{value}"),
            Self::String(text) => write!(f, "{text:?}"),
            Self::Type(data_type) => f.write_str(data_type.name()),
            Self::Tensor(tensor) => write!(f, "{tensor:?}"),
            Self::TensorDesc(desc) => write!(f, "{desc}"),
            Self::ListInt(values) => write!(f, "{values:?}"),
            Self::ListFloat(values) => write!(f, "{values:?}"),
            Self::ListBool(values) => write!(f, "{values:?}"),
            Self::ListString(values) => write!(f, "{values:?}"),
            Self::ListListInt(values) => write!(f, "{values:?}"),
            Self::ListListFloat(values) => write!(f, "{values:?}"),
            Self::ListType(types) => {
                write!(f, "[{}]", types.iter().map(|t| t.name()).collect::<Vec<_>>().join(", "))
            }
            other => write!(f, "<{}>", other.attr_type()),
        }
    }
}

/// A named group of attributes.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct NamedAttrs {
    pub name: SmolStr,
    pub attrs: Attrs,
}

/// Attributes by name, kept sorted by name.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Attrs(Vec<(SmolStr, AttrValue)>);

impl Attrs {
    fn position(&self, name: &str) -> Result<usize, usize> {
        self.0.binary_search_by(|(key, _)| key.as_str().cmp(name))
    }

    pub fn get(&self, name: &str) -> Option<&AttrValue> {
        self.position(name).ok().map(|i| &self.0[i].1)
    }

    pub fn contains(&self, name: &str) -> bool {
        self.position(name).is_ok()
    }

    pub fn int(&self, name: &str) -> Option<i64> {
        match self.get(name)? {
            AttrValue::Int(value) => Some(*value),
            _ => None,
        }
    }

    pub fn string(&self, name: &str) -> Option<&str> {
        match self.get(name)? {
            AttrValue::String(text) => Some(text),
            _ => None,
        }
    }

    pub fn tensor(&self, name: &str) -> Option<&Tensor> {
        match self.get(name)? {
            AttrValue::Tensor(tensor) => Some(tensor),
            _ => None,
        }
    }

    pub fn set(&mut self, name: impl Into<SmolStr>, value: impl Into<AttrValue>) {
        let name = name.into();
        match self.position(&name) {
            Ok(i) => self.0[i].1 = value.into(),
            Err(i) => self.0.insert(i, (name, value.into())),
        }
    }

    pub fn remove(&mut self, name: &str) -> Option<AttrValue> {
        self.position(name).ok().map(|i| self.0.remove(i).1)
    }

    pub fn iter(&self) -> impl Iterator<Item = (&SmolStr, &AttrValue)> {
        self.0.iter().map(|(name, value)| (name, value))
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

/// Of two entries with one name, the later wins.
impl<K: Into<SmolStr>> FromIterator<(K, AttrValue)> for Attrs {
    fn from_iter<I: IntoIterator<Item = (K, AttrValue)>>(entries: I) -> Self {
        let mut entries: Vec<(SmolStr, _)> =
            entries.into_iter().map(|(k, v)| (k.into(), v)).collect();
        entries.reverse();
        entries.sort_by(|a, b| a.0.cmp(&b.0));
        entries.dedup_by(|a, b| a.0 == b.0);
        Self(entries)
    }
}
