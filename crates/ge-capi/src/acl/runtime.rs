//! One device, whose memory is the host's, and a profiler that does nothing.

use std::alloc::{Layout, alloc, dealloc};
use std::collections::BTreeMap;
use std::ffi::{c_char, c_void};
use std::mem::MaybeUninit;
use std::sync::Mutex;

use super::{AclError, Handle, Result, Table, code, put};
use crate::locked;

const ALIGNMENT: usize = 64;

static CONTEXTS: Table<()> = Table::new("context");
static PROFILERS: Table<()> = Table::new("profiler's configuration");
static ALLOCATIONS: Mutex<BTreeMap<usize, Layout>> = Mutex::new(BTreeMap::new());

fn require_device(device: i32) -> Result<()> {
    let missing = || AclError::InvalidDevice.because(format!("the only device is 0, not {device}"));
    (device == 0).then_some(()).ok_or_else(missing)
}

macro_rules! idle {
    ($($name:ident($($parameter:ty),*);)*) => {$(
        #[unsafe(no_mangle)]
        extern "C" fn $name($(_: $parameter),*) -> AclError {
            AclError::None
        }
    )*};
}

idle! {
    aclInit(*const c_char);
    aclFinalize();
    aclprofInit(*const c_char, usize);
    aclprofFinalize();
    aclprofStart(Handle);
    aclprofStop(Handle);
}

#[unsafe(no_mangle)]
extern "C" fn aclprofCreateConfig(_: *mut u32, _: u32, _: i32, _: *mut c_void, _: u64) -> Handle {
    PROFILERS.add(())
}

#[unsafe(no_mangle)]
extern "C" fn aclprofDestroyConfig(config: Handle) -> AclError {
    code(|| PROFILERS.remove(config))
}

/// Programs pass it on as `ge.socVersion`, or look for a family's name in it.
#[unsafe(no_mangle)]
extern "C" fn aclrtGetSocName() -> *const c_char {
    c"Ascend310".as_ptr()
}

#[unsafe(no_mangle)]
extern "C" fn aclrtGetDeviceCount(count: Option<&mut MaybeUninit<u32>>) -> AclError {
    put(count, || Ok(1))
}

#[unsafe(no_mangle)]
extern "C" fn aclrtSetDevice(device: i32) -> AclError {
    code(|| require_device(device))
}

#[unsafe(no_mangle)]
extern "C" fn aclrtResetDevice(device: i32) -> AclError {
    code(|| require_device(device))
}

#[unsafe(no_mangle)]
extern "C" fn aclrtCreateContext(
    context: Option<&mut MaybeUninit<Handle>>,
    device: i32,
) -> AclError {
    put(context, || require_device(device).map(|()| CONTEXTS.add(())))
}

#[unsafe(no_mangle)]
extern "C" fn aclrtSetCurrentContext(context: Handle) -> AclError {
    code(|| CONTEXTS.get(context))
}

#[unsafe(no_mangle)]
extern "C" fn aclrtDestroyContext(context: Handle) -> AclError {
    code(|| CONTEXTS.remove(context))
}

#[unsafe(no_mangle)]
extern "C" fn aclrtMalloc(
    memory: Option<&mut MaybeUninit<*mut u8>>,
    size: usize,
    _policy: i32,
) -> AclError {
    put(memory, || {
        let refused = || AclError::BadAlloc.because(format!("cannot allocate {size} bytes"));
        let layout = Layout::from_size_align(size.max(1), ALIGNMENT).map_err(|_| refused())?;
        // SAFETY: the size is not zero.
        let start =
            Some(unsafe { alloc(layout) }).filter(|start| !start.is_null()).ok_or_else(refused)?;
        locked(&ALLOCATIONS, |all| all.insert(start.addr(), layout));
        Ok(start)
    })
}

#[unsafe(no_mangle)]
extern "C" fn aclrtFree(memory: *mut u8) -> AclError {
    code(|| {
        let layout = locked(&ALLOCATIONS, |all| all.remove(&memory.addr()));
        let foreign = || {
            AclError::InvalidParam.because("the memory is not from aclrtMalloc, or is already free")
        };
        let layout = layout.ok_or_else(foreign)?;
        // SAFETY: `aclrtMalloc` made it with this layout, and it has just left the table.
        unsafe { dealloc(memory, layout) };
        Ok(())
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn aclrtMemcpy(
    to: *mut u8,
    room: usize,
    from: *const u8,
    count: usize,
    _kind: i32,
) -> AclError {
    code(|| {
        if count > room || (count > 0 && (to.is_null() || from.is_null())) {
            let reason = format!("cannot copy {count} bytes from {from:?} to {room} at {to:?}");
            return Err(AclError::InvalidParam.because(reason));
        }
        if count > 0 {
            // SAFETY: the caller passes `count` bytes, and `room` for them.
            unsafe { to.copy_from(from, count) };
        }
        Ok(())
    })
}
