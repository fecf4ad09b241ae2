//! Text that is not UTF-8 is never misread or written over, and `fmt --from` converts it.

use crate::folder::{Ended, Folder};

/// `Нога` and `Рука` in Windows-1251.
const LEG: &[u8] = b"\xcd\xee\xe3\xe0";
const ARM: &[u8] = b"\xd0\xf3\xea\xe0";

/// With [`LEG`] for each `@`, and [`ARM`] for each `&`.
fn cyrillic(text: &str) -> Vec<u8> {
    let bytes = |byte: u8| match byte {
        b'@' => LEG.to_vec(),
        b'&' => ARM.to_vec(),
        other => vec![other],
    };
    text.bytes().flat_map(bytes).collect()
}

fn piped(folder: &Folder, words: &str, input: impl AsRef<[u8]>) -> Ended {
    folder.write("piped", input);
    Ended::from(folder.command(words).stdin(std::fs::File::open(folder.path("piped")).unwrap()))
}

#[test]
fn in_a_comment_it_is_harmless() {
    let folder = Folder::with("");
    folder.write("a.anim", cyrillic("// @\nuse \"b.anim\" /* &\n@ */\ns = \"a\u{fffd}b\" // @"));
    folder.write("b.anim", cyrillic("x = 4 //@"));
    folder.write("keys", cyrillic("anim input 1 # @\n0 mouse 0.5 0 // &"));
    let ended = folder.anim("eval a.anim x s mouse.x --input keys").succeeds();
    assert_eq!((&*ended.out, &*ended.err), ("4\n\"a\u{fffd}b\"\n0.5\n", ""));
    assert_eq!(piped(&folder, "", cyrillic("2 + 3 // @\n")).succeeds().out, "5\n");
}

#[test]
fn elsewhere_it_is_one_error_at_its_place() {
    let folder = Folder::with("");
    for (script, place) in [
        ("// &\ns = \"// @\"\nt = \"&\"", "a.anim:2:9"),
        ("x@ = 1\ncube(x@)", "a.anim:1:2"),
        ("s = \"{1} \\@\"", "a.anim:1:11"),
        ("use \"b.anim\"\ncube(size)", "b.anim:2:1"),
    ] {
        folder.write("a.anim", cyrillic(script));
        folder.write("b.anim", cyrillic("size = 1\n@ = 2"));
        let err = folder.anim("check a.anim").exits(1, place).exits(1, "anim fmt --from windows-1252").err;
        assert_eq!(err.matches("error:").count(), 1, "{err}");
    }
    folder.write("a.anim", "");
    folder.write("keys", cyrillic("anim input 1\n0 press @"));
    folder.anim("eval a.anim 1 --input keys").exits(1, "keys:2:9").exits(1, "not UTF-8");
    assert_eq!(piped(&folder, "", cyrillic("\"@\"\n7\n")).exits(1, "not UTF-8").out, "7\n");
}

#[test]
fn piped_input_may_be_utf16_with_its_mark() {
    // One byte of `Њ` is that of a line end.
    let input: Vec<u8> = "\u{feff}s = \"Њ\"\r\n\r\ns\r\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_eq!(piped(&Folder::with(""), "", input).succeeds().out, "\"Њ\"\n");
}

#[test]
fn fmt_and_the_repl_never_write_over_it() {
    let (folder, script) = (Folder::with(""), cyrillic("x=1\n// @\n"));
    folder.write("a.anim", &script);
    for words in ["fmt a.anim", "fmt --check a.anim", "fmt ."] {
        folder.anim(words).exits(1, "a.anim:2:4").exits(1, "UTF-8");
    }
    assert_eq!(piped(&folder, "fmt -", &script).exits(1, "UTF-8").out, "");
    piped(&folder, "", ":load a.anim\ny = 2\n:save\n:save b.anim\n").exits(1, "which would be lost");
    assert_eq!(folder.read("a.anim"), script);
    assert_eq!(folder.read("b.anim"), "x=1\n// \u{fffd}\u{fffd}\u{fffd}\u{fffd}\ny = 2\n".as_bytes());
    folder.anim("fmt b.anim").succeeds();
}

/// The bytes are those that Python's codecs give.
#[test]
fn fmt_converts_from_the_encoding_that_is_named() {
    let folder = Folder::with("");
    for (encoding, bytes, text) in [
        ("windows-1252", &b"\x84Fu\xdf\x93 \x80"[..], "„Fuß“ €"),
        ("latin-1", b"caf\xe9", "café"),
        ("cp1251", b"\xc5\xb8 \xed\xee\xe3\xe0", "Её нога"),
        ("KOI8-R", b"\xee\xcf\xc7\xc1", "Нога"),
        ("mac-roman", b"caf\x8e", "café"),
        ("shift_jis", b"\x95\x5c\x8e\xa6", "表示"),
        ("gbk", b"\xc4\xa3\xd0\xcd", "模型"),
        ("iso-2022-jp", b"\x1b$BI=<(\x1b(B", "表示"),
    ] {
        let script = [b"s=\"", bytes, b"\"\r\n"].concat();
        folder.write("a.anim", &script);
        assert_eq!(folder.anim(&format!("fmt --check --from {encoding} .")).exits(1, "").out, "a.anim\n");
        assert_eq!(folder.read("a.anim"), script);
        // The second time there is nothing left to convert.
        for _ in 0..2 {
            folder.anim(&format!("fmt --from {encoding} .")).succeeds();
            assert_eq!(String::from_utf8(folder.read("a.anim")).unwrap(), format!("s = \"{text}\"\r\n"));
        }
    }
}

#[test]
fn a_line_that_is_utf8_by_chance_is_converted_too() {
    let folder = Folder::with("");
    for (encoding, bytes, text) in [
        ("windows-1252", &b"// \xf6\ns = \"wei\xdf\x85\"\n"[..], "// ö\ns = \"weiß…\"\n"),
        ("windows-1251", b"// \xe6\ns = \"\xcd\xb3\"\n", "// ж\ns = \"Ні\"\n"),
    ] {
        folder.write("a.anim", bytes);
        folder.anim(&format!("fmt --from {encoding} a.anim")).succeeds();
        assert_eq!(folder.read("a.anim"), text.as_bytes());
    }
}

#[test]
fn converting_spares_what_is_unicode_already() {
    let folder = Folder::with("");
    let utf16: Vec<u8> = "\u{feff}θ=\"é\"\n".encode_utf16().flat_map(u16::to_be_bytes).collect();
    for script in ["θ=\"é\"\n".as_bytes(), "\u{feff}θ=\"é\"\n".as_bytes(), &utf16] {
        for encoding in ["windows-1252", "gbk", "utf-16le", "utf-32"] {
            folder.write("a.anim", script);
            folder.anim(&format!("fmt --from {encoding} a.anim")).succeeds();
            assert_eq!(folder.read("a.anim"), "θ = \"é\"\n".as_bytes(), "{encoding}");
        }
    }
}

#[test]
fn what_is_not_in_the_named_encoding_is_left_alone() {
    let folder = Folder::with("");
    for (encoding, script, words) in [
        ("shift_jis", &b"x=1\n// caf\xe9\n"[..], "line 2 of `a.anim` is not Shift_JIS"),
        ("windows-1252", b"x=1\n\n// \x81\n", "line 3"),
        ("windows-1252", b"x=1 // \xe9\n\xce\xb8 = 1\n", "line 2 of `a.anim` looks like UTF-8"),
        ("windows-1252", b"s = \"\xc3\xa9\" // caf\xe9\n", "looks like UTF-8"),
        ("utf-8", b"x=1 // \xe9\n", "line 1"),
        ("windows-1252", b"x\0=\x001\0", "utf-16le"),
        ("utf-16be", b"x\0y\0", "not UTF-16BE"),
        ("utf-16le", b"x=1 // \xe9\xe9\n", "not UTF-16LE"),
        ("utf-32", b"x=1 // \xe9", "not UTF-32"),
        ("windows-1252", b"\xff\xfe/\0/\0\0\xd8\n\0", "line 1"),
        ("windows-1252", b"x = ( // \xe9", "a.anim:1:"),
    ] {
        folder.write("a.anim", script);
        folder.anim(&format!("fmt --from {encoding} a.anim")).exits(1, words);
        assert_eq!(folder.read("a.anim"), script);
    }
}

#[test]
fn names_in_data_files_get_a_warning_and_stay_apart() {
    let folder = Folder::with("");
    let names = r#"["\\xCD\\xEE\\xE3\\xE0", "\\xD0\\xF3\\xEA\\xE0"]"#;
    for (name, text, question, place) in [
        (
            "a.bvh",
            "HIERARCHY\nROOT @ { JOINT & { } }\nMOTION Frames: 0 Frame Time: 1",
            "joints(it)",
            "line 2, column 6",
        ),
        ("a.csv", "time,@.x,@.y,@.z,&.x,&.y,&.z\n0,1,2,3,4,5,6", "it.names", "line 1, column 2"),
        (
            "a.gltf",
            r#"{"asset":{"version":"2.0"},"nodes":[{"name":"@"},{"name":"&"}]}"#,
            "joints(it)",
            "nodes[0].name",
        ),
    ] {
        folder.write("a.anim", format!("it = load(\"{name}\")"));
        folder.write(name, cyrillic(text));
        let ended = folder.anim(&format!("eval a.anim {question}")).exits(0, place).exits(0, "not UTF-8");
        assert_eq!(ended.out.trim(), names);
    }
    let scene = "scene(size: (8, 8)); camera(position: (0, 0, 5), height: 2); material(unlit: true)";
    folder.write("a.anim", format!("{scene}\nmesh(load(\"a.obj\"))"));
    folder.write("a.obj", cyrillic("mtllib a.mtl\nv -4 -4 0\nv 4 -4 0\nv 0 5 0\nusemtl @\nf 1 2 3\n"));
    folder.write("a.mtl", cyrillic("newmtl @\nKd 0 1 0\nnewmtl &\nKd 1 0 0\n"));
    let ended = folder.anim("eval a.anim pixel(4,4).g>pixel(4,4).r");
    assert_eq!(ended.exits(0, "a.mtl, line 1").exits(0, "a.obj, line 5").out, "true\n");
}

#[test]
fn comments_and_titles_in_data_files_get_no_warning() {
    let folder = Folder::with("");
    for (name, text) in [
        ("a.obj", "# @\no \u{fffd}\nv 0 0 0\nv 1 0 0\nv 0 1 0 # &\nf 1 2 3\n"),
        ("a.csv", "@ &\ntime,\u{fffd}.x,\u{fffd}.y,\u{fffd}.z,note\n0,1,2,3,@\n"),
        ("a.gltf", r#"{"asset":{"version":"2.0","copyright":"@"},"nodes":[{"name":"a"}]}"#),
    ] {
        folder.write("a.anim", format!("it = load(\"{name}\")"));
        folder.write(name, cyrillic(text));
        assert_eq!(folder.anim("check a.anim").succeeds().err, "");
    }
}
