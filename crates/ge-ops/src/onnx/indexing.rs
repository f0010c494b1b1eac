//! Gathers and scatters by coordinates.

use ge_ir::{Code, DataType};
use ge_prim::{Dim, Lowering, Outputs, Prim, Reduction, Result, Span, ValueId, fail};

/// `x` seen as a list of slices, and the slice that each set of coordinates picks.
struct Lookup {
    /// `[slices, elements]`.
    table: ValueId,
    rows: ValueId,
    /// Of the picked slices together.
    shape: Vec<Dim>,
}

fn look_up(cx: &mut Lowering, shared: usize) -> Result<Lookup> {
    let [x, indices] = cx.inputs(["x", "indices"])?;
    let (shape, mut picks) = (cx.shape(x)?, cx.shape(indices)?);
    let Some(depth) = picks.pop().filter(|_| shared <= picks.len()) else {
        return fail(Code::ShapeMismatch, format!("`indices` needs more than {shared} axes"));
    };
    let (last, used) = (picks.len(), shared + cx.known(depth)? as usize);
    cx.require_at_most(used, shape.len(), "the coordinates must fit the axes of `x`")?;
    let mut rows = cx.full(0.0, DataType::Int64, &picks)?;
    for (axis, length) in shape[..used].iter().enumerate() {
        let coordinate = if axis < shared {
            cx.require_equal(&picks[axis], length, "`indices` needs the batch axes of `x`")?;
            let counter = cx.iota(length)?;
            cx.along(counter, axis, last)?
        } else {
            let column = cx.slice(indices, last, Span::new(axis - shared, 1))?;
            let column = cx.reshape(column, &picks)?;
            cx.positions(column, length, true)?
        };
        let length = cx.size_scalar(length, DataType::Int64)?;
        let outer = cx.mul(rows, length)?;
        rows = cx.add(outer, coordinate)?;
    }
    let (indexed, slice) = shape.split_at(used);
    let table = cx.reshape(x, &[indexed.iter().product(), slice.iter().product()])?;
    Ok(Lookup { table, rows, shape: [&picks, slice].concat() })
}

pub fn gather(cx: &mut Lowering) -> Result<Outputs> {
    let Lookup { table, rows, shape } = look_up(cx, cx.attr("batch_dims")?)?;
    let picked = cx.emit(Prim::Gather(0), &[table, rows])?;
    Ok(cx.reshape(picked, &shape)?.into())
}

pub fn scatter(cx: &mut Lowering) -> Result<Outputs> {
    use Reduction::{Max, Min, Prod, Sum};
    let modes = [
        ("none", None),
        ("add", Some(Sum)),
        ("mul", Some(Prod)),
        ("max", Some(Max)),
        ("min", Some(Min)),
    ];
    let ([x, updates], how) = (cx.inputs(["x", "updates"])?, cx.choice("reduction", &modes)?);
    let Lookup { table, rows, shape } = look_up(cx, 0)?;
    cx.require_shape(updates, &shape, "`updates` needs one slice for each set of coordinates")?;
    let count = cx.count(rows)?;
    let rows = cx.reshape(rows, &[count.clone(), Dim::ONE])?;
    let updates = cx.reshape(updates, &[count, cx.dim(table, 1)?])?;
    let table = cx.emit(Prim::Scatter(0, how), &[table, rows, updates])?;
    Ok(cx.reshape(table, &cx.shape(x)?)?.into())
}
