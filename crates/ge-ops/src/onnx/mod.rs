//! The project's own operators, for the parts of ONNX that no GE operator covers.

mod attention;
mod convolution;
mod indexing;
mod linear_attention;
mod math;
mod pooling;
mod quantization;
mod signal;
mod window;

use ge_ir::Format;

use crate::layout::channels_first;
use crate::{Table, op};
pub(crate) use math::counting;

pub const OPERATORS: Table = &[
    op("OnnxAffineGrid", math::affine_grid),
    op("OnnxAttention", attention::attention),
    op("OnnxAveragePool", pooling::average).image(Format::NCHW),
    op("OnnxCausalConvWithState", convolution::causal),
    op("OnnxCenterCropPad", indexing::center_crop_pad).keeps(&["x"]),
    op("OnnxCol2Im", convolution::columns_to_image),
    op("OnnxConv", |cx| channels_first(cx, convolution::conv)).image(Format::NCHW),
    op("OnnxConvTranspose", |cx| channels_first(cx, convolution::transposed)).image(Format::NCHW),
    op("OnnxCosineWindow", signal::cosine_window),
    op("OnnxDequantizeLinear", quantization::dequantize).with_codes().keeps(&["x"]),
    op("OnnxDet", crate::linear_algebra::determinant),
    op("OnnxDFT", signal::fourier),
    op("OnnxDynamicQuantizeLinear", quantization::dynamic_quantize).keeps(&["x"]),
    op("OnnxEyeLike", indexing::eye_like),
    op("OnnxGatherND", indexing::gather),
    op("OnnxGroupedMatMul", indexing::grouped_mat_mul),
    op("OnnxLinearAttention", linear_attention::linear_attention),
    op("OnnxLogCumSumExp", math::log_cum_sum_exp).keeps(&["x"]),
    op("OnnxLpPool", pooling::norm).image(Format::NCHW),
    op("OnnxMatMulInteger", quantization::mat_mul),
    op("OnnxMaxPool", pooling::max).image(Format::NCHW),
    op("OnnxMaxPoolWithIndices", pooling::max_with_indices).image(Format::NCHW),
    op("OnnxMaxUnpool", pooling::unpool).image(Format::NCHW),
    op("OnnxMelWeightMatrix", signal::mel_weight_matrix),
    op("OnnxQuantizeLinear", quantization::quantize).with_codes().keeps(&["x"]),
    op("OnnxRotaryEmbedding", attention::rotary_embedding),
    op("OnnxScatterND", indexing::scatter).keeps(&["x"]),
    op("OnnxTensorScatter", indexing::tensor_scatter).keeps(&["var"]),
    op("OnnxTrilu", indexing::trilu).keeps(&["x"]),
    op("OnnxSTFT", signal::short_fourier),
];
