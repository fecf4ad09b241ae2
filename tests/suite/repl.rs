//! The REPL with its lines piped in.

use std::fs::File;

use crate::folder::{Ended, Folder};

fn piped(folder: &Folder, words: &str, lines: &str) -> Ended {
    folder.write("lines", lines);
    Ended::from(folder.command(words).stdin(File::open(folder.path("lines")).unwrap()))
}

fn repl(lines: &str) -> Ended {
    piped(&Folder::with(""), "", lines)
}

#[test]
fn what_depends_on_a_redefined_name_follows_it() {
    let lines = "speed = 2\ndefine twice(x) = 2 * x\nplace = twice(speed) * frame\n:frame 10\nplace\n\
                 speed = 3\nplace\ndefine twice(x) = x + x + 1\nplace\n:undo\n:undo\nplace";
    let ended = repl(lines).succeeds();
    assert_eq!((&*ended.out, &*ended.err), ("40\n60\n70\n40\n", ""));
}

#[test]
fn the_frame_may_be_a_time_or_an_expression() {
    let lines =
        "scene(fps: 10)\nscene(fps: 24)\n:frame 2s\nframe\n:frame frame + 0.5\n:frame\n:frame red\n:frame";
    assert_eq!(repl(lines).exits(1, "`red` is not a frame").out, "48\n48.5\n48.5\n");
}

#[test]
fn entries_may_take_several_lines() {
    let lines = "\u{feff}h = keyframes {\r\n  0: 1\r\n\r\n  10: 3\r\n}\r\nat(h,\n frame: 5) +\n1\n\
                 if h > 5 { 1 }\nelse if h > 0 { 2 }\n// or\nelse { 3 }\n\
                 push\ntranslate(1, 0, 0)\nnode a { }\npop\nif h > 0 { cube() }\na.position";
    assert_eq!(repl(lines).succeeds().out, "3\n2\n(1, 0, 0)\n");
}

#[test]
fn an_entry_with_an_error_changes_nothing() {
    for (entry, words) in [
        ("a = 2 +* 3", "expected a value"),
        ("a = nothing", "`nothing` is not defined"),
        ("a = b", "`a`"),
        ("a = \"text\"", "string"),
        ("a = 5; cube(); cbue()", "did you mean `cube`?"),
        ("a = 5; sphere(a / 0)", "frame 0"),
        ("a = 5; [1][a]", "frame 0"),
        ("node n { cube(", "never closed"),
        (":load missing.anim", "no file"),
        ("exit()", "write `:quit`"),
        (":lsit", "did you mean `:list`?"),
        (":show", "`:render"),
    ] {
        let ended = repl(&format!("a = 1\nb = a * 2\n{entry}\n:list\nb")).exits(1, words);
        assert_eq!(ended.out, "a = 1\nb = a * 2\n2\n", "{entry}");
    }
}

#[test]
fn drawing_joins_the_scene_and_printing_does_not() {
    let ended = repl(
        "color(red);cube()\nprint(\"a\")\nfor i in 0..2 { print(i) }\nfor i in 0..2 {\nsphere(i)\n}\n:list",
    )
    .succeeds();
    assert_eq!(ended.out, "color(red); cube()\nfor i in 0..2 {\n  sphere(i)\n}\n");
    assert_eq!(ended.err, "a\n0\n1\n");
}

#[test]
fn the_tree_shows_nodes_in_world_space() {
    let lines = "node car(position: (frame, 0, 0), rotation: euler(y: 90deg)) {\n\
                 for z in [-1, 1] { node wheel(position: (0, 0, z), scale: 2) { cube() } }\n}\n:frame 5\n:tree";
    let expected = "\
car          at (5, 0, 0)  euler(y: 90deg)  24 triangles
├─ wheel[0]  at (4, 0, 0)  euler(y: 90deg)  scale 2  12 triangles
└─ wheel[1]  at (6, 0, 0)  euler(y: 90deg)  scale 2  12 triangles
3 nodes, 2 shapes
";
    assert_eq!(repl(lines).succeeds().out, expected);
}

#[test]
fn a_plot_marks_the_keys_where_they_are() {
    let plot = repl("h = keyframes { 0: 0, 50: 8, 100: 0 }\n:plot h --frames 0..101").succeeds().out;
    let keys_in = |label: &str| {
        let row = plot.lines().find_map(|line| line.split_once(label)).unwrap_or_else(|| panic!("{plot}")).1;
        row.chars().enumerate().filter(|(_, cell)| *cell == '●').map(|(column, _)| column).collect::<Vec<_>>()
    };
    let (ends, peak) = (keys_in(" 0 ┤"), keys_in(" 8 ┤"));
    assert!(
        matches!((&ends[..], &peak[..]), ([0, last], [middle]) if middle.abs_diff(last / 2) <= 1),
        "{plot}"
    );
    assert!(plot.trim_end().ends_with("100"), "{plot}");
}

#[test]
fn a_saved_script_runs_the_same_from_another_folder() {
    let folder = Folder::with("");
    folder.write("in/lib.anim", "define twice(x) = 2 * x");
    folder.write(
        "in/main.anim",
        "use \"lib.anim\"\nparam n = 1 // how wide\nturn = 0\nrotate_y(turn)\ncube(twice(n) + random())",
    );
    let lines = "turn = frame / 10\ncolor(red); sphere(2.5 + random())\n:frame 7\n:render live.png\n:save out/copy.anim";
    piped(&folder, "repl in/main.anim --set n=2 --size 96x54", lines).succeeds();
    folder.anim("render out/copy.anim --frame 7 --size 96x54 -o saved.png").succeeds();
    folder.anim("render out/copy.anim --frame 0 --size 96x54 -o first.png").succeeds();
    assert!(
        folder.png("live.png") == folder.png("saved.png")
            && folder.png("live.png") != folder.png("first.png")
    );
    assert!(folder.read("out/copy.anim").starts_with(b"use \"../in/lib.anim\"\nparam n = 2 // how wide\n"));
}

#[test]
fn a_set_value_keeps_its_unit_and_reaches_a_used_file() {
    let folder = Folder::with("use \"lib.anim\"\nparam wait = 1s\n");
    folder.write("lib.anim", "param depth = 1");
    let ended = piped(&folder, "repl a.anim --set wait=2 --set depth=5", "a = depth\na\n:save b.anim");
    assert_eq!(ended.exits(0, "`--set depth=5`").out, "5\n");
    assert_eq!(folder.read("b.anim"), b"use \"lib.anim\"\nparam wait = 2s\na = depth\n");
}

#[test]
fn a_save_replaces_only_what_the_repl_has_seen() {
    let folder = Folder::with("a = 1\n");
    piped(&folder, "", "b = 2\n:save a.anim").exits(1, "`:save! a.anim`");
    piped(&folder, "", "use \"a.anim\"\n:save! a.anim").exits(1, "the script reads");
    assert_eq!(folder.read("a.anim"), b"a = 1\n");
    piped(&folder, "", ":load a.anim\nb = 2\n:save\nc = 3\n:save ./a.anim").succeeds();
    assert_eq!(folder.read("a.anim"), b"a = 1\nb = 2\nc = 3\n");
    piped(&folder, "", "d = 4\n:save! a.anim").succeeds();
    assert_eq!(folder.read("a.anim"), b"d = 4\n");
}

#[test]
fn a_load_can_be_undone() {
    assert_eq!(
        piped(&Folder::with("a = 1"), "repl", "a = 2\n:load a.anim\na\n:undo\na").succeeds().out,
        "1\n2\n"
    );
}

#[test]
fn help_doc_and_quit() {
    let out = repl("define bob(a, b = 2) = a\n:doc bob\n:doc sphere\n:help\n:q\n\"too late\"").succeeds().out;
    assert!(
        out.starts_with("define bob(a, b = 2)\n")
            && out.contains("sphere(radius")
            && !out.contains("too late"),
        "{out}"
    );
    let manual = include_str!("../../docs/repl.md");
    let commands: Vec<&str> = out
        .lines()
        .filter_map(|line| line.split_whitespace().next())
        .filter(|word| word.starts_with(':'))
        .collect();
    assert!(
        commands.len() >= 14 && commands.iter().all(|command| manual.contains(&format!("`{command}"))),
        "{out}"
    );
}
