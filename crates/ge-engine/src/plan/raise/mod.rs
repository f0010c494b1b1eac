//! Finds composites in programs that arrived taken apart, as exported models do.
//!
//! A recogniser looks back from one value of a simplified program, and says how to make it anew.
//! Whatever else needs a part of the formula keeps that part.

mod attention;
mod gates;
mod rows;

use ge_prim::{Prim, Program, ValueId};
use rustc_hash::FxHashMap;

use super::analysis::{Analysis, Folding};
use super::reorder;
use super::simplify::{Rewriter, rewrite};

/// Adds the value that takes a root's place, given the new ids of the values before it.
pub(super) type Replacement<'a> = Box<dyn Fn(&mut Rewriter, &[ValueId]) -> ValueId + 'a>;

type Recogniser = for<'a> fn(&Analysis<'a>, ValueId) -> Option<Replacement<'a>>;

/// The second round looks around composites that the first may have found.
const ROUNDS: [&[Recogniser]; 2] = [
    &[gates::recognise, rows::softmax, rows::log_softmax, rows::norm],
    &[rows::group_norm, attention::recognise, reorder::pool_first, reorder::resample_last],
];

pub(super) fn raise(mut program: Program) -> Program {
    for recognisers in ROUNDS {
        let graph = Analysis::new(&program, Folding::On);
        let floats = program.iter().filter(|&(id, _)| graph.is_f32(id));
        let found: FxHashMap<ValueId, Replacement> = floats
            .filter_map(|(id, _)| Some((id, recognisers.iter().find_map(|find| find(&graph, id))?)))
            .collect();
        if !found.is_empty() {
            let raised = rewrite(&program, &found);
            drop(found);
            program = raised;
        }
    }
    program
}

/// A replacement by one primitive of the root's type.
fn by<'a>(
    graph: &Analysis<'a>,
    root: ValueId,
    prim: Prim,
    operands: Vec<ValueId>,
) -> Replacement<'a> {
    let ty = &graph.program[root].ty;
    Box::new(move |rw, moved| {
        let operands: Vec<ValueId> = operands.iter().map(|x| moved[x.index()]).collect();
        rw.add(prim.clone(), &operands, ty.clone())
    })
}

/// `x` and the factor of `x * c` or `x / c`, if it is an ordinary `f32`.
fn scaled(graph: &Analysis, value: ValueId) -> Option<(ValueId, f64)> {
    use ge_prim::Scalar::{Div, Mul};
    let divided = || graph.with_number(value, Div).map(|(x, c)| (x, 1.0 / c));
    graph
        .with_number(value, Mul)
        .or_else(divided)
        .filter(|&(_, factor)| (factor as f32).is_normal())
}
