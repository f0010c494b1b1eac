//! `GeSession`.

use ge::{Graph, Result, Session, Tensor};

use crate::error::{Status, created, invalid, status};
use crate::pointers::{CArray, Text, required};
use crate::tensor::GeTensor;

#[unsafe(no_mangle)]
extern "C" fn GeCreateSession() -> Option<Box<Session>> {
    created(|| Ok(Session::new()))
}

#[unsafe(no_mangle)]
extern "C" fn GeDestroySession(_session: Option<Box<Session>>) {}

#[unsafe(no_mangle)]
extern "C" fn GeAddGraph(session: Option<&Session>, id: u32, graph: Option<&Graph>) -> Status {
    status(|| required(session, "session")?.add_graph(id, required(graph, "graph")?))
}

#[unsafe(no_mangle)]
extern "C" fn GeRemoveGraph(session: Option<&Session>, id: u32) -> Status {
    status(|| required(session, "session")?.remove_graph(id))
}

#[unsafe(no_mangle)]
extern "C" fn GeSaveVariables(session: Option<&Session>, path: Text) -> Status {
    status(|| required(session, "session")?.save_variables(path.path()?))
}

#[unsafe(no_mangle)]
extern "C" fn GeLoadVariables(session: Option<&Session>, path: Text) -> Status {
    status(|| required(session, "session")?.load_variables(path.path()?))
}

/// A constant of a loaded graph is a slice of the file, and C cannot read it unaligned.
fn aligned(tensor: Tensor) -> Result<Tensor> {
    if tensor.bytes().as_ptr().addr().is_multiple_of(tensor.data_type().size().max(1)) {
        return Ok(tensor);
    }
    crate::tensor::copied(&tensor.desc(), tensor.bytes())
}

#[unsafe(no_mangle)]
unsafe extern "C" fn GeRunGraph(
    session: Option<&Session>,
    id: u32,
    inputs: CArray<Option<&GeTensor>>,
    input_count: usize,
    outputs: *mut Box<GeTensor>,
    output_count: usize,
) -> Status {
    status(|| {
        let graph = required(session, "session")?.graph(id)?;
        let inputs =
            inputs.get(input_count, "inputs")?.iter().map(|&feed| required(feed, "inputs"));
        let inputs = inputs.collect::<Result<Vec<_>>>()?;
        let needed = graph.output_names().len();
        if output_count != needed || (outputs.is_null() && needed > 0) {
            let room = if outputs.is_null() { 0 } else { output_count };
            return Err(invalid(format!(
                "the graph has {needed} outputs, and `outputs` has room for {room}"
            )));
        }
        let results = GeTensor::lend(
            &inputs,
            |position| graph.is_ref_data(position),
            |feeds| {
                let results = graph.run_in_place(feeds)?;
                for feed in feeds {
                    *feed = aligned(feed.clone())?;
                }
                results.into_iter().map(aligned).collect::<Result<Vec<_>>>()
            },
        )?;
        for (i, result) in results.into_iter().take(needed).enumerate() {
            // SAFETY: the caller passes room for `output_count` pointers, which is `needed`.
            unsafe { outputs.add(i).write(Box::new(GeTensor::new(result))) };
        }
        Ok(())
    })
}
