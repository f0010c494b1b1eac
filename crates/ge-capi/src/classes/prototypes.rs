//! What a program registers as it loads: prototypes, and functions that verify and infer.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use ge::{Attrs, OpDef, Result};
use ge_ir::SmolStr;

use super::door::OperatorHandle;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
#[repr(i32)]
pub enum Duty {
    Verify,
    Infer,
}

/// It owns the handle, and returns zero for success.
pub type UserFunction = extern "C" fn(Box<OperatorHandle>) -> u32;

/// In the order of registration. Operators and C keep these, so none is ever freed.
static PROTOTYPES: Mutex<BTreeMap<SmolStr, Vec<&'static Arc<OpDef>>>> = Mutex::new(BTreeMap::new());
static FUNCTIONS: Mutex<BTreeMap<(SmolStr, Duty), Vec<UserFunction>>> = Mutex::new(BTreeMap::new());

/// The text has stand-ins for the defaults, since only the C++ compiler can work those out.
pub fn define(text: &str, defaults: &Attrs) -> Result<&'static Arc<OpDef>> {
    let mut def = ge_opdef::parse_one(text)?;
    for attr in def.attrs.iter_mut().filter(|attr| !attr.required) {
        attr.default = defaults.get(&attr.name).cloned();
    }
    Ok(crate::locked(&PROTOTYPES, |prototypes| {
        let namesakes = prototypes.entry(def.op_type.clone()).or_default();
        namesakes.iter().copied().find(|known| ***known == def).unwrap_or_else(|| {
            namesakes.push(Box::leak(Box::new(Arc::new(def))));
            namesakes[namesakes.len() - 1]
        })
    }))
}

/// The program's first prototype of a type.
pub fn registered(op_type: &str) -> Option<&'static Arc<OpDef>> {
    crate::locked(&PROTOTYPES, |prototypes| prototypes.get(op_type)?.first().copied())
}

pub fn register(op_type: &str, duty: Duty, function: UserFunction) {
    crate::locked(&FUNCTIONS, |all| all.entry((op_type.into(), duty)).or_default().push(function));
}

/// For a library that is being unloaded.
pub fn unregister(op_type: &str, duty: Duty, function: UserFunction) {
    crate::locked(&FUNCTIONS, |all| {
        let namesakes = all.entry((op_type.into(), duty)).or_default();
        namesakes.retain(|&known| !std::ptr::fn_addr_eq(known, function));
    });
}

pub fn function(op_type: &SmolStr, duty: Duty) -> Option<UserFunction> {
    crate::locked(&FUNCTIONS, |all| all.get(&(op_type.clone(), duty))?.first().copied())
}
