//! What kernels derive from an input that outlasts a run, such as a variable's packed weights.

use std::any::Any;
use std::hash::Hash;
use std::sync::{Arc, Mutex};

use rustc_hash::FxHashMap;

use super::cache::Identity;
use crate::lock;

/// Forms of parts of one tensor may add up to this many times its size.
const MOST_COPIES: usize = 4;

/// Belongs to one tensor's contents: whoever changes them starts another.
#[derive(Default)]
pub struct Forms(Mutex<Kept>);

#[derive(Default)]
struct Kept {
    forms: FxHashMap<Identity, Arc<dyn Any + Send + Sync>>,
    /// The elements that they were made from.
    elements: usize,
}

/// The forms of a plan's input of that number, if its contents will be seen again.
pub type FormsOf<'a> = Option<&'a dyn Fn(usize) -> Option<Arc<Forms>>>;

impl Forms {
    /// What `make` derives from `part` of the tensor's `whole` elements. `key` says which, and how.
    pub(super) fn get<T: Any + Send + Sync>(
        &self,
        key: impl Hash,
        [part, whole]: [usize; 2],
        make: impl FnOnce() -> T,
    ) -> Arc<T> {
        let identity = Identity::of((std::any::TypeId::of::<T>(), key));
        let known = lock(&self.0).forms.get(&identity).cloned();
        if let Some(known) = known.and_then(|known| known.downcast().ok()) {
            return known;
        }
        let made = Arc::new(make());
        let mut kept = lock(&self.0);
        if kept.elements + part > MOST_COPIES * whole {
            *kept = Kept::default();
        }
        kept.elements += part;
        kept.forms.insert(identity, made.clone());
        made
    }
}
