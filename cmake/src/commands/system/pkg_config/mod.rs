//! `cmake_pkg_config`, which reads `.pc` files without the `pkg-config` program.

mod package;
mod settings;
mod version;

use bstr::ByteSlice;

use super::keywords::{Grammar, Keywords, usage};
use super::places::{cannot, in_working, join};
use crate::{Arg, Error, Interpreter, Result, Value, list, paths};
use package::{Package, Strictness};
use settings::Settings;

const GRAMMAR: Grammar = Grammar {
    flags: &["REQUIRED", "EXACT", "QUIET"],
    singles: &[
        "STRICTNESS",
        "ENV_MODE",
        "DISABLE_UNINSTALLED",
        "PC_SYSROOT_DIR",
        "TOP_BUILD_DIR",
        "ALLOW_SYSTEM_INCLUDES",
        "ALLOW_SYSTEM_LIBS",
    ],
    lists: &["PC_LIBDIR", "PC_PATH", "SYSTEM_INCLUDE_DIRS", "SYSTEM_LIBRARY_DIRS"],
};

pub fn cmake_pkg_config(cx: &mut Interpreter, args: &[Arg]) -> Result<()> {
    match args {
        [form, name, options @ ..] if form == "EXTRACT" => {
            extract(cx, name, &GRAMMAR.parse(options)?)
        }
        [form, ..] if form == "IMPORT" || form == "POPULATE" => {
            let error = Error::new(format!("cmake_pkg_config({form}) is not supported"));
            Err(error
                .help("use pkg_check_modules(... IMPORTED_TARGET) from find_package(PkgConfig)"))
        }
        _ => Err(usage("cmake_pkg_config(EXTRACT <package> [<version>] [...])")),
    }
}

fn extract(cx: &mut Interpreter, name: &Value, options: &Keywords) -> Result<()> {
    let settings = Settings::new(cx, options)?;
    match load(cx, name, options, &settings)? {
        Ok(package) => publish(cx, &package, &settings),
        Err(reason) if options.has("REQUIRED") => return Err(Error::new(reason)),
        Err(_) if options.has("QUIET") => {}
        Err(reason) => cx.warn(reason),
    }
    Ok(())
}

/// The package, or why it cannot be used.
fn load(
    cx: &mut Interpreter,
    name: &Value,
    options: &Keywords,
    settings: &Settings,
) -> Result<Result<Package, String>> {
    let strictness = Strictness::parse(options.value("STRICTNESS"))?;
    let Some(path) = locate(cx, name, settings) else {
        return Ok(Err(format!("Could not find pkg-config: '{name}'")));
    };
    let text = std::fs::read(path.path()).map_err(cannot("read", &path))?;
    let mut variables = vec![
        ("pcfiledir", paths::folder(&path)),
        ("pc_sysrootdir", settings.sysroot.clone().unwrap_or("/".into())),
        ("pc_path", list::join_with(&settings.folders, b":")),
    ];
    variables.extend(settings.top_build_folder.clone().map(|folder| ("pc_top_builddir", folder)));
    let package = match Package::parse(&text, strictness, &variables) {
        Ok(package) => package,
        Err(stage) => return Ok(Err(format!("{stage} failed for file '{path}'"))),
    };
    let (version, wanted) =
        (package.field("Version"), options.loose.first().map_or(&[][..], |wanted| wanted));
    let (kind, wanted) = if options.has("EXACT") {
        let (_, exact) = version::split_requirement(wanted);
        ("exact version", Some(exact).filter(|exact| *exact != version))
    } else {
        (
            "version",
            Some(wanted).filter(|wanted| !wanted.is_empty() && !version::meets(version, wanted)),
        )
    };
    let version = version.as_bstr();
    Ok(match wanted.map(<[u8]>::as_bstr) {
        Some(wanted) => Err(format!(
            "Package '{name}' version '{version}' does not meet {kind} requirement '{wanted}'"
        )),
        None => Ok(package),
    })
}

fn locate(cx: &Interpreter, name: &Value, settings: &Settings) -> Option<Value> {
    let mut candidates = Vec::new();
    if name.ends_with(b".pc") {
        candidates.push(name.clone());
    }
    for end in ["-uninstalled.pc", ".pc"].into_iter().skip(settings.skips_uninstalled.into()) {
        candidates.extend(
            settings.folders.iter().map(|folder| join(folder, &[name, end.as_bytes()].concat())),
        );
    }
    let paths = candidates.iter().map(|path| in_working(cx, path));
    paths.inspect(|path| cx.consult(path.path())).find(|path| path.path().is_file())
}

fn publish(cx: &mut Interpreter, package: &Package, settings: &Settings) {
    let mut set = |name: &str, suffix: &str, value: Value| {
        cx.set(format!("CMAKE_PKG_CONFIG_{name}{suffix}"), value)
    };
    for field in ["Name", "Description", "Version"] {
        set(&field.to_uppercase(), "", package.field(field).into());
    }
    for field in ["Conflicts", "Provides", "Requires", "Requires.private"] {
        set(&field.to_uppercase().replace('.', "_"), "", list::join(package.packages(field)));
    }
    for (private, suffix) in [("", ""), (".private", "_PRIVATE")] {
        let cflags = settings.adjust(
            package.words(&format!("Cflags{private}")),
            b"-I",
            &settings.system_includes,
        );
        let libs = settings.adjust(
            package.words(&format!("Libs{private}")),
            b"-L",
            &settings.system_libraries,
        );
        let only = |flags: &[Value], start: &[u8]| {
            list::join(flags.iter().filter(|flag| flag.starts_with(start)))
        };
        let but = |flags: &[Value], starts: &[&[u8]]| {
            list::join(
                flags.iter().filter(|flag| !starts.iter().any(|start| flag.starts_with(start))),
            )
        };
        set("CFLAGS", suffix, list::join_with(&cflags, b" "));
        set("INCLUDES", suffix, only(&cflags, b"-I"));
        set("COMPILE_OPTIONS", suffix, but(&cflags, &[b"-I"]));
        set("LIBS", suffix, list::join_with(&libs, b" "));
        set("LIBDIRS", suffix, only(&libs, b"-L"));
        set("LIBNAMES", suffix, only(&libs, b"-l"));
        set("LINK_OPTIONS", suffix, but(&libs, &[b"-L", b"-l"]));
    }
}
