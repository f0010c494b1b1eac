//! Collectives. The engine makes each call between two programs; here are their results' shapes.

use ge_ir::{Code, DataType, Shape, TensorDesc, TypeSet};
use ge_prim::{
    Axes, Collective, Dim, Exchange, HostCall, Lowering, Outputs, Reduction, Result, Sketch,
    ValueId, fail,
};

use crate::arguments::typed_input;
use crate::checks::Checks;
use crate::{Table, op};

pub(crate) const OPERATORS: Table = &[
    op("HcomAllReduce", all_reduce).with_effect().keeps(&["x"]),
    op("HcomAllGather", all_gather).with_effect().keeps(&["x"]),
    op("HcomReduceScatter", reduce_scatter).with_effect().keeps(&["x"]),
    op("HcomBroadcast", broadcast).with_effect().with_axes(Axes::Paired),
    op("HcomAllToAll", |cx| same_shape(cx, Exchange::AllToAll)).with_effect().keeps(&["x"]),
    op("HcomAllToAllV", all_to_all_v).with_effect(),
    op("HcomSend", send).with_effect(),
    op("HcomReceive", receive).with_effect(),
];

/// Whether GE's operator of that name is a collective, be it built in or not.
pub(crate) fn is_one(op_type: &str) -> bool {
    op_type.starts_with("Hcom")
}

const MOST_RANKS: i64 = i32::MAX as i64;

fn call(
    cx: &mut Lowering,
    exchange: Exchange,
    operands: &[ValueId],
    results: Vec<Sketch>,
) -> Result<Outputs> {
    let group = cx.attr::<String>("group")?.into();
    let collective = Collective { group, rank_size: cx.optional_attr("rank_size")?, exchange };
    Ok(cx.call(HostCall::Collective(collective), operands, results)?.into())
}

fn like(cx: &Lowering, x: ValueId) -> Sketch {
    let dims = cx.shape(x).ok().map(|shape| shape.into_iter().map(Some).collect());
    Sketch { data_type: cx.data_type(x), dims }
}

fn rank_named(cx: &Lowering, name: &str) -> Result<usize> {
    cx.int_within(name, 0..=MOST_RANKS)
}

fn reduction(cx: &mut Lowering) -> Result<Reduction> {
    use Reduction::{Max, Min, Prod, Sum};
    typed_input(cx, "x", TypeSet::NUMBERS)?;
    cx.choice("reduction", &[("sum", Sum), ("prod", Prod), ("max", Max), ("min", Min)])
}

fn same_shape(cx: &mut Lowering, exchange: Exchange) -> Result<Outputs> {
    let x = cx.input("x")?;
    call(cx, exchange, &[x], vec![like(cx, x)])
}

/// The result is like `x`, but for the rows that `rows` gives from those of `x` and `rank_size`.
fn with_rows(
    cx: &mut Lowering,
    exchange: Exchange,
    rows: fn(&mut Lowering, Dim, usize) -> Result<Dim>,
) -> Result<Outputs> {
    let (x, ranks) = (cx.ranked_input("x", 1..)?, cx.int_within("rank_size", 1..=MOST_RANKS)?);
    let mut result = like(cx, x);
    if let Some(dims) = &mut result.dims {
        dims[0] = Some(rows(cx, cx.dim(x, 0)?, ranks)?);
    }
    call(cx, exchange, &[x], vec![result])
}

fn all_reduce(cx: &mut Lowering) -> Result<Outputs> {
    let exchange = Exchange::AllReduce(reduction(cx)?);
    same_shape(cx, exchange)
}

fn all_gather(cx: &mut Lowering) -> Result<Outputs> {
    with_rows(cx, Exchange::AllGather, |_, rows, ranks| Ok(rows * ranks))
}

fn reduce_scatter(cx: &mut Lowering) -> Result<Outputs> {
    let exchange = Exchange::ReduceScatter(reduction(cx)?);
    with_rows(cx, exchange, |cx, rows, ranks| {
        cx.require_multiple(rows, ranks, "`rank_size` must divide axis 0 of `x`")
    })
}

fn broadcast(cx: &mut Lowering) -> Result<Outputs> {
    let xs = cx.dynamic_input("x")?;
    let results = xs.iter().map(|&x| like(cx, x)).collect();
    call(cx, Exchange::Broadcast { root: rank_named(cx, "root_rank")? }, &xs, results)
}

fn all_to_all_v(cx: &mut Lowering) -> Result<Outputs> {
    let mut operands = vec![cx.input("send_data")?];
    for port in ["send_counts", "send_displacements", "recv_counts", "recv_displacements"] {
        operands.push(typed_input(cx, port, TypeSet::INTEGERS)?);
    }
    call(cx, Exchange::AllToAllV, &operands, vec![Sketch::of_rank(cx.data_type(operands[0]), 1)])
}

fn send(cx: &mut Lowering) -> Result<Outputs> {
    let exchange = Exchange::Send { to: rank_named(cx, "dest_rank")?, tag: cx.attr("sr_tag")? };
    let x = cx.input("x")?;
    call(cx, exchange, &[x], Vec::new())
}

fn receive(cx: &mut Lowering) -> Result<Outputs> {
    let (shape, data_type): (Vec<usize>, DataType) = (cx.attr("shape")?, cx.attr("dtype")?);
    if !data_type.is_runnable() {
        return fail(Code::Unsupported, format!("{data_type} tensors cannot be received"));
    }
    ge_ir::element_count(&shape)?;
    let result = Sketch { data_type, dims: Some(shape.iter().map(|&n| Some(n.into())).collect()) };
    let (from, tag) = (rank_named(cx, "src_rank")?, cx.attr("sr_tag")?);
    let desc = TensorDesc::new(data_type, Shape::fixed(&shape));
    call(cx, Exchange::Receive { from, tag, desc }, &[], vec![result])
}
