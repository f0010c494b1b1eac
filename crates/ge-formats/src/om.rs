//! What `aclgrphBuildModel` makes here: an `.air` file behind a mark and a checksum.

use bytes::Bytes;
use ge_ir::{Code, Diagnostic, Result};

/// The last byte is the format's version.
const MARK: &[u8; 8] = b"GERS-OM\x01";
const HEADER: usize = MARK.len() + size_of::<u32>();
const DEVICE_MARK: &[u8] = b"IMOD";

pub fn wrap(mut air: Vec<u8>) -> Result<Vec<u8>> {
    let header = MARK.iter().copied().chain(crc32fast::hash(&air).to_le_bytes());
    air.try_reserve_exact(HEADER).map_err(|_| Diagnostic::out_of_memory(air.len()))?;
    air.splice(..0, header);
    Ok(air)
}

/// Whether it claims to be an `.om` file, ours or a device's.
pub(crate) fn is_one(file: &[u8]) -> bool {
    file.starts_with(DEVICE_MARK) || file.starts_with(&MARK[..MARK.len() - 1])
}

pub fn require_ours(file: &[u8]) -> Result<()> {
    let problem = match file {
        _ if file.starts_with(MARK) => return Ok(()),
        _ if file.starts_with(DEVICE_MARK) => {
            "this is a compiled .om model, for a device; open the .air file that it came from"
        }
        _ if is_one(file) => "this .om model is from a later release of ge-rs, or is damaged",
        _ => "this is not a model that aclgrphBuildModel made here",
    };
    Err(Diagnostic::new(Code::Parse, format!("byte 0: {problem}")))
}

/// The `.air` file inside.
pub(crate) fn unwrap(file: &Bytes) -> Result<Bytes> {
    require_ours(file)?;
    match file.get(MARK.len()..HEADER) {
        Some(sum) if *sum == crc32fast::hash(&file[HEADER..]).to_le_bytes() => {
            Ok(file.slice(HEADER..))
        }
        _ => Err(Diagnostic::new(
            Code::Parse,
            "this .om model is damaged or cut short: its checksum is wrong",
        )),
    }
}
