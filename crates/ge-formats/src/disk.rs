//! Reading, mapping and replacing files.

use std::fs::{self, File};
use std::io::{self, BufWriter, Read, Write};
use std::path::Path;

use bytes::Bytes;
use ge_ir::{Code, Diagnostic, Result};

/// The longest model or dump that is read. Weights in files of their own do not count.
pub const MAX_FILE_SIZE: u64 = 16 << 30;

pub fn io_error(action: &str, path: &Path, error: &io::Error) -> Diagnostic {
    let code = if error.kind() == io::ErrorKind::OutOfMemory { Code::Limit } else { Code::Io };
    Diagnostic::new(code, format!("cannot {action} {}: {error}", path.display()))
}

/// The folder that holds `file`.
pub fn folder_of(file: &Path) -> &Path {
    file.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// A copy of a file, so that it may change afterwards.
pub fn read(path: &Path) -> Result<Bytes> {
    let read_whole = || {
        let too_long =
            || io::Error::other(format!("it is longer than the limit of {MAX_FILE_SIZE} bytes"));
        let file = File::open(path)?;
        let length = file.metadata()?.len();
        if length > MAX_FILE_SIZE {
            return Err(too_long());
        }
        let mut bytes = Vec::new();
        bytes.try_reserve_exact(length as usize)?;
        // A pipe has no length until it ends.
        let length = file.take(MAX_FILE_SIZE + 1).read_to_end(&mut bytes)?;
        if length as u64 > MAX_FILE_SIZE { Err(too_long()) } else { Ok(bytes.into()) }
    };
    read_whole().map_err(|error| io_error("read", path, &error))
}

/// Maps a file that a model names. With links followed, it must lie inside the model's `folder`.
#[allow(unsafe_code)]
pub fn map_inside(folder: &Path, name: impl AsRef<Path>) -> Result<Bytes> {
    let path = folder.join(name);
    let map = || {
        let real = path.canonicalize()?;
        if !real.starts_with(folder.canonicalize()?) {
            return Err(io::Error::other("it lies outside the model's folder"));
        }
        if !real.is_file() {
            return Err(io::Error::other("it is not a regular file"));
        }
        // SAFETY: the map is only read. Saving replaces such files by renaming and never writes
        // into one; the manual asks the same of other programs.
        unsafe { memmap2::Mmap::map(&File::open(real)?) }
    };
    map().map(Bytes::from_owner).map_err(|error| io_error("read the weights in", &path, &error))
}

/// Replaces a file in one step, so that a failure or a crash leaves the old one whole. A link is
/// followed, and a pipe or device is written to, rather than replaced.
pub fn write_atomically(
    path: &Path,
    write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> Result<()> {
    let written = match fs::metadata(path) {
        Ok(old) if old.is_file() => {
            path.canonicalize().and_then(|real| replace(&real, Some(old.permissions()), write))
        }
        Ok(_) => File::options().write(true).open(path).and_then(|file| fill(&file, write)),
        Err(_) => replace(path, None, write),
    };
    written.map_err(|error| io_error("write", path, &error))
}

/// Replaces whatever is at `path`, in one step, with a file that only its owner can read.
pub fn write_privately(
    path: &Path,
    write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> Result<()> {
    #[cfg(unix)]
    let permissions = Some(std::os::unix::fs::PermissionsExt::from_mode(0o600));
    #[cfg(not(unix))]
    let permissions = None;
    replace(path, permissions, write).map_err(|error| io_error("write", path, &error))
}

fn fill(file: &File, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
    let mut out = BufWriter::with_capacity(1 << 16, file);
    write(&mut out)?;
    out.flush()
}

fn replace(
    path: &Path,
    permissions: Option<fs::Permissions>,
    write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> io::Result<()> {
    let new = tempfile::Builder::new()
        .prefix(".ge-")
        .make_in(folder_of(path), |name| File::create_new(name))?;
    if let Some(permissions) = permissions {
        new.as_file().set_permissions(permissions)?;
    }
    fill(new.as_file(), write)?;
    new.as_file().sync_data()?;
    new.persist(path)?;
    Ok(())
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

    #[test]
    #[cfg(unix)]
    fn only_files_inside_the_folder_are_mapped() {
        let root = tempfile::tempdir().unwrap();
        let (folder, outside) = (root.path().join("model"), root.path().join("other.bin"));
        fs::create_dir(&folder).unwrap();
        fs::write(&outside, b"other").unwrap();
        fs::write(folder.join("own.bin"), b"own").unwrap();
        std::os::unix::fs::symlink(&outside, folder.join("link.bin")).unwrap();
        assert_eq!(map_inside(&folder, "own.bin").unwrap(), &b"own"[..]);
        for name in ["../other.bin", "link.bin", outside.to_str().unwrap()] {
            let message = map_inside(&folder, name).unwrap_err().message.clone();
            assert!(message.ends_with("outside the model's folder"), "{message}");
        }
    }
}
