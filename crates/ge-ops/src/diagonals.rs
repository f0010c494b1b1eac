//! Operators that build, read or write the diagonals of matrices.

use ge_ir::{Code, DataType, TypeSet};
use ge_prim::{Dim, Lowering, Outputs, Prim, Reduction, Result, Scalar, ValueId, fail};

use crate::arguments::{if_negative, is_given, lengths, one_value, size, sizes, typed_input};
use crate::checks::Checks;
use crate::idioms::Idioms;
use crate::indexing::gathering::diagonals;
use crate::places::Places;
use crate::shapes::product;
use crate::{Table, op};

pub(crate) const OPERATORS: Table = &[
    op("Diag", diag).twin("DiagD"),
    op("DiagPart", diag_part).twin("DiagPartD"),
    op("DiagV2", diag_v2),
    op("DiagFlat", diag_flat),
    op("MatrixDiag", |cx| matrix_diag(cx, "x")),
    op("MatrixDiagV2", |cx| matrix_diag(cx, "diagonal")),
    op("MatrixDiagV3", |cx| matrix_diag(cx, "x")),
    op("MatrixDiagD", matrix_diag_assisted),
    op("MatrixDiagPart", |cx| matrix_diag_part(cx, "x")),
    op("MatrixDiagPartV2", |cx| matrix_diag_part(cx, "input")),
    op("MatrixDiagPartV3", |cx| matrix_diag_part(cx, "x")),
    op("MatrixDiagPartD", matrix_diag_part_assisted),
    op("MatrixSetDiag", |cx| matrix_set_diag(cx, "x")).twin("MatrixSetDiagD").keeps(&["x"]),
    op("MatrixSetDiagV2", |cx| matrix_set_diag(cx, "input")).keeps(&["input"]),
    op("MatrixSetDiagV3", |cx| matrix_set_diag(cx, "input")).keeps(&["input"]),
    op("MatrixBandPart", band_part).keeps(&["x"]),
    op("Eye", eye),
    op("FillDiagonal", fill_diagonal).keeps(&["x"]),
    op("Trace", trace),
];

/// Neighbouring diagonals, packed one to a row from the highest down. Diagonal 0 is the main one.
struct Band {
    lowest: Dim,
    highest: Dim,
    /// A single diagonal is packed without an axis for the rows.
    is_single: bool,
    /// Whether a short diagonal goes to the end of its row: above the main one, and below it.
    to_the_right: [bool; 2],
}

/// Where the packed form of a band lies in a flattened matrix.
struct Placement {
    positions: ValueId,
    /// For each packed place, how far off the nearest place that holds an element is.
    to_element: ValueId,
}

impl Band {
    fn single(diagonal: impl Into<Dim>) -> Self {
        let lowest = diagonal.into();
        Self { highest: lowest.clone(), lowest, is_single: true, to_the_right: [false; 2] }
    }

    /// From `k` and `align`, where the operator has them.
    fn read(cx: &mut Lowering) -> Result<Self> {
        let modes = [
            ("LEFT_LEFT", [false, false]),
            ("LEFT_RIGHT", [false, true]),
            ("RIGHT_LEFT", [true, false]),
            ("RIGHT_RIGHT", [true, true]),
        ];
        let to_the_right =
            if is_given(cx, "align") { cx.choice("align", &modes)? } else { [false; 2] };
        let k = if is_given(cx, "k") { sizes(cx, "k")? } else { vec![Dim::ZERO] };
        let ([lowest @ highest] | [lowest, highest]) = &k[..] else {
            let message = format!("`k` needs one entry or two: got {}", k.len());
            return fail(Code::ShapeMismatch, message);
        };
        cx.require_at_most(lowest, highest, "`k` must give the lower diagonal first")?;
        let is_single = cx.is_equal(lowest, highest)?;
        Ok(Self { lowest: lowest.clone(), highest: highest.clone(), is_single, to_the_right })
    }

    /// The rows above the band, and the columns to its left.
    fn margins(&self, cx: &mut Lowering) -> [Dim; 2] {
        [cx.max(-&self.highest, 0), cx.max(&self.lowest, 0)]
    }

    /// The shape of the band of matrices of that shape, once packed.
    fn packed_shape(&self, cx: &mut Lowering, shape: &[Dim]) -> Vec<Dim> {
        let ((batch, matrix), [above, left]) = (shape.split_at(shape.len() - 2), self.margins(cx));
        let longest = cx.min(&matrix[0] - above, &matrix[1] - left);
        let rows = (!self.is_single).then(|| &self.highest - &self.lowest + 1);
        batch.iter().cloned().chain(rows).chain([cx.max(longest, 0)]).collect()
    }

    /// Each diagonal must meet the matrix, though the main one may be empty.
    fn require_inside(&self, cx: &mut Lowering, shape: &[Dim]) -> Result<()> {
        let (rows, columns) = (&shape[shape.len() - 2], &shape[shape.len() - 1]);
        let (least, most) = (cx.min(Dim::ONE - rows, 0), cx.max(columns - 1, 0));
        cx.require_at_least(&self.lowest, least, "`k` is below the matrix")?;
        cx.require_at_most(&self.highest, most, "`k` is above the matrix")
    }

    /// A place of padding gets the position of its diagonal's nearest element.
    fn place(&self, cx: &mut Lowering, shape: &[Dim]) -> Result<Placement> {
        let matrix = &shape[shape.len() - 2..];
        let (rows, columns, packed) = (&matrix[0], &matrix[1], self.packed_shape(cx, matrix));
        let longest = &packed[packed.len() - 1];
        let mut numbers = cx.index_scalar(&self.highest)?;
        if !self.is_single {
            let below = cx.iota(&packed[0])?;
            let below = cx.unsqueeze(below, 1)?;
            numbers = cx.sub(numbers, below)?;
        }
        let left = cx.map_with(Scalar::Max, numbers, 0.0)?;
        let above = cx.sub(left, numbers)?;
        let (height, width) = (cx.index_scalar(rows)?, cx.index_scalar(columns)?);
        let room = [cx.sub(height, above)?, cx.sub(width, left)?];
        let (lengths, longest_scalar) = (cx.map(Scalar::Min, room)?, cx.index_scalar(longest)?);
        let spare = cx.sub(longest_scalar, lengths)?;
        let [upper, lower] = self.to_the_right.map(|on| cx.map_with(Scalar::Mul, spare, on.into()));
        let is_lower = cx.map_with(Scalar::Lt, numbers, 0.0)?;
        let (skipped, places) = (cx.select(is_lower, lower?, upper?)?, cx.iota(longest)?);

        let (steps, last) = (cx.sub(places, skipped)?, cx.map_with(Scalar::Sub, lengths, 1.0)?);
        let nearest = cx.map(Scalar::Min, [steps, last])?;
        let nearest = cx.map_with(Scalar::Max, nearest, 0.0)?;
        let (first, along) =
            (cx.mul(above, width)?, cx.map_size(Scalar::Mul, nearest, columns + 1)?);
        let first = cx.add(first, left)?;
        Ok(Placement { positions: cx.add(first, along)?, to_element: cx.sub(nearest, steps)? })
    }

    /// The band of `x`, packed, with `padding` beside the short diagonals.
    fn of(&self, cx: &mut Lowering, x: ValueId, padding: Option<ValueId>) -> Result<ValueId> {
        let shape = cx.shape(x)?;
        let (axis, Placement { positions, to_element }) =
            (shape.len() - 2, self.place(cx, &shape)?);
        let flat = cx.merge_axes(x, axis..axis + 2)?;
        let packed = cx.emit(Prim::Gather(axis), &[flat, positions])?;
        let Some(padding) = padding.filter(|_| !self.is_single) else { return Ok(packed) };
        let is_element = cx.map_with(Scalar::Eq, to_element, 0.0)?;
        cx.select(is_element, packed, padding)
    }

    /// `x` with the band replaced.
    fn set(&self, cx: &mut Lowering, x: ValueId, mut packed: ValueId) -> Result<ValueId> {
        let shape = cx.shape(x)?;
        let (axis, Placement { positions, to_element }) =
            (shape.len() - 2, self.place(cx, &shape)?);
        if !self.is_single {
            // Padding is not skipped: it writes its neighbour's element a second time.
            let (places, offsets) = (cx.iota(cx.count(positions)?)?, cx.flatten(to_element)?);
            let operands = [cx.merge_axes(packed, axis..axis + 2)?, cx.add(places, offsets)?];
            packed = cx.emit(Prim::Gather(axis), &operands)?;
        }
        let flat = cx.merge_axes(x, axis..axis + 2)?;
        let y = cx.write_slices(flat, axis, positions, packed, None)?;
        cx.reshape(y, &shape)
    }
}

/// The flattened `x` on that diagonal of a square matrix of zeros.
fn square(cx: &mut Lowering, x: ValueId, diagonal: i64) -> Result<ValueId> {
    let (vector, side) = (cx.flatten(x)?, cx.count(x)? + diagonal.saturating_abs());
    let zeros = cx.full(0.0, cx.data_type(x), &[side.clone(), side])?;
    Band::single(diagonal).set(cx, zeros, vector)
}

fn diag(cx: &mut Lowering) -> Result<Outputs> {
    let x = cx.ranked_input("x", 1..)?;
    let (shape, matrix) = (cx.shape(x)?, square(cx, x, 0)?);
    Ok(cx.reshape(matrix, &[&shape[..], &shape].concat())?.into())
}

fn diag_part(cx: &mut Lowering) -> Result<Outputs> {
    let x = cx.ranked_input("x", 2..)?;
    let mut half = cx.shape(x)?;
    half.truncate(half.len() / 2);
    cx.require_shape(
        x,
        &[&half[..], &half].concat(),
        "the shape of `x` must have two like halves",
    )?;
    let matrix = cx.reshape(x, &[product(&half), product(&half)])?;
    let vector = Band::single(0).of(cx, matrix, None)?;
    Ok(cx.reshape(vector, &half)?.into())
}

fn diag_v2(cx: &mut Lowering) -> Result<Outputs> {
    let x = cx.ranked_input("x", 1..=2)?;
    if cx.rank(x)? == 1 {
        return diag_flat(cx);
    }
    Ok(Band::single(cx.attr::<i64>("diagonal")?).of(cx, x, None)?.into())
}

fn diag_flat(cx: &mut Lowering) -> Result<Outputs> {
    let x = cx.input("x")?;
    Ok(square(cx, x, cx.attr("diagonal")?)?.into())
}

fn padding_value(cx: &mut Lowering, like: ValueId) -> Result<ValueId> {
    if !cx.has_input("padding_value") {
        return cx.scalar_like(0.0, like);
    }
    let value = one_value(cx, "padding_value")?;
    cx.cast(value, cx.data_type(like))
}

/// The rows and the columns that are asked for, given the least that hold the band.
fn matrix_size(cx: &mut Lowering, [rows, columns]: [Dim; 2]) -> Result<[Dim; 2]> {
    let side = cx.max(&rows, &columns);
    if !cx.has_input("num_rows") {
        return Ok([side.clone(), side]);
    }
    let asked = [size(cx, "num_rows")?, size(cx, "num_cols")?];
    let mut length = |own: &Dim, other: &Dim, least: &Dim, name: &str| {
        let open = if_negative(cx, other, side.clone(), least.clone());
        let length = if_negative(cx, own, open, own.clone());
        cx.require_at_least(&length, least, &format!("`{name}` is too small")).map(|()| length)
    };
    Ok([
        length(&asked[0], &asked[1], &rows, "num_rows")?,
        length(&asked[1], &asked[0], &columns, "num_cols")?,
    ])
}

fn matrix_diag(cx: &mut Lowering, port: &str) -> Result<Outputs> {
    let band = Band::read(cx)?;
    let own_axes = if band.is_single { 1 } else { 2 };
    let packed = cx.ranked_input(port, own_axes..)?;
    let mut shape = cx.shape(packed)?;
    let longest = shape[shape.len() - 1].clone();
    let least = band.margins(cx).map(|margin| margin + &longest);
    shape.truncate(shape.len() - own_axes);
    shape.extend(matrix_size(cx, least)?);
    let (padding, wanted) = (padding_value(cx, packed)?, band.packed_shape(cx, &shape));
    cx.require_shape(packed, &wanted, &format!("`{port}` does not fit the band of the matrix"))?;
    band.require_inside(cx, &shape)?;
    let blank = cx.broadcast(padding, &shape)?;
    Ok(band.set(cx, blank, packed)?.into())
}

fn matrix_diag_part(cx: &mut Lowering, port: &str) -> Result<Outputs> {
    let (x, band) = (cx.ranked_input(port, 2..)?, Band::read(cx)?);
    band.require_inside(cx, &cx.shape(x)?)?;
    let padding = padding_value(cx, x)?;
    Ok(band.of(cx, x, Some(padding))?.into())
}

fn matrix_set_diag(cx: &mut Lowering, port: &str) -> Result<Outputs> {
    let (x, band) = (cx.ranked_input(port, 2..)?, Band::read(cx)?);
    let packed = typed_input(cx, "diagonal", TypeSet::of(&[cx.data_type(x)]))?;
    let shape = cx.shape(x)?;
    band.require_inside(cx, &shape)?;
    let wanted = band.packed_shape(cx, &shape);
    cx.require_lengths(packed, &wanted, "diagonal")?;
    Ok(band.set(cx, x, packed)?.into())
}

fn matrix_diag_assisted(cx: &mut Lowering) -> Result<Outputs> {
    let (x, assist) = (cx.ranked_input("x", 1..)?, cx.ranked_input("assist", 2..)?);
    let rows = cx.unsqueeze(x, cx.rank(x)? - 1)?;
    cx.require_broadcast(rows, &cx.shape(assist)?, "x")?;
    Ok(cx.mul(rows, assist)?.into())
}

fn matrix_diag_part_assisted(cx: &mut Lowering) -> Result<Outputs> {
    let (x, assist) = (cx.ranked_input("x", 2..)?, cx.input("assist")?);
    let shape = cx.shape(x)?;
    cx.require_lengths(assist, &shape, "assist")?;
    let last = shape.len() - 1;
    let longer = [if cx.is_at_most(&shape[last - 1], &shape[last])? { last } else { last - 1 }];
    let kept = cx.mul(x, assist)?;
    let sums = cx.reduce(Reduction::Sum, kept, &longer)?;
    Ok(cx.squeeze(sums, &longer)?.into())
}

fn band_part(cx: &mut Lowering) -> Result<Outputs> {
    let x = cx.input("x")?;
    let numbers = diagonals(cx, x)?;
    let mut reach = |name| {
        let count = size(cx, name)?;
        let count = cx.index_scalar(count)?;
        let (is_open, all) = (cx.map_with(Scalar::Lt, count, 0.0)?, cx.index_scalar(i64::MAX)?);
        cx.select(is_open, all, count)
    };
    let (below, highest) = (reach("num_lower")?, reach("num_upper")?);
    let lowest = cx.map(Scalar::Neg, [below])?;
    let inside = [cx.map(Scalar::Le, [lowest, numbers])?, cx.map(Scalar::Le, [numbers, highest])?];
    let inside = cx.map(Scalar::And, inside)?;
    Ok(cx.select_or(inside, x, 0.0)?.into())
}

fn eye(cx: &mut Lowering) -> Result<Outputs> {
    let data_type = cx.type_attr("dtype", TypeSet::RUNNABLE)?;
    let (rows, columns) = (cx.attr::<usize>("num_rows")?, cx.attr::<usize>("num_columns")?);
    let mut shape = lengths(cx, "batch_shape")?;
    shape.extend([rows, if columns == 0 { rows } else { columns }].map(Dim::from));
    let (band, zeros) = (Band::single(0), cx.full(0.0, data_type, &shape)?);
    let packed = band.packed_shape(cx, &shape);
    let ones = cx.full(1.0, data_type, &packed)?;
    Ok(band.set(cx, zeros, ones)?.into())
}

fn fill_diagonal(cx: &mut Lowering) -> Result<Outputs> {
    let x = cx.ranked_input("x", 2..)?;
    let shape = cx.shape(x)?;
    if shape.len() > 2 {
        let cube = vec![shape[0].clone(); shape.len()];
        cx.require_shape(x, &cube, "above rank 2, the axes of `x` need one length")?;
    }
    let step: Dim = (1..=shape.len()).map(|after| product(&shape[after..])).sum();
    let count = match shape.len() == 2 && cx.attr("wrap")? {
        true => cx.ceil_div(product(&shape), &step),
        false => cx.min(&shape[0], &shape[1]),
    };
    let (flat, counter) = (cx.flatten(x)?, cx.iota(&count)?);
    let positions = cx.map_size(Scalar::Mul, counter, step)?;
    let values = cx.full(cx.attr("fill_value")?, cx.data_type(x), &[count])?;
    let y = cx.write_slices(flat, 0, positions, values, None)?;
    Ok(cx.reshape(y, &shape)?.into())
}

fn trace(cx: &mut Lowering) -> Result<Outputs> {
    let x = cx.ranked_input("x", 2..=2)?;
    let is_kept = cx.data_type(x).part().is_float() || cx.data_type(x) == DataType::UInt64;
    let data_type = if is_kept { cx.data_type(x) } else { DataType::Int64 };
    cx.output_types(&[data_type]);
    let diagonal = Band::single(0).of(cx, x, None)?;
    let diagonal = cx.cast(diagonal, data_type)?;
    let sum = cx.reduce(Reduction::Sum, diagonal, &[0])?;
    Ok(cx.reshape(sum, &[])?.into())
}
