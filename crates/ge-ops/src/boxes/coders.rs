//! Boxes as changes to anchors. Each coder treats the two axes of the image alike.

use ge_ir::{Code, TypeSet};
use ge_prim::term::{Formulas, Term};
use ge_prim::{Lowering, Outputs, Result, ValueId, fail};

use super::{from_sides, sides};
use crate::arguments::typed_input;
use crate::checks::Checks;
use crate::idioms::Idioms;

/// Anchors and the numbers that go with them, each split in four.
struct Coded {
    like: ValueId,
    axis: usize,
    anchors: [ValueId; 4],
    others: [ValueId; 4],
}

impl Coded {
    /// The four numbers are on the last axis unless they come `first`. Anchors may be shared.
    fn read(cx: &mut Lowering, [anchors, others]: [&str; 2], first: bool) -> Result<Self> {
        let (like, given) = (cx.ranked_input(others, 1..)?, cx.ranked_input(anchors, 1..)?);
        cx.require_broadcast(given, &cx.shape(like)?, anchors)?;
        let [axis, theirs] =
            [cx.rank(like)?, cx.rank(given)?].map(|n| if first { 0 } else { n - 1 });
        let others = sides(cx, like, axis, others)?;
        let given = cx.float_like(given, anchors, others[0])?;
        Ok(Self { like, axis, anchors: sides(cx, given, theirs, anchors)?, others })
    }

    /// Numbers `i` and `i + 2` of the result, from those of the anchors and of the others.
    fn by_axis(
        &self,
        cx: &mut Lowering,
        code: impl for<'f> Fn(usize, [Term<'f>; 4]) -> [Term<'f>; 2],
    ) -> Result<Outputs> {
        let [first, second] =
            [0, 1].map(|i| cx.compute_all(self.operands(i), |terms| code(i, terms)));
        self.joined(cx, [first?, second?])
    }

    fn operands(&self, i: usize) -> [ValueId; 4] {
        [self.anchors[i], self.anchors[i + 2], self.others[i], self.others[i + 2]]
    }

    fn joined(&self, cx: &mut Lowering, [[a, c], [b, d]]: [[ValueId; 2]; 2]) -> Result<Outputs> {
        let y = from_sides(cx, [a, b, c, d], self.axis)?;
        cx.cast_all([y], self.like)
    }
}

fn four_numbers(cx: &Lowering, name: &str) -> Result<[f64; 4]> {
    cx.attr::<Vec<f64>>(name)?.try_into().or_else(|found| {
        fail(Code::BadAttribute, format!("`{name}` must have 4 entries: got {found:?}"))
    })
}

/// The ends of a side whose centre has moved by `shift` of its length, and which has grown by
/// `exp(growth)`.
fn changed<'f>([start, end]: [Term<'f>; 2], shift: Term<'f>, growth: Term<'f>) -> [Term<'f>; 2] {
    let length = end - start;
    let (centre, half) = (start + length * 0.5 + shift * length, growth.exp() * length * 0.5);
    [centre - half, centre + half]
}

pub(super) fn encode(cx: &mut Lowering) -> Result<Outputs> {
    let (means, stds) = (four_numbers(cx, "means")?, four_numbers(cx, "stds")?);
    let coded = Coded::read(cx, ["anchor_box", "ground_truth_box"], false)?;
    coded.by_axis(cx, |i, [start, end, true_start, true_end]| {
        let length = end - start + 1.0;
        let shift = ((true_start + true_end) - (start + end)) * 0.5 / length;
        let growth = ((true_end - true_start + 1.0) / length).ln();
        [(shift - means[i]) / stds[i], (growth - means[i + 2]) / stds[i + 2]]
    })
}

pub(super) fn decode(cx: &mut Lowering) -> Result<Outputs> {
    let (means, stds) = (four_numbers(cx, "means")?, four_numbers(cx, "stds")?);
    let (size, most) =
        (cx.entries("max_shape", 2, 0..=i64::MAX)?, cx.attr::<f64>("wh_ratio_clip")?.ln().abs());
    Coded::read(cx, ["rois", "deltas"], false)?.by_axis(cx, |i, [first, last, shift, growth]| {
        let growth = (growth * stds[i + 2] + means[i + 2]).clamp(-most, most);
        let [start, end] = changed([first, last + 1.0], shift * stds[i] + means[i], growth);
        [start, end - 1.0].map(|pixel| pixel.clamp(0.0, size[1 - i] as f64))
    })
}

pub(super) fn decode_plain(cx: &mut Lowering) -> Result<Outputs> {
    let most: f64 = cx.attr("decode_clip")?;
    let coded = Coded::read(cx, ["anchors", "box_predictions"], false)?;
    coded.by_axis(cx, |_, [start, end, shift, growth]| {
        changed([start, end], shift, growth.min(most))
    })
}

pub(super) fn decode_scaled(cx: &mut Lowering) -> Result<Outputs> {
    let (scales, most) = (four_numbers(cx, "scales")?, cx.attr::<f64>("decode_clip")?);
    let most = if most > 0.0 { most } else { f64::INFINITY };
    let coded = Coded::read(cx, ["anchors", "boxes"], cx.attr("reversed_box")?)?;
    coded.by_axis(cx, |i, [start, end, shift, growth]| {
        changed([start, end], shift / scales[i], (growth / scales[i + 2]).min(most))
    })
}

pub(super) fn encode_yolo(cx: &mut Lowering) -> Result<Outputs> {
    const LEAST: f64 = 1e-6;
    cx.choice("performance_mode", &[("high_precision", ()), ("high_performance", ())])?;
    let coded = Coded::read(cx, ["anchor_boxes", "gt_bboxes"], false)?;
    let strides = typed_input(cx, "stride", TypeSet::NUMBERS)?;
    cx.require_broadcast(strides, &cx.shape(coded.others[0])?, "stride")?;
    let strides = cx.cast(strides, cx.data_type(coded.others[0]))?;
    let [first, second] = [0, 1].map(|i| {
        let [a, b, c, d] = coded.operands(i);
        cx.compute_all([a, b, c, d, strides], |[start, end, true_start, true_end, stride]| {
            let shift = ((true_start + true_end) - (start + end)) * 0.5 / stride + 0.5;
            let growth = ((true_end - true_start) / (end - start)).max(LEAST).ln();
            [shift.clamp(LEAST, 1.0 - LEAST), growth]
        })
    });
    coded.joined(cx, [first?, second?])
}

pub(super) fn decode_yolox(cx: &mut Lowering) -> Result<Outputs> {
    Coded::read(cx, ["priors", "bboxes"], false)?.by_axis(
        cx,
        |_, [place, stride, shift, growth]| {
            let (centre, half) = (shift * stride + place, growth.exp() * stride * 0.5);
            [centre - half, centre + half]
        },
    )
}
