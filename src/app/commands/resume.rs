//! Keeps the frames of two versions of a film from being taken for one sequence.

use std::fs::File;
use std::io::{self, Read};
use std::ops::Range;
use std::path::{Path, absolute};

use xxhash_rust::xxh3::{Xxh3, xxh3_128};

use crate::app::args::RenderOptions;
use crate::app::failure::Failure;
use crate::app::terminal;
use crate::app::terminal::counted;
use crate::base::{Diagnostic, Disk, Sources};
use crate::io::export::{Numbering, Stamp, Survey};
use crate::io::formats::image;
use crate::runtime::script::Script;
use crate::scene::Picture;

/// The same on every worker that draws the same film, wherever it finds the script and whichever frames it draws.
pub(super) fn stamp(script: &Script, options: &RenderOptions) -> Stamp {
    let (parts, settings) = (script.parts(), script.settings());
    let mut params = parts.options.params.clone();
    params.sort_by(|a, b| a.0.cmp(&b.0));
    let (blur, input) = (options.motion_blur.unwrap_or(1), script.recording().to_string());
    let chosen = (params, settings.size, settings.samples, options.transparent, blur, input);
    let mut hashes = vec![xxh3_128(format!("{} {chosen:?}", env!("CARGO_PKG_VERSION")).as_bytes())];

    // The text as it was compiled, which an editor may have replaced by now.
    let main = parts.sources.iter().next().and_then(|main| main.path.as_deref());
    let scripts = parts.sources.iter().enumerate().filter(|(at, file)| *at == 0 || file.path.is_some());
    hashes.extend(scripts.map(|(_, file)| xxh3_128(file.text.as_bytes())));

    let whole = |path: &Path| absolute(path).unwrap_or_else(|_| path.to_owned());
    let folder = main.map(|main| whole(main).with_file_name("")).unwrap_or_default();
    let read = parts.files.iter().filter(|path| parts.options.input.as_ref() != Some(path));
    let named = read.map(|path| {
        // A model's file may stand for the script, so that is read too, but its name does not count.
        let full = if Some(path.as_path()) == main { folder.clone() } else { whole(path) };
        let name = full.strip_prefix(&folder).unwrap_or(&full).to_string_lossy().replace('\\', "/");
        xxh3_128(format!("{name} {:?}", contents(path).ok()).as_bytes())
    });
    let mut named: Vec<u128> = named.collect();
    named.sort_unstable();
    named.dedup();
    Stamp(xxh3_128(&hashes.into_iter().chain(named).flat_map(u128::to_le_bytes).collect::<Vec<u8>>()))
}

fn contents(path: &Path) -> io::Result<u128> {
    // A script may come from a pipe, which cannot be read twice.
    if !path.is_file() {
        return Err(io::ErrorKind::NotFound.into());
    }
    let (mut file, mut hash, mut buffer) = (File::open(path)?, Xxh3::new(), vec![0; 1 << 16]);
    loop {
        match file.read(&mut buffer)? {
            0 => return Ok(hash.digest128()),
            length => hash.update(&buffer[..length]),
        }
    }
}

/// One worker's share of a sequence.
pub(super) struct Share<'a> {
    pub sequence: &'a Numbering,
    pub stamp: Stamp,
    pub frames: Range<i64>,
    /// What all the parts write between them.
    pub all_parts: Range<i64>,
}

/// What `--resume` found.
pub(super) struct Resumed {
    pub gaps: Vec<Range<i64>>,
    /// The frames of an older film that this one is replacing, in order.
    replaced: Vec<(i64, Option<Stamp>)>,
}

const DIFFERENCE: &str =
    "another version of the script or its files, other options, or another version of anim";

impl Share<'_> {
    /// Fails if the folder holds another film, unless an interrupted run was already replacing all of that.
    pub fn resume(&self, draw: impl FnOnce(i64) -> Result<Picture, Failure>) -> Result<Resumed, Failure> {
        let survey = Survey::of(self.sequence, self.stamp, |_| true);
        let left_over = survey.foreign.iter().find(|(frame, _)| !self.all_parts.contains(frame));
        if let Some((frame, _)) = survey.foreign.first().filter(|_| survey.own.is_empty()).or(left_over) {
            let hint = match left_over {
                Some(_) => "delete the old frames, or write to an empty folder",
                None => "to replace the old frames, leave out `--resume`; or write to an empty folder",
            };
            return Err(self.refusal(*frame, DIFFERENCE, hint));
        }
        let gaps = survey.gaps(self.sequence, self.frames.clone());

        // Two builds of anim may share a version number. A simulation passes the frame next to a gap anyway.
        let beside = gaps.first().map_or([self.frames.end - 1; 2], |gap| [gap.start - 1, gap.end]);
        if let Some(frame) = beside.into_iter().find(|frame| self.frames.contains(frame))
            && image::load(&Disk, &self.sequence.file(frame)).ok() != Some(draw(frame)?)
        {
            let hint = "to replace the old frames, leave out `--resume`";
            return Err(self.refusal(frame, "another build of anim", hint));
        }
        let old = survey.foreign.iter().filter(|(frame, _)| self.frames.contains(frame)).count();
        if old > 0 {
            terminal::note(&format!("replacing {} of an older version", counted(old as u64, "frame")));
        }
        Ok(Resumed { gaps, replaced: survey.foreign })
    }

    /// Fails if a worker with another film has written to the folder meanwhile.
    pub fn check_other_workers(&self, resumed: &Resumed) -> Result<(), Failure> {
        let is_awaiting_its_part = |found: &&(i64, Option<Stamp>)| {
            let known = resumed.replaced.binary_search_by_key(&found.0, |(frame, _)| *frame);
            !self.frames.contains(&found.0) && known.is_ok_and(|at| resumed.replaced[at] == **found)
        };
        let survey = Survey::of(self.sequence, self.stamp, |_| true);
        let Some((frame, _)) = survey.foreign.iter().find(|found| !is_awaiting_its_part(found)) else {
            return Ok(());
        };
        let file = self.sequence.file(*frame);
        let message = format!("another worker wrote `{}` from {DIFFERENCE}", file.display());
        Err(Failure::fault(message, "give every worker the same, and run them again with `--resume`"))
    }

    /// When a film has become shorter, whatever joins its frames would take in the old ending.
    pub fn warn_of_leftovers(&self) {
        let survey = Survey::of(self.sequence, self.stamp, |frame| !self.all_parts.contains(&frame));
        self.warn_of_another_film(&survey, "delete what is left over before you join the frames");
    }

    /// Says what the folder holds after a frame has failed.
    pub fn account_for_failure(&self) {
        let survey = Survey::of(self.sequence, self.stamp, |frame| self.frames.contains(&frame));
        if !survey.own.is_empty() {
            terminal::note(&format!("the frames before it are kept in `{}`", self.sequence.path().display()));
            self.warn_of_another_film(&survey, "do not join them before a render has gone through");
        }
    }

    fn warn_of_another_film(&self, survey: &Survey, hint: &str) {
        let Some((first, _)) = survey.foreign.first() else { return };
        let (frames, file) = (counted(survey.foreign.len() as u64, "frame"), self.sequence.file(*first));
        let message =
            format!("the folder still holds {frames} of another film, from `{}` on", file.display());
        terminal::report(&Diagnostic::warning(message).hint(hint), &Sources::default());
    }

    fn refusal(&self, frame: i64, maker: &str, hint: &str) -> Failure {
        let file = self.sequence.file(frame);
        Failure::fault(format!("cannot resume: `{}` was made with {maker}", file.display()), hint)
    }
}
