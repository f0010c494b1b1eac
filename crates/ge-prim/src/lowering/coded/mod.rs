//! Primitives on the [coded](TypeSet::CODED) types, as ones on their codes.
//!
//! Such a value in a program is only ever an input, a constant, or made from one byte an element,
//! by `Pack` or `Bitcast`. So no evaluator, pass or kernel knows these types. A value that was just
//! made is taken apart for nothing.

mod floats;

use ge_ir::DataType::{self, Int8, UInt8};
use ge_ir::{Code, TypeSet};

use super::Lowering;
use crate::{Dim, Halt, Prim, Reduction, Result, Scalar, Type, ValueId, fail};
use floats::Layout;

impl Lowering<'_> {
    /// A tensor of 4-bit or 2-bit integers as bytes. Any other stays as it is.
    pub fn widen_to_bytes(&mut self, x: ValueId) -> Result<ValueId> {
        if TypeSet::CODED_INTEGERS.contains(self.data_type(x)) { self.codes(x) } else { Ok(x) }
    }

    /// A byte for each element, which is the value itself for an integer.
    fn codes(&mut self, x: ValueId) -> Result<ValueId> {
        let (value, data_type) = (&self.trace.program[x], self.data_type(x));
        match value.prim {
            Prim::Pack(_) | Prim::Bitcast(_) => Ok(value.operands[0]),
            _ if data_type.bits() == 8 => self.trace.emit(Prim::Bitcast(UInt8), &[x]),
            _ => self.trace.emit(Prim::Unpack(data_type), &[x]),
        }
    }

    /// Undoes [`codes`](Self::codes).
    fn coded(&mut self, codes: ValueId, data_type: DataType) -> Result<ValueId> {
        let prim = if data_type.bits() == 8 { Prim::Bitcast } else { Prim::Pack };
        self.trace.emit(prim(data_type), &[codes])
    }

    pub(super) fn is_coded_work(&self, prim: &Prim, operands: &[ValueId]) -> bool {
        match prim {
            Prim::Map(Scalar::Cast(target)) | Prim::Bitcast(target) if target.is_coded() => true,
            _ => operands.iter().any(|&x| self.data_type(x).is_coded()),
        }
    }

    pub(super) fn emit_coded(&mut self, prim: Prim, operands: &[ValueId]) -> Result<ValueId> {
        let (x, source) = (operands[0], self.data_type(operands[0]));
        let (result, target) = match prim {
            Prim::Map(Scalar::Cast(target)) | Prim::Bitcast(target) if target == source => {
                return Ok(x);
            }
            Prim::Map(Scalar::Cast(target)) => (self.convert(x, target), target),
            Prim::Bitcast(target) => (self.regroup_bits(x, target), target),
            _ => return self.move_codes(prim, operands),
        };
        match result {
            Err(Halt::Unknown) => Ok(self.unknown(Type::of_any_rank(target))),
            result => result,
        }
    }

    fn move_codes(&mut self, prim: Prim, operands: &[ValueId]) -> Result<ValueId> {
        let types = operands.iter().map(|&x| self.data_type(x));
        let coded = types.clone().find(|found| found.is_coded()).unwrap_or(UInt8);
        let data: Vec<usize> = match prim {
            Prim::Reshape(_) | Prim::Transpose(_) | Prim::Broadcast(_) | Prim::Slice(_) => vec![0],
            Prim::Gather(_) | Prim::GatherElements(_) => vec![0],
            Prim::Concat(_) | Prim::Pad(_) => (0..operands.len()).collect(),
            Prim::Scatter(_, None) => vec![0, 2],
            Prim::Map(Scalar::Select) => vec![1, 2],
            _ => {
                return fail(Code::Unsupported, format!("{coded} values must be cast before this"));
            }
        };
        let mut operands = operands.to_vec();
        for place in data {
            let found = self.data_type(operands[place]);
            if found != coded {
                let message = format!("the operands must have one type: got {coded} and {found}");
                return fail(Code::TypeMismatch, message);
            }
            operands[place] = self.codes(operands[place])?;
        }
        let moved = self.trace.emit(prim, &operands)?;
        self.coded(moved, coded)
    }

    /// Integers wrap. A float is truncated to an integer and saturates, as in any cast.
    fn convert(&mut self, mut x: ValueId, target: DataType) -> Result<ValueId> {
        let source = self.data_type(x);
        if source.is_coded() {
            x = self.codes(x)?;
            if let Some(layout) = Layout::of(source) {
                x = layout.decode(self, x)?;
            }
        }
        let codes = match (Layout::of(target), target.integer_range()) {
            (Some(layout), _) => layout.encode(self, x)?,
            (_, Some((least, most))) if target.is_coded() => {
                if self.data_type(x).is_float() {
                    x = self.map_with(Scalar::Max, x, least as f64)?;
                    x = self.map_with(Scalar::Min, x, most as f64)?;
                }
                self.wrap(x, target)?
            }
            _ => return self.cast(x, target),
        };
        self.coded(codes, target)
    }

    /// The low bits of integers, as the codes of that type.
    fn wrap(&mut self, x: ValueId, data_type: DataType) -> Result<ValueId> {
        let (bytes, spare) = (self.cast(x, data_type.code())?, (8 - data_type.bits()) as f64);
        let raised = self.map_with(Scalar::Shl, bytes, spare)?;
        self.map_with(Scalar::Shr, raised, spare)
    }

    /// A narrower type adds a last axis, and a wider one consumes it.
    fn regroup_bits(&mut self, x: ValueId, target: DataType) -> Result<ValueId> {
        let (source, mut shape) = (self.data_type(x), self.shape(x)?);
        let (from, to) = (source.bits(), target.bits());
        let codes = if source.is_coded() { self.codes(x)? } else { x };
        let carrier = if target.is_coded() { target.code() } else { target };
        let regrouped = match (from < 8, to < 8) {
            (false, false) => self.emit(Prim::Bitcast(carrier), &[codes])?,
            (true, true) if from == to => self.wrap(codes, target)?,
            (false, true) => {
                let bytes = self.emit(Prim::Bitcast(UInt8), &[codes])?;
                let elements = self.trace.emit(Prim::Unpack(target), &[bytes])?;
                shape.push((from / to).into());
                self.reshape(elements, &shape)?
            }
            (true, false) if to > 0 => {
                let rule = format!("the last axis must hold one {target}");
                self.require_equal(shape.pop().unwrap_or(Dim::ONE), to / from, &rule)?;
                shape.extend((to > 8).then(|| Dim::from(to / 8)));
                let bytes = self.join_into_bytes(codes, from, shape)?;
                self.emit(Prim::Bitcast(carrier), &[bytes])?
            }
            _ => return fail(Code::Unsupported, format!("{source} cannot be read as {target}")),
        };
        if target.is_coded() { self.coded(regrouped, target) } else { Ok(regrouped) }
    }

    fn join_into_bytes(&mut self, codes: ValueId, bits: usize, shape: Vec<Dim>) -> Result<ValueId> {
        let codes = self.reshape(codes, &[&shape[..], &[(8 / bits).into()]].concat())?;
        let codes = if self.data_type(codes) == Int8 { self.cast(codes, UInt8)? } else { codes };
        let low = self.map_with(Scalar::And, codes, f64::from(u8::MAX >> (8 - bits)))?;
        let shifts = self.constant(ge_ir::Tensor::vector((0..8u8).step_by(bits).collect()));
        let placed = self.map(Scalar::Shl, [low, shifts])?;
        let bytes = self.reduce(Reduction::Sum, placed, &[shape.len()])?;
        self.reshape(bytes, &shape)
    }
}
