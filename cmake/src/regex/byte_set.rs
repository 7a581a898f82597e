//! A set of bytes.

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) struct ByteSet([u64; 4]);

impl ByteSet {
    pub const NONE: Self = Self([0; 4]);
    pub const ALL: Self = Self([u64::MAX; 4]);

    pub fn of(byte: u8) -> Self {
        let mut set = Self::NONE;
        set.insert(byte);
        set
    }

    pub fn insert(&mut self, byte: u8) {
        self.0[usize::from(byte / 64)] |= 1 << (byte % 64);
    }

    #[inline]
    pub fn contains(&self, byte: u8) -> bool {
        self.0[usize::from(byte / 64)] >> (byte % 64) & 1 == 1
    }

    pub fn complement(self) -> Self {
        Self(self.0.map(|word| !word))
    }

    pub fn union(self, other: Self) -> Self {
        Self(std::array::from_fn(|index| self.0[index] | other.0[index]))
    }

    pub fn overlaps(&self, other: &Self) -> bool {
        self.0.iter().zip(other.0).any(|(ours, theirs)| ours & theirs != 0)
    }

    /// The member, if there is exactly one.
    pub fn only_member(&self) -> Option<u8> {
        let mut used = self.0.iter().enumerate().filter(|(_, word)| **word != 0);
        match (used.next(), used.next()) {
            (Some((index, word)), None) if word.is_power_of_two() => {
                Some(index as u8 * 64 + word.trailing_zeros() as u8)
            }
            _ => None,
        }
    }
}

/// Finds the first byte that is in a set, in the quickest way for that set.
#[derive(Debug, Clone, Copy)]
pub(super) enum Scanner {
    Nothing,
    One(u8),
    Several(ByteSet),
}

impl Scanner {
    pub fn new(set: ByteSet) -> Self {
        match set.only_member() {
            Some(byte) => Self::One(byte),
            None if set == ByteSet::NONE => Self::Nothing,
            None => Self::Several(set),
        }
    }

    /// The first such place at or after `from`, or the end of the text.
    #[inline]
    pub fn next(&self, text: &[u8], from: usize) -> usize {
        let rest = &text[from..];
        let distance = match self {
            Self::Nothing => None,
            Self::One(byte) => memchr::memchr(*byte, rest),
            Self::Several(set) => rest.iter().position(|byte| set.contains(*byte)),
        };
        from + distance.unwrap_or(rest.len())
    }
}
