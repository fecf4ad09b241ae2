//! Writes files so that nobody sees half of one: into a draft beside the target, renamed when it is whole.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::fs::{self, File, OpenOptions};
use std::io::{self, BufWriter, ErrorKind, Seek, SeekFrom, Write};
use std::path::{Component, Path, PathBuf};
use std::sync::Mutex;

use tempfile::{TempDir, TempPath};

use crate::base::threads::lock;

/// The drafts and scratch folders that exist now, so that Ctrl-C, which runs no destructors, can remove them.
static DRAFTS: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

/// Removes every draft, then calls `exit`. No draft is begun or finished in between.
pub(super) fn discard_drafts_then(exit: impl FnOnce()) {
    let drafts = lock(&DRAFTS);
    for path in drafts.iter() {
        let _ = fs::remove_file(path).or_else(|_| fs::remove_dir_all(path));
    }
    exit();
}

/// Replaces the file at `path` with `bytes`, or leaves it as it was.
pub(crate) fn write_whole(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let mut draft = Draft::create(path)?;
    draft.write_all(bytes)?;
    draft.finish()
}

/// How much of what was asked for a file holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Extent {
    /// It takes the target's place.
    Whole,
    /// It goes beside the target under a new name, such as `film.partial.mp4`.
    Partial,
}

/// The first of `paths` that leads to one of the existing `files`, by whatever links.
pub(crate) fn find_among(paths: impl IntoIterator<Item = PathBuf>, files: &[PathBuf]) -> Option<PathBuf> {
    let files: BTreeSet<PathBuf> = files.iter().filter_map(|file| file.canonicalize().ok()).collect();
    paths.into_iter().find(|path| resolved(path).is_ok_and(|path| files.contains(&path)))
}

/// Where a path will lead once its missing folders are made: `new/../a.png` is `a.png`.
fn resolved(path: &Path) -> io::Result<PathBuf> {
    let whole = path.canonicalize().or_else(|_| std::path::absolute(path))?;
    let step = |mut so_far: PathBuf, part: Component| {
        match part {
            Component::ParentDir => _ = so_far.pop(),
            _ => so_far.push(part),
        }
        so_far.canonicalize().unwrap_or(so_far)
    };
    let goes_up = whole.components().any(|part| part == Component::ParentDir);
    Ok(if goes_up { whole.components().fold(PathBuf::new(), step) } else { whole })
}

/// A new temporary folder, removed with all it holds when this is dropped, or by Ctrl-C.
pub(crate) struct Scratch {
    folder: TempDir,
    _listed: Listed,
}

impl Scratch {
    pub fn create() -> io::Result<Scratch> {
        let mut listed = lock(&DRAFTS);
        let folder = tempfile::Builder::new().prefix("anim-").tempdir()?;
        listed.push(folder.path().to_owned());
        Ok(Scratch { _listed: Listed(folder.path().to_owned()), folder })
    }

    pub fn path(&self) -> &Path {
        self.folder.path()
    }
}

/// A file being written. [`Draft::finish`] puts it in the target's place; dropping it leaves no trace.
pub(crate) struct Draft {
    file: BufWriter<File>,
    /// `None` when the target is a pipe or a device, which is written to and never replaced.
    temporary: Option<(TempPath, Listed)>,
    /// With its links followed, and as it was given.
    target: PathBuf,
    given: PathBuf,
}

/// An entry in [`DRAFTS`].
struct Listed(PathBuf);

impl Drop for Listed {
    fn drop(&mut self) {
        lock(&DRAFTS).retain(|path| *path != self.0);
    }
}

impl Draft {
    /// Makes any missing folders. A symbolic link is followed, and an old file's permissions are kept.
    pub fn create(target: &Path) -> io::Result<Draft> {
        let given = target.to_owned();
        let target = resolved(target)?;
        let old = fs::metadata(&target).ok();
        if let Some(old) = &old {
            if old.is_dir() {
                return Err(io::Error::new(ErrorKind::IsADirectory, "it is a folder"));
            }
            if old.permissions().readonly() {
                return Err(io::Error::new(ErrorKind::PermissionDenied, "it is read-only"));
            }
            if !old.is_file() {
                let file = BufWriter::new(OpenOptions::new().write(true).open(&target)?);
                return Ok(Draft { file, temporary: None, target, given });
            }
        }
        let folder = target.parent().unwrap_or(Path::new("."));
        if !folder.exists() {
            fs::create_dir_all(folder)?;
        }

        let mut listed = lock(&DRAFTS);
        // Opened here and not by `tempfile`, which would make it private to its owner.
        let open = |path: &Path| OpenOptions::new().write(true).create_new(true).open(path);
        let (file, path) =
            tempfile::Builder::new().prefix(".anim-").suffix(".part").make_in(folder, open)?.into_parts();
        listed.push(path.to_path_buf());
        drop(listed);
        let entry = Listed(path.to_path_buf());
        let temporary = Some((path, entry));

        if let Some(old) = old {
            // Some file systems have no permissions to set.
            let _ = file.set_permissions(old.permissions());
        }
        Ok(Draft { file: BufWriter::with_capacity(1 << 16, file), temporary, target, given })
    }

    /// Where the bytes go until the draft is finished, for another program to write to. It is absolute.
    pub fn path(&self) -> &Path {
        self.temporary.as_ref().map_or(&self.target, |(path, _)| path)
    }

    /// Whether it can be read back, unlike a pipe or a device.
    pub fn is_file(&self) -> bool {
        self.temporary.is_some()
    }

    /// A second way into the file, for an encoder that never gives its writer back. [`Draft::sync`] must follow.
    pub fn writer(&self) -> io::Result<File> {
        self.file.get_ref().try_clone()
    }

    /// Waits until the disk has all that was written, by whatever way. It may say only now that it is full.
    pub fn sync(&mut self) -> io::Result<()> {
        self.file.flush()?;
        match self.file.get_ref().sync_data() {
            Err(error) if matches!(error.kind(), ErrorKind::Unsupported | ErrorKind::InvalidInput) => Ok(()),
            outcome => outcome,
        }
    }

    pub fn finish(self) -> io::Result<()> {
        self.finish_as(Extent::Whole).map(drop)
    }

    /// Returns the name that it now has, unless the target is a pipe or a device.
    pub fn finish_as(mut self, extent: Extent) -> io::Result<Option<PathBuf>> {
        // Waiting is slow, so it is done when there is a file to lose.
        if self.is_file() && self.target.exists() {
            self.sync()?;
        }
        close(self.file.into_inner().map_err(io::IntoInnerError::into_error)?)?;
        let Some((mut path, _listed)) = self.temporary else { return Ok(None) };
        let _no_interruption = lock(&DRAFTS);
        if extent == Extent::Whole {
            return path.persist(&self.target).map(|()| Some(self.given)).map_err(|failure| failure.error);
        }
        let mut attempt = 1;
        loop {
            let name = partial_name(&self.given, attempt);
            let (place, shown) = (self.target.with_file_name(&name), self.given.with_file_name(&name));
            match path.persist_noclobber(&place) {
                // A link may have led to another folder.
                Ok(()) => return Ok(Some(if self.given.is_symlink() { place } else { shown })),
                Err(failure) if failure.error.kind() == ErrorKind::AlreadyExists => path = failure.path,
                Err(failure) => return Err(failure.error),
            }
            attempt += 1;
        }
    }
}

/// `film.partial.mp4`, then `film.partial-2.mp4`.
fn partial_name(target: &Path, attempt: u64) -> OsString {
    let mut name = target.file_stem().unwrap_or_default().to_owned();
    name.push(if attempt == 1 { ".partial.".to_owned() } else { format!(".partial-{attempt}.") });
    name.push(target.extension().unwrap_or_default());
    name
}

/// Dropping a file would hide the error, and a network disk may give its first one here.
#[cfg(unix)]
fn close(file: File) -> io::Result<()> {
    // SAFETY: the descriptor has been taken out of the file, so nothing else closes or uses it.
    match unsafe { libc::close(std::os::fd::IntoRawFd::into_raw_fd(file)) } {
        0 => Ok(()),
        _ => Err(io::Error::last_os_error()),
    }
}

#[cfg(not(unix))]
fn close(file: File) -> io::Result<()> {
    drop(file);
    Ok(())
}

impl Write for Draft {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.file.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.file.flush()
    }
}

impl Seek for Draft {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        self.file.seek(to)
    }
}

/// Removes an export that would mislead, if it is there.
pub(crate) fn discard(path: &Path) {
    _ = fs::remove_file(path);
}

#[cfg(test)]
mod tests {
    use super::*;

    fn names_in(folder: &Path) -> Vec<String> {
        let name = |entry: io::Result<fs::DirEntry>| entry.unwrap().file_name().into_string().unwrap();
        fs::read_dir(folder).unwrap().map(name).collect()
    }

    #[test]
    fn an_unfinished_draft_leaves_the_old_file_and_nothing_else() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("film.gif");
        write_whole(&path, b"old").unwrap();
        let mut draft = Draft::create(&path).unwrap();
        draft.write_all(b"half of the new").unwrap();
        draft.flush().unwrap();
        assert_eq!(fs::read(&path).unwrap(), b"old");
        drop(draft);
        assert_eq!(fs::read(&path).unwrap(), b"old");
        assert_eq!(names_in(folder.path()), ["film.gif"]);
    }

    #[test]
    fn missing_folders_are_made_and_a_folder_is_not_replaced() {
        let folder = tempfile::tempdir().unwrap();
        write_whole(&folder.path().join("a/b/c.png"), b"new").unwrap();
        assert_eq!(names_in(&folder.path().join("a/b")), ["c.png"]);
        assert!(write_whole(&folder.path().join("a"), b"new").is_err());
    }

    #[cfg(unix)]
    #[test]
    fn permissions_and_links_are_as_if_written_in_place() {
        use std::os::unix::fs::{PermissionsExt, symlink};
        let folder = tempfile::tempdir().unwrap();
        let [plain, ours, link] = ["plain", "ours", "link"].map(|name| folder.path().join(name));
        let mode = |path: &Path| fs::metadata(path).unwrap().permissions().mode() & 0o777;
        fs::write(&plain, b"").unwrap();
        write_whole(&ours, b"first").unwrap();
        assert_eq!(mode(&ours), mode(&plain));

        fs::set_permissions(&ours, fs::Permissions::from_mode(0o640)).unwrap();
        symlink(&ours, &link).unwrap();
        write_whole(&link, b"second").unwrap();
        assert!(link.is_symlink());
        assert_eq!((fs::read(&ours).unwrap(), mode(&ours)), (b"second".to_vec(), 0o640));
    }
}
