//! Images as values, and as textures.

use glam::Affine2;

use crate::io::formats::image_sequence::ImageSequence;
use crate::library::prelude::*;
use crate::scene::{Map, Material, Picture, Slot, Wrap};

pub(in crate::library) type Image = Arc<ImageSequence>;

impl Object for ImageSequence {
    fn describe(&self) -> String {
        let size = format!("{} by {}", self.first().width(), self.first().height());
        match self.frames() {
            1 => format!("image of {size}"),
            frames => format!("sequence of {frames} images of {size}"),
        }
    }

    fn kept_bytes(&self) -> usize {
        // A file's pictures are held whether or not a state holds them.
        if self.paths().next().is_some() { 0 } else { size_of_val(self.first().pixels()) }
    }
}

named!(ImageSequence: "image");

/// The parameters of `texture`, with a `T` for its tiles.
type Params<T> = (Option<Image>, f64, bool, Option<Image>, T, f64);

pub(super) fn declare(library: &mut Library) {
    let cover = Native::new(cover).params(&["image", "index", "smooth", "normals", "tiles", "relief"]);
    let cover = library.helper(cover.marked(Traits::WANTS_FINITE).with(Effects::DRAWS));
    let extent = library.helper(Native::new(extent));
    library.heading("Images");
    let call = move |context: &mut CheckContext, mut args: Vec<Expr>, span| {
        if args[4].ty != DVec3::ty() {
            args[4] =
                context.binary(ast::BinaryOp::Multiply, args[4].clone(), literal(DVec3::ONE, span), span);
        }
        // The film plays for as long as the image does, or else the normals.
        let played = if args[0].ty == Type::Nothing { 3 } else { 0 };
        if args[played].ty == Type::Nothing {
            return context.look(cover, Pass::Draw, args, span);
        }
        context.with_shared(args[played].clone(), span, |context, image| {
            args[1] = args[1].clone().playing(Expr::native(extent, vec![image.clone()], span));
            args[played] = image;
            context.look(cover, Pass::Draw, args, span)
        })
    };
    library
        .add(
            "texture(image, index = frame, smooth = true, normals, tiles = 1, relief = 1)",
            "Wraps an image around the shapes drawn next; a `color` tints it. `normals` is a normal map, whose \
             slopes `relief` multiplies. Either image may be left out, and with neither, shapes go back to having \
             no texture. They repeat `tiles` times each way. Of a sequence, it takes the picture at this `index`, \
             counting from 0 and holding at both ends. Unless it is `smooth`, enlarged pixels show as squares.",
            "texture(load(\"earth.jpg\"))\nsphere()",
        )
        .generic::<Params<f64>>(call);
    library
        .add(
            "texture(image, index = frame, smooth = true, normals, tiles, relief = 1)",
            "The same, with `tiles` across and down.",
            "texture(load(\"earth.jpg\"), tiles: (4, 2))\nplane((4, 2))",
        )
        .generic::<Params<DVec3>>(call);
    library
        .add(
            ".width(image)",
            "How many pixels wide an image is.",
            "define aspect(image) = image.width / image.height",
        )
        .pure(|image: Image| image.first().width() as f64);
    library
        .add(
            ".height(image)",
            "How many pixels high an image is.",
            "define aspect(image) = image.width / image.height",
        )
        .pure(|image: Image| image.first().height() as f64);
    library
        .add(
            ".frames(image)",
            "How many frames a sequence lasts. A single image has 1.",
            "define loop_texture(film) { texture(film, index: frame % film.frames) }",
        )
        .pure(|image: Image| image.frames() as f64);
}

fn cover(
    canvas: &mut Canvas,
    image: Option<Image>,
    index: f64,
    smooth: bool,
    normals: Option<Image>,
    tiles: DVec3,
    relief: f64,
) -> Outcome<()> {
    let tiles = tiles.truncate().as_vec2();
    require(tiles.x != 0.0 && tiles.y != 0.0, "tiles", "not be 0 either way")?;
    let wraps = [tiles.x, tiles.y].map(|count| if count == 1.0 { Wrap::AsNeeded } else { Wrap::Repeat });
    let (transform, strength, mut maps) = (Affine2::from_scale(tiles), relief as f32, Vec::new());
    for (slot, image, name) in [(Slot::Color, image, "image"), (Slot::Normals, normals, "normals")] {
        if let Some(image) = image {
            let picture = image.picture(index).map_err(|message| Fault::new(message).arg(name))?;
            maps.push(Map { wraps, is_blocky: !smooth, transform, strength, ..Map::new(slot, picture) });
        }
    }
    canvas.set_material(Material { maps, ..*canvas.material() });
    Ok(())
}

pub(in crate::library) fn picture(image: &Image, index: f64) -> Outcome<Arc<Picture>> {
    image.picture(index).map_err(|message| Fault::new(message).arg("image"))
}

/// Changes the pen's image, and leaves its normal map.
pub(super) fn texture(canvas: &mut Canvas, image: Image, index: f64) -> Outcome<()> {
    let map = Map::new(Slot::Color, picture(&image, index)?);
    canvas.set_material(canvas.material().clone().with(map));
    Ok(())
}

pub(super) fn extent(image: Image) -> Extent {
    Extent::up_to(if image.frames() == 1 { f64::NEG_INFINITY } else { image.frames() as f64 })
}
