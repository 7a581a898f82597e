//! `offload.toml`: its keys, and the project it describes.
//!
//! Each subject declares its keys as a [`shape::Shape`]. The files are first checked against the
//! shapes and resolved into plain data, so that all mistakes are reported together and a subject
//! meets no wrong type, condition or reference.

mod condition;
mod files;
mod names;
mod outline;
mod project;
mod reading;
mod reference;
mod resolve;
mod scope;
mod variables;
mod wiring;

pub mod artifact;
pub mod checks;
pub mod dependencies;
pub mod device;
pub mod generators;
pub mod install;
pub mod options;
pub mod paths;
pub mod schema;
pub mod settings;
pub mod shape;
pub mod sources;
pub mod substitute;
pub mod suites;
pub mod table;
pub mod targets;
pub mod templates;
pub mod values;

use camino::{Utf8Path, Utf8PathBuf};

pub use self::outline::Outline;
pub use self::project::{MOST_ROUNDS, Project};
use self::shape::{Key, Shape, TEXTS};
use self::sources::{Language, Sources};
pub use self::table::Text;
use self::targets::Target;
use crate::backends::Backend;
use crate::error::Error;

pub const FILE_NAME: &str = "offload.toml";

/// Finding the nearest name takes a look at every name, which is too slow for thousands of mistakes.
const MOST_SUGGESTIONS: usize = 50;

const PROJECT: Shape = Shape::Table(&[
    Key::new("name", Shape::Word, "The project's name, which the top manifest must give."),
    Key::new("version", Shape::Word, "Its version, such as `1.2.0`."),
    Key::new("build-type", Shape::Word, "The build type until one is chosen. Default: `Release`."),
    Key::new("subfolders", TEXTS, "Folders with a manifest of their own."),
]);

/// In the order that they are resolved.
pub const ROOT: &[Key] = &[
    Key::new("project", PROJECT, "What is being built."),
    Key::new("options", options::SHAPE, "The project's own options."),
    Key::new("variables", variables::SHAPE, "Values for references and templates."),
    Key::new("dependencies", dependencies::SHAPE, "Libraries and programs from outside."),
    Key::new("checks", checks::SHAPE, "Questions for the compiler."),
    Key::new("templates", templates::SHAPE, "Files written under `${build}`, by their path."),
    Key::new("generators", generators::SHAPE, "Commands that make files during the build."),
    Key::new("defaults", settings::DEFAULTS, "Settings for the targets here and in subfolders."),
    Key::new("libraries", targets::LIBRARIES, "Libraries, built under `<build>/lib`."),
    Key::new("executables", targets::EXECUTABLES, "Programs, built under `<build>/bin`."),
    Key::new("plugins", targets::PLUGINS, "Libraries with a back end."),
    Key::new("device-libraries", device::SHAPE, "One linked bitcode file for each architecture."),
    Key::new("groups", generators::GROUPS, "Ninja targets that build several others."),
    Key::new("suites", suites::SUITES, "Folders of lit tests."),
    Key::new("variants", suites::VARIANTS, "Further ways to run every test."),
    Key::new("install", install::SHAPE, "What `install` copies."),
];

#[derive(Debug, Default)]
pub struct Manifest {
    pub name: String,
    pub version: Option<String>,
    pub build_type: Option<Text>,
    /// The top source folder.
    pub folder: Utf8PathBuf,
    pub outline: Outline,
    /// What templates can name. Filled in once everything is decided.
    pub values: values::Values,
    pub options: Vec<options::ProjectOption>,
    pub checks: checks::Checks,
    pub dependencies: dependencies::Dependencies,
    pub templates: Vec<templates::Template>,
    pub generators: Vec<generators::Generator>,
    pub targets: Vec<Target>,
    pub device_libraries: Vec<device::DeviceLibrary>,
    pub groups: Vec<generators::Group>,
    pub tests: suites::Tests,
    pub install: install::Install,
    pub wiring: wiring::Wiring,
    /// Every file under the build directory that something reads.
    pub generated_inputs: Vec<Text>,
    shared_by_default: bool,
    doubts: scope::Doubts,
}

/// What a subject needs while it reads its part of a file.
pub struct Reader<'a, 'host> {
    pub sources: &'a mut Sources<'host>,
    pub outline: &'a Outline,
    /// The build directory, which is absolute.
    pub build: &'a Utf8Path,
    /// The folder of this file under it.
    pub home: &'a Utf8Path,
    pub problems: Error,
}

impl Manifest {
    /// Whether a place is outside every part whose condition is still open.
    fn is_certain(&self, place: Option<&crate::place::Place>) -> bool {
        place.is_none_or(|place| !self.doubts.has(place))
    }

    /// Each plugin's name and back end. A project with suites or device libraries and no plugins
    /// gets the three usual back ends, with no target behind them.
    pub fn plugins(&self) -> Vec<(&str, Backend, Option<&Target>)> {
        let has_own = self.outline.names("plugins").next().is_some();
        if has_own || self.tests.suites.is_empty() && self.device_libraries.is_empty() {
            let declared = self.targets.iter().filter_map(|target| {
                Some((target.name.as_str(), target.plugin.as_ref()?.backend, Some(target)))
            });
            return declared.collect();
        }
        let usual = [Backend::Host, Backend::Cuda, Backend::AmdGpu].into_iter();
        usual.map(|backend| (backend.name, backend, None)).collect()
    }

    /// Whether some library or program has a source in this language.
    pub fn uses(&self, language: Language) -> bool {
        self.targets.iter().any(|target| target.uses(language))
    }

    /// The same, leaving out sources whose condition is still undecided.
    pub fn surely_uses(&self, language: Language) -> bool {
        self.targets.iter().any(|target| {
            let mut sure = target.all_sources().filter(|source| !self.doubts.has(&source.place));
            sure.any(|source| target.language_of(source.as_str()) == Some(language))
        })
    }

    /// What must be built before each target, generator, group and device library, in that order.
    pub fn needs(&self) -> impl Iterator<Item = &Vec<Text>> {
        (self.targets.iter().map(|target| &target.needs))
            .chain(self.generators.iter().map(|generator| &generator.needs))
            .chain(self.groups.iter().map(|group| &group.members))
            .chain(self.device_libraries.iter().map(|library| &library.needs))
    }

    /// The executables that generators run, which a cross build also makes for this machine.
    pub fn build_tools(&self) -> impl Iterator<Item = &Target> {
        let programs = self.generators.iter().filter_map(|generator| generator.program.as_ref());
        programs.filter_map(|name| self.targets.iter().find(|t| t.name.value == name.value))
    }
}
