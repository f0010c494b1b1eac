//! Attention, without the scores ever reaching memory.

use bytemuck::cast_slice_mut;
use ge_ir::Result;
use ge_kernels::attention::{self as kernel, Head, Visible};
use ge_kernels::gemm::{Axis, Matrix};
use ge_prim::{Attention, ValueId};
use smallvec::SmallVec;

use crate::plan::analysis::Analysis;
use crate::plan::frame::Frame;
use crate::plan::schedule::Scheduler;
use crate::plan::view::{View, row_major};

pub fn attention(s: &mut Scheduler, id: ValueId, attention: Attention) -> Result<View> {
    let (graph, value) = (s.graph, &s.graph.program[id]);
    let matrix = |x: ValueId| &graph.shape(x)[graph.shape(x).len() - 2..];
    let heads = &value.shape()[..value.shape().len() - 2];
    let scores = [0, 1].map(|side| matrix(value.operands[side])[0].clone());
    let mut inputs = Vec::new();
    for (number, &x) in value.operands.iter().enumerate() {
        let sides = if number < 3 { matrix(x) } else { &scores };
        inputs.push(s.forward(x)?.broadcast(&[heads, sides].concat()));
    }
    let mut order = row_major(heads.len() + 2);
    if heads.len() >= 2 && joins_heads_next(graph, id) {
        order[1..=heads.len()].rotate_right(1);
    }
    Ok(s.step_in(&order, "attention", inputs, &value.ty, move |frame, result| {
        attend(frame, attention, cast_slice_mut(result));
        Ok(())
    }))
}

/// Heads are almost always joined next, so each query's should lie side by side.
fn joins_heads_next(graph: &Analysis, result: ValueId) -> bool {
    let reshaped = graph.sole_reader(result).filter(|&reader| graph.reshaped(reader, 2).is_some());
    let seen = reshaped.unwrap_or(result);
    graph.shape(seen).len() >= 4 && !graph.is_returned(seen)
}

fn attend(frame: &Frame, attention: Attention, result: &mut [f32]) {
    let Attention { scale, has_bias, hiding, zero_if_nan } = attention;
    let ([q, k, v], out) = ([0, 1, 2].map(|number| frame.input(number)), frame.result());
    let bias = has_bias.then(|| frame.input(3));
    let flags = hiding.map(|_| frame.input(3 + usize::from(has_bias)));
    let axis = |axis: usize| Axis {
        size: out.shape[axis],
        strides: [Some(q), Some(k), Some(v), bias, flags, Some(out)]
            .map(|x| x.map_or(0, |x| x.stride(axis))),
    };
    let mut axes: SmallVec<[_; 4]> = (0..out.shape.len() - 2).map(axis).collect();
    let mut out_stride = out.stride(axes.len());
    let visible = flags.zip(hiding).map(|(flags, hiding)| Visible {
        flags: flags.matrix(),
        filler: hiding.filler.get() as f32,
        before_bias: hiding.before_bias,
    });
    let (q, k, v, bias) = (q.matrix(), k.matrix(), v.matrix(), bias.map(|bias| bias.matrix()));
    let mut head = Head { q, k, v, bias, visible, scale: scale.get() as f32, zero_if_nan };
    // Single queries of heads that share their keys become the rows of one head, which reads them once.
    if let (1, Some(&Axis { size: rows, strides: [of_q, 0, 0, of_bias, of_flags, of_out] })) =
        (q.rows, axes.last())
    {
        head.q = Matrix { rows, row_stride: of_q, ..q };
        head.bias = bias.map(|bias| Matrix { rows, row_stride: of_bias, ..bias });
        for Visible { flags, .. } in head.visible.iter_mut() {
            (flags.rows, flags.row_stride) = (rows, of_flags);
        }
        out_stride = of_out;
        axes.pop();
    }
    kernel::attention(&axes, &head, result, out_stride.max(v.cols));
}
