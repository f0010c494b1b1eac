//! Lowering for a run. A graph is cut into pure programs wherever data decides what comes next.
//!
//! A node that needs a call, or the data of a computed value, ends the segment. The next segment
//! lowers that node again, with what it asked for among the inputs.

use std::sync::Arc;

use ge_ir::{Graph, NodeId, Origin, Outlet, SmolStr, Tensor, require_memory};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::lowering::{RunFacts, Surroundings, Trace, Visited};
use crate::{Halt, HostCall, Lower, Prim, Program, Schedule, ValueId};

/// The axes of a tensor whose lengths are the same in every run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FixedAxes(u32);

impl FixedAxes {
    pub const NONE: Self = Self(0);

    pub fn contains(self, axis: usize) -> bool {
        self.0 >> axis & 1 == 1
    }
}

/// From whether each axis is fixed.
impl FromIterator<bool> for FixedAxes {
    fn from_iter<I: IntoIterator<Item = bool>>(axes: I) -> Self {
        Self(axes.into_iter().zip(0..u32::BITS).map(|(fixed, axis)| u32::from(fixed) << axis).sum())
    }
}

/// Where an input of a segment's program comes from.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Supply {
    Feed(usize),
    Earlier(Outlet),
    /// A result of one of the calls that the segment's first node has made.
    Returned {
        call: usize,
        result: usize,
    },
    Variable(SmolStr),
    RandomKey {
        node: SmolStr,
        seed: Option<u64>,
    },
}

/// What becomes of a supply when its segment has run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fate {
    /// Its present value may be read again.
    Kept,
    /// A variable or a `RefData` that takes a new value.
    Replaced,
    /// The graph has no more use for it.
    Released,
}

/// The run that a segment is lowered for.
pub trait Facts {
    fn get(&self, supply: &Supply) -> Option<(Tensor, FixedAxes)>;
}

/// Where a tensor goes when a segment has run.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Sink {
    /// To later segments.
    Later(Outlet, FixedAxes),
    Variable(SmolStr),
    Feed(usize),
    /// The next operand of the call or, in the last segment, the next result of the graph.
    Out,
}

/// Where that tensor is.
#[derive(Clone, Debug)]
pub enum Carried {
    Output(usize),
    Input(usize),
    Constant(Tensor),
}

/// A node's calls and its looks at data are counted apart, from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Request {
    Call(usize),
    Look(usize),
}

/// Where a segment starts.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Resume {
    /// In the schedule's order.
    pub position: usize,
    done: Vec<Request>,
    dead: Vec<Outlet>,
}

#[derive(Clone, Debug)]
pub struct Next {
    pub call: Option<(HostCall, Arc<Origin>)>,
    /// The node whose outputs are what the call returns. It is not lowered again, so nothing holds
    /// on to the call's operands.
    pub finishes: Option<NodeId>,
    pub resume: Resume,
}

#[derive(Debug)]
pub struct Segment {
    pub program: Program,
    /// One for each input of the program.
    pub supplies: Vec<Supply>,
    pub fates: Vec<Fate>,
    /// Variables that must have no value.
    pub absent: Vec<SmolStr>,
    pub sinks: Vec<(Sink, Carried)>,
    /// Tensors that no later segment needs.
    pub released: Vec<Supply>,
    /// None in the last segment.
    pub next: Option<Next>,
}

impl Segment {
    /// With `stepwise`, a segment holds one node and hands on all its outputs.
    pub fn lower(
        (root, graph, schedule): (&Graph, &Graph, &Schedule),
        operators: &dyn Lower,
        facts: &dyn Facts,
        resume: &Resume,
        stepwise: bool,
    ) -> ge_ir::Result<Self> {
        let layouts = &schedule.layouts;
        let scope = Surroundings { root, graph, operators, layouts, facts: Some(facts), depth: 0 };
        let mut frame = Visited::new(schedule);
        frame.feeds.clone_from(&schedule.feeds);
        frame.dead.extend(&resume.dead);
        frame.overflow.take_if(|flag| !schedule.order[resume.position..].contains(&flag.node));
        let mut cutter =
            Cutter { scope, schedule, trace: Trace::for_run(stepwise), frame, stepwise };
        cutter.lower_from(resume).map_err(Halt::into_diagnostic)
    }
}

struct Cutter<'a> {
    scope: Surroundings<'a>,
    schedule: &'a Schedule,
    trace: Trace,
    frame: Visited,
    stepwise: bool,
}

impl Cutter<'_> {
    fn lower_from(&mut self, start: &Resume) -> crate::Result<Segment> {
        for (position, &id) in self.schedule.order.iter().enumerate().skip(start.position) {
            if let Some(run) = &mut self.trace.run {
                (run.calls_made, run.looks_taken) = (0, 0);
                run.done = (position == start.position).then(|| start.done.clone());
            }
            let mark = self.trace.mark();
            match self.frame.visit(&mut self.trace, self.scope, id) {
                Err(Halt::Cut) => {
                    self.trace.undo(mark);
                    return self.cut(start, position);
                }
                Ok(()) if self.stepwise => return self.cut(start, position + 1),
                visited => visited?,
            }
        }
        let mut stores = Vec::new();
        for &result in &self.schedule.results {
            stores.push((Sink::Out, self.frame.result(&mut self.trace, self.scope, result)?));
        }
        let supplies = self.trace.run.iter().flat_map(|run| &run.supplies);
        let released = supplies
            .filter(|supply| !matches!(supply, Supply::Variable(_) | Supply::RandomKey { .. }));
        let released = released.cloned().collect();
        self.finish(stores, released, None)
    }

    /// The nodes before `position` that a later segment lowers again, so that a weight which is only
    /// cast or dequantised is still a constant there.
    fn remade(&self, start: &Resume, position: usize) -> FxHashSet<NodeId> {
        let mut is_constant: Vec<bool> = Vec::with_capacity(self.trace.program.values.len());
        for value in &self.trace.program.values {
            let is_given = matches!(value.prim, Prim::Input(_) | Prim::Param | Prim::Random { .. });
            is_constant.push(!is_given && value.operands.iter().all(|x| is_constant[x.index()]));
        }
        let (graph, mut remade) = (self.scope.graph, FxHashSet::default());
        // The first node may have made calls, whose answers do not last.
        let first = position.min(start.position + usize::from(!start.done.is_empty()));
        for &id in &self.schedule.order[first..position] {
            let mut sources = graph[id].inputs().iter().filter_map(|port| port.source());
            let mut values =
                (0..graph[id].outputs().len()).map(|port| self.frame.values.get(&id.output(port)));
            if self.schedule.recipes.contains(&id)
                && sources.all(|x| {
                    // Later segments forget what is dead, and a `Merge` would then choose anew.
                    let is_made = graph[x.node].is_constant() || remade.contains(&x.node);
                    is_made && !self.frame.dead.contains(&x)
                })
                && values.all(|value| value.is_some_and(|value| is_constant[value.index()]))
            {
                remade.insert(id);
            }
        }
        remade
    }

    /// Ends the segment before the node at `position`.
    fn cut(&mut self, start: &Resume, position: usize) -> crate::Result<Segment> {
        let Self { scope: Surroundings { graph, .. }, schedule, .. } = *self;
        let pending = self.trace.run.as_mut().and_then(|run| run.pending.take());
        let finishes = pending.as_ref().and_then(|(_, call, _)| {
            // What such a call returns to the owner of subgraphs is that node's outputs.
            let is_last =
                matches!(call, HostCall::Run(_) | HostCall::While { .. } | HostCall::For { .. });
            let id = schedule.order[position];
            // A node whose results are to be seen, or tested for overflow, must be lowered again.
            let is_observed = self.stepwise || self.frame.overflow.is_some();
            (is_last && !is_observed && !graph[id].subgraphs.is_empty()).then_some(id)
        });
        let resumed = position + usize::from(finishes.is_some());
        let is_needed = |outlet: &Outlet| schedule.is_needed(outlet.node, resumed);
        let (mut stores, mut released) = (Vec::new(), Vec::new());
        let remade =
            if self.stepwise { FxHashSet::default() } else { self.remade(start, position) };
        for &id in &schedule.order[start.position..position] {
            let is_remade = graph[id].is_input() || graph[id].is_constant() || remade.contains(&id);
            for outlet in (0..graph[id].outputs().len()).map(|port| id.output(port)) {
                let is_handed_on = self.stepwise || is_needed(&outlet) && !is_remade;
                let is_alive = !self.frame.dead.contains(&outlet);
                if let Some(&value) =
                    self.frame.values.get(&outlet).filter(|_| is_handed_on && is_alive)
                {
                    let shape = self.trace.program[value].shape();
                    let fixed = shape.iter().map(|dim| dim.fixed().is_some()).collect();
                    stores.push((Sink::Later(outlet, fixed), value));
                    released.push(Supply::Earlier(outlet));
                }
            }
        }
        // A tensor of an earlier segment is handed on again, if this one has overwritten it.
        for outlet in std::mem::take(&mut self.frame.rewritten).into_iter().filter(is_needed) {
            stores.push((Sink::Later(outlet, FixedAxes::NONE), self.frame.values[&outlet]));
        }
        let flag = self.frame.overflow;
        if let Some(flag) = flag {
            let value = self.frame.read_flag(&mut self.trace, self.scope, flag)?;
            stores.push((Sink::Later(flag, FixedAxes::NONE), value));
        }
        let mut dead: Vec<_> = self.frame.dead.iter().copied().filter(is_needed).collect();
        dead.sort_unstable();
        let done = if resumed == start.position { start.done.clone() } else { Vec::new() };
        let resume = Resume { position: resumed, done, dead };
        let mut next = Next { call: None, finishes, resume };
        if let Some((request, call, operands)) = pending {
            stores.extend(operands.into_iter().map(|operand| (Sink::Out, operand)));
            next.resume.done.extend(finishes.is_none().then_some(request));
            next.call = Some((call, Arc::new((&graph[schedule.order[position]]).into())));
        }

        let feeds = schedule.feeds.iter().filter(|(input, _)| is_needed(&input.output(0)));
        let needed_feeds: FxHashSet<_> = feeds.map(|(_, position)| position).collect();
        released.extend(self.trace.run.iter().flat_map(|run| &run.supplies).cloned());
        released.retain(|supply| match supply {
            Supply::Earlier(outlet) => !is_needed(outlet) && Some(*outlet) != flag,
            Supply::Feed(position) => !needed_feeds.contains(position),
            Supply::Returned { .. } => resumed != start.position,
            Supply::Variable(_) | Supply::RandomKey { .. } => false,
        });
        self.finish(stores, released, Some(next))
    }

    fn finish(
        &mut self,
        mut stores: Vec<(Sink, ValueId)>,
        mut released: Vec<Supply>,
        next: Option<Next>,
    ) -> crate::Result<Segment> {
        const BYTES_A_SINK: usize = 768;
        require_memory((stores.len() + released.len()) * BYTES_A_SINK)?;
        let Trace { mut program, run, written_variables, checks, .. } =
            std::mem::take(&mut self.trace);
        let run = run.unwrap_or_default();
        stores.extend(
            written_variables.into_iter().map(|(name, value)| (Sink::Variable(name), value)),
        );
        self.frame.written_feeds.sort_unstable();
        self.frame.written_feeds.dedup();
        for input in &self.frame.written_feeds {
            stores.push((
                Sink::Feed(self.schedule.feeds[input]),
                self.frame.values[&input.output(0)],
            ));
        }

        let mut outputs = FxHashMap::default();
        let mut carry = |value: ValueId| match &program.values[value.index()].prim {
            Prim::Input(number) => Carried::Input(*number),
            Prim::Const(tensor) => Carried::Constant(tensor.clone()),
            _ => Carried::Output(*outputs.entry(value).or_insert_with(|| {
                program.outputs.push(value);
                program.outputs.len() - 1
            })),
        };
        let sinks: Vec<_> = stores.into_iter().map(|(sink, value)| (sink, carry(value))).collect();
        checks.into_iter().for_each(|check| drop(carry(check)));
        let fates = fates(&run.supplies, &sinks, &released);
        // After the last segment, everything goes at once.
        released.retain(|_| next.is_some());
        program.prune();
        program.resolve_sizes();
        let RunFacts { supplies, absent, .. } = run;
        Ok(Segment { program, supplies, fates, absent, sinks, released, next })
    }
}

fn fates(supplies: &[Supply], sinks: &[(Sink, Carried)], released: &[Supply]) -> Vec<Fate> {
    let mut known: FxHashMap<_, _> =
        released.iter().map(|supply| (supply.clone(), Fate::Released)).collect();
    known.extend(sinks.iter().filter_map(|(sink, _)| match sink {
        Sink::Variable(name) => Some((Supply::Variable(name.clone()), Fate::Replaced)),
        Sink::Feed(position) => Some((Supply::Feed(*position), Fate::Replaced)),
        Sink::Later(..) | Sink::Out => None,
    }));
    for (_, carried) in sinks {
        if let Carried::Input(input) = carried {
            known.remove(&supplies[*input]);
        }
    }
    supplies.iter().map(|supply| known.get(supply).copied().unwrap_or(Fate::Kept)).collect()
}
