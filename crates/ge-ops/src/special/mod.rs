//! Special functions, and functions of the bits of numbers.

mod single;

use ge_ir::{DataType, Tensor, TypeSet, try_filled};
use ge_prim::Scalar::{Abs, And, Eq, Lt, Mul, Ne, Neg, Or, Shr};
use ge_prim::SpecialFunction::{self, *};
use ge_prim::term::{Formulas, Term};
use ge_prim::{Algorithm, Lowering, Outputs, Prim, Result, ValueId};

use crate::arguments::{promoted, typed_input};
use crate::idioms::Idioms;
use crate::procedure::Procedures;
use crate::{Table, op};

pub(crate) const OPERATORS: Table = &[
    op("Erfc", |cx| with_formula(cx, Erfc, "x", single::erfc)).elementwise(),
    op("Erfinv", |cx| with_formula(cx, Erfinv, "input_x", single::erfinv)).elementwise(),
    op("Ndtri", |cx| special(cx, Ndtri, ["x"])).elementwise(),
    op("Lgamma", |cx| special(cx, Lgamma, ["x"])).elementwise(),
    op("Digamma", |cx| special(cx, Digamma, ["x"])).elementwise(),
    op("Zeta", |cx| special(cx, Zeta, ["x", "q"])).elementwise(),
    op("Igamma", |cx| special(cx, Igamma, ["a", "x"])).elementwise(),
    op("Igammac", |cx| special(cx, Igammac, ["a", "x"])).elementwise(),
    op("IgammaGradA", |cx| special(cx, IgammaGradA, ["a", "x"])).elementwise(),
    op("Betainc", |cx| special(cx, Betainc, ["a", "b", "x"])).elementwise(),
    op("BesselI0e", |cx| special(cx, BesselI0e, ["x"])).elementwise(),
    op("BesselI1e", |cx| special(cx, BesselI1e, ["x"])).elementwise(),
    op("Dawsn", |cx| special(cx, Dawson, ["x"])).elementwise(),
    op("Expint", |cx| special(cx, Expint, ["x"])).elementwise(),
    op("Spence", |cx| special(cx, Spence, ["x"])).elementwise(),
    op("FresnelCos", |cx| special(cx, FresnelCos, ["x"])).elementwise(),
    op("FresnelSin", |cx| special(cx, FresnelSin, ["x"])).elementwise(),
    op("NextAfter", next_after).elementwise(),
    op("PopulationCount", population_count).elementwise(),
    op("Gcd", gcd).elementwise(),
];

/// The values in that type, and in their common shape.
fn alike<const N: usize>(
    cx: &mut Lowering,
    mut values: [ValueId; N],
    data_type: DataType,
) -> Result<[ValueId; N]> {
    let mut shape = cx.shape(values[0])?;
    for &value in &values[1..] {
        let own = cx.shape(value)?;
        shape = cx.broadcast_shapes(&shape, &own)?;
    }
    for value in &mut values {
        let converted = cx.cast(*value, data_type)?;
        *value = cx.broadcast(converted, &shape)?;
    }
    Ok(values)
}

fn special<const N: usize>(
    cx: &mut Lowering,
    function: SpecialFunction,
    ports: [&str; N],
) -> Result<Outputs> {
    let arguments = promoted(cx, ports)?;
    let wide = alike(cx, arguments, DataType::Float64)?;
    let y = cx.emit(Prim::Algorithm(Algorithm::Special(function)), &wide)?;
    cx.cast_all([y], arguments[0])
}

/// A function whose formula is good enough for float32, and fuses with its neighbours.
fn with_formula(
    cx: &mut Lowering,
    function: SpecialFunction,
    port: &str,
    formula: fn(Term) -> Term,
) -> Result<Outputs> {
    let [x] = promoted(cx, [port])?;
    let wide = cx.widen(x)?;
    if cx.data_type(wide) != DataType::Float32 {
        return special(cx, function, [port]);
    }
    let y = cx.compute([wide], |[x]| formula(x))?;
    let y = cx.cast(y, cx.data_type(x))?;
    Ok(cx.differentiated_as(y, |cx| Ok(special(cx, function, [port])?[0]))?.into())
}

fn unsigned_like(cx: &Lowering, x: ValueId) -> DataType {
    let bits = cx.data_type(x).bits();
    TypeSet::UNSIGNED.iter().find(|t| t.bits() == bits).unwrap_or(DataType::UInt64)
}

/// Floats of one sign are in the order of their bits.
fn next_after(cx: &mut Lowering) -> Result<Outputs> {
    let [x, goal] = promoted(cx, ["x1", "x2"])?;
    let size = cx.map(Abs, [x])?;
    let bits = cx.emit(Prim::Bitcast(unsigned_like(cx, x)), &[size])?;
    let (is_zero, zero) = (cx.map_with(Eq, x, 0.0)?, cx.scalar_like(0.0, x)?);
    let side = cx.select(is_zero, goal, x)?;
    let is_negative = cx.map(Lt, [side, zero])?;
    let (falls, rises) = (cx.map(Lt, [goal, x])?, cx.map(Lt, [x, goal])?);
    let (grows, one) = (cx.select(is_negative, falls, rises)?, cx.scalar_like(1.0, bits)?);
    let (larger, smaller) = (cx.add(bits, one)?, cx.sub(bits, one)?);
    let bits = cx.select(grows, larger, smaller)?;
    let size = cx.emit(Prim::Bitcast(cx.data_type(x)), &[bits])?;
    let negated = cx.map(Neg, [size])?;
    let (moved, moves) = (cx.select(is_negative, negated, size)?, cx.map(Or, [falls, rises])?);
    let is_nan = cx.map(Ne, [x, x])?;
    let stayed = cx.select(is_nan, x, goal)?;
    Ok(cx.select(moves, moved, stayed)?.into())
}

/// Sums neighbouring bits, then pairs, then nibbles. A product then sums the bytes in the highest.
fn population_count(cx: &mut Lowering) -> Result<Outputs> {
    let x = typed_input(cx, "x", TypeSet::INTEGERS)?;
    let unsigned = unsigned_like(cx, x);
    let in_every_byte = |cx: &mut Lowering, byte: u8| {
        let word = cx.constant(Tensor::scalar(u64::from_le_bytes([byte; 8])));
        cx.cast(word, unsigned)
    };
    let mut counts = cx.cast(x, unsigned)?;
    for (width, mask) in [(1.0, 0x55), (2.0, 0x33), (4.0, 0x0f)] {
        let (mask, shifted) = (in_every_byte(cx, mask)?, cx.map_with(Shr, counts, width)?);
        let (low, high) = (cx.map(And, [counts, mask])?, cx.map(And, [shifted, mask])?);
        counts = cx.add(low, high)?;
    }
    let ones = in_every_byte(cx, 1)?;
    let sums = cx.map(Mul, [counts, ones])?;
    let total = cx.map_with(Shr, sums, unsigned.bits() as f64 - 8.0)?;
    Ok(cx.cast(total, DataType::UInt8)?.into())
}

fn gcd(cx: &mut Lowering) -> Result<Outputs> {
    for port in ["x1", "x2"] {
        typed_input(cx, port, TypeSet::INTEGERS)?;
    }
    let operands = promoted(cx, ["x1", "x2"])?;
    let is_signed = !cx.data_type(operands[0]).is_unsigned();
    let wide = alike(cx, operands, DataType::Int64)?;
    let y = cx.procedure(&wide, vec![cx.ty(wide[0]).clone().into()], move |operands| {
        let size = |x: i64| if is_signed { x.unsigned_abs() } else { x as u64 };
        let (a, b) = (operands[0].words::<i64>(), operands[1].words::<i64>());
        let mut divisors = try_filled(0i64, a.len())?;
        for (divisor, (&a, &b)) in divisors.iter_mut().zip(a.iter().zip(b.iter())) {
            let (mut a, mut b) = (size(a), size(b));
            while b != 0 {
                (a, b) = (b, a % b);
            }
            *divisor = a as i64;
        }
        Ok(vec![Tensor::new(operands[0].shape(), divisors)?])
    })?;
    cx.cast_all([y[0]], operands[0])
}
