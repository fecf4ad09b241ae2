//! Tests that the dependencies between the top-level modules run one way.

use std::path::{Path, PathBuf};

/// As the tables of the architecture page list them. A module may name only those before it.
fn modules_in_order() -> impl Iterator<Item = &'static str> {
    let mut sections = include_str!("../docs/architecture.md").split("\n## ");
    let rows = sections.find(|section| section.starts_with("Modules")).unwrap().lines();
    rows.filter_map(|row| row.strip_prefix("| `")?.split('`').next())
}

fn rank(module: &str) -> Option<usize> {
    modules_in_order().position(|known| known == module)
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

#[test]
fn each_module_names_only_those_before_it() {
    let (source, mut faults) = (Path::new(env!("CARGO_MANIFEST_DIR")).join("src"), Vec::new());
    for file in
        files_under(source.clone()).iter().filter(|file| file.extension().is_some_and(|it| it == "rs"))
    {
        let path = file.strip_prefix(&source).unwrap().with_extension("");
        let modules: Vec<&str> = path.iter().filter_map(|it| it.to_str()).filter(|it| *it != "mod").collect();
        if ["lib", "main", "layers"].contains(&modules[0]) {
            continue;
        }
        let own =
            rank(modules[0]).unwrap_or_else(|| panic!("give `{}` a row in docs/architecture.md", modules[0]));
        let code = std::fs::read_to_string(file).unwrap();
        let against =
            named_from_root(&code, modules.len()).into_iter().filter(|it| rank(it).is_none_or(|it| it > own));
        faults.extend(against.map(|other| format!("{} names `crate::{other}`", file.display())));
    }
    assert!(faults.is_empty(), "against the order in docs/architecture.md:\n{}", faults.join("\n"));
}

#[test]
fn every_way_to_the_root_is_seen() {
    let code =
        "use crate::app::x;\n// crate::no\nlet y = crate::runtime::world::z(super::own);\nuse crate::{a, b};";
    assert_eq!(named_from_root(code, 2), ["app", "world", ""]);
}
