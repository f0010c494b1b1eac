//! The builder.

use std::fmt;
use std::panic::Location;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Arc, Mutex, MutexGuard};

use ge_ir::{AttrValue, Extent, NodeId, Outlet, Shape, SmolStr};

use super::draft::{Checkpoint, Draft};
use super::{Locator, Site, TensorHolder};
use crate::typed::{self, GraphInference, TypedGraph};
use crate::{Graph, Result, invalid, lock};

/// Builds one graph. A clone is another handle to the same builder.
///
/// Building is permissive: a graph that cannot run still builds, and [`Graph::check`] says what is
/// wrong with it. Misuse of the builder itself fails at once, and a failed call changes nothing.
///
/// ```
/// use ge::es::{GraphBuilder, InputSpec};
///
/// let builder = GraphBuilder::new("scale");
/// let x = builder.create_input(0, InputSpec::named("x").shape([2, 3]))?;
/// let y = (&x * 2.0)?;
/// let graph = builder.build_with_outputs([&y])?;
/// assert_eq!(graph.nodes().len(), 3);
/// # Ok::<(), ge::Error>(())
/// ```
#[derive(Clone)]
pub struct GraphBuilder(Arc<SharedBuilder>);

struct SharedBuilder {
    name: SmolStr,
    serial: u64,
    locator: Locator,
    strict: AtomicBool,
    /// Whether the program has been told of a shape with an unknown size or rank.
    has_shown_unknown: AtomicBool,
    draft: Mutex<Draft>,
}

impl GraphBuilder {
    /// A builder for a graph called `name`.
    pub fn new(name: &str) -> Self {
        Self::with_locator(name, Site::of_caller)
    }

    /// A builder for another language, which finds source lines and scopes in its own way.
    #[doc(hidden)]
    pub fn with_locator(name: &str, locator: Locator) -> Self {
        static NEXT_SERIAL: AtomicU64 = AtomicU64::new(0);
        let serial = NEXT_SERIAL.fetch_add(1, Ordering::Relaxed);
        let mut draft = Draft::default();
        draft.serial = serial;
        draft.graph = TypedGraph::new(Arc::new(ge_ir::Graph::new(name)));
        let (strict, has_shown_unknown, draft) = (false.into(), false.into(), Mutex::new(draft));
        Self(Arc::new(SharedBuilder {
            name: name.into(),
            serial,
            locator,
            strict,
            has_shown_unknown,
            draft,
        }))
    }

    /// Makes a call fail if [`Graph::check`] would find fault with its node.
    #[must_use]
    pub fn strict(self) -> Self {
        self.0.strict.store(true, Ordering::Relaxed);
        self
    }

    /// The name of the graph.
    pub fn name(&self) -> &str {
        &self.0.name
    }

    /// Makes `tensor` the output at `index`, in place of any that was there.
    pub fn set_graph_output(&self, tensor: &TensorHolder, index: usize) -> Result<()> {
        let outlet = self.own(tensor)?;
        let mut draft = self.open()?;
        draft.graph.check_outlet(outlet)?;
        draft.outputs.insert(index, outlet);
        Ok(())
    }

    /// Sets an attribute of the graph.
    pub fn set_graph_attr(&self, name: &str, value: impl Into<AttrValue>) -> Result<()> {
        self.open()?.graph.grow().attrs.set(name, value);
        Ok(())
    }

    /// Sets an attribute of the node that produces `tensor`.
    pub fn set_node_attr(
        &self,
        tensor: &TensorHolder,
        name: &str,
        value: impl Into<AttrValue>,
    ) -> Result<()> {
        let id = self.own(tensor)?.node;
        crate::graph::set_node_attr(&mut self.open()?.graph, id, name, value.into())
    }

    /// Sets an attribute of the descriptor of `tensor`.
    pub fn set_tensor_attr(
        &self,
        tensor: &TensorHolder,
        name: &str,
        value: impl Into<AttrValue>,
    ) -> Result<()> {
        let outlet = self.own(tensor)?;
        let mut draft = self.open()?;
        draft.graph.check_outlet(outlet)?;
        if let Some(port) = draft.graph.grow()[outlet.node].output_mut(outlet.port as usize) {
            port.desc_mut().attrs.set(name, value);
        }
        Ok(())
    }

    /// Makes the node of `target` run after the nodes of all `sources`. A cycle is refused.
    pub fn add_control_dependency<'a>(
        &self,
        target: &TensorHolder,
        sources: impl IntoIterator<Item = &'a TensorHolder>,
    ) -> Result<()> {
        let target = self.own(target)?.node;
        let sources = sources.into_iter().map(|source| Ok(self.own(source)?.node));
        let sources = sources.collect::<Result<Vec<NodeId>>>()?;
        self.open()?.add_control_edges(&sources, target)
    }

    /// Returns the graph, after which the builder takes no more changes.
    ///
    /// With no output set, the outputs are the results of the operators that feed no data edge.
    pub fn build_and_reset(&self) -> Result<Graph> {
        self.finish(None)
    }

    /// As [`build_and_reset`](Self::build_and_reset), with these outputs in place of any that were set.
    pub fn build_with_outputs<'a>(
        &self,
        outputs: impl IntoIterator<Item = &'a TensorHolder>,
    ) -> Result<Graph> {
        self.finish(Some(outputs.into_iter().map(|t| self.own(t)).collect::<Result<_>>()?))
    }

    fn finish(&self, outputs: Option<Vec<Outlet>>) -> Result<Graph> {
        let mut draft = self.draft();
        draft.finish(outputs)?;
        Ok(Graph::built(draft.graph.snapshot()))
    }

    /// Runs `add`, and returns with its result the means to take back the nodes that it added.
    #[doc(hidden)]
    pub fn tentatively<T>(&self, add: impl FnOnce() -> T) -> (T, Tentative) {
        let from = self.draft().checkpoint();
        let result = add();
        (result, Tentative { builder: self.clone(), from, to: self.draft().checkpoint() })
    }

    pub(super) fn note_shown(&self, shape: &Shape) {
        if shape.extents().is_none_or(|extents| extents.contains(&Extent::Unknown)) {
            self.0.has_shown_unknown.store(true, Ordering::Relaxed);
        }
    }

    pub(super) fn has_shown_an_unknown_size(&self) -> bool {
        self.0.has_shown_unknown.load(Ordering::Relaxed)
    }

    /// A builder for a subgraph, which finds source lines as this one does.
    pub(super) fn sibling(&self, name: &str) -> Self {
        Self::with_locator(name, self.0.locator)
    }

    pub(super) fn serial(&self) -> u64 {
        self.0.serial
    }

    #[track_caller]
    pub(super) fn site(&self) -> Site {
        (self.0.locator)(Location::caller())
    }

    pub(super) fn draft(&self) -> MutexGuard<'_, Draft> {
        lock(&self.0.draft)
    }

    pub(super) fn open(&self) -> Result<MutexGuard<'_, Draft>> {
        let draft = self.draft();
        draft.require_open()?;
        Ok(draft)
    }

    pub(super) fn infer<T>(&self, ask: impl FnOnce(&mut GraphInference, &ge_ir::Graph) -> T) -> T {
        typed::infer(&self.0.draft, ask)
    }

    /// The outlet of `tensor`, which must be this builder's.
    pub(super) fn own(&self, tensor: &TensorHolder) -> Result<Outlet> {
        if tensor.builder() != self {
            return Err(invalid(format!(
                "tensor {:?} belongs to another builder, {:?}, and cannot be used in {:?}: \
                 to use an outer tensor in a subgraph, pass it as an input",
                tensor.name(),
                tensor.builder().name(),
                self.name()
            )));
        }
        Ok(tensor.outlet())
    }

    /// Runs `add`, which returns the node that it is about, and undoes it all if that fails.
    pub(super) fn transact(
        &self,
        add: impl FnOnce(&mut Draft) -> Result<NodeId>,
    ) -> Result<NodeId> {
        let mut draft = self.open()?;
        let before = draft.checkpoint();
        let added = add(&mut draft);
        let after = draft.checkpoint();
        drop(draft);
        let checked = added.and_then(|id| {
            if self.0.strict.load(Ordering::Relaxed) {
                self.infer(|inference, graph| inference.verify(graph, id))?;
            }
            Ok(id)
        });
        checked.inspect_err(|_| self.draft().roll_back(&before, &after))
    }
}

/// Nodes that may turn out not to have been meant.
pub struct Tentative {
    builder: GraphBuilder,
    from: Checkpoint,
    to: Checkpoint,
}

impl Tentative {
    /// Takes the nodes out, unless anything uses them. No tensor of theirs may be left.
    pub fn withdraw(&self) {
        self.builder.draft().withdraw(&self.from, &self.to);
    }
}

impl PartialEq for GraphBuilder {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl Eq for GraphBuilder {}

impl fmt::Debug for GraphBuilder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "GraphBuilder({:?})", self.name())
    }
}
