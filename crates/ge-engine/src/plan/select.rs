//! Covers a program with fusions, from its outputs backwards.
//!
//! A value is first offered to the patterns. A map that none takes joins the fused map that reads
//! it, if there is only one. Results of one operator that nothing reads share a map too, so that
//! an optimiser updates all its state in one pass.

use std::sync::Arc;

use ge_ir::Origin;
use ge_prim::ValueId;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::analysis::{Analysis, Dependence};
use super::patterns::{self, Fusion};
use super::steps::map::{FusedMap, Operation};

/// No pattern covers more values than this.
const MOST_COVERED: usize = 64;

/// How one value is computed.
pub(super) struct Choice {
    pub root: ValueId,
    /// Absent for the primitive alone.
    pub fusion: Option<Box<dyn Fusion>>,
    /// The root and what is fused into it.
    pub covered: Vec<ValueId>,
}

impl Choice {
    pub fn origins(&mut self, graph: &Analysis) -> Vec<Arc<Origin>> {
        self.covered.sort_unstable();
        let mut origins: Vec<Arc<Origin>> = Vec::new();
        for origin in self.covered.iter().filter_map(|&value| graph[value].origin.as_ref()) {
            if !origins.iter().any(|known| Arc::ptr_eq(known, origin)) {
                origins.push(origin.clone());
            }
        }
        origins
    }
}

#[derive(Clone, Copy, PartialEq)]
enum ReadBy {
    None,
    /// Only the fused map of that number.
    Map(usize),
    Other,
}

/// The choices in an order in which they can run. Constants need none.
pub(super) fn select(graph: &Analysis) -> Vec<Choice> {
    let mut readers = vec![ReadBy::None; graph.program.values.len()];
    // For each node, the map that gives the result of it that was met last.
    let mut map_of_node: FxHashMap<*const Origin, usize> = FxHashMap::default();
    let mut choices = Vec::new();
    let mut maps: Vec<(FusedMap, Vec<ValueId>)> = Vec::new();
    for (root, value) in graph.program.iter().rev() {
        let reader = readers[root.index()];
        if reader == ReadBy::None && !graph.is_returned(root) || graph.is_constant(root) {
            continue;
        }
        let mut read = |inputs: &[ValueId], by: ReadBy| {
            for input in inputs {
                let reader = &mut readers[input.index()];
                *reader = if *reader == ReadBy::None || *reader == by { by } else { ReadBy::Other };
            }
        };
        if let Some((fusion, covered)) = recognise(graph, root) {
            read(&fusion.inputs(), ReadBy::Other);
            choices.push(Choice { root, fusion: Some(fusion), covered });
        } else if let Some(operation) = Operation::of(graph, root) {
            let node = value.origin.as_ref().map(Arc::as_ptr).filter(|_| graph.is_returned(root));
            let host = match reader {
                ReadBy::Map(number) => Some(number),
                ReadBy::None => node.and_then(|node| map_of_node.get(&node).copied()),
                ReadBy::Other => None,
            };
            let host = host.filter(|&number| maps[number].0.admits(graph, root));
            let number = host.unwrap_or_else(|| {
                maps.push((FusedMap::new(root), Vec::new()));
                maps.len() - 1
            });
            map_of_node.extend(node.map(|node| (node, number)));
            read(&operation.operands, ReadBy::Map(number));
            maps[number].0.add(graph, root, operation);
            maps[number].1.push(root);
        } else {
            read(&value.operands, ReadBy::Other);
            choices.push(Choice { root, fusion: None, covered: vec![root] });
        }
    }
    for (map, covered) in maps {
        choices.push(Choice { root: map.root(), fusion: Some(Box::new(map)), covered });
    }
    choices.sort_unstable_by_key(|choice| choice.root);
    patterns::merge_products(graph, choices)
}

fn recognise(graph: &Analysis, root: ValueId) -> Option<(Box<dyn Fusion>, Vec<ValueId>)> {
    patterns::PATTERNS.iter().find_map(|pattern| {
        let fusion = pattern(graph, root)?;
        match covered(graph, root, &fusion.border()) {
            Ok(covered) => Some((fusion, covered)),
            Err(shared) => {
                let reason = format!("a result of {} is also used elsewhere", graph.place(shared));
                graph.missed(&fusion.name(), root, &reason)
            }
        }
    })
}

/// The values between `inputs` and `root`, or one of them that something else needs too.
pub(super) fn covered(
    graph: &Analysis,
    root: ValueId,
    inputs: &[ValueId],
) -> Result<Vec<ValueId>, ValueId> {
    let mut inner: SmallVec<[(ValueId, usize); 16]> = SmallVec::new();
    inner.push((root, graph.uses(root)));
    let mut next = 0;
    while let Some(&(value, _)) = inner.get(next) {
        for &operand in &graph[value].operands {
            if inputs.contains(&operand) || graph.kind(operand) != Dependence::Data {
                continue;
            }
            let full = inner.len() == MOST_COVERED;
            match inner.iter_mut().find(|(known, _)| *known == operand) {
                Some((_, uses)) => *uses += 1,
                None if full => return Err(operand),
                None => inner.push((operand, 1)),
            }
        }
        next += 1;
    }
    match inner.iter().find(|&&(value, uses)| uses != graph.uses(value)) {
        Some(&(shared, _)) => Err(shared),
        None => Ok(inner.iter().map(|&(value, _)| value).collect()),
    }
}
