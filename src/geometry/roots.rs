//! Inverts a rising function.

/// The u in 0..1 at which `function`, which gives its value and slope, reaches `target`. Newton's method from
/// `guess`, halving the bracket instead wherever a step would leave it.
pub(crate) fn solve_rising(function: impl Fn(f64) -> (f64, f64), target: f64, guess: f64) -> f64 {
    let (mut low, mut high, mut u) = (0.0, 1.0, guess);
    for _ in 0..64 {
        let (value, slope) = function(u);
        if value == target {
            break;
        }
        *(if value < target { &mut low } else { &mut high }) = u;
        let newton = u - (value - target) / slope;
        if (newton - u).abs() < 1e-10 {
            return newton.clamp(low, high);
        }
        u = if newton > low && newton < high { newton } else { (low + high) / 2.0 };
    }
    u
}
