//! A population between two steps.

use glam::DVec3;

use super::Population;
use super::jumps::{Change, Motion, is_jump};
use crate::geometry::blend::lerp;
use crate::ir::actor::{Blended, Schema, slot};
use crate::ir::value::{difference, mix};
use crate::ir::{Part, Type, Value};

/// Those who are alive in `steps[now]`, `t` of the way to the next. The steps follow one another, `dt` apart.
pub(crate) fn between(steps: &[&Population], now: usize, schema: &Schema, t: f64, dt: f64) -> Population {
    let mut between = steps[now].clone();
    let (mut rows, mut cursors) = (vec![Value::default(); steps.len()], vec![0; steps.len()]);
    let (mut row, mut changes) = (Value::default(), Vec::new());
    for (index, id) in steps[now].nums[slot::ID].iter().enumerate() {
        let mut life = steps.len()..0;
        for (step, (population, cursor)) in steps.iter().zip(&mut cursors).enumerate() {
            let ids = &population.nums[slot::ID];
            *cursor += ids[*cursor..].iter().take_while(|other| *other < id).count();
            if ids.get(*cursor) == Some(id) {
                population.load(schema, *cursor, &mut rows[step]);
                life = life.start.min(step)..step + 1;
            }
        }
        if !life.contains(&(now + 1)) {
            continue;
        }
        row.clear();
        row.push(rows[now].view());
        for field in &schema.blended {
            changes.clear();
            let each_step = rows[life.clone()].windows(2).filter(|_| field.may_jump);
            changes.extend(each_step.map(|pair| field.change(&pair[0], &pair[1], dt)));
            if !(field.may_jump && is_jump(&changes, now - life.start)) {
                field.blend(&mut row, &rows[now + 1], t);
            } else if field.part.nums.start == slot::POSITION {
                // It carries on until the step ends, and is then in the other place.
                let coasted = vector(&row, slot::POSITION) + vector(&row, slot::VELOCITY) * t * dt;
                coasted.write_to_slice(&mut row.nums[slot::POSITION..]);
            }
        }
        between.store(schema, index, &row);
    }
    between
}

fn vector(row: &Value, first: usize) -> DVec3 {
    DVec3::from_slice(&row.nums[first..])
}

impl Blended {
    fn change(&self, from: &Value, to: &Value, dt: f64) -> Change {
        let motion = |row: &Value| Motion {
            position: vector(row, slot::POSITION),
            velocity: vector(row, slot::VELOCITY),
        };
        match (&self.ty, self.part.nums.start) {
            (Type::Vector, slot::POSITION) => Change::of_motion(motion(from), motion(to), dt),
            (Type::Vector, first) => Change::by(vector(to, first) - vector(from, first)),
            (Type::Number(_), at) => Change::by(DVec3::X * (to.nums[at] - from.nums[at])),
            (ty, _) => Change::by(
                DVec3::X * difference(ty, from.view().part(&self.part), to.view().part(&self.part)),
            ),
        }
    }

    fn blend(&self, row: &mut Value, later: &Value, t: f64) {
        let Part { nums, refs } = self.part.clone();
        if let Type::Number(_) | Type::Vector = self.ty {
            let heading = vector(row, slot::HEADING);
            nums.clone().for_each(|at| row.nums[at] = lerp(row.nums[at], later.nums[at], t));
            if nums.start == slot::HEADING {
                vector(row, slot::HEADING).normalize_or(heading).write_to_slice(&mut row.nums[nums]);
            }
            return;
        }
        let mut mixed = Value::default();
        // Lists of different lengths cannot blend, and hold.
        if mix(&self.ty, row.view().part(&self.part), later.view().part(&self.part), t, &mut mixed).is_ok() {
            row.nums[nums].copy_from_slice(&mixed.nums);
            row.refs[refs].clone_from_slice(&mixed.refs);
        }
    }
}
