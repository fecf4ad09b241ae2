//! Reads BVH, forgiving layout and letter case but no wrong number.

use std::iter::Peekable;
use std::path::Path;
use std::sync::Arc;

use glam::{DQuat, DVec3};

use super::END_SUFFIX;
use crate::engines::rig::{Clip, Interpolation, Joint, Keys, Model, Pose, Property, Skeleton};
use crate::io::formats::model::{ReadError, ReadResult, Report};
use crate::io::formats::words::{Decimals, Word};
use crate::io::formats::{file, words};

#[derive(Clone, Copy, PartialEq)]
enum Quantity {
    Position,
    Rotation,
    Scale,
}

/// One column of the rows. A joint's columns stand together.
#[derive(Clone, Copy)]
struct BvhColumn {
    joint: usize,
    kind: Quantity,
    axis: usize,
}

struct Parser<'a, Words: Iterator<Item = Word<'a>>> {
    text: &'a str,
    words: Peekable<Words>,
    last: Word<'a>,
    joints: Vec<Joint>,
    columns: Vec<BvhColumn>,
}

pub(crate) fn read(file: &Path, bytes: &[u8], report: &mut Report) -> ReadResult<Model> {
    let text = file::text(file, bytes)?;
    let last = words::lines(file, &text).next().ok_or_else(|| ReadError::new(file, "", "it is empty"))?;
    let words = words::lines(file, &text).flat_map(Word::words).flat_map(split_braces).peekable();
    let mut parser = Parser { text: &text, words, last, joints: Vec::new(), columns: Vec::new() };
    let motion = parser.hierarchy(report).and_then(|()| {
        let has_motion = parser.words.peek().is_some();
        has_motion.then(|| parser.motion(report)).transpose()
    });
    let motion = motion.map_err(|fault| words::blame_cut(fault, &text))?;
    if motion.is_none() {
        report.warn(parser.last.end().fault("it ends with no MOTION; is the file cut short?"));
    }

    let Parser { joints, columns, .. } = parser;
    let rest = Arc::new(Pose::rest(Arc::new(Skeleton::loaded(joints, Vec::new(), Vec::new()))));
    let clip = motion.map(|(frame_time, rows)| {
        let name = file.file_stem().unwrap_or_default().to_string_lossy().into_owned();
        Arc::new(Clip::new(name, rest.clone(), keys(rest.skeleton().joints(), &columns, frame_time, &rows)))
    });
    Ok(Model { rest, clips: clip.into_iter().collect(), unit: None, up: None })
}

/// `Hips{` is two words.
fn split_braces(word: Word) -> impl Iterator<Item = Word> {
    let pieces = word.text.split_inclusive(['{', '}']).flat_map(|piece| {
        <[&str; 2]>::from(piece.split_at(piece.len() - usize::from(piece.ends_with(['{', '}']))))
    });
    pieces.filter(|piece| !piece.is_empty()).map(move |piece| word.part(piece))
}

impl<'a, Words: Iterator<Item = Word<'a>>> Parser<'a, Words> {
    /// At the end of the file, an empty word.
    fn next(&mut self) -> Word<'a> {
        self.last = self.words.next().unwrap_or(self.last.end());
        self.last
    }

    fn expect(&mut self, keyword: &str) -> ReadResult<()> {
        let word = self.next();
        if word.is(keyword) { Ok(()) } else { Err(word.expected(&format!("`{keyword}`"))) }
    }

    fn hierarchy(&mut self, report: &mut Report) -> ReadResult<()> {
        self.expect("HIERARCHY")?;
        let mut open: Vec<usize> = Vec::new();
        loop {
            let Some(&joint) = open.last() else {
                if !self.joints.is_empty() && self.words.peek().is_none_or(|word| word.is("MOTION")) {
                    return Ok(());
                }
                self.words.next_if(|word| word.is("HIERARCHY"));
                if !self.next().is("ROOT") {
                    let what = if self.joints.is_empty() { "`ROOT`" } else { "`MOTION` or another `ROOT`" };
                    return Err(self.last.expected(what));
                }
                open.push(self.open_joint(None, false, report)?);
                continue;
            };
            let word = self.next();
            match word.text.to_ascii_uppercase().as_str() {
                "JOINT" => open.push(self.open_joint(Some(joint), false, report)?),
                "END" | "ENDSITE" => open.push(self.open_joint(Some(joint), true, report)?),
                "OFFSET" => {
                    for axis in 0..3 {
                        self.joints[joint].offset[axis] = self.next().number()?;
                    }
                }
                "CHANNELS" => self.channels(joint)?,
                "}" => drop(open.pop()),
                _ => {
                    let name = &self.joints[joint].name;
                    let what = format!("OFFSET, CHANNELS, JOINT, End Site or the `}}` that closes `{name}`");
                    return Err(word.expected(&what));
                }
            }
        }
    }

    /// Reads the name, which is the rest of the line, and the brace.
    fn open_joint(&mut self, parent: Option<usize>, is_end: bool, report: &mut Report) -> ReadResult<usize> {
        self.last.room_for(0)?;
        let line = self.last.line;
        let mut name: Option<Word> = None;
        let is_in_name =
            |word: &Word, is_first| word.text != "{" && (word.line == line || is_first && is_end);
        while let Some(word) = self.words.next_if(|word| is_in_name(word, name.is_none())) {
            name = Some(name.map_or(word, |first| first.to(word)));
        }
        if name.is_none() && !is_end {
            name = self.words.next_if(|word| word.text != "{");
        }
        self.expect("{")?;
        let name = match parent.filter(|_| is_end) {
            Some(parent) => format!("{}{END_SUFFIX}", self.joints[parent].name),
            None => name.map_or("joint".into(), |name| report.name(name.text, |it| name.fault(it))),
        };
        self.joints.push(Joint::free(name, parent, DVec3::ZERO));
        Ok(self.joints.len() - 1)
    }

    fn channels(&mut self, joint: usize) -> ReadResult<()> {
        let count =
            self.next().text.parse::<u8>().map_err(|_| self.last.expected("the number of channels"))?;
        let what = || format!("{count} channels, such as Xposition or Zrotation");
        for _ in 0..count {
            let name = self.next().text.to_ascii_lowercase();
            let axis = ["x", "y", "z"].iter().position(|axis| name.starts_with(axis));
            let (kind, axis) = match (name.get(1..), axis) {
                (Some("position"), Some(axis)) => (Quantity::Position, axis),
                (Some("rotation"), Some(axis)) => (Quantity::Rotation, axis),
                (Some("scale"), Some(axis)) => (Quantity::Scale, axis),
                _ => return Err(self.last.expected(&what())),
            };
            self.columns.push(BvhColumn { joint, kind, axis });
        }
        Ok(())
    }

    /// The word after a label such as `Frames:`, however the colon is spaced.
    fn labelled(&mut self, label: &str) -> ReadResult<Word<'a>> {
        let word = self.next();
        let parts = word.text.split_at_checked(label.len()).filter(|(start, _)| word.part(start).is(label));
        let (_, mut after) = parts.ok_or_else(|| word.expected(&format!("`{label}:`")))?;
        while after.trim_start_matches(':').is_empty() && self.words.peek().is_some() {
            after = self.next().text;
        }
        Ok(self.last.part(after.trim_start_matches(':')))
    }

    /// The seconds between rows, and the rows' numbers.
    fn motion(&mut self, report: &mut Report) -> ReadResult<(f64, Vec<f64>)> {
        self.expect("MOTION")?;
        let count = self.labelled("Frames")?;
        let claimed = count.number()?;
        self.expect("Frame")?;
        let time = self.labelled("Time")?;
        let frame_time = time.number()?;

        let mut decimals = Decimals::default();
        let rows = self.rows(&mut decimals)?;
        if self.last.ends(self.text) && decimals.is_last_short() {
            report.warn(self.last.fault(Decimals::CUT));
        }
        let found = rows.len().checked_div(self.columns.len()).unwrap_or(0);
        if frame_time <= 0.0 && found > 1 {
            return Err(time.expected("the seconds between frames, more than 0"));
        }
        if found as f64 != claimed && !self.columns.is_empty() {
            let cause = if (found as f64) < claimed { ", so it may be cut short" } else { "" };
            let message = format!("it says {claimed} frames, but has {found} rows{cause}; the rows are used");
            report.warn(count.fault(message));
        }
        Ok((frame_time, rows))
    }

    /// Rows may be wrapped or run together, but a number lost or gained would shift all the rest.
    fn rows(&mut self, decimals: &mut Decimals) -> ReadResult<Vec<f64>> {
        let width = self.columns.len();
        let mut numbers = Vec::new();
        let (mut first_broken, mut whole_lines, mut broken_lines) = (None, 0, 0);
        while let Some(line) = self.words.peek().map(|word| word.line) {
            let (start, mut extra) = (numbers.len(), None);
            while let Some(word) = self.words.next_if(|word| word.line == line) {
                extra = extra.or((numbers.len() - start == width).then_some(word));
                if numbers.len().is_power_of_two() {
                    // The list doubles, and its keys take twice as much again.
                    word.room_for(4 * size_of_val(&numbers[..]))?;
                }
                numbers.push(word.number()?);
                decimals.note(word.text);
                self.last = word;
            }
            let count = numbers.len() - start;
            *if count == width { &mut whole_lines } else { &mut broken_lines } += 1;
            if count != width && first_broken.is_none() {
                let message = format!("this row has {count} numbers, but the joints have {width} channels");
                first_broken = Some(extra.unwrap_or(self.last.end()).fault(message));
            }
            // Wrapped rows end where lines do; so do rows that are run together.
            if start % width.max(1) != 0 && start % width.max(1) + count > width {
                whole_lines += broken_lines;
            }
        }
        match first_broken {
            Some(fault) if whole_lines > 0 || !numbers.len().is_multiple_of(width) => Err(fault),
            _ => Ok(numbers),
        }
    }
}

fn keys(joints: &[Joint], columns: &[BvhColumn], frame_time: f64, rows: &[f64]) -> Vec<Keys> {
    if rows.is_empty() {
        return Vec::new();
    }
    let rows: Vec<&[f64]> = rows.chunks_exact(columns.len()).collect();
    let times: Arc<[f64]> = (0..rows.len()).map(|row| row as f64 * frame_time).collect();
    let added = positions_are_added(joints, columns, rows[0]);
    let mut own = vec![Vec::new(); joints.len()];
    columns.iter().enumerate().for_each(|(index, column)| own[column.joint].push((index, *column)));

    let mut keys = Vec::new();
    for (joint, own) in own.iter().enumerate() {
        for (kind, property) in [
            (Quantity::Position, Property::Offset(joint)),
            (Quantity::Rotation, Property::Rotation(joint)),
            (Quantity::Scale, Property::Scale(joint)),
        ] {
            let columns: Vec<_> = own.iter().filter(|(_, column)| column.kind == kind).collect();
            let value = |row: &&[f64]| {
                let (mut rotation, offset) = (DQuat::IDENTITY, joints[joint].offset);
                let mut vector = if kind == Quantity::Scale { DVec3::ONE } else { offset };
                for &&(index, BvhColumn { axis, .. }) in &columns {
                    match kind {
                        Quantity::Rotation => {
                            rotation *= DQuat::from_axis_angle(DVec3::AXES[axis], row[index].to_radians())
                        }
                        Quantity::Position if added => vector[axis] = offset[axis] + row[index],
                        Quantity::Position | Quantity::Scale => vector[axis] = row[index],
                    }
                }
                if kind == Quantity::Rotation { rotation.into() } else { vector.extend(0.0) }
            };
            if !columns.is_empty() {
                let (interpolation, values) = (Interpolation::Linear, rows.iter().map(value).collect());
                keys.push(Keys { property, interpolation, times: times.clone(), values });
            }
        }
    }
    keys
}

/// Programs disagree on whether position channels replace a joint's OFFSET. Bones keep their lengths, so it
/// shows below the root: if most of those positions are nearer to zero than to their OFFSETs, they are to be added.
fn positions_are_added(joints: &[Joint], columns: &[BvhColumn], row: &[f64]) -> bool {
    let (mut if_added, mut if_replaced) = (0, 0);
    for (column, value) in columns.iter().zip(row) {
        let joint = &joints[column.joint];
        if column.kind == Quantity::Position && joint.parent.is_some() {
            let from_offset = (value - joint.offset[column.axis]).abs();
            if_added += usize::from(value.abs() < 0.25 * from_offset);
            if_replaced += usize::from(value.abs() > from_offset);
        }
    }
    if_added > if_replaced
}
