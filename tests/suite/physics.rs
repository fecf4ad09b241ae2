//! Physics through the real program: the same bits however a frame is reached.

use crate::folder::Folder;

/// Enough of everything for the engine and the fluid to use several threads.
const EVERYTHING: &str = "
    body ground(fixed: true) { plane(20) }
    body box(count: 110, position: (self.id % 5 - 2, 1 + floor(self.id / 25), floor(self.id / 5) % 5 - 2) * 0.3,
      spin: random_direction(), density: 400) { cube(0.25) }
    rope line(b: box[109], anchor: (0, 3, 0))
    cloth sheet(position: (0, 1.8, 0), rotation: euler(x: -90deg), cells: (10, 10), wind: (1, -3, 0), self_collision: true)
    soft jelly(position: (1.2, 0.3, 0), velocity: (-2, 0, 0), cells: 3) { cube(0.5) }
    soft rubber(position: (0, 0.3, 1.2), velocity: (0, 0, -2), stiffness: 1e7, cells: 2) { cube(0.5) }
    fluid water(position: (-1.2, 0.4, 0), size: (0.7, 0.7, 0.7), rate: 200, velocity: (2, 0, 0), tank: (4, 4, 4))
    skeleton arm { joint a(offset: (0, 0.5, -1)) { joint b(offset: (0, 0.5, 0)) { joint c(offset: (0.4, 0, 0)) } } }
    ragdoll doll(arm, velocity: (0, 0, 2))
    centres = [mean([b.position for b in box]), sheet.position, jelly.position, rubber.position, mean(water.points), doll.position]
    once = at(centres, frame: 24)
    again = [at(centres, frame: f) for f in [26, 3, 17.5, 24]][3]";

#[test]
fn seeking_threads_and_checkpoints_change_no_value() {
    let folder = Folder::with(EVERYTHING);
    let run = |what: &str| folder.anim(&format!("eval a.anim {what} --format json")).succeeds().out;
    let played = run("once --threads 1");
    assert_ne!(played, run("centres"));
    assert_eq!(played, run("again --threads 3"));
    assert_eq!(played, run("again --threads 2 --limit checkpoints=1K"));
}

#[test]
fn a_frame_is_the_same_picture_alone_or_in_a_sequence() {
    let folder = Folder::with(EVERYTHING);
    folder.anim("render a.anim -o all/%d.png --frames 9..12 --size 160x90 --threads 2").succeeds();
    folder.anim("render a.anim -o one.png --frame 11 --size 160x90 --threads 1").succeeds();
    assert!(folder.png("all/11.png") == folder.png("one.png"));
}

/// No rules, and enough chaos that any difference would grow.
const UNRULED: &str = "
    param rate = 60
    scene(fps: rate)
    body ground(fixed: true) { plane(20) }
    node arm(position: keyframes(curve: step) { 0s: (0, 0.2, 0), 0.5s: (0.3, 0.2, 0) }, rotation: euler(y: 5 * time))
    body bat(ride: arm) { cube((2, 0.3, 0.05)) }
    body box(rate: 23, life: 0.71s, position: (0.5, 0.6, 0.1), velocity: random_direction(), bounce: 0.5) { cube(0.1) }
    body bob(position: (3, 2, 0)) { sphere(0.1) }
    weld catch(b: bob, life: 0.11s)
    rope line(b: bob, anchor: (2, 2, 0))
    cloth flag(position: (0, 1, 0), size: (1, 1), cells: (4, 4), pin: top, ride: arm, wind: (2, 0, 0))
    seen = at([b.position for b in box] + [bob.position] + flag.points, time: 1.5s)";

#[test]
fn the_frame_rate_only_samples_the_motion() {
    let folder = Folder::with(UNRULED);
    let run = |rate: usize| folder.anim(&format!("eval a.anim seen --set rate={rate}")).succeeds().out;
    for rate in [24, 30, 120] {
        assert_eq!(run(rate), run(60), "at {rate}");
    }
}
