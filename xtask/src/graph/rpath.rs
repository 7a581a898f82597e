//! Where a program or shared library looks for libraries, in the build directory and once installed.

use camino::{Utf8Path, Utf8PathBuf};

use super::Context;
use super::layout::{self, Layout};
use crate::manifest::targets::{Kind, Target};
use crate::options::Switch;

/// `file` is relative to the build directory, and so are `own`: the folders of the project's shared
/// libraries that it links. `outside` holds the folders of those from elsewhere.
pub fn for_build(
    context: Context,
    target: &Target,
    file: &str,
    own: &[&str],
    outside: &[Utf8PathBuf],
) -> Vec<String> {
    let options = context.options;
    if options.is_on("build-with-install-rpath") {
        let layout = Layout::new(context);
        let libdir = layout.resolve("{libdir}");
        let own = own.first().map(|_| libdir.as_str());
        return for_install(context, &layout, target, own.as_slice(), outside);
    }
    if options.is_on("skip-rpath") || options.is_on("skip-build-rpath") {
        return Vec::new();
    }
    let from = Utf8Path::new(file).parent().unwrap_or("".as_ref());
    let own = relative(context, target, from, own.iter().map(Utf8Path::new), "lib".as_ref());
    let extra = options.list("build-rpath").into_iter().map(String::from);
    tidy(context, extra.chain(own).chain(outside.iter().map(ToString::to_string)))
}

/// `own` holds the folders that its shared libraries are installed to.
pub fn for_install(
    context: Context,
    layout: &Layout,
    target: &Target,
    own: &[&str],
    outside: &[Utf8PathBuf],
) -> Vec<String> {
    let options = context.options;
    if options.is_on("skip-rpath") || options.is_on("skip-install-rpath") {
        return Vec::new();
    }
    let mut entries: Vec<_> = options.list("install-rpath").into_iter().map(String::from).collect();
    let keeps_outside = match options.switch("install-rpath-use-link-path") {
        Switch::Auto => entries.is_empty(),
        switch => switch == Switch::On,
    };
    if entries.is_empty() {
        let (from, libdir) = (layout.of_target(target), layout.resolve("{libdir}"));
        // A relative path can only join two folders that move together.
        let anchor = |folder: &Utf8Path| match from.is_absolute() {
            true => layout.prefix.join(folder),
            false => folder.to_owned(),
        };
        let own: Vec<_> = own.iter().map(|folder| anchor(folder.as_ref())).collect();
        entries = relative(context, target, &from, own.iter().map(AsRef::as_ref), &anchor(&libdir));
    }
    let lasting =
        outside.iter().filter(|folder| keeps_outside && !layout::is_ours(context, folder));
    tidy(context, entries.into_iter().chain(lasting.map(ToString::to_string)))
}

/// The entries for the project's own folders. Plugins are opened by name and not linked, so a
/// library always looks beside itself, and a program in `libdir` if there are plugins.
fn relative<'a>(
    context: Context,
    target: &Target,
    from: &'a Utf8Path,
    own: impl Iterator<Item = &'a Utf8Path>,
    libdir: &'a Utf8Path,
) -> Vec<String> {
    let for_plugins = match target.kind {
        Kind::Executable => (!context.decisions.plugins.is_empty()).then_some(libdir),
        _ => Some(from),
    };
    for_plugins.into_iter().chain(own).map(|folder| from_origin(from, folder)).collect()
}

fn from_origin(from: &Utf8Path, to: &Utf8Path) -> String {
    if to.is_absolute() && from.is_relative() {
        return to.to_string();
    }
    let shared = from.iter().zip(to).take_while(|(a, b)| a == b).count();
    let parts = from.iter().skip(shared).map(|_| "..").chain(to.iter().skip(shared));
    parts.fold("$ORIGIN".to_owned(), |path, part| path + "/" + part)
}

/// Drops repeats, and the folders of stubs, which package managers list among all the others.
fn tidy(context: Context, entries: impl Iterator<Item = String>) -> Vec<String> {
    let mut kept: Vec<String> = Vec::new();
    for joined in entries {
        for entry in joined.split(':').filter(|entry| !entry.is_empty()) {
            if !layout::holds_stubs(context, entry.as_ref()) && !kept.iter().any(|one| one == entry)
            {
                kept.push(entry.to_owned());
            }
        }
    }
    kept
}
