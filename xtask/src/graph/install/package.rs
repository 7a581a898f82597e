//! Describing the installed targets for the package files.

use camino::Utf8Path;
use offconf_templates::exports::{self, Package};

use super::{link_name, name_of};
use crate::graph::host::Built;
use crate::graph::layout::{self, Layout};
use crate::graph::{Context, nvcc};
use crate::manifest::targets::Kind;

/// Flags whose value is the next word.
const TAKE_A_PATH: &[&str] =
    &["-I", "-L", "-isystem", "-idirafter", "-iquote", "-include", "-Xlinker"];

pub fn describe(context: Context, layout: &Layout, built: &[Built], installed: &[bool]) -> Package {
    let manifest = context.manifest;
    let install = &manifest.install;
    let project = exports::plain_name(&manifest.name);
    let name = install.package.clone().unwrap_or_else(|| project.clone());
    let wants = |kind| install.exports.as_ref().is_none_or(|all| all.iter().any(|one| one == kind));
    let includedir = layout.resolve("{includedir}").into_string();
    let describe_one = |(one, is_installed): (&Built, &bool)| {
        let mut target = target(context, layout, one, *is_installed);
        if target.includes.is_empty() {
            target.includes.push(includedir.clone());
        }
        target
    };
    Package {
        targets: built.iter().zip(installed).map(describe_one).collect(),
        project,
        version: manifest.version.clone(),
        namespace: install.namespace.clone().unwrap_or_else(|| format!("{name}::")),
        name,
        compatibility: install.compatibility.as_deref().unwrap_or("same-major").to_owned(),
        libdir: layout.resolve("{libdir}").into(),
        includedir,
        cmake: wants("cmake"),
        pkg_config: wants("pkg-config"),
    }
}

pub fn is_exported(one: &Built) -> bool {
    let target = one.target;
    target.kind != Kind::Object && target.install.export.unwrap_or(target.plugin.is_none())
}

fn target(context: Context, layout: &Layout, one: &Built, is_installed: bool) -> exports::Target {
    let target = one.target;
    let kind = match target.kind {
        Kind::Shared => exports::Kind::Shared,
        Kind::Static => exports::Kind::Static,
        Kind::Executable => exports::Kind::Program,
        Kind::Object | Kind::Interface => exports::Kind::Interface,
    };
    let file = one.file.as_deref().filter(|_| is_installed);
    let is_linked = matches!(target.kind, Kind::Shared | Kind::Executable);
    exports::Target {
        name: exports::plain_name(target.name.as_str()),
        kind,
        exported: is_installed && is_exported(one),
        pkg_config: target.install.pkg_config.clone(),
        file: file.map(|file| layout.of_target(target).join(name_of(file)).into()),
        link_name: link_name(one).map(String::from),
        soname: one.soname.clone(),
        includes: target.install.includes.iter().map(|to| layout.resolve(to).into()).collect(),
        flags: flags(context, one),
        language_flags: [&target.public.c_flags, &target.public.cxx_flags]
            .map(|flags| lasting(context, flags)),
        link_args: match is_linked {
            true => lasting(context, &one.public_link_args),
            false => [lasting(context, &one.link_args), runtimes(context, one)].concat(),
        },
        public: one.public_uses.clone(),
        linked: if is_linked { one.public_uses.clone() } else { one.uses().collect() },
        whole: if is_linked { Vec::new() } else { one.whole_archives.clone() },
    }
}

/// Its usage, less the project's own header folders, for which the installed ones stand.
fn flags(context: Context, one: &Built) -> Vec<String> {
    let public = &one.target.public;
    let is_own_folder = |flag: &&String| {
        let folder = flag.strip_prefix("-I").or(flag.strip_prefix("-isystem")).map(Utf8Path::new);
        let mut own = public.includes.iter().chain(&public.system_includes);
        folder.is_some_and(|at| layout::is_ours(context, at) && own.any(|one| one.path() == at))
    };
    lasting(context, one.usage.iter().filter(|flag| !is_own_folder(flag)))
}

/// Leaves out what names the build directory or the folder of a stub. A stub keeps its bare name.
fn lasting<'a>(context: Context, args: impl IntoIterator<Item = &'a String>) -> Vec<String> {
    let mut kept: Vec<String> = Vec::new();
    for arg in args {
        let path = Utf8Path::new(arg.find('/').map_or("", |start| &arg[start..]));
        let is_stubs = |folder| layout::holds_stubs(context, folder);
        if arg.starts_with('/') && path.parent().is_some_and(is_stubs) {
            kept.extend(
                name_of(arg)
                    .strip_prefix("lib")
                    .and_then(|name| Some(format!("-l{}", name.split_once(".so")?.0))),
            );
        } else if !is_stubs(path) && !path.starts_with(context.build) {
            kept.push(arg.clone());
        } else {
            kept.pop_if(|flag| !arg.starts_with('-') && TAKE_A_PATH.contains(&flag.as_str()));
        }
    }
    kept
}

/// The runtimes of its languages, which a user who links with the C compiler would lack.
fn runtimes(context: Context, one: &Built) -> Vec<String> {
    let mut args = if one.has_cuda { nvcc::runtime_args(context) } else { Vec::new() };
    if one.has_cxx || one.has_cuda {
        let is_llvms = context.options.text("cxxflags").is_some_and(|all| all.contains("=libc++"));
        args.extend([if is_llvms { "-lc++" } else { "-lstdc++" }, "-lm"].map(String::from));
    }
    args
}
