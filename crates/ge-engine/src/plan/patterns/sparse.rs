//! Sums of gathered rows, with or without weights: over a bag, or at scattered rows.
#![allow(unsafe_code)]

use bytemuck::cast_slice_mut;
use ge_ir::Result;
use ge_kernels::sparse::{self, Terms};
use ge_prim::{Dim, Prim, Reduction, Scalar, ValueId};

use super::Fusion;
use crate::plan::analysis::Analysis;
use crate::plan::frame::Frame;
use crate::plan::schedule::{Scheduler, append};
use crate::plan::steps::{indexing, movement};
use crate::plan::view::{View, row_major};

/// Shorter runs of one weight are left to the element-wise steps.
const LEAST_SPAN: i64 = 4;

struct GatheredSum {
    table: ValueId,
    picks: ValueId,
    /// With how many of the gathered value's first axes they may vary.
    weights: Option<(ValueId, usize)>,
    /// What the terms are added to, and the row of each. Absent for bags.
    scatter: Option<[ValueId; 2]>,
}

pub(super) fn recognise(graph: &Analysis, root: ValueId) -> Option<Box<dyn Fusion>> {
    let sum = match (&graph[root].prim, &graph[root].operands[..]) {
        (Prim::Reduce(Reduction::Sum, axes), &[x]) => {
            terms(graph, x).filter(|sum| *axes == [graph.shape(sum.picks).len() - 1])?
        }
        (Prim::Scatter(0, Some(Reduction::Sum)), &[data, targets, x]) => {
            let (sum, shape) = (terms(graph, x)?, graph.shape(x));
            let (count, others) = graph.shape(targets).split_first()?;
            let has_rows = graph.shape(sum.picks).len() == 1
                && *count == shape[0]
                && others.iter().all(Dim::is_one)
                && graph.shape(data)[1..] == shape[1..];
            has_rows.then_some(GatheredSum { scatter: Some([data, targets]), ..sum })?
        }
        _ => return None,
    };
    graph.is_f32(root).then(|| Box::new(sum) as _)
}

fn terms(graph: &Analysis, value: ValueId) -> Option<GatheredSum> {
    let shape = graph.shape(value);
    let span = |axis: usize| shape[axis..].iter().product::<Dim>().fixed();
    let rows =
        |x: ValueId| {
            let [table, picks] = graph.operands(x, &Prim::Gather(0))?;
            let is_rows = graph.shape(x) == shape && !graph.shape(picks).is_empty();
            (is_rows && !graph.is_constant(x) && graph.shape(table).len() > 1)
                .then_some(GatheredSum { table, picks, weights: None, scatter: None })
        };
    let weighted = |[x, weights]: [ValueId; 2]| {
        let sum = rows(x)?;
        let trailing = graph.shape(weights).iter().rev().position(|dim| !dim.is_one());
        let varying = shape.len() - trailing.unwrap_or(shape.len());
        let varying = varying.max(graph.shape(sum.picks).len());
        let is_wide = weights != x && span(varying).is_none_or(|span| span >= LEAST_SPAN);
        is_wide.then_some(GatheredSum { weights: Some((weights, varying)), ..sum })
    };
    rows(value).or_else(|| graph.either(value, Scalar::Mul).find_map(weighted))
}

/// The step's first two inputs, and its weights.
fn checked_terms<'a>(frame: &Frame<'a>, weights: Option<usize>) -> Result<Terms<'a>> {
    let (table, picks) = (frame.input(0), frame.input(1).values());
    indexing::check(picks, table.shape[0] as i64)?;
    let width = table.shape[1..].iter().product();
    Ok(Terms { table: table.values(), width, picks, weights: frame.values(weights) })
}

impl Fusion for GatheredSum {
    fn name(&self) -> String {
        let product = if self.weights.is_some() { "+mul" } else { "" };
        format!("gather{product}+{}", if self.scatter.is_some() { "scatter" } else { "sum" })
    }

    fn inputs(&self) -> Vec<ValueId> {
        let optional = self.weights.map(|(weights, _)| weights).into_iter();
        let optional = optional.chain(self.scatter.into_iter().flatten());
        [self.table, self.picks].into_iter().chain(optional).collect()
    }

    fn schedule(&self, s: &mut Scheduler, root: ValueId) -> Result<View> {
        let (graph, table) = (s.graph, s.unaligned_view(self.table)?);
        let order = row_major(table.rank());
        let mut inputs = vec![s.dense_in(table, &order)?, s.dense(self.picks)?];
        let weights = self.weights.map(|(weights, varying)| {
            let mut shape = [graph.shape(self.picks), &graph.shape(self.table)[1..]].concat();
            shape[varying..].fill(Dim::ONE);
            let view = s.view(weights)?.broadcast(&shape);
            s.dense_in(view, &row_major(shape.len()))
        });
        let weights = append(&mut inputs, weights)?;
        let ty = &graph[root].ty;
        let Some([data, targets]) = self.scatter else {
            return Ok(s.step(self.name(), inputs, ty, move |frame, result| {
                sparse::sum_bags(&checked_terms(frame, weights)?, cast_slice_mut(result));
                Ok(())
            }));
        };
        let at = inputs.len();
        inputs.extend([s.view(data)?, s.dense(targets)?]);
        let view = s.step(self.name(), inputs, ty, move |frame, result| {
            let (data, targets) = (frame.input(at), frame.input(at + 1).values());
            let terms = checked_terms(frame, weights)?;
            indexing::check(targets, data.shape[0] as i64)?;
            if data.address != result.as_ptr() {
                // SAFETY: the shapes are the same.
                unsafe { movement::place(data, frame, result, 0) };
            }
            sparse::sum_at(&terms, targets, cast_slice_mut(result));
            Ok(())
        });
        s.allow_overwriting(at);
        Ok(view)
    }
}
