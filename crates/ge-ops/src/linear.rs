//! A matrix product with what quantisation puts around it, which many fused operators share.

use ge_ir::DataType;
use ge_prim::{Dim, Lowering, Result, Scalar, Span, ValueId};

use crate::checks::Checks;
use crate::idioms::Idioms;
use crate::layout::STEPS;
use crate::matrix::{biased, flipped, product_type};
use crate::quantization::{Blocks, WHOLE, spread, unpacked_scales};

/// A value, and the port that errors blame for it.
pub(crate) type Operand = (&'static str, ValueId);

/// Whether this is the tensor of shape `[0]` that PyTorch's graphs pass for an absent one.
pub(crate) fn is_placeholder(cx: &mut Lowering, x: ValueId) -> bool {
    cx.dims(x, "").is_ok_and(|[length]| cx.is_equal(length, 0).unwrap_or(false))
}

/// An optional input, unless it is a placeholder.
pub(crate) fn operand(cx: &mut Lowering, port: &'static str) -> Result<Option<Operand>> {
    Ok(cx.optional_input(port)?.filter(|&x| !is_placeholder(cx, x)).map(|x| (port, x)))
}

/// The entry for one of `groups` on the first axis.
pub(crate) fn entry(
    cx: &mut Lowering,
    (port, stacked): Operand,
    [group, groups]: [usize; 2],
) -> Result<Operand> {
    let found = cx.shape(stacked)?.into_iter().next().unwrap_or(Dim::ZERO);
    cx.require_equal(found, groups, &format!("`{port}` needs an entry for each group"))?;
    Ok((port, cx.pick(stacked, 0, group)?))
}

/// `(x @ ((weight + weight_offset) * weight_scale) + bias) * scale * row_scale`, in which a float
/// bias comes last instead.
#[derive(Clone, Copy, Default)]
pub(crate) struct Linear {
    /// This and the next have one value, one a column, or a row for each run of the weight's rows.
    pub weight_offset: Option<Operand>,
    pub weight_scale: Option<Operand>,
    /// The length of those runs, of which the last may fall short. Without it they are equal.
    pub run: Option<usize>,
    pub bias: Option<Operand>,
    /// One value, or one a column. This and the next are for integer data.
    pub scale: Option<Operand>,
    pub row_scale: Option<Operand>,
}

impl Linear {
    /// With the inputs `bias`, `antiquant_scale` and `antiquant_offset`, and the runs of
    /// `antiquant_group_size`. The attribute `flag` says that the weight is stored transposed.
    pub fn with_weight_scales(cx: &mut Lowering, flag: &str) -> Result<Self> {
        let run = Some(cx.int_within("antiquant_group_size", 0..=*STEPS.end())?).filter(|&n| n > 0);
        let [offset, scale] = ["antiquant_offset", "antiquant_scale"].map(|port| {
            let Some((_, values)) = operand(cx, port)? else { return Ok(None) };
            if run.is_some() { flipped(cx, values, flag) } else { cx.flatten(values) }
                .map(|values| Some((port, values)))
        });
        let bias = operand(cx, "bias")?;
        Ok(Self { weight_offset: offset?, weight_scale: scale?, run, bias, ..Self::default() })
    }

    /// What belongs to one of `groups`, where each operand has an entry a group, or one a row.
    pub fn of_group(mut self, cx: &mut Lowering, which: [usize; 2], rows: &Span) -> Result<Self> {
        let Self { weight_offset, weight_scale, bias, scale, .. } = &mut self;
        for stacked in [weight_offset, weight_scale, bias, scale].into_iter().flatten() {
            *stacked = entry(cx, *stacked, which)?;
        }
        self.of_rows(cx, rows)
    }

    /// For some of the rows that `row_scale`, a vector, covers.
    pub fn of_rows(mut self, cx: &mut Lowering, rows: &Span) -> Result<Self> {
        if let Some((_, values)) = &mut self.row_scale {
            *values = cx.slice(*values, 0, rows.clone())?;
        }
        Ok(self)
    }

    /// The result is a float of at least 32 bits, or else the integer sums that nothing scales.
    pub fn apply(&self, cx: &mut Lowering, x: Operand, weight: ValueId) -> Result<ValueId> {
        let [a, b] = self.factors(cx, x, weight)?;
        let (mut y, mut bias) = (cx.matmul(a, b)?, self.bias);
        if let Some((port, whole)) = bias.take_if(|(_, bias)| !cx.data_type(*bias).is_float()) {
            y = biased(cx, y, whole, port)?;
        }
        let columns = cx.rank(y)? - 1;
        for (scales, axis) in [(self.scale, columns), (self.row_scale, columns - 1)] {
            let Some((port, scales)) = scales else { continue };
            cx.require_type(x.1, WHOLE, x.0)?;
            let (sums, scales) =
                (cx.cast(y, DataType::Float32)?, unpacked_scales(cx, scales, port)?);
            let scales = spread(cx, scales, port, sums, axis)?;
            y = cx.mul(sums, scales)?;
        }
        bias.map_or(Ok(y), |(port, bias)| biased(cx, y, bias, port))
    }

    fn factors(
        &self,
        cx: &mut Lowering,
        (port, x): Operand,
        weight: ValueId,
    ) -> Result<[ValueId; 2]> {
        let (x, weight) = (cx.widen_to_bytes(x)?, cx.widen_to_bytes(weight)?);
        if self.weight_offset.or(self.weight_scale).is_none() {
            let data_type = product_type(cx, [x, weight])?;
            let (x, weight) = (cx.cast(x, data_type)?, cx.cast(weight, data_type)?);
            return Ok([cx.widen(x)?, cx.widen(weight)?]);
        }
        let x = cx.wide_float(x, port)?;
        let [rows, columns] = cx.dims(weight, "weight")?;
        let steps = [(Scalar::Add, self.weight_offset), (Scalar::Mul, self.weight_scale)];
        let steps: Vec<_> =
            steps.into_iter().filter_map(|(step, given)| Some((step, given?))).collect();
        let blocks = self.blocks(cx, &rows, steps.iter().map(|step| step.1))?;
        let stored = blocks.as_ref().map_or(Ok(weight), |blocks| blocks.split(cx, weight))?;
        let mut weight = cx.cast(stored, cx.data_type(x))?;
        for (step, (port, values)) in steps {
            let values = match &blocks {
                Some(blocks) if self.run.is_some() || cx.rank(values)? >= 2 => {
                    cx.dims::<2>(values, port)?;
                    let shape = [blocks.count.clone(), columns.clone()];
                    cx.require_broadcast(values, &shape, port)?;
                    let values = cx.no_wider_than(values, &shape)?;
                    let values = cx.cast(values, cx.data_type(x))?;
                    cx.unsqueeze(values, 1)?
                }
                _ => spread(cx, values, port, weight, cx.rank(weight)? - 1)?,
            };
            weight = cx.map(step, [weight, values])?;
        }
        Ok([x, blocks.map_or(Ok(weight), |blocks| blocks.join(cx, weight))?])
    }

    /// The runs of the weight's rows, unless each operand has at most one value a column.
    fn blocks(
        &self,
        cx: &mut Lowering,
        rows: &Dim,
        operands: impl Iterator<Item = Operand>,
    ) -> Result<Option<Blocks>> {
        if let Some(run) = self.run {
            return Ok(Some(Blocks::of_length(cx, 0, rows, run)));
        }
        let mut found = None;
        for (port, values) in operands {
            if cx.rank(values)? >= 2
                && found.as_ref().is_none_or(|found: &Blocks| found.count.is_one())
            {
                let ([count, _], rule) =
                    (cx.dims(values, port)?, format!("`{port}` must share the weight's rows"));
                let length = cx.require_multiple(rows, &count, &rule)?;
                found = Some(Blocks { axis: 0, whole: rows.clone(), count, length });
            }
        }
        Ok(found)
    }
}
