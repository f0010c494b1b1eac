//! The gradients of norms that take each sample alone, by channels or by groups of them.

use ge_prim::{Dim, Lowering, Outputs, Reduction, Result, Standardized, ValueId};

use super::standard::{from_sums, is_averaged, shaped_like, standardized, statistic};
use crate::checks::Checks;
use crate::idioms::Idioms;
use crate::layout::Channels;
use crate::normalization::in_groups;

/// These operators are not told the forward's epsilon, and add its default.
const EPSILON: f64 = 1e-6;

/// The inputs `x`, `dy`, `mean` and `variance`.
struct Instances {
    standard: Standardized,
    gradient: ValueId,
    channel_axis: usize,
}

impl Instances {
    /// The shape of `mean` tells where the channels are.
    fn read(cx: &mut Lowering) -> Result<Self> {
        let x = cx.ranked_input("x", 3..)?;
        let (x, rank) = (cx.wide_float(x, "x")?, cx.rank(x)?);
        let is_last = !is_averaged(cx, x, rank - 1)? || {
            let second = cx.dim(x, 1)?;
            is_averaged(cx, x, 1)? && !cx.is_equal(second, 1)?
        };
        let channels = if is_last { Channels::Last } else { Channels::First };
        let (axes, gradient) = (channels.spatial_axes(rank), shaped_like(cx, "dy", x)?);
        let standard = standardized(cx, x, axes, ["mean", "variance"], Some(EPSILON))?;
        Ok(Self { standard, gradient, channel_axis: channels.axis(rank) })
    }

    fn gain(&self, cx: &mut Lowering) -> Result<ValueId> {
        let (gamma, x) = (cx.input("gamma")?, self.standard.x);
        let gain = cx.float_like(gamma, "gamma", x)?;
        cx.per_channel(gain, "gamma", x, self.channel_axis)
    }
}

/// The outputs, with the gradients by the gain and the bias in the type and shape of `gamma`.
fn finish(cx: &mut Lowering, [by_input, by_gain, by_bias]: [ValueId; 3]) -> Result<Outputs> {
    let [x, gamma] = cx.inputs(["x", "gamma"])?;
    let [by_gain, by_bias] = [by_gain, by_bias].map(|gradient| {
        let shaped = cx.reshape(gradient, &cx.shape(gamma)?)?;
        cx.cast(shaped, cx.data_type(gamma))
    });
    Ok([cx.cast(by_input, cx.data_type(x))?, by_gain?, by_bias?].into())
}

fn state_types(cx: &mut Lowering) -> Result<()> {
    let types = cx.inputs(["x", "gamma"])?.map(|like| cx.data_type(like));
    cx.output_types(&types);
    Ok(())
}

pub(super) fn whole(cx: &mut Lowering) -> Result<Outputs> {
    state_types(cx)?;
    let instances = Instances::read(cx)?;
    let gain = instances.gain(cx)?;
    let gradients = instances.standard.gradients(cx, instances.gradient, gain)?;
    finish(cx, gradients)
}

pub(super) fn sums(cx: &mut Lowering) -> Result<Outputs> {
    let x = cx.input("x")?;
    let wide = cx.widen(x)?;
    cx.output_types(&[cx.data_type(wide)]);
    let Instances { standard, gradient, .. } = Instances::read(cx)?;
    Ok(standard.sums(cx, gradient, &cx.shape(standard.rstd)?)?.into())
}

pub(super) fn by_parameters(cx: &mut Lowering) -> Result<Outputs> {
    let [weighted, plain] = ["res_gamma", "res_beta"].map(|port| {
        let sums = cx.ranked_input(port, 1..)?;
        cx.reduce(Reduction::Sum, sums, &[0])
    });
    Ok([weighted?, plain?].into())
}

pub(super) fn by_input(cx: &mut Lowering) -> Result<Outputs> {
    let x = cx.input("x")?;
    cx.output_types(&[cx.data_type(x)]);
    let instances = Instances::read(cx)?;
    let (gain, Instances { standard, gradient, .. }) = (instances.gain(cx)?, instances);
    let [weighted, plain] =
        ["res_gamma", "res_beta"].map(|port| statistic(cx, port, standard.x, &standard.axes));
    let by_input = from_sums(cx, &standard, [gradient, gain], [weighted?, plain?])?;
    cx.cast_all([by_input], x)
}

pub(super) fn grouped(cx: &mut Lowering) -> Result<Outputs> {
    state_types(cx)?;
    let (x, channels) = (cx.ranked_input("x", 2..)?, Channels::of(cx)?);
    let (wide, shape) = (cx.wide_float(x, "x")?, cx.shape(x)?);
    let (gradient, gamma) = (shaped_like(cx, "dy", wide)?, cx.input("gamma")?);
    let axis = channels.axis(shape.len());
    let (x, axes) = in_groups(cx, wide, axis)?;
    let parted = cx.shape(x)?;
    let gain = cx.per_channel(gamma, "gamma", wide, axis)?;
    let gain = cx.float_like(gain, "gamma", wide)?;
    let mut of_gain = parted[axis..].to_vec();
    of_gain[2..].fill(Dim::ONE);
    let (gradient, gain) = (cx.reshape(gradient, &parted)?, cx.reshape(gain, &of_gain)?);
    let standard = standardized(cx, x, axes, ["mean", "rstd"], None)?;
    let [by_input, by_gain, by_bias] = standard.gradients(cx, gradient, gain)?;
    let by_input = cx.reshape(by_input, &shape)?;
    finish(cx, [by_input, by_gain, by_bias])
}
