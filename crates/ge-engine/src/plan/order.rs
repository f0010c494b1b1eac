//! Puts a write after the other readers of what it writes to, so that it can be made in place.

use ge_prim::{Prim, Program, ValueId};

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
