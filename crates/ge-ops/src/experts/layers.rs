//! Layers in which each row meets the weights of one expert, and costs no more than that.

use ge_ir::DataType::{self, Float32, Int8, Int64};
use ge_ir::{Code, TypeSet};
use ge_prim::{Dim, Lowering, Outputs, Prim, Reduction, Result, Scalar, Span, ValueId, fail};

use crate::arguments::typed_input;
use crate::checks::Checks;
use crate::groups::{self, Listing, unless_idle};
use crate::idioms::Idioms;
use crate::layout::STEPS;
use crate::linear::{Linear, Operand, entry, operand};
use crate::matrix::flipped;
use crate::operator::Apply;
use crate::quantization::{converted, spread};

/// `FFN`'s weights, and what goes with each.
#[derive(Clone, Copy)]
struct FeedForward {
    stages: [(Operand, Linear); 2],
    /// The scale and the offset that quantise what passes between the two.
    between: [Option<Operand>; 2],
}

impl FeedForward {
    fn read(cx: &mut Lowering, is_quantized: bool) -> Result<Self> {
        const STAGES: [[&str; 5]; 2] = [
            ["weight1", "bias1", "deq_scale1", "antiquant_scale1", "antiquant_offset1"],
            ["weight2", "bias2", "deq_scale2", "antiquant_scale2", "antiquant_offset2"],
        ];
        if is_quantized {
            cx.inputs(["scale", "deq_scale1", "deq_scale2"])?;
        } else {
            cx.require_absent(&["scale", "offset"])?;
        }
        let [first, second] = STAGES.map(|[weight, others @ ..]| {
            let [bias, scale, weight_scale, weight_offset] = others.map(|port| operand(cx, port));
            let (weight_scale, weight_offset) = (weight_scale?, weight_offset?);
            let layer = Linear {
                bias: bias?,
                scale: scale?,
                weight_scale,
                weight_offset,
                ..Linear::default()
            };
            cx.input(weight).map(|value| ((weight, value), layer))
        });
        Ok(Self {
            stages: [first?, second?],
            between: [operand(cx, "scale")?, operand(cx, "offset")?],
        })
    }

    fn of_expert(mut self, cx: &mut Lowering, which: [usize; 2], rows: &Span) -> Result<Self> {
        for (weight, layer) in &mut self.stages {
            (*weight, *layer) = (entry(cx, *weight, which)?, layer.of_group(cx, which, rows)?);
        }
        for stacked in self.between.iter_mut().flatten() {
            *stacked = entry(cx, *stacked, which)?;
        }
        Ok(self)
    }

    fn stage(&self, cx: &mut Lowering, number: usize, x: ValueId) -> Result<ValueId> {
        let ((port, weight), layer) = self.stages[number];
        let [x, weight] = unless_idle(cx, port, [x, weight])?;
        layer.apply(cx, ("x", x), weight)
    }

    fn apply(&self, cx: &mut Lowering, x: ValueId) -> Result<ValueId> {
        let hidden = self.stage(cx, 0, x)?;
        let mut hidden = activated(cx, hidden)?;
        for (step, values) in [Scalar::Mul, Scalar::Add].into_iter().zip(self.between) {
            let Some((port, values)) = values else { continue };
            let values = spread(cx, values, port, hidden, 1)?;
            hidden = cx.map(step, [hidden, values])?;
        }
        if self.between[0].is_some() {
            hidden = converted(cx, hidden, Int8)?;
        }
        self.stage(cx, 1, hidden)
    }
}

/// The attribute `activation`. A gated one multiplies the second half by that of the first.
fn activated(cx: &mut Lowering, x: ValueId) -> Result<ValueId> {
    let kinds = [
        ("relu", ("Relu", false)),
        ("gelu", ("Gelu", false)),
        ("fastgelu", ("FastGelu", false)),
        ("silu", ("Swish", false)),
        ("reglu", ("Relu", true)),
        ("geglu", ("Gelu", true)),
        ("swiglu", ("Swish", true)),
    ];
    let ((op_type, is_gated), width) = (cx.choice("activation", &kinds)?, cx.dim(x, 1)?);
    if !is_gated {
        return Ok(cx.apply(op_type, &[("x", x)], &[])?[0]);
    }
    let half =
        cx.require_multiple(width, 2, "a gated `activation` halves the columns of `weight1`")?;
    let (gate, rest) =
        (cx.slice(x, 1, Span::new(0, &half))?, cx.slice(x, 1, Span::new(&half, &half))?);
    let gate = cx.apply(op_type, &[("x", gate)], &[])?[0];
    cx.mul(gate, rest)
}

pub(super) fn feed_forward(cx: &mut Lowering) -> Result<Outputs> {
    let x = cx.ranked_input("x", 1..)?;
    let data_type = match (cx.data_type(x), cx.supported_int("output_dtype", -1..=1)?) {
        (float, _) if float.is_float() => float,
        (_, 1) => DataType::BFloat16,
        _ => DataType::Float16,
    };
    cx.output_types(&[data_type]);
    let (network, mut shape) = (FeedForward::read(cx, data_type != cx.data_type(x))?, cx.shape(x)?);
    let last = shape.len() - 1;
    let x = cx.merge_axes(x, 0..last)?;
    let y = if let Some(list) = cx.optional_input("expert_tokens")? {
        let listing = if cx.attr("tokens_index_flag")? { Listing::Totals } else { Listing::Counts };
        let (rows, mut ys) = (cx.dim(x, 0)?, Vec::new());
        let spans = listing.spans(cx, ("expert_tokens", list), &rows)?;
        cx.require_equal(
            groups::end_of(&spans),
            &rows,
            "`expert_tokens` must cover the rows of `x`",
        )?;
        for (expert, span) in spans.iter().enumerate() {
            let own = cx.slice(x, 0, span.clone())?;
            ys.push(network.of_expert(cx, [expert, spans.len()], span)?.apply(cx, own)?);
        }
        cx.concat(&ys, 0)?
    } else {
        network.apply(cx, x)?
    };
    shape[last] = cx.dim(y, 1)?;
    let y = cx.reshape(y, &shape)?;
    Ok(cx.cast(y, data_type)?.into())
}

/// An optional input with a float32 for each of the rows.
fn by_row(cx: &mut Lowering, port: &'static str, rows: &Dim) -> Result<Option<Operand>> {
    let Some(values) = cx.optional_input(port)? else { return Ok(None) };
    cx.require_lengths(values, std::slice::from_ref(rows), port)?;
    Ok(Some((port, cx.cast(values, Float32)?)))
}

/// Float32 zeros of that shape, with `shared_input` times its weight from its offset on.
fn shared_expert(cx: &mut Lowering, [tokens, width]: [Dim; 2]) -> Result<ValueId> {
    let Some(shared) = cx.optional_input("shared_input")? else {
        return cx.full(0.0, Float32, &[tokens, width]);
    };
    let ([rows, _], start) =
        (cx.dims(shared, "shared_input")?, cx.int_within("shared_input_offset", 0..=*STEPS.end())?);
    cx.require_lengths(shared, &[rows.clone(), width], "shared_input")?;
    cx.require_at_most(&rows + start, &tokens, "`shared_input` must end within `output_bs`")?;
    let (shared, zero) = (cx.cast(shared, Float32)?, cx.scalar(0.0, Float32)?);
    let weighted = cx.map_with(Scalar::Mul, shared, cx.attr("shared_input_weight")?)?;
    let pads = vec![[start.into(), tokens - rows - start], [Dim::ZERO; 2]];
    cx.emit(Prim::Pad(pads), &[weighted, zero])
}

pub(super) fn multiply_and_combine(cx: &mut Lowering) -> Result<Outputs> {
    cx.output_types(&[Float32]);
    cx.require_absent(&["bias", "offset"])?;
    cx.require_defaults(&["dtype"])?;
    let tokens = Dim::from(cx.int_within("output_bs", STEPS)?);
    let (x, weights) = (cx.ranked_input("x", 2..=2)?, cx.ranked_input("w", 3..=3)?);
    for (port, factor) in [("x", x), ("w", weights)] {
        cx.require_type(factor, TypeSet::of(&[Int8]), port)?;
    }
    let (x, list) = (flipped(cx, x, "transpose_x")?, cx.input("group_list")?);
    let rows = cx.dim(x, 0)?;
    let (scale, row_scale) = (operand(cx, "scale")?, by_row(cx, "pertoken_scale", &rows)?);
    let (layer, mut ys) = (Linear { scale, row_scale, ..Linear::default() }, Vec::new());
    let spans = Listing::read(cx)?.spans(cx, ("group_list", list), &rows)?;
    for (expert, span) in spans.iter().enumerate() {
        let (own, which) = (cx.slice(x, 0, span.clone())?, [expert, spans.len()]);
        let (_, weight) = entry(cx, ("w", weights), which)?;
        let weight = flipped(cx, weight, "transpose_w")?;
        let [own, weight] = unless_idle(cx, "w", [own, weight])?;
        let y = layer.of_group(cx, which, span)?.apply(cx, ("x", own), weight)?;
        ys.push(cx.cast(y, Float32)?);
    }

    let mut y = cx.concat(&ys, 0)?;
    let (routed, targets) =
        (Span::new(0, cx.dim(y, 0)?), typed_input(cx, "row_index", TypeSet::INTEGERS)?);
    if let Some((_, logits)) = by_row(cx, "logit", &rows)? {
        let logits = cx.slice(logits, 0, routed.clone())?;
        let logits = cx.unsqueeze(logits, 1)?;
        y = cx.mul(y, logits)?;
    }
    cx.require_lengths(targets, &[rows], "row_index")?;
    let targets = cx.slice(targets, 0, routed)?;
    let targets = cx.positions(targets, &tokens, false)?;
    let (targets, sums) = (cx.unsqueeze(targets, 1)?, shared_expert(cx, [tokens, cx.dim(y, 1)?])?);
    Ok(cx.emit(Prim::Scatter(0, Some(Reduction::Sum)), &[sums, targets, y])?.into())
}

/// An input `[adapters, layers, outputs, inputs]` at `layer_idx`, as `[adapters, inputs, outputs]`.
fn adapter_weights(cx: &mut Lowering, port: &'static str) -> Result<Operand> {
    let (all, layer) =
        (cx.ranked_input(port, 4..=4)?, cx.int_within("layer_idx", 0..=*STEPS.end())?);
    let layers = cx.dim(all, 1)?;
    if !cx.is_less(layer, &layers).unwrap_or(true) {
        let layers = cx.show(&layers);
        return fail(
            Code::BadAttribute,
            format!("`layer_idx` is {layer}, and `{port}` has {layers} layers"),
        );
    }
    let own = cx.pick(all, 1, layer)?;
    Ok((port, cx.swap_last_axes(own)?))
}

/// Each row of `x` through the weights of its adapter, or zeros for a negative index.
fn through_adapters(cx: &mut Lowering, x: ValueId, stages: &[Operand]) -> Result<ValueId> {
    let (rows, adapters) = (cx.dim(x, 0)?, groups::count(cx, stages[0])?);
    let indices = typed_input(cx, "indices", TypeSet::INTEGERS)?;
    cx.require_lengths(indices, std::slice::from_ref(&rows), "indices")?;
    let indices = cx.cast(indices, Int64)?;
    let raised = cx.map_with(Scalar::Max, indices, 0.0)?;
    let (has_adapter, checked) =
        (cx.map(Scalar::Eq, [indices, raised])?, cx.positions(raised, adapters, false)?);
    let bins = cx.select_or(has_adapter, checked, adapters as f64)?;
    let (order, counts) =
        (groups::sorting(cx, bins)?, groups::histogram(cx, bins, (adapters + 1).into())?);
    let (sorted, counts) =
        (cx.gather(x, order, 0, false)?, cx.slice(counts, 0, Span::new(0, adapters))?);
    let mut ys = Vec::new();
    for (adapter, span) in
        Listing::Counts.spans(cx, ("indices", counts), &rows)?.into_iter().enumerate()
    {
        let mut y = cx.slice(sorted, 0, span)?;
        for &stacked in stages {
            let (port, weight) = entry(cx, stacked, [adapter, adapters])?;
            let [own, weight] = unless_idle(cx, port, [y, weight])?;
            y = Linear::default().apply(cx, ("x", own), weight)?;
        }
        ys.push(y);
    }
    let (all, places) = (groups::joined(cx, &ys, &rows)?, groups::inverse(cx, order)?);
    cx.gather(all, places, 0, false)
}

pub(super) fn add_adapters(cx: &mut Lowering) -> Result<Outputs> {
    let (y, x) = (cx.ranked_input("y", 2..=2)?, cx.ranked_input("x", 2..=2)?);
    let ([rows, width], found) = (cx.dims(y, "y")?, cx.dim(x, 0)?);
    cx.require_equal(found, rows, "`x` needs the rows of `y`")?;
    let down = cx.has_input("weightA").then(|| adapter_weights(cx, "weightA")).transpose()?;
    let stages: Vec<_> = down.into_iter().chain([adapter_weights(cx, "weightB")?]).collect();
    let change = through_adapters(cx, x, &stages)?;

    let (start, columns) = (cx.int_within("y_offset", 0..=*STEPS.end())?, cx.dim(change, 1)?);
    let stated = match cx.attr::<i64>("y_slice_size")? {
        -1 => width.clone(),
        size => size.into(),
    };
    cx.require_equal(&columns, stated, "`weightB` needs a row for each column of `y_slice_size`")?;
    cx.require_at_most(&columns + start, &width, "the columns from `y_offset` must lie in `y`")?;
    let (wide, change) = (cx.widen(y)?, cx.map_with(Scalar::Mul, change, cx.attr("scale")?)?);
    let (change, zero) = (cx.cast(change, cx.data_type(wide))?, cx.scalar_like(0.0, wide)?);
    let pads = vec![[Dim::ZERO; 2], [start.into(), width - columns - start]];
    let change = cx.emit(Prim::Pad(pads), &[change, zero])?;
    let sum = cx.add(wide, change)?;
    let sum = cx.reshape(sum, &cx.shape(y)?)?;
    cx.cast_all([sum], y)
}
