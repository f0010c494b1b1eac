//! Files that are mapped into memory, whose pages can be given back once a kernel has its own form
//! of the weights in them.
#![allow(unsafe_code)]

use std::fs::File;
use std::io;
use std::sync::{Arc, Mutex, Weak};

use bytes::Bytes;
use memmap2::Mmap;

/// The system maps the neighbours of a page that is read, up to so many bytes.
const NEIGHBOURHOOD: usize = 2 << 20;

/// Nothing waits for it: after a fork its holder may be gone, and giving pages back is only thrift.
static MAPPINGS: Mutex<Vec<Weak<Mmap>>> = Mutex::new(Vec::new());

struct Mapped(Arc<Mmap>);

impl AsRef<[u8]> for Mapped {
    fn as_ref(&self) -> &[u8] {
        &self.0
    }
}

/// The contents of a file that nothing will write to or shorten while they are held.
pub fn map(file: &File) -> io::Result<Bytes> {
    // SAFETY: the map is only read. Saving replaces files by renaming and never writes into one;
    // whoever asks for a mapping promises the same of other programs.
    let mapping = Arc::new(unsafe { Mmap::map(file) }?);
    if let Ok(mut all) = MAPPINGS.try_lock() {
        all.retain(|mapping| mapping.strong_count() > 0);
        all.push(Arc::downgrade(&mapping));
    }
    Ok(Bytes::from_owner(Mapped(mapping)))
}

/// Gives back the memory of bytes that lie in a mapped file. They can still be read.
pub fn release(bytes: &[u8]) {
    let Ok(all) = MAPPINGS.try_lock() else { return };
    let holds = |mapping: &Arc<Mmap>| mapping.as_ptr_range().contains(&bytes.as_ptr());
    let Some(mapping) = all.iter().filter_map(Weak::upgrade).find(holds) else { return };
    let offset = bytes.as_ptr().addr() - mapping.as_ptr().addr();
    let start = offset - offset % NEIGHBOURHOOD;
    let end = mapping.len().min((offset + bytes.len()).next_multiple_of(NEIGHBOURHOOD));
    // SAFETY: the mapping is shared and never written, so its pages come back as they were.
    #[cfg(unix)]
    let _ = unsafe {
        mapping.unchecked_advise_range(memmap2::UncheckedAdvice::DontNeed, start, end - start)
    };
}
