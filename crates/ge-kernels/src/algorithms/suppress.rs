//! Non-maximum suppression.

use std::collections::BinaryHeap;

use bytemuck::cast_slice;

use super::keys::Rank;
use super::{Float, for_float, vectorised};
use crate::memory::{filled, reserve};
use crate::{ElementType, pool};

/// Kept boxes are compared this many at a time.
const GROUP: usize = 8;

/// Of boxes `[images, count, 4]` and scores `[images, classes, count]`.
#[derive(Clone, Copy)]
pub struct Suppression {
    pub classes: usize,
    pub count: usize,
    /// Whether a box is its centre and its sides, and not two corners.
    pub centred: bool,
    /// Of each class.
    pub most: usize,
    pub overlap: f64,
    /// A score to exceed.
    pub least: Option<f64>,
}

/// The image, class and number of each box that is kept. `count` is at most `u32::MAX`.
pub fn suppress(element: ElementType, boxes: &[u8], scores: &[u8], how: Suppression) -> Vec<i64> {
    for_float!(element, classes(cast_slice(boxes), cast_slice(scores), how))
}

fn classes<T: Float>(boxes: &[T], scores: &[T], how: Suppression) -> Vec<i64> {
    if scores.is_empty() || how.most == 0 {
        return Vec::new();
    }
    let mut kept = filled(Vec::new(), scores.len() / how.count);
    pool::for_chunks(&mut kept, 1, scores.len(), |row, kept| {
        let boxes = &boxes.as_chunks().0[row / how.classes * how.count..][..how.count];
        vectorised(
            #[inline(always)]
            || class(boxes, &scores[row * how.count..][..how.count], how, &mut kept[0]),
        );
    });
    let mut rows = Vec::new();
    reserve(&mut rows, 3 * kept.iter().map(Vec::len).sum::<usize>());
    for (row, kept) in kept.iter().enumerate() {
        let (image, class) = (row / how.classes, row % how.classes);
        rows.extend(kept.iter().flat_map(|&number| [image, class, number].map(|n| n as i64)));
    }
    rows
}

#[inline(always)]
fn class<T: Float>(boxes: &[[T; 4]], scores: &[T], how: Suppression, kept: &mut Vec<usize>) {
    const RUN: usize = 64;
    let (least, takes_all) = (T::of(how.least.unwrap_or(f64::NEG_INFINITY)), how.least.is_none());
    let passes = |score: T| (score > least) | (takes_all & (score == least));
    let mut candidates = Vec::new();
    for (run, scores) in scores.chunks(RUN).enumerate() {
        if scores.iter().fold(false, |any, &score| any | passes(score)) {
            reserve(&mut candidates, RUN);
            let passing = (run * RUN..).zip(scores).filter(|(_, score)| passes(**score));
            candidates.extend(passing.map(|(i, score)| score.key().entry(i)));
        }
    }
    // A heap, since the search may end long before the candidates do.
    let mut candidates = BinaryHeap::from(candidates);
    // The five numbers of `extent` for each kept box. The empty ones that pad a group overlap nothing.
    let mut groups: Vec<[[T; GROUP]; 5]> = Vec::new();
    let overlap = T::of(how.overlap);
    'candidates: while let Some(entry) = candidates.pop().filter(|_| kept.len() < how.most) {
        let number = T::Rank::parts(entry).1;
        let next = extent(boxes[number], how.centred);
        for group in &groups {
            if overlaps(group, next, overlap) {
                continue 'candidates;
            }
        }
        if kept.len().is_multiple_of(GROUP) {
            reserve(&mut groups, 1);
            reserve(kept, GROUP);
            groups.push([[T::of(0.0); GROUP]; 5]);
        }
        for (field, value) in groups[kept.len() / GROUP].iter_mut().zip(next) {
            field[kept.len() % GROUP] = value;
        }
        kept.push(number);
    }
}

/// The lower and the upper end on each axis, and the area.
#[inline(always)]
fn extent<T: Float>(numbers: [T; 4], centred: bool) -> [T; 5] {
    let ends = |axis: usize| match (numbers[axis], numbers[axis + 2]) {
        (centre, side) if centred => (centre - side * T::of(0.5), centre + side * T::of(0.5)),
        (a, b) if a > b => (b, a),
        ordered => ordered,
    };
    let ((top, bottom), (left, right)) = (ends(0), ends(1));
    [top, bottom, left, right, (bottom - top) * (right - left)]
}

#[inline(always)]
fn overlaps<T: Float>(group: &[[T; GROUP]; 5], next: [T; 5], overlap: T) -> bool {
    let larger = |a: T, b: T| if a > b { a } else { b };
    let smaller = |a: T, b: T| if a < b { a } else { b };
    let (zero, mut count) = (T::of(0.0), 0u32);
    let [tops, bottoms, lefts, rights, areas] = group;
    for i in 0..GROUP {
        let height = larger(smaller(bottoms[i], next[1]) - larger(tops[i], next[0]), zero);
        let width = larger(smaller(rights[i], next[3]) - larger(lefts[i], next[2]), zero);
        let shared = height * width;
        count += u32::from((shared > zero) & (shared / (areas[i] + next[4] - shared) > overlap));
    }
    count > 0
}
