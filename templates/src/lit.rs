//! lit configs and their Python helpers.

const FILES: &[(&str, &[u8])] = include!(concat!(env!("OUT_DIR"), "/lit"));

/// The Python packages that every build directory with tests gets a copy of.
pub fn helpers() -> impl Iterator<Item = (&'static str, &'static [u8])> {
    FILES.iter().copied()
}
