//! The REPL and its window together: what is done in one shows in the other.

use std::fs::File;
use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Stdio};

use crate::folder::Folder;
use crate::screen::{Screen, eventually};

const SCENE: &str = "scene(size: (640, 360), background: #123)\n";

struct Beside {
    repl: Child,
    answers: BufReader<ChildStdout>,
    screen: Screen,
    folder: Folder,
}

impl Beside {
    fn start(folder: Folder, entries: &str) -> Beside {
        let (screen, mut command) = (Screen::start(), folder.command("repl a.anim"));
        screen.xdotool("mousemove 200 200");
        command.env("DISPLAY", &screen.name).stderr(File::create(folder.path("errors")).unwrap());
        let mut repl = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let answers = BufReader::new(repl.stdout.take().unwrap());
        let mut beside = Beside { repl, answers, screen, folder };
        beside.ask(&format!("{entries}\n0"));
        beside.screen.shows((2, 2), [0x11, 0x22, 0x33]);
        beside
    }

    /// The last of the entries must print one line.
    fn ask(&mut self, entries: &str) -> String {
        writeln!(self.repl.stdin.as_ref().unwrap(), "{entries}").unwrap();
        let mut line = String::new();
        self.answers.read_line(&mut line).unwrap();
        line.trim_end().to_owned()
    }

    fn text(&self, name: &str) -> String {
        String::from_utf8(self.folder.read(name)).unwrap()
    }

    /// `:render` gives the window's picture, and so does the saved script with `options`.
    #[track_caller]
    fn gives_what_it_shows(&mut self, options: &str) {
        self.screen.xdotool("key Tab");
        eventually("`:render` to match the window", || {
            self.ask(":render shown.png\n0");
            let (shown, seen) = (self.folder.png("shown.png"), self.screen.shot());
            let differ = |(a, b): &(&[u8; 4], &[u8; 4])| (0..3).any(|at| a[at].abs_diff(b[at]) > 8);
            (shown.pixels.iter().zip(&seen.pixels).filter(differ).count() < 100).then_some(())
        });
        let frame = self.ask(":render shown.png\n:save saved.anim\n:frame");
        self.folder.anim(&format!("render saved.anim -o saved.png --frame {frame} {options}")).succeeds();
        assert!(self.folder.png("saved.png") == self.folder.png("shown.png"));
    }
}

impl Drop for Beside {
    fn drop(&mut self) {
        _ = self.repl.kill();
        _ = self.repl.wait();
    }
}

#[test]
#[ignore = "needs Xvfb"]
fn a_window_opens_paused_on_the_frame_that_was_asked_for() {
    let mut beside = Beside::start(Folder::with(&format!("{SCENE}cube()")), ":frame 33\n:show");
    std::thread::sleep(std::time::Duration::from_millis(300));
    assert_eq!(beside.ask(":frame"), "33");
    eventually("it to play", || (beside.ask(":play\n:frame") != "33").then_some(()));
}

#[test]
#[ignore = "needs Xvfb"]
fn sliders_become_the_script_s_values() {
    let script =
        format!("{SCENE}use \"lib.anim\"\nparam wait = 1s in 0s..2s // how long\ncube((wait, depth, 1))\n");
    let folder = Folder::with(&script);
    folder.write("lib.anim", "param depth = 1 in 1..3");
    let mut beside = Beside::start(folder, ":pause\n:show");
    for y in [47, 89] {
        beside.screen.xdotool(&format!("mousemove 500 {y} mousedown 1 mousemove 639 {y} mouseup 1"));
    }
    eventually("both values", || (beside.ask("[wait / 1s, depth]") == "[2, 3]").then_some(()));
    beside.gives_what_it_shows("--set depth=3");
    assert_eq!(beside.text("saved.anim"), script.replace("= 1s", "= 2s"));
    assert!(beside.text("errors").contains("`--set depth=3`"));
}

#[test]
#[ignore = "needs Xvfb"]
fn a_moved_camera_is_rendered_and_saved_wherever_the_pen_is() {
    for drawing in
        ["cube()", "rotate_y(time); cube()", "camera((1, 2, 5), height: 3); translate(x: time); cube()"]
    {
        let mut beside = Beside::start(Folder::with(&format!("{SCENE}{drawing}")), ":frame 20\n:show");
        beside.screen.xdotool("mousedown 1 mousemove 260 170 mouseup 1 click 5");
        eventually("the camera to move", || {
            beside.ask(":render shown.png\n0");
            beside.text("errors").contains("as you moved it").then_some(())
        });
        beside.gives_what_it_shows("");
    }
}

#[test]
#[ignore = "needs Xvfb"]
fn played_input_is_rendered_and_saved() {
    let game =
        "camera((0, 0, 9))\nactor a { rules { if pressed(\"d\") { self.position = (2, 1, 0) } }; cube() }";
    let mut beside = Beside::start(Folder::with(&format!("{SCENE}{game}")), ":show\nunused = 1");
    beside.screen.xdotool("key d");
    eventually("the key to count", || (beside.ask("a.position") == "(2, 1, 0)").then_some(()));
    assert_eq!(beside.ask(":pause\nunused = 2\na.position"), "(2, 1, 0)");
    beside.gives_what_it_shows("--input saved.input.txt");
}
