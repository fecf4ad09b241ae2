//! A population between two steps.

use std::ops::Range;

use glam::DVec3;

use super::jumps::{Change, Motion, is_jump};
use super::{Cohort, Population};
use crate::geometry::blend::lerp;
use crate::ir::actor::{Blended, Schema, slot};
use crate::ir::value::{difference, mix};
use crate::ir::{Part, Type, Value};

/// Those who are alive in `steps[now]`, `t` of the way to the next. The steps follow one another, `dt` apart.
pub(crate) fn between(steps: &[&Population], now: usize, schema: &Schema, t: f64, dt: f64) -> Population {
    let mut between = steps[now].clone();
    let is_plain = |field: &&Blended| {
        !field.may_jump
            && matches!(field.ty, Type::Number(_) | Type::Vector)
            && field.part.nums.start != slot::HEADING
    };
    let (plain, others): (Vec<&Blended>, Vec<&Blended>) = schema.blended.iter().partition(is_plain);
    let (mut rows, mut cursors) = (vec![Value::default(); steps.len()], vec![0; steps.len()]);
    let (mut row, mut changes) = (Value::default(), Vec::new());
    for (index, id) in steps[now].nums[slot::ID].iter().enumerate().take_while(|_| !others.is_empty()) {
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
        for field in &others {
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
    for (indices, first) in survivors(steps[now], steps[now + 1]) {
        for slot in plain.iter().flat_map(|field| field.part.nums.clone()) {
            let ends =
                between.nums[slot][indices.clone()].iter_mut().zip(&steps[now + 1].nums[slot][first..]);
            ends.for_each(|(number, later)| *number = lerp(*number, *later, t));
        }
    }
    between
}

/// Each run of those that are in both, with the index that its first has in `later`.
fn survivors(now: &Population, later: &Population) -> Vec<(Range<usize>, usize)> {
    let (ids, later_ids) = (&now.nums[slot::ID], &later.nums[slot::ID]);
    let (mut runs, mut index, mut first) = (Vec::new(), 0, 0);
    while index < ids.len() {
        first += later_ids[first..].iter().take_while(|id| **id < ids[index]).count();
        let length = ids[index..].iter().zip(&later_ids[first..]).take_while(|(a, b)| a == b).count();
        runs.extend((length > 0).then_some((index..index + length, first)));
        (index, first) = (index + length.max(1), first + length);
    }
    runs
}

/// The same, for a population whose individuals come and go within a step.
pub(crate) fn between_births(
    steps: &[&Population],
    now: usize,
    schema: &Schema,
    t: f64,
    dt: f64,
) -> Population {
    let (mut between, later) = (between(steps, now, schema, t, dt), steps[now + 1]);
    let coast = |population: &mut Population, index: usize, steps: f64| {
        for axis in 0..3 {
            let way = population.nums[slot::VELOCITY + axis][index] * steps * dt;
            population.nums[slot::POSITION + axis][index] += way;
        }
        population.nums[slot::STEPS].get_mut(index).into_iter().for_each(|lived| *lived += steps);
    };
    let mut survivors = later.nums[slot::ID].iter().peekable();
    for index in 0..between.len {
        if survivors.next_if_eq(&&between.nums[slot::ID][index]).is_none() {
            coast(&mut between, index, t);
        }
    }
    if let Some(Cohort { members, shares }) = later.newest.as_deref() {
        let (first, born) = (between.len, shares.partition_point(|share| *share >= 1.0 - t - 1e-9));
        between.append(members, 0..born);
        (0..born).for_each(|row| coast(&mut between, first + row, (t - 1.0).max(-shares[row])));
    }
    let lives = between.nums[slot::STEPS].iter().zip(&between.nums[slot::LIFE]).enumerate();
    let dead = lives.filter(|(_, (lived, life))| *lived * dt >= *life - 1e-9).map(|(index, _)| index);
    between.remove(&dead.collect::<Vec<_>>());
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
