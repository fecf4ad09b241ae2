//! L-systems: a string grown by rewriting, and the turtle that walks it in space.

use glam::{DAffine3, DQuat, DVec3};

use super::lathe::on_circle;
use crate::geometry::Mesh;

/// Strings grow exponentially, so one rewrite too many must be an error and not a machine out of memory.
const LONGEST_STRING: usize = 4_000_000;
const MOST_TWIGS: usize = 300_000;
/// How many steps of growth a leaf takes to open.
const LEAF_STEPS: f64 = 3.0;
const TUBE_SIDES: u32 = 8;

/// Replaces every symbol that has a rule, all at once, `times` times.
pub(crate) fn rewrite(axiom: &str, rules: &[(char, &str)], times: u32) -> Result<String, String> {
    let mut string = axiom.to_owned();
    // A string that grows slowly is also stopped, before rewriting it again and again takes minutes.
    let mut work_left = 8 * LONGEST_STRING;
    for done in 0..times {
        let too_long = || format!("the string grows too long; it can be rewritten at most {done} times");
        let mut next = String::with_capacity(2 * string.len());
        for symbol in string.chars() {
            match rules.iter().find(|(from, _)| *from == symbol) {
                Some((_, replacement)) => next.push_str(replacement),
                None => next.push(symbol),
            }
            if next.len() > LONGEST_STRING {
                return Err(too_long());
            }
        }
        if next == string {
            break;
        }
        work_left = work_left.checked_sub(next.len() + 16).ok_or_else(too_long)?;
        string = next;
    }
    Ok(string)
}

/// It starts at the origin, heading up y with its back to +z, so `+` and `-` alone keep it in the xy plane.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Turtle {
    pub angle: f64,
    pub step: f64,
    /// What `!` multiplies the width by.
    pub taper: f64,
    /// How much has grown, as a share of the longest way from the root to a tip.
    pub upto: f64,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Twig {
    pub from: DVec3,
    pub to: DVec3,
    /// At each end, as a share of the trunk's.
    pub widths: [f64; 2],
}

#[derive(Debug, Default)]
pub(crate) struct Walk {
    pub twigs: Vec<Twig>,
    /// The turtle's frame at each `L`, with y ahead, scaled by how far the leaf has opened, if at all.
    pub leaves: Vec<DAffine3>,
}

#[derive(Clone, Copy, Default)]
struct TurtleState {
    position: DVec3,
    rotation: DQuat,
    width: f64,
    /// Of the twig that led here.
    last_width: f64,
    /// From the root.
    steps: f64,
}

impl Turtle {
    /// Symbols with no meaning are skipped: they are there for the rules to rewrite.
    pub fn walk(self, string: &str) -> Result<Walk, String> {
        let grown = self.upto.clamp(0.0, 1.0) * steps_to_grow(string)?;
        let turn = |axis| DQuat::from_axis_angle(axis, self.angle);
        let (left, down, roll) = (turn(DVec3::Z), turn(DVec3::NEG_X), turn(DVec3::Y));
        let mut state = TurtleState { width: 1.0, last_width: 1.0, ..TurtleState::default() };
        let (mut saved, mut walk) = (Vec::new(), Walk::default());
        for symbol in string.bytes() {
            let steps_left = grown - state.steps;
            match symbol {
                b'F' | b'G' | b'f' => {
                    let (from, ahead) = (state.position, state.rotation * DVec3::Y * self.step);
                    if symbol != b'f' && steps_left > 0.0 {
                        // The growing tip is drawn out to a point, so that nothing pops into being.
                        let (part, sprouted) = (steps_left.min(1.0), self.sprouted(steps_left));
                        let widths =
                            [state.last_width * sprouted, state.width * self.sprouted(steps_left - part)];
                        walk.twigs.push(Twig { from, to: from + part * ahead, widths });
                    }
                    state.position += ahead;
                    state.last_width = state.width;
                    state.steps += 1.0;
                }
                b'L' => {
                    let scale = DVec3::splat((steps_left / LEAF_STEPS).clamp(0.0, 1.0));
                    let (rotation, position) = (state.rotation.normalize(), state.position);
                    walk.leaves.push(DAffine3::from_scale_rotation_translation(scale, rotation, position));
                }
                b'+' => state.rotation *= left,
                b'-' => state.rotation *= left.conjugate(),
                b'&' => state.rotation *= down,
                b'^' => state.rotation *= down.conjugate(),
                b'/' => state.rotation *= roll,
                b'\\' => state.rotation *= roll.conjugate(),
                b'|' => state.rotation *= DQuat::from_xyzw(0.0, 0.0, 1.0, 0.0),
                b'!' => state.width *= self.taper,
                b'[' => saved.push(state),
                b']' => state = saved.pop().unwrap_or(state),
                _ => {}
            }
        }
        Ok(walk)
    }

    /// How much of its width a point has, `steps` behind the growing tip. All has its full width in the end.
    fn sprouted(self, steps: f64) -> f64 {
        let upto = self.upto.clamp(0.0, 1.0);
        upto + (1.0 - upto) * upto * steps / (steps + LEAF_STEPS)
    }
}

/// How many steps it takes until the last twig is whole and the last leaf open. Also checks the string.
fn steps_to_grow(string: &str) -> Result<f64, String> {
    let (mut steps, mut longest, mut drawn, mut saved) = (0.0, 0.0_f64, 0, Vec::new());
    for (index, symbol) in string.chars().enumerate() {
        match symbol {
            'F' | 'G' | 'f' => steps += 1.0,
            'L' => longest = longest.max(steps + LEAF_STEPS),
            '[' => saved.push(steps),
            ']' => {
                let unopened = || format!("the `]` at character {} has no `[` before it", index + 1);
                steps = saved.pop().ok_or_else(unopened)?;
            }
            _ => {}
        }
        longest = longest.max(steps);
        drawn += usize::from(matches!(symbol, 'F' | 'G' | 'L'));
    }
    if !saved.is_empty() {
        return Err("a `[` in this string has no `]` after it".to_owned());
    }
    if drawn > MOST_TWIGS {
        return Err(format!(
            "this string draws {drawn} steps and leaves, and the most is {MOST_TWIGS}; rewrite it fewer times"
        ));
    }
    Ok(longest)
}

impl Walk {
    /// The twigs, joined end to end where they can be.
    pub fn lines(&self) -> impl Iterator<Item = Vec<DVec3>> {
        let runs = self.twigs.chunk_by(|a, b| a.to == b.from);
        runs.map(|run| std::iter::once(run[0].from).chain(run.iter().map(|twig| twig.to)).collect())
    }

    /// The twigs as round tubes, the trunk `width` across. A dome on the end of each fills the bend after it.
    pub fn tubes(&self, width: f64) -> Mesh {
        const RINGS: u32 = 3;
        let (mut positions, mut normals, mut triangles) = (Vec::new(), Vec::new(), Vec::new());
        let around: Vec<_> = (0..TUBE_SIDES).map(|side| on_circle(side, TUBE_SIDES)).collect();
        let dome = on_circle(1, 8);
        for twig in &self.twigs {
            let Some(ahead) = (twig.to - twig.from).try_normalize() else { continue };
            let (across, over) = ahead.any_orthonormal_pair();
            let [start_radius, end_radius] = twig.widths.map(|share| share * width / 2.0);
            let first = positions.len() as u32;
            for (center, radius, out, forward) in [
                (twig.from, start_radius, 1.0, 0.0),
                (twig.to, end_radius, 1.0, 0.0),
                (twig.to, end_radius, dome.x, dome.y),
            ] {
                for side in &around {
                    let normal = out * (side.x * across + side.y * over) + forward * ahead;
                    positions.push((center + radius * normal).as_vec3());
                    normals.push(normal.as_vec3());
                }
            }
            positions.extend([(twig.to + end_radius * ahead).as_vec3(), twig.from.as_vec3()]);
            normals.extend([ahead.as_vec3(), -ahead.as_vec3()]);
            for side in 0..TUBE_SIDES {
                let pair =
                    |ring: u32| [side, (side + 1) % TUBE_SIDES].map(|side| first + ring * TUBE_SIDES + side);
                for ([a, b], [c, d]) in (1..RINGS).map(|ring| (pair(ring - 1), pair(ring))) {
                    triangles.extend([[a, b, d], [a, d, c]]);
                }
                let [a, b] = pair(RINGS - 1);
                let ([c, d], tip) = (pair(0), first + RINGS * TUBE_SIDES);
                triangles.extend([[a, b, tip], [d, c, tip + 1]]);
            }
        }
        Mesh { closed: true, ..Mesh::new(positions, normals, triangles) }
    }
}

#[cfg(test)]
mod tests {
    use std::f64::consts::FRAC_PI_2;

    use super::*;
    use crate::geometry::testing::assert_sound;

    const SQUARE: Turtle = Turtle { angle: FRAC_PI_2, step: 2.0, taper: 0.5, upto: 1.0 };

    #[test]
    fn rules_apply_all_at_once() {
        let algae = |times| rewrite("A", &[('A', "AB"), ('B', "A")], times).unwrap();
        assert_eq!((algae(0), algae(4), algae(20).len()), ("A".to_owned(), "ABAABABA".to_owned(), 17711));
    }

    #[test]
    fn runaway_rewriting_ends() {
        assert!(rewrite("F", &[('F', "FFFFFFFFFF")], 50).unwrap_err().ends_with("at most 6 times"));
        assert!(rewrite("A", &[('A', "B"), ('B', "A")], u32::MAX).is_err());
        assert_eq!(rewrite("A", &[('A', "B")], u32::MAX).unwrap(), "B");
    }

    #[test]
    fn each_turn_goes_its_own_way() {
        let (x, y, z) = (DVec3::X, DVec3::Y, DVec3::Z);
        let turns = [("+F", -x), ("-F", x), ("&F", -z), ("^F", z), ("|F", -y), ("/+F", z), ("\\+F", -z)];
        for (string, end) in turns.into_iter().chain([("F", y), ("f[+F]XG", 2.0 * y)]) {
            let twigs = SQUARE.walk(string).unwrap().twigs;
            assert!(twigs.last().unwrap().to.distance(2.0 * end) < 1e-12, "{string}");
        }
    }

    #[test]
    fn branches_grow_together() {
        let walk = Turtle { upto: 0.75, ..SQUARE }.walk("F[+F][-F]").unwrap();
        let lengths: Vec<_> = walk.twigs.iter().map(|twig| twig.from.distance(twig.to).round()).collect();
        assert_eq!(lengths, [2.0, 1.0, 1.0]);
        assert_eq!(walk.lines().map(|line| line.len()).collect::<Vec<_>>(), [3, 2]);
    }

    #[test]
    fn tubes_taper_and_face_outwards() {
        let walk = SQUARE.walk("F[!+F&F]FL").unwrap();
        let widths: Vec<_> = walk.twigs.iter().map(|twig| twig.widths).collect();
        assert_eq!(widths, [[1., 1.], [1., 0.5], [0.5, 0.5], [1., 1.]]);
        assert_eq!(walk.leaves, [DAffine3::from_translation(4.0 * DVec3::Y)]);
        assert_sound(&walk.tubes(0.2));
    }

    #[test]
    fn brackets_must_match() {
        assert!(SQUARE.walk("F]").unwrap_err().contains("character 2"));
        assert!(SQUARE.walk("[F").is_err());
    }
}
