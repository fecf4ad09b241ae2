//! Where the values of one axis lie along a graph's box.

#[derive(Clone, Copy, Debug)]
pub(crate) struct Scale {
    /// The values at the left or bottom end, and at the other. Either may be the greater.
    pub start: f64,
    pub end: f64,
    pub is_log: bool,
    pub length: f64,
    /// The warped value in the middle of the box.
    middle: f64,
    /// The length of a warped unit, which is negative if the scale is reversed.
    pub unit: f64,
}

impl Scale {
    pub fn new(start: f64, end: f64, is_log: bool, length: f64) -> Scale {
        let [from, to] = [start, end].map(|value| if is_log { libm::log10(value) } else { value });
        Scale { start, end, is_log, length, middle: from.midpoint(to), unit: length / (to - from) }
    }

    /// For a direction that has no axis, and is only stretched.
    pub fn plain(unit: f64) -> Scale {
        Scale::new(-0.5, 0.5, false, unit)
    }

    pub fn low(&self) -> f64 {
        self.start.min(self.end)
    }

    pub fn high(&self) -> f64 {
        self.start.max(self.end)
    }

    /// The value in the terms in which the scale is even.
    pub fn warp(&self, value: f64) -> f64 {
        if self.is_log { libm::log10(value) } else { value }
    }

    pub fn unwarp(&self, warped: f64) -> f64 {
        if self.is_log { libm::pow(10.0, warped) } else { warped }
    }

    /// Not finite for what a log scale cannot show.
    pub fn place(&self, value: f64) -> f64 {
        (self.warp(value) - self.middle) * self.unit
    }

    /// The same, but that is put at the low end, so that a bar or a line can stand on 0.
    pub fn place_or_end(&self, value: f64) -> f64 {
        self.place(if self.is_log && value <= 0.0 { self.low() } else { value })
    }

    pub fn value(&self, place: f64) -> f64 {
        self.unwarp(place / self.unit + self.middle)
    }

    /// How fast the place changes with the value.
    pub fn slope(&self, value: f64) -> f64 {
        let value = if value > 0.0 { value } else { self.low() };
        if self.is_log { self.unit / (value * std::f64::consts::LN_10) } else { self.unit }
    }

    /// Whether a value is on the scale, or off it only by rounding.
    pub fn holds(&self, value: f64) -> bool {
        self.place(value).abs() <= self.length * (0.5 + 1e-7)
    }

    /// Where the other axes cross this one: at 0, or else at the nearer end.
    pub fn crossing(&self) -> f64 {
        self.place_or_end(0.0).clamp(-self.length / 2.0, self.length / 2.0)
    }
}
