//! Reads the points of a C3D file, after the user guide of c3d.org. Analog channels and events are passed over.
//!
//! The c3dio crate is not used: it allocates all that a header claims before it looks at the file's size, panics on
//! broken offsets, and refuses or misreads many files that capture systems write.

use std::collections::BTreeSet;
use std::path::Path;

use glam::DVec3;

use super::c3d_parameters::{Parameters, Processor};
use super::name_all;
use super::units::metres_in;
use crate::engines::rig::editing::{Markers, Trajectory};
use crate::io::formats::file;
use crate::io::formats::model::{ReadError, ReadResult, Report};

const BLOCK: usize = 512;
/// The second byte of every file.
const KEY: u8 = 0x50;
/// The lists of points that hold what a model worked out, and are not places.
const OUTPUTS: [&str; 6] = ["ANGLES", "FORCES", "MOMENTS", "POWERS", "SCALARS", "REACTIONS"];

/// Where the header has each of its numbers.
mod header {
    pub const POINTS: usize = 2;
    pub const ANALOGS: usize = 4;
    pub const FIRST_FRAME: usize = 6;
    pub const LAST_FRAME: usize = 8;
    pub const SCALE: usize = 12;
    pub const DATA_BLOCK: usize = 16;
    pub const RATE: usize = 20;
}

/// The bytes from a block on. Blocks count from 1, and the first is the header.
fn from_block(bytes: &[u8], block: usize) -> Option<&[u8]> {
    bytes.get(block.checked_sub(1)? * BLOCK..).filter(|_| block > 1)
}

fn processor(bytes: &[u8]) -> Option<Processor> {
    Processor::of(*from_block(bytes, usize::from(*bytes.first()?))?.get(3)?)
}

pub(in crate::io::formats) fn is_c3d(start: &[u8]) -> bool {
    start.get(1) == Some(&KEY) && start[..start.len().min(BLOCK)].contains(&0) && processor(start).is_some()
}

/// How the frames are written.
struct Layout {
    processor: Processor,
    /// What integers are multiplied by. With none, the numbers are floats.
    scale: Option<f64>,
    points: usize,
    /// The analog numbers that follow the points of each frame.
    analogs: usize,
}

impl Layout {
    fn number_size(&self) -> usize {
        if self.scale.is_some() { 2 } else { 4 }
    }

    fn frame_size(&self) -> usize {
        (4 * self.points + self.analogs) * self.number_size()
    }

    /// A point's fourth number is its residual, which is negative where it was not seen.
    fn place(&self, frame: &[u8], point: usize) -> Option<DVec3> {
        let [x, y, z, residual] = [0, 1, 2, 3].map(|index| {
            let bytes = &frame[(4 * point + index) * self.number_size()..];
            let scaled = |scale| f64::from(self.processor.word(bytes).cast_signed()) * scale;
            self.scale.map_or_else(|| self.processor.float(bytes), scaled)
        });
        Some(DVec3::new(x, y, z)).filter(|place| place.is_finite() && (residual >= 0.0 || residual.is_nan()))
    }
}

pub(super) fn read(path: &Path, bytes: &[u8], report: &mut Report) -> ReadResult<Markers> {
    let fault = |at: usize, message: &str| ReadError::new(path, format!("byte {at}"), message);
    let cut = |part: &str| fault(bytes.len(), &format!("it ends before its {part}; is the file cut short?"));
    if bytes.get(1) != Some(&KEY) || bytes[0] < 2 {
        return Err(fault(0, "it does not start as C3D does"));
    }
    let section =
        from_block(bytes, bytes[0].into()).filter(|it| it.len() >= 4).ok_or_else(|| cut("parameters"))?;
    let processor = processor(bytes).ok_or_else(|| {
        fault(bytes.len() - section.len() + 3, "the processor type is not that of Intel, DEC or MIPS")
    })?;
    let word = |at: usize| usize::from(processor.word(&bytes[at..]));
    let parameters = Parameters::read(section, processor);
    let stated = |name: &str| parameters.number("POINT", name);

    // The header and the parameters say many things twice, and either may be wrong or missing.
    let is_positive = |number: &f64| number.is_normal() && *number > 1e-30;
    let rate = [Some(processor.float(&bytes[header::RATE..])), stated("RATE")]
        .into_iter()
        .flatten()
        .find(is_positive);
    let scale = Some(processor.float(&bytes[header::SCALE..])).filter(|scale| is_positive(&scale.abs()));
    let scale = scale.or(stated("SCALE")).unwrap_or(-1.0);
    let scale = Some(scale).filter(is_positive);
    let block = Some(word(header::DATA_BLOCK)).filter(|block| *block > 1);
    let block =
        block.or(stated("DATA_START").map(|block| block.min(65535.0) as usize)).filter(|block| *block > 1);
    let block = block.ok_or_else(|| fault(header::DATA_BLOCK, "it does not say where its frames start"))?;
    let data = from_block(bytes, block).ok_or_else(|| cut("frames"))?;
    let claimed = frame_count(word(header::FIRST_FRAME), word(header::LAST_FRAME), &parameters);

    let by_header = Layout { processor, scale, points: word(header::POINTS), analogs: word(header::ANALOGS) };
    let by_parameters = || {
        let samples = (parameters.number("ANALOG", "RATE")? / rate?).round();
        let analogs = (parameters.number("ANALOG", "USED")? * samples).min(1e8) as usize;
        Some(Layout { points: stated("USED")?.min(65535.0) as usize, analogs, ..by_header })
    };
    let fills_the_file = |layout: &Layout| {
        let spare =
            claimed.and_then(|frames| data.len().checked_sub(frames.checked_mul(layout.frame_size())?));
        spare.is_some_and(|spare| spare <= BLOCK)
    };
    let layout =
        by_parameters().filter(|it| fills_the_file(it) && !fills_the_file(&by_header)).unwrap_or(by_header);
    if layout.points == 0 {
        return Err(fault(
            header::POINTS,
            "it has no markers; analog channels, such as forces, are not read",
        ));
    }
    let rate = rate.ok_or_else(|| fault(header::RATE, "it states no frame rate"))?;

    let frames = data.chunks_exact(layout.frame_size());
    let unpadded =
        || frames.clone().rposition(|frame| frame.iter().any(|byte| *byte != 0)).map_or(0, |last| last + 1);
    let claimed = claimed.unwrap_or_else(unpadded);
    let count = claimed.min(frames.len());
    if count == 0 {
        return Err(if claimed == 0 {
            fault(header::LAST_FRAME, "it has no frames")
        } else {
            cut("first frame")
        });
    }
    if count < claimed {
        report.warn(fault(
            bytes.len(),
            &format!("it says {claimed} frames, but has only {count}; is it cut short?"),
        ));
    }
    let size = (layout.points * size_of::<Option<DVec3>>() + size_of::<f64>()).saturating_mul(count);
    file::room_for(size).map_err(|reason| ReadError::new(path, "", reason))?;

    let mut labels = parameters.texts("POINT", "LABELS", layout.points).into_iter();
    let trajectory = |point: usize| Trajectory {
        name: labels.next().unwrap_or_default(),
        places: frames.clone().take(count).map(|frame| layout.place(frame, point)).collect(),
    };
    let worked_out: BTreeSet<String> =
        OUTPUTS.iter().flat_map(|list| parameters.texts("POINT", list, layout.points)).collect();
    let is_output = |it: &Trajectory| !it.name.is_empty() && worked_out.contains(&it.name);
    let (mut outputs, mut trajectories): (Vec<_>, Vec<_>) =
        (0..layout.points).map(trajectory).partition(is_output);
    name_all(trajectories.iter_mut().chain(&mut outputs));
    trajectories.iter_mut().for_each(Trajectory::open_gaps_at_origin);
    if !trajectories.iter().any(|it| it.places.iter().any(Option::is_some)) {
        report.warn(ReadError::new(path, "", "no marker is seen in any frame"));
    }
    let text = |name: &str| parameters.texts("POINT", name, 1).pop();
    Ok(Markers {
        times: (0..count).map(|frame| frame as f64 / rate).collect(),
        trajectories,
        outputs,
        error: None,
        unit: text("UNITS").and_then(|unit| metres_in(unit.split_whitespace().next()?)),
        up: text("Y_SCREEN").and_then(|name| axis(&name)),
    })
}

/// The header counts only to 65,535, and programs go past that in three ways. With none, the frames fill the file.
fn frame_count(first: usize, last: usize, parameters: &Parameters) -> Option<usize> {
    const MOST: usize = u16::MAX as usize;
    let field = |name: &str| parameters.long("TRIAL", name);
    let span =
        field("ACTUAL_START_FIELD").zip(field("ACTUAL_END_FIELD")).filter(|(_, end)| *end >= MOST as f64);
    let counts = ["LONG_FRAMES", "FRAMES"].into_iter().filter_map(|name| parameters.number("POINT", name));
    let long = counts.chain(span.map(|(start, end)| end - start + 1.0)).map(|count| count as usize).max();
    let short = (last + 1).checked_sub(first).filter(|_| last < MOST);
    long.filter(|long| *long > MOST || span.is_some()).or(short)
}

/// As in `+Z`. Qualisys has written `-Z` where z is up, so a negative axis tells nothing.
fn axis(name: &str) -> Option<DVec3> {
    let is_named = |axis: &&str| name.trim_start_matches('+').eq_ignore_ascii_case(axis);
    ["x", "y", "z"].iter().position(is_named).map(|index| DVec3::AXES[index])
}
