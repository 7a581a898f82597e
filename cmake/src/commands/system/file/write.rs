//! Writing and touching files, and making directories.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::path::Path;

use crate::commands::system::keywords::{Grammar, usage};
use crate::commands::system::places::{cannot, in_source, in_working, prepare_to_write};
use crate::{Arg, Category, Error, Interpreter, Result, Value, bail, disk, list};

pub fn write(cx: &mut Interpreter, args: &[Arg]) -> Result<()> {
    let [path, content @ ..] = args else { return Err(usage("file(WRITE <file> <content>...)")) };
    store(cx, &in_source(cx, path), &list::join_with(content, b""), false)
}

pub fn append(cx: &mut Interpreter, args: &[Arg]) -> Result<()> {
    let [path, content @ ..] = args else { return Err(usage("file(APPEND <file> <content>...)")) };
    store(cx, &in_source(cx, path), &list::join_with(content, b""), true)
}

/// The old `write_file` command.
pub fn write_file(cx: &mut Interpreter, args: &[Arg]) -> Result<()> {
    let [path, rest @ ..] = args else {
        return Err(usage("write_file(<file> <text>... [APPEND])"));
    };
    if rest.is_empty() {
        return Err(usage("write_file(<file> <text>... [APPEND])"));
    }
    warn_of_old_command(cx, "write_file", "WRITE")?;
    let mut content = list::join_with(rest.iter().filter(|arg| *arg != "APPEND"), b"");
    content.push(b"\n");
    store(cx, &in_working(cx, path), &content, rest.iter().any(|arg| arg == "APPEND"))
}

fn warn_of_old_command(cx: &mut Interpreter, old: &str, new: &str) -> Result<()> {
    let text = format!("The '{old}' command has been superseded.  Use 'file({new})' instead.");
    cx.diagnose(Category::Deprecated, text)
}

fn store(cx: &Interpreter, path: &Value, content: &[u8], append: bool) -> Result<()> {
    prepare_to_write(cx, path)?;
    let written = open(path.path(), append).and_then(|mut file| file.write_all(content));
    written.map_err(cannot("write", path))
}

/// Makes the file's folder if that is missing. A read-only file is written, and stays read-only.
fn open(path: &Path, append: bool) -> io::Result<File> {
    let open =
        || File::options().write(true).create(true).append(append).truncate(!append).open(path);
    match open() {
        Err(error) if error.kind() == ErrorKind::NotFound => {
            disk::make_parent(path).and_then(|()| open())
        }
        Err(error) if error.kind() == ErrorKind::PermissionDenied => {
            let Ok(mode) = path.metadata().map(|metadata| disk::mode(&metadata)) else {
                return Err(error);
            };
            let file =
                disk::set_mode(path, mode | 0o200).and_then(|()| open()).map_err(|_| error)?;
            disk::set_mode(path, mode).map(|()| file)
        }
        result => result,
    }
}

pub fn touch(cx: &mut Interpreter, args: &[Arg]) -> Result<()> {
    touch_all(cx, args, true)
}

pub fn touch_existing(cx: &mut Interpreter, args: &[Arg]) -> Result<()> {
    touch_all(cx, args, false)
}

fn touch_all(cx: &Interpreter, files: &[Arg], create: bool) -> Result<()> {
    for file in files {
        let path = in_source(cx, file);
        prepare_to_write(cx, &path)?;
        disk::touch(path.path(), create).map_err(cannot("touch", &path))?;
    }
    Ok(())
}

pub fn make_directories(cx: &mut Interpreter, args: &[Arg]) -> Result<()> {
    let (folders, options) = args.split_at(args.iter().take_while(|arg| *arg != "RESULT").count());
    let options = Grammar { singles: &["RESULT"], ..Grammar::default() }.parse_all(options)?;
    let mut outcome = Ok(());
    for folder in folders {
        let path = in_source(cx, folder);
        prepare_to_write(cx, &path)?;
        if let Err(cause) = fs::create_dir_all(path.path()) {
            let reason = disk::reason(&cause);
            outcome = Err(format!("Failed to create directory: {path} Error: {reason}"));
            break;
        }
    }
    options.conclude(cx, "RESULT", outcome, Error::new)
}

/// The old `make_directory` command, which never reported a failure.
pub fn make_directory(cx: &mut Interpreter, args: &[Arg]) -> Result<()> {
    let [folder] = args else { bail!("make_directory takes one directory") };
    warn_of_old_command(cx, "make_directory", "MAKE_DIRECTORY")?;
    let path = in_working(cx, folder);
    prepare_to_write(cx, &path)?;
    let _ = fs::create_dir_all(path.path());
    Ok(())
}
