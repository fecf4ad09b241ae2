//! Hears when a script's files are saved. It watches their folders, because editors save by renaming, and a
//! file that is named may not exist yet.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::{Duration, SystemTime};

use notify::event::{AccessKind, AccessMode, CreateKind, ModifyKind, RenameMode};
use notify::{Event, EventKind, RecommendedWatcher, RecursiveMode, Watcher};

use super::lock;
use crate::io::formats::image_sequence::Pattern;

/// The wait after a file is closed or moved into place: others may be saved with it.
const AFTER_A_SAVE: Duration = Duration::from_millis(8);
/// The wait after any other change. Linux says when the writer is done, so there it can afford to be long.
const AMID_A_SAVE: Duration = Duration::from_millis(if cfg!(target_os = "linux") { 400 } else { 40 });

pub(super) struct Watch {
    watcher: RecommendedWatcher,
    folders: BTreeSet<PathBuf>,
    files: Arc<Mutex<BTreeSet<PathBuf>>>,
}

impl Watch {
    /// `changed` is told how long things must then stay quiet for the files to be taken as whole.
    pub fn new(changed: impl Fn(Duration) + Send + 'static) -> notify::Result<Watch> {
        let files = Arc::<Mutex<BTreeSet<PathBuf>>>::default();
        let wanted = files.clone();
        let watcher = notify::recommended_watcher(move |event: notify::Result<Event>| {
            let Ok(event) = event else { return };
            let Some(quiet) = quiet_after(event.kind) else { return };
            let leads_to_one = |path: &PathBuf| {
                lock(&wanted).iter().any(|file| file.starts_with(path) || is_in_sequence(path, file))
            };
            if event.need_rescan() || event.paths.iter().any(leads_to_one) {
                changed(quiet);
            }
        })?;
        Ok(Watch { watcher, folders: BTreeSet::new(), files })
    }

    /// Watches these files and no others. Says whether one that was not watched before changed after `since`.
    pub fn follow(&mut self, files: &[PathBuf], since: SystemTime) -> notify::Result<bool> {
        // A link may be replaced, or written through.
        let places = files.iter().flat_map(|file| [Some(file.clone()), file.canonicalize().ok()]).flatten();
        let (folders, files): (BTreeSet<_>, BTreeSet<_>) = places.filter_map(|file| locate(&file)).unzip();
        let known = std::mem::replace(&mut *lock(&self.files), files.clone());
        // A folder further up may be replaced too. Elsewhere, a watch on one takes in all that is below it.
        let above =
            folders.iter().filter(|_| cfg!(target_os = "linux")).flat_map(|it| it.ancestors().skip(1));
        above.for_each(|folder| _ = self.watcher.watch(folder, RecursiveMode::NonRecursive));
        for folder in std::mem::replace(&mut self.folders, folders).difference(&self.folders) {
            if self.folders.iter().any(|other| other.starts_with(folder)) {
                continue;
            }
            // This fails only if the folder is gone, and its watch with it.
            _ = self.watcher.unwatch(folder);
        }
        // Those already watched too, since another folder may have taken the name.
        let watch = |folder: &PathBuf| self.watcher.watch(folder, RecursiveMode::NonRecursive);
        // One that fails does not keep the rest from being watched.
        self.folders.iter().map(watch).fold(Ok(()), Result::and)?;
        let modified = |file: &PathBuf| file.metadata().and_then(|facts| facts.modified()).ok();
        let meanwhile = since..SystemTime::now();
        Ok(files.difference(&known).filter_map(modified).any(|time| meanwhile.contains(&time)))
    }
}

fn is_in_sequence(path: &Path, sequence: &Path) -> bool {
    let number = || Pattern::of(sequence)?.number::<u64>(path.file_name()?.to_str()?);
    path.parent() == sequence.parent() && number().is_some()
}

/// The nearest folder above a file that exists, and the file's path as events there will spell it.
fn locate(file: &Path) -> Option<(PathBuf, PathBuf)> {
    let file = std::path::absolute(file).ok()?;
    file.ancestors().skip(1).find_map(|above| {
        let folder = above.canonicalize().ok()?;
        Some((folder.clone(), folder.join(file.strip_prefix(above).ok()?)))
    })
}

fn quiet_after(kind: EventKind) -> Option<Duration> {
    match kind {
        EventKind::Access(AccessKind::Close(AccessMode::Write))
        | EventKind::Modify(ModifyKind::Name(RenameMode::To))
        | EventKind::Create(CreateKind::Folder) => Some(AFTER_A_SAVE),
        // A rename is also reported as its two halves, and reading a file may change its times.
        EventKind::Access(_)
        | EventKind::Modify(ModifyKind::Name(RenameMode::Both) | ModifyKind::Metadata(_)) => None,
        _ => Some(AMID_A_SAVE),
    }
}
