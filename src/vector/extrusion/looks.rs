//! What a shape shows at a point, with all its layers composed.

use std::collections::HashMap;

use glam::{DVec2, Vec3, Vec4};
use kurbo::Point;

use super::outlines::{Stage, Traced};
use super::{Allowance, Tint, Unextrudable};
use crate::geometry::color::Color;
use crate::vector::{Ink, LUMINANCE, weighted};

/// What is less opaque than this is no part of the solid.
const FAINTEST: f32 = 1.0 / 255.0;

enum Look {
    Even(Tint),
    /// The stages that make it.
    Varied(Vec<u32>),
}

/// Equal looks have one number.
pub(super) struct Looks<'a> {
    traced: &'a Traced<'a>,
    all: Vec<Look>,
    /// By whether it varies, and then its stages or the bits of its tint.
    numbers: HashMap<(bool, Vec<u32>), u32>,
}

impl<'a> Looks<'a> {
    pub fn new(traced: &'a Traced<'a>) -> Looks<'a> {
        Looks { traced, all: Vec::new(), numbers: HashMap::new() }
    }

    /// That of the face round a point of the grid, if anything shows there.
    pub fn at(&mut self, point: DVec2, allowance: &mut Allowance) -> Result<Option<u32>, Unextrudable> {
        let stages = self.stages_at(point, allowance)?;
        let varies = stages.iter().any(|&at| {
            matches!(&self.traced.stages[at as usize], Stage::Fill { brush, .. } if !matches!(brush.ink, Ink::Solid { .. }))
        });
        let (key, look) = if varies {
            (stages.clone(), Look::Varied(stages))
        } else {
            let tint = self.composed(&stages, Point::ZERO);
            if tint.alpha < FAINTEST {
                return Ok(None);
            }
            let numbers = tint.own.to_array().into_iter().chain(tint.of_pen.to_array()).chain([tint.alpha]);
            (numbers.map(f32::to_bits).collect(), Look::Even(tint))
        };
        Ok(Some(*self.numbers.entry((varies, key)).or_insert_with(|| {
            self.all.push(look);
            self.all.len() as u32 - 1
        })))
    }

    pub fn varies(&self, look: u32) -> bool {
        matches!(self.all[look as usize], Look::Varied(_))
    }

    /// At a point of the shape's space.
    pub fn tint(&self, look: u32, point: DVec2) -> Tint {
        match &self.all[look as usize] {
            Look::Even(tint) => *tint,
            Look::Varied(stages) => self.composed(stages, Point::new(point.x, point.y)),
        }
    }

    /// Those that leave something at a point.
    fn stages_at(&self, point: DVec2, allowance: &mut Allowance) -> Result<Vec<u32>, Unextrudable> {
        let (mut kept, mut opened, mut work) = (Vec::new(), Vec::new(), self.traced.stages.len());
        for (at, stage) in (0..).zip(&self.traced.stages) {
            let is_inside = stage.area().is_none_or(|area| {
                work += if area.may_hold(point) { area.corners() } else { 0 };
                area.may_hold(point) && area.holds(point)
            });
            match stage {
                Stage::Open => opened.push(kept.len()),
                Stage::Fill { .. } if !is_inside => continue,
                Stage::Fill { brush, .. } => {
                    if brush.opacity >= 1.0 && matches!(brush.ink, Ink::Solid { color, .. } if color.a >= 1.0)
                    {
                        kept.truncate(opened.last().map_or(0, |open| open + 1));
                    }
                }
                Stage::Mask { .. } | Stage::Close { .. } => {
                    let open = opened.pop().unwrap_or(0);
                    if !is_inside || kept.len() == open + 1 {
                        // An empty mask leaves nothing of its layer.
                        let is_mask = matches!(stage, Stage::Mask { .. });
                        kept.truncate(opened.last().filter(|_| is_mask).map_or(open, |layer| layer + 1));
                        continue;
                    }
                }
            }
            kept.push(at);
        }
        allowance.spend(work / 2)?;
        Ok(kept)
    }

    /// What the pen adds is the difference between a black one and a white one.
    fn composed(&self, stages: &[u32], point: Point) -> Tint {
        let [dark, light] = [0.0, 1.0].map(|level| self.under(stages, point, level));
        let straight = |color: Vec4| color.truncate() / color.w.max(1e-9);
        let alpha = if dark.w > 1.0 - FAINTEST { 1.0 } else { dark.w };
        Tint { own: straight(dark), of_pen: straight(light) - straight(dark), alpha }
    }

    fn under(&self, stages: &[u32], point: Point, level: f64) -> Vec4 {
        let (mut sheet, mut sheets) = (Vec4::ZERO, Vec::new());
        let over = |front: Vec4, back: Vec4| front + back * (1.0 - front.w);
        for &at in stages {
            match &self.traced.stages[at as usize] {
                Stage::Open => sheets.push(std::mem::take(&mut sheet)),
                Stage::Fill { brush, transform, .. } => {
                    let pen = Color { r: level, g: level, b: level, a: 1.0 };
                    let color = match &brush.ink {
                        Ink::Solid { .. } => brush.color(pen).map_or(Vec4::ZERO, weighted),
                        Ink::Gradient(it) => {
                            it.color_at((*transform * it.transform).inverse() * point) * brush.opacity as f32
                        }
                        Ink::Image(it) => {
                            it.color_at((*transform * it.transform).inverse() * point) * brush.opacity as f32
                        }
                    };
                    sheet = over(color, sheet);
                }
                Stage::Mask { is_by_luminance } => {
                    let share =
                        if *is_by_luminance { sheet.truncate().dot(Vec3::from(LUMINANCE)) } else { sheet.w };
                    sheet = sheets.pop().unwrap_or_default() * share;
                }
                Stage::Close { layer, .. } => {
                    let back = sheets.pop().unwrap_or_default();
                    sheet =
                        over(layer.blend.changed(sheet * layer.opacity.clamp(0.0, 1.0) as f32, back), back);
                }
            }
        }
        sheet
    }
}
