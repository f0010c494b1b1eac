//! Lowering for a run. A graph is cut into pure programs wherever data decides what comes next.
//!
//! A node that needs a call, or the data of a computed value, ends the segment. The next segment
//! lowers that node again, with what it asked for among the inputs.

use std::sync::Arc;

use ge_ir::{Graph, Origin, Outlet, SmolStr, Tensor};
use rustc_hash::FxHashMap;

use crate::lowering::{Frame, Scope, Trace};
use crate::{Call, Halt, Lower, Prim, Program, Schedule, ValueId};

/// Where an input of a segment's program comes from.
#[derive(Clone, Debug, PartialEq, Eq)]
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

/// The run that a segment is lowered for.
pub trait Facts {
    /// The tensor, and a bit for each axis whose length is the same in every run.
    fn get(&self, supply: &Supply) -> Option<(Tensor, u32)>;
}

/// Where a tensor goes when a segment has run.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Sink {
    /// To later segments, with a bit for each axis of fixed length.
    Later(Outlet, u32),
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
    pub call: Option<(Call, Arc<Origin>)>,
    pub resume: Resume,
}

#[derive(Debug)]
pub struct Segment {
    pub program: Program,
    /// One for each input of the program.
    pub supplies: Vec<Supply>,
    /// Variables that must have no value.
    pub absent: Vec<SmolStr>,
    pub sinks: Vec<(Sink, Carried)>,
    /// Tensors that no later segment needs.
    pub released: Vec<Outlet>,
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
        let scope = Scope { root, graph, operators, layouts, facts: Some(facts), depth: 0 };
        let mut frame = Frame::new(schedule);
        frame.feeds.clone_from(&schedule.feeds);
        frame.dead.extend(&resume.dead);
        let mut cutter =
            Cutter { scope, schedule, trace: Trace::for_run(stepwise), frame, stepwise };
        cutter.lower_from(resume).map_err(Halt::into_diagnostic)
    }
}

struct Cutter<'a> {
    scope: Scope<'a>,
    schedule: &'a Schedule,
    trace: Trace,
    frame: Frame,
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
                    return Ok(self.cut(start, position));
                }
                Ok(()) if self.stepwise => return Ok(self.cut(start, position + 1)),
                visited => visited?,
            }
        }
        let mut stores = Vec::new();
        for &result in &self.schedule.results {
            stores.push((Sink::Out, self.frame.result(&mut self.trace, self.scope, result)?));
        }
        Ok(self.finish(stores, Vec::new(), None))
    }

    /// Ends the segment before the node at `position`.
    fn cut(&mut self, start: &Resume, position: usize) -> Segment {
        let Self { scope: Scope { graph, .. }, schedule, .. } = *self;
        let is_needed = |outlet: &Outlet| schedule.is_needed(outlet.node, position);
        let (mut stores, mut released) = (Vec::new(), Vec::new());
        for &id in &schedule.order[start.position..position] {
            let is_remade = graph[id].is_input() || graph[id].is_constant();
            for outlet in (0..graph[id].outputs().len()).map(|port| id.output(port)) {
                let is_handed_on = self.stepwise || is_needed(&outlet) && !is_remade;
                let is_alive = !self.frame.dead.contains(&outlet);
                if let Some(&value) =
                    self.frame.values.get(&outlet).filter(|_| is_handed_on && is_alive)
                {
                    let axes = self.trace.program[value].shape().iter().enumerate();
                    let fixed =
                        axes.map(|(axis, dim)| u32::from(dim.fixed().is_some()) << axis).sum();
                    stores.push((Sink::Later(outlet, fixed), value));
                    released.push(outlet);
                }
            }
        }
        let mut dead: Vec<_> = self.frame.dead.iter().copied().filter(is_needed).collect();
        dead.sort_unstable();
        let done = if position == start.position { start.done.clone() } else { Vec::new() };
        let mut next = Next { call: None, resume: Resume { position, done, dead } };
        if let Some(run) = &mut self.trace.run {
            released.extend(run.supplies.iter().filter_map(|supply| match supply {
                Supply::Earlier(outlet) => Some(*outlet),
                _ => None,
            }));
            if let Some((request, call, operands)) = run.pending.take() {
                stores.extend(operands.into_iter().map(|operand| (Sink::Out, operand)));
                next.resume.done.push(request);
                next.call = Some((call, Arc::new((&graph[schedule.order[position]]).into())));
            }
        }
        released.retain(|outlet| !is_needed(outlet));
        self.finish(stores, released, Some(next))
    }

    fn finish(
        &mut self,
        mut stores: Vec<(Sink, ValueId)>,
        released: Vec<Outlet>,
        next: Option<Next>,
    ) -> Segment {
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
        program.updates = updates(&run.supplies, &sinks);
        program.prune();
        program.resolve_sizes();
        Segment { program, supplies: run.supplies, absent: run.absent, sinks, released, next }
    }
}

/// The inputs that an output replaces, and that are not handed on themselves.
fn updates(supplies: &[Supply], sinks: &[(Sink, Carried)]) -> Vec<(usize, usize)> {
    let place = |supply: &Supply| match supply {
        Supply::Variable(name) => Some(Ok(name.clone())),
        Supply::Feed(position) => Some(Err(*position)),
        _ => None,
    };
    let inputs =
        supplies.iter().enumerate().filter_map(|(input, supply)| Some((place(supply)?, input)));
    let mut inputs: FxHashMap<_, _> = inputs.collect();
    for (_, carried) in sinks {
        if let Some(kept) = match carried {
            Carried::Input(input) => place(&supplies[*input]),
            _ => None,
        } {
            inputs.remove(&kept);
        }
    }
    let update = |(sink, carried): &(Sink, Carried)| match (sink, carried) {
        (Sink::Variable(name), Carried::Output(output)) => {
            Some((*inputs.get(&Ok(name.clone()))?, *output))
        }
        (Sink::Feed(position), Carried::Output(output)) => {
            Some((*inputs.get(&Err(*position))?, *output))
        }
        _ => None,
    };
    sinks.iter().filter_map(update).collect()
}
