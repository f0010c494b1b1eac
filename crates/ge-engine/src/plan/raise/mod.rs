//! Finds composites in programs that arrived taken apart, as exported models do.
//!
//! A recogniser looks back from one value of a simplified program, and says how to make it anew.
//! Whatever else needs a part of the formula keeps that part.

mod attention;
mod gates;
mod rows;

use ge_prim::{Prim, Program, Value, ValueId};
use rustc_hash::FxHashMap;

use super::analysis::{Analysis, Folding, rounding};
use super::reorder;
use super::simplify::{Rewriter, Rewrites, rewrite};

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
        let (unrounded, stand_ins) = without_rounding(&program);
        let mut graph = Analysis::new(unrounded.as_ref().unwrap_or(&program), Folding::On);
        graph.rounded =
            stand_ins.iter().filter_map(|(&id, &x)| Some((x, rounding(&program[id])?))).collect();
        let floats = graph.program.iter().filter(|&(id, _)| graph.is_f32(id));
        let replacements: FxHashMap<ValueId, Replacement> = floats
            .filter_map(|(id, _)| Some((id, recognisers.iter().find_map(|find| find(&graph, id))?)))
            .collect();
        if !replacements.is_empty() {
            let raised = rewrite(&program, &Rewrites { replacements, stand_ins });
            program = raised;
        }
    }
    program
}

/// The program in which 16-bit formulas look as they do in float32, if it has any, and the value that
/// takes the place of each rounding there. Each value keeps its id.
fn without_rounding(program: &Program) -> (Option<Program>, FxHashMap<ValueId, ValueId>) {
    let is_rounding = |value: &Value| rounding(value).is_some();
    if !program.values.iter().any(is_rounding) {
        return Default::default();
    }
    let (graph, mut plain) = (Analysis::new(program, Folding::On), program.clone());
    let mut stand_ins = FxHashMap::default();
    for (id, value) in (0..).map(ValueId::from_index).zip(&mut plain.values) {
        let is_dropped = is_rounding(value)
            && graph.uses(value.operands[0]) == 1
            && !program[value.operands[0]].operands.is_empty()
            && !stand_ins.contains_key(&value.operands[0]);
        if is_dropped {
            stand_ins.insert(id, value.operands[0]);
            (value.prim, value.operands) = (Prim::Unknown, Default::default());
        }
        value.operands.iter_mut().for_each(|x| *x = *stand_ins.get(x).unwrap_or(x));
    }
    plain.outputs.iter_mut().for_each(|x| *x = *stand_ins.get(x).unwrap_or(x));
    (Some(plain), stand_ins)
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
