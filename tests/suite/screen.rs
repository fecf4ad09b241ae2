//! A virtual X screen of a test's own, whose pixels can be read and whose keys and mouse can be worked.

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use crate::folder::Image;

pub const SIZE: (usize, usize) = (640, 360);

/// Asks until there is an answer. The deadline only ends a test that has failed, so it is generous.
#[track_caller]
pub fn eventually<T>(what: &str, mut ask: impl FnMut() -> Option<T>) -> T {
    let deadline = Instant::now() + Duration::from_secs(60);
    loop {
        if let Some(answer) = ask() {
            return answer;
        }
        assert!(Instant::now() < deadline, "gave up waiting for {what}");
        std::thread::sleep(Duration::from_millis(30));
    }
}

pub struct Screen {
    server: Child,
    /// For `DISPLAY`.
    pub name: String,
    /// The server keeps its pixels in a file here.
    folder: tempfile::TempDir,
}

impl Screen {
    pub fn start() -> Screen {
        Screen::with_depth(24)
    }

    pub fn with_depth(bits: u32) -> Screen {
        let folder = tempfile::tempdir().unwrap();
        let mut server = Command::new("Xvfb")
            .args(["-displayfd", "1", "-nolisten", "tcp", "-noreset", "-nocursor", "-screen", "0"])
            .arg(format!("{}x{}x{bits}", SIZE.0, SIZE.1))
            .arg("-fbdir")
            .arg(folder.path())
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()
            .expect("Xvfb is installed");
        let mut number = String::new();
        BufReader::new(server.stdout.take().unwrap()).read_line(&mut number).unwrap();
        assert!(!number.trim().is_empty(), "Xvfb did not start");
        Screen { server, name: format!(":{}", number.trim()), folder }
    }

    /// `words` are split at spaces.
    #[track_caller]
    pub fn xdotool(&self, words: &str) {
        let mut command = Command::new("xdotool");
        let ended = command.args(words.split_whitespace()).env("DISPLAY", &self.name).output();
        let ended = ended.expect("xdotool is installed");
        assert!(ended.status.success(), "xdotool {words}: {ended:?}");
    }

    /// As `setxkbmap` takes it.
    pub fn set_layout(&self, words: &str) {
        let ended =
            Command::new("setxkbmap").args(words.split_whitespace()).env("DISPLAY", &self.name).output();
        assert!(ended.expect("setxkbmap is installed").status.success());
    }

    pub fn shot(&self) -> Image {
        // An XWD file starts with a header that says how a pixel is stored, and ends with its rows.
        let file = std::fs::read(self.folder.path().join("Xvfb_screen0")).unwrap();
        let field = |at: usize| u32::from_be_bytes(file.as_chunks().0[at]);
        let (bytes, masks) = (field(11) as usize / 8, [14, 15, 16].map(field));
        let decoded = |stored: &[u8]| {
            let bits = stored.iter().rev().fold(0, |bits, byte| bits << 8 | u32::from(*byte));
            let [red, green, blue] =
                masks.map(|mask| (255.0 * f64::from(bits & mask) / f64::from(mask)).round() as u8);
            [red, green, blue, 255]
        };
        Image {
            size: SIZE,
            pixels: file[file.len() - bytes * SIZE.0 * SIZE.1..].chunks(bytes).map(decoded).collect(),
        }
    }

    /// Waits for a pixel to have a colour.
    #[track_caller]
    pub fn shows(&self, (x, y): (usize, usize), [red, green, blue]: [u8; 3]) {
        let what = format!("({x}, {y}) to be {:?}", [red, green, blue]);
        eventually(&what, || (self.shot().at(x, y) == [red, green, blue, 255]).then_some(()));
    }
}

impl Drop for Screen {
    fn drop(&mut self) {
        // Asked, not killed, so that it removes its socket.
        _ = Command::new("sh").args(["-c", "kill $0", &self.server.id().to_string()]).status();
        _ = self.server.wait();
    }
}
