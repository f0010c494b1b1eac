//! Collectives. The engine makes each call between two programs; here are their results' shapes.

mod uneven;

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
    op("HcomAllToAllV", uneven::all_to_all).with_effect(),
    op("HcomAllToAllVC", uneven::all_to_all_by_matrix).with_effect(),
    op("HcomAllGatherV", uneven::all_gather).with_effect().keeps(&["x"]),
    op("HcomReduceScatterV", uneven::reduce_scatter).with_effect().keeps(&["x"]),
    op("HcomReduce", reduce).with_effect().keeps(&["x"]),
    op("HcomSend", send).with_effect(),
    op("HcomReceive", receive).with_effect(),
    op("HorovodAllreduce", horovod_all_reduce).with_effect().keeps(&["x"]),
    op("HorovodAllgather", all_gather).with_effect().keeps(&["x"]),
    op("HorovodBroadcast", broadcast).with_effect().keeps(&["x"]),
    op("DistributeBarrier", barrier).with_effect().keeps(&["x_ref"]),
];

/// Whether GE's operator of that name is a collective, be it built in or not.
pub(crate) fn is_one(op_type: &str) -> bool {
    op_type.starts_with("Hcom")
}

const MOST_RANKS: i64 = i32::MAX as i64;

/// The size that the node claims for its group. 0 makes no claim.
fn claimed_size(cx: &Lowering) -> Result<Option<usize>> {
    let is_declared = cx.prototype().attr("rank_size").is_some();
    let size = is_declared.then(|| cx.int_within("rank_size", 0..=MOST_RANKS)).transpose()?;
    Ok(size.filter(|&size| size > 0))
}

fn call(
    cx: &mut Lowering,
    exchange: Exchange,
    operands: &[ValueId],
    results: Vec<Sketch>,
) -> Result<Outputs> {
    // Horovod's operators name no group.
    let group = match cx.prototype().attr("group") {
        Some(_) => cx.attr::<String>("group")?.into(),
        None => "hccl_world_group".into(),
    };
    let collective = Collective { group, rank_size: claimed_size(cx)?, exchange };
    Ok(cx.call(HostCall::Collective(collective), operands, results)?.into())
}

fn like(cx: &Lowering, x: ValueId) -> Sketch {
    let dims = cx.shape(x).ok().map(|shape| shape.into_iter().map(Some).collect());
    Sketch { data_type: cx.data_type(x), dims }
}

fn rank_named(cx: &Lowering, name: &str) -> Result<usize> {
    cx.int_within(name, 0..=MOST_RANKS)
}

/// The reduction that the attribute `name` chooses.
pub(crate) fn reduction(cx: &Lowering, name: &str) -> Result<Reduction> {
    use Reduction::{Max, Min, Prod, Sum};
    cx.choice(name, &[("sum", Sum), ("prod", Prod), ("max", Max), ("min", Min)])
}

fn same_shape(cx: &mut Lowering, exchange: Exchange) -> Result<Outputs> {
    let x = cx.input("x")?;
    call(cx, exchange, &[x], vec![like(cx, x)])
}

/// The result is like `x`, but for its number of rows.
fn with_rows(
    cx: &mut Lowering,
    exchange: Exchange,
    x: ValueId,
    rows: Option<Dim>,
) -> Result<ValueId> {
    let mut result = like(cx, x);
    if let Some(dims) = &mut result.dims {
        dims[0] = rows;
    }
    Ok(call(cx, exchange, &[x], vec![result])?[0])
}

pub(crate) fn reduced(cx: &mut Lowering, x: ValueId, how: Reduction) -> Result<ValueId> {
    Ok(call(cx, Exchange::AllReduce(how), &[x], vec![like(cx, x)])?[0])
}

/// The rows of all ranks. `x` is no scalar.
pub(crate) fn gathered(cx: &mut Lowering, x: ValueId) -> Result<ValueId> {
    let rows = cx.dim(x, 0).ok().zip(claimed_size(cx)?).map(|(rows, ranks)| rows * ranks);
    with_rows(cx, Exchange::AllGather, x, rows)
}

/// This rank's block of the rows of the reduction. `x` is no scalar, and `port` is to blame for it.
pub(crate) fn scattered(
    cx: &mut Lowering,
    (port, x): (&str, ValueId),
    how: Reduction,
) -> Result<ValueId> {
    let ranks = claimed_size(cx)?.map_or_else(|| group_size(cx), |size| Ok(size.into()))?;
    let rule = format!("`rank_size` must divide axis 0 of `{port}`");
    let rows = cx.dim(x, 0).ok().map(|rows| cx.require_multiple(rows, ranks, &rule)).transpose()?;
    with_rows(cx, Exchange::ReduceScatter(how), x, rows)
}

/// One number from each rank of the group, for all of which this waits.
fn roll_call(cx: &mut Lowering, number: usize) -> Result<ValueId> {
    let own = cx.sizes(&[number.into()], DataType::Int64)?;
    gathered(cx, own)
}

fn group_size(cx: &mut Lowering) -> Result<Dim> {
    let answers = roll_call(cx, 0)?;
    cx.dim(answers, 0)
}

fn all_reduce(cx: &mut Lowering) -> Result<Outputs> {
    let x = typed_input(cx, "x", TypeSet::NUMBERS)?;
    Ok(reduced(cx, x, reduction(cx, "reduction")?)?.into())
}

/// The other ranks may get anything, so they get the reduction too.
fn reduce(cx: &mut Lowering) -> Result<Outputs> {
    let (root, ranks) = (rank_named(cx, "root_rank")?, group_size(cx)?);
    if !cx.is_less(root, &ranks).unwrap_or(true) {
        let message = format!("`root_rank` is {root}, but the group's size is {}", cx.show(&ranks));
        return fail(Code::Collective, message);
    }
    all_reduce(cx)
}

fn horovod_all_reduce(cx: &mut Lowering) -> Result<Outputs> {
    let how = match cx.attr::<i64>("reduce_op")? {
        1 => Reduction::Sum,
        3 => Reduction::Min,
        4 => Reduction::Max,
        5 => Reduction::Prod,
        other => return fail(Code::Unsupported, format!("`reduce_op={other}` cannot run here")),
    };
    let x = typed_input(cx, "x", TypeSet::NUMBERS)?;
    Ok(reduced(cx, x, how)?.into())
}

fn all_gather(cx: &mut Lowering) -> Result<Outputs> {
    let (x, _) = (cx.ranked_input("x", 1..)?, cx.int_within("rank_size", 1..=MOST_RANKS)?);
    Ok(gathered(cx, x)?.into())
}

fn reduce_scatter(cx: &mut Lowering) -> Result<Outputs> {
    let (x, _) = (cx.ranked_input("x", 1..)?, cx.int_within("rank_size", 1..=MOST_RANKS)?);
    cx.require_type(x, TypeSet::NUMBERS, "x")?;
    Ok(scattered(cx, ("x", x), reduction(cx, "reduction")?)?.into())
}

fn barrier(cx: &mut Lowering) -> Result<Outputs> {
    cx.require_absent(&["elastic_info"])?;
    let (claimed, ranks) = (cx.int_within("world_size", 1..=MOST_RANKS)?, group_size(cx)?);
    if !cx.is_equal(claimed, &ranks).unwrap_or(true) {
        let size = cx.show(&ranks);
        let message = format!("`world_size` is {claimed}, but the group's size is {size}");
        return fail(Code::Collective, message);
    }
    Ok(cx.input("x_ref")?.into())
}

fn broadcast(cx: &mut Lowering) -> Result<Outputs> {
    let xs = cx.dynamic_input("x")?;
    let results = xs.iter().map(|&x| like(cx, x)).collect();
    call(cx, Exchange::Broadcast { root: rank_named(cx, "root_rank")? }, &xs, results)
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
