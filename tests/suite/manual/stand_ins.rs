//! Small files with the names that the manual's scripts load.

use std::fmt::Write;
use std::path::Path;

use serde_json::{Value, json};

use super::PROJECT;
use crate::folder::Folder;

pub fn make(folder: &Folder) {
    for (name, original) in [
        ("walk.bvh", "scripts/parts/stroll.bvh"),
        ("run.bvh", "scripts/parts/stroll.bvh"),
        ("actor.bvh", "scripts/parts/stroll.bvh"),
        ("shapes.anim", "scripts/parts/creatures.anim"),
        ("parts/performer.anim", "scripts/parts/performer.anim"),
        ("parts/biped.anim", "scripts/parts/biped.anim"),
        ("parts/biped_body.anim", "scripts/parts/biped_body.anim"),
        ("parts/biped_legs.anim", "scripts/parts/biped_legs.anim"),
        ("parts/biped_look.anim", "scripts/parts/biped_look.anim"),
        ("parts/biped_shove.anim", "scripts/parts/biped_shove.anim"),
        ("walk.amc", "tests/samples/crane.amc"),
        ("actor.asf", "tests/samples/crane.asf"),
        ("planets.csv", "tests/samples/planets.csv"),
        ("level.json", "tests/samples/level.json"),
        ("take.c3d", "tests/samples/take.c3d"),
        ("take.trc", "tests/samples/take.trc"),
        ("walk.trc", "tests/samples/walk.trc"),
        ("robot.glb", "tests/samples/strip.gltf"),
        ("stage.gltf", "tests/samples/stage.gltf"),
        ("Inter.ttf", "tests/fonts/blocks.ttf"),
        ("Inter-Bold.ttf", "tests/fonts/blocks-bold.ttf"),
        ("NotoSansCJK.ttc", "tests/fonts/blocks.ttf"),
        ("NotoColorEmoji.ttf", "tests/fonts/emoji.ttc"),
        ("tile.png", "tests/samples/tile.png"),
        ("harbour.svg", "tests/samples/harbour.svg"),
        ("bricks.png", "tests/images/rgb.png"),
        ("earth.jpg", "tests/images/baseline.jpg"),
        ("film/0001.png", "tests/images/film/0008.png"),
        ("film/0002.png", "tests/images/film/0009.png"),
    ] {
        folder.write(name, std::fs::read(Path::new(PROJECT).join(original)).unwrap());
    }
    folder.write("teapot.obj", "v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n");

    folder.write("a.anim", "take = load(\"actor.bvh\")\nposed = play(take)\nfigure(posed)");
    folder.write("take.csv", markers(folder));
    folder.anim("render a.anim -o hero.glb --frames 0..4").succeeds();
    folder.write("Fox.glb", with_clips(&folder.read("hero.glb"), &["Walk", "Run"]));
}

/// A marker on each joint of the pose in `a.anim`.
fn markers(folder: &Folder) -> String {
    let words = ["joints(posed)", "time", "[posed[name].position for name in joints(posed)]"];
    let printed = folder.command("eval a.anim --frames 0..20 --format json").args(words).output().unwrap();
    let rows = serde_json::Deserializer::from_slice(&printed.stdout).into_iter::<Value>();
    let rows: Vec<Value> = rows.map(|row| row.unwrap()["values"].take()).collect();
    let mut table = String::from("time");
    for name in rows[0][0].as_array().unwrap() {
        write!(table, ",{0}.x,{0}.y,{0}.z", name.as_str().unwrap()).unwrap();
    }
    for row in &rows {
        write!(table, "\n{},{}", row[1], row[2].to_string().replace(['[', ']'], "")).unwrap();
    }
    table
}

/// The same model, with its one animation under each of `names`.
fn with_clips(glb: &[u8], names: &[&str]) -> Vec<u8> {
    let length = u32::from_le_bytes(glb[12..16].try_into().unwrap()) as usize;
    let (document, buffer) = glb[20..].split_at(length);
    let mut document: Value = serde_json::from_slice(document).unwrap();
    let clip = &document["animations"][0];
    let named = |name| json!({"name": name, "channels": clip["channels"], "samplers": clip["samplers"]});
    document["animations"] = names.iter().map(named).collect();
    let mut document = document.to_string().into_bytes();
    document.resize(document.len().next_multiple_of(4), b' ');
    let lengths = [20 + document.len() + buffer.len(), document.len()].map(|n| (n as u32).to_le_bytes());
    [&glb[..8], lengths.as_flattened(), b"JSON", &document, buffer].concat()
}
