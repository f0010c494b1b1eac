//! A random window that covers enough of some object.

use ge_ir::DataType::{Float32, Float64, Int64};
use ge_ir::{Code, Diagnostic, Tensor, TypeSet};
use ge_prim::{Dim, Lowering, Outputs, Result, Type, fail};

use crate::arguments::{one_value, typed_input};
use crate::checks::Checks;
use crate::procedure::Procedures;
use crate::random::draws::Draws;

/// The numbers for all attempts are drawn beforehand.
const MAX_ATTEMPTS: i64 = 1 << 20;

/// Top, left, bottom and right, in whole pixels.
type Rectangle = [f64; 4];

fn area([top, left, bottom, right]: Rectangle) -> f64 {
    (bottom - top).max(0.0) * (right - left).max(0.0)
}

#[derive(Clone, Copy)]
struct Wishes {
    /// The least and the most of the width over the height, and of the share of the image.
    aspects: [f64; 2],
    shares: [f64; 2],
    allows_no_objects: bool,
}

impl Wishes {
    /// The window that four uniform numbers choose, if one of their aspect ratio fits.
    fn window(&self, [height, width]: [f64; 2], draws: [f64; 4]) -> Option<Rectangle> {
        let aspect = self.aspects[0] + draws[0] * (self.aspects[1] - self.aspects[0]);
        let [least, most] = self.shares.map(|share| share * height * width);
        let rows_for = |area: f64| (area / aspect).sqrt().round_ties_even();
        let tallest = rows_for(most).min(((width + 0.5) / aspect).ceil() - 1.0).min(height);
        let shortest = rows_for(least).min(tallest);
        let drawn = shortest + (draws[1] * (tallest - shortest + 1.0)).floor();
        // Rounding the sides may have taken the area just out of its range.
        let sides = [drawn, drawn + 1.0, drawn - 1.0].map(|h| [h, (h * aspect).round_ties_even()]);
        let [rows, columns] = sides.into_iter().find(|[h, w]| (least..=most).contains(&(h * w)))?;
        let (top, left) =
            ((draws[2] * (height - rows)).floor(), (draws[3] * (width - columns)).floor());
        let fits = (1.0..=height).contains(&rows) && (1.0..=width).contains(&columns);
        fits.then_some([top, left, top + rows, left + columns])
    }

    /// Of the image's size, the objects, the share of one to cover, and four numbers an attempt.
    fn run(&self, operands: &[Tensor]) -> ge_ir::Result<Vec<Tensor>> {
        let refuse = |message: String| Err(Diagnostic::new(Code::BadValue, message));
        let (size, objects) = (operands[0].words::<i64>(), operands[1].words::<f32>());
        let (enough, draws) =
            (f64::from(operands[2].words::<f32>()[0]), operands[3].words::<f64>());
        if !size[..2].iter().all(|side| (1..=i32::MAX.into()).contains(side)) {
            return refuse(format!("`image_size` must have sides from 1 to 2^31: got {size:?}"));
        }
        if let Some(edge) = objects.iter().find(|edge| !(0.0..=1.0).contains(*edge)) {
            return refuse(format!("`bounding_boxes` must be from 0 to 1: got {edge}"));
        }
        let objects: &[[f32; 4]] = match objects.as_chunks().0 {
            [] if self.allows_no_objects => &[[0.0, 0.0, 1.0, 1.0]],
            [] => {
                return refuse("no `bounding_boxes` needs `use_image_if_no_bounding_boxes`".into());
            }
            objects => objects,
        };
        let sides = [size[0] as f64, size[1] as f64];
        let covers = |window: &Rectangle, object: &[f32; 4]| {
            let object = [0, 1, 2, 3].map(|i| f64::from(object[i] * sides[i % 2] as f32).floor());
            let inner =
                |i: usize| if i < 2 { object[i].max(window[i]) } else { object[i].min(window[i]) };
            area(object) >= 1.0 && area([0, 1, 2, 3].map(inner)) / area(object) >= enough
        };
        let mut windows = draws.as_chunks().0.iter().filter_map(|&draws| self.window(sides, draws));
        let found = windows.find(|window| objects.iter().any(|object| covers(window, object)));
        let window @ [top, left, bottom, right] = found.unwrap_or([0.0, 0.0, sides[0], sides[1]]);
        Ok(vec![
            Tensor::vector(vec![top as i64, left as i64, 0]),
            Tensor::vector(vec![(bottom - top) as i64, (right - left) as i64, -1]),
            Tensor::new(&[1, 1, 4], (0..4).map(|i| (window[i] / sides[i % 2]) as f32).collect())?,
        ])
    }
}

fn range(cx: &Lowering, name: &str, limit: f64) -> Result<[f64; 2]> {
    match cx.attr::<Vec<f64>>(name)?[..] {
        [least, most] if 0.0 < least && least <= most && most <= limit => Ok([least, most]),
        ref found => {
            let rule = format!("`{name}` must be two positive numbers in order, up to {limit:e}");
            fail(Code::BadAttribute, format!("{rule}: got {found:?}"))
        }
    }
}

pub(crate) fn sample(
    cx: &mut Lowering,
    draws: fn(&mut Lowering) -> Result<Draws>,
) -> Result<Outputs> {
    let wishes = Wishes {
        aspects: range(cx, "aspect_ratio_range", 1e9)?,
        shares: range(cx, "area_range", 1.0)?,
        allows_no_objects: cx.attr("use_image_if_no_bounding_boxes")?,
    };
    let attempts = cx.int_within("max_attempts", 1..=MAX_ATTEMPTS)?;
    let size = typed_input(cx, "image_size", TypeSet::INTEGERS)?;
    let data_type = cx.data_type(size);
    cx.output_types(&[data_type, data_type, Float32]);
    cx.require_lengths(size, &[3.into()], "image_size")?;
    let objects = cx.ranked_input("bounding_boxes", 2..=3)?;
    let width = cx.dim(objects, cx.rank(objects)? - 1)?;
    cx.require_equal(width, 4, "`bounding_boxes` needs four numbers a box")?;
    let enough = match cx.optional_attr("min_object_covered")? {
        Some(share) => cx.scalar(share, Float32)?,
        None => one_value(cx, "min_object_covered")?,
    };
    let operands = [
        cx.cast(size, Int64)?,
        cx.cast(objects, Float32)?,
        cx.cast(enough, Float32)?,
        draws(cx)?.uniform(cx, &[attempts.into(), 4.into()], Float64)?,
    ];
    let (triple, edges) =
        (Type::new(Int64, [Dim::from(3)]), Type::new(Float32, [1, 1, 4].map(Dim::from)));
    let results = vec![triple.clone().into(), triple.into(), edges.into()];
    let found = cx.procedure(&operands, results, move |operands| wishes.run(operands))?;
    Ok([cx.cast(found[0], data_type)?, cx.cast(found[1], data_type)?, found[2]].into())
}
