//! A mesh as a flat shape: the outline that it shows along z, in its colour, its texture or its vertices' colours.

use std::sync::Arc;

use glam::{DAffine3, DMat3, DVec2, DVec3, Vec2, Vec4};
use kurbo::{Affine, BezPath, Point};

use crate::geometry::Mesh;
use crate::geometry::color::Color;
use crate::scene::art::head_on;
use crate::scene::{Instance, Map, Material, Paint, Picture, Slot, Wrap};
use crate::vector::{Beyond, Brush, Image, Ink, Piece, Shape, polyline};

/// Along the longer side of the picture in which colours that vary over a mesh are laid out.
const BAKED_SIDE: f64 = 768.0;

pub(super) fn silhouette(mesh: &Mesh, instance: &Instance, material: &Material) -> Shape {
    let (placing, paint) = (instance.transform, instance.paint);
    if material.wire {
        let edges = mesh.rim.as_ref().map_or_else(|| wires(mesh, &placing), |rim| head_on(&placing) * &**rim);
        return Piece::stroked(edges, paint.brush(), kurbo::Stroke::new(0.0)).into();
    }
    let map = material.map(Slot::Color).filter(|_| !mesh.uvs.is_empty());
    let image = |image| Brush { ink: Ink::Image(image), opacity: paint.color[3].into() };
    if let Some(rim) = &mesh.rim {
        let brush = map.map_or_else(|| paint.brush(), |map| image(laid_flat(mesh, map, paint)));
        return Piece { transform: head_on(&placing), ..Piece::filled(rim.clone(), brush) }.into();
    }
    let points = seen_points(mesh, &placing);
    let faces = seen_faces(mesh, &points, &placing);
    let is_plain = map.is_none() && mesh.colors.is_empty();
    let brush = if is_plain { paint.brush() } else { image(baked(mesh, &points, &faces, map, paint)) };
    Piece::filled(border(&points, &faces), brush).into()
}

fn seen_points(mesh: &Mesh, placing: &DAffine3) -> Vec<DVec3> {
    mesh.positions.iter().map(|it| placing.transform_point3(it.as_dvec3()) + 0.0).collect()
}

fn wires(mesh: &Mesh, placing: &DAffine3) -> BezPath {
    let points = seen_points(mesh, placing);
    let sides = mesh.triangles.iter().flat_map(|&[a, b, c]| [(a, b), (b, c), (c, a)]);
    let mut edges: Vec<[u32; 2]> = sides.map(|(a, b)| [a.min(b), a.max(b)]).collect();
    edges.sort_unstable();
    edges.dedup();
    let ends = |edge: [u32; 2]| edge.map(|end| Point::new(points[end as usize].x, points[end as usize].y));
    edges.into_iter().flat_map(|edge| polyline(ends(edge), false)).collect()
}

/// Anticlockwise as they are seen, and without the backs of a closed mesh.
fn seen_faces(mesh: &Mesh, points: &[DVec3], placing: &DAffine3) -> Vec<[usize; 3]> {
    let is_mirrored = placing.matrix3.determinant() < 0.0;
    let seen = |triangle: &[u32; 3]| {
        let [a, b, c] = triangle.map(|it| it as usize);
        let area = (points[b] - points[a]).cross(points[c] - points[a]).z;
        let is_hidden = mesh.closed && (area < 0.0) != is_mirrored;
        (area.abs() > 0.0 && !is_hidden).then_some(if area > 0.0 { [a, b, c] } else { [a, c, b] })
    };
    mesh.triangles.iter().filter_map(seen).collect()
}

/// The edges that no other face has the other way round, joined into loops.
fn border(points: &[DVec3], faces: &[[usize; 3]]) -> BezPath {
    type Place = [u64; 2];
    let place = |at: usize| -> Place { [points[at].x.to_bits(), points[at].y.to_bits()] };
    let mut all: Vec<[Place; 2]> =
        faces.iter().flat_map(|&[a, b, c]| [[a, b], [b, c], [c, a]]).map(|edge| edge.map(place)).collect();
    all.sort_unstable_by_key(|&[from, to]| (from.min(to), from.max(to)));
    let mut edges: Vec<[Place; 2]> = Vec::new();
    for edge in all {
        if edges.last() == Some(&[edge[1], edge[0]]) { _ = edges.pop() } else { edges.push(edge) }
    }
    edges.sort_unstable();
    let (mut path, mut is_used) = (BezPath::new(), vec![false; edges.len()]);
    for first in 0..edges.len() {
        let (mut corners, mut next) = (Vec::new(), Some(first).filter(|_| !is_used[first]));
        while let Some(at) = next {
            let [[x, y], to] = edges[at];
            corners.push(Point::new(f64::from_bits(x), f64::from_bits(y)));
            is_used[at] = true;
            let leaving = edges.partition_point(|edge| edge[0] < to)..edges.len();
            next = leaving.take_while(|other| edges[*other][0] == to).find(|other| !is_used[*other]);
        }
        path.extend(polyline(corners, true));
    }
    path
}

/// The texture of a mesh that has a rim, whose uvs run along x and down y.
fn laid_flat(mesh: &Mesh, map: &Map, paint: Paint) -> Image {
    let (point, uv) = (mesh.positions[0].as_dvec3(), mesh.uvs[0].as_dvec2());
    let (low, high) =
        mesh.uvs.iter().fold((Vec2::MAX, Vec2::MIN), |(low, high), uv| (low.min(*uv), high.max(*uv)));
    let (size, picture) = (mesh.bounds.size().truncate() / (high - low).as_dvec2(), &map.picture);
    let from_uvs = Affine::new([size.x, 0.0, 0.0, -size.y, point.x - uv.x * size.x, point.y + uv.y * size.y]);
    let to_map = Affine::new(map.transform.to_cols_array().map(f64::from));
    let from_pixels = Affine::scale_non_uniform(1.0 / picture.width as f64, 1.0 / picture.height as f64);
    let beyond = match map.wraps[0] {
        Wrap::AsNeeded if to_map == Affine::IDENTITY => Beyond::Hold,
        Wrap::Clamp => Beyond::Hold,
        Wrap::Mirror => Beyond::Mirror,
        Wrap::AsNeeded | Wrap::Repeat => Beyond::Repeat,
    };
    let transform = from_uvs * to_map.inverse() * from_pixels;
    Image { picture: tinted(picture, paint), transform, beyond, is_smooth: !map.is_blocky }
}

/// Multiplied in linear light, as in a scene with depth.
pub(super) fn tinted(picture: &Arc<Picture>, paint: Paint) -> Arc<Picture> {
    let Some(tint) = paint.own_color().filter(|it| it[..3] != [1.0; 3]) else { return picture.clone() };
    let tint = Vec4::from(tint).with_w(1.0);
    let levels: [[u8; 4]; 256] = std::array::from_fn(|level| bytes(light([level as u8; 4]) * tint));
    let pixels =
        picture.pixels.iter().map(|pixel| std::array::from_fn(|at| levels[usize::from(pixel[at])][at]));
    Arc::new(Picture { pixels: pixels.collect(), width: picture.width, height: picture.height })
}

fn light(pixel: [u8; 4]) -> Vec4 {
    Color::from_slice(&pixel.map(|level| f64::from(level) / 255.0)).to_linear().into()
}

fn bytes(light: Vec4) -> [u8; 4] {
    Color::from_linear(light.into()).to_array().map(|part| (part * 255.0 + 0.5) as u8)
}

/// The nearest face's colour at each place. Faces reach a little past their edges, so that the border has colours to blend.
fn baked(mesh: &Mesh, points: &[DVec3], faces: &[[usize; 3]], map: Option<&Map>, paint: Paint) -> Image {
    let bounds = crate::geometry::Bounds::of(faces.as_flattened().iter().map(|at| points[*at]));
    let (origin, step) = (bounds.min.truncate(), bounds.size().truncate().max_element() / BAKED_SIDE);
    let size =
        (bounds.size().truncate() / step).ceil().max(DVec2::ONE).min(DVec2::splat(BAKED_SIDE)).as_usizevec2();
    let tint = paint.own_color().map_or(Vec4::ONE, |color| Vec4::from(color).with_w(1.0));
    // For each pixel: whether a face truly covers it, its height, the face and the shares of its corners.
    let mut nearest = vec![((false, f64::NEG_INFINITY), 0, DVec3::ZERO); size.x * size.y];
    for (index, face) in faces.iter().enumerate() {
        let [a, b, c] = face.map(|at| ((points[at].truncate() - origin) / step).extend(1.0));
        let to_shares = DMat3::from_cols(a, b, c).inverse();
        let margins = DVec3::from([0, 1, 2].map(|corner| -1.5 * to_shares.row(corner).truncate().length()));
        let low = (a.min(b).min(c).truncate() - 1.5).max(DVec2::ZERO).as_usizevec2();
        let high = (a.max(b).max(c).truncate() + 2.5).as_usizevec2().min(size);
        for (y, x) in (low.y..high.y).flat_map(|y| (low.x..high.x).map(move |x| (y, x))) {
            let shares = to_shares * DVec3::new(x as f64 + 0.5, y as f64 + 0.5, 1.0);
            let rank = (shares.min_element() >= 0.0, shares.dot(DVec3::from(face.map(|at| points[at].z))));
            if shares.cmpge(margins).all() && rank >= nearest[y * size.x + x].0 {
                let shares = shares.max(DVec3::ZERO);
                nearest[y * size.x + x] = (rank, index, shares / shares.element_sum());
            }
        }
    }
    let pixel = |&(_, face, shares): &(_, usize, DVec3)| {
        let corners =
            faces.get(face).filter(|_| shares != DVec3::ZERO)?.iter().zip(shares.as_vec3().to_array());
        let color: Vec4 =
            corners.clone().map(|(at, share)| mesh.colors.get(*at).unwrap_or(&Vec4::ONE) * share).sum();
        let texel =
            map.map_or(Vec4::ONE, |map| texel(map, corners.map(|(at, share)| mesh.uvs[*at] * share).sum()));
        Some(bytes(color * texel * tint))
    };
    let pixels = nearest.iter().map(|it| pixel(it).unwrap_or_default()).collect();
    let transform = Affine::new([step, 0.0, 0.0, step, origin.x, origin.y]);
    let picture = Arc::new(Picture { width: size.x, height: size.y, pixels });
    Image { picture, transform, beyond: Beyond::Hold, is_smooth: true }
}

fn texel(map: &Map, uv: Vec2) -> Vec4 {
    let (uv, Picture { width, height, pixels }) = (map.transform.transform_point2(uv), &*map.picture);
    let along = |share: f32, count: usize| {
        let share = if (0.0..=1.0).contains(&share) { share } else { share - share.floor() };
        ((share * count as f32) as usize).min(count - 1)
    };
    light(pixels[along(uv.y, *height) * width + along(uv.x, *width)])
}
