//! `anim plot`, `anim sheet` and `looks_like`.

use crate::folder::{Folder, Image};

/// A white square that jumps a fifth of the way across on each frame.
const HOPS: &str = "
param tint = white
scene(size: (200, 40), frames: 5, background: black)
camera(position: (100, 0, 100), target: (100, 0, 0), height: 40)
material(unlit: true)
color(tint)
translate(20 + 40 * frame, 0, 0)
cube(20)
";

fn places_of(image: &Image, color: [u8; 4]) -> Vec<(usize, usize)> {
    (0..image.pixels.len())
        .filter(|&i| image.pixels[i] == color)
        .map(|i| (i % image.size.0, i / image.size.0))
        .collect()
}

#[test]
fn a_plot_shows_the_curve_and_marks_its_keys() {
    let folder = Folder::with(
        "scene(frames: 101)\nkeyed = keyframes { 0: 0, 25: 1, 100: 0 }\nsame = min(frame / 25, (100 - frame) / 75)",
    );
    folder.anim("plot a.anim keyed -o keyed.png").succeeds();
    folder.anim("plot a.anim same -o same.png").succeeds();
    let (keyed, same) = (folder.png("keyed.png"), folder.png("same.png"));
    let below_legend =
        |places: Vec<(usize, usize)>| places.into_iter().filter(|place| place.1 > 60).collect::<Vec<_>>();

    let curve = below_legend(places_of(&same, [0xff, 0x7a, 0x66, 255]));
    let (left, right) = (curve.iter().min().unwrap().0 as f64, curve.iter().max().unwrap().0 as f64);
    let frame_at = |x: usize| (100.0 * (x as f64 - left) / (right - left)).round() as i32;
    assert_eq!(frame_at(curve[0].0), 25, "the peak");

    let marks = below_legend(places_of(&keyed, [0xe6, 0xe9, 0xf0, 255]));
    let mut marked: Vec<_> = marks.into_iter().map(|place| frame_at(place.0)).collect();
    marked.sort();
    marked.dedup();
    assert_eq!(marked, [0, 25, 100]);
    assert_eq!(below_legend(places_of(&same, [0xe6, 0xe9, 0xf0, 255])), []);
}

#[test]
fn a_plot_takes_vectors_and_gaps_but_not_strings() {
    let folder = Folder::with("scene(frames: 20)");
    folder.anim("plot a.anim (frame,1,2) 1/(frame-5) frame>3 -o a.png --size 640x360").succeeds();
    assert_eq!(folder.png("a.png").size, (640, 360));
    folder.anim("plot a.anim \"text\" -o a.png").exits(1, "string");
    folder.anim("plot a.anim frame -o a.gif").exits(2, ".png");
}

#[test]
fn a_sheet_runs_from_the_first_frame_to_the_last() {
    let folder = Folder::with(HOPS);
    folder.anim("sheet a.anim -o a.png --count 3 --columns 1 --size 200x40").succeeds();
    let squares = places_of(&folder.png("a.png"), [255; 4]);
    assert_eq!(squares.len(), 3 * 20 * 20);
    assert_eq!([1, 2].map(|cell| squares[cell * 400].0 - squares[0].0), [80, 160]);
}

#[test]
fn an_onion_skin_grows_stronger_with_time() {
    let folder = Folder::with(HOPS);
    folder.anim("sheet a.anim -o a.png --onion").succeeds();
    let skin = folder.png("a.png");
    let squares = [20, 60, 100, 140, 180].map(|x| skin.at(x, 20)[0]);
    assert!(squares[0] > 30 && squares.is_sorted_by(|a, b| a < b) && squares[4] == 255, "{squares:?}");
    assert_eq!(skin.at(40, 20), [0, 0, 0, 255]);
}

#[test]
fn a_reference_picture_is_written_compared_and_its_difference_shown() {
    let folder = Folder::with("");
    folder.write("t/b.anim", format!("{HOPS}test \"same\" (frame: 2) {{ expect looks_like(\"b.png\") }}"));
    folder.anim("test t").exits(1, "--update");
    assert_eq!(folder.list("t"), ["b.anim"]);

    folder.anim("test t --update").succeeds();
    assert_eq!(folder.png("t/b.png").at(100, 20), [255; 4]);
    folder.anim("test t").succeeds();

    folder.anim("test t --set tint=red").exits(1, "400 of 8000 pixels");
    assert_eq!(places_of(&folder.png("t/b.diff.png"), [255, 0, 255, 255]).len(), 400);
    assert_eq!(folder.png("t/b.png").at(100, 20), [255; 4]);
    folder.anim("test t --size 100x20").exits(1, "200x40");

    folder.anim("test t").succeeds();
    assert_eq!(folder.list("t"), ["b.anim", "b.png"]);
}

#[test]
fn updating_writes_only_png_files_that_the_script_does_not_read() {
    let folder = Folder::with(HOPS);
    folder.anim("render a.anim -o wood.png").succeeds();
    let wood = folder.read("wood.png");
    folder.write(
        "b.anim",
        "texture(load(\"wood.png\")); cube()\ntest \"t\" { expect looks_like(\"wood.png\") }",
    );
    folder.write("c.anim", "test \"t\" { expect looks_like(\"a.anim\") }");
    folder.anim("test b.anim --update").exits(1, "reads");
    folder.anim("test c.anim --update").exits(1, ".png");
    assert!(folder.read("wood.png") == wood && folder.read("a.anim") == HOPS.as_bytes());
}

#[test]
fn a_plot_of_a_long_film_misses_no_spike() {
    let folder = Folder::with("");
    let plot = |frame: u32| {
        folder.write(
            "a.anim",
            format!("scene(frames: 5000)\nx = if frame == 0 or frame == {frame} {{ 1 }} else {{ 0 }}"),
        );
        folder.anim("plot a.anim x -o a.png --size 300x200").succeeds();
        folder.png("a.png")
    };
    assert!(plot(2501) != plot(0));
}

#[test]
fn keys_under_a_delay_are_not_marked_where_they_were_written() {
    let plot = |x: &str| {
        let folder = Folder::with(&format!("scene(frames: 99)\nk = keyframes {{ 0: 0, 32: 1 }}\nx = {x}"));
        folder.anim("plot a.anim x -o a.png --size 300x200").succeeds();
        folder.png("a.png")
    };
    assert!(plot("at(k, frame: frame - 50)") == plot("clamp((frame - 50) / 32, 0, 1)"));
}
