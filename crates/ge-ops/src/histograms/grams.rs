//! Counts of n-grams.

use ge_ir::limits::MAX_ELEMENTS;
use ge_ir::{Code, DataType, Tensor, TypeSet, element_count, try_filled};
use ge_prim::{Dim, Lowering, Outputs, Result, Scalar, Sketch, fail};
use rustc_hash::FxHashMap;

use crate::checks::Checks;
use crate::procedure::Procedures;

/// The n-grams that are counted, as a tree of their tokens. Node 0 is the root.
struct Pool {
    children: FxHashMap<(usize, i64), usize>,
    /// For each node that ends an n-gram, the column that counts it.
    columns: Vec<Option<usize>>,
    width: usize,
    shortest: usize,
    longest: usize,
    most_skipped: usize,
}

impl Pool {
    fn read(cx: &Lowering) -> Result<Self> {
        let (tokens, mut starts): (Vec<i64>, Vec<usize>) =
            (cx.attr("pool_int64s")?, cx.attr("ngram_counts")?);
        starts.push(tokens.len());
        let mut grams = Vec::new();
        for (length, ends) in (1..).zip(starts.windows(2)) {
            match tokens.get(ends[0]..ends[1]).filter(|part| part.len().is_multiple_of(length)) {
                Some(part) => grams.extend(part.chunks(length)),
                None => {
                    let rule = "`ngram_counts` must cut `pool_int64s` into whole n-grams";
                    return fail(
                        Code::BadAttribute,
                        format!("{rule}: got {ends:?} for n = {length}"),
                    );
                }
            }
        }
        let columns = cx.entries("ngram_indexes", grams.len(), 0..=MAX_ELEMENTS as i64)?;
        let shortest = cx.int_within("min_gram_length", 1..=i64::MAX)?;
        let mut pool = Self {
            children: FxHashMap::default(),
            columns: vec![None],
            width: columns.iter().max().map_or(0, |last| last + 1),
            shortest,
            longest: cx.int_within("max_gram_length", shortest as i64..=i64::MAX)?,
            most_skipped: cx.attr("max_skip_count")?,
        };
        grams.into_iter().zip(columns).for_each(|(gram, column)| pool.insert(gram, column));
        Ok(pool)
    }

    fn insert(&mut self, gram: &[i64], column: usize) {
        let mut node = 0;
        for &token in gram {
            node = *self.children.entry((node, token)).or_insert_with(|| {
                self.columns.push(None);
                self.columns.len() - 1
            });
        }
        self.columns[node] = Some(column);
    }

    fn count_row(&self, row: &[i64], counts: &mut [i64]) {
        let most_skipped = if self.longest > 1 { self.most_skipped.min(row.len()) } else { 0 };
        for start in 0..row.len() {
            for skipped in 0..=most_skipped {
                let (mut node, tokens) = (0, row[start..].iter().step_by(skipped + 1));
                // One token is the same n-gram whatever is skipped after it.
                let shortest = if skipped == 0 { self.shortest } else { self.shortest.max(2) };
                for (length, &token) in (1..=self.longest).zip(tokens) {
                    let Some(&child) = self.children.get(&(node, token)) else { break };
                    node = child;
                    if let Some(column) = self.columns[node].filter(|_| length >= shortest) {
                        counts[column] += 1;
                    }
                }
            }
        }
    }

    fn count(&self, x: &Tensor) -> ge_ir::Result<Tensor> {
        let mut shape = x.shape().to_vec();
        let length = shape.pop().unwrap_or(1);
        shape.push(self.width);
        let (mut counts, tokens) = (try_filled(0, element_count(&shape)?)?, x.words::<i64>());
        for (row, counts) in tokens.chunks(length.max(1)).zip(counts.chunks_mut(self.width.max(1)))
        {
            self.count_row(row, counts);
        }
        Tensor::new(&shape, counts)
    }
}

pub(super) fn vectorize(cx: &mut Lowering) -> Result<Outputs> {
    cx.output_types(&[DataType::Float32]);
    cx.require_defaults(&["pool_strings"])?;
    let modes = [("TF", [true, false]), ("IDF", [false, true]), ("TFIDF", [true, true])];
    let ([counts_all, is_weighted], pool) = (cx.choice("mode", &modes)?, Pool::read(cx)?);
    let (weights, width) = (cx.attr::<Vec<f64>>("weights")?, pool.width);
    let x = cx.ranked_input("input", 1..=2)?;
    cx.require_type(x, TypeSet::INTEGERS, "input")?;
    let mut dims: Vec<_> = cx.shape(x)?.into_iter().map(Some).collect();
    dims.pop();
    dims.push(Some(Dim::from(width)));
    let counts = Sketch { data_type: DataType::Int64, dims: Some(dims) };
    let x = cx.cast(x, DataType::Int64)?;
    let counts = cx.procedure(&[x], vec![counts], move |x| Ok(vec![pool.count(&x[0])?]))?[0];
    let counts = if counts_all { counts } else { cx.map_with(Scalar::Min, counts, 1.0)? };
    let y = cx.cast(counts, DataType::Float32)?;
    if !is_weighted || weights.is_empty() {
        return Ok(y.into());
    }
    cx.require_equal(weights.len(), width, "`weights` needs an entry for each column")?;
    let weights = cx.constant(Tensor::vector(weights));
    let weights = cx.cast(weights, DataType::Float32)?;
    Ok(cx.mul(y, weights)?.into())
}
