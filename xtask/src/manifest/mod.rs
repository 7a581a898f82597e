//! `offload.toml`: its keys, and the project it describes.
//!
//! Each subject declares its keys as a [`shape::Shape`]. The file is checked against the shapes
//! first, so that all mistakes are reported together and reading it afterwards cannot fail on type.

pub mod checks;
pub mod dependencies;
pub mod device;
pub mod install;
pub mod options;
pub mod shape;
pub mod sources;
pub mod substitute;
pub mod suites;
pub mod table;
pub mod targets;

use camino::{Utf8Path, Utf8PathBuf};
use offconf_probes::Host;
use toml::de::DeTable;

use self::shape::{Key, Shape};
use self::sources::Sources;
use self::table::Table;
pub use self::table::Text;
use crate::backends::{self, Backend};
use crate::error::{Error, Result};
use crate::place::{Place, SourceFile};

pub const FILE_NAME: &str = "offload.toml";

const PROJECT: Shape = Shape::Table(&[
    Key::required("name", Shape::Text, "The project's name."),
    Key::new("version", Shape::Text, "Its version, such as `1.2.0`."),
]);

pub const ROOT: &[Key] = &[
    Key::required("project", PROJECT, "What is being built."),
    Key::new("options", options::SHAPE, "The project's own options."),
    Key::new("checks", checks::SHAPE, "Questions for the compiler."),
    Key::new("dependencies", dependencies::SHAPE, "Libraries and programs from outside."),
    Key::new("libraries", targets::LIBRARIES, "Libraries, built under `<build>/lib`."),
    Key::new("executables", targets::EXECUTABLES, "Programs, built under `<build>/bin`."),
    Key::new("plugins", targets::PLUGINS, "Libraries with a back end."),
    Key::new("device-libraries", device::SHAPE, "One linked bitcode file for each architecture."),
    Key::new("suites", suites::SUITES, "Folders of lit tests."),
    Key::new("variants", suites::VARIANTS, "Further ways to run every test."),
    Key::new("install", install::SHAPE, "What `install` copies."),
];

#[derive(Debug, Default)]
pub struct Manifest {
    pub name: String,
    pub version: Option<String>,
    /// The top source folder.
    pub folder: Utf8PathBuf,
    pub options: Vec<options::ProjectOption>,
    pub checks: checks::Checks,
    pub dependencies: dependencies::Dependencies,
    pub targets: Vec<targets::Target>,
    pub device_libraries: Vec<device::DeviceLibrary>,
    pub tests: suites::Tests,
    pub install: install::Install,
}

/// What a subject needs while it reads its part of a file.
pub struct Reader<'a> {
    pub sources: Sources<'a>,
    pub problems: Error,
}

/// Reads the manifest of `folder`. Files and globbed folders go on the trail of `project`, which
/// Ninja watches. Folders that only prove a listed source exists go on that of `listing`.
pub fn load(project: &Host, listing: &Host, folder: &Utf8Path) -> Result<Manifest> {
    let file = SourceFile::read(project, &folder.join(FILE_NAME)).map_err(Error::new)?;
    let document = DeTable::parse(&file.text).map_err(|error| {
        Error::new(error.message()).at(&Place::new(&file, error.span().unwrap_or_default()))
    })?;
    let root = Table::root(&file, document.get_ref());
    let mut reader = Reader { sources: Sources::new(project, listing), problems: Error::default() };
    shape::check(&root, ROOT, &mut reader.problems);

    let mut manifest = Manifest { folder: folder.to_owned(), ..Manifest::default() };
    if let Some(table) = root.table("project") {
        manifest.name = table.text("name").map(|name| name.value).unwrap_or_default();
        manifest.version = table.text("version").map(|version| version.value);
    }
    manifest.options = options::read(&root, &mut reader.problems);
    manifest.checks.read(&root, &mut reader);
    manifest.dependencies.read(&root, &mut reader);
    manifest.targets.extend(targets::read(&root, &mut reader));
    manifest.device_libraries.extend(device::read(&root, &mut reader));
    manifest.tests.read(&root, &mut reader);
    manifest.install.read(&root, &mut reader);
    targets::check_links(&manifest.targets, &mut reader.problems);
    reader.problems.or(manifest)
}

impl Manifest {
    /// The project that `configure --suite` stands for.
    pub fn of_suite(folder: &Utf8Path) -> Manifest {
        Manifest {
            name: folder.file_name().unwrap_or("suite").to_owned(),
            folder: folder.to_owned(),
            tests: suites::Tests::of_folder(folder),
            ..Manifest::default()
        }
    }

    /// Each plugin's name and back end. A project with suites or device libraries and no plugins
    /// gets the three usual back ends, with no target behind them.
    pub fn plugins(&self) -> Vec<(&str, &'static Backend, Option<&targets::Target>)> {
        let declared = self.targets.iter().filter_map(|target| {
            Some((target.name.as_str(), target.plugin.as_ref()?.backend, Some(target)))
        });
        let declared: Vec<_> = declared.collect();
        if !declared.is_empty() || self.tests.suites.is_empty() && self.device_libraries.is_empty()
        {
            return declared;
        }
        let usual = ["host", "cuda", "amdgpu"].into_iter().filter_map(backends::named);
        usual.map(|backend| (backend.name, backend, None)).collect()
    }
}
