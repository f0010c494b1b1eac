//! GE's own LSTM and GRU layers, which give their gates too, and the gradients that read those.
//! A layer is one loop, and all that the steps do not wait for is done outside it, for all at once.

mod gru;
mod lstm;
mod lstm_gradient;
mod steps;

use ge_ir::{Code, DataType, TypeSet};
use ge_prim::term::Term;
use ge_prim::{Dim, Lowering, Outputs, Reduction, Result, Scalar, Span, ValueId, fail};

use crate::arguments::typed_input;
use crate::checks::Checks;
use crate::idioms::Idioms;
use crate::layout::STEPS;
use crate::{Table, op};

pub(crate) const OPERATORS: Table = &[
    op("DynamicRNN", lstm::layer),
    op("DynamicRNNV2", lstm::layer_v2),
    op("BasicLSTMCell", lstm::cell),
    op("DynamicRNNGrad", lstm_gradient::layer),
    op("DynamicRNNV2Grad", lstm_gradient::layer_v2),
    op("LSTMInputGrad", lstm_gradient::layer_inputs),
    op("BasicLSTMCellCStateGrad", lstm_gradient::cell_state),
    op("BasicLSTMCellInputGrad", lstm_gradient::cell_inputs),
    op("BasicLSTMCellWeightGrad", lstm_gradient::cell_weights),
    op("DynamicGRUV2", gru::layer),
    op("DynamicGRUV2Hidden", gru::hidden_side),
    op("DynamicGRUV2Grad", gru::gradient),
    op("RnnGenMaskV2", mask),
];

/// As `choice`, where an operator that lacks the attribute has the first mode.
fn chosen<T: Clone>(cx: &Lowering, name: &str, modes: &[(&str, T)]) -> Result<T> {
    match cx.prototype().attr(name) {
        Some(_) => cx.choice(name, modes),
        None => Ok(modes[0].1.clone()),
    }
}

/// Refuses peepholes, dropout, projections and stacks of layers.
fn require_plain(cx: &Lowering) -> Result<()> {
    cx.require_absent(&["wci", "wcf", "wco", "mask", "dropout_mask"])?;
    cx.require_defaults(&["cell_type", "use_peephole", "num_proj", "stateful", "merge_mode"])?;
    chosen(cx, "activation", &[("tanh", ())])?;
    if cx.prototype().attr("cell_depth").is_some() {
        cx.supported_int("cell_depth", 0..=1)?;
    }
    match cx.optional_attr::<f64>("keep_prob")? {
        None | Some(1.0 | -1.0) => Ok(()),
        Some(other) => fail(Code::Unsupported, format!("`keep_prob={other}` cannot run here")),
    }
}

/// The bound on the cell's state, if there is one.
fn clip(cx: &Lowering) -> Result<Option<f64>> {
    Ok(cx.optional_attr("cell_clip")?.filter(|&bound: &f64| bound > 0.0))
}

fn require_no_clip(cx: &Lowering) -> Result<()> {
    clip(cx)?.map_or(Ok(()), |_| cx.require_defaults(&["cell_clip"]))
}

/// The type of the first of these inputs that is given.
fn type_of(cx: &mut Lowering, ports: &[&str]) -> Result<DataType> {
    let port = ports.iter().find(|port| cx.has_input(port)).unwrap_or(&ports[0]);
    cx.input(port).map(|x| cx.data_type(x))
}

/// States the outputs' types as those of these inputs, and returns them.
fn typed_like<const N: usize>(cx: &mut Lowering, ports: [&str; N]) -> Result<[DataType; N]> {
    let types = cx.inputs(ports)?.map(|x| cx.data_type(x));
    cx.output_types(&types);
    Ok(types)
}

fn cast_each(cx: &mut Lowering, values: &[ValueId], types: &[DataType]) -> Result<Outputs> {
    let each = values.iter().zip(types).map(|(&x, &data_type)| cx.cast(x, data_type));
    Ok(each.collect::<Result<Vec<_>>>()?.into())
}

/// An input of that shape, in the type of `like`.
fn shaped(cx: &mut Lowering, port: &str, shape: &[Dim], like: ValueId) -> Result<ValueId> {
    let x = cx.input(port)?;
    cx.require_lengths(x, shape, port)?;
    let x = cx.reshape(x, shape)?;
    cx.float_like(x, port, like)
}

/// `x` plus the optional input `port`, a vector.
fn with_bias(cx: &mut Lowering, x: ValueId, port: &str) -> Result<ValueId> {
    if !cx.has_input(port) {
        return Ok(x);
    }
    let bias = shaped(cx, port, &[cx.dim(x, cx.rank(x)? - 1)?], x)?;
    cx.add(x, bias)
}

/// The hidden size, from an input with that many blocks of it on its last axis.
fn hidden_size(cx: &mut Lowering, port: &str, gates: usize) -> Result<Dim> {
    let weight = cx.input(port)?;
    let [_, columns] = cx.dims(weight, port)?;
    cx.require_multiple(columns, gates, &format!("`{port}` needs a block of columns for each gate"))
}

/// Some of the blocks of `hidden` elements on the last axis.
fn blocks(
    cx: &mut Lowering,
    x: ValueId,
    hidden: &Dim,
    [first, count]: [usize; 2],
) -> Result<ValueId> {
    cx.slice(x, cx.rank(x)? - 1, Span::new(hidden * first, hidden * count))
}

/// The derivative of the sigmoid, from its result.
fn sigmoid_slope(y: Term) -> Term {
    y * (1.0 - y)
}

/// The derivative of the tanh, from its result.
fn tanh_slope(y: Term) -> Term {
    1.0 - y.square()
}

/// The gradient of `x` in `x @ weight`.
fn before_product(cx: &mut Lowering, dy: ValueId, weight: ValueId) -> Result<ValueId> {
    let transposed = cx.swap_last_axes(weight)?;
    cx.matmul(dy, transposed)
}

/// The gradients of `weight` and `bias` in `x @ weight + bias`, summed over all leading axes.
fn of_parameters(cx: &mut Lowering, x: ValueId, dy: ValueId) -> Result<[ValueId; 2]> {
    let leading = 0..cx.rank(x)? - 1;
    let (x, dy) = (cx.merge_axes(x, leading.clone())?, cx.merge_axes(dy, leading)?);
    let (columns, sums) = (cx.swap_last_axes(x)?, cx.reduce(Reduction::Sum, dy, &[0])?);
    Ok([cx.matmul(columns, dy)?, cx.squeeze(sums, &[0])?])
}

/// Whether each of `count` steps is within each of `lengths`, as `[steps, batch, 1]`.
fn within_lengths(cx: &mut Lowering, lengths: ValueId, count: &Dim) -> Result<ValueId> {
    let (times, lengths) = (cx.iota(count)?, cx.cast(lengths, DataType::Int64)?);
    let (times, lengths) = (cx.along(times, 0, 3)?, cx.unsqueeze(lengths, 1)?);
    cx.map(Scalar::Lt, [times, lengths])
}

fn mask(cx: &mut Lowering) -> Result<Outputs> {
    let ([data_type], x) = (typed_like(cx, ["x"])?, cx.input("x")?);
    let lengths = typed_input(cx, "seq_length", TypeSet::INTEGERS)?;
    let ([count, batch, _], hidden) = (cx.dims(x, "x")?, cx.int_within("hidden_size", STEPS)?);
    cx.require_lengths(lengths, std::slice::from_ref(&batch), "seq_length")?;
    let goes_on = within_lengths(cx, lengths, &count)?;
    let ones = cx.cast(goes_on, data_type)?;
    Ok(cx.broadcast(ones, &[count, batch, hidden.into()])?.into())
}
