//! The view of a script with no camera. Each script has a green post that stands still, and something red.

use std::ops::RangeInclusive;

use crate::folder::Folder;

const STAGE: &str = "material(unlit: true)\nnode post { color(#0f0); cube((2, 2, 2)) }\ncolor(#f00)\n";
const SIZE: (usize, usize) = (240, 135);

/// The columns and rows that a colour covers.
type Patch = [RangeInclusive<usize>; 2];

struct Film(Folder);

impl Film {
    fn new(length: &str, script: &str) -> Film {
        Film(Folder::with(&format!("scene(size: {SIZE:?}, background: black, {length})\n{STAGE}{script}")))
    }

    /// Where red and green are.
    fn patches(&self, frame: u32) -> [Option<Patch>; 2] {
        self.0.anim(&format!("render a.anim -o a.png --frame {frame}")).succeeds();
        let image = self.0.png("a.png");
        [0, 1].map(|channel| {
            let lit = || (0..image.pixels.len()).filter(|at| image.pixels[*at][channel] > 20);
            let span = |part: fn(usize) -> usize| Some(lit().map(part).min()?..=lit().map(part).max()?);
            Some([span(|at| at % SIZE.0)?, span(|at| at / SIZE.0)?])
        })
    }

    #[track_caller]
    fn is_whole_on(&self, frame: u32) -> &Film {
        for patch in self.patches(frame) {
            let [across, down] = patch.unwrap_or_else(|| panic!("something is missing on frame {frame}"));
            let keeps_off = |span: &RangeInclusive<usize>, side| *span.start() > 0 && *span.end() < side - 1;
            assert!(
                keeps_off(&across, SIZE.0) && keeps_off(&down, SIZE.1),
                "{across:?}, {down:?} on {frame}"
            );
        }
        self
    }

    #[track_caller]
    fn holds_still_on(&self, frame: u32) -> &Film {
        assert_eq!(self.patches(frame)[1], self.patches(0)[1]);
        self
    }

    #[track_caller]
    fn keeps_the_post_large_on(&self, frame: u32) {
        let [_, down] = self.patches(frame)[1].clone().unwrap();
        assert!(down.count() > SIZE.1 / 5, "the post is small");
    }
}

#[test]
fn what_shows_for_one_frame_is_held() {
    for place in ["0, 9, 0", "0, -9, 0", "-14, 0, 0"] {
        let film = Film::new("duration: 20s", &format!("if frame == 713 {{ translate({place}); sphere() }}"));
        film.is_whole_on(713).holds_still_on(713);
    }
}

#[test]
fn a_late_event_of_a_simulation_is_held() {
    let rocket =
        "actor rocket(position: (3, 0, 0)) { rules { if time > 17s { accelerate((0, 3, 0)) } }; sphere() }";
    Film::new("duration: 20s", rocket).is_whole_on(1199).holds_still_on(1199);
}

#[test]
fn a_film_too_long_to_go_through_gives_way_to_a_frame() {
    let flash = "if frame == 7_654_321 { translate(0, -12, 0); sphere() }";
    let film = Film::new("frames: 10_000_000", flash);
    film.is_whole_on(7_654_321).holds_still_on(7_654_322).keeps_the_post_large_on(0);
    let late = "actor a(position: (3, 0, 0)) { rules { if frame == 90_000 { self.position = (20, 5, 0) } }; sphere() }";
    Film::new("frames: 10_000_000", late).is_whole_on(90_005).keeps_the_post_large_on(0);
}

#[test]
fn a_skin_that_is_bound_anew_on_every_frame_is_held() {
    let limb = "skeleton limb { joint upper { joint lower(offset: (0, 0.5, 0)) } }";
    let skin = "skin(pose(limb, lower: euler(z: 0.3))) { translate(4, 0, 0); cube(2 + frame / 1000) }";
    Film::new("frames: 2000", &format!("{limb}\n{skin}")).is_whole_on(0).is_whole_on(1999);
}

#[test]
fn what_falls_away_for_good_is_let_go() {
    for falling in [
        "body ball(position: (2, 1, 0), velocity: (1, 0, 0), spin: (0, 0, 9)) { cube() }",
        "actor rain(rate: 50, position: (random(2, 3), 2, 0), velocity: (0, -7, 0)) { sprite(0.1) }",
        "actor spark(rate: 20, life: 3s, position: (2, 1, 0)) { rules { accelerate(gravity) }; sphere(0.2) }",
        "actor ball(position: (2, 1, 0)) { rules { accelerate(gravity); if self.position.y < -90 { die() } }; sphere(0.5) }",
        "fluid water(position: (2, 1, 0), rate: 100, spacing: 0.1) { color(#f00) }",
        "translate(2, 1 - 4.9 * time^2, 0); sphere(0.5)",
    ] {
        let film = Film::new("duration: 8s", falling);
        film.is_whole_on(10).keeps_the_post_large_on(450);
    }
}

#[test]
fn what_lands_or_is_keyed_is_held_beside_what_falls_away() {
    let lost =
        "actor lost(position: (-3, 0, 0)) { rules { accelerate(gravity) }; color(blue); sphere(0.3) }\n";
    for (descent, lowest_on) in [
        (
            "actor ball(position: (3, 0, 0)) { rules { if self.position.y > -15 { accelerate(gravity) } else { self.velocity = (0, 0, 0) } }; sphere() }",
            299,
        ),
        ("translate(3, keyframes { 0: 0, 9s: -50 via ease_in }, 0); sphere()", 299),
        ("translate(3, -15 * (time % 1), 0); sphere()", 59),
        (
            "actor lift(position: (3, 0, 0)) { rules { self.velocity = (0, -15 - self.position.y, 0) }; sphere() }",
            299,
        ),
    ] {
        let film = Film::new("duration: 5s", &format!("{lost}{descent}"));
        film.is_whole_on(lowest_on).holds_still_on(lowest_on);
    }
    Film::new("duration: 5s", "translate(3, keyframes { 0: 0, 299: -30 via ease_in }, 0); sphere()")
        .is_whole_on(299);
}

#[test]
fn a_short_fall_is_held_when_nothing_else_is_drawn() {
    for script in ["actor sub(velocity: (0, -1, 0)) { cube() }", "translate(y: -0.5 * time^2); cube()"] {
        let folder = Folder::with(&format!("scene(background: black); material(unlit: true)\n{script}"));
        folder.anim("render a.anim -o a.png --size 160x90 --frame 299").succeeds();
        assert!(folder.png("a.png").pixels.iter().any(|pixel| pixel[0] > 0), "{script}");
    }
}

#[test]
fn a_flat_thing_above_a_large_floor_is_not_taken_for_the_floor() {
    let script =
        "push; translate(y: -1); color(blue); plane(100); pop\ntranslate(y: 2 + time); cube((2, 0.1, 2))";
    Film::new("duration: 8s", script).is_whole_on(479);
}

#[test]
fn fitting_prints_nothing_and_loses_no_line() {
    let folder = Folder::with("actor a { rules { print(frame) }; cube() }");
    assert_eq!(folder.anim("render a.anim -o a.png --size 8x8 --frame 3").succeeds().err, "0\n1\n2\n");
}

#[test]
fn what_grows_downwards_does_not_fall_away() {
    for growing in [
        "draw(polyline([(3 + time * i / 20, -(time * i / 20)^2) for i in 0..21]), width: 0.5)",
        "translate(3, -time^2 / 2, 0); cube((1, 1 + time^2, 1))",
    ] {
        Film::new("duration: 5s", growing).is_whole_on(299).holds_still_on(299);
    }
}

#[test]
fn a_label_and_every_tile_of_a_board_are_held() {
    Film::new("duration: 1s", "label(\"the far corner of the post\", (1, 1, 1), size: 0.16, align: left)")
        .is_whole_on(0);
    let board = "for x in -4..4 { for z in -4..4 { push; translate(2 * x, -1, 2 * z); plane(1.9); pop } }";
    Film::new("duration: 1s", board).is_whole_on(0);
}

#[test]
fn what_is_quite_clear_takes_no_room() {
    Film::new("duration: 1s", "opacity(0); translate(90, 0, 0); cube()").keeps_the_post_large_on(0);
}
