//! Distributions with parameters, and draws among classes.

pub(crate) mod choices;
pub(crate) mod samplers;

use ge_ir::DataType::Float64;
use ge_ir::{Code, TypeSet};
use ge_prim::Scalar::{self, Add, Div};
use ge_prim::{Dim, Lowering, Outputs, Result, ValueId, fail};

use crate::arguments::{lengths, one_value, promoted, typed_input};
use crate::checks::Checks;
use crate::idioms::Idioms;
use crate::operator::Apply;
use crate::random::Standard;
use crate::random::draws::{Draws, Sampler, integer_bounds, integers_between};
use crate::{Table, op};

pub(crate) const OPERATORS: Table = &[
    op("Uniform", uniform).keeps(&["x"]),
    op("Normal", normal).elementwise(),
    op("Exponential", exponential).keeps(&["x"]),
    op("Geometric", geometric).keeps(&["x"]),
    op("Poisson", poisson).keeps(&["x"]),
    op("RandomPoisson", random_poisson),
    op("RandomGamma", random_gamma),
    op("RandomGammaGrad", random_gamma_grad).elementwise(),
    op("ParameterizedTruncatedNormal", parameterized_truncated_normal),
    op("NonDeterministicInts", non_deterministic_ints),
    op("DSARandomUniform", dsa_uniform).twin("DSAStatelessRandomUniform"),
    op("DSARandomNormal", |cx| dsa_normal(cx, Draws::normal)).twin("DSAStatelessRandomNormal"),
    op("DSARandomTruncatedNormal", |cx| dsa_normal(cx, Draws::truncated_normal))
        .twin("DSAStatelessRandomTruncatedNormal"),
    op("Randperm", |cx| choices::permutation(cx, Draws::seeded)),
    op("MultinomialFuss", choices::onnx_multinomial),
    op("MultinomialAliasSetup", choices::alias_setup),
    op("MultinomialAliasDraw", choices::alias_draw),
    op("RandomChoiceWithMask", choices::choice_with_mask),
];

fn number_where(cx: &Lowering, name: &str, rule: &str, holds: impl Fn(f64) -> bool) -> Result<f64> {
    match cx.attr(name)? {
        number if holds(number) => Ok(number),
        number => fail(Code::BadAttribute, format!("`{name}` must be {rule}: got {number}")),
    }
}

fn uniform(cx: &mut Lowering) -> Result<Outputs> {
    let (x, from) = (cx.input("x")?, number_where(cx, "from", "finite", f64::is_finite)?);
    let fits = |to: f64| (0.0..=f64::from(f32::MAX)).contains(&(to - from));
    let to = number_where(cx, "to", "at least `from`, by a finite float32", fits)?;
    let (bounds, shape) = ([cx.scalar_like(from, x)?, cx.scalar_like(to, x)?], cx.shape(x)?);
    Ok(Draws::seeded(cx)?.between(cx, &shape, bounds)?.into())
}

/// `mean + deviation * z`, in the type of `mean`.
fn shifted(
    cx: &mut Lowering,
    z: ValueId,
    [mean, deviation]: [ValueId; 2],
    deviation_port: &str,
) -> Result<Outputs> {
    let (centre, scale) = (cx.widen(mean)?, cx.float_like(deviation, deviation_port, z)?);
    let zero = cx.scalar_like(0.0, scale)?;
    let is_valid = cx.map(Scalar::Le, [zero, scale])?;
    cx.assert(is_valid, Code::BadValue, &format!("`{deviation_port}` must be at least 0"))?;
    let offset = cx.mul(scale, z)?;
    let y = cx.add(centre, offset)?;
    cx.cast_all([y], mean)
}

fn normal(cx: &mut Lowering) -> Result<Outputs> {
    let [mean, deviation] = promoted(cx, ["mean", "std"])?;
    let shapes = [cx.shape(mean)?, cx.shape(deviation)?];
    let (shape, data_type) = (cx.broadcast_shapes(&shapes[0], &shapes[1])?, cx.data_type(mean));
    let z = Draws::seeded(cx)?.normal(cx, &shape, data_type)?;
    shifted(cx, z, [mean, deviation], "std")
}

fn exponential(cx: &mut Lowering) -> Result<Outputs> {
    let (x, rate) = (cx.input("x")?, number_where(cx, "lambda", "positive", |rate| rate > 0.0)?);
    let (shape, data_type) = (cx.shape(x)?, cx.data_type(x));
    let time = Draws::seeded(cx)?.exponential(cx, &shape, data_type)?;
    let y = cx.map_with(Div, time, rate)?;
    cx.cast_all([y], x)
}

fn geometric(cx: &mut Lowering) -> Result<Outputs> {
    let p = number_where(cx, "p", "above 0, and at most 1", |p| p > 0.0 && p <= 1.0)?;
    let x = cx.input("x")?;
    let (shape, data_type) = (cx.shape(x)?, cx.data_type(x));
    let time = Draws::seeded(cx)?.exponential(cx, &shape, data_type)?;
    let failures = cx.map_with(Div, time, -(-p).ln_1p())?;
    let failures = cx.map(Scalar::Floor, [failures])?;
    let y = cx.map_with(Add, failures, 1.0)?;
    cx.cast_all([y], x)
}

/// Draws of that shape for each element of an input.
fn for_each(cx: &mut Lowering, shape: &[Dim], port: &str, sampler: Sampler<1>) -> Result<ValueId> {
    let parameter = cx.input(port)?;
    let shape = [shape, &cx.shape(parameter)?].concat();
    Draws::seeded(cx)?.sample(cx, &shape, [(port, parameter)], sampler)
}

fn poisson(cx: &mut Lowering) -> Result<Outputs> {
    let (x, y) = (cx.input("x")?, for_each(cx, &[], "x", samplers::poisson)?);
    cx.cast_all([y], x)
}

fn random_poisson(cx: &mut Lowering) -> Result<Outputs> {
    let (data_type, shape) = (cx.type_attr("dtype", TypeSet::NUMBERS)?, lengths(cx, "shape")?);
    let y = for_each(cx, &shape, "rate", samplers::poisson)?;
    Ok(cx.cast(y, data_type)?.into())
}

fn random_gamma(cx: &mut Lowering) -> Result<Outputs> {
    let (alpha, shape) = (cx.input("alpha")?, lengths(cx, "shape")?);
    let y = for_each(cx, &shape, "alpha", samplers::gamma)?;
    cx.cast_all([y], alpha)
}

/// A sample moves with `alpha` so that its quantile stays. Float64 keeps both slopes from underflow.
fn random_gamma_grad(cx: &mut Lowering) -> Result<Outputs> {
    let [alpha, sample] = promoted(cx, ["alpha", "sample"])?;
    let (a, x) = (cx.cast(alpha, Float64)?, cx.cast(sample, Float64)?);
    let slope = cx.apply("IgammaGradA", &[("a", a), ("x", x)], &[])?[0];
    let log_gamma = cx.apply("Lgamma", &[("x", a)], &[])?[0];
    let (power, log) = (cx.map_with(Scalar::Sub, a, 1.0)?, cx.map(Scalar::Log, [x])?);
    let (rise, fall) = (cx.mul(power, log)?, cx.add(x, log_gamma)?);
    let log_density = cx.sub(rise, fall)?;
    let (loss, density) = (cx.map(Scalar::Neg, [slope])?, cx.map(Scalar::Exp, [log_density])?);
    let (y, is_positive) = (cx.div(loss, density)?, cx.map_with(Scalar::Ne, x, 0.0)?);
    let y = cx.select_or(is_positive, y, 0.0)?;
    cx.cast_all([y], alpha)
}

pub(crate) const TRUNCATION: [&str; 4] = ["means", "stdevs", "min", "max"];

fn parameterized_truncated_normal(cx: &mut Lowering) -> Result<Outputs> {
    let (given, shape) = (promoted(cx, TRUNCATION)?, lengths(cx, "shape")?);
    cx.require_at_least(shape.len(), 1, "`shape` needs a batch axis")?;
    let mut parameters: [_; 4] = std::array::from_fn(|i| (TRUNCATION[i], given[i]));
    for (port, values) in &mut parameters {
        cx.ranked_input(port, 0..=1)?;
        if cx.rank(*values).is_ok_and(|rank| rank == 1) {
            *values = cx.along(*values, 0, shape.len())?;
        }
    }
    let y = Draws::seeded(cx)?.sample(cx, &shape, parameters, samplers::truncated_normal)?;
    cx.cast_all([y], given[0])
}

fn non_deterministic_ints(cx: &mut Lowering) -> Result<Outputs> {
    let (data_type, shape) = (cx.type_attr("dtype", TypeSet::INTEGERS)?, lengths(cx, "shape")?);
    let bits = Draws::seeded(cx)?.bits(cx, &shape)?;
    Ok(cx.cast(bits, data_type)?.into())
}

/// The elements of a small integer input, as scalars.
pub(crate) fn words(cx: &mut Lowering, port: &str) -> Result<Vec<ValueId>> {
    const MOST_WORDS: usize = 4;
    let given = typed_input(cx, port, TypeSet::INTEGERS)?;
    let Ok(count) = cx.count(given).and_then(|count| cx.known(count)) else {
        // Without a run, the numbers do not matter.
        return Ok(vec![cx.unknown(ge_prim::Sketch::of_rank(cx.data_type(given), 0))]);
    };
    cx.require_at_most(count, MOST_WORDS, &format!("`{port}` has too many elements"))?;
    let flat = cx.flatten(given)?;
    (0..count).map(|position| cx.pick(flat, 0, position)).collect()
}

/// The source and the shape of an operator for the device's random number unit.
fn dsa_request(cx: &mut Lowering) -> Result<(Draws, [Dim; 1])> {
    cx.choice("random_algorithm", &[("Philox", ())])?;
    let (count, seed) = (lengths(cx, "count")?.iter().product(), one_value(cx, "seed")?);
    cx.require_type(seed, TypeSet::INTEGERS, "seed")?;
    if cx.prototype().input("counter").is_some() {
        let words = [vec![seed], words(cx, "counter")?].concat();
        return Ok((Draws::keyed(cx, &words)?, [count]));
    }
    let is_fresh = cx.map_with(Scalar::Eq, seed, 0.0)?;
    Ok((Draws::keyed(cx, &[seed])?.or_fresh(cx, is_fresh)?, [count]))
}

fn dsa_uniform(cx: &mut Lowering) -> Result<Outputs> {
    let low = one_value(cx, "low")?;
    if !cx.data_type(low).is_float() {
        let (bounds, (draws, shape)) = (integer_bounds(cx, ["low", "high"])?, dsa_request(cx)?);
        let bits = draws.bits(cx, &shape)?;
        return Ok(integers_between(cx, bits, bounds)?.into());
    }
    let (high, (draws, shape)) = (one_value(cx, "high")?, dsa_request(cx)?);
    let bounds = [low, cx.float_like(high, "high", low)?];
    let is_ordered = cx.map(Scalar::Le, bounds)?;
    cx.assert(is_ordered, Code::BadValue, "`low` must be at most `high`")?;
    Ok(draws.between(cx, &shape, bounds)?.into())
}

fn dsa_normal(cx: &mut Lowering, distribution: Standard<Draws>) -> Result<Outputs> {
    let (mean, deviation) = (one_value(cx, "mean")?, one_value(cx, "stdev")?);
    let data_type = cx.data_type(mean);
    cx.output_types(&[data_type]);
    let (draws, shape) = dsa_request(cx)?;
    let z = distribution(draws, cx, &shape, data_type)?;
    shifted(cx, z, [mean, deviation], "stdev")
}
