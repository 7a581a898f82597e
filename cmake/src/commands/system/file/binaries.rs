//! Reads and changes where a program or library looks for its libraries, as install scripts do.

use bstr::ByteSlice;

use crate::commands::system::keywords::{Grammar, Keywords, usage};
use crate::commands::system::places::{cannot, in_working};
use crate::elf::{self, Elf};
use crate::{Arg, Error, Interpreter, Result, Value, disk};

pub fn read_elf(cx: &mut Interpreter, args: &[Arg]) -> Result<()> {
    let [path, options @ ..] = args else {
        return Err(usage("file(READ_ELF <file> RPATH <variable>)"));
    };
    let singles = &["RPATH", "RUNPATH", "CAPTURE_ERROR"];
    let options = Grammar { singles, ..Grammar::default() }.parse(options)?;
    let file = in_working(cx, path);
    cx.consult(file.path());
    file.path().metadata().map_err(cannot("read", &file))?;
    let Ok(Some(elf)) = elf::read(file.path()) else {
        let Some(variable) = options.value("CAPTURE_ERROR") else {
            return Err(Error::io("read", file.path(), "it is not a valid ELF file"));
        };
        cx.set(variable, "not a valid ELF file");
        return Ok(());
    };
    for (keyword, search) in [("RPATH", &elf.rpath), ("RUNPATH", &elf.runpath)] {
        if let (Some(variable), Some(search)) = (options.value(keyword), search) {
            cx.set(variable, search.text.replace(":", ";"));
        }
    }
    Ok(())
}

/// Removes a file whose search path lacks the given one, so that it is installed afresh.
pub fn check(cx: &mut Interpreter, args: &[Arg]) -> Result<()> {
    let options = Grammar { singles: &["FILE", "RPATH"], ..Grammar::default() }.parse_all(args)?;
    let (file, wanted) = (in_working(cx, options.required("FILE")?), options.required("RPATH")?);
    let elf = elf::read(file.path()).ok().flatten().unwrap_or_default();
    let is_right = match elf.search_paths().next() {
        Some(present) => !wanted.is_empty() && locate(&present.text, wanted).is_some(),
        None => wanted.is_empty(),
    };
    if is_right || !file.path().is_file() {
        return Ok(());
    }
    disk::remove_file(file.path()).map_err(cannot("remove", &file))
}

pub fn change(cx: &mut Interpreter, args: &[Arg]) -> Result<()> {
    let flags = &["INSTALL_REMOVE_ENVIRONMENT_RPATH"];
    let options = Grammar { flags, singles: &["FILE", "OLD_RPATH", "NEW_RPATH"], lists: &[] }
        .parse_all(args)?;
    let (old, new) = (options.required("OLD_RPATH")?, options.required("NEW_RPATH")?);
    let changed = rewrite(cx, &options, new, |present| {
        let Some(start) = locate(present, old) else {
            return match locate(present, new) {
                Some(_) => Ok(present.to_vec()),
                None => {
                    Err(format!("its search path is `{}`, which lacks `{old}`", present.as_bstr()))
                }
            };
        };
        let (mut before, after) = (&present[..start], &present[start + old.len()..]);
        if options.has(flags[0]) {
            before = b"";
        } else if new.is_empty() && after.is_empty() {
            before = before.strip_suffix(b":").unwrap_or(before);
        }
        Ok([before, new, after].concat())
    })?;
    announce(cx, changed, "Set non-toolchain portion of runtime path", new);
    Ok(())
}

pub fn set(cx: &mut Interpreter, args: &[Arg]) -> Result<()> {
    let options =
        Grammar { singles: &["FILE", "NEW_RPATH"], ..Grammar::default() }.parse_all(args)?;
    let new = options.required("NEW_RPATH")?;
    let changed = rewrite(cx, &options, new, |_| Ok(new.to_vec()))?;
    announce(cx, changed, "Set non-toolchain portion of runtime path", new);
    Ok(())
}

pub fn remove(cx: &mut Interpreter, args: &[Arg]) -> Result<()> {
    let options = Grammar { singles: &["FILE"], ..Grammar::default() }.parse_all(args)?;
    if let Some(file) = rewrite(cx, &options, b"", |_| Ok(Vec::new()))? {
        cx.status(format!("Removed runtime path from \"{file}\"").as_bytes());
    }
    Ok(())
}

fn announce(cx: &mut Interpreter, changed: Option<&Value>, what: &str, new: &Value) {
    if let Some(file) = changed {
        cx.status(format!("{what} of \"{file}\" to \"{new}\"").as_bytes());
    }
}

/// Passes each search path through `edit`, and returns the file if that changed it.
fn rewrite<'a>(
    cx: &Interpreter,
    options: &Keywords<'a>,
    new: &[u8],
    edit: impl Fn(&[u8]) -> Result<Vec<u8>, String>,
) -> Result<Option<&'a Value>> {
    let given = options.required("FILE")?;
    let file = in_working(cx, given);
    cx.note_written(file.path());
    let refuse = |reason: &str| Error::io("change the runtime path of", file.path(), reason);
    let elf: Elf = match elf::read(file.path()).map_err(cannot("read", &file))? {
        Some(elf) if elf.search_paths().next().is_some() => elf,
        _ if new.is_empty() => return Ok(None),
        Some(elf) if !elf.is_dynamic() => return Ok(None),
        Some(_) => return Err(refuse("it was linked without one")),
        None => return Err(refuse("it is not an ELF file")),
    };
    let texts =
        elf.search_paths().map(|present| edit(&present.text).map_err(|reason| refuse(&reason)));
    let texts: Vec<_> = texts.collect::<Result<_>>()?;
    elf.rewrite(file.path(), &texts).map_err(|cause| refuse(&disk::reason(&cause)))?;
    let is_changed =
        elf.search_paths().zip(&texts).any(|(old, new)| old.text != *new || new.is_empty());
    Ok(is_changed.then_some(given))
}

/// Where `part` stands in a search path, as whole entries.
fn locate(search_path: &[u8], part: &[u8]) -> Option<usize> {
    [b":", search_path, b":"].concat().find([b":", part, b":"].concat())
}
