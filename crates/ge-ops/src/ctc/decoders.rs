//! The most likely labels: step by step, or by a search among prefixes.

use std::cmp::Ordering;
use std::collections::BinaryHeap;

use ge_ir::DataType::{Float64, Int64};
use ge_ir::Tensor;
use ge_prim::{Lowering, Outputs, Prim, Reduction, Result, Scalar, Sketch, Type};
use rustc_hash::FxHashMap;

use super::lattice::{Cube, IMPOSSIBLE, log_add};
use super::{is_running, lengths_up_to, per_sample, scores, without_padding};
use crate::checks::Checks;
use crate::idioms::Idioms;
use crate::procedure::{Procedures, room_for, try_collect};
use crate::sparse::triple::{bad_value, some_indices};

fn triple_sketches() -> [Sketch; 3] {
    [some_indices(2), Sketch::of_rank(Int64, 1), Type::new(Int64, [2.into()]).into()]
}

/// The labels of each sample, as a sparse matrix.
fn as_triple(samples: &[Vec<i64>]) -> ge_ir::Result<[Tensor; 3]> {
    let total = samples.iter().map(Vec::len).sum();
    let (mut indices, mut values) = (room_for(&[total, 2])?, room_for::<i64>(&[total])?);
    for (sample, labels) in (0..).zip(samples) {
        indices.extend((0..labels.len() as i64).flat_map(|place| [sample, place]));
        values.extend(labels);
    }
    let shape = vec![samples.len() as i64, samples.iter().map(Vec::len).max().unwrap_or(0) as i64];
    Ok([Tensor::new(&[total, 2], indices)?, Tensor::vector(values), Tensor::vector(shape)])
}

pub(super) fn greedy(cx: &mut Lowering) -> Result<Outputs> {
    let (x, (logits, [_, batch, classes])) = (cx.input("inputs")?, scores(cx, "inputs")?);
    let (lengths, merges) =
        (per_sample(cx, "sequence_length", &batch)?, cx.attr("merge_repeated")?);
    let logits = without_padding(cx, logits, lengths)?;
    let time = cx.dim(logits, 0)?;
    let best = cx.emit(Prim::ArgReduce { axis: 2, largest: true, last: false }, &[logits])?;
    let operands = [best, lengths, cx.index_scalar(classes - 1)?];
    let found = cx.procedure(&operands, triple_sketches().into(), move |operands| {
        let (best, blank) = (operands[0].words::<i64>(), operands[2].words::<i64>()[0]);
        let lengths = lengths_up_to(&operands[1], operands[0].shape()[0], "sequence_length")?;
        let mut samples = room_for(&[lengths.len()])?;
        for (sample, &steps) in lengths.iter().enumerate() {
            let mut labels =
                try_collect((0..steps).map(|step| best[step * lengths.len() + sample]))?;
            labels.dedup_by(|a, b| merges && a == b);
            labels.retain(|&label| label != blank);
            samples.push(labels);
        }
        Ok(as_triple(&samples)?.into())
    })?;
    let (greatest, counts) =
        (cx.reduce(Reduction::Max, logits, &[2])?, is_running(cx, &time, lengths)?);
    let costs = cx.map(Scalar::Neg, [greatest])?;
    let costs = cx.select_or(counts, costs, 0.0)?;
    let total = cx.reduce(Reduction::Sum, costs, &[0])?;
    let total = cx.squeeze(total, &[0])?;
    Ok([found[0], found[1], found[2], cx.cast(total, cx.data_type(x))?].into())
}

pub(super) fn beam_search(cx: &mut Lowering) -> Result<Outputs> {
    let (x, width) = (cx.input("inputs")?, cx.int_within("beam_width", 1..=i32::MAX.into())?);
    let paths = cx.int_within("top_paths", 1..=width.min(ge_ir::limits::MAX_PORTS) as i64)?;
    cx.output_types(&[vec![Int64; 3 * paths], vec![cx.data_type(x)]].concat());
    let ((logits, [_, batch, _]), merges) = (scores(cx, "inputs")?, cx.attr("merge_repeated")?);
    let lengths = per_sample(cx, "sequence_length", &batch)?;
    let logits = without_padding(cx, logits, lengths)?;
    let operands = [cx.log_softmax(logits, &[2])?, lengths];
    let mut results = triple_sketches().map(|sketch| vec![sketch; paths]).concat();
    results.push(Type::new(Float64, [batch, paths.into()]).into());
    let mut found = cx.procedure(&operands, results, move |operands| {
        best_paths(operands, width, paths, merges)
    })?;
    found[3 * paths] = cx.cast(found[3 * paths], cx.data_type(x))?;
    Ok(found.into())
}

fn best_paths(
    operands: &[Tensor],
    width: usize,
    paths: usize,
    merges: bool,
) -> ge_ir::Result<Vec<Tensor>> {
    let scores = Cube::of(&operands[0]);
    let [time, batch, classes] = scores.shape;
    let mut decoded = (0..paths).map(|_| room_for(&[batch])).collect::<ge_ir::Result<Vec<_>>>()?;
    let mut totals = room_for(&[batch, paths])?;
    for (sample, steps) in
        lengths_up_to(&operands[1], time, "sequence_length")?.into_iter().enumerate()
    {
        let mut search = Search::new(width);
        for step in 0..steps {
            search.advance(&try_collect(
                (0..classes).map(|class| scores.at([step, sample, class])),
            )?)?;
        }
        if search.beam.len() < paths {
            let found = search.beam.len();
            return Err(bad_value(format!(
                "`top_paths` is {paths}, but sample {sample} has only {found}"
            )));
        }
        for (all, &prefix) in decoded.iter_mut().zip(&search.beam) {
            let mut labels = search.labels(prefix);
            labels.dedup_by(|a, b| merges && a == b);
            all.push(labels);
            totals.push(search.prefixes[prefix].now.total);
        }
    }
    let triples =
        decoded.iter().map(|samples| as_triple(samples)).collect::<ge_ir::Result<Vec<_>>>()?;
    let parts = (0..3).flat_map(|part| triples.iter().map(move |triple| triple[part].clone()));
    Ok(parts.chain([Tensor::new(&[batch, paths], totals)?]).collect())
}

/// The probability of a prefix: of its alignments that end in a blank, in its last label, and of all.
#[derive(Clone, Copy)]
struct Chances {
    blank: f64,
    label: f64,
    total: f64,
}

impl Chances {
    const NONE: Self = Self { blank: IMPOSSIBLE, label: IMPOSSIBLE, total: IMPOSSIBLE };
}

struct Prefix {
    /// The prefix without the last label, and that label.
    origin: Option<(usize, usize)>,
    before: Chances,
    /// None outside the beam.
    now: Chances,
}

impl Prefix {
    /// The probability of the alignments so far after which `label` starts a new label.
    fn ready_for(&self, label: usize) -> f64 {
        let repeats = self.origin.is_some_and(|(_, last)| last == label);
        if repeats { self.before.blank } else { self.before.total }
    }
}

/// A prefix in the beam. The least likely is the greatest, so that it tops a heap.
struct Ranked(f64, usize);

impl Ord for Ranked {
    fn cmp(&self, other: &Self) -> Ordering {
        other.0.total_cmp(&self.0).then(self.1.cmp(&other.1))
    }
}

impl PartialOrd for Ranked {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Ranked {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Ranked {}

struct Search {
    width: usize,
    /// All that have ever been in the beam. The first is empty.
    prefixes: Vec<Prefix>,
    by_origin: FxHashMap<(usize, usize), usize>,
    /// The most likely first.
    beam: Vec<usize>,
}

impl Search {
    fn new(width: usize) -> Self {
        let certain = Chances { blank: 0.0, label: IMPOSSIBLE, total: 0.0 };
        let empty = Prefix { origin: None, before: Chances::NONE, now: certain };
        Self { width, prefixes: vec![empty], by_origin: FxHashMap::default(), beam: vec![0] }
    }

    /// Takes one step, whose last score is the blank's.
    fn advance(&mut self, scores: &[f64]) -> ge_ir::Result<()> {
        const BYTES_A_PREFIX: usize = 256;
        ge_ir::require_memory(
            self.beam.len().saturating_mul(scores.len()).min(self.width) * BYTES_A_PREFIX,
        )?;
        let (labels, blank) = (&scores[..scores.len() - 1], scores[scores.len() - 1]);
        let (old, mut heap) = (std::mem::take(&mut self.beam), BinaryHeap::new());
        old.iter().for_each(|&id| self.prefixes[id].before = self.prefixes[id].now);
        for &id in &old {
            let Prefix { origin, before, .. } = self.prefixes[id];
            let label = origin.map_or(IMPOSSIBLE, |(parent, last)| {
                let parent = Some(&self.prefixes[parent]).filter(|x| x.now.total != IMPOSSIBLE);
                log_add(before.label, parent.map_or(IMPOSSIBLE, |x| x.ready_for(last)))
                    + labels[last]
            });
            let (blank, total) = (before.total + blank, log_add(before.total + blank, label));
            self.prefixes[id].now = Chances { blank, label, total };
            heap.push(Ranked(total, id));
        }
        for &parent in &old {
            if self.has_room(&heap, self.prefixes[parent].before.total) {
                for (label, score) in labels.iter().enumerate() {
                    self.propose(
                        &mut heap,
                        (parent, label),
                        score + self.prefixes[parent].ready_for(label),
                    );
                }
            }
        }
        self.beam = heap.into_sorted_vec().into_iter().map(|Ranked(_, id)| id).collect();
        Ok(())
    }

    fn has_room(&self, heap: &BinaryHeap<Ranked>, total: f64) -> bool {
        total > heap.peek().filter(|_| heap.len() == self.width).map_or(IMPOSSIBLE, |worst| worst.0)
    }

    /// Lets a longer prefix into the beam, if it is likely enough and not there yet.
    fn propose(&mut self, heap: &mut BinaryHeap<Ranked>, origin: (usize, usize), total: f64) {
        let known = self.by_origin.get(&origin).copied();
        if known.is_some_and(|id| self.prefixes[id].now.total != IMPOSSIBLE) {
            return;
        } else if !self.has_room(heap, total) {
            // As in TensorFlow, one that has just been pushed out now grows no further.
            known.into_iter().for_each(|id| self.prefixes[id].before = Chances::NONE);
            return;
        }
        if heap.len() == self.width
            && let Some(Ranked(_, worst)) = heap.pop()
        {
            self.prefixes[worst].now = Chances::NONE;
        }
        let id = known.unwrap_or_else(|| {
            self.by_origin.insert(origin, self.prefixes.len());
            self.prefixes.push(Prefix {
                origin: Some(origin),
                before: Chances::NONE,
                now: Chances::NONE,
            });
            self.prefixes.len() - 1
        });
        self.prefixes[id].now = Chances { blank: IMPOSSIBLE, label: total, total };
        heap.push(Ranked(total, id));
    }

    fn labels(&self, prefix: usize) -> Vec<i64> {
        let origins = std::iter::successors(self.prefixes[prefix].origin, |&(id, _)| {
            self.prefixes[id].origin
        });
        let mut labels: Vec<_> = origins.map(|(_, label)| label as i64).collect();
        labels.reverse();
        labels
    }
}
