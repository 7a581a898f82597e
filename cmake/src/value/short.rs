//! Short text in three machine words.
//!
//! A processor stalls when it loads as one what it has just stored in pieces, so these are built
//! and compared a word at a time. That makes a simple command about twice as fast.

/// The most bytes that fit. The last byte holds the length, and those between are zero.
pub const MOST: usize = 23;

#[derive(Clone, Copy, Eq)]
pub struct Short(pub [u64; 3]);

impl PartialEq for Short {
    #[inline(always)]
    fn eq(&self, other: &Short) -> bool {
        let ([a, b, c], [x, y, z]) = (self.0, other.0);
        a == x && b == y && c == z
    }
}

impl std::hash::Hash for Short {
    #[inline(always)]
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        // The low bytes of a product know nothing of the high bytes of its factors.
        let [first, second, third] = self.0;
        let product = u128::from(first ^ third.rotate_left(29) ^ MIX) * u128::from(second ^ !MIX);
        state.write_u64(product as u64 ^ (product >> 64) as u64);
    }
}

/// The golden ratio, as bits that no text has.
const MIX: u64 = 0x9E37_79B9_7F4A_7C15;

/// For each length, the bits that belong to the text.
static MASKS: [[u64; 3]; MOST + 1] = {
    let mut masks = [[0; 3]; MOST + 1];
    let mut length = 1;
    while length <= MOST {
        masks[length] = masks[length - 1];
        masks[length][(length - 1) / 8] |= 0xFF << ((length - 1) % 8 * 8);
        length += 1;
    }
    masks
};

#[inline(always)]
fn word(bytes: &[u8], at: usize) -> u64 {
    bytes[at..].first_chunk().map_or(0, |chunk| u64::from_le_bytes(*chunk))
}

impl Short {
    pub const EMPTY: Short = Short([0; 3]);

    #[inline(always)]
    fn of_words([first, second, third]: [u64; 3], length: usize) -> Short {
        Short([first.to_le(), second.to_le(), (third | (length as u64) << 56).to_le()])
    }

    #[inline(always)]
    pub fn of(text: &[u8]) -> Option<Short> {
        if text.len() <= MOST { Some(Short::new(text)) } else { None }
    }

    /// The text must fit.
    #[inline(always)]
    pub fn new(text: &[u8]) -> Short {
        let length = text.len();
        let half = |at: usize| text[at..].first_chunk().map_or(0, |it| u32::from_le_bytes(*it));
        let byte = |at: usize| u64::from(text[at]) << (8 * at);
        // The word that ends with the text, less the bytes that an earlier word has.
        let tail = |room: usize| word(text, length - 8) >> (8 * (room - length));
        let words = match length {
            0 => [0; 3],
            1..4 => [byte(0) | byte(length / 2) | byte(length - 1), 0, 0],
            4..=8 => [u64::from(half(0)) | u64::from(half(length - 4)) << (8 * (length - 4)), 0, 0],
            9..=16 => [word(text, 0), tail(16), 0],
            _ => [word(text, 0), word(text, 8), tail(24)],
        };
        Short::of_words(words, length)
    }

    /// The first bytes of `text`, which is faster if many more follow.
    #[inline(always)]
    pub fn start_of(text: &[u8], length: usize) -> Short {
        let Some(window) = text.first_chunk::<24>() else { return Short::new(&text[..length]) };
        let mask = &MASKS[length];
        let words =
            [word(window, 0) & mask[0], word(window, 8) & mask[1], word(window, 16) & mask[2]];
        Short::of_words(words, length)
    }

    /// The digits of a number that has at most eight.
    #[inline]
    pub fn of_number(mut number: u32) -> Short {
        let (mut digits, mut length) = (0, 0);
        while number > 0 || length == 0 {
            digits = (digits << 8) | (u64::from(b'0') + u64::from(number % 10));
            (number, length) = (number / 10, length + 1);
        }
        Short::of_words([digits, 0, 0], length)
    }

    #[inline(always)]
    fn words(self) -> [u64; 3] {
        [u64::from_le(self.0[0]), u64::from_le(self.0[1]), u64::from_le(self.0[2])]
    }

    /// A copy that the compiler cannot turn into wider loads.
    #[inline(always)]
    pub fn by_words(&self) -> Short {
        // SAFETY: a reference is valid to read.
        let read = |word: &u64| unsafe { std::ptr::read_volatile(word) };
        Short([read(&self.0[0]), read(&self.0[1]), read(&self.0[2])])
    }

    #[inline(always)]
    pub fn len(&self) -> usize {
        ((u64::from_le(self.0[2]) >> 56) as usize).min(MOST)
    }

    /// The text, and what follows it.
    #[inline(always)]
    pub fn window(&self) -> &[u8; 24] {
        bytemuck::cast_ref(&self.0)
    }

    /// This text and then the other. Together they must fit.
    #[inline(always)]
    pub fn and(self, other: Short) -> Short {
        let (length, text_bits) = (self.len(), u64::MAX >> 8);
        let (own, more) = (self.words(), other.words());
        if length + other.len() < 16 {
            let wide = |words: [u64; 3]| u128::from(words[0]) | u128::from(words[1]) << 64;
            let both = wide(own) | wide(more) << (8 * length);
            return Short::of_words([both as u64, (both >> 64) as u64, 0], length + other.len());
        }
        let (bits, third) = (8 * (length % 8), more[2] & text_bits);
        let carried = |word: u64| word >> 1 >> (63 - bits);
        let moved =
            [more[0] << bits, more[1] << bits | carried(more[0]), third << bits | carried(more[1])];
        let moved = match length / 8 {
            0 => moved,
            1 => [0, moved[0], moved[1]],
            _ => [0, 0, moved[0]],
        };
        let words = [own[0] | moved[0], own[1] | moved[1], own[2] & text_bits | moved[2]];
        Short::of_words(words, length + other.len())
    }
}

/// A word with the high bit set in the first byte that equals `wanted`, and perhaps in later ones.
#[inline(always)]
pub fn matching(word: u64, wanted: u8) -> u64 {
    const ONES: u64 = u64::MAX / 0xFF;
    let difference = word ^ (ONES * u64::from(wanted));
    difference.wrapping_sub(ONES) & !difference & ONES << 7
}
