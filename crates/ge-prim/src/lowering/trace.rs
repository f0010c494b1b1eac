//! The program under construction, with the state that outlasts one node.

use std::sync::Arc;

use ge_ir::limits::MAX_RANK;
use ge_ir::{
    DataType, Diagnostic, Extent, Headroom, Node, Origin, Shape, SmolStr, Tensor, TensorDesc,
    TypeSet,
};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::Surroundings;
use crate::gradient::Taping;
use crate::symbols::is_unwieldy;
use crate::{
    Algorithm, Atom, Composite, Dim, HostCall, Prim, Program, Request, Result, Scalar, Supply,
    Symbols, Type, Value,
};
use crate::{Sizes, ValueId, eval};

/// A type with gaps, each of which becomes a new symbol.
#[derive(Clone, Debug, PartialEq)]
pub struct Sketch {
    pub data_type: DataType,
    /// Absent for an unknown rank.
    pub dims: Option<Vec<Option<Dim>>>,
}

impl Sketch {
    pub fn of_rank(data_type: DataType, rank: usize) -> Self {
        Self { data_type, dims: Some(vec![None; rank]) }
    }

    /// Forgets the rank or the lengths that `other` lacks.
    pub(super) fn take_gaps_of(&mut self, other: &Self) {
        match (&mut self.dims, &other.dims) {
            (Some(dims), Some(others)) if dims.len() == others.len() => {
                for (dim, other) in dims.iter_mut().zip(others) {
                    dim.take_if(|_| other.is_none());
                }
            }
            (_, None) => self.dims = None,
            _ => {}
        }
    }

    /// Forgets the lengths that depend on symbols.
    fn only_fixed(mut self) -> Self {
        self.dims
            .iter_mut()
            .flatten()
            .for_each(|dim| *dim = dim.take().filter(|d| d.fixed().is_some()));
        self
    }
}

impl From<DataType> for Sketch {
    fn from(data_type: DataType) -> Self {
        Self { data_type, dims: None }
    }
}

impl From<Type> for Sketch {
    fn from(ty: Type) -> Self {
        let dims = ty.shape.map(|shape| shape.iter().cloned().map(Some).collect());
        Self { data_type: ty.data_type, dims }
    }
}

impl From<&TensorDesc> for Sketch {
    fn from(desc: &TensorDesc) -> Self {
        let dims = |extents: &[Extent]| extents.iter().map(|e| e.fixed().map(Dim::from)).collect();
        Self { data_type: desc.data_type, dims: desc.shape.extents().map(dims) }
    }
}

/// What only a lowering for a run has.
#[derive(Default)]
pub(crate) struct RunFacts {
    /// Where each input of the program comes from, and what it is in this run.
    pub supplies: Vec<Supply>,
    pub tensors: Vec<Tensor>,
    /// The variables that were found to have no value.
    pub absent: Vec<SmolStr>,
    /// Whether every node runs alone.
    pub stepwise: bool,
    /// The requests that earlier attempts at the current node made, if the segment starts with it.
    pub done: Option<Vec<Request>>,
    /// The product of the numbers of ways of the branches that guards have chosen between.
    pub paths: Option<usize>,
    pub calls_made: usize,
    pub looks_taken: usize,
    /// The call that cut the segment.
    pub pending: Option<(Request, HostCall, Vec<ValueId>)>,
}

/// A point to which the effects of a trace can be undone.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Mark {
    writes: usize,
    checks: usize,
}

#[derive(Default)]
pub(crate) struct Trace {
    pub program: Program,
    pub run: Option<RunFacts>,
    pub origin: Option<Arc<Origin>>,
    pub problems: Vec<Diagnostic>,
    /// For a value that has no type, the problem that is to blame.
    pub causes: FxHashMap<ValueId, usize>,
    pub checks: Vec<ValueId>,
    pub named_dims: FxHashMap<SmolStr, Dim>,
    pub contents: FxHashMap<ValueId, Option<Vec<Dim>>>,
    pub read_variables: FxHashMap<SmolStr, ValueId>,
    pub written_variables: FxHashMap<SmolStr, ValueId>,
    overwritten: Vec<(SmolStr, Option<ValueId>)>,
    /// The first node that writes in place.
    pub first_writer: Option<Arc<Origin>>,
    /// Whether a variable reads as its initial value, as in an exported file.
    pub freezes_variables: bool,
    /// Whether the current node may never run, so that a fault in its data is not yet a fault.
    pub is_conditional: bool,
    /// Whether a gradient may be taken of what the current node makes.
    pub is_watching: bool,
    pub tape: Option<Taping>,
    pub nested_nodes: usize,
    /// While a loop's types are being generalised: those that each loop inside it has come to, by
    /// the name and the depth of its body.
    pub loop_types: Option<FxHashMap<(SmolStr, usize), Vec<Sketch>>>,
    headroom: Headroom,
}

impl Trace {
    pub fn for_run(stepwise: bool) -> Self {
        let program = Program { symbols: Symbols::with_hints(), ..Program::default() };
        Self { program, run: Some(RunFacts { stepwise, ..RunFacts::default() }), ..Self::default() }
    }

    pub fn for_tape(tape: Taping) -> Self {
        Self { is_watching: true, tape: Some(tape), ..Self::default() }
    }

    /// Fails unless there is memory for `more` values.
    pub fn make_room(&mut self, more: usize) -> Result<()> {
        Ok(self.headroom.require(self.program.values.len(), more)?)
    }

    pub fn push(&mut self, prim: Prim, operands: &[ValueId], ty: Type) -> ValueId {
        self.program.push(Value {
            prim,
            operands: operands.into(),
            ty,
            origin: self.origin.clone(),
        })
    }

    pub fn constant(&mut self, tensor: Tensor) -> ValueId {
        let ty = Type::of(&tensor);
        self.push(Prim::Const(tensor), &[], ty)
    }

    /// The data of a constant, or of what only a tape keeps from being one.
    pub fn data_of(&self, value: ValueId) -> Option<&Tensor> {
        self.program[value].constant().or_else(|| self.tape.as_ref()?.known.get(&value))
    }

    pub fn watch(&mut self, x: ValueId) -> ValueId {
        self.is_watching = true;
        self.push(Prim::StopGradient, &[x, x], self.program[x].ty.clone())
    }

    /// `x`, with its gradient going to `twin` or nowhere.
    pub fn divert(&mut self, x: ValueId, twin: Option<ValueId>) -> ValueId {
        let operands: SmallVec<[_; 2]> = [x].into_iter().chain(twin).collect();
        let (data, ty) = (self.data_of(x).cloned(), self.program[x].ty.clone());
        self.push_known(Prim::StopGradient, &operands, ty, data)
    }

    fn push_known(
        &mut self,
        prim: Prim,
        operands: &[ValueId],
        ty: Type,
        data: Option<Tensor>,
    ) -> ValueId {
        let value = self.push(prim, operands, ty);
        if let (Some(tape), Some(data)) = (&mut self.tape, data) {
            tape.known.insert(value, data);
        }
        value
    }

    pub fn unknown(&mut self, sketch: Sketch) -> ValueId {
        self.sketched(Prim::Unknown, &[], sketch)
    }

    pub fn sketched(&mut self, prim: Prim, operands: &[ValueId], sketch: Sketch) -> ValueId {
        let id = ValueId::from_index(self.program.values.len());
        let symbols = &mut self.program.symbols;
        let fill = |(axis, dim): (usize, Option<Dim>)| {
            dim.unwrap_or_else(|| symbols.leaf(Atom::Axis(id, axis), None, 0))
        };
        let shape = sketch.dims.map(|dims| dims.into_iter().enumerate().map(fill).collect());
        self.push(prim, operands, Type { data_type: sketch.data_type, shape })
    }

    /// A new input. In a run, `fed` says where it comes from and what it is this time.
    pub fn input(&mut self, desc: &TensorDesc, fed: Option<(Supply, Tensor)>) -> ValueId {
        let id = ValueId::from_index(self.program.values.len());
        let lengths = fed.as_ref().map(|(_, tensor)| tensor.shape());
        let declared = desc.shape.extents().filter(|e| lengths.is_none_or(|l| l.len() == e.len()));
        let rank = lengths.map(<[_]>::len).or(declared.map(<[_]>::len));
        let mut dim = |axis: usize| {
            let (length, atom) = (lengths.map(|lengths| lengths[axis]), Atom::Axis(id, axis));
            let mut leaf =
                |name| self.program.symbols.leaf(atom.clone(), name, length.unwrap_or(0) as i64);
            match declared.map(|extents| &extents[axis]) {
                // A variable that has outgrown its declaration is likely to go on.
                Some(&Extent::Fixed(fixed)) if length.is_none_or(|n| n == fixed) => fixed.into(),
                Some(Extent::Named(name)) => self
                    .named_dims
                    .entry(name.clone())
                    .or_insert_with(|| leaf(Some(name.clone())))
                    .clone(),
                _ => leaf(None),
            }
        };
        let shape = rank.map(|rank| (0..rank).map(&mut dim).collect());
        let data_type = fed.as_ref().map_or(desc.data_type, |(_, tensor)| tensor.data_type());
        if let (Some(run), Some((supply, tensor))) = (&mut self.run, fed) {
            run.supplies.push(supply);
            run.tensors.push(tensor);
        }
        self.program.inputs.push(id);
        self.push(Prim::Input(self.program.inputs.len() - 1), &[], Type { data_type, shape })
    }

    pub fn random_key(&mut self, seed: Option<u64>) -> ValueId {
        let key = Tensor::scalar(0u64);
        if self.run.is_none() {
            return self.unknown(Type::of(&key).into());
        }
        let node = self.origin.as_ref().map(|origin| origin.name.clone()).unwrap_or_default();
        self.input(&key.desc(), Some((Supply::RandomKey { node, seed }, key)))
    }

    /// What a variable holds at this point, if anything.
    pub fn variable(&mut self, scope: Surroundings, node: &Node) -> Option<ValueId> {
        let name = node.name();
        if let Some(&value) = self.written_variables.get(name).or(self.read_variables.get(name)) {
            return Some(value);
        }
        let initial = node.attrs.tensor("value");
        let declared = node.outputs().first().and_then(|port| port.desc.as_deref());
        let open = declared
            .filter(|desc| desc.shape.extents().is_some() && desc.shape.lengths().is_none());
        let desc =
            open.cloned().or(initial.map(Tensor::desc)).or(declared.cloned()).unwrap_or_default();
        let value = match (scope.facts, &mut self.run, initial) {
            (Some(facts), Some(run), _) => {
                let supply = Supply::Variable(name.clone());
                let Some((tensor, _)) = facts.get(&supply) else {
                    run.absent.push(name.clone());
                    return None;
                };
                // Nothing holds its lengths to those of the inputs that have the same names.
                let ranked = desc.shape.extents().map(|_| Shape::from_dims(&desc.shape.dims()));
                let shape = ranked.unwrap_or(Shape::AnyRank);
                self.input(&TensorDesc::new(desc.data_type, shape), Some((supply, tensor)))
            }
            (.., Some(initial)) if self.freezes_variables => self.constant(initial.clone()),
            _ if desc.data_type == DataType::Undefined => return None,
            _ => self.unknown((&desc).into()),
        };
        // A value made inside a block is not visible after it.
        if self.run.is_some() || scope.depth == 0 {
            self.read_variables.insert(name.clone(), value);
        }
        Some(value)
    }

    pub fn write_variable(&mut self, name: &SmolStr, value: ValueId) {
        let previous = self.written_variables.insert(name.clone(), value);
        self.overwritten.push((name.clone(), previous));
    }

    /// A write that is overwritten may never be computed, but a bad index in it still fails the run.
    pub fn keep_index_check(&mut self, mut overwritten: ValueId) {
        while let Prim::Reshape(_) | Prim::Bitcast(_) = self.program[overwritten].prim {
            overwritten = self.program[overwritten].operands[0];
        }
        if let Prim::Scatter(..) = self.program[overwritten].prim {
            self.checks.push(self.program[overwritten].operands[1]);
        }
    }

    pub fn mark(&self) -> Mark {
        Mark { writes: self.overwritten.len(), checks: self.checks.len() }
    }

    /// Undoes the writes and checks since `mark`, and returns the writes. Values stay, unused.
    pub fn undo(&mut self, mark: Mark) -> Vec<(SmolStr, ValueId)> {
        self.checks.truncate(mark.checks);
        let undone = self.overwritten.split_off(mark.writes).into_iter().rev();
        let restore = |(name, previous): (SmolStr, _)| {
            let written = match previous {
                Some(value) => self.written_variables.insert(name.clone(), value),
                None => self.written_variables.remove(&name),
            };
            Some((name, written?))
        };
        undone.filter_map(restore).collect()
    }

    /// Leaves only the type of each variable that a block may have written since `mark`.
    pub fn forget_writes(&mut self, mark: Mark) {
        for (name, value) in self.undo(mark) {
            let value = self.unknown(Sketch::from(self.program[value].ty.clone()).only_fixed());
            self.write_variable(&name, value);
        }
    }

    pub fn emit(&mut self, mut prim: Prim, operands: &[ValueId]) -> Result<ValueId> {
        self.make_room(1)?;
        let ty = self.concise_type(&mut prim, operands)?;
        if matches!(operands, &[only] if self.changes_nothing(&prim, only, &ty)) {
            return Ok(operands[0]);
        }
        if self.widens_weights(&prim, operands) {
            return Ok(self.push(prim, operands, ty));
        }
        let is_watched = |x: &ValueId| self.program[*x].constant().is_none();
        match self.fold(&prim, operands, &ty) {
            Some(Ok(data)) if ty.data_type.is_float() && operands.iter().any(is_watched) => {
                return Ok(self.push_known(prim, operands, ty, Some(data)));
            }
            Some(Ok(tensor)) => return Ok(self.constant(tensor)),
            Some(Err(problem)) if !self.is_conditional => return Err(problem.into()),
            _ => {}
        }
        if let Some(sizes) = self.fold_sizes(&prim, operands, &ty) {
            return self.sizes(sizes, ty.data_type, &ty.fixed_shape().unwrap_or_default());
        }
        let mut operands = SmallVec::<[_; 4]>::from(operands);
        self.make_stretched_axes_literal(&prim, &mut operands, &ty)?;
        Ok(self.push(prim, &operands, ty))
    }

    /// The type of the result, in sizes that stay short however many primitives add to them.
    fn concise_type(&mut self, prim: &mut Prim, operands: &[ValueId]) -> Result<Type> {
        let symbols = &mut self.program.symbols;
        match prim {
            Prim::Reshape(shape) | Prim::Broadcast(shape) => symbols.abbreviate_shape(shape),
            Prim::Slice(spans) => symbols.abbreviate_shape(spans.iter_mut().map(|s| &mut s.length)),
            _ => {}
        }
        let mut ty = self.program.result_type(prim, operands)?;
        if let Some(shape) = ty.shape.as_mut().filter(|shape| is_unwieldy(shape.iter())) {
            self.program.symbols.abbreviate_shape(Arc::make_mut(shape));
        }
        Ok(ty)
    }

    fn changes_nothing(&self, prim: &Prim, operand: ValueId, result: &Type) -> bool {
        self.program[operand].ty == *result
            && match prim {
                Prim::Map(Scalar::Cast(_)) | Prim::Bitcast(_) | Prim::Concat(_) => true,
                Prim::Reshape(_) | Prim::Broadcast(_) => true,
                Prim::Reduce(_, axes) => axes.is_empty(),
                Prim::Transpose(order) => order.is_sorted(),
                Prim::Slice(spans) => result
                    .dims()
                    .is_ok_and(|dims| spans.iter().zip(dims).all(|(s, d)| s.is_whole(d))),
                _ => false,
            }
    }

    /// More bytes or axes than any list of sizes has are weights, which kernels want as bytes.
    fn widens_weights(&self, prim: &Prim, operands: &[ValueId]) -> bool {
        let (Prim::Map(Scalar::Cast(_)), &[x]) = (prim, operands) else { return false };
        let bytes = self.data_of(x).filter(|data| TypeSet::BYTES.contains(data.data_type()));
        bytes.is_some_and(|bytes| {
            bytes.len() > if bytes.shape().len() > 2 { 1 } else { 2 * MAX_RANK }
        })
    }

    /// Evaluates small constant work, so that lowerings can read the result.
    fn fold(&self, prim: &Prim, operands: &[ValueId], ty: &Type) -> Option<ge_ir::Result<Tensor>> {
        const MOST_ELEMENTS: usize = 1024;
        let constants = operands.iter().map(|&operand| self.data_of(operand));
        let (constants, shape) =
            (constants.collect::<Option<SmallVec<[_; 4]>>>()?, ty.fixed_shape()?);
        let is_cheap = match prim {
            Prim::Reshape(_) => true,
            _ if prim.has_further_results() => false,
            Prim::Algorithm(algorithm) if !matches!(algorithm, Algorithm::TopK { .. }) => false,
            Prim::Conv { .. }
            | Prim::ConvTranspose { .. }
            | Prim::ConvFilter { .. }
            | Prim::Pool { .. } => false,
            _ => constants
                .iter()
                .map(|tensor| tensor.len())
                .chain(ty.fixed_count())
                .all(|n| n <= MOST_ELEMENTS),
        };
        (is_cheap && has_fixed_sizes(prim))
            .then(|| eval::apply(prim, &constants, ty.data_type, &shape, &Sizes::default()))
    }

    /// A guard may show a symbolic length to be 1 without rewriting it. Back ends look only for a literal 1.
    fn make_stretched_axes_literal(
        &mut self,
        prim: &Prim,
        operands: &mut [ValueId],
        ty: &Type,
    ) -> Result<()> {
        if self.run.is_none() {
            return Ok(());
        }
        let (stretched, target, kept_axes) = match prim {
            Prim::Map(_) | Prim::Broadcast(_) => (operands, ty.clone(), 0),
            Prim::Composite(Composite::Norm(_)) => (&mut operands[1..], ty.clone(), 0),
            Prim::MatMul => (operands, ty.clone(), 2),
            Prim::Scatter(..) => {
                let updates = self.program[operands[2]].ty.clone();
                (&mut operands[1..2], updates, 0)
            }
            _ => return Ok(()),
        };
        for operand in stretched {
            let mut shape = self.program[*operand].shape().to_vec();
            let (symbols, mut changed) = (&mut self.program.symbols, false);
            for (dim, wide) in
                shape.iter_mut().rev().zip(target.dims()?.iter().rev()).skip(kept_axes)
            {
                let simplest = symbols.resolve(dim);
                if !simplest.is_one()
                    && simplest != symbols.resolve(wide)
                    && symbols.is_equal(simplest, 1)?
                {
                    (*dim, changed) = (Dim::ONE, true);
                }
            }
            if changed {
                *operand = self.emit(Prim::Reshape(shape), &[*operand])?;
            }
        }
        Ok(())
    }
}

pub(super) fn has_fixed_sizes(prim: &Prim) -> bool {
    prim.clone().dims_mut().iter().all(|dim| dim.fixed().is_some())
}
