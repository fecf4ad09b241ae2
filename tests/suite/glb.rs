//! A written GLB plays as its script did, on the frames and between them.

use std::process::Command;

use serde_json::Value;

use crate::folder::{Ended, Folder};

/// A file's JSON and buffer, read as the glTF specification says.
struct Glb {
    json: Value,
    buffer: Vec<u8>,
}

fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

fn index(value: &Value) -> usize {
    value.as_u64().unwrap() as usize
}

fn floats(value: &Value) -> Vec<f64> {
    list(value).iter().map(|number| number.as_f64().unwrap()).collect()
}

/// Two seconds at 8 frames a second.
fn export(script: &str) -> (Folder, Glb) {
    let folder = Folder::with(&format!("scene(fps: 8, duration: 2s)\n{script}"));
    let said = folder.anim("render a.anim -o a.glb").succeeds().err;
    assert!(
        if script.contains("strength") { said.contains("KHR_animation_pointer") } else { said.is_empty() },
        "{said}"
    );
    let bytes = folder.read("a.glb");
    let end = 20 + u32::from_le_bytes(bytes[12..16].try_into().unwrap()) as usize;
    (
        folder,
        Glb { json: serde_json::from_slice(&bytes[20..end]).unwrap(), buffer: bytes[end + 8..].to_vec() },
    )
}

impl Glb {
    fn numbers(&self, accessor: &Value) -> Vec<f64> {
        let view = &self.json["bufferViews"][index(&self.json["accessors"][index(accessor)]["bufferView"])];
        let bytes = &self.buffer[index(&view["byteOffset"])..][..index(&view["byteLength"])];
        bytes.as_chunks().0.iter().map(|four| f32::from_le_bytes(*four).into()).collect()
    }

    /// The value of the channel whose target `is_meant`. Rotations are not normalised.
    fn channel(&self, is_meant: impl Fn(&Value) -> bool, time: f64) -> Option<Vec<f64>> {
        let animation = &self.json["animations"][0];
        let channel = list(&animation["channels"]).iter().find(|channel| is_meant(&channel["target"]))?;
        let sampler = &animation["samplers"][index(&channel["sampler"])];
        let (times, values) = (self.numbers(&sampler["input"]), self.numbers(&sampler["output"]));
        let values: Vec<&[f64]> = values.chunks(values.len() / times.len()).collect();
        let key = times.partition_point(|key| *key <= time) - 1;
        if key + 1 == times.len() || sampler["interpolation"] == "STEP" {
            return Some(values[key].to_vec());
        }
        let t = (time - times[key]) / (times[key + 1] - times[key]);
        Some(values[key].iter().zip(values[key + 1]).map(|(a, b)| a + (b - a) * t).collect())
    }

    fn property(&self, node: usize, path: &str, time: f64) -> Vec<f64> {
        let moving = self.channel(|target| target["node"] == node && target["path"] == path, time);
        let still = || Some(floats(&self.json["nodes"][node][path])).filter(|own| !own.is_empty());
        moving.or_else(still).unwrap_or(vec![f64::from(path == "scale"); 3])
    }

    fn pointed_at(&self, pointer: &str, time: f64) -> Vec<f64> {
        self.channel(|target| target["extensions"]["KHR_animation_pointer"]["pointer"] == pointer, time)
            .unwrap()
    }

    fn with(&self, property: &str) -> Vec<usize> {
        let nodes = list(&self.json["nodes"]);
        (0..nodes.len()).filter(|&node| nodes[node].get(property).is_some()).collect()
    }

    /// Along x, for each of the scene's outermost nodes, if it is shown.
    fn places(&self, time: f64) -> Vec<Option<f64>> {
        let place = |node| {
            (self.property(node, "scale", time)[0] != 0.0)
                .then(|| self.property(node, "translation", time)[0])
        };
        list(&self.json["scenes"][0]["nodes"]).iter().map(|node| place(index(node))).collect()
    }
}

/// Off the frames, and off the moments between them that an export looks at.
fn times() -> impl Iterator<Item = f64> {
    (0..160).map(|step| f64::from(step) / 80.0 + 0.0033)
}

#[track_caller]
fn assert_near(left: &[f64], right: &[f64], within: f64) {
    let is_near = left.len() == right.len() && left.iter().zip(right).all(|(a, b)| (a - b).abs() <= within);
    assert!(is_near, "{left:?} is not {right:?}");
}

#[test]
fn each_thing_keeps_its_node_as_others_come_and_go() {
    // Thing k is at x = 5 k + time, and they go in order. Twenty are enough to be drawn in columns.
    let crowd =
        "actor ant(count: 20, position: (5 * self.id, 0, 0), velocity: (1, 0, 0), life: 0.3 + self.id / 10)";
    let turns = "for k in 0..20 { if time < 0.3 + k / 10";
    for script in [
        format!("{crowd} {{ cube() }}"),
        format!("{crowd} {{ node own {{ cube() }} }}"),
        format!("skeleton s {{ joint a {{ cube() }} }}\n{crowd} {{ figure(s) }}"),
        format!("{crowd} {{}}\nfor a in ant {{ push; translate(a.position); cube(); pop }}"),
        format!("{turns} {{ push; translate(5 * k + time, 0, 0); cube(); pop }} }}"),
        format!("{turns} {{ node box(position: (5 * k + time, 0, 0)) {{ cube() }} }} }}"),
        "define row(k) { if time < 0.3 + k / 10 { push; translate(5 * k + time, 0, 0); cube(); pop }
           if k < 19 { row(k + 1) } }\nrow(0)"
            .to_owned(),
        crowd.replace("actor", "body") + " { cube() }",
    ] {
        let (_folder, glb) = export(&script);
        for time in times() {
            let places = glb.places(time);
            assert_eq!(places.len(), 20, "{script}");
            for (k, place) in (0..20).map(f64::from).zip(places) {
                let life = 0.3 + k / 10.0;
                assert!(
                    (time - life).abs() < 0.13 || place.is_some() == (time < life),
                    "{k} at {time} in {script}"
                );
                // One that is about to die stands still for that step.
                let within = if time > life - 0.13 { 0.13 } else { 1e-3 };
                assert!(
                    place.is_none_or(|x| (x - 5.0 * k - time).abs() < within),
                    "{k} at {time} in {script}"
                );
            }
        }
    }
}

#[test]
fn a_newborn_does_not_take_the_node_of_the_dead() {
    let (_folder, glb) = export("actor drop(rate: 4, life: 0.25, position: (7 * self.id, 0, 0)) { cube() }");
    assert!(glb.places(0.0).len() >= 7);
    for time in times() {
        let places = glb.places(time);
        assert!(places.iter().flatten().count() <= 2);
        assert!((0..).zip(places).all(|(id, place)| place.is_none_or(|x| x == f64::from(7 * id))));
    }
}

#[test]
fn a_jump_is_never_a_glide_and_motion_is_never_a_jump() {
    type Exact = fn(f64) -> f64;
    let cases: [(&str, Exact); 6] = [
        ("keyframes(curve: step) { 0: 1, 5: 30, 11: -20 }", |t| {
            [1.0, 30.0, -20.0][usize::from(t >= 0.625) + usize::from(t >= 1.375)]
        }),
        ("8 * time % 5", |t| 8.0 * t % 5.0),
        ("time + if frame > 4 { 40 } else { 0 }", |t| t + if t > 0.5 { 40.0 } else { 0.0 }),
        ("3 * floor(frame)", |t| 3.0 * (8.0 * t).floor()),
        ("[1, 9, 2, 8][frame % 4]", |t| [1.0, 9.0, 2.0, 8.0][(8.0 * t) as usize % 4]),
        ("500 * time", |t| 500.0 * t),
    ];
    for (x, exact) in cases {
        let (_folder, glb) =
            export(&format!("x = {x}\ntranslate(x, 0, 0); cube(); camera((0, 0, 5), (0, 0, 0))"));
        for time in times().chain((0..16).map(|frame| f64::from(frame) / 8.0)) {
            let places: Vec<f64> = glb.places(time).into_iter().flatten().collect();
            assert_near(&places, &[exact(time); 2], 0.02);
        }
    }
}

#[test]
fn a_cut_between_two_frames_is_a_cut() {
    let shot = |from: f64, to: f64, x: f64| {
        format!("shot({from}, {to}) {{ camera(({x} + time, 0, 5), ({x}, 0, 0)) }}\n")
    };
    let (_folder, glb) = export(&(shot(0.0, 0.71, 0.0) + &shot(0.71, 2.0, 60.0)));
    for time in times() {
        let x = glb.places(time)[0].unwrap();
        let is_first = (x - time).abs() < 0.04 && time < 0.71 + 0.032;
        assert!(is_first || ((x - 60.0 - (time - 0.71)).abs() < 0.04 && time > 0.71), "{x} at {time}");
    }
}

#[test]
fn a_wheel_turns_the_right_way_however_fast() {
    // Three quarters of a turn each frame looks like a quarter backwards.
    let (_folder, glb) = export("rotate_z(0.75 * tau * frame); cube()");
    for time in times() {
        let (q, half) = (glb.property(0, "rotation", time), 6.0 * std::f64::consts::PI * time);
        assert!((q[2] * libm::cos(half) - q[3] * libm::sin(half)).abs() < 0.02, "{q:?} at {time}");
    }
}

#[test]
fn a_loop_lasts_its_whole_length_and_closes() {
    for (motion, end) in [
        ("translate(sin(pi * time) + 3, 0, 0)", 3.0),
        ("translate(time % 2, 0, 0)", 2.0),
        ("translate(min(time, 1), 0, 0)", 1.0),
    ] {
        let (folder, glb) = export(&format!("{motion}; cube()"));
        assert_near(&[glb.places(2.0)[0].unwrap()], &[end], 0.003);
        assert_eq!(folder.anim("eval a.glb clip(model).duration==2").succeeds().out.trim(), "true");
    }
}

#[test]
fn lights_move_dim_and_go_out() {
    let (_folder, glb) = export(
        "cube(); sun((1, 0, 0), color: #f00, strength: 2)
        if time >= 0.5 { light((0, 4 * time + 1, 0), strength: 2 - time) }
        camera((0, 0, 5), fov: 0.5 + time / 4)",
    );
    let (lights, nodes) = (&glb.json["extensions"]["KHR_lights_punctual"]["lights"], glb.with("extensions"));
    assert_eq!(
        (&lights[0]["type"], &lights[1]["type"], nodes.len()),
        (&"directional".into(), &"point".into(), 2)
    );
    assert_near(&floats(&lights[0]["color"]), &[1.0, 0.0, 0.0], 0.0);
    assert_near(&floats(&lights[1]["color"]), &[1.0; 3], 0.0);
    // A quarter turn back about y takes -z to +x.
    let turn = glb.property(nodes[0], "rotation", 0.0);
    assert_near(&[turn[0], turn[2], turn[1] * turn[3]], &[0.0, 0.0, -0.5], 1e-6);
    let intensities = [0, 1].map(|light| lights[light]["intensity"].as_f64().unwrap() / std::f64::consts::PI);
    assert_near(&intensities, &[2.0, 1.5 * 3.0 * 3.0], 1e-4);
    assert_near(&glb.property(nodes[1], "translation", 1.3), &[0.0, 6.2, 0.0], 1e-4);
    for (time, strength) in [(0.49, 0.0), (0.5, 1.5), (1.3, 0.7)] {
        assert_near(
            &glb.pointed_at("/extensions/KHR_lights_punctual/lights/1/color", time),
            &[strength / 1.5; 3],
            1e-4,
        );
    }
    assert_near(&glb.pointed_at("/cameras/0/perspective/yfov", 1.3), &[0.825], 1e-4);
}

/// Each changes a mesh in a way that no node's transform can.
const DEFORMING: [&str; 8] = [
    "cloth sheet(position: (0, 1, 0), cells: (5, 5), pin: top, wind: (3, 0, 4)) { color(red) }",
    "body floor(fixed: true, position: (0, -1, 0)) { plane(2) }\nsoft jelly(cells: 2, stiffness: 2e4) { cube() }",
    "color(hsl(3 * time, 1, 0.5)); surface([[(x / 2, sin(x + 3 * time), z / 2) for x in -3..4] for z in -1..2])",
    "define lean(p) = p + (sin(2 * time) * p.y * p.y * 3, 0, 0)\nlattice(1, (1, 3, 1), lean) { cube() }",
    "define ball(p) = length(p) - 0.4 - time / 4\nisosurface(ball, cells: 8)",
    "scale(1, 2, 0.5); rotate_z(time); rotate_x(2 * time); cube()",
    "node flat(scale: (1, 1, 0)) { translate(time, 0, 0); rotate_y(1); rotate_z(0.4); cube() }",
    "color(if frame % 8 < 4 { red } else { blue }); scale(2, 1, 1); rotate_z(0.5); cone()",
];

#[test]
fn meshes_and_colours_that_change_give_the_same_pictures() {
    let view =
        "scene(fps: 24, frames: 40, size: (48, 48)); camera((1, 1, 6), height: 4)\nmaterial(unlit: true)\n";
    for script in DEFORMING {
        // Long enough for more than one run of morph targets.
        let folder = Folder::with(&format!("{view}{script}"));
        folder.write("b.anim", format!("{view}figure(play(load(\"a.glb\")))"));
        assert_eq!(folder.anim("render a.anim -o a.glb").succeeds().err, "");
        folder.anim("render a.anim -o a/%d.png").succeeds();
        folder.anim("render b.anim -o b/%d.png").succeeds();
        for frame in 0..40 {
            let [a, b] = ["a", "b"].map(|name| folder.png(&format!("{name}/{frame}.png")).pixels);
            assert!(a.iter().any(|pixel| *pixel != a[0]));
            let differing = a.iter().zip(&b).filter(|(a, b)| (0..3).any(|c| a[c].abs_diff(b[c]) > 4)).count();
            assert!(differing <= 4, "{differing} pixels differ on frame {frame} of {script}");
        }
    }
}

#[test]
fn materials_and_lights_give_the_same_pictures() {
    let view = "scene(fps: 2, frames: 3, size: (64, 64)); camera((1 + time, 2, 4))\n";
    let lit = "sun((-1, -2, -1)); push; translate(y: -1); plane(6); pop\n";
    let tile = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/images/rgb.png");
    for script in [
        format!("{lit}color(gold); material(metal: 1, roughness: 0.3); sphere()"),
        format!("{lit}color(maroon); material(coat: 1, specular: 0.05, emit: blue, strength: 1 + time); sphere()"),
        format!("{lit}color(white); material(glass: 1, ior: 1.2); sphere()"),
        format!("{lit}texture(load(\"a.png\"), normals: load(\"a.png\"), tiles: 2); material(glow: 0.3); cube()"),
        "plane(6); lamp((1, 1, 0), orange, 20, shadows: false); translate(y: 0.3); cube(0.5)".to_owned(),
        "plane(6); cube(0.5); if time > 0 { spot((1, 3, 0), angle: 0.5 + time / 2, strength: 9) }; sun(strength: 0.1)"
            .to_owned(),
        "figure(play(hide(load(\"stage.gltf\"), [\"Frame\", \"Dots\"])))".to_owned(),
        "sun((0.3, 0.5, -1)); material(roughness: 1); scale(2); mesh(load(\"mapped.gltf\"))".to_owned(),
    ] {
        let folder = Folder::with(&format!("{view}{script}"));
        folder.write("a.png", std::fs::read(tile).unwrap());
        folder.write("stage.gltf", include_bytes!("../samples/stage.gltf"));
        folder.write("mapped.gltf", include_bytes!("../anim/light/mapped.gltf"));
        folder.write("b.anim", format!("{view}figure(play(load(\"a.glb\")))"));
        folder.anim("render a.anim -o a.glb").succeeds();
        folder.anim("render a.anim -o a/%d.png").succeeds();
        assert_eq!(folder.anim("render b.anim -o b/%d.png").succeeds().err, "");
        for frame in 0..3 {
            let [a, b] = ["a", "b"].map(|name| folder.png(&format!("{name}/{frame}.png")).pixels);
            assert!(a.iter().any(|pixel| *pixel != a[0]));
            let differing = a.iter().zip(&b).filter(|(a, b)| (0..3).any(|c| a[c].abs_diff(b[c]) > 4)).count();
            assert!(differing <= 8, "{differing} pixels differ on frame {frame} of {script}");
        }
    }
}

#[test]
fn the_effects_that_a_file_cannot_hold_are_named() {
    let folder = Folder::with("fog(grey); exposure(1); light(); material(mirror: 1); plane()");
    let said = folder.anim("render a.anim -o a.glb --frames 0..1").succeeds().err;
    let said = said.split_whitespace().collect::<Vec<_>>().join(" ");
    assert!(said.contains("leaves out fog; mirrors; the even strength of a `light`; the exposure"), "{said}");
}

#[test]
fn a_mesh_that_bends_glides_and_one_that_snaps_does_not() {
    let (_folder, glb) =
        export("mesh([(0, 0, 0), (1, 0, 0), (0, 1 + time + 9 * floor(time), 0)], [[0, 1, 2]])");
    for time in times() {
        let shown = glb.with("mesh").into_iter().filter(|&node| glb.property(node, "scale", time)[0] != 0.0);
        let [node] = shown.collect::<Vec<_>>()[..] else { panic!("one mesh should show at {time}") };
        let primitive = &glb.json["meshes"][index(&glb.json["nodes"][node]["mesh"])]["primitives"][0];
        let heights = |shape: &Value| glb.numbers(&shape["POSITION"]).iter().skip(1).step_by(3).sum::<f64>();
        let moves = list(&primitive["targets"]).iter().zip(glb.property(node, "weights", time));
        let height = heights(&primitive["attributes"])
            + moves.map(|(target, weight)| weight * heights(target)).sum::<f64>();
        // It holds for the frame in which it snaps.
        let within = if time % 1.0 > 0.875 { 0.125 } else { 1e-4 };
        assert_near(&[height], &[1.0 + time + 9.0 * time.floor()], within);
    }
}

#[test]
fn a_file_grows_with_the_frames_and_not_with_their_square() {
    for script in [
        "actor drop(rate: 60, life: 0.1, velocity: (1, 0, 0)) { cube() }",
        "polygon([(0, 0), (1, 0), (0, 1 + time)])",
    ] {
        let folder = Folder::with(script);
        let [short, long] = [200, 800].map(|frames| {
            folder.anim(&format!("render a.anim -o a.glb --frames 0..{frames}")).succeeds();
            folder.read("a.glb").len()
        });
        assert!(long < 5 * short, "{short} bytes, then {long}");
    }
}

#[test]
fn looking_between_frames_prints_nothing() {
    let folder = Folder::with("scene(frames: 3)\nprint(frame); translate(floor(frame), 0, 0); cube()");
    assert_eq!(folder.anim("render a.anim -o a.glb").succeeds().err, "0\n1\n2\n");
}

const EVERYTHING: &str = "sun(strength: 1 + time); light((time, 3, 0)); camera((0, 0, 9), height: 4 + time)
actor drop(rate: 4, life: 0.5, position: (self.id, 0, 0), velocity: (0, 1, 0)) { cube(0.2) }";

#[test]
#[ignore = "needs node, with the packages gltf-validator and three on NODE_PATH, and assimp"]
fn other_programs_read_the_same_motion() {
    for script in DEFORMING.into_iter().chain([EVERYTHING]) {
        let (folder, _) = export(script);
        let player = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/suite/play_glb.mjs");
        let frames = [0, 3, 9, 15];
        let times = frames.map(|frame| (f64::from(frame) / 8.0).to_string());
        let theirs =
            Ended::from(Command::new("node").arg(player).arg(folder.path("a.glb")).args(times)).succeeds();
        let theirs: Value = serde_json::from_str(&theirs.out).unwrap();
        assert_eq!(theirs["faults"], Value::Array(Vec::new()), "{script}");

        // Our own reading gives the script's pictures, as another test shows.
        folder.write("b.anim", "scene(fps: 8)\nnode all { figure(play(load(\"a.glb\"))) }");
        for (frame, found) in frames.into_iter().zip(list(&theirs["bounds"])) {
            let ours = folder
                .anim(&format!("eval b.anim all.bounds.min all.bounds.max --frame {frame} --format json"));
            let ours: Value = serde_json::from_str(&ours.succeeds().out).unwrap();
            assert_near(
                &floats(found),
                &list(&ours["values"]).iter().flat_map(floats).collect::<Vec<_>>(),
                1e-3,
            );
        }
        Ended::from(Command::new("assimp").arg("info").arg(folder.path("a.glb"))).succeeds();
    }
}
