//! Batch, instance and group norms in the forms and the steps that training graphs use.

mod batch;
mod instance;
mod synchronized;

use ge_ir::Format;

use crate::derivatives::{formatted, lowered_as};
use crate::{Table, op};

pub(crate) const OPERATORS: Table = &[
    op("FusedBatchNormV2", |cx| lowered_as(cx, "BatchNorm", &[])).formatted(),
    op("BatchNorm3D", |cx| batch::solid(cx, "BatchNorm")).formatted(),
    op("BatchNormExt2", batch::renamed).formatted_as(formatted(&["input_x"])),
    op("BatchNormV3", batch::native).image(Format::NCHW),
    op("BNInference", batch::caffe).image(Format::NCHW),
    op("BN3DTrainingReduce", |cx| batch::solid(cx, "BNTrainingReduce"))
        .image(Format::NCDHW)
        .giving_vectors(),
    op("BN3DTrainingUpdate", |cx| batch::solid(cx, "BNTrainingUpdate")).image(Format::NCDHW),
    op("BNTrainingUpdateV2", |cx| batch::from_sums(cx, false)).image(Format::NCHW),
    op("BNTrainingUpdateV3", |cx| batch::from_sums(cx, true)).image(Format::NCHW),
    op("INInferV2", instance::normalize).image(Format::NCHW),
    op("INTrainingReduceV2", instance::sums).image(Format::NCHW),
    op("GNTrainingReduce", instance::group_sums).image(Format::NCHW),
    op("GNTrainingUpdate", instance::normalize_groups).image(Format::NCHW),
    op("SyncBNTrainingUpdate", synchronized::running_mean),
    op("SyncBatchNormGatherStats", synchronized::from_sums),
    op("SyncBatchNormGatherStatsWithCounts", synchronized::from_moments),
];
