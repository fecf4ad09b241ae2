//! Finds the skeleton of a motion that is loaded without one.

use std::path::{Path, PathBuf};

use crate::base::Files;
use crate::io::formats::kind::ending;
use crate::io::formats::model::{ReadError, ReadResult, Report};

const MOST_LISTED: usize = 8;

fn skeletons_beside(files: &dyn Files, motion: &Path) -> Vec<PathBuf> {
    let names = files.list(motion.parent().unwrap_or(Path::new(""))).unwrap_or_default();
    // macOS leaves a hidden `._09.asf` beside `09.asf` in archives.
    let shown = names.into_iter().filter(|name| !name.to_string_lossy().starts_with('.'));
    shown.map(|name| motion.with_file_name(name)).filter(|path| ending(path) == "asf").collect()
}

fn name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}

fn stem(path: &Path) -> String {
    path.file_stem().unwrap_or_default().to_string_lossy().to_lowercase()
}

/// Who performs, as CMU (`09_06`) and HDM05 (`HDM_bd_walk`) name their files.
fn performer(path: &Path) -> Option<String> {
    let stem = stem(path);
    let mut parts = stem.split(['_', '-', ' ']);
    match parts.next()? {
        "hdm" => parts.next().map(str::to_owned),
        first => first.parse::<u32>().ok().map(|number| number.to_string()),
    }
}

/// The name of the one skeleton beside a motion that is called like it or like its performer.
pub(crate) fn namesake(files: &dyn Files, motion: &Path) -> Option<String> {
    let (all, own) = (skeletons_beside(files, motion), performer(motion));
    let only = |is_it: &dyn Fn(&Path) -> bool| {
        let found: Vec<&PathBuf> = all.iter().filter(|path| is_it(path)).collect();
        (found.len() == 1).then(|| name(found[0]))
    };
    only(&|path| stem(path) == stem(motion)).or_else(|| only(&|path| own.is_some() && performer(path) == own))
}

pub(super) fn only_skeleton(motion: &Path, report: &mut Report) -> ReadResult<PathBuf> {
    let all = skeletons_beside(report.files, motion);
    let fault = |problem: String, skeleton: &str| {
        let call = format!("load(\"{}\", skeleton: \"{skeleton}\")", name(motion));
        ReadError::new(motion, "", format!("{problem}; name its own in a script, as in `{call}`"))
    };
    if let [only] = &all[..] {
        if performer(only).zip(performer(motion)).is_some_and(|(one, other)| one != other) {
            let problem =
                format!("{}, the only skeleton beside it, is named for another performer", name(only));
            report.warn(fault(problem, "actor.asf"));
        }
        return Ok(only.clone());
    }
    // Taking the others away mends it.
    report.paths.extend(all.iter().cloned());
    let Some(first) = all.first() else {
        return Err(fault("a motion needs a skeleton, and no .asf file is beside it".into(), "actor.asf"));
    };
    let mut names: Vec<String> = all.iter().take(MOST_LISTED).map(|path| name(path)).collect();
    names.extend((all.len() > MOST_LISTED).then(|| "...".to_owned()));
    let problem = format!("{} skeletons are beside it ({})", all.len(), names.join(", "));
    Err(fault(problem, &namesake(report.files, motion).unwrap_or_else(|| name(first))))
}
