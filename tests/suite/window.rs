//! The real window, driven as a user would drive it. The scripts fill it with a colour that tells their state.

use std::fs::{self, File};
use std::process::{Child, Stdio};
use std::time::Duration;

use crate::folder::Folder;
use crate::screen::{SIZE, Screen, eventually};

/// A place that no control and no short message covers.
const CLEAR: (usize, usize) = (320, 250);

/// A script that fills the picture with `rgb(red, green, blue)`, each from 0 to 255.
fn filled(preamble: &str, channels: &str) -> String {
    format!(
        "{preamble}\nc = ({channels}) / 255\noverlay {{ color(rgb(c.x, c.y, c.z)); cube((9, 9, 0.1)) }}\n"
    )
}

struct Playing {
    anim: Child,
    screen: Screen,
    folder: Folder,
}

impl Playing {
    /// The window fills the screen. With no window manager, keys go to what the pointer is over.
    fn start(script: &str, options: &str) -> Playing {
        Playing::on(Screen::start(), script, options)
    }

    fn on(screen: Screen, script: &str, options: &str) -> Playing {
        let folder = Folder::with(script);
        screen.xdotool(&format!("mousemove {} {}", CLEAR.0, CLEAR.1));
        let mut command = folder.command(&format!("a.anim --size {}x{} {options}", SIZE.0, SIZE.1));
        command.env("DISPLAY", &screen.name).stderr(File::create(folder.path("errors")).unwrap());
        // An input method that is named but not running must make no difference.
        command.env("XMODIFIERS", "@im=fcitx").env("TMPDIR", folder.path("")).stdout(Stdio::null());
        Playing { anim: command.spawn().unwrap(), screen, folder }
    }

    #[track_caller]
    fn shows(&self, color: [u8; 3]) {
        self.screen.shows(CLEAR, color);
    }

    fn red(&self) -> u8 {
        self.screen.shot().at(CLEAR.0, CLEAR.1)[0]
    }

    #[track_caller]
    fn changes(&self) {
        let first = self.red();
        eventually("the picture to change", || (self.red() != first).then_some(()));
    }

    fn save_by_rename(&self, script: &str) {
        self.folder.write("a.anim.new", script);
        fs::rename(self.folder.path("a.anim.new"), self.folder.path("a.anim")).unwrap();
    }

    fn errors(&self) -> String {
        String::from_utf8(self.folder.read("errors")).unwrap()
    }

    #[track_caller]
    fn exits(&mut self, status: i32) {
        let ended = eventually("the program to end", || self.anim.try_wait().unwrap());
        assert_eq!(ended.code(), Some(status), "{}", self.errors());
    }

    #[track_caller]
    fn quits(&mut self, status: i32) {
        self.screen.xdotool("key Escape");
        self.exits(status);
    }
}

impl Drop for Playing {
    fn drop(&mut self) {
        _ = self.anim.kill();
        _ = self.anim.wait();
    }
}

#[test]
#[ignore = "needs Xvfb"]
fn the_picture_changes_and_escape_quits() {
    let mut window = Playing::start(&filled("", "frame % 250 + 1, 0, 0"), "");
    for _ in 0..3 {
        window.changes();
    }
    window.quits(0);
    assert_eq!(window.errors(), "");
}

#[test]
#[ignore = "needs Xvfb"]
fn space_pauses_once_however_long_it_is_held() {
    let mut window = Playing::start(&filled("", "frame % 250 + 1, 0, 0"), "");
    window.changes();
    // Home goes to a known picture, which stays only if the window is paused.
    window.screen.xdotool("keydown space sleep 1.2 keyup space key Home");
    window.shows([1, 0, 0]);
    window.screen.xdotool("key --delay 0 period period period comma");
    window.shows([3, 0, 0]);
    std::thread::sleep(Duration::from_millis(300));
    assert_eq!(window.red(), 3);
    window.screen.xdotool("key --delay 0 space");
    window.changes();
    window.quits(0);
}

#[test]
#[ignore = "needs Xvfb"]
fn the_timeline_can_be_dragged_and_clicked() {
    let mut window = Playing::start(&filled("scene(frames: 201)", "frame, 9, 0"), "--frame 7");
    window.shows([7, 9, 0]);
    window.screen.xdotool("mousemove 150 328 mousedown 1 mousemove 630 100");
    window.shows([200, 9, 0]);
    window.screen.xdotool("mousemove 5 100 mouseup 1");
    window.shows([0, 9, 0]);
    window.screen.xdotool("mousemove 190 328 click 1");
    eventually("a frame near the middle", || (80..120).contains(&window.red()).then_some(()));
    window.quits(0);
}

#[test]
#[ignore = "needs Xvfb"]
fn a_save_by_rename_reloads_on_the_same_frame() {
    let mut window = Playing::start(&filled("", "frame, 10, 0"), "--frame 42");
    window.shows([42, 10, 0]);
    for green in [20, 30] {
        window.save_by_rename(&filled("", &format!("frame, {green}, 0")));
        window.shows([42, green, 0]);
    }
    window.quits(0);
}

#[test]
#[ignore = "needs Xvfb"]
fn a_picture_added_to_a_sequence_reloads() {
    let mut window = Playing::start(&filled("", "0, 10, 0"), "--frame 0");
    window.shows([0, 10, 0]);
    let tile = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/samples/tile.png");
    fs::copy(tile, window.folder.path("1.png")).unwrap();
    window.save_by_rename(&filled("", "50 * load(\"%d.png\").frames, 10, 0"));
    window.shows([50, 10, 0]);
    fs::copy(tile, window.folder.path("2.png")).unwrap();
    window.shows([100, 10, 0]);
    window.quits(0);
}

#[test]
#[ignore = "needs Xvfb"]
fn an_error_shows_over_the_last_scene_until_it_is_fixed() {
    const IN_THE_MESSAGE: (usize, usize) = (40, 18);
    let mut window = Playing::start(&filled("", "200, frame, 0"), "--frame 5");
    window.shows([200, 5, 0]);
    for (channels, words) in [("1, fraem, 0", "`fraem`"), ("1, [1][frame], 0", "(frame 5)")] {
        window.save_by_rename(&filled("", channels));
        let is_covered = || window.screen.shot().at(IN_THE_MESSAGE.0, IN_THE_MESSAGE.1)[0] < 100;
        eventually("the message", || is_covered().then_some(()));
        window.shows([200, 5, 0]);
        window.save_by_rename(&filled("", "200, frame, 0"));
        window.screen.shows(IN_THE_MESSAGE, [200, 5, 0]);
        assert_eq!(window.errors().matches(words).count(), 1, "{}", window.errors());
    }
    window.quits(0);
}

#[test]
#[ignore = "needs Xvfb"]
fn it_survives_any_size_and_keeps_the_picture_in_shape() {
    let mut window = Playing::start(&filled("", "50, 60, 70"), "");
    window.shows([50, 60, 70]);
    let resize =
        |width, height| window.screen.xdotool(&format!("search --name Anim windowsize {width} {height}"));
    resize(1, 1);
    window.screen.shows((1, 0), [0, 0, 0]);
    window.screen.shows((0, 0), [50, 60, 70]);
    resize(320, 360);
    window.screen.shows((160, 89), [0x0b, 0x0c, 0x10]);
    window.screen.shows((160, 90), [50, 60, 70]);
    resize(SIZE.0, SIZE.1);
    window.shows([50, 60, 70]);
    window.quits(0);
}

#[test]
#[ignore = "needs Xvfb"]
fn a_paused_window_is_painted_again_when_uncovered() {
    let mut window = Playing::start(&filled("", "50, 60, 70"), "--frame 0");
    window.shows([50, 60, 70]);
    window.screen.xdotool("search --name Anim windowunmap");
    window.shows([0, 0, 0]);
    window.screen.xdotool("search --name Anim windowmap");
    window.shows([50, 60, 70]);
    window.quits(0);
}

#[test]
#[ignore = "needs Xvfb"]
fn a_slider_sets_its_param() {
    let mut window = Playing::start(&filled("param red = 10 in 0..200", "red, 9, 0"), "--frame 0");
    window.shows([10, 9, 0]);
    window.screen.xdotool("mousemove 500 47 mousedown 1 mousemove 639 47 mouseup 1");
    window.shows([200, 9, 0]);
    window.screen.xdotool("mousemove 500 47 click 3");
    window.shows([10, 9, 0]);
    window.quits(0);
}

#[test]
#[ignore = "needs Xvfb"]
fn keys_reach_the_script_and_a_recording_replays_them() {
    let walker = "actor a { state steps = 0; rules { if pressed(\"left\") { self.steps = 100 } } }";
    let mut window = Playing::start(&filled(walker, "a.steps, 9, 0"), "--record keys.txt");
    window.shows([0, 9, 0]);
    window.screen.xdotool("key --delay 0 Left");
    window.shows([100, 9, 0]);
    window.quits(0);
    let steps =
        |options| window.folder.anim(&format!("eval a.anim a.steps --frame 20000 {options}")).succeeds().out;
    assert_eq!([steps("--input keys.txt"), steps("")], ["100\n", "0\n"]);
}

#[test]
#[ignore = "needs Xvfb"]
fn a_key_is_held_until_its_twin_is_up_too() {
    let (shift, seen) = ("if pressed(\"shift\") { 99 } else { 0 }", "if pressed(\"a\") { 99 } else { 0 }");
    let window = Playing::start(&filled("", &format!("{shift}, {seen}, 9")), "");
    window.shows([0, 0, 9]);
    window.screen.xdotool("keydown 50 keydown 62 keyup 50 keydown 38");
    window.shows([99, 99, 9]);
    window.screen.xdotool("keyup 62");
    window.shows([0, 99, 9]);
}

#[test]
#[ignore = "needs Xvfb"]
fn once_closes_after_the_last_frame_or_fails_on_an_error() {
    let mut window = Playing::start("print(frame); cube()", "--once --frames 3..9");
    window.exits(0);
    assert!(window.errors().starts_with("3\n") && window.errors().ends_with("8\n"), "{}", window.errors());
    Playing::start("scene(frames: 9); cube([1][floor(frame / 8)])", "--once").exits(1);
}

#[test]
#[ignore = "needs Xvfb"]
fn colours_are_right_at_any_depth_and_a_palette_is_refused() {
    let script = filled("scene(frames: 2)", "230, 120, 40");
    for bits in [15, 16, 30] {
        let mut window = Playing::on(Screen::with_depth(bits), &script, "");
        let is_near =
            |seen: [u8; 4]| seen.iter().zip([230, 120, 40]).all(|(seen, wanted)| seen.abs_diff(wanted) < 8);
        eventually("the colour", || is_near(window.screen.shot().at(CLEAR.0, CLEAR.1)).then_some(()));
        window.quits(0);
    }
    let mut window = Playing::on(Screen::with_depth(8), &script, "");
    window.exits(0);
    assert!(window.errors().contains("8 bits") && window.errors().contains("GIF"), "{}", window.errors());
}

#[test]
#[ignore = "needs Xvfb and setxkbmap"]
fn keys_work_under_any_layout() {
    // By X's codes for places: a US keyboard's Q, S and 2, and the keypad's 7. Then the key that steps on.
    for (layout, heard, step) in [
        ("us", "q s 2 7", "60"),
        ("fr", "a s 2 7", "50+59"),
        ("de", "q s 2 7", "60"),
        ("us -variant dvorak", "o 2 7", "26"),
        ("ru", "q s 2 7", "61"),
        ("ru", "q s 2 7", "60"),
        ("gr", "q s 2 7", "60"),
        ("ir", "q s 2 7", "60"),
    ] {
        let screen = Screen::start();
        screen.set_layout(layout);
        let script = filled(
            "actor a { state n = 0; rules { if pressed(\"7\") { self.n = 50 } } }",
            "min(frame, 2), a.n, 9",
        );
        let mut window = Playing::on(screen, &script, "--record keys.txt");
        window.shows([2, 0, 9]);
        window.screen.xdotool("key --delay 60 24 39 11 79");
        window.shows([2, 50, 9]);
        window.screen.xdotool(&format!("key 65 110 {step}"));
        window.shows([1, 0, 9]);
        window.quits(0);
        let recording = String::from_utf8(window.folder.read("keys.txt")).unwrap();
        let mut pressed: Vec<_> = recording
            .lines()
            .filter_map(|line| line.split_once("press "))
            .flat_map(|it| it.1.split(' '))
            .collect();
        let mut wanted: Vec<_> = heard.split(' ').collect();
        pressed.sort();
        wanted.sort();
        assert_eq!(pressed, wanted, "{layout}");
    }
}

#[test]
#[ignore = "needs Xvfb"]
fn any_of_many_sliders_can_be_reached() {
    let params: String = (0..70).map(|n| format!("param p{n} = 10 in 0..200\n")).collect();
    let mut window = Playing::start(&filled(&params, "p69, p3, 0"), "--frame 0");
    window.shows([10, 10, 0]);
    window
        .screen
        .xdotool("mousemove 500 47 click --repeat 3 --delay 0 5 mousedown 1 mousemove 639 47 mouseup 1");
    window.shows([10, 200, 0]);
    window.screen.xdotool("mousemove 620 40 mousedown 1 mousemove 620 359 mouseup 1");
    window.screen.xdotool("mousemove 500 257 keydown ctrl click 4 keyup ctrl");
    window.shows([11, 200, 0]);
    window.quits(0);
}

#[cfg(unix)]
#[test]
#[ignore = "needs Xvfb"]
fn a_recording_is_written_however_the_window_ends() {
    use std::os::unix::process::ExitStatusExt;
    let script = filled("actor a { state n = 0; rules { if pressed(\"up\") { self.n = 50 } } }", "a.n, 9, 0");
    for (signal, command) in [
        (Some(2), "kill -INT $0"),
        (Some(15), "kill $0"),
        (None, "xdotool search --name Anim windowclose"),
        (None, "xdotool search --name Anim windowkill"),
    ] {
        let mut window = Playing::start(&script, "--record keys.txt");
        window.shows([0, 9, 0]);
        window.screen.xdotool("key Up");
        window.shows([50, 9, 0]);
        let mut shell = std::process::Command::new("sh");
        shell
            .args(["-c", command, &window.anim.id().to_string()])
            .env("DISPLAY", &window.screen.name)
            .status()
            .unwrap();
        let ended = eventually("the program to end", || window.anim.try_wait().unwrap());
        assert_eq!((ended.signal(), ended.success()), (signal, command.ends_with("close")), "{command}");
        assert_eq!(window.errors().contains("the display has gone"), command.ends_with("windowkill"));
        assert!(String::from_utf8(window.folder.read("keys.txt")).unwrap().contains("press up"), "{command}");
    }
}

#[test]
#[ignore = "needs Xvfb"]
fn with_no_camera_it_opens_before_the_film_is_fitted_and_then_shows_what_an_export_does() {
    // The first frame is light. Going through the others takes as long as the limit allows.
    let script = |turns: &str| {
        format!(
            "scene(background: #00f); material(unlit: true); color(red); cube()\n\
             define busy() {{ n = 0; for i in 0..min(frame, 1) * {turns} {{ n += sin(i) }}; n }}\n\
             translate(x: 9 * min(frame, 1) + busy() / 1e12); cube()"
        )
    };
    let mut window = Playing::start(&script("1e12"), "--frame 0 --limit work=1e14");
    window.screen.shows((320, 180), [255, 0, 0]);
    window.screen.xdotool("key Tab");
    window.save_by_rename(&script("1e6"));
    window.folder.anim("render a.anim -o a.png --size 640x360").succeeds();
    let exported = window.folder.png("a.png");
    assert_eq!(exported.at(320, 180), [0, 0, 255, 255]);
    eventually("the full fit", || (window.screen.shot() == exported).then_some(()));
    window.quits(0);
}

#[test]
fn a_recording_is_checked_and_never_overwrites_an_input() {
    let folder = Folder::with("cube()");
    folder.write("keys.txt", "anim input 1\n3 press lfet\n");
    folder.anim("eval a.anim 1 --input keys.txt").exits(1, "did you mean `left`?");
    folder.write("keys.txt", "anim input 1\n");
    folder.anim("a.anim --record a.anim").exits(1, "will not be overwritten");
    folder.anim("a.anim --input keys.txt --record keys.txt").exits(1, "will not be overwritten");
    folder.anim("a.anim --record .").exits(1, "it is a folder");
}
