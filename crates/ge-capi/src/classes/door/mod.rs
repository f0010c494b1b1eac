//! The calls of `include/ge/class_api.h`.

mod attributes;
mod graphs;
mod operators;
mod sessions;

use std::collections::BTreeMap;

use ge::Result;

pub use graphs::SharedDraft;
pub use operators::OperatorHandle;

use crate::pointers::{CountedArray, Text};

/// `GeOptions`.
pub type Options = CountedArray<[Text; 2]>;

/// An option whose value is NULL is not given.
pub fn options(given: &Options) -> Result<BTreeMap<&str, &str>> {
    let mut options = BTreeMap::new();
    for [key, value] in given.get("options")? {
        let key = key.get("an option's key")?;
        options.extend(value.optional(key)?.map(|value| (key, value)));
    }
    Ok(options)
}
