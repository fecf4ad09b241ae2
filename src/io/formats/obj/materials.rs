//! Reads MTL files. A fault in one is a warning: the shape is still worth seeing.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use glam::DVec3;

use super::{check_names, joined, numbers, statements};
use crate::base::Files;
use crate::io::formats::model::{ReadError, ReadResult, Report};
use crate::io::formats::words::Word;
use crate::io::formats::{file, image};
use crate::scene::{Finish, Map, Material, Picture, Slot};

/// What exporters call the lack of one.
const NO_MATERIAL: [&str; 4] = ["none", "(null)", "default", "initialShadingGroup"];

struct MaterialEntry {
    /// Linear light and alpha, as Blender writes them.
    color: [f32; 4],
    material: Material,
    /// The image, and a warning that points at its name. It is read only if the material is used.
    texture: Option<(PathBuf, ReadError)>,
}

#[derive(Default)]
pub(super) struct MaterialLibrary {
    entries: BTreeMap<String, MaterialEntry>,
    pictures: BTreeMap<PathBuf, Option<Arc<Picture>>>,
    has_file: bool,
    is_incomplete: bool,
}

impl MaterialLibrary {
    /// `names` is one file whose name has spaces, or else several files.
    pub fn read(&mut self, names: &[Word], report: &mut Report) {
        let is_one = names.iter().filter(|name| name.text.to_ascii_lowercase().ends_with(".mtl")).count() < 2;
        for name in if is_one { Vec::from_iter(joined(names)) } else { names.to_vec() } {
            let file = file::beside(report.files, name.file, name.text);
            let left_out =
                |reason| name.fault(format!("the materials of {} are left out: {reason}", name.text));
            let bytes = report.read(&file).map_err(left_out);
            let parsed = bytes
                .and_then(|bytes| file::text(&file, &bytes).map(|text| self.parse(&file, &text, report)));
            if let Err(fault) = parsed {
                self.is_incomplete = true;
                report.warn(fault);
            }
        }
    }

    fn parse(&mut self, file: &Path, text: &str, report: &mut Report) {
        let mut name = "";
        self.has_file = true;
        for statement in statements(file, text) {
            check_names(&statement, report);
            if statement[0].is("newmtl") {
                name = joined(&statement[1..]).map_or("", |name| name.text);
                let entry = MaterialEntry { color: [1.0; 4], material: Material::default(), texture: None };
                self.entries.insert(name.to_owned(), entry);
            } else if let Some(Err(fault)) =
                self.entries.get_mut(name).map(|entry| entry.set(report.files, &statement))
            {
                report.warn(fault);
            }
            let last = statement[statement.len() - 1];
            if last.ends(text) && (statement.len() == 1 || last.text.ends_with('.')) {
                report.warn(last.fault("it ends in the middle of a statement; is the file cut short?"));
            }
        }
    }

    pub fn paint(&mut self, name: Word, report: &mut Report) -> Option<([f32; 4], Material)> {
        let Some(entry) = self.entries.get(name.text) else {
            if !self.is_incomplete && self.has_file {
                report.warn(name.fault(format!("no material is called `{}`", name.text)));
            } else if !self.is_incomplete && !NO_MATERIAL.iter().any(|it| name.is(it)) {
                report.warn(name.fault("the materials are left out, as no `mtllib` line names their file"));
            }
            return None;
        };
        let texture = entry.texture.as_ref().and_then(|(file, place)| {
            let load = || {
                let picture = report.read(file).and_then(|bytes| image::decode(&bytes));
                let warning = |reason| place.clone().reworded(|message| format!("{message}: {reason}"));
                picture.map_err(|reason| report.warn(warning(reason))).ok().map(Arc::new)
            };
            self.pictures.entry(file.clone()).or_insert_with(load).clone()
        });
        // Some exporters write a black colour beside a texture, and mean the texture alone.
        let [r, g, b, alpha] = entry.color;
        let color = if texture.is_some() && r + g + b == 0.0 { [1.0, 1.0, 1.0, alpha] } else { entry.color };
        Some((color, entry.material.clone().with(texture.map(|it| Map::new(Slot::Color, it)))))
    }
}

impl MaterialEntry {
    fn set(&mut self, files: &dyn Files, statement: &[Word]) -> ReadResult<()> {
        let number = || numbers(statement, 1).map(|numbers| numbers[0] as f32);
        let color = || {
            let numbers = numbers(statement, 1)?;
            if numbers.len() == 2 {
                return Err(statement[2].end().expected("a third number"));
            }
            // Only light that is given off may be brighter than white.
            if let Some(at) = numbers.iter().position(|part| *part > 2.0).filter(|_| statement[0].is("kd")) {
                return Err(statement[1 + at].expected("a number from 0 to 1"));
            }
            let color =
                if numbers.len() < 3 { DVec3::splat(numbers[0]) } else { DVec3::from_slice(&numbers) };
            Ok(color.clamp(DVec3::ZERO, DVec3::ONE).as_vec3())
        };
        match statement[0].text.to_ascii_lowercase().as_str() {
            "kd" => color()?.write_to_slice(&mut self.color),
            "ks" => self.material.finish.specular = Finish::specular_of_brightness(color()?.max_element()),
            "ke" => self.material.finish.glow = color()?.max_element(),
            "ns" => self.material.finish.roughness = Finish::roughness_of_shine(number()?),
            "d" => self.color[3] = number()?.clamp(0.0, 1.0),
            // Programs disagree on which way round `Tr` goes, but none means a surface to be invisible.
            "tr" if number()? < 1.0 => self.color[3] = 1.0 - number()?.max(0.0),
            "map_kd" => {
                let is_option = |word: &&Word| {
                    let is_value = word.text.parse::<f64>().is_ok() || word.is("on") || word.is("off");
                    is_value || word.text.starts_with('-')
                };
                let has_options = statement.get(1).is_some_and(|word| word.text.starts_with('-'));
                let options =
                    if has_options { statement[1..].iter().take_while(is_option).count() } else { 0 };
                let warning = |name: Word| name.fault(format!("the texture {} is left out", name.text));
                self.texture = joined(&statement[1 + options..])
                    .map(|name| (file::beside(files, name.file, name.text), warning(name)));
            }
            _ => {}
        }
        Ok(())
    }
}
