//! The gradients of pools, and the gradients of those of maximum pools.

use ge_ir::{Format, TypeSet};
use ge_prim::{Dim, Lowering, Outputs, Prim, Reduction, Result, Scalar, ValueId};

use crate::arguments::{lengths, typed_input};
use crate::checks::Checks;
use crate::derivatives::{formatted, formula, images, lowered_as, transposed};
use crate::idioms::Idioms;
use crate::layout::Channels;
use crate::operator::Apply;
use crate::pool::Pool;
use crate::pooling::{
    explicit_windows, plain_windows, pytorch_windows, tensorflow_windows, with_batch_axis,
};
use crate::window::{PADDINGS, Padding};
use crate::{Table, op};

const PLANAR: [&str; 2] = ["x1", "grad"];
const SOLID: [&str; 2] = ["orig_x", "grads"];
const EXPLICIT: [&str; 2] = ["orig_input", "grad"];
const WITH_ARGMAX: [&str; 2] = ["x", "grad"];

pub(crate) const OPERATORS: Table = &[
    op("MaxPoolGrad", |cx| Maxima::find(cx, PLANAR, plain_windows)?.spread(cx))
        .formatted_as(formatted(&PLANAR)),
    op("MaxPoolGradGrad", |cx| Maxima::find(cx, PLANAR, plain_windows)?.pick(cx))
        .formatted_as(formatted(&PLANAR)),
    op("MaxPoolV3Grad", |cx| Maxima::find(cx, EXPLICIT, explicit)?.spread(cx))
        .formatted_as(formatted(&EXPLICIT)),
    op("MaxPool3DGrad", max_pool_3d).formatted_as(formatted(&SOLID)),
    op("MaxPool3DGradGrad", |cx| {
        Maxima::find(cx, SOLID, |cx| solid(cx, Padding::Listed))?.pick(cx)
    })
    .formatted_as(formatted(&SOLID)),
    op("MaxPoolGradWithArgmax", |cx| Maxima::read(cx)?.spread(cx))
        .with_axes(images(&WITH_ARGMAX, Format::NHWC)),
    op("MaxPoolGradGradWithArgmax", |cx| Maxima::read(cx)?.pick(cx))
        .with_axes(images(&WITH_ARGMAX, Format::NHWC)),
    op("MaxPoolGradWithArgmaxV1", |cx| dilated(cx, Channels::Last))
        .with_axes(images(&WITH_ARGMAX, Format::NCHW)),
    op("MaxPoolGradWithArgmaxV2", |cx| dilated(cx, Channels::First))
        .with_axes(images(&WITH_ARGMAX, Format::NCHW)),
    op("AvgPoolGrad", |cx| mean(cx, "AvgPool", "input_grad"))
        .twin("AvgPoolGradD")
        .formatted_as(formatted(&["input_grad"])),
    op("AvgPoolV2Grad", |cx| mean(cx, "AvgPoolV2", "input_grad"))
        .twin("AvgPoolV2GradD")
        .formatted_as(formatted(&["input_grad"])),
    op("AvgPool3DGrad", |cx| mean(cx, "AvgPool3D", "grads"))
        .twin("AvgPool3DGradD")
        .formatted_as(formatted(&["grads"])),
    op("AdaptiveAvgPool2dGrad", adaptive_mean),
];

/// Where each window of a pool has its maximum.
struct Maxima {
    /// The input that holds the gradient.
    port: &'static str,
    channels: Channels,
    /// Of the images and of the windows, with their channels on axis 1.
    shapes: [Vec<Dim>; 2],
    /// As `[n, c, windows]`, in each flattened image.
    positions: ValueId,
    /// Whether each window has an element, if one may hold only padding.
    exists: Option<ValueId>,
}

impl Maxima {
    /// Searches the first of the `ports`, with the windows that `pool` reads.
    fn find(
        cx: &mut Lowering,
        [data, port]: [&'static str; 2],
        pool: impl FnOnce(&mut Lowering) -> Result<Pool>,
    ) -> Result<Self> {
        let (x, gradient) = (cx.input(data)?, typed_input(cx, port, TypeSet::NUMBERS)?);
        cx.output_types(&[cx.data_type(gradient)]);
        let (mut channels, mut is_dilated) = (Channels::First, false);
        let found = cx.lower_with(&[("x", x)], |cx| {
            let pool = pool(cx)?;
            channels = pool.channels;
            is_dilated = pool.window.dilations.iter().any(|&dilation| dilation > 1);
            Ok([pool.x, pool.maxima(cx)?[1]].into())
        })?;
        let shapes = [cx.shape(found[0])?, cx.shape(found[1])?];
        let mut positions = cx.merge_axes(found[1], 2..shapes[1].len())?;
        let mut exists = None;
        if is_dilated {
            exists = Some(cx.map_with(Scalar::Ne, positions, -1.0)?);
            positions = cx.map_with(Scalar::Max, positions, 0.0)?;
        }
        Ok(Self { port, channels, shapes, positions, exists })
    }

    /// From the input `argmax`, which numbers an image's elements with their channels last.
    fn read(cx: &mut Lowering) -> Result<Self> {
        let searched = Self::find(cx, WITH_ARGMAX, tensorflow_windows)?;
        let [image, windows] = &searched.shapes;
        let argmax = typed_input(cx, "argmax", TypeSet::INTEGERS)?;
        let argmax = searched.by_plane(cx, argmax, "argmax", windows)?;
        let elements = cx.positions(argmax, image[1..].iter().product::<Dim>(), false)?;
        let channels = cx.index_scalar(&image[1])?;
        Ok(Self { positions: cx.div(elements, channels)?, ..searched })
    }

    /// A tensor in the node's layout, which must have that `shape`, as `[n, c, elements]`.
    fn by_plane(
        &self,
        cx: &mut Lowering,
        x: ValueId,
        port: &str,
        shape: &[Dim],
    ) -> Result<ValueId> {
        let mut wanted = shape.to_vec();
        let channels = wanted.remove(1);
        wanted.insert(self.channels.axis(shape.len()), channels);
        cx.require_lengths(x, &wanted, port)?;
        let x = self.channels.to_front(cx, x)?;
        cx.merge_axes(x, 2..shape.len())
    }

    fn existing(&self, cx: &mut Lowering, x: ValueId) -> Result<ValueId> {
        self.exists.map_or(Ok(x), |exists| cx.select_or(exists, x, 0.0))
    }

    /// Adds the gradient of each window at its maximum.
    fn spread(&self, cx: &mut Lowering) -> Result<Outputs> {
        let ([image, windows], given) = (&self.shapes, cx.input(self.port)?);
        let gradient = self.by_plane(cx, given, self.port, windows)?;
        let gradient = self.existing(cx, gradient)?;
        let gradient = cx.widen(gradient)?;
        let planes = [image[0].clone(), image[1].clone(), image[2..].iter().product()];
        let zeros = cx.full(0.0, cx.data_type(gradient), &planes)?;
        // With the channels last, as the search leaves them, the scatter runs along memory.
        let [zeros, positions, gradient] =
            [zeros, self.positions, gradient].map(|x| cx.swap_last_axes(x));
        let scatter = Prim::Scatter(1, Some(Reduction::Sum));
        let sums = cx.emit(scatter, &[zeros?, positions?, gradient?])?;
        let sums = cx.swap_last_axes(sums)?;
        let sums = cx.reshape(sums, image)?;
        let sums = self.channels.restore(cx, sums)?;
        cx.cast_all([sums], given)
    }

    /// The transpose of [`spread`](Self::spread): takes the gradient at each maximum.
    fn pick(&self, cx: &mut Lowering) -> Result<Outputs> {
        let ([image, windows], given) = (&self.shapes, cx.input(self.port)?);
        let gradient = self.by_plane(cx, given, self.port, image)?;
        let picked = cx.emit(Prim::GatherElements(2), &[gradient, self.positions])?;
        let picked = self.existing(cx, picked)?;
        let picked = cx.reshape(picked, windows)?;
        Ok(self.channels.restore(cx, picked)?.into())
    }
}

fn explicit(cx: &mut Lowering) -> Result<Pool> {
    if cx.attr("global_pooling")? {
        let (x, channels) = (cx.ranked_input("x", 4..=4)?, Channels::of(cx)?);
        let side = |axis| Ok(cx.dim(x, axis).and_then(|side| cx.known(side))? as usize);
        let kernel = channels.spatial_axes(4).into_iter().map(side).collect::<Result<_>>()?;
        return Pool::new(cx, channels, kernel, vec![1; 2]);
    }
    explicit_windows(cx)
}

fn solid(cx: &mut Lowering, padding: Padding) -> Result<Pool> {
    let mut pool = Pool::read(cx, 3)?;
    pool.pad(cx, padding, false)?;
    Ok(pool)
}

fn max_pool_3d(cx: &mut Lowering) -> Result<Outputs> {
    let gradient = cx.input("grads")?;
    let gradient = cx.widen(gradient)?;
    cx.lower_with(&[("grads", gradient)], |cx| {
        Maxima::find(cx, SOLID, |cx| solid(cx, cx.choice("padding", &PADDINGS)?))?.spread(cx)
    })
}

/// Of PyTorch's pool, whose attributes list the axes in that `order` whatever the data's.
fn dilated(cx: &mut Lowering, order: Channels) -> Result<Outputs> {
    with_batch_axis(cx, ["x", "grad"], |cx| {
        Maxima::find(cx, WITH_ARGMAX, |cx| pytorch_windows(cx, order))?.spread(cx)
    })
}

fn mean(cx: &mut Lowering, forward: &str, port: &str) -> Result<Outputs> {
    formula(cx, [port], |cx, [gradient]| {
        let shape = lengths(cx, "orig_input_shape")?;
        let rule = format!("`orig_input_shape` needs an entry for each axis of `{port}`");
        let rank = cx.rank(gradient)?;
        cx.require_equal(shape.len(), rank, &rule)?;
        transposed(cx, &shape, (port, gradient), |cx, x| {
            Ok(lowered_as(cx, forward, &[("x", x)])?[0])
        })
    })
}

fn adaptive_mean(cx: &mut Lowering) -> Result<Outputs> {
    cx.ranked_input("input_grad", 2..)?;
    formula(cx, ["input_grad"], |cx, [gradient]| {
        let (shape, pooled) = (lengths(cx, "orig_input_shape")?, cx.shape(gradient)?);
        let bins = pooled[pooled.len() - 2..].iter().map(|bins| cx.known(bins));
        let bins = [("output_size", bins.collect::<Result<Vec<i64>>>()?.into())];
        transposed(cx, &shape, ("input_grad", gradient), |cx, x| {
            Ok(cx.apply("AdaptiveAvgPool2d", &[("x", x)], &bins)?[0])
        })
    })
}
