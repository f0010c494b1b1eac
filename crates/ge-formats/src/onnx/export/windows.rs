//! Convolution and pooling. ONNX has them for floats; other types gather each window by slices.

use ge_ir::{DataType, Result};
use ge_prim::{Dim, Reduction, Value, Window};

use super::builder::{Wire, int, ints, working_type};
use super::{Exporter, refusal};
use crate::onnx::proto::AttributeProto;

const MOST_TAPS: usize = 1 << 12;

/// Runtimes offer ONNX's own operators for these alone.
fn is_native(ty: DataType, window: &Window) -> bool {
    ty.is_float() && ty != DataType::Float64 && (1..=3).contains(&window.strides.len())
}

/// The pads in ONNX's order, if they are plain numbers.
fn fixed_pads(window: &Window) -> Option<Vec<usize>> {
    let side =
        |side: usize| window.pads.iter().map(move |pad| usize::try_from(pad[side].fixed()?).ok());
    side(0).chain(side(1)).collect()
}

fn attributes(
    window: &Window,
    pads: Option<Vec<usize>>,
    own: AttributeProto,
) -> Vec<AttributeProto> {
    let mut all = vec![ints("strides", &window.strides), ints("dilations", &window.dilations), own];
    all.extend(pads.map(|pads| ints("pads", &pads)));
    all
}

fn filter_shape(filter: &Value) -> Result<Vec<usize>> {
    let message = || format!("a {} filter needs a fixed shape", filter.data_type());
    filter.ty.fixed_shape().ok_or_else(|| refusal(message()))
}

impl Exporter<'_> {
    fn pad_window(&mut self, x: &Wire, fill: f64, pads: &[[Dim; 2]]) -> Wire {
        let fill = self.out.number(fill, x.ty);
        self.pad(x, &fill, 2, pads)
    }

    pub(super) fn conv(
        &mut self,
        x: &Wire,
        w: &Wire,
        filter: &Value,
        window: &Window,
        groups: usize,
    ) -> Result<Wire> {
        let (mut x, w, pads) = (self.out.widen(x), self.out.widen(w), fixed_pads(window));
        if !is_native(x.ty, window) {
            return self.conv_by_matmul(&x, &w, &filter_shape(filter)?, window, groups);
        }
        if pads.is_none() {
            x = self.pad_window(&x, 0.0, &window.pads);
        }
        Ok(self.out.op_with("Conv", [&x, &w], attributes(window, pads, int("group", groups))))
    }

    pub(super) fn conv_transpose(
        &mut self,
        x: &Wire,
        w: &Wire,
        filter: &Value,
        window: &Window,
        groups: usize,
    ) -> Result<Wire> {
        let (x, w) = (self.out.widen(x), self.out.widen(w));
        let pads = fixed_pads(window).filter(|_| is_native(x.ty, window));
        let crop =
            window.pads.iter().filter(|_| pads.is_none()).map(|[before, after]| [-before, -after]);
        let crop: Vec<_> = crop.collect();
        let whole = match is_native(x.ty, window) {
            true => self.out.op_with(
                "ConvTranspose",
                [&x, &w],
                attributes(window, pads, int("group", groups)),
            ),
            false => self.spread_and_convolve(x, &w, &filter_shape(filter)?, window, groups)?,
        };
        Ok(self.pad_window(&whole, 0.0, &crop))
    }

    /// The uncropped transposed convolution: a plain one, of the input with zeros between its
    /// elements and the filter turned around.
    fn spread_and_convolve(
        &mut self,
        mut x: Wire,
        w: &Wire,
        shape: &[usize],
        window: &Window,
        groups: usize,
    ) -> Result<Wire> {
        let (rank, kernel, mut pads) = (shape.len(), &shape[2..], Vec::new());
        for (axis, (&stride, dilation)) in (2..).zip(window.strides.iter().zip(&window.dilations)) {
            let (lengths, place) =
                (self.out.lengths(&x, 0, rank), self.out.vector(&[axis as i64 + 1]));
            let (column, zero) =
                (self.out.op("Unsqueeze", [&x, &place]), self.out.number(0.0, x.ty));
            let mut gaps = vec![[Dim::ZERO; 2]; rank - axis];
            gaps[0][1] = (stride - 1).into();
            let spread = self.pad(&column, &zero, axis + 1, &gaps);
            let factors: Vec<_> =
                (0..rank).map(|i| if i == axis { stride as i64 } else { 1 }).collect();
            let factors = self.out.vector(&factors);
            let longer = self.out.op("Mul", [&lengths, &factors]);
            x = self.out.reshape(&spread, &longer);
            let reach = Dim::from(shape[axis] - 1) * *dilation;
            pads.push([reach.clone(), reach + 1 - stride]);
        }
        let turned = self.out.reverse(w, &Vec::from_iter(2..rank as i64));
        let parts = [groups, shape[0] / groups, shape[1], kernel.iter().product()];
        let grouped = self.out.reshape_to(&turned, &parts.map(|length| length as i64));
        let swapped = self.out.op_with("Transpose", [&grouped], vec![ints("perm", &[0, 2, 1, 3])]);
        let shape = [&[groups * parts[2], parts[1]], kernel].concat();
        let window =
            Window { strides: vec![1; rank - 2], dilations: window.dilations.clone(), pads };
        self.conv_by_matmul(&x, &swapped, &shape, &window, groups)
    }

    fn conv_by_matmul(
        &mut self,
        x: &Wire,
        w: &Wire,
        shape: &[usize],
        window: &Window,
        groups: usize,
    ) -> Result<Wire> {
        let rank = shape.len();
        let taps = self.taps(x, 0.0, &shape[2..], window)?;
        let (batch, spatial) =
            (self.out.lengths(&taps, 0, 1), self.out.lengths(&taps, 3, rank + 1));
        let depth = shape[1..].iter().product::<usize>() as i64;
        let (middle, places) =
            (self.out.vector(&[groups as i64, depth]), self.out.op("ReduceProd", [&spatial]));
        let as_matrices = self.out.concat(&[batch.clone(), middle, places], 0);
        let columns = self.out.reshape(&taps, &as_matrices);
        let rows = self.out.reshape_to(w, &[groups as i64, (shape[0] / groups) as i64, depth]);
        let (product, channels) =
            (self.out.matmul(&rows, &columns), self.out.vector(&[shape[0] as i64]));
        let as_images = self.out.concat(&[batch, channels, spatial], 0);
        Ok(self.out.reshape(&product, &as_images))
    }

    /// For each group, the product of the gradient with the windows, over all images at once.
    pub(super) fn conv_filter(
        &mut self,
        [x, gradient]: [&Wire; 2],
        [of_gradient, of_filter]: [&[Dim]; 2],
        kernel: &[Dim],
        window: &Window,
        groups: usize,
    ) -> Result<Wire> {
        let kernel: Option<Vec<_>> = kernel.iter().map(|k| Some(k.fixed()? as usize)).collect();
        let kernel = kernel.ok_or_else(|| refusal("a filter's gradient needs a fixed kernel"))?;
        let (x, gradient) = (self.out.widen(x), self.out.widen(gradient));
        let taps = self.taps(&x, 0.0, &kernel, window)?;
        let places = &of_gradient[0] * of_gradient[2..].iter().product::<Dim>();
        let [all, depth, count] = [&of_filter[0], &of_filter[1..].iter().product(), &places]
            .map(|size| self.sizes(std::slice::from_ref(size)));
        let groups = self.out.vector(&[groups as i64]);
        let outputs = self.out.op("Div", [&all, &groups]);
        let mut matrices = |x: &Wire, batch_after: usize, rank: usize, rows: Wire| {
            let order = Vec::from_iter((1..=batch_after).chain([0]).chain(batch_after + 1..rank));
            let moved = self.out.op_with("Transpose", [x], vec![ints("perm", &order)]);
            let shape = self.out.concat(&[groups.clone(), rows, count.clone()], 0);
            self.out.reshape(&moved, &shape)
        };
        let left = matrices(&gradient, 1, of_filter.len(), outputs);
        let windows = matrices(&taps, 2, of_filter.len() + 1, depth);
        let right = self.out.op_with("Transpose", [&windows], vec![ints("perm", &[0, 2, 1])]);
        let (product, shape) = (self.out.matmul(&left, &right), self.sizes(of_filter));
        Ok(self.out.reshape(&product, &shape))
    }

    pub(super) fn pool(
        &mut self,
        reduction: Reduction,
        x: &Wire,
        kernel: &[usize],
        window: &Window,
    ) -> Result<Wire> {
        if !is_native(x.ty, window) || matches!(reduction, Reduction::Prod | Reduction::Min) {
            let taps = self.taps(x, reduction.identity(), kernel, window)?;
            let (reduced, axis) = (self.out.reduce(reduction, &taps, &[2]), self.out.vector(&[2]));
            return Ok(self.out.op("Squeeze", [&reduced, &axis]));
        }
        let is_narrow =
            |pads: &Vec<usize>| pads.iter().zip(kernel.iter().cycle()).all(|(pad, k)| pad < k);
        let is_dense = window.dilations.iter().all(|&dilation| dilation == 1);
        let pads = fixed_pads(window).filter(|pads| is_dense && is_narrow(pads));
        let mut x = self.out.cast(x, working_type(x.ty));
        if pads.is_none() {
            x = self.pad_window(&x, reduction.identity(), &window.pads);
        }
        let mut attributes = attributes(window, pads, ints("kernel_shape", kernel));
        if reduction == Reduction::Max {
            return Ok(self.out.op_with("MaxPool", [&x], attributes));
        }
        attributes.push(int("count_include_pad", 1));
        let mean = self.out.op_with("AveragePool", [&x], attributes);
        Ok(self.out.op_number("Mul", &mean, kernel.iter().product::<usize>() as f64))
    }

    /// `[n, c, taps, ..]`: for each place in the kernel, the element that it meets in each window.
    fn taps(&mut self, x: &Wire, fill: f64, kernel: &[usize], window: &Window) -> Result<Wire> {
        let count = kernel.iter().try_fold(1usize, |count, &length| count.checked_mul(length));
        let Some(count @ ..=MOST_TAPS) = count else {
            return Err(refusal(format!(
                "a window over {} has more than {MOST_TAPS} elements",
                x.ty
            )));
        };
        let (padded, axis) = (self.pad_window(x, fill, &window.pads), self.out.vector(&[2]));
        let padded = self.out.op("Unsqueeze", [&padded, &axis]);
        let axes = self.out.vector(&Vec::from_iter(3..3 + kernel.len() as i64));
        let steps =
            self.out.vector(&Vec::from_iter(window.strides.iter().map(|&stride| stride as i64)));
        let slice = |mut tap: usize| {
            let (mut starts, mut ends) = (vec![0; kernel.len()], vec![i64::MAX; kernel.len()]);
            for (axis, (&length, &dilation)) in
                kernel.iter().zip(&window.dilations).enumerate().rev()
            {
                starts[axis] = (tap % length * dilation) as i64;
                if let behind @ 1.. = (length - 1 - tap % length) * dilation {
                    ends[axis] = -(behind as i64);
                }
                tap /= length;
            }
            let (starts, ends) = (self.out.vector(&starts), self.out.vector(&ends));
            self.out.op("Slice", [&padded, &starts, &ends, &axes, &steps])
        };
        let slices: Vec<_> = (0..count).map(slice).collect();
        Ok(self.out.concat(&slices, 2))
    }
}
