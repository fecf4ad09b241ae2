//! `:load` and `:save`. A save never replaces text that the REPL has not seen.

use std::path::{Path, PathBuf};

use super::relocate::relocated;
use super::transcript::{with_params, with_unit};
use crate::app::failure::Failure;
use crate::app::terminal;
use crate::app::terminal::counted;
use crate::base::text_file::UNDECODED;
use crate::base::{Disk, text_file};
use crate::io::export::file::{find_among, write_whole};
use crate::runtime::script::{Options, Script};

/// Each file that was loaded or saved, with the text that it had then. The latest is last.
#[derive(Default)]
pub(super) struct SeenFiles(Vec<(PathBuf, String)>);

fn folder(file: &Path) -> &Path {
    file.parent().unwrap_or(Path::new(""))
}

impl SeenFiles {
    pub fn latest(&self) -> Option<PathBuf> {
        self.0.last().map(|(path, _)| path.clone())
    }

    /// The text of a script, as it must read in the current folder and with no options.
    pub fn load(&mut self, path: &Path, options: &Options) -> Result<String, Failure> {
        let file = crate::library::files::viewer::source_of(&Disk, path)?;
        // Compiled as it is first, so that its errors name it.
        let script = Script::compile(file.clone(), options, &[])?;
        script.parts().warnings.iter().for_each(|warning| terminal::report(warning, &script.parts().sources));
        let in_own_unit = |(name, value): &(String, String)| (name.clone(), with_unit(&script, name, value));
        let params: Vec<_> = options.params.iter().map(in_own_unit).collect();
        let text = relocated(&with_params(&file.text, &params), folder(path), Path::new(""));
        self.0.push((path.to_owned(), file.text));
        Ok(text)
    }

    /// Input that was played in the window goes into a file beside it, whose path is returned.
    pub fn save(
        &mut self,
        path: &Path,
        text: &str,
        script: &Script,
        replaces_any: bool,
    ) -> Result<Option<PathBuf>, Failure> {
        let recording = script.recording();
        let is_played = script.reads_input() && recording != script.parts().given_input;
        let input = is_played.then(|| (path.with_extension("input.txt"), recording.to_string()));
        // The script comes last, so that it is the latest file.
        let mut files = Vec::from_iter(input.clone());
        files.push((path.to_owned(), relocated(text, Path::new(""), folder(path))));
        for (file, text) in &files {
            if find_among([file.clone()], &script.parts().files).is_some() {
                let message = format!("the script reads `{}`, so it cannot be saved there", file.display());
                return Err(Failure::fault(message, "choose another name"));
            }
            if file.is_file() && !replaces_any {
                self.check_replacing(file, text, path)?;
            }
        }
        if text.contains(UNDECODED) {
            terminal::note("what was not UTF-8 in the comments is saved as \u{fffd}");
        }
        for (file, text) in files {
            let text = text.replace(UNDECODED, "\u{fffd}");
            write_whole(&file, text.as_bytes()).map_err(|error| Failure::writing_file(&file, error))?;
            terminal::wrote(&file, &counted(text.lines().count() as u64, "line"));
            self.0.push((file, text));
        }
        Ok(input.map(|(path, _)| path))
    }

    /// Whether `text` may replace what is in `path`, on saving the script as `saved_as`.
    fn check_replacing(&self, path: &Path, text: &str, saved_as: &Path) -> Result<(), Failure> {
        let (name, there) = (path.display(), text_file::read(&Disk, path).ok().map(|file| file.text));
        if there.as_ref().is_some_and(|there| there.contains(UNDECODED)) {
            let message = format!("`{name}` has text that is not UTF-8, which would be lost");
            let hint =
                format!("choose another name, or convert it with `anim fmt --from windows-1252 {name}`");
            return Err(Failure::fault(message, hint));
        }
        let known = self.0.iter().rfind(|(known, _)| find_among([known.clone()], &[path.into()]).is_some());
        if there.is_none_or(|there| there != text && known.is_none_or(|(_, known)| *known != there)) {
            let problem = if known.is_some() { "has been changed from outside" } else { "exists already" };
            let hint = format!("choose another name, or replace it with `:save! {}`", saved_as.display());
            return Err(Failure::fault(format!("`{name}` {problem}"), hint));
        }
        Ok(())
    }
}
