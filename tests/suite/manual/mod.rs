//! The manual is true: its scripts run, its links lead somewhere, and it leaves nothing out.

mod page;
mod stand_ins;

use std::collections::BTreeSet;
use std::path::Path;

use page::Page;

use crate::folder::Folder;

const PROJECT: &str = env!("CARGO_MANIFEST_DIR");

/// The script, and a test that draws it and works out each of its values, which are lazy.
fn with_a_test(script: &str) -> String {
    let names = script.lines().filter_map(|line| Some(line.split_once(" = ")?.0));
    let names = names.filter(|name| name.chars().all(|letter| letter.is_alphanumeric() || letter == '_'));
    let prints: String = names.map(|name| format!("print({name}); ")).collect();
    // Fitting a view would run seconds of every simulation.
    let camera =
        if script.contains("camera(") { "" } else { "camera(position: (0, 2, 9), target: (0, 0, 0))" };
    format!(
        "{script}\n{camera}\n\
         test \"it starts\" {{ expect pixel(0, 0).a >= 0 }}\n\
         test \"it goes on\" (frame: 3) {{ {prints}expect pixel(0, 0).a >= 0 }}\n"
    )
}

#[test]
fn every_script_runs_with_no_warning_and_passes_its_tests() {
    let folder = Folder::with("");
    stand_ins::make(&folder);
    let mut count = 0;
    for page in Page::all() {
        for (line, script) in page.scripts() {
            // The table of built-ins runs the rest of its examples itself, and checks what they claim.
            let reads_a_file =
                ["load(", "table(", "looks_like(", "use \""].iter().any(|call| script.contains(call));
            if page.name() != "reference.md" || reads_a_file {
                folder.write(&format!("{}-line-{line}.anim", page.name()), with_a_test(&script));
                count += 1;
            }
            // A script that opens with its file's name can be used by the others.
            if let Some(name) = script.lines().next().and_then(|line| line.strip_prefix("// "))
                && name.ends_with(".anim")
                && !name.contains(' ')
                && !folder.path(name).exists()
            {
                folder.write(name, &script);
            }
        }
    }
    assert!(count >= 50, "only {count} scripts were found");
    let ended = folder.anim("test . --update --size 16x9 --samples 1");
    let complaints = ended.err.find("error: ").into_iter().chain(ended.err.find("warning: ")).min();
    assert!(
        ended.status == Some(0) && complaints.is_none(),
        "a block with no label is a whole script, or follows `{}`\n{}\n{}",
        page::CONTINUED,
        ended.out,
        &ended.err[complaints.unwrap_or(0)..]
    );
}

#[test]
fn every_link_leads_to_a_file_and_a_heading() {
    let mut broken = Vec::new();
    for page in Page::all() {
        for link in page.links().filter(|link| !link.contains("://")) {
            let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
            let path = if file.is_empty() { page.path.clone() } else { page.path.with_file_name(file) };
            if !path.exists() || !(anchor.is_empty() || Page::read(path).anchors().any(|own| own == anchor)) {
                broken.push(format!("{}: {link}", page.name()));
            }
        }
    }
    assert!(broken.is_empty(), "{broken:#?}");
}

/// The names of the files that a page's links and pictures lead to.
fn files_linked(page: &Page) -> Vec<String> {
    page.links().filter_map(|link| Some(link.rsplit('/').next()?.split('#').next()?.to_owned())).collect()
}

#[track_caller]
fn assert_all_linked(names: BTreeSet<String>, linked: &[String]) {
    let missing: Vec<_> = names.iter().filter(|name| !linked.contains(name)).collect();
    assert!(!names.is_empty() && missing.is_empty(), "no link to {missing:?}");
}

#[test]
fn the_readme_leads_to_every_page() {
    let linked = files_linked(&Page::read(Path::new(PROJECT).join("README.md")));
    assert_all_linked(names_in("docs", ".md"), &linked);
}

#[test]
fn the_gallery_has_every_example() {
    let linked = files_linked(&Page::read(Path::new(PROJECT).join("docs/gallery.md")));
    assert_all_linked(names_in("scripts", ".anim"), &linked);
    assert_all_linked(names_in("scripts/principles", ".anim"), &linked);
}

#[test]
fn the_page_for_those_from_manim_has_every_explainer() {
    let linked = files_linked(&Page::read(Path::new(PROJECT).join("docs/from-manim.md")));
    assert_all_linked(names_in("scripts/explainers", ".anim"), &linked);
}

#[test]
fn every_picture_is_shown() {
    let linked: Vec<String> = Page::all().flat_map(|page| files_linked(&page)).collect();
    for (folder, ending) in [("", ".png"), ("", ".gif"), ("/tutorial", ".gif"), ("/gallery", ".jpg")] {
        assert_all_linked(names_in(&format!("docs/pictures{folder}"), ending), &linked);
    }
}

fn names_in(folder: &str, ending: &str) -> BTreeSet<String> {
    let entries = std::fs::read_dir(Path::new(PROJECT).join(folder)).unwrap();
    let names = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap());
    names.filter(|name| name.ends_with(ending)).collect()
}
