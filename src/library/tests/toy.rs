//! `balloon`: the least that a simulated kind needs.

use crate::library::prelude::*;

pub(super) fn declare(library: &mut Library) {
    library.heading("Physics");
    library
        .add(
            "balloon name(position, lift = 1, count) { }",
            "Rises by `lift` metres a second. It has `.climbed`.",
            "balloon red { sphere() }\nat(red.climbed, time: 1s) ~= 1",
        )
        .simulated::<Balloon>();
}

struct Fields {
    lift: Handle<f64>,
    climbed: Handle<f64>,
}

#[derive(Clone)]
struct Balloon {
    position: DVec3,
    lift: f64,
    climbed: f64,
}

impl Simulated for Balloon {
    type Fields = Fields;

    const PHASE: Phase = Phase::AfterBodies;

    fn declare(form: &mut Form) -> Fields {
        let lift = form.inherit(&["position"]).add(Property::argument("lift").or("1").live());
        Fields { lift, climbed: form.inherit(&["count"]).add(Property::result("climbed").blended()) }
    }

    fn new(fields: &Fields, birth: &mut Birth) -> Outcome<Balloon> {
        let lift = birth.row.not_negative(fields.lift, "2")?;
        Ok(Balloon { position: birth.row.get(POSITION), lift, climbed: 0.0 })
    }

    fn act(&mut self, fields: &Fields, row: &Row, _: &mut Engine) -> Outcome<()> {
        (self.position, self.lift) = (row.get(POSITION), row.not_negative(fields.lift, "2")?);
        Ok(())
    }

    fn step(all: &mut [&mut Balloon], bodies: &mut Engine) {
        for balloon in all {
            balloon.position.y += balloon.lift * bodies.dt();
            balloon.climbed += balloon.lift * bodies.dt();
        }
    }

    fn report(&mut self, fields: &Fields, row: &mut Row, _: &Engine) -> Outcome<()> {
        row.set(POSITION, self.position);
        row.set(fields.climbed, self.climbed);
        Ok(())
    }
}
