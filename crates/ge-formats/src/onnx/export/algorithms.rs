//! The algorithms, each as ONNX's node for it.

use ge_ir::DataType::{self, Float32, Float64, Int64};
use ge_ir::Result;
use ge_prim::{
    Algorithm, Beyond, Dim, GridSampling, Interpolation, MatrixRoutine, Prim, RegionPooling,
    RoiAlign, Scalar, Selection, Value, ValueId, Window,
};

use super::builder::{OnnxWriter, Wire, float, int, ints, text};
use super::{Exporter, refusal};

impl Exporter<'_> {
    pub(super) fn algorithm(
        &mut self,
        algorithm: &Algorithm,
        value: &Value,
        x: &[Wire],
    ) -> Result<Wire> {
        let shape = self.program[value.operands[0]].ty.dims().unwrap_or_default();
        Ok(match algorithm {
            // ONNX's checker refuses to pick nothing.
            Algorithm::TopK { count, .. } if *count == Dim::ZERO => {
                let (zero, shape) = (self.out.number(0.0, Int64), self.sizes(value.shape()));
                self.out.op("Expand", [&zero, &shape])
            }
            Algorithm::TopK { axis, count, descending } => {
                let count = self.sizes([count]);
                self.out.top_k(&x[0], *axis, &count, *descending)
            }
            Algorithm::ArgPool { kernel, window } => self.arg_pool(&x[0], shape, kernel, window),
            Algorithm::Fourier { length, inverse, one_sided } => {
                let is_half = *inverse && *one_sided;
                let x =
                    if is_half { self.half_spectrum(&x[0], shape, length) } else { x[0].clone() };
                let (length, axis) = (self.scalar(length), self.out.number(-2.0, Int64));
                let attributes = vec![int("inverse", *inverse), int("onesided", *one_sided)];
                self.out.op_with("DFT", [&x, &length, &axis], attributes)
            }
            Algorithm::ShortFourier { hop, one_sided } => {
                let (hop, sides) = (self.scalar(hop), vec![int("onesided", *one_sided)]);
                self.out.op_with("STFT", [&x[0], &hop, &x[1]], sides)
            }
            Algorithm::Resample(how) => self.resample(&x[0], shape, how),
            Algorithm::GridSample(how) => self.grid_sample(x, shape.len(), value.shape(), *how),
            Algorithm::RoiAlign(how) => self.out.roi_align(x, how)?,
            Algorithm::Matrix(MatrixRoutine::Determinant) if shape[3].is_one() => {
                let (matrices, result) = (self.sizes(&shape[..3]), self.sizes(value.shape()));
                let matrices = self.out.reshape(&x[0], &matrices);
                // Runtimes lack it in float64, so matrices that were widened are narrowed again.
                let ty = if self.was_widened(value.operands[0]) { Float32 } else { Float64 };
                let matrices = self.out.cast(&matrices, ty);
                let y = self.out.op("Det", [&matrices]);
                self.out.reshape(&y, &result)
            }
            Algorithm::Matrix(routine) => {
                return Err(refusal(format!(
                    "ONNX has no such matrix routine: {}",
                    routine.name()
                )));
            }
            Algorithm::Special(function) => {
                return Err(refusal(format!("ONNX has no {function:?}")));
            }
        })
    }

    fn was_widened(&self, mut id: ValueId) -> bool {
        while let Prim::Reshape(_) = self.program[id].prim {
            id = self.program[id].operands[0];
        }
        matches!(self.program[id].prim, Prim::Map(Scalar::Cast(_)))
            && self.program[self.program[id].operands[0]].data_type().is_float()
    }

    pub(super) fn scalar(&mut self, size: &Dim) -> Wire {
        let vector = self.sizes([size]);
        self.out.reshape_to(&vector, &[])
    }

    /// Cuts or pads a spectrum to the bins that a real signal of that length has: runtimes do not.
    fn half_spectrum(&mut self, x: &Wire, shape: &[Dim], length: &Dim) -> Wire {
        let (length, given) =
            (self.sizes([length]), self.sizes([&shape[shape.len() - 2] - 1].iter()));
        let (last, before) = (self.out.op_number("Div", &length, 2.0), self.out.vector(&[0]));
        let missing = self.out.op("Sub", [&last, &given]);
        let pads = self.out.concat(&[before, missing], 0);
        let (zero, axis) = (self.out.number(0.0, x.ty), self.out.vector(&[-2]));
        self.out.op("Pad", [x, &pads, &zero, &axis])
    }

    /// Runtimes pass over NaN and the least numbers, so a second pool looks for those by their marks.
    fn arg_pool(&mut self, x: &Wire, shape: &[Dim], kernel: &[usize], window: &Window) -> Wire {
        let x = self.out.as_floats(x);
        let least = if x.ty == Float64 { f64::MIN } else { f32::MIN.into() };
        let mut marks = self.out.number(0.0, Float32);
        let is_nan = self.out.op("IsNaN", [&x]).typed(DataType::Bool);
        let tests = ["Equal", "Greater"].map(|test| self.out.test(test, &x, least));
        for (test, mark) in tests.iter().chain([&is_nan]).zip([1.0, 2.0, 3.0]) {
            marks = self.out.replace(test, mark, &marks);
        }
        let numbers = self.out.replace(&is_nan, 0.0, &x);
        let mut pool = |x: &Wire, fill: f64| {
            let fill = self.out.number(fill, x.ty);
            let padded = self.pad(x, &fill, 2, &window.pads);
            let steps = [ints("strides", &window.strides), ints("dilations", &window.dilations)];
            let attributes = steps.into_iter().chain([ints("kernel_shape", kernel)]).collect();
            self.out.node("MaxPool", [&padded], attributes, &[x.ty, Int64])
        };
        let (by_number, by_mark) = (pool(&numbers, f64::NEG_INFINITY), pool(&marks, -1.0));
        let is_plain = self.out.test("Equal", &by_mark[0], 2.0);
        let found = self.out.select(&is_plain, &by_number[1], &by_mark[1]);

        // ONNX counts through the whole of the padded batch.
        let (pixels, image) = (self.iota(&shape[2..].iter().product()), self.sizes(&shape[2..]));
        let (pixels, none) = (self.out.reshape(&pixels, &image), self.out.number(-1.0, Int64));
        let pixels = self.pad(&pixels, &none, 0, &window.pads);
        let pixels = self.out.reshape_to(&pixels, &[-1]);
        let count = self.out.op("Size", [&pixels]);
        let found = self.out.op("Mod", [&found, &count]);
        self.out.op("Gather", [&pixels, &found])
    }

    /// ONNX wants as many axes of points as of pixels, and runtimes want two at least.
    fn grid_sample(&mut self, x: &[Wire], rank: usize, result: &[Dim], how: GridSampling) -> Wire {
        let (mut image, mut grid) = (x[0].clone(), x[1].clone());
        if (how.interpolation, how.beyond) == (Interpolation::Nearest, Beyond::Reflection) {
            grid = self.out.reflected(&grid);
        }
        if rank == 3 {
            let (row, zero) = (self.out.vector(&[2]), self.out.number(0.0, grid.ty));
            image = self.out.op("Unsqueeze", [&image, &row]);
            grid = self.pad(&grid, &zero, 2, &[[Dim::ZERO, Dim::ONE]]);
        }
        let axes = self.out.vector(&Vec::from_iter(1..rank.max(4) as i64 - 2));
        let grid = self.out.op("Unsqueeze", [&grid, &axes]);
        let mode = match how.interpolation {
            Interpolation::Nearest => "nearest",
            Interpolation::Linear => "linear",
            Interpolation::Cubic => "cubic",
        };
        let padding = match how.beyond {
            Beyond::Zeros => "zeros",
            Beyond::Border => "border",
            Beyond::Reflection => "reflection",
        };
        let corners = int("align_corners", how.aligns_corners);
        let attributes = vec![text("mode", mode), text("padding_mode", padding), corners];
        let (y, shape) =
            (self.out.op_with("GridSample", [&image, &grid], attributes), self.sizes(result));
        self.out.reshape(&y, &shape)
    }
}

impl OnnxWriter {
    /// Points folded into -1 to 1. Runtimes round before they reflect, which decides a tie otherwise.
    fn reflected(&mut self, grid: &Wire) -> Wire {
        let offset = self.op_number("Add", grid, 1.0);
        let (offset, period) = (self.op("Abs", [&offset]), self.number(4.0, grid.ty));
        let phase = self.op_with("Mod", [&offset, &period], vec![int("fmod", 1)]);
        let past = self.op_number("Sub", &phase, 2.0);
        let (short, one) = (self.op("Abs", [&past]), self.number(1.0, grid.ty));
        let (folded, size) = (self.op("Sub", [&one, &short]), self.op("Abs", [grid]));
        let is_outside = self.test("Greater", &size, 1.0);
        self.select(&is_outside, &folded, grid)
    }

    /// Floats that rank as the elements do.
    fn as_floats(&mut self, x: &Wire) -> Wire {
        if x.ty.is_float() || x.ty.bits() < 64 {
            return self
                .cast(x, if x.ty.bits() <= 16 || x.ty == Float32 { Float32 } else { Float64 });
        }
        let (ranks, shape) = (self.unique(x, true, true).remove(1), self.op("Shape", [x]));
        let ranks = self.reshape(&ranks, &shape);
        self.cast(&ranks, Float64)
    }

    /// The outputs after the first.
    fn unique(&mut self, x: &Wire, sorted: bool, is_flat: bool) -> Vec<Wire> {
        let keys = self.sort_keys(x);
        let keys = match keys.ty {
            DataType::Float16 => self.cast(&keys, Float32),
            DataType::Int32 => self.cast(&keys, Int64),
            _ => keys,
        };
        let attributes =
            [int("sorted", sorted)].into_iter().chain((!is_flat).then(|| int("axis", 0)));
        self.node("Unique", [&keys], attributes.collect(), &[keys.ty, Int64, Int64, Int64])
            .split_off(1)
    }

    pub fn selection(
        &mut self,
        selection: Selection,
        x: &[Wire],
        first: &Value,
    ) -> Result<Vec<Wire>> {
        match selection {
            Selection::Suppress { .. } if x[0].ty != Float32 => {
                Err(refusal(format!("ONNX suppresses no boxes of type {}", x[0].ty)))
            }
            Selection::Suppress { centred } => {
                let mut inputs = x[..2].to_vec();
                inputs.extend(x[2..].iter().map(|number| self.reshape_to(number, &[1])));
                let attributes = vec![int("center_point_box", centred)];
                Ok(self.node("NonMaxSuppression", &inputs, attributes, &[Int64]))
            }
            Selection::Unique { sorted } => {
                Ok(self.unique(&x[0], sorted, first.shape()[1].is_one()))
            }
        }
    }

    fn roi_align(&mut self, x: &[Wire], how: &RoiAlign) -> Result<Wire> {
        let mode = match how.pooling {
            RegionPooling::Mean => "avg",
            RegionPooling::LargestTerm => "max",
            RegionPooling::LargestSample => {
                return Err(refusal("ONNX's RoiAlign cannot take the largest sample of a bin"));
            }
        };
        // ONNX either shifts a box or widens it. Any other shift is made beforehand.
        let (mut boxes, mut scale) = (x[1].clone(), how.scale.get());
        if how.shifts == how.widens {
            let pixels = self.op_number("Mul", &boxes, std::mem::replace(&mut scale, 1.0));
            boxes = self.op_number("Add", &pixels, if how.shifts { -0.5 } else { 0.5 });
        }
        if how.samples == 0 && !how.widens && scale > 0.0 {
            // A box that ends before it starts has no samples. Runtimes fail unless it is empty.
            let firsts = self.vector(&[0, 1, 0, 1]);
            let starts = self.op_with("Gather", [&boxes, &firsts], vec![int("axis", 1)]);
            boxes = self.op("Max", [&boxes, &starts]);
        }
        let mapping = if how.widens { "output_half_pixel" } else { "half_pixel" };
        let attributes = vec![
            text("coordinate_transformation_mode", mapping),
            text("mode", mode),
            int("output_height", how.bins[0]),
            int("output_width", how.bins[1]),
            int("sampling_ratio", how.samples),
            float("spatial_scale", scale),
        ];
        Ok(self.op_with("RoiAlign", [&x[0], &boxes, &x[2]], attributes))
    }
}
