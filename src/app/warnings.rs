//! The warnings that a script gives as it runs. Each is shown once, though the player and the REPL compile again and again.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::Mutex;

use super::terminal;
use crate::base::Diagnostic;
use crate::base::threads::lock;
use crate::runtime::script::Script;

/// As they are to be written.
pub(super) fn unseen(script: &Script) -> Vec<String> {
    /// A place is known by its file and its text, since edits move it.
    static SEEN: Mutex<BTreeSet<(String, Option<PathBuf>, String)>> = Mutex::new(BTreeSet::new());
    let sources = &script.parts().sources;
    let is_new = |warning: &Diagnostic| {
        let place = warning.labels[0].span;
        let (file, text) = (sources.file(place.file).path.clone(), sources.text(place).to_owned());
        lock(&SEEN).insert((warning.message.clone(), file, text))
    };
    let written =
        |warning: Diagnostic| warning.render(sources, terminal::message_style()).trim_end().to_owned();
    script.parts().run.warnings.take().into_iter().filter(is_new).map(written).collect()
}
