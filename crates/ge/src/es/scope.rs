//! Scopes, and the place in the user's program where a node is made.

use std::cell::RefCell;
use std::panic::Location;
use std::sync::Arc;

use ge_ir::{AttrValue, Attrs, NodeId, SmolStr, Source, format_smolstr};

use super::TensorHolder;

/// What all the scopes that are open add to a new node.
#[derive(Clone, Debug, Default)]
pub struct Scope {
    pub(super) attrs: Attrs,
    /// Nodes to wait for, each with the serial number of its builder.
    pub(super) dependencies: Vec<(u64, NodeId)>,
    prefix: String,
}

impl Scope {
    #[must_use]
    pub fn with_attrs<K: Into<SmolStr>>(
        mut self,
        attrs: impl IntoIterator<Item = (K, AttrValue)>,
    ) -> Self {
        attrs.into_iter().for_each(|(name, value)| self.attrs.set(name, value));
        self
    }

    #[must_use]
    pub fn with_dependencies<'a>(
        mut self,
        tensors: impl IntoIterator<Item = &'a TensorHolder>,
    ) -> Self {
        let nodes = tensors.into_iter().map(|t| (t.builder().serial(), t.outlet().node));
        self.dependencies.extend(nodes);
        self
    }

    #[must_use]
    pub fn with_prefix(mut self, prefix: &str) -> Self {
        let prefix = prefix.trim_end_matches('/');
        if !prefix.is_empty() {
            self.prefix.extend([prefix, "/"]);
        }
        self
    }
}

/// Where a node is being made.
#[derive(Clone, Debug, Default)]
pub struct Site {
    pub source: Option<Source>,
    pub scope: Option<Arc<Scope>>,
}

/// Finds the [`Site`] of a call. Each language has its own idea of a line and of a task.
pub type Locator = fn(&'static Location<'static>) -> Site;

thread_local! {
    static SCOPE: RefCell<Option<Arc<Scope>>> = const { RefCell::new(None) };
    static LAST_FILE: RefCell<Option<Arc<str>>> = const { RefCell::new(None) };
}

impl Site {
    /// The Rust caller, under the scopes of this thread.
    pub fn of_caller(caller: &'static Location<'static>) -> Self {
        let file = LAST_FILE.with_borrow_mut(|last| {
            last.take_if(|file| &**file != caller.file());
            last.get_or_insert_with(|| caller.file().into()).clone()
        });
        let source = Some(Source { file, line: caller.line() });
        Self { source, scope: SCOPE.with_borrow(Clone::clone) }
    }

    pub(super) fn qualify(&self, name: SmolStr) -> SmolStr {
        match &self.scope {
            Some(scope) if !scope.prefix.is_empty() => format_smolstr!("{}{name}", scope.prefix),
            _ => name,
        }
    }
}

/// Restores the outer scope, on a panic too.
struct Outer(Option<Arc<Scope>>);

impl Drop for Outer {
    fn drop(&mut self) {
        SCOPE.set(self.0.take());
    }
}

fn within<T>(narrow: impl FnOnce(Scope) -> Scope, body: impl FnOnce() -> T) -> T {
    let outer = Outer(SCOPE.take());
    SCOPE.set(Some(Arc::new(narrow(outer.0.as_deref().cloned().unwrap_or_default()))));
    body()
}

/// Runs `body` as if no scope were open.
pub(super) fn outside<T>(body: impl FnOnce() -> T) -> T {
    within(|_| Scope::default(), body)
}

/// Gives `attrs` to every node that this thread makes in `body`.
///
/// An inner scope wins on the same name. An attribute that a node's prototype declares is left alone.
///
/// ```
/// use ge::es::{GraphBuilder, attr_scope};
///
/// let builder = GraphBuilder::new("g");
/// let one = attr_scope([("stage", "load".into())], || builder.create_scalar(1.0f32))?;
/// let graph = builder.build_with_outputs([&one])?;
/// assert_eq!(graph.nodes()[0].attr("stage")?, Some("load".into()));
/// # Ok::<(), ge::Error>(())
/// ```
pub fn attr_scope<'a, T>(
    attrs: impl IntoIterator<Item = (&'a str, AttrValue)>,
    body: impl FnOnce() -> T,
) -> T {
    within(|scope| scope.with_attrs(attrs), body)
}

/// Makes every node that this thread makes in `body` wait for those `tensors` that share its builder.
///
/// ```
/// use ge::es::{GraphBuilder, control_dependency_scope};
///
/// let builder = GraphBuilder::new("g");
/// let first = builder.create_scalar(1.0f32)?;
/// let second = control_dependency_scope([&first], || builder.create_scalar(2.0f32))?;
/// let graph = builder.build_with_outputs([&second])?;
/// assert_eq!(graph.nodes()[1].control_inputs()?, [graph.nodes()[0].clone()]);
/// # Ok::<(), ge::Error>(())
/// ```
pub fn control_dependency_scope<'a, T>(
    tensors: impl IntoIterator<Item = &'a TensorHolder>,
    body: impl FnOnce() -> T,
) -> T {
    within(|scope| scope.with_dependencies(tensors), body)
}

/// Puts `prefix/` before the name of every node that this thread makes in `body`.
///
/// ```
/// use ge::es::{GraphBuilder, name_scope};
///
/// let builder = GraphBuilder::new("g");
/// let one = name_scope("encoder", || builder.create_scalar(1.0f32))?;
/// assert_eq!(one.name(), "encoder/Const_0");
/// # Ok::<(), ge::Error>(())
/// ```
pub fn name_scope<T>(prefix: &str, body: impl FnOnce() -> T) -> T {
    within(|scope| scope.with_prefix(prefix), body)
}
