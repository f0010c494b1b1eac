//! The project's own operators, for the parts of ONNX that no GE operator covers.

mod attention;
mod convolution;
mod indexing;
mod math;
mod pooling;
mod quantization;
mod window;

use crate::Table;

pub const OPERATORS: Table = &[
    ("OnnxAffineGrid", math::affine_grid),
    ("OnnxAttention", attention::attention),
    ("OnnxAveragePool", pooling::average),
    ("OnnxCausalConvWithState", convolution::causal),
    ("OnnxCol2Im", convolution::columns_to_image),
    ("OnnxConv", convolution::conv),
    ("OnnxConvTranspose", convolution::transposed),
    ("OnnxDequantizeLinear", quantization::dequantize),
    ("OnnxDet", math::determinant),
    ("OnnxDFT", math::fourier),
    ("OnnxDynamicQuantizeLinear", quantization::dynamic_quantize),
    ("OnnxGatherND", indexing::gather),
    ("OnnxLogCumSumExp", math::log_cum_sum_exp),
    ("OnnxLpPool", pooling::norm),
    ("OnnxMatMulInteger", quantization::mat_mul),
    ("OnnxMaxPool", pooling::max),
    ("OnnxMaxPoolWithIndices", pooling::max_with_indices),
    ("OnnxMaxUnpool", pooling::unpool),
    ("OnnxQuantizeLinear", quantization::quantize),
    ("OnnxRotaryEmbedding", attention::rotary_embedding),
    ("OnnxScatterND", indexing::scatter),
];
