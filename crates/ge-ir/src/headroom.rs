//! Work that makes many small allocations asks for memory beforehand, since any of those would
//! abort the process if it failed.

use crate::limits::MAX_ALLOCATION;
use crate::{Diagnostic, Result};

/// Fails unless that many bytes could be allocated now.
#[inline]
pub fn require_memory(bytes: usize) -> Result<()> {
    const NOT_WORTH_ASKING: usize = 64 << 10;
    if bytes <= NOT_WORTH_ASKING {
        return Ok(());
    }
    let mut probe = Vec::<u8>::new();
    let outcome = probe.try_reserve_exact(bytes);
    // Or the compiler would drop the request.
    std::hint::black_box(probe);
    outcome.map_err(|_| Diagnostic::out_of_memory(bytes.min(MAX_ALLOCATION)))
}

/// Asks for memory now and then, for a list of values or steps that grows.
#[derive(Default)]
pub struct Headroom {
    /// The length up to which memory has been found.
    affordable: usize,
}

impl Headroom {
    /// Fails unless a list of `length` items can take `more`, with all that they own.
    #[inline]
    pub fn require(&mut self, length: usize, more: usize) -> Result<()> {
        const FREE_ITEMS: usize = 64;
        const USUAL_ITEM: usize = 640;
        const LARGEST_ITEM: usize = 16 << 10;
        if length + more > self.affordable.max(FREE_ITEMS) {
            let ahead = FREE_ITEMS + length / 128;
            // The items so far count too: their tables may be about to double.
            require_memory((length + more) * USUAL_ITEM + ahead * LARGEST_ITEM)?;
            self.affordable = length + ahead;
        }
        Ok(())
    }
}
