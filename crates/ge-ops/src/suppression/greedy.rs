//! Suppression in which a kept box may only lower the scores of others, or overlaps are given.
//!
//! Both procedures take a row for each box, the scores, the most to keep, a score to exceed and the
//! greatest overlap.

use std::cmp::Ordering;
use std::collections::BinaryHeap;

use ge_ir::DataType::{Float32, Int64};
use ge_ir::{Result, Tensor, try_filled};
use ge_prim::Sketch;

/// The boxes that are kept, and their scores.
pub(super) fn results() -> Vec<Sketch> {
    vec![Sketch::of_rank(Int64, 1), Sketch::of_rank(Float32, 1)]
}

/// The best has the highest score, which is never NaN, and then the lowest number.
#[derive(Clone, Copy, Default, PartialEq)]
struct Candidate {
    score: f32,
    number: u32,
    /// How many of the kept boxes its score already allows for.
    compared: u32,
}

impl Eq for Candidate {}

impl Ord for Candidate {
    fn cmp(&self, other: &Self) -> Ordering {
        let by_score = self.score.partial_cmp(&other.score).unwrap_or(Ordering::Equal);
        by_score.then(other.number.cmp(&self.number))
    }
}

impl PartialOrd for Candidate {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

/// `factor(candidate, kept)` multiplies the candidate's score, and none removes it. A score is brought
/// up to date only when it reaches the top of the heap.
fn select(
    operands: &[Tensor],
    factor: impl Fn(usize, usize) -> Option<f32>,
) -> Result<Vec<Tensor>> {
    let (scores, least) = (operands[1].words::<f32>(), operands[3].words::<f32>()[0]);
    let most = usize::try_from(operands[2].words::<i64>()[0]).unwrap_or(0).min(scores.len());
    let mut candidates = try_filled(Candidate::default(), scores.len())?;
    for ((candidate, &score), number) in candidates.iter_mut().zip(scores.iter()).zip(0..) {
        *candidate = Candidate { score, number, compared: 0 };
    }
    candidates.retain(|candidate| candidate.score > least);
    let mut heap = BinaryHeap::from(candidates);
    let (mut kept, mut kept_scores, mut count) =
        (try_filled(0i64, most)?, try_filled(0f32, most)?, 0);
    while let Some(next) = heap.pop().filter(|_| count < most) {
        let mut unseen = kept[next.compared as usize..count].iter().rev();
        let lowered = unseen.try_fold(next.score, |score, &other| {
            Some(score * factor(next.number as usize, other as usize)?)
                .filter(|&score| score > least)
        });
        match lowered {
            Some(score) if score == next.score => {
                (kept[count], kept_scores[count]) = (next.number.into(), score);
                count += 1;
            }
            Some(score) => heap.push(Candidate { score, compared: count as u32, ..next }),
            None => {}
        }
    }
    kept.truncate(count);
    kept_scores.truncate(count);
    Ok(vec![Tensor::vector(kept), Tensor::vector(kept_scores)])
}

fn intersection_over_union(a: [f32; 4], b: [f32; 4]) -> f32 {
    let ends = |corners: [f32; 4], i: usize| {
        (corners[i].min(corners[i + 2]), corners[i].max(corners[i + 2]))
    };
    let side =
        |i: usize| (ends(a, i).1.min(ends(b, i).1) - ends(a, i).0.max(ends(b, i).0)).max(0.0);
    let area = |corners: [f32; 4]| ((corners[2] - corners[0]) * (corners[3] - corners[1])).abs();
    let shared = side(0) * side(1);
    if shared > 0.0 { shared / (area(a) + area(b) - shared) } else { 0.0 }
}

/// A sixth operand is the sigma of soft suppression, or 0.
pub(super) fn of_boxes(operands: &[Tensor]) -> Result<Vec<Tensor>> {
    let [threshold, sigma] = [4, 5].map(|i| operands[i].words::<f32>()[0]);
    let boxes = operands[0].words::<f32>();
    let boxes = boxes.as_chunks().0;
    select(operands, |a, b| match intersection_over_union(boxes[a], boxes[b]) {
        overlap if sigma > 0.0 && overlap > 0.0 => Some((-0.5 / sigma * overlap * overlap).exp()),
        overlap if overlap > threshold => None,
        _ => Some(1.0),
    })
}

pub(super) fn of_overlaps(operands: &[Tensor]) -> Result<Vec<Tensor>> {
    let (overlaps, count) = (operands[0].words::<f32>(), operands[1].len());
    let threshold = operands[4].words::<f32>()[0];
    select(operands, |a, b| if overlaps[a * count + b] > threshold { None } else { Some(1.0) })
}
