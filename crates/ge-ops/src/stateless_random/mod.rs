//! Random numbers that are pure functions of their inputs.

mod stream;

use ge_ir::DataType::{self, Float64, Int32, Int64, UInt32, UInt64};
use ge_ir::{Code, Tensor, TypeSet};
use ge_prim::{Dim, Lowering, Outputs, Reduction, Result, Scalar, Type, ValueId};

use crate::arguments::{self, lengths, one_value, promoted};
use crate::checks::Checks;
use crate::cropping::distorted;
use crate::distributions::{TRUNCATION, choices, samplers, words};
use crate::idioms::Idioms;
use crate::operator::Apply;
use crate::procedure::Procedures;
use crate::random::draws::{Draws, Sampler, integer_bounds, integers_between};
use crate::random::{Standard, class_shares, classes_at, dropout};
use crate::{Table, op};
use stream::{PHILOX, Stream, key_and_counter, unsigned_words};

pub(crate) const OPERATORS: Table = &[
    op("StatelessRandomGetAlg", |cx| Ok(cx.constant(Tensor::scalar(PHILOX)).into())),
    op("StatelessRandomGetKeyCounter", scrambled_seed).twin("StatelessRandomGetKeyCounterAlg"),
    op("StatelessRandomUniformV2", |cx| standard(cx, Stream::uniform)),
    op("StatelessRandomNormalV2", |cx| standard(cx, Stream::normal)),
    op("StatelessTruncatedNormalV2", |cx| standard(cx, Stream::truncated_normal)),
    op("StatelessRandomUniformInt", uniform_int).twin("StatelessRandomUniformIntV2"),
    op("StatelessRandomUniformFullInt", full_int).twin("StatelessRandomUniformFullIntV2"),
    op("StatelessMultinomial", multinomial),
    op("StatelessRandomGammaV2", |cx| in_common_type(cx, ["alpha"], samplers::gamma)),
    op("StatelessParameterizedTruncatedNormal", |cx| {
        in_common_type(cx, TRUNCATION, samplers::truncated_normal)
    }),
    op("StatelessRandomPoisson", |cx| counts(cx, ["lam"], samplers::poisson)),
    op("StatelessRandomBinomial", |cx| counts(cx, ["counts", "probs"], samplers::binomial)),
    op("StatelessSampleDistortedBoundingBox", |cx| distorted::sample(cx, pair_draws)),
    op("StatelessDropOutGenMask", |cx| dropout::bit_mask(cx, mask_draws)),
    op("StatelessBernoulli", bernoulli),
    op("StatelessBernoulliV2", bernoulli_like).keeps(&["x"]),
    op("StatelessRandperm", |cx| choices::permutation(cx, offset_draws)),
    op("MultinomialWithReplacement", weighted_classes),
];

fn scrambled_seed(cx: &mut Lowering) -> Result<Outputs> {
    cx.output_types(&[UInt64, UInt64, Int32]);
    let seed = unsigned_words(cx, "seed", 2)?;
    let results = [1, 2].map(|length| Type::new(UInt64, [length.into()]).into());
    let parts = cx.procedure(&[seed], results.into(), |seed| {
        let [key, low, high] = key_and_counter(&seed[0]);
        Ok(vec![Tensor::vector(vec![key]), Tensor::vector(vec![low, high])])
    })?;
    Ok([parts[0], parts[1], cx.constant(Tensor::scalar(PHILOX))].into())
}

fn standard(cx: &mut Lowering, distribution: Standard<Stream>) -> Result<Outputs> {
    let (data_type, shape) = (cx.type_attr("dtype", TypeSet::FLOATS)?, lengths(cx, "shape")?);
    let y = distribution(Stream::of_inputs(cx)?, cx, &shape, data_type)?;
    Ok(cx.cast(y, data_type)?.into())
}

fn uniform_int(cx: &mut Lowering) -> Result<Outputs> {
    let (bounds, shape) = (integer_bounds(cx, ["minval", "maxval"])?, lengths(cx, "shape")?);
    let data_type = cx.data_type(bounds[0]);
    let bits = Stream::of_inputs(cx)?.bits(cx, &shape, data_type)?;
    Ok(integers_between(cx, bits, bounds)?.into())
}

fn full_int(cx: &mut Lowering) -> Result<Outputs> {
    let data_type = cx.type_attr("dtype", TypeSet::of(&[Int32, Int64, UInt32, UInt64]))?;
    let shape = lengths(cx, "shape")?;
    let bits = Stream::of_inputs(cx)?.bits(cx, &shape, data_type)?;
    Ok(cx.cast(bits, data_type)?.into())
}

fn multinomial(cx: &mut Lowering) -> Result<Outputs> {
    let data_type = cx.type_attr("output_dtype", TypeSet::of(&[Int32, Int64]))?;
    let (shares, samples) = (class_shares(cx, "logits")?, arguments::size(cx, "num_samples")?);
    arguments::require_not_negative(cx, "`num_samples`", &samples)?;
    let shape = [cx.dim(shares, 0)?, samples];
    let fractions = Stream::of_inputs(cx)?.uniform(cx, &shape, Float64)?;
    let y = classes_at(cx, shares, fractions)?;
    Ok(cx.cast(y, data_type)?.into())
}

/// From the two integers of the input `seed`.
fn pair_draws(cx: &mut Lowering) -> Result<Draws> {
    let seeds = unsigned_words(cx, "seed", 2)?;
    let seeds = [cx.pick(seeds, 0, 0)?, cx.pick(seeds, 0, 1)?];
    Draws::keyed(cx, &seeds)
}

fn sampled<const N: usize>(
    cx: &mut Lowering,
    ports: [&str; N],
    sampler: Sampler<N>,
    data_type: DataType,
) -> Result<Outputs> {
    let (values, shape) = (cx.inputs(ports)?, lengths(cx, "shape")?);
    let parameters = std::array::from_fn(|i| (ports[i], values[i]));
    let y = pair_draws(cx)?.sample(cx, &shape, parameters, sampler)?;
    Ok(cx.cast(y, data_type)?.into())
}

fn in_common_type<const N: usize>(
    cx: &mut Lowering,
    ports: [&str; N],
    sampler: Sampler<N>,
) -> Result<Outputs> {
    let first = promoted(cx, ports)?[0];
    sampled(cx, ports, sampler, cx.data_type(first))
}

fn counts<const N: usize>(
    cx: &mut Lowering,
    ports: [&str; N],
    sampler: Sampler<N>,
) -> Result<Outputs> {
    let data_type = cx.type_attr("dtype", TypeSet::NUMBERS)?;
    sampled(cx, ports, sampler, data_type)
}

fn integer_scalar(cx: &mut Lowering, port: &str) -> Result<ValueId> {
    let value = one_value(cx, port)?;
    cx.require_type(value, TypeSet::INTEGERS, port)?;
    cx.cast(value, Int64)
}

fn mask_draws(cx: &mut Lowering) -> Result<Draws> {
    let mut parts = vec![integer_scalar(cx, "seed")?, integer_scalar(cx, "seed1")?];
    if cx.has_input("offset") {
        parts.extend(words(cx, "offset")?);
    }
    Draws::keyed(cx, &parts)
}

/// As PyTorch's generator is passed: a seed and an offset, of which -1 and 0 ask for new numbers.
fn offset_draws(cx: &mut Lowering) -> Result<Draws> {
    let [seed, offset] = [integer_scalar(cx, "seed")?, integer_scalar(cx, "offset")?];
    let are_unset = [cx.map_with(Scalar::Eq, seed, -1.0)?, cx.map_with(Scalar::Eq, offset, 0.0)?];
    let is_fresh = cx.map(Scalar::And, are_unset)?;
    Draws::keyed(cx, &[seed, offset])?.or_fresh(cx, is_fresh)
}

/// Fails the run unless every element is from 0 to `most`.
fn require_up_to(cx: &mut Lowering, x: ValueId, most: f64, message: &str) -> Result<()> {
    let clamped = cx.steps(x, [(Scalar::Max, 0.0), (Scalar::Min, most)])?;
    let is_within = cx.map(Scalar::Eq, [clamped, x])?;
    cx.assert(is_within, Code::BadValue, message)
}

fn coin_flips(
    cx: &mut Lowering,
    shape: &[Dim],
    port: &str,
    data_type: DataType,
) -> Result<Outputs> {
    let mut chance = cx.input(port)?;
    if cx.count(chance).is_ok_and(|count| shape.is_empty() && cx.is_equal(count, 1).unwrap_or(true))
    {
        chance = cx.reshape(chance, &[])?;
    }
    cx.require_broadcast(chance, shape, port)?;
    require_up_to(cx, chance, 1.0, &format!("`{port}` must be from 0 to 1"))?;
    let y = offset_draws(cx)?.bernoulli(cx, shape, chance)?;
    Ok(cx.cast(y, data_type)?.into())
}

fn bernoulli(cx: &mut Lowering) -> Result<Outputs> {
    let (data_type, shape) = (cx.type_attr("dtype", TypeSet::RUNNABLE)?, lengths(cx, "shape")?);
    coin_flips(cx, &shape, "prob", data_type)
}

fn bernoulli_like(cx: &mut Lowering) -> Result<Outputs> {
    let x = cx.input("x")?;
    let data_type = match cx.attr("dtype")? {
        DataType::Undefined => cx.data_type(x),
        _ => cx.type_attr("dtype", TypeSet::RUNNABLE)?,
    };
    cx.output_types(&[data_type]);
    coin_flips(cx, &cx.shape(x)?, "x", data_type)
}

fn weighted_classes(cx: &mut Lowering) -> Result<Outputs> {
    let x = cx.ranked_input("x", 1..=2)?;
    let (samples, mut shape) = (cx.int_within("numsamples", 1..=i64::MAX)?, cx.shape(x)?);
    let last = shape.len() - 1;
    let (classes, replaces) =
        (std::mem::replace(&mut shape[last], samples.into()), cx.attr("replacement")?);
    let needed = if replaces { 1 } else { samples };
    cx.require_at_least(classes, needed, "`x` has too few classes to draw")?;
    let weights = cx.merge_axes(x, 0..last)?;
    let weights = cx.cast(weights, Float64)?;
    require_up_to(cx, weights, f64::MAX, "`x` must be finite, and at least 0")?;
    let is_possible = cx.map_with(Scalar::Ne, weights, 0.0)?;
    let possible = cx.cast(is_possible, Int64)?;
    let (possible, least) = (cx.reduce(Reduction::Sum, possible, &[1])?, cx.index_scalar(needed)?);
    let is_enough = cx.map(Scalar::Le, [least, possible])?;
    let message = format!("each row of `x` needs at least {needed} positive weights");
    cx.assert(is_enough, Code::BadValue, &message)?;

    let (draws, table) = (offset_draws(cx)?, cx.shape(weights)?);
    let y = if replaces {
        let fractions = draws.uniform(cx, &[table[0].clone(), samples.into()], Float64)?;
        classes_at(cx, weights, fractions)?
    } else {
        // A race, in which each class arrives after an exponential time of its own rate.
        let times = draws.exponential(cx, &table, Float64)?;
        let speeds = cx.div(weights, times)?;
        let (speeds, k) = (cx.select_or(is_possible, speeds, -1.0)?, cx.index_scalar(samples)?);
        let first = cx.apply("TopKV2", &[("x", speeds), ("k", k)], &[])?[1];
        cx.cast(first, Int64)?
    };
    Ok(cx.reshape(y, &shape)?.into())
}
