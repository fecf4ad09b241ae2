//! One small input for each kind of fault that fuzzing has found. None may panic.

use std::sync::Arc;

use super::trial;
use crate::base::Disk;

const WALK: &str = "skeleton leg { joint hip(offset: (0, 2, 0)) { joint knee(offset: (0, -1, 0)) } }
    define striding(t) = moved(leg, (0, 0, t))
    walk = recorded(striding, 1, 10)";

#[test]
fn extreme_values_pass_the_checker_and_do_not_panic() {
    for (script, query) in [
        ("define huge(t) = 1.7e308", "at(keyframes(curve: smooth) { 0: 1, 1: 2, 9: 3 via huge }, frame: 5)"),
        (WALK, "looped(retime(walk, 3e38))"),
    ] {
        let queries = [query.to_owned()];
        assert!(trial::check(script.into(), &queries).checked.is_some(), "{query}");
        _ = trial::run(Arc::new(Disk), trial::among_samples(script.into()), &queries);
    }
}
