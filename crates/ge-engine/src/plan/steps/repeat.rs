//! A loop, whose body is planned once and run for each pass.
#![allow(unsafe_code)]

use std::ops::Range;
use std::sync::Arc;

use bytes::Bytes;
use ge_ir::{Code, DataType, Result, Tensor};
use ge_kernels::pool;
use ge_prim::{Dim, Loop, Prim, Program, Role, Sizes, Type, Value, ValueId};
use smallvec::SmallVec;

use super::strands::strands;
use crate::plan::frame::{Frame, Pause};
use crate::plan::schedule::Scheduler;
use crate::plan::view::{View, row_major};
use crate::plan::{Caller, Forms, Loan, Plan};

/// A pass of fewer operations than this has no use for more than one thread.
const SMALL_PASS: usize = 1 << 22;
/// Strands that run side by side stop for Ctrl-C after about this many.
const BETWEEN_PAUSES: usize = 1 << 29;
/// The fewest passes that repay packing fed weights.
const WORTH_PACKING: usize = 8;

pub fn repeat(s: &mut Scheduler, id: ValueId, work: &Loop) -> Result<View> {
    let graph = s.graph;
    let operands = graph[id].operands.iter().copied().zip(work.roles.iter().copied());
    let is_weight = |&(x, role): &(ValueId, Role)| role == Role::Whole && graph.is_constant(x);
    let (weights, fed): (Vec<_>, Vec<_>) = operands.clone().partition(is_weight);
    let weights: Vec<ValueId> = weights.into_iter().map(|(weight, _)| weight).collect();
    let program = with_weights(s, work, &weights, operands.map(|operand| is_weight(&operand)));
    let mut body = PlannedLoop {
        strands: Vec::new(),
        inputs: fed.iter().map(|&(x, role)| (graph[x].data_type(), role)).collect(),
        outer: fed
            .iter()
            .map(|&(x, _)| if let Prim::Input(input) = graph[x].prim { Some(input) } else { None })
            .collect(),
        trips: work.trips.clone(),
    };
    let strands = strands(work);
    let has_several = strands.len() > 1;
    for (results, operations) in strands {
        let outputs = results.iter().map(|&result| program.outputs[result]).collect();
        let plan = match Plan::new(&Program { outputs, ..program.clone() }, s.constants.cache()) {
            Err(fault) if fault.code != Code::IndexOutOfRange => return Err(fault),
            // Strands that run side by side would wait for each other at every pass.
            plan if has_several => plan.map(Plan::with_own_arenas),
            plan => plan,
        };
        let carried = results.partition_point(|&result| result < work.carried());
        body.strands.push(Strand { plan, results, carried, operations });
    }

    let inputs = fed.iter().map(|&(x, _)| s.dense(x)).collect::<Result<_>>()?;
    let dense = |ty: Type| (ty.clone(), row_major(ty.dims().map_or(0, <[_]>::len)));
    let results: Vec<_> =
        (0..work.body.outputs.len()).map(|k| dense(work.result_type(k))).collect();
    let view = s.step_with_results(id, body.name(), inputs, &results, move |frame, results| {
        body.run(frame, results)
    });
    s.note_weights(&weights);
    Ok(view)
}

/// The body with its constant inputs as they are computed, so that it packs them as any plan would.
fn with_weights(
    s: &Scheduler,
    work: &Loop,
    weights: &[ValueId],
    is_weight: impl Iterator<Item = bool>,
) -> Program {
    let mut program = s.constants.recipe(weights);
    let mut recipes = std::mem::take(&mut program.outputs).into_iter();
    let mut arguments = Vec::new();
    for (is_weight, &input) in is_weight.zip(&work.body.inputs) {
        arguments.push(if is_weight {
            recipes.next().expect("one for each weight")
        } else {
            let prim = Prim::Input(program.inputs.len());
            let input = program.push(Value { prim, ..work.body[input].clone() });
            program.inputs.push(input);
            input
        });
    }
    program.outputs = program.append(&work.body, &arguments);
    program.symbols = s.graph.program.symbols.clone();
    // Nothing reads a symbol from the body's values: the sizes are bound outside.
    program.symbols.renumber(|_| ValueId::from_index(0));
    program
}

struct PlannedLoop {
    strands: Vec<Strand>,
    inputs: Vec<(DataType, Role)>,
    /// For each of them, the input of the enclosing plan that it is.
    outer: Vec<Option<usize>>,
    trips: Dim,
}

/// A part of the body that needs nothing from the others.
struct Strand {
    /// A fault in its constants is one only if there is a pass.
    plan: Result<Plan>,
    /// The loop's results that its outputs are. The first `carried` are also numbers of inputs.
    results: Vec<usize>,
    carried: usize,
    operations: Dim,
}

/// A strand in one run.
struct Progress<'a> {
    strand: &'a Strand,
    inputs: Vec<Tensor>,
    forms: &'a [Option<Arc<Forms>>],
    results: Vec<&'a mut [u8]>,
    outcome: Result<()>,
}

impl PlannedLoop {
    fn name(&self) -> String {
        let plans = self.strands.iter().flat_map(|strand| &strand.plan);
        let steps: Vec<&str> = plans.flat_map(Plan::steps).map(|step| &step.name[..]).collect();
        match steps.len() {
            ..=4 => format!("loop({})", steps.join(", ")),
            count => format!("loop of {count} steps"),
        }
    }

    fn run(&self, frame: &Frame, results: &mut [&mut [u8]]) -> Result<()> {
        let (sizes, trips) = (frame.sizes, self.trips.length(frame.sizes));
        let mut operands = Vec::new();
        for (operand, &(data_type, _)) in frame.inputs().zip(&self.inputs) {
            // SAFETY: the operand outlives this call, and every tensor that is made from it ends
            // with the call. Such bytes never count as unique, so no pass writes to them.
            let bytes: &'static [u8] = unsafe { &*std::ptr::from_ref(operand.values::<u8>()) };
            operands.push(Tensor::from_bytes(data_type, operand.shape, Bytes::from_static(bytes))?);
        }
        let sliced = operands.iter().enumerate().filter(|(k, _)| self.inputs[*k].1 == Role::Sliced);
        let sliced: Vec<(usize, &Tensor)> = sliced.collect();
        // Weights are packed once for all passes, or for all runs if they are a variable.
        let lasting = |(&(_, role), &input): (&(_, Role), &Option<usize>)| {
            let outer = || input.zip(frame.forms).and_then(|(input, forms)| forms(input));
            let own = || (trips >= WORTH_PACKING).then(Arc::default);
            if role == Role::Whole { outer().or_else(own) } else { None }
        };
        let forms: Vec<_> = self.inputs.iter().zip(&self.outer).map(lasting).collect();
        let start = |strand: &'_ Strand| -> Vec<&mut [u8]> {
            strand.results.iter().map(|&result| std::mem::take(&mut results[result])).collect()
        };
        let mut all: Vec<Progress> = (self.strands.iter().map(start).zip(&self.strands))
            .map(|(results, strand)| Progress {
                strand,
                inputs: operands.clone(),
                forms: &forms,
                results,
                outcome: Ok(()),
            })
            .collect();

        let work = self.strands.iter().map(|strand| strand.operations.length(sizes));
        let (least, most) = (work.clone().min().unwrap_or(0), work.max().unwrap_or(0));
        let fills_the_threads =
            most < SMALL_PASS || pool::threads() <= all.len() && most <= 2 * least;
        if all.len() > 1 && fills_the_threads {
            let batch = BETWEEN_PAUSES.div_ceil(most.max(1 << 16));
            for first in (0..trips).step_by(batch) {
                frame.pause.map_or(Ok(()), |pause| pause())?;
                let passes = first..trips.min(first + batch);
                let nanos = passes.len() * all.len() * (500 + most / 16);
                pool::for_chunks(&mut all, 1, nanos, |_, one| {
                    one[0].outcome = one[0].advance(passes.clone(), &sliced, sizes, None);
                });
                all.iter().try_for_each(|one| one.outcome.clone())?;
            }
        } else {
            all.iter_mut()
                .try_for_each(|one| one.advance(0..trips, &sliced, sizes, frame.pause))?;
        }
        for Progress { strand, inputs, results, .. } in all {
            for (result, &input) in results.into_iter().zip(&strand.results[..strand.carried]) {
                result.copy_from_slice(inputs[input].bytes());
            }
        }
        Ok(())
    }
}

impl Progress<'_> {
    fn advance(
        &mut self,
        passes: Range<usize>,
        sliced: &[(usize, &Tensor)],
        sizes: &Sizes,
        pause: Pause,
    ) -> Result<()> {
        let Self { strand, inputs, forms, results, .. } = self;
        let forms = |input: usize| forms[input].clone();
        let carried = &strand.results[..strand.carried];
        for pass in passes {
            let plan = strand.plan.as_ref().map_err(Clone::clone)?;
            pause.map_or(Ok(()), |pause| pause())?;
            for &(number, all) in sliced {
                let length = all.bytes().len() / all.shape()[0];
                let bytes = all.bytes().slice(pass * length..(pass + 1) * length);
                inputs[number] = Tensor::from_bytes(all.data_type(), &all.shape()[1..], bytes)?;
            }
            let donors = plan.donors().filter(|input| carried.contains(input));
            let loans: SmallVec<[_; 2]> =
                donors.filter_map(|input| Loan::new(input, &mut inputs[input], true)).collect();
            let caller = Caller { loans: &loans, pause, forms: Some(&forms), ..Caller::default() };
            let mut outputs = plan.run(sizes, inputs, caller)?.into_iter();
            carried.iter().zip(outputs.by_ref()).for_each(|(&input, new)| inputs[input] = new);
            for (stack, item) in results[carried.len()..].iter_mut().zip(outputs) {
                let item = item.bytes();
                stack[pass * item.len()..][..item.len()].copy_from_slice(item);
            }
        }
        Ok(())
    }
}
