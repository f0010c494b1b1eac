//! Primitives on complex numbers, as real ones on their parts.
//!
//! A complex value in a program is only ever an input, a constant, a result of a loop or a call, or
//! a `Bitcast` of pairs. So no evaluator, pass or kernel knows complex arithmetic. A value that was
//! put together from parts is taken apart for nothing, and a chain of operations interleaves once.

mod formulas;
mod products;

use ge_ir::{Code, DataType};

use super::Lowering;
use crate::{Dim, Halt, Prim, Reduction, Result, Scalar, Span, Type, ValueId, fail};

impl Lowering<'_> {
    /// Complex numbers as real ones, with a last axis for the two parts.
    pub fn as_pairs(&mut self, z: ValueId) -> Result<ValueId> {
        self.reinterpret(z, self.data_type(z).part())
    }

    /// Undoes [`as_pairs`](Self::as_pairs), of float32 or float64.
    pub fn pairs_as_complex(&mut self, pairs: ValueId) -> Result<ValueId> {
        self.reinterpret(pairs, self.data_type(pairs).complex())
    }

    /// The real and the imaginary part. That of a real number is 0.
    pub fn complex_parts(&mut self, z: ValueId) -> Result<[ValueId; 2]> {
        let shape = self.shape(z)?;
        if !self.data_type(z).is_complex() {
            return Ok([z, self.full(0.0, self.data_type(z), &shape)?]);
        }
        let (pairs, joined) = (self.as_pairs(z)?, self.joined_from(z));
        let mut part = |k: usize| {
            let column = match joined {
                Some(columns) => columns[k],
                None => self.slice(pairs, shape.len(), Span::new(k, 1))?,
            };
            self.reshape(column, &shape)
        };
        Ok([part(0)?, part(1)?])
    }

    /// The complex numbers with these parts, which broadcast and are float32 or float64.
    pub fn complex_of(&mut self, mut parts: [ValueId; 2]) -> Result<ValueId> {
        let (real, imaginary) = (self.shape(parts[0])?, self.shape(parts[1])?);
        let shape = self.broadcast_shapes(&real, &imaginary)?;
        for part in &mut parts {
            let whole = self.broadcast(*part, &shape)?;
            *part = self.unsqueeze(whole, shape.len())?;
        }
        let pairs = self.concat(&parts, shape.len())?;
        self.pairs_as_complex(pairs)
    }

    /// A real number is its own.
    pub fn real_part(&mut self, z: ValueId) -> Result<ValueId> {
        if self.data_type(z).is_complex() { Ok(self.complex_parts(z)?[0]) } else { Ok(z) }
    }

    /// A real number is its own.
    pub fn conjugate(&mut self, z: ValueId) -> Result<ValueId> {
        if !self.data_type(z).is_complex() {
            return Ok(z);
        }
        let [real, imaginary] = self.complex_parts(z)?;
        let negated = self.map(Scalar::Neg, [imaginary])?;
        self.complex_of([real, negated])
    }

    fn reinterpret(&mut self, x: ValueId, data_type: DataType) -> Result<ValueId> {
        let original = self.bitcast_from(x, data_type);
        original.map_or_else(|| self.emit(Prim::Bitcast(data_type), &[x]), Ok)
    }

    /// The value of that type whose bytes `x` is.
    fn bitcast_from(&self, x: ValueId, data_type: DataType) -> Option<ValueId> {
        let value = &self.trace.program[x];
        let source = matches!(value.prim, Prim::Bitcast(_)).then(|| value.operands[0])?;
        (self.data_type(source) == data_type).then_some(source)
    }

    /// The two columns of its pairs, if `z` was put together from them.
    fn joined_from(&self, z: ValueId) -> Option<[ValueId; 2]> {
        let program = &self.trace.program;
        let pairs = &program[self.bitcast_from(z, self.data_type(z).part())?];
        let columns: [ValueId; 2] = pairs.operands[..].try_into().ok()?;
        let is_joined = pairs.prim == Prim::Concat(program[z].shape().len());
        (is_joined && program[columns[0]].shape().last()?.is_one()).then_some(columns)
    }

    pub(super) fn is_complex_work(&self, prim: &Prim, operands: &[ValueId]) -> bool {
        match prim {
            Prim::Bitcast(_) | Prim::Loop(_) | Prim::Result(_) => false,
            Prim::Map(Scalar::Cast(target)) if target.is_complex() => true,
            _ => operands.iter().any(|&x| self.data_type(x).is_complex()),
        }
    }

    pub(super) fn emit_complex(&mut self, prim: Prim, operands: &[ValueId]) -> Result<ValueId> {
        // The rule speaks of the user's shapes, and refuses what complex numbers cannot do.
        let ty = self.trace.program.result_type(&prim, operands)?;
        match self.in_real_numbers(&prim, operands, &ty) {
            Err(Halt::Unknown) => Ok(self.unknown(ty)),
            result => result,
        }
    }

    fn in_real_numbers(&mut self, prim: &Prim, operands: &[ValueId], ty: &Type) -> Result<ValueId> {
        use Reduction::{Prod, Sum};
        use Scalar::{Add, Cast, Neg, Round, Select, Sub};
        let x = operands[0];
        match *prim {
            Prim::Map(Cast(target)) if target == self.data_type(x) => Ok(x),
            Prim::Map(Cast(target)) if !self.data_type(x).is_complex() => {
                let (real, zero) = (self.cast(x, target.part())?, self.scalar(0.0, target.part())?);
                self.complex_of([real, zero])
            }
            Prim::Map(Cast(target)) if target.is_complex() => {
                self.linear(&Prim::Map(Cast(target.part())), operands)
            }
            Prim::Map(Neg | Add | Sub | Round | Select)
            | Prim::Reduce(Sum, _)
            | Prim::Scan(Sum, _)
            | Prim::Reshape(_)
            | Prim::Transpose(_)
            | Prim::Broadcast(_)
            | Prim::Slice(_)
            | Prim::Concat(_)
            | Prim::Pad(_)
            | Prim::Gather(_)
            | Prim::GatherElements(_)
            | Prim::Scatter(_, None | Some(Sum)) => self.linear(prim, operands),
            Prim::Map(scalar) => formulas::map(self, scalar, operands),
            Prim::MatMul
            | Prim::Conv { .. }
            | Prim::ConvTranspose { .. }
            | Prim::ConvFilter { .. } => products::bilinear(self, prim, [x, operands[1]]),
            Prim::Reduce(Prod, ref axes) => {
                let y = axes.iter().try_fold(x, |y, &axis| products::total(self, y, axis))?;
                self.reshape(y, ty.dims()?)
            }
            Prim::Scan(Prod, axis) => products::running(self, x, axis),
            Prim::Scatter(axis, Some(Prod)) => {
                products::scattered(self, axis, [x, operands[1], operands[2]])
            }
            _ => fail(Code::Unsupported, "complex numbers cannot be used here"),
        }
    }

    /// A primitive that treats both parts alike, and keeps them apart.
    fn linear(&mut self, prim: &Prim, operands: &[ValueId]) -> Result<ValueId> {
        if self.joined_from(operands[0]).is_none()
            && let Some(widened) = self.with_last_axis(prim, operands)?
        {
            let mut pairs = operands.to_vec();
            for x in &mut pairs {
                if self.data_type(*x).is_complex() {
                    *x = self.as_pairs(*x)?;
                } else if let Prim::Scatter(..) = prim {
                    *x = self.unsqueeze(*x, self.rank(*x)?)?;
                }
            }
            let y = self.emit(widened, &pairs)?;
            return self.pairs_as_complex(y);
        }
        let mut part = |k: usize| {
            let mut parts = operands.to_vec();
            for x in &mut parts {
                if self.data_type(*x).is_complex() {
                    *x = self.complex_parts(*x)?[k];
                }
            }
            self.emit(prim.clone(), &parts)
        };
        let parts = [part(0)?, part(1)?];
        self.complex_of(parts)
    }

    /// The primitive that does the same to pairs, where that beats taking them apart.
    fn with_last_axis(&self, prim: &Prim, operands: &[ValueId]) -> Result<Option<Prim>> {
        let (mut prim, first) = (prim.clone(), self.ty(operands[0]));
        match &mut prim {
            Prim::Reshape(shape) | Prim::Broadcast(shape) => shape.push(Dim::from(2)),
            Prim::Transpose(order) => order.push(order.len()),
            Prim::Slice(spans) => spans.push(Span::new(0, 2)),
            Prim::Concat(_) | Prim::Gather(_) | Prim::Scatter(..) => {}
            Prim::Map(_) if operands.iter().all(|&x| self.ty(x) == first) => {}
            _ => return Ok(None),
        }
        first.dims().map(|_| Some(prim))
    }
}
