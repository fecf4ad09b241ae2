//! Makes the renderer's maps from the images of OBJ and FBX, which have one for each number and may have heights
//! in place of normals.

use std::collections::BTreeMap;
use std::sync::Arc;

use glam::{Affine2, Vec2, Vec3};

use crate::scene::{Map, Picture, Slot, Wrap};

/// How far the white of a bump map stands above its black, as a share of the image's width.
const RELIEF: f32 = 0.01;
/// A layer that repeats more often than its partner is not given more pixels than this across.
const MOST_ACROSS: f32 = 4096.0;

/// Which number is taken from each pixel.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Channel {
    /// Red, green, blue or alpha.
    One(usize),
    Brightness,
    /// Alpha if the image has any, and otherwise its brightness.
    Cover,
}

/// An image, and how a material lays it on.
#[derive(Clone)]
pub(super) struct Layer {
    /// Its slot is of no account.
    pub map: Map,
    pub channel: Channel,
    /// What each level stands for.
    pub levels: [u8; 256],
}

impl Layer {
    /// `transform` is for texture coordinates whose v runs up, as these formats have them.
    pub fn new(picture: Arc<Picture>, transform: Affine2, is_clamped: [bool; 2]) -> Layer {
        let flip = Affine2::from_cols(Vec2::X, Vec2::NEG_Y, Vec2::Y);
        let transform = if transform.is_finite() { transform } else { Affine2::IDENTITY };
        let loose = if transform == Affine2::IDENTITY { Wrap::AsNeeded } else { Wrap::Repeat };
        let wraps = is_clamped.map(|is_clamped| if is_clamped { Wrap::Clamp } else { loose });
        Layer::of(Map { wraps, transform: flip * transform * flip, ..Map::new(Slot::Color, picture) })
    }

    pub fn of(map: Map) -> Layer {
        Layer { map, channel: Channel::Brightness, levels: unchanged() }
    }

    /// With each value from 0 to 1 put through `change`.
    pub fn adjusted(self, change: impl Fn(f32) -> f32) -> Layer {
        Layer { levels: self.levels.map(|level| self::level(change(f32::from(level) / 255.0))), ..self }
    }

    fn key(&self) -> Key {
        let Map { picture, transform, wraps, .. } = &self.map;
        (
            Arc::as_ptr(picture).addr(),
            transform.to_cols_array().map(f32::to_bits),
            *wraps,
            self.channel,
            self.levels,
        )
    }

    fn numbers(&self) -> Vec<u8> {
        let picture = &self.map.picture;
        let channel = match self.channel {
            Channel::Cover if picture.has_alpha() => Channel::One(3),
            channel => channel,
        };
        let number = |pixel: &[u8; 4]| match channel {
            Channel::One(part) => usize::from(pixel[part]),
            _ => (54 * usize::from(pixel[0]) + 183 * usize::from(pixel[1]) + 19 * usize::from(pixel[2])) >> 8,
        };
        picture.pixels.iter().map(|pixel| self.levels[number(pixel)]).collect()
    }

    /// For each pixel of a picture of `size` that lies as `frame` does, the index of this layer's own pixel there.
    fn places(&self, frame: &Map, size: [usize; 2]) -> impl Iterator<Item = usize> + use<> {
        let Map { transform, wraps, ref picture, .. } = self.map;
        let own = [picture.width, picture.height];
        let across = if transform == frame.transform {
            Affine2::IDENTITY
        } else {
            transform * frame.transform.inverse()
        };
        (0..size[0] * size[1]).map(move |at| {
            let middle = Vec2::new((at % size[0]) as f32, (at / size[0]) as f32) + 0.5;
            let uv = across.transform_point2(middle / Vec2::from(size.map(|it| it as f32)));
            let [x, y] = [0, 1].map(|axis| {
                let part = if wraps[axis] == Wrap::Clamp { uv[axis] } else { uv[axis] - uv[axis].floor() };
                ((part * own[axis] as f32) as usize).min(own[axis] - 1)
            });
            y * own[0] + x
        })
    }
}

fn unchanged() -> [u8; 256] {
    std::array::from_fn(|level| level as u8)
}

fn level(value: f32) -> u8 {
    (255.0 * value).round() as u8
}

/// All that a picture made of a layer depends on.
type Key = (usize, [u32; 6], [Wrap; 2], Channel, [u8; 256]);

/// A layer, and the channel of a map that its number goes in. With `None` it gives the red, green and blue.
type Source<'a> = (&'a Layer, Option<usize>);

/// Makes each picture once, however many materials share it. Layers are known by the addresses of their pictures,
/// which the reader holds.
#[derive(Default)]
pub(super) struct Maps(BTreeMap<Vec<(Key, Option<usize>)>, Arc<Picture>>);

/// Stands in a key where a channel would, for normals that are made from heights.
const SLOPES: Option<usize> = Some(4);

impl Maps {
    /// The paint and its alpha. With no `cover` it is opaque, since games keep other things in alpha.
    pub fn color(&mut self, paint: Option<&Layer>, cover: Option<&Layer>) -> Option<Map> {
        let sources = [paint.map(|it| (it, None)), cover.map(|it| (it, Some(3)))];
        self.packed(Slot::Color, &Vec::from_iter(sources.into_iter().flatten()))
    }

    pub fn roughness_and_metal(&mut self, roughness: Option<&Layer>, metal: Option<&Layer>) -> Option<Map> {
        let sources = [roughness.map(|it| (it, Some(1))), metal.map(|it| (it, Some(2)))];
        self.packed(Slot::RoughnessAndMetal, &Vec::from_iter(sources.into_iter().flatten()))
    }

    /// For a slot that one image fills.
    pub fn single(&mut self, slot: Slot, layer: Option<&Layer>) -> Option<Map> {
        let channel = match slot {
            Slot::Occlusion | Slot::Glass | Slot::Coat => Some(0),
            Slot::CoatRoughness => Some(1),
            Slot::Specular => Some(3),
            _ => None,
        };
        self.packed(slot, &[(layer?, channel)])
    }

    /// Programs put normal maps where heights belong and the other way about, so the image itself must tell.
    pub fn normals(&mut self, slot: Slot, layer: Option<&Layer>) -> Option<Map> {
        let layer = layer?;
        if holds_normals(&layer.map.picture) {
            return self.single(slot, Some(&Layer { levels: unchanged(), ..layer.clone() }));
        }
        let picture = self.0.entry(vec![(layer.key(), SLOPES)]).or_insert_with(|| Arc::new(slopes(layer)));
        Some(Map { slot, picture: picture.clone(), ..layer.map.clone() })
    }

    /// It lies as the source that repeats least does, with pixels enough for the others.
    fn packed(&mut self, slot: Slot, sources: &[Source]) -> Option<Map> {
        let repeats = |map: &&Map| map.transform.matrix2.determinant().abs();
        let maps = || sources.iter().map(|(layer, _)| &layer.map);
        let frame = maps().min_by(|a, b| repeats(a).total_cmp(&repeats(b)))?;
        let make = || {
            let needed = |map: &Map| {
                let own = Vec2::new(map.picture.width as f32, map.picture.height as f32);
                let across = map.transform.matrix2 * frame.transform.matrix2.inverse();
                let times = Vec2::new(across.x_axis.length(), across.y_axis.length());
                if times.is_finite() {
                    (own * times).round().min(own.max(Vec2::splat(MOST_ACROSS)))
                } else {
                    own
                }
            };
            let size = maps().map(needed).fold(Vec2::ONE, Vec2::max);
            // Two long strips that cross would otherwise make a vast square.
            let most =
                maps().map(|map| map.picture.pixels.len() as f32).fold(MOST_ACROSS * MOST_ACROSS, f32::max);
            let size = (size * (most / size.element_product()).sqrt().min(1.0)).max(Vec2::ONE);
            let size = size.to_array().map(|it| it as usize);
            let mut made = Picture::filled(size[0], size[1], [255; 4]);
            for &(layer, channel) in sources {
                let pixels = made.pixels.iter_mut().zip(layer.places(frame, size));
                if let Some(channel) = channel {
                    let numbers = layer.numbers();
                    pixels.for_each(|(pixel, at)| pixel[channel] = numbers[at]);
                } else {
                    for (pixel, at) in pixels {
                        let own = layer.map.picture.pixels[at];
                        (0..3).for_each(|part| pixel[part] = layer.levels[usize::from(own[part])]);
                    }
                }
            }
            if made == *frame.picture { frame.picture.clone() } else { Arc::new(made) }
        };
        let key = sources.iter().map(|(layer, channel)| (layer.key(), *channel)).collect();
        let strength = if matches!(slot, Slot::Normals | Slot::CoatNormals) { frame.strength } else { 1.0 };
        Some(Map { slot, strength, picture: self.0.entry(key).or_insert_with(make).clone(), ..frame.clone() })
    }
}

/// Normals lean as much one way as the other, and stand well out of the surface.
fn holds_normals(picture: &Picture) -> bool {
    // An atlas is often black where nothing is mapped.
    let used = picture.pixels.iter().filter(|pixel| pixel[..3] != [0; 3]);
    let add = |sums: [u64; 4], &[r, g, b, _]: &[u8; 4]| {
        [sums[0] + u64::from(r), sums[1] + u64::from(g), sums[2] + u64::from(b), sums[3] + 1]
    };
    let sums = used.fold([0; 4], add);
    let [red, green, blue] = [0, 1, 2].map(|part| sums[part] / sums[3].max(1));
    blue > 170 && blue > red.max(green) + 16 && red.abs_diff(128).max(green.abs_diff(128)) < 90
}

/// The normals of a field of heights, by central differences.
fn slopes(layer: &Layer) -> Picture {
    let (heights, Picture { width, height, .. }) = (layer.numbers(), &*layer.map.picture);
    let neighbours = |at: usize, size: usize, axis: usize| match layer.map.wraps[axis] {
        Wrap::Clamp => [at.saturating_sub(1), (at + 1).min(size - 1)],
        _ => [(at + size - 1) % size, (at + 1) % size],
    };
    let steepness = RELIEF * *width as f32 / (2.0 * 255.0);
    let pixel = |at: usize| {
        let (x, y) = (at % width, at / width);
        let [left, right] = neighbours(x, *width, 0).map(|x| f32::from(heights[y * width + x]));
        let [above, below] = neighbours(y, *height, 1).map(|y| f32::from(heights[y * width + x]));
        let normal = Vec3::new((left - right) * steepness, (below - above) * steepness, 1.0).normalize();
        (0.5 * normal + 0.5).extend(1.0).to_array().map(level)
    };
    Picture { width: *width, height: *height, pixels: (0..heights.len()).map(pixel).collect() }
}
