//! Outlines of boxes on images.

use ge_ir::DataType::{Float32, Int64};
use ge_ir::{Code, Diagnostic, Tensor};
use ge_prim::{Dim, Lowering, Outputs, Prim, Result, Scalar, Sketch, Span, ValueId, fail};

use crate::checks::Checks;
use crate::idioms::Idioms;
use crate::layout::Channels;
use crate::procedure::Procedures;

/// TensorFlow's, as RGBA.
const PALETTE: [[f32; 4]; 10] = [
    [1.0, 1.0, 0.0, 1.0],
    [0.0, 0.0, 1.0, 1.0],
    [1.0, 0.0, 0.0, 1.0],
    [0.0, 1.0, 0.0, 1.0],
    [0.5, 0.0, 0.5, 1.0],
    [0.5, 0.5, 0.0, 1.0],
    [0.5, 0.0, 0.0, 1.0],
    [0.0, 0.0, 0.5, 1.0],
    [0.0, 1.0, 1.0, 1.0],
    [1.0, 0.0, 1.0, 1.0],
];

/// Of boxes `[n, count, 4]` and the images' height and width: the pixels of the flattened batch that
/// outlines cover, in the order of drawing, and the number of each one's box.
fn outlines(operands: &[Tensor]) -> ge_ir::Result<Vec<Tensor>> {
    let (boxes, count, size) =
        (operands[0].words::<f32>(), operands[0].shape()[1], operands[1].words::<i64>());
    let (mut pixels, mut owners, [height, width]) = (Vec::new(), Vec::new(), [size[0], size[1]]);
    for (number, edges) in boxes.as_chunks::<4>().0.iter().enumerate() {
        let [top, left, bottom, right] =
            [0, 1, 2, 3].map(|i| (edges[i] * (size[i % 2] - 1) as f32) as i64);
        let (rows, columns) =
            (top.max(0)..=bottom.min(height - 1), left.max(0)..=right.min(width - 1));
        if rows.is_empty() || columns.is_empty() {
            continue;
        }
        let most = 2 * (rows.end() - rows.start() + columns.end() - columns.start() + 2) as usize;
        if pixels.try_reserve(most).and(owners.try_reserve(most)).is_err() {
            return Err(Diagnostic::out_of_memory((pixels.len() + most) * 2 * size_of::<i64>()));
        }
        let at = |row: i64, column: i64| ((number / count) as i64 * height + row) * width + column;
        for row in [top, bottom].into_iter().filter(|row| rows.contains(row)) {
            pixels.extend(columns.clone().map(|column| at(row, column)));
        }
        for column in [left, right].into_iter().filter(|column| columns.contains(column)) {
            pixels.extend(rows.clone().map(|row| at(row, column)));
        }
        owners.resize(pixels.len(), (number % count) as i64);
    }
    Ok(vec![Tensor::vector(pixels), Tensor::vector(owners)])
}

/// A row of `depth` channels for each colour.
fn palette(cx: &mut Lowering, depth: i64) -> Result<ValueId> {
    let mut colours = cx.constant(Tensor::new(&[PALETTE.len(), 4], PALETTE.concat())?);
    if depth == 1 {
        colours = cx.full(1.0, Float32, &[Dim::ONE; 2])?;
    }
    if let Some(given) = cx.optional_input("colors")? {
        let [count, channels] = cx.dims(given, "colors")?;
        if !cx.is_equal(count, 0).unwrap_or(false) {
            cx.require_at_least(channels, depth, "`colors` needs the channels of `images`")?;
            colours = given;
        }
    }
    cx.slice(colours, 1, Span::new(0, depth))
}

pub(super) fn draw(cx: &mut Lowering) -> Result<Outputs> {
    let (x, channels) = (cx.ranked_input("images", 4..=4)?, Channels::of(cx)?);
    let (x, boxes) = (channels.to_back(cx, x)?, cx.ranked_input("boxes", 3..=3)?);
    let shape = cx.shape(x)?;
    cx.require_lengths(boxes, &[shape[0].clone(), cx.dim(boxes, 1)?, 4.into()], "boxes")?;
    let depth = cx.known(&shape[3])?;
    if ![1, 3, 4].contains(&depth) {
        return fail(
            Code::ShapeMismatch,
            format!("`images` must have 1, 3 or 4 channels: got {depth}"),
        );
    }
    let colours = palette(cx, depth)?;
    let operands = [cx.cast(boxes, Float32)?, cx.sizes(&shape[1..3], Int64)?];
    let found = cx.procedure(&operands, vec![Sketch::of_rank(Int64, 1); 2], outlines)?;
    let (owners, count) = (cx.reshape(found[1], &cx.shape(found[0])?)?, cx.dim(colours, 0)?);
    let (count, colours) = (cx.index_scalar(count)?, cx.cast(colours, cx.data_type(x))?);
    let turns = cx.map(Scalar::Rem, [owners, count])?;
    let paint = cx.emit(Prim::Gather(0), &[colours, turns])?;
    let operands = [cx.merge_axes(x, 0..3)?, cx.unsqueeze(found[0], 1)?, paint];
    let y = cx.emit(Prim::Scatter(0, None), &operands)?;
    let y = cx.reshape(y, &shape)?;
    Ok(channels.restore_from_back(cx, y)?.into())
}
