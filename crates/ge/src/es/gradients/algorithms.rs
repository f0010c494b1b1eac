//! The operators that stand for the algorithms.

use ge_ir::DataType::{Complex64, Complex128, Float32, Int32, Int64};
use ge_ir::Tensor;
use ge_prim::{Algorithm, Beyond, Dim, GridSampling, Interpolation, Mapping, Resampling};
use ge_prim::{ResizeFilter, Rounding, Value};

use super::writer::{Input, Writer};
use crate::Result;
use crate::es::TensorHolder;

const UNWRITABLE: &str = "its gradient needs a step of it that no operator of GE computes alone";

impl Writer {
    pub(super) fn algorithm(
        &mut self,
        value: &Value,
        algorithm: &Algorithm,
    ) -> Result<TensorHolder> {
        let x = value.operands[0];
        match algorithm {
            Algorithm::TopK { axis, count, descending } => {
                let count = op!(self, "Cast"(count.clone(); dst_type = Int32))?;
                let found =
                    ops!(self, "TopKV2"(x, count; dim = *axis as i64, largest = *descending))?;
                self.cast(found[1].clone(), Int32, Int64)
            }
            Algorithm::ArgPool { kernel, window } => self.arg_pool(value, kernel, window),
            Algorithm::Fourier { length, inverse, one_sided } => {
                let signal = self.tensor(x)?;
                self.fourier(value, signal, self.shape(x), length, *inverse, *one_sided)
            }
            Algorithm::ShortFourier { hop, one_sided } => {
                let (window, mut shape) = (value.operands[1], value.shape().to_vec());
                (shape[2], shape[3]) = (self.shape(window)[0].clone(), self.shape(x)[2].clone());
                let starts = op!(self, "Range"(0, &shape[1] * hop, hop.clone()))?;
                let offsets = op!(self, "Range"(0, shape[2].clone(), 1))?;
                let positions = op!(self, "Add"(op!(self, "ExpandDims"(starts, 1))?, offsets))?;
                let frames = op!(self, "GatherV2"(x, positions, 1))?;
                let frames = op!(self, "Mul"(frames, op!(self, "ExpandDims"(window, 1))?))?;
                self.fourier(value, frames, shape.clone(), &shape[2], false, *one_sided)
            }
            Algorithm::Resample(how) => self.resample(value, how),
            Algorithm::GridSample(how) => self.grid_sample(value, *how),
            _ => self.refuse(UNWRITABLE),
        }
    }

    /// The transform of `x`, whose `shape` ends in the axis of the parts.
    fn fourier(
        &mut self,
        value: &Value,
        mut x: TensorHolder,
        mut shape: Vec<Dim>,
        length: &Dim,
        inverse: bool,
        one_sided: bool,
    ) -> Result<TensorHolder> {
        let (real, rank) = (value.data_type(), shape.len());
        let complex = if real == Float32 { Complex64 } else { Complex128 };
        let lengths = op!(self, "Cast"(vec![length.clone()]; dst_type = Int32))?;
        if one_sided && inverse {
            let signal = op!(self, "IRFFT"(op!(self, "Bitcast"(x; type = complex))?, lengths))?;
            return op!(self, "Reshape"(signal, value.shape().to_vec()));
        }
        let spectrum = if one_sided {
            shape.pop();
            op!(self, "RFFT"(op!(self, "Reshape"(x, shape))?, lengths))?
        } else {
            let mut pads = vec![[Dim::ZERO; 2]; rank];
            (pads[rank - 2][1], pads[rank - 1][1]) =
                (length - &shape[rank - 2], -&shape[rank - 1] + 2);
            if pads.iter().any(|[_, after]| *after != Dim::ZERO) {
                x = op!(self, "Pad"(x, self.paddings(&pads)?))?;
            }
            let op_type = if inverse { "IFFT" } else { "FFT" };
            op!(self, op_type(op!(self, "Bitcast"(x; type = complex))?))?
        };
        op!(self, "Bitcast"(spectrum; type = real))
    }

    fn resample(&mut self, value: &Value, how: &Resampling) -> Result<TensorHolder> {
        let (mut y, mut shape) = (self.tensor(value.operands[0])?, self.shape(value.operands[0]));
        for stretch in &how.stretches {
            let old = std::mem::replace(&mut shape[stretch.axis], stretch.length.clone());
            if how.filter == ResizeFilter::Mean {
                y = self.adaptive_mean(y, &shape, stretch.axis, old)?;
                continue;
            }
            let mapping = match stretch.mapping {
                _ if how.antialias => return self.refuse(UNWRITABLE),
                Mapping::Asymmetric => "asymmetric",
                Mapping::AlignCorners => "align_corners",
                Mapping::HalfPixel => "half_pixel",
                Mapping::HalfPixelSymmetric => "half_pixel_symmetric",
                Mapping::PytorchHalfPixel => "pytorch_half_pixel",
                Mapping::Crop(..) => return self.refuse(UNWRITABLE),
            };
            let mut attrs = vec![
                ("coordinate_transformation_mode", mapping.into()),
                ("exclude_outside", how.excludes_outside.into()),
            ];
            match how.filter {
                ResizeFilter::Nearest(rounding) => {
                    attrs.push(("nearest_mode", nearest_mode(rounding).into()))
                }
                ResizeFilter::Cubic(a) => {
                    attrs.extend([
                        ("mode", "cubic".into()),
                        ("cubic_coeff_a", (a.get() as f32).into()),
                    ]);
                }
                _ => attrs.push(("mode", "linear".into())),
            }
            let mut inputs = vec![y.into(), Input::Tensors(Vec::new())];
            match stretch.scale {
                Some(scale) => {
                    let mut scales = vec![1.0; shape.len()];
                    scales[stretch.axis] = scale.get() as f32;
                    inputs.push(Tensor::vector(scales).into());
                }
                None => inputs.extend([Input::Tensors(Vec::new()), shape.clone().into()]),
            }
            y = self.add("Resize", inputs, attrs)?.swap_remove(0);
        }
        Ok(y)
    }

    /// Takes one axis from the length `old` to the one that it has in `shape`.
    fn adaptive_mean(
        &mut self,
        x: TensorHolder,
        shape: &[Dim],
        axis: usize,
        old: Dim,
    ) -> Result<TensorHolder> {
        let Some(new) = shape[axis].fixed() else { return self.refuse(UNWRITABLE) };
        let (outer, inner): (Dim, Dim) =
            (shape[..axis].iter().product(), shape[axis + 1..].iter().product());
        let lines = op!(self, "Reshape"(x, vec![outer, old, inner, Dim::ONE]))?;
        let order = &[0, 2, 1, 3][..];
        let means = op!(self, "AdaptiveAvgPool2d"(op!(self, "Transpose"(lines, order))?; output_size = [new, 1]))?;
        op!(self, "Reshape"(op!(self, "Transpose"(means, order))?, shape.to_vec()))
    }

    fn grid_sample(&mut self, value: &Value, how: GridSampling) -> Result<TensorHolder> {
        let (x, points) = (value.operands[0], value.operands[1]);
        let (axes, mut grid) = (self.shape(x).len() - 2, self.shape(points));
        if !(2..=3).contains(&axes) {
            return self.refuse(UNWRITABLE);
        }
        grid.splice(1..1, vec![Dim::ONE; axes - 1]);
        let filter = match how.interpolation {
            Interpolation::Nearest => "nearest",
            Interpolation::Linear => "bilinear",
            Interpolation::Cubic => "bicubic",
        };
        let beyond = match how.beyond {
            Beyond::Zeros => "zeros",
            Beyond::Border => "border",
            Beyond::Reflection => "reflection",
        };
        let (grid, aligns) = (op!(self, "Reshape"(points, grid))?, how.aligns_corners);
        let y = op!(self, "GridSample"(x, grid; interpolation_mode = filter, padding_mode = beyond, align_corners = aligns))?;
        op!(self, "Reshape"(y, value.shape().to_vec()))
    }
}

fn nearest_mode(rounding: Rounding) -> &'static str {
    match rounding {
        Rounding::Down => "floor",
        Rounding::Up => "ceil",
        Rounding::HalfDown => "round_prefer_floor",
        Rounding::HalfUp => "round_prefer_ceil",
    }
}
