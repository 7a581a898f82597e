//! `cmake -E`: small portable commands for build rules and scripts.

mod bin2c;
mod copy;
mod depfile;
mod files;
mod lint;
mod programs;
mod show;
mod tar;
mod usage;

use std::ffi::OsString;
use std::os::unix::ffi::OsStrExt;

use crate::disk::When;
use files::Link;

/// The objects of the File API that offconf writes, each with its major and minor version.
pub const FILE_API_KINDS: [(&str, u64, u64); 4] =
    [("codemodel", 2, 8), ("cache", 2, 0), ("cmakeFiles", 1, 0), ("toolchains", 1, 0)];

/// The version of CMake, as its JSON has it.
pub fn version() -> serde_json::Value {
    let number = |index| crate::VERSION.split('.').nth(index).and_then(|n| n.parse::<u32>().ok());
    serde_json::json!({
        "isDirty": false,
        "major": number(0),
        "minor": number(1),
        "patch": number(2),
        "string": crate::VERSION,
        "suffix": "",
    })
}

/// Runs the command that follows `-E`, and returns its exit code.
pub fn run(args: &[OsString]) -> i32 {
    let args: Vec<&[u8]> = args.iter().map(|arg| arg.as_bytes()).collect();
    let [command, args @ ..] = &args[..] else { return usage::usage() };
    match (*command, args) {
        (b"__run_co_compile", _) => lint::lint_and_compile(args),
        (b"absolute_depfile", [folder, from, to]) => depfile::make_absolute(folder, from, to),
        (b"bin2c", _) => bin2c::run(args),
        (b"capabilities", _) => show::capabilities(args),
        (b"cat", _) => show::cat(args),
        (b"chdir", [folder, program, args @ ..]) => programs::chdir(folder, program, args),
        (b"cmake_echo_color", _) => show::echo_color(args),
        (b"cmake_symlink_executable", [real, name]) => files::link_versions(&[real, name]),
        (b"cmake_symlink_library", [real, soname, name]) => {
            files::link_versions(&[real, soname, name])
        }
        (b"compare_files", _) => files::compare(args),
        (b"copy", [_, _, ..]) => copy::files("copy", args, When::Always),
        (b"copy_if_different", [_, _, ..]) => {
            copy::files("copy_if_different", args, When::Different)
        }
        (b"copy_if_newer", [_, _, ..]) => copy::files("copy_if_newer", args, When::Newer),
        (b"copy_directory", [_, _, ..]) => copy::folders("copy_directory", args, When::Always),
        (b"copy_directory_if_different", [_, _, ..]) => {
            copy::folders("copy_directory_if_different", args, When::Different)
        }
        (b"copy_directory_if_newer", [_, _, ..]) => {
            copy::folders("copy_directory_if_newer", args, When::Newer)
        }
        (b"create_hardlink", [old, new]) => files::link(old, new, Link::Hard),
        (b"create_symlink", [old, new]) => files::link(old, new, Link::Symbolic),
        (b"echo", _) => usage::print(&[&args.join(&b' ')[..], b"\n"].concat()),
        (b"echo_append", _) => usage::print(&args.join(&b' ')),
        (b"env", _) => programs::env(args),
        (b"environment", _) => show::environment(),
        (b"false", _) => 1,
        (b"make_directory", [_, ..]) => files::make_folders(args),
        (
            b"md5sum" | b"sha1sum" | b"sha224sum" | b"sha256sum" | b"sha384sum" | b"sha512sum",
            [_, ..],
        ) => show::checksums(&command[..command.len() - "sum".len()], args),
        (b"remove", [_, ..]) => files::remove(args),
        (b"remove_directory", [_, ..]) => files::remove_folders(args),
        (b"rename", [old, new]) => files::rename(old, new),
        (b"rm", [_, ..]) => files::rm(args),
        (b"server", _) => {
            usage::error("CMake server mode has been removed in favor of the file-api.")
        }
        (b"sleep", [_, ..]) => programs::sleep(args),
        (b"tar", [flags, archive, args @ ..]) => tar::run(flags, archive, args),
        (b"time", [program, args @ ..]) => programs::time(program, args),
        (b"touch", [_, ..]) => files::touch("touch", args, true),
        (b"touch_nocreate", [_, ..]) => files::touch("touch_nocreate", args, false),
        (b"true", _) => 0,
        _ => usage::usage(),
    }
}
