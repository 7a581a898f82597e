//! Libraries, executables and plugins.

use camino::Utf8PathBuf;

use super::artifact::{self, Artifact, NAMING, VERSIONING};
pub use super::settings::Usage;
use super::settings::{Layers, PUBLIC_USAGE, SETTINGS, Settings, USAGE};
use super::shape::{Key, Shape, TEXTS};
use super::sources::{Language, is_header, is_object};
use super::table::Table;
use super::{Manifest, Reader, Text, install};
use crate::backends::{self, Backend};
use crate::error::Error;

const PER_FILE: &[Key] = &[
    Key::required("sources", TEXTS, "Those of the target's sources that this is for."),
    Key::new("language", Shape::Choice(&["c", "c++"]), "Overrides what the extension says."),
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
    pub kind: Kind,
    pub has_default_kind: bool,
    /// The folder of its manifest under the build directory.
    pub home: Utf8PathBuf,
    pub sources: Vec<Text>,
    pub per_file: Vec<PerFile>,
    pub private: Usage,
    pub public: Usage,
    pub settings: Settings,
    pub cuda_flags: Vec<String>,
    pub cuda_separable: bool,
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

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Static,
    Shared,
    Object,
    Interface,
    Executable,
}

#[derive(Debug)]
pub struct PerFile {
    /// Sorted.
    pub sources: Vec<String>,
    pub usage: Usage,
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

    pub fn language_of(&self, source: &str) -> Option<Language> {
        let mut rules = self.per_file.iter().rev().filter(|rule| rule.is_for(source));
        rules.find_map(|rule| rule.language).or_else(|| Language::of(source))
    }

    pub fn uses(&self, language: Language) -> bool {
        self.all_sources().any(|source| self.language_of(source.as_str()) == Some(language))
    }
}

impl PerFile {
    pub fn is_for(&self, source: &str) -> bool {
        self.sources.binary_search_by(|known| known.as_str().cmp(source)).is_ok()
    }
}

pub fn read(root: &Table, defaults: &[Table], manifest: &mut Manifest, reader: &mut Reader) {
    let library = if manifest.shared_by_default { Kind::Shared } else { Kind::Static };
    let sections =
        [("libraries", library), ("plugins", Kind::Shared), ("executables", Kind::Executable)];
    for (section, default) in sections {
        let tables = root.named(section);
        manifest.targets.reserve(tables.len());
        for (name, table) in tables {
            let layers = Layers { defaults, own: &table };
            let mut target = read_one(name, layers, default, &manifest.name, reader);
            target.has_default_kind &= section == "libraries";
            check(&target, &mut reader.problems);
            manifest.targets.push(target);
        }
    }
}

fn read_one(name: Text, layers: Layers, kind: Kind, project: &str, reader: &mut Reader) -> Target {
    let table = layers.own;
    let kind = match table.text("kind").as_ref().map(Text::as_str) {
        Some("static") => Kind::Static,
        Some("shared") => Kind::Shared,
        Some("object") => Kind::Object,
        Some("interface") => Kind::Interface,
        _ => kind,
    };
    let mut sources = |key| reader.sources.expand_unchecked(table.texts(key), &mut reader.problems);
    let backend = table.text("backend").and_then(|name| Backend::named(name.as_str()));
    let plugin = backend.map(|backend| Plugin {
        backend,
        dlopen_sources: table.has("dlopen-sources").then(|| sources("dlopen-sources")),
        dlopen_includes: table.texts("dlopen-includes"),
    });
    // A plugin called `cuda` must not become a second libcuda.so.
    let stem = match plugin {
        Some(_) => name.with(format!("{project}_{}", name.value)),
        None => name.clone(),
    };
    // The defaults are for what is linked, and must not pass on from each archive as well.
    let is_linked = matches!(kind, Kind::Shared | Kind::Executable);
    let for_linking = if is_linked { layers } else { Layers { defaults: &[], ..layers } };
    let mut link_flags = for_linking.strings("link-flags");
    link_flags.extend(table.strings("system-libraries").iter().map(|name| match name {
        _ if name.starts_with(['-', '/']) => name.clone(),
        _ => format!("-l{name}"),
    }));
    let script = Vec::from_iter(table.text("version-script"));
    let mut public = Usage::read(table, "public-");
    // With nothing of its own to compile, an interface library can only mean these for its users.
    if kind == Kind::Interface {
        public.extend(Usage::read(table, ""));
    }
    Target {
        name,
        kind,
        has_default_kind: !table.has("kind"),
        sources: sources("sources"),
        home: reader.home.to_owned(),
        per_file: table.tables("per-file").iter().map(|rule| per_file(rule, reader)).collect(),
        private: layers.usage(USAGE),
        public,
        settings: layers.settings(&mut reader.problems),
        cuda_flags: layers.strings("cuda-flags"),
        cuda_separable: layers.bool("cuda-separable") == Some(true),
        links: table.texts("links"),
        private_links: table.texts("private-links"),
        whole_archives: table.texts("whole-archives"),
        link_flags,
        public_link_flags: table.strings("public-link-flags"),
        version_script: reader.sources.expand(script, &mut reader.problems).pop(),
        link_inputs: reader.sources.expand(table.texts("link-inputs"), &mut reader.problems),
        needs: table.texts("needs"),
        artifact: artifact::read(table, stem, kind, reader),
        by_default: table.bool("default") != Some(false),
        install: install::Placement::read(table, &mut reader.problems),
        plugin,
    }
}

fn per_file(table: &Table, reader: &mut Reader) -> PerFile {
    let sources = reader.sources.expand(table.texts("sources"), &mut reader.problems);
    let mut sources: Vec<String> = sources.into_iter().map(|source| source.value).collect();
    sources.sort_unstable();
    let language = |name: Text| if name.value == "c" { Language::C } else { Language::Cxx };
    PerFile {
        sources,
        usage: Usage::read(table, ""),
        language: table.text("language").map(language),
    }
}

fn check(target: &Target, problems: &mut Error) {
    let name = &target.name;
    let usages = [&target.private, &target.public].into_iter();
    usages.chain(target.per_file.iter().map(|rule| &rule.usage)).for_each(|u| u.check(problems));
    let mut has_code = false;
    for source in target.all_sources() {
        let (path, language) = (source.as_str(), target.language_of(source.as_str()));
        if language.is_none() && is_header(path) {
            continue;
        }
        has_code = true;
        let (fault, help) = match language {
            _ if target.kind == Kind::Interface => {
                ("is in an interface library", "that compiles nothing; choose another `kind`")
            }
            Some(Language::Hip) => ("is HIP", "build it in a device library"),
            None if !is_object(path) => (
                "is not C, C++, CUDA, assembly, a header or an object",
                "leave it out, or give it a `language` under `per-file`",
            ),
            _ => continue,
        };
        problems.add(source.error(format!("`{path}` {fault}")).help(help));
    }
    let is_linked = matches!(target.kind, Kind::Shared | Kind::Executable);
    if is_linked && !has_code && target.all_links().next().is_none() {
        let error = name.error(format!("`{}` has nothing to compile or link", name.value));
        problems.add(error.help("give it `sources`"));
    }
}
