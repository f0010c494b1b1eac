//! Memory that a tensor can be shown to hold alone, and so that a run may update in place.

use std::hash::{Hash, Hasher};
use std::panic::{RefUnwindSafe, UnwindSafe};
use std::sync::Arc;

use bytemuck::Pod;
use bytes::Bytes;

/// Writable memory that does not move. A tensor lies at its start, and may grow into the rest.
pub trait Storage: Send + Sync {
    fn memory(&self) -> &[u8];

    /// Whether its owner may change it once the call that it was lent to has ended.
    fn is_borrowed(&self) -> bool {
        false
    }
}

impl<T: Pod + Send + Sync> Storage for Vec<T> {
    fn memory(&self) -> &[u8] {
        bytemuck::cast_slice(self)
    }
}

/// A tensor's storage. [`Bytes`] cannot tell whether it is the only handle to memory of a foreign
/// owner, but the owner's count of references can.
#[derive(Clone)]
pub(crate) struct SharedStorage(pub Arc<dyn Storage>);

impl SharedStorage {
    pub fn start(&self, length: usize) -> Bytes {
        let mut bytes = Bytes::from_owner(self.clone());
        bytes.truncate(length);
        bytes
    }

    /// Whether this and `bytes`, which came from [`start`](Self::start), are the only handles.
    pub fn is_held_only_by(&mut self, bytes: &mut Bytes) -> bool {
        if Arc::strong_count(&self.0) > 2 {
            return false;
        }
        // Their reference goes with them unless they have been cloned.
        let length = std::mem::take(bytes).len();
        let is_alone = Arc::get_mut(&mut self.0).is_some();
        *bytes = self.start(length);
        is_alone
    }
}

impl AsRef<[u8]> for SharedStorage {
    fn as_ref(&self) -> &[u8] {
        self.0.memory()
    }
}

/// Where a tensor lies is no part of its value.
#[derive(Clone, Default)]
pub(crate) struct Backing(pub Option<SharedStorage>);

impl PartialEq for Backing {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl Eq for Backing {}

impl Hash for Backing {
    fn hash<H: Hasher>(&self, _: &mut H) {}
}

impl UnwindSafe for Backing {}
impl RefUnwindSafe for Backing {}
