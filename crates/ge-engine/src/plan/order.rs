//! Puts a write after the other readers of what it writes to, so that it can be made in place.

use std::any::Any;

use ge_prim::{Prim, Program, ValueId};
use rustc_hash::FxHashMap;

use super::Update;
use super::analysis::Analysis;
use super::select::Choice;
use super::steps::map::FusedMap;

/// Moves to the end each map that gives an input its next value, unless another step needs that.
/// Maps cannot fail, so from the first of them on, no old value has to be kept.
pub(super) fn updates_last(
    graph: &Analysis,
    choices: Vec<Choice>,
    updates: &[Update],
) -> Vec<Choice> {
    let Program { inputs, outputs, .. } = graph.program;
    let replaced: FxHashMap<ValueId, usize> = updates
        .iter()
        .filter(|update| graph[inputs[update.input]].ty == graph[outputs[update.output]].ty)
        .map(|update| (outputs[update.output], update.input))
        .collect();
    if replaced.is_empty() {
        return choices;
    }
    let (mut early, mut late) = (Vec::new(), Vec::new());
    for mut choice in choices {
        let fusion = choice.fusion.as_deref_mut().filter(|_| !graph.is_read(choice.root));
        let map = fusion.and_then(|fusion| (fusion as &mut dyn Any).downcast_mut::<FusedMap>());
        let mut is_update = false;
        for result in map.into_iter().flat_map(FusedMap::results_mut) {
            result.replaces = replaced.get(&result.value).copied();
            is_update |= result.replaces.is_some();
        }
        if is_update { &mut late } else { &mut early }.push(choice);
    }
    early.append(&mut late);
    early
}

/// Moves each scatter or concatenation whose first operand is read again later to the end of the
/// program, with all that depends on it.
pub(super) fn writes_last(mut program: Program) -> Program {
    // The value whose memory each one is a view of, and the last value that reads that memory.
    let mut bases: Vec<ValueId> = Vec::with_capacity(program.values.len());
    let mut last_reader = vec![ValueId::from_index(0); program.values.len()];
    for (id, value) in program.iter() {
        let is_view = matches!(
            value.prim,
            Prim::Reshape(_) | Prim::Transpose(_) | Prim::Slice(_) | Prim::Broadcast(_)
        );
        value.operands.iter().for_each(|x| last_reader[bases[x.index()].index()] = id);
        bases.push(if is_view { bases[value.operands[0].index()] } else { id });
    }
    let mut is_late: Vec<bool> = Vec::with_capacity(bases.len());
    for (id, value) in program.iter() {
        let target = value.operands.first().map(|x| bases[x.index()]);
        // Only an input is likely to be far larger than what is written to it.
        let waits = matches!(value.prim, Prim::Scatter(..) | Prim::Concat(0))
            && target.is_some_and(|target| {
                matches!(program[target].prim, Prim::Input(_)) && last_reader[target.index()] > id
            });
        is_late.push(waits || value.operands.iter().any(|x| is_late[x.index()]));
    }
    if !is_late.contains(&true) {
        return program;
    }

    let mut values: Vec<_> = std::mem::take(&mut program.values).into_iter().enumerate().collect();
    values.sort_unstable_by_key(|&(index, _)| (is_late[index], index));
    let mut places = bases;
    for (place, (index, mut value)) in values.into_iter().enumerate() {
        places[index] = ValueId::from_index(place);
        value.operands.iter_mut().for_each(|x| *x = places[x.index()]);
        program.push(value);
    }
    program.inputs.iter_mut().chain(&mut program.outputs).for_each(|x| *x = places[x.index()]);
    program.symbols.renumber(|x| places[x.index()]);
    program
}
