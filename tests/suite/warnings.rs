//! Likely slips get a warning and still run, and their honest neighbours get none.

use crate::folder::Folder;

/// Each slip is `(what is warned of, the same put right, words of the warning)`.
fn assert_warned(slips: &[(&str, &str, &str)]) {
    let folder = Folder::with("");
    let said = |script: &str| {
        folder.write("a.anim", script);
        folder.anim("check a.anim").succeeds().err
    };
    for (wrong, right, words) in slips {
        let warning = said(wrong);
        assert!(warning.starts_with("warning: ") && warning.contains(words), "{wrong}: {warning}");
        assert!(!said(right).contains("warning"), "{right}: {}", said(right));
    }
}

#[test]
fn seconds_and_frames_through_built_ins_and_functions() {
    let slips = [
        "x = frame > min(3s, 4s)",
        "x = clamp(frame, 1s, 2s)",
        "x = frame > abs(-2s)",
        "x = floor(frame) > 2s",
        "x = frame > mix(1s, 2s, 0.5)",
        "x = frame > random(1s, 2s)",
        "x = frame > mean([1s, 2s])",
        "x = frame > sorted([2s, 1s])[0]",
        "x = remap(frame, 1s..2s, 0..1)",
        "x = smoothstep(0s, 500ms, frame)",
        "x = frame / 3s",
        "define after(cut) = frame > cut\nx = after(2s)",
        "define twice(x) = 2 * x\nx = frame > twice(1s)",
        "define wait(t) = delay(time, t)\nx = wait(frame)",
    ];
    for slip in slips {
        assert_warned(&[(slip, &slip.replace("frame", "time"), "seconds")]);
    }
}

#[test]
fn degrees_for_radians() {
    assert_warned(&[
        ("rotate_x(45)", "rotate_x(45deg)", "`45deg`"),
        ("rotate_z(-30)", "rotate_z(-3)", "`30deg`"),
        ("tilt = 20\nrotate(euler(z: tilt))", "tilt = 20\nrotate(euler(z: tilt * 1deg))", "`20deg`"),
        ("for k in 0..12 { rotate_y(k * 30) }", "for k in 0..12 { rotate_y(k * 30 * pi / 180) }", "`30deg`"),
        ("define turn(a) { rotate_y(a) }\nturn(180)", "define turn(a) { rotate_y(a) }\nturn(pi)", "`180deg`"),
        ("rotate_y(keyframes { 0: 0, 60: 360 })", "rotate_y(keyframes { 0: 0, 60: 4 * tau })", "`360deg`"),
        ("rotate_z(25 * sin(time))", "rotate_z(25deg * sin(time))", "`25deg`"),
        ("rotate_y(mix(0, 90, time))", "rotate_y(mix(0, 1.5, time))", "`90deg`"),
        ("rotate_y(remap(time, 0, 4, 0, 360))", "rotate_y(remap(frame, 0, 360, 0, 4))", "`360deg`"),
        ("r = (lean: 30, by: 2)\nrotate_y(r.lean)", "r = (lean: 1, by: 30)\nrotate_y(r.lean)", "`30deg`"),
        ("rotate_y(90 * ease_in(time))", "rotate_y(90deg * ease_in(time))", "`90deg`"),
        ("rotate_y(40 * noise(time))", "rotate_y(3 * noise(time))", "`40deg`"),
        (
            "rotate_y(360 * time / 2s)",
            "rotate_y(360 * time / 2s * pi / 180); rotate_y(90 * time / 57.3)",
            "`360deg`",
        ),
        (
            "rotate_y(360 * frame / 120)",
            "rotate_y(frame / 120); rotate_y(frame * 3); color(hsl(1, 1, frame / 300))",
            "`360deg`",
        ),
        ("rotate_y(time + 90)", "rotate_y(time - 90)", "`90deg`"),
        (
            "rotate_y(360 / 8)",
            "d = keyframes { 0: 0, 5s: 20 }\nrotate_z(-d / 0.5); rotate_x(2 * d)",
            "`360deg`",
        ),
        ("rotate_y(time * 90)", "rotate_y(time * 12)", "`90deg`"),
        ("color(hsl(120, 1, 0.5))", "color(hsl(120deg, 1, 0.5))", "`120deg`"),
        ("x = sin(90)", "x = sin(90 * time) + sin(100)", "`90deg`"),
    ]);
}

#[test]
fn rotation_keys_that_turn_the_other_way() {
    let keys = |angles: &[i32]| {
        let keys: Vec<_> =
            angles.iter().zip(0..).map(|(angle, key)| format!("{key}: euler(y: {angle}deg)")).collect();
        format!("x = keyframes {{ {} }}", keys.join(", "))
    };
    assert_warned(&[
        (&keys(&[0, 270]), &keys(&[0, -90, 90]), "90deg backwards"),
        (&keys(&[0, 200]), &keys(&[0, 200]).replace("200deg)", "200deg) via hold"), "160deg backwards"),
        (&keys(&[-100, 100]), &keys(&[350, 10]), "60: 200deg"),
        (&keys(&[0, 90, 330]), &keys(&[0, 120, 240, 0]), "120deg backwards"),
    ]);
}

#[test]
fn bytes_and_percentages() {
    assert_warned(&[
        ("color(rgb(30, 144, 255))", "color(rgb(30 / 255, 144 / 255, 1))", "`#1e90ff`"),
        ("color(rgb(1, 0, 0, 128))", "color(rgb(1, 0, 0, 0.5))", "128 / 255"),
        ("color(rgb(128 + 127 * sin(time), 0, 0))", "color(rgb(0.5 + sin(time) / 2, 0, 0))", "128 / 255"),
        ("color(rgb(255 * time, 0, 0))", "color(rgb(5 * time, 0, 0))", "255 / 255"),
        (
            "opacity(100 - 20 * time)",
            "opacity(5 - time); opacity(frame / 100); opacity((100 - frame) / 20)",
            "100%",
        ),
        ("color(hsl(1, 80, 0.5))", "color(hsl(1, 0.8, 0.5))", "`0.8`"),
        ("opacity(keyframes { 0: 0, 30: 100 })", "opacity(keyframes { 0: 0, 30: 1 })", "`1`"),
        ("param fade = 75\nopacity(fade)", "param fade = 75\nopacity(fade / 100)", "`0.75`"),
    ]);
}

#[test]
fn a_state_compared_with_a_string_that_it_is_never_given() {
    let actor = |rules: &str, rest: &str| {
        format!("actor cat {{ state mood = \"calm\"; rules {{ {rules} }} }}\n{rest}")
    };
    let cases = [
        ("if self.mood == \"WORD\" { die() }", "", "clam", "calm"),
        (
            "self.mood = if time > 1 { \"angry\" } else { \"sad\" }",
            "x = cat.mood != \"WORD\"",
            "Angry",
            "angry",
        ),
        ("feel(\"hungry\")", "define feel(m) { self.mood = m }\nx = \"WORD\" == cat.mood", "hungy", "hungry"),
    ];
    for (rules, rest, wrong, right) in cases {
        let [wrong, fixed] = [wrong, right].map(|word| actor(rules, rest).replace("WORD", word));
        assert_warned(&[(&wrong, &fixed, &format!("did you mean \"{right}\"?"))]);
    }
    let shared = actor("if is_wild() { die() }", "define is_wild() = self.mood == \"wild\"")
        + "\nactor dog { state mood = \"wild\"; rules { if is_wild() { die() } } }";
    assert!(!Folder::with(&shared).anim("check a.anim").succeeds().err.contains("warning"));
    let made_up = actor("self.mood = \"mood {frame}\"", "x = cat.mood == \"mood 3\"");
    assert!(!Folder::with(&made_up).anim("check a.anim").succeeds().err.contains("warning"));
}

#[test]
fn a_long_chain_of_divisions_is_followed_to_its_end() {
    let script = |angle: &str| format!("rotate_y(time * {angle}{})", " / 1".repeat(100));
    assert_warned(&[(&script("45 * 2"), &script("45deg * 2"), "radians")]);
}
