//! `offload.toml`: its keys, and the project it describes.
//!
//! Each subject declares its keys as a [`shape::Shape`]. The files are parsed once, and `validate`
//! checks every branch against the shapes. A subject then reads its keys through a [`table::Table`],
//! which asks `evaluate` for the value of each name when it meets it.

mod build_order;
mod checks;
mod condition;
mod dependencies;
mod document;
mod dropped_links;
mod evaluate;
mod files;
mod keys;
mod limits;
mod load;
mod names;
mod options;
mod outline;
mod question;
mod read;
mod reference;
mod scope;
mod shape;
mod table;
#[cfg(test)]
mod tests;
mod text;
mod validate;
mod variables;

pub mod artifact;
pub mod device;
pub mod generators;
pub mod install;
pub mod paths;
pub mod plain_tests;
pub mod schema;
pub mod settings;
pub mod sources;
pub mod suites;
pub mod targets;
pub mod templates;
pub mod values;

use std::sync::Arc;

use camino::{Utf8Path, Utf8PathBuf};
use rustc_hash::FxHashSet;

pub use self::evaluate::{Decided, Machine};
pub use self::load::{ManifestFiles, OptionValues, declarations};
pub use self::outline::Outline;
use self::targets::Target;
pub use self::text::Text;
use crate::backends::Backend;
use crate::facts::needs::{Check, Dependency};
use crate::options::ProjectOption;

pub const FILE_NAME: &str = "offload.toml";

#[derive(Debug, Default)]
pub struct Manifest {
    pub name: String,
    pub version: Option<String>,
    pub build_type: Option<Text>,
    /// The top source folder.
    pub folder: Utf8PathBuf,
    pub outline: Arc<Outline>,
    pub options: Vec<ProjectOption>,
    pub checks: Vec<Check>,
    pub dependencies: Vec<Dependency>,
    pub templates: Vec<templates::Template>,
    pub generators: Vec<generators::Generator>,
    pub targets: Vec<Target>,
    pub device_libraries: Vec<device::DeviceLibrary>,
    pub groups: Vec<generators::Group>,
    pub tests: suites::Tests,
    pub plain_tests: Vec<plain_tests::PlainTest>,
    pub install: install::Install,
    pub build_order: build_order::BuildOrder,
    /// Every file under the build directory that something reads.
    pub generated_inputs: Vec<Text>,
    pub warnings: Vec<String>,
    /// It is read to make a decision that some conditions rest on, and so has all their branches.
    /// It has only what decisions look at.
    pub is_draft: bool,
}

impl Manifest {
    /// The project that `configure --suite` stands for.
    pub fn of_suite(host: &offconf_probes::Host, folder: &Utf8Path) -> Manifest {
        Manifest {
            name: folder.file_name().unwrap_or("suite").to_owned(),
            folder: folder.to_owned(),
            tests: suites::Tests::of_folder(host, folder),
            ..Manifest::default()
        }
    }

    /// Each plugin's name and back end. A project with suites or device libraries and no plugins
    /// gets the usual back ends, with no target behind them.
    pub fn plugins(&self) -> Vec<(&str, Backend, Option<&Target>)> {
        let has_own = self.outline.names("plugins").next().is_some();
        if has_own || self.tests.suites.is_empty() && self.device_libraries.is_empty() {
            let declared = self.targets.iter().filter_map(|target| {
                Some((target.name.as_str(), target.plugin.as_ref()?.backend, Some(target)))
            });
            return declared.collect();
        }
        let usual = self.tests.usual_backends().into_iter();
        usual.map(|backend| (backend.name, backend, None)).collect()
    }

    pub fn has_dependency(&self, name: &str) -> bool {
        self.dependencies.iter().any(|dependency| dependency.name.value == name)
    }

    pub fn sources(&self) -> impl Iterator<Item = &Text> {
        self.targets.iter().flat_map(Target::all_sources)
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
        let programs: FxHashSet<&str> = programs.map(Text::as_str).collect();
        self.targets.iter().filter(move |target| programs.contains(target.name.as_str()))
    }
}
