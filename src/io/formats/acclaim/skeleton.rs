//! Reads ASF, after Acclaim's "Skeleton File Definition V1.10". Unknown keywords are passed over, as that asks.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use glam::{DQuat, DVec3};

use super::{statements, value};
use crate::engines::rig::{Joint, Pose, Skeleton};
use crate::io::formats::bvh::END_SUFFIX;
use crate::io::formats::model::{ReadError, ReadResult, Report};
use crate::io::formats::words::Word;
use crate::io::formats::{file, words};

const INCH: f64 = 0.0254;
pub(super) const DEGREE: f64 = std::f64::consts::PI / 180.0;

/// One number of a bone's line in a motion.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Dof {
    Shift(usize),
    Turn(usize),
    Length,
}

/// The root counts as the first, and has no length.
#[derive(Default)]
pub(super) struct Bone {
    pub name: String,
    pub direction: DVec3,
    pub length: f64,
    /// The axes that its dofs are along and about, in the figure's space at rest.
    pub axes: DQuat,
    pub dofs: Vec<Dof>,
    children: Vec<usize>,
}

pub(super) struct Asf {
    pub file: PathBuf,
    pub bones: Vec<Bone>,
    /// By their names in lower case.
    pub named: BTreeMap<String, usize>,
    /// The bone that starts at each joint; none at a tip.
    pub starting: Vec<Option<usize>>,
    pub rest: Arc<Pose>,
    /// The radians in one unit of angle.
    pub angle: f64,
    pub unit: Option<f64>,
}

/// A bone as it is written.
struct Draft<'a> {
    bone: Bone,
    start: Word<'a>,
    angles: DVec3,
    order: [usize; 3],
    has_parent: bool,
}

struct Parser<'a> {
    drafts: Vec<Draft<'a>>,
    named: BTreeMap<String, usize>,
    /// A bone has begun, and not yet ended.
    is_open: bool,
    position: DVec3,
    angle: f64,
    unit: Option<f64>,
}

/// Turns further, about a fixed axis.
pub(super) fn then_about(before: DQuat, axis: usize, angle: f64) -> DQuat {
    DQuat::from_axis_angle(DVec3::AXES[axis], angle) * before
}

impl Asf {
    pub fn read(path: &Path, bytes: &[u8], report: &mut Report) -> ReadResult<Asf> {
        let text = file::text(path, bytes)?;
        let parser = Parser::read(path, &text, report).map_err(|fault| words::blame_cut(fault, &text))?;
        let Parser { drafts, named, position, angle, unit, .. } = parser;
        if let Some(Draft { bone, start, .. }) = drafts.iter().skip(1).find(|draft| !draft.has_parent) {
            let message = format!("`:hierarchy` gives `{}` no parent; is the file cut short?", bone.name);
            return Err(start.fault(message));
        }
        let finished = |Draft { bone, angles, order, .. }| Bone {
            axes: order
                .iter()
                .fold(DQuat::IDENTITY, |turn, &axis| then_about(turn, axis, angles[axis] * angle)),
            ..bone
        };
        let bones: Vec<Bone> = drafts.into_iter().map(finished).collect();

        let (mut joints, mut starting) = (Vec::new(), Vec::new());
        let mut waiting = vec![(0, None, position)];
        while let Some((index, parent, offset)) = waiting.pop() {
            let (bone, joint): (&Bone, _) = (&bones[index], Some(joints.len()));
            let tip = bone.direction * bone.length;
            joints.push(Joint::free(&bone.name, parent, offset));
            starting.push(Some(index));
            waiting.extend(bone.children.iter().rev().map(|&child| (child, joint, tip)));
            if bone.children.is_empty() && index > 0 {
                joints.push(Joint::free(format!("{}{END_SUFFIX}", bone.name), joint, tip));
                starting.push(None);
            }
        }
        if starting.iter().flatten().count() < bones.len() {
            return Err(ReadError::new(
                path,
                ":hierarchy",
                "some bones hang from one another, and not from the root",
            ));
        }
        joints[0].socket.rest = bones[0].axes;
        let rest = Arc::new(Pose::rest(Arc::new(Skeleton::loaded(joints, Vec::new(), Vec::new()))));
        Ok(Asf { file: path.to_owned(), bones, named, starting, rest, angle, unit })
    }
}

impl<'a> Draft<'a> {
    fn at(start: Word<'a>) -> Draft<'a> {
        Draft { bone: Bone::default(), start, angles: DVec3::ZERO, order: [0, 1, 2], has_parent: false }
    }
}

impl<'a> Parser<'a> {
    fn read(path: &'a Path, text: &'a str, report: &mut Report) -> ReadResult<Parser<'a>> {
        let mut statements = statements(path, text).peekable();
        let start = statements.peek().ok_or_else(|| ReadError::new(path, "", "it is empty"))?.0;
        let mut root = Draft::at(start);
        root.bone.name = "root".into();
        root.bone.dofs = [[0, 1, 2].map(Dof::Shift), [0, 1, 2].map(Dof::Turn)].concat();
        let (drafts, named) = (vec![root], [("root".into(), 0)].into());
        let mut parser =
            Parser { drafts, named, is_open: false, position: DVec3::ZERO, angle: DEGREE, unit: None };
        let (mut section, mut last) = (String::new(), start);
        for (first, values) in statements {
            last = value(first, &values, values.len());
            let keyword = first.text.to_ascii_lowercase();
            match section.as_str() {
                _ if keyword.starts_with(':') && !parser.is_open => section = keyword,
                "" => {
                    return Err(
                        first.expected("an ASF skeleton, which starts with a keyword such as `:version`")
                    );
                }
                ":units" => parser.units(&keyword, value(first, &values, 0))?,
                ":root" => parser.root(&keyword, first, &values)?,
                ":bonedata" => parser.bone(&keyword, first, &values, report)?,
                ":hierarchy" if !values.is_empty() => parser.family(first, &values)?,
                _ => {}
            }
        }
        if parser.drafts.len() == 1 {
            return Err(ReadError::new(
                path,
                "",
                "it is not an ASF skeleton: it has no bones under `:bonedata`",
            ));
        }
        if parser.is_open { Err(last.expected("the `end` of this bone")) } else { Ok(parser) }
    }

    fn units(&mut self, keyword: &str, value: Word) -> ReadResult<()> {
        match keyword {
            // Vicon, which wrote CMU's and HDM05's files, multiplies inches by this.
            "length" => {
                self.unit = Some(INCH / value.number()?).filter(|unit| unit.is_normal() && *unit > 0.0)
            }
            "angle" => match value.text.to_ascii_lowercase().get(..3) {
                Some("deg") => self.angle = DEGREE,
                Some("rad") => self.angle = 1.0,
                _ => return Err(value.expected("`deg` or `rad`")),
            },
            _ => {}
        }
        Ok(())
    }

    fn root(&mut self, keyword: &str, first: Word, values: &[Word]) -> ReadResult<()> {
        let root = &mut self.drafts[0];
        match keyword {
            "order" => root.bone.dofs = dofs(values)?,
            "axis" => root.order = order(value(first, values, values.len().saturating_sub(1)))?,
            "position" => self.position = vector(first, values)?,
            "orientation" => root.angles = vector(first, values)?,
            _ => {}
        }
        Ok(())
    }

    fn bone(
        &mut self,
        keyword: &str,
        first: Word<'a>,
        values: &[Word],
        report: &mut Report,
    ) -> ReadResult<()> {
        let index = self.drafts.len() - 1;
        let draft = &mut self.drafts[index];
        match keyword {
            "begin" if !self.is_open => {
                first.room_for(0)?;
                self.drafts.push(Draft::at(first));
                self.is_open = true;
            }
            _ if !self.is_open => return Err(first.expected("`begin`, or a keyword such as `:hierarchy`")),
            _ if keyword == "begin" || keyword.starts_with(':') => return Err(first.expected("`end`")),
            "end" if draft.bone.name.is_empty() => return Err(draft.start.fault("this bone has no `name`")),
            "end" => self.is_open = false,
            "name" => {
                let name = *values.first().ok_or_else(|| first.end().expected("a name"))?;
                if self.named.insert(name.text.to_lowercase(), index).is_some() {
                    return Err(name.fault(format!("two bones are called `{}`", name.text)));
                }
                draft.bone.name = report.name(name.text, |message| name.fault(message));
            }
            "direction" => draft.bone.direction = vector(first, values)?,
            "length" => draft.bone.length = value(first, values, 0).number()?,
            "axis" => (draft.angles, draft.order) = (vector(first, values)?, order(value(first, values, 3))?),
            "dof" => draft.bone.dofs = dofs(values)?,
            _ => {}
        }
        Ok(())
    }

    fn family(&mut self, parent: Word, children: &[Word]) -> ReadResult<()> {
        let find = |name: Word| {
            self.named
                .get(&name.text.to_lowercase())
                .copied()
                .ok_or_else(|| name.expected("the name of a bone"))
        };
        let parent = find(parent)?;
        for &name in children {
            let child = find(name)?;
            if child == 0 || std::mem::replace(&mut self.drafts[child].has_parent, true) {
                return Err(name.fault(format!("`{}` already has its place in the hierarchy", name.text)));
            }
            self.drafts[parent].bone.children.push(child);
        }
        Ok(())
    }
}

fn vector(first: Word, values: &[Word]) -> ReadResult<DVec3> {
    let [x, y, z] = [0, 1, 2].map(|index| value(first, values, index).number());
    Ok(DVec3::new(x?, y?, z?))
}

fn order(word: Word) -> ReadResult<[usize; 3]> {
    let orders = [[0, 1, 2], [0, 2, 1], [1, 0, 2], [1, 2, 0], [2, 0, 1], [2, 1, 0]];
    let is_it =
        |order: &[usize; 3]| word.text.as_bytes().eq_ignore_ascii_case(&order.map(|axis| b"xyz"[axis]));
    orders.into_iter().find(is_it).ok_or_else(|| word.expected("an order of axes, such as XYZ"))
}

fn dofs(words: &[Word]) -> ReadResult<Vec<Dof>> {
    let dof = |word: &Word| match *word.text.to_ascii_lowercase().as_bytes() {
        [b't', axis @ b'x'..=b'z'] => Ok(Dof::Shift(usize::from(axis - b'x'))),
        [b'r', axis @ b'x'..=b'z'] => Ok(Dof::Turn(usize::from(axis - b'x'))),
        [b'l'] => Ok(Dof::Length),
        _ => Err(word.expected("one of tx, ty, tz, rx, ry, rz and l")),
    };
    words.iter().map(dof).collect()
}
