//! `anim render`: every format, and what happens to files when an export goes wrong.

use std::process::{Command, Stdio};

use crate::folder::{Ended, Folder};

/// A flat orange square, 24 pixels wide, that crosses a blue picture at one pixel a frame. Its left edge is at
/// x = frame.
const SLIDE: &str = "
param rate = 60
scene(size: (96, 48), fps: rate, frames: 45, background: #204080)
camera(position: (48, 0, 100), target: (48, 0, 0), height: 48)
material(unlit: true)
color(#ff8000)
translate(12 + frame, 0, 0)
cube(24)
";
const ORANGE: [u8; 4] = [255, 128, 0, 255];
const BLUE: [u8; 4] = [32, 64, 128, 255];

fn gif_delays(bytes: &[u8]) -> Vec<u16> {
    gif::Decoder::new(bytes).unwrap().into_iter().map(|frame| frame.unwrap().delay).collect()
}

#[test]
fn a_sequence_is_numbered_by_frame_and_matches_single_frames() {
    let folder = Folder::with(SLIDE);
    folder.anim("render a.anim -o new/%04d.png --frames 9..12 --threads 1").succeeds();
    assert_eq!(folder.list("new"), ["0009.png", "0010.png", "0011.png"]);
    folder.anim("render a.anim -o ten.png --frame 10").succeeds();
    let ten = folder.png("ten.png");
    assert!(ten == folder.png("new/0010.png"));
    assert_eq!([9, 10, 33, 34].map(|x| ten.at(x, 24)), [BLUE, ORANGE, ORANGE, BLUE]);
}

/// Frame 6 fails, and is evaluated while frame 5 is drawn.
#[test]
fn working_ahead_changes_no_picture_and_reports_no_early_error() {
    let folder = Folder::with(&format!(
        "{SLIDE}actor a(velocity: (0, 99, 0)) {{ cube(9 + [1, 2, 3, 4, 5, 6][frame]) }}"
    ));
    for threads in [1, 2] {
        folder
            .anim(&format!("render a.anim -o {threads}/%d.png --frames 0..6 --threads {threads}"))
            .succeeds();
    }
    assert!(
        (0..6).all(|frame| folder.read(&format!("1/{frame}.png")) == folder.read(&format!("2/{frame}.png")))
    );
    folder.anim("render a.anim -o 2/%d.png --threads 2").exits(1, "frame 6");
}

#[test]
fn a_film_with_no_length_lasts_five_seconds_or_shows_its_last_key() {
    for (last_key, frames) in [(20, 50), (80, 81)] {
        let script = format!("scene(size: (8, 8), fps: 10)\ncube(keyframes {{ 0: 1, {last_key}: 2 }})");
        let folder = Folder::with(&script);
        folder.anim("render a.anim -o a.gif").succeeds();
        assert_eq!(gif_delays(&folder.read("a.gif")), vec![10; frames]);
    }
}

#[test]
fn a_loop_does_not_repeat_its_first_frame() {
    let folder =
        Folder::with("scene(size: (8, 8), fps: 10)\ncube(keyframes(repeat: loop) { 0: 1, 40: 2, 80: 1 })");
    folder.anim("render a.anim -o a.gif").succeeds();
    assert_eq!(gif_delays(&folder.read("a.gif")), vec![10; 80]);
}

#[test]
fn a_gif_keeps_its_duration_and_says_when_it_drops_frames() {
    let folder = Folder::with(SLIDE);
    let slow = folder.anim("render a.anim -o a.gif --set rate=30").succeeds();
    let delays = gif_delays(&folder.read("a.gif"));
    assert_eq!((delays.len(), delays.iter().sum::<u16>()), (45, 150));
    assert!(!slow.err.contains("drop"), "{slow:?}");

    folder.anim("render a.anim -o a.gif").exits(0, "dropped");
    let delays = gif_delays(&folder.read("a.gif"));
    assert_eq!((delays.iter().min(), delays.iter().sum::<u16>()), (Some(&2), 75));
}

#[test]
fn y4m_goes_to_standard_output_with_an_odd_size_padded() {
    let folder = Folder::with(SLIDE);
    let output = folder.command("render a.anim -o - --size 33x17 --frames 0..3").output().unwrap();
    let header = output.stdout.split_inclusive(|&byte| byte == b'\n').next().unwrap();
    assert!(header.starts_with(b"YUV4MPEG2 W34 H18 F60:1 "));
    assert_eq!(output.stdout.len(), header.len() + 3 * ("FRAME\n".len() + 34 * 18 * 3 / 2));
    Ended::from(output).exits(0, "34x18");
}

#[test]
fn the_background_can_be_clear_where_the_format_allows() {
    let folder = Folder::with(SLIDE);
    folder.anim("render a.anim -o a.png --transparent --frame 0.5").succeeds();
    let picture = folder.png("a.png");
    assert_eq!((picture.at(12, 24), picture.at(60, 24)[3]), (ORANGE, 0));
    assert!(matches!(picture.at(24, 24), [254..=255, 127..=129, 0, 120..=135]), "{:?}", picture.at(24, 24));
    folder.anim("render a.anim -o a.mp4 --transparent").exits(2, ".webm");
}

#[test]
fn motion_blur_smears_over_half_a_frame_in_linear_light() {
    let script = SLIDE
        .replace("12 + frame", "12 + 32 * frame")
        .replace("#204080", "black")
        .replace("#ff8000", "white");
    let folder = Folder::with(&script);
    folder.anim("render a.anim -o a.png --motion-blur 16").succeeds();
    let picture = folder.png("a.png");
    // The square stands at 0, 1, ... 15. Half of those cover pixel 7, and half of white's light is 188.
    assert_eq!([15, 23, 39].map(|x| picture.at(x, 24)[0]), [255, 255, 0]);
    assert!(picture.at(7, 24)[0].abs_diff(188) <= 1, "{:?}", picture.at(7, 24));
}

#[test]
fn motion_blur_never_blends_across_a_cut() {
    let stage = "scene(size: (40, 20), fps: 10, background: black); camera((0, 0, 5), height: 2); material(unlit: true)";
    for cut in [
        "shot(0s, 0.32s) { color(red); rect(9) }; shot(0.32s, 1s) { color(blue); rect(9) }",
        "translate(x: if frame > 3 { 1 } else { -1 }); rect()",
        "translate(x: keyframes(curve: step) { 0: -1, 3.4: 1 }); rect()",
        "text(\"{frame}\"); overlay { text(\"{7 * time}\", 0.5) }",
        "if frame <= 3 { text(\"a\") }; label(\"{frame}\", (1, 0), size: 0.5)",
        "if frame < 3.2 { label(\"Y\", (-1.5, 0), size: 0.2) } else { color(red); label(\"N\", (1.5, 0), size: 0.2) }",
        "rect(); if time > 0.31 { camera((1, 0, 5), (1, 0, 0), height: 2) }",
    ] {
        let folder = Folder::with(&format!("{stage}\n{cut}"));
        folder.anim("render a.anim -o sharp.png --frame 3").succeeds();
        for pictures in [8, 33] {
            folder.anim(&format!("render a.anim -o a.png --frame 3 --motion-blur {pictures}")).succeeds();
            assert!(folder.png("a.png") == folder.png("sharp.png"), "{cut}");
        }
    }
    // What starts to move fast in the last quarter of the exposure is no cut.
    let folder = Folder::with(&format!("{stage}\ntranslate(x: 16 * max(0, frame - 3.375)); rect()"));
    folder.anim("render a.anim -o a.png --frame 3 --motion-blur").succeeds();
    assert!(folder.png("a.png").at(30, 10)[2] > 50);
}

/// [`SLIDE`] with a pose, and an error on frame 45.
fn failing_late() -> Folder {
    let more =
        "skeleton s { joint a }\np = moved(s, ([time][floor(frame / 45)], 0, 0))\ntranslate(p.a.position)";
    Folder::with(&format!("{}{more}\ncube(0)", SLIDE.replace("frames: 45", "frames: 60")))
}

#[test]
fn the_frames_before_a_failure_are_kept_under_a_new_name() {
    let video = if cfg!(feature = "h264") { "mp4" } else { "y4m" };
    for ending in ["gif", "apng", "y4m", video, "glb", "bvh --pose p"] {
        let (folder, words) = (failing_late(), format!("render a.anim --set rate=25 -o out/old.{ending}"));
        let name = |stem: &str| format!("out/{stem}.{}", ending.split(' ').next().unwrap());
        let run = |more: &str| {
            Ended::from(folder.command(&format!("{words} {more}")).env("PATH", folder.path("none")))
        };
        folder.write(&name("old"), "old");
        run("--frames 45..50").exits(1, "frame 45");
        assert_eq!(folder.list("out").len(), 1);

        folder.write(&name("old.partial"), "the user's");
        let ended = run("").exits(1, "frame 45").exits(1, &format!("kept in `{}`", name("old.partial-2")));
        assert_eq!(ended.err.matches("error").count(), 1);
        assert_eq!(
            (folder.read(&name("old")), folder.read(&name("old.partial"))),
            ("old".into(), "the user's".into())
        );
        assert_eq!(folder.list("out").len(), 3);

        run("--frames 0..45").succeeds();
        match ending {
            // These two have room for all the frames, and motion after the last.
            "mp4" => assert_eq!(
                folder.read(&name("old.partial-2")).len(),
                folder.read(&name("old")).len() + 16 * 15
            ),
            "glb" => {
                let duration = folder.anim("eval out/old.partial-2.glb clip(model).duration").succeeds().out;
                assert!((duration.trim().parse::<f64>().unwrap() - 1.8).abs() < 1e-4);
            }
            _ => assert!(folder.read(&name("old.partial-2")) == folder.read(&name("old")), "{ending}"),
        }
    }
}

#[test]
#[ignore = "needs ffmpeg"]
fn the_frames_before_a_failure_play() {
    let folder = failing_late();
    for (ending, path) in
        [("gif", None), ("apng", None), ("mp4", None), ("webm", None), ("mp4", Some("none"))]
    {
        if path.is_some() && !cfg!(feature = "h264") {
            continue;
        }
        let (mut command, kept) = (
            folder.command(&format!("render a.anim --set rate=25 -o a.{ending}")),
            format!("a.partial.{ending}"),
        );
        Ended::from(command.envs(path.map(|path| ("PATH", folder.path(path))))).exits(1, &kept);
        confirm(&folder, &kept, 45, 1.8);
        std::fs::remove_file(folder.path(&kept)).unwrap();
    }
}

#[test]
fn a_percent_sign_is_a_number_only_where_it_reads_as_one() {
    let folder = Folder::with(SLIDE);
    for name in ["100%done.png", "50%.png", "my%20dog.png", "5%discount.png", "%d/a.png", "%04d/9%.png"] {
        folder.anim(&format!("render a.anim -o still/{name}")).succeeds();
        assert_eq!(folder.png(&format!("still/{name}")).size, (96, 48));
    }
    assert_eq!(folder.list("still").len(), 6);
    folder.anim("sheet a.anim -o 100%done.png").succeeds();
    for name in ["%d_100%done.png", "50%-%03d.png", "%02dx.png", "%d-5%.PNG"] {
        folder.anim(&format!("render a.anim -o 9%d/{name} --frames 7..8")).succeeds();
    }
    assert_eq!(folder.list("9%d"), ["07x.png", "50%-007.png", "7-5%.PNG", "7_100%done.png"]);
}

/// Starts a long export over an old file, sends it these signals, and returns the one that ended it, or its status.
#[cfg(unix)]
fn interrupt(setup: &str, name: &str, signals: &[&str]) -> Option<i32> {
    use std::os::unix::process::ExitStatusExt;
    let folder = Folder::with(SLIDE);
    folder.write(name, "old");
    let mut command = folder.command_after(setup, &format!("render a.anim -o {name} --frames 0..200000"));
    let mut export = command.stderr(Stdio::null()).spawn().unwrap();
    while folder.list("").len() == 2 {
        assert_eq!(export.try_wait().unwrap(), None);
        std::thread::sleep(std::time::Duration::from_millis(10));
    }
    for signal in signals {
        Command::new("sh").arg("-c").arg(format!("kill -{signal} {}", export.id())).status().unwrap();
    }
    let status = export.wait().unwrap();
    assert_eq!(folder.read(name), b"old");
    assert_eq!(folder.list(""), ["a.anim", name]);
    status.signal().or(status.code())
}

#[cfg(unix)]
#[test]
fn an_interrupted_export_leaves_the_old_file_and_nothing_else() {
    let video = if cfg!(feature = "h264") { "old.mp4" } else { "old.y4m" };
    assert_eq!(interrupt("true", "old.gif", &["INT"]), Some(2));
    assert_eq!(interrupt("true", video, &["INT"]), Some(2));
    assert_eq!(interrupt("true", "old.apng", &["TERM"]), Some(15));
    // The second ends it if these tests themselves run under `nohup`.
    assert!(matches!(interrupt("true", "old.gif", &["HUP", "TERM"]), Some(1 | 15)));
    assert_eq!(interrupt("trap '' HUP", "old.gif", &["HUP", "TERM"]), Some(15));
}

/// A limit on the size of files stands for a full disk: a write fails part of the way through.
#[cfg(unix)]
#[test]
fn a_full_disk_leaves_the_old_file_and_nothing_else() {
    let noisy = "scene(size: (64, 64), frames: 30)\nskeleton s { joint a }\np = moved(s, (time, 0, 0))
        for i in 0..99 { color(hsl(i, 1, 0.5)); translate(noise(i + time), noise(i / 3), 0); cube() }";
    let video = if cfg!(feature = "h264") { "render a.anim -o old.mp4" } else { "render a.anim -o old.y4m" };
    for words in [
        "render a.anim -o old.png",
        "render a.anim -o old.gif",
        "render a.anim -o old.apng",
        "render a.anim -o old.y4m",
        video,
        "render a.anim -o old.glb",
        "render a.anim --pose p --frames 0..200 -o old.bvh",
        "sheet a.anim -o old.png",
        "plot a.anim time -o old.png",
    ] {
        let (folder, name) = (Folder::with(noisy), words.rsplit(' ').next().unwrap());
        folder.write(name, "old");
        Ended::from(&mut folder.command_after("ulimit -f 1", words))
            .exits(1, &format!("cannot write `{name}`"));
        assert_eq!(folder.read(name), b"old");
        assert_eq!(folder.list(""), ["a.anim", name]);
    }
    let untidy = "x=1\n".repeat(999);
    let folder = Folder::with(&untidy);
    Ended::from(&mut folder.command_after("ulimit -f 1", "fmt a.anim")).exits(1, "cannot write");
    assert_eq!((folder.read("a.anim"), folder.list("").len()), (untidy.into(), 1));
}

#[cfg(unix)]
#[test]
#[ignore = "needs ffmpeg"]
fn a_film_that_ffmpeg_cuts_short_replaces_nothing() {
    let folder = Folder::with(&format!(
        "{SLIDE}for i in 0..50 {{ translate(0, 9 * noise(i + frame), 1); color(hsl(i, 1, 0.5)); cube(9) }}"
    ));
    for (name, options) in [("a.mp4", ""), ("a.webm", ""), ("a.webm", "--transparent")] {
        let words = format!("render a.anim -o {name} {options}");
        folder.anim(&words).succeeds();
        let old = folder.read(name);
        // In blocks of 512 bytes. With the signal ignored, ffmpeg sees a failed write, as on a full disk.
        for blocks in [1, old.len() / 1024, (old.len() - 1) / 512] {
            let setup = format!("trap '' XFSZ && ulimit -f {blocks}");
            Ended::from(&mut folder.command_after(&setup, &words)).exits(1, "cannot write");
            assert!(folder.read(name) == old && folder.list("").len() == 2);
        }
        std::fs::remove_file(folder.path(name)).unwrap();
    }
}

#[cfg(unix)]
#[test]
fn an_encoder_that_ends_well_without_a_film_is_not_believed() {
    use std::os::unix::fs::PermissionsExt;
    let folder = Folder::with(SLIDE);
    folder.write("bin/ffmpeg", "#!/bin/sh\n/bin/cat >/dev/null");
    std::fs::set_permissions(folder.path("bin/ffmpeg"), PermissionsExt::from_mode(0o755)).unwrap();
    for name in if cfg!(feature = "h264") { &["old.webm"][..] } else { &["old.mp4", "old.webm"] } {
        folder.write(name, "old");
        Ended::from(folder.command(&format!("render a.anim -o {name}")).env("PATH", folder.path("bin")))
            .exits(1, "incomplete");
        assert_eq!(folder.read(name), b"old");
    }
}

#[cfg(unix)]
#[test]
fn an_unwritable_place_is_named_and_the_old_file_stays() {
    use std::os::unix::fs::PermissionsExt;
    let folder = Folder::with(SLIDE);
    let allow =
        |name, mode| std::fs::set_permissions(folder.path(name), PermissionsExt::from_mode(mode)).unwrap();
    folder.write("locked/old.gif", "old");
    folder.anim("render a.anim -o locked/old.gif/a.gif").exits(1, "cannot write `locked/old.gif/a.gif`");
    allow("locked", 0o555);
    // No folder is locked to root.
    if tempfile::tempfile_in(folder.path("locked")).is_err() {
        folder.anim("render a.anim -o locked/old.gif").exits(1, "permission denied");
    }
    allow("locked", 0o755);
    allow("locked/old.gif", 0o444);
    folder.anim("render a.anim -o locked/old.gif").exits(1, "read-only");
    assert_eq!((folder.read("locked/old.gif"), folder.list("locked").len()), ("old".into(), 1));
}

#[test]
fn an_input_is_never_overwritten() {
    let folder = Folder::with(SLIDE);
    folder.anim("render a.anim -o 2.png").succeeds();
    folder.write("textured.anim", "texture(load(\"2.png\"))\ncube()");
    let texture = folder.read("2.png");
    for words in [
        "render 2.png -o ./2.png",
        "plot 2.png frame -o 2.png",
        "sheet textured.anim -o 2.png",
        "render textured.anim -o new/deeper/../../2.png",
        "render textured.anim -o %d.png --frames 0..5",
    ] {
        folder.anim(words).exits(1, "reads");
    }
    assert!(folder.read("2.png") == texture);
    assert_eq!(folder.list(""), ["2.png", "a.anim", "textured.anim"]);
}

#[test]
fn a_model_is_never_overwritten_by_its_own_export() {
    let folder = Folder::with_samples();
    folder.anim("render walker.bvh -o walker.glb --frames 0..2").succeeds();
    folder.write("a.anim", "p = play(load(\"walker.bvh\"))\nfigure(p); mesh(load(\"walker.glb\"))");
    for (name, options) in [("walker.bvh", "--pose p"), ("walker.glb", "")] {
        let old = folder.read(name);
        folder.anim(&format!("render a.anim -o {name} {options}")).exits(1, "reads");
        assert!(folder.read(name) == old);
    }
}

#[test]
fn webm_says_that_it_needs_ffmpeg() {
    let folder = Folder::with(SLIDE);
    Ended::from(folder.command("render a.anim -o a.webm").env("PATH", folder.path("nothing")))
        .exits(1, "needs ffmpeg");
    assert_eq!(folder.list(""), ["a.anim"]);
}

#[cfg(unix)]
#[test]
fn an_encoders_error_is_shown() {
    let folder = Folder::with(SLIDE);
    // A shell complains of ffmpeg's options and fails, as a broken ffmpeg would.
    std::fs::create_dir(folder.path("bin")).unwrap();
    std::os::unix::fs::symlink("/bin/sh", folder.path("bin/ffmpeg")).unwrap();
    let ended = Ended::from(folder.command("render a.anim -o a.webm").env("PATH", folder.path("bin")));
    assert!(ended.exits(1, "ffmpeg failed").err.contains("option"));
    assert_eq!(folder.list(""), ["a.anim", "bin"]);
}

fn run(folder: &Folder, program: &str, words: &str) -> Vec<u8> {
    let output = Command::new(program).args(words.split(' ')).current_dir(folder.path("")).output().unwrap();
    assert!(
        output.status.success() && output.stderr.is_empty(),
        "{}",
        String::from_utf8_lossy(&output.stderr)
    );
    output.stdout
}

/// Checks with ffprobe and ffmpeg that a film of [`SLIDE`] has its frames, its duration and its colours.
fn confirm(folder: &Folder, name: &str, frames: usize, seconds: f64) {
    let entries = "-show_entries stream=nb_read_frames,color_space:format=duration:packet=duration_time";
    let probed = run(folder, "ffprobe", &format!("-v warning -count_frames {entries} -of json file:{name}"));
    let probed: serde_json::Value = serde_json::from_slice(&probed).unwrap();
    let number = |value: &serde_json::Value| value.as_str().map(|text| text.parse::<f64>().unwrap());
    assert_eq!(number(&probed["streams"][0]["nb_read_frames"]), Some(frames as f64), "{name}");
    // APNG has no duration of its own, only its frames'.
    let packets =
        probed["packets"].as_array().unwrap().iter().filter_map(|packet| number(&packet["duration_time"]));
    let duration = number(&probed["format"]["duration"]).unwrap_or_else(|| packets.sum());
    assert!((duration - seconds).abs() < 0.006, "{name} lasts {duration} s, not {seconds}");
    if name.ends_with(".mp4") || name.ends_with(".webm") {
        assert_eq!(probed["streams"][0]["color_space"], "bt709");
    }

    let decoded =
        run(folder, "ffmpeg", &format!("-v error -i file:{name} -vsync 0 -f rawvideo -pix_fmt rgba -"));
    let last = &decoded.as_chunks::<4>().0[(frames - 1) * 96 * 48..];
    for (x, wanted) in [(30, BLUE), (56, ORANGE), (84, BLUE)] {
        let found = last[24 * 96 + x];
        assert!((0..4).all(|c| found[c].abs_diff(wanted[c]) <= 5), "{name} ends with {found:?} at {x}");
    }
    assert!(
        last[24 * 96 + 43][0] < 144 && last[24 * 96 + 44][0] > 144,
        "{name} does not end on the last frame"
    );
}

#[test]
#[ignore = "needs ffmpeg"]
fn ffprobe_confirms_every_format() {
    let folder = Folder::with(SLIDE);
    for rate in [60.0, 29.97] {
        for name in ["a.gif", "a.apng", "a.y4m", "-a:$(b).mp4", "a.webm"] {
            folder.anim(&format!("render a.anim -o {name} --set rate={rate}")).succeeds();
            confirm(&folder, name, if name == "a.gif" && rate > 50.0 { 37 } else { 45 }, 45.0 / rate);
        }
    }
    for name in ["odd.mp4", "odd.webm"] {
        folder.anim(&format!("render a.anim -o {name} --size 95x47")).exits(0, "96x48");
        let size = run(
            &folder,
            "ffprobe",
            &format!("-v error -show_entries stream=width,height -of csv=p=0 {name}"),
        );
        assert_eq!(size.trim_ascii(), b"96,48");
    }
}

#[cfg(feature = "h264")]
#[test]
#[ignore = "needs ffmpeg"]
fn ffprobe_confirms_the_built_in_mp4_encoder() {
    let folder = Folder::with(SLIDE);
    for (rate, size, first) in
        [(60.0, "96x48", 0), (29.97, "95x47", 0), (240.0, "96x48", -300), (0.5, "96x48", 44)]
    {
        let mut command =
            folder.command(&format!("render a.anim -o a.mp4 --set rate={rate} --frames {first}..45"));
        Ended::from(command.args(["--size", size]).env("PATH", folder.path("nothing"))).succeeds();
        confirm(&folder, "a.mp4", (45 - first) as usize, f64::from(45 - first) / rate);
    }
}

#[cfg(feature = "h264")]
#[test]
#[ignore = "needs ffmpeg"]
fn the_built_in_mp4_encoder_gets_through_noise() {
    let noise = "if frame == -130 or frame == -99 { for y in 0..48 { for x in 0..96 {
        push; translate(x - 11.5 - frame, y - 23.5, 20); color(rgb(round(random()), round(random()), round(random())))
        rect(1); pop } } }";
    let folder = Folder::with(&format!("{SLIDE}{noise}"));
    let mut command = folder.command("render a.anim -o a.mp4 --frames -131..45");
    assert_eq!(Ended::from(command.env("PATH", folder.path("nothing"))).succeeds().err, "");
    confirm(&folder, "a.mp4", 176, 176.0 / 60.0);
}

#[test]
#[ignore = "needs ffmpeg"]
fn films_keep_a_clear_background() {
    let folder = Folder::with(&SLIDE.replace("#204080", "#0000"));
    // Only libvpx's own decoder reads the alpha of a WebM.
    for (name, decoder) in [("a.gif", "gif"), ("a.apng", "apng"), ("a.webm", "libvpx-vp9")] {
        folder.anim(&format!("render a.anim -o {name}")).succeeds();
        let decoded =
            run(&folder, "ffmpeg", &format!("-v error -c:v {decoder} -i {name} -f rawvideo -pix_fmt rgba -"));
        let last = decoded.as_chunks::<4>().0.rchunks(96 * 48).next().unwrap();
        let alphas = [12, 56, 84].map(|x| last[24 * 96 + x][3]);
        assert!(matches!(alphas, [0..4, 252..=255, 0..4]), "{name}: {alphas:?}");
    }
}
