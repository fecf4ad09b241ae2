//! Reads the statements of an MTL file that name an image, with their options.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use glam::{Affine2, Vec2};

use super::joined;
use crate::io::formats::layers::{Channel, Layer};
use crate::io::formats::model::{ReadError, ReadResult, Report};
use crate::io::formats::words::Word;
use crate::io::formats::{file, image};
use crate::scene::Picture;

/// Each file, once a material that is used has named it. `None` could not be read.
pub(super) type Pictures = BTreeMap<PathBuf, Option<Arc<Picture>>>;

pub(super) struct Texture {
    pub file: PathBuf,
    /// A warning that points at its name.
    left_out: ReadError,
    scale: Vec2,
    offset: Vec2,
    is_clamped: bool,
    strength: f32,
    channel: Option<Channel>,
    /// What black stands for, and what white adds to that.
    range: [f32; 2],
}

impl Texture {
    /// `None` if it names no file.
    pub fn of(statement: &[Word], report: &mut Report) -> ReadResult<Option<Texture>> {
        let (mut scale, mut offset, mut range, mut strength) = ([1.0; 3], [0.0; 3], [0.0, 1.0], [1.0]);
        let (mut is_clamped, mut channel, mut name) = (false, None, Vec::new());
        let mut words = statement[1..].iter().copied().peekable();
        // The options come first by the specification, but some programs put `-bm` after the name.
        while let Some(option) = words.next() {
            let mut numbers = |into: &mut [f32]| {
                for (at, own) in into.iter_mut().enumerate() {
                    match words.next_if(|word| word.number().is_ok()) {
                        Some(word) => *own = word.number()? as f32,
                        None if at == 0 => {
                            return Err(words.next().unwrap_or(option.end()).expected("a number"));
                        }
                        None => break,
                    }
                }
                Ok(())
            };
            match option.text.to_ascii_lowercase().as_str() {
                "-s" => numbers(&mut scale)?,
                "-o" => numbers(&mut offset)?,
                "-mm" => numbers(&mut range)?,
                "-bm" => numbers(&mut strength)?,
                "-boost" | "-texres" => numbers(&mut [0.0])?,
                "-t" => {
                    let mut turbulence = [0.0; 3];
                    numbers(&mut turbulence)?;
                    if turbulence != [0.0; 3] {
                        report.warn(option.fault("the turbulence of a texture is left out"));
                    }
                }
                "-clamp" => {
                    is_clamped = words.next_if(|it| it.is("on") || it.is("off")).is_none_or(|it| it.is("on"))
                }
                "-imfchan" => {
                    let word = words.next().unwrap_or(option.end());
                    channel = Some(match ["r", "g", "b", "m"].iter().position(|letter| word.is(letter)) {
                        Some(part) => Channel::One(part),
                        None if word.is("l") || word.is("z") => Channel::Brightness,
                        None => return Err(word.expected("r, g, b, m, l or z")),
                    });
                }
                "-blendu" | "-blendv" | "-cc" | "-type" | "-colorspace" => drop(words.next()),
                _ => name.push(option),
            }
        }
        Ok(joined(&name).map(|name| Texture {
            file: file::beside(report.files, name.file, name.text),
            left_out: name.fault(format!("the texture {} is left out", name.text)),
            scale: Vec2::from_slice(&scale),
            offset: Vec2::from_slice(&offset),
            is_clamped,
            strength: strength[0],
            channel,
            range,
        }))
    }

    /// `channel` is for when its options name none.
    pub fn layer(&self, channel: Channel, pictures: &mut Pictures, report: &mut Report) -> Option<Layer> {
        let load = || {
            let picture = report.read(&self.file).and_then(|bytes| image::decode(&bytes));
            let warning = |reason| self.left_out.clone().reworded(|message| format!("{message}: {reason}"));
            picture.map_err(|reason| report.warn(warning(reason))).ok().map(Arc::new)
        };
        let picture = pictures.entry(self.file.clone()).or_insert_with(load).clone()?;
        let transform = Affine2::from_cols(Vec2::X * self.scale.x, Vec2::Y * self.scale.y, self.offset);
        let [base, gain] = self.range;
        let mut layer = Layer::new(picture, transform, [self.is_clamped; 2]).adjusted(|it| base + gain * it);
        (layer.channel, layer.map.strength) = (self.channel.unwrap_or(channel), self.strength);
        Some(layer)
    }
}
