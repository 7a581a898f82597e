//! What the commands print. Each function returns the exit code that goes with it.

use std::fmt::Display;
use std::io::Write;

const COMMANDS: &str = "\
  bin2c [options] [input [output]]     write a file as the elements of a C array
  capabilities                         describe this program, in JSON
  cat [--] file...                     print files
  chdir folder program [argument...]   run a program in a folder
  compare_files [--ignore-eol] a b     exit with 0 if two files are the same
  copy file... destination             copy files; -t destination may come first
  copy_if_different, copy_if_newer     the same, for files that changed or are newer
  copy_directory folder... destination copy what folders hold
  copy_directory_if_different, copy_directory_if_newer
  create_hardlink old new              make a hard link
  create_symlink old new               make a symbolic link
  echo, echo_append [text...]          print text, with and without a line break
  env [NAME=VALUE] [--unset=NAME] [--modify CHANGE] [--] program [argument...]
  environment                          print the environment
  make_directory folder...             make folders and their parents
  md5sum, sha1sum, sha224sum, sha256sum, sha384sum, sha512sum file...
  rename old new                       rename a file or a folder
  rm [-rRf] [--] path...               remove files, or with -r folders
  remove [-f] file..., remove_directory folder...
  sleep seconds...                     wait
  tar [cxt][vf][zjJ] archive [path...] make, unpack or list an archive
  time program [argument...]           run a program and print how long it took
  touch, touch_nocreate file...        set the time of files to now
  true, false                          exit with 0 or 1";

pub fn usage() -> i32 {
    let program = std::env::args_os().next().unwrap_or_default();
    error(format!(
        "cmake version {}\nUsage: {} -E <command> [arguments...]\nAvailable commands:\n  \
         {COMMANDS}",
        crate::VERSION,
        program.display(),
    ))
}

pub fn print(bytes: &[u8]) -> i32 {
    let mut out = std::io::stdout().lock();
    i32::from(out.write_all(bytes).and_then(|()| out.flush()).is_err())
}

pub fn fail(message: impl Display) -> i32 {
    let _ = writeln!(std::io::stderr(), "{message}");
    1
}

pub fn error(message: impl Display) -> i32 {
    fail(format_args!("CMake Error: {message}"))
}

/// Does something for every argument, also after one has failed.
pub fn for_all(args: &[&[u8]], mut action: impl FnMut(&[u8]) -> i32) -> i32 {
    args.iter().fold(0, |code, arg| code.max(action(arg)))
}
