//! The command line's grammar. The doc comments here are its `--help`.

use std::path::PathBuf;

use clap::{ArgGroup, Args, Parser, Subcommand, ValueEnum, ValueHint, value_parser};

use super::values;
use super::values::{FrameRange, SequencePart};
use crate::base::limits;
use crate::base::limits::Limit;
use crate::base::text_file::NamedEncoding;
use crate::exec::Compiling;
use crate::io::export::Exposure;
use crate::runtime::script::Options;

const EXAMPLES: &str = "\
Examples:
  anim demo                              Play an example
  anim ball.anim                         Play a script, reloading it when it is saved
  anim render ball.anim -o ball.gif      Write a GIF
  anim eval ball.anim height --frame 20  Print a value
  anim                                   Start the REPL";

/// A small language for animation
#[derive(Debug, Parser)]
#[command(name = "anim", bin_name = "anim", version, after_help = EXAMPLES)]
#[command(override_usage = "anim [FILE] [OPTIONS]\n       anim <COMMAND> [OPTIONS]")]
pub(super) struct CommandLine {
    #[command(subcommand)]
    pub command: Command,
    /// How many threads to use [default: one for each core]
    #[arg(long, global = true, value_name = "N", display_order = 100, value_parser = value_parser!(u16).range(1..=1024))]
    pub threads: Option<u16>,
    /// Raise or lower a limit, as in work=1e9 or memory=8G; may be repeated
    #[arg(long, global = true, value_name = "NAME=VALUE", display_order = 101)]
    #[arg(value_parser = values::limit, long_help = limits_help())]
    pub limit: Vec<(&'static Limit, usize)>,
}

fn limits_help() -> String {
    let line = |limit: &&Limit| {
        let first_sentence = limit.about.split(['.', ';']).next().unwrap_or_default();
        format!("\n  {:24}{first_sentence}", format!("{}={limit}", limit.name))
    };
    let lines: String = limits::ALL.iter().map(line).collect();
    format!("Raise or lower a limit, as in work=1e9 or memory=8G; may be repeated. The defaults are:{lines}")
}

#[derive(Debug, Subcommand)]
pub(super) enum Command {
    /// Play a script in a window, reloading it when it is saved
    Run(Run),
    /// Evaluate, define and draw line by line
    Repl(Repl),
    /// Play a built-in example
    Demo(Demo),
    /// Write a picture, a numbered sequence, a GIF or a video
    Render(Render),
    /// Print the values of expressions
    Eval(Eval),
    /// Run the tests of scripts and folders
    Test(Test),
    /// Report every error and warning, without running
    Check(Check),
    /// Draw motion curves against time
    Plot(Plot),
    /// Draw a contact sheet or an onion skin
    Sheet(Sheet),
    /// Search the params for the best value of an expression
    Optimize(Optimize),
    /// Time how long frames take
    Bench(Bench),
    /// Format scripts, keeping their comments
    Fmt(Fmt),
    /// Explain a built-in, or list them all
    Doc(Doc),
    /// Print a completion script for a shell
    Completions { shell: clap_complete::Shell },
}

/// What the command line may change about a script.
#[derive(Args, Clone, Debug, Default)]
#[command(next_display_order = 50)]
pub(crate) struct Overrides {
    /// Give a `param` another value; may be repeated
    #[arg(long, value_name = "NAME=VALUE", value_parser = values::setting)]
    pub set: Vec<(String, String)>,
    /// The picture's size in pixels, such as 1920x1080
    #[arg(long, value_name = "WxH", value_parser = values::size)]
    pub size: Option<(usize, usize)>,
    /// Samples per pixel; 1 turns anti-aliasing off
    #[arg(long, value_name = "N", value_parser = values::samples)]
    pub samples: Option<u32>,
    /// Replay keys and the mouse from a recording
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    pub input: Option<PathBuf>,
    /// When to turn the script into machine code; it changes only the speed
    #[arg(long, value_name = "WHEN", value_enum, default_value_t, hide_short_help = true)]
    pub compile: Compile,
}

#[derive(ValueEnum, Clone, Copy, Debug, Default)]
pub(crate) enum Compile {
    /// Each function once it has run for a few milliseconds
    #[default]
    Hot,
    Never,
    Always,
}

impl Overrides {
    pub fn options(&self) -> Options {
        let Overrides { set, size, samples, input, compile } = self.clone();
        let compiling = match compile {
            Compile::Hot => Compiling::WhenHot,
            Compile::Never => Compiling::Never,
            Compile::Always => Compiling::Every(0),
        };
        Options { params: set, size, samples, input, compiling, ..Options::default() }
    }
}

#[derive(Args, Clone, Copy, Debug, Default)]
pub(crate) struct When {
    /// One frame; it may be fractional
    #[arg(long, value_name = "N", allow_hyphen_values = true, conflicts_with = "frames", value_parser = values::frame)]
    pub frame: Option<f64>,
    #[command(flatten)]
    pub span: Span,
}

#[derive(Args, Clone, Copy, Debug, Default)]
pub(crate) struct Span {
    /// The frames from A up to but not including B
    #[arg(long, value_name = "A..B", allow_hyphen_values = true, value_parser = values::frame_range)]
    pub frames: Option<FrameRange>,
}

#[derive(Args, Debug)]
pub(super) struct Play {
    /// Close the window after the last frame
    #[arg(long)]
    pub once: bool,
    /// Save the keys and the mouse when the window closes, for --input
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    pub record: Option<PathBuf>,
    /// Open paused on this frame; with --once, play from it
    #[arg(long, value_name = "N", allow_hyphen_values = true, value_parser = values::frame)]
    pub frame: Option<f64>,
    #[command(flatten)]
    pub span: Span,
    #[command(flatten)]
    pub overrides: Overrides,
}

#[derive(Args, Debug)]
pub(super) struct Run {
    /// The script
    #[arg(value_hint = ValueHint::FilePath)]
    pub file: PathBuf,
    #[command(flatten)]
    pub play: Play,
}

#[derive(Args, Debug)]
pub(super) struct Repl {
    /// A script to start from
    #[arg(value_hint = ValueHint::FilePath)]
    pub file: Option<PathBuf>,
    /// The frame to start on
    #[arg(long, value_name = "N", allow_hyphen_values = true, value_parser = values::frame)]
    pub frame: Option<f64>,
    #[command(flatten)]
    pub overrides: Overrides,
}

#[derive(Args, Debug)]
pub(super) struct Demo {
    /// Which example
    pub name: Option<String>,
    /// Name the examples
    #[arg(long, conflicts_with_all = ["name", "print"])]
    pub list: bool,
    /// Print the example's source instead of playing it
    #[arg(long)]
    pub print: bool,
    #[command(flatten)]
    pub play: Play,
}

#[derive(Args, Debug)]
pub(super) struct Render {
    /// The script
    #[arg(value_hint = ValueHint::FilePath)]
    pub file: PathBuf,
    /// A .png, .gif, .apng, .mp4, .webm, .y4m, .svg, .glb or .bvh file; dir/%04d.png for a sequence; - for Y4M on standard output
    #[arg(short, long, value_name = "OUT", allow_hyphen_values = true, value_hint = ValueHint::FilePath)]
    pub output: PathBuf,
    /// The pose that a .bvh file is to hold
    #[arg(long, value_name = "EXPR")]
    pub pose: Option<String>,
    #[command(flatten)]
    pub options: RenderOptions,
    #[command(flatten)]
    pub overrides: Overrides,
}

#[derive(Args, Clone, Copy, Debug, Default)]
pub(crate) struct RenderOptions {
    #[command(flatten)]
    pub when: When,
    /// Leave the background clear (PNG, APNG, GIF, WebM and SVG)
    #[arg(long)]
    pub transparent: bool,
    /// Blur what moves, by blending N pictures into each frame [default: 8]
    #[arg(long, value_name = "N", num_args = 0..=1, default_missing_value = "8")]
    #[arg(value_parser = value_parser!(u32).range(1..=i64::from(Exposure::MOST_PICTURES)))]
    pub motion_blur: Option<u32>,
    /// Write only the Kth of N equal runs of a sequence's frames
    #[arg(long, value_name = "K/N", value_parser = values::part)]
    pub part: Option<SequencePart>,
    /// Keep the frames of a sequence that are already there, and write the rest
    #[arg(long)]
    pub resume: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub(super) enum TextFormat {
    Text,
    Csv,
    Json,
}

#[derive(Args, Debug)]
pub(super) struct Eval {
    /// The script
    #[arg(value_hint = ValueHint::FilePath)]
    pub file: PathBuf,
    /// Expressions, which may use the script's names
    #[arg(value_name = "EXPR", required = true, value_parser = values::expression)]
    pub expressions: Vec<String>,
    #[command(flatten)]
    pub when: When,
    /// How to print the values
    #[arg(long, default_value = "text")]
    pub format: TextFormat,
    #[command(flatten)]
    pub overrides: Overrides,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub(super) enum TestFormat {
    Text,
    Junit,
    Json,
}

#[derive(Args, Debug)]
pub(super) struct Test {
    /// Scripts, and folders to search for them
    #[arg(value_name = "PATH", required = true, value_hint = ValueHint::AnyPath)]
    pub paths: Vec<PathBuf>,
    /// Run only the tests whose titles hold this text, in any letter case
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    pub filter: Option<String>,
    /// How to report the results
    #[arg(long, value_enum, default_value = "text")]
    pub format: TestFormat,
    /// Rewrite the reference pictures of `looks_like`
    #[arg(long)]
    pub update: bool,
    #[command(flatten)]
    pub overrides: Overrides,
}

#[derive(Args, Debug)]
pub(super) struct Check {
    /// Scripts, and folders to search for them
    #[arg(value_name = "FILE", required = true, value_hint = ValueHint::AnyPath)]
    pub paths: Vec<PathBuf>,
    #[command(flatten)]
    pub overrides: Overrides,
}

#[derive(Args, Debug)]
#[command(mut_arg("size", |size| size.help("The plot's size in pixels [default: 1280x720]")))]
pub(super) struct Plot {
    /// The script
    #[arg(value_hint = ValueHint::FilePath)]
    pub file: PathBuf,
    /// Expressions; a vector, colour, rotation or record gives a curve for each part
    #[arg(value_name = "EXPR", required = true, value_parser = values::expression)]
    pub expressions: Vec<String>,
    /// The picture to write
    #[arg(short, long, value_name = "OUT.png", allow_hyphen_values = true, value_hint = ValueHint::FilePath)]
    pub output: PathBuf,
    #[command(flatten)]
    pub span: Span,
    #[command(flatten)]
    pub overrides: Overrides,
}

#[derive(Args, Debug)]
#[command(mut_arg("size", |size| size.help("The size of each frame in pixels, such as 320x180")))]
pub(super) struct Sheet {
    /// The script
    #[arg(value_hint = ValueHint::FilePath)]
    pub file: PathBuf,
    /// The picture to write
    #[arg(short, long, value_name = "OUT.png", allow_hyphen_values = true, value_hint = ValueHint::FilePath)]
    pub output: PathBuf,
    /// Lay the frames over one another, the earlier ones fainter
    #[arg(long)]
    pub onion: bool,
    /// How many frames to show, evenly spread from the first to the last
    #[arg(long, value_name = "N", default_value = "12", value_parser = value_parser!(u16).range(1..=256))]
    pub count: u16,
    /// How many frames go in a row
    #[arg(long, value_name = "N", conflicts_with = "onion", value_parser = value_parser!(u16).range(1..=256))]
    pub columns: Option<u16>,
    #[command(flatten)]
    pub span: Span,
    #[command(flatten)]
    pub overrides: Overrides,
}

#[derive(Args, Debug)]
#[command(group = ArgGroup::new("score").args(["maximize", "minimize"]).required(true))]
#[command(mut_arg("set", |set| set.help("Hold a `param` at a value, out of the search; may be repeated")))]
pub(super) struct Optimize {
    /// The script; its params that have ranges are searched
    #[arg(value_hint = ValueHint::FilePath)]
    pub file: PathBuf,
    /// The number to make as great as possible
    #[arg(long, alias = "maximise", value_name = "EXPR", allow_hyphen_values = true, value_parser = values::expression)]
    pub maximize: Option<String>,
    /// The number to make as small as possible
    #[arg(long, alias = "minimise", value_name = "EXPR", allow_hyphen_values = true, value_parser = values::expression)]
    pub minimize: Option<String>,
    /// The frame on which to read it [default: 0]
    #[arg(long, value_name = "N", allow_hyphen_values = true, value_parser = values::frame)]
    pub frame: Option<f64>,
    /// How many times to run the script
    #[arg(long, value_name = "RUNS", default_value = "2000", allow_hyphen_values = true, value_parser = values::budget)]
    pub budget: usize,
    /// Another seed gives another search
    #[arg(long, value_name = "N", default_value = "0", allow_hyphen_values = true)]
    pub seed: u64,
    /// Put the best values into the script
    #[arg(long)]
    pub write: bool,
    /// Save the best run of each generation, in a .csv or .json file
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    pub log: Option<PathBuf>,
    /// The runs in a generation [default: 4 + 3 ln(unknowns)]
    #[arg(long, value_name = "RUNS", value_parser = values::population)]
    pub population: Option<usize>,
    /// How far the first generation strays from the script's values, as a share of each range
    #[arg(long, value_name = "SHARE", default_value = "0.25", value_parser = values::spread)]
    pub spread: f64,
    #[command(flatten)]
    pub overrides: Overrides,
}

#[derive(Args, Debug)]
pub(super) struct Bench {
    /// The script
    #[arg(value_hint = ValueHint::FilePath)]
    pub file: PathBuf,
    #[command(flatten)]
    pub when: When,
    /// How to print the times
    #[arg(long, default_value = "text")]
    pub format: TextFormat,
    #[command(flatten)]
    pub overrides: Overrides,
}

#[derive(Args, Debug)]
pub(super) struct Fmt {
    /// Scripts, and folders to search for them; - formats standard input to standard output
    #[arg(value_name = "FILE", required = true, value_hint = ValueHint::AnyPath)]
    pub paths: Vec<PathBuf>,
    /// Change nothing; name the scripts that are not formatted, and fail if there are any
    #[arg(long)]
    pub check: bool,
    /// Convert to UTF-8 from this encoding, such as windows-1252; also for recordings and data files
    #[arg(long, value_name = "ENCODING", value_parser = values::encoding)]
    pub from: Option<NamedEncoding>,
}

#[derive(Args, Debug)]
pub(super) struct Doc {
    /// The built-in to explain
    pub name: Option<String>,
}
