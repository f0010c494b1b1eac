//! Uniform and normal numbers, and dropout. The other random families build on its parts.

pub(crate) mod draws;
pub(crate) mod dropout;
pub(crate) mod philox;

use ge_ir::DataType::{self, Float64};
use ge_ir::{Code, TypeSet};
use ge_prim::Scalar::{self, Add, Sub};
use ge_prim::{Dim, Lowering, Outputs, Prim, Reduction, Result, Span, ValueId};

use crate::arguments;
use crate::checks::Checks;
use crate::idioms::Idioms;
use crate::{Table, op};
use draws::{Draws, ODD_MIXER, integer_bounds, integers_between};

pub(crate) const OPERATORS: Table = &[
    op("RandomUniform", |cx| standard(cx, Draws::uniform)),
    op("RandomUniformInt", random_uniform_int),
    op("RandomStandardNormal", |cx| standard(cx, Draws::normal)),
    op("TruncatedNormal", |cx| standard(cx, Draws::truncated_normal)),
    op("RandomShuffle", shuffle).keeps(&["x"]),
    op("Multinomial", multinomial),
    op("Dropout", |cx| Ok(cx.input("x")?.into())).keeps(&["x"]),
    op("DropOutGenMask", |cx| dropout::bit_mask(cx, Draws::seeded)),
    op("DropOutGenMaskV3", dropout::byte_mask),
    op("DropOutGenMaskV4", dropout::bool_mask),
    op("DropOutDoMask", dropout::apply_bits).keeps(&["x"]),
    op("DropOutDoMaskV3", dropout::apply_bytes).twin("DropOutDoMaskV3D").keeps(&["x"]),
    op("OnnxDropout", dropout::onnx).keeps(&["x", "mask"]),
];

/// What the attributes `seed` and `seed2` amount to, as far as the operator has them.
pub(crate) fn seed(cx: &Lowering) -> Result<Option<u64>> {
    let part = |name| cx.optional_attr::<i64>(name).map(|seed| seed.unwrap_or(0) as u64);
    Ok(match [part("seed")?, part("seed2")?] {
        [0, 0] => None,
        [first, second] => Some(first.wrapping_add(second.wrapping_mul(ODD_MIXER))),
    })
}

/// A distribution without parameters, drawn from a source `S`.
pub(crate) type Standard<S> = fn(S, &mut Lowering, &[Dim], DataType) -> Result<ValueId>;

fn standard(cx: &mut Lowering, distribution: Standard<Draws>) -> Result<Outputs> {
    let data_type = cx.type_attr("dtype", TypeSet::FLOATS)?;
    let shape = arguments::lengths(cx, "shape")?;
    let y = distribution(Draws::seeded(cx)?, cx, &shape, data_type)?;
    Ok(cx.cast(y, data_type)?.into())
}

fn random_uniform_int(cx: &mut Lowering) -> Result<Outputs> {
    let bounds = integer_bounds(cx, ["min", "max"])?;
    let shape = arguments::lengths(cx, "shape")?;
    let bits = Draws::seeded(cx)?.bits(cx, &shape)?;
    Ok(integers_between(cx, bits, bounds)?.into())
}

fn shuffle(cx: &mut Lowering) -> Result<Outputs> {
    let x = cx.input("x")?;
    let Some(rows) = cx.shape(x)?.into_iter().next() else { return Ok(x.into()) };
    let keys = Draws::seeded(cx)?.uniform(cx, &[rows], Float64)?;
    let order = cx.emit(Prim::ArgSort { axis: 0, descending: false }, &[keys])?;
    Ok(cx.emit(Prim::Gather(0), &[x, order])?.into())
}

fn multinomial(cx: &mut Lowering) -> Result<Outputs> {
    let data_type = arguments::index_type(cx)?;
    let (shares, samples) = (class_shares(cx, "logits")?, arguments::size(cx, "num_samples")?);
    let shape = [cx.dim(shares, 0)?, samples];
    let fractions = Draws::seeded(cx)?.uniform(cx, &shape, Float64)?;
    let y = classes_at(cx, shares, fractions)?;
    Ok(cx.cast(y, data_type)?.into())
}

/// The float64 probabilities of a matrix of logits.
pub(crate) fn class_shares(cx: &mut Lowering, port: &str) -> Result<ValueId> {
    let logits = cx.ranked_input(port, 2..=2)?;
    cx.require_type(logits, TypeSet::FLOATS, port)?;
    let classes = cx.dim(logits, 1)?;
    cx.require_at_least(classes, 1, &format!("`{port}` needs a class to draw"))?;
    let logits = cx.cast(logits, Float64)?;
    let shares = cx.softmax(logits, &[1])?;
    let sums = cx.reduce(Reduction::Sum, shares, &[1])?;
    let is_usable = cx.map(Scalar::Eq, [sums; 2])?;
    cx.assert(is_usable, Code::BadValue, &format!("each row of `{port}` needs a finite maximum"))?;
    Ok(shares)
}

/// For each row of float64 weights, the classes at those fractions of its total, by bisection.
pub(crate) fn classes_at(
    cx: &mut Lowering,
    weights: ValueId,
    fractions: ValueId,
) -> Result<ValueId> {
    let classes = cx.dim(weights, 1)?;
    let totals = cx.emit(Prim::Scan(Reduction::Sum, 1), &[weights])?;
    let whole = cx.slice(totals, 1, Span::new(&classes - 1, 1))?;
    let draws = cx.mul(fractions, whole)?;

    let most = cx.bounds(&classes).1.clamp(1, 1 << 40);
    let mut passed = cx.full(0.0, DataType::Int64, &cx.shape(fractions)?)?;
    for bit in (0..=most.ilog2()).rev() {
        let further = cx.map_with(Add, passed, 2f64.powi(bit as i32))?;
        let probe = cx.map_with(Sub, further, 1.0)?;
        let probe = cx.clamp_to_axis(probe, &classes)?;
        let total = cx.emit(Prim::GatherElements(1), &[totals, probe])?;
        let is_passed = cx.map(Scalar::Le, [total, draws])?;
        passed = cx.select(is_passed, further, passed)?;
    }
    cx.clamp_to_axis(passed, &classes)
}
