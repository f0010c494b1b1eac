//! Attention, without the scores ever reaching memory.

use bytemuck::cast_slice_mut;
use ge_ir::Result;
use ge_kernels::ElementType;
use ge_kernels::attention::{self as kernel, Cached, Head, HeadAxis, Pages, Visible};
use ge_kernels::gemm::{Matrix, Scaling, Stored};
use ge_prim::{Attention, Dim, ValueId};
use smallvec::SmallVec;

use super::map::element;
use crate::plan::analysis::Analysis;
use crate::plan::frame::Frame;
use crate::plan::narrow::{Narrow, Paged};
use crate::plan::schedule::{Scheduler, append};
use crate::plan::view::{View, row_major};

/// Keys or values that are read as a cache holds them.
pub struct Cache {
    pub narrow: Narrow,
    pub paged: Option<Paged>,
}

/// Which of a step's inputs make up the keys or the values.
struct Side {
    element: ElementType,
    positions: Dim,
    /// The values, their zeros, their scales and the table of pages, each with the axes of heads.
    parts: [Option<usize>; 4],
    /// All the pages.
    pages: Option<usize>,
}

/// `caches` are the keys and the values, where they are not read as the floats that they stand for.
pub fn attention(
    s: &mut Scheduler,
    id: ValueId,
    attention: Attention,
    caches: &[Option<Cache>; 2],
) -> Result<View> {
    let (graph, value) = (s.graph, &s.graph.program[id]);
    let heads = &value.shape()[..value.shape().len() - 2];
    let by_head = |view: View| view.broadcast(&[heads, &view.shape[view.rank() - 2..]].concat());
    let rows = |x: ValueId| graph.shape(x)[graph.shape(x).len() - 2].clone();
    let mut inputs = vec![by_head(s.forward(value.operands[0])?)];
    let scores = [heads, &[0, 1].map(|side| rows(value.operands[side]))].concat();
    for &mask in &value.operands[3..] {
        inputs.push(s.forward(mask)?.broadcast(&scores));
    }
    let mut side = |x: ValueId, cache: &Option<Cache>| -> Result<Side> {
        let (mut parts, mut pages) = ([const { None }; 4], None);
        match cache {
            None => parts[0] = Some(s.forward(x)?),
            Some(Cache { narrow, paged }) => {
                if let [zeros, scales] = &narrow.scaling[..] {
                    (parts[1], parts[2]) = (Some(zeros.bind(s)?), Some(scales.bind(s)?));
                }
                match paged {
                    None => parts[0] = Some(narrow.values.bind(s)?),
                    Some(paged) => [pages, parts[0], parts[3]] = paged.bind(s)?.map(Some),
                }
            }
        }
        let element = parts[0].as_ref().map_or(ElementType::F32, |view| element(view.data_type));
        let mut numbers = [None; 4];
        for (number, part) in numbers.iter_mut().zip(parts) {
            *number = append(&mut inputs, part.map(by_head).map(Ok))?;
        }
        let pages = append(&mut inputs, pages.map(Ok))?;
        Ok(Side { element, positions: rows(x), parts: numbers, pages })
    };
    let sides = [side(value.operands[1], &caches[0])?, side(value.operands[2], &caches[1])?];
    let mut order = row_major(heads.len() + 2);
    if heads.len() >= 2 && joins_heads_next(graph, id) {
        order[1..=heads.len()].rotate_right(1);
    }
    Ok(s.step_in(&order, "attention", inputs, &value.ty, move |frame, result| {
        attend(frame, attention, &sides, cast_slice_mut(result));
        Ok(())
    }))
}

/// Heads are almost always joined next, so each query's should lie side by side.
fn joins_heads_next(graph: &Analysis, result: ValueId) -> bool {
    let reshaped = graph.sole_reader(result).filter(|&reader| graph.reshaped(reader, 2).is_some());
    let seen = reshaped.unwrap_or(result);
    graph.shape(seen).len() >= 4 && !graph.is_returned(seen)
}

impl Side {
    fn cached<'a>(&self, frame: &Frame<'a>) -> Cached<'a> {
        let [values, zeros, scales, table] = self.parts.map(|part| Some(frame.input(part?)));
        let mut values = values.expect("there are always values").matrix();
        let pages = self.pages.zip(table).map(|(pages, table)| {
            let pages = frame.input(pages);
            (values.data, values.rows) = (pages.values(), self.positions.length(frame.sizes));
            values.row_stride = pages.stride(1);
            Pages { table: table.values(), rows: pages.shape[1], stride: pages.stride(0) }
        });
        let scaling = zeros.zip(scales).map(|(zeros, scales)| Scaling {
            zeros: zeros.matrix(),
            scales: scales.matrix(),
            block: 1,
        });
        Cached { stored: Stored { element: self.element, values, scaling }, pages }
    }
}

fn attend(frame: &Frame, attention: Attention, sides: &[Side; 2], result: &mut [f32]) {
    let Attention { scale, has_bias, hiding, zero_if_nan } = attention;
    let (bias, flags) = (has_bias.then_some(1), hiding.map(|_| 1 + usize::from(has_bias)));
    let ([k0, k1, k2, k3], [v0, v1, v2, v3]) = (sides[0].parts, sides[1].parts);
    let numbers = [Some(0), bias, flags, k0, k1, k2, k3, v0, v1, v2, v3];
    let (inputs, out) = (numbers.map(|number| Some(frame.input(number?))), frame.result());
    let axis = |axis: usize| {
        let stride = |operand: usize| {
            inputs.get(operand).unwrap_or(&Some(out)).map_or(0, |x| x.stride(axis))
        };
        HeadAxis { size: out.shape[axis], strides: std::array::from_fn(stride) }
    };
    let mut axes: SmallVec<[_; 4]> = (0..out.shape.len() - 2).map(axis).collect();
    let mut out_stride = out.stride(axes.len());
    let visible = inputs[2].zip(hiding).map(|(flags, hiding)| Visible {
        flags: flags.matrix(),
        filler: hiding.filler.get() as f32,
        before_bias: hiding.before_bias,
    });
    let (q, bias) = (frame.input(0).matrix(), inputs[1].map(|bias| bias.matrix()));
    let (k, v) = (sides[0].cached(frame), sides[1].cached(frame));
    let mut head = Head { q, k, v, bias, visible, scale: scale.get() as f32, zero_if_nan };
    // Single queries of heads that share their keys become the rows of one head, which reads them once.
    if let Some(&HeadAxis {
        size: rows,
        strides: [of_q, of_bias, of_flags, of_caches @ .., of_out],
    }) = axes.last()
        && (q.rows, of_caches) == (1, [0; 8])
    {
        head.q = Matrix { rows, row_stride: of_q, ..q };
        head.bias = bias.map(|bias| Matrix { rows, row_stride: of_bias, ..bias });
        for Visible { flags, .. } in head.visible.iter_mut() {
            (flags.rows, flags.row_stride) = (rows, of_flags);
        }
        out_stride = of_out;
        axes.pop();
    }
    kernel::attention(&axes, &head, result, out_stride.max(v.stored.values.cols));
}
