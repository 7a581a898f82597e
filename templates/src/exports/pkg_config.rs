//! A `.pc` file for each library, and one for the whole project.

use super::{Package, Target, join, up_to_prefix};

pub(super) fn files(package: &Package, prefix: &str) -> Vec<(String, String)> {
    let libraries: Vec<_> = package.exported_libraries().collect();
    let name = |target: &Target| match &target.pkg_config {
        Some(name) => name.clone(),
        None if target.name == package.project => target.name.clone(),
        None => format!("{}-{}", package.project, target.name),
    };
    let mut modules: Vec<_> =
        libraries.iter().map(|at| (name(&package.targets[*at]), vec![*at])).collect();
    if !modules.iter().any(|(name, _)| *name == package.project) {
        modules.push((package.project.clone(), libraries));
    }
    let folder = join(&package.libdir, "pkgconfig");
    // pkg-config leaves the system's own folders out of its answers only if they are spelt plainly.
    let prefix = match up_to_prefix(&folder).filter(|_| prefix != "/usr") {
        Some(up) => format!("${{pcfiledir}}{up}"),
        None => word(prefix),
    };
    let file = |(name, roots): (String, Vec<usize>)| {
        (format!("{folder}/{name}.pc"), module(package, &name, &roots, &prefix))
    };
    modules.into_iter().map(file).collect()
}

fn module(package: &Package, name: &str, roots: &[usize], prefix: &str) -> String {
    let usage = package.usage(roots);
    let folder = |folder: &str| match folder {
        _ if folder == package.libdir => "${libdir}".to_owned(),
        _ if folder == package.includedir => "${includedir}".to_owned(),
        _ => path(folder),
    };
    let includes = usage.includes.iter().map(|include| format!("-I{}", folder(include)));
    let cflags: Vec<_> = includes.chain(usage.flags.iter().map(|flag| word(flag))).collect();

    // Only one form of each library is installed, so what a static one needs is never optional.
    let (mut folders, mut libs) = (Vec::new(), Vec::new());
    for (library, is_whole) in usage.libraries {
        let file = library.file.as_deref().unwrap_or_default();
        let (parent, name) = file.rsplit_once('/').unwrap_or(("", file));
        let search = format!("-L{}", folder(parent));
        if !folders.contains(&search) {
            folders.push(search);
        }
        let flag = word(&link_flag(library.link_name.as_deref().unwrap_or(name)));
        libs.push(match is_whole {
            true => format!("-Wl,--whole-archive,{flag},--no-whole-archive"),
            false => flag,
        });
        if let Some(linked) = library.device_link.as_deref().and_then(|it| it.rsplit('/').next()) {
            // The library is spelt another way here, or pkg-config would drop one of the two.
            libs.extend([linked, name].map(|file| word(&format!("-l:{file}"))));
        }
    }
    libs.extend(usage.link_args.iter().map(|arg| word(arg)));
    format!(
        "# Written by offconf.\nprefix={prefix}\nlibdir={}\nincludedir={}\n\n\
         Name: {}\nDescription: Part of {}\nVersion: {}\nCflags: {}\nLibs: {}\n",
        path(&package.libdir),
        path(&package.includedir),
        name,
        package.project,
        word(package.version.as_deref().unwrap_or("0")),
        cflags.join(" "),
        [folders, libs].concat().join(" "),
    )
}

fn link_flag(file: &str) -> String {
    let stem = file.strip_suffix(".so").or(file.strip_suffix(".a"));
    match stem.and_then(|stem| stem.strip_prefix("lib")) {
        Some(name) => format!("-l{name}"),
        None => format!("-l:{file}"),
    }
}

fn path(path: &str) -> String {
    if path.starts_with('/') { word(path) } else { format!("${{prefix}}/{}", word(path)) }
}

/// One argument. The format has comments, `${references}` and the shell's quoting.
fn word(text: &str) -> String {
    let mut word = String::new();
    for c in text.chars() {
        match c {
            // A backslash would be lost at the end of a line, and would change the meaning of a `#`.
            ' ' | '\t' | '\\' => word.extend(['\'', c, '\'']),
            '"' | '\'' | '#' | '{' => word.extend(['\\', c]),
            // The format cannot hold a line break, and a space parts words just as well.
            '\n' | '\r' => word.push_str("' '"),
            _ => word.push(c),
        }
    }
    word
}
