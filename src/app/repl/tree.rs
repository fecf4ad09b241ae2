//! `:tree`: the nodes of a frame, with where each is and what it holds.

use glam::DVec3;

use crate::app::terminal::counted;
use crate::base::Style;
use crate::geometry::rotation::{EulerOrder, to_euler};
use crate::ir::show_number;
use crate::scene::Scene;
use crate::scene::nodes::{Contents, Node, children, scale_and_rotation};

/// Nodes of one name under one parent that are shown before the rest are counted.
const MOST_NAMESAKES: usize = 8;
const MOST_LINES: usize = 500;

pub(super) fn draw(scene: &Scene, nodes: &[Node], style: Style) -> String {
    let mut rows = Vec::new();
    add_children(&mut rows, nodes, None, "");
    let names = rows.iter().filter(|(_, node)| node.is_some()).map(|(name, _)| name);
    let width = names.map(|name| name.chars().count()).max().unwrap_or(0);
    let mut text = String::new();
    for (name, node) in &rows {
        text += &match node {
            Some(node) => format!("{name:width$}  {}\n", describe(Contents::of(nodes, *node, scene), style)),
            None => format!("{name}\n"),
        };
    }
    let shapes = counted((scene.world.cursor().total() + scene.overlay.cursor().total()) as u64, "shape");
    let total = format!("{}, {shapes}", counted(nodes.len() as u64, "node"));
    text + &style.paint("2", &total) + "\n"
}

/// Its lines and name, and its node unless it stands for several.
type TreeRow = (String, Option<usize>);

fn add_children(rows: &mut Vec<TreeRow>, nodes: &[Node], parent: Option<usize>, margin: &str) {
    let mut by_name: Vec<Vec<usize>> = Vec::new();
    for child in children(nodes, parent) {
        match by_name.iter_mut().find(|namesakes| nodes[namesakes[0]].name == nodes[child].name) {
            Some(namesakes) => namesakes.push(child),
            None => by_name.push(vec![child]),
        }
    }
    let mut shown = Vec::new();
    for namesakes in by_name {
        let name = &nodes[namesakes[0]].name;
        let label = |index| if namesakes.len() == 1 { name.to_string() } else { format!("{name}[{index}]") };
        let first_few = namesakes.iter().take(MOST_NAMESAKES).enumerate();
        shown.extend(first_few.map(|(index, node)| (label(index), Some(*node))));
        if namesakes.len() > MOST_NAMESAKES {
            shown.push((format!("… {} more `{name}`", namesakes.len() - MOST_NAMESAKES), None));
        }
    }
    for (index, (label, node)) in shown.iter().enumerate() {
        let (branch, trunk) = match parent {
            None => ("", ""),
            Some(_) if index + 1 == shown.len() => ("└─ ", "   "),
            Some(_) => ("├─ ", "│  "),
        };
        if rows.len() >= MOST_LINES {
            return rows.extend((rows.len() == MOST_LINES).then(|| ("… and more".to_owned(), None)));
        }
        rows.push((format!("{margin}{branch}{label}"), *node));
        if node.is_some() {
            add_children(rows, nodes, *node, &format!("{margin}{trunk}"));
        }
    }
}

/// In world space, leaving out what is as by default.
fn describe(inside: Contents, style: Style) -> String {
    let node = &inside.nodes[0];
    // Rounding error would show a right angle's cosine as 6e-17.
    let number = |value: f64| show_number(if value.abs() < 1e-9 { 0.0 } else { value });
    let vector = |value: DVec3| format!("({})", value.to_array().map(number).join(", "));
    let (scale, rotation) = scale_and_rotation(&node.transform);
    let mut parts = vec![format!("at {}", vector(node.transform.translation))];
    let angles = to_euler(rotation, EulerOrder::from_index(0), false).to_array().map(f64::to_degrees);
    let turns = ["x", "y", "z"].into_iter().zip(angles).filter(|(_, angle)| angle.abs() > 1e-9);
    let turns: Vec<String> = turns.map(|(axis, angle)| format!("{axis}: {}deg", number(angle))).collect();
    if !turns.is_empty() {
        parts.push(format!("euler({})", turns.join(", ")));
    }
    if !scale.abs_diff_eq(DVec3::ONE, 1e-9) {
        let is_even = scale.abs_diff_eq(DVec3::splat(scale.x), 1e-9);
        parts.push(format!("scale {}", if is_even { number(scale.x) } else { vector(scale) }));
    }
    if let triangles @ 1.. = inside.triangles() {
        parts.push(style.paint("2", &counted(triangles as u64, "triangle")));
    }
    parts.join("  ")
}
