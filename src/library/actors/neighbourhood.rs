//! What steering needs to know of those nearby. The behaviours themselves are in the prelude.

use super::near::{FOUND, is_within};
use crate::engines::crowd::steering::{BERTH, FORESIGHT, Neighbourhood, Steerer};
use crate::exec::state::{Query, State};
use crate::library::prelude::*;

/// Steering looks at no more than about this many in each run of the index, so that a crowd born on one spot
/// does not cost the square of its size.
const MOST_PER_RUN: usize = 96;

pub(super) fn declare(library: &mut Library) {
    library
        .private("neighbourhood(population, me, position, velocity, flat, radius, spacing)")
        .native(Effects::READS_STATE, neighbourhood);
    library
        .private("dodge_others(population, me, position, velocity, flat, radius)")
        .native(Effects::READS_STATE, dodge_others);
    library.private("dodge(id, position, velocity, flat, centre, its_velocity, radius)").pure(
        |id: f64,
         position: DVec3,
         velocity: DVec3,
         is_flat: bool,
         centre: DVec3,
         its_velocity: DVec3,
         radius: f64| {
            Steerer { id, position, velocity, is_flat }.dodge(centre, its_velocity, radius)
        },
    );
}

impl Individuals {
    /// Visits some or all of those within `radius`, but `me`, with their positions and velocities. Returns how
    /// many it visited.
    #[inline(always)]
    fn sample(
        &self,
        state: &State,
        me: Individual,
        centre: DVec3,
        radius: f64,
        mut visit: impl FnMut(DVec3, DVec3),
    ) -> usize {
        let (population, except) = (&state.populations[self.actor.0], me.among(self.actor));
        let is_near = |index: &usize| is_within(population, *index, centre, radius) && Some(*index) != except;
        let mut visit_all = |indices: &mut dyn Iterator<Item = usize>| {
            let mut seen = 0;
            for index in indices.filter(is_near) {
                visit(population.vector(slot::POSITION, index), population.vector(slot::VELOCITY, index));
                seen += 1;
            }
            seen
        };
        if radius.is_nan() || radius <= 0.0 {
            return 0;
        }
        if let Some(subset) = self.subset(population) {
            return visit_all(&mut subset.iter().map(|index| *index as usize));
        }
        let index = state.index(self.actor, radius);
        let runs = index.grid.runs(centre, radius);
        if runs.iter().any(|run| run.len() > MOST_PER_RUN) {
            let rows = runs.into_iter().flat_map(|run| {
                let stride = run.len() / MOST_PER_RUN + 1;
                run.skip(me.index % stride).step_by(stride)
            });
            return visit_all(&mut rows.map(|row| index.grid.indices[row as usize] as usize));
        }
        let [positions, velocities] =
            [slot::POSITION, slot::VELOCITY].map(|first| [0, 1, 2].map(|axis| index.column(first + axis)));
        FOUND.with_borrow_mut(|found| {
            found.clear();
            index.grid.within(Query::new(centre, except), radius, found);
            for row in found.rows() {
                let vector = |[x, y, z]: [&[f64]; 3], row: usize| DVec3::new(x[row], y[row], z[row]);
                visit(vector(positions, *row as usize), vector(velocities, *row as usize));
            }
            found.rows().len()
        })
    }
}

#[expect(clippy::too_many_arguments, reason = "they are the prelude's")]
fn neighbourhood(
    context: &mut CallContext,
    others: Individuals,
    me: Individual,
    position: DVec3,
    velocity: DVec3,
    is_flat: bool,
    radius: f64,
    spacing: f64,
) -> Outcome<Neighbourhood> {
    let (state, steerer) = (context.state()?, Steerer { id: me.index as f64, position, velocity, is_flat });
    let mut sums = Neighbourhood::default();
    let seen = others.sample(
        state,
        me,
        position,
        radius,
        #[inline(always)]
        |at, velocity| sums.add(steerer, at, velocity, spacing),
    );
    context.spend(seen)?;
    Ok(sums.finished(steerer))
}

fn dodge_others(
    context: &mut CallContext,
    others: Individuals,
    me: Individual,
    position: DVec3,
    velocity: DVec3,
    is_flat: bool,
    radius: f64,
) -> Outcome<DVec3> {
    let (state, steerer) = (context.state()?, Steerer { id: me.index as f64, position, velocity, is_flat });
    let mut total = DVec3::ZERO;
    // One of two reaches, so that all speeds share two indices.
    let reach = radius * if BERTH + FORESIGHT * velocity.length() / radius >= 6.0 { 6.0 } else { 3.0 };
    let seen = others
        .sample(state, me, position, reach, |at, velocity| total += steerer.dodge(at, velocity, radius));
    context.spend(seen)?;
    Ok(total)
}

record!(Neighbourhood { away: DVec3, centre: DVec3, count: f64, velocity: DVec3 });
