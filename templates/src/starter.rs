//! The project that `offconf init` copies.

const FILES: &[(&str, &[u8])] = include!(concat!(env!("OUT_DIR"), "/starter"));

/// Each file's relative path and content.
pub fn files() -> impl Iterator<Item = (&'static str, &'static [u8])> {
    FILES.iter().copied()
}
