//! Tests that each folder of `src` names only what the table in `docs/architecture.md` allows it.

use std::path::{Path, PathBuf};

/// What only some folders may name, outside their tests.
const RESTRICTED: [(&[&str], &[&str]); 3] = [
    (&["std::fs", " fs::", ".read_dir(", ".metadata(", ".canonicalize("], &["base", "io", "app"]),
    (
        &["std::thread", "thread::spawn", "thread::scope", "ThreadPoolBuilder"],
        &["base", "io", "app", "fuzzing"],
    ),
    (&["parry3d_f64"], &["engines"]),
];

/// The folders in a folder's row, or `None` if it has no row.
fn listed(folder: &str) -> Option<Vec<&'static str>> {
    let row = include_str!("../docs/architecture.md")
        .lines()
        .find(|row| row.starts_with(&format!("| `{folder}` |")))?;
    Some(row.split('|').nth(3)?.split('`').skip(1).step_by(2).collect())
}

/// A folder may name itself, those in its row, and what they may.
fn may_name(folder: &str, other: &str) -> bool {
    folder == other || listed(folder).into_iter().flatten().any(|next| may_name(next, other))
}

fn files_under(path: PathBuf) -> Vec<PathBuf> {
    match std::fs::read_dir(&path) {
        Ok(entries) => entries.flat_map(|entry| files_under(entry.unwrap().path())).collect(),
        Err(_) => vec![path],
    }
}

/// What follows each path from the root of the crate, in code that is `depth` modules below it. That is empty
/// for `crate::{a, b}`, which therefore counts as a fault.
fn named_from_root(code: &str, mut depth: usize) -> Vec<&str> {
    let mut named = Vec::new();
    for line in code.lines().filter(|line| !line.trim_start().starts_with("//")) {
        // Such a module comes last in its file.
        depth += usize::from(line.ends_with("mod tests {"));
        for root in ["crate::".to_owned(), "super::".repeat(depth)] {
            let paths = line.match_indices(&root).map(|(at, _)| &line[at + root.len()..]);
            named.extend(
                paths.filter_map(|path| path.split(|c: char| !c.is_alphanumeric() && c != '_').next()),
            );
        }
    }
    named
}

/// `path` is from `src`, without its ending.
fn faults_in(path: &Path, code: &str) -> Vec<String> {
    let modules: Vec<&str> = path.iter().filter_map(|it| it.to_str()).filter(|it| *it != "mod").collect();
    let folder = modules[0];
    if listed(folder).is_none() {
        return vec![format!("`{folder}` has no row")];
    }
    let named = named_from_root(code, modules.len()).into_iter().filter(|other| !may_name(folder, other));
    let untested =
        code.split("mod tests {").next().filter(|_| !modules.contains(&"tests")).unwrap_or_default();
    let barred =
        RESTRICTED.iter().filter(|(_, folders)| !folders.contains(&folder)).flat_map(|(names, _)| *names);
    let barred = barred.copied().filter(|name| untested.contains(name));
    named.chain(barred).map(|name| format!("{} names `{name}`", path.display())).collect()
}

#[test]
fn each_folder_names_only_what_it_may() {
    let (source, mut faults) = (Path::new(env!("CARGO_MANIFEST_DIR")).join("src"), Vec::new());
    for file in
        files_under(source.clone()).iter().filter(|file| file.extension().is_some_and(|it| it == "rs"))
    {
        let path = file.strip_prefix(&source).unwrap().with_extension("");
        if !["lib", "main", "api", "layers"].map(Path::new).contains(&&*path) {
            faults.extend(faults_in(&path, &std::fs::read_to_string(file).unwrap()));
        }
    }
    assert!(faults.is_empty(), "against the table in docs/architecture.md:\n{}", faults.join("\n"));
}

#[test]
fn every_way_round_the_table_is_seen() {
    let faults = |path: &str, code: &str| faults_in(Path::new(path), code).len();
    assert_eq!(faults("compiler/a", "use crate::base::x;\n// crate::exec\nuse super::y;"), 0);
    assert_eq!(
        faults("compiler/a", "use crate::engines::x;\nsuper::super::exec::y();\nuse crate::{a, b};"),
        3
    );
    assert_eq!(faults("exec/a", "std::fs::read(path); std::thread::scope(work)"), 3);
    assert_eq!(faults("sound/mod", ""), 1);
}
