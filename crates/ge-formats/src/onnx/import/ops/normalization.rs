//! Softmax, normalisations and losses.

use ge_ir::{DataType, Outlet, Result};

use crate::onnx::import::call::OnnxNode;
use crate::onnx::import::unsupported;

/// Applies `along` to one axis or, before opset 13, to all the axes from it on.
fn along_axis(
    c: &OnnxNode,
    x: Outlet,
    opset: i64,
    along: impl Fn(Outlet, i64) -> Result<Outlet>,
) -> Result<Outlet> {
    let axis = c.attr_or("axis", if opset < 13 { 1 } else { -1i64 })?;
    if opset >= 13 || axis == -1 || c.known_rank(x).is_some_and(|rank| rank as i64 - 1 == axis) {
        return along(x, axis);
    }
    Ok(ge!(c, Reshape(along(ge!(c, Flatten(x), axis = axis), 1)?, c.shape(x)?)))
}

pub fn log_softmax(c: &OnnxNode) -> Result<Outlet> {
    along_axis(c, c.input(0)?, c.opset, |x, axis| Ok(ge!(c, LogSoftmaxV2(x), axes = [axis])))
}

pub fn softmax(c: &OnnxNode) -> Result<Outlet> {
    softmax_of(c, c.input(0)?, c.opset)
}

pub fn softmax_of(c: &OnnxNode, x: Outlet, opset: i64) -> Result<Outlet> {
    along_axis(c, x, opset, |x, axis| Ok(ge!(c, SoftmaxV2(x), axes = [axis])))
}

pub fn hardmax(c: &OnnxNode) -> Result<Outlet> {
    along_axis(c, c.input(0)?, c.opset, |x, axis| Ok(ge!(c, HardMax(x), axis = axis)))
}

fn epsilon(c: &OnnxNode) -> Result<f32> {
    c.attr_or("epsilon", 1e-5)
}

/// Before opset 14 a node trains if it has more than one output.
pub fn batch_norm(c: &OnnxNode) -> Result<Vec<Outlet>> {
    let has_statistics = c.opset < 14 && (1..5).any(|i| c.wants_output(i));
    batch_norm_in(c, c.attr_or("training_mode", has_statistics)?)
}

pub fn batch_norm_in(c: &OnnxNode, is_training: bool) -> Result<Vec<Outlet>> {
    let (given, is_spatial) = (c.input(0)?, c.attr_or("spatial", true)?);
    let (epsilon, momentum) = (epsilon(c)?, c.attr_or("momentum", 0.9f32)?);
    // GE trains on images of rank 4, and takes parameters in float32.
    let fits = |rank: usize| rank == 4 || rank > 1 && !is_training;
    let is_image = is_spatial && c.known_rank(given).is_none_or(fits);
    let x = match c.known_rank(given) {
        _ if is_image => given,
        Some(1) => ge!(c, Unsqueeze(given), axes = [1, 2, 3]),
        Some(rank) if is_spatial && rank < 4 => {
            ge!(c, Unsqueeze(given), axes = Vec::from_iter(rank as i64..4))
        }
        Some(_) if is_spatial => ge!(c, FlattenV2(given), axis = 3i64, end_axis = -1i64),
        // Every element of a sample is a channel.
        _ => ge!(c, Unsqueeze(ge!(c, Flatten(given))), axes = [2, 3]),
    };
    let [scale, offset, mean, variance] = [1, 2, 3, 4].map(|i| {
        let parameter = c.widened(c.input(i)?)?;
        if is_spatial { Ok(parameter) } else { c.flat(parameter) }
    });
    let (scale, offset, mean, variance) = (scale?, offset?, mean?, variance?);
    let restored = |y: Outlet, like: Outlet| -> Result<Outlet> {
        Ok(if is_image { y } else { ge!(c, Reshape(y, c.shape(like)?)) })
    };
    if !is_training {
        let y = ge!(c, BNInfer(x, scale, offset, mean, variance), epsilon = epsilon);
        return Ok(vec![restored(y, given)?]);
    }
    let y = ge!(c, BatchNorm(x, scale, offset), epsilon = epsilon, data_format = "NCHW");
    // The reserve outputs hold the batch's mean and its biased variance.
    let running = |old: Outlet, i: usize| -> Result<Outlet> {
        let new = ge!(c, Muls(c.typed_like(y.node.output(i), old)?), value = 1.0 - momentum);
        restored(c.typed_like(ge!(c, Axpy(new, old), alpha = momentum), c.input(i)?)?, c.input(i)?)
    };
    let mut outputs = vec![running(mean, 3)?, running(variance, 4)?];
    for i in (3..5).filter(|_| c.node.output.len() > 3) {
        outputs.push(restored(c.typed_like(y.node.output(i), c.input(i)?)?, c.input(i)?)?);
    }
    outputs.insert(0, restored(y, given)?);
    Ok(outputs)
}

pub fn instance_norm(c: &OnnxNode) -> Result<Outlet> {
    let (x, scale, offset) = (c.input(0)?, c.input(1)?, c.input(2)?);
    Ok(ge!(c, InstanceNorm(x, scale, offset), data_format = "NCHW", epsilon = epsilon(c)?))
}

pub fn group_norm(c: &OnnxNode) -> Result<Outlet> {
    c.ignore(&["stash_type"]);
    let (x, groups) = (c.input(0)?, c.required::<i64>("num_groups")?);
    // Before opset 21 there is one scale and one offset a group.
    let per_channel = |i| -> Result<Outlet> {
        if c.opset >= 21 {
            return c.input(i);
        }
        let channels = c.dim(x, 1)?;
        let group =
            ge!(c, FloorDiv(ge!(c, Range(0, channels, 1)), ge!(c, FloorDiv(channels, groups))));
        c.take(c.input(i)?, group, 0)
    };
    let (scale, offset, eps) = (per_channel(1)?, per_channel(2)?, epsilon(c)?);
    Ok(ge!(c, GroupNorm(x, scale, offset), num_groups = groups, data_format = "NCHW", eps = eps))
}

/// Whether input `i` is known to hold one value for each position on the last axis.
fn spans_last_axis(c: &OnnxNode, i: usize) -> bool {
    let shape = c.optional(i).ok().flatten().and_then(|weights| c.known(weights)?.shape.lengths());
    matches!(shape.as_deref(), Some(&[length]) if length > 1)
}

pub fn layer_norm(c: &OnnxNode) -> Result<Vec<Outlet>> {
    let (x, scale, axis) = (c.input(0)?, c.input(1)?, c.attr_or("axis", -1i64)?);
    let stash = c.type_attr("stash_type")?.unwrap_or(DataType::Float32);
    let wants_statistics = c.wants_output(1) || c.wants_output(2);
    let offset = c.optional(2)?.map_or_else(|| Ok(ge!(c, ZerosLike(scale))), Ok)?;
    // GE rounds the statistics to the type of its input.
    let given = if wants_statistics { c.widened(x)? } else { x };
    let y = ge!(
        c,
        LayerNormV3(given, c.typed_like(scale, given)?, c.typed_like(offset, given)?),
        begin_norm_axis = axis,
        begin_params_axis = if spans_last_axis(c, 1) && spans_last_axis(c, 2) { -1 } else { 0 },
        epsilon = epsilon(c)?,
    );
    if !wants_statistics {
        return Ok(vec![y]);
    }
    let [mean, rstd] = [1, 2].map(|port| c.cast(y.node.output(port), stash));
    Ok(vec![c.typed_like(y, x)?, mean?, rstd?])
}

pub fn rms_norm(c: &OnnxNode) -> Result<Outlet> {
    // The statistics are computed in float32 or wider, whatever this asks for.
    c.ignore(&["stash_type"]);
    let (x, scale, axis) = (c.input(0)?, c.input(1)?, c.attr_or("axis", -1i64)?);
    let is_last = axis == -1 || c.known_rank(x).is_some_and(|rank| rank as i64 - 1 == axis);
    let [x, weights] = c.joined([x, scale])?;
    let normalized = if is_last && spans_last_axis(c, 1) {
        ge!(c, RmsNorm(x, weights), epsilon = epsilon(c)?)
    } else {
        let ones = ge!(c, Fill(c.dim(x, c.axes_from(x, axis)?)?, c.like(x, 1.0)?));
        ge!(c, Mul(ge!(c, RmsNorm(x, ones), epsilon = epsilon(c)?), weights))
    };
    c.typed_like(normalized, scale)
}

pub fn mean_variance_norm(c: &OnnxNode) -> Result<Outlet> {
    let (axes, eps) = (c.attr_or("axes", vec![0i64, 2, 3])?, c.attr_or("epsilon", 1e-9f32)?);
    Ok(ge!(c, MVNV2(c.input(0)?), axes = axes, eps = eps))
}

pub fn lp_norm(c: &OnnxNode) -> Result<Outlet> {
    let (x, axis) = (c.input(0)?, c.attr_or("axis", -1i64)?);
    let wide = c.widened(x)?;
    let norm = match c.attr_or("p", 2i64)? {
        1 => ge!(c, ReduceSum(ge!(c, Abs(wide)), [axis]), keep_dims = true),
        2 => ge!(c, EuclideanNorm(wide, [axis]), keep_dims = true),
        p => return Err(unsupported(format!("`p` must be 1 or 2, got {p}"))),
    };
    c.typed_like(ge!(c, DivNoNan(wide, norm)), x)
}

pub fn lrn(c: &OnnxNode) -> Result<Outlet> {
    let size = c.required::<i64>("size")?;
    if size % 2 != 1 {
        return Err(unsupported(format!("`size` must be odd and positive, got {size}")));
    }
    Ok(ge!(
        c,
        LRN(c.input(0)?),
        depth_radius = size / 2,
        bias = c.attr_or("bias", 1f32)?,
        alpha = c.attr_or("alpha", 1e-4f32)? / size as f32,
        beta = c.attr_or("beta", 0.75f32)?,
    ))
}

pub fn likelihood_loss(c: &OnnxNode, log_probabilities: Outlet) -> Result<Outlet> {
    Ok(ge!(
        c,
        NLLLoss(log_probabilities, c.input(1)?, c.optional(2)?),
        reduction = c.attr_or("reduction", "mean")?,
        ignore_index = c.attr_or("ignore_index", i64::from(i32::MIN))?,
    ))
}

pub fn cross_entropy_loss(c: &OnnxNode) -> Result<Vec<Outlet>> {
    let log_probabilities = ge!(c, LogSoftmaxV2(c.input(0)?), axes = [1]);
    Ok(vec![likelihood_loss(c, log_probabilities)?, log_probabilities])
}
