//! A model's inputs and outputs, as they are known before a run.

use std::ffi::CString;

use ge::{AttrValue, Code, DataType, Diagnostic, Format, Result, Shape, TensorDesc};
use ge_ir::Graph;
use ge_prim::Inference;

use super::{CHOICES, RANGES};
use crate::classes::assembly::{declare, declared};
use crate::classes::{dims_of, inferred};
use crate::error::{c_text, invalid};

/// An input or an output.
pub struct End {
    pub name: CString,
    pub data_type: DataType,
    pub format: Format,
    /// -1 where runs may differ.
    pub dims: Vec<i64>,
    /// The most bytes that it takes, or 0 where nothing limits them.
    pub size: usize,
}

/// The dimensions of each input and each output, in one kind of run.
#[derive(Clone)]
pub struct Sizes {
    pub inputs: Vec<Vec<i64>>,
    pub outputs: Vec<Vec<i64>>,
}

pub struct Interface {
    pub inputs: Vec<End>,
    pub outputs: Vec<End>,
    /// The only sizes that it takes, unless there are none.
    pub choices: Vec<Sizes>,
    /// For each dimension of each input in turn.
    ranges: Vec<Vec<i64>>,
}

fn bytes(data_type: DataType, dims: &[i64]) -> Option<usize> {
    crate::tensor::byte_count(data_type, &Shape::from_dims(dims))
}

fn results(graph: &Graph) -> Result<Vec<TensorDesc>> {
    let mut inference = Inference::default();
    graph.results().into_iter().map(|result| inferred(&mut inference, graph, result)).collect()
}

/// `dims` are those of all the inputs, end to end.
fn sizes(graph: &Graph, mut dims: &[i64]) -> Result<Sizes> {
    let (mut graph, mut inputs) = (graph.clone(), Vec::new());
    for input in graph.inputs() {
        let mut desc = declared(&graph[input]);
        let own = dims.split_off(..desc.shape.dims().len());
        let own =
            own.ok_or_else(|| Diagnostic::new(Code::Parse, "its sizes do not fit its inputs"))?;
        desc.shape = Shape::from_dims(own);
        declare(&mut graph[input], desc);
        inputs.push(own.to_vec());
    }
    Ok(Sizes { inputs, outputs: results(&graph)?.iter().map(dims_of).collect() })
}

impl End {
    /// `known` are its dimensions in the largest runs, and in every run if they are `complete`.
    fn new(name: &str, desc: &TensorDesc, known: &[&Vec<i64>], complete: bool) -> Self {
        let mut dims = dims_of(desc);
        if let Some(first) =
            known.first().filter(|first| complete && known.iter().all(|k| k.len() == first.len()))
        {
            let is_fixed = |axis: usize| known.iter().all(|dims| dims[axis] == first[axis]);
            dims = (0..first.len())
                .map(|axis| if is_fixed(axis) { first[axis] } else { -1 })
                .collect();
        }
        let sizes = known.iter().map(|dims| bytes(desc.data_type, dims));
        let size = sizes.collect::<Option<Vec<_>>>().and_then(|sizes| sizes.into_iter().max());
        let (name, size) = (c_text(name), size.or(bytes(desc.data_type, &dims)).unwrap_or(0));
        Self { name, data_type: desc.data_type, format: desc.format, dims, size }
    }
}

impl Interface {
    pub fn of(graph: &Graph) -> Result<Self> {
        let rows = |key| match graph.attrs.get(key) {
            Some(AttrValue::ListListInt(rows)) => rows.clone(),
            _ => Vec::new(),
        };
        let choices =
            rows(CHOICES).iter().map(|dims| sizes(graph, dims)).collect::<Result<Vec<_>>>()?;
        let ranges = rows(RANGES);
        // The greatest length of each range need not suit the operators.
        let greatest = Vec::from_iter(ranges.iter().filter_map(|range| range.last().copied()));
        let largest = match choices.is_empty() {
            true => Vec::from_iter(sizes(graph, &greatest)),
            false => choices.clone(),
        };
        let input = |(at, id): (usize, ge_ir::NodeId)| {
            let known = Vec::from_iter(largest.iter().map(|sizes| &sizes.inputs[at]));
            End::new(graph[id].name(), &declared(&graph[id]), &known, false)
        };
        let output = |(at, (outlet, desc)): (usize, (ge_ir::Outlet, TensorDesc))| {
            let known = Vec::from_iter(largest.iter().map(|sizes| &sizes.outputs[at]));
            End::new(&graph.tensor_name(outlet), &desc, &known, !choices.is_empty())
        };
        let inputs = graph.inputs().into_iter().enumerate().map(input).collect();
        let outputs =
            graph.results().into_iter().zip(results(graph)?).enumerate().map(output).collect();
        Ok(Self { inputs, outputs, choices, ranges })
    }

    /// Fails unless the inputs' dimensions are all within their ranges.
    pub fn require_in_range(&self, inputs: &[Vec<i64>]) -> Result<()> {
        let mut ranges = self.ranges.iter();
        for (end, dims) in self.inputs.iter().zip(inputs) {
            let own: Vec<_> = ranges.by_ref().take(end.dims.len()).collect();
            let fits = |(&dim, range): (&i64, &&Vec<i64>)| match range[..] {
                [least, most] => dim >= least && (most < 0 || dim <= most),
                _ => true,
            };
            if dims.len() != end.dims.len() || !dims.iter().zip(&own).all(fits) {
                let name = &end.name;
                return Err(invalid(format!(
                    "the input {name:?} has the shape {dims:?}, outside {own:?}"
                )));
            }
        }
        Ok(())
    }
}
