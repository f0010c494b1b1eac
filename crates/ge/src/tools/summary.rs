//! A graph's counts, sizes and arithmetic.

use std::collections::BTreeMap;

use ge_formats::Detail;
use ge_ir::{Extent, Graph, NodeId, Outlet, Shape, SmolStr, TensorDesc};
use ge_prim::{Prim, Program, Scalar, Value};

use crate::files::with_options;
use crate::operators::Operators;

/// Counts cover the subgraphs too.
#[derive(Debug, Default)]
pub struct Summary {
    pub nodes: usize,
    pub data_edges: usize,
    pub control_edges: usize,
    pub inputs: Vec<(String, TensorDesc)>,
    pub outputs: Vec<(String, TensorDesc)>,
    /// The elements and bytes of constants and variables, whether or not the file holds them.
    pub parameters: u64,
    pub parameter_bytes: u64,
    /// For each operator, its nodes and its floating-point or integer operations.
    pub operators: BTreeMap<SmolStr, (usize, u64)>,
    /// Whether an input has a length that varies, which was then taken as 1.
    pub assumes_lengths: bool,
    /// Whether some work could not be counted, or lies in a branch or loop and was counted once.
    pub is_partial: bool,
}

pub fn summarize(main: &Graph) -> Summary {
    let mut summary = Summary::default();
    with_options(main, Detail::Everything, |options| {
        let described = |name, outlet: Outlet| (name, options.describe(main, outlet));
        summary.inputs = main
            .inputs()
            .iter()
            .map(|&id| described(main[id].name().to_string(), id.output(0)))
            .collect();
        summary.outputs =
            main.results().iter().map(|&o| described(main.tensor_name(o), o)).collect();
        for graph in std::iter::once(main).chain(main.subgraphs.values()) {
            for (id, node) in graph.nodes() {
                summary.nodes += 1;
                summary.data_edges +=
                    node.inputs().iter().filter(|input| input.source().is_some()).count();
                summary.control_edges += node.control_inputs().len();
                summary.operators.entry(node.op_type.clone()).or_default().0 += 1;
                if (node.is_constant() || node.is_variable()) && !node.outputs().is_empty() {
                    let desc = options.describe(graph, id.output(0));
                    let count = desc
                        .shape
                        .lengths()
                        .and_then(|lengths| ge_ir::element_count(&lengths).ok());
                    let count = count.unwrap_or(0) as u64;
                    let bytes = (count * desc.data_type.bits() as u64).div_ceil(8);
                    summary.parameters = summary.parameters.saturating_add(count);
                    summary.parameter_bytes = summary.parameter_bytes.saturating_add(bytes);
                }
            }
        }
    });
    count_operations(main, &mut summary);
    summary
}

fn count_operations(main: &Graph, summary: &mut Summary) {
    let mut graph = main.clone();
    for id in graph.inputs() {
        if let Some(Shape::Ranked(extents)) =
            graph[id].output_mut(0).map(|port| &mut port.desc_mut().shape)
        {
            for extent in extents.iter_mut().filter(|extent| extent.fixed().is_none()) {
                (*extent, summary.assumes_lengths) = (Extent::Fixed(1), true);
            }
        }
    }
    let mut inference = ge_prim::Inference::default();
    let nodes: Vec<NodeId> = graph.nodes().map(|(id, _)| id).collect();
    for id in nodes {
        let is_wrong = inference.problems(&graph, &Operators, id).code().is_some();
        summary.is_partial |= is_wrong && !graph[id].is_constant();
    }
    let program = inference.program();
    for (_, value) in program.iter() {
        let origin =
            value.origin.as_ref().and_then(|origin| summary.operators.get_mut(&origin.op_type));
        match (operations(program, value), origin) {
            (Some(count), Some((_, total))) => *total = total.saturating_add(count),
            (count, _) => summary.is_partial |= count != Some(0),
        }
    }
}

/// A multiplication and its addition count as two, and any function of one element as one.
fn operations(program: &Program, value: &Value) -> Option<u64> {
    let shape = |k: usize| program[value.operands[k]].ty.fixed_shape();
    let product =
        |lengths: &[usize]| lengths.iter().fold(1u64, |n, &length| n.saturating_mul(length as u64));
    let (places, each) = match &value.prim {
        Prim::Structured(_) => return None,
        Prim::Composite(kind) => {
            value.ty.fixed_count()?;
            return all_operations(&program.body_of(kind, &value.operands));
        }
        Prim::Loop(work) => (vec![work.trips.fixed()? as usize], all_operations(&work.body)?),
        Prim::Unknown => return value.ty.shape.as_ref().map(|_| 0),
        Prim::Map(Scalar::Cast(_)) => return Some(0),
        Prim::Map(_) => (value.ty.fixed_shape()?, 1),
        Prim::Reduce(..) | Prim::ArgReduce { .. } | Prim::Scan(..) => (shape(0)?, 1),
        Prim::MatMul => (value.ty.fixed_shape()?, 2 * *shape(0)?.last()? as u64),
        Prim::Conv { .. } => (value.ty.fixed_shape()?, 2 * product(&shape(1)?[1..])),
        Prim::ConvTranspose { .. } => (shape(0)?, 2 * product(&shape(1)?[1..])),
        Prim::ConvFilter { .. } => (shape(1)?, 2 * product(&value.ty.fixed_shape()?[1..])),
        Prim::Pool { kernel, .. } => (value.ty.fixed_shape()?, product(kernel)),
        _ => return Some(0),
    };
    Some(product(&places).saturating_mul(each))
}

fn all_operations(body: &Program) -> Option<u64> {
    body.values.iter().try_fold(0u64, |n, value| Some(n.saturating_add(operations(body, value)?)))
}
