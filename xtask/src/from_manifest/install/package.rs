//! Describing the installed targets for the package files.

use camino::Utf8Path;
use offconf_templates::exports::{self, Package};

use crate::error::Result;
use crate::from_manifest::layout::Layout;
use crate::from_manifest::targets::{Node, Web};
use crate::languages::Language;
use crate::manifest::targets::TargetKind;

/// Flags whose value is the next word.
const TAKE_A_PATH: &[&str] = &["-I", "-L", "-isystem", "-idirafter", "-iquote", "-include"];
/// Flags that hand the next word to a linker.
const PASS_ON: &[&str] = &["-Xlinker", "-Xoffload-linker"];

/// What is known of a target that is installed.
#[derive(Default)]
pub struct Installed {
    /// Where the device link for its users goes, if it has one.
    pub device_link: Option<String>,
}

pub fn describe(web: &Web, layout: &Layout, installed: &[Option<Installed>]) -> Result<Package> {
    let manifest = web.context.manifest;
    let install = &manifest.install;
    let project = exports::plain_name(&manifest.name);
    let name = install.package.clone().unwrap_or_else(|| project.clone());
    let wants = |kind| install.exports.as_ref().is_none_or(|all| all.iter().any(|it| it == kind));
    let includedir = layout.resolve("{includedir}").into_string();
    let describe_one = |(at, installed): (usize, &Option<Installed>)| {
        let mut target = target(web, layout, at, installed.as_ref())?;
        if target.includes.is_empty() {
            target.includes.push(includedir.clone());
        }
        Ok(target)
    };
    Ok(Package {
        targets: installed.iter().enumerate().map(describe_one).collect::<Result<_>>()?,
        project,
        version: manifest.version.clone(),
        namespace: install.namespace.clone().unwrap_or_else(|| format!("{name}::")),
        name,
        compatibility: install.compatibility.as_deref().unwrap_or("same-major").to_owned(),
        libdir: layout.resolve("{libdir}").into(),
        includedir,
        cmake: wants("cmake"),
        pkg_config: wants("pkg-config"),
    })
}

pub fn is_exported(node: &Node) -> bool {
    let target = node.target;
    target.kind != TargetKind::Object && target.install.export.unwrap_or(target.plugin.is_none())
}

fn target(
    web: &Web,
    layout: &Layout,
    at: usize,
    installed: Option<&Installed>,
) -> Result<exports::Target> {
    let (node, is_installed) = (&web.nodes[at], installed.is_some());
    let target = node.target;
    let link_args = web.args_for_users(at).map_err(|reason| target.name.error(reason))?;
    let kind = match target.kind {
        TargetKind::Shared => exports::Kind::Shared,
        TargetKind::Static => exports::Kind::Static,
        TargetKind::Executable => exports::Kind::Program,
        TargetKind::Object | TargetKind::Interface => exports::Kind::Interface,
    };
    let artifact = target.artifact.as_ref();
    let file = artifact.map(|artifact| artifact.file.as_str()).filter(|_| is_installed);
    let is_linked = matches!(target.kind, TargetKind::Shared | TargetKind::Executable);
    Ok(exports::Target {
        name: exports::plain_name(target.name.as_str()),
        kind,
        exported: is_installed && is_exported(node),
        pkg_config: target.install.pkg_config.clone(),
        file: file.map(|file| layout.of_target(target).join(name_of(file)).into()),
        device_link: installed.and_then(|it| it.device_link.clone()),
        link_name: link_name(node).map(String::from),
        soname: artifact.and_then(|artifact| artifact.soname.clone()),
        includes: target.install.includes.iter().map(|to| layout.resolve(to).into()).collect(),
        flags: flags(web, node),
        language_flags: [
            (Language::C, &target.public.c_flags),
            (Language::Cxx, &target.public.cxx_flags),
        ]
        .map(|(language, own)| lasting(web, own.iter().chain(node.dependency_flags(language)))),
        link_args: lasting(web, &link_args),
        public: node.public_uses.clone(),
        linked: if is_linked { node.public_uses.clone() } else { node.uses().collect() },
        whole: if is_linked { Vec::new() } else { node.whole_archives.clone() },
    })
}

/// Its usage, less the project's own header folders, for which the installed ones stand.
fn flags(web: &Web, node: &Node) -> Vec<String> {
    let public = &node.target.public;
    let is_own_folder = |flag: &&String| {
        let folder = flag.strip_prefix("-I").or(flag.strip_prefix("-isystem")).map(Utf8Path::new);
        let mut own = public.includes.iter().chain(&public.system_includes);
        folder.is_some_and(|at| web.context.is_ours(at) && own.any(|it| it.path() == at))
    };
    let usage: Vec<String> = node.usage().collect();
    lasting(web, usage.iter().filter(|flag| !is_own_folder(flag)))
}

/// Leaves out what names the build directory or the folder of a stub. A stub keeps its bare name.
fn lasting<'a>(web: &Web, args: impl IntoIterator<Item = &'a String>) -> Vec<String> {
    let mut kept: Vec<String> = Vec::new();
    for arg in args {
        let path = Utf8Path::new(arg.find('/').map_or("", |start| &arg[start..]));
        let is_stubs = |folder| web.platform.holds_stubs(folder);
        if arg.starts_with('/') && path.parent().is_some_and(is_stubs) {
            kept.extend(
                name_of(arg)
                    .strip_prefix("lib")
                    .and_then(|name| Some(format!("-l{}", name.split_once(".so")?.0))),
            );
        } else if !is_stubs(path) && !path.starts_with(web.context.build) {
            kept.push(arg.clone());
        } else {
            let takes_it = |flag: &str| !arg.starts_with('-') && TAKE_A_PATH.contains(&flag);
            kept.pop_if(|flag| PASS_ON.contains(&flag.as_str()) || takes_it(flag));
        }
    }
    kept
}

pub fn name_of(path: &str) -> &str {
    Utf8Path::new(path).file_name().unwrap_or(path)
}

/// The unnumbered name of a shared library whose soname has a number.
pub fn link_name<'a>(node: &Node<'a>) -> Option<&'a str> {
    let artifact = node.target.artifact.as_ref()?;
    artifact.soname.as_ref().filter(|soname| !soname.ends_with(".so"))?;
    artifact.links.iter().map(|(link, _)| name_of(link.as_str())).find(|name| name.ends_with(".so"))
}
