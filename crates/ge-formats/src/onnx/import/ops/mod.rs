//! What each ONNX operator becomes.
//!
//! A rule adds the GE operator that means the same, or a few that do together. Where GE has none,
//! or choosing them would take ranks that are not known, it adds one of the `Onnx` operators.

mod attention;
mod casts;
mod contrib;
mod control_flow;
mod convolution;
mod detection;
mod indexing;
mod legacy;
mod math;
mod normalization;
mod passes;
mod pooling;
mod quantized;
mod random;
mod recurrent;
mod reductions;
mod resampling;
mod sequences;
mod shapes;
mod signal;
mod state_space;
mod unique;
mod window;

use ge_ir::{Outlet, Result};

pub use legacy::hints;

use super::call::OnnxNode;
use super::survey::is_standard;
use super::value::OnnxValue;

pub enum ImportRule {
    /// The operator with this name has the same inputs, outputs, attributes and defaults.
    Same(&'static str),
    One(fn(&OnnxNode) -> Result<Outlet>),
    Many(fn(&OnnxNode) -> Result<Vec<Outlet>>),
    /// The result may be a constant or a sequence.
    Value(fn(&OnnxNode) -> Result<OnnxValue>),
    Values(fn(&OnnxNode) -> Result<Vec<OnnxValue>>),
}

/// Operators that GE also knows by ONNX's name.
#[rustfmt::skip]
const NAMESAKES: &[&str] = &[
    "Abs", "Acos", "Acosh", "Add", "Asin", "Asinh", "Atan", "Atanh", "BitwiseAnd", "BitwiseOr",
    "BitwiseXor", "Ceil", "Cos", "Cosh", "Div", "Elu", "Equal", "Exp", "Expand", "Expm1",
    "Flatten", "Floor", "GlobalAveragePool", "Greater", "HardSwish", "Less",
    "Log1p", "Mish", "Mul", "Neg", "Reciprocal", "Relu", "Round", "ScatterElements",
    "Sigmoid", "Sign", "Sin", "Sinh", "Softplus", "Softsign", "Sqrt", "Sub", "Tan", "Tanh",
    "ThresholdedRelu", "Tile",
];

pub fn rule(domain: &str, op_type: &str) -> Option<ImportRule> {
    match domain {
        _ if is_standard(domain) => standard(op_type),
        "com.microsoft" => contrib::rule(op_type),
        _ => None,
    }
}

/// As [`rule`], for a node of that opset.
pub fn rule_in(opset: i64, domain: &str, op_type: &str) -> Option<ImportRule> {
    legacy::rule(op_type, opset).filter(|_| is_standard(domain)).or_else(|| rule(domain, op_type))
}

fn standard(op_type: &str) -> Option<ImportRule> {
    use ImportRule::{Many, One, Same, Value, Values};
    Some(match op_type {
        "AffineGrid" => Many(resampling::affine_grid),
        "And" => Same("LogicalAnd"),
        "ArgMax" => One(|c| reductions::position(c, "ArgMaxV2")),
        "ArgMin" => One(|c| reductions::position(c, "ArgMin")),
        "Attention" => Many(attention::attention),
        "AveragePool" => One(pooling::average),
        "BatchNormalization" => Many(normalization::batch_norm),
        "Bernoulli" => One(random::bernoulli),
        "BitCast" => One(casts::bit_cast),
        "BitShift" => Many(math::bit_shift),
        "BitwiseNot" => Same("Invert"),
        "BlackmanWindow" => One(|c| signal::cosine_window(c, &[0.42, -0.5, 0.08])),
        "Cast" => One(casts::cast),
        "CastLike" => One(casts::cast_like),
        "CausalConvWithState" => Same("OnnxCausalConvWithState"),
        "Celu" => Same("CeluV2"),
        "CenterCropPad" => One(indexing::center_crop_pad),
        "Clip" => One(math::clip),
        "Col2Im" => One(convolution::columns_to_image),
        "Compress" => One(indexing::compress),
        "Concat" => One(|c| c.concat(c.variadic()?, c.required("axis")?)),
        "ConcatFromSequence" => One(sequences::concat),
        "Constant" => Value(shapes::constant),
        "ConstantOfShape" => One(shapes::constant_of_shape),
        "Conv" => One(convolution::conv),
        "ConvInteger" => One(quantized::conv_integer),
        "ConvTranspose" => One(convolution::conv_transpose),
        "CumProd" => Same("Cumprod"),
        "CumSum" => Same("Cumsum"),
        "DeformConv" => One(convolution::deformable),
        "DepthToSpace" => One(shapes::depth_to_space),
        "DequantizeLinear" => One(quantized::dequantize),
        "Det" => One(math::determinant),
        "DFT" => Many(signal::dft),
        "Dropout" => Many(random::dropout),
        "DynamicQuantizeLinear" => Many(quantized::dynamic_quantize),
        "Einsum" => One(math::einsum),
        "Erf" => One(math::of_floats),
        "EyeLike" => One(indexing::eye_like),
        "Gather" => One(|c| c.take(c.input(0)?, c.input(1)?, c.attr_or("axis", 0)?)),
        "GatherElements" => One(indexing::gather_elements),
        "GatherND" => One(indexing::gather_nd),
        "GeGLU" => One(math::geglu),
        "Gelu" => One(|c| math::gelu(c, c.input(0)?)),
        "Gemm" => One(math::gemm),
        "GlobalLpPool" => One(reductions::global_lp_pool),
        "GlobalMaxPool" => One(reductions::global_max_pool),
        "GreaterOrEqual" => Same("GreaterEqual"),
        "GridSample" => One(resampling::grid_sample),
        "GroupedMatMul" => One(math::grouped_mat_mul),
        "GroupNormalization" => One(normalization::group_norm),
        "GRU" => Many(|c| recurrent::layer(c, "CommonGRU")),
        "HammingWindow" => One(signal::hamming_window),
        "HannWindow" => One(|c| signal::cosine_window(c, &[0.5, -0.5])),
        "Hardmax" => One(normalization::hardmax),
        "HardSigmoid" => One(math::hard_sigmoid),
        "Identity" => Value(|c| c.value(0).cloned()),
        "If" => Values(control_flow::branch),
        "InstanceNormalization" => One(normalization::instance_norm),
        "IsInf" => One(math::is_inf),
        "IsNaN" => Same("IsNan"),
        "LayerNormalization" => Many(normalization::layer_norm),
        "LeakyRelu" => One(math::leaky_relu),
        "LessOrEqual" => Same("LessEqual"),
        "LinearAttention" => Many(state_space::linear_attention),
        "Log" => One(reductions::log),
        "LogCumSumExp" => One(math::log_cum_sum_exp),
        "LogSoftmax" => One(normalization::log_softmax),
        "Loop" => Values(control_flow::counted_loop),
        "LpNormalization" => One(normalization::lp_norm),
        "LpPool" => One(pooling::norm),
        "LRN" => One(normalization::lrn),
        "LSTM" => Many(|c| recurrent::layer(c, "CommonLSTM")),
        "MatMul" => One(|c| Ok(ge!(c, BatchMatMulV2(c.input(0)?, c.input(1)?)))),
        "MatMulInteger" => One(quantized::mat_mul_integer),
        "Max" => One(|c| math::fold(c, "Maximum")),
        "MaxPool" => Many(pooling::max),
        "MaxUnpool" => Same("OnnxMaxUnpool"),
        "Mean" => One(math::mean),
        "MeanVarianceNormalization" => One(normalization::mean_variance_norm),
        "MelWeightMatrix" => Same("OnnxMelWeightMatrix"),
        "Min" => One(|c| math::fold(c, "Minimum")),
        "Mod" => Many(|c| c.forward(if c.attr_or("fmod", false)? { "Mod" } else { "FloorMod" })),
        "Multinomial" => One(random::multinomial),
        "NegativeLogLikelihoodLoss" => One(|c| normalization::likelihood_loss(c, c.input(0)?)),
        "NonMaxSuppression" => One(detection::non_max_suppression),
        "NonZero" => One(|c| Ok(ge!(c, NonZero(c.input(0)?), transpose = true))),
        "Not" => Same("LogicalNot"),
        "OneHot" => One(indexing::one_hot),
        "Optional" => Value(sequences::optional),
        "OptionalGetElement" => Value(|c| c.value(0).cloned()),
        "OptionalHasElement" => One(|c| c.bool(c.optional_value(0).is_some())),
        "Or" => Same("LogicalOr"),
        "Pad" => One(indexing::pad),
        "Pow" => One(math::pow),
        "PRelu" => One(math::prelu),
        "QLinearConv" => One(quantized::conv),
        "QLinearMatMul" => One(quantized::mat_mul),
        "QuantizeLinear" => One(quantized::quantize),
        "RandomNormal" => One(|c| random::normal(c, false)),
        "RandomNormalLike" => One(|c| random::normal(c, true)),
        "RandomUniform" => One(|c| random::uniform(c, false)),
        "RandomUniformLike" => One(|c| random::uniform(c, true)),
        "Range" => Many(shapes::range),
        "ReduceL1" => One(reductions::l1),
        "ReduceL2" => One(|c| reductions::plain(c, "EuclideanNorm")),
        "ReduceLogSum" => One(|c| reductions::plain(c, "ReduceLogSum")),
        "ReduceLogSumExp" => One(|c| reductions::plain(c, "ReduceLogSumExp")),
        "ReduceMax" => One(|c| reductions::plain(c, "ReduceMax")),
        "ReduceMean" => One(|c| reductions::plain(c, "ReduceMean")),
        "ReduceMin" => One(|c| reductions::plain(c, "ReduceMin")),
        "ReduceProd" => One(|c| reductions::plain(c, "ReduceProd")),
        "ReduceSum" => One(|c| reductions::plain(c, "ReduceSum")),
        "ReduceSumSquare" => One(reductions::sum_square),
        "Reshape" => One(shapes::reshape),
        "Resize" => Many(resampling::resize),
        "ReverseSequence" => One(indexing::reverse_sequence),
        "RMSNormalization" => One(normalization::rms_norm),
        "RNN" => Many(|c| recurrent::layer(c, "OnnxRNN")),
        "RoiAlign" => One(detection::roi_align),
        "RotaryEmbedding" => One(attention::rotary_embedding),
        "Scan" => Many(control_flow::scan),
        "Scatter" => Same("ScatterElements"),
        "ScatterND" => Many(indexing::scatter_nd),
        "Selu" => One(math::selu),
        "SequenceAt" => Value(sequences::at),
        "SequenceConstruct" => Value(sequences::construct),
        "SequenceEmpty" => Value(sequences::empty),
        "SequenceErase" => Value(sequences::erase),
        "SequenceInsert" => Value(sequences::insert),
        "SequenceLength" => Value(sequences::length),
        "Shape" => One(shapes::shape),
        "Shrink" => One(math::of_floats),
        "SimplifiedLayerNormalization" => Many(contrib::simplified_norm),
        "Size" => One(|c| c.size(c.input(0)?)),
        "Slice" => One(indexing::slice),
        "Softmax" => One(normalization::softmax),
        "SoftmaxCrossEntropyLoss" => Many(normalization::cross_entropy_loss),
        "SpaceToDepth" => One(shapes::space_to_depth),
        "Split" => Many(shapes::split),
        "SplitToSequence" => Value(sequences::split),
        "Squeeze" => One(shapes::squeeze),
        "STFT" => Same("OnnxSTFT"),
        "Sum" => One(|c| math::fold(c, "Add")),
        "SwiGLU" => One(|c| Ok(ge!(c, Mul(math::swish(c)?, c.input(1)?)))),
        "Swish" => One(math::swish),
        "TensorScatter" => Same("OnnxTensorScatter"),
        "TopK" => Many(reductions::top_k),
        "Transpose" => One(shapes::transpose),
        "Trilu" => One(indexing::trilu),
        "Unique" => Many(unique::unique),
        "Unsqueeze" => One(shapes::unsqueeze),
        "Upsample" => Many(resampling::upsample),
        "Where" => One(|c| c.select(c.input(0)?, c.input(1)?, c.input(2)?)),
        "Xor" => One(|c| math::xor(c, c.input(0)?, c.input(1)?)),
        _ => Same(NAMESAKES.iter().find(|name| **name == op_type)?),
    })
}
