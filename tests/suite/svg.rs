//! SVG files as people and programs write them, those that ask too much, and frames that are written as SVG.

use std::io::Write;

use crate::folder::{Ended, Folder};

const SQUARE: &str = r#"<rect width="5" height="5"/>"#;
const RED: [u8; 4] = [255, 0, 0, 255];
const BLACK: [u8; 4] = [0, 0, 0, 255];
const WHITE: [u8; 4] = [255; 4];

fn svg(body: &str) -> String {
    format!(r#"<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 10 10">{body}</svg>"#)
}

fn gzipped(text: &str) -> Vec<u8> {
    let mut packer = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    packer.write_all(text.as_bytes()).unwrap();
    packer.finish().unwrap()
}

/// Into `a.png`, at a pixel to a unit of [`svg`].
fn show(folder: &Folder, bytes: impl AsRef<[u8]>) -> Ended {
    folder.write("a.SVG", bytes);
    folder.anim("render a.SVG -o a.png --size 10x10")
}

#[test]
fn a_file_loads_however_it_was_saved() {
    let folder = Folder::with(
        "test \"a\" { expect part(load(\"a.SVG\"), \"é\").bounds.min ~= (-1, 0.25, 0) within 1e-4 }",
    );
    let body = r#"<rect id="é" width="5" height="5"/>"#;
    let plain = format!("<svg viewBox='0 0 40 20'>\r\n{body}</svg>");
    let latin = format!("\n<?xml version='1.0' encoding='ISO-8859-1'?>{plain}");
    for bytes in [
        format!("\u{feff}{plain}").into_bytes(),
        format!("\u{feff}{plain}").encode_utf16().flat_map(u16::to_le_bytes).collect(),
        latin.chars().map(|letter| letter as u8).collect(),
        gzipped(&plain),
        format!("<!DOCTYPE svg [<!ENTITY box '0 0 40 20'>]><svg viewBox='&box;'>{body}</svg>").into_bytes(),
        format!("<svg width='30pt' height='15pt'>{body}</svg>").into_bytes(),
        format!("<svg width='100%' height='9cm' viewBox='0,0,40,20'>{body}</svg>").into_bytes(),
        format!("<svg>{body}<path d='M30 10H40V20z'/></svg>").into_bytes(),
        format!("<svg viewBox='0 0 40 20'><defs>{body}</defs><use xlink:href='#é'/></svg>").into_bytes(),
    ] {
        folder.write("a.SVG", bytes);
        assert!(!folder.anim("test a.anim").succeeds().err.contains("warning"));
    }
}

#[test]
fn styles_are_as_a_browser_has_them() {
    let folder = Folder::with("");
    let step = r#"<linearGradient id="g" x1=".9"><stop stop-color="red"/><stop/></linearGradient>"#;
    for body in [
        r#"<style>:root { --a: red } .b { fill: var(--a, blue) !important }</style><rect class="a b" style="fill: blue" SIZE/>"#,
        r#"<style>@media print { rect { fill: blue } } g > rect { fill: red }</style><g><rect SIZE/></g>"#,
        r#"<rect style="fill: light-dark(rgb(255, 0, 0), rgb(0, 0, 0))" SIZE/>"#,
        r#"<rect fill="rgb(255 0 0 / 100%)" style="transform: translate(-5px, 0)" x="5" SIZE/>"#,
        r#"<g color="red"><rect fill="currentcolor" SIZE/></g>"#,
        r#"<svg x="-5" width="10" height="5" viewBox="0 0 2 1"><rect x="1" width="9" height="9" fill="red"/></svg>"#,
        r#"<rect SIZE/><g style="isolation: isolate"><rect fill="red" style="mix-blend-mode: multiply" SIZE/></g>"#,
        r#"<path d="M0 2.5H10" stroke="red" stroke-width="5" pathLength="2" stroke-dasharray="1"/>"#,
        r#"<path d="M0 .25H.5" transform="scale(10)" stroke="red" stroke-width="5" vector-effect="non-scaling-stroke"/>"#,
        r#"<filter id="f" x="-9e5" y="-9e5" width="2e6" height="2e6"><feDropShadow dx="6" dy="0" stdDeviation=".1" flood-color="red"/></filter>
           <rect x="-6" filter="url(#f)" SIZE/>"#,
        r#"<rect x="-9" width="9" height="5" style="filter: drop-shadow(4px 0 .1px rgb(255 0 0 / 100%))"/>"#,
        r#"<image href="in%20side.svg" SIZE/>"#,
        &format!("{step}<rect fill='url(#g)' SIZE/>"),
    ] {
        folder.write("in side.svg", svg(r#"<rect width="99" height="99" fill="red"/>"#));
        let ended = show(&folder, svg(&body.replace("SIZE", r#"width="5" height="5""#))).succeeds();
        let picture = folder.png("a.png");
        assert_eq!([picture.at(2, 2), picture.at(7, 2), picture.at(2, 7)], [RED, WHITE, WHITE], "{body}");
        assert!(!ended.err.contains("warning"), "{ended:#?}");
    }
}

#[test]
fn what_is_left_out_is_named_and_the_rest_is_drawn() {
    let folder = Folder::with("");
    for (body, words) in [
        (r#"<animate attributeName="x"/>"#, "animation"),
        ("<foreignObject><p>a</p></foreignObject>", "foreignObject"),
        (r#"<image href="gone.png"/>"#, "gone.png"),
        (r#"<image href="file:a.png"/>"#, "local"),
        (r#"<use href="other.svg#a"/>"#, "other.svg#a"),
        (r##"<use id="a" href="#a"/>"##, "itself"),
        (r#"<g fill="blu"/>"#, "`blu`"),
        (r#"<g fill="url(#lost)"/>"#, "#lost"),
        (r#"<image width="3e38"/>"#, "1e10"),
        (r#"<path d="M9 9L"/>"#, "mistake"),
        (r#"<text y="9" font-size="1" font-family="Futura">a</text>"#, "Futura"),
        (r#"<text y="9" font-size="1">中</text>"#, "中"),
        (
            r#"<rect width="1" height="1" filter="url(#f)"/><filter id="f"><feTurbulence/></filter>"#,
            "feTurbulence",
        ),
        (r#"<g filter="glow(2)"/>"#, "glow"),
    ] {
        show(&folder, svg(&format!("{SQUARE}\n{body}"))).exits(0, "line 2, column 1:").exits(0, words);
        assert_eq!(folder.png("a.png").at(2, 2), BLACK);
    }
    show(&folder, svg(&format!("<g filter='url(#lost)'>{SQUARE}</g>"))).exits(0, "#lost");
    assert_eq!(folder.png("a.png").at(2, 2), BLACK);
}

#[test]
fn broken_xml_is_an_error_with_its_place() {
    let folder = Folder::with("");
    show(&folder, svg("\n <g>\n")).exits(1, "line 3, column 1: expected `</g>`");
    show(&folder, svg("\n<text>a&nbsp;</text>")).exits(1, "line 2, column 8: XML has no `&nbsp;`");
    show(&folder, "<svg>\n<g>").exits(1, "line 2, column 4: the file is cut short");
    show(&folder, b"<svg>\n<g id='\xe9'/></svg>").exits(1, "line 2, column 8: this is not UTF-8");
    show(&folder, "<html/>").exits(1, "expected `<svg>`");
}

#[test]
fn a_small_file_that_asks_for_too_much_is_refused() {
    let folder = Folder::with("");
    let chain = |count: usize, link: &str| {
        let each =
            (0..count).map(|at| link.replace("THIS", &at.to_string()).replace("NEXT", &(at + 1).to_string()));
        each.collect::<Vec<_>>().concat()
    };
    let entities = chain(12, &format!("<!ENTITY aTHIS '{}'>", "&aNEXT;".repeat(9)));
    let path = format!("<path d='M0 0{}' marker-mid='url(#aNEXT)'/>", "h1".repeat(20));
    for (text, words) in [
        (format!("<!DOCTYPE svg [{entities}<!ENTITY a12 'a'>]>{}", svg("&a0;")), "entities"),
        (
            format!("<!DOCTYPE svg [<!ENTITY a '{}'>]>{}", "a".repeat(99_000), svg(&"&a;".repeat(9000))),
            "entities",
        ),
        (svg(&chain(12, &format!("<g id='aTHIS'>{}</g>", "<use href='#aNEXT'/>".repeat(9)))), "500000"),
        (svg(&chain(12, &format!("<marker id='aTHIS'>{path}</marker>"))), "500000"),
        (svg(&("<g>".repeat(99_000) + &"</g>".repeat(99_000))), "256"),
        (svg(&chain(999, "<mask id='aTHIS' mask='url(#aNEXT)'/>")), "256"),
        (svg("<path d='M0 0h9' stroke='red' stroke-dasharray='1e-6'/>"), "dashes"),
        (svg("<path d='M0 0A1e200 1e200 0 1 1 5 5'/>"), "curves"),
    ] {
        show(&folder, text).exits(1, words);
    }
    folder.write("a.svgz", gzipped(&svg(&" ".repeat(2 << 20))));
    folder.anim("render a.svgz -o a.png --limit file=1M").exits(1, "unpacks");
}

const FILM: &str = r#"
scene(flat: true, size: (200, 100), background: #102030, frames: 3)
camera(position: (0.1 * frame, 0, 1), target: (0.1 * frame, 0, 0), height: 2.2)
group(opacity: 0.7, mask: shape(circle(1.2))) { scale(2); fill(load("harbour.svg")) }
overlay { color(#ffe080); text("<a & \"a\">") }
"#;

#[test]
fn a_frame_that_is_written_as_svg_loads_as_the_same_picture() {
    let folder = Folder::with_samples();
    folder.write("a.anim", FILM);
    folder.anim("render a.anim -o frames/%02d.svg").succeeds();
    assert_eq!(folder.list("frames"), ["00.svg", "01.svg", "02.svg"]);
    folder.anim("render a.anim -o two.svg --frame 2").succeeds();
    assert!(folder.read("two.svg") == folder.read("frames/02.svg"));
    let text = String::from_utf8(folder.read("two.svg")).unwrap();
    assert!(text.contains(r#"aria-label="&lt;a &amp; &quot;a&quot;&gt;""#));

    folder.anim("render a.anim -o direct.png --frame 2").succeeds();
    assert!(!folder.anim("render two.svg -o again.png --size 200x100").succeeds().err.contains("warning"));
    let (direct, again) = (folder.png("direct.png"), folder.png("again.png"));
    let pairs = direct.pixels.as_flattened().iter().zip(again.pixels.as_flattened());
    let apart: usize = pairs.map(|(a, b)| usize::from(a.abs_diff(*b))).sum();
    assert!(apart < 2 * direct.pixels.len(), "{apart}");

    folder.anim("render a.anim -o clear.svg --transparent").succeeds();
    let clear = String::from_utf8(folder.read("clear.svg")).unwrap();
    assert!(text.contains("#102030") && !clear.contains("#102030"));
    folder.anim("render a.anim -o harbour.svg").exits(1, "overwritten");
}

#[test]
fn what_svg_cannot_hold_is_an_error() {
    let folder = Folder::with("cube()");
    folder.anim("render a.anim -o a.svg").exits(1, "flat: true");
    folder.anim("render a.anim -o a.svg --frames 0..2").exits(2, "a%04d.svg");
    folder.anim("render a.anim -o a.svg --motion-blur").exits(2, "--motion-blur");
    assert_eq!(folder.list("."), ["a.anim"]);
}

#[test]
fn a_mask_whose_size_is_lost_beside_its_place_is_a_plain_error() {
    let mask = format!(r#"<mask id="m" width="0.001">{SQUARE}</mask>"#);
    let body = r#"<rect x="1e9" y="1e9" width="200" height="200" mask="url(#m)"/>"#;
    let ended = show(&Folder::with(""), svg(&(mask + body))).exits(1, "a mask");
    assert!(!ended.err.contains("panicked"), "{}", ended.err);
}
