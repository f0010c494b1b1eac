//! Einstein summation, as transposes and batched matrix products.

use std::collections::BTreeMap;

use ge_ir::Code;
use ge_prim::{Dim, Lowering, Outputs, Reduction, Result, Scalar, ValueId, fail};

use crate::idioms::Idioms;

/// Labels sort as an implicit output lists them.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Subscript {
    /// One of the axes that `...` stands for; -1 is the last.
    Batch(isize),
    Letter(char),
}

type Lengths = BTreeMap<Subscript, Dim>;

/// A tensor with a label on each axis.
struct Labelled {
    value: ValueId,
    labels: Vec<Subscript>,
}

fn bad_equation<T>(reason: impl std::fmt::Display) -> Result<T> {
    fail(Code::BadAttribute, format!("`equation` {reason}"))
}

/// `batch` gives the number of axes for `...`, from the number of letters.
fn parse(text: &str, batch: impl Fn(usize) -> usize) -> Result<Vec<Subscript>> {
    let dots = text.split_once("...");
    let (before, after) = dots.unwrap_or((text, ""));
    if let Some(stray) = before.chars().chain(after.chars()).find(|c| !c.is_ascii_alphabetic()) {
        return bad_equation(format_args!("has a stray {stray:?}"));
    }
    let batch = dots.map_or(0, |_| batch(before.len() + after.len())) as isize;
    let (before, after) =
        (before.chars().map(Subscript::Letter), after.chars().map(Subscript::Letter));
    Ok(before.chain((-batch..0).map(Subscript::Batch)).chain(after).collect())
}

fn output_labels(
    text: Option<&str>,
    inputs: &[Subscript],
    lengths: &Lengths,
) -> Result<Vec<Subscript>> {
    let is_batch = |label: &Subscript| matches!(label, Subscript::Batch(_));
    let count =
        |labels: &[Subscript], label: &Subscript| labels.iter().filter(|&l| l == label).count();
    let Some(text) = text else {
        return Ok(lengths
            .keys()
            .copied()
            .filter(|l| is_batch(l) || count(inputs, l) == 1)
            .collect());
    };
    let labels = parse(text, |_| lengths.keys().filter(|label| is_batch(label)).count())?;
    if !labels.iter().all(|label| lengths.contains_key(label) && count(&labels, label) == 1) {
        return bad_equation("must list in its result only letters of its inputs, each once");
    }
    Ok(labels)
}

impl Labelled {
    fn axes(&self, labels: &[Subscript]) -> Vec<usize> {
        labels.iter().filter_map(|label| self.labels.iter().position(|l| l == label)).collect()
    }

    /// Keeps only the diagonal of axes that share a label.
    fn diagonal(mut self, cx: &mut Lowering) -> Result<Self> {
        for second in (1..self.labels.len()).rev() {
            let first = self.axes(&self.labels[second..=second])[0];
            if first < second {
                let length = cx.dim(self.value, first)?;
                let rule = "axes that share a letter must have one length";
                let other = cx.dim(self.value, second)?;
                cx.require_equal(other, &length, rule)?;
                let adjacent = cx.move_axis(self.value, second, first + 1)?;
                let merged = cx.merge_axes(adjacent, first..first + 2)?;
                let (counter, step) = (cx.iota(&length)?, cx.index_scalar(length + 1)?);
                let positions = cx.mul(counter, step)?;
                self.value = cx.gather(merged, positions, first, false)?;
                self.labels.remove(second);
            }
        }
        Ok(self)
    }

    /// Sums over the axes whose labels are not `kept`.
    fn summed(mut self, cx: &mut Lowering, kept: impl Fn(&Subscript) -> bool) -> Result<Self> {
        let axes: Vec<_> = (0..self.labels.len()).filter(|&i| !kept(&self.labels[i])).collect();
        if !axes.is_empty() {
            let sum = cx.reduce(Reduction::Sum, self.value, &axes)?;
            self.value = cx.squeeze(sum, &axes)?;
            self.labels.retain(kept);
        }
        Ok(self)
    }

    /// The tensor as `[batch.., rows, columns]`.
    fn matrices(&self, cx: &mut Lowering, groups: [&[Subscript]; 3]) -> Result<ValueId> {
        let [batch, rows, columns] = groups.map(<[Subscript]>::len);
        let ordered = cx.transpose(self.value, &self.axes(&groups.concat()))?;
        let merged = cx.merge_axes(ordered, batch + rows..batch + rows + columns)?;
        cx.merge_axes(merged, batch..batch + rows)
    }

    fn times(
        self,
        cx: &mut Lowering,
        other: Self,
        needed: impl Fn(&Subscript) -> bool,
        lengths: &Lengths,
    ) -> Result<Self> {
        let a = self.summed(cx, |label| needed(label) || other.labels.contains(label))?;
        let b = other.summed(cx, |label| needed(label) || a.labels.contains(label))?;
        let (shared, rows): (Vec<_>, Vec<_>) = a.labels.iter().partition(|l| b.labels.contains(l));
        let (batch, inner): (Vec<_>, Vec<_>) = shared.into_iter().partition(needed);
        let columns: Vec<_> = b.labels.iter().copied().filter(|l| !a.labels.contains(l)).collect();
        let left = a.matrices(cx, [&batch, &rows, &inner])?;
        let right = b.matrices(cx, [&batch, &inner, &columns])?;
        let [left, right] = cx.promote([left, right])?;
        let product = match inner.is_empty() {
            true => cx.map(Scalar::Mul, [left, right])?,
            false => cx.matmul(left, right)?,
        };
        let labels = [batch, rows, columns].concat();
        Ok(Self { value: cx.reshape(product, &shape_of(&labels, lengths))?, labels })
    }
}

fn shape_of(labels: &[Subscript], lengths: &Lengths) -> Vec<Dim> {
    labels.iter().map(|label| lengths[label].clone()).collect()
}

pub(crate) fn einsum(cx: &mut Lowering) -> Result<Outputs> {
    let equation: String = cx.attr::<String>("equation")?.split_whitespace().collect();
    let (inputs, output) = equation.split_once("->").unzip();
    let texts: Vec<_> = inputs.unwrap_or(&equation).split(',').collect();
    let xs = cx.dynamic_input("x")?;
    if texts.len() != xs.len() {
        return bad_equation(format_args!(
            "has {} operands, and `x` has {}",
            texts.len(),
            xs.len()
        ));
    }

    let (mut terms, mut lengths, mut all_labels) = (Vec::new(), Lengths::new(), Vec::new());
    for (value, text) in xs.into_iter().zip(texts) {
        let rank = cx.rank(value)?;
        let labels = parse(text, |letters| rank.saturating_sub(letters))?;
        cx.require_equal(
            rank,
            labels.len(),
            &format!("the operand `{text}` needs an axis a letter"),
        )?;
        all_labels.extend(&labels);
        let term = Labelled { value, labels }.diagonal(cx)?;
        for (label, length) in term.labels.iter().zip(cx.shape(term.value)?) {
            let known = lengths.entry(*label).or_insert(Dim::ONE);
            let pair = [known.clone(), length];
            *known = match (cx.broadcast_shapes(&pair[..1], &pair[1..]), label) {
                (Err(ge_prim::Halt::Failed(_)), Subscript::Letter(letter)) => cx.require_equal(
                    &pair[1],
                    &pair[0],
                    &format!("`{letter}` must have one length"),
                )?,
                (common, _) => common?.remove(0),
            };
        }
        terms.push(term);
    }
    let output = output_labels(output, &all_labels, &lengths)?;

    let mut last_use = BTreeMap::new();
    for (number, term) in terms.iter_mut().enumerate() {
        term.value = cx.broadcast(term.value, &shape_of(&term.labels, &lengths))?;
        last_use.extend(term.labels.iter().map(|&label| (label, number)));
    }
    let mut product = terms.remove(0);
    for (number, term) in (1..).zip(terms) {
        let needed = |label: &Subscript| output.contains(label) || last_use[label] > number;
        product = product.times(cx, term, needed, &lengths)?;
    }
    let result = product.summed(cx, |label| output.contains(label))?;
    Ok(cx.transpose(result.value, &result.axes(&output))?.into())
}
