//! What generated functions are made of. Nothing here is for use by hand.

use std::sync::{Arc, OnceLock};

use ge_ir::{AttrValue, OpDef, PortKind};

use super::{GraphBuilder, NodeSpec, Operand, Outputs};
use crate::{Graph, Result};

/// The text of a prototype, parsed at first use.
pub struct Prototype {
    text: &'static str,
    parsed: OnceLock<Result<Arc<OpDef>>>,
}

impl Prototype {
    pub const fn new(text: &'static str) -> Self {
        Self { text, parsed: OnceLock::new() }
    }

    pub fn call(&self) -> Call {
        Call::new(self.parsed.get_or_init(|| ge_opdef::parse_one(self.text).map(Arc::new)).clone())
    }
}

/// A [`NodeSpec`] whose parts come in any order, each with its position in the prototype.
pub struct Call {
    def: Result<Arc<OpDef>>,
    inputs: Vec<Vec<Operand>>,
    counts: Vec<Option<usize>>,
    subgraphs: Vec<Vec<Graph>>,
    attrs: Vec<(&'static str, AttrValue)>,
    pub name: Option<String>,
    pub builder: Option<GraphBuilder>,
}

fn put<T: Default>(slots: &mut Vec<T>, position: usize, value: T) {
    slots.resize_with(slots.len().max(position + 1), T::default);
    slots[position] = value;
}

impl Call {
    fn new(def: Result<Arc<OpDef>>) -> Self {
        let (inputs, counts, subgraphs, attrs) = Default::default();
        Self { def, inputs, counts, subgraphs, attrs, name: None, builder: None }
    }

    pub fn builtin(op_type: &str) -> Self {
        Self::new(crate::operators::builtin(op_type).cloned())
    }

    pub fn inputs(
        mut self,
        position: usize,
        members: impl IntoIterator<Item: Into<Operand>>,
    ) -> Self {
        put(&mut self.inputs, position, members.into_iter().map(Into::into).collect());
        self
    }

    pub fn output_count(mut self, position: usize, count: usize) -> Self {
        put(&mut self.counts, position, Some(count));
        self
    }

    pub fn subgraphs(mut self, position: usize, graphs: &[&Graph]) -> Self {
        put(&mut self.subgraphs, position, graphs.iter().copied().cloned().collect());
        self
    }

    pub fn attr(mut self, name: &'static str, value: impl Into<AttrValue>) -> Self {
        self.attrs.push((name, value.into()));
        self
    }

    pub fn bytes(bytes: &[u8]) -> AttrValue {
        AttrValue::Bytes(bytes.to_vec().into())
    }

    pub fn owned<T: ToOwned + ?Sized>(items: &[&T]) -> Vec<T::Owned> {
        items.iter().map(|&item| item.to_owned()).collect()
    }

    #[track_caller]
    pub fn add(self) -> Result<Outputs> {
        let def = self.def?;
        let mut spec = self.inputs.into_iter().fold(NodeSpec::new(&def), NodeSpec::dynamic_input);
        for (port, count) in def.outputs.iter().zip(self.counts) {
            if port.kind == PortKind::Dynamic {
                spec = spec.output_count(count);
            }
        }
        spec = self.subgraphs.iter().fold(spec, NodeSpec::subgraphs);
        spec = self.attrs.into_iter().fold(spec, |spec, (name, value)| spec.attr(name, value));
        spec = self.name.as_deref().into_iter().fold(spec, NodeSpec::name);
        self.builder.iter().fold(spec, NodeSpec::builder).add()
    }
}

/// Defines the type that one operator's function returns.
#[doc(hidden)]
#[macro_export]
macro_rules! __call_type {
    ($name:ident -> $result:ty, |$outputs:ident| $make:expr) => {
        /// A call whose optional parts can still be set.
        #[must_use = "`build` adds the node"]
        pub struct $name {
            call: $crate::es::call::Call,
        }

        impl $name {
            /// Names the node, which is otherwise `<Type>_<n>`.
            #[inline]
            pub fn node_name(mut self, name: &str) -> Self {
                self.call.name = Some(name.into());
                self
            }

            /// Names the builder, which is needed when no input is a tensor of one.
            #[inline]
            pub fn owner_builder(mut self, builder: &$crate::es::GraphBuilder) -> Self {
                self.call.builder = Some(builder.clone());
                self
            }

            /// Adds the node.
            #[inline]
            #[track_caller]
            pub fn build(self) -> $crate::Result<$result> {
                let $outputs = self.call.add()?;
                Ok($make)
            }
        }
    };
}

pub use __call_type as call_type;
