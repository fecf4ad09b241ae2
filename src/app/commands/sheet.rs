//! `anim sheet`

use std::ops::Range;

use super::opened::Opened;
use crate::app::args::Sheet;
use crate::app::failure::Failure;
use crate::app::terminal::Progress;
use crate::base::limits::PICTURE_SIDE;
use crate::io::export::onion_skin;
use crate::io::export::sheet::{Cell, Layout};
use crate::scene::Picture;

/// The longer side of a frame on a contact sheet, unless `--size` says.
const CELL_SIDE: usize = 400;
/// What shows through a clear background: a grey on which both black and white can be seen.
const BACKDROP: f32 = 0.5;
/// Over all the frames, which are held in memory together.
const MOST_PIXELS: usize = 4 * PICTURE_SIDE * PICTURE_SIDE;

pub(super) fn run(args: &Sheet) -> Result<(), Failure> {
    super::expect_png(&args.output, "a sheet")?;
    let mut script = Opened::new(&args.file, &args.overrides)?;
    script.protect_inputs([args.output.clone()])?;
    let frames = spread(script.frames(args.span)?, args.count.into());

    let (mut look, fps) = (script.look(), script.settings().fps);
    let alpha = look.background[3];
    look.background = look.background.map(|part| part * alpha + BACKDROP * (1.0 - alpha));
    look.background[3] = 1.0;
    let longer = look.width.max(look.height);
    if !args.onion && args.overrides.size.is_none() && longer > CELL_SIDE {
        [look.width, look.height] = [look.width, look.height].map(|side| (side * CELL_SIDE).div_ceil(longer));
    }
    let size = (look.width, look.height);
    let columns =
        args.columns.map_or_else(|| Layout::columns_for(frames.len(), size), usize::from).min(frames.len());
    if frames.len() * size.0 * size.1 > MOST_PIXELS {
        let message = format!("{} frames of {}x{} are too much for one sheet", frames.len(), size.0, size.1);
        return Err(Failure::usage(message, "lower `--size` or `--count`"));
    }

    let progress = Progress::new("rendering", frames.len() as u64);
    let pictures = frames.iter().map(|&frame| {
        let mut picture = Picture::default();
        script.draw(frame as f64, &look, &mut picture)?;
        progress.advance();
        Ok::<_, Failure>((frame, picture))
    });
    let sheet = if args.onion {
        let labelled = pictures.map(|drawn| drawn.map(|(frame, picture)| (frame.to_string(), picture)));
        let background = look.background.map(|part| (part * 255.0).round() as u8);
        onion_skin(&labelled.collect::<Result<Vec<_>, _>>()?, background)
    } else {
        let cell = |(frame, picture)| Cell {
            picture,
            caption: format!("frame {frame}"),
            note: format!("{:.2} s", frame as f64 / fps),
        };
        Layout { cells: frames.len(), columns, size }.draw(pictures.map(|drawn| drawn.map(cell)))?
    };
    drop(progress);
    super::write_png(&args.output, &sheet)
}

/// Up to `count` whole frames, from the first to the last.
fn spread(frames: Range<i64>, count: i64) -> Vec<i64> {
    let span = frames.end - 1 - frames.start;
    let gaps = (count - 1).min(span);
    (0..=gaps).map(|index| frames.start + (index * span + gaps / 2) / gaps.max(1)).collect()
}
