//! Running a graph as if it were computed in 16 bits.

use std::fmt;

use ge_ir::Node;

use super::{Debugger, for_each_node, is_computed};
use crate::{DataType, Graph, Result, Tensor, bf16, f16};

/// A narrow type in which a device may compute a float32 graph.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Precision {
    /// Eleven significant bits, up to 65,504.
    Float16,
    /// Eight significant bits, with the range of float32.
    BFloat16,
}

impl Precision {
    /// The precision of that type, if it is one of these.
    pub fn of(data_type: DataType) -> Option<Self> {
        [Self::Float16, Self::BFloat16].into_iter().find(|own| own.data_type() == data_type)
    }

    /// The type that has this precision.
    pub fn data_type(self) -> DataType {
        match self {
            Self::Float16 => DataType::Float16,
            Self::BFloat16 => DataType::BFloat16,
        }
    }

    /// A tensor of floats in this type. Any other stays as it is.
    pub(super) fn narrow(self, tensor: &Tensor) -> ge_ir::Result<Tensor> {
        floats_as(tensor, self.data_type())
    }

    /// The tensor in its own type, with only this precision.
    pub(super) fn round(self, tensor: &Tensor) -> ge_ir::Result<Tensor> {
        floats_as(&self.narrow(tensor)?, tensor.data_type())
    }
}

impl fmt::Display for Precision {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.data_type().fmt(f)
    }
}

pub(super) fn is_plain_float(data_type: DataType) -> bool {
    matches!(data_type, DataType::Float32 | DataType::Float64) || Precision::of(data_type).is_some()
}

/// Converts between the floats of 16 bits and more, and leaves other tensors as they are.
pub(super) fn floats_as(tensor: &Tensor, data_type: DataType) -> ge_ir::Result<Tensor> {
    let (values, shape) = (|| tensor.to_f64s().into_iter().flatten(), tensor.shape());
    let converted = match data_type {
        _ if data_type == tensor.data_type() || !is_plain_float(tensor.data_type()) => {
            return Ok(tensor.clone());
        }
        DataType::Float16 => Tensor::new(shape, values().map(f16::from_f64).collect()),
        DataType::BFloat16 => Tensor::new(shape, values().map(bf16::from_f64).collect()),
        DataType::Float32 => Tensor::new(shape, values().map(|x| x as f32).collect()),
        _ => Tensor::new(shape, values().collect::<Vec<f64>>()),
    };
    Ok(converted?.with_format(tensor.format()))
}

impl Debugger<'_> {
    /// The graph and its inputs, with every floating input and weight rounded. `observer` sees each
    /// of those before and after.
    pub(super) fn with_rounded_sources(
        &self,
        graph: &ge_ir::Graph,
        precision: Precision,
        mut observer: impl FnMut(&Node, &Tensor, &Tensor),
    ) -> Result<(Graph, Vec<Tensor>)> {
        let mut round = |node: &Node, exact: &Tensor| {
            precision.round(exact).inspect(|rounded| observer(node, exact, rounded))
        };
        let feeds = graph.inputs().into_iter().zip(self.inputs);
        let inputs = feeds.map(|(id, feed)| round(&graph[id], feed));
        let (inputs, mut rounded) = (inputs.collect::<ge_ir::Result<_>>()?, graph.clone());
        for_each_node(&mut rounded, &mut |node| {
            if let Some(value) = node.attrs.tensor("value").filter(|_| !is_computed(node)) {
                let rounded = round(node, value)?;
                node.attrs.set("value", rounded);
            }
            Ok(())
        })?;
        Ok((rounded.into(), inputs))
    }

    /// As [`step_through`](Self::step_through), with every tensor rounded if there is a `precision`.
    /// `observer` sees only the main graph's.
    pub(super) fn step_through_main(
        &self,
        graph: &Graph,
        precision: Option<Precision>,
        mut observer: impl FnMut(&Node, usize, &mut Tensor) -> ge_ir::Result<()>,
    ) -> Result<()> {
        let (graph, inputs) = match precision {
            Some(precision) => self.with_rounded_sources(&graph.ir(), precision, |_, _, _| {})?,
            None => (graph.clone(), self.inputs.to_vec()),
        };
        let compiled = self.options().stepwise().compile(&graph)?;
        let (main, debugger) = (compiled.ir(), Debugger { inputs: &inputs, ..*self });
        let mut seen = rustc_hash::FxHashSet::default();
        debugger.observe(&compiled, |node, port, tensor| {
            if let Some(precision) = precision {
                *tensor = precision.round(tensor)?;
            }
            // A tensor that a later node overwrites is shown again.
            match main.find(node.name()).filter(|&id| std::ptr::eq(&main[id], node)) {
                Some(id) if seen.insert(id.output(port)) => observer(node, port, tensor),
                _ => Ok(()),
            }
        })?;
        Ok(())
    }
}
