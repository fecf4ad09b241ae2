//! What the table of built-ins does not list: literals, operators and statements.
//!
//! Each form is a script with holes between backticks. A hole names a type, or a kind of statement (`drawing`,
//! `rule`, `item`), or is one of these:
//!
//! | Hole | Is filled with |
//! |---|---|
//! | `new T`, `it` | a fresh name for a `T`, in scope from the next `{` or `;`; that name again |
//! | `name` | a fresh name that nothing reads |
//! | `const T`, `timed T`, `stepped T` | a `T` that reads no local, and nothing past constants, the clock or state |
//! | `top T` | the name of a new top-level value |
//! | `function A & B -> R` | the name of a new function |
//! | `word a b` | one of the words |
//! | `some a: T, b: U` | some of those arguments |
//! | `own T` | a `T` that may read `self` |

/// What an expression may read. Each takes in those before it.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Reach {
    #[default]
    Constants,
    Clock,
    State,
    /// `self`, in rules.
    Own,
    Pixels,
}

/// What is tried where a built-in takes any value.
pub(super) const ANY_VALUE: &[&str] = &[
    "number",
    "vector",
    "colour",
    "rotation",
    "string",
    "bool",
    "[number]",
    "[vector]",
    "2-D array",
    "map from number to number",
    "pose",
    "shape",
    "node",
    "individual",
    "population",
    "(lean: number, lift: vector)",
    "(F: string, X: string)",
];

/// Their built-ins are mostly given the `flat` kind of a type, as they refuse what is not in xy.
#[rustfmt::skip]
pub(super) const FLAT_HEADINGS: &[&str] = &[
    "Flat shapes", "Shapes as values", "Drawing shapes", "Copies of shapes", "Colours of shapes", "More flat shapes",
    "Pointing things out", "Layout", "Graphs",
];

/// The kinds of declaration that have rules.
pub(super) const HOSTS: &[&str] = &["actor"];

/// Each is added to a script that mentions its name.
#[rustfmt::skip]
pub(super) const FIXTURES: &[(&str, &str)] = &[
    ("striding", "define striding(t) = pose(moved(leg, (0, 0, t)), knee: sin(tau * t))"),
    ("leg", "define puff(p) = 2 * p
        skeleton leg { joint pelvis(offset: (0, 2, 0)) { joint hip(cone: 1) { morph bulge(move: puff); cube(0.2)
        joint knee(offset: (0, -1, 0.1), axis: (1, 0, 0), limits: -1..2) { joint ankle(offset: (0, -1, 0)) } } } }"),
    ("stand", "node stand(position: (time, 0, 1)) { cube(); node top(position: (0, 1, 0)) { cube(0.2) } }"),
    ("hollow", "node hollow(scale: 0) { }"),
    ("boss", "actor boss(velocity: (1, 0, 0)) { state charge = 1 }"),
    ("herd", "actor herd(count: 4, position: (self.id / 2, 0, 0), velocity: (0, 0, 1)) { state charge = 1 }"),
    ("heap", "actor heap(count: 140) { state charge = 1 }"),
    ("nobody", "actor nobody(count: 0) { state charge = 1 }"),
    ("ghost", "actor ghost(life: 0.01) { state charge = 1 }"),
];

/// For a built-in's parameter whose type says too little of what makes sense. `*` is any built-in.
#[rustfmt::skip]
pub(super) const SENSIBLE: &[(&str, &str, &str)] = &[
    ("camera", "model", "load(\"stage.gltf\")"), ("camera", "pose", "load(\"stage.gltf\").rest"),
    ("hide", "model", "load(\"stage.gltf\")"), ("hide", "pose", "load(\"stage.gltf\").rest"),
    ("show", "model", "load(\"stage.gltf\")"), ("show", "pose", "load(\"stage.gltf\").rest"),
    ("paint", "model", "load(\"stage.gltf\")"), ("paint", "pose", "load(\"stage.gltf\").rest"),
    ("camera", "name", "0"), ("hide", "names", "\"Frame\""), ("show", "names", "\"Frame\""), ("paint", "names", "\"Frame\""),
    ("*", "which", "0"), ("*", "lag", "0.3"), ("field", "f", "`function vector -> vector`"), ("*", "arcs", "2"), ("*", "dash", "`number`"), ("*", "label", "`shape`"), ("*", "pairs", "[[0, 0]]"),
    ("text", "weight", "600"), ("label", "weight", "300"), ("*", "lines", "1"), ("code", "focus", "[1]"), ("*", "miter_limit", "3"),
    ("*", "sides", "5"), ("*", "columns", "2"), ("*", "decimals", "1"), ("code", "language", "\"py\""),
    ("*", "stops", "[0, 0.2, 0.5, 1]"),
    ("slice", "start", "1"), ("image", "width", "4"), ("image", "height", "2"),
    ("*", "segments", "`word 3 8`"), ("*", "cells", "`word 2 5`"), ("*", "degree", "`word 1 2 3`"),
    ("*", "digits", "2"), ("*", "times", "2"), ("*", "limit", "2"), ("*", "index", "0"), ("*", "laps", "1"),
    ("*", "fov", "1"), ("*", "rate", "10"), ("*", "start", "0.1"), ("*", "blend", "0.1"), ("*", "stretch", "0.1"),
    ("*", "faces", "[[0, 1, 2], [3, 2, 1, 0]]"), ("*", "knots", "[0, 0, 0, 0, 1, 1, 1, 1]"),
    ("*", "feet", "[\"ankle\"]"), ("*", "map", "[(from: \"knee\", to: \"knee\")]"),
    ("*", "axiom", "\"FX\""), ("turtle", "string", "\"F[+F!L]&f/G|F\""), ("pressed", "key", "\"left\""),
    ("morph", "name", "\"bulge\""), ("clip", "name", "\"walker\""), ("pixel", "x", "3"), ("pixel", "y", "2"),
    ("looks_like", "path", "\"tile.png\""), ("goal_field", "size", "(4, 4)"), ("goal_field", "cell", "0.5"),
    ("transform", "rows", "[`[number]`, `[number]`, `[number]`, [0, 0, 0, 1]]"),
    ("warp", "times", "[0.1, 0.2, 0.3, 0.4]"), ("blend_space", "amounts", "[0, 1, 2, 3]"),
];

pub(super) struct TypeForms {
    pub ty: &'static str,
    pub plain: &'static [&'static str],
    pub awkward: &'static [&'static str],
    /// Those that nest, with the least reach that each needs.
    pub nested: &'static [(Reach, &'static str)],
}

use Reach::{Clock, Constants, Own, State};

/// For a list of any type `T`.
#[rustfmt::skip]
pub(super) const LISTS: TypeForms = TypeForms {
    ty: "[T]",
    plain: &["[`T`, `T`, `T`, `T`]"],
    awkward: &[
        "[`T` for k in 0..0]", "[`T`]", "[`T`, `T`]", "[`T` for k in 0..4]", "[`T` for k in 0..9]",
        "[`T`, `T`, `T`, `T`, `T`]", "([`T` for k in 0..3] + [`T`])",
    ],
    nested: &[
        (Constants, "(`[T]` + `[T]`)"), (Constants, "[k for k in `[T]` if `bool`]"),
        (Constants, "((all, one) => { kept = all; all[`word 0 -1 2`] = one; if `word true false` { all } else { all + kept } })(`[T]`, `T`)"),
    ],
};

/// For any type `T` that a name can hold.
#[rustfmt::skip]
pub(super) const ANY_TYPE: &[(Reach, &str)] = &[
    (Constants, "(if `bool` { `T` } else { `T` })"),
    (Constants, "`[T]`[`index`]"),
    (Constants, "`top T`"),
    (Constants, "`function T & number -> T`(`T`, `number`)"),
    (Constants, "(() => `T`)()"),
    (Constants, "[one => one, one => `T`][`index`](`T`)"),
    (Constants, "(part: `T`, other: `string`).part"),
    (Clock, "at(`timed T`, `word frame time`: `number`)"),
    (Clock, "`keys T`"),
];

/// For any type `T`, by way of `keys T`.
#[rustfmt::skip]
pub(super) const KEYS: &[&str] = &[
    "keyframes(`key options`) { 0: `T`, 2: `T` via `easing`, 5: `T` }",
    "keyframes(`key options`) { (`const number`): `T`, 7: `T`, 1s: `T` via `easing`, -3: `T` }",
    "keyframes(`key options`) { (`const number`): `T` }",
];

#[rustfmt::skip]
pub(super) const FORMS: &[TypeForms] = &[
    TypeForms {
        ty: "number",
        plain: &["1", "2", "3", "0.5", "0.25", "1.5"],
        awkward: &[
            "0", "0", "0", "(-0)", "(-1)", "(-2.5)", "0.999999999999", "1e-9", "1e-30", "1e-170", "5e-324", "pi", "37",
            "1e9", "(-1e9)", "4294967296", "9007199254740992", "2e19", "3e38", "1e39", "1e155", "1.7e308", "(-1.7e308)",
            "(1 / 0)", "(1 / 0)", "(-1 / 0)", "(0 / 0)", "(0 / 0)",
        ],
        nested: &[
            (Constants, "(`number` `word + - * / % ^` `number`)"), (Constants, "(-`number`)"),
            (Constants, "`vector`.`word x y z`"), (Constants, "`colour`.`word r a`"), (Constants, "`rotation`.w"),
            (Constants, "`range`.`word start end`"), (Clock, "(`number` + sin(time))"), (Clock, "(`number` * abs(frame))"),
            (Clock, "keyframes(curve: spline) { 0: knot(`number`, `word slope slope_in slope_out`: `number`), 4: `number` }"),
            (State, "`individual`.`word charge id mass`"), (Own, "self.`word charge id mass`"),
            (Own, "count(near(`population`, `number`))"),
        ],
    },
    TypeForms { ty: "index", plain: &["0", "(-1)"], awkward: &["`number`"], nested: &[] },
    TypeForms { ty: "few", plain: &["1", "3"], awkward: &["`number`", "0", "130"], nested: &[] },
    TypeForms {
        ty: "vector",
        plain: &["(`number`, `number`, `number`)", "(`number`, -`number`, 1)", "(-`number`, 1, `number`)"],
        awkward: &[
            "(0, 0, 0)", "(0, 0, 0)", "(0, 1, 0)", "(0, -1, 0)", "(0, 0, -1)", "(1, 0, 0)", "(`awkward number`, 0, 0)",
            "(1, `awkward number`, 1)", "((1, 1, 1) * `awkward number`)", "((1, -2, 3) * `awkward number`)",
        ],
        nested: &[
            (Constants, "(`vector` `word + - * /` `vector`)"), (Constants, "(`vector` `word * /` `number`)"),
            (Constants, "(`rotation` * `vector`)"), (Clock, "`node`.bounds.`word min max`"),
            (State, "`individual`.`word position velocity heading`"), (Own, "self.`word position velocity heading`"),
        ],
    },
    TypeForms {
        ty: "bool",
        plain: &["true", "false"],
        awkward: &[],
        nested: &[
            (Constants, "(`number` `word < <= == != ~=` `number`)"), (Constants, "(`bool` `word and or` not `bool`)"),
            (Constants, "(`[vector]` `word == ~=` `[vector]`)"), (Constants, "(`pose` == `pose`)"),
            (Constants, "(`rotation` ~= `rotation` within `number`)"), (Clock, "(frame > 1)"), (State, "`individual`.alive"),
        ],
    },
    TypeForms {
        ty: "string",
        plain: &["\"hip\"", "\"knee\"", "\"ankle\""],
        awkward: &["\"\"", "\" \"", "\"\\n\\n\"", "\"é𝄞\u{301}\u{202e}\"", "\"]]F[[!\"", "\"\\{\""],
        nested: &[(Constants, "\"a {`top anything`}\""), (Constants, "(`string` + `string`)")],
    },
    TypeForms {
        ty: "colour",
        plain: &["tomato", "#39f8"],
        awkward: &["#0000", "rgb(`awkward number`, 0, 1)", "rgb(1, 1, 1, `awkward number`)"],
        nested: &[],
    },
    TypeForms {
        ty: "rotation",
        plain: &["euler(`number`, `number`, 0)"],
        awkward: &["euler()", "euler(y: pi)", "euler(y: pi / 2)", "euler(`awkward number`)", "quat(`awkward number`, 0, 0, 0)"],
        nested: &[(Constants, "(`rotation` * `rotation`)")],
    },
    TypeForms {
        ty: "1-D array",
        plain: &["array(`vector`)"],
        awkward: &["zeros(0)", "array(`[number]`)"],
        nested: &[(Constants, "(`1-D array` `word + - * /` `1-D array`)"), (Constants, "`2-D array`[`index`]")],
    },
    TypeForms {
        ty: "2-D array",
        plain: &["array([`vector`, `vector`, `vector`])", "diagonal(array(`vector`))"],
        awkward: &["zeros(0, 0)", "zeros(3, 0)", "zeros(3, 3)", "array(`[vector]`)", "array(`[[number]]`)"],
        nested: &[(Constants, "(`2-D array` `word + - * / ^` `number`)"), (Constants, "(-`2-D array`)")],
    },
    TypeForms {
        ty: "map from number to number",
        plain: &["map([1, 2, 0.5], [`number`, `number`, 3])"],
        awkward: &["map(`[number]`, `[number]`)", "removed(map([1, 2], [3, 4]), `number`)"],
        nested: &[],
    },
    TypeForms { ty: "range", plain: &["(-`number`..`number`)"], awkward: &["(0..0)", "(`number`..`number`)"], nested: &[] },
    TypeForms { ty: "path", plain: &["`word polyline bezier catmull_rom bspline`(`[vector]`)"], awkward: &[], nested: &[] },
    TypeForms { ty: "flat vector", plain: &["(`number`, `number`)"], awkward: &["(-`number`, `awkward number`)"], nested: &[] },
    TypeForms { ty: "flat [vector]", plain: &["[(0, 0), `flat vector`, (-1, `number`), `flat vector`]"], awkward: &[], nested: &[] },
    TypeForms { ty: "flat path", plain: &["`word polyline bezier catmull_rom`(`flat [vector]`)"], awkward: &[], nested: &[] },
    TypeForms { ty: "image", plain: &["load(\"tile.png\")"], awkward: &["load(\"../images/film/%04d.png\")"], nested: &[] },
    TypeForms {
        ty: "model",
        plain: &["load(\"walker.bvh\")", "load(\"strip.gltf\")", "load(\"stage.gltf\")"],
        awkward: &["load(\"tiles.obj\")"],
        nested: &[],
    },
    TypeForms { ty: "set of markers", plain: &["load(\"take.csv\")"], awkward: &["load(\"spreadsheet.csv\")", "load(\"take.c3d\")", "load(\"walk.trc\")"], nested: &[] },
    TypeForms { ty: "pinhole camera", plain: &["pinhole(`vector` + (0, 0, 9))"], awkward: &["pinhole(`awkward vector`)"], nested: &[] },
    TypeForms {
        ty: "pose",
        plain: &["leg", "leg", "pose(leg, knee: `number`, hip: `rotation`)", "load(\"strip.gltf\").rest"],
        awkward: &["`top skeleton`", "`top skeleton`", "moved(leg, `awkward vector`)", "`model`.rest"],
        nested: &[(Constants, "pose(`pose`, ankle: `rotation`)"), (Constants, "pose(`joint`, `rotation`)")],
    },
    TypeForms { ty: "joint", plain: &["`pose`.`word ankle ankle knee`"], awkward: &["`pose`.hip"], nested: &[] },
    TypeForms {
        ty: "clip",
        plain: &["recorded(striding, 1, 10)", "clip(load(\"walker.bvh\"))"],
        awkward: &[
            "clip(load(\"strip.gltf\"))", "recorded(`function number -> pose`, 0.5, 10)",
            "recorded(striding, `word 0 1e-9 0.02`)", "retime(recorded(striding, 1, 10), `awkward number`)",
        ],
        nested: &[],
    },
    TypeForms { ty: "motion graph", plain: &["motion_graph(recorded(striding, 3, 10))"], awkward: &["motion_graph(`clip`)"], nested: &[] },
    TypeForms { ty: "goal field", plain: &["goal_field(`vector`, (8, 8), cell: 1)"], awkward: &[], nested: &[] },
    TypeForms { ty: "node", plain: &["stand", "stand.top"], awkward: &["hollow", "stand.top[`index`]", "`top placed`"], nested: &[] },
    TypeForms { ty: "individual", plain: &["boss", "herd[0]"], awkward: &["ghost", "`population`[`index`]"], nested: &[] },
    TypeForms { ty: "population", plain: &["herd"], awkward: &["nobody", "heap", "[k for k in herd if k.id > `number`]"], nested: &[] },
    TypeForms {
        ty: "anything",
        plain: &[
            "`number`", "`vector`", "`[colour]`", "`rotation`", "`range`", "`pose`", "`joint`", "`path`", "`clip`", "`model`",
            "`(lean: number, lift: vector)`", "`[[string]]`",
        ],
        awkward: &["[]", "[[]]"],
        nested: &[],
    },
    TypeForms {
        ty: "key options",
        plain: &["`some curve: word linear step smooth spline natural, repeat: word hold loop bounce accumulate extend, along: number`"],
        awkward: &[],
        nested: &[],
    },
    TypeForms {
        ty: "easing",
        plain: &[
            "`word hold ease_in ease_out_elastic ease_in_out_back`", "steps(`const few`)", "`function number -> number`",
            "cubic_bezier(0.25, `const number`, 0.5, `const number`)",
        ],
        awkward: &["cubic_bezier(`const number`, 0, `const number`, 1)"],
        nested: &[],
    },
    TypeForms {
        ty: "shape",
        plain: &["shape(circle(`number`))", "shape(rect(`flat vector`))", "shape(text(\"a fine a\"))", "shape(formula(\"a^2 + a\"))"],
        awkward: &[
            "shape(`solid`)", "shape(text(`string`))", "shape(polygon(`flat [vector]`))", "shape(draw(`path`))", "load(\"harbour.svg\")",
            "shape(line(`vector`, `vector`, `awkward number`))", "shape(circle(`awkward number`))", "shape(translate(`vector`))",
            "scaled(shape(star()), `awkward flat vector`)", "moved(shape(ring()), `awkward flat vector`)",
        ],
        nested: &[
            (Constants, "(`shape` + `shape`)"), (Constants, "mix(`shape`, `shape`, `number`)"),
            (Constants, "`word union intersect subtract exclude`(`shape`, `shape`)"), (Constants, "paint(`shape`, `gradient`)"),
            (Constants, "`word bordered stroked`(`shape`, `number`)"), (Constants, "faded(`shape`, `number`)"),
        ],
    },
    TypeForms {
        ty: "gradient",
        plain: &["gradient(`[colour]`, `number`)", "radial_gradient(`[colour]`)"],
        awkward: &["gradient(`[colour]`, from: `flat vector`, to: `flat vector`)", "radial_gradient(`[colour]`, `flat vector`, `number`)"],
        nested: &[],
    },
    TypeForms { ty: "font", plain: &["sans", "monospace"], awkward: &["variant(sans, features: `string`)"], nested: &[] },
    TypeForms {
        ty: "solid",
        plain: &["cube(`number`)", "sphere(`number`, 6)", "cube(`vector`)", "cylinder(`number`, `number`, 5)"],
        awkward: &["plane(`number`)", "sprite(`number`)", "line(`vector`, `vector`, `number`)", "polygon(`[vector]`)", "text(`string`)"],
        nested: &[],
    },
    TypeForms {
        ty: "drawing",
        plain: &["`solid`", "translate(`vector`); `solid`", "scale(`vector`); `solid`", "color(`colour`); `solid`"],
        awkward: &[],
        nested: &[
            (Constants, "`drawing`; `drawing`"), (Constants, "push; `drawing`; pop"),
            (Constants, "if `bool` { `drawing` } else { `drawing` }"),
            (Constants, "for `new number` in 0..min(`number`, 3) { `drawing`; if `bool` { `word break continue` }; `drawing` }"),
            (Constants, "for `new vector` in `[vector]` { `drawing` }"),
            (Constants, "if true { `new vector` = `vector`; `it`.y `word = += *= /=` `number`; `drawing` }"),
            (Constants, "if true { `new [number]` = `[number]`; while count(`it`) < 6 { `it` += [`number`] }; `drawing` }"),
            (Constants, "if true { `new [vector]` = `[vector]`; `it`[`index`].y `word = += *= /=` `number`; `drawing` }"),
            (Constants, "`function vector -> drawing`(`vector`)"), (Constants, "(`name` => { `drawing` })(`vector`)"),
            (Clock, "node `name`(`node options`) { `drawing` }"),
            (Clock, "overlay { `drawing` }"),
            (Clock, "graph(`some x: range, y: range, size: vector, axes: bool, z: range, grid: bool, edges: bool, equal: bool, position: vector, upto: number, text_size: number, x_title: string, x_ticks: number, y_ticks: [number], x_log: bool, y_log: bool`) { `drawing` }"),
            (Clock, "graph(radius: `number`) { `drawing` }"), (Clock, "graph { `drawing` }"), (Clock, "outside { `drawing` }"),
            (Constants, "fill(`shape`, upto: `number`)"), (Constants, "draw(`shape`, `some upto: number, width: number, dash: number`)"),
            (Constants, "group(`some opacity: number, mask: shape`) { `drawing` }"),
            (Constants, "graph(x: `range`, y: `range`, `some x_log: bool, grid: bool, upto: number`) { curve(`function number -> number`); `drawing` }"),
            (Clock, "shot(`word 0 -1` * `const number`, `const number`) { `timed drawing` }"),
            (Clock, "delay(`function -> drawing`(), `number`)"),
            (Clock, "skin(`pose`, `some skinning: word linear dual_quaternion rigid, weights: function vector -> [number]`) { `solid`; `solid` }"),
            (Clock, "skin(`pose`, weights: `function vector -> (hip: number, knee: number)`) { `solid` }"),
        ],
    },
    TypeForms {
        ty: "node options",
        plain: &["`some position: vector, rotation: rotation, scale: number, pivot: vector, visible: bool`"],
        awkward: &["scale: `vector`"],
        nested: &[],
    },
    TypeForms { ty: "placed", plain: &["node `new node`(`timed node options`) { `timed solid` }"], awkward: &[], nested: &[] },
    TypeForms {
        ty: "joint options",
        plain: &[
            "offset: `vector`, `some rotation: rotation, scale: number, cone: number, twist: range`",
            "offset: `vector`, axis: `vector`, `some limits: range`",
        ],
        awkward: &["", "offset: `vector`, count: `few`"],
        nested: &[],
    },
    TypeForms {
        ty: "skeleton",
        plain: &[
            "skeleton `new pose` { joint hip(`const joint options`) { joint knee(`const joint options`) { joint ankle(`const joint options`) } } }",
            "skeleton `new pose` { joint pelvis { for k in 0..2 { joint hip(`const joint options`) {
               morph bulge(move: `const function vector -> vector`); `const solid`
               joint knee(`const joint options`) { joint ankle(`const joint options`) { `const solid` } } } } } }",
        ],
        awkward: &["skeleton `new pose` { joint hip; joint knee; joint ankle }"],
        nested: &[],
    },
    TypeForms {
        ty: "rule",
        plain: &["accelerate(`vector`)", "self.charge = `number`", "self.`word position velocity heading` = `vector`"],
        awkward: &["self.`word mass life` = `number`", "die()"],
        nested: &[
            (Own, "`rule`; `rule`"), (Own, "if `bool` { `rule` } else { `rule` }"),
            (Own, "for `name` in 0..min(`number`, 3) { `rule` }"),
            (Own, "for `new individual` in near(`population`, `number`, limit: `few`) { accelerate(`it`.position); `rule` }"),
            (Own, "spawn(`word herd nobody`, `some position: vector, velocity: vector, heading: vector, mass: number, life: number, charge: number`)"),
            (Own, "self.notes = `[vector]`"), (Own, "self.mood = `string`"),
            (Own, "self.notes[`index`] `word = +=` `vector`"), (Own, "self.notes = slice(self.notes, 0, -1) + [`vector`]"),
        ],
    },
    TypeForms {
        ty: "actor options",
        plain: &[
            "`some position: vector, velocity: vector, heading: vector, mass: number, life: number, max_speed: number, flat: const bool`",
            "count: `const few`, `some position: vector, velocity: vector, life: number, max_speed: number, flat: const bool`",
            "rate: 60 * `number`, `some count: const few, position: vector, life: number`",
        ],
        awkward: &[],
        nested: &[],
    },
    TypeForms {
        ty: "actor",
        plain: &["actor `name`(`timed actor options`) {
          state charge = `timed number`; state notes = `const [vector]`; state mood = \"calm\"
          rules { `own rule` }
          face(self.heading); `drawing`
        }"],
        awkward: &[],
        nested: &[],
    },
    TypeForms {
        ty: "scene",
        plain: &["scene(`some fps: const number, background: const colour, samples: word 1 2 4 16, shadows: const bool, seed: const number, substeps: word 1 2, gravity: const vector`)"],
        awkward: &["scene(`word frames duration substeps samples`: `const number`)", "scene(size: `const vector`)"],
        nested: &[],
    },
    TypeForms {
        ty: "item",
        plain: &[
            "if true { `drawing` }", "if true { `drawing` }", "`actor`", "camera(`vector`, `vector`)",
            "param `name` = `const number` in `const range`", "test \"`name`\" (frame: 1) { expect `bool` }",
        ],
        awkward: &[],
        nested: &[],
    },
];

/// For the built-ins that are statements, or that check their own arguments: an item that has one in it.
#[rustfmt::skip]
pub(super) const ITEMS_ABOUT: &[(&str, &str)] = &[
    ("scene", "`scene`; `item`"),
    ("use", "use \"library.anim\"; cube(twice(`number`))"),
    ("node", "`placed`"),
    ("actor", "`actor`"), ("state", "`actor`"), ("rules", "`actor`"),
    ("skeleton", "figure(`top skeleton`)"),
    ("joint", "figure(reach(`top skeleton`.ankle, `vector`, method: `word analytic ccd jacobian fabrik`))"),
    ("morph", "figure(morph(`top skeleton`, 0, `number`))"),
    ("keyframes", "print(`keys number`, `keys rotation`)"),
    ("keyframes", "print(`keys [vector]`, `keys colour`); figure(`keys pose`)"),
    ("skin", "skin(`pose`) { `solid` }"),
    ("shape", "fill(shape(`function -> drawing`()))"),
    ("group", "group(`some opacity: number, blend: word add hue multiply, mask: shape`) { `drawing` }"),
    ("keyframes", "fill(`keys shape`)"),
    ("at", "print(at(`stepped vector`, frame: min(`number`, 9)))"),
    ("graph", "graph { `drawing`; curve(`function number -> vector`); field(`function vector -> vector`) }"),
    ("graph", "graph { contour(`function vector -> number`, `[number]`); bars(`[number]`); lines(`[vector]`) }"),
    ("graph", "graph(z: `range`) { surface(`function number & number -> number`, cells: 4) }"),
    ("load", "figure(play(`model`))"),
    ("looks_like", "test \"t\" { expect looks_like(\"tile.png\", `number`) }"),
];
