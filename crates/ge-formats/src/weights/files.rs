//! Reading the files that a model names, from inside its folder alone.

use std::cell::RefCell;
use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

use bytes::Bytes;
use ge_ir::{Code, Diagnostic, Result};
use rustc_hash::FxHashMap;

use crate::disk::{folder_of, io_error, link_target, read_up_to};

/// The weight files of one model. Each is read once, however many tensors it holds.
#[derive(Default)]
pub struct WeightFiles {
    /// None for a model that came as bytes.
    model: Option<PathBuf>,
    mmap: bool,
    contents: RefCell<FxHashMap<PathBuf, Bytes>>,
    /// For each name that a file was found by, the path that the model gives.
    meant: RefCell<FxHashMap<String, String>>,
}

impl WeightFiles {
    /// With `mmap` the files are mapped, and must then not be written while a graph has them.
    pub fn beside(model: &Path, mmap: bool) -> Self {
        Self { model: Some(model.to_owned()), mmap, ..Self::default() }
    }

    /// The files that have been read.
    pub fn paths(&self) -> Vec<PathBuf> {
        self.contents.borrow().keys().cloned().collect()
    }

    /// torchair names a weight from where the export ran, as `export_file/weight`. So a path that
    /// leads to nothing in the model's folder means the file of its last name there.
    pub(crate) fn read_exported(&self, path: &str) -> Result<Bytes> {
        let is_there =
            |name: &str| self.model.as_ref().is_some_and(|m| locate(m, name.as_ref()).is_ok());
        let last = Path::new(path).file_name().and_then(|name| name.to_str());
        let name = last.filter(|last| !is_there(path) && is_there(last)).unwrap_or(path);
        let mut meant = self.meant.borrow_mut();
        let first = meant.entry(name.to_owned()).or_insert_with(|| path.to_owned());
        if first != path {
            let message = format!("the file {name:?} cannot be both {first:?} and {path:?}");
            return Err(Diagnostic::new(Code::MissingWeights, message));
        }
        self.read(name)
    }

    pub(crate) fn read(&self, name: &str) -> Result<Bytes> {
        let Some(model) = &self.model else {
            let message = format!("its data is in {name:?}, so load the model by its path");
            return Err(Diagnostic::new(Code::MissingWeights, message));
        };
        let failed = |error| io_error("read the weights in", &folder_of(model).join(name), &error);
        let path = locate(model, Path::new(name)).map_err(failed)?;
        let mut contents = self.contents.borrow_mut();
        if !contents.contains_key(&path) {
            let bytes = match self.mmap {
                true => File::open(&path).and_then(|file| ge_ir::mapping::map(&file)),
                false => read_up_to(&path, u64::MAX),
            };
            contents.insert(path.clone(), bytes.map_err(failed)?);
        }
        Ok(contents[&path].clone())
    }
}

/// The file that `model` means by `name`. With links followed, it must lie inside the model's
/// folder. A model that is itself a link, as in Hugging Face's cache, has its target's folder too.
pub(super) fn locate(model: &Path, name: &Path) -> io::Result<PathBuf> {
    let target = link_target(model);
    let folders = [folder_of(model), folder_of(&target)];
    let starting_from = |start: &Path| {
        let real = start.join(name).canonicalize()?;
        if !folders.iter().any(|folder| folder.canonicalize().is_ok_and(|f| real.starts_with(f))) {
            return Err(io::Error::other("it lies outside the model's folder"));
        }
        if real.is_file() { Ok(real) } else { Err(io::Error::other("it is not a regular file")) }
    };
    starting_from(folders[0]).or_else(|error| starting_from(folders[1]).map_err(|_| error))
}

#[cfg(all(test, unix))]
mod tests {
    use std::fs;

    use super::*;

    #[test]
    fn only_files_inside_the_folder_are_read() {
        let root = tempfile::tempdir().unwrap();
        let (folder, outside) = (root.path().join("model"), root.path().join("other.bin"));
        fs::create_dir(&folder).unwrap();
        fs::write(&outside, b"other").unwrap();
        fs::write(folder.join("own.bin"), b"own").unwrap();
        std::os::unix::fs::symlink(&outside, folder.join("link.bin")).unwrap();
        for mmap in [false, true] {
            let files = WeightFiles::beside(&folder.join("m.air"), mmap);
            assert_eq!(files.read("own.bin").unwrap(), &b"own"[..]);
            for name in ["../other.bin", "link.bin", outside.to_str().unwrap()] {
                let message = files.read(name).unwrap_err().message.clone();
                assert!(message.ends_with("outside the model's folder"), "{message}");
            }
        }
    }
}
