//! Randomness that is the same on every run.

use crate::base::random;
use crate::geometry::noise::{noise1, noise3};
use crate::library::prelude::*;

pub(super) fn declare(library: &mut Library) {
    library.heading("Randomness");
    library
        .add(
            "random()",
            "A number from 0 up to 1. The draws repeat on every frame, so what is scattered holds still. In an \
             actor they differ by individual, and in its rules by step.",
            "random() < 1",
        )
        .generic::<()>(|_, _, span| Expr::new(Kind::Draw, Type::NUMBER, span));
    library
        .add("random(lo, hi)", "A number from `lo` up to `hi`.", "random(5, 6) >= 5")
        .like(&["lo", "hi"])
        .script::<(f64, f64), f64>("lo + (hi - lo) * random()");
    library
        .add("random(lo, hi)", "A point in a box.", "random((0, 2, 0), (1, 2, 1)).y == 2")
        .script::<(DVec3, DVec3), DVec3>("lo + (hi - lo) * (random(), random(), random())");
    library
        .add(
            "random(lo = 0, hi = 1, key)",
            "A number that depends only on the scene's seed and on `key`, which may be any value.",
            "random(key: 7) == random(key: 7)",
        )
        .like(&["lo", "hi"])
        .pure(|context: &mut CallContext, lo: f64, hi: f64, key: Typed| {
            lo + (hi - lo) * random::unit(hash(context, &key))
        });
    library
        .add(
            "random_direction()",
            "A vector of length 1, as likely one way as another.",
            "length(random_direction()) ~= 1",
        )
        .script::<(), DVec3>(
            "y = 2 * random() - 1; turn = tau * random(); ring = sqrt(1 - y * y)
             (ring * cos(turn), y, ring * sin(turn))",
        );
    library
        .add(
            "random_direction(key)",
            "One that depends only on the scene's seed and on `key`.",
            "random_direction(key: 3) == random_direction(key: 3)",
        )
        .pure(|context: &mut CallContext, key: Typed| {
            let [height, turn] = [1, 2].map(|draw| random::unit(random::combine(hash(context, &key), draw)));
            let (y, (sin, cos)) = (2.0 * height - 1.0, libm::sincos(std::f64::consts::TAU * turn));
            let ring = (1.0 - y * y).sqrt();
            DVec3::new(ring * cos, y, ring * sin)
        });
    library
        .add(
            "noise(x, period)",
            "Smooth noise in -1..1, with about one rise or fall per unit. With a `period` it repeats.",
            "noise(0.3, period: 4) ~= noise(4.3, period: 4)",
        )
        .alike(&["x", "period"])
        .pure(|context: &mut CallContext, x: f64, period: Option<f64>| {
            Ok(noise1(x, checked_period(period)?, context.seed()))
        });
    library.add("noise(point, period)", "The same through space.", "abs(noise((1.5, 2, 0.3))) <= 1").pure(
        |context: &mut CallContext, at: DVec3, period: Option<f64>| {
            Ok(noise3(at, checked_period(period)?, context.seed()))
        },
    );
}

fn checked_period(period: Option<f64>) -> Outcome<Option<f64>> {
    match period {
        Some(period) if !(period > 0.0 && period.is_finite()) => {
            Err(Fault::new("`period` must be more than 0")
                .arg("period")
                .hint("leave it out for noise that never repeats"))
        }
        _ => Ok(period),
    }
}

fn hash(context: &CallContext, key: &Typed) -> u64 {
    fn fold(hash: u64, value: View) -> u64 {
        let hash = value.nums.iter().fold(hash, |hash, number| random::combine_number(hash, *number));
        value.refs.iter().fold(hash, |hash, reference| match reference {
            Ref::List(list) => fold(hash, list.items.view()),
            other => random::combine(hash, random::hash_text(other.text())),
        })
    }
    fold(random::combine(context.seed(), 0), key.value.view())
}
