//! ASF, AMC, C3D and TRC files that are odd, broken or hard to pair.

use crate::folder::{Ended, Folder};

const SKELETON: &str = include_str!("../samples/crane.asf");
const MOTION: &str = include_str!("../samples/crane.amc");
const TABLE: &str = include_str!("../samples/take.trc");

/// Messages are wrapped, so they are put on one line.
fn run(folder: &Folder, words: &str) -> Ended {
    let ended = folder.anim(words);
    let one_line =
        |text: &str| text.split_whitespace().filter(|word| *word != "│").collect::<Vec<_>>().join(" ");
    Ended { out: one_line(&ended.out), err: one_line(&ended.err), ..ended }
}

fn ask(name: &str, file: impl AsRef<[u8]>, questions: &str) -> Ended {
    let folder = Folder::with(&format!("it = load(\"{name}\")"));
    folder.write("crane.asf", SKELETON);
    folder.write(name, file);
    run(&folder, &format!("eval a.anim {questions}"))
}

#[test]
fn a_motion_finds_its_skeleton_or_says_why_not() {
    let folder = Folder::with("it = load(\"09_06.amc\")");
    folder.write("09_06.amc", MOTION);
    run(&folder, "eval a.anim it.unit").exits(1, "no .asf file is beside it");
    folder.write("12.asf", SKELETON.replace("length 0.5\n  angle", "length 0.0254\n  angle"));
    run(&folder, "eval a.anim it.unit").exits(0, "named for another performer");
    folder.write("09.ASF", SKELETON);
    run(&folder, "eval a.anim it.unit").exits(1, "(09.ASF, 12.asf)").exits(1, "skeleton: \"09.ASF\"");
    assert_eq!(run(&folder, "eval 09_06.amc model.unit").out, "0.0508");

    folder.write(
        "a.anim",
        "a = load(\"09_06.amc\", \"09.ASF\"); b = load(\"09_06.amc\", skeleton: \"12.asf\")",
    );
    assert_eq!(run(&folder, "eval a.anim a.unit b.unit").out, "0.0508 1");
    folder.write("a.anim", "load(\"12.asf\", skeleton: \"12.asf\")");
    run(&folder, "eval a.anim 1").exits(1, "takes no `skeleton`");
}

#[test]
fn a_broken_skeleton_or_motion_names_the_place() {
    for (old, new, message) in [
        ("boom 0 2", "boom 0", "line 6, column 7: `boom` needs a number for each dof, 2 in"),
        ("boom 0 2", "mast 0 2", "line 6, column 1: expected a frame's number, or a bone"),
        ("12\n", "", "line 8, column 1: this frame has `root` twice"),
    ] {
        ask("a.amc", MOTION.replacen(old, new, 1), "it").exits(1, message);
    }
    for (old, new, message) in [
        ("zyx", "zyz", "line 19, column 18: expected an order of axes"),
        ("boom jib weight", "boom jib", "gives `weight` no parent"),
        ("root boom", "jib boom", "hang from one another"),
    ] {
        ask("b.asf", SKELETON.replacen(old, new, 1), "it").exits(1, message);
    }
    let lacking =
        ask("a.amc", MOTION.replacen("boom 0 2\n14", "14", 1), "play(it,2/120).weight.position~=(-2,0,0)");
    assert_eq!(lacking.exits(0, "lacks `boom`").out, "true");
}

#[test]
fn trc_reads_the_same_however_it_is_saved() {
    let questions = "it.names it.duration~=0.3 count(positions(it,0.05s)) positions(it,1s)";
    let plain = ask("a.trc", TABLE, questions).succeeds().out;
    for file in [
        TABLE.replace('\t', ","),
        TABLE.replace('\t', ";").replace("0.", "0,"),
        TABLE.replace('\n', "\t\t\r\n"),
        TABLE.replace("\t9\n", "\t9\t4\t5\t6\n"),
        TABLE.replace("\t0.7\t", "\t0.6\t").replace("\t0.9\t", "\t0.8\t"),
    ] {
        let ended = ask("a.txt", &file, questions);
        assert_eq!((&*ended.out, &*ended.err), (&*plain, ""), "{file}");
    }
    ask("a.trc", TABLE.replace("530", "5x0"), "it").exits(1, "line 10, column 6");
}

/// Point p of frame f is at (p + 1, f % 1000, 8). The processors are 84 for Intel, 85 for DEC and 86 for MIPS.
fn c3d(processor: u8, is_float: bool, points: u16, frames: u32) -> Vec<u8> {
    let word = |word: u16| if processor == 86 { word.to_be_bytes() } else { word.to_le_bytes() };
    let float = |number: f32| match (processor, (4.0 * number).to_le_bytes()) {
        (84, _) => number.to_le_bytes(),
        (85, [a, b, c, d]) => [c, d, a, b],
        _ => number.to_be_bytes(),
    };
    let mut file =
        [[2, 0x50], word(points), word(0), word(1), word(frames.min(65535) as u16), word(0)].concat();
    file.extend([&float(if is_float { -1.0 } else { 0.5 })[..], &word(9), &word(0), &float(100.0)].concat());
    file.resize(512, 0);
    file.extend([1, 0x50, 7, processor]);
    let mut record = |group: u8, name: &str, body: &[u8]| {
        file.extend(
            [&[name.len() as u8, group], name.as_bytes(), &word(body.len() as u16 + 3), body, &[0]].concat(),
        );
    };
    record(255, "POINT", &[]);
    record(1, "LONG_FRAMES", &[&[4, 0], &float(frames as f32)[..]].concat());
    let labels: Vec<String> = (0..points).map(|point| format!("p{point:<3}")).collect();
    for (name, labels) in ["LABELS", "LABELS2"].into_iter().zip(labels.chunks(255)) {
        record(1, name, &[&[255, 2, 4, labels.len() as u8], labels.concat().as_bytes()].concat());
    }
    file.resize(8 * 512, 0);
    for (frame, point) in (0..frames).flat_map(|frame| (0..points).map(move |point| (frame, point))) {
        for number in [f32::from(point + 1), (frame % 1000) as f32, 8.0, 0.0] {
            file.extend(if is_float { float(number).to_vec() } else { word((2.0 * number) as u16).to_vec() });
        }
    }
    file
}

#[test]
fn c3d_reads_every_encoding_and_past_its_headers_counts() {
    let questions = "it.names[-1] it.duration positions(it,it.duration)[-1]";
    for (processor, is_float) in (84..=86).flat_map(|processor| [(processor, false), (processor, true)]) {
        assert_eq!(
            ask("a.dat", c3d(processor, is_float, 300, 3), questions).out,
            "\"p299\" 0.02 (300, 2, 8)"
        );
    }
    assert_eq!(ask("a.c3d", c3d(84, false, 1, 70_003), questions).out, "\"p0\" 700.02 (1, 2, 8)");
}

#[test]
fn a_broken_c3d_names_the_place() {
    let whole = c3d(84, true, 2, 3);
    assert_eq!(ask("a.c3d", &whole[..whole.len() - 1], "it.duration").exits(0, "has only 2").out, "0.01");
    ask("a.c3d", &whole[..600], "it").exits(1, "byte 600: it ends before its frames");
    ask("a.c3d", &whole[..100], "it").exits(1, "byte 100: it ends before its parameters");
    ask("a.c3d", c3d(84, true, 0, 3), "it").exits(1, "it has no markers");
    ask("a.c3d", c3d(90, true, 2, 3), "it").exits(1, "byte 515");
    ask("a.c3d", whole, "clip(it)").exits(1, "LASI and RASI");
}
