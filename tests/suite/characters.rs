//! Characters from the command line: the messages about them, playing a model's file, and writing BVH and glTF.

use std::process::Command;

use serde_json::Value;

use crate::folder::{Ended, Folder};

const ARM: &str = "skeleton arm {
  joint shoulder { joint elbow(offset: (2, 0, 0), axis: (0, 0, 1)) { joint hand(offset: (1, 0, 0)) } }
}
";

/// Nodes, a shape that vanishes, a blend shape, a skin and a figure, all moving.
const STAGE: &str = "scene(frames: 40)
define lift(p) = p + (0, p.x * p.x, 0)
skeleton puppet {
  joint hips(rotation: euler(y: 1), scale: 2) {
    color(red); morph grin(move: lift); sphere(segments: 8)
    joint head(offset: (0, 1, 0), axis: (1, 0, 0)) { cube(0.5); joint hat(offset: (0, 1, 0)) }
  }
}
posed = moved(morph(pose(puppet, hips: euler(x: frame / 9, z: frame / 4), head: frame / 20), \"grin\", frame / 10), (time, 0, 0))
node everything {
  node cart(position: (frame / 10, 1, 0), rotation: euler(y: frame / 7), scale: 1.5) {
    cube(0.2)
    if frame < 20 { color(blue); cube(9) }
    node rider(position: (0, 0, 2)) { figure(posed) }
  }
  translate(-3, -2, -5); rotate_z(time)
  skin(posed) { translate(0, 2, 0); cube(size: (0.5, 4, 0.5)) }
}
";

#[track_caller]
fn numbers(folder: &Folder, words: &str) -> Vec<f64> {
    fn leaves(value: &Value) -> Vec<f64> {
        match value {
            Value::Array(items) => items.iter().flat_map(leaves).collect(),
            Value::Object(fields) => fields.values().flat_map(leaves).collect(),
            _ => vec![value.as_f64().unwrap()],
        }
    }
    let out = folder.anim(&format!("eval {words} --format json")).succeeds().out;
    out.lines().flat_map(|line| leaves(&serde_json::from_str(line).unwrap())).collect()
}

#[track_caller]
fn assert_near(left: &[f64], right: &[f64]) {
    assert_eq!(left.len(), right.len());
    for (index, (left, right)) in left.iter().zip(right).enumerate() {
        assert!((left - right).abs() < 1e-3, "number {index}: {left} is not {right}");
    }
}

#[test]
fn mistakes_are_found_before_the_first_frame() {
    for (line, message) in [
        ("figure(pose(arm, elbw: time))", "did you mean `elbow`?"),
        ("p = reach(arm.hand, (time, 1, 0))\nattach(p.hnad)", "did you mean `hand`?"),
        ("define tip(p) = p.hands.position\ntranslate(tip(arm))", "did you mean `hand`?"),
        ("skeleton leg { joint knee }\nattach(leg.elbow)", "there is no joint `elbow`"),
        ("figure(layer(arm, arm, time, [\"sholder\"]))", "did you mean `shoulder`?"),
        ("figure(pose(arm, shoulder: 30deg))", "`shoulder` is a ball joint"),
        ("joint knee { cube() }", "this works only in a skeleton"),
        ("skeleton leg { joint knee(limits: 0..1) }", "this joint has no `axis`"),
        ("figure(play(load(\"gone.bvh\")))", "gone.bvh: there is no such file"),
    ] {
        Folder::with(&format!("{ARM}{line}")).anim("check a.anim").exits(1, message);
    }
}

#[test]
fn what_cannot_be_done_says_why() {
    for (line, message) in [
        ("skeleton leg { joint knee }\nfigure(mix(arm, leg, time))", "different skeletons"),
        ("figure(reach(arm.hand, (0, 1, 0), method: analytic, chain: 1))", "solves two bones"),
        ("figure(reach(arm.hand, (0, 1 / frame, 0)))", "`target` is not finite"),
        ("define few(p) = [1]\nskin(arm, weights: few) { cube() }", "the skeleton has 3 joints"),
    ] {
        Folder::with(&format!("{ARM}{line}")).anim("render a.anim -o a.png --size 8x8").exits(1, message);
    }
}

#[test]
fn a_written_glb_plays_as_the_script_did() {
    let folder = Folder::with(STAGE);
    assert_eq!(folder.anim("render a.anim -o a.glb").succeeds().err, "");
    folder.write("b.anim", "posed = play(load(\"a.glb\"))\nnode everything { figure(posed) }");
    assert_near(
        &numbers(&folder, "a.anim everything.bounds everything.cart.rider.position --frames 0..40"),
        &numbers(&folder, "b.anim everything.bounds posed.cart.rider.position --frames 0..40"),
    );
}

#[test]
fn what_gltf_cannot_hold_is_named() {
    let folder =
        Folder::with(&format!("{ARM}ambient(0.5); sprite(1)\nscale(1, 2, 1); rotate_z(1); figure(arm)"));
    folder
        .anim("render a.anim -o a.glb --frames 0..3")
        .exits(0, "leaves out ambient light; sprites; the shear of a figure");
}

#[test]
fn a_written_bvh_has_the_joints_where_the_pose_did() {
    let folder = Folder::with(STAGE);
    folder.anim("render a.anim -o a.bvh").exits(2, "--pose");
    folder.anim("render a.anim -o a.bvh --pose time").exits(1, "must be a pose");
    folder.anim("render a.anim -o a.bvh --pose posed").exits(0, "leaves out blend shapes");
    let places = "posed.hips.position posed.head.position posed.hat.position --frames 0..40";
    assert_near(
        &numbers(&folder, &format!("a.anim {places}")),
        &numbers(&folder, &format!("a.bvh {places}")),
    );
    folder.anim("render a.bvh -o a.bvh --pose posed").exits(1, "will not be overwritten");
}

#[test]
fn a_model_is_framed_alike_whatever_its_units() {
    let folder = Folder::with("");
    let picture = |size: f64| {
        let corners = [[1.0, 7.0, 1.0], [3.0, 7.0, 1.0], [2.0, 9.0, 1.0]];
        let points = corners.map(|[x, y, z]| format!("v {} {} {}\n", x * size, y * size, z * size));
        folder.write("a.obj", points.concat() + "f 1 2 3");
        folder.anim("render a.obj -o a.png --size 64x36").succeeds();
        folder.png("a.png")
    };
    let small = picture(1.0 / 1024.0);
    assert!(small == picture(1024.0));
    let is_model = |x: usize, y: usize| small.at(x, y)[2] > 130;
    assert!(is_model(32, 12) && is_model(32, 26) && !(0..64).any(|x| is_model(x, 0) || is_model(x, 35)));
}

#[test]
#[ignore = "needs node, with the package gltf-validator on NODE_PATH"]
fn khronos_finds_no_fault_in_our_glb_files() {
    let validate =
        "require('gltf-validator').validateBytes(new Uint8Array(require('fs').readFileSync(process.argv[1])))
        .then(({issues}) => console.log(issues.messages.filter(it => it.severity < 2)))";
    let examples =
        std::fs::read_dir("scripts").unwrap().map(|entry| entry.unwrap().path().canonicalize().unwrap());
    let folder = Folder::with(STAGE);
    for script in
        examples.filter(|path| path.extension().is_some_and(|it| it == "anim")).chain([folder.path("a.anim")])
    {
        Ended::from(folder.command("render -o a.glb --frames 15..25").arg(&script)).succeeds();
        let faults =
            Ended::from(Command::new("node").args(["-e", validate]).arg(folder.path("a.glb"))).succeeds().out;
        assert_eq!(faults.trim(), "[]", "{}", script.display());
    }
}

/// assimp reads our BVH and writes glTF, in which its joints are compared with the script's.
#[test]
#[ignore = "needs assimp"]
fn assimp_puts_our_bvh_joints_in_the_same_places() {
    let folder = Folder::with(STAGE);
    folder.anim("render a.anim -o a.bvh --pose posed").succeeds();
    let paths = [folder.path("a.bvh"), folder.path("theirs.glb")];
    Ended::from(Command::new("assimp").arg("export").args(paths).arg("-fglb2")).succeeds();
    folder.write("b.anim", "posed = play(load(\"theirs.glb\"))");
    let places = "posed.hips.position posed.head.position posed.hat.position --frames 0..40";
    assert_near(
        &numbers(&folder, &format!("a.anim {places}")),
        &numbers(&folder, &format!("b.anim {places}")),
    );
}
