//! One formula applied to each member of lists of tensors, as PyTorch's optimisers do.

use std::f64::consts::{LOG2_E, LOG10_E};

use ge_ir::{Code, DataType, TypeSet};
use ge_prim::term::{Formulas, Term};
use ge_prim::{Lowering, Outputs, Result, Scalar, ValueId, fail};

use self::Numbers::{Each, One};
use crate::arguments::{one_value, size};
use crate::arithmetic::{add_product, add_quotient, lerp};
use crate::distances::Order;
use crate::idioms::Idioms;
use crate::operator::Apply;
use crate::{Table, op};

pub(crate) const OPERATORS: Table = &[
    op("ForeachACos", |cx| unary(cx, Scalar::Acos)),
    op("ForeachASin", |cx| unary(cx, Scalar::Asin)),
    op("ForeachATan", |cx| unary(cx, Scalar::Atan)),
    op("ForeachAbs", |cx| unary(cx, Scalar::Abs)),
    op("ForeachCos", |cx| unary(cx, Scalar::Cos)),
    op("ForeachCosh", |cx| unary(cx, Scalar::Cosh)),
    op("ForeachErf", |cx| unary(cx, Scalar::Erf)),
    op("ForeachExp", |cx| unary(cx, Scalar::Exp)),
    op("ForeachExpm1", |cx| unary(cx, Scalar::Expm1)),
    op("ForeachLog", |cx| unary(cx, Scalar::Log)),
    op("ForeachLog1p", |cx| unary(cx, Scalar::Log1p)),
    op("ForeachSigmoid", |cx| unary(cx, Scalar::Sigmoid)),
    op("ForeachSin", |cx| unary(cx, Scalar::Sin)),
    op("ForeachSinh", |cx| unary(cx, Scalar::Sinh)),
    op("ForeachTan", |cx| unary(cx, Scalar::Tan)),
    op("ForeachTanh", |cx| unary(cx, Scalar::Tanh)),
    op("ForeachErfc", |cx| {
        each(cx, ["x"], |cx, _, [x]| Ok(cx.apply("Erfc", &[("x", x)], &[])?[0]))
    }),
    op("ForeachLog2", |cx| logarithm(cx, LOG2_E)),
    op("ForeachLog10", |cx| logarithm(cx, LOG10_E)),
    op("ForeachRoundOffNumber", round_off),
    op("ForeachNorm", norm),
    op("ForeachAddList", |cx| with_number(cx, PAIR, One("alpha"), |[a, b, alpha]| a + b * alpha)),
    op("ForeachSubList", |cx| with_number(cx, PAIR, One("alpha"), |[a, b, alpha]| a - b * alpha)),
    op("ForeachMulList", |cx| binary(cx, Scalar::Mul)),
    op("ForeachDivList", |cx| binary(cx, Scalar::Div)),
    op("ForeachMaximumList", |cx| binary(cx, Scalar::Max)),
    op("ForeachMinimumList", |cx| binary(cx, Scalar::Min)),
    op("ForeachPowList", |cx| binary(cx, Scalar::Pow)),
    op("ForeachAddScalar", |cx| by_number(cx, SCALAR, Scalar::Add)),
    op("ForeachAddScalarList", |cx| by_number(cx, SCALARS, Scalar::Add)),
    op("ForeachSubScalar", |cx| by_number(cx, SCALAR, Scalar::Sub)),
    op("ForeachSubScalarList", |cx| by_number(cx, SCALARS, Scalar::Sub)),
    op("ForeachMulScalar", |cx| by_number(cx, SCALAR, Scalar::Mul)),
    op("ForeachMulScalarList", |cx| by_number(cx, SCALARS, Scalar::Mul)),
    op("ForeachDivScalar", |cx| by_number(cx, SCALAR, Scalar::Div)),
    op("ForeachDivScalarList", |cx| by_number(cx, SCALARS, Scalar::Div)),
    op("ForeachMaximumScalar", |cx| by_number(cx, SCALAR, Scalar::Max)),
    op("ForeachMaximumScalarList", |cx| by_number(cx, SCALARS, Scalar::Max)),
    op("ForeachMinimumScalar", |cx| by_number(cx, SCALAR, Scalar::Min)),
    op("ForeachMinimumScalarList", |cx| by_number(cx, SCALARS, Scalar::Min)),
    op("ForeachPowScalar", |cx| by_number(cx, SCALAR, Scalar::Pow)),
    op("ForeachPowScalarList", |cx| by_number(cx, SCALARS, Scalar::Pow)),
    op("ForeachPowScalarAndTensor", |cx| with_number(cx, ["x"], SCALAR, |[x, base]| base.pow(x))),
    op("ForeachAddcmulScalar", |cx| with_number(cx, TRIPLE, SCALAR, add_product)),
    op("ForeachAddcmulScalarList", |cx| with_number(cx, TRIPLE, SCALARS, add_product)),
    op("ForeachAddcmulList", |cx| with_number(cx, TRIPLE, SCALARS, add_product)),
    op("ForeachAddcdivScalar", |cx| with_number(cx, TRIPLE, SCALAR, add_quotient)),
    op("ForeachAddcdivScalarList", |cx| with_number(cx, TRIPLE, SCALARS, add_quotient)),
    op("ForeachAddcdivList", |cx| with_number(cx, TRIPLE, SCALARS, add_quotient)),
    op("ForeachLerpScalar", |cx| with_number(cx, PAIR, One("weight"), lerp)),
    op("ForeachLerpList", |cx| with_number(cx, PAIR, Each("weight"), lerp)),
];

const PAIR: [&str; 2] = ["x1", "x2"];
const TRIPLE: [&str; 3] = ["x1", "x2", "x3"];
const SCALAR: Numbers = One("scalar");
const SCALARS: Numbers = Each("scalars");

/// The input that holds one number for all the members, or one for each.
#[derive(Clone, Copy)]
enum Numbers {
    One(&'static str),
    Each(&'static str),
}

impl Numbers {
    /// The scalar for one of that many members.
    fn pick(self, cx: &mut Lowering, member: usize, members: usize) -> Result<ValueId> {
        let port = match self {
            One(port) => return one_value(cx, port),
            Each(port) => port,
        };
        let numbers = cx.input(port)?;
        if let Ok(count) = cx.count(numbers) {
            cx.require_equal(
                count,
                members,
                &format!("`{port}` needs one number for each tensor"),
            )?;
        }
        let numbers = cx.reshape(numbers, &[members.into()])?;
        cx.pick(numbers, 0, member)
    }
}

/// The member's position in its list, and the length of that.
type Place = (usize, usize);

/// Applies `rule` to the members at each place of the lists, in their common type and at least
/// float32. A result has the type of the first list's member, or float32 if it must be a float.
fn each<const N: usize>(
    cx: &mut Lowering,
    ports: [&str; N],
    rule: impl Fn(&mut Lowering, Place, [ValueId; N]) -> Result<ValueId>,
) -> Result<Outputs> {
    let lists = ports.iter().map(|port| cx.dynamic_input(port)).collect::<Result<Vec<_>>>()?;
    let count = lists[0].len();
    if let Some((port, list)) = ports.iter().zip(&lists).find(|(_, list)| list.len() != count) {
        let message =
            format!("`{port}` has {} tensors, but `{}` has {count}", list.len(), ports[0]);
        return fail(Code::ShapeMismatch, message);
    }
    let gives_floats = cx.prototype().outputs[0].types.is_subset(TypeSet::FLOATS);
    let result_type = |&x: &ValueId| match cx.data_type(x) {
        other if gives_floats && !other.is_float() => DataType::Float32,
        own => own,
    };
    let types: Vec<_> = lists[0].iter().map(result_type).collect();
    cx.output_types(&types);
    let mut results = Vec::with_capacity(count);
    for (member, &data_type) in types.iter().enumerate() {
        let mut operands: [ValueId; N] = std::array::from_fn(|list| lists[list][member]);
        operands[0] = cx.cast(operands[0], data_type)?;
        operands[0] = cx.widen(operands[0])?;
        let operands = cx.promote(operands)?;
        let y = rule(cx, (member, count), operands)?;
        results.push(cx.cast(y, data_type)?);
    }
    Ok(results.into())
}

fn unary(cx: &mut Lowering, scalar: Scalar) -> Result<Outputs> {
    each(cx, ["x"], |cx, _, x| cx.map(scalar, x))
}

fn binary(cx: &mut Lowering, scalar: Scalar) -> Result<Outputs> {
    each(cx, PAIR, |cx, _, pair| cx.map(scalar, pair))
}

fn logarithm(cx: &mut Lowering, factor: f64) -> Result<Outputs> {
    each(cx, ["x"], |cx, _, x| cx.compute(x, |[x]| x.ln() * factor))
}

/// A formula of the `N` members and then their number. Integers beside a float are float64.
fn with_number<const N: usize, const M: usize>(
    cx: &mut Lowering,
    ports: [&str; N],
    numbers: Numbers,
    formula: impl Fn([Term; M]) -> Term,
) -> Result<Outputs> {
    const { assert!(M == N + 1) };
    each(cx, ports, |cx, (member, count), members| {
        let number = numbers.pick(cx, member, count)?;
        let data_type = match cx.data_type(members[0]) {
            whole if !whole.is_float() && cx.data_type(number).is_float() => DataType::Float64,
            own => own,
        };
        let mut operands = std::array::from_fn(|k| members.get(k).copied().unwrap_or(number));
        for operand in &mut operands {
            *operand = cx.cast(*operand, data_type)?;
        }
        cx.compute(operands, &formula)
    })
}

fn by_number(cx: &mut Lowering, numbers: Numbers, scalar: Scalar) -> Result<Outputs> {
    with_number(cx, ["x"], numbers, |[x, number]| x.binary(scalar, number))
}

fn round_off(cx: &mut Lowering) -> Result<Outputs> {
    each(cx, ["x"], |cx, _, x| {
        let mode = size(cx, "roundMode")?;
        match cx.known(mode)? {
            2 => cx.map(Scalar::Floor, x),
            3 => cx.map(Scalar::Ceil, x),
            4 => cx.map(Scalar::Round, x),
            5 => cx.map(Scalar::Trunc, x),
            7 => cx.compute(x, |[x]| x - x.trunc()),
            mode => {
                fail(Code::Unsupported, format!("`roundMode` must be 2, 3, 4, 5 or 7: got {mode}"))
            }
        }
    })
}

fn norm(cx: &mut Lowering) -> Result<Outputs> {
    each(cx, ["x"], |cx, _, [x]| {
        let given = cx.numeric_input("scalar")?;
        let count = cx.count(given)?;
        cx.require_equal(count, 1, "`scalar` must have one element")?;
        let p = cx.data(given)?.to_f64s().map_or(f64::NAN, |numbers| numbers[0]);
        let axes: Vec<_> = (0..cx.rank(x)?).collect();
        let y = Order::new(p, "scalar")?.norm(cx, x, &axes)?;
        cx.reshape(y, &[])
    })
}
