//! Operators that read the last axis of a sparse tensor as a sequence.

use ge_ir::DataType::{self, Float32, Float64, Int64};
use ge_ir::{Code, Tensor, TypeSet, try_filled};
use ge_prim::{Lowering, Outputs, Result, Scalar, Sketch, Span, Type, fail};

use super::triple::{Rows, Triple, bad_value, flat_position, some_indices};
use crate::checks::Checks;
use crate::procedure::{Procedures, room_for, try_collect};

/// The values of a sparse tensor, in one list for each position of its leading axes.
pub(crate) struct Sequences<T> {
    values: Vec<T>,
    /// Where each list starts, and then where the last one ends.
    starts: Vec<usize>,
}

impl<T: Copy> Sequences<T> {
    pub fn of(
        indices: &Tensor,
        values: &[T],
        leading: &[usize],
        port: &str,
    ) -> ge_ir::Result<Self> {
        let (rows, mut starts) =
            (Rows::of(indices), try_filled(0, ge_ir::element_count(leading)? + 1)?);
        let shape: Vec<_> = leading.iter().map(|&length| length as i64).collect();
        for row in rows.iter() {
            starts[flat_position(row, &shape, port)? as usize + 1] += 1;
        }
        (1..starts.len()).for_each(|list| starts[list] += starts[list - 1]);
        let values = try_collect(rows.sorted_order()?.into_iter().map(|row| values[row as usize]))?;
        Ok(Self { values, starts })
    }

    pub fn at(&self, list: usize) -> &[T] {
        &self.values[self.starts[list]..self.starts[list + 1]]
    }
}

pub(super) fn edit_distance(cx: &mut Lowering) -> Result<Outputs> {
    cx.output_types(&[Float32]);
    let guess = Triple::read(cx, ["hypothesis_indices", "hypothesis_values", "hypothesis_shape"])?;
    let (truth, rank) =
        (Triple::read(cx, ["truth_indices", "truth_values", "truth_shape"])?, guess.rank(cx)?);
    cx.require_at_least(rank, 2, "`hypothesis_shape` has too few axes")?;
    cx.require_lengths(truth.shape, &[rank.into()], "truth_shape")?;
    let larger = cx.map(Scalar::Max, [guess.shape, truth.shape])?;
    let leading = cx.slice(larger, 0, Span::new(0, rank - 1))?;
    let (shape, normalizes) = (cx.ints(leading)?, cx.attr("normalize")?);
    let [a, b] = cx.promote([guess.values, truth.values])?;
    let data_type = if cx.data_type(a).is_float() { Float64 } else { Int64 };
    let operands =
        [guess.indices, cx.cast(a, data_type)?, truth.indices, cx.cast(b, data_type)?, leading];
    let y = cx.procedure(&operands, vec![Type::new(Float32, shape).into()], move |operands| {
        match data_type {
            Float64 => distances::<f64>(operands, normalizes),
            _ => distances::<i64>(operands, normalizes),
        }
    })?;
    Ok(y.into())
}

fn distances<T: ge_ir::Element>(
    operands: &[Tensor],
    normalizes: bool,
) -> ge_ir::Result<Vec<Tensor>> {
    let shape: Vec<_> =
        operands[4].words::<i64>().iter().map(|&length| length.max(0) as usize).collect();
    let guesses =
        Sequences::<T>::of(&operands[0], &operands[1].words(), &shape, "hypothesis_indices")?;
    let truths = Sequences::<T>::of(&operands[2], &operands[3].words(), &shape, "truth_indices")?;
    let mut costs = room_for(&[operands[3].len() + 1])?;
    let distance = |list| {
        let (guess, truth) = (guesses.at(list), truths.at(list));
        match levenshtein(guess, truth, &mut costs) as f32 {
            edits if normalizes && edits > 0.0 => edits / truth.len() as f32,
            edits => edits,
        }
    };
    Ok(vec![Tensor::new(&shape, try_collect((0..shape.iter().product()).map(distance))?)?])
}

fn levenshtein<T: PartialEq>(from: &[T], to: &[T], costs: &mut Vec<usize>) -> usize {
    costs.clear();
    costs.extend(0..=to.len());
    for (done, old) in from.iter().enumerate() {
        let (mut diagonal, mut left) = (done, done + 1);
        costs[0] = left;
        for (cost, new) in costs[1..].iter_mut().zip(to) {
            left = (diagonal + usize::from(old != new)).min(left.min(*cost) + 1);
            diagonal = std::mem::replace(cost, left);
        }
    }
    costs[to.len()]
}

pub(super) fn cross(cx: &mut Lowering) -> Result<Outputs> {
    if !cx.attr::<bool>("hashed_output")? {
        return fail(
            Code::Unsupported,
            "`hashed_output=false` makes strings, so it cannot run here",
        );
    }
    cx.type_attr("internal_type", TypeSet::of(&[Int64, DataType::String]))?;
    cx.type_attr("out_type", TypeSet::of(&[Int64]))?;
    let (key, buckets) =
        (cx.attr::<i64>("hash_key")? as u64, cx.int_within("num_buckets", 0..=i64::MAX)?);
    let (sparse, dense, mut operands) =
        (Triple::read_all(cx)?, cx.dynamic_input("dense_inputs")?, Vec::new());
    if sparse.is_empty() && dense.is_empty() {
        return fail(Code::MissingInput, "there is nothing to cross");
    }
    for x in &sparse {
        cx.require_type(x.values, TypeSet::INTEGERS, "values")?;
        cx.require_lengths(x.shape, &[2.into()], "shapes")?;
        operands.extend([x.indices, cx.cast(x.values, Int64)?, x.shape]);
    }
    for &x in &dense {
        cx.require_type(x, TypeSet::INTEGERS, "dense_inputs")?;
        cx.dims::<2>(x, "dense_inputs")?;
        operands.push(cx.cast(x, Int64)?);
    }
    let results =
        vec![some_indices(2), Sketch::of_rank(Int64, 1), Type::new(Int64, [2.into()]).into()];
    let (first_dense, buckets) =
        (3 * sparse.len(), if buckets == 0 { i64::MAX as u64 } else { buckets as u64 });
    let crossed = move |operands: &[Tensor]| {
        let (columns, batch) = features(&operands[..first_dense], &operands[first_dense..])?;
        hashed_crosses(&columns, batch, key, buckets)
    };
    Ok(cx.procedure(&operands, results, crossed)?.into())
}

/// Each operand's features, and the number of rows that they all have.
fn features(triples: &[Tensor], dense: &[Tensor]) -> ge_ir::Result<(Vec<Sequences<u64>>, usize)> {
    let stated = triples.chunks(3).map(|x| x[2].words::<i64>()[0].max(0) as usize);
    let batches: Vec<_> = stated.chain(dense.iter().map(|x| x.shape()[0])).collect();
    let batch = batches[0];
    if batches.iter().any(|&other| other != batch) {
        return Err(bad_value(format!("the operands need one number of rows: got {batches:?}")));
    }
    let sparse =
        triples.chunks(3).map(|x| Sequences::of(&x[0], &x[1].words(), &[batch], "indices"));
    let dense = dense.iter().map(|x| {
        let starts = try_collect((0..batch + 1).map(|row| row * x.shape()[1]))?;
        Ok(Sequences { values: try_collect(x.words::<u64>().iter().copied())?, starts })
    });
    Ok((sparse.chain(dense).collect::<ge_ir::Result<_>>()?, batch))
}

fn hashed_crosses(
    columns: &[Sequences<u64>],
    batch: usize,
    key: u64,
    buckets: u64,
) -> ge_ir::Result<Vec<Tensor>> {
    let count =
        |row| columns.iter().map(|column| column.at(row).len()).fold(1, usize::saturating_mul);
    let total = (0..batch).map(count).fold(0, usize::saturating_add);
    let (mut indices, mut values) = (room_for(&[total, 2])?, room_for(&[total])?);
    for row in 0..batch {
        for number in 0..count(row) {
            // The last operand's features change fastest.
            let (mut hash, mut stride) = (key, count(row));
            for features in columns.iter().map(|column| column.at(row)) {
                stride /= features.len();
                hash = joined_fingerprint(hash, features[number / stride % features.len()]);
            }
            indices.extend([row as i64, number as i64]);
            values.push((hash % buckets) as i64);
        }
    }
    let shape = vec![batch as i64, (0..batch).map(count).max().unwrap_or(0) as i64];
    Ok(vec![Tensor::new(&[total, 2], indices)?, Tensor::vector(values), Tensor::vector(shape)])
}

/// One round of MurmurHash64A and its finaliser, which is how TensorFlow joins two fingerprints.
fn joined_fingerprint(first: u64, second: u64) -> u64 {
    const FACTOR: u64 = 0xc6a4_a793_5bd1_e995;
    let mixed = |x: u64| x.wrapping_mul(FACTOR) ^ x.wrapping_mul(FACTOR) >> 47;
    mixed(mixed(first ^ FACTOR ^ mixed(second).wrapping_mul(FACTOR)))
}
