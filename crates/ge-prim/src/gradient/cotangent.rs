//! The parts of a value's gradient, and their sum.

use smallvec::SmallVec;

use crate::{Dim, Lowering, Prim, Reduction, Result, Scalar, Span, Structured, ValueId};

/// How many conditions may wait. Each keeps a tensor of the forward alive.
const MOST_CONDITIONS: usize = 4;

/// A bool tensor, and the truth at which a gradient passes.
type Condition = (ValueId, bool);

/// A gradient that is `value` where every condition holds, and zero elsewhere.
///
/// Conditions wait until the gradient leaves the maps. So a side of a `Select` that was not taken
/// contributes an exact zero, even where its own slope is infinite or NaN.
#[derive(Clone)]
pub(super) struct Cotangent {
    pub value: ValueId,
    conditions: SmallVec<[Condition; MOST_CONDITIONS]>,
}

impl From<ValueId> for Cotangent {
    fn from(value: ValueId) -> Self {
        Self { value, conditions: SmallVec::new() }
    }
}

impl Cotangent {
    /// Another value under the same conditions.
    pub fn with(&self, value: ValueId) -> Self {
        Self { value, conditions: self.conditions.clone() }
    }

    /// The same gradient where `condition` has that truth, and zero elsewhere.
    pub fn only(mut self, cx: &mut Lowering, condition: ValueId, truth: bool) -> Result<Self> {
        let always = |flags: &ge_ir::Tensor| flags.bytes().iter().all(|&b| (b != 0) == truth);
        if cx.as_constant(condition).is_some_and(always) {
            return Ok(self);
        }
        if self.conditions.len() == MOST_CONDITIONS {
            self.value = masked(cx, self.value, &[self.conditions.remove(0)])?;
        }
        self.conditions.push((condition, truth));
        Ok(self)
    }

    /// The gradient as one tensor.
    pub fn settle(&self, cx: &mut Lowering) -> Result<ValueId> {
        masked(cx, self.value, &self.conditions)
    }
}

fn masked(cx: &mut Lowering, value: ValueId, conditions: &[Condition]) -> Result<ValueId> {
    conditions.iter().try_fold(value, |value, &(condition, truth)| {
        let zero = cx.scalar_like(0.0, value)?;
        if truth { cx.select(condition, value, zero) } else { cx.select(condition, zero, value) }
    })
}

/// A gradient that is zero but for a run of one axis.
pub(super) struct Strip {
    pub axis: usize,
    pub start: Dim,
    pub value: ValueId,
}

/// What the users of one value have contributed.
#[derive(Default)]
pub(super) struct Contributions {
    pub terms: Vec<Cotangent>,
    pub strips: Vec<Strip>,
}

impl Contributions {
    /// Their sum, for the value `x`. There is at least one.
    pub fn total(mut self, cx: &mut Lowering, x: ValueId) -> Result<Cotangent> {
        // The order is a guess where sizes are symbolic. A wrong one only costs more layers.
        self.strips.sort_by_key(|strip| {
            strip.start.terms().map(|(coefficient, _)| i128::from(coefficient)).sum::<i128>()
        });
        while !self.strips.is_empty() {
            self.terms.push(layer(cx, &mut self.strips, x)?.into());
        }
        let mut shared = self.terms[0].conditions.clone();
        for term in &self.terms {
            let alike = shared.iter().zip(&term.conditions).take_while(|(a, b)| a == b);
            shared.truncate(alike.count());
        }
        let mut sum = None;
        for term in &self.terms {
            let value = masked(cx, term.value, &term.conditions[shared.len()..])?;
            sum = Some(cx.plus(sum, value)?);
        }
        Ok(Cotangent { value: cx.or_zeros(sum, x)?, conditions: shared })
    }
}

/// Takes out strips that do not overlap and joins them, so that a split costs one pass to undo.
fn layer(cx: &mut Lowering, strips: &mut Vec<Strip>, x: ValueId) -> Result<ValueId> {
    let (axis, mut shape) = (strips[0].axis, cx.shape(x)?);
    let (whole, first) = (shape[axis].clone(), strips[0].start.clone());
    let (mut parts, mut end) = (Vec::new(), first.clone());
    for strip in std::mem::take(strips) {
        if strip.axis != axis || !cx.is_provably_at_most(&end, &strip.start) {
            strips.push(strip);
            continue;
        }
        if strip.start != end {
            shape[axis] = &strip.start - &end;
            parts.push(cx.full(0.0, cx.data_type(x), &shape)?);
        }
        end = strip.start + cx.dim(strip.value, axis)?;
        parts.push(strip.value);
    }
    let joined = cx.concat(&parts, axis)?;
    let padded = cx.pad_axis(joined, axis, [first, whole - end], 0.0)?;
    cx.shaped_like(padded, x)
}

/// The short runs of primitives that the rules share.
impl Lowering<'_> {
    pub(super) fn plus(&mut self, sum: Option<ValueId>, term: ValueId) -> Result<ValueId> {
        sum.map_or(Ok(term), |sum| self.add(sum, term))
    }

    pub(super) fn or_zeros(&mut self, g: Option<ValueId>, x: ValueId) -> Result<ValueId> {
        g.map_or_else(|| self.filled_like(0.0, x), Ok)
    }

    pub(super) fn filled_like(&mut self, number: f64, x: ValueId) -> Result<ValueId> {
        let number = self.scalar_like(number, x)?;
        self.spread_like(number, x)
    }

    /// `g` broadcast to the shape of `x`, whose rank may be unknown.
    pub(super) fn spread_like(&mut self, g: ValueId, x: ValueId) -> Result<ValueId> {
        if let Ok(shape) = self.shape(x) {
            return self.broadcast(g, &shape);
        }
        let always = self.scalar(1.0, ge_ir::DataType::Bool)?;
        self.select(always, g, x)
    }

    /// `g`, which has the lengths of `x`, with them written in the same way.
    pub(super) fn shaped_like(&mut self, g: ValueId, x: ValueId) -> Result<ValueId> {
        match self.shape(x) {
            Ok(shape) if self.shape(g).ok().as_ref() != Some(&shape) => self.reshape(g, &shape),
            _ => Ok(g),
        }
    }

    /// `g` summed over the axes along which a tensor of that shape was broadcast to it.
    pub fn summed_to(&mut self, g: ValueId, shape: &[Dim]) -> Result<ValueId> {
        let like = self.full(0.0, self.data_type(g), shape)?;
        self.sum_like(g, like)
    }

    /// `g` summed over the axes along which `x` was broadcast to it.
    pub(super) fn sum_like(&mut self, mut g: ValueId, x: ValueId) -> Result<ValueId> {
        if self.trace.tape.is_some() && (self.rank(g).is_err() || self.rank(x).is_err()) {
            let like = vec![self.ty(x).clone().into()];
            return Ok(self.structured(Structured::Unbroadcast, &[g, x], like)[0]);
        }
        let (wide, narrow) = (self.shape(g)?, self.shape(x)?);
        let added = wide.len().saturating_sub(narrow.len());
        let (mut split, mut axes) = (wide[..added].to_vec(), Vec::from_iter(0..added));
        for (wide, narrow) in wide[added..].iter().zip(&narrow) {
            match self.is_equal(wide, narrow) {
                Ok(true) => split.push(wide.clone()),
                _ if narrow.is_one() || self.is_running() => {
                    axes.push(split.len());
                    split.push(wide.clone());
                }
                _ if narrow.fixed().is_some() => split.push(narrow.clone()),
                // Only a run can tell whether the axis was stretched. This covers both cases.
                _ => {
                    axes.push(split.len());
                    split.extend([self.floor_div(wide, narrow), narrow.clone()]);
                }
            }
        }
        if split != wide {
            g = self.reshape(g, &split)?;
        }
        let sum = self.reduce(Reduction::Sum, g, &axes)?;
        self.shaped_like(sum, x)
    }

    pub(super) fn pad_axis(
        &mut self,
        x: ValueId,
        axis: usize,
        ends: [Dim; 2],
        filler: f64,
    ) -> Result<ValueId> {
        let mut pads = vec![[Dim::ZERO; 2]; self.rank(x)?];
        pads[axis] = ends;
        self.padded(x, pads, filler)
    }

    pub(super) fn padded(
        &mut self,
        x: ValueId,
        pads: Vec<[Dim; 2]>,
        filler: f64,
    ) -> Result<ValueId> {
        if pads.iter().flatten().all(|pad| *pad == Dim::ZERO) {
            return Ok(x);
        }
        let filler = self.scalar_like(filler, x)?;
        self.emit(Prim::Pad(pads), &[x, filler])
    }

    /// `x` with one axis cut, or extended with zeros, to that length.
    pub(super) fn fitted(&mut self, x: ValueId, axis: usize, length: &Dim) -> Result<ValueId> {
        let old = self.dim(x, axis)?;
        let kept = self.min(old, length);
        let cut = self.slice(x, axis, Span::new(0, &kept))?;
        self.pad_axis(cut, axis, [Dim::ZERO, length - kept], 0.0)
    }

    /// The position of each element of `x` along an axis, shaped to broadcast.
    pub(super) fn counter(&mut self, x: ValueId, axis: usize) -> Result<ValueId> {
        let mut shape = vec![Dim::ONE; self.rank(x)?];
        shape[axis] = self.dim(x, axis)?;
        let counter = self.iota(&shape[axis])?;
        self.reshape(counter, &shape)
    }

    /// `scalar(number, x)`, with the number in the type of `x`.
    pub(super) fn map_from(&mut self, scalar: Scalar, number: f64, x: ValueId) -> Result<ValueId> {
        let number = self.scalar_like(number, x)?;
        self.map(scalar, [number, x])
    }

    /// `x`, with `number` where the condition holds.
    pub(super) fn replace(
        &mut self,
        condition: ValueId,
        number: f64,
        x: ValueId,
    ) -> Result<ValueId> {
        let number = self.scalar_like(number, x)?;
        self.select(condition, number, x)
    }

    /// `x` where the condition holds, and zero elsewhere.
    pub(super) fn keep_if(&mut self, condition: ValueId, x: ValueId) -> Result<ValueId> {
        masked(self, x, &[(condition, true)])
    }
}
