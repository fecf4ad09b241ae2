//! The lettering round axes: measuring it, and placing it so that none collides.

use kurbo::{Affine, Point, Rect};

use super::plotting::Plotting;
use crate::library::prelude::*;
use crate::library::writing::{lettering, mathematical};
use crate::scene::Material;
use crate::scene::graph::Z_UP;
use crate::typeset::text::{MOST_CHARACTERS, TextStyle};
use crate::vector::Shape;

/// In ems: the height of digits, and the least room between two labels along a line and across it.
pub(super) const CAPITALS: f64 = 0.73;
pub(super) const APART: DVec2 = DVec2::new(0.4, 0.2);
/// The size of a title that is a string, in ems of the numbers.
const TITLE: f64 = 1.2;
/// The font of formulas looks as large as that of text at this many times its size.
const SERIF: f64 = 1.2;

#[derive(Clone)]
pub(super) struct Lettering {
    shape: Arc<Shape>,
    /// From its shape to the box.
    transform: Affine,
    /// In its shape's space.
    bounds: Rect,
}

impl Lettering {
    /// Centred on the origin, with an em of `size`.
    pub fn of(context: &mut CallContext, string: &str, size: f64) -> Outcome<Lettering> {
        if string.chars().nth(MOST_CHARACTERS).is_some() {
            return Err(Fault::new(format!(
                "a name or a title cannot have more than {MOST_CHARACTERS} characters"
            )));
        }
        if let Some(setting) = mathematical(context, string)? {
            let capitals = Rect::from_center_size(Point::ZERO, (setting.width, CAPITALS));
            let bounds = setting.shape.bounds().map_or(capitals, |ink| ink.union(capitals));
            return Ok(Lettering {
                shape: setting.shape.clone(),
                transform: Affine::scale(SERIF * size),
                bounds,
            });
        }
        let style = TextStyle::default();
        // By their capitals, so that labels line up whatever their letters.
        let height = CAPITALS + style.line_height * string.matches('\n').count() as f64;
        let setting = lettering(context, string, style)?;
        let bounds = Rect::from_center_size(Point::ZERO, (setting.width, height));
        Ok(Lettering { shape: setting.shape.clone(), transform: Affine::scale(size), bounds })
    }

    /// From a string, or from a shape, which keeps its own size.
    pub fn title(context: &mut CallContext, title: &Typed, em: f64) -> Outcome<Lettering> {
        if title.ty == Type::Text {
            return Lettering::of(context, title.value.refs[0].text(), TITLE * em);
        }
        let shape = Arc::<Shape>::take(&mut title.value.view());
        context.spend(shape.size())?;
        Ok(Lettering { bounds: shape.bounds().unwrap_or_default(), shape, transform: Affine::IDENTITY })
    }

    pub fn rect(&self) -> Rect {
        self.transform.transform_rect_bbox(self.bounds)
    }

    pub fn size(&self) -> DVec2 {
        DVec2::new(self.rect().width(), self.rect().height())
    }

    /// Anticlockwise, to run along this unit vector.
    pub fn turned(self, way: DVec2) -> Lettering {
        Lettering { transform: Affine::new([way.x, way.y, -way.y, way.x, 0.0, 0.0]) * self.transform, ..self }
    }

    /// Moved to lie just beyond a point. Each part of `side` is from -1 to 1, and at 0 it is centred that way.
    pub fn beside(self, point: DVec2, side: DVec2) -> Lettering {
        let (center, Point { x, y }) = (point + side * self.size() / 2.0, self.rect().center());
        Lettering { transform: self.transform.then_translate((center.x - x, center.y - y).into()), ..self }
    }

    pub fn draw(&self, plotting: &Plotting, canvas: &mut Canvas, color: [f32; 4], opacity: f64) {
        let [a, b, c, d, x, y] = self.transform.as_coeffs();
        let own =
            DAffine3::from_cols_array(&[a, b, 0.0, c, d, 0.0, 0.0, 0.0, (a * a + b * b).sqrt(), x, y, 0.0]);
        plotting.in_box(canvas, color, opacity, &mut |canvas| {
            canvas.art_at(self.shape.clone(), canvas.pen.transform * own, true);
            canvas.note_graph_lettering(self.rect());
        });
    }

    /// With its origin at a point of the box, and facing the camera.
    pub fn pin(&self, plotting: &Plotting, canvas: &mut Canvas, point: DVec3, color: [f32; 4], opacity: f64) {
        let shape = Arc::new(Shape::clone(&self.shape).transformed(self.transform));
        plotting.in_box(canvas, color, opacity, &mut |canvas| {
            let upright = DAffine3::from_mat3_translation(Z_UP.transpose(), point);
            canvas.set_material(Material { faces_camera: true, ..Material::default() });
            canvas.art_at(shape.clone(), canvas.pen.transform * upright, false);
        });
    }
}

/// The room that has been taken.
pub(super) struct Taken {
    pub rects: Vec<Rect>,
    pub em: f64,
}

impl Taken {
    /// Takes the room for some lettering, if it is free.
    pub fn claim(&mut self, lettering: &Lettering) -> bool {
        let roomy = lettering.rect().inflate(APART.x * self.em * 0.99, APART.y * self.em * 0.99);
        let is_free = !self.rects.iter().any(|rect| rect.overlaps(roomy));
        self.rects.extend(is_free.then(|| lettering.rect()));
        is_free
    }

    /// A straight line along an axis, with gaps where it would strike through what is taken.
    pub fn round_them(&self, [from, to]: [DVec2; 2], axis: usize) -> Vec<Vec<DVec3>> {
        let sides = self.rects.iter().map(|rect| rect.inflate(0.15 * self.em, 0.2 * self.em));
        let sides = sides.map(|rect| [[rect.x0, rect.x1], [rect.y0, rect.y1]]);
        let struck = sides.filter(|sides| (sides[1 - axis][0]..sides[1 - axis][1]).contains(&from[1 - axis]));
        let mut gaps: Vec<[f64; 2]> = struck.map(|sides| sides[axis]).chain([[to[axis]; 2]]).collect();
        gaps.sort_by(|a, b| a[0].total_cmp(&b[0]));
        let at = |place: f64| (if axis == 0 { from.with_x(place) } else { from.with_y(place) }).extend(0.0);
        let (mut start, mut runs) = (from[axis], Vec::new());
        for [low, high] in gaps {
            if low.min(to[axis]) > start {
                runs.push(vec![at(start), at(low.min(to[axis]))]);
            }
            start = start.max(high);
        }
        runs
    }
}
