//! Images as values, and as textures.

use std::path::Path;
use std::sync::{Arc, LazyLock};

use crate::base::diagnostic::Diagnostic;
use crate::base::pass::Pass;
use crate::base::source::Span;
use crate::compiler::check::Checker;
use crate::compiler::check::table::Table;
use crate::compiler::check::tree::{Expr, literal};
use crate::exec::data::Named;
use crate::exec::{Fault, Native};
use crate::geometry::extent::Extent;
use crate::io::formats::image_sequence::ImageSequence;
use crate::ir::Effects;
use crate::ir::value::{Object, ObjectKind};
use crate::scene::{Canvas, Material, Picture};

type Image = Arc<ImageSequence>;

impl Object for ImageSequence {
    fn describe(&self) -> String {
        let size = format!("{} by {}", self.first().width(), self.first().height());
        match self.frames() {
            1 => format!("image of {size}"),
            frames => format!("sequence of {frames} images of {size}"),
        }
    }
}

impl Named for ImageSequence {
    const KIND: ObjectKind = ObjectKind { name: "image", blends: false };
}

static TEXTURE: LazyLock<Native> = LazyLock::new(|| {
    let texture = Native::new(|canvas: &mut Canvas, image: Image, index: f64| {
        let picture = image.picture(index).map_err(|message| Fault::new(message).arg("image"));
        picture.map(|picture| set_texture(canvas, Some(picture)))
    });
    Native { params: vec!["image", "index"], wants_finite: true, ..texture.with(Effects::DRAWS) }
});

static EXTENT: LazyLock<Native> = LazyLock::new(|| {
    Native::new(|image: Image| match image.frames() {
        1 => Extent::up_to(f64::NEG_INFINITY),
        frames => Extent::up_to(frames as f64),
    })
});

pub(crate) fn load(checker: &mut Checker, path: &Path, span: Span) -> Result<Expr, Diagnostic> {
    let image = ImageSequence::open(path).map_err(Diagnostic::error)?;
    image.paths().filter(|file| *file != path).for_each(|file| checker.watch(file.into()));
    Ok(literal(Arc::new(image), span))
}

pub(crate) fn declare(table: &mut Table) {
    table.topic("Images");
    table
        .add(
            "texture(image, index = frame)",
            "Wraps an image from `load` around the shapes drawn next; a `color` tints it. Of a sequence, it takes the \
             picture at this `index`, counting from 0 and holding at both ends.",
            "texture(load(\"earth.jpg\"))\nsphere()",
        )
        .generic::<(Image, f64)>(|checker, mut args, span| {
            let (image, index) = (args.remove(0), args.remove(0));
            checker.with_shared(image, span, |checker, image| {
                let index = index.playing(Expr::native(&EXTENT, vec![image.clone()], span));
                checker.look(&TEXTURE, Pass::Draw, vec![image, index], span)
            })
        });
    table
        .add("texture()", "Goes back to drawing with no texture.", "texture(); cube()")
        .style(|canvas: &mut Canvas| set_texture(canvas, None));
    table
        .add(
            ".width(image)",
            "How many pixels wide an image is.",
            "define aspect(image) = image.width / image.height",
        )
        .pure(|image: Image| image.first().width() as f64);
    table
        .add(
            ".height(image)",
            "How many pixels high an image is.",
            "define aspect(image) = image.width / image.height",
        )
        .pure(|image: Image| image.first().height() as f64);
    table
        .add(
            ".frames(image)",
            "How many frames a sequence lasts. A single image has 1.",
            "define loop_texture(film) { texture(film, index: frame % film.frames) }",
        )
        .pure(|image: Image| image.frames() as f64);
}

fn set_texture(canvas: &mut Canvas, texture: Option<Arc<Picture>>) {
    canvas.set_material(Material { texture, ..canvas.material().clone() });
}
