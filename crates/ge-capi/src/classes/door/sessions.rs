//! Sessions of drafts.

use ge::{Result, Session};

use super::attributes::give;
use super::{Options, SharedDraft, options};
use crate::classes::assembly::{Assembly, Purpose};
use crate::classes::session::{self, DraftSession};
use crate::error::{Status, c_text, created, invalid, logged};
use crate::locked;
use crate::pointers::{CArray, Sink, Text, required};
use crate::tensor::{GeTensor, owned};

/// The program's callback, which only the adapter knows how to call.
type Callback = extern "C" fn();
/// It owns the tensors.
type SaveAdapter = extern "C" fn(Callback, u32, *const Text, *const *mut GeTensor, usize) -> u32;

#[unsafe(no_mangle)]
extern "C" fn GeInitialize(given: Options) -> Status {
    logged(|| options(&given).map(|options| session::initialize(&options)))
}

#[unsafe(no_mangle)]
extern "C" fn GeCreateDraftSession(given: Options) -> Option<Box<DraftSession>> {
    created(|| Ok(DraftSession::new(&options(&given)?)))
}

#[unsafe(no_mangle)]
extern "C" fn GeDestroyDraftSession(_session: Option<Box<DraftSession>>) {}

#[unsafe(no_mangle)]
extern "C" fn GeGetInnerSession(session: Option<&DraftSession>) -> Option<&Session> {
    session.map(|session| &session.inner)
}

#[unsafe(no_mangle)]
extern "C" fn GeAddDraft(
    session: Option<&DraftSession>,
    id: u32,
    draft: Option<&SharedDraft>,
) -> Status {
    logged(|| {
        let assembly =
            locked(required(draft, "graph")?, |draft| Assembly::of(draft, Purpose::Session))?;
        required(session, "session")?.add(id, assembly)
    })
}

#[unsafe(no_mangle)]
extern "C" fn GeRemoveDraft(session: Option<&DraftSession>, id: u32) -> Status {
    logged(|| required(session, "session")?.remove(id))
}

#[unsafe(no_mangle)]
extern "C" fn GeIsDraftBuilt(session: Option<&DraftSession>, id: u32) -> bool {
    session.is_some_and(|session| session.is_built(id))
}

#[unsafe(no_mangle)]
extern "C" fn GeRunDraft(
    session: Option<&DraftSession>,
    id: u32,
    inputs: CArray<Option<&GeTensor>>,
    count: usize,
    outputs: Sink,
) -> Status {
    logged(|| {
        let inputs = crate::session::feeds(&inputs, count)?;
        let feeds = inputs.iter().map(|feed| feed.usable()).collect::<Result<Vec<_>>>()?;
        let graph = required(session, "session")?.graph_for(id, &feeds)?;
        // A run writes in place only what nothing else holds.
        drop(feeds);
        crate::session::run(&graph, &inputs)?
            .into_iter()
            .for_each(|y| outputs.give(GeTensor::new(y)));
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn GeGetVariables(
    session: Option<&DraftSession>,
    names: CArray<Text>,
    count: usize,
    values: Sink,
) -> Status {
    logged(|| {
        let names = names.get(count, "names")?.iter().map(|name| name.get("a variable's name"));
        let names = names.collect::<Result<Vec<_>>>()?;
        let found = required(session, "session")?.inner.get_variables(Some(&names))?;
        names.iter().try_for_each(|&name| give(&found[name], &values))
    })
}

#[unsafe(no_mangle)]
extern "C" fn GeRegisterCallback(
    session: Option<&DraftSession>,
    key: Text,
    adapter: Option<SaveAdapter>,
    callback: Option<Callback>,
) -> Status {
    logged(|| {
        let (session, adapter) = (required(session, "session")?, required(adapter, "adapter")?);
        let callback = required(callback, "callback")?;
        if key.get("key")? != "Save" || !session.trains {
            let reason = "only one for \"Save\" is called, and only where `ge.graphRunMode` is 1";
            crate::error::warn(&invalid(format!(
                "the callback {:?} is unused: {reason}",
                key.get("key")?
            )));
            return Ok(());
        }
        session.inner.on_save(move |id, saved| {
            let names: Vec<_> = saved.keys().map(|name| c_text(name)).collect();
            let names: Vec<_> = names.iter().map(|name| Text::lent(name)).collect();
            let copies = saved.values().cloned().map(owned).collect::<Result<Vec<_>>>()?;
            let given =
                Vec::from_iter(copies.into_iter().map(|y| Box::into_raw(GeTensor::new(y).into())));
            match adapter(callback, id, names.as_ptr(), given.as_ptr(), given.len()) {
                0 => Ok(()),
                status => Err(invalid(format!("it returned {status:#x}"))),
            }
        });
        Ok(())
    })
}
