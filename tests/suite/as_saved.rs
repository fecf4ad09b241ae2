//! Files as editors, spreadsheets and other systems save them give the same result as clean ones.

use crate::folder::Folder;

fn encodings(text: &str) -> Vec<(&'static str, Vec<u8>)> {
    let marked = format!("\u{feff}{}", text.replace('\n', "\r\n"));
    vec![
        ("CR", text.replace('\n', "\r").into()),
        ("no last line end", text.trim_end().into()),
        ("blank lines and spaces", format!("\n{}", text.replace('\n', " \t\n")).into()),
        ("tabs", text.replace(' ', "\t").into()),
        ("non-breaking spaces", text.replace(' ', "\u{a0}").into()),
        ("UTF-16", marked.encode_utf16().flat_map(u16::to_le_bytes).collect()),
        ("big-endian UTF-16", marked.encode_utf16().flat_map(u16::to_be_bytes).collect()),
        ("a mark and CRLF", marked.into()),
    ]
}

/// Each has a part in the value of `answer`.
const FILES: [(&str, &str); 7] = [
    ("b.anim", "// Café\ndéjà = 2 + 5\n"),
    (
        "a.bvh",
        "HIERARCHY\nROOT Tête\n{\nOFFSET 0 0 0\nCHANNELS 1 Yposition\n}\nMOTION\nFrames: 2\nFrame Time: 1\n0\n6\n",
    ),
    ("a.obj", "mtllib a.mtl\nv -4 -4 0\nv 4 -4 0\nv 0 5 0\nusemtl écru\nf 1 2 3\n"),
    ("a.mtl", "newmtl écru\nKd 0 1 0\n"),
    ("a.csv", "time, Tête.x, Tête.y, Tête.z\n0, 0, 0, 0\n1, 2, 4, 8\n"),
    ("a.input", "anim input 1\n0 mouse 0.5 -1\n"),
    (
        "a.anim",
        "use \"b.anim\"\nscene(size: (8, 8))\nnode n { mesh(load(\"a.obj\")) }\n\
         answer = [déjà, play(load(\"a.bvh\"), 0.5).Tête.position.y, n.bounds.max.y, positions(load(\"a.csv\"), names: [\"Tête\"])[0].z,\n\
         mouse.x, floor(1 - pixel(4, 4).r + 0.3)]\n",
    ),
];

#[test]
fn every_kind_of_text_reads_the_same_however_it_is_saved() {
    let folder = Folder::with("");
    for way in 0..encodings("").len() {
        FILES.iter().for_each(|(name, text)| folder.write(name, &encodings(text)[way].1));
        let ended = folder.anim("eval a.anim answer --input a.input --frame 30");
        assert_eq!((&*ended.out, &*ended.err), ("[7, 3, 5, 4, 0.5, 1]\n", ""), "{}", encodings("")[way].0);
    }
}

#[test]
fn every_kind_of_text_is_converted_from_an_encoding_that_is_named() {
    let utf32 = |text: &str| format!("\u{feff}{text}").chars().map(u32::from).collect::<Vec<_>>();
    type Encode<'a> = &'a dyn Fn(&str) -> Vec<u8>;
    let ways: [(&str, Encode); 5] = [
        ("windows-1252", &|text| text.chars().map(|letter| letter as u8).collect()),
        ("utf-16le", &|text| text.encode_utf16().flat_map(u16::to_le_bytes).collect()),
        ("UTF16BE", &|text| text.encode_utf16().flat_map(u16::to_be_bytes).collect()),
        ("utf-32", &|text| utf32(text).into_iter().flat_map(u32::to_le_bytes).collect()),
        ("utf-32", &|text| utf32(text).into_iter().flat_map(u32::to_be_bytes).collect()),
    ];
    let folder = Folder::with("");
    for (encoding, encode) in ways {
        FILES.iter().for_each(|(name, text)| folder.write(name, encode(text)));
        let question = "eval a.anim answer --input a.input --frame 30";
        folder.anim(question).exits(1, "anim fmt --from");
        folder.anim(&format!("fmt --from {encoding} {}", FILES.map(|(name, _)| name).join(" "))).succeeds();
        let ended = folder.anim(question);
        assert_eq!((&*ended.out, &*ended.err), ("[7, 3, 5, 4, 0.5, 1]\n", ""), "{encoding}");
        for (name, text) in &FILES[..6] {
            assert_eq!(folder.read(name), text.as_bytes(), "{name} in {encoding}");
        }
    }
}

#[test]
fn keywords_and_endings_may_be_in_capitals() {
    let folder = Folder::with("node n { mesh(load(\"A.OBJ\")) }\ntake = load(\"A.CSV\")");
    folder.write("A.OBJ", "MTLLIB A.MTL\nV 0 0 0\nV 1 0 0\nV 0 5 0\nUSEMTL Wood #2\nF 1 2 3\n");
    folder.write("a.mtl", "NEWMTL Wood #2\nKD 0 1 0\n");
    folder.write("A.CSV", "TIME,HEAD.X,HEAD.Y,HEAD.Z\n0,1,2,3\n");
    let ended = folder.anim("eval a.anim n.bounds.max positions(take)[0]");
    assert_eq!((&*ended.out, &*ended.err), ("(1, 5, 0)\n(1, 2, 3)\n", ""));
}

#[test]
fn paths_may_hold_accents_spaces_and_backslashes() {
    let folder = Folder::with_samples();
    for name in ["tiles.obj", "tiles.mtl", "tile.png"] {
        folder.write(&format!("mes scènes/décor 1/{name}"), folder.read(name));
    }
    folder.write("mes scènes/ma bibliothèque.anim", "floor = load(\"décor 1\\\\tiles.obj\")");
    folder.write("mes scènes/été.anim", "use \"ma bibliothèque.anim\"\nmesh(floor)");
    folder.write("a.anim", "mesh(load(\"tiles.obj\"))");
    for (script, picture) in [("a.anim", "a.png"), ("mes scènes/été.anim", "rendu final/été 1.png")] {
        let mut command = folder.command("render --size 16x16");
        crate::folder::Ended::from(command.args([script, "-o", picture])).succeeds();
    }
    assert!(folder.read("a.png") == folder.read("rendu final/été 1.png"));
}

/// Other systems find these files, since they ignore the difference.
#[cfg(target_os = "linux")]
#[test]
fn a_name_in_another_case_or_with_its_accents_apart_is_pointed_to() {
    let folder = Folder::with_samples();
    folder.write("e\u{301}te\u{301}.bvh", "");
    for (name, words) in [
        ("Walker.BVH", "did you mean `walker.bvh`?"),
        ("Tile.png", "did you mean `tile.png`?"),
        ("tkae.csv", "did you mean `take.csv`?"),
        ("été.bvh", "accents"),
    ] {
        folder.write("a.anim", format!("x = load(\"{name}\")"));
        folder.anim("check a.anim").exits(1, words);
    }
}
