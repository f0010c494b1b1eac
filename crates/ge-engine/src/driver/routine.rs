//! A graph or subgraph, with the variants that have been compiled for each of its segments.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, RwLock};

use ge_ir::{Graph, Result, SmolStr, require_memory};
use ge_prim::{Facts, HostCall, Lower, Region, Resume, Schedule, Segment, Sink};
use rustc_hash::FxHashMap;

use super::Executable;
use super::feeds::FeedRules;
use super::updates::updates;
use crate::plan::Plan;
use crate::{lock, read, with_kernels, write};

/// The most variants that one segment keeps. The oldest makes way.
const MOST_VARIANTS: usize = 32;
/// The most segments that a routine keeps for each of its nodes. Switches can multiply them.
const MOST_SEGMENTS_A_NODE: usize = 64;

/// At least what the passes before scheduling take for each value of a program.
const BYTES_A_VALUE: usize = 1536;

/// One segment, compiled for the runs that pass its guards.
pub(super) struct Variant {
    pub segment: Segment,
    /// None for the reference evaluator, and where there is nothing to compute.
    pub plan: Option<Plan>,
    /// The graphs that the segment's call runs.
    pub callees: Vec<Arc<Routine>>,
}

/// Newest first.
#[derive(Default)]
pub(super) struct Variants(RwLock<VecDeque<Arc<Variant>>>);

impl Variants {
    pub fn find<T>(
        &self,
        mut bind: impl FnMut(&Variant) -> Option<T>,
    ) -> Option<(Arc<Variant>, T)> {
        let variants = read(&self.0);
        variants.iter().find_map(|variant| bind(variant).map(|bound| (variant.clone(), bound)))
    }

    pub fn add(&self, variant: Arc<Variant>) {
        let mut variants = write(&self.0);
        variants.truncate(MOST_VARIANTS - 1);
        variants.push_front(variant);
    }
}

pub(super) struct Routine {
    root: Arc<Graph>,
    /// The position among the root's subgraphs; none for the root itself.
    subgraph: Option<usize>,
    depth: usize,
    pub schedule: Schedule,
    pub signature: FeedRules,
    pub first: Variants,
    later: Mutex<FxHashMap<Resume, Arc<Variants>>>,
    /// By name and number of arguments.
    callees: Mutex<FxHashMap<(SmolStr, usize), Arc<Routine>>>,
}

impl Routine {
    pub fn outermost(graph: Arc<Graph>, schedule: Schedule) -> Self {
        Self::new(graph, None, 0, schedule)
    }

    fn new(root: Arc<Graph>, subgraph: Option<usize>, depth: usize, schedule: Schedule) -> Self {
        let signature = FeedRules::new(
            subgraph.map_or(&root, |i| &root.subgraphs[i]),
            &schedule.feeds,
            depth > 0,
        );
        let (first, later, callees) = Default::default();
        Self { root, subgraph, depth, schedule, signature, first, later, callees }
    }

    pub fn graph(&self) -> &Graph {
        self.subgraph.map_or(&self.root, |i| &self.root.subgraphs[i])
    }

    pub fn variants_at(&self, resume: &Resume) -> Arc<Variants> {
        let mut later = lock(&self.later);
        if let Some(variants) = later.get(resume) {
            return variants.clone();
        }
        if later.len() > MOST_SEGMENTS_A_NODE * self.schedule.order.len() {
            later.clear();
        }
        later.entry(resume.clone()).or_default().clone()
    }

    pub fn compile(
        &self,
        executable: &Executable,
        facts: &dyn Facts,
        resume: &Resume,
    ) -> Result<Variant> {
        let (graphs, options) = ((&*self.root, self.graph(), &self.schedule), &executable.options);
        let segment =
            Segment::lower(graphs, &*executable.operators, facts, resume, options.stepwise)?;
        let program = &segment.program;
        tracing::debug!(
            "compiling {:?} from node {}: {} primitives",
            self.graph().name,
            resume.position,
            program.values.len()
        );
        require_memory(program.values.len() * BYTES_A_VALUE)?;
        let is_planned = options.optimize && !program.outputs.is_empty();
        let ends_run = self.depth == 0 && segment.next.is_none();
        let updates = if ends_run { updates(&segment) } else { Vec::new() };
        let plan = is_planned
            .then(|| with_kernels(|| Plan::updating(program, &executable.cache, &updates)))
            .transpose()?;
        if !program.outputs.is_empty() || ends_run {
            options.on_plan.iter().for_each(|hook| hook(&segment, plan.as_ref()));
        }

        let Some((call, origin)) = segment.next.as_ref().and_then(|next| next.call.as_ref()) else {
            return Ok(Variant { segment, plan, callees: Vec::new() });
        };
        let operands = segment.sinks.iter().filter(|(sink, _)| *sink == Sink::Out).count();
        let callee = |region, arguments| self.callee(region, arguments, &*executable.operators);
        let callees = match call {
            HostCall::Run(region) => vec![callee(region, operands)],
            HostCall::While { condition, body } => {
                vec![callee(condition, operands), callee(body, operands)]
            }
            // The body takes a counter in place of the start, the limit and the step.
            HostCall::For { body } => vec![callee(body, operands - 2)],
            HostCall::Stacking { body, carried, whole } => vec![callee(body, 1 + carried + whole)],
            _ => Vec::new(),
        };
        let callees = callees
            .into_iter()
            .collect::<Result<_>>()
            .map_err(|problem| problem.at_origin(Some(origin)))?;
        Ok(Variant { segment, plan, callees })
    }

    fn callee(
        &self,
        region: &Region,
        arguments: usize,
        operators: &dyn Lower,
    ) -> Result<Arc<Self>> {
        let depth = Region::depth_inside(self.depth)?;
        let name = match region {
            Region::Subgraph(name) => name,
            Region::Body(body) => {
                let schedule = Schedule::of_region(body, body, arguments, operators, None)?;
                return Ok(Arc::new(Self::new(body.clone(), None, depth, schedule)));
            }
        };
        let (mut callees, key) = (lock(&self.callees), (name.clone(), arguments));
        if let Some(callee) = callees.get(&key) {
            return Ok(callee.clone());
        }
        let (graph, layouts) = (Region::find(&self.root, name)?, Some(&self.schedule.layouts));
        let schedule = Schedule::of_region(&self.root, graph, arguments, operators, layouts)?;
        let callee =
            Self::new(self.root.clone(), self.root.subgraphs.get_index_of(name), depth, schedule);
        Ok(callees.entry(key).or_insert(Arc::new(callee)).clone())
    }
}
