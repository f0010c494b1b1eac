//! The writes with which a run ends. A plan makes them in place, once nothing more can fail.

use ge_prim::{Carried, Segment, Sink, Sizes, Supply, ValueId};
use rustc_hash::FxHashMap;

use crate::plan::Update;

/// The outputs of a segment that are the next values of its variables and `RefData`.
pub(super) fn updates(segment: &Segment) -> Vec<Update> {
    let inputs: FxHashMap<&Supply, usize> = segment.supplies.iter().zip(0..).collect();
    let update = |(sink, carried): &(Sink, Carried)| {
        let place = match sink {
            Sink::Variable(name) => Supply::Variable(name.clone()),
            Sink::Feed(position) => Supply::Feed(*position),
            Sink::Later(..) | Sink::Out => return None,
        };
        let &Carried::Output(output) = carried else { return None };
        Some(Update { input: *inputs.get(&place)?, output })
    };
    segment.sinks.iter().filter_map(update).collect()
}

/// The bytes that are copied after a segment so that each of its sinks has memory of its own.
pub(super) fn shared_bytes(segment: &Segment, sizes: &Sizes) -> usize {
    let program = &segment.program;
    let bytes = |value: ValueId| {
        let lengths = program[value].shape().iter().map(|dim| dim.length(sizes));
        lengths.fold(program[value].data_type().size(), usize::saturating_mul)
    };
    // Outputs are numbered in the order in which the sinks first name them.
    let mut named = 0;
    let copied = segment.sinks.iter().map(|(_, carried)| match carried {
        &Carried::Output(output) if output < named => bytes(program.outputs[output]),
        Carried::Output(_) => {
            named += 1;
            0
        }
        Carried::Input(input) => bytes(program.inputs[*input]),
        Carried::Constant(tensor) => tensor.bytes().len(),
    });
    copied.fold(0, usize::saturating_add)
}
