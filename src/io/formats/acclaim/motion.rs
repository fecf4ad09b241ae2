//! Reads AMC: numbered frames, each with a line for every bone that moves.

use std::path::Path;
use std::sync::Arc;

use glam::{DQuat, DVec3, DVec4};

use super::skeleton::{Asf, Bone, DEGREE, Dof, then_about};
use super::{statements, value};
use crate::engines::rig::{Clip, Interpolation, Keys, Property};
use crate::io::formats::model::{ReadError, ReadResult, Report};
use crate::io::formats::words::Word;

/// Frames a second. Files seldom say; this is the rate of CMU's and HDM05's.
const USUAL_RATE: f64 = 120.0;

/// What a bone does in one frame.
#[derive(Clone, Copy)]
struct Move {
    shift: DVec3,
    turn: DQuat,
    length: f64,
}

impl Move {
    fn none(bone: &Bone) -> Move {
        Move { shift: DVec3::ZERO, turn: DQuat::IDENTITY, length: bone.length }
    }

    /// In the bone's own axes. `angle` is the radians in one unit.
    fn of(bone: &Bone, name: Word, values: &[Word], angle: f64) -> ReadResult<Move> {
        let mut own = Move::none(bone);
        for (index, dof) in bone.dofs.iter().enumerate() {
            let number = value(name, values, index).number()?;
            match *dof {
                Dof::Shift(axis) => own.shift[axis] = number,
                Dof::Turn(axis) => own.turn = then_about(own.turn, axis, number * angle),
                Dof::Length => own.length = number,
            }
        }
        Ok(own)
    }
}

pub(super) fn read(file: &Path, text: &str, asf: &Asf, report: &mut Report) -> ReadResult<Clip> {
    let (mut angle, mut rate) = (asf.angle, USUAL_RATE);
    // Each frame's number, and what every bone does in it.
    let mut frames: Vec<(Word, Vec<Option<Move>>)> = Vec::new();
    let skeleton = asf.file.display();
    for (first, values) in statements(file, text) {
        if first.text.starts_with(':') {
            match first.text.to_ascii_lowercase().as_str() {
                ":degrees" => angle = DEGREE,
                ":radians" => angle = 1.0,
                ":samples-per-second" => {
                    let stated = value(first, &values, 0);
                    rate = Some(stated.number()?)
                        .filter(|rate| *rate > 1e-6)
                        .ok_or_else(|| stated.expected("a rate"))?;
                }
                _ => {}
            }
        } else if values.is_empty() && first.text.parse::<i64>().is_ok() {
            // Its keys take about as much again.
            first.room_for(2 * asf.bones.len() * size_of::<Option<Move>>())?;
            frames.push((first, vec![None; asf.bones.len()]));
        } else {
            let (_, moves) = frames.last_mut().ok_or_else(|| first.expected("the number of a frame"))?;
            let index = asf.named.get(&first.text.to_lowercase());
            let index = *index
                .ok_or_else(|| first.expected(&format!("a frame's number, or a bone of {skeleton}")))?;
            let bone = &asf.bones[index];
            if values.len() != bone.dofs.len() {
                let (name, found, wanted) = (&bone.name, values.len(), bone.dofs.len());
                let message =
                    format!("`{name}` needs a number for each dof, {wanted} in {skeleton}, but has {found}");
                return Err(value(first, &values, wanted).fault(message));
            }
            if moves[index].replace(Move::of(bone, first, &values, angle)?).is_some() {
                return Err(
                    first.fault(format!("this frame has `{}` twice; is a frame's number lost?", bone.name))
                );
            }
        }
    }
    if frames.is_empty() {
        return Err(ReadError::new(file, "", "it has no frames"));
    }
    if !text.ends_with('\n')
        && frames.len() > 1
        && frames.last().is_some_and(|it| it.1.iter().all(Option::is_none))
    {
        report.warn(frames[frames.len() - 1].0.fault("this frame is empty; is the file cut short?"));
        frames.pop();
    }
    let moves = held(&frames, asf, report);
    let name = file.file_stem().unwrap_or_default().to_string_lossy().into_owned();
    let keys = keys(asf, &moves, (0..frames.len()).map(|row| row as f64 / rate).collect());
    Ok(Clip::new(name, asf.rest.clone(), keys))
}

/// Each bone's move in every frame. Where a frame leaves a bone out, it stays as it was.
fn held(frames: &[(Word, Vec<Option<Move>>)], asf: &Asf, report: &mut Report) -> Vec<Vec<Move>> {
    let mut has_warned = false;
    let of_bone = |(index, bone): (usize, &Bone)| {
        let first = frames.iter().find_map(|(_, moves)| moves[index]);
        let lacking = frames.iter().position(|(_, moves)| moves[index].is_none());
        if let Some(row) = lacking.filter(|_| first.is_some() && !bone.dofs.is_empty() && !has_warned) {
            let cause = if row + 1 == frames.len() { "; is the file cut short?" } else { "" };
            report.warn(
                frames[row].0.fault(format!("this frame lacks `{}`, which is held still{cause}", bone.name)),
            );
            has_warned = true;
        }
        let mut latest = first.unwrap_or(Move::none(bone));
        let next = |(_, moves): &(Word, Vec<Option<Move>>)| {
            latest = moves[index].unwrap_or(latest);
            latest
        };
        frames.iter().map(next).collect()
    };
    asf.bones.iter().enumerate().map(of_bone).collect()
}

/// Every joint has the figure's axes at rest, as in BVH, so a move is taken out of its bone's own.
fn keys(asf: &Asf, moves: &[Vec<Move>], times: Arc<[f64]>) -> Vec<Keys> {
    let mut keys = Vec::new();
    let mut add = |property, value: &dyn Fn(usize) -> DVec4| {
        let values = (0..times.len()).map(value).collect();
        keys.push(Keys { property, interpolation: Interpolation::Linear, times: times.clone(), values });
    };
    for (index, joint) in asf.rest.skeleton().joints().iter().enumerate() {
        let with_moves = |bone: usize| (&asf.bones[bone], &moves[bone]);
        let own = asf.starting[index].map(with_moves);
        if let Some((bone, moves)) =
            own.filter(|(bone, _)| bone.dofs.iter().any(|dof| matches!(dof, Dof::Turn(_))))
        {
            // The root's axes turn the whole figure.
            let back = if index == 0 { DQuat::IDENTITY } else { bone.axes.conjugate() };
            add(Property::Rotation(index), &|row| (bone.axes * moves[row].turn * back).into());
        }
        let shifted = own.filter(|(bone, _)| bone.dofs.iter().any(|dof| matches!(dof, Dof::Shift(_))));
        let above = joint.parent.and_then(|parent| asf.starting[parent]).map(with_moves);
        let stretched = above.filter(|(bone, _)| bone.dofs.contains(&Dof::Length));
        if shifted.or(stretched).is_some() {
            add(Property::Offset(index), &|row| {
                let start =
                    stretched.map_or(joint.offset, |(bone, moves)| bone.direction * moves[row].length);
                (start + shifted.map_or(DVec3::ZERO, |(bone, moves)| bone.axes * moves[row].shift))
                    .extend(0.0)
            });
        }
    }
    keys
}
