//! Reads MTL files. A fault in one is a warning: the shape is still worth seeing.

use std::collections::BTreeMap;
use std::path::Path;

use glam::{DVec3, Vec3};

use super::surface::Stated;
use super::textures::{Pictures, Texture};
use super::{check_names, joined, numbers, statements};
use crate::io::formats::file;
use crate::io::formats::layers::Maps;
use crate::io::formats::model::{ReadResult, Report};
use crate::io::formats::words::Word;
use crate::scene::Material;

/// What exporters call the lack of one.
const NO_MATERIAL: [&str; 4] = ["none", "(null)", "default", "initialShadingGroup"];

const COLORS: [&str; 5] = ["ka", "kd", "ks", "ke", "tf"];
const NUMBERS: [&str; 9] = ["ns", "ni", "d", "tr", "illum", "pr", "pm", "pc", "pcr"];
const TEXTURES: [&str; 13] = [
    "map_kd", "map_ks", "map_ke", "map_ns", "map_d", "map_pr", "map_pm", "map_pc", "map_pcr", "map_ao",
    "map_refl", "bump", "norm",
];
/// Other ways to write some of those.
const SYNONYMS: [(&str, &str); 7] = [
    ("kt", "tf"),
    ("map_bump", "bump"),
    ("map_kn", "norm"),
    ("map_normal", "norm"),
    ("map_opacity", "map_d"),
    ("map_tr", "map_d"),
    ("refl", "map_refl"),
];
/// What would show, and is not read.
const OMITTED: [(&str, &str); 8] = [
    ("aniso", "anisotropy"),
    ("decal", "a decal"),
    ("disp", "displacement"),
    ("map_disp", "displacement"),
    ("map_ps", "sheen"),
    ("map_refl", "a reflection map"),
    ("map_tf", "a map of transmission"),
    ("ps", "sheen"),
];

#[derive(Default)]
pub(super) struct MaterialLibrary {
    entries: BTreeMap<String, Stated>,
    pictures: Pictures,
    maps: Maps,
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
        let is_blenders = text.trim_start().starts_with("# Blender");
        for statement in statements(file, text) {
            check_names(&statement, report);
            if statement[0].is("newmtl") {
                name = joined(&statement[1..]).map_or("", |name| name.text);
                self.entries.insert(name.to_owned(), Stated { is_blenders, ..Stated::default() });
            } else if let Some(Err(fault)) =
                self.entries.get_mut(name).map(|entry| note(entry, &statement, report))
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
        Some(entry.surface(&mut self.pictures, &mut self.maps, report))
    }
}

/// Adds a statement to its material.
fn note(stated: &mut Stated, statement: &[Word], report: &mut Report) -> ReadResult<()> {
    let first = statement[0];
    let keyword = SYNONYMS.iter().find(|it| first.is(it.0)).map_or(first.text, |it| it.1);
    let among =
        |keywords: &[&'static str]| keywords.iter().copied().find(|it| it.eq_ignore_ascii_case(keyword));
    // Blender has metal where others have a picture of the surroundings.
    let omitted =
        OMITTED.iter().find(|it| among(&[it.0]).is_some() && !(stated.is_blenders && it.0 == "map_refl"));
    if let Some((_, what)) = omitted {
        if statement.get(1).is_some_and(|word| word.number() != Ok(0.0)) {
            stated.omissions.push(first.fault(format!("{what} is left out")));
        }
    } else if let Some(keyword) = among(&COLORS) {
        stated.values.insert(keyword, color(statement)?);
    } else if let Some(keyword) = among(&NUMBERS) {
        let start = usize::from(statement.get(1).is_some_and(|word| word.is("-halo")));
        stated.values.insert(keyword, Vec3::splat(numbers(&statement[start..], 1)?[0] as f32));
    } else if let Some(keyword) = among(&TEXTURES) {
        stated.textures.extend(Texture::of(statement, report)?.map(|texture| (keyword, texture)));
    }
    Ok(())
}

fn color(statement: &[Word]) -> ReadResult<Vec3> {
    let numbers = numbers(statement, 1)?;
    if numbers.len() == 2 {
        return Err(statement[2].end().expected("a third number"));
    }
    // Paint cannot be brighter than white.
    if let Some(at) = numbers.iter().position(|part| *part > 2.0).filter(|_| statement[0].is("kd")) {
        return Err(statement[1 + at].expected("a number from 0 to 1"));
    }
    Ok(if numbers.len() < 3 { DVec3::splat(numbers[0]) } else { DVec3::from_slice(&numbers) }.as_vec3())
}
