//! With no length given, a film reaches its last key, shot or clip, wherever and however that is written.

use crate::folder::Folder;

/// At 10 frames a second, so the least is 50. `clip.bvh` lasts 8 s.
fn assert_frames(cases: &[(&str, u32)]) {
    let folder = Folder::with("");
    let skeleton =
        "HIERARCHY\nROOT a\n{\nOFFSET 0 0 0\nCHANNELS 1 Xposition\nEnd Site\n{\nOFFSET 0 1 0\n}\n}\n";
    folder.write("clip.bvh", format!("{skeleton}MOTION\nFrames: 3\nFrame Time: 4\n0\n1\n2\n"));
    folder.write("take.csv", "time,a.x,a.y,a.z\n0,0,0,0\n7,1,1,1\n");
    folder.write(
        "parts.anim",
        "define fade(end) = keyframes { 0: 0, (end): 1 }\nunused = keyframes { 0: 0, 900: 1 }",
    );
    let found = |script: &str| {
        folder.write("a.anim", format!("scene(fps: 10)\n{script}"));
        folder.anim("eval a.anim round(duration*fps)").succeeds().out.trim().parse::<u32>().unwrap()
    };
    let wrong: Vec<_> =
        cases.iter().map(|case| (case, found(case.0))).filter(|(case, it)| case.1 != *it).collect();
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn keys_on_any_clock_that_keeps_going() {
    assert_frames(&[
        ("x = keyframes { 0: 0, 1s: 1 }", 50),
        ("x = keyframes { 0: 0, 9s: 1 }", 91),
        ("x = keyframes(repeat: loop) { 0: 0, 9s: 1 }", 90),
        ("x = keyframes(along: time) { 0s: 0, 9s: 1 }", 91),
        ("x = keyframes(along: time - 8s) { 0s: 0, 1s: 1 }", 91),
        ("x = keyframes(along: frame / 2) { 0: 0, 60: 1 }", 121),
        ("x = keyframes(along: 2 * floor(frame / 2)) { 0: 0, 75: 1 }", 77),
        ("x = keyframes(along: 100 - frame) { 20: 0, 100: 1 }", 81),
        ("x = keyframes(along: time - if time < 6s { 0s } else { 6s }) { 0: 0, 4s: 1 }", 101),
        ("x = keyframes(along: time - [0s, 4s, 8s][min(2, floor(time / 4s))]) { 0: 0, 4s: 1 }", 121),
        ("x = keyframes(along: time * time) { 0: 0, 100: 1 }", 101),
        ("x = keyframes { 0: 0, 2s: 1 }\ntranslate(y: delay(x, 6s)); cube()", 81),
        ("x = keyframes { 0: 0, 4s: 1 }\ntranslate(y: at(x, time: time / 3)); cube()", 121),
    ]);
}

#[test]
fn keys_on_a_clock_that_never_arrives_add_nothing() {
    assert_frames(&[
        ("x = keyframes(along: sin(time)) { 0: 0, 900: 1 }", 50),
        ("x = keyframes(along: 3) { 0: 0, 900: 1 }", 50),
        ("x = keyframes(along: frame % 20) { 0: 0, 900: 1 }", 50),
        ("define never_called() = keyframes { 0: 0, 900: 1 }", 50),
    ]);
}

#[test]
fn keys_in_functions_loops_other_files_and_actors() {
    assert_frames(&[
        ("use \"parts.anim\"\nopacity(fade(7s) * fade(20)); cube()", 71),
        ("for k in 0..4 { scale(keyframes { (30 * k): 1, (30 * k + 10): 2 }); cube() }", 101),
        (
            "define pop_in(start) = keyframes(along: time - start) { 0s: 0, 1s: 1 }\nfor t in [2s, 11s, 4s] { cube(pop_in(t)) }",
            121,
        ),
        ("define grow() { cube(keyframes { 0: 0, 1s: 1 }) }\nfor k in 0..8 { delay(grow(), k) }", 81),
        ("define tree(n) { cube(keyframes { 0: 0, (20 * n): 1 }); if n < 4 { tree(n + 1) } }\ntree(1)", 81),
        ("if time > 6s { cube(keyframes { 6s: 0, 8s: 1 }) }", 81),
        (
            "actor a(count: 7) { state wait = 3 * (self.id % 4); cube(keyframes(along: time - self.wait) { 0: 0, 1: 1 }) }",
            101,
        ),
        ("actor a { rules { self.position.x = keyframes { 0: 0, 7s: 1 } } }", 71),
        ("actor a(count: 9) { cube(keyframes(along: time - self.id) { 0s: 0, 1s: 1 }) }", 91),
    ]);
}

#[test]
fn shots() {
    assert_frames(&[
        ("for k in 0..3 { shot(4 * k, 4 * k + 4) { cube() } }", 120),
        ("define act(start) { shot(start, start + 2s) { cube() } }\nact(7s); act(0s)", 90),
        ("shot(3s, 20s) { shot(1s, 4s) { cube() } }", 200),
        ("shot(0s, 6s) { shot(5s, 30s) { cube() } }", 60),
        ("shot(4s, 7s) { cube(keyframes { 0: 0, 20s: 1 }) }", 70),
    ]);
}

#[test]
fn clips_and_markers() {
    assert_frames(&[
        ("figure(play(load(\"clip.bvh\")))", 81),
        ("figure(play(load(\"clip.bvh\"), repeat: loop))", 80),
        ("figure(play(load(\"clip.bvh\"), time: time / 2))", 161),
        ("figure(play(load(\"clip.bvh\"), time: time - 3s))", 111),
        ("figure(play(load(\"clip.bvh\"), time: 2s))", 50),
        ("define show(model) { figure(play(model)) }\nshow(load(\"clip.bvh\"))", 81),
        ("for p in positions(load(\"take.csv\")) { sphere() }", 71),
    ]);
}

#[test]
fn random_delays_are_waited_for() {
    let folder = Folder::with(
        "actor a(count: 50) { state wait = random(0s, 20s); cube(keyframes(along: time - self.wait) { 0s: 0, 1s: 1 }) }
        test \"it is\" { expect duration * fps ~= ceil((max([b.wait for b in a]) + 1s) * fps) + 1 }",
    );
    folder.anim("test a.anim").succeeds();
}

#[test]
fn an_export_says_which_keys_it_cannot_wait_for() {
    let script = "actor a(velocity: (1, 0, 0)) { }\ncube(keyframes(along: a.position.x) { 0: 1, 9: 2 })";
    let render = |script: &str| Folder::with(script).anim("render a.anim -o a.y4m --size 2x2").succeeds().err;
    assert!(render(script).contains("ends after 5 s, and does not wait for what plays at a.anim:2:"));
    assert_eq!(render(&format!("scene(duration: 1s)\n{script}")), "");
}
