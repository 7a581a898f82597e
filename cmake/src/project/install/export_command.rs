//! `export`.

use super::arguments::Form;
use super::rules::{BuildExport, Exported, Rules};
use crate::project::model::TargetKind;
use crate::{Arg, Error, Interpreter, Result, bail, hash, paths};

pub fn export(cx: &mut Interpreter, args: &[Arg]) -> Result<()> {
    match args {
        [form, name] if form == "PACKAGE" => return register(cx, name),
        [form, ..] if form == "TARGETS" || form == "EXPORT" => {}
        [form, ..] => bail!("export({form}) is not supported"),
        [] => bail!("`export` needs TARGETS, EXPORT or PACKAGE"),
    }
    let form = Form {
        flags: &["APPEND", "EXPORT_LINK_INTERFACE_LIBRARIES"],
        singles: &["EXPORT", "NAMESPACE", "FILE", "CXX_MODULES_DIRECTORY"],
        lists: &["TARGETS"],
        refused: &["ANDROID_MK", "EXPORT_PACKAGE_DEPENDENCIES", "PACKAGE_INFO"],
    };
    let parsed = form.parse_whole(args)?;
    let set = parsed.one("EXPORT");
    let file = parsed.one("FILE").or_else(|| Some(format!("{}.cmake", set.as_ref()?).into()));
    let Some(file) = file.filter(|file| file.ends_with(b".cmake")) else {
        bail!("`export` needs a FILE whose name ends in .cmake")
    };
    let file = paths::absolute(&file, cx.binary_dir());
    let mut targets = Vec::new();
    for name in parsed.all("TARGETS") {
        let id = cx.target_to_change(&name)?;
        if cx.model()[id].kind == TargetKind::Utility || cx.model()[id].is_imported() {
            bail!(
                "`{name}` is no library or program that the project builds, so it cannot be exported"
            );
        }
        targets.push(id);
    }
    let (place, is_strict) = (cx.place(), cx.is_new(103));
    let exports = &mut cx.state::<Rules>().build_exports;
    if let Some(at) = exports.iter().position(|other| other.file == file) {
        match &mut exports[at].source {
            Exported::Targets(known) if parsed.has("APPEND") => {
                known.extend(targets);
                return Ok(());
            }
            _ if is_strict => {
                return Err(
                    Error::new(format!("another `export` writes {file}")).help("add APPEND")
                );
            }
            _ => drop(exports.remove(at)),
        }
    }
    let (namespace, source) = (
        parsed.one("NAMESPACE").unwrap_or_default(),
        set.map_or(Exported::Targets(targets), Exported::Set),
    );
    exports.push(BuildExport { place, file, namespace, source });
    Ok(())
}

/// Notes the build directory in the user's registry of packages, where `find_package` looks.
fn register(cx: &mut Interpreter, name: &Arg) -> Result<()> {
    if name.is_empty()
        || !name.iter().all(|byte| byte.is_ascii_alphanumeric() || b"_.-".contains(byte))
    {
        bail!("`{name}` cannot be the name of a package");
    }
    let is_wanted = if cx.is_new(90) {
        cx.is_on("CMAKE_EXPORT_PACKAGE_REGISTRY")
    } else {
        !cx.is_on("CMAKE_EXPORT_NO_PACKAGE_REGISTRY")
    };
    let Some(home) = cx.env("HOME").filter(|_| is_wanted) else { return Ok(()) };
    let digest = hash::Algorithm::Md5.hex(cx.binary_dir());
    let folder = home.path().join(".cmake/packages").join(name.path());
    let line = [&cx.binary_dir()[..], b"\n"].concat();
    if let Err(cause) =
        std::fs::create_dir_all(&folder).and_then(|()| std::fs::write(folder.join(digest), line))
    {
        cx.warn(format!("cannot register the package in {}: {cause}", folder.display()));
    }
    Ok(())
}
