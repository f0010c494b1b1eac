//! Saving a model together with its folder of weights, at no cost to any other model.

use std::fs::{self, File, Permissions};
use std::hash::{DefaultHasher, Hasher};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use ge_ir::Result;
use rustc_hash::FxHashSet;

use crate::disk::{folder_of, io_error, link_target, replace, write_atomically};

const PREFIX: &str = "weight-";
const SUFFIX: &str = ".bin";
/// More than the length of a weight file's name.
const LONGEST_NAME: usize = 64;

/// The folder `<model>.weights`, beside the file that the model's path leads to.
///
/// A file is named after its contents and its mode, so writing one changes nothing for a model that
/// already uses that name. Dropped before [`save`](Self::save) succeeds, it takes back its files.
pub(crate) struct WeightFolder<'a> {
    model: &'a Path,
    target: PathBuf,
    name: String,
    /// Of the file that is replaced.
    permissions: Option<Permissions>,
    written: FxHashSet<String>,
    created: Vec<PathBuf>,
}

impl<'a> WeightFolder<'a> {
    pub fn beside(model: &'a Path) -> Self {
        let target = link_target(model);
        let name = format!("{}.weights", target.file_name().unwrap_or_default().to_string_lossy());
        let old = fs::metadata(&target).ok().filter(fs::Metadata::is_file);
        let (permissions, written, created) =
            (old.map(|old| old.permissions()), <_>::default(), Vec::new());
        Self { model, target, name, permissions, written, created }
    }

    fn path(&self) -> PathBuf {
        folder_of(&self.target).join(&self.name)
    }

    /// Writes a file, and returns its path from the model's folder.
    pub fn add(&mut self, bytes: &[u8]) -> Result<String> {
        if self.written.is_empty() {
            self.open().map_err(|error| io_error("create", &self.path(), &error))?;
        }
        let mut hasher = DefaultHasher::new();
        hasher.write(bytes);
        hasher.write(format!("{:?}", self.permissions).as_bytes());
        let file = format!("{PREFIX}{}-{:016x}{SUFFIX}", self.written.len(), hasher.finish());
        let path = self.path().join(&file);
        if !path.exists() {
            self.created.push(path.clone());
        }
        replace(&path, self.permissions.clone(), |out| out.write_all(bytes))
            .map_err(|error| io_error("write", &path, &error))?;
        self.written.insert(file.clone());
        Ok(format!("{}/{file}", self.name))
    }

    fn open(&self) -> io::Result<()> {
        let folder = self.path();
        if !folder.is_dir() {
            return fs::create_dir(folder);
        }
        if folder.canonicalize()?.starts_with(folder_of(&self.target).canonicalize()?) {
            return Ok(());
        }
        Err(io::Error::other("it leads out of the model's folder, where no weights are read"))
    }

    /// Writes the model, and then removes the weights that only the one it replaced was using.
    pub fn save(mut self, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
        let mut stale = FxHashSet::default();
        if self.permissions.is_some() && self.path().is_dir() {
            let _ = for_each_name(&self.target, |name| _ = stale.insert(name.to_owned()));
        }
        write_atomically(self.model, write)?;
        self.created.clear();
        stale.retain(|name| !self.written.contains(name));
        // If there is any doubt, they stay.
        if !stale.is_empty() && self.spare_those_in_use(&mut stale).is_ok() {
            stale.iter().for_each(|name| drop(fs::remove_file(self.path().join(name))));
        }
        #[cfg(unix)]
        let _ = self.share_mode();
        Ok(())
    }

    /// A copy of the old model needs its weights too, and can reach them only from the same folder.
    fn spare_those_in_use(&self, stale: &mut FxHashSet<String>) -> io::Result<()> {
        let folder = folder_of(&self.target);
        // The new model must be on the disk before the old one's weights leave it.
        #[cfg(unix)]
        File::open(folder)?.sync_all()?;
        for entry in fs::read_dir(folder)? {
            let path = entry?.path();
            if fs::metadata(&path).is_ok_and(|file| file.is_file() && file.len() < 1 << 31) {
                for_each_name(&path, |name| _ = stale.remove(name))?;
            }
        }
        Ok(())
    }

    /// Whoever may read the model may enter the folder and, unless others use it too, nobody else.
    #[cfg(unix)]
    fn share_mode(&self) -> io::Result<()> {
        use std::os::unix::fs::PermissionsExt;
        let Some(model) = self.permissions.as_ref().filter(|_| !self.written.is_empty()) else {
            return Ok(());
        };
        let is_shared = fs::read_dir(self.path())?.count() > self.written.len();
        let kept =
            fs::metadata(self.path())?.permissions().mode() & if is_shared { !0 } else { !0o077 };
        let mode = model.mode() & 0o666 | (model.mode() & 0o444) >> 2;
        fs::set_permissions(self.path(), Permissions::from_mode(kept | mode))
    }
}

impl Drop for WeightFolder<'_> {
    fn drop(&mut self) {
        self.created.iter().for_each(|path| drop(fs::remove_file(path)));
        // This fails, as it should, unless the folder is empty.
        let _ = fs::remove_dir(self.path());
    }
}

/// Finds the names of weight files in a model of any format, without parsing or holding it.
fn for_each_name(model: &Path, mut found: impl FnMut(&str)) -> io::Result<()> {
    const CHUNK: u64 = 1 << 20;
    let (mut file, mut window) = (File::open(model)?, Vec::new());
    while (&mut file).take(CHUNK).read_to_end(&mut window)? > 0 {
        for start in memchr::memmem::find_iter(&window, PREFIX) {
            let text = &window[start..window.len().min(start + LONGEST_NAME)];
            let name = memchr::memmem::find(text, SUFFIX.as_bytes())
                .and_then(|end| str::from_utf8(&text[..end + SUFFIX.len()]).ok());
            name.into_iter().filter(|name| is_ours(name)).for_each(&mut found);
        }
        window.drain(..window.len().saturating_sub(LONGEST_NAME));
    }
    Ok(())
}

fn is_ours(name: &str) -> bool {
    let is_hex = |text: &str| text.bytes().all(|byte| byte.is_ascii_hexdigit());
    let parts = name[PREFIX.len()..name.len() - SUFFIX.len()].split_once('-');
    parts.is_some_and(|(number, hash)| is_hex(number) && hash.len() == 16 && is_hex(hash))
}
