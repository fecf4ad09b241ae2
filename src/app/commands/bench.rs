//! `anim bench`

use std::time::Instant;

use super::opened::Opened;
use crate::app::args::{Bench, TextFormat};
use crate::app::failure::Failure;
use crate::app::terminal;
use crate::app::terminal::{Progress, counted};
use crate::scene::Picture;

pub(super) fn run(args: &Bench) -> Result<(), Failure> {
    let mut script = Opened::new(&args.file, &args.overrides)?;
    let frames: Vec<f64> = match args.when.frame {
        Some(frame) => vec![frame],
        None => script.frames(args.when.span)?.map(|frame| frame as f64).collect(),
    };
    let progress = Progress::new("timing", frames.len() as u64);
    let (look, mut picture) = (script.look(), Picture::default());
    let mut times = Vec::with_capacity(frames.len());
    for frame in frames {
        let start = Instant::now();
        script.draw(frame, &look, &mut picture)?;
        times.push((start.elapsed().as_secs_f64() * 1000.0, frame));
        progress.advance();
    }
    drop(progress);

    times.sort_by(|a, b| a.0.total_cmp(&b.0));
    let count = times.len();
    let median = (times[(count - 1) / 2].0 + times[count / 2].0) / 2.0;
    let mean = times.iter().map(|time| time.0).sum::<f64>() / count as f64;
    let (worst, worst_frame) = times[count - 1];
    let (settings, threads) = (script.settings(), rayon::current_num_threads());
    let ((width, height), samples) = (settings.size, settings.samples);
    let fields = [
        ("frames", count.to_string()),
        ("median_ms", format!("{median:.4}")),
        ("worst_ms", format!("{worst:.4}")),
        ("mean_ms", format!("{mean:.4}")),
        ("worst_frame", worst_frame.to_string()),
        ("width", width.to_string()),
        ("height", height.to_string()),
        ("samples", samples.to_string()),
        ("threads", threads.to_string()),
    ];
    let names = fields.each_ref().map(|field| field.0);
    terminal::print(&match args.format {
        TextFormat::Json => {
            format!("{{{}}}\n", fields.map(|(name, value)| format!("\"{name}\": {value}")).join(", "))
        }
        TextFormat::Csv => format!("{}\n{}\n", names.join(","), fields.map(|field| field.1).join(",")),
        TextFormat::Text => format!(
            "{} at {width}x{height}, {}, {}\nmedian {median:8.2} ms  ({:.0} fps)\nmean   {mean:8.2} ms\n\
             worst  {worst:8.2} ms  (frame {worst_frame})\n",
            counted(count as u64, "frame"),
            counted(samples.into(), "sample"),
            counted(threads as u64, "thread"),
            1000.0 / median,
        ),
    })
}
