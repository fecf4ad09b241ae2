//! One film from many processes: `--frames`, `--part` and `--resume`.

use std::process::Stdio;

use crate::folder::{Ended, Folder};

/// Everything that remembers: steering, births and deaths, a spring, a trail, and a view fitted to them all.
const SIMULATED: &str = "
scene(size: (48, 32), fps: 12, frames: 10, substeps: 2, shadows: false)
actor bird(count: 150, position: 3 * random_direction()) { rules { flock(bird, radius: 2); wander() }; cube(0.3) }
actor spark(rate: 40, life: random(0.2s, 0.5s), position: bird[0].position, velocity: 3 * random_direction()) {
  rules { accelerate(gravity) }
  sprite(0.3)
}
node lagging(position: spring(bird[1].position)) { cube() }
trail(lagging)
";

const PLAIN: &str = "
param tint = red
scene(size: (16, 16), frames: 8, shadows: false)
camera(position: (0, 0, 3), target: (0, 0, 0))
print(frame)
color(tint); rotate_z(frame / 10); cube()
";

fn files(folder: &Folder, name: &str) -> Vec<(String, Vec<u8>)> {
    let read = |file: String| (file.clone(), folder.read(&format!("{name}/{file}")));
    folder.list(name).into_iter().map(read).collect()
}

/// Each of `pieces` is the options of one process, and they all run at once.
fn pieces_match_one_run(script: &str, options: &str, pieces: &[&str]) {
    let folder = Folder::with(script);
    folder.anim(&format!("render a.anim -o whole/%02d.png {options}")).succeeds();
    let start = |piece| {
        let mut command = folder.command(&format!("render a.anim -o pieces/%02d.png {options} {piece}"));
        command.stderr(Stdio::piped()).spawn().unwrap()
    };
    for process in pieces.iter().map(start).collect::<Vec<_>>() {
        Ended::from(process.wait_with_output().unwrap()).succeeds();
    }
    let whole = files(&folder, "whole");
    assert!(whole.windows(2).all(|pair| pair[0].1 != pair[1].1), "the film should move on every frame");
    assert!(whole == files(&folder, "pieces"));
}

#[test]
fn ranges_of_a_simulation_are_byte_for_byte_those_of_one_run() {
    let ranges =
        ["--frames 7.. --threads 1", "--frames 3..7 --limit checkpoints=1K", "--frames ..3 --threads 3"];
    pieces_match_one_run(SIMULATED, "", &ranges);
}

#[test]
fn so_are_parts_with_motion_blur() {
    pieces_match_one_run(
        SIMULATED,
        "--frames 2..7 --motion-blur 2 --transparent",
        &["--part 1/2", "--part 2/2"],
    );
}

/// The frames that [`PLAIN`] drew.
fn drawn(ended: Ended) -> Vec<i64> {
    ended.succeeds().err.lines().filter_map(|line| line.parse().ok()).collect()
}

#[test]
fn parts_share_out_every_frame_once() {
    let folder = Folder::with(PLAIN);
    let parts = |frames: &str, count| -> Vec<_> {
        let words = |part| format!("render a.anim -o %d.png --frames {frames} --part {part}/{count}");
        (1..=count).map(|part| drawn(folder.anim(&words(part)))).collect()
    };
    assert_eq!(parts("-2..", 3), [&[-2, -1, 0][..], &[1, 2, 3], &[4, 5, 6, 7]]);
    assert_eq!(parts("4..6", 3), [&[][..], &[4], &[5]]);
    folder.anim("render a.anim -o %d.png --part 0/4").exits(2, "from 1/4 to 4/4");
    folder.anim("render a.anim -o a.gif --part 1/4").exits(2, "%04d.png");
    folder.anim("render a.anim -o a.glb --resume").exits(2, "%04d.png");
}

#[test]
fn resuming_draws_what_is_missing_or_cut_short_and_one_frame_more() {
    let folder = Folder::with(PLAIN);
    let resume = || drawn(folder.anim("render a.anim -o f/%d.png --resume"));
    assert_eq!(resume(), [0, 1, 2, 3, 4, 5, 6, 7]);
    let whole = files(&folder, "f");
    assert_eq!(resume(), [7]);

    std::fs::remove_file(folder.path("f/3.png")).unwrap();
    folder.write("f/4.png", "");
    folder.write("f/7.png", &whole[7].1[..60]);
    assert_eq!(resume(), [2, 3, 4, 7]);
    std::fs::remove_file(folder.path("f/0.png")).unwrap();
    assert_eq!(resume(), [1, 0]);
    let mut holed = whole[5].1.clone();
    holed[whole[5].1.len() - 40..][..16].fill(0);
    folder.write("f/5.png", holed);
    assert_eq!(resume(), [4, 5]);
    assert!(files(&folder, "f") == whole);
}

/// Reads a file of every kind, none of which shows after frame 0.
fn reading_files() -> Folder {
    let folder = Folder::with_samples();
    folder.write("a.anim", PLAIN);
    folder.anim("render a.anim -o skin/%d.png --frames 0..3").succeeds();
    folder.write("lib.anim", "width = 1");
    let first = "texture(load(\"skin/%d.png\")); cube(width); mesh(load(\"tiles.obj\"))";
    folder.write("a.anim", format!("use \"lib.anim\"\nparam unused = 0\n{PLAIN}if frame == 0 {{ {first} }}"));
    folder
}

#[test]
fn resuming_another_film_is_refused_though_the_change_shows_on_no_frame_nearby() {
    let folder = reading_files();
    let words = "render a.anim -o f/%d.png --input keys.input";
    folder.anim(&format!("{words} --frames 0..3")).succeeds();
    let old = files(&folder, "f");
    let is_refused = |options: &str| {
        for piece in ["", "--part 2/2", "--frames 5..6"] {
            folder.anim(&format!("{words} --resume {piece} {options}")).exits(1, "cannot resume");
        }
    };
    ["--set unused=1", "--size 8x8", "--samples 1", "--motion-blur 2", "--transparent"]
        .into_iter()
        .for_each(is_refused);
    for name in ["a.anim", "lib.anim", "skin/2.png", "tiles.obj", "tiles.mtl"] {
        let before = folder.read(name);
        folder.write(name, [&before[..], b"\n"].concat());
        is_refused("");
        folder.write(name, before);
    }
    std::fs::rename(folder.path("skin/2.png"), folder.path("skin/3.png")).unwrap();
    is_refused("");
    std::fs::rename(folder.path("skin/3.png"), folder.path("skin/2.png")).unwrap();
    folder.anim("render a.anim -o f/%d.png --resume").exits(1, "cannot resume");
    assert!(files(&folder, "f") == old);

    // Where the script is, and how it is named, is no part of the film.
    let mut elsewhere = folder.command("render -o ../f/%d.png --input ../keys.input --resume --threads 1");
    assert_eq!(
        drawn(Ended::from(elsewhere.arg(folder.path("a.anim")).current_dir(folder.path("skin")))),
        [2, 3, 4, 5, 6, 7]
    );
    assert_eq!(drawn(folder.anim("render f/../a.anim -o f/%d.png --input keys.input --resume")), [7]);
}

#[test]
fn frames_that_do_not_say_what_made_them_are_not_kept() {
    let folder = Folder::with(PLAIN);
    folder.anim("render a.anim -o f/0.png").succeeds();
    folder.anim("render a.anim -o f/%d.png --resume").exits(1, "cannot resume");
}

#[test]
fn an_interrupted_run_over_an_older_film_resumes_to_the_new_one() {
    let folder = Folder::with(PLAIN);
    folder.anim("render a.anim -o new/%d.png --set tint=blue").succeeds();
    folder.anim("render a.anim -o f/%d.png").succeeds();
    let words = "render a.anim -o f/%d.png --set tint=blue";
    folder.anim(&format!("{words} --frames 0..2")).succeeds();
    folder.anim(&format!("{words} --resume --frames 0..5")).exits(1, "`f/5.png`");
    assert_eq!(drawn(folder.anim(&format!("{words} --resume --part 2/2"))), [4, 5, 6, 7]);
    assert_eq!(drawn(folder.anim(&format!("{words} --resume --part 1/2"))), [1, 2, 3]);
    assert!(files(&folder, "f") == files(&folder, "new"));
}

#[test]
fn workers_that_start_together_with_different_films_do_not_both_succeed() {
    let folder = Folder::with(SIMULATED);
    let start = |options: &str| {
        folder
            .command(&format!("render a.anim -o f/%d.png --resume {options}"))
            .stderr(Stdio::null())
            .spawn()
            .unwrap()
    };
    let workers = [start("--part 1/2"), start("--part 2/2 --samples 1")];
    assert!(workers.map(|mut worker| worker.wait().unwrap().code()).contains(&Some(1)));
}

#[test]
fn the_ending_of_a_film_that_was_longer_is_pointed_out() {
    let folder = Folder::with(PLAIN);
    folder.anim("render a.anim -o f/%d.png").succeeds();
    folder.write("a.anim", PLAIN.replace("frames: 8", "frames: 6"));
    folder.anim("render a.anim -o f/%d.png").exits(0, "2 frames of another film, from `f/6.png` on");
}

#[test]
fn a_simulation_that_is_killed_resumes_to_the_same_bytes() {
    let folder = Folder::with(SIMULATED);
    let mut killed = folder.command("render a.anim -o f/%d.png --frames 0..100000").spawn().unwrap();
    while !folder.path("f/2.png").exists() {
        assert_eq!(killed.try_wait().unwrap(), None);
        std::thread::sleep(std::time::Duration::from_millis(2));
    }
    killed.kill().unwrap();
    killed.wait().unwrap();
    // Such a kill gives no chance to remove the hidden draft of the frame in hand.
    let frames = |name| files(&folder, name).into_iter().filter(|(file, _)| !file.starts_with('.'));
    let end = frames("f").count() + 3;
    folder.anim(&format!("render a.anim -o f/%d.png --frames 0..{end} --resume")).succeeds();
    folder.anim(&format!("render a.anim -o whole/%d.png --frames 0..{end}")).succeeds();
    assert!(frames("f").eq(frames("whole")));
}

#[test]
fn a_frame_under_the_wrong_number_is_drawn_again() {
    let folder = Folder::with("scene(frames: 4, size: (16, 16)); rotate_y(frame); cube()");
    folder.anim("render a.anim -o o/%d.png").succeeds();
    let right = folder.read("o/1.png");
    folder.write("o/1.png", folder.read("o/3.png"));
    folder.anim("render a.anim -o o/%d.png --resume").succeeds();
    assert!(folder.read("o/1.png") == right);
}

#[test]
fn a_failure_says_that_the_folder_holds_two_versions() {
    let folder = Folder::with("scene(frames: 6, size: (16, 16)); cube()");
    folder.anim("render a.anim -o o/%d.png").succeeds();
    folder.write("a.anim", "scene(frames: 6, size: (16, 16)); sphere([1][floor(frame / 4)])");
    folder
        .anim("render a.anim -o o/%d.png")
        .exits(1, "kept in `o/%d.png`")
        .exits(1, "2 frames of another film");
}
