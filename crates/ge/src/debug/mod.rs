//! Finding where a result goes wrong, and where the time goes.
//!
//! To fetch an intermediate tensor, name it in [`CompileOptions::outputs`].
//!
//! ```
//! use ge::Tensor;
//! use ge::debug::Debugger;
//! use ge::es::{GraphBuilder, InputSpec};
//!
//! let builder = GraphBuilder::new("ratio");
//! let x = builder.create_input(0, InputSpec::named("x"))?;
//! let graph = builder.build_with_outputs([&(&x / &x)?])?;
//! let found = Debugger::new(&graph, &[Tensor::vector(vec![2f32, 0.0])]).first_nonfinite()?;
//! assert_eq!(found.map(|found| found.index), Some(vec![1]));
//! # Ok::<(), ge::Error>(())
//! ```

mod comparison;
mod distance;
mod names;
mod nonfinite;
mod precision;
mod profile;
mod recording;
mod rehearsal;

use std::fmt;

pub use comparison::{Comparison, ComparisonRow};
use ge_engine::Hooks;
use ge_formats::readable::Name;
pub use ge_ir::Origin;
use ge_ir::{AttrValue, Node, NodeId, Outlet, marks};
pub use nonfinite::Nonfinite;
pub use precision::Precision;
pub use profile::{Profile, ProfileRow};
pub use recording::Recording;
pub use rehearsal::{Rehearsal, RehearsalRow};
use rustc_hash::FxHashMap;

use crate::{CompileOptions, CompiledGraph, Graph, Result, Tensor};

/// A graph with the inputs to study it on. Each study has a session of its own, so variables start
/// from their initial values, unless [`variables`](Self::variables) gives others.
#[derive(Clone, Copy)]
#[must_use]
pub struct Debugger<'a> {
    graph: &'a Graph,
    inputs: &'a [Tensor],
    variables: &'a [(&'a str, &'a Tensor)],
    threads: Option<usize>,
    is_interrupted: Option<&'a dyn Fn() -> bool>,
}

impl<'a> Debugger<'a> {
    /// `inputs` has one tensor for each input, in index order.
    pub fn new(graph: &'a Graph, inputs: &'a [Tensor]) -> Self {
        Self { graph, inputs, variables: &[], threads: None, is_interrupted: None }
    }

    /// The values that variables start from, such as those of a training run that has gone wrong.
    pub fn variables(self, variables: &'a [(&'a str, &'a Tensor)]) -> Self {
        Self { variables, ..self }
    }

    /// The most threads that a run uses.
    pub fn threads(self, threads: usize) -> Self {
        Self { threads: Some(threads), ..self }
    }

    #[doc(hidden)]
    pub fn interrupted_by(self, is_interrupted: &'a dyn Fn() -> bool) -> Self {
        Self { is_interrupted: Some(is_interrupted), ..self }
    }

    fn options(&self) -> CompileOptions {
        self.threads.into_iter().fold(CompileOptions::new(), CompileOptions::threads)
    }

    /// The graph, with the given values as its variables' initial ones.
    fn subject(&self) -> Result<Graph> {
        if self.variables.is_empty() {
            return Ok(self.graph.clone());
        }
        // A session refuses the names and the values that do not fit.
        let session = self.options().stepwise().compile(self.graph)?.session();
        session.set_variables(self.variables)?;
        let (mut graph, values) =
            ((*self.graph.ir()).clone(), FxHashMap::from_iter(self.variables.iter().copied()));
        for_each_node(&mut graph, &mut |node| {
            if let Some(&value) = values.get(node.name().as_str()).filter(|_| node.is_variable()) {
                node.attrs.set("value", value.clone());
            }
            Ok(())
        })?;
        Ok(graph.into())
    }

    /// Runs each node alone, with nothing fused, and shows each output to `observer`.
    fn step_through(
        &self,
        graph: &Graph,
        observer: impl FnMut(&Node, usize, &mut Tensor) -> ge_ir::Result<()>,
    ) -> Result<Vec<Tensor>> {
        self.observe(&self.options().stepwise().compile(graph)?, observer)
    }

    fn observe(
        &self,
        compiled: &CompiledGraph,
        mut observer: impl FnMut(&Node, usize, &mut Tensor) -> ge_ir::Result<()>,
    ) -> Result<Vec<Tensor>> {
        let is_interrupted = || self.is_interrupted.is_some_and(|ask| ask());
        let hooks = Hooks {
            is_interrupted: Some(&is_interrupted),
            observer: Some(&mut observer),
            ..Hooks::default()
        };
        compiled.run_with_hooks(&mut self.inputs.to_vec(), hooks)
    }
}

/// One output of a node, told apart from those of other subgraphs by the node's type and line.
type Output = (Origin, usize);

/// Each node of the graph and its subgraphs, with the graph that it is in.
fn nodes_by_origin(main: &ge_ir::Graph) -> FxHashMap<Origin, (&ge_ir::Graph, &Node)> {
    let graphs = main.subgraphs.values().chain([main]);
    graphs
        .flat_map(|graph| graph.nodes().map(move |(_, node)| (node.into(), (graph, node))))
        .collect()
}

fn is_computed(node: &Node) -> bool {
    !(node.is_input() || node.is_constant() || node.is_variable())
}

fn for_each_node(
    graph: &mut ge_ir::Graph,
    change: &mut dyn FnMut(&mut Node) -> ge_ir::Result<()>,
) -> ge_ir::Result<()> {
    for id in (0..graph.id_bound()).map(NodeId::from_index) {
        graph.node_mut(id).map_or(Ok(()), &mut *change)?;
    }
    graph.subgraphs.values_mut().try_for_each(|subgraph| for_each_node(subgraph, change))
}

/// The node that this one helps to differentiate, by its type and name.
fn forward_of(node: &Node) -> Option<&str> {
    match node.attr(marks::GRADIENT_OF)? {
        AttrValue::String(forward) => Some(forward),
        _ => None,
    }
}

fn output(graph: &ge_ir::Graph, outlet: Outlet) -> Output {
    ((&graph[outlet.node]).into(), outlet.port as usize)
}

fn place(origin: &Origin) -> String {
    origin
        .source
        .as_ref()
        .map(|source| source.to_string().replace(char::is_control, "?"))
        .unwrap_or_default()
}

fn node_name(origin: &Origin) -> String {
    Name(&origin.name).to_string()
}

/// A tensor's name, its node's type and its line, for a table.
fn tensor_cells(node: &Origin, output: usize) -> [String; 3] {
    let port = if output > 0 { format!(":{output}") } else { String::new() };
    [node_name(node) + &port, node.op_type.escape_debug().to_string(), place(node)]
}

/// Writes rows under a heading. The first `numbers` columns are aligned to the right.
fn table(
    f: &mut fmt::Formatter<'_>,
    heading: &[&str],
    numbers: usize,
    rows: Vec<Vec<String>>,
) -> fmt::Result {
    const MOST_SHOWN: usize = 20;
    let hidden = rows.len().saturating_sub(MOST_SHOWN);
    let heading = heading.iter().map(|&title| title.to_owned()).collect();
    let rows: Vec<Vec<String>> =
        std::iter::once(heading).chain(rows.into_iter().take(MOST_SHOWN)).collect();
    for row in &rows {
        let cells = row.iter().enumerate().map(|(k, cell)| {
            let width = rows.iter().map(|row| row[k].chars().count()).max().unwrap_or(0);
            if k < numbers { format!("{cell:>width$}") } else { format!("{cell:<width$}") }
        });
        write!(f, "\n{}", cells.collect::<Vec<_>>().join("  ").trim_end())?;
    }
    if hidden > 0 { write!(f, "\nand {hidden} more") } else { Ok(()) }
}
