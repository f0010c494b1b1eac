//! `GeSession`.

use ge::{CompiledGraph, Graph, Result, Session, Tensor};

use crate::error::{Status, created, invalid, status};
use crate::pointers::{CArray, Text, required};
use crate::tensor::{GeTensor, owned};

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

pub fn feeds<'a>(inputs: &'a CArray<Option<&GeTensor>>, count: usize) -> Result<Vec<&'a GeTensor>> {
    inputs.get(count, "inputs")?.iter().map(|&feed| required(feed, "inputs")).collect()
}

pub fn run(graph: &CompiledGraph, inputs: &[&GeTensor]) -> Result<Vec<Tensor>> {
    let is_written = |position| graph.is_ref_data(position);
    GeTensor::lend(inputs, is_written, |feeds| {
        let places: Vec<_> = feeds.iter().map(|feed| feed.bytes().as_ptr()).collect();
        let results = graph.run_in_place(feeds)?.into_iter().map(owned).collect();
        for (feed, place) in feeds.iter_mut().zip(places) {
            if feed.bytes().as_ptr() != place {
                *feed = owned(feed.clone())?;
            }
        }
        results
    })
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
        let inputs = feeds(&inputs, input_count)?;
        let needed = graph.output_names().len();
        if output_count != needed || (outputs.is_null() && needed > 0) {
            let room = if outputs.is_null() { 0 } else { output_count };
            return Err(invalid(format!(
                "the graph has {needed} outputs, and `outputs` has room for {room}"
            )));
        }
        let results = run(&graph, &inputs)?;
        for (i, result) in results.into_iter().take(needed).enumerate() {
            // SAFETY: the caller passes room for `output_count` pointers, which is `needed`.
            unsafe { outputs.add(i).write(Box::new(GeTensor::new(result))) };
        }
        Ok(())
    })
}
