//! What the plans of one graph share.

use std::any::Any;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::sync::{Arc, Mutex, Weak};

use ge_ir::Result;
use rustc_hash::FxHashMap;

use super::run::Arena;
use crate::lock;

/// An arena is freed once this many runs in a row have had little use for it.
const RUNS_A_REVIEW: u32 = 64;

/// Names a constant by how it is computed. It is wide enough that two never collide.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct Identity([u64; 2]);

impl Identity {
    pub fn of(recipe: impl Hash) -> Self {
        Self([0u8, 1].map(|half| {
            let mut hasher = DefaultHasher::new();
            (half, &recipe).hash(&mut hasher);
            hasher.finish()
        }))
    }
}

/// Folded and packed weights, each kept while a plan uses it, and idle working memory.
#[derive(Default)]
pub struct Cache {
    pub(super) weights: Mutex<FxHashMap<Identity, Weak<dyn Any + Send + Sync>>>,
    pub(super) arenas: Mutex<Vec<Arena>>,
    runs: AtomicU32,
}

impl Cache {
    /// Notes that the graph runs once more. A plan may run any number of times within that.
    pub(crate) fn count_run(&self) {
        // A run that another thread's count hides only puts the review off.
        let runs = (self.runs.load(Relaxed) + 1) % RUNS_A_REVIEW;
        self.runs.store(runs, Relaxed);
        if runs == 0 {
            lock(&self.arenas).retain_mut(|arena| !arena.is_wasted());
        }
    }

    pub(super) fn share<T: Any + Send + Sync>(
        &self,
        identity: Identity,
        make: impl FnOnce() -> Result<T>,
    ) -> Result<Arc<T>> {
        let known = lock(&self.weights).get(&identity).and_then(Weak::upgrade);
        if let Some(known) = known.and_then(|known| known.downcast().ok()) {
            return Ok(known);
        }
        let made = Arc::new(make()?);
        let mut weights = lock(&self.weights);
        if weights.len() == weights.capacity() {
            weights.retain(|_, weight| weight.strong_count() > 0);
            let live = weights.len();
            weights.reserve(live);
        }
        weights.insert(identity, Arc::<T>::downgrade(&made));
        Ok(made)
    }
}
