//! Which pixels an interpolation reads, and with what weights.

use ge_ir::DataType;
use ge_prim::Scalar::{self, Add, Eq, Floor};
use ge_prim::{Dim, Lowering, Result, ValueId};

use crate::idioms::Idioms;

#[derive(Clone, Copy)]
pub(super) enum Filter {
    /// Shifts a coordinate by this much, then rounds it.
    Nearest(f64, Scalar),
    Linear,
    /// With this coefficient.
    Cubic(f64),
}

/// The pixels that one term of an interpolation reads. A lone term has no weight.
#[derive(Clone, Copy)]
pub(super) struct Tap {
    pub pixel: ValueId,
    pub weight: Option<ValueId>,
}

impl Filter {
    pub fn taps(self, cx: &mut Lowering, at: ValueId) -> Result<Vec<Tap>> {
        let offsets = match self {
            Self::Nearest(shift, rounding) => {
                let shifted = cx.map_with(Add, at, shift)?;
                return Ok(vec![Tap { pixel: cx.map(rounding, [shifted])?, weight: None }]);
            }
            Self::Linear => 0..=1,
            Self::Cubic(_) => -1..=2,
        };
        let below = cx.map(Floor, [at])?;
        let tap = |offset: i32| {
            let pixel = cx.map_with(Add, below, offset.into())?;
            let distance = if offset > 0 { cx.sub(pixel, at)? } else { cx.sub(at, pixel)? };
            Ok(Tap { pixel, weight: Some(self.weight(cx, distance, matches!(offset, 0 | 1))?) })
        };
        offsets.map(tap).collect()
    }

    /// The weight of a pixel at that distance, which is at most 1 if `is_near`.
    pub fn weight(self, cx: &mut Lowering, distance: ValueId, is_near: bool) -> Result<ValueId> {
        let coefficients = match self {
            Self::Cubic(a) if is_near => vec![a + 2.0, -a - 3.0, 0.0, 1.0],
            Self::Cubic(a) => vec![a, -5.0 * a, 8.0 * a, -4.0 * a],
            _ => vec![-1.0, 1.0],
        };
        let mut weight = cx.scalar_like(coefficients[0], distance)?;
        for &coefficient in &coefficients[1..] {
            let raised = cx.mul(weight, distance)?;
            weight = cx.map_with(Add, raised, coefficient)?;
        }
        Ok(weight)
    }
}

/// The nearest positions on an axis of that length, and whether each pixel is on it.
pub(super) fn nearest_inside(
    cx: &mut Lowering,
    pixel: ValueId,
    length: &Dim,
) -> Result<[ValueId; 2]> {
    let wanted = cx.cast(pixel, DataType::Int64)?;
    let taken = cx.clamp_to_axis(wanted, length)?;
    let back = cx.cast(taken, cx.data_type(pixel))?;
    Ok([taken, cx.map(Eq, [back, pixel])?])
}

pub(super) fn sum(cx: &mut Lowering, terms: &[ValueId]) -> Result<ValueId> {
    terms[1..].iter().try_fold(terms[0], |sum, &term| cx.add(sum, term))
}
