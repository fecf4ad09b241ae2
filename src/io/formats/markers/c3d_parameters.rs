//! The numbers of a C3D file as each of its three processors writes them, and its named parameters.

use std::collections::BTreeMap;

use encoding_rs::WINDOWS_1252;

#[derive(Clone, Copy)]
pub(super) enum Processor {
    Intel,
    Dec,
    Mips,
}

impl Processor {
    pub fn of(code: u8) -> Option<Processor> {
        [Processor::Intel, Processor::Dec, Processor::Mips].get(usize::from(code.checked_sub(84)?)).copied()
    }

    /// From the first two of `bytes`.
    pub fn word(self, bytes: &[u8]) -> u16 {
        let bytes = [bytes[0], bytes[1]];
        if matches!(self, Processor::Mips) { u16::from_be_bytes(bytes) } else { u16::from_le_bytes(bytes) }
    }

    /// From the first four of `bytes`.
    pub fn float(self, bytes: &[u8]) -> f64 {
        let [a, b, c, d] = [bytes[0], bytes[1], bytes[2], bytes[3]];
        match self {
            Processor::Intel => f32::from_le_bytes([a, b, c, d]).into(),
            Processor::Mips => f32::from_be_bytes([a, b, c, d]).into(),
            // A VAX swaps the words, and its exponent is greater by two.
            Processor::Dec => f64::from(f32::from_le_bytes([c, d, a, b])) / 4.0,
        }
    }
}

#[derive(Clone, Copy)]
struct Parameter<'a> {
    /// The bytes in each value; -1 for text.
    size: i8,
    /// The first dimension, which is the length of each of its texts.
    width: usize,
    data: &'a [u8],
}

pub(super) struct Parameters<'a> {
    processor: Processor,
    groups: BTreeMap<String, u8>,
    /// By their group's number and their name.
    all: BTreeMap<(u8, String), Parameter<'a>>,
}

impl<'a> Parameters<'a> {
    /// Real files end the list in many wrong ways, so it is read as far as it makes sense.
    pub fn read(section: &'a [u8], processor: Processor) -> Parameters<'a> {
        let mut parameters = Parameters { processor, groups: BTreeMap::new(), all: BTreeMap::new() };
        let mut rest = section.get(4..);
        while let Some(record) = rest {
            rest = parameters.add(record);
        }
        parameters
    }

    /// Takes in the group or the parameter at the start of `record`, and gives what follows it.
    fn add(&mut self, record: &'a [u8]) -> Option<&'a [u8]> {
        let (&[length, group], rest) = record.split_first_chunk()?;
        let (name, rest) = rest.split_at_checked(length.cast_signed().unsigned_abs().into())?;
        let (name, group) = (text(name).to_ascii_uppercase(), group.cast_signed());
        let (link, body) = rest.split_at_checked(2).filter(|_| length != 0)?;
        if group < 0 {
            self.groups.entry(name).or_insert(group.unsigned_abs());
        } else {
            let (&[size, count], body) = body.split_first_chunk()?;
            let (size, (dimensions, body)) = (size.cast_signed(), body.split_at_checked(count.into())?);
            let bytes = (dimensions.iter()).fold(usize::from(size.unsigned_abs()), |bytes, each| {
                bytes.saturating_mul(usize::from(*each))
            });
            let width = dimensions.first().map_or(1, |width| usize::from(*width).max(1));
            let data = body.get(..bytes)?;
            self.all.entry((group.unsigned_abs(), name)).or_insert(Parameter { size, width, data });
        }
        // Some MIPS files have their links in Intel's order, and so too long by far.
        let link = self.processor.word(link);
        let is_swapped = matches!(self.processor, Processor::Mips) && usize::from(link) > rest.len();
        rest.get(usize::from(if is_swapped { link.swap_bytes() } else { link })..).filter(|_| link != 0)
    }

    fn get(&self, group: &str, name: &str) -> Option<Parameter<'a>> {
        self.all.get(&(*self.groups.get(group)?, name.to_owned())).copied()
    }

    /// The first of its numbers. Integers are counts, and so have no sign.
    pub fn number(&self, group: &str, name: &str) -> Option<f64> {
        let Parameter { size, data, .. } = self.get(group, name)?;
        match size {
            2 => Some(self.processor.word(data.get(..2)?).into()),
            4 => Some(self.processor.float(data.get(..4)?)),
            _ => None,
        }
    }

    /// A count that takes two words, the low one first.
    pub fn long(&self, group: &str, name: &str) -> Option<f64> {
        let data = self.get(group, name).filter(|it| it.size == 2)?.data.get(..4)?;
        Some(f64::from(self.processor.word(data)) + 65536.0 * f64::from(self.processor.word(&data[2..])))
    }

    /// Up to `most` texts, without their padding. A list of more than 255 goes on in `NAME2`, `NAME3` and so on.
    pub fn texts(&self, group: &str, name: &str, most: usize) -> Vec<String> {
        let names = std::iter::once(name.to_owned()).chain((2..).map(|part| format!("{name}{part}")));
        let parts = names.map_while(|name| self.get(group, &name).filter(|it| it.size == -1));
        parts.flat_map(|it| it.data.chunks(it.width)).take(most).map(text).collect()
    }
}

/// The format names no encoding, and its older writers ran on Windows.
fn text(bytes: &[u8]) -> String {
    let bytes = bytes.split(|byte| *byte == 0).next().unwrap_or_default();
    let text = str::from_utf8(bytes).map_or_else(|_| WINDOWS_1252.decode(bytes).0, Into::into);
    text.trim().to_owned()
}
