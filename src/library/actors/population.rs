//! Drawing, listing and adding to a population.

use std::sync::LazyLock;

use crate::exec::native::Rest;
use crate::exec::{Fault, Machine, Native, Spawn};
use crate::ir::value::{ActorId, Value};
use crate::ir::{Effects, FunctionId};

pub(crate) static DRAW_ACTOR: LazyLock<Native> = LazyLock::new(|| {
    let draw = |machine: &mut Machine, actor: f64, look: f64| {
        machine.draw_actor(ActorId(actor as usize), FunctionId(look as u32))
    };
    Native::new(draw).with(Effects::DRAWS | Effects::READS_STATE)
});

/// A population as a list.
pub(crate) static EVERYONE: LazyLock<Native> = LazyLock::new(|| {
    Native::new(|machine: &mut Machine, actor: f64| {
        machine.population(ActorId(actor as usize)).map(|population| population.everyone().clone())
    })
    .with(Effects::READS_STATE)
});

pub(crate) static SPAWN: LazyLock<Native> = LazyLock::new(|| {
    let spawn =
        |machine: &mut Machine, actor: f64, parent: f64, given: f64, fields: Vec<f64>, Rest(values): Rest| {
            let (actor, mut row) = (ActorId(actor as usize), Value::default());
            for (at, (field, value)) in fields.iter().zip(values).enumerate() {
                let (name, view) =
                    (&machine.program().actor(actor).fields[*field as usize].0, value.value.view());
                if !(view.is_finite() || name == "life" && view.nums == [f64::INFINITY]) {
                    return Err(Fault::not_finite(&format!("`{name}`"), &value.ty, view).arg_at(4 + at));
                }
                row.push(view);
            }
            machine.spawn(Spawn { actor, parent: parent as usize, given, fields, values: row })
        };
    Native::new(spawn).with(Effects::ACTS)
});
