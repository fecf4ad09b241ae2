//! Font files that are broken, and the warning for a character that no font has.

use crate::folder::Folder;

const BLOCKS: &[u8] = include_bytes!("../fonts/blocks.ttf");

#[test]
fn a_broken_font_is_an_error_at_its_load() {
    let folder = Folder::with("text(\"H\", font: load(\"a.ttf\"))");
    let packed = include_bytes!("../fonts/blocks.woff2");
    let mut swollen = include_bytes!("../fonts/blocks.woff").to_vec();
    swollen[56..60].fill(0xff);
    for (bytes, words) in [
        (&b""[..], "empty"),
        (&b"<html>404</html>"[..], "TrueType"),
        (&BLOCKS[..BLOCKS.len() / 2], "damaged"),
        (&packed[..packed.len() / 2], "damaged"),
        (&swollen[..], "128"),
    ] {
        folder.write("a.ttf", bytes);
        folder.anim("check a.anim").exits(1, words).exits(1, "[a.anim:1:");
    }
}

fn warnings(folder: &Folder, command: &str) -> usize {
    folder.anim(command).succeeds().err.matches("warning: no font has").count()
}

#[test]
fn a_missing_character_is_named_once_for_each_place() {
    let folder = Folder::with(
        "scene(flat: true, size: (16, 16), frames: 3)\n\
         text(\"中\")\n\
         text(\"中 {frame}\")\n\
         actor crowd(count: 300) { text(\"文 {self.id}\") }\n\
         test \"it is drawn\" { expect pixel(0, 0).a == 1 }",
    );
    assert_eq!(warnings(&folder, "check a.anim"), 1);
    for command in ["bench a.anim", "render a.anim -o %d.png", "test a.anim", "sheet a.anim -o a.png"] {
        assert_eq!(warnings(&folder, command), 3, "{command}");
    }
}

#[test]
fn a_font_that_has_the_character_ends_the_warning() {
    let folder = Folder::with("blocks = load(\"a.ttf\")\ntext(\"中\", font: blocks)\ntext(\"中\")");
    folder.write("a.ttf", BLOCKS);
    let ended = folder.anim("bench a.anim --frame 0 --size 16x16").exits(0, "[a.anim:3:1]");
    assert_eq!(ended.err.matches("warning").count(), 1);
}
