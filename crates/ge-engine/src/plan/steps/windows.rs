//! Convolutions, their transposes, their filters' gradients and pools, all channels last.

use bytemuck::cast_slice_mut;
use ge_ir::{DataType, Result};
use ge_kernels::conv::{self, Channels, Filter, Pooling, Slide, Taps, TransposedFilter, Weights};
use ge_kernels::gemm::{self, Epilogue, Matrix, Rhs};
use ge_kernels::{ElementType, Half};
use ge_prim::{Dim, Prim, Reduction, Sizes, Value, ValueId, Window};
use smallvec::SmallVec;

use super::map::element;
use super::tail::{Reads, Tail};
use super::weights::prepared;
use crate::plan::analysis::Analysis;
use crate::plan::frame::{BoundView, Frame};
use crate::plan::schedule::Scheduler;
use crate::plan::view::{View, row_major};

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
    (0..kernel.len()).map(slide).chain(kernel.is_empty().then_some(Slide::UNIT)).collect()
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

/// The value with its channels last.
pub fn images(s: &mut Scheduler, value: ValueId) -> Result<View> {
    let view = s.view(value)?;
    let order = channels_last(view.rank());
    s.dense_in(view, &order)
}

/// Adds the step of the primitive `id` and its tail.
pub fn step(s: &mut Scheduler, id: ValueId, tail: &Tail) -> Result<View> {
    let value = &s.graph.program[id];
    let order = channels_last(value.shape().len());
    let x = images(s, value.operands[0])?;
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
    if data_type != DataType::Float32 {
        let inputs = vec![x, by_taps(s, w)?];
        return Ok(s.step_in(&order, name, inputs, &value.ty, move |frame, result| {
            let (x, w, kernel) = (frame.input(0), frame.input(1), conv.kernel(frame.sizes));
            let (axes, weights) = (conv.axes(frame), conv.stored(w.values(), &w, &kernel));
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
    let constant = prepared(s, w, conv.form(), |values, shape, half| {
        let (kernel, taps) = (conv.kernel(&Sizes::default()), shape[2..].iter().product());
        conv.prepare(&conv.weights(values, shape, [shape[1] * taps, taps, 1], &kernel), half)
    })?;
    let reads = match constant {
        Some(_) => Reads { inputs: vec![x], held: vec![w] },
        None => Reads { inputs: vec![x, by_taps(s, w)?], held: Vec::new() },
    };
    let source = reads.inputs.get(1).map(|weights| s.source(weights));
    tail.step(s, name, reads, (&value.ty, &order), move |frame, epilogue, result| {
        let lasting = source.and_then(|source| {
            let prepare = || conv.with_stored(frame, |weights| conv.prepare(&weights, None));
            frame.lasting(1, source, (conv.form(), conv.kernel(frame.sizes)), prepare)
        });
        conv.run(frame, constant.as_deref().or(lasting.as_deref()), epilogue, result);
    })
}

/// A filter with all its taps on one axis. The usual layouts need no copy for that.
fn by_taps(s: &mut Scheduler, filter: ValueId) -> Result<View> {
    let view = s.forward(filter)?;
    let shape = [view.shape[0].clone(), view.shape[1].clone(), view.shape[2..].iter().product()];
    s.reshape(view, &shape)
}

pub struct Convolution {
    pub window: Window,
    pub kernel: Vec<Dim>,
    pub groups: usize,
    pub transposed: bool,
}

enum Prepared {
    Plain(Filter),
    Transposed(TransposedFilter),
}

impl Convolution {
    fn kernel(&self, sizes: &Sizes) -> SmallVec<[usize; 3]> {
        self.kernel.iter().map(|side| side.length(sizes)).collect()
    }

    pub fn axes(&self, frame: &Frame) -> SmallVec<[Slide; 3]> {
        let (x, y) = (frame.input(0).shape, frame.result().shape);
        let (input, output) = if self.transposed { (y, x) } else { (x, y) };
        slides(&self.window, &self.kernel(frame.sizes), input, output, frame.sizes)
    }

    pub fn weights<'a, T>(
        &self,
        values: &'a [T],
        shape: &[usize],
        strides: [usize; 3],
        kernel: &'a [usize],
    ) -> Weights<'a, T> {
        let (first, second) = (shape[0], shape[1] * self.groups);
        let (outputs, inputs) = if self.transposed { (second, first) } else { (first, second) };
        let kernel = if kernel.is_empty() { &[1] } else { kernel };
        Weights { values, outputs, inputs, groups: self.groups, kernel, strides, picks: None }
    }

    fn stored<'a, T>(
        &self,
        values: &'a [T],
        layout: &BoundView,
        kernel: &'a [usize],
    ) -> Weights<'a, T> {
        self.weights(values, layout.shape, [0, 1, 2].map(|axis| layout.stride(axis)), kernel)
    }

    /// Calls `work` with the step's second input.
    fn with_stored<R>(&self, frame: &Frame, work: impl FnOnce(Weights) -> R) -> R {
        let (w, kernel) = (frame.input(1), self.kernel(frame.sizes));
        work(self.stored(w.values(), &w, &kernel))
    }

    /// All that [`prepare`](Self::prepare) depends on, besides the weights.
    fn form(&self) -> (usize, Option<[&[usize]; 2]>) {
        let steps = [&self.window.strides, &self.window.dilations];
        let steps = steps.map(|steps| if steps.is_empty() { &[1][..] } else { steps });
        (self.groups, self.transposed.then_some(steps))
    }

    fn prepare(&self, weights: &Weights, half: Option<Half>) -> Prepared {
        match self.form().1 {
            None => Prepared::Plain(Filter::new(weights, half)),
            Some([strides, dilations]) => {
                Prepared::Transposed(TransposedFilter::new(weights, strides, dilations, half))
            }
        }
    }

    fn run(
        &self,
        frame: &Frame,
        prepared: Option<&Prepared>,
        epilogue: &Epilogue,
        result: &mut [f32],
    ) {
        let (x, axes) = (frame.input(0), self.axes(frame));
        let (x, images, channels) = (x.values(), x.shape[0], frame.result().shape[1]);
        match prepared {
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
            None => self.with_stored(frame, |weights| match self.transposed {
                false => conv::convolve(x, images, &axes, Taps::Stored(weights), epilogue, result),
                true => conv::convolve_transposed(
                    x,
                    images,
                    &axes,
                    Taps::Stored(weights),
                    epilogue,
                    result,
                ),
            }),
        }
    }
}

/// The result is row-major, as the filter that it will be added to usually is.
pub fn filter_gradient(
    s: &mut Scheduler,
    value: &Value,
    window: Window,
    groups: usize,
) -> Result<View> {
    const NAME: &str = "conv filter gradient";
    let (rank, data_type) = (value.shape().len(), value.data_type());
    let inputs = value.operands.iter().map(|&image| images(s, image));
    let inputs = inputs.collect::<Result<_>>()?;
    let geometry = move |frame: &Frame| {
        let (x, y) = (frame.input(0).shape, frame.input(1).shape);
        let axes = slides(&window, &frame.result().shape[2..], x, y, frame.sizes);
        (x[0], axes, Channels { inputs: x[1], outputs: y[1], groups })
    };
    if data_type != DataType::Float32 {
        return Ok(s.step(NAME, inputs, &value.ty, move |frame, result| {
            let (images, axes, channels) = geometry(frame);
            let bytes = [0, 1].map(|number| frame.input(number).values());
            conv::filter_gradient_typed(element(data_type), bytes, images, &axes, channels, result);
            Ok(())
        }));
    }
    let reads = Reads { inputs, held: Vec::new() };
    Tail::default().step(s, NAME, reads, (&value.ty, &row_major(rank)), move |frame, _, result| {
        let (images, axes, channels) = geometry(frame);
        let [x, gradient] = [0, 1].map(|number| frame.input(number).values());
        conv::filter_gradient(x, gradient, images, &axes, channels, result);
    })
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
    if stored != ElementType::F32 {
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
