//! The projects that `offconf init` copies.

type File = (&'static str, &'static [u8]);

const STARTER: &[File] = include!(concat!(env!("OUT_DIR"), "/starter"));
const EXAMPLES: &[File] = include!(concat!(env!("OUT_DIR"), "/examples"));

/// Each file's relative path and content.
pub fn files() -> Vec<File> {
    STARTER.to_vec()
}

/// The names of the short applications.
pub fn examples() -> impl Iterator<Item = &'static str> {
    EXAMPLES.iter().filter_map(|(path, _)| path.strip_suffix("/offload.toml"))
}

/// The files of one of them.
pub fn example(name: &str) -> Vec<File> {
    let own = |(path, bytes): &File| Some((path.strip_prefix(name)?.strip_prefix('/')?, *bytes));
    EXAMPLES.iter().filter_map(own).collect()
}
