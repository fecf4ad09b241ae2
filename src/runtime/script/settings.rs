//! Works out `scene(...)`, and checks that each setting is in range.

use super::Options;
use super::compile::Loader;
use crate::base::limits;
use crate::compiler::check::Setting;
use crate::exec::{Fault, Settings, Stage};
use crate::geometry::color::Color;
use crate::ir::UnaryOp;
use crate::ir::args::Words;
use crate::render::SAMPLE_COUNTS;
use crate::scene::Tone;

const MOST_FPS: f64 = 10_000.0;
const MOST_SUBSTEPS: usize = 1000;

/// Not yet checked, which `settle` does.
pub(super) fn stage(loader: &mut Loader, options: &Options) -> Option<Stage> {
    let mut read = |setting: Setting| {
        let outcome = loader.constant(loader.checked.settings[setting as usize]);
        loader.reported(outcome).map(|value| value.nums)
    };
    let (size, background) = (read(Setting::Size)?, read(Setting::Background)?);
    let aspect = options.size.map_or(size[0] / size[1], |(width, height)| width as f64 / height as f64);
    Some(Stage {
        aspect: if aspect.is_normal() { aspect.abs() } else { 1.0 },
        background: Color::from_slice(&background),
    })
}

pub(super) fn settle(loader: &mut Loader, options: &Options) -> Option<Settings> {
    let checked = loader.checked;
    let has_length = checked.has_length;
    let has_duration = checked.bodies[checked.settings[Setting::Duration as usize].0].name.is_some();
    let is_count = |number: f64, most: usize| number.fract() == 0.0 && (1.0..=most as f64).contains(&number);
    let mut read = |setting: Setting, holds: &dyn Fn(&[f64]) -> bool, rule: String, example: &str| {
        let body = loader.checked.settings[setting as usize];
        let outcome =
            loader.constant(body).and_then(|value| match holds(&value.nums) && value.view().is_finite() {
                true => Ok(value.nums),
                false => Err(Fault::new(rule)
                    .label(loader.checked.bodies[body.0].span, "")
                    .hint(format!("for example, `{example}`"))),
            });
        loader.reported(outcome)
    };
    let rule = format!("`fps` must be more than 0, and at most {MOST_FPS}");
    let fps = read(Setting::Fps, &|it| it[0] > 0.0 && it[0] <= MOST_FPS, rule, "fps: 30")?[0];
    let rule = format!("the film must be from 1 to {} frames long", limits::FRAMES);
    let is_duration = |it: &[f64]| it[0] * fps > 1e-6 && it[0] <= limits::FRAMES as f64 / fps;
    if has_duration {
        read(Setting::Duration, &is_duration, rule.clone(), "duration: 5s")?;
    }
    let is_whole = |it: &[f64]| !has_length || is_count(UnaryOp::Snap.apply(it[0]), limits::FRAMES);
    let frames =
        read(Setting::Frames, &is_whole, format!("{rule}, and a whole number of them"), "frames: 300");

    let side = limits::PICTURE_SIDE;
    let is_size = |it: &[f64]| is_count(it[0], side) && is_count(it[1], side) && it[2] == 0.0;
    let rule = format!("`size` is a width and a height, in whole pixels from 1 to {side}");
    let size = read(Setting::Size, &is_size, rule, "size: (1920, 1080)");
    let is_samples = |it: &[f64]| SAMPLE_COUNTS.iter().any(|count| f64::from(*count) == it[0]);
    let counts: Vec<String> = SAMPLE_COUNTS.iter().map(u32::to_string).collect();
    let rule = format!("`samples` must be one of {}", counts.join(", "));
    let samples = read(Setting::Samples, &is_samples, rule, "samples: 4");
    let rule = format!("`substeps` must be a whole number from 1 to {MOST_SUBSTEPS}");
    let substeps = read(Setting::Substeps, &|it| is_count(it[0], MOST_SUBSTEPS), rule, "substeps: 4");
    let background =
        read(Setting::Background, &|_| true, "`background` is not finite".into(), "background: white");
    let shadows = read(Setting::Shadows, &|_| true, String::new(), "");
    let flat = read(Setting::Flat, &|_| true, String::new(), "");
    let tone = read(Setting::Tone, &|_| true, String::new(), "");
    let gravity =
        read(Setting::Gravity, &|_| true, "`gravity` is not finite".into(), "gravity: (0, -9.81, 0)")?;

    let (size, samples) = (size?, samples?);
    Some(Settings {
        fps,
        frames: (frames?[0].round() as usize).min(limits::FRAMES),
        has_length,
        size: options.size.unwrap_or((size[0] as usize, size[1] as usize)),
        background: Color::from_slice(&background?),
        samples: options.samples.unwrap_or(samples[0] as u32),
        shadows: shadows?[0] != 0.0,
        is_flat: flat?[0] != 0.0,
        tone: Tone::of(tone?[0] as usize),
        substeps: substeps?[0] as usize,
        gravity: glam::DVec3::from_slice(&gravity),
    })
}
