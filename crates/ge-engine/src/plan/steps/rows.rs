//! Softmax and the norms, over any axes and in the layout that their operand has.

use std::ops::Range;

use bytemuck::cast_slice_mut;
use ge_ir::{DataType, Result};
use ge_kernels::gemm::Activation;
use ge_kernels::rows::{self, Affine, Lines, Normalizer};
use ge_prim::{Composite, Dim, NormGradient, Prim, Span, Type, ValueId};

use super::map::element;
use crate::plan::patterns::activation_suffix;
use crate::plan::schedule::Scheduler;
use crate::plan::view::{View, row_major};

/// A line of a norm may be made of runs that are up to this long.
const MOST_MEMBERS: i64 = 256;

/// Which of the axes, in the order of memory, make up each part of the kernels' [`Lines`].
struct Parts([Range<usize>; 3]);

impl Parts {
    fn of(shape: &[Dim], order: &[usize], axes: &[usize]) -> Option<Self> {
        let mut end = 0;
        let [_, parts @ ..] = [false, true, false, true].map(|is_line| {
            let (start, rest) = (end, order[end..].iter());
            end += rest
                .take_while(|&axis| shape[*axis].is_one() || axes.contains(axis) == is_line)
                .count();
            start..end
        });
        (end == order.len()).then_some(Self(parts))
    }

    fn lines(&self, shape: &[usize]) -> Lines {
        let [length, groups, members] = self.0.clone().map(|axes| shape[axes].iter().product());
        Lines { length, groups, members }
    }
}

/// `x` as a kernel can go along `axes` of it, the order of its axes in memory, and its parts.
fn lined(
    s: &mut Scheduler,
    x: ValueId,
    axes: &[usize],
    most_members: i64,
) -> Result<(View, Vec<usize>, Parts)> {
    let view = s.view(x)?;
    let mut order = view.order();
    let suits = |Parts([_, groups, members]): &Parts| {
        let members: Dim = order[members.clone()].iter().map(|&axis| &view.shape[axis]).product();
        groups.is_empty()
            || view.data_type == DataType::Float32
                && members.fixed().is_some_and(|n| n <= most_members)
    };
    let parts = Parts::of(&view.shape, &order, axes).filter(suits).unwrap_or_else(|| {
        order.sort_by_key(|axis| axes.contains(axis));
        let rank = order.len();
        Parts([rank - axes.len()..rank, rank..rank, rank..rank])
    });
    Ok((s.dense_in(view, &order)?.transpose(&order), order, parts))
}

pub fn softmax(s: &mut Scheduler, id: ValueId, axes: &[usize], log: bool) -> Result<View> {
    let value = &s.graph.program[id];
    let (x, order, parts) = lined(s, value.operands[0], axes, 1)?;
    let (name, element) = (if log { "log softmax" } else { "softmax" }, element(x.data_type));
    Ok(s.step_in(&order, name, vec![x], &value.ty, move |frame, result| {
        let x = frame.input(0);
        rows::softmax(element, x.values(), parts.lines(x.shape), log, result);
        Ok(())
    }))
}

pub fn norm(s: &mut Scheduler, id: ValueId, activation: Activation) -> Result<View> {
    let value = &s.graph.program[id];
    let Prim::Composite(Composite::Norm(norm)) = value.prim.clone() else {
        unreachable!("{id:?} is not a norm")
    };
    let (x, order, parts) = lined(s, value.operands[0], &norm.axes, MOST_MEMBERS)?;
    let element = element(x.data_type);
    let (parameters, end) = affine(s, &value.operands[1..], value.shape(), &order)?;
    let mut types = vec![value.ty.clone()];
    if s.graph.has_further_readers(id) {
        let mut shape = value.shape().to_vec();
        norm.axes.iter().for_each(|&axis| shape[axis] = Dim::ONE);
        types.resize(4, Type::new(DataType::Float32, shape));
    }
    let name = if norm.centred { "layer norm" } else { "rms norm" };
    let name = format!("{name}{}", activation_suffix(activation));
    let inputs = [vec![x], parameters].concat();
    let results: Vec<_> = types.into_iter().map(|ty| (ty, order.clone())).collect();
    Ok(s.step_with_results(id, name, inputs, &results, move |frame, results| {
        let (x, gain) = (frame.input(0), norm.has_gain.then_some(1));
        let bias = norm.has_bias.then_some(1 + usize::from(norm.has_gain));
        let repeat = x.shape[end..].iter().product();
        let affine = Affine { gain: frame.values(gain), bias: frame.values(bias), repeat };
        let epsilon = norm.epsilon.get() as f32;
        let (y, further) = results.split_first_mut().expect("there is a result");
        let statistics = <&mut [_; 3]>::try_from(further).ok();
        let statistics = statistics.map(|all| all.each_mut().map(floats));
        let normalizer = Normalizer { centred: norm.centred, epsilon, affine, activation };
        normalizer.run(element, x.values(), parts.lines(x.shape), y, statistics);
        Ok(())
    }))
}

pub fn norm_gradient(s: &mut Scheduler, id: ValueId, kind: &NormGradient) -> Result<View> {
    let (value, &NormGradient { centred, by_line, .. }) = (&s.graph.program[id], kind);
    // A gain that varies along a line needs the lines as rows.
    let most_members = if by_line { MOST_MEMBERS } else { 0 };
    let (_, order, parts) = lined(s, value.operands[1], &kind.axes, most_members)?;
    let mut inputs = Vec::new();
    for &operand in &value.operands {
        let view = s.view(operand)?;
        inputs.push(s.dense_in(view, &order)?.transpose(&order));
    }
    let of_gain = &s.graph[value.operands[2]].ty;
    let results = [&value.ty, of_gain, of_gain].map(|ty| (ty.clone(), order.clone()));
    Ok(s.step_with_results(id, "norm gradient", inputs, &results, move |frame, results| {
        let [gradient, x, gain, rstd] = [0, 1, 2, 3].map(|number| frame.input(number).values());
        let mean = frame.values(centred.then_some(4));
        let results = <&mut [_; 3]>::try_from(results).expect("there are three results");
        let kernel = rows::NormGradient { gradient, x, mean, rstd, gain, by_line };
        kernel.run(parts.lines(frame.input(1).shape), results.each_mut().map(floats));
        Ok(())
    }))
}

/// Of the gradient of a softmax's result, and that result.
pub fn softmax_gradient(
    s: &mut Scheduler,
    name: String,
    root: ValueId,
    [gradient, y]: [ValueId; 2],
    log: bool,
) -> Result<View> {
    let inputs = vec![s.dense(gradient)?, s.dense(y)?];
    Ok(s.step(name, inputs, &s.graph.program[root].ty, move |frame, result| {
        let (gradient, y) = (frame.input(0), frame.input(1));
        let cols = y.shape[y.shape.len() - 1];
        rows::softmax_gradient(gradient.values(), y.values(), cols, log, cast_slice_mut(result));
        Ok(())
    }))
}

fn floats<'a>(bytes: &'a mut &mut [u8]) -> &'a mut [f32] {
    if bytes.is_empty() { &mut [] } else { cast_slice_mut(bytes) }
}

/// The gain and the bias, each with a value for every position on one run of the axes in `order`,
/// and where that run ends.
fn affine(
    s: &mut Scheduler,
    parameters: &[ValueId],
    shape: &[Dim],
    order: &[usize],
) -> Result<(Vec<View>, usize)> {
    let views = parameters.iter().map(|&x| Ok(s.view(x)?.broadcast(shape).transpose(order)));
    let views: Vec<View> = views.collect::<Result<_>>()?;
    let varies = |&axis: &usize| views.iter().any(|view| view.strides[axis] != Dim::ZERO);
    let start = (0..order.len()).find(varies).unwrap_or(0);
    let end = (0..order.len()).rfind(varies).map_or(0, |last| last + 1);
    let span = |axis: usize| match (start..end).contains(&axis) {
        true => Span::new(0, &shape[order[axis]]),
        false => Span::new(0, 1),
    };
    let spans: Vec<Span> = (0..order.len()).map(span).collect();
    let dense = views.iter().map(|view| s.dense_in(view.slice(&spans), &row_major(order.len())));
    Ok((dense.collect::<Result<_>>()?, end))
}
