//! The operators of the domain `com.microsoft` that ONNX Runtime's quantiser, its optimiser and its
//! builder of language models write.

mod attention;
mod blocks;
mod fused;
mod norms;
mod quantized;
mod rotary;

pub use norms::simplified_norm;

use super::ImportRule::{self, Many, One};
use super::quantized::{dequantize, quantize};

pub fn rule(op_type: &str) -> Option<ImportRule> {
    Some(match op_type {
        "Attention" => Many(attention::projected),
        "BiasGelu" | "Gelu" => One(|c| Ok(ge!(c, Gelu(fused::biased(c, c.input(0)?, 1)?)))),
        "DequantizeLinear" => One(dequantize),
        "DynamicQuantizeLSTM" => Many(quantized::lstm),
        "DynamicQuantizeMatMul" => One(quantized::dynamic_product),
        "EmbedLayerNormalization" => Many(norms::embedding),
        "FastGelu" => {
            One(|c| Ok(ge!(c, GeluV2(fused::biased(c, c.input(0)?, 1)?), approximate = "tanh")))
        }
        "FusedConv" => One(fused::conv),
        "FusedGemm" => One(fused::gemm),
        "FusedMatMul" | "TransposeMatMul" => One(fused::mat_mul),
        "GatherBlockQuantized" => One(blocks::gather),
        "GroupQueryAttention" => Many(attention::grouped),
        "MatMulIntegerToFloat" => One(quantized::product_to_floats),
        "MatMulNBits" => One(blocks::mat_mul),
        "MultiHeadAttention" => Many(attention::multi_head),
        "QAttention" => Many(attention::quantized),
        "QGemm" => One(quantized::gemm),
        "QLinearAdd" => One(|c| quantized::binary(c, "Add")),
        "QLinearAveragePool" => One(|c| quantized::pool(c, "AveragePool")),
        "QLinearConcat" => One(quantized::concat),
        "QLinearGlobalAveragePool" => One(|c| quantized::pool(c, "GlobalAveragePool")),
        "QLinearLeakyRelu" => One(|c| quantized::unary(c, "LeakyRelu")),
        "QLinearMul" => One(|c| quantized::binary(c, "Mul")),
        "QLinearSigmoid" => One(|c| quantized::unary(c, "Sigmoid")),
        "QLinearSoftmax" => One(quantized::softmax),
        "QLinearWhere" => One(quantized::select),
        "QuantizeLinear" => One(quantize),
        "QuickGelu" => {
            One(|c| Ok(ge!(c, Swish(c.input(0)?), scale = c.attr_or("alpha", 1.702f32)?)))
        }
        "RotaryEmbedding" => One(rotary::embedding),
        "SkipLayerNormalization" => Many(|c| norms::after_skip(c, true)),
        "SkipSimplifiedLayerNormalization" => Many(|c| norms::after_skip(c, false)),
        _ => return None,
    })
}
