//! The `file` command.

mod archive;
mod binaries;
mod change;
pub(super) mod configure;
mod copy;
mod dependencies;
mod glob;
mod lock;
mod names;
mod read;
mod strings;
mod transfer;
pub(super) mod write;

use super::keywords::usage;
use crate::hash::Algorithm;
use crate::{Arg, Builtin, Error, Interpreter, Result};

const SUBCOMMANDS: &[(&str, Builtin)] = &[
    ("WRITE", write::write),
    ("APPEND", write::append),
    ("READ", read::read),
    ("STRINGS", strings::strings),
    ("GLOB", glob::glob),
    ("GLOB_RECURSE", glob::glob_recurse),
    ("ARCHIVE_CREATE", archive::create),
    ("ARCHIVE_EXTRACT", archive::extract),
    ("CHMOD", change::chmod),
    ("CHMOD_RECURSE", change::chmod_recurse),
    ("CONFIGURE", configure::content),
    ("COPY", copy::copy),
    ("COPY_FILE", change::copy_file),
    ("CREATE_LINK", change::create_link),
    ("DIFFERENT", read::different),
    ("DOWNLOAD", transfer::download),
    ("GET_RUNTIME_DEPENDENCIES", dependencies::get),
    ("INSTALL", copy::install),
    ("LOCK", lock::lock),
    ("MAKE_DIRECTORY", write::make_directories),
    ("READ_ELF", binaries::read_elf),
    ("READ_SYMLINK", read::read_symlink),
    ("REAL_PATH", names::real_path),
    ("RELATIVE_PATH", names::relative_path),
    ("REMOVE", change::remove),
    ("REMOVE_RECURSE", change::remove_recurse),
    ("RENAME", change::rename),
    ("RPATH_CHANGE", binaries::change),
    ("RPATH_CHECK", binaries::check),
    ("RPATH_REMOVE", binaries::remove),
    ("RPATH_SET", binaries::set),
    ("CHRPATH", binaries::change),
    ("SIZE", read::size),
    ("TIMESTAMP", read::timestamp),
    ("TOUCH", write::touch),
    ("TOUCH_NOCREATE", write::touch_existing),
    ("TO_CMAKE_PATH", names::to_cmake_path),
    ("TO_NATIVE_PATH", names::to_native_path),
    ("UPLOAD", transfer::upload),
];

pub fn file(cx: &mut Interpreter, args: &[Arg]) -> Result<()> {
    let [name, args @ ..] = args else { return Err(usage("file(<sub-command> ...)")) };
    if let Some((_, run)) = SUBCOMMANDS.iter().find(|(known, _)| name == known) {
        return run(cx, args);
    }
    if let Some(algorithm) = Algorithm::from_name(name) {
        return read::hash(cx, algorithm, args);
    }
    if name == "GENERATE" {
        let error = Error::new("file(GENERATE) works only in a project");
        return Err(error.help("a script can use file(CONFIGURE) or file(WRITE)"));
    }
    let error = Error::new(format!("file has no sub-command `{name}`"));
    Err(error.suggest(name, SUBCOMMANDS.iter().map(|&(known, _)| known)))
}
