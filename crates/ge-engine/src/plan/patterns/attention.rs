//! `softmax(scale * q k + masks) v`, without the scores ever reaching memory.

use bytemuck::cast_slice_mut;
use ge_ir::{DataType, Result};
use ge_kernels::gemm::{Axis, Matrix};
use ge_kernels::map::Op;
use ge_kernels::{Element, attention as kernel};
use ge_prim::{Dim, Prim, Scalar, Type, ValueId};
use smallvec::SmallVec;

use super::{Fusion, rows};
use crate::plan::analysis::Analysis;
use crate::plan::frame::Frame;
use crate::plan::schedule::Scheduler;
use crate::plan::steps::map;
use crate::plan::view::{View, matrix_transpose, row_major};

/// How many values may lie between the first product and the softmax.
const DEPTH: usize = 6;

#[derive(Clone, Copy)]
enum Mask {
    Add(ValueId),
    /// `filler` takes the place of the scores where `condition` is not `keeps`.
    Fill {
        condition: ValueId,
        keeps: bool,
        filler: ValueId,
    },
}

struct Scores {
    q: ValueId,
    /// Depth by keys.
    k: ValueId,
    scale: f32,
    /// The `MatMul`.
    product: ValueId,
    /// In the order in which they are applied.
    masks: Vec<Mask>,
    /// The value whose leading axes the masks broadcast to.
    masked: ValueId,
}

struct Attention {
    scores: Scores,
    v: ValueId,
    /// The keys, by depth, and the values before their head axes were merged.
    grouped: Option<[ValueId; 2]>,
    zero_if_nan: bool,
}

/// The scores of a softmax over the last axis, and whether its NaNs are replaced by zeros, which
/// PyTorch does for the queries that see no key.
fn weights(graph: &Analysis, value: ValueId) -> Option<(ValueId, bool)> {
    let value = graph.reshaped(value, 2).unwrap_or(value);
    let guarded = graph.operands(value, &Prim::Map(Scalar::Select)).filter(|&[is_nan, zero, x]| {
        graph.binary(is_nan, Scalar::Ne) == Some([x, x]) && graph.number(zero) == Some(0.0)
    });
    let softmax = rows::softmax(graph, guarded.map_or(value, |[.., x]| x))?;
    let along_keys = softmax.first_axis + 1 == graph.shape(value).len();
    (along_keys && graph.shape(softmax.x) == graph.shape(value))
        .then_some((softmax.x, guarded.is_some()))
}

pub(super) fn follows_softmax(graph: &Analysis, value: ValueId) -> bool {
    weights(graph, value).is_some()
}

pub(super) fn recognise(graph: &Analysis, root: ValueId) -> Option<Box<dyn Fusion>> {
    let [left, v] = graph.operands(root, &Prim::MatMul)?;
    let (x, zero_if_nan) = weights(graph, left)?;
    let Some(scores) = scores(graph, x, DEPTH) else {
        return graph.missed("attention", root, "the scores are not a scaled and masked product");
    };
    if batch(graph, left) != batch(graph, root) {
        return graph.missed("attention", root, "the weights are shared among several values");
    }
    let grouped = grouped(graph, scores.k, v).filter(|_| {
        [scores.k, scores.product, v].iter().all(|&x| batch(graph, x) == batch(graph, root))
            && batch(graph, scores.masked) == batch(graph, root)
    });
    Some(Box::new(Attention { scores, v, grouped, zero_if_nan }))
}

/// Sees through the reshape that follows the broadcast of shared heads, which would copy them.
fn grouped(graph: &Analysis, k: ValueId, v: ValueId) -> Option<[ValueId; 2]> {
    let merged = graph.transposed(k)?;
    let parts = [graph.reshaped(merged, 2)?, graph.reshaped(v, 2)?];
    let private = [k, merged, v].iter().all(|&x| graph.uses(x) == 1 && !graph.is_constant(x));
    (private && batch(graph, parts[0]) == batch(graph, parts[1])).then_some(parts)
}

fn batch<'a>(graph: &Analysis<'a>, value: ValueId) -> &'a [Dim] {
    &graph.shape(value)[..graph.shape(value).len() - 2]
}

fn scores(graph: &Analysis, value: ValueId, depth: usize) -> Option<Scores> {
    if let Some([q, k]) = graph.operands(value, &Prim::MatMul) {
        let unscaled = |x| graph.scaled(x).filter(|_| graph.uses(x) == 1).unwrap_or((x, 1.0));
        let ((q, of_q), (k, of_k)) = (unscaled(q), unscaled(k));
        let scores =
            Scores { q, k, scale: of_q * of_k, product: value, masks: Vec::new(), masked: value };
        return scores.scale.is_normal().then_some(scores);
    }
    let inner = |x| scores(graph, x, depth.checked_sub(1)?);
    if let Some(x) = graph.reshaped(value, 2) {
        return inner(x);
    }
    if let Some((x, factor)) = graph.scaled(value) {
        let scores = inner(x).filter(|scores| scores.masks.is_empty())?;
        return Some(Scores { scale: scores.scale * factor, ..scores });
    }
    let masked = |x, mask| {
        let mut scores = (graph.shape(x) == graph.shape(value)).then(|| inner(x))??;
        let same_axes = scores.masks.is_empty() || graph.shape(scores.masked) == graph.shape(value);
        scores.masks.push(mask);
        same_axes.then_some(Scores { masked: value, ..scores })
    };
    if let Some([condition, yes, no]) = graph.operands(value, &Prim::Map(Scalar::Select)) {
        let absorbs =
            |filler| graph.number(filler).is_some_and(|number| number <= kernel::HIDING.into());
        let (x, filler, keeps) = if absorbs(no) { (yes, no, true) } else { (no, yes, false) };
        return masked(x, Mask::Fill { condition, keeps, filler }).filter(|_| absorbs(filler));
    }
    graph.either(value, Scalar::Add).find_map(|[x, mask]| masked(x, Mask::Add(mask)))
}

impl Scores {
    fn mask_inputs(&self) -> Vec<ValueId> {
        let parts = self.masks.iter().flat_map(|mask| match *mask {
            Mask::Add(term) => vec![term],
            Mask::Fill { condition, filler, .. } => vec![condition, filler],
        });
        parts.collect()
    }

    /// All masks as one term to add, no larger than its parts make it.
    fn mask(&self, s: &mut Scheduler) -> Result<Option<View>> {
        match self.masks[..] {
            [] => return Ok(None),
            [Mask::Add(term)] => return s.forward(term).map(Some),
            _ => {}
        }
        let inputs: Vec<View> =
            self.mask_inputs().into_iter().map(|x| s.view(x)).collect::<Result<_>>()?;
        let full = s.graph.shape(self.masked);
        let spread: Vec<View> = inputs.iter().map(|input| input.broadcast(full)).collect();
        let varies = |axis: usize| spread.iter().any(|input| input.strides[axis] != Dim::ZERO);
        let length = |(axis, dim): (usize, &Dim)| if varies(axis) { dim.clone() } else { Dim::ONE };
        let ty =
            Type::new(DataType::Float32, full.iter().enumerate().map(length).collect::<Vec<_>>());
        let count = inputs.len();
        Ok(Some(map::step(s, "mask", inputs, &ty, &row_major(full.len()), |b| {
            let mut inputs =
                (0..count).map(|number| b.input(number)).collect::<Vec<_>>().into_iter();
            let mut sum = None;
            for mask in &self.masks {
                let first = inputs.next().expect("one a part");
                sum = match (*mask, sum) {
                    (Mask::Add(_), None) => Some(first),
                    (Mask::Add(_), Some(sum)) => b.apply(Op::Add, &[sum, first]),
                    (Mask::Fill { keeps, .. }, _) => {
                        let filler = inputs.next().expect("one a part");
                        // Zero, even if the filler is infinite.
                        let kept = sum.unwrap_or_else(|| {
                            let never = b.apply(Op::Ne, &[filler, filler]).expect("floats compare");
                            b.cast(never, Element::F32)
                        });
                        b.apply(
                            Op::Select,
                            &if keeps { [first, kept, filler] } else { [first, filler, kept] },
                        )
                    }
                };
            }
            sum.expect("there are masks")
        })))
    }
}

impl Fusion for Attention {
    fn name(&self) -> String {
        "attention".to_owned()
    }

    fn inputs(&self) -> Vec<ValueId> {
        let [k, v] = self.grouped.unwrap_or([self.scores.k, self.v]);
        [vec![self.scores.q, k, v], self.scores.mask_inputs()].concat()
    }

    fn schedule(&self, s: &mut Scheduler, root: ValueId) -> Result<View> {
        let (graph, Scores { q, k, scale, product, masked, .. }) = (s.graph, &self.scores);
        let heads = batch(graph, self.grouped.map_or(*masked, |[k, _]| k));
        let under = |lead: &[Dim], x| [lead, &graph.shape(x)[batch(graph, x).len()..]].concat();
        // Broadcast as in the primitive that reads it, and then with the leading axes `heads`.
        let spread = |s: &mut Scheduler, view: View, like, reader| {
            s.reshape(view.broadcast(&under(batch(graph, reader), like)), &under(heads, like))
        };
        let operand =
            |s: &mut Scheduler, x, reader| s.forward(x).and_then(|v| spread(s, v, x, reader));
        let mut inputs = vec![operand(s, *q, *product)?];
        inputs.extend(match self.grouped {
            Some([k, v]) => [s.forward(k)?, s.forward(v)?],
            None => {
                let swapped = matrix_transpose(heads.len() + 2).expect("there are two axes");
                [operand(s, *k, *product)?.transpose(&swapped), operand(s, self.v, root)?]
            }
        });
        if let Some(mask) = self.scores.mask(s)? {
            inputs.push(spread(s, mask, *masked, *masked)?);
        }

        // Heads are almost always joined next, so each query's lie side by side.
        let mut order = row_major(heads.len() + 2);
        if batch(graph, root).len() >= 2 && heads.len() >= 2 && !graph.is_returned(root) {
            order[1..=heads.len()].rotate_right(1);
        }
        let (ty, scale) = (Type::new(DataType::Float32, under(heads, root)), *scale);
        let zero_if_nan = self.zero_if_nan;
        let hides = self.scores.masks.iter().any(|mask| matches!(mask, Mask::Fill { .. }));
        let result = s.step_in(&order, self.name(), inputs, &ty, move |frame, result| {
            attend(frame, scale, hides, zero_if_nan, cast_slice_mut(result));
            Ok(())
        });
        s.reshape(result, graph.shape(root))
    }
}

fn attend(frame: &Frame, scale: f32, hides: bool, zero_if_nan: bool, result: &mut [f32]) {
    let ([q, k, v], out) = ([0, 1, 2].map(|number| frame.input(number)), frame.result());
    let mask = frame.inputs().nth(3);
    let axis = |axis: usize| Axis {
        size: out.shape[axis],
        strides: [Some(q), Some(k), Some(v), mask, Some(out)]
            .map(|x| x.map_or(0, |x| x.stride(axis))),
    };
    let mut axes: SmallVec<[_; 4]> = (0..out.shape.len() - 2).map(axis).collect();
    let mut out_stride = out.stride(axes.len());
    let (q, k, v, mask) = (q.matrix(), k.matrix(), v.matrix(), mask.map(|mask| mask.matrix()));
    let mut head = kernel::Attention { q, k, v, mask, hides, scale, zero_if_nan };
    // Single queries of heads that share their keys become the rows of one head, which reads them once.
    if let (1, Some(&Axis { size, strides: [of_q, 0, 0, of_mask, of_out] })) = (q.rows, axes.last())
    {
        head.q = Matrix { rows: size, row_stride: of_q, ..q };
        head.mask = mask.map(|mask| Matrix { rows: size, row_stride: of_mask, ..mask });
        out_stride = of_out;
        axes.pop();
    }
    kernel::attention(&axes, &head, result, out_stride.max(v.cols));
}
