//! The numbers of dynamic ports: derived where they can be, and compared where given twice.

use ge_ir::limits::MAX_PORTS;
use ge_ir::{AttrType, AttrValue, Attrs, Extent, OpDef, PortKind};

use super::operand::{Argument, OperandValue};
use crate::{Result, invalid};

/// A node's operands and attributes, as the caller gave them.
pub(super) struct GivenArguments<'a> {
    pub def: &'a OpDef,
    pub arguments: &'a [Argument],
    pub attrs: &'a mut Attrs,
    /// How many results the last subgraph has.
    pub subgraph_results: Option<usize>,
}

/// At least what a port takes, with its handle.
const BYTES_A_PORT: usize = 320;

impl GivenArguments<'_> {
    /// Sets the attributes that count ports, and returns the size of each dynamic output.
    pub fn resolve_counts(&mut self, given: &[Option<usize>]) -> Result<Vec<usize>> {
        self.count_inputs()?;
        let def = self.def;
        let outputs = def.outputs.iter().filter(|port| port.kind == PortKind::Dynamic);
        let mut counts = Vec::new();
        for (i, port) in outputs.enumerate() {
            let parameter = format!("{}_num", port.name);
            let stated = given.get(i).copied().flatten();
            let count = match (stated, self.implied_outputs()?) {
                (Some(stated), Some((implied, reason))) if stated != implied => {
                    let op = &def.op_type;
                    return Err(invalid(format!("{op}: `{parameter}` is {stated}, but {reason}")));
                }
                (Some(count), _) | (None, Some((count, _))) => count,
                (None, None) => self.likely_outputs().ok_or_else(|| {
                    invalid(format!("{} needs `{parameter}`, the number of outputs", def.op_type))
                })?,
            };
            if count > MAX_PORTS {
                let message = format!("`{parameter}` is {count}, and the limit is {MAX_PORTS}");
                return Err(invalid(message));
            }
            ge_ir::require_memory(count * BYTES_A_PORT)?;
            if let Some(name) = self.output_count_attr() {
                self.attrs.set(name, count as i64);
            }
            counts.push(count);
        }
        Ok(counts)
    }

    fn has_count_attr(&self, name: &str) -> bool {
        self.def.attr(name).is_some_and(|attr| attr.attr_type == AttrType::Int)
    }

    fn output_count_attr(&self) -> Option<&'static str> {
        let n = self.lists().next().is_none().then_some("N");
        ["num_split", "num", "top_paths"]
            .into_iter()
            .chain(n)
            .find(|name| self.has_count_attr(name))
    }

    /// The name and size of each dynamic input.
    fn lists(&self) -> impl Iterator<Item = (&str, usize)> {
        let ports = self.def.inputs.iter().enumerate();
        ports.filter(|(_, port)| port.kind == PortKind::Dynamic).map(|(position, port)| {
            (port.name.as_str(), self.arguments.iter().filter(|(at, _)| *at == position).count())
        })
    }

    fn count_inputs(&mut self) -> Result<()> {
        let Some((name, length)) = self.lists().next() else { return Ok(()) };
        if !self.has_count_attr("N") {
            return Ok(());
        }
        match self.attrs.int("N") {
            None => self.attrs.set("N", length as i64),
            Some(n) if !self.lists().any(|(_, length)| length as i64 == n) => {
                let op = &self.def.op_type;
                return Err(invalid(format!(
                    "{op}: `N` is {n}, but `{name}` has {length} tensors"
                )));
            }
            Some(_) => {}
        }
        Ok(())
    }

    /// A count that another argument states, with the words for it.
    fn implied_outputs(&self) -> Result<Option<(usize, String)>> {
        let attr = self.output_count_attr();
        if let Some((name, count)) = attr.and_then(|name| Some((name, self.attrs.int(name)?))) {
            let reason = format!("`{name}` is {count}");
            return match usize::try_from(count) {
                Ok(count) => Ok(Some((count, reason))),
                Err(_) => Err(invalid(format!("{}: {reason}, below zero", self.def.op_type))),
            };
        }
        let mirrors = matches!(
            self.def.op_type.as_str(),
            "IdentityN" | "ShapeN" | "HcomBroadcast" | "ScatterList"
        );
        let mirrors = mirrors || self.def.family == "foreach";
        let list = self.lists().next().filter(|_| mirrors);
        Ok(list.map(|(name, length)| (length, format!("`{name}` has {length} tensors"))))
    }

    /// A count that follows from the graph. If a stated one differs, that is for `check` to report.
    fn likely_outputs(&self) -> Option<usize> {
        let extent = |position: usize, axis: i64| {
            let shape = match &self.arguments.get(position)?.1 {
                OperandValue::Holder(tensor) => tensor.shape().ok()?,
                OperandValue::Constant(tensor) => tensor.desc().shape,
                OperandValue::Provisional(tensors) => tensors[0].desc().shape,
                OperandValue::Numbers(literal) => ge_ir::Shape::fixed(&literal.shape),
            };
            let extents = shape.extents()?;
            let axis = if axis < 0 { axis + extents.len() as i64 } else { axis };
            extents.get(usize::try_from(axis).ok()?).and_then(Extent::fixed)
        };
        match (self.def.op_type.as_str(), self.attrs.get("size_splits")) {
            ("While" | "StatelessWhile" | "_While" | "For", _) => Some(self.lists().next()?.1),
            ("Unpack", _) => extent(0, self.attrs.int("axis").unwrap_or(0)),
            ("SplitV", _) => extent(1, 0),
            ("DynamicRNNGrad" | "DynamicRNNV2Grad", _) => Some(0),
            ("SplitVD", Some(AttrValue::ListInt(sizes))) => Some(sizes.len()),
            _ => self.subgraph_results,
        }
    }
}
