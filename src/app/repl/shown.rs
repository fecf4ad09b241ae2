//! Writes what was done in the window into the script's text: its sliders and its camera.

use glam::DVec3;

use super::transcript::{binds, with_params, with_unit};
use crate::ir::{Effects, show_number};
use crate::runtime::script::Script;
use crate::scene::{Camera, Projection};

/// The text with these values for its params, and those of them that are not in it, but in a file that it uses.
pub(super) fn with_sliders(
    text: &str,
    script: &Script,
    sliders: &[(String, f64)],
) -> (String, Vec<(String, String)>) {
    let is_param = |name: &str| script.parts().params.iter().any(|param| param.name == name);
    let moved = sliders.iter().filter(|(name, _)| is_param(name));
    let values = moved.map(|(name, value)| (name.clone(), with_unit(script, name, &value.to_string())));
    let (own, elsewhere): (Vec<_>, Vec<_>) = values.partition(|(name, _)| binds(text, name));
    (with_params(text, &own), elsewhere)
}

/// Ends the line that [`with_camera`] adds, so that it can be replaced.
const MARK: &str = " // from the window";

/// The text of `script` with this camera. It comes last, to win over the script's own, and because a statement's place
/// decides its random numbers.
pub(super) fn with_camera(text: &str, script: &Script, camera: &Camera) -> String {
    let (text, line) = (text.trim_end(), statement(camera) + MARK);
    match text.rsplit_once('\n').filter(|(_, last)| last.starts_with("camera(") && last.ends_with(MARK)) {
        Some((rest, _)) => format!("{rest}\n{line}\n"),
        None if script.parts().drawing.contains(Effects::MOVES_PEN) => format!("push\n{text}\npop\n{line}\n"),
        None => format!("{text}\n{line}\n"),
    }
}

fn statement(camera: &Camera) -> String {
    // Far finer than a pixel.
    let decimals = (5.0 - libm::log10(camera.position.distance(camera.target))).clamp(0.0, 15.0) as usize;
    let vector = |vector: DVec3, decimals: usize| {
        let rounded = |part: f64| (format!("{part:.decimals$}").parse().unwrap_or(part) + 0.0).to_string();
        format!("({})", vector.to_array().map(rounded).join(", "))
    };
    let lens = match camera.projection {
        Projection::Perspective { fov } => format!("fov: {}deg", show_number(fov.to_degrees())),
        Projection::Orthographic { height } => format!("height: {}", show_number(height)),
    };
    let up = camera.up.normalize_or(DVec3::Y);
    let up = if up == DVec3::Y { String::new() } else { format!(", up: {}", vector(up, 5)) };
    let [position, target] = [camera.position, camera.target].map(|point| vector(point, decimals));
    let focus = camera.focus.distance.map_or(String::new(), |it| format!(", focus: {}", show_number(it)));
    let aperture = camera.focus.aperture;
    let aperture =
        if aperture > 0.0 { format!(", aperture: {}", show_number(aperture)) } else { String::new() };
    format!("camera(position: {position}, target: {target}, {lens}{up}{focus}{aperture})")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_camera_changes_nothing_that_is_drawn_and_is_added_once() {
        let camera = Camera {
            position: DVec3::new(1.0, 2.0, 3.0),
            target: DVec3::ZERO,
            up: DVec3::Y,
            projection: Projection::Perspective { fov: 1.0 },
            focus: Default::default(),
        };
        let added = |text: &str| with_camera(text, &Script::from_source(text).unwrap(), &camera);
        let text = "translate(x: random())\nnode a { cube() }\n";
        let [before, after] =
            [text, &added(text)].map(|it| Script::from_source(it).unwrap().value("a.position.x", 0.0));
        assert_eq!(before.unwrap().number(), after.unwrap().number());
        assert_eq!(added(&added(text)), added(text));
    }
}
