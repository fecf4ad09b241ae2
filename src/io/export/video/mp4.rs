//! Packs one H.264 track into an MP4 file (ISO/IEC 14496-12 and -15).
//!
//! Frames go to disk as they come, so memory stays flat. The number of frames is known, so room for the index
//! is left in front of them, where a browser needs it to start playing before the download ends.

use std::io::{self, Seek, SeekFrom, Write};
use std::path::Path;

use super::yuv;
use crate::io::export::file::Draft;
use crate::io::export::film::Film;

/// More than the index takes, apart from what it takes for each frame.
const FIXED_ROOM: u64 = 2048;
const ROOM_PER_FRAME: u64 = 16;
const DATA_HEADER: u64 = 16;
const IDENTITY: [u32; 9] = [1 << 16, 0, 0, 0, 1 << 16, 0, 0, 0, 1 << 30];

pub(super) struct Mp4 {
    draft: Draft,
    size: (usize, usize),
    /// Ticks in a second, and in a frame.
    clock: (u32, u32),
    /// Where the first frame starts.
    start: u64,
    /// In the order in which they are decoded, and for each its place in the film.
    frame_sizes: Vec<u32>,
    frame_numbers: Vec<u32>,
    /// The frames that a player can start from, counting from 1.
    key_frames: Vec<u32>,
    /// Of the sequence, and of its pictures.
    parameter_sets: [Vec<u8>; 2],
}

fn atom(name: &[u8; 4], parts: &[&[u8]]) -> Vec<u8> {
    let body = parts.concat();
    [&(body.len() as u32 + 8).to_be_bytes(), name, &body[..]].concat()
}

fn words(words: &[u32]) -> Vec<u8> {
    words.iter().flat_map(|word| word.to_be_bytes()).collect()
}

impl Mp4 {
    pub fn create(film: &Film, path: &Path, parameter_sets: [Vec<u8>; 2]) -> io::Result<Mp4> {
        let frames =
            u32::try_from(film.length()).map_err(|_| io::Error::other("too many frames for an MP4"))?;
        let mut draft = Draft::create(path)?;
        let start = draft.seek(SeekFrom::Start(FIXED_ROOM + ROOM_PER_FRAME * u64::from(frames)))?;
        Ok(Mp4 {
            draft,
            size: yuv::padded(film.size),
            clock: film.rate(super::RATE_LIMIT),
            start,
            frame_sizes: Vec::new(),
            key_frames: Vec::new(),
            frame_numbers: Vec::new(),
            parameter_sets,
        })
    }

    /// Takes the NAL units of one frame, without start codes.
    pub fn add_frame(&mut self, units: &[Vec<u8>], number: u32, key: bool) -> io::Result<()> {
        let sized: Vec<_> =
            units.iter().map(|unit| [&(unit.len() as u32).to_be_bytes(), &unit[..]].concat()).collect();
        let bytes = sized.concat();
        self.draft.write_all(&bytes)?;
        self.frame_sizes.push(bytes.len() as u32);
        self.frame_numbers.push(number);
        if key {
            self.key_frames.push(self.frame_sizes.len() as u32);
        }
        Ok(())
    }

    pub fn finish(mut self) -> io::Result<Draft> {
        let data: u64 = self.frame_sizes.iter().map(|&size| u64::from(size)).sum();
        let mut head =
            [atom(b"ftyp", &[b"isom", &words(&[0x200]), b"isomiso2avc1mp41"]), self.index()].concat();
        let spare = (self.start - DATA_HEADER) as usize - head.len() - 8;
        head.extend(atom(b"free", &[&vec![0; spare]]));
        head.extend([&words(&[1])[..], b"mdat", &(DATA_HEADER + data).to_be_bytes()].concat());
        self.draft.rewind()?;
        self.draft.write_all(&head)?;
        Ok(self.draft)
    }

    fn index(&self) -> Vec<u8> {
        let (width, height) = (self.size.0 as u32, self.size.1 as u32);
        let (frames, (second, frame)) = (self.frame_sizes.len() as u32, self.clock);
        let duration = (u64::from(frames) * u64::from(frame)).to_be_bytes();
        // Version 1 has 64-bit times. Those of creation and change stay zero, so the same film is the same file.
        let head = |flags: u32| words(&[1 << 24 | flags, 0, 0, 0, 0]);
        let (clock, matrix) = (words(&[second]), words(&IDENTITY));

        // No frame can be shown before it is decoded, so all are late by some frames, which an edit then cuts off.
        let order = || (0_u32..).zip(&self.frame_numbers);
        let delay = order().map(|(place, number)| place.saturating_sub(*number)).max().unwrap_or(0);
        let waits: Vec<u32> =
            order().flat_map(|(place, number)| [1, (number + delay - place) * frame]).collect();
        let edit = atom(b"elst", &[&words(&[1 << 24, 1]), &duration, &words(&[0, delay * frame, 1 << 16])]);

        let table = [
            atom(b"stsd", &[&words(&[0, 1]), &self.description()]),
            atom(b"stts", &[&words(&[0, 1, frames, frame])]),
            atom(b"ctts", &[&words(&[0, frames]), &words(&waits)]),
            atom(b"stss", &[&words(&[0, self.key_frames.len() as u32]), &words(&self.key_frames)]),
            atom(b"stsc", &[&words(&[0, 1, 1, frames, 1])]),
            atom(b"stsz", &[&words(&[0, 0, frames]), &words(&self.frame_sizes)]),
            atom(b"co64", &[&words(&[0, 1]), &self.start.to_be_bytes()]),
        ];
        let in_this_file = atom(b"dref", &[&words(&[0, 1]), &atom(b"url ", &[&words(&[1])])]);
        let information = [
            atom(b"vmhd", &[&words(&[1, 0, 0])]),
            atom(b"dinf", &[&in_this_file]),
            atom(b"stbl", &[&table.concat()]),
        ];
        let media = [
            atom(b"mdhd", &[&head(0), &clock, &duration, &words(&[0x55c4 << 16])]),
            atom(b"hdlr", &[&[0; 8], b"vide", &[0; 13]]),
            atom(b"minf", &[&information.concat()]),
        ];
        let size = words(&[width << 16, height << 16]);
        let track = [
            atom(b"tkhd", &[&head(3), &words(&[1, 0]), &duration, &[0; 16], &matrix, &size]),
            atom(b"edts", &[&edit]),
            atom(b"mdia", &[&media.concat()]),
        ];
        let speed_and_volume = words(&[1 << 16, 1 << 24, 0, 0]);
        let movie =
            atom(b"mvhd", &[&head(0), &clock, &duration, &speed_and_volume, &matrix, &[0; 24], &words(&[2])]);
        atom(b"moov", &[&movie, &atom(b"trak", &[&track.concat()])])
    }

    /// What a decoder needs before the first frame.
    fn description(&self) -> Vec<u8> {
        let sized = |unit: &[u8]| [&(unit.len() as u16).to_be_bytes(), unit].concat();
        let [sequence, picture] = &self.parameter_sets;
        // The profile and level; four-byte lengths; one parameter set of each kind.
        let decoder =
            atom(b"avcC", &[&[1], &sequence[1..4], &[0xff, 0xe1], &sized(sequence), &[1], &sized(picture)]);
        // BT.709 primaries, the sRGB curve, the BT.709 matrix, limited range.
        let colors = atom(b"colr", &[b"nclx", &[0, 1, 0, 13, 0, 1, 0]]);
        let size = (self.size.0 as u32) << 16 | self.size.1 as u32;
        let entry = words(&[0, 1, 0, 0, 0, 0, size, 72 << 16, 72 << 16, 0]);
        atom(b"avc1", &[&entry, &[0, 1], &[0; 32], &[0, 24, 0xff, 0xff], &decoder, &colors])
    }
}
