//! Candidate sampling: the classes against which a sampled softmax sets the true ones.

use ge_ir::DataType::{Float32, Int32, Int64};
use ge_ir::{Code, Diagnostic, Tensor, TypeSet, try_filled};
use ge_prim::{Dim, Lowering, Outputs, Result, Sketch, Type, ValueId, fail};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::checks::Checks;
use crate::procedure::{Procedures, room_for, stateful_procedure, try_collect};
use crate::random::draws::Draws;
use crate::random::philox::Philox;
use crate::{Table, op};

pub(crate) const OPERATORS: Table = &[
    op("UniformCandidateSampler", |cx| unchanging(cx, Classes::Uniform)),
    op("LogUniformCandidateSampler", |cx| unchanging(cx, Classes::LogUniform)),
    op("FixedUnigramCandidateSampler", fixed_unigram),
    op("LearnedUnigramCandidateSampler", learned_unigram)
        .twin("ThreadUnsafeUnigramCandidateSampler"),
    op("AllCandidateSampler", all_candidates),
    op("ComputeAccidentalHits", accidental_hits),
];

/// At least what a hash table takes for each entry.
const BYTES_AN_ENTRY: usize = 48;

/// Weights at the leaves, from position `len / 2` on, and at each other node its children's sum.
struct SumTree(Vec<f64>);

impl SumTree {
    fn new(weights: impl ExactSizeIterator<Item = f64>) -> ge_ir::Result<Self> {
        let count = ge_ir::element_count(&[weights.len()])?;
        let mut nodes = try_filled(0.0, 2 * count)?;
        nodes[count..].iter_mut().zip(weights).for_each(|(leaf, weight)| *leaf = weight);
        (1..count).rev().for_each(|node| nodes[node] = nodes[2 * node] + nodes[2 * node + 1]);
        Ok(Self(nodes))
    }

    fn weights(&self) -> &[f64] {
        &self.0[self.0.len() / 2..]
    }

    fn total(&self) -> f64 {
        self.0[1]
    }

    fn add_one(&mut self, class: usize) {
        let mut node = self.weights().len() + class;
        while node > 0 {
            self.0[node] += 1.0;
            node /= 2;
        }
    }

    /// Whatever the rounding, it never gives a class without weight.
    fn class_at(&self, fraction: f64) -> usize {
        let (mut node, mut rest) = (1, fraction * self.total());
        while node < self.weights().len() {
            node *= 2;
            if rest >= self.0[node] && self.0[node + 1] > 0.0 {
                (rest, node) = (rest - self.0[node], node + 1);
            }
        }
        node - self.weights().len()
    }
}

/// A distribution over the classes below `range_max`.
#[derive(Clone, Copy)]
enum Classes<'a> {
    Uniform,
    LogUniform,
    Weighted(&'a SumTree),
}

/// The attributes that the samplers share.
#[derive(Clone, Copy)]
struct Request {
    range: usize,
    count: usize,
    unique: bool,
}

impl Request {
    fn of(cx: &Lowering) -> Result<Self> {
        let (range, unique) = (cx.int_within("range_max", 1..=i64::MAX)?, cx.attr("unique")?);
        let most = if unique { range as i64 } else { i64::MAX };
        Ok(Self { range, count: cx.int_within("num_sampled", 1..=most)?, unique })
    }

    fn draw(self, classes: Classes, source: &mut Philox) -> usize {
        match classes {
            Classes::Uniform => source.below(self.range as u64) as usize,
            Classes::LogUniform => {
                let class = (source.fraction() * (self.range as f64).ln_1p()).exp_m1();
                (class as usize).min(self.range - 1)
            }
            Classes::Weighted(tree) => tree.class_at(source.fraction()),
        }
    }

    fn chance(self, classes: Classes, class: usize) -> f64 {
        let range = self.range as f64;
        match classes {
            Classes::Uniform => 1.0 / range,
            Classes::LogUniform => (1.0 / (class as f64 + 1.0)).ln_1p() / range.ln_1p(),
            Classes::Weighted(tree) => tree.weights()[class] / tree.total(),
        }
    }

    /// The three outputs, from the key and the true classes.
    fn sample(self, classes: Classes, operands: &[Tensor]) -> ge_ir::Result<Vec<Tensor>> {
        let (mut source, truths) = (Philox::of_key(&operands[0]), operands[1].words::<i64>());
        if let Some(class) = truths.iter().find(|&&class| class as u64 >= self.range as u64) {
            let message = format!("`true_classes` has {class}, and `range_max` is {}", self.range);
            return Err(Diagnostic::new(Code::IndexOutOfRange, message));
        }
        let (mut sampled, mut seen, mut tries) =
            (room_for(&[self.count])?, FxHashSet::default(), 0);
        ge_ir::require_memory(if self.unique { self.count * BYTES_AN_ENTRY } else { 0 })?;
        let most_tries = (1 << 22) + 256 * self.count;
        while sampled.len() < self.count {
            let class = self.draw(classes, &mut source);
            if !self.unique || seen.insert(class) {
                sampled.push(class as i64);
            } else if tries >= most_tries {
                let (found, count) = (sampled.len(), self.count);
                let message =
                    format!("{tries} draws gave {found} classes, and `num_sampled` is {count}");
                return Err(Diagnostic::new(Code::Limit, message));
            }
            tries += 1;
        }
        let expected_count = |&class: &i64| {
            let (chance, tries) = (self.chance(classes, class as usize), tries as f64);
            let had_repeats = tries > self.count as f64;
            (if had_repeats { -(tries * (-chance).ln_1p()).exp_m1() } else { chance * tries })
                as f32
        };
        let [of_truths, of_sampled] =
            [&truths[..], &sampled].map(|x| try_collect(x.iter().map(expected_count)));
        let of_truths = Tensor::new(operands[1].shape(), of_truths?)?;
        Ok(vec![Tensor::vector(sampled), of_truths, Tensor::vector(of_sampled?)])
    }
}

/// The input `true_classes` in int64, and its shape.
fn true_classes(cx: &mut Lowering) -> Result<(ValueId, [Dim; 2])> {
    let classes = cx.ranked_input("true_classes", 2..=2)?;
    cx.require_type(classes, TypeSet::INTEGERS, "true_classes")?;
    let ([batch, columns], wanted) =
        (cx.dims(classes, "true_classes")?, cx.attr::<i64>("num_true")?);
    let columns = cx.require_equal(columns, wanted, "`true_classes` needs `num_true` columns")?;
    Ok((cx.cast(classes, Int64)?, [batch, columns]))
}

/// The operands of [`Request::sample`], and its results' types.
fn ports(cx: &mut Lowering, request: Request) -> Result<([ValueId; 2], Vec<Sketch>)> {
    let ((classes, shape), count) = (true_classes(cx)?, [Dim::from(request.count)]);
    let results =
        [Type::new(Int64, &count[..]), Type::new(Float32, shape), Type::new(Float32, count)];
    Ok(([Draws::seeded(cx)?.key, classes], results.map(Sketch::from).into()))
}

fn unchanging(cx: &mut Lowering, classes: Classes<'static>) -> Result<Outputs> {
    cx.output_types(&[Int64, Float32]);
    let request = Request::of(cx)?;
    let (operands, results) = ports(cx, request)?;
    Ok(cx.procedure(&operands, results, move |operands| request.sample(classes, operands))?.into())
}

fn fixed_unigram(cx: &mut Lowering) -> Result<Outputs> {
    cx.output_types(&[Int64, Float32]);
    cx.require_defaults(&["vocab_file"])?;
    cx.supported_int("num_shards", 1..=1)?;
    cx.int_within("shard", 0..=0)?;
    let (request, unigrams) = (Request::of(cx)?, cx.attr::<Vec<f64>>("unigrams")?);
    let (reserved, power) = (cx.attr::<usize>("num_reserved_ids")?, cx.attr::<f64>("distortion")?);
    if reserved + unigrams.len() != request.range {
        let (found, wanted) = (request.range, reserved + unigrams.len());
        let message =
            format!("`range_max` is {found}, but there are {wanted} reserved ids and `unigrams`");
        return fail(Code::BadAttribute, message);
    }
    let weight =
        |class: usize| class.checked_sub(reserved).map_or(0.0, |i| unigrams[i].powf(power));
    let tree = SumTree::new((0..request.range).map(weight))?;
    if let Some(bad) =
        tree.weights().iter().find(|weight| !(0.0..=f32::MAX.into()).contains(*weight))
    {
        let message = format!("`unigrams` to the power of `distortion` gives the weight {bad}");
        return fail(Code::BadAttribute, message);
    }
    let needed = if request.unique { request.count } else { 1 };
    if tree.weights().iter().filter(|&&weight| weight > 0.0).count() < needed {
        return fail(
            Code::BadAttribute,
            format!("`unigrams` needs at least {needed} positive weights"),
        );
    }
    let (operands, results) = ports(cx, request)?;
    let sample = move |operands: &[Tensor]| request.sample(Classes::Weighted(&tree), operands);
    Ok(cx.procedure(&operands, results, sample)?.into())
}

fn learned_unigram(cx: &mut Lowering) -> Result<Outputs> {
    cx.output_types(&[Int64, Float32]);
    let request = Request::of(cx)?;
    let (operands, results) = ports(cx, request)?;
    let sample_and_learn = move |counts: &mut Option<SumTree>, operands: &[Tensor]| {
        let tree = match counts.take().filter(|tree| tree.weights().len() == request.range) {
            Some(tree) => counts.insert(tree),
            None => counts.insert(SumTree::new(std::iter::repeat_n(1.0, request.range))?),
        };
        let results = request.sample(Classes::Weighted(tree), operands)?;
        operands[1].words::<i64>().iter().for_each(|&class| tree.add_one(class as usize));
        Ok(results)
    };
    Ok(stateful_procedure(cx, &operands, results, sample_and_learn)?.into())
}

/// It draws nothing, so `unique` and the seeds cannot matter.
fn all_candidates(cx: &mut Lowering) -> Result<Outputs> {
    cx.output_types(&[Int64, Float32]);
    let (count, (_, shape)) = (cx.int_within("num_sampled", 1..=i64::MAX)?, true_classes(cx)?);
    Ok([cx.iota(count)?, cx.full(1.0, Float32, &shape)?, cx.full(1.0, Float32, &[count.into()])?]
        .into())
}

fn accidental_hits(cx: &mut Lowering) -> Result<Outputs> {
    cx.output_types(&[Int32, Int64, Float32]);
    let ((classes, _), sampled) =
        (true_classes(cx)?, cx.ranked_input("sampled_candidates", 1..=1)?);
    cx.require_type(sampled, TypeSet::INTEGERS, "sampled_candidates")?;
    let operands = [classes, cx.cast(sampled, Int64)?];
    let results = vec![Sketch::of_rank(Int32, 1), Sketch::of_rank(Int64, 1)];
    let hits = cx.procedure(&operands, results, |operands| {
        let (truths, sampled) = (operands[0].words::<i64>(), operands[1].words::<i64>());
        ge_ir::require_memory(sampled.len() * BYTES_AN_ENTRY)?;
        let positions: FxHashMap<i64, i64> = sampled.iter().copied().zip(0..).collect();
        let (mut rows, mut ids) = (room_for(&[truths.len()])?, room_for(&[truths.len()])?);
        for (place, class) in truths.iter().enumerate() {
            if let Some(&position) = positions.get(class) {
                rows.push((place / operands[0].shape()[1]) as i32);
                ids.push(position);
            }
        }
        Ok(vec![Tensor::vector(rows), Tensor::vector(ids)])
    })?;
    Ok([hits[0], hits[1], cx.full(f32::MIN.into(), Float32, &cx.shape(hits[0])?)?].into())
}
