//! The colours of what is drawn in a graph when the script has set none.

use crate::library::prelude::*;

/// For each curve or set of data in turn.
const ON_DARK: [u32; 8] = [0x55bfe6, 0xf7d356, 0xf4726a, 0x7fcb6e, 0xb48cf0, 0xf79c4d, 0x4fd6bd, 0xee86c3];
const ON_LIGHT: [u32; 8] = [0x1673b8, 0xd9730d, 0xc9303b, 0x2c8c46, 0x7a4fc7, 0x8c5a32, 0x0d8f8a, 0xc2418f];
/// From low to high.
const RAMP_ON_DARK: [u32; 5] = [0x3478c0, 0x45b8c8, 0x7fcb6e, 0xf7d356, 0xf4726a];
const RAMP_ON_LIGHT: [u32; 5] = [0x3a5fb0, 0x1592a0, 0x3f9c46, 0xdd9a0d, 0xc9303b];

#[derive(Clone, Copy)]
pub(super) struct Theme {
    is_light: bool,
}

fn color(hex: u32) -> Color {
    let [_, r, g, b] = hex.to_be_bytes().map(|part| f64::from(part) / 255.0);
    Color { r, g, b, a: 1.0 }
}

/// The colour a `share` of the way through a list that is not empty.
pub(super) fn along(colors: &[Color], share: f64) -> Color {
    let place = if share > 0.0 { share.min(1.0) * (colors.len() - 1) as f64 } else { 0.0 };
    colors[place as usize].mix(colors[place.ceil() as usize], place.fract())
}

impl Theme {
    pub fn of(context: &CallContext) -> Theme {
        Theme { is_light: context.stage().is_ok_and(|stage| stage.background.is_light()) }
    }

    /// Of axes and their lettering.
    pub fn ink(self) -> Color {
        color(if self.is_light { 0x2a2e38 } else { 0xdde2ec })
    }

    pub fn grid(self) -> Color {
        color(if self.is_light { 0x6c8eac } else { 0x4f9cc4 })
    }

    pub fn series(self, index: usize) -> Color {
        color((if self.is_light { ON_LIGHT } else { ON_DARK })[index % ON_DARK.len()])
    }

    pub fn ramp(self) -> [Color; 5] {
        (if self.is_light { RAMP_ON_LIGHT } else { RAMP_ON_DARK }).map(color)
    }
}
