//! Paths as a manifest spells them, and which of them the build may write.

use camino::Utf8Path;

use super::Text;
use super::limits::LONGEST_PATH;
use crate::characters::refused_by_ninja;
use crate::error::Result;
use crate::lexical::{normal, under};

/// Where the generators of a cross build are made, under the build directory.
pub const BUILD_MACHINE: &str = "build-machine";

/// Files and folders at the top of the build directory that no output may be or lie in.
const OURS: &[&str] = &[
    ".offconf",
    ".ninja_deps",
    ".ninja_lock",
    ".ninja_log",
    "build.ninja",
    "compile_commands.json",
    "plan.json",
    "obj",
    BUILD_MACHINE,
];

/// Ninja targets that every project has.
const STANDARD_TARGETS: &[&str] = &["all", "check", "clean", "install"];

/// File systems allow 255 bytes, and we add prefixes and suffixes.
const LONGEST_NAME: usize = 200;

/// Refuses a path that Ninja cannot carry.
pub fn carried(path: &Text) -> Result<()> {
    let Some(character) = refused_by_ninja(path.as_str()) else { return Ok(()) };
    let error = path.error(format!("`{}` holds {character}", path.value.escape_debug()));
    Err(error.help("Ninja cannot carry that character in a path; rename the file or folder"))
}

pub fn check_length(path: &Text) -> Result<()> {
    if path.value.len() > LONGEST_PATH {
        return Err(path.error(format!("a path is at most {LONGEST_PATH} bytes long")));
    }
    Ok(())
}

/// Refuses what cannot name a file without its folder.
pub fn file_name(name: &Text) -> Result<()> {
    let fault = match name.as_str() {
        "" => "it is empty",
        "." | ".." => "it names a folder",
        text if text.contains('/') => "it holds a slash",
        text if text.starts_with('-') => "commands would take it for a flag",
        text if text.len() > LONGEST_NAME => "it is too long",
        _ => return carried(name),
    };
    Err(name.error(format!("`{}` cannot be a file name: {fault}", name.value)))
}

/// Refuses what cannot be both a file name and a Ninja target.
pub fn target_name(name: &Text) -> Result<()> {
    file_name(name)?;
    let is_file_of_ours = OURS.contains(&name.as_str()) && name.value.contains('.');
    if is_file_of_ours || STANDARD_TARGETS.contains(&name.as_str()) {
        let error = name.error(format!("`{}` is already a Ninja target", name.value));
        return Err(error.help("choose another name; `output-name` can keep that of the file"));
    }
    Ok(())
}

/// A folder under the build directory, relative to it. A relative `path` starts at `home`.
pub fn output_folder(path: &Text, build: &Utf8Path, home: &Utf8Path) -> Result<String> {
    check_length(path)?;
    let full = format!("{}/", normal(build.join(home).join(&path.value).as_str()));
    let Some(inside) = under(&full, build).map(|inside| inside.trim_end_matches('/')) else {
        let error = path.error(format!("`{}` lies outside the build directory", path.value));
        return Err(error.help("a build writes nowhere else; give a relative path with no `..`"));
    };
    if let Some(ours) = inside.split('/').next().filter(|first| OURS.contains(first)) {
        let error = path.error(format!("offconf keeps `{ours}` in the build directory for itself"));
        return Err(error.help("choose another name"));
    }
    for part in inside.split_terminator('/') {
        file_name(&path.with(part))?;
    }
    Ok(inside.to_owned())
}

/// The same for a file.
pub fn output(path: &Text, build: &Utf8Path, home: &Utf8Path) -> Result<Text> {
    let inside = output_folder(path, build, home)?;
    let fault = match inside.as_str() {
        _ if path.value.ends_with('/') => "is a folder",
        "" | "bin" | "lib" => "is a folder of the build",
        super::FILE_NAME | "CMakeCache.txt" => "would pass the build directory off as another's",
        name if STANDARD_TARGETS.contains(&name) => "is already a Ninja target",
        _ => return Ok(path.with(inside)),
    };
    Err(path.error(format!("the output `{}` {fault}", path.value)).help("choose another name"))
}
