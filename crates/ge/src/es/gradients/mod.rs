//! Gradients as ordinary nodes.
//!
//! `ge_prim` lowers the graph and differentiates the program. The [`Writer`] then adds an operator
//! for each primitive that the gradients need and that the graph has no tensor for.

#[macro_use]
mod writer;

mod algorithms;
mod backprops;
mod control;
mod kept;
mod primitives;
mod sizes;
mod windows;

use ge_ir::{Format, NodeId, Outlet};
use ge_prim::{Derivation, Layouts};

use self::writer::Writer;
use super::{GraphBuilder, TensorHolder};
use crate::operators::Operators;
use crate::{Result, invalid};

/// Adds the operators that compute the gradient of `ys` by each of `xs`, and returns those gradients.
///
/// Each of `ys` is summed, weighted by its member of `grad_ys` if those are given. `xs` may be inputs,
/// variables, constants or any tensors between, and one that `ys` do not depend on gets zeros. At
/// kinks and ties the derivatives are PyTorch's. An operator without a derivative on the way is
/// refused, and the graph then stays as it was.
///
/// ```
/// use ge::Tensor;
/// use ge::es::{GraphBuilder, InputSpec, gradients};
///
/// let builder = GraphBuilder::new("slope");
/// let x = builder.create_input(0, InputSpec::named("x").shape([2]))?;
/// let slopes = gradients([&(&x * &x)?], [&x], None)?;
/// let compiled = ge::compile(&builder.build_with_outputs(&slopes)?)?;
/// let found = compiled.run(&[Tensor::vector(vec![3f32, -1.0])])?;
/// assert_eq!(found, [Tensor::vector(vec![6f32, -2.0])]);
/// # Ok::<(), ge::Error>(())
/// ```
#[track_caller]
pub fn gradients<'a>(
    ys: impl IntoIterator<Item = &'a TensorHolder>,
    xs: impl IntoIterator<Item = &'a TensorHolder>,
    grad_ys: Option<&[TensorHolder]>,
) -> Result<Vec<TensorHolder>> {
    let ys: Vec<_> = ys.into_iter().collect();
    let builder = ys.first().ok_or_else(|| invalid("`ys` needs at least one tensor"))?.builder();
    if let Some(given) = grad_ys.map(<[_]>::len).filter(|&given| given != ys.len()) {
        let wanted = ys.len();
        return Err(invalid(format!(
            "`grad_ys` needs one tensor for each of `ys`: got {given}, expected {wanted}"
        )));
    }
    let seed = |(k, y): (usize, &&TensorHolder)| {
        Ok((builder.own(y)?, grad_ys.map(|given| builder.own(&given[k])).transpose()?))
    };
    let seeds = ys.iter().enumerate().map(seed).collect::<Result<Vec<_>>>()?;
    let xs = xs.into_iter().map(|x| builder.own(x)).collect::<Result<Vec<_>>>()?;

    // The snapshot must be gone before the graph grows, or it would be copied.
    let graph = builder.open()?.graph.snapshot();
    let derivation = ge_prim::derive(&graph, &Operators, &seeds, &xs, kept::has_rule)?;
    let (insulates, first_new) = (has_other_layouts(&graph, &derivation), graph.id_bound());
    drop(graph);

    let (mut writer, before) =
        (Writer::new(builder, builder.site(), derivation, insulates), builder.draft().checkpoint());
    let written = write(&mut writer, builder, &xs, first_new);
    if written.is_err() {
        let mut draft = builder.draft();
        let after = draft.checkpoint();
        draft.roll_back(&before, &after);
    }
    written
}

fn write(
    w: &mut Writer,
    builder: &GraphBuilder,
    xs: &[Outlet],
    first_new: usize,
) -> Result<Vec<TensorHolder>> {
    let values = w.program.outputs.clone();
    let mut results = Vec::new();
    for ((found, &value), x) in w.tensors(&values)?.into_iter().zip(&values).zip(xs) {
        let origin = ge_ir::Origin::from(&builder.draft().graph[x.node]);
        w.attribute_to(Some(origin.into()));
        let found = w.insulated(found, value)?;
        results.push(w.fresh_copy(found)?);
    }
    remove_unused(builder, first_new, &results);

    // Here creation order would put these reads before an optimiser's write. A device needs edges.
    let mut draft = builder.draft();
    for (x, result) in xs.iter().zip(&results) {
        let holder = &draft.graph[x.node];
        if !holder.is_variable() && holder.op_type != "RefData" {
            continue;
        }
        let readers = holder.outputs()[0].consumers().iter().map(|inlet| inlet.node);
        let is_new =
            |id: &NodeId| (first_new..results[0].outlet().node.index()).contains(&id.index());
        let readers: Vec<_> = readers.filter(is_new).collect();
        draft.add_control_edges(&readers, result.outlet().node)?;
    }
    for &(snapshot, writer) in &w.snapshots {
        if draft.graph.node(snapshot).is_some() {
            draft.add_control_edges(&[snapshot], writer)?;
            // What was inferred of the variable's readers followed the old order.
            draft.graph.edit();
        }
    }
    Ok(results)
}

/// A rule may give more than is asked for, and what nothing reads would become an output.
fn remove_unused(builder: &GraphBuilder, first_new: usize, results: &[TensorHolder]) {
    let mut draft = builder.draft();
    for id in (first_new..draft.graph.id_bound()).rev().map(NodeId::from_index) {
        let is_unread = |node: &ge_ir::Node| {
            !node.outputs().is_empty()
                && node.outputs().iter().all(|port| port.consumers().is_empty())
        };
        if draft.graph.node(id).is_some_and(is_unread)
            && results.iter().all(|y| y.outlet().node != id)
        {
            draft.graph.forget(id);
            draft.graph.grow().remove_node(id).ok();
        }
    }
}

/// The new image operators take their channels first. Unless every image of the graph does too,
/// no layout may spread between the two.
fn has_other_layouts(graph: &ge_ir::Graph, derivation: &Derivation) -> bool {
    let layouts = Layouts::of(graph, &Operators);
    let is_other = |format: Format| ![Format::ND, Format::NCHW, Format::NCDHW].contains(&format);
    !graph.subgraphs.is_empty()
        || derivation.outlets.iter().any(|(&value, &outlet)| {
            let rank = Some(derivation.program[value].shape().len());
            let mut readers = graph[outlet.node].outputs()[outlet.port as usize].consumers().iter();
            rank >= Some(writer::IMAGE_RANK)
                && (is_other(layouts.of_output(graph, outlet, rank))
                    || readers.any(|&inlet| is_other(layouts.of_input(graph, inlet, rank))))
        })
}
