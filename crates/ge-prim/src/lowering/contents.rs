//! The elements of small integer tensors as sizes, and the data of other tensors.

use ge_ir::{Code, DataType, Tensor, TypeSet};

use super::trace::has_fixed_sizes;
use super::{Lowering, Trace};
use crate::{
    Atom, Dim, Halt, Prim, Reduction, Result, Scalar, Sizes, Symbols, Type, ValueId, eval, fail,
};

/// The largest tensor whose elements are followed through primitives.
const MOST_FOLLOWED: usize = 128;
/// The most primitives between a fed tensor and a lowering that reads its elements without a cut.
const MOST_STEPS: usize = 24;
/// The largest computed tensor whose elements a lowering may read.
const MOST_READ: usize = 1 << 20;

impl Lowering<'_> {
    /// The elements of an integer or bool tensor of any rank, as sizes. They stay symbolic, so a
    /// new value does not recompile.
    pub fn ints(&mut self, value: ValueId) -> Result<Vec<Dim>> {
        let found = self.data_type(value);
        if !TypeSet::INTEGERS.union(TypeSet::BOOL).contains(found) {
            return fail(
                Code::TypeMismatch,
                format!("sizes, axes and counts must be integers: got {found}"),
            );
        }
        let value = self.inspect(value, |trace| trace.elements(value, MOST_STEPS).is_some())?;
        let elements = self
            .trace
            .elements(value, MOST_STEPS)
            .map_or_else(|| self.trace.own_elements(value), Ok)?;
        Ok(elements.iter().map(|element| self.resolve(element)).collect())
    }

    /// The one element of an integer or bool tensor of any rank.
    pub fn int(&mut self, value: ValueId) -> Result<Dim> {
        if self.rank(value).is_ok() {
            let count = self.count(value)?;
            self.require_equal(count, 1, "the tensor must have one element")?;
        }
        let scalar =
            if self.ty(value).fixed_count().is_some() { value } else { self.reshape(value, &[])? };
        Ok(self.ints(scalar)?.swap_remove(0))
    }

    /// As [`ints`](Self::ints), for axes and the like, which must be plain numbers.
    pub fn known_ints(&mut self, value: ValueId) -> Result<Vec<i64>> {
        self.ints(value)?.into_iter().map(|element| self.known(element)).collect()
    }

    pub fn known_int(&mut self, value: ValueId) -> Result<i64> {
        let element = self.int(value)?;
        self.known(element)
    }

    /// The tensor, if it is a constant. Adds no guard.
    pub fn as_constant(&self, value: ValueId) -> Option<&Tensor> {
        self.trace.data_of(value)
    }

    /// The data of a small tensor of any real type. Other data compiles a variant.
    pub fn data(&mut self, value: ValueId) -> Result<Tensor> {
        if let found @ (DataType::Complex64 | DataType::Complex128) = self.data_type(value) {
            return fail(Code::TypeMismatch, format!("a parameter must be real: got {found}"));
        }
        if let Some(tensor) = self.as_constant(value) {
            return Ok(tensor.clone());
        }
        let value = self.inspect(value, |_| false)?;
        let tensor = self.trace.fed_tensor(value).cloned().ok_or(Halt::Unknown)?;
        for element in self.trace.own_elements(value)? {
            self.known(element)?;
        }
        for length in self.shape(value)? {
            self.known(length)?;
        }
        Ok(tensor)
    }
}

impl Trace {
    /// A tensor whose elements are these sizes.
    pub fn sizes(
        &mut self,
        sizes: Vec<Dim>,
        data_type: DataType,
        shape: &[usize],
    ) -> Result<ValueId> {
        let is_fixed = sizes.iter().all(|size| size.fixed().is_some());
        let prim = Prim::Sizes(sizes);
        if is_fixed {
            return Ok(self.constant(eval::apply(
                &prim,
                &[],
                data_type,
                shape,
                &Sizes::default(),
            )?));
        }
        let shape: Vec<_> = shape.iter().map(|&length| Dim::from(length)).collect();
        Ok(self.push(prim, &[], Type::new(data_type, shape)))
    }

    pub(super) fn fed_tensor(&self, value: ValueId) -> Option<&Tensor> {
        match self.program[value].prim {
            Prim::Input(number) => self.run.as_ref()?.tensors.get(number),
            _ => None,
        }
    }

    /// One new symbol for each element. In a run, the value must be an input.
    fn own_elements(&mut self, value: ValueId) -> Result<Vec<Dim>> {
        let count: Dim = self.program[value].ty.dims()?.iter().product();
        let count = self.program.symbols.known(count)? as usize;
        if count > MOST_READ {
            let message = format!(
                "a tensor that decides shapes has {count} elements, and the limit is {MOST_READ}"
            );
            return fail(Code::Limit, message);
        }
        let mut element = |index| {
            let hint = self.fed_tensor(value).and_then(|tensor| eval::integer_at(tensor, index));
            self.program.symbols.leaf(Atom::Element(value, index), None, hint.unwrap_or(0))
        };
        Ok((0..count).map(&mut element).collect())
    }

    /// The elements, if at most `steps` primitives make them from constants, sizes and inputs.
    fn elements(&mut self, id: ValueId, steps: usize) -> Option<Vec<Dim>> {
        let value = &self.program[id];
        match &value.prim {
            _ if TypeSet::FLOATS_OR_COMPLEX.contains(value.data_type()) => None,
            Prim::Const(tensor) if tensor.len() > MOST_READ => None,
            Prim::Const(tensor) => Some(tensor.to_i64s()?.into_iter().map(Dim::from).collect()),
            Prim::Sizes(sizes) => Some(sizes.clone()),
            _ if steps == 0 => None,
            Prim::Input(_) => {
                let count = self.fed_tensor(id).map(Tensor::len).or(value.ty.fixed_count())?;
                (count <= MOST_FOLLOWED).then(|| self.own_elements(id).ok())?
            }
            _ if self.contents.contains_key(&id) => self.contents[&id].clone(),
            _ => {
                let (prim, operands, ty) =
                    (value.prim.clone(), value.operands.clone(), value.ty.clone());
                let elements = self.follow(&prim, &operands, &ty, steps - 1);
                self.contents.insert(id, elements.clone());
                elements
            }
        }
    }

    /// The elements of a new value whose operands are all constants or sizes.
    pub(super) fn fold_sizes(
        &mut self,
        prim: &Prim,
        operands: &[ValueId],
        ty: &Type,
    ) -> Option<Vec<Dim>> {
        let is_plain =
            |&id: &ValueId| matches!(self.program[id].prim, Prim::Const(_) | Prim::Sizes(_));
        operands.iter().all(is_plain).then(|| self.follow(prim, operands, ty, 0))?
    }

    fn follow(
        &mut self,
        prim: &Prim,
        operands: &[ValueId],
        ty: &Type,
        steps: usize,
    ) -> Option<Vec<Dim>> {
        let small_shape = |ty: &Type| {
            let fits = ty.data_type.integer_range().is_some() && ty.data_type != DataType::UInt64;
            (fits && ty.fixed_count()? <= MOST_FOLLOWED).then(|| ty.fixed_shape())?
        };
        let shape =
            small_shape(ty).filter(|_| !prim.has_further_results() && has_fixed_sizes(prim))?;
        let shapes = operands
            .iter()
            .map(|&id| small_shape(&self.program[id].ty))
            .collect::<Option<Vec<_>>>()?;
        // Data is moved by evaluating the primitive on tensors of places in `pool`.
        let (mut pool, mut places) = (Vec::new(), Vec::new());
        for (&operand, shape) in operands.iter().zip(&shapes) {
            let start = pool.len() as i64;
            pool.extend(self.elements(operand, steps)?);
            places.push(Tensor::new(shape, (start..pool.len() as i64).collect()).ok()?);
        }
        let moved = |prim: &Prim, operands: &[&Tensor]| -> Option<Vec<Dim>> {
            let result =
                eval::apply(prim, operands, DataType::Int64, &shape, &Sizes::default()).ok()?;
            Some(result.to_i64s()?.into_iter().map(|place| pool[place as usize].clone()).collect())
        };
        let computed = match prim {
            Prim::Reshape(_)
            | Prim::Transpose(_)
            | Prim::Broadcast(_)
            | Prim::Slice(_)
            | Prim::Concat(_)
            | Prim::Pad(_) => {
                return moved(prim, &places.iter().collect::<Vec<_>>());
            }
            Prim::Gather(_) | Prim::GatherElements(_) => {
                return moved(prim, &[&places[0], self.program[operands[1]].constant()?]);
            }
            Prim::Reduce(Reduction::Sum, _) if ty.fixed_count() == Some(1) => {
                vec![pool.iter().sum()]
            }
            Prim::Reduce(Reduction::Prod, _) if ty.fixed_count() == Some(1) => {
                vec![pool.iter().product()]
            }
            Prim::Map(scalar) => {
                let stretched =
                    places.iter().map(|tensor| moved(&Prim::Broadcast(Vec::new()), &[tensor]));
                let columns = stretched.collect::<Option<Vec<_>>>()?;
                let row = |i: usize| columns.iter().map(|column| &column[i]).collect::<Vec<_>>();
                let symbols = &mut self.program.symbols;
                (0..columns[0].len())
                    .map(|i| map(symbols, *scalar, &row(i)))
                    .collect::<Option<_>>()?
            }
            _ => return None,
        };
        computed
            .iter()
            .all(|size| is_exact(&mut self.program.symbols, size, ty.data_type))
            .then_some(computed)
    }
}

/// Whether a size neither wraps in its type nor has grown too intricate to be worth following.
fn is_exact(symbols: &mut Symbols, size: &Dim, data_type: DataType) -> bool {
    const LARGEST: i64 = 1 << 62;
    const MOST_FACTORS: usize = 64;
    let (least, most) = data_type.integer_range().unwrap_or_default();
    let [least, most] =
        [least, most].map(|end| end.clamp(-LARGEST as i128, LARGEST as i128) as i64);
    // Without a run, sizes are taken to be modest.
    let assumed = least < 0 && data_type.bits() >= 32 || data_type == DataType::Bool;
    size.symbols().count() <= MOST_FACTORS
        && size.terms().all(|(coefficient, _)| coefficient.unsigned_abs() < LARGEST as u64)
        && symbols.is_at_most(least, size).unwrap_or(assumed)
        && symbols.is_at_most(size, most).unwrap_or(assumed)
}

/// A bool is 0 or 1.
fn map(symbols: &mut Symbols, scalar: Scalar, operands: &[&Dim]) -> Option<Dim> {
    let is_positive = |symbols: &mut Symbols, size: Dim| {
        let capped = symbols.min(size, 1);
        symbols.max(capped, 0)
    };
    let is_not_zero = |symbols: &mut Symbols, size: Dim| {
        is_positive(symbols, -&size) + is_positive(symbols, size)
    };
    let are_bits = operands.iter().all(|size| matches!(symbols.bounds(size), (0.., ..=1)));
    Some(match (scalar, operands) {
        (Scalar::Cast(DataType::Bool), &[a]) => is_not_zero(symbols, a.clone()),
        (Scalar::Cast(_), &[a]) => a.clone(),
        (Scalar::Neg, &[a]) => -a,
        (Scalar::Abs, &[a]) => symbols.max(a, -a),
        (Scalar::Add, &[a, b]) => a + b,
        (Scalar::Sub, &[a, b]) => a - b,
        (Scalar::Mul, &[a, b]) => a * b,
        (Scalar::Min, &[a, b]) => symbols.min(a, b),
        (Scalar::Max, &[a, b]) => symbols.max(a, b),
        (Scalar::Lt, &[a, b]) => is_positive(symbols, b - a),
        (Scalar::Le, &[a, b]) => is_positive(symbols, b - a + 1),
        (Scalar::Ne, &[a, b]) => is_not_zero(symbols, a - b),
        (Scalar::Eq, &[a, b]) => Dim::ONE - is_not_zero(symbols, a - b),
        (Scalar::And, &[a, b]) if are_bits => symbols.min(a, b),
        (Scalar::Or, &[a, b]) if are_bits => symbols.max(a, b),
        (Scalar::Select, &[condition, yes, no]) => match symbols.is_equal(condition, 0) {
            Ok(is_false) => if is_false { no } else { yes }.clone(),
            Err(_) => condition * yes + (Dim::ONE - condition) * no,
        },
        (Scalar::Div | Scalar::FloorDiv | Scalar::Rem | Scalar::FloorMod, &[a, b]) => {
            let is_length = symbols.bounds(b).0 >= 0;
            let rounds_down = matches!(scalar, Scalar::FloorDiv | Scalar::FloorMod)
                || symbols.is_at_most(0, a).unwrap_or(false);
            let is_positive = symbols.is_at_most(1, b).ok();
            if !rounds_down || !is_positive.unwrap_or(is_length) {
                return None;
            }
            match scalar {
                // A divisor that cancels may be zero, and then so is the quotient.
                Scalar::Div | Scalar::FloorDiv if is_positive.is_none() => {
                    symbols.floor_div(a, b) * symbols.min(b, 1)
                }
                Scalar::Div | Scalar::FloorDiv => symbols.floor_div(a, b),
                _ => symbols.modulo(a, b),
            }
        }
        _ => return None,
    })
}
