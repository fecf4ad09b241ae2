//! Motion editing: marker files, mistakes, and what it does to real captures.

use std::fmt::Write;
use std::path::Path;

use crate::folder::{Ended, Folder};

const PROJECT: &str = env!("CARGO_MANIFEST_DIR");

fn passes(command: &mut std::process::Command) {
    let ended = Ended::from(command);
    println!("{}{}", ended.out, ended.err);
    assert_eq!(ended.status, Some(0));
}

#[test]
#[ignore = "needs the shared motion data"]
fn captures_are_retargeted_planted_blended_and_walked() {
    passes(Folder::with("").command("test tests/captured").current_dir(PROJECT));
}

/// Puts a marker on each joint of a BVH, with noise of up to 1% of its height on each axis and hidden for a fifth
/// of a second in every two, and fits the skeleton of `rig` to them.
fn markers_give_back(capture: &Path, rig: &Path) {
    let folder = Folder::with("");
    folder.write("capture.bvh", std::fs::read(capture).unwrap());
    folder.write("rig.bvh", std::fs::read(rig).unwrap());
    let common = r#"
        model = load("capture.bvh")
        source = trim(clip(model), 0.1s)
        names = joints(model)
        rows = floor(source.duration * 60)
        heights = [model.rest[name].position.y for name in names]
        tall = max(heights) - min(heights)
    "#;
    let print_rows = r#"
        define cells(posed, row, i) {
          p = posed[names[i]].position + 0.01 * tall * (random(-1, 1), random(-1, 1), random(-1, 1))
          if (row + 47 * i) % 120 < 12 { ",,," } else { ",{p.x},{p.y},{p.z}" }
        }
        test "rows" {
          line = "time"
          for name in names { line += ",{name}.x,{name}.y,{name}.z" }
          print(line)
          for row in 0..rows {
            line = "{row / 60}"
            for i in 0..count(names) { line += cells(play(source, row / 60), row, i) }
            print(line)
          }
          expect rows > 100
        }
    "#;
    folder.write("a.anim", [common, print_rows].concat());
    folder.write("take.csv", folder.anim("test a.anim").succeeds().err);
    let compare = r#"
        fitted = fit_skeleton(smoothed(fill_gaps(load("take.csv"))), load("rig.bvh").rest)
        define miss(t, name) = distance(play(fitted, t)[name].position, play(source, t)[name].position)
        test "joints" {
          error = mean([miss(row / 60, name) for row in 0..rows for name in names]) / tall
          print("mean error", error, "heights")
          expect error < 0.02
        }
    "#;
    folder.write("a.anim", [common, compare].concat());
    passes(&mut folder.command("test a.anim"));
}

#[test]
fn markers_give_back_our_own_walk() {
    let stroll = Path::new(PROJECT).join("scripts/parts/stroll.bvh");
    markers_give_back(&stroll, &stroll);
}

#[test]
#[ignore = "needs the shared motion data"]
fn markers_give_back_captures() {
    let file = |name: &str| Path::new(PROJECT).join("../shared/data/bvh").join(name);
    markers_give_back(&file("cmu_12_01_walk.bvh"), &file("cmu_16_11_veer_left.bvh"));
    markers_give_back(&file("pymo_figure8_walk.bvh"), &file("pymo_figure8_walk.bvh"));
}

#[test]
fn csv_is_read_as_spreadsheets_save_it() {
    let folder = Folder::with(
        r#"
        take = load("take.csv")
        test "read" {
          expect take.names == ["Tête"]
          expect positions(take, 0) == [(1.5, 2, -3)]
          expect count(positions(take, 0.5s)) == 0
          expect positions(take, 1s) == [(1000.5, 5, 6)]
          expect count(positions(fill_gaps(take), 0.5s)) == 1
          expect count(positions(fill_gaps(take, longest: 0.2s), 0.5s)) == 0
        }
        "#,
    );
    let tabs = "Time (ms)\tTête X\tTête Y\tTête Z\r\n0\t1.5\t2\t-3\r\n500\r\n1000\t1000.5\t5\t6\r\n";
    let files: [Vec<u8>; 4] = [
        "\u{feff}time,Tête.x,Tête.y,Tête.z\r\n0,1.5,2,-3\r\n0.5,,,\r\n1,\"1,000.5\",5,6\r\n,,,\r\n".into(),
        "sep=;\ntime;Tête_x;Tête_y;Tête_z\n2;1,5;2;-3\n2,5;#N/A;#N/A;#N/A\n3;1.000,5;5;6".into(),
        "Take 1\r,,Tête,,\rFrame,Time,X,Y,Z\r,s,mm,mm,mm\r1,0,1.5,2,-3\r2,0.5,NaN,1,1\r3,1,1.0005E+3,5,6\r"
            .into(),
        [0xfeff].into_iter().chain(tabs.encode_utf16()).flat_map(u16::to_le_bytes).collect(),
    ];
    for file in files {
        folder.write("take.csv", file);
        folder.anim("test a.anim").succeeds();
    }
    for (file, words) in [
        ("", "no row names the markers"),
        ("frame,A.x,A.y,A.z\n1,0,0,0", "no column is headed `time`"),
        ("time,A.x,A.y,B.x,B.y,B.z\n1,0,0,0,0,0", "`A` needs a column for each"),
        ("time,A.x,A.y,A.z\n", "no rows below"),
        ("time,A.x,A.y,A.z\n0,1,2,3\n1,1,two,3", "line 3, column 3: `two` is not a number"),
        ("time,A.x,A.y,A.z\n0,1,2,3\n0,1,2,3", "not later"),
    ] {
        folder.write("take.csv", file);
        folder.anim("eval a.anim take").exits(1, words);
    }
}

#[test]
fn gaps_in_a_parabola_are_filled_on_it() {
    let folder = Folder::with(
        r#"test "filled" { expect positions(fill_gaps(load("take.csv")), 1s) ~= [(1, 1, 0)] within 1e-4 }"#,
    );
    let mut file = String::from("time,A.x,A.y,A.z\n");
    for t in (0..200).map(|row| f64::from(row) / 100.0) {
        if (0.8..1.3).contains(&t) { writeln!(file, "{t}") } else { writeln!(file, "{t},{t},{},0", t * t) }
            .unwrap();
    }
    folder.write("take.csv", file);
    folder.anim("test a.anim").succeeds();
}

const WALKER: &str = concat!(
    "use \"",
    env!("CARGO_MANIFEST_DIR"),
    "/scripts/parts/performer.anim\"\nwalk = recorded(walking, 2.2s)\n"
);

#[test]
fn legs_in_doubt_are_named_and_a_map_settles_them() {
    let folder = Folder::with("");
    let beetle = "skeleton beetle { joint body(offset: (0, 1, 0)) { for z in [1, 0, -1] { for x in [1, -1] {
        joint coxa(offset: (0.2 * x, 0, z / 2)) { joint knee(offset: (0, -0.5, 0)) { joint claw(offset: (0, -0.5, 0)) } }
    } } } }\n";
    folder.write(
        "a.anim",
        format!("{WALKER}{beetle}figure(play(retarget(mirror(walk), beetle)))")
            .replace("joint knee", "joint shin"),
    );
    let refused = folder.anim("render a.anim -o a.png --size 16x16");
    refused.exits(1, "the limbs in doubt start at `coxa`");

    let map =
        "[(from: \"hip\", to: \"coxa\"), (from: \"knee\", to: \"knee\"), (from: \"ankle\", to: \"claw\")]";
    let check = "test \"it steps\" { expect p.knee[1].rotation ~= walking(0.8).knee[1].rotation }";
    folder.write("a.anim", format!("{WALKER}{beetle}p = play(retarget(walk, beetle, {map}), 0.8)\n{check}"));
    folder.anim("test a.anim").succeeds();
}

#[test]
fn limbs_without_tips_get_them_from_their_meshes() {
    let folder = Folder::with(
        "skeleton blocky { joint body(offset: (0, 1, 0)) {
            joint leg_l(offset: (0.1, 0, 0)) { translate(y: -0.5); cube((0.1, 1, 0.1)) }
            joint leg_r(offset: (-0.1, 0, 0)) { translate(y: -0.5); cube((0.1, 1, 0.1)) }
            joint arm_l(offset: (0.2, 0.6, 0)) { translate(x: 0.3); cube((0.6, 0.1, 0.1)) }
            joint arm_r(offset: (-0.2, 0.6, 0)) { translate(x: -0.3); cube((0.6, 0.1, 0.1)) }
        } }
        figure(blocky)",
    );
    folder.anim("render a.anim -o blocky.glb").succeeds();
    let check = r#"
        rest = load("blocky.glb").rest
        now = play(retarget(walk, rest), 0.8)
        was = walking(0.8)
        define way(top, bottom) = normalize(bottom.position - top.position)
        test "each points as the whole limb did" {
          expect rest.arm_r_end.position ~= (-0.8, 1.6, 0) within 1e-4
          expect way(now.arm_r, now.arm_r_end) ~= way(was.shoulder[1], was.wrist[1]) within 1e-4
          expect way(now.leg_l, now.leg_l_end) ~= way(was.hip, was.ankle) within 0.02
        }
    "#;
    folder.write("a.anim", [WALKER, check].concat());
    folder.anim("test a.anim").succeeds();
}

#[test]
fn mistakes_say_what_is_wrong() {
    let folder = Folder::with("");
    for (edit, status, words) in [
        ("trim(slide, 0, 3s)", 1, "from 0 to 1s"),
        ("retime(slide, 0)", 1, "other than 0"),
        ("retime(slide, 1e-9)", 1, "can last at most"),
        ("plant_feet(slide)", 1, "named like a foot"),
        ("warp(slide, 0, tailed)", 1, "different skeletons"),
        ("retarget(slide, stranger)", 1, "no joint of the clip matches"),
        ("retarget(slide, tailed)", 0, "not matched: the clip's tip; the skeleton's tail"),
        ("roam(motion_graph(trim(slide, 0, 0.2s)), 5s)", 1, "never come back"),
    ] {
        let script = format!(
            "skeleton wand {{ joint base {{ joint tip(offset: (0, 1, 0)) }} }}
            skeleton tailed {{ joint base {{ joint tail(offset: (0, 1, 0)) }} }}
            skeleton stranger {{ joint other }}
            define sliding(t) = moved(wand, (0, 0, t))
            slide = recorded(sliding, 1s)
            figure(play({edit}))"
        );
        folder.write("a.anim", script);
        folder.anim("render a.anim -o a.png --size 16x16").exits(status, words);
    }
}
