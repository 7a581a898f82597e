//! Libraries, executables and plugins.

use std::collections::BTreeSet;

use camino::Utf8PathBuf;
use rustc_hash::{FxHashMap, FxHashSet};

pub use super::artifact::TargetKind;
use super::artifact::{self, Artifact, NAMING, VERSIONING};
use super::settings::{self, BuildSettings, Defaults, PUBLIC_USAGE, SETTINGS, USAGE, Usage};
use super::shape::{Key, Shape, TEXTS};
use super::sources::SourceTree;
use super::table::Table;
use super::{Text, install, names};
use crate::backends::{self, Backend};
use crate::languages::{self, Language, is_header, is_object};

const PER_FILE: &[Key] = &[
    Key::required("sources", TEXTS, "Those of the target's sources that this is for."),
    Key::new("language", Shape::Choice(languages::NAMES), "Overrides what the suffix says."),
    Key::new("cuda-flags", TEXTS, "Flags for the CUDA compiler, as it spells them."),
];
const COMMON: &[Key] = &[
    Key::new("sources", TEXTS, "Files or globs. `!` takes out some of those before it."),
    Key::new(
        "per-file",
        Shape::List(&Shape::Joined(&[PER_FILE, USAGE])),
        "Further settings for some sources.",
    ),
    Key::new("links", TEXTS, "Libraries, plugins and dependencies, also for whatever links it."),
    Key::new("private-links", TEXTS, "The same, for this target alone."),
    Key::new("whole-archives", TEXTS, "Private links of which every object is kept."),
    Key::new("system-libraries", TEXTS, "Libraries that the linker finds, such as `m` or `dl`."),
    Key::new("public-link-flags", TEXTS, "Flags for linking it and whatever links it."),
    Key::new("version-script", Shape::Word, "The file that says which symbols it exports."),
    Key::new("link-inputs", TEXTS, "Files that its link flags name: a change links it again."),
    Key::new("needs", TEXTS, "Generators, targets and groups to build before it."),
    Key::new("default", Shape::Bool, "Whether a plain build makes it. Default: true."),
    Key::new("install", install::OF_TARGET, "Whether and where it is installed."),
];
const LIBRARY: &[Key] = &[Key::new(
    "kind",
    Shape::Choice(&["static", "shared", "object", "interface"]),
    "Default: `static`, or `shared` under `-Dshared-libs`.",
)];
const PLUGIN: &[Key] = &[
    Key::required("backend", Shape::Choice(backends::NAMES), "The kind of device that it drives."),
    Key::new("kind", Shape::Choice(&["static", "shared"]), "Default: `shared`."),
    Key::new(
        "dlopen-sources",
        TEXTS,
        "Sources added when the vendor library is loaded at run time.",
    ),
    Key::new("dlopen-includes", TEXTS, "Header folders added then."),
];

pub const LIBRARIES: Shape = Shape::Named(&Shape::Joined(&[
    LIBRARY,
    COMMON,
    USAGE,
    PUBLIC_USAGE,
    SETTINGS,
    NAMING,
    VERSIONING,
]));
pub const PLUGINS: Shape = Shape::Named(&Shape::Joined(&[
    PLUGIN,
    COMMON,
    USAGE,
    PUBLIC_USAGE,
    SETTINGS,
    NAMING,
    VERSIONING,
]));
pub const EXECUTABLES: Shape =
    Shape::Named(&Shape::Joined(&[COMMON, USAGE, PUBLIC_USAGE, SETTINGS, NAMING]));

#[derive(Debug)]
pub struct Target {
    pub name: Text,
    pub kind: TargetKind,
    /// The folder of its manifest under the build directory.
    pub home: Utf8PathBuf,
    pub sources: Vec<Text>,
    pub per_file: Vec<PerFile>,
    /// For each source that some of those name, their indices.
    rules_by_source: FxHashMap<String, Vec<usize>>,
    pub private: Usage,
    pub public: Usage,
    pub settings: BuildSettings,
    pub links: Vec<Text>,
    pub private_links: Vec<Text>,
    pub whole_archives: Vec<Text>,
    /// Its own, then `-l` for each system library.
    pub link_flags: Vec<String>,
    pub public_link_flags: Vec<String>,
    pub version_script: Option<Text>,
    pub link_inputs: Vec<Text>,
    pub needs: Vec<Text>,
    /// Object and interface libraries have none.
    pub artifact: Option<Artifact>,
    pub by_default: bool,
    pub install: install::Placement,
    pub plugin: Option<Plugin>,
}

#[derive(Debug)]
pub struct PerFile {
    pub usage: Usage,
    pub cuda_flags: Vec<String>,
    pub language: Option<Language>,
}

#[derive(Debug)]
pub struct Plugin {
    pub backend: Backend,
    /// `None` if the plugin has no dlopen form. An empty list still gives it one.
    pub dlopen_sources: Option<Vec<Text>>,
    pub dlopen_includes: Vec<Text>,
}

impl Target {
    /// Its sources in either form.
    pub fn all_sources(&self) -> impl Iterator<Item = &Text> {
        let dlopen = self.plugin.iter().filter_map(|plugin| plugin.dlopen_sources.as_ref());
        self.sources.iter().chain(dlopen.flatten())
    }

    pub fn all_links(&self) -> impl Iterator<Item = &Text> {
        self.whole_archives.iter().chain(&self.links).chain(&self.private_links)
    }

    pub fn languages(&self) -> BTreeSet<Language> {
        self.all_sources().filter_map(|source| self.language_of(source.as_str())).collect()
    }

    /// The indices of the `per_file` tables that name a source.
    pub fn rules_for(&self, source: &str) -> &[usize] {
        self.rules_by_source.get(source).map_or(&[], Vec::as_slice)
    }

    pub fn language_of(&self, source: &str) -> Option<Language> {
        let mut rules = self.rules_for(source).iter().rev();
        rules.find_map(|at| self.per_file[*at].language).or_else(|| Language::of(source))
    }
}

/// What the targets of one section have in common.
pub struct Section<'a> {
    /// That of a target that gives none.
    pub kind: TargetKind,
    pub project: &'a str,
    pub defaults: &'a Defaults,
    pub tree: &'a SourceTree<'a>,
}

pub fn read(name: Text, table: &Table, section: &Section) -> Target {
    let (target, is_complete) = table.state().watch(|| read_keys(name, table, section));
    check_sources(&target, table, is_complete);
    target
}

fn read_keys(name: Text, table: &Table, section: &Section) -> Target {
    let tree = section.tree;
    let kind = match table.string("kind").as_deref() {
        Some("static") => TargetKind::Static,
        Some("shared") => TargetKind::Shared,
        Some("object") => TargetKind::Object,
        Some("interface") => TargetKind::Interface,
        _ => section.kind,
    };
    let backend = table.string("backend").and_then(|name| Backend::named(&name));
    let plugin = backend.map(|backend| Plugin {
        backend,
        dlopen_sources: table
            .has("dlopen-sources")
            .then(|| tree.unchecked_files(table, "dlopen-sources")),
        dlopen_includes: table.texts("dlopen-includes"),
    });
    // A plugin called `cuda` must not become a second libcuda.so.
    let stem = match plugin {
        Some(_) => name.with(format!("{}_{}", section.project, name.value)),
        None => name.clone(),
    };
    let Defaults { usage, settings, mut link_flags } = section.defaults.with(table);
    // The defaults are for what is linked, and must not pass on from each archive as well.
    if !matches!(kind, TargetKind::Shared | TargetKind::Executable) {
        link_flags = settings::words(table, "link-flags");
    }
    for library in table.strings("system-libraries") {
        link_flags.push(if library.starts_with(['-', '/']) {
            library
        } else {
            format!("-l{library}")
        });
    }
    let mut public = Usage::public(table);
    // With nothing of its own to compile, an interface library can only mean these for its users.
    if kind == TargetKind::Interface {
        public.extend(Usage::private(table));
    }
    let sources = tree.unchecked_files(table, "sources");
    let dlopen_sources = plugin.iter().flat_map(|plugin| plugin.dlopen_sources.iter().flatten());
    let (per_file, rules_by_source) =
        read_per_file(table, tree, sources.iter().chain(dlopen_sources));
    Target {
        name,
        kind,
        sources,
        home: table.file.home.clone(),
        per_file,
        rules_by_source,
        private: usage,
        public,
        settings,
        links: names::read(table, "links", &names::LINKABLE),
        private_links: names::read(table, "private-links", &names::LINKABLE),
        whole_archives: names::read(table, "whole-archives", &names::LINKABLE),
        link_flags,
        public_link_flags: table.strings("public-link-flags"),
        version_script: tree.files(table, "version-script").pop(),
        link_inputs: tree.files(table, "link-inputs"),
        needs: names::read(table, "needs", &names::BUILDABLE),
        artifact: artifact::read(table, stem, kind),
        by_default: table.bool("default") != Some(false),
        install: install::Placement::read(table),
        plugin,
    }
}

/// The `per-file` tables, and for each file that they name, their indices.
fn read_per_file<'a>(
    table: &Table,
    tree: &SourceTree,
    sources: impl Iterator<Item = &'a Text>,
) -> (Vec<PerFile>, FxHashMap<String, Vec<usize>>) {
    let (mut per_file, mut by_source) = (Vec::new(), FxHashMap::<_, Vec<_>>::default());
    let rules = table.tables("per-file");
    // A table may be for a source that only another configuration has.
    let is_checked =
        !rules.is_empty() && table.is_constant("sources") && table.is_constant("dlopen-sources");
    let sources: FxHashSet<&str> = sources.take_while(|_| is_checked).map(Text::as_str).collect();
    for rule in rules {
        let files = tree.files(&rule, "sources");
        // The files of a glob share its place, and one of them is enough.
        for entry in files.chunk_by(|a, b| a.place == b.place).filter(|_| is_checked) {
            if !entry.iter().any(|file| sources.contains(file.as_str())) {
                let error = entry[0].error("this names none of the target's sources");
                table.report(error.help("add it to `sources`, or take it out of `per-file`"));
            }
        }
        for file in files {
            by_source.entry(file.value).or_default().push(per_file.len());
        }
        let language = rule.string("language").and_then(|name| Language::named(&name));
        let cuda_flags = settings::words(&rule, "cuda-flags");
        per_file.push(PerFile { usage: Usage::private(&rule), cuda_flags, language });
    }
    (per_file, by_source)
}

fn check_sources(target: &Target, table: &Table, is_complete: bool) {
    let name = &target.name;
    let mut has_code = false;
    for source in target.all_sources() {
        let (path, language) = (source.as_str(), target.language_of(source.as_str()));
        if language.is_none() && is_header(path) {
            continue;
        }
        has_code = true;
        let (fault, help) = match language {
            _ if target.kind == TargetKind::Interface => {
                ("is in an interface library", "that compiles nothing; choose another `kind`")
            }
            None if !is_object(path) => (
                "is not C, C++, CUDA, HIP, Fortran, assembly, a header or an object",
                "leave it out, or give it a `language` under `per-file`",
            ),
            _ => continue,
        };
        table.report(source.error(format!("`{path}` {fault}")).help(help));
    }
    let is_linked = matches!(target.kind, TargetKind::Shared | TargetKind::Executable);
    if is_complete && is_linked && !has_code && target.all_links().next().is_none() {
        let error = name.error(format!("`{}` has nothing to compile or link", name.value));
        table.report(error.help("give it `sources`"));
    }
}
