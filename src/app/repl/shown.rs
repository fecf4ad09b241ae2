//! Writes what was done in the window into the script's text: its sliders and its camera.

use glam::DVec3;

use super::transcript::{bytes, edited, statements};
use crate::scene::{Camera, Projection};
use crate::script::Script;
use crate::syntax::ast::StmtKind;
use crate::syntax::tokens;
use crate::value::show_number;

/// The text with these values for its params, and those of them that are not in it, but in a file that it uses.
pub(super) fn with_sliders(
    text: &str,
    script: &Script,
    sliders: &[(String, f64)],
) -> (String, Vec<(String, String)>) {
    let (statements, mut edits, mut elsewhere) = (statements(text), Vec::new(), Vec::new());
    for (name, value) in sliders {
        let Some(param) = script.parts().params.iter().find(|param| param.name == *name) else { continue };
        let own = statements.iter().find_map(|statement| match &statement.kind {
            StmtKind::Bind(bind) if bind.name.text == *name => Some(bytes(bind.value.span)),
            _ => None,
        });
        let unit = if param.is_in_seconds() { "s" } else { "" };
        match own {
            Some(place) => edits.push((place, format!("{value}{unit}"))),
            None => elsewhere.push((name.clone(), format!("{value}{unit}"))),
        }
    }
    (edited(text, edits), elsewhere)
}

/// The text of `script` with this camera, which must come after its own and where the pen has not moved.
pub(super) fn with_camera(text: &str, script: &Script, camera: &Camera) -> String {
    let (line, parts) = (statement(camera), script.parts());
    let names_camera = |text: &str| tokens(text).iter().any(|token| token.text(text) == "camera");
    let ended = format!("{}\n", text.trim_end());
    if !parts.drawing.contains(crate::ir::Effects::MOVES_PEN) {
        format!("{ended}{line}\n")
    } else if !parts.sources.iter().any(|file| names_camera(&file.text)) {
        let first = statements(text).first().map_or(0, |statement| statement.span.start as usize);
        format!("{}{line}\n{}", &text[..first], &text[first..])
    } else {
        format!("push\n{ended}pop\n{line}\n")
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
    format!("camera(position: {position}, target: {target}, {lens}{up})")
}
