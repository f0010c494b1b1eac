//! Normalisations. Each computes in at least float32 and rounds once, at its end.

use ge_ir::{Code, Format};
use ge_prim::{
    Axes, Basis, Composite, Dim, Image, Lowering, Outputs, Prim, Reduction, Result, Scalar, Span,
    Statistic, ValueId, Window, fail,
};

use crate::arguments;
use crate::checks::Checks;
use crate::idioms::Idioms;
use crate::layout::{Channels, STEPS};
use crate::operator::FORMATTED;
use crate::{Table, op};

pub(crate) const OPERATORS: Table = &[
    op("BatchNorm", batch_norm).formatted(),
    op("BNInfer", bn_infer).image(Format::NCHW),
    op("BNTrainingReduce", bn_training_reduce).image(Format::NCHW).giving_vectors(),
    op("BNTrainingUpdate", bn_training_update).image(Format::NCHW),
    op("LayerNorm", |cx| layer_norm(cx, Statistic::Variance)).keeps(&["x"]),
    op("LayerNormV3", |cx| layer_norm(cx, Statistic::Rstd)).keeps(&["x"]),
    op("LayerNormV4", layer_norm_v4).keeps(&["x"]),
    op("RmsNorm", rms_norm).keeps(&["x"]),
    op("AddRmsNorm", add_rms_norm).with_axes(Axes::Broadcast(&["x1", "x2", "x"])),
    op("GroupNorm", |cx| group_norm(cx, Statistic::Variance)).formatted_as(GROUPED),
    op("GroupNormV2", |cx| group_norm(cx, Statistic::Rstd)).formatted_as(GROUPED),
    op("InstanceNorm", instance_norm).formatted(),
    op("L2Normalize", l2_normalize).keeps(&["x"]),
    op("LRN", local_response).image(Format::NCHW),
];

/// PyTorch's graphs leave `data_format` at NHWC over NCHW data, so that default says nothing.
pub(crate) const GROUPED: Image =
    Image { own: Format::NCHW, basis: Basis::Convention, ..FORMATTED };

/// `gamma` and `beta` in the type of `wide`, if they are given. `fit` checks one and shapes it.
fn affine(
    cx: &mut Lowering,
    wide: ValueId,
    fit: impl Fn(&mut Lowering, ValueId, &str) -> Result<ValueId>,
) -> Result<[Option<ValueId>; 2]> {
    let [gain, bias] = ["gamma", "beta"].map(|port| {
        let Some(parameter) = cx.optional_input(port)? else { return Ok(None) };
        let parameter = fit(cx, parameter, port)?;
        cx.float_like(parameter, port, wide).map(Some)
    });
    Ok([gain?, bias?])
}

/// A norm's result, its mean and that measure of its spread, all in the type of the result.
fn with_statistics(cx: &mut Lowering, y: ValueId, spread: Statistic) -> Result<Outputs> {
    let outputs = [y, cx.statistic(y, Statistic::Mean)?, cx.statistic(y, spread)?];
    cx.cast_all(outputs, y)
}

/// The shape of `x`, with those axes at length 1.
pub(crate) fn statistic_shape(cx: &Lowering, x: ValueId, axes: &[usize]) -> Result<Vec<Dim>> {
    let mut shape = cx.shape(x)?;
    axes.iter().for_each(|&axis| shape[axis] = Dim::ONE);
    Ok(shape)
}

/// `1 / sqrt(variance + epsilon)`.
pub(crate) fn reciprocal_deviation(
    cx: &mut Lowering,
    variance: ValueId,
    epsilon: f64,
) -> Result<ValueId> {
    let padded = cx.map_with(Scalar::Add, variance, epsilon)?;
    let (one, deviation) = (cx.scalar_like(1.0, padded)?, cx.map(Scalar::Sqrt, [padded])?);
    cx.div(one, deviation)
}

/// The mean and the variance of `count` values, from their sum and the sum of their squares.
pub(crate) fn moments(
    cx: &mut Lowering,
    sums: [ValueId; 2],
    count: ValueId,
) -> Result<[ValueId; 2]> {
    let (mean, mean_square) = (cx.div(sums[0], count)?, cx.div(sums[1], count)?);
    let squared_mean = cx.mul(mean, mean)?;
    let variance = cx.sub(mean_square, squared_mean)?;
    // Rounding can leave the difference just below zero.
    Ok([mean, cx.map_with(Scalar::Max, variance, 0.0)?])
}

/// `variance * n / (n - 1)`. One sample has a variance of 0, as in TensorFlow.
pub(crate) fn unbiased(cx: &mut Lowering, variance: ValueId, count: ValueId) -> Result<ValueId> {
    let freedom = cx.steps(count, [(Scalar::Sub, 1.0), (Scalar::Max, 1.0)])?;
    let correction = cx.div(count, freedom)?;
    cx.mul(variance, correction)
}

/// `old`, moved toward `new` by `factor`.
pub(crate) fn blended(cx: &mut Lowering, [old, new]: [ValueId; 2], factor: f64) -> Result<ValueId> {
    let kept = cx.map_with(Scalar::Mul, old, 1.0 - factor)?;
    let added = cx.map_with(Scalar::Mul, new, factor)?;
    cx.add(kept, added)
}

/// `x` with its channel axis parted into `num_groups` groups, and the axes that one group spans.
pub(crate) fn in_groups(
    cx: &mut Lowering,
    x: ValueId,
    axis: usize,
) -> Result<(ValueId, Vec<usize>)> {
    let (mut shape, groups) = (cx.shape(x)?, cx.int_within("num_groups", STEPS)?);
    let members =
        cx.require_multiple(&shape[axis], groups, "`num_groups` must divide the channels")?;
    shape.splice(axis..=axis, [groups.into(), members]);
    Ok((cx.reshape(x, &shape)?, (1..shape.len()).filter(|&other| other != axis).collect()))
}

/// The input `x` of a batch norm. Statistics are shaped to broadcast along its channels.
pub(crate) struct Batch {
    pub x: ValueId,
    pub wide: ValueId,
    channel_axis: usize,
    pub other_axes: Vec<usize>,
}

impl Batch {
    pub fn read(cx: &mut Lowering) -> Result<Self> {
        let x = cx.ranked_input("x", 2..)?;
        let wide = cx.wide_float(x, "x")?;
        cx.output_types(&[cx.data_type(x), cx.data_type(wide)]);
        let channel_axis = Channels::of(cx)?.axis(cx.rank(x)?);
        let other_axes = (0..cx.rank(x)?).filter(|&axis| axis != channel_axis).collect();
        Ok(Self { x, wide, channel_axis, other_axes })
    }

    /// For an operator all of whose outputs are statistics.
    pub fn read_for_statistics(cx: &mut Lowering) -> Result<Self> {
        let x = cx.input("x")?;
        let (wide, batch) = (cx.widen(x)?, Self::read(cx));
        cx.output_types(&[cx.data_type(wide)]);
        batch
    }

    pub fn statistic(&self, cx: &mut Lowering, port: &str) -> Result<ValueId> {
        let vector = cx.input(port)?;
        let vector = cx.float_like(vector, port, self.wide)?;
        cx.per_channel(vector, port, self.wide, self.channel_axis)
    }

    pub fn statistics(&self, cx: &mut Lowering, ports: [&str; 2]) -> Result<[ValueId; 2]> {
        Ok([self.statistic(cx, ports[0])?, self.statistic(cx, ports[1])?])
    }

    /// How many values each channel has.
    fn count(&self, cx: &mut Lowering) -> Result<ValueId> {
        let shape = cx.shape(self.wide)?;
        let count: Dim = self.other_axes.iter().map(|&axis| &shape[axis]).product();
        cx.size_scalar(count, cx.data_type(self.wide))
    }

    /// The mean and the variance, from the inputs `sum` and `square_sum`.
    pub fn moments(&self, cx: &mut Lowering) -> Result<[ValueId; 2]> {
        let (sums, count) = (self.statistics(cx, ["sum", "square_sum"])?, self.count(cx)?);
        moments(cx, sums, count)
    }

    pub fn unbiased(&self, cx: &mut Lowering, variance: ValueId) -> Result<ValueId> {
        let count = self.count(cx)?;
        unbiased(cx, variance, count)
    }

    /// The mean and the variance at `ports`, moved by `factor` toward those of the batch's sample.
    fn running(
        &self,
        cx: &mut Lowering,
        ports: [&str; 2],
        [mean, variance]: [ValueId; 2],
        factor: f64,
    ) -> Result<[ValueId; 2]> {
        let (old, variance) = (self.statistics(cx, ports)?, self.unbiased(cx, variance)?);
        Ok([blended(cx, [old[0], mean], factor)?, blended(cx, [old[1], variance], factor)?])
    }

    /// As [`running`](Self::running), in the types and shapes of those inputs.
    pub fn updated(
        &self,
        cx: &mut Lowering,
        ports: [&str; 2],
        moments: [ValueId; 2],
        factor: f64,
    ) -> Result<[ValueId; 2]> {
        let mut running = self.running(cx, ports, moments, factor)?;
        for (new, old) in running.iter_mut().zip(cx.inputs(ports)?) {
            let shaped = cx.reshape(*new, &cx.shape(old)?)?;
            *new = cx.cast(shaped, cx.data_type(old))?;
        }
        Ok(running)
    }

    /// With the inputs `scale` and `offset`.
    pub fn normalized(&self, cx: &mut Lowering, moments: [ValueId; 2]) -> Result<ValueId> {
        let parameters = self.statistics(cx, ["scale", "offset"])?;
        self.normalized_with(cx, parameters, moments)
    }

    pub fn normalized_with(
        &self,
        cx: &mut Lowering,
        parameters: [ValueId; 2],
        moments: [ValueId; 2],
    ) -> Result<ValueId> {
        let ([gain, bias], [mean, variance]) =
            (self.vectors(cx, parameters)?, self.vectors(cx, moments)?);
        let norm = Composite::BatchNorm {
            axis: self.channel_axis,
            epsilon: cx.attr::<f64>("epsilon")?.into(),
        };
        cx.emit(norm.into(), &[self.x, gain, bias, mean, variance])
    }

    pub fn vectors(&self, cx: &mut Lowering, pair: [ValueId; 2]) -> Result<[ValueId; 2]> {
        Ok([cx.flatten(pair[0])?, cx.flatten(pair[1])?])
    }
}

const RUNNING: [&str; 2] = ["mean", "variance"];

fn batch_norm(cx: &mut Lowering) -> Result<Outputs> {
    let batch = Batch::read(cx)?;
    let (y, used, reported) = if cx.attr("is_training")? {
        let parameters = batch.statistics(cx, ["scale", "offset"])?.map(Some);
        let y = cx.norm(batch.x, &batch.other_axes, true, cx.attr("epsilon")?, parameters)?;
        let used = [cx.statistic(y, Statistic::Mean)?, cx.statistic(y, Statistic::Variance)?];
        let reported = match cx.optional_attr("exponential_avg_factor")? {
            None | Some(1.0) => [used[0], batch.unbiased(cx, used[1])?],
            Some(factor) => batch.running(cx, RUNNING, used, factor)?,
        };
        (y, used, reported)
    } else {
        let given = batch.statistics(cx, RUNNING)?;
        (batch.normalized(cx, given)?, given, given)
    };
    let ([mean, variance], [m, v]) = (batch.vectors(cx, reported)?, batch.vectors(cx, used)?);
    Ok([y, mean, variance, m, v, cx.full(0.0, cx.data_type(m), &[Dim::ONE])?].into())
}

fn bn_infer(cx: &mut Lowering) -> Result<Outputs> {
    let batch = Batch::read(cx)?;
    let given = batch.statistics(cx, RUNNING)?;
    Ok(batch.normalized(cx, given)?.into())
}

fn bn_training_reduce(cx: &mut Lowering) -> Result<Outputs> {
    let batch = Batch::read_for_statistics(cx)?;
    let squares = cx.mul(batch.wide, batch.wide)?;
    let sum = cx.reduce(Reduction::Sum, batch.wide, &batch.other_axes)?;
    let square_sum = cx.reduce(Reduction::Sum, squares, &batch.other_axes)?;
    Ok(batch.vectors(cx, [sum, square_sum])?.into())
}

fn bn_training_update(cx: &mut Lowering) -> Result<Outputs> {
    let batch = Batch::read(cx)?;
    let moments = batch.moments(cx)?;
    let running = batch.updated(cx, RUNNING, moments, cx.attr("factor")?)?;
    let y = batch.normalized(cx, moments)?;
    let [mean, variance] = batch.vectors(cx, moments)?;
    Ok([y, running[0], running[1], mean, variance].into())
}

/// Normalises the axes from `first` on, with parameters that span those from `first_parameter` on.
pub(crate) fn trailing_norm(
    cx: &mut Lowering,
    x: ValueId,
    [first, first_parameter]: [usize; 2],
    spread: Statistic,
) -> Result<Outputs> {
    let shape = cx.shape(x)?;
    let axes: Vec<_> = (first..shape.len()).collect();
    let wide = cx.wide_float(x, "x")?;
    let parameters = affine(cx, wide, |cx, parameter, port| {
        let ones = vec![Dim::ONE; first_parameter];
        cx.require_broadcast(parameter, &[&ones, &shape[first_parameter..]].concat(), port)?;
        Ok(parameter)
    })?;
    let y = cx.norm(x, &axes, true, cx.attr("epsilon")?, parameters)?;
    with_statistics(cx, y, spread)
}

fn layer_norm(cx: &mut Lowering, spread: Statistic) -> Result<Outputs> {
    let x = cx.input("x")?;
    let rank = cx.rank(x)?;
    let firsts = [
        arguments::axis(cx, "begin_norm_axis", rank)?,
        arguments::axis(cx, "begin_params_axis", rank)?,
    ];
    trailing_norm(cx, x, firsts, spread)
}

/// The first of the trailing axes of `x` that have the lengths `wanted`.
pub(crate) fn trailing_axes(
    cx: &mut Lowering,
    x: ValueId,
    wanted: &[Dim],
    port: &str,
) -> Result<usize> {
    let (shape, rule) = (cx.shape(x)?, format!("`{port}` must match the last axes of `x`"));
    cx.require_at_most(wanted.len(), shape.len(), &format!("`{port}` has more axes than `x`"))?;
    let first = shape.len() - wanted.len();
    for (found, length) in wanted.iter().zip(&shape[first..]) {
        cx.require_equal(found, length, &rule)?;
    }
    Ok(first)
}

fn layer_norm_v4(cx: &mut Lowering) -> Result<Outputs> {
    let (x, lengths) = (cx.input("x")?, arguments::lengths(cx, "normalized_shape")?);
    let first = trailing_axes(cx, x, &lengths, "normalized_shape")?;
    trailing_norm(cx, x, [first; 2], Statistic::Rstd)
}

fn root_mean_square(cx: &mut Lowering, x: ValueId) -> Result<[ValueId; 2]> {
    let (wide, gamma) = (cx.wide_float(x, "x")?, cx.input("gamma")?);
    cx.output_types(&[x, wide, x].map(|like| cx.data_type(like)));
    let axes: Vec<_> = (trailing_axes(cx, x, &cx.shape(gamma)?, "gamma")?..cx.rank(x)?).collect();
    let gamma = cx.float_like(gamma, "gamma", wide)?;
    let y = cx.norm(x, &axes, false, cx.attr("epsilon")?, [Some(gamma), None])?;
    Ok([y, cx.statistic(y, Statistic::Rstd)?])
}

fn rms_norm(cx: &mut Lowering) -> Result<Outputs> {
    let x = cx.input("x")?;
    Ok(root_mean_square(cx, x)?.into())
}

fn add_rms_norm(cx: &mut Lowering) -> Result<Outputs> {
    let terms = [cx.input("x1")?, cx.input("x2")?];
    let [x1, x2] = cx.promote(terms)?;
    let x = cx.add(x1, x2)?;
    let [y, rstd] = root_mean_square(cx, x)?;
    Ok([y, rstd, x].into())
}

pub(crate) fn group_norm(cx: &mut Lowering, spread: Statistic) -> Result<Outputs> {
    let (channels, groups) = (Channels::of(cx)?, cx.int_within("num_groups", STEPS)?);
    let x = cx.ranked_input("x", 2..)?;
    let x = channels.to_front(cx, x)?;
    let shape = cx.shape(x)?;
    let members =
        cx.require_multiple(&shape[1], groups, "`num_groups` must divide the channels")?;
    let wide = cx.wide_float(x, "x")?;
    let given = affine(cx, wide, |cx, parameter, port| {
        let parameter = cx.per_channel(parameter, port, x, 1)?;
        cx.flatten(parameter)
    })?;
    let [gain, bias] = [(given[0], 1.0), (given[1], 0.0)].map(|(given, neutral)| {
        given.map_or_else(|| cx.full(neutral, cx.data_type(wide), &shape[1..2]), Ok)
    });
    let epsilon = cx.attr::<f64>("eps")?.into();
    let y = cx.emit(
        Composite::GroupNorm { groups: groups.into(), members, epsilon }.into(),
        &[x, gain?, bias?],
    )?;
    let outputs =
        [channels.restore(cx, y)?, cx.statistic(y, Statistic::Mean)?, cx.statistic(y, spread)?];
    cx.cast_all(outputs, x)
}

fn instance_norm(cx: &mut Lowering) -> Result<Outputs> {
    let (channels, x) = (Channels::of(cx)?, cx.ranked_input("x", 2..)?);
    let axis = channels.axis(cx.rank(x)?);
    let spatial: Vec<_> = (1..cx.rank(x)?).filter(|&other| other != axis).collect();
    let wide = cx.wide_float(x, "x")?;
    let parameters =
        affine(cx, wide, |cx, parameter, port| cx.per_channel(parameter, port, x, axis))?;
    let y = cx.norm(x, &spatial, true, cx.attr("epsilon")?, parameters)?;
    with_statistics(cx, y, Statistic::Variance)
}

fn l2_normalize(cx: &mut Lowering) -> Result<Outputs> {
    let x = cx.input("x")?;
    let (wide, axes) = (cx.wide_float(x, "x")?, arguments::axes(cx, "axis", cx.rank(x)?)?);
    let squares = cx.mul(wide, wide)?;
    let sum = cx.reduce(Reduction::Sum, squares, &axes)?;
    let sum = cx.map_with(Scalar::Max, sum, cx.attr("eps")?)?;
    let norm = cx.map(Scalar::Sqrt, [sum])?;
    let y = cx.div(wide, norm)?;
    cx.cast_all([y], x)
}

fn local_response(cx: &mut Lowering) -> Result<Outputs> {
    const WIDEST_RADIUS: i64 = 1 << 16;
    let region = cx.attr::<String>("norm_region")?;
    if !region.eq_ignore_ascii_case("ACROSS_CHANNELS") {
        return fail(Code::Unsupported, format!("the `norm_region` {region:?} is not supported"));
    }
    let radius = cx.int_within("depth_radius", 0..=WIDEST_RADIUS)?;
    let x = cx.ranked_input("x", 2..)?;
    let (wide, shape) = (cx.wide_float(x, "x")?, cx.shape(x)?);

    // The channels become the one spatial axis of a pooling. With one more pad after them, its
    // window fits even if there are none.
    let (before, rest) = shape.split_at(Channels::of(cx)?.axis(shape.len()));
    let lines = [before.iter().product(), rest[0].clone(), rest[1..].iter().product()];
    let squares = cx.mul(wide, wide)?;
    let squares = cx.reshape(squares, &lines)?;
    let squares = cx.transpose(squares, &[0, 2, 1])?;
    let pads = vec![[radius.into(), (radius + 1).into()]];
    let window = Window { strides: vec![1], dilations: vec![1], pads };
    let pool = Prim::Pool { reduction: Reduction::Sum, kernel: vec![2 * radius + 1], window };
    let sums = cx.emit(pool, &[squares])?;
    let sums = cx.slice(sums, 2, Span::new(0, &rest[0]))?;
    let sums = cx.transpose(sums, &[0, 2, 1])?;
    let mut divisor = cx.reshape(sums, &shape)?;
    for (step, name) in [(Scalar::Mul, "alpha"), (Scalar::Add, "bias"), (Scalar::Pow, "beta")] {
        divisor = cx.map_with(step, divisor, cx.attr(name)?)?;
    }
    let y = cx.div(wide, divisor)?;
    cx.cast_all([y], x)
}
