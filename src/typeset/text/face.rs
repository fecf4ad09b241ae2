//! One face of a font file, and its cuts: the face at a weight and a slant, ready to shape with.

use std::sync::{Arc, LazyLock, Mutex, OnceLock};

use harfrust::{Buffer, Direction, Feature, Language, Script, ShapeOptions, ShapePlan, ShaperFont, Tag};
use skrifa::attribute::Style;
use skrifa::instance::Location;
use skrifa::raw::TableProvider;
use skrifa::string::StringId;
use skrifa::{FontRef, MetadataProvider};

use super::glyphs;
use crate::base::Recent;
use crate::base::random::{combine, combine_number};
use crate::base::threads::lock;
use crate::geometry::picture::Picture;

/// The lean of an italic that is made from an upright face: that of DejaVu's own, 11 degrees.
const SLANT: f64 = 0.194;
/// What a bold that is made from a regular face adds to each side of a stem, in ems.
const BOLD_THICKENING: f64 = 0.022;
const DEJAVU_CAP_HEIGHT: f64 = 1493.0 / 2048.0;

const WEIGHT: Tag = Tag::new(b"wght");

pub(super) type Bytes = Arc<dyn AsRef<[u8]> + Send + Sync>;
/// Reads the images that a font of emoji holds.
pub(super) type Decoder = fn(&[u8]) -> Result<Picture, String>;

/// What a script asks of a font, beyond weight and slant.
#[derive(Clone, Debug, Default)]
pub(crate) struct Variation {
    features: Vec<Feature>,
    axes: Vec<(Tag, f32)>,
    language: Option<Language>,
}

impl Variation {
    /// As in `"smcp -liga cv01=2"`. The error is the word at fault.
    pub fn features(self, text: &str) -> Result<Variation, &str> {
        let feature = |word: &str| {
            let (tag, value) = match word.split_once('=') {
                Some((tag, value)) => (tag, value.parse().ok()?),
                None => word.strip_prefix('-').map_or((word.trim_start_matches('+'), 1), |tag| (tag, 0)),
            };
            Some(Feature::new(tag_of(tag)?, value, ..))
        };
        let features = words(text).map(|word| feature(word).ok_or(word)).collect::<Result<_, _>>()?;
        Ok(Variation { features, ..self })
    }

    /// As in `"wdth=75 opsz=32"`. The error is the word at fault.
    pub fn axes(self, text: &str) -> Result<Variation, &str> {
        let axis = |word: &str| {
            let (tag, value) = word.split_once('=')?;
            Some((tag_of(tag)?, value.parse().ok().filter(|value: &f32| value.is_finite())?))
        };
        Ok(Variation {
            axes: words(text).map(|word| axis(word).ok_or(word)).collect::<Result<_, _>>()?,
            ..self
        })
    }

    /// A tag of BCP 47, or nothing.
    pub fn language(self, tag: &str) -> Option<Variation> {
        let is_part =
            |part: &str| (1..=8).contains(&part.len()) && part.bytes().all(|it| it.is_ascii_alphanumeric());
        let is_tag = tag.split('-').all(is_part) && (2..=3).contains(&tag.find('-').unwrap_or(tag.len()));
        (is_tag || tag.is_empty())
            .then(|| Variation { language: Language::new(tag).filter(|_| is_tag), ..self })
    }

    /// Fails with a message and a hint if it sets an axis that none of `faces` has.
    pub(super) fn check_axes(&self, faces: &[&Arc<Face>]) -> Result<(), (String, String)> {
        let has = |tag: Tag| faces.iter().any(|face| face.range(tag).is_some());
        let Some((lacked, _)) = self.axes.iter().find(|(tag, _)| !has(*tag)) else { return Ok(()) };
        let axes = faces.iter().flat_map(|face| &face.axes);
        let mut known: Vec<String> =
            axes.map(|(tag, least, most)| format!("`{tag}` from {least} to {most}")).collect();
        known.sort();
        known.dedup();
        let hint = match known.is_empty() {
            true => "it is not a variable font".to_owned(),
            false => format!("it has {}", known.join(", ")),
        };
        Err((format!("this font has no axis `{lacked}`"), hint))
    }
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split([' ', ',']).filter(|word| !word.is_empty())
}

fn tag_of(word: &str) -> Option<Tag> {
    let letters: &[u8; 4] = word.as_bytes().try_into().ok()?;
    letters.iter().all(u8::is_ascii_alphanumeric).then(|| Tag::new(letters))
}

#[derive(Clone)]
pub(super) struct Face {
    /// A hash of its file, its place there and its variation.
    pub key: u64,
    pub family: String,
    /// With its style, as in "Noto Sans Bold".
    pub name: String,
    /// Of its capitals, in ems.
    pub cap_height: f64,
    pub is_colored: bool,
    /// It has its colours only as SVG.
    pub loses_color: bool,
    /// Its digits and spaces are there only for the sake of its pictures.
    pub is_emoji: bool,
    pub is_monospace: bool,
    pub decode: Decoder,
    bytes: Bytes,
    index: u32,
    shaper: harfrust::Font,
    weight: f32,
    is_italic: bool,
    /// Each with its least and its most.
    axes: Vec<(Tag, f32, f32)>,
    variation: Variation,
}

impl Face {
    /// `key` is a hash of `bytes`. The error is a clause about the file.
    pub fn read(bytes: Bytes, index: u32, key: u64, decode: Decoder) -> Result<Face, String> {
        let damaged = |what: &str| format!("the font is damaged or cut short: {what}");
        let data = (*bytes).as_ref();
        let font =
            FontRef::from_index(data, index).map_err(|_| damaged("its list of tables cannot be read"))?;
        let records = font.table_directory().table_records();
        if let Some(cut) =
            records.iter().find(|it| u64::from(it.offset()) + u64::from(it.length()) > data.len() as u64)
        {
            return Err(damaged(&format!("its table `{}` runs past the end of the file", cut.tag())));
        }
        let needed = [
            ("head", font.head().is_ok_and(|head| head.units_per_em() >= 16)),
            ("maxp", font.maxp().is_ok()),
            ("hmtx", font.hmtx().is_ok()),
            ("cmap", font.charmap().has_map()),
        ];
        if let Some((table, _)) = needed.iter().find(|(_, is_sound)| !is_sound) {
            return Err(damaged(&format!("its table `{table}` is missing or cannot be read")));
        }
        let is_colored = font.colr().is_ok() || glyphs::strikes(&font).is_some();
        if !is_colored && font.outline_glyphs().format().is_none() {
            return Err(
                "it has no outlines or colour bitmaps that can be read; use a TrueType or OpenType version"
                    .into(),
            );
        }
        // Such fonts have outlines for the sake of other readers, but often leave them empty.
        let has_ink = |(_, glyph)| !glyphs::outline(&font, glyph, Default::default()).is_empty();
        let loses_color = !is_colored && font.table_data(Tag::new(b"SVG ")).is_some();
        if loses_color && !font.charmap().mappings().take(1000).any(has_ink) {
            return Err(
                "its glyphs are SVG drawings, which are not read; use the font's COLR or bitmap version"
                    .into(),
            );
        }
        let string =
            |id| font.localized_strings(id).english_or_first().map(|name| name.chars().take(100).collect());
        let family: String = string(StringId::TYPOGRAPHIC_FAMILY_NAME)
            .or_else(|| string(StringId::FAMILY_NAME))
            .unwrap_or_else(|| format!("{key:x}"));
        let attributes = font.attributes();
        let face = Face {
            key: combine(key, index.into()),
            name: string(StringId::FULL_NAME).unwrap_or_else(|| family.clone()),
            family,
            cap_height: glyphs::cap_height(&font).unwrap_or(DEJAVU_CAP_HEIGHT),
            is_colored,
            loses_color,
            is_emoji: is_colored && font.charmap().map('A').is_none(),
            is_monospace: font.post().is_ok_and(|post| post.is_fixed_pitch() != 0),
            decode,
            index,
            shaper: harfrust::Font::new(bytes.clone(), index).ok_or_else(|| damaged("it cannot be read"))?,
            weight: attributes.weight.value(),
            is_italic: attributes.style != Style::Normal,
            axes: font.axes().iter().map(|it| (it.tag(), it.min_value(), it.max_value())).collect(),
            variation: Variation::default(),
            bytes: bytes.clone(),
        };
        Ok(face)
    }

    pub fn tables(&self) -> FontRef<'_> {
        FontRef::from_index((*self.bytes).as_ref(), self.index).expect("it has been read before")
    }

    pub fn has(&self, character: char) -> bool {
        self.shaper.charmap().map_unicode(character).is_some_and(|glyph| glyph.to_u32() != 0)
    }

    pub fn varied(&self, by: &Variation) -> Face {
        let mut face = self.clone();
        face.variation.features.extend(&by.features);
        face.variation.axes.extend(&by.axes);
        face.variation.language = by.language.clone().or(face.variation.language);
        face.key = combine(face.key, xxhash_rust::xxh3::xxh3_64(format!("{by:?}").as_bytes()));
        face
    }

    fn range(&self, axis: Tag) -> Option<(f32, f32)> {
        self.axes.iter().find(|(tag, ..)| *tag == axis).map(|(_, least, most)| (*least, *most))
    }

    fn nearest_weight(&self, wanted: f32) -> f32 {
        self.range(WEIGHT).map_or(self.weight, |(least, most)| wanted.max(least).min(most))
    }

    /// The setting of an axis that makes it italic.
    fn italic_axis(&self) -> Option<(Tag, f32)> {
        let [italic, slant] = [b"ital", b"slnt"].map(Tag::new);
        let slanted =
            self.range(slant).filter(|(least, _)| *least < 0.0).map(|(least, _)| (slant, least.max(-14.0)));
        self.range(italic).map(|_| (italic, 1.0)).or(slanted)
    }

    /// The less, the better it serves.
    pub fn mismatch(&self, weight: f32, is_italic: bool) -> u32 {
        let leans = self.is_italic || is_italic && self.italic_axis().is_some();
        u32::from(leans != is_italic) * 10_000
            + (self.nearest_weight(weight) - weight).abs().min(9_999.0) as u32
    }
}

type Plans = Vec<((Option<Script>, Direction, bool), Arc<ShapePlan>)>;

pub(super) struct Cut {
    pub key: u64,
    pub face: Arc<Face>,
    pub location: Location,
    /// What is added to each side of its stems, in ems.
    pub thickening: f64,
    /// How far its glyphs are leant, along x for each unit of y.
    pub slant: f64,
    /// Ems to the font's unit.
    pub unit: f64,
    /// The advance of its widest digit, in ems.
    pub digit_width: OnceLock<f64>,
    shaper: harfrust::Font,
    plans: Mutex<Plans>,
}

impl Cut {
    pub fn of(face: &Arc<Face>, weight: f32, is_italic: bool) -> Arc<Cut> {
        static CACHE: LazyLock<Mutex<Recent<u64, Arc<Cut>>>> =
            LazyLock::new(|| Mutex::new(Recent::new(16 << 20)));
        let key = combine(combine_number(face.key, weight.into()), is_italic.into());
        if let Some(known) = lock(&CACHE).get(&key) {
            return known;
        }
        let made = Arc::new(Cut::new(key, face, weight, is_italic));
        lock(&CACHE).insert(key, made.clone(), 64 << 10);
        made
    }

    fn new(key: u64, face: &Arc<Face>, weight: f32, is_italic: bool) -> Cut {
        let italic_axis = face.italic_axis().filter(|_| is_italic);
        let settings =
            [(WEIGHT, weight)].into_iter().chain(italic_axis).chain(face.variation.axes.iter().copied());
        let location = face.tables().axes().location(settings);
        let own_weight = face.nearest_weight(weight).max(400.0);
        let lacking = if own_weight < 600.0 && !face.is_emoji { (weight - own_weight).max(0.0) } else { 0.0 };
        Cut {
            key,
            face: face.clone(),
            thickening: BOLD_THICKENING * f64::from(lacking) / 300.0,
            slant: if is_italic && !face.is_italic && !face.is_emoji && italic_axis.is_none() {
                SLANT
            } else {
                0.0
            },
            unit: 1.0 / f64::from(face.shaper.units_per_em()),
            digit_width: OnceLock::new(),
            shaper: face
                .shaper
                .instance_builder()
                .normalized_coords(location.coords().iter().copied())
                .build(),
            location,
            plans: Mutex::default(),
        }
    }

    /// Turns the characters in `buffer` into glyphs, from left to right, in the font's units.
    pub fn shape(&self, buffer: &mut Buffer, script: Option<Script>, is_rtl: bool, is_tabular: bool) {
        let direction = if is_rtl { Direction::RightToLeft } else { Direction::LeftToRight };
        let Variation { features, language, .. } = &self.face.variation;
        let tabular = is_tabular.then(|| Feature::new(Tag::new(b"tnum"), 1, ..));
        let features: Vec<Feature> = tabular.into_iter().chain(features.iter().copied()).collect();
        let plan = {
            let (mut plans, wanted) = (lock(&self.plans), (script, direction, is_tabular));
            let at = plans.iter().position(|(key, _)| *key == wanted).unwrap_or_else(|| {
                let plan = ShapePlan::new(&self.shaper, direction, script, language.as_ref(), &features);
                plans.push((wanted, Arc::new(plan)));
                plans.len() - 1
            });
            plans[at].1.clone()
        };
        buffer.set_direction(direction);
        buffer.set_script(script);
        buffer.set_language(language.clone());
        let options = ShapeOptions::new().plan(Some(&plan)).features(&features);
        // A font whose rules run away gives no glyphs.
        if harfrust::shape(&ShaperFont::new(&self.shaper), buffer, options).is_err() {
            buffer.clear();
        }
    }
}
