//! The simulation as the fit sees it: on time, or half a step early, which shows what is falling.

use std::path::PathBuf;
use std::sync::Arc;

use crate::exec::state::{Population, State};
use crate::exec::{Control, Fault, Host, Outcome};
use crate::ir::actor::slot;
use crate::ir::{ActorId, Ref};
use crate::runtime::script::Script;
use crate::runtime::simulated::Outlook;
use crate::runtime::timeline::Timeline;
use crate::scene::Picture;

/// `None` for a plain actor.
pub(super) fn outlook(script: &Script, id: ActorId) -> Option<Outlook> {
    let parts = script.parts();
    Some(parts.options.language.kinds[parts.run.program.actor(id).physical.as_ref()?.kind.0].outlook)
}

/// Half a step, in frames: soon enough that nothing has been born or has died.
pub(super) fn lead(script: &Script) -> f64 {
    0.5 / script.settings().substeps as f64
}

pub(super) struct FitHost {
    pub script: Script,
    pub timeline: Arc<Timeline>,
    /// Whether it gives each state half a step before its time.
    pub is_early: bool,
}

impl FitHost {
    fn early_state(&self, frame: f64, control: &Arc<Control>) -> Outcome<Arc<State>> {
        let lead = lead(&self.script);
        let mut populations = self.timeline.state(frame + lead, control)?.into_populations();
        let next = self.timeline.state(frame + 2.0 * lead, control)?;
        let program = &self.script.parts().run.program;
        for id in &program.birth_order {
            let (own, next) = (Arc::make_mut(&mut populations[id.0]), &next.populations[id.0]);
            match outlook(&self.script, *id) {
                Some(Outlook { is_poured: true, .. }) => move_fluid(own, next),
                _ => move_the_dying(own, next, lead / self.script.fps()),
            }
        }
        Ok(Arc::new(State::new(populations)))
    }
}

/// Between steps, those about to die stand still, which would pass for having landed.
fn move_the_dying(own: &mut Population, next: &Population, seconds: f64) {
    let (height, speed) = (slot::POSITION + 1, slot::VELOCITY + 1);
    for row in 0..own.nums[height].len().min(own.nums[speed].len()) {
        let successor = next.nums[slot::ID].binary_search_by(|id| id.total_cmp(&own.nums[slot::ID][row]));
        if !successor.is_ok_and(|successor| next.is_alive(successor)) {
            own.nums[height][row] += own.nums[speed][row] * seconds;
        }
    }
}

/// So does a fluid while it is poured. Its points are moved as one, as far as the lowest is about to drop.
fn move_fluid(own: &mut Population, next: &Population) {
    let lowest = |points: &Ref| points.list().items.nums.iter().skip(1).step_by(3).copied().reduce(f64::min);
    for (points, later) in own.refs.iter_mut().flatten().zip(next.refs.iter().flatten()) {
        if let Some(change) = lowest(later).zip(lowest(points)).map(|(later, now)| later - now) {
            points.list_mut().items.nums.iter_mut().skip(1).step_by(3).for_each(|height| *height += change);
        }
    }
}

impl Host for FitHost {
    fn files(&self) -> &[PathBuf] {
        &self.script.parts().files
    }

    fn updates_references(&self) -> bool {
        false
    }

    fn state(&self, frame: f64, control: &Arc<Control>) -> Outcome<Arc<State>> {
        let state = if self.is_early {
            self.early_state(frame, control)
        } else {
            self.timeline.state(frame, control)
        };
        self.timeline.take_printed();
        state
    }

    fn picture(&self, _: f64, _: &Arc<Control>) -> Outcome<Arc<Picture>> {
        Err(Fault::new("the picture cannot depend on its own pixels"))
    }
}
