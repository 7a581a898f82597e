//! What `install` copies, and where.

use offconf_templates::exports;

use super::shape::{Key, Shape, TEXTS};
use super::sources::{self, SourceTree};
use super::table::Table;
use super::{Text, limits, paths};
use crate::error::Result;

/// The GNU directories, which a destination may start with as `{name}`. Each is also an option.
pub const DIRECTORIES: &[&str] = &[
    "bindir",
    "sbindir",
    "libexecdir",
    "libdir",
    "includedir",
    "datarootdir",
    "datadir",
    "docdir",
    "mandir",
    "infodir",
    "localedir",
    "sysconfdir",
    "localstatedir",
    "sharedstatedir",
    "runstatedir",
];

const TO: &str = "A folder under the prefix, or one that starts like `{libdir}/demo`.";
const COMPONENT: Key = Key::new("component", Shape::Text, "The name that `--component` picks.");
const PLACEMENT: &[Key] = &[Key::new("to", Shape::Text, TO), COMPONENT];
const OF_LIBRARY: &[Key] = &[
    Key::new(
        "headers",
        TEXTS,
        "Folders whose headers go to `{includedir}`. Default: each public include folder that is \
         named `include`.",
    ),
    Key::new("includes", TEXTS, "The header folders of its users. Default: `{includedir}`."),
    Key::new("export", Shape::Bool, "Whether the package files list it. Default: all but plugins."),
    Key::new("pkg-config", Shape::Text, "Its pkg-config name. Default: `<project>-<name>`."),
];
const FILES: Shape = Shape::Table(&[
    Key::required("from", TEXTS, "Files or globs, in the sources or the build directory."),
    Key::required("to", Shape::Text, TO),
    Key::new("rename", Shape::Text, "Another name for a single file."),
    Key::new("executable", Shape::Bool, "Mode 755 or 644. Default: as the file is."),
    COMPONENT,
]);
const FOLDERS: Shape = Shape::Table(&[
    Key::required("from", Shape::Text, "A folder whose contents are copied, less hidden files."),
    Key::required("to", Shape::Text, TO),
    Key::new("matching", TEXTS, "Patterns for the file names to take. Default: all."),
    Key::new("excluding", TEXTS, "Patterns for file and folder names to leave out."),
    COMPONENT,
]);

pub const OF_TARGET: Shape = Shape::Either(&[Shape::Bool, Shape::Joined(&[PLACEMENT, OF_LIBRARY])]);
pub const OF_DEVICE_LIBRARY: Shape = Shape::Either(&[Shape::Bool, Shape::Table(PLACEMENT)]);
pub const SHAPE: Shape = Shape::Table(&[
    Key::new(
        "all",
        Shape::Bool,
        "Whether targets with no `install` key are installed. Default: true.",
    ),
    Key::new("files", Shape::List(&FILES), "Further files."),
    Key::new("folders", Shape::List(&FOLDERS), "Further folders."),
    Key::new("package", Shape::Text, "The name for `find_package`. Default: the project's."),
    Key::new("namespace", Shape::Text, "Its targets' prefix. Default: `<package>::`."),
    Key::new(
        "compatibility",
        Shape::Choice(&["same-major", "same-minor", "any-newer", "exact"]),
        "Which requested versions it meets. Default: `same-major`.",
    ),
    Key::new(
        "exports",
        Shape::List(&Shape::Choice(&["cmake", "pkg-config"])),
        "The package files to write. Default: both.",
    ),
]);

#[derive(Debug, Default)]
pub struct Install {
    /// Only targets that ask are installed, with what they need.
    pub only_named: bool,
    pub files: Vec<Files>,
    pub folders: Vec<Folder>,
    pub package: Option<String>,
    pub namespace: Option<String>,
    pub compatibility: Option<String>,
    pub exports: Option<Vec<String>>,
}

/// The `install` key of a target or a device library.
#[derive(Debug, Default)]
pub struct Placement {
    pub wanted: Option<bool>,
    pub to: Option<String>,
    pub component: Option<String>,
    pub headers: Option<Vec<Text>>,
    pub includes: Vec<String>,
    pub export: Option<bool>,
    pub pkg_config: Option<String>,
}

#[derive(Debug)]
pub struct Files {
    pub from: Vec<Text>,
    pub to: String,
    pub rename: Option<String>,
    pub executable: Option<bool>,
    pub component: Option<String>,
}

#[derive(Debug)]
pub struct Folder {
    pub from: Text,
    pub to: String,
    pub matching: Vec<String>,
    pub excluding: Vec<String>,
    pub component: Option<String>,
}

impl Install {
    pub fn add(&mut self, table: &Table, tree: &SourceTree) {
        self.only_named |= table.bool("all") == Some(false);
        let settings = [
            (&mut self.package, plain_name(table, "package")),
            (&mut self.namespace, plain_name(table, "namespace")),
            (&mut self.compatibility, table.string("compatibility")),
        ];
        for (setting, value) in settings {
            *setting = value.or(setting.take());
        }
        if table.has("exports") {
            self.exports = Some(table.strings("exports"));
        }
        for entry in table.tables("files") {
            let from = tree.files(&entry, "from");
            let rename = file_name(&entry, "rename");
            if let Some(name) = rename.as_ref().filter(|_| from.len() > 1) {
                let error = name.error(format!("{} files would get this one name", from.len()));
                table.report(error.help("give the file an entry of its own"));
            }
            self.files.push(Files {
                from,
                to: destination(&entry).unwrap_or_default(),
                rename: rename.map(|name| name.value),
                executable: entry.bool("executable"),
                component: plain_name(&entry, "component"),
            });
        }
        for entry in table.tables("folders") {
            self.folders.extend(entry.text("from").map(|from| Folder {
                from,
                to: destination(&entry).unwrap_or_default(),
                matching: patterns(&entry, "matching"),
                excluding: patterns(&entry, "excluding"),
                component: plain_name(&entry, "component"),
            }));
        }
    }
}

impl Placement {
    pub fn read(owner: &Table) -> Placement {
        let Some(table) = owner.table("install") else {
            return Placement { wanted: owner.bool("install"), ..Placement::default() };
        };
        Placement {
            wanted: Some(true),
            to: destination(&table),
            component: plain_name(&table, "component"),
            headers: table.has("headers").then(|| table.texts("headers")),
            includes: (table.texts("includes").into_iter())
                .filter_map(|to| table.keep(folder(to)))
                .collect(),
            export: table.bool("export"),
            pkg_config: plain_name(&table, "pkg-config"),
        }
    }
}

/// Splits `{libdir}/demo` into `libdir` and `demo`.
pub fn split_directory(to: &str) -> Option<(&str, &str)> {
    let (name, rest) = to.strip_prefix('{')?.split_once('}')?;
    Some((name, rest.trim_start_matches('/')))
}

fn destination(table: &Table) -> Option<String> {
    table.keep(folder(table.text("to")?))
}

fn folder(to: Text) -> Result<String> {
    match split_directory(to.as_str()) {
        Some((name, _)) if !DIRECTORIES.contains(&name) => {
            let error = to.error(format!("`{name}` is not a GNU directory"));
            Err(error.suggest(name, DIRECTORIES.iter().copied()))
        }
        _ => Ok(to.value),
    }
}

/// The value of a key that names a file without its folder.
pub fn file_name(table: &Table, key: &str) -> Option<Text> {
    table.text(key).filter(|name| table.keep(paths::file_name(name)).is_some())
}

/// These become file names, and names in CMake and pkg-config, which have no way to quote them.
fn plain_name(table: &Table, key: &str) -> Option<String> {
    let name = table.text(key)?;
    let is_missing = key != "namespace" && name.value.trim_matches('.').is_empty();
    if is_missing || exports::plain_name(name.as_str()) != name.value {
        let error = name.error(format!("`{}` cannot be a {key} name", name.value));
        table.report(error.help("use letters, digits and `_.+-`"));
    }
    Some(name.value)
}

fn patterns(table: &Table, key: &str) -> Vec<String> {
    let check = |text: Text| {
        table.state().grow(limits::TABLE_BYTES, &text.place)?;
        let glob = sources::matcher(text.as_str()).map_err(|error| error.at(&text.place));
        table.keep(glob).map(|_| text.value)
    };
    table.texts(key).into_iter().filter_map(check).collect()
}
