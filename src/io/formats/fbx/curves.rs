//! What a take's layers of curves make of a property, and the times at which straight lines between samples follow that.

use std::collections::BTreeMap;

use glam::{DQuat, DVec3};
use ufbx::{
    AnimCurve, AnimLayer, AnimStack, AnimValue, Element, ExtrapolationMode, Interpolation, PropFlags,
};

use super::{Reading, property, vector};
use crate::geometry::rotation::{EulerOrder, euler, slerp, to_euler};
use crate::io::formats::model::ReadResult;

/// Curves are sampled on the file's frames, and between them up to at least this many times a second.
const LEAST_RATE: f64 = 60.0;
/// The seconds that a step takes: too few to be seen, and far more than the rounding of a frame's time.
const STEP: f64 = 1e-4;

/// Keys that go on past a take's end for more than this share of its length were not cut off on purpose.
const STALE: f64 = 0.25;

/// By default, the scene with no take playing.
#[derive(Default)]
pub(super) struct Take<'a> {
    pub begin: f64,
    end: f64,
    frame_rate: f64,
    /// By the number of an element and the name of its property.
    layers: BTreeMap<(u32, &'a str), Vec<Layer<'a>>>,
}

struct Layer<'a> {
    settings: &'a AnimLayer,
    is_base: bool,
    value: &'a AnimValue,
    /// In percent, if it changes.
    weight: Option<&'a AnimValue>,
}

/// What a property is, which decides how layers add up.
#[derive(Clone, Copy)]
pub(super) enum Quantity {
    Plain,
    Scale,
    Degrees(EulerOrder),
}

/// One property of one element.
pub(super) struct Animated<'a> {
    still: DVec3,
    quantity: Quantity,
    layers: &'a [Layer<'a>],
}

pub(super) fn rotation(degrees: DVec3, order: EulerOrder) -> DQuat {
    euler(degrees.map(f64::to_radians), order, false)
}

/// The property that this one follows, if any. Older files animate a blend shape's weight on its mesh.
fn driver<'a>(element: &'a Element, name: &str) -> Option<(&'a Element, &'a str)> {
    element.props.find_prop(name).filter(|prop| prop.flags.has_any(PropFlags::CONNECTED))?;
    let link =
        element.connections_dst.iter().find(|link| link.dst_prop == name && !link.src_prop.is_empty())?;
    Some((&link.src, &link.src_prop))
}

fn curves(value: &AnimValue) -> impl Iterator<Item = &AnimCurve> {
    value.curves.iter().filter_map(Option::as_deref).filter(|curve| !curve.keyframes.is_empty())
}

impl<'a> Take<'a> {
    pub fn of(reading: &Reading, stack: &'a AnimStack) -> ReadResult<Take<'a>> {
        let mut layers = BTreeMap::<_, Vec<_>>::new();
        let (mut first, mut last) = (f64::INFINITY, f64::NEG_INFINITY);
        for (index, settings) in stack.layers.iter().enumerate() {
            reading.spend(&stack.element, size_of::<Layer>() * settings.anim_props.len())?;
            let weight =
                ufbx::find_anim_prop(settings, &settings.element, "Weight").map(|it| &*it.anim_value);
            for prop in &settings.anim_props {
                let layer = Layer { settings, is_base: index == 0, value: &prop.anim_value, weight };
                for curve in curves(layer.value) {
                    (first, last) = (first.min(curve.min_time), last.max(curve.max_time));
                }
                layers.entry((prop.element.element_id, &*prop.prop_name)).or_default().push(layer);
            }
        }
        // Some programs state no span, or one that has nothing to do with the keys.
        let (begin, end) = (stack.time_begin, stack.time_end);
        let is_missed = first < last && (end <= begin || last <= begin || end <= first);
        let (begin, end) = if is_missed { (first, last) } else { (begin, end.max(begin)) };
        // A file's only take may state the span of a timeline that was never widened for the capture.
        let is_alone = reading
            .scene
            .anim_stacks
            .iter()
            .filter(|it| it.layers.iter().any(|it| !it.anim_props.is_empty()))
            .count()
            == 1;
        let end = if is_alone && last - end > STALE * (end - begin) { last } else { end };
        if !(end - begin).is_finite() {
            return Err(reading.fault(&stack.element, "its times are not finite"));
        }
        let stated = reading.scene.settings.frames_per_second;
        let frame_rate = if (1.0..=1000.0).contains(&stated) { stated } else { 30.0 };
        Ok(Take { begin, end, frame_rate, layers })
    }

    pub fn duration(&self) -> f64 {
        self.end - self.begin
    }

    pub fn animated(&'a self, element: &'a Element, name: &'a str, quantity: Quantity) -> Animated<'a> {
        let (element, name) = driver(element, name).unwrap_or((element, name));
        let default = if matches!(quantity, Quantity::Scale) { DVec3::ONE } else { DVec3::ZERO };
        let layers = self.layers.get(&(element.element_id, name)).map_or(&[][..], Vec::as_slice);
        Animated { still: property(&element.props, name).unwrap_or(default), quantity, layers }
    }

    /// When to sample those properties of `element`, in order, and with `others` among them.
    pub fn times(
        &self,
        reading: &Reading,
        element: &Element,
        properties: &[Animated],
        others: Vec<f64>,
    ) -> ReadResult<Vec<f64>> {
        let (mut times, layers) = (others, properties.iter().flat_map(|property| property.layers));
        for curve in layers.clone().flat_map(|it| it.weight.into_iter().chain([it.value])).flat_map(curves) {
            reading.spend(element, curve.keyframes.len())?;
            let mut bends = Vec::new();
            for [from, to] in curve.keyframes.array_windows() {
                match from.interpolation {
                    Interpolation::Cubic if from.right.dy != 0.0 || to.left.dy != 0.0 => {
                        bends.push((from.time, to.time));
                    }
                    _ if from.value == to.value => continue,
                    Interpolation::ConstantPrev => times.push(to.time - STEP),
                    Interpolation::ConstantNext => times.push(from.time + STEP),
                    // Even straight lines in three angles make a curve.
                    Interpolation::Linear | Interpolation::Cubic => bends.push((from.time, to.time)),
                }
                times.extend([from.time, to.time]);
            }
            let ends = [
                (curve.pre_extrapolation.mode, (self.begin, curve.min_time)),
                (curve.post_extrapolation.mode, (curve.max_time, self.end)),
            ];
            bends.extend(ends.iter().filter(|end| end.0 != ExtrapolationMode::Constant).map(|end| end.1));
            // Keys on every frame are samples already, and their angles may wrap round from one to the next.
            let rate = self.frame_rate * (LEAST_RATE / self.frame_rate).ceil();
            for (from, to) in bends.into_iter().filter(|(from, to)| (to - from) * self.frame_rate > 1.01) {
                let first = ((from - self.begin + STEP) * rate).ceil().max(0.0);
                let count = (((to.min(self.end) - self.begin - STEP) * rate).ceil() - first) as usize;
                reading.spend(element, count)?;
                times.extend((0..count).map(|step| self.begin + (first + step as f64) / rate));
            }
        }
        times.retain(|time| (self.begin..self.end).contains(time));
        times.extend([self.begin, self.end]);
        times.sort_by(f64::total_cmp);
        times.dedup();
        // Each sample goes through every layer, and keeps up to ten numbers.
        reading.spend(element, times.len().saturating_mul(10.max(layers.count())))?;
        Ok(times)
    }
}

impl Animated<'_> {
    pub fn at(&self, time: f64) -> DVec3 {
        self.layers.iter().fold(self.still, |below, layer| {
            let (value, settings) =
                (vector(ufbx::evaluate_anim_value_vec3(layer.value, time)), layer.settings);
            if layer.is_base || !settings.blended {
                return value;
            }
            let changing = |weight| (ufbx::evaluate_anim_value_real(weight, time) / 100.0).clamp(0.0, 1.0);
            let weight = layer.weight.map_or(settings.weight, changing);
            let kept = if settings.additive { 1.0 } else { 1.0 - weight };
            let power = |scale: DVec3, by: f64| scale.map(|part| libm::pow(part.abs(), by).copysign(part));
            match self.quantity {
                Quantity::Scale if settings.compose_scale => power(below, kept) * power(value, weight),
                Quantity::Degrees(order) if settings.compose_rotation => {
                    let (below, own) = (rotation(below, order), rotation(value, order));
                    let whole = if settings.additive { below * own } else { own };
                    to_euler(slerp(below, whole, weight), order, false).map(f64::to_degrees)
                }
                _ => below * kept + value * weight,
            }
        })
    }
}
