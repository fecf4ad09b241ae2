//! Reads typed arrays out of glTF's buffers: packed, interleaved, sparse or compressed.

use std::cell::OnceCell;
use std::ops::RangeInclusive;

use super::draco::Draco;
use super::json::Json;
use super::{FLOAT, UNSIGNED_INT, UNSIGNED_SHORT, meshopt};
use crate::io::formats::model::ReadResult;
use crate::io::formats::tally::Tally;

pub(super) struct Buffers {
    buffers: Vec<Vec<u8>>,
    /// For each buffer view that is compressed, once it has been read.
    unpacked: Vec<OnceCell<Vec<u8>>>,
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
    pub fn new(buffers: Vec<Vec<u8>>, views: usize) -> Buffers {
        Buffers { buffers, unpacked: vec![OnceCell::new(); views], tally: Tally::default() }
    }

    /// The bytes of the buffer view that `reference` names, and its stride if it has one.
    pub fn view(&self, reference: &Json) -> ReadResult<(&[u8], Option<usize>)> {
        let (index, view) = reference.follow("bufferViews")?;
        let bytes = match (self.unpacked[index].get(), meshopt::packing(&view)) {
            (Some(unpacked), _) => unpacked,
            (None, None) => self.bytes(&view)?,
            (None, Some(packing)) => {
                let (count, stride) = (packing.get("count").whole()?, packing.get("byteStride").whole()?);
                self.spend(&packing, count.saturating_mul(stride) / size_of::<f64>())?;
                let unpacked = meshopt::unpack(&packing, self.bytes(&packing)?, count, stride)?;
                self.unpacked[index].get_or_init(|| unpacked)
            }
        };
        let stride = view.get("byteStride").whole_or(0)?;
        Ok((bytes, (stride > 0).then_some(stride)))
    }

    /// `range` has a `buffer`, a `byteLength` and perhaps a `byteOffset`.
    fn bytes(&self, range: &Json) -> ReadResult<&[u8]> {
        let buffer = &self.buffers[range.get("buffer").follow("buffers")?.0];
        let start = range.get("byteOffset").whole_or(0)?;
        let end = start + range.get("byteLength").whole()?;
        let beyond =
            || range.fault(format!("it ends at byte {end}, but its buffer has only {}", buffer.len()));
        buffer.get(start..end).ok_or_else(beyond)
    }

    /// The accessor that `reference` names, whose elements must have one of those `widths`.
    pub fn array(&self, reference: &Json, widths: RangeInclusive<usize>) -> ReadResult<Array> {
        self.attribute(reference, widths, None)
    }

    /// The same for an attribute of a primitive, whose numbers may be in its Draco data.
    pub fn attribute(
        &self,
        reference: &Json,
        widths: RangeInclusive<usize>,
        draco: Option<&Draco>,
    ) -> ReadResult<Array> {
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

        let unpacked = draco.map_or(Ok(None), |draco| draco.numbers(reference, width, self))?;
        let mut numbers = if let Some(unpacked) = unpacked {
            unpacked
        } else if accessor.get("bufferView").exists() {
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
            // Exporters give a face with no area such a normal or tangent, and it is never seen.
            if !["NORMAL", "TANGENT"].iter().any(|name| reference.place.ends_with(name)) {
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
