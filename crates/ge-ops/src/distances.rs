//! Norms of vectors, and the distances, angles and products between them.

use ge_ir::{Code, DataType};
use ge_prim::term::{Formulas, Operand, Term};
use ge_prim::{Dim, Lowering, Outputs, Prim, Reduction, Result, Scalar, Span, ValueId, fail};

use crate::arguments::{axes, axes_or_all, axis, promoted};
use crate::checks::Checks;
use crate::idioms::Idioms;
use crate::{Table, op};

pub(crate) const OPERATORS: Table = &[
    op("LpNorm", lp_norm),
    op("LpNormV2", lp_norm),
    op("Cdist", cdist),
    op("Pdist", pdist),
    op("CosineSimilarity", cosine_similarity),
    op("Dot", dot),
    op("Cross", cross).keeps(&["x1"]),
];

/// Up to this many results are found at once, from all their terms.
const FEW_RESULTS: i64 = 256;
/// Euclidean distances between vectors of this length or more come from a product of matrices.
const LONG_VECTOR: i64 = 16;

/// The `p` of a p-norm, which is the root of its combined terms.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Order(f64);

impl Order {
    const EUCLIDEAN: Self = Self(2.0);

    /// Clients write the infinities as the ends of int32.
    pub fn new(p: f64, name: &str) -> Result<Self> {
        if p.is_nan() {
            return fail(Code::BadValue, format!("`{name}` cannot be NaN"));
        }
        Ok(Self(if p.abs() >= f64::from(i32::MAX) { p * f64::INFINITY } else { p }))
    }

    fn of_distance(cx: &Lowering) -> Result<Self> {
        match cx.attr::<f64>("p")? {
            p if p < 0.0 => fail(Code::BadAttribute, format!("`p` cannot be negative: got {p}")),
            p => Self::new(p, "p"),
        }
    }

    fn term(self, x: Term) -> Term {
        match self.0 {
            0.0 => 1f64.beside(x).kept_if(x.differs(0.0), 0.0),
            2.0 => x.square(),
            p if p == 1.0 || p.is_infinite() => x.abs(),
            p => x.abs().pow(p),
        }
    }

    fn combination(self) -> Reduction {
        match self.0 {
            f64::INFINITY => Reduction::Max,
            f64::NEG_INFINITY => Reduction::Min,
            _ => Reduction::Sum,
        }
    }

    fn root(self, whole: Term) -> Term {
        match self.0 {
            0.0 | 1.0 | f64::NEG_INFINITY => whole,
            // The greatest of no terms is minus infinity.
            f64::INFINITY => whole.max(0.0),
            2.0 => whole.root_by(Term::sqrt),
            p if p > 0.0 => whole.root_by(|sum| sum.pow(p.recip())),
            p => whole.pow(p.recip()),
        }
    }

    /// Of a wide float, over axes that stay with length 1.
    pub fn norm(self, cx: &mut Lowering, x: ValueId, axes: &[usize]) -> Result<ValueId> {
        let terms = cx.compute([x], |[x]| self.term(x))?;
        let whole = cx.reduce(self.combination(), terms, axes)?;
        cx.compute([whole], |[whole]| self.root(whole))
    }
}

fn lp_norm(cx: &mut Lowering) -> Result<Outputs> {
    let (x, order) = (cx.input("x")?, Order::new(cx.attr("p")?, "p")?);
    let (wide, axes) = (cx.wide_float(x, "x")?, axes_or_all(cx, "axes", cx.rank(x)?)?);
    let mut y = order.norm(cx, wide, &axes)?;
    let floor = cx.attr::<f64>("epsilon")?;
    if floor > 0.0 {
        y = cx.map_with(Scalar::Max, y, floor)?;
    }
    let y = if cx.attr("keepdim")? { y } else { cx.squeeze(y, &axes)? };
    cx.cast_all([y], x)
}

/// Between the rows of `[.., p, m]` and `[.., r, m]`, as `[.., p, r]` in at least float32. Memory
/// stays in proportion to the operands and the result.
fn distances(cx: &mut Lowering, [a, b]: [ValueId; 2], order: Order) -> Result<ValueId> {
    let (a, b) = (cx.widen(a)?, cx.widen(b)?);
    let (of_a, of_b) = (cx.shape(a)?, cx.shape(b)?);
    let ([a_batch @ .., rows, length], [b_batch @ .., columns, b_length]) = (&of_a[..], &of_b[..])
    else {
        return fail(Code::ShapeMismatch, "distances are between the rows of matrices");
    };
    let length = cx.require_equal(b_length, length, "`x2` needs rows as long as those of `x1`")?;
    let shape =
        [cx.broadcast_shapes(a_batch, b_batch)?, vec![rows.clone(), columns.clone()]].concat();
    let (a_rows, b_rows) = (cx.unsqueeze(a, of_a.len() - 1)?, cx.unsqueeze(b, of_b.len() - 2)?);
    let whole = if order == Order::EUCLIDEAN && suits_product(cx, a, &shape, &length) {
        squared_distances(cx, [a, b])?
    } else {
        let term = |cx: &mut Lowering, pair| cx.compute(pair, |[a, b]| order.term(a - b));
        combined_terms(cx, [a_rows, b_rows], (&shape, length), order.combination(), term)?
    };
    cx.compute([whole], |[whole]| order.root(whole))
}

/// Whether sums of that length, of terms with the type of `x`, should be a float64 matrix product.
pub(crate) fn suits_product(cx: &mut Lowering, x: ValueId, results: &[Dim], length: &Dim) -> bool {
    cx.data_type(x) == DataType::Float32
        && cx.is_at_most(LONG_VECTOR, length).unwrap_or(false)
        && !are_few(cx, results)
}

fn are_few(cx: &mut Lowering, shape: &[Dim]) -> bool {
    cx.is_at_most(shape.iter().product::<Dim>(), FEW_RESULTS).unwrap_or(false)
}

/// Combines an element-wise `term` along a last axis of that length, in operands whose other axes
/// broadcast to `shape`. Unless the results are few, it takes one position at a time, so that the
/// terms are never all held. The combination starts from 0.
pub(crate) fn combined_terms<const N: usize>(
    cx: &mut Lowering,
    mut operands: [ValueId; N],
    (shape, length): (&[Dim], Dim),
    how: Reduction,
    term: impl FnOnce(&mut Lowering, [ValueId; N]) -> Result<ValueId>,
) -> Result<ValueId> {
    let (rank, last) = (shape.len(), shape.len() - 1);
    if are_few(cx, shape) {
        let terms = term(cx, operands)?;
        let whole = cx.reduce(how, terms, &[rank])?;
        return cx.squeeze(whole, &[rank]);
    }
    // A pass is fastest along a long last axis, which in a batch of small matrices is the first.
    let longer = |best, axis| match cx.is_less(&shape[best], &shape[axis]) {
        Ok(true) => axis,
        _ => best,
    };
    let (innermost, mut sliced) = ((0..last).fold(last, longer), Vec::new());
    for (k, x) in operands.iter_mut().enumerate() {
        let own = cx.shape(*x)?;
        let ranked = cx.reshape(*x, &[vec![Dim::ONE; rank + 1 - own.len()], own].concat())?;
        let turned = cx.move_axis(ranked, innermost, last)?;
        *x = cx.move_axis(turned, rank, 0)?;
        if cx.dim(*x, 0)?.is_one() {
            *x = cx.squeeze(*x, &[0])?;
        } else {
            sliced.push(k);
        }
    }
    let zeros = cx.full(0.0, cx.data_type(operands[0]), shape)?;
    let start = cx.move_axis(zeros, innermost, last)?;
    let stacks: Vec<_> = sliced.iter().map(|&k| operands[k]).collect();
    let whole = cx.repeat(length, &[start], &stacks, |cx, so_far, elements| {
        sliced.iter().zip(elements).for_each(|(&k, &element)| operands[k] = element);
        let terms = term(cx, operands)?;
        Ok(vec![cx.map(how.scalar(), [so_far[0], terms])?])
    })?;
    cx.move_axis(whole[0], last, innermost)
}

/// As `|a|^2 + |b|^2 - 2ab`, in float64 so that what cancels is beyond the precision of float32.
fn squared_distances(cx: &mut Lowering, [a, b]: [ValueId; 2]) -> Result<ValueId> {
    let (a, b) = (cx.cast(a, DataType::Float64)?, cx.cast(b, DataType::Float64)?);
    let b = cx.swap_last_axes(b)?;
    let (a_axis, b_axis) = (cx.rank(a)? - 1, cx.rank(b)? - 2);
    let sums = [inner(cx, [a, a], &[a_axis])?, inner(cx, [b, b], &[b_axis])?, cx.matmul(a, b)?];
    let squares = cx.compute(sums, |[aa, bb, ab]| {
        let both = aa + bb;
        let squares = both - ab * 2.0;
        // What is left of equal rows is a rounding error.
        squares.replaced_if(squares.below(both * (8.0 * f64::EPSILON)), 0.0)
    })?;
    cx.cast(squares, DataType::Float32)
}

fn cdist(cx: &mut Lowering) -> Result<Outputs> {
    cx.ranked_input("x1", 2..)?;
    cx.ranked_input("x2", 2..)?;
    let (pair, order) = (promoted(cx, ["x1", "x2"])?, Order::of_distance(cx)?);
    let y = distances(cx, pair, order)?;
    cx.cast_all([y], pair[0])
}

/// The part of the matrix of all distances that is above its diagonal.
fn pdist(cx: &mut Lowering) -> Result<Outputs> {
    let (x, order) = (cx.ranked_input("x", 2..=2)?, Order::of_distance(cx)?);
    let rows = cx.dim(x, 0)?;
    let pairs = cx.floor_div(&rows * (&rows - 1), 2);
    let (all, numbers) = (distances(cx, [x, x], order)?, cx.iota(&pairs)?);
    let (all, float) = (cx.flatten(all)?, DataType::Float64);
    let counts =
        [cx.cast(numbers, float)?, cx.size_scalar(rows, float)?, cx.size_scalar(pairs, float)?];
    let places = cx.compute(counts, |[number, rows, pairs]| {
        // From the end, the rows hold 1, 2, 3, ... pairs. Row `i` skips `i + 1` places.
        let later_rows = ((((pairs - number) * 8.0 - 7.0).sqrt() - 1.0) * 0.5).floor();
        let skipped = rows - 1.0 - later_rows;
        number + skipped * (skipped + 1.0) * 0.5
    })?;
    let places = cx.cast(places, DataType::Int64)?;
    let y = cx.emit(Prim::Gather(0), &[all, places])?;
    cx.cast_all([y], x)
}

/// The sum of the products over axes, which stay with length 1.
fn inner(cx: &mut Lowering, pair: [ValueId; 2], axes: &[usize]) -> Result<ValueId> {
    let products = cx.map(Scalar::Mul, pair)?;
    cx.reduce(Reduction::Sum, products, axes)
}

/// `a.b`, `a.a` and `b.b` of operands of one shape, over axes that are dropped.
pub(crate) fn inner_products(
    cx: &mut Lowering,
    [a, b]: [ValueId; 2],
    axes: &[usize],
) -> Result<[ValueId; 3]> {
    let [ab, aa, bb] = [[a, b], [a, a], [b, b]].map(|pair| {
        let sum = inner(cx, pair, axes)?;
        cx.squeeze(sum, axes)
    });
    Ok([ab?, aa?, bb?])
}

/// Both in the shape to which they broadcast, and in float32 if they are 16-bit floats.
pub(crate) fn wide_pair(cx: &mut Lowering, [a, b]: [ValueId; 2]) -> Result<[ValueId; 2]> {
    let shapes = [cx.shape(a)?, cx.shape(b)?];
    let shape = cx.broadcast_shapes(&shapes[0], &shapes[1])?;
    let (a, b) = (cx.widen(a)?, cx.widen(b)?);
    Ok([cx.broadcast(a, &shape)?, cx.broadcast(b, &shape)?])
}

fn cosine_similarity(cx: &mut Lowering) -> Result<Outputs> {
    let (given, least) = (promoted(cx, ["input_x1", "input_x2"])?, cx.attr::<f64>("eps")?);
    let pair = wide_pair(cx, given)?;
    let axes = axes(cx, "dim", cx.rank(pair[0])?)?;
    let sums = inner_products(cx, pair, &axes)?;
    let y = cx.compute(sums, |[ab, aa, bb]| {
        ab / aa.root_by(Term::sqrt).max(least) / bb.root_by(Term::sqrt).max(least)
    })?;
    cx.cast_all([y], given[0])
}

fn dot(cx: &mut Lowering) -> Result<Outputs> {
    let [x, y] = promoted(cx, ["input_x", "input_y"])?;
    let length = cx.dims::<1>(x, "input_x")?;
    cx.require_lengths(y, &length, "input_y")?;
    let (row, column) = (cx.unsqueeze(x, 0)?, cx.unsqueeze(y, 1)?);
    let product = cx.matmul(row, column)?;
    Ok(cx.reshape(product, &[Dim::ONE])?.into())
}

fn cross(cx: &mut Lowering) -> Result<Outputs> {
    const UNSET: i64 = -65530;
    let given = promoted(cx, ["x1", "x2"])?;
    let [a, b] = wide_pair(cx, given)?;
    let shape = cx.shape(a)?;
    let axis = match cx.attr("dim")? {
        UNSET => first_axis_of_three(cx, &shape)?,
        _ => axis(cx, "dim", shape.len())?,
    };
    cx.require_equal(&shape[axis], 3, "the vectors along `dim` need 3 elements")?;
    let mut components = Vec::new();
    for [i, j] in [[1, 2], [2, 0], [0, 1]] {
        let parts = [(a, i), (b, j), (a, j), (b, i)];
        let [ai, bj, aj, bi] = parts.map(|(x, at)| cx.slice(x, axis, Span::new(at, 1)));
        components.push(cx.compute([ai?, bj?, aj?, bi?], |[ai, bj, aj, bi]| ai * bj - aj * bi)?);
    }
    let y = cx.concat(&components, axis)?;
    cx.cast_all([y], given[0])
}

fn first_axis_of_three(cx: &mut Lowering, shape: &[Dim]) -> Result<usize> {
    for (axis, length) in shape.iter().enumerate() {
        if cx.is_equal(length, 3)? {
            return Ok(axis);
        }
    }
    let shape = cx.show_shape(shape);
    fail(Code::ShapeMismatch, format!("without `dim`, an axis must have length 3: got {shape}"))
}
