//! Reads from an output's name what is to be written.

use std::path::{Path, PathBuf};

use super::numbering::Numbering;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Format {
    Png,
    Gif,
    Apng,
    Mp4,
    WebM,
    Y4m,
}

impl Format {
    pub const ALL: [Format; 6] =
        [Format::Png, Format::Gif, Format::Apng, Format::Mp4, Format::WebM, Format::Y4m];

    pub fn ending(self) -> &'static str {
        match self {
            Format::Png => "png",
            Format::Gif => "gif",
            Format::Apng => "apng",
            Format::Mp4 => "mp4",
            Format::WebM => "webm",
            Format::Y4m => "y4m",
        }
    }

    pub fn has_transparency(self) -> bool {
        !matches!(self, Format::Mp4 | Format::Y4m)
    }

    /// Whether colour is stored for blocks of 2×2 pixels, so that an odd size has to be padded.
    pub fn needs_even_size(self) -> bool {
        matches!(self, Format::Mp4 | Format::WebM | Format::Y4m)
    }
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Target {
    File(Format, PathBuf),
    /// A PNG for each frame.
    Sequence(Numbering),
    /// Y4M.
    StandardOutput,
}

impl Target {
    /// `None` if the ending is not that of a [`Format`].
    pub fn named(path: &Path) -> Option<Target> {
        if path == Path::new("-") {
            return Some(Target::StandardOutput);
        }
        let ending = path.extension()?;
        let format = Format::ALL.into_iter().find(|format| ending.eq_ignore_ascii_case(format.ending()))?;
        Some(match Numbering::of(path) {
            Some(numbering) if format == Format::Png => Target::Sequence(numbering),
            _ => Target::File(format, path.to_owned()),
        })
    }

    pub fn format(&self) -> Format {
        match self {
            Target::File(format, _) => *format,
            Target::Sequence(_) => Format::Png,
            Target::StandardOutput => Format::Y4m,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_png_whose_own_name_has_a_number_is_a_sequence() {
        let seventh = |name: &str| match Target::named(Path::new(name)).unwrap() {
            Target::Sequence(numbering) => Some(numbering.file(7)),
            _ => None,
        };
        assert_eq!(seventh("dir/%04d.png"), Some("dir/0007.png".into()));
        assert_eq!(seventh("100%_wide-%d.PNG"), Some("100%_wide-7.PNG".into()));
        for single in ["%04d/a.png", "50% red.png", "%04d.gif"] {
            assert_eq!(seventh(single), None, "{single}");
        }
    }
}
