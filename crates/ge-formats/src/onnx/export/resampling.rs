//! Resampling: one `Resize` where runtimes compute the same, and otherwise gathers, an axis at a time.

use ge_ir::DataType::{self, Float32, Float64, Int64};
use ge_prim::{Dim, Mapping, Reduction, Resampling, ResizeFilter, Rounding, Stretch};

use super::Exporter;
use super::builder::{OnnxWriter, Wire, float, int, ints, text};

fn mapping_name(mapping: Mapping) -> Option<&'static str> {
    Some(match mapping {
        Mapping::Asymmetric => "asymmetric",
        Mapping::AlignCorners => "align_corners",
        // They are the same where the scale is the ratio of the lengths.
        Mapping::HalfPixel | Mapping::HalfPixelSymmetric => "half_pixel",
        Mapping::PytorchHalfPixel => "pytorch_half_pixel",
        Mapping::Crop(..) => return None,
    })
}

/// Runtimes blend only the spatial axes of float32 images. And they compute a coordinate in float32,
/// which is sure to round to the right pixel only if the scale is whole.
fn is_resize(ty: DataType, shape: &[Dim], how: &Resampling) -> bool {
    let is_whole =
        |s: &Stretch| s.length.exact_div(&shape[s.axis]).and_then(|n| n.fixed()).is_some();
    let is_ratio = |s: &Stretch| match (s.scale, shape[s.axis].fixed(), s.length.fixed()) {
        (Some(scale), Some(old), Some(new)) => old as f64 * scale.get() == new as f64,
        (scale, ..) => scale.is_none_or(|scale| scale.get().fract() == 0.0),
    };
    let all = |test: &dyn Fn(&Stretch) -> bool| how.stretches.iter().all(test);
    let is_spatial = all(&|s| s.axis >= 2);
    let suits_filter = match how.filter {
        ResizeFilter::Nearest(_) => all(&|s| is_whole(s) && s.mapping != Mapping::AlignCorners),
        ResizeFilter::Linear if shape.len() == 4 => is_spatial || all(&|s| matches!(s.axis, 1 | 2)),
        ResizeFilter::Linear => shape.len() == 5 && is_spatial,
        ResizeFilter::Cubic(_) => shape.len() == 4 && is_spatial,
        ResizeFilter::Mean => false,
    };
    ty == Float32 && suits_filter && all(&|s| is_ratio(s) && s.mapping == how.stretches[0].mapping)
}

impl Exporter<'_> {
    pub(super) fn resample(&mut self, x: &Wire, shape: &[Dim], how: &Resampling) -> Wire {
        let mapping = how.stretches.first().and_then(|stretch| mapping_name(stretch.mapping));
        let Some(mapping) = mapping.filter(|_| is_resize(x.ty, shape, how)) else {
            let stretches = how.stretches.iter();
            return stretches.fold(x.clone(), |x, stretch| self.stretch(&x, shape, stretch, how));
        };
        let axes: Vec<_> = how.stretches.iter().map(|stretch| stretch.axis).collect();
        let mut attributes =
            vec![text("coordinate_transformation_mode", mapping), ints("axes", &axes)];
        attributes.extend(match how.filter {
            ResizeFilter::Nearest(Rounding::Down) => vec![text("nearest_mode", "floor")],
            ResizeFilter::Nearest(Rounding::Up) => vec![text("nearest_mode", "ceil")],
            ResizeFilter::Nearest(Rounding::HalfDown) => {
                vec![text("nearest_mode", "round_prefer_floor")]
            }
            ResizeFilter::Nearest(Rounding::HalfUp) => {
                vec![text("nearest_mode", "round_prefer_ceil")]
            }
            ResizeFilter::Cubic(a) => vec![
                text("mode", "cubic"),
                float("cubic_coeff_a", a.get()),
                int("antialias", how.antialias),
                int("exclude_outside", how.excludes_outside),
            ],
            _ => vec![
                text("mode", "linear"),
                int("antialias", how.antialias),
                int("exclude_outside", how.excludes_outside && how.antialias),
            ],
        });
        let (absent, sizes) =
            (Wire::new("", Float32), self.sizes(how.stretches.iter().map(|s| &s.length)));
        self.out.op_with("Resize", [x, &absent, &absent, &sizes], attributes)
    }

    /// Coordinates and weights are columns: a row for each position, with an entry for each tap.
    fn stretch(&mut self, x: &Wire, shape: &[Dim], stretch: &Stretch, how: &Resampling) -> Wire {
        let axis = stretch.axis;
        let [old, new] = [&shape[axis], &stretch.length].map(|length| self.scalar(length));
        let counter = self.iota(&stretch.length);
        let out = &mut self.out;
        let counter = out.reshape_to(&counter, &[-1, 1]);
        let [i, old, new] = [&counter, &old, &new].map(|number| out.cast(number, Float64));
        let at = out.coordinates(stretch, &i, &old, &new);
        let (pixels, weights) = match how.filter {
            ResizeFilter::Nearest(rounding) => {
                let (shift, name) = match rounding {
                    Rounding::Down => (0.0, "Floor"),
                    Rounding::Up => (0.0, "Ceil"),
                    Rounding::HalfDown => (-0.5, "Ceil"),
                    Rounding::HalfUp => (0.5, "Floor"),
                };
                let shifted = out.op_number("Add", &at, shift);
                (out.op(name, [&shifted]), None)
            }
            ResizeFilter::Mean => out.mean_taps(&i, &old, &new),
            _ => out.filter_taps(how, stretch, &at, &old, &new),
        };
        let last = out.op_number("Sub", &old, 1.0);
        let (taken, is_inside) = out.clip(&pixels, &last);
        let taken = out.cast(&taken, Int64);
        let mut y = out.op_with("Gather", [x, &taken], vec![int("axis", axis)]);
        let inner = out.vector(&Vec::from_iter(2..=(shape.len() - axis) as i64));
        let has_inner = axis + 1 < shape.len();
        let aligned = |out: &mut OnnxWriter, table: &Wire| {
            if has_inner { out.op("Unsqueeze", [table, &inner]) } else { table.clone() }
        };
        if let Some(mut weights) = weights {
            if how.excludes_outside {
                let counts = out.cast(&is_inside, Float64);
                weights = out.op("Mul", [&weights, &counts]);
            }
            let total = out.reduce(Reduction::Sum, &weights, &[1]);
            let weights = out.op("Div", [&weights, &total]);
            let weights = out.cast(&weights, x.ty);
            let weights = aligned(out, &weights);
            let mut terms = out.op("Mul", [&y, &weights]);
            if how.antialias || how.filter == ResizeFilter::Mean {
                // The taps that pad a short run must not bring their pixels' NaN.
                let is_padding = out.test("Equal", &weights, 0.0);
                terms = out.replace(&is_padding, 0.0, &terms);
            }
            y = out.reduce(Reduction::Sum, &terms, &[axis + 1]);
        }
        if let Mapping::Crop(..) = stretch.mapping {
            let (is_inside, fill) = (out.clip(&at, &last).1, out.number(how.fill.get(), Float64));
            let (is_inside, fill) = (aligned(out, &is_inside), out.cast(&fill, x.ty));
            y = out.select(&is_inside, &y, &fill);
        }
        let taps = out.vector(&[axis as i64 + 1]);
        out.op("Squeeze", [&y, &taps])
    }
}

impl OnnxWriter {
    /// The nearest numbers from 0 to `last`, and whether each is unchanged.
    fn clip(&mut self, x: &Wire, last: &Wire) -> (Wire, Wire) {
        let raised = self.op_number("Max", x, 0.0);
        let clipped = self.op("Min", [&raised, last]);
        let is_same = self.op("Equal", [&clipped, x]).typed(DataType::Bool);
        (clipped, is_same)
    }

    fn scaled(&mut self, x: &Wire, numerator: &Wire, denominator: &Wire) -> Wire {
        let product = self.op("Mul", [x, numerator]);
        self.op("Div", [&product, denominator])
    }

    fn coordinates(&mut self, stretch: &Stretch, i: &Wire, old: &Wire, whole: &Wire) -> Wire {
        let new =
            stretch.scale.map_or(whole.clone(), |scale| self.op_number("Mul", old, scale.get()));
        let is_lone = self.test("Equal", whole, 1.0);
        let (start, end, lone) = match stretch.mapping {
            Mapping::Asymmetric => return self.scaled(i, old, &new),
            Mapping::AlignCorners => (0.0, 1.0, 0.0),
            Mapping::Crop(start, end) => (start.get(), end.get(), start.get().midpoint(end.get())),
            half_pixel => {
                let mut centre = self.op_number("Add", i, 0.5);
                if half_pixel == Mapping::HalfPixelSymmetric {
                    let lost = self.op("Sub", [&new, whole]);
                    let margin = self.op_number("Mul", &lost, 0.5);
                    centre = self.op("Add", [&centre, &margin]);
                }
                let centre = self.scaled(&centre, old, &new);
                let at = self.op_number("Sub", &centre, 0.5);
                let zeroes_lone = half_pixel == Mapping::PytorchHalfPixel;
                return if zeroes_lone { self.replace(&is_lone, 0.0, &at) } else { at };
            }
        };
        let [last, steps] = [old, whole].map(|length| self.op_number("Sub", length, 1.0));
        let [first, span, lone] =
            [start, end - start, lone].map(|part| self.op_number("Mul", &last, part));
        let offset = self.scaled(i, &span, &steps);
        let at = self.op("Add", [&first, &offset]);
        self.select(&is_lone, &lone, &at)
    }

    /// Each of the numbers plus the whole ones from `start` up to `end`.
    fn runs(&mut self, numbers: &Wire, start: &Wire, end: &Wire) -> Wire {
        let one = self.number(1.0, Float64);
        let offsets = self.op("Range", [start, end, &one]);
        self.op("Add", [numbers, &offsets])
    }

    /// How many pixels an axis has for each of the result, which may be empty.
    fn shrinking(&mut self, old: &Wire, new: &Wire) -> Wire {
        let some = self.op_number("Max", new, 1.0);
        self.op("Div", [old, &some])
    }

    fn mean_taps(&mut self, i: &Wire, old: &Wire, new: &Wire) -> (Wire, Option<Wire>) {
        let next = self.op_number("Add", i, 1.0);
        let [start, end] = [i, &next].map(|edge| self.scaled(edge, old, new));
        let (first, width) = (self.op("Floor", [&start]), self.shrinking(old, new));
        let (zero, most) = (self.number(0.0, Float64), self.op_number("Add", &width, 1.0));
        let pixels = self.runs(&first, &zero, &most);
        let counts = self.op("Less", [&pixels, &end]).typed(DataType::Bool);
        (pixels, Some(self.cast(&counts, Float64)))
    }

    fn filter_taps(
        &mut self,
        how: &Resampling,
        stretch: &Stretch,
        at: &Wire,
        old: &Wire,
        new: &Wire,
    ) -> (Wire, Option<Wire>) {
        let widening = match stretch.scale {
            _ if !how.antialias => self.number(1.0, Float64),
            Some(scale) => self.number(1.0 / scale.get(), Float64),
            None => self.shrinking(old, new),
        };
        let (widening, pieces) = (self.op_number("Max", &widening, 1.0), how.filter.pieces());
        let reach = self.op_number("Mul", &widening, pieces.len() as f64);
        let (reach, below) = (self.op("Ceil", [&reach]), self.op("Floor", [at]));
        let (above, back) = (self.op_number("Add", &below, 1.0), self.op("Neg", [&reach]));
        let pixels = self.runs(&above, &back, &reach);
        let distance = self.op("Sub", [&pixels, at]);
        let distance = self.op("Abs", [&distance]);
        let distance = self.op("Div", [&distance, &widening]);
        let mut weights = self.number(0.0, Float64);
        for (ring, piece) in pieces.iter().enumerate().rev() {
            let mut curve = self.number(piece[0], Float64);
            for &coefficient in &piece[1..] {
                let raised = self.op("Mul", [&curve, &distance]);
                curve = self.op_number("Add", &raised, coefficient);
            }
            let is_within = self.test("Less", &distance, ring as f64 + 1.0);
            weights = self.select(&is_within, &curve, &weights);
        }
        (pixels, Some(weights))
    }
}
