//! A font as a script knows it: families of faces, which are tried in turn. The system's fonts are never read.

use std::fmt;
use std::sync::{Arc, LazyLock};

use skrifa::raw::FileRef;
use xxhash_rust::xxh3::xxh3_64;

use super::face::{Bytes, Decoder, Face, Variation};
use crate::base::random::combine;

/// In one file, or one list.
const MOST_FACES: usize = 256;

/// The faces of a family differ in weight and slant. The default has none, and leaves all to the built-in font.
#[derive(Clone, Default)]
pub(crate) struct Font {
    families: Arc<[Vec<Arc<Face>>]>,
    key: u64,
}

/// DejaVu's licence is in `licenses/DejaVu.txt`.
static SANS: LazyLock<Font> = LazyLock::new(|| built_in(1, &[dejavu::sans::regular(), dejavu::sans::bold()]));
static MONOSPACE: LazyLock<Font> = LazyLock::new(|| built_in(2, &[dejavu::sans_mono::regular()]));

fn built_in(family: u64, files: &[&'static [u8]]) -> Font {
    let face = |(at, file): (u64, &&'static [u8])| {
        let face = Face::read(Arc::new(*file), 0, combine(family, at), |_| Err(String::new()));
        Arc::new(face.expect("the built-in font is sound"))
    };
    Font::of_faces((0..).zip(files).map(face))
}

impl Font {
    /// DejaVu Sans.
    pub fn sans() -> Font {
        SANS.clone()
    }

    /// DejaVu Sans Mono.
    pub fn monospace() -> Font {
        MONOSPACE.clone()
    }

    /// Of a TrueType or OpenType file, or a collection of them. The error is a clause about the file.
    pub fn read(file: Vec<u8>, decode: Decoder) -> Result<Font, String> {
        let count = match FileRef::new(&file) {
            Ok(FileRef::Collection(collection)) if !collection.is_empty() => collection.len(),
            Ok(FileRef::Font(_)) => 1,
            _ => return Err("it is not a TrueType or OpenType font, or it is cut short".into()),
        };
        if count as usize > MOST_FACES {
            return Err(format!("it holds {count} faces, and the most that are read is {MOST_FACES}"));
        }
        let key = xxh3_64(&file);
        let bytes: Bytes = Arc::new(file);
        let faces = (0..count).map(|index| Face::read(bytes.clone(), index, key, decode).map(Arc::new));
        Ok(Font::of_faces(faces.collect::<Result<Vec<_>, _>>()?))
    }

    fn of_families(families: Arc<[Vec<Arc<Face>>]>) -> Font {
        let of_family = |key, family: &Vec<Arc<Face>>| {
            family.iter().fold(combine(key, family.len() as u64), |key, face| combine(key, face.key))
        };
        Font { key: families.iter().fold(0, of_family), families }
    }

    /// A family takes the place of its first face.
    fn of_faces(faces: impl IntoIterator<Item = Arc<Face>>) -> Font {
        let mut families: Vec<Vec<Arc<Face>>> = Vec::new();
        for face in faces {
            match families.iter_mut().find(|family| family[0].family == face.family) {
                Some(family) if family.iter().any(|other| other.key == face.key) => {}
                Some(family) => family.push(face),
                None => families.push(vec![face]),
            }
        }
        Font::of_families(families.into())
    }

    /// The fonts of a list as one, in which the files of a family serve as its bold and its italic.
    pub fn joined<'a>(fonts: impl IntoIterator<Item = &'a Font>) -> Result<Font, String> {
        let faces: Vec<_> = fonts.into_iter().flat_map(Font::faces).take(MOST_FACES + 1).cloned().collect();
        if faces.len() > MOST_FACES {
            return Err(format!("a list of fonts cannot have more than {MOST_FACES} faces"));
        }
        Ok(Font::of_faces(faces))
    }

    /// This, and for what it lacks `other`.
    pub fn then(&self, other: &Font) -> Font {
        match (&*self.families, &*other.families) {
            (_, []) => self.clone(),
            ([], _) => other.clone(),
            (first, rest) => Font::of_families(first.iter().chain(rest).cloned().collect()),
        }
    }

    /// Only its faces that have `name` in their names, varied. The error is a message and a hint.
    pub fn variant(&self, name: &str, variation: &Variation) -> Result<Font, (String, String)> {
        let wanted = name.to_lowercase();
        let is_exact = |face: &Face| [&face.family, &face.name].iter().any(|it| it.to_lowercase() == wanted);
        let has_exact = self.faces().any(|face| is_exact(face));
        let is_chosen =
            |face: &Face| if has_exact { is_exact(face) } else { face.name.to_lowercase().contains(&wanted) };
        let chosen: Vec<&Arc<Face>> = self.faces().filter(|face| is_chosen(face)).collect();
        if chosen.is_empty() {
            return Err((format!("this font has no face named `{name}`"), format!("it has {self}")));
        }
        variation.check_axes(&chosen)?;
        Ok(Font::of_faces(chosen.iter().map(|face| Arc::new(face.varied(variation)))))
    }

    /// Whether a face has colours that are not read.
    pub fn loses_color(&self) -> bool {
        self.faces().any(|face| face.loses_color)
    }

    /// The same for fonts that set text alike.
    pub fn key(&self) -> u64 {
        self.key
    }

    fn faces(&self) -> impl Iterator<Item = &Arc<Face>> {
        self.families.iter().flatten()
    }

    /// Its faces and the built-in ones, in the order to try them. Emoji come last, or they would give the digits.
    pub(super) fn in_order(&self, weight: f32, is_italic: bool) -> Vec<&Arc<Face>> {
        let mut faces = Vec::new();
        for family in self.families.iter().chain(&*SANS.families) {
            let first = faces.len();
            faces.extend(family);
            faces[first..].sort_by_key(|face: &&Arc<Face>| face.mismatch(weight, is_italic));
        }
        faces.sort_by_key(|face| face.is_emoji);
        faces
    }
}

/// The names of its faces.
impl fmt::Display for Font {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(&self.faces().map(|face| &*face.name).collect::<Vec<_>>().join(", "))
    }
}

impl fmt::Debug for Font {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "Font({self})")
    }
}
