//! Collectives in which the ranks have shares of different sizes. Each is one all-to-all.

use ge_ir::limits::MAX_ELEMENTS;
use ge_ir::{Code, DataType, TypeSet};
use ge_prim::{Dim, Exchange, Lowering, Outputs, Result, Scalar, Sketch, ValueId};

use super::{call, group_size, rank_named, reduction, roll_call};
use crate::arguments::{self, require_within, typed_input};
use crate::checks::Checks;
use crate::idioms::Idioms;
use crate::linear::is_placeholder;

/// Takes the data, the counts and displacements to send, and those to receive.
fn exchange(cx: &mut Lowering, operands: &[ValueId]) -> Result<ValueId> {
    let result = Sketch::of_rank(cx.data_type(operands[0]), 1);
    Ok(call(cx, Exchange::AllToAllV, operands, vec![result])?[0])
}

pub(super) fn all_to_all(cx: &mut Lowering) -> Result<Outputs> {
    let mut operands = vec![cx.input("send_data")?];
    for port in ["send_counts", "send_displacements", "recv_counts", "recv_displacements"] {
        operands.push(typed_input(cx, port, TypeSet::INTEGERS)?);
    }
    Ok(exchange(cx, &operands)?.into())
}

/// A run of rows for each rank.
struct Runs {
    counts: Vec<Dim>,
    starts: Vec<Dim>,
}

impl Runs {
    fn end_to_end(counts: Vec<Dim>) -> Self {
        let advance = |end: &mut Dim, count| Some(std::mem::replace(end, &*end + count));
        Self { starts: counts.iter().scan(Dim::ZERO, advance).collect(), counts }
    }

    /// From an input of counts, and one of displacements that must be empty.
    fn read(cx: &mut Lowering, [counts, displacements]: [&str; 2]) -> Result<Self> {
        if let Some(given) = cx.optional_input(displacements)? {
            cx.count(given).and_then(|count| cx.known(count))?;
            if !is_placeholder(cx, given) {
                cx.require_absent(&[displacements])?;
            }
        }
        let (runs, ranks) = (Self::end_to_end(checked_counts(cx, counts)?), group_size(cx)?);
        cx.require_equal(runs.counts.len(), ranks, &format!("`{counts}` needs an entry a rank"))?;
        Ok(runs)
    }

    fn total(&self) -> Dim {
        self.counts.iter().sum()
    }
}

fn checked_counts(cx: &mut Lowering, port: &str) -> Result<Vec<Dim>> {
    let (counts, subject) = (arguments::sizes(cx, port)?, format!("an entry of `{port}`"));
    counts
        .iter()
        .try_for_each(|count| require_within(cx, &subject, count, &MAX_ELEMENTS.into()))?;
    Ok(counts)
}

/// The rows that this rank receives, end to end.
fn exchange_rows(cx: &mut Lowering, x: ValueId, [sent, received]: [&Runs; 2]) -> Result<ValueId> {
    let (mut shape, mut operands) = (cx.shape(x)?, vec![x]);
    let width: Dim = shape[1..].iter().product();
    for rows in [&sent.counts, &sent.starts, &received.counts, &received.starts] {
        let elements: Vec<_> = rows.iter().map(|rows| rows * &width).collect();
        operands.push(cx.sizes(&elements, DataType::Int64)?);
    }
    shape[0] = received.total();
    let flat = exchange(cx, &operands)?;
    cx.reshape(flat, &shape)
}

pub(super) fn all_gather(cx: &mut Lowering) -> Result<Outputs> {
    let (x, own) = (cx.ranked_input("x", 1..)?, arguments::size(cx, "send_count")?);
    require_within(cx, "`send_count`", &own, &cx.dim(x, 0)?)?;
    let received = Runs::read(cx, ["recv_counts", "recv_displacements"])?;
    let ranks = received.counts.len();
    let sent = Runs { counts: vec![own; ranks], starts: vec![Dim::ZERO; ranks] };
    Ok(exchange_rows(cx, x, [&sent, &received])?.into())
}

pub(super) fn reduce_scatter(cx: &mut Lowering) -> Result<Outputs> {
    let (x, own) = (cx.ranked_input("x", 1..)?, arguments::size(cx, "recv_count")?);
    let (how, mut shape) = (reduction(cx, "reduction")?, cx.shape(x)?);
    cx.require_type(x, TypeSet::NUMBERS, "x")?;
    require_within(cx, "`recv_count`", &own, &shape[0])?;
    let sent = Runs::read(cx, ["send_counts", "send_displacements"])?;
    cx.require_equal(sent.total(), &shape[0], "`send_counts` must add up to the rows of `x`")?;
    let ranks = sent.counts.len();
    let shares = exchange_rows(cx, x, [&sent, &Runs::end_to_end(vec![own.clone(); ranks])])?;
    shape.splice(..1, [ranks.into(), own]);
    let by_rank = cx.reshape(shares, &shape)?;
    let y = cx.reduce(how, by_rank, &[0])?;
    Ok(cx.squeeze(y, &[0])?.into())
}

pub(super) fn all_to_all_by_matrix(cx: &mut Lowering) -> Result<Outputs> {
    const MATRIX: &str = "send_count_matrix";
    let ([x, matrix], rank) = (cx.inputs(["send_data", MATRIX])?, rank_named(cx, "rank")?);
    let counts = checked_counts(cx, MATRIX)?;
    let claims = roll_call(cx, rank)?;
    let size = cx.dim(claims, 0)?;
    cx.require_lengths(matrix, &[size.clone(), size.clone()], MATRIX)?;
    let ranks = counts.len().isqrt();
    require_within(cx, "`rank`", &rank.into(), &(Dim::from(ranks) - 1))?;
    let places = cx.iota(size)?;
    let is_own = cx.map(Scalar::Eq, [claims, places])?;
    cx.assert(is_own, Code::Collective, "each rank must give its own number as `rank`")?;

    let sent = Runs::end_to_end(counts[rank * ranks..][..ranks].to_vec());
    let received = Runs::end_to_end(counts[rank..].iter().step_by(ranks).cloned().collect());
    let x = cx.flatten(x)?;
    Ok(exchange_rows(cx, x, [&sent, &received])?.into())
}
