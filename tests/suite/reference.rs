//! What must not change by accident: a small picture of each example, and the state of each simulated kind.
//!
//! After a change that is meant, run this with `UPDATE_REFERENCE=1 INSTA_UPDATE=always` and look at what differs.

use std::path::{Path, PathBuf};

use crate::folder::{Ended, Folder};

fn scripts_in(folder: &str) -> Vec<PathBuf> {
    let entries = Path::new(env!("CARGO_MANIFEST_DIR")).join(folder).read_dir().unwrap();
    let paths = entries.map(|entry| entry.unwrap().path());
    paths.filter(|path| path.extension().is_some_and(|ending| ending == "anim")).collect()
}

#[test]
fn each_example_draws_its_picture() {
    let (folder, mut changed) = (Folder::with(""), Vec::new());
    for script in ["scripts", "scripts/principles", "scripts/explainers"].map(scripts_in).concat() {
        Ended::from(folder.command("render --frame 45 --size 128x72 -o new.png").arg(&script)).succeeds();
        let name = script.with_extension("png").file_name().unwrap().to_owned();
        let reference = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/reference/pictures").join(name);
        if std::env::var_os("UPDATE_REFERENCE").is_some() {
            std::fs::copy(folder.path("new.png"), &reference).unwrap();
        }
        if !reference.exists() || folder.png(reference.to_str().unwrap()) != folder.png("new.png") {
            changed.push(reference);
        }
    }
    assert!(changed.is_empty(), "{changed:#?}");
}

#[test]
fn each_simulated_kind_reaches_its_state() {
    let hash_of = |script: &PathBuf| {
        let ended = Ended::from(
            Folder::with("").command("eval --format json --frames 0..50").arg(script).arg("seen"),
        );
        let hash = xxhash_rust::xxh3::xxh3_64(ended.succeeds().out.as_bytes());
        format!("{} {hash:016x}", script.file_stem().unwrap().display())
    };
    let mut hashes: Vec<String> = scripts_in("tests/reference/states").iter().map(hash_of).collect();
    hashes.sort();
    insta::with_settings!({ snapshot_path => "../reference/states", prepend_module_to_snapshot => false }, {
        insta::assert_snapshot!("hashes", hashes.join("\n"));
    });
}
