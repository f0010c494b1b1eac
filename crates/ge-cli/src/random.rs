//! Seeded random tensors, for the inputs and the weights that `ge run` is not given.

use std::ops::Range;

use ge::{DataType, Tensor, bf16, f16};

/// Floats within `range`, or integers 0 and 1.
pub fn tensor(
    data_type: DataType,
    shape: &[usize],
    range: Range<f64>,
    seed: u64,
) -> ge_ir::Result<Tensor> {
    let data_type = if data_type == DataType::Undefined { DataType::Float32 } else { data_type };
    let length = (ge_ir::element_count(shape)? * data_type.bits()).div_ceil(8);
    let (mut bytes, mut generator) =
        (ge_ir::try_filled(0u8, length)?, fastrand::Rng::with_seed(seed));
    let within = |fraction: f64| range.start + fraction * (range.end - range.start);
    // Eight bits, so that no fraction rounds up to 1.
    let coarse = |generator: &mut fastrand::Rng| within(f64::from(generator.u8(..)) / 256.0);
    for element in bytes.chunks_exact_mut(data_type.part().size().max(1)) {
        match data_type.part() {
            DataType::Float16 => {
                element.copy_from_slice(&f16::from_f64(coarse(&mut generator)).to_le_bytes());
            }
            DataType::BFloat16 => {
                element.copy_from_slice(&bf16::from_f64(coarse(&mut generator)).to_le_bytes());
            }
            DataType::Float32 => {
                element.copy_from_slice(&(within(generator.f32().into()) as f32).to_le_bytes());
            }
            DataType::Float64 => element.copy_from_slice(&within(generator.f64()).to_le_bytes()),
            _ => element[0] = generator.bool().into(),
        }
    }
    Tensor::from_bytes(data_type, shape, bytes.into())
}
