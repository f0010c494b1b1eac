//! The casts that bring a node within GE's prototype, and leave its results as they are.

use ge_ir::DataType::{self, *};
use ge_ir::{Graph, Node, NodeId, OpDef, Outlet, Port, Result, Tensor, TypeSet, marks};
use ge_prim::{Inference, Inferred, Lower, eval, overwritten_output};
use rustc_hash::FxHashMap;

use super::editing::{add_unary, reconnect, redirect, wait_as};
use super::survey::{Given, Seen, Site, Survey, sites};
use super::types::{Group, TypedInput, TypedNode};
use crate::operators::{Operators, is_custom};
use crate::tools::unwired;

/// Their results depend on how wide the type is, and not only on the values.
const WIDTH_DEPENDENT: &[&str] = &[
    "Bitcast",
    "Cast",
    "Invert",
    "LeftShift",
    "NanToNum",
    "NextAfter",
    "PopulationCount",
    "RightShift",
    "TransData",
];
/// These families draw other numbers in another type.
const RANDOM: &[&str] = &["distributions", "random", "stateless_random"];
const MOVING: &[&str] = &["diagonals", "indexing", "logic", "masking", "rearranging", "shapes"];
const MOST_TRIALS: usize = 64;
/// The most elements of a constant that are looked at, to see if a narrower type holds them.
const LONGEST_NARROWED: usize = 1 << 16;

pub(super) struct Casts<'a> {
    pub inputs: Vec<(&'a Given, DataType)>,
    /// Each output that then has another type: its position, that type, and the one to go back to.
    pub outputs: Vec<(usize, DataType, DataType)>,
}

/// Whether every value of `narrow` is one of `wide`.
fn holds(wide: DataType, narrow: DataType) -> bool {
    let Some((least, most)) = narrow.integer_range() else {
        return narrow.promote(wide) == Some(wide) && wide.is_complex() == narrow.is_complex();
    };
    let exact = |digits: u32| Some((-(1 << digits), 1 << digits));
    let range = match wide {
        BFloat16 => exact(8),
        Float16 => exact(11),
        Float32 => exact(24),
        Float64 => exact(53),
        _ => wide.integer_range(),
    };
    range.is_some_and(|(low, high)| low <= least && most <= high)
}

/// Whether the input is a constant, all of whose values the type has.
fn fits(given: &Given, data_type: DataType) -> bool {
    let survives = |constant: &Tensor| -> Result<bool> {
        let cast = eval::cast(constant, data_type)?;
        // There and back, a negative number survives an unsigned type.
        Ok(eval::cast(&cast, constant.data_type())? == *constant
            && eval::cast(&cast, Float64)? == eval::cast(constant, Float64)?)
    };
    let is_real = TypeSet::of(&[data_type, given.desc.data_type]).is_subset(TypeSet::REAL);
    let constant = given.constant.as_ref().filter(|all| is_real && all.len() <= LONGEST_NARROWED);
    constant.is_some_and(|constant| survives(constant).unwrap_or(false))
}

/// The types that a group could have, the best first: the one that it is promoted to, then the
/// narrowest that holds it, then the widest that holds its constants.
fn candidates(node: &Node, Group(inputs): &Group) -> Vec<DataType> {
    let listed = inputs.iter().fold(TypeSet::RUNNABLE, |all, x| all.intersection(x.allowed));
    let common = inputs.iter().try_fold(Bool, |all, input| all.promote(input.data_type()));
    let may_become = |input: &TypedInput, to: DataType| {
        let (from, port) = (input.data_type(), input.given.port);
        let is_written =
            overwritten_output(node, port).is_some() || Operators.may_write(node, port);
        from == to
            || from.is_runnable()
                && !is_written
                && (common == Some(to) || holds(to, from) || fits(input.given, to))
    };
    let mut found: Vec<_> =
        listed.iter().filter(|&to| inputs.iter().all(|input| may_become(input, to))).collect();
    found.sort_by_key(|&to| {
        let widens = inputs.iter().all(|input| holds(to, input.data_type()));
        let changes_kind = common.is_some_and(|common| common.is_float() != to.is_float());
        let width = if widens { to.bits() } else { usize::MAX - to.bits() };
        (common != Some(to), changes_kind, width, to.is_unsigned() != (common == Some(Bool)))
    });
    found
}

/// The types of the node's outputs if these inputs were cast; none if it then fails.
fn trial(typed: &TypedNode, casts: &[(&Given, DataType)]) -> Option<Vec<DataType>> {
    let casts: FxHashMap<_, _> = casts.iter().map(|&(given, to)| (given.port, to)).collect();
    let mut graph = Graph::new("trial");
    let mut sources = Vec::new();
    for given in &typed.seen.inputs {
        let kind = if given.constant.is_some() { "Const" } else { "Data" };
        let mut source = Node::new(format!("input_{}", given.port), kind);
        given.constant.iter().for_each(|value| source.attrs.set("value", value.clone()));
        source.push_output(Port::new("y").with_desc(given.desc.clone()));
        let source = graph.add_node(source).ok()?.output(0);
        sources.push(match casts.get(&given.port) {
            Some(&to) => add_cast(&mut graph, source, to, typed.node).ok()?,
            None => source,
        });
    }
    let id = graph.add_node(unwired(typed.node, "node".into())).ok()?;
    for (given, source) in typed.seen.inputs.iter().zip(sources) {
        graph.connect(source, id.input(given.port)).ok()?;
    }
    let mut inference = Inference::default();
    let types = (0..typed.node.outputs().len()).map(|port| {
        match inference.infer(&graph, &Operators, id.output(port)) {
            Inferred::Known(desc) => Some(desc.data_type),
            Inferred::Unknown(data_type) => Some(data_type).filter(|&found| found != Undefined),
            Inferred::Failed(_) => None,
        }
    });
    types.collect()
}

/// Whether the operator only moves or picks values. Arithmetic on bools is not that on 0 and 1.
fn only_picks(def: &OpDef) -> bool {
    let name = def.op_type.as_str();
    matches!(name, "Maximum" | "Minimum" | "ReduceMax" | "ReduceMin")
        || MOVING.contains(&def.family.as_str())
            && !["Add", "Sub", "Trace"].iter().any(|sum| name.contains(sum))
}

/// Whether the node computes the same with these casts around it.
fn keeps_results(def: &OpDef, Casts { inputs, outputs }: &Casts) -> bool {
    let name = def.op_type.as_str();
    // An empty segment gives the type's own limit.
    let is_extreme = name.contains("SegmentM") && !name.contains("Mean");
    let depends_on_width = WIDTH_DEPENDENT.contains(&name) || is_extreme;
    if outputs.is_empty() {
        // With several operands, the casts do no more than promotion did.
        return !depends_on_width || def.inputs.len() > 1;
    }
    let comes_back = |&(_, from, to): &(usize, DataType, DataType)| match to {
        Bool => only_picks(def),
        // Floats neither wrap around nor divide as integers do.
        _ => holds(from, to) && from.is_integer() == to.is_integer(),
    };
    !depends_on_width
        && !RANDOM.contains(&def.family.as_str())
        && inputs.iter().all(|&(given, to)| holds(to, given.desc.data_type))
        && outputs.iter().all(comes_back)
}

/// None if no casts will do.
pub(super) fn plan<'a>(typed: &'a TypedNode) -> Option<Casts<'a>> {
    let node = typed.node;
    if typed.seen.varies || is_custom(node) || !node.subgraphs.is_empty() {
        return None;
    }
    let (groups, before) = (typed.groups(), trial(typed, &[])?);
    let mut faulty: Vec<_> = groups.iter().filter(|group| group.is_faulty()).collect();
    if faulty.is_empty() {
        // Only a result is unlisted, and that follows the first input if anything.
        faulty.push(groups.first()?);
    }
    let choices: Vec<_> = faulty.iter().map(|group| candidates(node, group)).collect();
    let count = choices.iter().fold(1, |count, types| MOST_TRIALS.min(count * types.len()));
    (0..count).find_map(|mut number| {
        let mut inputs = Vec::new();
        for (group, types) in faulty.iter().zip(&choices) {
            let to = types[number % types.len()];
            number /= types.len();
            let others = group.0.iter().filter(|input| input.data_type() != to);
            inputs.extend(others.map(|input| (input.given, to)));
        }
        let after =
            trial(typed, &inputs).filter(|after| typed.unlisted_outputs(after).is_empty())?;
        let outputs = after.iter().zip(&before).enumerate().filter(|(_, (from, to))| from != to);
        let outputs = outputs.map(|(port, (&from, &to))| (port, from, to)).collect();
        Some(Casts { inputs, outputs }).filter(|casts| keeps_results(&typed.def, casts))
    })
}

fn add_cast(graph: &mut Graph, x: Outlet, to: DataType, cause: &Node) -> Result<Outlet> {
    let stem = format!("{}/to_{to}", graph[x.node].name());
    let cast = add_unary(graph, "Cast", &stem, x, cause)?;
    graph[cast].attrs.set("dst_type", to.api_number());
    Ok(cast.output(0))
}

/// A file states the type of every port, and would go on stating the old one.
fn restate(port: Option<&mut Port>, data_type: DataType) {
    if let Some(desc) = port.and_then(|port| port.desc.as_mut()) {
        desc.data_type = data_type;
    }
}

/// Returns how many `Cast` nodes it added.
pub(super) fn insert(root: &mut Graph, survey: &Survey) -> Result<usize> {
    let plans = sites(root).filter_map(|(site, node)| {
        let typed = TypedNode::new(node, survey.get(site)?).filter(TypedNode::is_faulty)?;
        let Casts { inputs, outputs } = plan(&typed)?;
        let inputs = inputs.iter().map(|&(given, to)| (given.port, given.is_reference, to));
        Some((site, inputs.collect::<Vec<_>>(), outputs))
    });
    let plans: Vec<(Site, _, _)> = plans.collect();
    let (mut made, mut count) = (FxHashMap::default(), 0);
    for (site @ Site { part, id }, inputs, outputs) in plans {
        let graph = site.graph_mut(root);
        let (cause, size) = (unwired(&graph[id], graph[id].name().clone()), graph.len());
        let earlier: Vec<_> = graph[id].predecessors().collect();
        for (port, is_reference, to) in inputs {
            let Some(source) = graph[id].inputs()[port].source() else { continue };
            let cast = match made.get(&(part, source, to)) {
                Some(&cast) => cast,
                None => add_cast(graph, source, to, &cause)?,
            };
            if is_reference {
                wait_as(graph, cast.node, &earlier)?;
            } else {
                made.insert((part, source, to), cast);
            }
            reconnect(graph, cast, id.input(port))?;
            restate(graph[id].input_mut(port), to);
        }
        for (port, from, to) in outputs {
            let output = id.output(port);
            restate(graph[id].output_mut(port), from);
            let readers = graph[id].outputs()[port].consumers().to_vec();
            if readers.is_empty() && !graph.outputs.contains(&output) {
                continue;
            }
            let cast = add_cast(graph, output, to, &cause)?;
            redirect(graph, output, &readers, cast)?;
            if cause.outputs().len() == 1 {
                // The tensor keeps its name.
                graph.rename_node(id, graph.fresh_name(&format!("{}/in_{from}", cause.name())))?;
                graph.rename_node(cast.node, cause.name().clone())?;
            }
        }
        count += graph.len() - size;
    }
    Ok(count)
}

/// The numbers among a node's inputs that get their types only as it is lowered, with their values then.
pub(super) fn unsettled_numbers<'a>(
    graph: &'a Graph,
    seen: &'a Seen,
) -> impl Iterator<Item = (NodeId, &'a Tensor)> {
    let numbers = seen.inputs.iter().map(|given| (given.source.node, given.constant.as_ref()));
    let numbers = numbers.filter(|&(id, _)| graph[id].attrs.contains(marks::NUMBER));
    numbers.filter_map(|(id, value)| Some((id, value?)))
}

/// Stores each number in the type that it is used in. Returns how many had another.
pub(super) fn settle_numbers(root: &mut Graph, survey: &Survey) -> usize {
    let mut numbers = Vec::new();
    for (site, seen) in sites(root).filter_map(|(site, _)| Some((site, survey.get(site)?))) {
        let found = unsettled_numbers(site.graph(root), seen);
        numbers.extend(found.map(|(id, value)| (Site { id, ..site }, value.clone())));
    }
    let mut retyped = 0;
    for (site, value) in numbers {
        let node = &mut site.graph_mut(root)[site.id];
        let stored = node.attrs.tensor("value").map(Tensor::data_type);
        node.attrs.remove(marks::NUMBER);
        if stored != Some(value.data_type()) {
            retyped += 1;
            restate(node.output_mut(0), value.data_type());
            node.attrs.set("value", value);
        }
    }
    retyped
}
