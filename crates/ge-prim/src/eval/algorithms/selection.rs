//! Non-maximum suppression, and the distinct rows of a matrix.

use std::cmp::Ordering;

use ge_ir::{Diagnostic, Result, Tensor, try_filled};

use super::rounding;
use crate::Selection;
use crate::eval::numeric::order;
use crate::eval::{WideNumber, collect};

pub fn select(selection: Selection, operands: &[Tensor]) -> Result<Vec<Tensor>> {
    let x = &operands[0];
    match selection {
        Selection::Suppress { centred } => Ok(vec![suppress(operands, centred)?]),
        Selection::Unique { sorted } if x.data_type().is_float() => unique::<f64>(x, sorted),
        Selection::Unique { sorted } => unique::<i128>(x, sorted),
    }
}

fn suppress(operands: &[Tensor], centred: bool) -> Result<Tensor> {
    let (boxes, scores) = (f64::load(&operands[0])?, f64::load(&operands[1])?);
    let (most, overlap) = (operands[2].words::<i64>()[0], f64::load(&operands[3])?[0]);
    let least = operands.get(4).map(f64::load).transpose()?.map(|least| least[0]);
    let (classes, count) = (operands[1].shape()[1], operands[1].shape()[2]);
    let round = rounding(operands[0].data_type());
    // The lower and the upper end of a box on one axis.
    let ends =
        |number: usize, axis: usize| match (boxes[4 * number + axis], boxes[4 * number + axis + 2])
        {
            (centre, side) if centred => (round(centre - side / 2.0), round(centre + side / 2.0)),
            (a, b) if a > b => (b, a),
            ordered => ordered,
        };
    let shared = |a: usize, b: usize| {
        let side = |axis: usize| {
            let (a, b) = (ends(a, axis), ends(b, axis));
            round(a.1.min(b.1) - a.0.max(b.0)).max(0.0)
        };
        round(side(0) * side(1))
    };
    let area =
        |a: usize| round(round(ends(a, 0).1 - ends(a, 0).0) * round(ends(a, 1).1 - ends(a, 1).0));
    let overlaps = |a: usize, b: usize| {
        let both = shared(a, b);
        both > 0.0 && round(both / round(round(area(a) + area(b)) - both)) > overlap
    };
    let mut rows: Vec<i64> = Vec::new();
    for (row, scores) in scores.chunks(count.max(1)).enumerate() {
        let is_candidate =
            |&i: &usize| least.map_or(!scores[i].is_nan(), |least| scores[i] > least);
        let mut ranked = collect(count, (0..count).filter(is_candidate))?;
        ranked.sort_unstable_by(|&a, &b| order(scores[b], scores[a]).then(a.cmp(&b)));
        let (image, mut kept) = (row / classes, 0);
        for next in 0..ranked.len() {
            let clashes = |&i: &usize| overlaps(image * count + i, image * count + ranked[next]);
            if (kept as i64) < most && !ranked[..kept].iter().any(clashes) {
                ranked[kept] = ranked[next];
                kept += 1;
            }
        }
        let bytes = (rows.len() + 3 * kept) * size_of::<i64>();
        rows.try_reserve(3 * kept).map_err(|_| Diagnostic::out_of_memory(bytes))?;
        rows.extend(
            ranked[..kept].iter().flat_map(|&i| [image, row % classes, i].map(|n| n as i64)),
        );
    }
    Tensor::new(&[rows.len() / 3, 3], rows)
}

fn unique<N: WideNumber>(x: &Tensor, sorted: bool) -> Result<Vec<Tensor>> {
    let (numbers, count, width) = (N::load(x)?, x.shape()[0], x.shape()[1]);
    let row = |i: usize| &numbers[i * width..][..width];
    let mut ranked = collect(count, 0..count)?;
    ranked.sort_unstable_by(|&a, &b| {
        let columns = row(a).iter().zip(row(b)).map(|(&a, &b)| order(a, b));
        columns.fold(Ordering::Equal, Ordering::then).then(a.cmp(&b))
    });
    let mut groups = collect(count, ranked.chunk_by(|&a, &b| row(a) == row(b)))?;
    if !sorted {
        groups.sort_unstable_by_key(|group| group[0]);
    }
    let mut inverse = try_filled(0i64, count)?;
    for (group, number) in groups.iter().zip(0..) {
        group.iter().for_each(|&i| inverse[i] = number);
    }
    let firsts = collect(groups.len(), groups.iter().map(|group| group[0] as i64))?;
    let counts = collect(groups.len(), groups.iter().map(|group| group.len() as i64))?;
    Ok([firsts, inverse, counts].map(Tensor::vector).into())
}
