//! Searching a body's list of what it touches, which has an actor's number and an id for each.

use std::sync::LazyLock;

use crate::exec::{Machine, Native, Outcome};
use crate::ir::Effects;
use crate::ir::value::ActorId;

/// Stands for every actor, or every id.
pub(crate) const ANY: f64 = -1.0;

pub(crate) static TOUCHES: LazyLock<Native> = LazyLock::new(|| {
    Native::new(|touches: Vec<f64>, actor: f64, id: f64| {
        touches
            .chunks(2)
            .any(|touch| [actor, id].iter().zip(touch).all(|(wanted, it)| [ANY, *it].contains(wanted)))
    })
});

/// The individuals of one actor that are in the list, and still alive.
pub(crate) static TOUCHED: LazyLock<Native> = LazyLock::new(|| {
    let touched = |machine: &mut Machine, touches: Vec<f64>, actor: f64| -> Outcome<Vec<f64>> {
        let population = machine.population(ActorId(actor as usize))?;
        let ids = touches.chunks(2).filter(|touch| touch[0] == actor).map(|touch| touch[1]);
        Ok(ids.filter_map(|id| population.index_of(id)).map(|index| index as f64).collect())
    };
    Native::new(touched).with(Effects::READS_STATE)
});
