//! What one compilation of a script hands on to the next: decoded files, and what has been simulated.

use std::sync::Arc;

use super::{Options, Script};
use crate::base::Assets;
use crate::base::files::InMemory;
use crate::ir::{Notation, Ref};
use crate::runtime::world::World;

const TRIANGLE: &str = "v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n";

/// Files that are only in memory.
struct Project {
    files: Arc<InMemory>,
    options: Options,
}

impl Project {
    fn new() -> Project {
        let files: Arc<InMemory> = Arc::default();
        Project {
            options: Options { assets: Arc::new(Assets::of(files.clone())), ..Options::default() },
            files,
        }
    }

    fn save(&self, path: &str, bytes: impl AsRef<[u8]>) {
        self.files.lock().unwrap().insert(path.into(), bytes.as_ref().into());
    }

    fn compile(&self, text: &str, query: &str) -> Script {
        self.save("film/main.anim", text);
        Script::open("film/main.anim".as_ref(), &self.options, &[query.into()]).unwrap()
    }
}

/// The value of the query, and the lines that working it out printed.
fn ask(script: &Script, frame: f64) -> (String, Vec<String>) {
    let mut world = World::new(script);
    (world.value(0, frame).unwrap().show(Notation::Exact), world.take_printed())
}

#[test]
fn use_and_load_work_from_memory() {
    let project = Project::new();
    project.save("film/parts/sizes.anim", "side = 3\nsail = load(\"sail.obj\")");
    project.save("film/parts/sail.obj", TRIANGLE);
    (1..=2).for_each(|number| {
        project.save(&format!("film/{number}.png"), include_bytes!("../../../tests/samples/tile.png"))
    });
    let text = "use \"parts/sizes.anim\"\nfilm = load(\"%d.png\")\nnode boat(scale: side) { texture(film); mesh(sail) }";
    let script = project.compile(text, "(boat.bounds.max.x, film.frames)");
    assert_eq!(ask(&script, 0.0).0, "(3, 2, 0)");
    World::new(&script).nodes(1.0).unwrap();
}

#[test]
fn a_slider_decodes_nothing_and_a_save_decodes_again() {
    let mut project = Project::new();
    project.save("film/sail.obj", format!("mtllib sail.mtl\nusemtl red\n{TRIANGLE}"));
    project.save("film/sail.mtl", "newmtl red\nKd 1 0 0\n");
    let model = |project: &Project| {
        let script = project.compile("param size = 1 in 1..3", "load(\"sail.obj\")");
        let Ref::Object(model) = World::new(&script).value(0, 0.0).unwrap().value.refs.remove(0) else {
            panic!()
        };
        model
    };
    let first = model(&project);
    project.options.params.push(("size".into(), "2".into()));
    assert!(Arc::ptr_eq(&first, &model(&project)));
    project.save("film/sail.mtl", "newmtl red\nKd 0 1 0\n");
    assert!(!Arc::ptr_eq(&first, &model(&project)));
}

#[test]
fn a_later_picture_of_a_sequence_may_change_and_keep_its_size() {
    let project = Project::new();
    let save = |name: &str, grey: u8| {
        let mut bytes = Vec::new();
        png::Encoder::new(&mut bytes, 1, 1).write_header().unwrap().write_image_data(&[grey]).unwrap();
        // Padded, since what follows a PNG's end is ignored.
        bytes.resize(200, 0);
        project.save(name, bytes);
    };
    let shown = || {
        let script = project.compile("texture(load(\"%d.png\")); cube()", "0");
        World::new(&script)
            .nodes(1.0)
            .unwrap()
            .1
            .materials
            .iter()
            .find_map(|it| it.texture().cloned())
            .unwrap()
    };
    save("film/1.png", 0);
    save("film/2.png", 10);
    let first = shown();
    assert!(Arc::ptr_eq(&first, &shown()));
    save("film/2.png", 20);
    assert_eq!((first.pixels[0][0], shown().pixels[0][0]), (10, 20));
}

/// Every step prints, so that steps can be counted.
const SCENE: &str = "\
scene(seed: 1, background: black)
tint = red
lift = keyframes { 0: 0, 20: 1 via ease_in }
skeleton arm { joint a { color(lime); cube(0.2); joint b(offset: (0.5, 0, 0)) } }
translate(0, 0, 0.1)
node hand(position: (1, lift, 0)) { color(blue); sphere(0.1) }
body ground(fixed: true) { color(tint); plane(10) }
body paddle(ride: hand) { mesh(load(\"sail.obj\")) }
body box(count: 3, position: (random(), 0.6 + self.id, 0)) { material(shine: 9); cube(0.5) }
ragdoll doll(arm, position: (3, 1, 0))
node roof { cube(7) }
actor post { color(teal); cone(0.3, 1) }
actor clock { rules { print(frame, raycast((0, 9, 0), (0, -1, 0), [roof, post]).hit) } }
sun(strength: 1)
";

#[test]
fn an_edit_takes_steps_only_if_it_changes_the_simulation() {
    let look = [
        ("tint = red", "tint = mix(white, hsl(time, 1, 0.5), 0.5)"),
        ("color(blue)", "color(rgb(0, 0, time)); opacity(0.5)"),
        ("color(teal)", "color(pink); label(\"post\")"),
        ("shine: 9", "glow: 1"),
        ("background: black", "background: white"),
        ("sun(strength: 1)", "sun(strength: 2); cube(random())"),
        ("scene(", "// A comment moves every place.\nscene("),
    ];
    let motion = [
        ("cube(7)", "cube(6)"),
        ("cone(0.3, 1)", "cone(0.3, 2)"),
        ("cube(0.5)", "cube(0.6)"),
        ("plane(10)", "plane(1)"),
        ("seed: 1", "seed: 2"),
        ("seed: 1", "seed: 1, substeps: 2"),
        ("seed: 1", "seed: 1, gravity: (0, -1, 0)"),
        ("count: 3", "count: 4"),
        ("20: 1", "25: 1"),
        ("ease_in", "ease_out"),
        ("translate(0, 0, 0.1)", "translate(0, 0, 0.2)"),
        ("position: (3", "friction: 0.5, position: (3"),
        ("color(lime)", "color(teal)"),
        ("v 1 0 0", "v 2 0 0"),
    ];
    let query = "[b.position for b in box] + [doll.pose.b.position, paddle.position]";
    for (edits, is_kept) in [(&look[..], true), (&motion[..], false)] {
        for (old, new) in edits {
            assert!(SCENE.contains(old) || TRIANGLE.contains(old), "{old}");
            let project = Project::new();
            project.save("film/sail.obj", TRIANGLE);
            let before = project.compile(SCENE, query);
            assert_eq!(ask(&before, 30.0).1.len(), 30);
            project.save("film/sail.obj", TRIANGLE.replace(old, new));
            let [edited, fresh] = [(); 2].map(|()| project.compile(&SCENE.replace(old, new), query));
            edited.carry_on_from(&before);
            let (value, steps) = ask(&edited, 30.0);
            assert_eq!(steps.is_empty(), is_kept, "{new}");
            assert_eq!(value, ask(&fresh, 30.0).0, "{new}");
            assert_eq!(ask(&edited, 40.0).0, ask(&fresh, 40.0).0, "{new}");
        }
    }
}

#[test]
fn what_an_interruption_has_cut_short_is_not_kept() {
    // A fault in a cloth's block is passed over at its birth. The loop gives the interruption time to come there.
    let text = "cloth veil(cells: 6) { r = 0; for i in 0..2000000 { r = max(r, sin(i)) }; cone(r, 1) }";
    let [stopped, fresh] = [(); 2].map(|()| Project::new().compile(text, "veil.points"));
    let mut world = World::new(&stopped);
    let control = world.control();
    std::thread::scope(|scope| {
        scope.spawn(|| {
            std::thread::sleep(std::time::Duration::from_millis(20));
            control.cancel();
        });
        _ = world.value(0, 1.0);
    });
    assert_eq!(ask(&stopped, 1.0), ask(&fresh, 1.0));
}
