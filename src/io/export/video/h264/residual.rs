//! The levels that mend a block's prediction, less those that are not worth their bits.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, i32x4, i32x8, i32x16};

use super::frame::{Chroma, Luma};
use super::macroblock::{Coded, QUARTERS};
use super::transform::{
    BIT, Costs, Levels, Quantiser, frequencies, hadamard, samples, small_hadamard, words,
};

/// A sample of chroma covers four pixels, so its errors show more.
pub(super) const FINER_CHROMA: i32 = 6;

/// Only the levels of what is `coded` mean anything.
#[derive(Default)]
pub(super) struct Residual {
    pub luma: Levels<16>,
    pub chroma: Levels<8>,
    /// The transforms of the parts' means. The luma has one only if it is predicted whole from its own frame.
    pub luma_means: [i32; 16],
    pub chroma_means: [[i32; 4]; 2],
    pub coded: Coded,
    /// With these levels, and with none at all.
    pub cost: i32,
    pub bare_cost: i32,
}

impl Quantiser {
    /// Table 8-15.
    fn of_chroma(self) -> Quantiser {
        const COARSE: [i32; 14] = [29, 30, 31, 32, 32, 33, 34, 34, 35, 35, 36, 36, 37, 37];
        let number = self.number - FINER_CHROMA;
        Quantiser { number: if number < 30 { number } else { COARSE[number as usize - 30] }, ..self }
    }
}

impl Residual {
    pub fn clear(&mut self) {
        (self.coded, self.chroma_means, self.cost, self.bare_cost) = Default::default();
    }

    pub fn add_luma(
        &mut self,
        level: Level,
        [source, prediction]: [&Luma; 2],
        quantiser: Quantiser,
        is_whole: bool,
    ) {
        dispatch!(level, simd => {
            let mut numbers: [i32x16<_>; 16] = frequencies(simd, &words(source), &words(prediction));
            if is_whole {
                let means = hadamard(std::mem::replace(&mut numbers[0], i32x16::splat(simd, 0)).to_array());
                let levels = self.add_means((i32x16::load_array(simd, means) + 1) >> 1, quantiser);
                (self.luma_means, self.coded.luma_means) = (levels.unwrap_or_default(), levels.is_some());
            }
            let costs = quantiser.quantise(&numbers, &mut self.luma);
            self.coded.luma = self.keep_worthwhile(&costs, &QUARTERS);
        })
    }

    pub fn add_chroma(&mut self, level: Level, [source, prediction]: [&Chroma; 2], quantiser: Quantiser) {
        // As in all that is grey.
        if source == prediction {
            return;
        }
        let quantiser = quantiser.of_chroma();
        dispatch!(level, simd => {
            let mut numbers: [i32x8<_>; 16] = frequencies(simd, &words(source), &words(prediction));
            let means = std::mem::replace(&mut numbers[0], i32x8::splat(simd, 0));
            for (plane, means) in means.as_chunks().0.iter().enumerate() {
                let levels = self.add_means(i32x4::load_array(simd, small_hadamard(*means)), quantiser);
                self.chroma_means[plane] = levels.unwrap_or_default();
                self.coded.chroma_means |= u8::from(levels.is_some()) << plane;
            }
            let costs = quantiser.quantise(&numbers, &mut self.chroma);
            self.coded.chroma = self.keep_worthwhile(&costs, &[0xff]) as u8;
        })
    }

    /// Returns their levels, if those are worth their bits.
    #[inline(always)]
    fn add_means<S: Simd, V: SimdInt<S, Element = i32>>(
        &mut self,
        means: V,
        quantiser: Quantiser,
    ) -> Option<V::Array> {
        let [levels, coded, bare] = quantiser.levels(means, 0, 1);
        let (coded, bare) = (coded.reduce_sum() + BIT, bare.reduce_sum());
        (self.cost, self.bare_cost) = (self.cost + coded.min(bare), self.bare_cost + bare);
        (coded < bare).then_some(levels.to_array())
    }

    /// Returns a bit for each part that is to be coded. One part of a group makes all of it take some bits.
    #[inline(always)]
    fn keep_worthwhile<const N: usize>(&mut self, costs: &Costs<N>, groups: &[u16]) -> u16 {
        let bare: i32 = costs.bare.iter().sum();
        (self.cost, self.bare_cost) = (self.cost + bare, self.bare_cost + bare);
        let mut kept =
            (0..N).fold(0, |bits, part| bits | u16::from(costs.coded[part] < costs.bare[part]) << part);
        for &group in groups {
            if kept & group != 0 {
                let parts = (0..N).filter(|part| (kept & group) >> part & 1 == 1);
                let gain = parts.map(|part| costs.bare[part] - costs.coded[part]).sum::<i32>() - 3 * BIT;
                if gain > 0 { self.cost -= gain } else { kept &= !group }
            }
        }
        kept
    }

    pub fn mend_luma(&self, level: Level, luma: &mut Luma, quantiser: Quantiser) {
        if self.coded.luma == 0 && !self.coded.luma_means {
            return;
        }
        let means = self
            .coded
            .luma_means
            .then(|| hadamard(self.luma_means).map(|it| (it * quantiser.scale(0) + 2) >> 2));
        let levels = (&self.luma, self.coded.luma);
        *luma = dispatch!(level, simd => samples(&quantiser.restore::<_, i32x16<_>, _>(simd, levels, means, words(luma))));
    }

    pub fn mend_chroma(&self, level: Level, chroma: &mut Chroma, quantiser: Quantiser) {
        if self.coded.chroma == 0 && self.coded.chroma_means == 0 {
            return;
        }
        let quantiser = quantiser.of_chroma();
        let means =
            self.chroma_means.map(|means| small_hadamard(means).map(|it| (it * quantiser.scale(0)) >> 1));
        let (levels, means) = ((&self.chroma, u16::from(self.coded.chroma)), Some(bytemuck::cast(means)));
        *chroma = dispatch!(level, simd => samples(&quantiser.restore::<_, i32x8<_>, _>(simd, levels, means, words(chroma))));
    }
}

/// For one part alone: its cost, and its levels if it is worth any. Then it also mends the prediction.
pub(super) fn mend_part(
    level: Level,
    source: [[u8; 4]; 4],
    prediction: &mut [[u8; 4]; 4],
    quantiser: Quantiser,
) -> (i32, Option<Levels<4>>) {
    let words = |rows: [[u8; 4]; 4]| rows.map(|row| [i32::from_le_bytes(row); 4]);
    let (source, predicted, mut levels) = (words(source), words(*prediction), Levels::default());
    dispatch!(level, simd => {
        let numbers: [i32x4<_>; 16] = frequencies(simd, &source, &predicted);
        let Costs { coded: [coded, ..], bare: [bare, ..] } = quantiser.quantise(&numbers, &mut levels);
        if coded >= bare {
            return (bare, None);
        }
        let mended = quantiser.restore::<_, i32x4<_>, _>(simd, (&levels, 1), None, predicted);
        *prediction = mended.map(|[word, ..]| word.to_le_bytes());
        (coded, Some(levels))
    })
}
