//! A straight-line program of primitives.

use std::fmt;
use std::ops::{Index, IndexMut};
use std::sync::Arc;

use ge_ir::{DataType, Extent, Origin, Shape, Tensor, TensorDesc};
use smallvec::SmallVec;

use crate::{Atom, Composite, Dim, Halt, Prim, Result, Sizes, Symbols, rules};

/// A value's place in its program.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct ValueId(u32);

impl ValueId {
    pub fn from_index(index: usize) -> Self {
        Self(index as u32)
    }

    pub fn index(self) -> usize {
        self.0 as usize
    }
}

impl fmt::Debug for ValueId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "v{}", self.0)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Type {
    pub data_type: DataType,
    /// Absent for an unknown rank, which happens only without a run.
    pub shape: Option<Arc<[Dim]>>,
}

impl Type {
    pub fn new(data_type: DataType, shape: impl Into<Arc<[Dim]>>) -> Self {
        Self { data_type, shape: Some(shape.into()) }
    }

    pub fn of_any_rank(data_type: DataType) -> Self {
        Self { data_type, shape: None }
    }

    pub fn of(tensor: &Tensor) -> Self {
        Self::new(tensor.data_type(), tensor.shape().iter().map(|&n| n.into()).collect::<Arc<_>>())
    }

    pub fn dims(&self) -> Result<&[Dim]> {
        self.shape.as_deref().ok_or(Halt::Unknown)
    }

    /// The lengths, if no symbol affects them.
    pub fn fixed_shape(&self) -> Option<Vec<usize>> {
        self.shape.as_deref()?.iter().map(|dim| usize::try_from(dim.fixed()?).ok()).collect()
    }

    /// The number of elements, if no symbol affects it.
    pub fn fixed_count(&self) -> Option<usize> {
        let count = |count: usize, dim: &Dim| count.checked_mul(dim.fixed()?.try_into().ok()?);
        self.shape.as_deref()?.iter().try_fold(1, count)
    }
}

#[derive(Clone, Debug)]
pub struct Value {
    pub prim: Prim,
    pub operands: SmallVec<[ValueId; 4]>,
    pub ty: Type,
    /// The user's node.
    pub origin: Option<Arc<Origin>>,
}

impl Value {
    /// The shape of a value in a program compiled for a run, where every rank is known.
    pub fn shape(&self) -> &[Dim] {
        self.ty.shape.as_deref().unwrap_or_default()
    }

    pub fn data_type(&self) -> DataType {
        self.ty.data_type
    }

    pub fn constant(&self) -> Option<&Tensor> {
        match &self.prim {
            Prim::Const(tensor) => Some(tensor),
            _ => None,
        }
    }
}

/// Every value comes after its operands.
#[derive(Clone, Debug, Default)]
pub struct Program {
    pub symbols: Symbols,
    pub values: Vec<Value>,
    pub inputs: Vec<ValueId>,
    pub outputs: Vec<ValueId>,
}

impl Program {
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = (ValueId, &Value)> {
        self.values.iter().enumerate().map(|(i, value)| (ValueId::from_index(i), value))
    }

    /// Appends a value as it is.
    pub fn push(&mut self, value: Value) -> ValueId {
        self.values.push(value);
        ValueId::from_index(self.values.len() - 1)
    }

    /// Appends the values of `body`, with `arguments` for its inputs, and returns its outputs.
    pub fn append(&mut self, body: &Self, arguments: &[ValueId]) -> Vec<ValueId> {
        let mut moved: Vec<ValueId> = Vec::with_capacity(body.values.len());
        for value in &body.values {
            let operands = value.operands.iter().map(|x| moved[x.index()]).collect();
            moved.push(match value.prim {
                Prim::Input(number) => arguments[number],
                _ => self.push(Value { operands, ..value.clone() }),
            });
        }
        body.outputs.iter().map(|output| moved[output.index()]).collect()
    }

    /// Appends a primitive whose type follows from its operands.
    pub fn add(
        &mut self,
        prim: Prim,
        operands: &[ValueId],
        origin: Option<Arc<Origin>>,
    ) -> Result<ValueId> {
        let ty = self.result_type(&prim, operands)?;
        Ok(self.push(Value { prim, operands: operands.into(), ty, origin }))
    }

    /// What `prim` gives for these operands. With hints, this may add guards.
    pub fn result_type(&mut self, prim: &Prim, operands: &[ValueId]) -> Result<Type> {
        if let (&Prim::Result(result), &[whole]) = (prim, operands) {
            let ty = self.further_type(whole, result)?;
            return rules::within_limits(&self.symbols, ty.dims().unwrap_or_default()).map(|()| ty);
        }
        let types: SmallVec<[_; 4]> = operands.iter().map(|v| &self.values[v.index()].ty).collect();
        rules::result_type(&mut self.symbols, prim, &types)
    }

    fn further_type(&self, whole: ValueId, result: usize) -> Result<Type> {
        let has_ranks = self[whole].operands.iter().all(|&x| self[x].ty.shape.is_some());
        match &self[whole].prim {
            Prim::Loop(work) if result < work.body.outputs.len() => Ok(work.result_type(result)),
            Prim::Composite(composite) if has_ranks => {
                let body = self.body_of(composite, &self[whole].operands);
                body.outputs.get(result).map(|&output| body[output].ty.clone()).ok_or(Halt::Unknown)
            }
            _ => Err(Halt::Unknown),
        }
    }

    /// The body of a composite of these operands.
    pub fn body_of(&self, composite: &Composite, operands: &[ValueId]) -> Program {
        composite.body(&operands.iter().map(|&x| &self[x].ty).collect::<SmallVec<[_; 5]>>())
    }

    /// The sizes of a run on `inputs`, if their types fit and every guard holds.
    pub fn bind(&self, inputs: &[Tensor]) -> Option<Sizes> {
        let expected = || self.inputs.iter().map(|&input| &self[input]).zip(inputs);
        let same_kind = |(value, tensor): (&Value, &Tensor)| {
            (value.data_type(), value.shape().len()) == (tensor.data_type(), tensor.shape().len())
        };
        if inputs.len() != self.inputs.len() || !expected().all(same_kind) {
            return None;
        }
        let fed = |value: ValueId| match self[value].prim {
            Prim::Input(number) => inputs.get(number),
            _ => None,
        };
        let mut sizes = Sizes::default();
        for atom in self.symbols.atoms() {
            let size = match *atom {
                Atom::Axis(value, axis) => fed(value)?.shape()[axis] as i64,
                Atom::Element(value, index) => crate::eval::integer_at(fed(value)?, index)?,
                _ => atom.compute(&sizes)?,
            };
            sizes.0.push(size);
        }
        let same_shape = |(value, tensor): (&Value, &Tensor)| {
            value.shape().iter().zip(tensor.shape()).all(|(dim, &n)| dim.eval(&sizes) == n as i64)
        };
        let fits = expected().all(same_shape) && self.symbols.guards().all(|g| g.holds(&sizes));
        fits.then_some(sizes)
    }

    /// Drops the values that no output needs, but for inputs. There must be no blocks.
    pub fn prune(&mut self) {
        let mut live = vec![false; self.values.len()];
        self.inputs.iter().chain(&self.outputs).for_each(|value| live[value.index()] = true);
        for (id, value) in self.iter().rev() {
            if live[id.index()] {
                value.operands.iter().for_each(|operand| live[operand.index()] = true);
            }
        }
        let places = live.iter().scan(0, |kept, &is_live| {
            *kept += usize::from(is_live);
            Some(ValueId::from_index(kept.saturating_sub(1)))
        });
        let places: Vec<_> = places.collect();
        let mut live = live.into_iter();
        self.values.retain(|_| live.next() == Some(true));
        let operands = self.values.iter_mut().flat_map(|value| &mut value.operands);
        for value in operands.chain(&mut self.inputs).chain(&mut self.outputs) {
            *value = places[value.index()];
        }
        self.symbols.renumber(|value| places[value.index()]);
    }

    /// Rewrites every size in the simplest form that the guards allow.
    pub fn resolve_sizes(&mut self) {
        let symbols = &self.symbols;
        for value in &mut self.values {
            value.prim.dims_mut().into_iter().for_each(|dim| *dim = symbols.resolve(dim));
            if value.shape().iter().any(|dim| symbols.resolve(dim) != *dim) {
                value.ty.shape = Some(value.shape().iter().map(|d| symbols.resolve(d)).collect());
            }
        }
    }

    /// A value's type as users see it.
    pub fn desc(&self, value: ValueId) -> TensorDesc {
        self.describe(&self[value].ty)
    }

    pub fn describe(&self, ty: &Type) -> TensorDesc {
        let extent = |dim: &Dim| {
            let dim = self.symbols.resolve(dim);
            let name = dim.symbol().and_then(|symbol| self.symbols.name(symbol));
            name.map_or(dim.fixed().unwrap_or(-1).into(), |name| Extent::Named(name.clone()))
        };
        let Type { data_type, shape } = ty;
        let ranked = shape.as_ref().map(|dims| Shape::Ranked(dims.iter().map(extent).collect()));
        TensorDesc::new(*data_type, ranked.unwrap_or(Shape::AnyRank))
    }
}

impl Index<ValueId> for Program {
    type Output = Value;

    fn index(&self, id: ValueId) -> &Value {
        &self.values[id.index()]
    }
}

impl IndexMut<ValueId> for Program {
    fn index_mut(&mut self, id: ValueId) -> &mut Value {
        &mut self.values[id.index()]
    }
}
