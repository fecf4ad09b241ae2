//! A file is known by what it holds, and one that is broken or cut off never passes for whole.

use crate::folder::{Ended, Folder};

fn image(name: &str) -> Vec<u8> {
    std::fs::read(format!("{}/tests/images/{name}", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

fn load(folder: &Folder, name: &str, bytes: impl AsRef<[u8]>) -> Ended {
    folder.write(name, bytes);
    folder.write("a.anim", format!("it = load(\"{name}\")"));
    let ended = folder.anim("check a.anim");
    Ended { err: ended.err.split_whitespace().collect::<Vec<_>>().join(" "), ..ended }
}

#[test]
fn an_image_that_is_cut_off_is_an_error() {
    let folder = Folder::with("");
    for name in ["baseline.jpg", "progressive.jpg", "grey.jpg", "rgb.png", "interlaced.png"] {
        let whole = image(name);
        assert_eq!(load(&folder, name, [&whole[..], b"a camera's notes"].concat()).succeeds().err, "");
        let pixels = whole.windows(4).position(|it| it == b"IDAT" || it.starts_with(b"\xff\xda")).unwrap();
        let end =
            whole.windows(4).position(|it| it == b"IEND").map_or(whole.len() - 2, |end| pixels.midpoint(end));
        for length in (pixels - 9..end).step_by(5) {
            load(&folder, name, &whole[..length]).exits(1, "cut short");
        }
    }
}

#[test]
fn a_jpeg_with_pixels_missing_is_an_error_but_stray_bytes_are_not() {
    let (folder, whole) = (Folder::with(""), image("baseline.jpg"));
    let scan = whole.windows(2).position(|it| it == b"\xff\xda").unwrap();
    let (middle, end) = (scan.midpoint(whole.len()), whole.len() - 2);
    load(&folder, "a.jpg", [&whole[..middle], &whole[end..]].concat())
        .exits(1, "a.jpg: it is a JPEG that is");
    for at in [scan, end] {
        assert_eq!(
            load(&folder, "a.jpg", [&whole[..at], &[0; 20], &whole[at..]].concat()).succeeds().err,
            ""
        );
    }
}

#[test]
fn a_model_that_is_cut_off_says_so() {
    let folder = Folder::with_samples();
    folder.write("a.anim", "cube()");
    folder.anim("render a.anim -o cube.glb --frames 0..1").succeeds();
    for name in ["walker.bvh", "strip.gltf", "cube.glb"] {
        let whole = folder.read(name);
        for tenth in 1..10 {
            let err = load(&folder, name, &whole[..whole.len() * tenth / 10]).err;
            assert!(err.contains("cut short"), "{name}, {tenth}: {err}");
        }
        load(&folder, name, "").exits(1, "it is empty");
    }
    load(&folder, "a.bvh", "HIERARCHY ROOT a { OFFSET 0 0 0 }\n").exits(0, "no MOTION");
    let start = "v 0 0 0\nv 1 0 0\nv 0 1 0\nvt 0 0\nf 1/1 2/1 3/1\n";
    for end in ["v 1 1", "v 1 1 1\n", "f", "f 1/1 2/1", "f 1/1 2/1 3", "f 1/1 2/1 3/", "f 1 2 3 \\\n"] {
        assert!(load(&folder, "a.obj", [start, end].concat()).err.contains("cut short"), "{end}");
    }
    assert_eq!(load(&folder, "a.obj", start.trim_end()).succeeds().err, "");

    folder.write("a.bin", [0; 20]);
    let gltf = r#"{"asset": {"version": "2.0"}, "buffers": [{"uri": "a.bin", "byteLength": 36}],
        "bufferViews": [{"buffer": 0, "byteLength": 36}], "nodes": [{"mesh": 0}],
        "accessors": [{"bufferView": 0, "type": "VEC3", "componentType": 5126, "count": 3}],
        "meshes": [{"primitives": [{"attributes": {"POSITION": 0}}]}]}"#;
    load(&folder, "a.gltf", gltf).exits(1, "a.bin is cut short: it has 20 of its 36 bytes");
}

#[test]
fn a_normal_that_is_no_number_is_worked_out_afresh() {
    let folder = Folder::with("");
    let picture = |normal: &str| {
        let obj = format!("v 0 0 0\nv 1 0 0\nv 0 1 0\nvn {normal}\nf 1//1 2//1 3//1\n");
        folder.write("a.obj", obj);
        assert!(!folder.anim("render a.obj -o a.png --size 32x18").succeeds().err.contains("warning"));
        folder.png("a.png")
    };
    let right = picture("0 0 1");
    assert!(picture("1 0 0") != right);
    for word in ["-1.#IND00", "1.#QNAN0", "-1.#INF", "-nan(ind)", "inf", "1.#J"] {
        assert!(picture(&[word; 3].join(" ")) == right, "{word}");
    }
    load(&folder, "a.obj", "v 0 0 0\nv 1 0 0\nv 0 1 0\nvt -1.#IND00 0\nf 1/1 2/1 3/1\n").exits(0, "line 4");
    load(&folder, "a.obj", "v 0 0 0\nv 1 -1.#IND00 0\nv 0 1 0\nf 1 2 3\n").exits(1, "line 2, column 5");
}

#[test]
fn a_known_kind_loads_and_plays_under_any_name() {
    let folder = Folder::with_samples();
    folder.write("a.anim", "cube()");
    folder.anim("render a.anim -o cube.glb --frames 0..1").succeeds();
    let picture = |name: &str| {
        folder.anim(&format!("render {name} -o out.png --size 64x36")).succeeds();
        folder.png("out.png")
    };
    for (name, others) in [
        ("cube.glb", &["me.vrm", "me.bin", "me.png"][..]),
        ("strip.gltf", &["strip.json"]),
        ("walker.bvh", &["walker.txt", "WALKER.BVH", "walker"]),
        ("tiles.obj", &["tiles.obj.txt"]),
        ("take.csv", &["take.txt", "take.TSV"]),
        ("tile.png", &["tile.dat", "tile.jpg", "tile.csv"]),
    ] {
        let right = picture(name);
        assert!(right.pixels.iter().any(|pixel| *pixel != right.pixels[0]), "{name} shows nothing");
        for other in others {
            load(&folder, other, folder.read(name)).succeeds();
            assert!(picture(other) == right, "{other}");
        }
    }
    folder.write("script.txt", "v = 1\np = (v, 2, 3)\ntranslate(p.x, p.y, p.z)\ncube()");
    assert_eq!(folder.anim("eval script.txt p.z").succeeds().out, "3\n");
}

#[test]
fn an_unknown_kind_lists_those_that_are_read() {
    let folder = Folder::with("");
    for (name, cause) in
        [("a.xlsx", "not read"), ("a.dae", "export the model as .glb"), ("a.mtl", "the .obj")]
    {
        let ended = load(&folder, name, b"PK\x03\x04\0\0").exits(1, cause);
        ended.exits(1, ".bvh").exits(1, ".csv").exits(1, ".png");
        folder.anim(&format!("check {name}")).exits(1, ".bvh");
    }
    load(&folder, "a.gif", "GIF89a").exits(1, "convert it to PNG");
}

#[test]
fn a_percent_sign_before_a_word_makes_no_sequence() {
    let folder = Folder::with("");
    for name in ["1001one.png", "50%down_007.png", "50%down_008.png", "01left.png", "02left.png"] {
        folder.write(name, image("rgb.png"));
    }
    let frames = |name: &str| {
        folder.write("a.anim", format!("it = load(\"{name}\")"));
        folder.anim("eval a.anim it.frames")
    };
    frames("100%done.png").exits(1, "no such file");
    frames("my%20dog.png").exits(1, "no such file");
    for (name, count) in [("50%down_007.png", "1\n"), ("50%down_%03d.png", "2\n"), ("%02dleft.png", "2\n")] {
        assert_eq!(frames(name).succeeds().out, count);
    }
}

#[test]
fn a_cut_inside_the_last_number_shows_by_its_decimals() {
    let folder = Folder::with("");
    let bvh =
        "HIERARCHY ROOT a { CHANNELS 3 Xposition Yposition Zposition }\nMOTION\nFrames: 2\nFrame Time: 1\n";
    for (name, whole) in [
        ("a.csv", "time,a.x,a.y,a.z\n0,1.000,2.000,300.000\n1,4.000,5.000,310.125".to_owned()),
        ("a.bvh", format!("{bvh}1.000 2.000 300.000\n4.000 5.000 310.125")),
    ] {
        assert!(!load(&folder, name, &whole).succeeds().err.contains("warning"));
        for lost in 1..7 {
            load(&folder, name, &whole.as_bytes()[..whole.len() - lost]).exits(0, "cut short");
        }
    }
}

#[test]
fn a_broken_or_missing_material_is_named() {
    let (folder, shape) = (Folder::with(""), "v 0 0 0\nv 1 0 0\nv 0 1 0\nusemtl a\nf 1 2 3\n");
    load(&folder, "a.obj", shape.as_bytes()).exits(0, "no `mtllib`");
    for (rest, words) in [
        ("Kd 0.8 0.5\nNs 9\n", "a third number"),
        ("Kd 0.", "cut short"),
        ("K", "cut short"),
        ("Kd 255 9 0\n", "from 0 to 1"),
    ] {
        folder.write("a.mtl", format!("newmtl a\n{rest}"));
        load(&folder, "a.obj", format!("mtllib a.mtl\n{shape}").as_bytes()).exits(0, words);
    }
}

#[test]
fn a_table_of_an_unknown_kind_is_not_taken_for_a_script() {
    let folder = Folder::with("");
    folder.write("a.mot", "Coordinates\tversion=1\t(degrees)\nnRows=2\tnColumns=3\n");
    folder.anim("check a.mot").exits(1, "not a kind of file that is read").exits(1, ".csv");
}
