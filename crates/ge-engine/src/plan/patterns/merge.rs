//! Products of one left side with several weights, such as queries, keys and values.

use std::any::Any;

use ge_ir::Result;
use ge_kernels::gemm::{Activation, Arithmetic};
use ge_kernels::{ElementType, Half};
use ge_prim::ValueId;
use rustc_hash::FxHashMap;

use super::Fusion;
use super::epilogue::{Core, Tailed};
use crate::plan::analysis::Analysis;
use crate::plan::schedule::Scheduler;
use crate::plan::select::Choice;
use crate::plan::steps::product::{self, MergedPart};
use crate::plan::steps::tail::{Reach, TailTerm};
use crate::plan::view::View;

/// The most products that share one step.
const MOST_MERGED: usize = 8;

struct Merged(Vec<MergedPart>, Roundings);

/// Before the bias, and after it.
type Roundings = [Option<Half>; 2];

/// What merged products have in common: their left side, their packing and their roundings.
type Kind = (ValueId, (ElementType, Option<usize>), Roundings);

fn part(graph: &Analysis, choice: &Choice) -> Option<(Kind, MergedPart)> {
    let found: &Tailed = (choice.fusion.as_deref()? as &dyn Any).downcast_ref()?;
    let Core::Product(product) = &found.core else { return None };
    let (before, terms) = match &found.tail.terms[..] {
        [TailTerm::Round(half), rest @ ..] => (Some(*half), rest),
        terms => (None, terms),
    };
    let (terms, after) = match terms {
        [rest @ .., TailTerm::Round(half)] => (rest, Some(*half)),
        [] => (terms, before),
        _ => (terms, None),
    };
    let bias = match *terms {
        [] => None,
        [TailTerm::With { arithmetic: Arithmetic::Add, reach: Reach::Columns, operand }] => {
            Some(operand)
        }
        _ => return None,
    };
    // A result that is returned would have to be copied out again.
    let fits = bias.is_none_or(|bias| graph.is_constant(bias))
        && found.tail.activation == Activation::None
        && !graph.is_returned(choice.root);
    let kind = (product.operands[0], product.packing(graph).filter(|_| fits)?, [before, after]);
    Some((kind, MergedPart { root: choice.root, product: (**product).clone(), bias }))
}

/// Gives the first of such products the work of the others.
pub fn merge_products(graph: &Analysis, choices: Vec<Choice>) -> Vec<Choice> {
    let mut kept: Vec<Choice> = Vec::with_capacity(choices.len());
    let mut groups: FxHashMap<Kind, (usize, Vec<MergedPart>)> = FxHashMap::default();
    for choice in choices {
        if let Some((kind, part)) = part(graph, &choice) {
            let (first, parts) = groups.entry(kind).or_insert((kept.len(), Vec::new()));
            if parts.len() == MOST_MERGED {
                (*first, *parts) = (kept.len(), Vec::new());
            }
            parts.push(part);
            if parts.len() > 1 {
                kept[*first].fusion = Some(Box::new(Merged(parts.clone(), kind.2)));
                kept[*first].covered.extend(choice.covered);
                continue;
            }
        }
        kept.push(choice);
    }
    kept
}

impl Fusion for Merged {
    fn name(&self) -> String {
        let biased = self.0.iter().any(|part| part.bias.is_some());
        format!("{} merged matmuls{}", self.0.len(), if biased { "+bias" } else { "" })
    }

    fn inputs(&self) -> Vec<ValueId> {
        self.0.iter().flat_map(|part| part.product.inputs().into_iter().chain(part.bias)).collect()
    }

    fn schedule(&self, s: &mut Scheduler, root: ValueId) -> Result<View> {
        product::merged(s, self.name(), &self.0, self.1)?;
        s.view(root)
    }
}
