//! Reading and replacing files.

use std::fs::{self, File, Permissions};
use std::io::{self, BufWriter, Read, Write};
use std::path::{Path, PathBuf};

use bytes::Bytes;
use ge_ir::{Code, Diagnostic, Result};
use tempfile::NamedTempFile;

/// The longest model or dump that is read. Weights in files of their own do not count.
pub const MAX_FILE_SIZE: u64 = 16 << 30;
/// A shorter file is read into memory, as is one for which the temporary folder has no room.
const LEAST_SPOOLED: u64 = 2 << 20;

pub fn io_error(action: &str, path: &Path, error: &io::Error) -> Diagnostic {
    failure(&format!("{action} {}", path.display()), error)
}

/// Reads "cannot `action`", and then the cause.
pub fn failure(action: &str, error: &io::Error) -> Diagnostic {
    let code = if error.kind() == io::ErrorKind::OutOfMemory { Code::Limit } else { Code::Io };
    Diagnostic::new(code, format!("cannot {action}: {error}"))
}

/// Collects what is written. Unlike a plain `Vec`, it fails when memory runs out.
#[derive(Default)]
pub struct InMemory(pub Vec<u8>);

impl Write for InMemory {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.try_reserve(bytes.len())?;
        self.0.extend_from_slice(bytes);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// The folder that holds `file`.
pub fn folder_of(file: &Path) -> &Path {
    file.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// Where `path` leads if it is a link, whether or not anything is there yet.
pub(crate) fn link_target(path: &Path) -> PathBuf {
    const MOST_LINKS: usize = 40;
    let follow = |path: &PathBuf| Some(folder_of(path).join(fs::read_link(path).ok()?));
    std::iter::successors(Some(path.to_owned()), follow).take(MOST_LINKS).last().unwrap_or_default()
}

/// Whether both paths lead to one regular file, or would if it were written.
pub fn is_same_file(a: &Path, b: &Path) -> bool {
    let place = |path: &Path| {
        let target = link_target(path);
        Some(folder_of(&target).canonicalize().ok()?.join(target.file_name()?))
    };
    match (fs::metadata(a), fs::metadata(b)) {
        (Ok(a), _) if !a.is_file() => false,
        #[cfg(unix)]
        (Ok(a), Ok(b)) => {
            use std::os::unix::fs::MetadataExt;
            (a.dev(), a.ino()) == (b.dev(), b.ino())
        }
        _ => place(a).is_some_and(|a| Some(a) == place(b)),
    }
}

/// A copy of a file, so that it may change afterwards.
pub fn read(path: &Path) -> Result<Bytes> {
    read_up_to(path, MAX_FILE_SIZE).map_err(|error| io_error("read", path, &error))
}

pub(crate) fn read_up_to(path: &Path, limit: u64) -> io::Result<Bytes> {
    let too_long = || io::Error::other(format!("it is longer than the limit of {limit} bytes"));
    let file = File::open(path)?;
    let length = file.metadata()?.len();
    if length > limit {
        return Err(too_long());
    }
    if length >= LEAST_SPOOLED
        && let Ok(bytes) = spool(path, length)
    {
        return Ok(bytes);
    }
    let mut bytes = Vec::new();
    bytes.try_reserve_exact(length as usize)?;
    // A pipe has no length until it ends.
    let length = file.take(limit.saturating_add(1)).read_to_end(&mut bytes)?;
    if length as u64 > limit { Err(too_long()) } else { Ok(bytes.into()) }
}

/// Maps a copy of a file that nothing else can reach. Unlike memory of the process's own, its pages
/// can be given back once the weights in them are packed, and read again for another plan.
fn spool(path: &Path, length: u64) -> io::Result<Bytes> {
    // Writing past this limit would end the process.
    #[cfg(unix)]
    if rustix::process::getrlimit(rustix::process::Resource::Fsize).current.is_some() {
        return Err(io::ErrorKind::FileTooLarge.into());
    }
    let mut copy = tempfile::tempfile()?;
    io::copy(&mut File::open(path)?.take(length), &mut copy)?;
    ge_ir::mapping::map(&copy)
}

/// Replaces a file in one step, so that a failure or a crash leaves the old one whole. A link is
/// followed, and a pipe or device is written to, rather than replaced.
pub fn write_atomically(
    path: &Path,
    write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> Result<()> {
    let open = || File::options().write(true).open(path);
    let written = match fs::metadata(path) {
        // Renaming would replace even a file that its owner has made read-only.
        Ok(old) if old.is_file() => {
            open().and_then(|_| replace(&link_target(path), Some(old.permissions()), write))
        }
        Ok(_) => open().and_then(|file| fill(&file, write)),
        Err(_) => replace(&link_target(path), None, write),
    };
    written.map_err(|error| io_error("write", path, &error))
}

/// Writes a file that only its owner can read, under the first name from `next_name` that nothing
/// in `folder` has, and returns its path.
pub fn write_privately(
    folder: &Path,
    mut next_name: impl FnMut() -> String,
    write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> Result<PathBuf> {
    #[cfg(unix)]
    let permissions = Some(std::os::unix::fs::PermissionsExt::from_mode(0o600));
    #[cfg(not(unix))]
    let permissions = None;
    let mut path = folder.join(next_name());
    let mut new =
        write_beside(&path, permissions, write).map_err(|e| io_error("write", &path, &e))?;
    loop {
        match new.persist_noclobber(&path) {
            Ok(_) => return Ok(path),
            Err(refused) if refused.error.kind() == io::ErrorKind::AlreadyExists => {
                (new, path) = (refused.file, folder.join(next_name()));
            }
            Err(refused) => return Err(io_error("write", &path, &refused.error)),
        }
    }
}

fn fill(file: &File, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
    let mut out = BufWriter::with_capacity(1 << 16, file);
    write(&mut out)?;
    out.flush()
}

pub(crate) fn replace(
    path: &Path,
    permissions: Option<Permissions>,
    write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> io::Result<()> {
    write_beside(path, permissions, write)?.persist(path)?;
    Ok(())
}

fn write_beside(
    path: &Path,
    permissions: Option<Permissions>,
    write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> io::Result<NamedTempFile> {
    let mut builder = tempfile::Builder::new();
    builder.prefix(".ge-");
    // `tempfile_in` starts out private, so that nobody opens the file before its mode is set.
    let new = match permissions {
        Some(permissions) => {
            let new = builder.tempfile_in(folder_of(path))?;
            new.as_file().set_permissions(permissions)?;
            new
        }
        None => builder.make_in(folder_of(path), |name| File::create_new(name))?,
    };
    fill(new.as_file(), write)?;
    new.as_file().sync_data()?;
    Ok(new)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_failed_write_leaves_the_old_file_and_nothing_else() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("model.air");
        write_atomically(&path, |out| out.write_all(b"old")).unwrap();
        let failure = write_atomically(&path, |out| {
            out.write_all(&[0; 1 << 20])?;
            Err(io::ErrorKind::StorageFull.into())
        });
        assert!(failure.unwrap_err().message.contains("model.air"));
        assert_eq!(fs::read(&path).unwrap(), b"old");
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
    }
}
