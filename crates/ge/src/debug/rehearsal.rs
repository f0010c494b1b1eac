//! A run in float16, beside one in the graph's own types.

use std::fmt;

use ge_ir::Node;
use rustc_hash::FxHashMap;

use super::{
    Debugger, Origin, Output, for_each_node, node_name, nodes_by_origin, output, place, table,
};
use crate::{DataType, Graph, Result, Tensor, bf16, f16};

/// A larger tensor is compared at about this many evenly spaced elements.
const SAMPLE_LENGTH: usize = 1 << 14;
/// Later passes of a loop are only watched for overflow.
const MOST_PASSES_COMPARED: usize = 64;

/// What rounding to float16 does to one tensor.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct RehearsalRow {
    /// The node that gives the tensor.
    pub node: Origin,
    /// Which of the node's outputs it is.
    pub output: usize,
    /// The norm of the difference over that of the exact tensor. It is infinite where only the
    /// rounded run has a NaN or an infinity.
    pub error: f64,
    /// How far `error` exceeds that of the node's worst operand.
    pub growth: f64,
    /// The largest magnitude in the exact tensor.
    pub largest: f64,
}

/// The outcome of [`Debugger::rehearse_float16`]. Its `Display` form is a table.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Rehearsal {
    /// The largest growth first and, where that is equal, the earliest node.
    pub rows: Vec<RehearsalRow>,
    /// The graph's outputs in the rounded run.
    pub outputs: Vec<Tensor>,
    /// The error of each.
    pub output_errors: Vec<f64>,
}

impl Debugger<'_> {
    /// Runs the graph as it is, and again with every floating input, weight and result rounded to
    /// float16, as a device's `force_fp16` mode roughly would. Sums inside a node stay wide.
    pub fn rehearse_float16(&self) -> Result<Rehearsal> {
        let subject = self.subject()?;
        let graph = subject.ir();
        let mut ledger = Ledger { nodes: nodes_by_origin(&graph), ..Ledger::default() };
        let exact_outputs = self.step_through(&subject, |node, port, tensor| {
            if is_computed(node) {
                let passes = ledger.exact.entry((node.into(), port)).or_default();
                let length = if passes.len() < MOST_PASSES_COMPARED { SAMPLE_LENGTH } else { 0 };
                passes.push(Sample::of(tensor, length));
            }
            Ok(())
        })?;

        let mut rounded = (*graph).clone();
        let mut round_source = |node: &Node, exact: &Tensor| {
            let rounded = round(exact)?;
            ledger.enter(node, 0, &Sample::of(exact, SAMPLE_LENGTH), &rounded);
            Ok(rounded)
        };
        let feeds = graph.inputs().into_iter().zip(self.inputs);
        let inputs = feeds.map(|(id, feed)| round_source(&graph[id], feed));
        let inputs = inputs.collect::<ge_ir::Result<Vec<_>>>()?;
        for_each_node(&mut rounded, &mut |node| {
            if let Some(value) = node.attrs.tensor("value").filter(|_| !is_computed(node)) {
                let rounded = round_source(node, value)?;
                node.attrs.set("value", rounded);
            }
            Ok(())
        })?;
        let debugger = Debugger { inputs: &inputs, ..*self };
        let mut passes = FxHashMap::<Output, usize>::default();
        let outputs = debugger.step_through(&Graph::from(rounded), |node, port, tensor| {
            *tensor = round(tensor)?;
            let key = (node.into(), port);
            let pass = passes.entry(key.clone()).or_default();
            // The rounded run may take a branch, or make a pass, that the exact one did not.
            let exact = ledger.exact.get_mut(&key).and_then(|passes| passes.get_mut(*pass));
            if let Some(exact) = exact.map(std::mem::take) {
                ledger.enter(node, port, &exact, tensor);
            }
            *pass += 1;
            Ok(())
        })?;

        let pairs = exact_outputs.iter().zip(&outputs);
        let output_errors =
            pairs.map(|(exact, rounded)| Sample::of(exact, SAMPLE_LENGTH).error(rounded)).collect();
        ledger.rows.sort_by(|a, b| b.growth.total_cmp(&a.growth));
        Ok(Rehearsal { rows: ledger.rows, outputs, output_errors })
    }
}

fn is_computed(node: &Node) -> bool {
    !(node.is_input() || node.is_constant() || node.is_variable())
}

fn round(tensor: &Tensor) -> ge_ir::Result<Tensor> {
    let rounded = || tensor.to_f64s().into_iter().flatten().map(f16::from_f64);
    let shape = tensor.shape();
    let rounded = match tensor.data_type() {
        DataType::Float32 => Tensor::new(shape, rounded().map(f32::from).collect()),
        DataType::Float64 => Tensor::new(shape, rounded().map(f64::from).collect()),
        DataType::BFloat16 => {
            Tensor::new(shape, rounded().map(|x| bf16::from_f32(x.into())).collect())
        }
        _ => return Ok(tensor.clone()),
    };
    Ok(rounded?.with_format(tensor.format()))
}

/// What is kept of a tensor of the exact run.
#[derive(Default)]
struct Sample {
    shape: Vec<usize>,
    stride: usize,
    values: Vec<f64>,
    nonfinite: usize,
    largest: f64,
}

impl Sample {
    fn of(tensor: &Tensor, length: usize) -> Self {
        let all = tensor.to_f64s().unwrap_or_default();
        // An odd stride does not keep to one column of a matrix whose width is a power of two.
        let stride = all.len().div_ceil(SAMPLE_LENGTH) | 1;
        let finite = || all.iter().filter(|x| x.is_finite());
        Self {
            shape: tensor.shape().to_vec(),
            stride,
            values: all.iter().step_by(stride).take(length).copied().collect(),
            nonfinite: all.len() - finite().count(),
            largest: finite().fold(0.0, |largest, x| x.abs().max(largest)),
        }
    }

    fn error(&self, rounded: &Tensor) -> f64 {
        let values = rounded.to_f64s().unwrap_or_default();
        if values.iter().filter(|x| !x.is_finite()).count() > self.nonfinite {
            return f64::INFINITY;
        } else if rounded.shape() != self.shape {
            return 1.0;
        }
        let pairs = self.values.iter().zip(values.iter().step_by(self.stride));
        let (mut difference, mut exact, mut other) = (0f64, 0f64, 0f64);
        for (&a, &b) in pairs.filter(|(a, b)| a.is_finite() && b.is_finite()) {
            (difference, exact, other) = (difference.hypot(a - b), exact.hypot(a), other.hypot(b));
        }
        match exact {
            _ if difference == 0.0 => 0.0,
            0.0 => difference / other,
            _ => difference / exact,
        }
    }
}

#[derive(Default)]
struct Ledger<'a> {
    nodes: FxHashMap<Origin, (&'a ge_ir::Graph, &'a Node)>,
    exact: FxHashMap<Output, Vec<Sample>>,
    /// Each tensor's row and its latest error.
    entries: FxHashMap<Output, (usize, f64)>,
    rows: Vec<RehearsalRow>,
    /// Stands for the error of a tensor that was not seen, such as a subgraph's input.
    worst_error: f64,
}

impl Ledger<'_> {
    fn enter(&mut self, node: &Node, port: usize, exact: &Sample, rounded: &Tensor) {
        let (origin, error) = (Origin::from(node), exact.error(rounded));
        let inherited = match self.nodes.get(&origin) {
            _ if !is_computed(node) => 0.0,
            Some((graph, node)) if node.subgraphs.is_empty() => {
                let sources = node.inputs().iter().filter_map(|input| input.source());
                let entries = sources.map(|source| self.entries.get(&output(graph, source)));
                entries
                    .map(|entry| entry.map_or(self.worst_error, |entry| entry.1))
                    .fold(0.0, f64::max)
            }
            _ => self.worst_error,
        };
        let growth = if error > inherited { error - inherited } else { 0.0 };
        self.worst_error = self.worst_error.max(error);
        let entry = self.entries.entry((origin.clone(), port)).or_insert_with(|| {
            self.rows.push(RehearsalRow {
                node: origin,
                output: port,
                error,
                growth,
                largest: 0.0,
            });
            (self.rows.len() - 1, error)
        });
        entry.1 = error;
        let row = &mut self.rows[entry.0];
        (row.error, row.growth) = (row.error.max(error), row.growth.max(growth));
        row.largest = row.largest.max(exact.largest);
    }
}

impl fmt::Display for Rehearsal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let errors: Vec<_> =
            self.output_errors.iter().map(|error| format!("{error:.1e}")).collect();
        write!(f, "relative error of the outputs in float16: {}", errors.join(", "))?;
        let row = |row: &RehearsalRow| {
            let mut cells =
                Vec::from([row.growth, row.error, row.largest].map(|x| format!("{x:.1e}")));
            let port = if row.output > 0 { format!(":{}", row.output) } else { String::new() };
            cells.extend([
                node_name(&row.node) + &port,
                row.node.op_type.escape_debug().to_string(),
                place(&row.node),
            ]);
            cells
        };
        let rows = self.rows.iter().filter(|row| row.growth > 0.0).map(row).collect();
        table(f, &["growth", "error", "largest", "node", "type", "line"], 3, rows)
    }
}
