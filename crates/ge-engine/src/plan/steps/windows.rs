//! Convolutions, their transposes and pools, all channels last.

use std::sync::Arc;

use bytemuck::cast_slice_mut;
use ge_ir::{DataType, Result};
use ge_kernels::Element;
use ge_kernels::conv::{self, Filter, Pooling, Slide, Taps, TransposedFilter, Weights};
use ge_kernels::gemm::{self, Epilogue, Matrix, Rhs, Unaligned};
use ge_prim::{Dim, Prim, Reduction, Sizes, Value, ValueId, Window};
use smallvec::SmallVec;

use super::map::element;
use super::tail::{Reads, Tail, sums_in_f32, widened};
use super::weights::{prepared, with_floats};
use crate::plan::analysis::Analysis;
use crate::plan::frame::Frame;
use crate::plan::schedule::Scheduler;
use crate::plan::view::View;

/// The order in memory of the axes of `[n, c, ..]`.
pub fn channels_last(rank: usize) -> Vec<usize> {
    [0].into_iter().chain(2..rank).chain([1]).collect()
}

/// How a window moves between images of those shapes. Images without axes get one of length 1.
pub fn slides(
    window: &Window,
    kernel: &[usize],
    input: &[usize],
    output: &[usize],
    sizes: &Sizes,
) -> SmallVec<[Slide; 3]> {
    let slide = |axis: usize| Slide {
        input: input[axis + 2],
        output: output[axis + 2],
        kernel: kernel[axis],
        stride: window.strides[axis],
        dilation: window.dilations[axis],
        pad: window.pads[axis][0].eval(sizes) as isize,
    };
    let unit = Slide { input: 1, output: 1, kernel: 1, stride: 1, dilation: 1, pad: 0 };
    (0..kernel.len()).map(slide).chain(kernel.is_empty().then_some(unit)).collect()
}

/// Whether the value is one of these primitives, with a kernel that has an epilogue.
pub fn takes_tail(value: &Value) -> bool {
    matches!(
        value.prim,
        Prim::Conv { .. }
            | Prim::ConvTranspose { .. }
            | Prim::Pool { reduction: Reduction::Max | Reduction::Sum, .. }
    )
}

pub fn name(graph: &Analysis, id: ValueId) -> &'static str {
    let each_alone = |groups: usize| {
        let channels = [graph[id].operands[0], id].map(|image| &graph.shape(image)[1]);
        groups > 1 && channels == [&Dim::from(groups); 2]
    };
    match graph[id].prim {
        Prim::Conv { groups, .. } if each_alone(groups) => "depthwise conv",
        Prim::Conv { .. } => "conv",
        Prim::Pool { reduction: Reduction::Max, .. } => "max pool",
        Prim::Pool { reduction: Reduction::Min, .. } => "min pool",
        Prim::Pool { reduction: Reduction::Sum, .. } => "sum pool",
        Prim::Pool { reduction: Reduction::Prod, .. } => "product pool",
        _ => "conv transpose",
    }
}

/// Adds the step of the primitive `id` and its tail.
pub fn step(s: &mut Scheduler, id: ValueId, tail: &Tail) -> Result<View> {
    let value = &s.graph.program[id];
    let order = channels_last(value.shape().len());
    let x = widened(s, value.operands[0], &order)?;
    let (window, groups, transposed) = match value.prim.clone() {
        Prim::Conv { window, groups } => (window, groups, false),
        Prim::ConvTranspose { window, groups } => (window, groups, true),
        Prim::Pool { reduction, kernel, window } => {
            return pool(s, id, x, (reduction, kernel, window), tail);
        }
        _ => unreachable!("{} has no windows", value.prim.name()),
    };
    let (name, w) = (name(s.graph, id), value.operands[1]);
    let kernel = s.graph.shape(w)[2..].to_vec();
    let (conv, data_type) = (Convolution { window, kernel, groups, transposed }, value.data_type());
    if !sums_in_f32(data_type) {
        let inputs = vec![x, s.dense(w)?];
        return Ok(s.step_in(&order, name, inputs, &value.ty, move |frame, result| {
            let (x, w, axes) = (frame.input(0), frame.input(1), conv.axes(frame));
            let weights = conv.weights(w.values(), w.shape);
            conv::convolve_typed(
                element(data_type),
                x.values(),
                x.shape[0],
                &axes,
                &weights,
                transposed,
                result,
            );
            Ok(())
        }));
    }
    let constant = prepared(s, w, conv.form(), |values, shape| conv.prepare(values, shape))?;
    let reads = match constant {
        Some(_) => Reads { inputs: vec![x], held: vec![w] },
        None => Reads { inputs: vec![x, s.dense(w)?], held: Vec::new() },
    };
    tail.step(s, name, reads, (&value.ty, &order), move |frame, epilogue, result| {
        conv.run(frame, constant.as_ref(), data_type, epilogue, result);
    })
}

struct Convolution {
    window: Window,
    kernel: Vec<Dim>,
    groups: usize,
    transposed: bool,
}

enum Prepared {
    Plain(Filter),
    Transposed(TransposedFilter),
}

impl Convolution {
    fn axes(&self, frame: &Frame) -> SmallVec<[Slide; 3]> {
        let kernel: SmallVec<[_; 3]> =
            self.kernel.iter().map(|side| side.length(frame.sizes)).collect();
        let (x, y) = (frame.input(0).shape, frame.result().shape);
        let (input, output) = if self.transposed { (y, x) } else { (x, y) };
        slides(&self.window, &kernel, input, output, frame.sizes)
    }

    fn weights<'a, T>(&self, values: &'a [T], shape: &'a [usize]) -> Weights<'a, T> {
        let (first, second) = (shape[0], shape[1] * self.groups);
        let (outputs, inputs) = if self.transposed { (second, first) } else { (first, second) };
        let kernel = if shape.len() > 2 { &shape[2..] } else { &[1] };
        Weights { values, outputs, inputs, groups: self.groups, kernel }
    }

    /// All that [`prepare`](Self::prepare) depends on, besides the weights.
    fn form(&self) -> (usize, Option<[&[usize]; 2]>) {
        let steps = [&self.window.strides, &self.window.dilations];
        let steps = steps.map(|steps| if steps.is_empty() { &[1][..] } else { steps });
        (self.groups, self.transposed.then_some(steps))
    }

    fn prepare(&self, values: &[Unaligned], shape: &[usize]) -> Prepared {
        let weights = self.weights(values, shape);
        match self.form().1 {
            None => Prepared::Plain(Filter::new(&weights)),
            Some([strides, dilations]) => {
                Prepared::Transposed(TransposedFilter::new(&weights, strides, dilations))
            }
        }
    }

    fn run(
        &self,
        frame: &Frame,
        constant: Option<&Arc<Prepared>>,
        stored: DataType,
        epilogue: &Epilogue,
        result: &mut [f32],
    ) {
        let (x, axes) = (frame.input(0), self.axes(frame));
        let (x, images, channels) = (x.values(), x.shape[0], frame.result().shape[1]);
        match constant.map(Arc::as_ref) {
            Some(Prepared::Plain(filter)) => {
                conv::convolve(x, images, &axes, Taps::Prepared(filter), epilogue, result)
            }
            Some(Prepared::Transposed(filter)) => {
                conv::convolve_transposed(
                    x,
                    images,
                    &axes,
                    Taps::Prepared(filter),
                    epilogue,
                    result,
                );
            }
            None if x.is_empty() => {
                // Each sum is of nothing, but the epilogue still applies.
                let (a, b) =
                    (Matrix::new(&[], result.len() / channels, 0), Matrix::new(&[], 0, channels));
                gemm::matmul(a, Rhs::Plain(b), epilogue, result, channels);
            }
            None => with_floats(stored, frame.input(1).values(), |values| {
                let weights = self.weights(values, frame.input(1).shape);
                match self.transposed {
                    false => {
                        conv::convolve(x, images, &axes, Taps::Stored(weights), epilogue, result)
                    }
                    true => conv::convolve_transposed(
                        x,
                        images,
                        &axes,
                        Taps::Stored(weights),
                        epilogue,
                        result,
                    ),
                }
            }),
        }
    }
}

fn pool(
    s: &mut Scheduler,
    id: ValueId,
    x: View,
    (reduction, kernel, window): (Reduction, Vec<usize>, Window),
    tail: &Tail,
) -> Result<View> {
    let (value, name, order) = (&s.graph.program[id], name(s.graph, id), channels_last(x.rank()));
    let pooling = match reduction {
        Reduction::Max => Pooling::Max,
        Reduction::Min => Pooling::Min,
        Reduction::Sum => Pooling::Sum,
        Reduction::Prod => Pooling::Product,
    };
    let axes = move |frame: &Frame| {
        slides(&window, &kernel, frame.input(0).shape, frame.result().shape, frame.sizes)
    };
    let stored = element(x.data_type);
    if stored != Element::F32 {
        return Ok(s.step_in(&order, name, vec![x], &value.ty, move |frame, result| {
            let x = frame.input(0);
            conv::pool_typed(
                stored,
                x.values(),
                x.shape[0],
                &axes(frame),
                x.shape[1],
                pooling,
                result,
            );
            Ok(())
        }));
    }
    let (reads, tuned) = (Reads { inputs: vec![x], held: Vec::new() }, takes_tail(value));
    tail.step(s, name, reads, (&value.ty, &order), move |frame, epilogue, result| {
        let (x, axes) = (frame.input(0), axes(frame));
        let (images, channels) = (x.shape[0], x.shape[1]);
        match tuned {
            true => conv::pool(x.values(), images, &axes, channels, pooling, epilogue, result),
            false => conv::pool_typed(
                stored,
                x.values(),
                images,
                &axes,
                channels,
                pooling,
                cast_slice_mut(result),
            ),
        }
    })
}
