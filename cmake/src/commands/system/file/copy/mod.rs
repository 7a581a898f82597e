//! `file(COPY)` and `file(INSTALL)`.

mod copier;
mod request;

use crate::commands::system::places::{cannot, in_source, join};
use crate::disk::{self, permissions};
use crate::{Arg, Error, Interpreter, Result, Value, bail, list, paths, value};
use copier::{Copier, Manifest, Method};
use request::{Command, Request};

pub fn copy(cx: &mut Interpreter, args: &[Arg]) -> Result<()> {
    let request = Request::parse(cx, args, Command::Copy)?;
    let copier = Copier::new(&request, parent_mode(cx)?);
    copy_all(cx, copier, &request.destination)
}

pub fn install(cx: &mut Interpreter, args: &[Arg]) -> Result<()> {
    let request = Request::parse(cx, args, Command::Install)?;
    let mut copier = Copier::new(&request, parent_mode(cx)?);
    copier.always = cx.env("CMAKE_INSTALL_ALWAYS").is_some_and(|always| value::is_on(&always));
    copier.method = method(cx)?;
    let mut destination = request.destination.clone();
    let mut manifest = Manifest { root_length: 0 };
    if let Some(root) = cx.env("DESTDIR").filter(|root| !root.is_empty()) {
        let root = paths::absolute(&root, cx.working_dir());
        manifest.root_length = root.len();
        destination = [&root[..], &destination].concat().into();
    }
    copier.manifest = Some(manifest);
    if !request.is_for_folders {
        let made = disk::make_folders(destination.path(), copier.parent_mode);
        made.map_err(cannot("create the directory", &destination))?;
    }
    copy_all(cx, copier, &destination)
}

fn copy_all(cx: &mut Interpreter, copier: Copier, destination: &Value) -> Result<()> {
    let request = copier.request;
    for file in &request.files {
        let (from, name) = match &request.from_folder {
            Some(_) if file.starts_with(b"/") => {
                bail!("with FILES_FROM_DIR, `{file}` must be relative")
            }
            Some(folder) => (join(folder, file), &file[..]),
            None => {
                (in_source(cx, file), file.rsplit(|&byte| byte == b'/').next().unwrap_or_default())
            }
        };
        let to = match request.rename.as_deref().unwrap_or(name) {
            b"" => destination.clone(),
            name => [destination, &b"/"[..], name].concat().into(),
        };
        if file.is_empty() && request.is_for_folders {
            copier.make_folder(cx, &to)?;
        } else if file.is_empty() {
            bail!("the name of a file to copy is empty");
        } else {
            copier.copy(cx, &from, &to, &to)?;
        }
    }
    Ok(())
}

/// The mode of directories that are made only because something below them is.
fn parent_mode(cx: &Interpreter) -> Result<Option<u32>> {
    let names = list::split(&cx.value("CMAKE_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS"));
    let mode = permissions::mode(names.iter().map(|name| &name[..]));
    let mode =
        mode.map_err(|error| error.help("it is in CMAKE_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS"))?;
    Ok((!names.is_empty()).then_some(mode))
}

fn method(cx: &mut Interpreter) -> Result<Method> {
    let name = cx.env("CMAKE_INSTALL_MODE").unwrap_or_default();
    let link = name.strip_suffix(b"_OR_COPY");
    let or_copy = link.is_some();
    match link.unwrap_or(&name) {
        b"" | b"COPY" if !or_copy => Ok(Method::Copy),
        b"ABS_SYMLINK" => Ok(Method::Link { relative: false, or_copy }),
        b"REL_SYMLINK" | b"SYMLINK" => Ok(Method::Link { relative: true, or_copy }),
        _ => Err(Error::new(format!("CMAKE_INSTALL_MODE cannot be `{name}`"))
            .help("use COPY, or SYMLINK, ABS_SYMLINK or REL_SYMLINK with or without _OR_COPY")),
    }
}
