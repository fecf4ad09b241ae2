//! The arithmetic of the language. Constant folding and the interpreters call these, and machine code is tested against them.

/// Bools are the numbers 0 and 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum UnaryOp {
    Negate,
    Not,
    Abs,
    Sign,
    Floor,
    Ceil,
    Round,
    Sqrt,
    Sin,
    Cos,
    Tan,
    Asin,
    Acos,
    Atan,
    Exp,
    Log,
    /// A frame number within rounding error of a whole one becomes that.
    Snap,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum BinaryOp {
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
    Power,
    Min,
    Max,
    Atan2,
    Less,
    LessEqual,
    Equal,
    NotEqual,
}

/// How near a whole frame a time must be to count as on it.
const SNAP: f64 = 1e-9;

impl UnaryOp {
    /// Whether it takes a call of some tens of nanoseconds.
    pub fn is_slow(self) -> bool {
        use UnaryOp::{Acos, Asin, Atan, Cos, Exp, Log, Sin, Tan};
        matches!(self, Sin | Cos | Tan | Asin | Acos | Atan | Exp | Log)
    }

    #[inline(always)]
    pub fn apply(self, x: f64) -> f64 {
        match self {
            UnaryOp::Negate => -x,
            UnaryOp::Not => truth(x == 0.0),
            UnaryOp::Abs => x.abs(),
            UnaryOp::Sign if x == 0.0 => 0.0,
            UnaryOp::Sign => x.signum(),
            UnaryOp::Floor => x.floor(),
            UnaryOp::Ceil => x.ceil(),
            UnaryOp::Round => x.round(),
            UnaryOp::Sqrt => x.sqrt(),
            UnaryOp::Sin => libm::sin(x),
            UnaryOp::Cos => libm::cos(x),
            UnaryOp::Tan => libm::tan(x),
            UnaryOp::Asin => libm::asin(x),
            UnaryOp::Acos => libm::acos(x),
            UnaryOp::Atan => libm::atan(x),
            UnaryOp::Exp => libm::exp(x),
            UnaryOp::Log => libm::log(x),
            UnaryOp::Snap if (x - x.round()).abs() <= SNAP => x.round() + 0.0,
            UnaryOp::Snap => x,
        }
    }
}

impl BinaryOp {
    #[inline(always)]
    pub fn apply(self, a: f64, b: f64) -> f64 {
        match self {
            BinaryOp::Add => a + b,
            BinaryOp::Subtract => a - b,
            BinaryOp::Multiply => a * b,
            BinaryOp::Divide => a / b,
            BinaryOp::Remainder => floored_remainder(a, b),
            BinaryOp::Power if b == 2.0 => a * a,
            BinaryOp::Power => libm::pow(a, b),
            // `f64::min` may give either zero, by processor, and would hide a NaN.
            BinaryOp::Min if b < a || b.is_nan() => b,
            BinaryOp::Max if b > a || b.is_nan() => b,
            BinaryOp::Min | BinaryOp::Max => a,
            BinaryOp::Atan2 => libm::atan2(a, b),
            BinaryOp::Less => truth(a < b),
            BinaryOp::LessEqual => truth(a <= b),
            BinaryOp::Equal => truth(a == b),
            BinaryOp::NotEqual => truth(a != b),
        }
    }

    pub fn is_slow(self) -> bool {
        matches!(self, BinaryOp::Power | BinaryOp::Atan2)
    }

    pub fn compares(self) -> bool {
        matches!(self, BinaryOp::Less | BinaryOp::LessEqual | BinaryOp::Equal | BinaryOp::NotEqual)
    }
}

#[inline(always)]
fn truth(holds: bool) -> f64 {
    if holds { 1.0 } else { 0.0 }
}

/// Has the sign of `b`, and is never `b` itself.
fn floored_remainder(a: f64, b: f64) -> f64 {
    // Indices wrap in the hottest loops, and dividing whole numbers is several times quicker.
    let (whole_a, whole_b) = (a as u32, b as u32);
    if f64::from(whole_a) == a && f64::from(whole_b) == b && whole_b > 0 {
        return f64::from(whole_a % whole_b);
    }
    let rest = a % b;
    if rest == 0.0 || (rest < 0.0) == (b < 0.0) {
        rest + 0.0
    } else if rest + b == b {
        0.0
    } else {
        rest + b
    }
}
