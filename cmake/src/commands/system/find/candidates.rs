//! The folders in which a file, a library or a program is looked for.

use bstr::ByteSlice;

use super::listing::is_folder;
use super::request::{Kind, Request};
use super::route::{self, Source, of_arguments, of_environment, of_variable};
use crate::commands::system::places::join;
use crate::{Interpreter, Value, disk, value};

pub fn folders(cx: &mut Interpreter, request: &Request) -> Vec<Value> {
    let Request { kind, route, .. } = request;
    let own = format!("CMAKE_{}_PATH", kind.word());
    let bundles = if *kind == Kind::Program { "APPBUNDLE" } else { "FRAMEWORK" };
    let ignored_prefixes = route::ignored(cx, "PREFIX_PATH");
    let subfolders = subfolders(cx, *kind);
    let below = |prefixes: Vec<Value>| {
        let mut folders = Vec::new();
        for prefix in prefixes.into_iter().filter(|prefix| !ignored_prefixes.contains(prefix)) {
            folders.extend(subfolders.iter().map(|subfolder| join(&prefix, subfolder)));
            if prefix != "/" {
                folders.push(prefix);
            }
        }
        folders
    };
    let mut folders = Vec::new();
    if route.uses(cx, Source::PackageRoot) {
        folders.extend(below(route::package_roots(cx)));
    }
    if route.uses(cx, Source::Variables) {
        folders.extend(below(of_variable(cx, "CMAKE_PREFIX_PATH")));
        folders.extend(of_variable(cx, &own));
        folders.extend(of_variable(cx, &format!("CMAKE_{bundles}_PATH")));
    }
    if route.uses(cx, Source::Environment) {
        folders.extend(below(of_environment(cx, "CMAKE_PREFIX_PATH")));
        folders.extend(of_environment(cx, &own));
        folders.extend(of_environment(cx, format!("CMAKE_{bundles}_PATH")));
    }
    folders.extend(of_arguments(cx, &route.hints));
    if route.uses(cx, Source::SystemEnvironment) {
        match kind {
            Kind::File | Kind::Path => folders.extend(of_environment(cx, "INCLUDE")),
            Kind::Library => folders.extend(of_environment(cx, "LIB")),
            Kind::Program => {}
        }
        folders.extend(of_environment(cx, "PATH"));
    }
    if route.uses(cx, Source::Platform) {
        folders.extend(below(route.platform_prefixes(cx)));
        folders.extend(of_variable(cx, &format!("CMAKE_SYSTEM_{}_PATH", kind.word())));
        folders.extend(of_variable(cx, &format!("CMAKE_SYSTEM_{bundles}_PATH")));
    }
    folders.extend(of_arguments(cx, &route.paths));

    let mut suffixed = Vec::new();
    for folder in route::without_repeats(folders) {
        suffixed.extend(route.suffixes.iter().map(|suffix| join(&folder, suffix)));
        suffixed.push(folder);
    }
    let ignored = route::ignored(cx, "PATH");
    suffixed.retain(|folder| !ignored.contains(folder));
    let folders = route.reroot(cx, kind.word(), suffixed);
    match if *kind == Kind::Library { lib_suffix(cx) } else { None } {
        Some(suffix) => {
            let mut variants = Vec::new();
            for folder in &folders {
                add_variants(cx, &join(folder, b""), 0, &suffix, &mut variants);
            }
            route::without_repeats(variants)
        }
        None => folders,
    }
}

/// Where things of this kind are below a prefix.
fn subfolders(cx: &Interpreter, kind: Kind) -> Vec<Value> {
    let base = match kind {
        Kind::Program => return vec!["bin".into(), "sbin".into()],
        Kind::Library => b"lib".as_slice(),
        Kind::File | Kind::Path => b"include",
    };
    let triple = cx.value("CMAKE_LIBRARY_ARCHITECTURE");
    if triple.is_empty() {
        return vec![base.into()];
    }
    vec![join(base, &triple.replacen("-unknown-", "-", 1)), join(base, &triple), base.into()]
}

/// The `64` of `lib64`, if this platform has such folders.
fn lib_suffix(cx: &Interpreter) -> Option<Value> {
    let custom = cx.get("CMAKE_FIND_LIBRARY_CUSTOM_LIB_SUFFIX").cloned();
    custom.or_else(|| platform_lib_suffix(cx).map(Value::from))
}

pub fn platform_lib_suffix(cx: &Interpreter) -> Option<&'static str> {
    let (suffix, property) = match &cx.value("CMAKE_SIZEOF_VOID_P")[..] {
        _ if cx.value("CMAKE_INTERNAL_PLATFORM_ABI") == "ELF X32" => {
            ("x32", "FIND_LIBRARY_USE_LIBX32_PATHS")
        }
        b"8" => ("64", "FIND_LIBRARY_USE_LIB64_PATHS"),
        b"4" => ("32", "FIND_LIBRARY_USE_LIB32_PATHS"),
        _ => return None,
    };
    cx.global_properties.get(property).is_some_and(|choice| value::is_on(choice)).then_some(suffix)
}

/// Adds the folder with `lib64/` for each `lib/` after `start`, and with `64` below it, as far as
/// they exist and are not the same folder by another name. `folder` ends in a slash.
fn add_variants(
    cx: &Interpreter,
    folder: &Value,
    start: usize,
    suffix: &[u8],
    variants: &mut Vec<Value>,
) {
    let is_other = |variant: &Value, plain: &Value| {
        is_folder(cx, variant) && !disk::is_same_file(variant.path(), plain.path())
    };
    if let Some(offset) = folder[start..].find("lib/") {
        let end = start + offset + "lib".len();
        let (plain, wide) = (folder.slice(0..end), Value::from([&folder[..end], suffix].concat()));
        if is_other(&wide, &plain) {
            add_variants(
                cx,
                &[&wide, &folder[end..]].concat().into(),
                wide.len(),
                suffix,
                variants,
            );
        }
        if is_folder(cx, &plain) {
            add_variants(cx, folder, end, suffix, variants);
        }
        return;
    }
    let plain = folder.slice(0..(folder.len() - 1).max(1));
    if is_folder(cx, &plain) {
        let wide = join(&plain, suffix);
        variants.extend(is_other(&wide, &plain).then_some(wide));
        variants.push(plain);
    }
}
