//! Reads axes, sizes and counts by name, whether the prototype has them as inputs or as attributes.
//! So one lowering serves both an operator and its `D` twin.

use ge_ir::{AttrType, Code, DataType, TypeSet};
use ge_prim::{Dim, Lowering, Outputs, Result, ValueId, fail};

use crate::prototype;

fn attr_type(cx: &Lowering, name: &str) -> Option<AttrType> {
    Some(prototype(&cx.node().op_type)?.attr(name)?.attr_type)
}

pub(crate) fn is_given(cx: &Lowering, name: &str) -> bool {
    cx.has_input(name) || attr_type(cx, name).is_some()
}

/// The integers in row-major order, whatever their shape.
pub(crate) fn sizes(cx: &mut Lowering, name: &str) -> Result<Vec<Dim>> {
    let numbers: Vec<i64> = match attr_type(cx, name) {
        Some(AttrType::ListListInt) => cx.attr::<Vec<Vec<i64>>>(name)?.concat(),
        Some(_) => cx.attr(name)?,
        None => {
            let value = typed_input(cx, name, TypeSet::INTEGERS)?;
            return cx.ints(value);
        }
    };
    Ok(numbers.into_iter().map(Dim::from).collect())
}

pub(crate) fn size(cx: &mut Lowering, name: &str) -> Result<Dim> {
    if attr_type(cx, name).is_some() {
        return cx.attr::<i64>(name).map(Dim::from);
    }
    let value = one_value(cx, name)?;
    cx.require_type(value, TypeSet::INTEGERS, name)?;
    cx.int(value)
}

/// As [`sizes`], none of which may be negative.
pub(crate) fn lengths(cx: &mut Lowering, name: &str) -> Result<Vec<Dim>> {
    let (lengths, subject) = (sizes(cx, name)?, format!("an entry of `{name}`"));
    lengths.iter().try_for_each(|length| require_not_negative(cx, &subject, length))?;
    Ok(lengths)
}

/// As [`sizes`], where each new value compiles a variant.
pub(crate) fn integers(cx: &mut Lowering, name: &str) -> Result<Vec<i64>> {
    sizes(cx, name)?.into_iter().map(|size| cx.known(size)).collect()
}

pub(crate) fn axis(cx: &mut Lowering, name: &str, rank: usize) -> Result<usize> {
    let axis = size(cx, name)?;
    let axis = cx.known(axis)?;
    naming(name, cx.axis(axis, rank))
}

/// As in PyTorch, a scalar may be given the axis 0 or -1, which stands for none.
pub(crate) fn axes(cx: &mut Lowering, name: &str, rank: usize) -> Result<Vec<usize>> {
    match &integers(cx, name)?[..] {
        [0 | -1] if rank == 0 => Ok(Vec::new()),
        axes => naming(name, cx.axes(axes, rank)),
    }
}

/// As [`axes`], where an empty list stands for all of them.
pub(crate) fn axes_or_all(cx: &mut Lowering, name: &str, rank: usize) -> Result<Vec<usize>> {
    let axes = axes(cx, name, rank)?;
    Ok(if axes.is_empty() { (0..rank).collect() } else { axes })
}

/// Runs a rule that works along one axis of the input `port`. As in PyTorch, a scalar counts as a
/// vector of one element, and gives scalars.
pub(crate) fn scalar_as_vector(
    cx: &mut Lowering,
    port: &str,
    rule: impl FnOnce(&mut Lowering) -> Result<Outputs>,
) -> Result<Outputs> {
    let x = cx.input(port)?;
    if !matches!(cx.rank(x), Ok(0)) {
        return rule(cx);
    }
    let vector = cx.reshape(x, &[Dim::ONE])?;
    let outputs = cx.lower_with(&[(port, vector)], rule)?;
    Ok(outputs.iter().map(|&y| cx.reshape(y, &[])).collect::<Result<Vec<_>>>()?.into())
}

fn naming<T>(name: &str, result: Result<T>) -> Result<T> {
    result.or_else(|halt| {
        let problem = halt.into_diagnostic();
        fail(problem.code, format!("in `{name}`, {}", problem.message))
    })
}

/// An input of one element, as a scalar.
pub(crate) fn one_value(cx: &mut Lowering, name: &str) -> Result<ValueId> {
    let value = cx.input(name)?;
    if let Ok(count) = cx.count(value) {
        cx.require_equal(count, 1, &format!("`{name}` must have one element"))?;
    }
    cx.reshape(value, &[])
}

pub(crate) fn typed_input(cx: &mut Lowering, name: &str, allowed: TypeSet) -> Result<ValueId> {
    let value = cx.input(name)?;
    cx.require_type(value, allowed, name).map(|_| value)
}

/// The inputs in their common type, which is also that of the outputs if a rank is unknown.
pub(crate) fn promoted<const N: usize>(
    cx: &mut Lowering,
    names: [&str; N],
) -> Result<[ValueId; N]> {
    let inputs = cx.inputs(names)?;
    let values = cx.promote(inputs)?;
    cx.output_types(&[cx.data_type(values[0])]);
    Ok(values)
}

/// The attribute `dtype` of an operator whose output holds sizes or positions.
pub(crate) fn index_type(cx: &mut Lowering) -> Result<DataType> {
    let data_type = cx.attr("dtype")?;
    if !matches!(data_type, DataType::Int32 | DataType::Int64) {
        return fail(
            Code::BadAttribute,
            format!("`dtype` must be int32 or int64: got {data_type}"),
        );
    }
    cx.output_types(&[data_type]);
    Ok(data_type)
}

pub(crate) fn require_not_negative(cx: &mut Lowering, subject: &str, found: &Dim) -> Result<()> {
    if cx.is_at_most(0, found).unwrap_or(true) {
        return Ok(());
    }
    fail(Code::BadValue, format!("{subject} cannot be negative: got {}", cx.show(found)))
}

pub(crate) fn require_within(
    cx: &mut Lowering,
    subject: &str,
    found: &Dim,
    most: &Dim,
) -> Result<()> {
    require_not_negative(cx, subject, found)?;
    if cx.is_at_most(found, most).unwrap_or(true) {
        return Ok(());
    }
    let (found, most) = (cx.show(found), cx.show(most));
    fail(Code::BadValue, format!("{subject} can be {most} at most: got {found}"))
}

/// One of two sizes, by the sign of `number`. Without a run this is a formula that covers both.
pub(crate) fn if_negative(cx: &mut Lowering, number: &Dim, yes: Dim, no: Dim) -> Dim {
    match cx.is_at_most(0, number) {
        Ok(true) => no,
        Ok(false) => yes,
        Err(_) => {
            let not_positive = cx.min(number, 0);
            let minus_one_if_negative = cx.max(not_positive, -1);
            &no + (&no - yes) * minus_one_if_negative
        }
    }
}
