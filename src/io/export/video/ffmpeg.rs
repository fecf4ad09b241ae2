//! Encodes video by piping raw frames to ffmpeg.

use std::fs::File;
use std::io::{self, BufReader, Read, Write};
use std::path::Path;
use std::process::{Child, ChildStdin, Command, Stdio};
use std::sync::Mutex;
use std::thread::JoinHandle;

use super::{framing, yuv};
use crate::base::threads::lock;
use crate::io::export::file::Draft;
use crate::io::export::film::{Encoder, Film};
use crate::scene::Picture;

pub(super) struct Codec {
    options: &'static str,
    count_frames: framing::FrameCounter,
}

/// Drawn pictures have no noise, so a careful search for motion would save little.
pub(super) const H264: Codec = Codec {
    options: "-c:v libx264 -preset veryfast -x264-params me=dia:subme=1:weightp=0 -crf 17 -movflags +faststart \
              -f mp4",
    count_frames: framing::mp4_frames,
};
pub(super) const VP9: Codec = Codec {
    options: "-c:v libvpx-vp9 -crf 22 -b:v 0 -deadline realtime -cpu-used 6 -row-mt 1 -f webm",
    count_frames: framing::webm_frames,
};

/// Given for the input and the output alike, so that ffmpeg converts nothing.
const COLORS: &str = "-color_range tv -colorspace bt709 -color_primaries bt709 -color_trc iec61966-2-1 \
                      -chroma_sample_location center";

/// The encoders at work. Ctrl-C has to stop them, or one could make its draft again after it was removed.
static RUNNING: Mutex<Vec<Child>> = Mutex::new(Vec::new());

fn stop(child: &mut Child) {
    let _ = child.kill();
    let _ = child.wait();
}

/// Stops every encoder, then calls `next`. None starts or reports a failure in between.
pub(in crate::io::export) fn stop_encoders_then(next: impl FnOnce()) {
    let mut running = lock(&RUNNING);
    running.iter_mut().for_each(stop);
    next();
}

pub(super) struct Ffmpeg {
    // Dropped in this order: the process ends before its draft is removed.
    process: Process,
    input: Option<ChildStdin>,
    draft: Draft,
    count_frames: framing::FrameCounter,
    frames: u64,
    alpha: bool,
}

/// An entry in [`RUNNING`].
struct Process {
    id: u32,
    stderr: Option<JoinHandle<Vec<u8>>>,
}

impl Process {
    fn take(&self) -> Option<Child> {
        lock(&RUNNING).extract_if(.., |child| child.id() == self.id).next()
    }

    /// Waits for it to end, and gives its last complaints. If it failed, the error holds them.
    fn wait(&mut self) -> io::Result<String> {
        let stderr = self.stderr.take().and_then(|reader| reader.join().ok()).unwrap_or_default();
        let stderr = String::from_utf8_lossy(&stderr);
        let lines: Vec<&str> = stderr.lines().collect();
        let last_lines = lines[lines.len().saturating_sub(10)..].join("\n");
        match self.take().map(|mut child| child.wait()).transpose()? {
            Some(status) if !status.success() => {
                Err(failure(&format!("ffmpeg failed ({status})"), &last_lines))
            }
            _ => Ok(last_lines),
        }
    }
}

fn failure(what: &str, last_lines: &str) -> io::Error {
    io::Error::other(format!("{what}\n{last_lines}").trim_end().to_owned())
}

impl Drop for Process {
    fn drop(&mut self) {
        self.take().iter_mut().for_each(stop);
    }
}

impl Ffmpeg {
    pub fn start(film: &Film, path: &Path, codec: Codec, alpha: bool) -> io::Result<Ffmpeg> {
        let draft = Draft::create(path)?;
        let ((width, height), (frames, seconds)) = (yuv::padded(film.size), film.rate(super::RATE_LIMIT));
        let planes = if alpha { "yuva420p" } else { "yuv420p" };
        let options = format!(
            "-hide_banner -loglevel error -y -f rawvideo -pixel_format {planes} -video_size {width}x{height} \
             -framerate {frames}/{seconds} {COLORS} -i pipe:0 -pix_fmt {planes} {COLORS} {}",
            codec.options
        );
        let mut command = Command::new("ffmpeg");
        // The draft's path is absolute, so it cannot be taken for an option or a protocol.
        command.args(options.split_whitespace()).arg(draft.path());
        command.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::piped());
        // Ctrl-C is for us to handle: ffmpeg would answer it by finishing a shortened film.
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(&mut command, 0);

        let mut running = lock(&RUNNING);
        let mut child = command.spawn().map_err(|error| match error.kind() {
            io::ErrorKind::NotFound => io::Error::other(
                "this format needs ffmpeg, which is not installed; .gif and .apng need nothing",
            ),
            _ => io::Error::other(format!("ffmpeg does not start: {error}")),
        })?;
        let stderr = child.stderr.take().map(|mut errors| {
            std::thread::spawn(move || {
                let mut text = Vec::new();
                let _ = errors.read_to_end(&mut text);
                text
            })
        });
        let (process, input) = (Process { id: child.id(), stderr }, child.stdin.take());
        running.push(child);
        Ok(Ffmpeg { process, input, draft, count_frames: codec.count_frames, frames: 0, alpha })
    }
}

impl Encoder for Ffmpeg {
    fn add(&mut self, picture: Picture) -> io::Result<()> {
        let planes = yuv::planes(&picture, yuv::BT709, self.alpha);
        if self.input.as_mut().is_some_and(|input| input.write_all(&planes).is_ok()) {
            self.frames += 1;
            return Ok(());
        }
        self.input = None;
        Err(failure("ffmpeg ended before the last frame", &self.process.wait()?))
    }

    fn finish(mut self: Box<Self>) -> io::Result<Option<Draft>> {
        self.input = None;
        // ffmpeg may end well though the disk has refused the end of the film.
        let last_lines = self.process.wait()?;
        self.draft.sync()?;
        let is_whole = if self.draft.is_file() {
            (self.count_frames)(&mut BufReader::new(File::open(self.draft.path())?)) == Some(self.frames)
        } else {
            last_lines.is_empty()
        };
        if !is_whole {
            return Err(failure("ffmpeg left the film incomplete; the disk may be full", &last_lines));
        }
        Ok(Some(self.draft))
    }
}
