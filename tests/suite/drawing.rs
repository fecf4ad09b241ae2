//! What the drawing built-ins say to wrong arguments. What they draw is tested in `tests/anim/drawing`.

use crate::folder::Folder;

/// Each script marks the start of its guilty argument with `@`.
const MISTAKES: &[(&str, &str)] = &[
    ("cone(segments: @2)", "from 3 to 1024"),
    ("squash(@0)", "more than 0"),
    ("grid(10, @0)", "more than 0"),
    ("@grid(1e9)", "larger `step`"),
    ("polygon(@[(0, 0), (1, 0)])", "at least 3 points"),
    ("polygon(@[(0, 0, 0), (1, 0, 0), (0, 0, 1)])", "differ in z"),
    ("polygon(@[(0, 0), (1, 0), (0, 1 / frame)])", "not finite"),
    ("@polygon([(0, 0), (1, 0), (0, 1e300)])", "too far"),
    ("mesh([(0, 0), (1, 0), (0, 1)], @[[1, 2, 3]])", "numbered from 0"),
    ("mesh([(0, 0), (1, 0), (0, 1)], @[[0, 1, 2], [0, 1]])", "face 1 has 2"),
    ("mesh([(0, 0), (1, 0), (0, 1)], [[0, 1, 2]], @[red])", "each of the 3 points"),
    ("surface(@[[(0, 0), (1, 0)], [(0, 1)]])", "row 1 has 1"),
    ("surface(@[[(0, 0), (1, 0)]])", "at least 2 rows"),
    ("surface([[(0, 0), (1, 0)], [(0, 1), (1, 1)]], @[[red, red]])", "2 rows of 2"),
    ("define f(p) = sqrt(p.x); isosurface(@f)", "no number at (-1, -1, -1)"),
    ("define f(p) = p.x; isosurface(f, cells: @1000)", "from 1 to 256"),
    ("define f(p) = p.x; isosurface(f, @(2, 2))", "along x, y and z"),
    ("text(\"a\", align: @middle)", "cannot be `middle`"),
    ("text(@rewrite(\"a\", (a: \"aa\"), 20))", "the most that can be drawn"),
    ("turtle(@\"F]\")", "has no `[`"),
    ("turtle(rewrite(\"F\", @[\"F -> FF\"], 2))", "record from single letters"),
    ("turtle(rewrite(\"F\", @(FF: \"F\"), 2))", "more than one letter"),
    ("turtle(rewrite(\"F\", (F: \"FF\"), @1.5))", "`upto`"),
    ("turtle(rewrite(\"F\", (F: \"FF\"), @99))", "at most 21 times"),
    ("node a {}; trail(@a.position)", "leave off `.position`"),
    ("node a {}; trail(a, @-1)", "negative"),
    ("texture(load(@\"absent.png\"))", "cannot read the image"),
    ("texture(load(@\"fake.png\"))", "not PNG, JPEG or WebP"),
    ("texture(load(@\"%04d.png\"))", "a name like 0001.png"),
];

#[test]
fn errors_point_at_the_guilty_argument() {
    let folder = Folder::with("");
    folder.write("fake.png", "text");
    for (script, words) in MISTAKES {
        folder.write("a.anim", script.replace('@', ""));
        let place = format!("a.anim:1:{}", script.find('@').unwrap() + 1);
        folder.anim("render a.anim --size 8x8 -o a.png").exits(1, words).exits(1, &place);
    }
}

#[test]
fn the_scripts_in_the_manual_draw_something() {
    let folder = Folder::with("");
    folder.write("film/0001.png", include_bytes!("../images/rgb.png"));
    for script in include_str!("../../docs/drawing.md").split("```").skip(1).step_by(2) {
        folder.write("a.anim", script);
        folder.anim("render a.anim --frame 200 --size 64x36 -o a.png").succeeds();
        let picture = folder.png("a.png");
        assert!((0..64 * 36).any(|at| picture.at(at % 64, at / 64) != picture.at(0, 0)), "{script}");
    }
}
