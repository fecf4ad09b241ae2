//! What a scene draws, as things that can say how far they reach in a direction.

use glam::{BVec3, DAffine3, DMat3, DVec3, Vec3};

use crate::geometry::Bounds;
use crate::scene::{Art, DrawList, Instance, Paint, Scene, Stroke, Volume, bounds_of};
use crate::vector::stretch_of;

/// With more vertices than this, shapes are framed by their boxes, which is quicker and a little looser.
const MOST_VERTICES: usize = 50_000;

pub(super) struct Thing<'a> {
    /// In world space, and finite.
    pub bounds: Bounds,
    form: Hull<'a>,
    /// Whether it is a slab, a flat figure or a line, of which a ground may be made.
    is_plain: bool,
}

enum Hull<'a> {
    /// It fills its bounds.
    Upright,
    Turned(Bounds, &'a DAffine3),
    Vertices(&'a [Vec3], &'a DAffine3),
    /// With their radius.
    Discs(&'a [DVec3], f64),
}

/// In an order that depends only on the order of drawing.
pub(super) fn things(scene: &Scene) -> impl Iterator<Item = Thing<'_>> {
    let DrawList { instances, strokes, sprites, arts, groupings: _, volumes } = &scene.world;
    let sizes = instances.iter().map(|instance| scene.mesh(instance).positions.len());
    let is_light = sizes.sum::<usize>() <= MOST_VERTICES;
    let mark = |center, radius| Thing { bounds: disc(center, radius), form: Hull::Upright, is_plain: false };
    let shows = |paint: &Paint| paint.color[3] > 0.0;
    let drawn = instances.iter().filter(move |it| it.transform.matrix3 != DMat3::ZERO && shows(&it.paint));
    (drawn.map(move |instance| solid(scene, instance, is_light)))
        .chain(strokes.iter().map(stroke))
        .chain(sprites.iter().map(move |it| mark(it.position.as_dvec3(), f64::from(it.size) / 2.0)))
        .chain(arts.iter().map(art))
        .chain(volumes.iter().filter(move |it| shows(&it.paint)).map(volume))
        .chain(scene.labels.iter().map(move |label| mark(label.point, 0.0)))
        .filter(|thing| thing.size().is_finite())
}

/// The height of each thing's lowest point.
pub(crate) fn bottoms(scene: &Scene) -> Vec<f64> {
    things(scene).map(|thing| thing.bounds.min.y).collect()
}

/// The height of each thing's highest point.
pub(crate) fn tops(scene: &Scene) -> Vec<f64> {
    things(scene).map(|thing| thing.bounds.max.y).collect()
}

fn solid<'a>(scene: &'a Scene, instance: &'a Instance, is_light: bool) -> Thing<'a> {
    let (mesh, transform) = (scene.mesh(instance), &instance.transform);
    let is_thin = (mesh.bounds.max - mesh.bounds.min).min_element() == 0.0;
    let form = if is_light {
        Hull::Vertices(&mesh.positions, transform)
    } else {
        Hull::Turned(mesh.bounds, transform)
    };
    Thing { bounds: around(mesh.bounds, transform), form, is_plain: is_thin || mesh.triangles.len() <= 12 }
}

fn stroke(stroke: &Stroke) -> Thing<'_> {
    let radius = stroke.width.unwrap_or(0.0).abs() / 2.0;
    let discs = stroke.points.iter().filter(|point| point.is_finite()).map(|point| disc(*point, radius));
    let is_plain = stroke.points.len() == 2 && stroke.width.is_none();
    let bounds = discs.fold(Bounds::EMPTY, Bounds::union);
    Thing { bounds, form: Hull::Discs(&stroke.points, radius), is_plain }
}

fn art(art: &Art) -> Thing<'_> {
    let widths =
        art.shape.pieces().filter_map(|it| Some(it.line.as_ref()?.style.width * stretch_of(it.transform)));
    let (own, margin) = (bounds_of(&art.shape), DVec3::new(0.5, 0.5, 0.0) * widths.fold(0.0, f64::max));
    let own = Bounds { min: own.min - margin, max: own.max + margin };
    let form = Hull::Turned(own, &art.transform);
    Thing { bounds: around(own, &art.transform), form, is_plain: false }
}

/// Its whole box, so that the view holds still while smoke spreads.
fn volume(volume: &Volume) -> Thing<'_> {
    let own = Bounds { min: -volume.size.abs() / 2.0, max: volume.size.abs() / 2.0 };
    let form = Hull::Turned(own, &volume.transform);
    Thing { bounds: around(own, &volume.transform), form, is_plain: false }
}

/// Marks face the camera, so they have no thickness that would keep a drawing from being flat.
fn disc(center: DVec3, radius: f64) -> Bounds {
    let half = DVec3::new(radius.abs(), radius.abs(), 0.0);
    Bounds { min: center - half, max: center + half }
}

fn around(own: Bounds, transform: &DAffine3) -> Bounds {
    let center = transform.transform_point3(own.min.midpoint(own.max));
    let half = transform.matrix3.abs() * ((own.max - own.min) / 2.0);
    Bounds { min: center - half, max: center + half }
}

/// The greatest product of `direction` with a point of the box.
pub(super) fn reach_of(bounds: Bounds, direction: DVec3) -> f64 {
    DVec3::select(direction.cmpgt(DVec3::ZERO), bounds.max, bounds.min).dot(direction)
}

impl Thing<'_> {
    pub fn size(&self) -> DVec3 {
        self.bounds.max - self.bounds.min
    }

    pub fn width(&self) -> f64 {
        self.size().x.max(self.size().z)
    }

    /// Whether it could be a floor, or a part of one.
    pub fn is_level(&self) -> bool {
        self.is_plain && self.size().y < 0.1 * self.width()
    }

    /// Raises each of `reaches` to the thing's reach in its direction. Returns how many points that took.
    pub fn stretch(&self, directions: &[DVec3], reaches: &mut [f64]) -> usize {
        let mut points = 0;
        for (&direction, reach) in directions.iter().zip(reaches) {
            let loose = reach_of(self.bounds, direction);
            if loose <= *reach {
                continue;
            }
            let seen_from =
                |it: &DAffine3| (it.matrix3.transpose() * direction, it.translation.dot(direction));
            *reach = reach.max(match self.form {
                Hull::Upright => loose,
                Hull::Turned(own, transform) => {
                    let (direction, origin) = seen_from(transform);
                    origin + reach_of(own, direction)
                }
                Hull::Vertices(vertices, transform) => {
                    let (direction, origin) = seen_from(transform);
                    points += vertices.len();
                    origin + furthest(vertices.iter().map(|vertex| vertex.as_dvec3()), direction)
                }
                Hull::Discs(centers, radius) => {
                    points += centers.len();
                    let centers = centers.iter().copied().filter(|center| center.is_finite());
                    furthest(centers, direction) + reach_of(disc(DVec3::ZERO, radius), direction)
                }
            });
        }
        points
    }

    /// Visits the small boxes that it is made of, for when only some of it is wanted.
    pub fn each_piece(&self, mut visit: impl FnMut(Bounds)) {
        let mut visit_disc = |center: DVec3, radius: f64| {
            if center.is_finite() {
                visit(disc(center, radius));
            }
        };
        match self.form {
            Hull::Upright => visit(self.bounds),
            Hull::Turned(own, transform) => (0..8).for_each(|n| {
                let corner = DVec3::select(BVec3::new(n & 1 != 0, n & 2 != 0, n & 4 != 0), own.max, own.min);
                visit_disc(transform.transform_point3(corner), 0.0);
            }),
            Hull::Vertices(vertices, transform) => {
                vertices.iter().for_each(|it| visit_disc(transform.transform_point3(it.as_dvec3()), 0.0));
            }
            Hull::Discs(centers, radius) => centers.iter().for_each(|center| visit_disc(*center, radius)),
        }
    }
}

fn furthest(points: impl Iterator<Item = DVec3>, direction: DVec3) -> f64 {
    points
        .map(|point| point.dot(direction))
        .fold(f64::NEG_INFINITY, |most, it| if it > most { it } else { most })
}

/// Says which of a scene's things make its ground: the widest level one, and the lines and like slabs that lie as high
/// as it does, unless it is only one of many tiles.
pub(super) fn ground_of(scene: &Scene) -> impl Fn(&Thing) -> bool + use<> {
    let widest = things(scene).filter(Thing::is_level).max_by(|a, b| a.width().total_cmp(&b.width()));
    let (Bounds { min, max }, width) =
        widest.map_or((Bounds::EMPTY, 0.0), |thing| (thing.bounds, thing.width()));
    move |thing| {
        let (near, middle) =
            (thing.bounds.grown(0.1 * thing.width()), thing.bounds.min.midpoint(thing.bounds.max));
        let is_on_it = middle.clamp(min.min(max), max.max(min)).with_y(middle.y) == middle;
        let belongs = matches!(thing.form, Hull::Discs(..)) || is_on_it && thing.width() > 0.5 * width;
        thing.is_level() && belongs && near.min.y <= max.y && near.max.y >= min.y
    }
}
