//! Reads typed arrays out of glTF's buffers: packed, interleaved or sparse.

use std::ops::RangeInclusive;

use super::json::Json;
use super::{FLOAT, UNSIGNED_INT, UNSIGNED_SHORT};
use crate::io::formats::model::ReadResult;
use crate::io::formats::tally::Tally;

pub(super) struct Buffers {
    buffers: Vec<Vec<u8>>,
    tally: Tally,
}

/// Finite numbers, `width` to an element.
pub(super) struct Array {
    pub numbers: Vec<f64>,
    pub width: usize,
}

impl Array {
    pub fn elements(&self) -> std::slice::ChunksExact<'_, f64> {
        self.numbers.chunks_exact(self.width)
    }
}

type Decoder = fn(&[u8]) -> f64;

#[derive(Clone, Copy)]
struct Component {
    size: usize,
    read: Decoder,
    /// What stands for 1 when it is normalised.
    full: f64,
}

impl Component {
    fn of(json: &Json) -> ReadResult<Component> {
        let (size, full, read): (usize, f64, Decoder) = match json.whole()? {
            5120 => (1, 127.0, |bytes| f64::from(bytes[0] as i8)),
            5121 => (1, 255.0, |bytes| f64::from(bytes[0])),
            5122 => (2, 32767.0, |bytes| f64::from(i16::from_le_bytes(first(bytes)))),
            UNSIGNED_SHORT => (2, 65535.0, |bytes| f64::from(u16::from_le_bytes(first(bytes)))),
            UNSIGNED_INT => (4, 1.0, |bytes| f64::from(u32::from_le_bytes(first(bytes)))),
            FLOAT => (4, 1.0, |bytes| f64::from(f32::from_le_bytes(first(bytes)))),
            _ => return Err(json.expected("a component type from 5120 to 5126")),
        };
        Ok(Component { size, read, full })
    }
}

fn first<const N: usize>(bytes: &[u8]) -> [u8; N] {
    std::array::from_fn(|at| bytes[at])
}

impl Buffers {
    pub fn new(buffers: Vec<Vec<u8>>) -> Buffers {
        Buffers { buffers, tally: Tally::default() }
    }

    /// The bytes of the buffer view that `reference` names, and its stride if it has one.
    pub fn view(&self, reference: &Json) -> ReadResult<(&[u8], Option<usize>)> {
        let view = reference.follow("bufferViews")?.1;
        let buffer = &self.buffers[view.get("buffer").follow("buffers")?.0];
        let start = view.get("byteOffset").whole_or(0)?;
        let end = start + view.get("byteLength").whole()?;
        let beyond =
            || view.fault(format!("it ends at byte {end}, but its buffer has only {}", buffer.len()));
        let stride = view.get("byteStride").whole_or(0)?;
        Ok((buffer.get(start..end).ok_or_else(beyond)?, (stride > 0).then_some(stride)))
    }

    /// The accessor that `reference` names, whose elements must have one of those `widths`.
    pub fn array(&self, reference: &Json, widths: RangeInclusive<usize>) -> ReadResult<Array> {
        const TYPES: [(&str, usize); 5] =
            [("SCALAR", 1), ("VEC2", 2), ("VEC3", 3), ("VEC4", 4), ("MAT4", 16)];
        let accessor = reference.follow("accessors")?.1;
        let kind = accessor.get("type");
        let mut allowed = TYPES.iter().filter(|(_, width)| widths.contains(width));
        let wanted =
            format!("{} for {}", allowed.clone().next().map_or("", |(name, _)| name), reference.place);
        let &(_, width) =
            allowed.find(|(name, _)| *name == kind.text()).ok_or_else(|| kind.expected(&wanted))?;
        let (count, component) =
            (accessor.get("count").whole()?, Component::of(&accessor.get("componentType"))?);

        let mut numbers = if accessor.get("bufferView").exists() {
            self.numbers(&accessor, count, width, component)?
        } else {
            self.spend(&accessor, count * width)?;
            vec![0.0; count * width]
        };
        if let Some(sparse) = accessor.find("sparse") {
            let (changed, indices) = (sparse.get("count").whole()?, sparse.get("indices"));
            let places = self.numbers(&indices, changed, 1, Component::of(&indices.get("componentType"))?)?;
            let values = self.numbers(&sparse.get("values"), changed, width, component)?;
            for (&place, value) in places.iter().zip(values.chunks_exact(width)) {
                let beyond =
                    || indices.fault(format!("it changes element {place}, but there are only {count}"));
                let element = numbers.chunks_exact_mut(width).nth(place as usize);
                element.ok_or_else(beyond)?.copy_from_slice(value);
            }
        }
        if let Some(index) = numbers.iter().position(|number| !number.is_finite()) {
            // Exporters give a face with no area such a normal, and it is never seen.
            if !reference.place.ends_with("NORMAL") {
                return Err(accessor.fault(format!("element {} is not a finite number", index / width)));
            }
            numbers.iter_mut().filter(|number| !number.is_finite()).for_each(|number| *number = 0.0);
        }
        if accessor.get("normalized").value == true && component.full > 1.0 {
            numbers.iter_mut().for_each(|number| *number = (*number / component.full).max(-1.0));
        }
        Ok(Array { numbers, width })
    }

    pub fn spend(&self, place: &Json, numbers: usize) -> ReadResult<()> {
        self.tally.spend(numbers).map_err(|message| place.fault(message))
    }

    /// `source` has a `bufferView` and perhaps a `byteOffset`.
    fn numbers(&self, source: &Json, count: usize, width: usize, part: Component) -> ReadResult<Vec<f64>> {
        let (bytes, stride) = self.view(&source.get("bufferView"))?;
        let (start, size) = (source.get("byteOffset").whole_or(0)?, width * part.size);
        let stride = stride.unwrap_or(size);
        let end = count.saturating_sub(1).saturating_mul(stride).saturating_add(start + size);
        let length = bytes.len();
        if count > 0 && end > length {
            let message =
                format!("its {count} elements end at byte {end}, but their buffer view has only {length}");
            return Err(source.fault(message));
        }
        self.spend(source, count * width)?;
        let element = |index: usize| bytes[start + index * stride..][..size].chunks_exact(part.size);
        Ok((0..count).flat_map(element).map(part.read).collect())
    }
}
