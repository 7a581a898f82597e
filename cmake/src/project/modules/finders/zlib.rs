//! FindZLIB.

use super::imported;
use crate::project::modules::calling::{Call, defined, is_true, mark_advanced, read};
use crate::project::modules::standard_args::Findings;
use crate::{Interpreter, Result, Value};

pub fn find(cx: &mut Interpreter) -> Result<()> {
    search(
        cx,
        Call::new("find_path").words("ZLIB_INCLUDE_DIR NAMES zlib.h PATH_SUFFIXES include"),
    )?;
    mark_advanced(cx, "ZLIB_INCLUDE_DIR");
    if !is_true(cx, "ZLIB_LIBRARY") {
        find_libraries(cx)?;
    }
    read_version(cx);
    let findings = Findings::new(
        "ZLIB",
        &["ZLIB_LIBRARY", "ZLIB_INCLUDE_DIR"],
        cx.get("ZLIB_VERSION").cloned(),
    );
    if !(Findings { handles_components: true, ..findings }).report(cx)? {
        return Ok(());
    }
    cx.set("ZLIB_INCLUDE_DIRS", cx.value("ZLIB_INCLUDE_DIR"));
    if !is_true(cx, "ZLIB_LIBRARIES") {
        cx.set("ZLIB_LIBRARIES", cx.value("ZLIB_LIBRARY"));
    }
    const TARGET: &str = "ZLIB::ZLIB";
    if !imported::is_wanted(cx, TARGET) {
        return Ok(());
    }
    imported::library(cx, TARGET, "UNKNOWN")?;
    imported::set(cx, TARGET, "INTERFACE_INCLUDE_DIRECTORIES", cx.value("ZLIB_INCLUDE_DIR"))?;
    let mut kinds = vec!["RELEASE", "DEBUG"];
    kinds.retain(|kind| is_true(cx, format!("ZLIB_LIBRARY_{kind}")));
    for kind in &kinds {
        imported::set(
            cx,
            TARGET,
            &format!("IMPORTED_LOCATION_{kind}"),
            cx.value(format!("ZLIB_LIBRARY_{kind}")),
        )?;
    }
    if kinds.is_empty() {
        return imported::set(cx, TARGET, "IMPORTED_LOCATION", cx.value("ZLIB_LIBRARY"));
    }
    imported::set(cx, TARGET, "IMPORTED_CONFIGURATIONS", kinds.join(";").into())
}

/// `ZLIB_ROOT` comes first, whatever the policy on such variables says.
fn search(cx: &mut Interpreter, call: Call) -> Result<()> {
    let call = call.arg("OPTIONAL");
    if is_true(cx, "ZLIB_ROOT") {
        let roots = crate::list::split(&cx.value("ZLIB_ROOT"));
        call.clone().arg("PATHS").args(roots).arg("NO_DEFAULT_PATH").run(cx)?;
    }
    call.run(cx)
}

fn find_libraries(cx: &mut Interpreter) -> Result<()> {
    const SUFFIXES: &str = "CMAKE_FIND_LIBRARY_SUFFIXES";
    cx.in_scope(|cx| {
        if is_true(cx, "ZLIB_USE_STATIC_LIBS") {
            cx.set(SUFFIXES, ".a");
        }
        for names in [
            "ZLIB_LIBRARY_RELEASE NAMES z zlib zlibstatic",
            "ZLIB_LIBRARY_DEBUG NAMES zd zlibd zlibstaticd",
        ] {
            search(
                cx,
                Call::new("find_library").words(names).words("NAMES_PER_DIR PATH_SUFFIXES lib"),
            )?;
        }
        Ok::<_, crate::Error>(())
    })?;
    let [release, debug] = ["ZLIB_LIBRARY_RELEASE", "ZLIB_LIBRARY_DEBUG"].map(|name| {
        mark_advanced(cx, name);
        is_true(cx, name).then(|| cx.value(name))
    });
    let library: Value = match (release, debug) {
        (Some(release), Some(debug)) if release != debug && is_true(cx, "CMAKE_BUILD_TYPE") => {
            format!("optimized;{release};debug;{debug}").into()
        }
        (Some(only), _) | (None, Some(only)) => only,
        (None, None) => "ZLIB_LIBRARY-NOTFOUND".into(),
    };
    cx.set("ZLIB_LIBRARIES", &library);
    cx.set("ZLIB_LIBRARY", library);
    Ok(())
}

fn read_version(cx: &mut Interpreter) {
    let header = read(cx, &format!("{}/zlib.h", cx.value("ZLIB_INCLUDE_DIR")));
    let Some(text) = defined(&header, "ZLIB_VERSION") else { return };
    let text = text.trim_matches('"');
    let version =
        text.split(|it: char| !it.is_ascii_digit() && it != '.').next().unwrap_or_default();
    let version = version.trim_end_matches('.');
    cx.set("ZLIB_VERSION", version);
    cx.set("ZLIB_VERSION_STRING", version);
    let mut parts = version.split('.');
    for name in ["MAJOR", "MINOR", "PATCH"] {
        let part = parts.next().unwrap_or_default();
        cx.set(format!("ZLIB_VERSION_{name}"), part);
        cx.set(format!("ZLIB_{name}_VERSION"), part);
    }
    cx.set("ZLIB_VERSION_TWEAK", parts.next().unwrap_or_default());
}
