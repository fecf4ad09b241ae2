//! A glTF document being built: its lists, its one buffer, and the GLB container round them.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use serde_json::{Value, json};

/// What a buffer view is for.
#[derive(Clone, Copy)]
pub(super) enum Usage {
    Vertices,
    Indices,
    Times,
    Other,
}

#[derive(Default)]
pub(super) struct Document {
    /// As text, which takes a tenth of the memory.
    lists: BTreeMap<&'static str, Vec<String>>,
    extensions: BTreeSet<String>,
    /// The index of each item that is not to be repeated, by its list and its JSON.
    known: HashMap<(&'static str, String), usize>,
    buffer: Vec<u8>,
}

impl Document {
    /// Appends some JSON to the top-level list of that name, or to the `lights`. Returns the index.
    pub fn add(&mut self, list: &'static str, item: impl ToString) -> usize {
        let list = self.lists.entry(list).or_default();
        list.push(item.to_string());
        list.len() - 1
    }

    /// The same, unless the list has it already.
    pub fn add_once(&mut self, list: &'static str, item: Value) -> usize {
        let key = (list, item.to_string());
        self.known.get(&key).copied().unwrap_or_else(|| {
            let index = self.add(list, &key.1);
            self.known.insert(key, index);
            index
        })
    }

    pub fn count(&self, list: &str) -> usize {
        self.lists.get(list).map_or(0, Vec::len)
    }

    pub fn uses(&mut self, extension: &str) {
        self.extensions.insert(extension.to_owned());
    }

    pub fn view(&mut self, bytes: &[u8], usage: Usage) -> usize {
        let mut view = json!({"buffer": 0, "byteOffset": self.buffer.len(), "byteLength": bytes.len()});
        match usage {
            Usage::Vertices => view["target"] = json!(34962),
            Usage::Indices => view["target"] = json!(34963),
            Usage::Times | Usage::Other => {}
        }
        self.buffer.extend(bytes);
        self.buffer.resize(self.buffer.len().next_multiple_of(4), 0);
        self.add("bufferViews", view)
    }

    pub fn floats<const N: usize>(&mut self, items: impl Iterator<Item = [f32; N]>, usage: Usage) -> usize {
        self.numbers(items.collect::<Vec<_>>().as_flattened(), N, usage)
    }

    /// An accessor of at least one element of `width` numbers, with the bounds that positions and times must have.
    pub fn numbers(&mut self, numbers: &[f32], width: usize, usage: Usage) -> usize {
        let bytes: Vec<u8> = numbers.iter().flat_map(|number| number.to_le_bytes()).collect();
        let mut accessor = self.accessor(&bytes, 5126, width, numbers.len() / width, usage);
        if matches!((usage, width), (Usage::Times, _) | (Usage::Vertices, 3)) {
            let bound = |pick: fn(f32, f32) -> f32| -> Value {
                let of_part = |part: usize| numbers[part..].iter().step_by(width).copied().reduce(pick);
                (0..width).filter_map(of_part).collect()
            };
            (accessor["min"], accessor["max"]) = (bound(f32::min), bound(f32::max));
        }
        self.add("accessors", accessor)
    }

    pub fn indices(&mut self, triangles: &[[u32; 3]]) -> usize {
        let bytes: Vec<u8> = triangles.as_flattened().iter().flat_map(|index| index.to_le_bytes()).collect();
        let accessor = self.accessor(&bytes, 5125, 1, 3 * triangles.len(), Usage::Indices);
        self.add("accessors", accessor)
    }

    pub fn joints(&mut self, vertices: impl Iterator<Item = [u16; 4]>) -> usize {
        let bytes: Vec<u8> = vertices.flatten().flat_map(u16::to_le_bytes).collect();
        let accessor = self.accessor(&bytes, 5123, 4, bytes.len() / 8, Usage::Vertices);
        self.add("accessors", accessor)
    }

    fn accessor(&mut self, bytes: &[u8], component: u32, width: usize, count: usize, usage: Usage) -> Value {
        let kind = match width {
            1 => "SCALAR".to_owned(),
            16 => "MAT4".to_owned(),
            _ => format!("VEC{width}"),
        };
        json!({"bufferView": self.view(bytes, usage), "componentType": component, "type": kind, "count": count})
    }

    /// `None` if it is too large for GLB's 32-bit lengths.
    pub fn into_glb(mut self) -> Option<Vec<u8>> {
        if !self.buffer.is_empty() {
            self.add("buffers", json!({"byteLength": self.buffer.len()}));
        }
        for name in std::mem::take(&mut self.extensions) {
            self.add("extensionsUsed", json!(name));
        }
        let mut text = r#"{"asset":{"version":"2.0","generator":"Anim"},"scene":0"#.to_owned();
        for (name, items) in self.lists {
            let list = format!(r#""{name}":[{}]"#, items.join(","));
            text += &match name {
                "lights" => format!(r#","extensions":{{"KHR_lights_punctual":{{{list}}}}}"#),
                _ => format!(",{list}"),
            };
        }
        let mut text = (text + "}").into_bytes();
        text.resize(text.len().next_multiple_of(4), b' ');

        let mut glb = b"glTF\x02\0\0\0size".to_vec();
        let chunks = [(b"JSON", text), (b"BIN\0", self.buffer)];
        for (kind, chunk) in chunks.iter().filter(|(_, chunk)| !chunk.is_empty()) {
            glb.extend(u32::try_from(chunk.len()).ok()?.to_le_bytes());
            glb.extend(*kind);
            glb.extend(chunk);
        }
        let size = u32::try_from(glb.len()).ok()?;
        glb[8..12].copy_from_slice(&size.to_le_bytes());
        Some(glb)
    }
}
