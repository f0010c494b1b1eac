//! Intersection over union, and the measures that take a penalty off it.

use std::f64::consts::PI;

use ge_prim::term::{Formulas, Term};
use ge_prim::{Lowering, Outputs, Result, Scalar, ValueId};

use super::sides;
use crate::checks::Checks;
use crate::idioms::Idioms;

/// What torchvision adds to a divisor that is 0 for equal boxes, or for equal points.
const GUARD: f64 = 1e-7;

#[derive(Clone, Copy)]
struct Rectangle<'f> {
    starts: [Term<'f>; 2],
    ends: [Term<'f>; 2],
}

impl<'f> Rectangle<'f> {
    /// From two boxes, each of which is corners or, if `centred`, a centre and sides.
    fn pair([a, b, c, d, e, f, g, h]: [Term<'f>; 8], centred: bool) -> [Self; 2] {
        [([a, b], [c, d]), ([e, f], [g, h])].map(|(first, second)| match centred {
            false => Self { starts: first, ends: second },
            true => Self {
                starts: [0, 1].map(|i| first[i] - second[i] * 0.5),
                ends: [0, 1].map(|i| first[i] + second[i] * 0.5),
            },
        })
    }

    fn lengths(self) -> [Term<'f>; 2] {
        [0, 1].map(|i| self.ends[i] - self.starts[i])
    }

    fn area(self) -> Term<'f> {
        let [width, height] = self.lengths();
        width * height
    }

    fn shared_area(self, other: Self) -> Term<'f> {
        let side = |i: usize| self.ends[i].min(other.ends[i]) - self.starts[i].max(other.starts[i]);
        side(0).max(0.0) * side(1).max(0.0)
    }

    fn around(self, other: Self) -> Self {
        Self {
            starts: [0, 1].map(|i| self.starts[i].min(other.starts[i])),
            ends: [0, 1].map(|i| self.ends[i].max(other.ends[i])),
        }
    }
}

/// The sides of both kinds of box, which broadcast to `[gtboxes, bboxes]` if they are `crossed`.
fn paired(
    cx: &mut Lowering,
    [found, truth]: [ValueId; 2],
    [axis, true_axis]: [usize; 2],
    crossed: bool,
) -> Result<[ValueId; 8]> {
    let [a, b, c, d] = sides(cx, found, axis, "bboxes")?;
    let truth = cx.float_like(truth, "gtboxes", a)?;
    let mut truth = sides(cx, truth, true_axis, "gtboxes")?;
    if crossed {
        for side in &mut truth {
            *side = cx.unsqueeze(*side, 1)?;
        }
    } else {
        let counts = [cx.count(truth[0])?, cx.count(a)?];
        cx.require_equal(&counts[0], &counts[1], "`gtboxes` needs a box for each of `bboxes`")?;
    }
    Ok([a, b, c, d, truth[0], truth[1], truth[2], truth[3]])
}

pub(crate) fn operands(cx: &mut Lowering) -> Result<[ValueId; 2]> {
    Ok([cx.ranked_input("bboxes", 2..=2)?, cx.ranked_input("gtboxes", 2..=2)?])
}

pub(super) fn iou(cx: &mut Lowering) -> Result<Outputs> {
    let of_union = cx.choice("mode", &[("iou", true), ("iof", false)])?;
    let (margin, is_aligned) = (cx.attr::<f64>("eps")?, cx.attr::<bool>("aligned")?);
    let boxes = operands(cx)?;
    let sides = paired(cx, boxes, [1, 1], !is_aligned)?;
    let y = cx.compute(sides, |sides| {
        let [found, truth] = Rectangle::pair(sides, false)
            .map(|plain| Rectangle { ends: plain.ends.map(|end| end + margin), ..plain });
        let shared = found.shared_area(truth);
        shared / if of_union { found.area() + truth.area() - shared } else { truth.area() }
    })?;
    let y = if is_aligned { cx.unsqueeze(y, 1)? } else { y };
    cx.cast_all([y], boxes[0])
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Penalty {
    /// The share of the enclosing box that neither covers.
    Enclosure,
    /// The distance between the centres over the enclosing diagonal, squared.
    Distance,
    DistanceAndAspect,
}

/// The measure, which is a vector for boxes in pairs, and the difference of the diagonals' angles.
pub(crate) fn measured(
    cx: &mut Lowering,
    boxes: [ValueId; 2],
    penalty: Penalty,
) -> Result<[ValueId; 2]> {
    cx.choice("mode", &[("iou", ())])?;
    let mut axes = [0; 2];
    if penalty == Penalty::Enclosure {
        for (axis, boxes) in axes.iter_mut().zip(boxes) {
            let first = cx.dim(boxes, 0)?;
            *axis = usize::from(!cx.is_equal(first, 4)?);
        }
    }
    let (sides, centred) = (paired(cx, boxes, axes, cx.attr("is_cross")?)?, cx.attr("trans")?);
    let [y, tilt, misfit, weight] = cx.compute_all(sides, |sides| {
        let [found, truth] = Rectangle::pair(sides, centred);
        let (shared, both) = (found.shared_area(truth), found.around(truth));
        let union = found.area() + truth.area() - shared;
        let apart =
            |i: usize| (found.starts[i] + found.ends[i] - truth.starts[i] - truth.ends[i]) * 0.5;
        let [distance, diagonal] =
            [[apart(0), apart(1)], both.lengths()].map(|[x, y]| x.square() + y.square());
        let lost = match penalty {
            Penalty::Enclosure => (both.area() - union) / both.area(),
            _ => distance / (diagonal + GUARD),
        };
        let [angle, true_angle] =
            [found, truth].map(Rectangle::lengths).map(|[w, h]| (w / h).map(Scalar::Atan));
        let misfit = (true_angle - angle).square() * (4.0 / (PI * PI));
        let weight = misfit / (1.0 - shared / union + misfit + GUARD);
        [shared / union - lost, true_angle - angle, misfit, weight]
    })?;
    if penalty != Penalty::DistanceAndAspect {
        return Ok([y, tilt]);
    }
    let weight = cx.stop_gradient(weight);
    Ok([cx.compute([y, misfit, weight], |[y, misfit, weight]| y - misfit * weight)?, tilt])
}

pub(super) fn penalised(cx: &mut Lowering, penalty: Penalty) -> Result<Outputs> {
    let boxes = operands(cx)?;
    let mut results = measured(cx, boxes, penalty)?;
    if !cx.attr::<bool>("is_cross")? {
        results = [cx.unsqueeze(results[0], 0)?, cx.unsqueeze(results[1], 0)?];
    }
    match penalty {
        Penalty::DistanceAndAspect => cx.cast_all(results, boxes[0]),
        _ => cx.cast_all([results[0]], boxes[0]),
    }
}
