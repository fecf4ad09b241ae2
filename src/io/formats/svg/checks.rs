//! Names what a file has that is left out, or that is wrong and would be passed over in silence.

use std::str::FromStr;

use usvg::roxmltree::Node;

use super::Warnings;
use super::document::{Document, link, text_in};

const ANIMATION: &str = "its animation is left out; move its parts from the script";
const TO_PATHS: &str = "convert it to paths or to plain `<text>`";

/// usvg works in single precision, and fails where that overflows.
const MOST_LENGTH: f64 = 1e10;

/// The properties that name another element.
pub(super) const LINKS: [&str; 9] =
    ["href", "fill", "stroke", "clip-path", "mask", "filter", "marker-start", "marker-mid", "marker-end"];

/// Whether an element and all in it is to be read.
pub(super) fn is_kept(node: Node, warnings: &mut Warnings) -> bool {
    let has_fallback = || {
        node.parent_element().is_some_and(|it| it.tag_name().name() == "switch")
            && node.next_sibling_element().is_some()
    };
    let message = match node.tag_name().name() {
        "style" | "title" | "desc" | "metadata" => return false,
        "foreignObject" if !node.has_children() || has_fallback() && text_in(node).trim().is_empty() => {
            return false;
        }
        "foreignObject" if has_fallback() => {
            "its HTML is left out, and the plain text that stands in for that may be cut short".to_owned()
        }
        "flowRoot" if text_in(node).trim().is_empty() => return false,
        "foreignObject" => format!("`<foreignObject>` is left out; {TO_PATHS}"),
        "flowRoot" => format!("flowed text is left out; {TO_PATHS}"),
        "animate" | "animateTransform" | "animateMotion" | "animateColor" | "set" => ANIMATION.to_owned(),
        tag @ ("script" | "meshgradient" | "meshGradient" | "hatch" | "solidColor" | "solidcolor"
        | "font" | "video" | "audio" | "iframe" | "canvas") => format!("`<{tag}>` is left out"),
        _ => return true,
    };
    warnings.add(Some(node.range().start), message);
    false
}

/// A property's value as usvg is to get it, given how it was `written`. `None` if it is void.
pub(super) fn valid(
    name: &str,
    written: &str,
    value: Option<String>,
    at: usize,
    warnings: &mut Warnings,
) -> Option<String> {
    let is_color = ["fill", "stroke", "color", "stop-color", "flood-color"].contains(&name);
    let is_length = ["x1", "y1", "x2", "y2", "cx", "cy", "r", "rx", "ry", "width", "height", "stroke-width"]
        .contains(&name);
    let is_transform = ["transform", "gradientTransform", "patternTransform"].contains(&name);
    let value = value.map(|value| match value.to_ascii_lowercase().as_str() {
        "currentcolor" if name == "color" => "inherit".to_owned(),
        "currentcolor" => "currentColor".to_owned(),
        "none" if is_color => "none".to_owned(),
        // Inkscape follows a colour with the same in a printer's inks.
        _ if is_color => with_plain_alpha(value.split(" icc-color(").next().unwrap_or_default()),
        _ if name == "filter" => {
            let calls = value.split_inclusive(')').map(|call| call.split_at(call.find("rgb").unwrap_or(0)));
            calls.map(|(before, color)| before.to_owned() + &with_plain_alpha(color)).collect()
        }
        _ => value,
    });
    let is_valid = |value: &str| match value {
        "inherit" => true,
        _ if is_color => svgtypes::Paint::from_str(value).is_ok(),
        _ if is_length => svgtypes::Length::from_str(value).is_ok(),
        "none" => true,
        _ if is_transform => {
            svgtypes::Transform::from_str(&value.replace("px", "").replace("deg", "")).is_ok()
        }
        _ if name == "filter" => svgtypes::FilterValueListParser::from(value).all(|it| it.is_ok()),
        _ if name == "clip-path" => value.starts_with("url("),
        _ => true,
    };
    let is_vast =
        |value: &String| svgtypes::Length::from_str(value).is_ok_and(|it| it.number.abs() > MOST_LENGTH);
    if (is_length || ["x", "y"].contains(&name)) && value.as_ref().is_some_and(is_vast) {
        warnings.add(Some(at), format!("this `{name}` is over {MOST_LENGTH:e}, and is left out"));
        return None;
    }
    let says_nothing = ["", "auto", "null", "undefined", "unset", "initial"].contains(&written.trim());
    let value = value.filter(|value| is_valid(value));
    if value.is_none()
        && !says_nothing
        && (is_color || is_length || is_transform || ["clip-path", "filter"].contains(&name))
    {
        warnings.add(
            Some(at),
            format!("`{:.60}` is not understood as `{name}`, and is left out", written.trim()),
        );
    }
    value
}

/// usvg takes no percentage for the alpha of `rgb()`.
fn with_plain_alpha(color: &str) -> String {
    let plain = || {
        let (levels, alpha) = color.strip_prefix("rgb")?.strip_suffix("%)")?.rsplit_once([',', '/'])?;
        let is_alpha = color.contains('/') || levels.matches(',').count() == 2;
        is_alpha.then_some(format!("rgb{levels} / {})", alpha.trim().parse::<f64>().ok()? / 100.0))
    };
    plain().unwrap_or_else(|| color.to_owned())
}

pub(super) fn run(document: &mut Document, warnings: &mut Warnings) {
    for element in &mut document.elements {
        // Only filters that are left out have these, and usvg would read what they name.
        if ["feImage", "a"].contains(&element.tag.as_str()) {
            element.remove("href");
        }
    }
    drop_filters_of_the_backdrop(document, warnings);
    for element in &document.elements {
        let mut warn = |message: String| warnings.add(Some(element.at), message);
        if element.get("animation-name").is_some_and(|it| it != "none") {
            warn(ANIMATION.to_owned());
        }
        if element.get("transform-box").is_some_and(|it| it != "view-box")
            && element.get("transform").is_some()
        {
            warn(
                "`transform-box` is left out, so this turns and grows about the corner of the drawing"
                    .to_owned(),
            );
        }
        if element.tag == "path"
            && svgtypes::PathParser::from(element.get("d").unwrap_or_default()).any(|it| it.is_err())
        {
            warn("this path's `d` has a mistake, and is drawn only up to there".to_owned());
        }
        for name in LINKS.into_iter().filter(|name| (element.tag.as_str(), *name) != ("image", "href")) {
            let Some(link) = element.get(name).and_then(|value| link(name, value)) else { continue };
            match link.strip_prefix('#') {
                Some(id) if document.ids.contains_key(id) => {}
                Some(id) => warn(format!("`{name}` names `#{id:.60}`, which is not in the file")),
                None => {
                    warn(format!("`{link:.60}` is in another file, and is left out; copy it into this one"))
                }
            }
        }
    }
    // usvg would hide the element, which a browser shows unfiltered.
    let is_lost = |value: &str| link("filter", value).is_some() && document.target("filter", value).is_none();
    let lost: Vec<bool> = document.elements.iter().map(|it| it.get("filter").is_some_and(is_lost)).collect();
    for (element, _) in document.elements.iter_mut().zip(lost).filter(|(_, is_lost)| *is_lost) {
        element.remove("filter");
    }
}

/// usvg would give them the source instead. Inkscape wrote its blend modes so before version 1.
fn drop_filters_of_the_backdrop(document: &mut Document, warnings: &mut Warnings) {
    const INPUTS: [&str; 4] = ["BackgroundImage", "BackgroundAlpha", "FillPaint", "StrokePaint"];
    let mut lacking = vec![None; document.elements.len()];
    for (index, element) in document.elements.iter().enumerate().rev() {
        let own =
            INPUTS.into_iter().find(|input| [element.get("in"), element.get("in2")].contains(&Some(input)));
        if let (Some(input), Some(parent)) = (own.or(lacking[index]), element.parent) {
            lacking[parent] = Some(input);
        }
    }
    for index in 0..document.elements.len() {
        let filter = document.elements[index].get("filter").and_then(|it| document.target("filter", it));
        if let Some(input) = filter.and_then(|filter| lacking[filter]) {
            warnings
                .add(Some(document.elements[index].at), format!("a filter that reads `{input}` is left out"));
            document.elements[index].remove("filter");
        }
    }
}
