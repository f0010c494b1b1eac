//! What an operator's lowering sees: its node, and calls that make primitives.

mod attrs;
mod build;
mod coded;
mod complex;
mod composites;
mod contents;
mod control;
mod loops;
mod nested;
mod overflow;
mod ports;
mod standardized;
mod trace;
mod walk;
mod writes;

use std::ops::{Deref, DerefMut};
use std::sync::Arc;

use ge_ir::{
    Code, DataType, Diagnostic, Graph, Node, NodeId, OpDef, Outlet, Severity, TensorDesc, TypeSet,
};
use smallvec::SmallVec;

pub use attrs::FromAttr;
pub use standardized::Standardized;
pub use trace::Sketch;
pub(crate) use trace::{RunFacts, Trace};
pub(crate) use walk::{Surroundings, Visited};

use crate::{Axes, Dim, Result, Symbols, Type, ValueId, fail};

/// The operators that can run.
pub trait Lower: Send + Sync {
    /// The prototype by which the node's lowering reads it, if it has a lowering.
    fn prototype(&self, node: &Node) -> Option<Arc<OpDef>>;

    /// Why the node has no lowering, and what a user can do about it.
    fn why_unknown(&self, _: &Node) -> String {
        "it has no implementation".to_owned()
    }

    fn lower(&self, cx: &mut Lowering) -> Result<Outputs>;

    /// What a composed operator builds for images of unknown sizes, one for each connected input.
    fn outline(&self, _: &Node) -> Option<Arc<Graph>> {
        None
    }

    /// Whether the node must run even if nothing reads its results.
    fn has_effect(&self, node: &Node) -> bool;

    /// Whether the node may overwrite the input at that position, though no output is named like it.
    fn may_write(&self, node: &Node, input: usize) -> bool;

    /// Whether the node asks if anything [has overflowed](Lowering::has_overflowed).
    fn watches_overflow(&self, node: &Node) -> bool;

    /// Whether the node's lowering takes the [coded](TypeSet::CODED) types.
    fn takes_codes(&self, node: &Node) -> bool;

    fn axes(&self, node: &Node) -> Axes;
}

/// A node's results, in its prototype's order. One whose port is named like an input overwrites
/// the variable or `RefData` behind that input.
#[derive(Clone, Debug, Default)]
pub struct Outputs {
    values: SmallVec<[ValueId; 4]>,
    /// The new values of tensors that the node reads.
    writes: Vec<(Outlet, ValueId)>,
}

impl Outputs {
    /// Also overwrites a tensor that the node reads, and [may write](Lower::may_write). That changes
    /// the variable or `RefData` behind it or else, for the nodes that follow, the tensor itself.
    pub fn overwrite(&mut self, target: Outlet, value: ValueId) {
        self.writes.push((target, value));
    }

    pub(crate) fn has_writes(&self) -> bool {
        !self.writes.is_empty()
    }
}

impl Deref for Outputs {
    type Target = [ValueId];

    fn deref(&self) -> &[ValueId] {
        &self.values
    }
}

impl From<ValueId> for Outputs {
    fn from(value: ValueId) -> Self {
        [value].into()
    }
}

impl<const N: usize> From<[ValueId; N]> for Outputs {
    fn from(values: [ValueId; N]) -> Self {
        Self { values: values[..].into(), writes: Vec::new() }
    }
}

impl From<Vec<ValueId>> for Outputs {
    fn from(values: Vec<ValueId>) -> Self {
        Self { values: values.into(), writes: Vec::new() }
    }
}

/// The lowering of one node. It dereferences to [`Symbols`], for arithmetic and decisions on sizes.
///
/// The same function serves inference, where a rank or a value may be unknown, and runs. A call
/// that cannot answer gives [`Halt::Unknown`](crate::Halt::Unknown), and `?` then leaves the
/// node's outputs with a data type and no rank. A lowering may be repeated, so it must be pure.
pub struct Lowering<'a> {
    pub(crate) trace: &'a mut Trace,
    frame: &'a mut Visited,
    scope: Surroundings<'a>,
    /// None for a node that another's lowering has made.
    id: Option<NodeId>,
    node: &'a Node,
    def: &'a OpDef,
    /// Values that stand in for inputs.
    given: &'a [(&'a str, ValueId)],
    output_types: SmallVec<[DataType; 8]>,
}

impl<'a> Lowering<'a> {
    pub fn node(&self) -> &'a Node {
        self.node
    }

    pub fn graph(&self) -> &'a Graph {
        self.scope.graph
    }

    /// Whether this lowering is for a run, in which every question has an answer.
    pub fn is_running(&self) -> bool {
        self.trace.run.is_some()
    }

    /// States the outputs' types, for when the rank turns out to be unknown. Without it an output
    /// has the one type that its port allows, or else that of the input most like it. The last
    /// type given covers any further outputs.
    pub fn output_types(&mut self, types: &[DataType]) {
        self.output_types = types.into();
    }

    /// Records a problem after which inference can go on. In a run, an error stops the lowering.
    pub fn report(&mut self, problem: Diagnostic) -> Result<()> {
        if self.is_running() && problem.severity == Severity::Error {
            return Err(problem.into());
        }
        self.trace.problems.push(problem.at(self.node));
        Ok(())
    }

    /// Only without a run: a value of which no more than this is known. It cannot be exported.
    pub fn unknown(&mut self, sketch: impl Into<Sketch>) -> ValueId {
        self.trace.unknown(sketch.into())
    }

    pub fn ty(&self, value: ValueId) -> &Type {
        &self.trace.program[value].ty
    }

    /// The value's type as users see it.
    pub fn desc(&self, value: ValueId) -> TensorDesc {
        self.trace.program.desc(value)
    }

    pub fn data_type(&self, value: ValueId) -> DataType {
        self.ty(value).data_type
    }

    pub fn rank(&self, value: ValueId) -> Result<usize> {
        Ok(self.ty(value).dims()?.len())
    }

    pub fn shape(&self, value: ValueId) -> Result<Vec<Dim>> {
        Ok(self.ty(value).dims()?.iter().map(|dim| self.resolve(dim)).collect())
    }

    /// The shape of a value that must have rank `N`. `port` names it in the error.
    pub fn dims<const N: usize>(&self, value: ValueId, port: &str) -> Result<[Dim; N]> {
        self.shape(value)?.try_into().or_else(|shape: Vec<_>| {
            fail(Code::ShapeMismatch, format!("`{port}` must have rank {N}: got {}", shape.len()))
        })
    }

    pub fn dim(&self, value: ValueId, axis: usize) -> Result<Dim> {
        let dims = self.ty(value).dims()?;
        Ok(self.resolve(&dims[self.axis(axis as i64, dims.len())?]))
    }

    /// The number of elements.
    pub fn count(&self, value: ValueId) -> Result<Dim> {
        Ok(self.resolve(&self.ty(value).dims()?.iter().product()))
    }

    /// An axis that may count from the end.
    pub fn axis(&self, axis: i64, rank: usize) -> Result<usize> {
        match usize::try_from(if axis < 0 { axis + rank as i64 } else { axis }) {
            Ok(position) if position < rank => Ok(position),
            _ => fail(Code::BadValue, format!("axis {axis} is out of range for rank {rank}")),
        }
    }

    /// Axes that may count from the end, in the order given. None may appear twice.
    pub fn axes(&self, axes: &[i64], rank: usize) -> Result<Vec<usize>> {
        let mut positions = Vec::new();
        for &axis in axes {
            let position = self.axis(axis, rank)?;
            if positions.contains(&position) {
                return fail(Code::BadValue, format!("axis {position} appears twice in {axes:?}"));
            }
            positions.push(position);
        }
        Ok(positions)
    }

    /// Fails unless the value's type is among `allowed`. `port` names it in the error.
    pub fn require_type(&self, value: ValueId, allowed: TypeSet, port: &str) -> Result<DataType> {
        match self.data_type(value) {
            found if allowed.contains(found) => Ok(found),
            found => fail(Code::TypeMismatch, format!("`{port}` must be {allowed}: got {found}")),
        }
    }

    /// Fails with `rule` unless the shapes agree. An unknown rank passes.
    pub fn require_shape(&mut self, value: ValueId, wanted: &[Dim], rule: &str) -> Result<()> {
        let Ok(found) = self.shape(value) else { return Ok(()) };
        let mut pairs = found.iter().zip(wanted);
        if found.len() == wanted.len() && pairs.all(|(a, b)| self.is_equal(a, b).unwrap_or(true)) {
            return Ok(());
        }
        let (found, wanted) = (self.show_shape(&found), self.show_shape(wanted));
        fail(Code::ShapeMismatch, format!("{rule}: got {found}, expected {wanted}"))
    }
}

impl Deref for Lowering<'_> {
    type Target = Symbols;

    fn deref(&self) -> &Symbols {
        &self.trace.program.symbols
    }
}

impl DerefMut for Lowering<'_> {
    fn deref_mut(&mut self) -> &mut Symbols {
        &mut self.trace.program.symbols
    }
}
