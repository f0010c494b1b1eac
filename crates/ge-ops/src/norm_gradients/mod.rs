//! The gradients of normalisations. Each computes in at least float32 and rounds once, at its end.

mod batch;
mod instance;
mod layer;
mod standard;

use ge_ir::{AttrValue, Format};
use ge_prim::{Axes, Image, Lowering, Outputs, Result};

use self::layer::Spread;
use crate::arguments::integers;
use crate::checks::Checks;
use crate::derivatives::{formatted, formula, images, pulled_back};
use crate::layout::Channels;
use crate::normalization::GROUPED;
use crate::operator::Apply;
use crate::{Table, op};

const BACKPROP: Image = formatted(&["x", "y_backprop"]);
const BATCH: Axes = images(&["x", "grads"], Format::NCHW);
const SOLID_BATCH: Axes = images(&["x", "grads"], Format::NCDHW);
const KEPT: &[&str] = &["dy", "x"];

pub(crate) const OPERATORS: Table = &[
    op("BatchNormGrad", batch::fused).formatted_as(BACKPROP),
    op("BatchNormGradExt2", batch::fused).formatted_as(BACKPROP),
    op("BatchNorm3DGrad", batch::fused).formatted_as(BACKPROP),
    op("BatchNormGradV3", batch::native).with_axes(images(&["x", "dy"], Format::NCHW)),
    op("BNTrainingUpdateGrad", batch::by_parameters).with_axes(BATCH).giving_vectors(),
    op("BN3DTrainingUpdateGrad", batch::by_parameters).with_axes(SOLID_BATCH).giving_vectors(),
    op("BNTrainingReduceGrad", batch::by_input).with_axes(BATCH),
    op("BN3DTrainingReduceGrad", batch::by_input).with_axes(SOLID_BATCH),
    op("BNInferGrad", batch::frozen).with_axes(images(&["grads"], Format::NCHW)),
    op("SyncBatchNormBackwardReduce", batch::synchronized_sums),
    op("SyncBatchNormBackwardElemt", batch::synchronized_elements).elementwise(),
    op("LayerNormGrad", |cx| layer::whole(cx, Spread::Variance)).keeps(KEPT),
    op("LayerNormGradV3", |cx| layer::whole(cx, Spread::Rstd)).keeps(KEPT),
    op("LayerNormXBackprop", |cx| layer::by_input(cx, Spread::Variance)).keeps(KEPT),
    op("LayerNormXBackpropV2", |cx| layer::by_input(cx, Spread::Variance)).keeps(KEPT),
    op("LayerNormXBackpropV3", |cx| layer::by_input(cx, Spread::Rstd)).keeps(KEPT),
    op("LayerNormBetaGammaBackprop", layer::by_parameters),
    op("LayerNormBetaGammaBackpropV2", layer::by_parameters_v2),
    op("LNDropoutGrad", layer::with_dropout).keeps(KEPT),
    op("AddLayerNormGrad", layer::of_sum).keeps(&["dy", "x1", "x2"]),
    op("DeepNormGrad", layer::deep).keeps(&["dy", "x", "gx", "dgx"]),
    op("AdaLayerNormGrad", layer::adaptive).keeps(KEPT),
    op("RmsNormGrad", layer::root_mean_square).keeps(KEPT),
    op("GroupNormGrad", instance::grouped).formatted_as(Image { ports: &["x", "dy"], ..GROUPED }),
    op("InstanceNormGrad", instance::whole).keeps(KEPT),
    op("INTrainingUpdateGrad", instance::sums),
    op("INTrainingUpdateGradGammaBeta", instance::by_parameters),
    op("INTrainingReduceGrad", instance::by_input).keeps(KEPT),
    op("L2NormalizeGrad", l2_normalize).keeps(KEPT),
    op("LRNGrad", local_response).with_axes(images(&["x", "grads"], Format::NCHW)),
];

fn l2_normalize(cx: &mut Lowering) -> Result<Outputs> {
    formula(cx, ["dy", "x"], |cx, [gradient, x]| {
        let attrs = [("axis", integers(cx, "dim")?.into()), ("eps", passed_on(cx, "eps")?)];
        pulled_back(cx, x, ("dy", gradient), |cx, x| {
            Ok(cx.apply("L2Normalize", &[("x", x)], &attrs)?[0])
        })
    })
}

fn passed_on(cx: &Lowering, name: &str) -> Result<AttrValue> {
    Ok((cx.attr::<f64>(name)? as f32).into())
}

fn local_response(cx: &mut Lowering) -> Result<Outputs> {
    cx.ranked_input("x", 2..)?;
    formula(cx, ["grads", "x"], |cx, [gradient, x]| {
        let mut attrs = vec![("depth_radius", cx.attr::<i64>("depth_radius")?.into())];
        for name in ["bias", "alpha", "beta"] {
            attrs.push((name, passed_on(cx, name)?));
        }
        let channels = Channels::of(cx)?;
        pulled_back(cx, x, ("grads", gradient), |cx, x| {
            let x = channels.to_front(cx, x)?;
            let y = cx.apply("LRN", &[("x", x)], &attrs)?[0];
            channels.restore(cx, y)
        })
    })
}
