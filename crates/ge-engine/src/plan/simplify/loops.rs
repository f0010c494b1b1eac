//! GE's `While` can only carry its tables, and read and write them at a counter. A table that has a
//! row for each pass becomes a sliced input or a stacked output, which costs the pass no step.

use std::sync::Arc;

use ge_ir::DataType;
use ge_prim::{Dim, Loop, Prim, Program, Role, Scalar, Type, Value, ValueId};

use super::Rewriter;
use crate::plan::analysis::number;

/// What a body does at its counter.
struct Rows<'a> {
    work: &'a Loop,
    /// For each value: what it is without reshapes that change nothing.
    plain: Vec<ValueId>,
    /// Of a plain value, by values and by outputs.
    uses: Vec<usize>,
    /// Whether it holds the number of the pass and nothing else.
    is_pass: Vec<bool>,
}

impl<'a> Rows<'a> {
    fn new(work: &'a Loop, counter: usize) -> Self {
        let (body, count) = (&work.body, work.body.values.len());
        let mut rows = Rows { work, plain: Vec::new(), uses: vec![0; count], is_pass: Vec::new() };
        for (id, value) in body.iter() {
            let keeps_number = match &value.prim {
                Prim::Reshape(_) | Prim::Broadcast(_) | Prim::Slice(_) => true,
                Prim::Index { length, .. } => *length == work.trips,
                prim => *prim == Prim::Map(Scalar::Cast(DataType::Int64)),
            };
            let follows = keeps_number && rows.is_pass[value.operands[0].index()];
            rows.is_pass
                .push(id == body.inputs[counter] || follows && value.ty.fixed_count() == Some(1));
            if matches!(value.prim, Prim::Reshape(_)) && body[value.operands[0]].ty == value.ty {
                rows.plain.push(rows.plain[value.operands[0].index()]);
            } else {
                rows.plain.push(id);
                value.operands.iter().for_each(|x| rows.uses[rows.plain[x.index()].index()] += 1);
            }
        }
        body.outputs.iter().for_each(|x| rows.uses[rows.plain[x.index()].index()] += 1);
        rows
    }

    /// The input at whose row for this pass the value does that.
    fn table(&self, value: &Value, access: Prim) -> Option<usize> {
        let &[table, position, ..] = &value.operands[..] else { return None };
        let table = &self.work.body[self.plain[table.index()]];
        let Prim::Input(input) = table.prim else { return None };
        let fits = table.shape().first() == Some(&self.work.trips);
        (value.prim == access && self.is_pass[position.index()] && fits).then_some(input)
    }

    fn read(&self, value: &Value) -> Option<usize> {
        self.table(value, Prim::Gather(0))
    }

    /// The row that each pass writes to a carried input, whose only other uses are so many `reads`.
    fn written(&self, input: usize, reads: usize) -> Option<ValueId> {
        let body = &self.work.body;
        let (old, new) = (body.inputs[input], self.plain[body.outputs[input].index()]);
        self.table(&body[new], Prim::Scatter(0, None)).filter(|&found| found == input)?;
        let row = body[new].operands[2];
        let is_whole =
            body[row].shape()[0].is_one() && body[row].shape()[1..] == body[old].shape()[1..];
        let is_private = self.uses[new.index()] == 1 && self.uses[old.index()] == 1 + reads;
        (is_whole && is_private).then_some(row)
    }
}

/// Whether a carried scalar is 0, 1, 2 and so on, and cannot wrap.
fn counts(rw: &Rewriter, work: &Loop, operands: &[ValueId], input: usize) -> bool {
    let (body, counter) = (&work.body, work.body.inputs[input]);
    let (next, data_type) = (&body[body.outputs[input]], body[counter].data_type());
    let is_one = |x: ValueId| match body[x].prim {
        Prim::Input(k) => work.roles[k] == Role::Whole && number(&rw[operands[k]]) == Some(1.0),
        _ => number(&body[x]) == Some(1.0),
    };
    let holds =
        |(_, most): (i128, i128)| i128::from(work.trips.fixed().unwrap_or(i64::MAX)) <= most;
    next.prim == Prim::Map(Scalar::Add)
        && (0..2).any(|side| next.operands[side] == counter && is_one(next.operands[1 - side]))
        && (next.shape().is_empty() && data_type.integer_range().is_some_and(holds))
        && number(&rw[operands[input]]) == Some(0.0)
}

/// The results of the loop, unless it has no such table.
pub(super) fn slice_and_stack(
    rw: &mut Rewriter,
    work: &Loop,
    operands: &[ValueId],
) -> Option<Vec<ValueId>> {
    let (old, carried) = (&work.body, work.carried());
    let counter = (0..carried).find(|&input| counts(rw, work, operands, input))?;
    let (rows, mut reads) = (Rows::new(work, counter), vec![0; operands.len()]);
    old.values.iter().filter_map(|value| rows.read(value)).for_each(|input| reads[input] += 1);
    let written = |input: usize| (input < carried).then(|| rows.written(input, reads[input]))?;
    let is_table = |input: usize| {
        written(input).is_some() || work.roles[input] == Role::Whole && reads[input] > 0
    };
    if !(0..operands.len()).any(is_table) {
        return None;
    }

    // Until the dead ones are gone, an input is numbered by its place in `given`.
    let (mut body, mut given) = (Program::default(), Vec::new());
    let mut take = |body: &mut Program, input: usize, operand: ValueId, role: Role, ty: Type| {
        given.push((role, operand));
        body.push(Value {
            prim: Prim::Input(given.len() - 1),
            ty,
            ..old[old.inputs[input]].clone()
        })
    };
    let numbers = rw.add(
        Prim::Iota(work.trips.clone()),
        &[],
        Type::new(DataType::Int64, [work.trips.clone()]),
    );
    let (mut arguments, mut slices) = (Vec::new(), Vec::new());
    for (input, (&operand, &role)) in operands.iter().zip(&work.roles).enumerate() {
        let ty = old[old.inputs[input]].ty.clone();
        arguments.push(match input == counter {
            true => take(&mut body, input, rw.cast(numbers, ty.data_type), Role::Sliced, ty),
            false => take(&mut body, input, operand, role, ty),
        });
    }
    for (input, &operand) in operands.iter().enumerate() {
        let row = || Type::new(rw[operand].data_type(), &old[old.inputs[input]].shape()[1..]);
        slices.push(is_table(input).then(|| take(&mut body, input, operand, Role::Sliced, row())));
    }
    let mut moved: Vec<ValueId> = Vec::with_capacity(old.values.len());
    for value in &old.values {
        let operands = value.operands.iter().map(|x| moved[x.index()]).collect();
        moved.push(match (&value.prim, rows.read(value).and_then(|input| slices[input])) {
            (Prim::Input(input), _) => arguments[*input],
            (_, Some(slice)) => reshaped(&mut body, slice, value.shape()),
            _ => body.push(Value { operands, ..value.clone() }),
        });
    }
    // The old results that the new loop gives, in its order.
    let (tables, kept): (Vec<_>, Vec<_>) = (0..old.outputs.len())
        .filter(|&result| result != counter)
        .partition(|&result| written(result).is_some());
    body.outputs = kept.iter().map(|&result| moved[old.outputs[result].index()]).collect();
    for row in tables.iter().filter_map(|&table| written(table)) {
        let item = reshaped(&mut body, moved[row.index()], &old[row].shape()[1..]);
        body.outputs.push(item);
    }
    body.inputs = kept
        .iter()
        .take_while(|&&result| result < carried)
        .map(|&input| arguments[input])
        .collect();
    body.prune();
    let (roles, operands) = number_inputs(&mut body, &given);

    let new = Loop { trips: work.trips.clone(), roles, body };
    let first = new.result_type(0);
    let whole = rw.add(Prim::Loop(Arc::new(new)), &operands, first);
    let mut results = vec![whole; old.outputs.len()];
    results[counter] =
        rw.add(Prim::Sizes(vec![work.trips.clone()]), &[], work.result_type(counter));
    for (place, &result) in kept.iter().chain(&tables).enumerate().skip(1) {
        results[result] = rw.add(Prim::Result(place), &[whole], work.result_type(result));
    }
    Some(results)
}

fn reshaped(body: &mut Program, x: ValueId, shape: &[Dim]) -> ValueId {
    let (ty, origin) = (Type::new(body[x].data_type(), shape), body[x].origin.clone());
    body.push(Value { prim: Prim::Reshape(shape.to_vec()), operands: [x][..].into(), ty, origin })
}

/// Lists the inputs that remain, after the carried ones, and gives their roles and operands.
fn number_inputs(body: &mut Program, given: &[(Role, ValueId)]) -> (Vec<Role>, Vec<ValueId>) {
    let is_other =
        |value: &Value| matches!(value.prim, Prim::Input(k) if given[k].0 != Role::Carried);
    let others: Vec<_> =
        body.iter().filter(|(_, value)| is_other(value)).map(|(id, _)| id).collect();
    body.inputs.extend(others);
    let inputs = body.inputs.clone();
    let renumber = |(number, input): (usize, ValueId)| {
        let Prim::Input(place) = std::mem::replace(&mut body[input].prim, Prim::Input(number))
        else {
            unreachable!("it is an input")
        };
        given[place]
    };
    inputs.into_iter().enumerate().map(renumber).unzip()
}
