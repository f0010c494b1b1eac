//! Sets of integers, which lie along the last axis of a dense or a sparse tensor.

use ge_ir::DataType::{Int32, Int64, UInt8, UInt16, UInt32};
use ge_ir::{Code, Diagnostic, Tensor, TypeSet, try_filled};
use ge_prim::{Dim, Lowering, Outputs, Result, Sketch, Span, Type, ValueId};

use crate::arguments::typed_input;
use crate::procedure::{Procedures, room_for, try_collect};
use crate::sparse::triple::{FIRST, Ports, Rows, SECOND, Triple, bad_value, dense_count};
use crate::sparse::triple::{flat_position, push_coordinates, some_indices};
use crate::{Table, op};

pub(crate) const OPERATORS: Table = &[
    op("DenseToDenseSetOperation", |cx| combine(cx, [Form::Dense("x1"), Form::Dense("x2")])),
    op("DenseToSparseSetOperation", |cx| combine(cx, [Form::Dense("x1"), Form::Sparse(SECOND)])),
    op("SparseToSparseSetOperation", |cx| combine(cx, [Form::Sparse(FIRST), Form::Sparse(SECOND)])),
    op("SetSize", set_size),
];

/// Those that int64 holds in order.
const ELEMENTS: TypeSet = TypeSet::SIGNED.union(TypeSet::of(&[UInt8, UInt16, UInt32]));

/// How an operand is given, and at which ports.
#[derive(Clone, Copy)]
enum Form {
    Dense(&'static str),
    Sparse(Ports<'static>),
}

/// The sets of one operand.
struct Sets {
    /// The lengths of all axes but the last.
    shape: Vec<i64>,
    /// The row-major number of a set and one of its elements, ascending and distinct.
    members: Vec<(i64, i64)>,
}

impl Form {
    fn values_port(self) -> &'static str {
        match self {
            Self::Dense(port) | Self::Sparse([_, port, _]) => port,
        }
    }

    /// Its operands for a procedure, all in int64, and its rank.
    fn operands(self, cx: &mut Lowering) -> Result<(Vec<ValueId>, Dim)> {
        let values = typed_input(cx, self.values_port(), ELEMENTS)?;
        let values = cx.cast(values, Int64)?;
        let (operands, rank) = match self {
            Self::Dense(_) => (vec![values], cx.rank(values)?.into()),
            Self::Sparse(ports) => {
                let x = Triple::read(cx, ports)?;
                (vec![values, x.indices, x.shape], cx.count(x.shape)?)
            }
        };
        let rule = format!("the tensor of `{}` has too few axes", self.values_port());
        cx.require_at_least(&rank, 2, &rule)?;
        Ok((operands, rank))
    }

    fn sets(self, operands: &[Tensor], validates: bool) -> ge_ir::Result<Sets> {
        let (values, mut members) = (operands[0].words::<i64>(), room_for(&[operands[0].len()])?);
        let mut shape = match self {
            Self::Dense(_) => operands[0].shape().iter().map(|&length| length as i64).collect(),
            Self::Sparse(_) => try_collect(operands[2].words::<i64>().iter().copied())?,
        };
        let width = shape.pop().unwrap_or(0);
        dense_count(&shape)?;
        if let Self::Sparse([port, ..]) = self {
            let rows = Rows::of(&operands[1]);
            let mut pairs = rows.iter().zip(rows.iter().skip(1)).filter(|_| validates);
            if let Some((before, after)) = pairs.find(|(before, after)| before >= after) {
                return Err(bad_value(format!(
                    "`{port}` is out of order: {after:?} follows {before:?}"
                )));
            }
            for (row, &value) in rows.iter().zip(values.iter()) {
                members.push((flat_position(row, &shape, port)?, value));
            }
        } else {
            members.extend(values.iter().zip(0..).map(|(&value, place)| (place / width, value)));
        }
        members.sort_unstable();
        members.dedup();
        Ok(Sets { shape, members })
    }
}

fn combine(cx: &mut Lowering, forms: [Form; 2]) -> Result<Outputs> {
    let [x1, x2] = cx.inputs(forms.map(Form::values_port))?;
    let data_type = cx.require_type(x1, ELEMENTS, forms[0].values_port())?;
    cx.output_types(&[Int64, data_type, Int64]);
    cx.require_type(x2, TypeSet::of(&[data_type]), forms[1].values_port())?;
    let modes = [
        ("a-b", [true, false, false]),
        ("intersection", [false, true, false]),
        ("b-a", [false, false, true]),
        ("union", [true; 3]),
    ];
    let (kept, validates) = (cx.choice("set_operation", &modes)?, cx.attr("validate_indices")?);
    let ((first, rank), (second, other_rank)) = (forms[0].operands(cx)?, forms[1].operands(cx)?);
    let rank = cx.require_equal(other_rank, rank, "the operands need one rank")?;
    let results =
        vec![some_indices(&rank), Sketch::of_rank(Int64, 1), Type::new(Int64, [rank]).into()];
    let boundary = first.len();
    let y = cx.procedure(&[first, second].concat(), results, move |operands| {
        let (first, second) = operands.split_at(boundary);
        as_triple(merged(
            forms[0].sets(first, validates)?,
            forms[1].sets(second, validates)?,
            kept,
        )?)
    })?;
    Ok([y[0], cx.cast(y[1], data_type)?, y[2]].into())
}

/// `kept` is for the elements of only `a`, of both, and of only `b`.
fn merged(a: Sets, b: Sets, kept: [bool; 3]) -> ge_ir::Result<Sets> {
    if a.shape != b.shape {
        let message =
            format!("the operands' leading axes differ: got {:?} and {:?}", a.shape, b.shape);
        return Err(Diagnostic::new(Code::ShapeMismatch, message));
    }
    let mut members = room_for(&[a.members.len() + b.members.len()])?;
    let mut rests = [a.members.iter().peekable(), b.members.iter().peekable()];
    while let Some(least) = rests.iter_mut().filter_map(|rest| rest.peek().copied()).min() {
        let [in_a, in_b] = rests.each_mut().map(|rest| rest.next_if_eq(&least).is_some());
        if kept[usize::from(in_b) + usize::from(!in_a)] {
            members.push(*least);
        }
    }
    Ok(Sets { members, ..a })
}

fn as_triple(Sets { mut shape, members }: Sets) -> ge_ir::Result<Vec<Tensor>> {
    let (table, mut widest) = ([members.len(), shape.len() + 1], 0);
    let mut indices = room_for(&table)?;
    for set in members.chunk_by(|a, b| a.0 == b.0) {
        widest = widest.max(set.len() as i64);
        for place in 0..set.len() as i64 {
            push_coordinates(&mut indices, set[0].0, &shape);
            indices.push(place);
        }
    }
    shape.push(widest);
    let values = try_collect(members.iter().map(|&(_, value)| value))?;
    Ok(vec![Tensor::new(&table, indices)?, Tensor::vector(values), Tensor::vector(shape)])
}

fn set_size(cx: &mut Lowering) -> Result<Outputs> {
    let form = Form::Sparse(["set_indices", "set_values", "set_shape"]);
    let ((operands, rank), validates) = (form.operands(cx)?, cx.attr("validate_indices")?);
    let leading = cx.slice(operands[2], 0, Span::new(0, rank - 1))?;
    let result = Type::new(Int32, cx.ints(leading)?).into();
    let sizes = cx.procedure(&operands, vec![result], move |operands| {
        let Sets { shape, members } = form.sets(operands, validates)?;
        let shape = try_collect(shape.into_iter().map(|length| length as usize))?;
        let mut sizes = try_filled(0i32, ge_ir::element_count(&shape)?)?;
        members.iter().for_each(|&(set, _)| sizes[set as usize] += 1);
        Ok(vec![Tensor::new(&shape, sizes)?])
    })?;
    Ok(sizes.into())
}
