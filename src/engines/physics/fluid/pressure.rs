//! Changes the velocities so that no point is about to be too dense, or too near a surface.

use std::cell::RefCell;

use wide::f32x4;

use super::movers::Movers;
use super::octet::SMALL_WINDOW;
use super::part::Part;
use super::relaxing::{Pass, Pressure};
use super::sharing::share;
use super::slab::Slab;

/// Sweeps stop when the mean change of density that one makes is less than this.
const TOLERANCE: f32 = 0.0005;
const FEWEST_SWEEPS: usize = 2;
const MOST_SWEEPS: usize = 12;

/// Each row's `impulse` starts as that of the last substep. `hold` gives what holds the movers its turn.
pub(super) fn solve(
    parts: &mut [Part],
    velocities: &mut [f32x4],
    movers: &mut Movers,
    dt: f32,
    mut hold: impl FnMut(&mut Movers),
) {
    sweep(parts, velocities, movers, dt, Pass::Start);
    for done in 1..=MOST_SWEEPS {
        hold(movers);
        let change = sweep(parts, velocities, movers, dt, Pass::Relax);
        if done >= FEWEST_SWEEPS && change * dt < TOLERANCE * velocities.len() as f32 {
            break;
        }
    }
    hold(movers);
    sweep(parts, velocities, movers, dt, Pass::KeepOff);
}

/// Visits every row, and adds up the results in spacings. The even slabs of a fluid go at once, since no two of them
/// have a neighbour in common, and then the odd ones. Coupled rows go last, on one thread.
fn sweep(parts: &mut [Part], velocities: &mut [f32x4], movers: &mut Movers, dt: f32, pass: Pass) -> f32 {
    let mut total = 0.0;
    for part in parts {
        let pressure = Pressure::of(part, dt);
        for parity in 0..2 {
            let (mut rest, mut jobs) = (&mut velocities[part.places.clone()], Vec::new());
            let mut taken = 0;
            for slab in part.sorted.slabs.iter_mut().skip(parity).step_by(2) {
                let (window, after) = rest[slab.window.start - taken..].split_at_mut(slab.window.len());
                (rest, taken) = (after, slab.window.end);
                jobs.push((slab, window, 0.0));
            }
            share(&mut jobs, |(slab, window, result)| {
                *result = visit_uncoupled(pressure, pass, slab, window)
            });
            total += jobs.iter().map(|job| job.2).sum::<f32>() / part.size;
        }
        for slab in part.sorted.slabs.iter_mut().filter(|slab| !slab.coupled.is_empty()) {
            let start = part.places.start + slab.window.start;
            total += pressure.visit::<true, false>(pass, slab, (velocities, start), movers) / part.size;
        }
    }
    total
}

/// Checking each neighbour's place would take a third of the time. So a window is copied to a list in which any is good.
fn visit_uncoupled(pressure: Pressure, pass: Pass, slab: &mut Slab, window: &mut [f32x4]) -> f32 {
    thread_local!(static ROOMY: RefCell<Vec<f32x4>> = RefCell::new(vec![f32x4::ZERO; SMALL_WINDOW + 1]));
    if window.len() > SMALL_WINDOW || matches!(pass, Pass::KeepOff) {
        return pressure.visit::<false, false>(pass, slab, (window, 0), &mut Movers::default());
    }
    ROOMY.with_borrow_mut(|roomy| {
        roomy[..window.len()].copy_from_slice(window);
        let total = pressure.visit::<false, true>(pass, slab, (roomy, 0), &mut Movers::default());
        window.copy_from_slice(&roomy[..window.len()]);
        total
    })
}
