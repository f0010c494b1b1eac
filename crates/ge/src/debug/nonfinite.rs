//! The search for the first NaN or infinity.

use std::fmt;

use ge_ir::{Node, Operand};
use rustc_hash::FxHashMap;

use super::distance::position_of;
use super::{Debugger, Origin, Output, forward_of, nodes_by_origin, output};
use crate::{Code, Diagnostic, Result, Tensor};

/// The first tensor of a run that holds a NaN or an infinity. Its `Display` form is a report that
/// adds the user's line and the range of each operand.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Nonfinite {
    /// The node that gave it.
    pub node: Origin,
    /// Which of the node's outputs it is.
    pub output: usize,
    /// The position of the first such element.
    pub index: Vec<usize>,
    /// That element.
    pub value: f64,
    /// How many such elements there are.
    pub count: usize,
    report: Diagnostic,
}

impl fmt::Display for Nonfinite {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let report = self.report.to_string();
        f.write_str(report.split_once(": ").map_or(&report, |(_label, text)| text))
    }
}

impl Debugger<'_> {
    /// The first input or node that gives a NaN or an infinity, subgraphs included.
    pub fn first_nonfinite(&self) -> Result<Option<Nonfinite>> {
        self.search(|x| !x.is_finite())
    }

    /// As [`first_nonfinite`](Self::first_nonfinite), for a graph whose infinities are meant, as in
    /// an attention mask.
    pub fn first_nan(&self) -> Result<Option<Nonfinite>> {
        self.search(f64::is_nan)
    }

    fn search(&self, is_wanted: fn(f64) -> bool) -> Result<Option<Nonfinite>> {
        let subject = self.subject()?;
        let graph = subject.ir();
        let mut search = Search { is_wanted, ranges: FxHashMap::default() };
        let mut feeds = graph.inputs().into_iter().zip(self.inputs);
        let mut found = feeds.find_map(|(id, feed)| search.look(&graph[id], 0, feed));
        let outcome = match found {
            Some(_) => Ok(Vec::new()),
            None => self.step_through(&subject, |node, port, tensor| {
                found = found
                    .take()
                    .or_else(|| search.look(node, port, tensor).filter(|_| !node.is_constant()));
                found.as_ref().map_or(Ok(()), |found| Err(found.report.clone()))
            }),
        };
        // A constant counts only where it is an output itself.
        if found.is_none() {
            let mut results = graph.results().into_iter().zip(outcome?);
            found = results
                .find_map(|(o, tensor)| search.look(&graph[o.node], o.port as usize, &tensor));
        }
        Ok(found.map(|mut found| {
            if let Some(&(graph, node)) = nodes_by_origin(&graph).get(&found.node) {
                found.report.operands = search.operands(graph, node);
            }
            found
        }))
    }
}

struct Search {
    is_wanted: fn(f64) -> bool,
    /// The type, shape and range that each tensor last had.
    ranges: FxHashMap<Output, String>,
}

impl Search {
    fn look(&mut self, node: &Node, port: usize, tensor: &Tensor) -> Option<Nonfinite> {
        let values = tensor.parts()?;
        self.ranges.insert((node.into(), port), range(tensor, &values));
        let first = values.iter().position(|&x| (self.is_wanted)(x))?;
        let parts = values.len() / tensor.len();
        let count = values.chunks(parts).filter(|z| z.iter().any(|&x| (self.is_wanted)(x))).count();
        let index = position_of(first / parts, tensor.shape());
        let (value, total) = (values[first], tensor.len());
        let role = forward_of(node).map(|forward| format!(", in the gradient of {forward}"));
        let message = format!(
            "output {port} of {} {:?} is {value} at {index:?} ({count} of {total} elements){}",
            node.op_type,
            node.name(),
            role.unwrap_or_default()
        );
        let report = Diagnostic::new(Code::BadValue, message).at(node);
        Some(Nonfinite { node: node.into(), output: port, index, value, count, report })
    }

    fn operands(&self, graph: &ge_ir::Graph, node: &Node) -> Vec<Operand> {
        const MOST_SHOWN: usize = 16;
        let operands = node.inputs().iter().filter_map(|input| {
            let producer = &graph[input.source()?.node];
            let stored = || {
                let value = producer
                    .attrs
                    .tensor("value")
                    .filter(|_| producer.is_constant() || producer.is_variable())?;
                Some(range(value, &value.parts()?))
            };
            let found = self.ranges.get(&output(graph, input.source()?)).cloned().or_else(stored);
            Some(Operand {
                port: input.full_name(),
                found: found.unwrap_or_default(),
                producer: Some(producer.into()),
            })
        });
        operands.take(MOST_SHOWN).collect()
    }
}

fn range(tensor: &Tensor, values: &[f64]) -> String {
    let show = |x: f64| {
        if tensor.data_type().part().is_float() && tensor.data_type().part().bits() < 64 {
            format!("{:?}", x as f32)
        } else {
            format!("{x:?}")
        }
    };
    let [least, most] = [f64::min, f64::max].map(|pick| values.iter().copied().reduce(pick));
    let range = least.zip(most).map(|(least, most)| format!(", {} to {}", show(least), show(most)));
    let nan = if values.iter().any(|x| x.is_nan()) { ", with NaN" } else { "" };
    format!("{}{}{nan}", tensor.desc(), range.unwrap_or_default())
}
