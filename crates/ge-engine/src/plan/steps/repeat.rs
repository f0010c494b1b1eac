//! A loop, whose body is planned once and run for each pass.
#![allow(unsafe_code)]

use bytes::Bytes;
use ge_ir::{Code, DataType, Result, Tensor};
use ge_prim::{Loop, Prim, Role, Value, ValueId};
use smallvec::SmallVec;

use crate::plan::frame::{Frame, Operand};
use crate::plan::schedule::Scheduler;
use crate::plan::view::{View, row_major};
use crate::plan::{Caller, Loan, Plan};

pub fn repeat(s: &mut Scheduler, id: ValueId, work: &Loop) -> Result<View> {
    let (graph, carried) = (s.graph, work.carried());
    let operands = graph[id].operands.iter().copied().zip(work.roles.iter().copied());
    let is_weight = |&(x, role): &(ValueId, Role)| role == Role::Whole && graph.is_constant(x);
    let (weights, fed): (Vec<_>, Vec<_>) = operands.clone().partition(is_weight);
    let weights: Vec<ValueId> = weights.into_iter().map(|(weight, _)| weight).collect();

    // The weights join the body as they are computed, so that it packs them as any plan would.
    let mut program = s.constants.recipe(&weights);
    let mut recipes = std::mem::take(&mut program.outputs).into_iter();
    let mut arguments = Vec::new();
    for (operand, &input) in operands.zip(&work.body.inputs) {
        arguments.push(if is_weight(&operand) {
            recipes.next().expect("one for each weight")
        } else {
            let prim = Prim::Input(program.inputs.len());
            let input = program.push(Value { prim, ..work.body[input].clone() });
            program.inputs.push(input);
            input
        });
    }
    program.outputs = program.append(&work.body, &arguments);
    program.symbols = graph.program.symbols.clone();
    // Nothing reads a symbol from the body's values: the sizes are bound outside.
    program.symbols.renumber(|_| ValueId::from_index(0));
    let plan = match Plan::new(&program, s.constants.cache()) {
        Err(fault) if fault.code != Code::IndexOutOfRange => return Err(fault),
        plan => plan,
    };
    let body = Body {
        plan,
        inputs: fed.iter().map(|&(x, role)| (graph[x].data_type(), role)).collect(),
        carried,
    };

    let inputs = fed.iter().map(|&(x, _)| s.dense(x)).collect::<Result<_>>()?;
    let types = (0..work.body.outputs.len()).map(|result| work.result_type(result));
    let dense = |ty: ge_prim::Type| (ty.clone(), row_major(ty.dims().map_or(0, <[_]>::len)));
    let (results, trips) = (types.map(dense).collect::<Vec<_>>(), work.trips.clone());
    let steps: Vec<&str> =
        body.plan.iter().flat_map(Plan::steps).map(|step| &step.name[..]).collect();
    let name = match steps.len() {
        ..=4 => format!("loop({})", steps.join(", ")),
        count => format!("loop of {count} steps"),
    };
    let view = s.step_with_results(id, name, inputs, &results, move |frame, results| {
        body.run(frame, trips.length(frame.sizes), results)
    });
    s.note_weights(&weights);
    Ok(view)
}

struct Body {
    /// A fault in the body's constants is one only if there is a pass.
    plan: Result<Plan>,
    inputs: Vec<(DataType, Role)>,
    carried: usize,
}

impl Body {
    fn run(&self, frame: &Frame, trips: usize, results: &mut [&mut [u8]]) -> Result<()> {
        let lend = |number: usize, trip: usize| {
            let (Operand { shape, .. }, (data_type, role)) =
                (frame.input(number), self.inputs[number]);
            let (mut shape, mut bytes) = (shape, frame.input(number).values::<u8>());
            if role == Role::Sliced && trips > 0 {
                let length = bytes.len() / trips;
                (shape, bytes) = (&shape[1..], &bytes[trip * length..][..length]);
            }
            // SAFETY: the operand outlives this call, and every tensor that is made here ends with
            // it. Such bytes never count as unique, so no pass writes to them.
            let bytes: &'static [u8] =
                unsafe { std::slice::from_raw_parts(bytes.as_ptr(), bytes.len()) };
            Tensor::from_bytes(data_type, shape, Bytes::from_static(bytes))
        };
        let mut inputs = (0..self.inputs.len()).map(|k| lend(k, 0)).collect::<Result<Vec<_>>>()?;
        let (last, stacks) = results.split_at_mut(self.carried);
        for trip in 0..trips {
            for number in
                (0..inputs.len()).filter(|&k| trip > 0 && self.inputs[k].1 == Role::Sliced)
            {
                inputs[number] = lend(number, trip)?;
            }
            let plan = self.plan.as_ref().map_err(Clone::clone)?;
            frame.pause.map_or(Ok(()), |pause| pause())?;
            let carried = plan.donors().filter(|&input| input < self.carried);
            let loans: SmallVec<[_; 2]> =
                carried.filter_map(|input| Loan::new(input, &mut inputs[input], true)).collect();
            let caller = Caller { loans: &loans, pause: frame.pause, timer: None };
            let mut outputs = plan.run(frame.sizes, &mut inputs, caller)?.into_iter();
            inputs
                .iter_mut()
                .zip(outputs.by_ref().take(self.carried))
                .for_each(|(old, new)| *old = new);
            for (stack, item) in stacks.iter_mut().zip(outputs) {
                let item = item.bytes();
                stack[trip * item.len()..][..item.len()].copy_from_slice(item);
            }
        }
        last.iter_mut()
            .zip(&inputs)
            .for_each(|(result, value)| result.copy_from_slice(value.bytes()));
        Ok(())
    }
}
