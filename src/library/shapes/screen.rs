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

/// The command line may have asked for another size than the script.
fn screen(context: &mut CallContext, written: DVec3) -> Screen {
    let right =
        context.picture_size().map_or(written.x / written.y, |(width, height)| width as f64 / height as f64);
    Screen { bottom: -1.0, left: -right, right, size: DVec3::new(2.0 * right, 2.0, 0.0), top: 1.0 }
}
