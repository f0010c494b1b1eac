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
    op("BNTrainingReduce", bn_training_reduce).image(Format::NCHW),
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
const GROUPED: Image = Image { own: Format::NCHW, basis: Basis::Convention, ..FORMATTED };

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

/// The input `x` of a batch norm. Statistics are shaped to broadcast along its channels.
struct Batch {
    x: ValueId,
    wide: ValueId,
    channel_axis: usize,
    other_axes: Vec<usize>,
}

impl Batch {
    fn read(cx: &mut Lowering) -> Result<Self> {
        let x = cx.ranked_input("x", 2..)?;
        let wide = cx.wide_float(x, "x")?;
        cx.output_types(&[cx.data_type(x), cx.data_type(wide)]);
        let channel_axis = Channels::of(cx)?.axis(cx.rank(x)?);
        let other_axes = (0..cx.rank(x)?).filter(|&axis| axis != channel_axis).collect();
        Ok(Self { x, wide, channel_axis, other_axes })
    }

    fn statistics(&self, cx: &mut Lowering, ports: [&str; 2]) -> Result<[ValueId; 2]> {
        let [first, second] = ports.map(|port| {
            let vector = cx.input(port)?;
            let vector = cx.float_like(vector, port, self.wide)?;
            cx.per_channel(vector, port, self.wide, self.channel_axis)
        });
        Ok([first?, second?])
    }

    fn count(&self, cx: &mut Lowering) -> Result<Dim> {
        let shape = cx.shape(self.wide)?;
        Ok(self.other_axes.iter().map(|&axis| &shape[axis]).product())
    }

    /// `variance * n / (n - 1)`. One sample has a variance of 0, as in TensorFlow.
    fn unbiased(&self, cx: &mut Lowering, variance: ValueId) -> Result<ValueId> {
        let (count, data_type) = (self.count(cx)?, cx.data_type(variance));
        let freedom = cx.max(&count - 1, 1);
        let (count, freedom) =
            (cx.size_scalar(count, data_type)?, cx.size_scalar(freedom, data_type)?);
        let correction = cx.div(count, freedom)?;
        cx.mul(variance, correction)
    }

    /// The inputs `mean` and `variance`, moved toward the batch's by `factor`.
    fn running(&self, cx: &mut Lowering, batch: [ValueId; 2], factor: f64) -> Result<[ValueId; 2]> {
        let mut running = self.statistics(cx, ["mean", "variance"])?;
        for (old, new) in running.iter_mut().zip(batch) {
            let kept = cx.map_with(Scalar::Mul, *old, 1.0 - factor)?;
            let added = cx.map_with(Scalar::Mul, new, factor)?;
            *old = cx.add(kept, added)?;
        }
        Ok(running)
    }

    fn normalized(&self, cx: &mut Lowering, [mean, variance]: [ValueId; 2]) -> Result<ValueId> {
        let parameters = self.statistics(cx, ["scale", "offset"])?;
        let ([gain, bias], [mean, variance]) =
            (self.vectors(cx, parameters)?, self.vectors(cx, [mean, variance])?);
        let norm = Composite::BatchNorm {
            axis: self.channel_axis,
            epsilon: cx.attr::<f64>("epsilon")?.into(),
        };
        cx.emit(norm.into(), &[self.x, gain, bias, mean, variance])
    }

    fn vectors(&self, cx: &mut Lowering, pair: [ValueId; 2]) -> Result<[ValueId; 2]> {
        Ok([cx.flatten(pair[0])?, cx.flatten(pair[1])?])
    }
}

fn batch_norm(cx: &mut Lowering) -> Result<Outputs> {
    let batch = Batch::read(cx)?;
    let (y, used, reported) = if cx.attr("is_training")? {
        let parameters = batch.statistics(cx, ["scale", "offset"])?.map(Some);
        let y = cx.norm(batch.x, &batch.other_axes, true, cx.attr("epsilon")?, parameters)?;
        let used = [cx.statistic(y, Statistic::Mean)?, cx.statistic(y, Statistic::Variance)?];
        let sample = [used[0], batch.unbiased(cx, used[1])?];
        let factor: f64 = cx.attr("exponential_avg_factor")?;
        (y, used, if factor == 1.0 { sample } else { batch.running(cx, sample, factor)? })
    } else {
        let given = batch.statistics(cx, ["mean", "variance"])?;
        (batch.normalized(cx, given)?, given, given)
    };
    let ([mean, variance], [m, v]) = (batch.vectors(cx, reported)?, batch.vectors(cx, used)?);
    Ok([y, mean, variance, m, v, cx.full(0.0, cx.data_type(m), &[Dim::ONE])?].into())
}

fn bn_infer(cx: &mut Lowering) -> Result<Outputs> {
    let batch = Batch::read(cx)?;
    let given = batch.statistics(cx, ["mean", "variance"])?;
    Ok(batch.normalized(cx, given)?.into())
}

fn bn_training_reduce(cx: &mut Lowering) -> Result<Outputs> {
    let x = cx.input("x")?;
    let wide = cx.widen(x)?;
    let batch = Batch::read(cx);
    cx.output_types(&[cx.data_type(wide)]);
    let batch = batch?;
    let squares = cx.mul(batch.wide, batch.wide)?;
    let sum = cx.reduce(Reduction::Sum, batch.wide, &batch.other_axes)?;
    let square_sum = cx.reduce(Reduction::Sum, squares, &batch.other_axes)?;
    Ok(batch.vectors(cx, [sum, square_sum])?.into())
}

fn bn_training_update(cx: &mut Lowering) -> Result<Outputs> {
    let batch = Batch::read(cx)?;
    let [sum, square_sum] = batch.statistics(cx, ["sum", "square_sum"])?;
    let count = batch.count(cx)?;
    let count = cx.size_scalar(count, cx.data_type(sum))?;
    let (mean, mean_square) = (cx.div(sum, count)?, cx.div(square_sum, count)?);
    let squared_mean = cx.mul(mean, mean)?;
    let variance = cx.sub(mean_square, squared_mean)?;
    // Rounding can leave the difference just below zero.
    let variance = cx.map_with(Scalar::Max, variance, 0.0)?;
    let sample = [mean, batch.unbiased(cx, variance)?];
    let mut running = batch.running(cx, sample, cx.attr("factor")?)?;
    for (new, port) in running.iter_mut().zip(["mean", "variance"]) {
        let old = cx.input(port)?;
        let shaped = cx.reshape(*new, &cx.shape(old)?)?;
        *new = cx.cast(shaped, cx.data_type(old))?;
    }
    let y = batch.normalized(cx, [mean, variance])?;
    let [mean, variance] = batch.vectors(cx, [mean, variance])?;
    Ok([y, running[0], running[1], mean, variance].into())
}

/// Normalises the axes from `first` on, with parameters that span those from `first_parameter` on.
fn trailing_norm(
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
fn trailing_axes(cx: &mut Lowering, x: ValueId, wanted: &[Dim], port: &str) -> Result<usize> {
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

fn group_norm(cx: &mut Lowering, spread: Statistic) -> Result<Outputs> {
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
