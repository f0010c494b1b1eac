//! A run in 16 bits, beside one in the graph's own types.

use std::fmt;

use ge_ir::Node;
use rustc_hash::FxHashMap;

use super::distance::Sample;
use super::{
    Debugger, Origin, Output, Precision, is_computed, nodes_by_origin, output, table, tensor_cells,
};
use crate::{Result, Tensor};

/// Later passes of a loop are only watched for overflow.
const MOST_PASSES_COMPARED: usize = 64;

/// What rounding does to one tensor.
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

/// The outcome of [`Debugger::rehearse`]. Its `Display` form is a table.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Rehearsal {
    /// What the tensors were rounded to.
    pub precision: Precision,
    /// The largest growth first and, where that is equal, the earliest node.
    pub rows: Vec<RehearsalRow>,
    /// The graph's outputs in the rounded run.
    pub outputs: Vec<Tensor>,
    /// The error of each.
    pub output_errors: Vec<f64>,
}

impl Debugger<'_> {
    /// [`rehearse`](Self::rehearse) in float16, as a device's `force_fp16` mode roughly would.
    pub fn rehearse_float16(&self) -> Result<Rehearsal> {
        self.rehearse(Precision::Float16)
    }

    /// Runs the graph as it is, and again with every floating input, weight and result rounded to
    /// `precision`. Sums inside a node stay wide.
    pub fn rehearse(&self, precision: Precision) -> Result<Rehearsal> {
        let subject = self.subject()?;
        let graph = subject.ir();
        let mut ledger = Ledger { nodes: nodes_by_origin(&graph), ..Ledger::default() };
        let exact_outputs = self.step_through(&subject, |node, port, tensor| {
            if is_computed(node) {
                let passes = ledger.exact.entry((node.into(), port)).or_default();
                let (sample, is_late) = (Sample::of(tensor), passes.len() >= MOST_PASSES_COMPARED);
                passes.push(if is_late { sample.without_values() } else { sample });
            }
            Ok(())
        })?;

        let (rounded, inputs) =
            self.with_rounded_sources(&graph, precision, |node, exact, rounded| {
                ledger.enter(node, 0, &Sample::of(exact), rounded);
            })?;
        let debugger = Debugger { inputs: &inputs, ..*self };
        let mut passes = FxHashMap::<Output, usize>::default();
        let outputs = debugger.step_through(&rounded, |node, port, tensor| {
            *tensor = precision.round(tensor)?;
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
            pairs.map(|(exact, rounded)| Sample::of(exact).error(rounded)).collect();
        ledger.rows.sort_by(|a, b| b.growth.total_cmp(&a.growth));
        Ok(Rehearsal { precision, rows: ledger.rows, outputs, output_errors })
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
        write!(f, "relative error of the outputs in {}: {}", self.precision, errors.join(", "))?;
        let row = |row: &RehearsalRow| {
            let numbers = [row.growth, row.error, row.largest].map(|x| format!("{x:.1e}"));
            numbers.into_iter().chain(tensor_cells(&row.node, row.output)).collect()
        };
        let rows = self.rows.iter().filter(|row| row.growth > 0.0).map(row).collect();
        table(f, &["growth", "error", "largest", "node", "type", "line"], 3, rows)
    }
}
