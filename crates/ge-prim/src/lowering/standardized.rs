//! The backward pass of a norm, from the statistics that its forward pass saved.

use super::Lowering;
use crate::{Composite, Dim, NormGradient, Prim, Result, ValueId};

/// A norm's input, in float32 or float64. The statistics have its rank, and length 1 on the axes.
pub struct Standardized {
    pub x: ValueId,
    /// None for a norm that takes the mean to be 0.
    pub mean: Option<ValueId>,
    pub rstd: ValueId,
    /// Sorted.
    pub axes: Vec<usize>,
}

impl Standardized {
    /// `(x - mean) * rstd`.
    pub fn values(&self, cx: &mut Lowering) -> Result<ValueId> {
        let deviation = self.mean.map_or(Ok(self.x), |mean| cx.sub(self.x, mean))?;
        cx.mul(deviation, self.rstd)
    }

    /// The gradients by a gain and a bias of that shape, given the `gradient` of the result.
    pub fn sums(
        &self,
        cx: &mut Lowering,
        gradient: ValueId,
        shape: &[Dim],
    ) -> Result<[ValueId; 2]> {
        let values = self.values(cx)?;
        let terms = cx.mul(gradient, values)?;
        Ok([cx.summed_to(terms, shape)?, cx.summed_to(gradient, shape)?])
    }

    /// The gradients by `x`, by a gain that broadcasts to it, and by a bias of the gain's shape.
    pub fn gradients(
        &self,
        cx: &mut Lowering,
        gradient: ValueId,
        gain: ValueId,
    ) -> Result<[ValueId; 3]> {
        let (shape, given) = (cx.shape(self.x)?, cx.shape(gain)?);
        let ranked =
            [vec![Dim::ONE; shape.len().saturating_sub(given.len())], given.clone()].concat();
        let by_line = self.axes.iter().all(|&axis| ranked[axis].is_one());
        let wanted = |axis: usize| match self.axes.contains(&axis) == by_line {
            true => Dim::ONE,
            false => shape[axis].clone(),
        };
        let wanted: Vec<Dim> = (0..shape.len()).map(wanted).collect();
        if !ranked.iter().zip(&wanted).all(|(found, wanted)| found.is_one() || found == wanted) {
            // A gain that varies both along lines and between them, as a group norm's does.
            let (scaled, one) = (cx.mul(gradient, gain)?, cx.scalar_like(1.0, gain)?);
            let [by_input, ..] = self.gradients(cx, scaled, one)?;
            let [by_gain, by_bias] = self.sums(cx, gradient, &given)?;
            return Ok([by_input, by_gain, by_bias]);
        }
        let kind = NormGradient { axes: self.axes.clone(), centred: self.mean.is_some(), by_line };
        let mut operands = vec![gradient, self.x, cx.broadcast(gain, &wanted)?, self.rstd];
        operands.extend(self.mean);
        let by_input = cx.emit(Composite::NormGradient(kind).into(), &operands)?;
        let [by_gain, by_bias] = [1, 2].map(|result| {
            let sums = cx.emit(Prim::Result(result), &[by_input])?;
            cx.summed_to(sums, &given)
        });
        Ok([by_input, by_gain?, by_bias?])
    }
}
