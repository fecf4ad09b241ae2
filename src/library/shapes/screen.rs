//! `screen`: the edges of the picture.

use crate::library::prelude::*;

pub(super) struct Screen {
    pub bottom: f64,
    pub left: f64,
    pub right: f64,
    pub size: DVec3,
    pub top: f64,
}

record!(Screen { bottom: f64, left: f64, right: f64, size: DVec3, top: f64 });

pub(super) fn declare(library: &mut Library) {
    library.heading("Camera and light");
    let screen = library.helper(Native::new(screen));
    library
        .add(
            "screen",
            "The picture's edges in the units of an overlay or a flat scene, as the numbers `.left`, `.right`, `.top` and \
             `.bottom`, and its `.size`.",
            "scene(size: (400, 200))\nscreen.right == 2",
        )
        .value::<Screen>(move |context, span| Expr::native(screen, vec![context.setting(Setting::Size, span)], span));
    library
        .add(
            "background",
            "The colour that `scene` gives the background.",
            "scene(background: navy)\nbackground == navy",
        )
        .value::<Color>(|context, span| context.setting(Setting::Background, span));
}

/// It takes the size as written only to depend on it: the command line may have asked for another.
fn screen(context: &mut CallContext, _written: DVec3) -> Outcome<Screen> {
    let right = context.stage()?.aspect;
    Ok(Screen { bottom: -1.0, left: -right, right, size: DVec3::new(2.0 * right, 2.0, 0.0), top: 1.0 })
}
