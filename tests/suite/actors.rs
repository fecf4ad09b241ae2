//! Actors through the real program: input, limits, checkpoints and errors.

use crate::folder::Folder;

const DRIVEN: &str = "actor car { rules { self.velocity.x = if pressed(\"right\") { 60 } else { 0 } } }";

#[test]
fn a_recording_written_by_hand_drives_a_test() {
    let folder = Folder::with(&format!(
        "{DRIVEN}\ntest \"drives\" (frame: 99) {{ expect car.position.x ~= 15 and mouse == (0.5, -1) }}"
    ));
    folder.write(
        "keys.txt",
        "\u{feff}anim input 1\r\n10 press right\r\n25 release right\r\n99 mouse .5 -1\r\n",
    );
    folder.anim("test a.anim --input keys.txt").succeeds();
    folder.anim("test a.anim").exits(1, "left:  0");
    folder.write("keys.txt", "anim input 1\n10 press rihgt");
    folder.anim("test a.anim --input keys.txt").exits(1, "keys.txt:2:10").exits(1, "did you mean `right`?");
}

#[test]
fn a_population_past_the_limit_is_refused() {
    Folder::with("actor dot(count: 1e12)").anim("eval a.anim count(dot)").exits(1, "the limit is 10000000");
    Folder::with("actor dot(rate: 1e300)").anim("eval a.anim count(dot) --frame 1").exits(1, "a.anim:1:17");
    let doubling = Folder::with("actor cell(count: 1) { rules { spawn(cell) } }");
    assert_eq!(
        doubling.anim("eval a.anim count(cell) --frame 7 --limit population=128").succeeds().out,
        "128\n"
    );
    doubling.anim("eval a.anim count(cell) --frame 8 --limit population=128").exits(1, "--limit population=");
}

#[test]
fn threads_and_checkpoints_change_no_value() {
    let folder = Folder::with(
        "actor bird(count: 1500, position: 9 * random() * random_direction()) { rules { flock(bird, radius: 1) } }
         centre = mean([b.position for b in bird])
         there_and_back = [at(centre, frame: f) for f in [30, 3, 17.5, 30]]",
    );
    let run =
        |options| folder.anim(&format!("eval a.anim there_and_back --format json {options}")).succeeds().out;
    assert_eq!(run("--threads 1"), run("--threads 3 --limit checkpoints=1K"));
}

#[test]
fn a_state_that_is_not_finite_names_the_individual_the_frame_and_the_expression() {
    Folder::with("actor dot(count: 500) {\n  rules { accelerate((0, 1 / (self.id + frame - 503), 0)) }\n}")
        .anim("eval a.anim count(dot) --frame 9")
        .exits(1, "(frame 4, in the `dot` with id 499)")
        .exits(1, "a.anim:2:11");
}

#[test]
fn a_step_cannot_read_state_at_another_time_even_through_a_node() {
    Folder::with(
        "actor a\nnode n(position: a.position)\nlag = delay(n.position, 1)\nactor b { rules { seek(lag) } }",
    )
    .anim("check a.anim")
    .exits(1, "a.anim:3:7")
    .exits(1, "its own state at another time");
}

#[test]
fn rules_print_once_and_in_order() {
    let folder = Folder::with(
        "actor dot(count: 300) { rules { if self.id % 149 == 0 { print(frame, self.id) } } }
         there_and_back = [at(count(dot), frame: f) for f in [2, 1, 2]]",
    );
    let ended = folder.anim("eval a.anim there_and_back --limit checkpoints=1K");
    assert_eq!(ended.succeeds().err, "0 0\n0 149\n0 298\n1 0\n1 149\n1 298\n");
}
