//! A run here, beside tensors that were recorded elsewhere.

use std::fmt;

use ge_ir::{Graph, Node, NodeId, Outlet};
use rustc_hash::FxHashMap;

use super::distance::{Sample, between, position_of};
use super::recording::{Entry, Matches, as_type, with_bits_read};
use super::{Debugger, Origin, Precision, Recording, is_computed, node_name, table, tensor_cells};
use crate::{Result, Tensor, f16, invalid};

/// A device rounds in its own order, so its error is only of the same size as ours.
const ROUNDING_MARGIN: f64 = 2.0;
const MOST_NAMED: usize = 10;

/// How one recorded tensor differs from the one computed here.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ComparisonRow {
    /// The node that gives the tensor.
    pub node: Origin,
    /// Which of the node's outputs it is.
    pub output: usize,
    /// The norm of the difference over that of our tensor, which is computed from the nearest
    /// recorded ones. It is infinite where only one side has a NaN or an infinity.
    pub error: f64,
    /// What is left of `error` beyond rounding, and beyond what an earlier row has shown.
    pub growth: f64,
    /// The position of the element that differs most.
    pub position: Vec<usize>,
    /// That element here.
    pub expected: f64,
    /// That element in the recording.
    pub found: f64,
    /// The nodes before it whose results were not recorded, and which may be to blame as well.
    pub unrecorded: Vec<Origin>,
}

/// The outcome of [`Debugger::compare`]. Its `Display` form is a table.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Comparison {
    /// The largest growth first and, where that is equal, the earliest node.
    pub rows: Vec<ComparisonRow>,
    /// The name of each recorded tensor that was not compared, and the reason.
    pub unused: Vec<(String, String)>,
}

impl Debugger<'_> {
    /// Ranks the nodes by where a recording first departs from a run here.
    ///
    /// Each recorded tensor replaces ours once it has been compared. So a node is judged on the
    /// operands that it really had, and a fault is not blamed on all that follow it.
    pub fn compare(&self, recording: &Recording) -> Result<Comparison> {
        let subject = self.subject()?;
        let graph = subject.ir();
        let mut study = Study::new(&graph, recording.matched_with(&graph));
        self.step_through_main(&subject, None, |node, port, ours| study.compare(node, port, ours))?;
        self.step_through_main(&subject, None, |node, port, ours| {
            study.measure_drift(node, port, ours)
        })?;
        if study.precision.is_some() {
            self.step_through_main(&subject, study.precision, |node, port, rounded| {
                study.measure_rounding(node, port, rounded)
            })?;
        }
        study.finish()
    }
}

struct Compared<'a> {
    row: ComparisonRow,
    outlet: Outlet,
    entry: &'a Entry,
    ours: Sample,
    /// The error that the recording's precision alone gives here.
    rounding: f64,
    /// The error against a run that takes nothing from the recording. A tensor that agrees with
    /// that is not at fault, however wrong its recorded operands are.
    drift: f64,
}

struct Study<'a> {
    graph: &'a Graph,
    waiting: FxHashMap<Outlet, &'a Entry>,
    unused: Vec<(String, String)>,
    /// In the order of the run.
    compared: Vec<Compared<'a>>,
    positions: FxHashMap<Outlet, usize>,
    /// That of the recording's narrowest floats.
    precision: Option<Precision>,
}

/// The recorded tensor as a stand-in for ours, or why it can be none.
fn fitted(recorded: &Tensor, ours: &Tensor) -> std::result::Result<Tensor, String> {
    let long_axes = |t: &Tensor| Vec::from_iter(t.shape().iter().copied().filter(|&n| n != 1));
    let fits = long_axes(recorded) == long_axes(ours) || recorded.shape() == [ours.len()];
    let converted = fits.then(|| as_type(recorded, ours.data_type())).flatten();
    match converted.and_then(|tensor| tensor.reshaped(ours.shape()).ok()) {
        Some(tensor) => Ok(tensor.with_format(ours.format())),
        None => Err(format!("it is {}, and the node gives {}", recorded.desc(), ours.desc())),
    }
}

/// Those of our tensor and of the recorded one.
fn elements(ours: &Tensor, theirs: &Tensor) -> [Vec<f64>; 2] {
    let [mut ours, theirs] = [ours, theirs].map(|tensor| tensor.parts().unwrap_or_default());
    // A mask of -1e9 is meant to become minus infinity in float16.
    for (own, &recorded) in ours.iter_mut().zip(&theirs) {
        if recorded == f64::NEG_INFINITY && *own < f16::MIN.to_f64() {
            *own = recorded;
        }
    }
    [ours, theirs]
}

impl<'a> Study<'a> {
    fn new(graph: &'a Graph, Matches { entries: waiting, unused }: Matches<'a>) -> Self {
        let (compared, positions) = Default::default();
        Self { graph, waiting, unused, compared, positions, precision: None }
    }

    fn outlet(&self, node: &Node, port: usize) -> Option<Outlet> {
        Some(self.graph.find(node.name())?.output(port))
    }

    fn compare(&mut self, node: &Node, port: usize, tensor: &mut Tensor) -> ge_ir::Result<()> {
        let found = self.outlet(node, port).and_then(|outlet| self.waiting.remove_entry(&outlet));
        let Some((outlet, entry)) = found else { return Ok(()) };
        let recorded = with_bits_read(&entry.read()?, tensor.data_type());
        let theirs = match fitted(&recorded, tensor) {
            Ok(theirs) => theirs,
            Err(reason) => {
                self.unused.push((entry.name.clone(), reason));
                return Ok(());
            }
        };
        if self.precision != Some(Precision::BFloat16) {
            self.precision = Precision::of(recorded.data_type()).or(self.precision);
        }
        let [ours, found] = elements(tensor, &theirs);
        let (error, worst) = between(&ours, &found);
        let parts = ours.len().checked_div(tensor.len()).unwrap_or(1).max(1);
        let row = ComparisonRow {
            node: node.into(),
            output: port,
            error,
            growth: 0.0,
            position: position_of(worst / parts, tensor.shape()),
            expected: ours.get(worst).copied().unwrap_or_default(),
            found: found.get(worst).copied().unwrap_or_default(),
            unrecorded: Vec::new(),
        };
        self.positions.insert(outlet, self.compared.len());
        self.compared.push(Compared {
            row,
            outlet,
            entry,
            ours: Sample::of(tensor),
            rounding: 0.0,
            drift: error,
        });
        *tensor = theirs;
        Ok(())
    }

    fn compared_at(&mut self, node: &Node, port: usize) -> Option<&mut Compared<'a>> {
        let position = *self.positions.get(&self.outlet(node, port)?)?;
        self.compared.get_mut(position)
    }

    fn measure_drift(&mut self, node: &Node, port: usize, ours: &Tensor) -> ge_ir::Result<()> {
        let Some(compared) = self.compared_at(node, port) else { return Ok(()) };
        if let Ok(theirs) = fitted(&compared.entry.read()?, ours) {
            let [ours, theirs] = elements(ours, &theirs);
            compared.drift = between(&ours, &theirs).0;
        }
        Ok(())
    }

    fn measure_rounding(
        &mut self,
        node: &Node,
        port: usize,
        rounded: &mut Tensor,
    ) -> ge_ir::Result<()> {
        let Some(compared) = self.compared_at(node, port) else { return Ok(()) };
        // An overflow is not excused: it is where the device goes wrong.
        compared.rounding = compared.ours.error_of_finite(rounded);
        if let Ok(theirs) = fitted(&compared.entry.read()?, rounded) {
            *rounded = theirs;
        }
        Ok(())
    }

    /// Gives each unrecorded node to the first row that depends on it. A later row that does too
    /// inherits that row's error, since the same fault may have reached both.
    fn apportion_blame(&mut self) {
        let (graph, mut shown) = (self.graph, FxHashMap::<NodeId, (f64, Outlet)>::default());
        let sources = |id: NodeId| graph[id].inputs().iter().filter_map(|input| input.source());
        for Compared { row, outlet, rounding, drift, .. } in &mut self.compared {
            let excess = (row.error - ROUNDING_MARGIN * *rounding).max(0.0).min(*drift);
            let (mut pending, mut inherited) = (Vec::from_iter(sources(outlet.node)), 0f64);
            while let Some(source) = pending.pop() {
                if self.positions.contains_key(&source) || !is_computed(&graph[source.node]) {
                    continue;
                } else if let Some(&(earlier, _)) =
                    shown.get(&source.node).filter(|&&(_, by)| by != *outlet)
                {
                    inherited = inherited.max(earlier);
                } else if shown.insert(source.node, (excess, *outlet)).is_none() {
                    row.unrecorded.push((&graph[source.node]).into());
                    pending.extend(sources(source.node));
                }
            }
            row.growth = if excess > inherited { excess - inherited } else { 0.0 };
        }
    }

    fn finish(mut self) -> Result<Comparison> {
        self.apportion_blame();
        let unreached = self.waiting.values().map(|entry| entry.name.clone());
        self.unused.extend(unreached.map(|name| (name, "the run gives no such tensor".into())));
        self.unused.sort();
        let mut rows = Vec::from_iter(self.compared.into_iter().map(|compared| compared.row));
        rows.sort_by(|a, b| b.growth.total_cmp(&a.growth));
        let comparison = Comparison { rows, unused: self.unused };
        match comparison.rows.is_empty() {
            true => Err(invalid(comparison.to_string())),
            false => Ok(comparison),
        }
    }
}

impl fmt::Display for Comparison {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let departing: Vec<_> = self.rows.iter().filter(|row| row.growth > 0.0).collect();
        let (count, all) = (self.rows.len(), self.rows.len() + self.unused.len());
        write!(f, "{count} of {all} recorded tensors were compared")?;
        if let Some(first) = departing.first() {
            let row = |row: &&ComparisonRow| {
                let numbers = [row.growth, row.error].map(|x| format!("{x:.1e}"));
                numbers.into_iter().chain(tensor_cells(&row.node, row.output)).collect()
            };
            let rows = departing.iter().map(row).collect();
            table(f, &["growth", "error", "node", "type", "line"], 2, rows)?;
            let (name, index) = (node_name(&first.node), &first.position);
            let [found, expected] = [first.found, first.expected].map(|x| x as f32);
            write!(f, "\n{name} differs most at {index:?}: {found:?} recorded, {expected:?} here")?;
            if !first.unrecorded.is_empty() {
                let names = Vec::from_iter(first.unrecorded.iter().take(MOST_NAMED).map(node_name));
                let more = if first.unrecorded.len() > MOST_NAMED { ", ..." } else { "" };
                write!(f, "\nnot recorded, and so also suspect: {}{more}", names.join(", "))?;
            }
        } else if count > 0 {
            write!(f, ", and they agree")?;
        }
        for (name, reason) in self.unused.iter().take(MOST_NAMED) {
            write!(f, "\nnot used: {name:?}: {reason}")?;
        }
        match self.unused.len().saturating_sub(MOST_NAMED) {
            0 => Ok(()),
            hidden => write!(f, "\nnot used: {hidden} more"),
        }
    }
}
