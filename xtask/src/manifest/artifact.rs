//! The file that a target becomes, and the symlinks beside it.

use camino::Utf8Path;
use itertools::Itertools;

use super::shape::{Key, NUMBER_OR_TEXT, Shape, TEXTS};
use super::table::Table;
use super::{Text, paths};

pub const NAMING: &[Key] = &[
    Key::new("output-name", Shape::Word, "Takes the place of its name in the name of its file."),
    Key::new("file-name", Shape::Word, "The exact name of its file."),
    Key::new("dir", Shape::Word, "Its folder in the build directory. Default: `lib` or `bin`."),
    Key::new("aliases", TEXTS, "Further names of its file, made as symlinks."),
];

/// A static library ignores these, so that one table serves both kinds.
pub const VERSIONING: &[Key] = &[
    Key::new("version", NUMBER_OR_TEXT, "Ends the name of a shared library: `libx.so.1.2.3`."),
    Key::new("soversion", NUMBER_OR_TEXT, "Ends its soname: `libx.so.1`. Default: `version`."),
    Key::new("soname", Shape::Word, "Its exact soname."),
];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum TargetKind {
    Static,
    Shared,
    Object,
    Interface,
    Executable,
}

/// Paths are relative to the build directory.
#[derive(Debug)]
pub struct Artifact {
    pub file: Text,
    pub soname: Option<String>,
    /// Each symlink, with the name beside it that it points to.
    pub links: Vec<(Text, String)>,
}

/// `stem` is the name that the file has unless the table says otherwise.
pub fn read(table: &Table, stem: Text, kind: TargetKind) -> Option<Artifact> {
    let (folder, prefix, suffix) = match kind {
        TargetKind::Static => ("lib", "lib", ".a"),
        TargetKind::Shared => ("lib", "lib", ".so"),
        TargetKind::Executable => ("bin", "", ""),
        TargetKind::Object | TargetKind::Interface => return None,
    };
    let folder = match table.text("dir") {
        Some(dir) => table.keep(paths::output_folder(&dir, &table.file.build, "".into()))?,
        None => folder.to_owned(),
    };
    let stem = table.text("output-name").filter(|name| !name.value.is_empty()).unwrap_or(stem);
    let plain = table.text("file-name");
    let plain = plain.unwrap_or_else(|| stem.with([prefix, stem.as_str(), suffix].concat()));

    // Each name points to the one before it.
    let (mut names, mut soname) = (Vec::new(), None);
    if kind == TargetKind::Shared {
        let [version, soversion] = ["version", "soversion"].map(|key| {
            let number = table.number_or_text(key).filter(|number| !number.value.is_empty());
            number.map(|number| number.with(format!("{}.{}", plain.value, number.value)))
        });
        let for_loader = table.text("soname").or(soversion.clone()).or(version.clone());
        soname = Some(for_loader.as_ref().unwrap_or(&plain).value.clone());
        names.extend([version.or(soversion).unwrap_or_else(|| plain.clone())]);
        names.extend(for_loader);
    }
    names.push(plain);
    names.extend(table.texts("aliases"));

    let mut placed: Vec<(Text, String)> = Vec::new();
    for name in names.into_iter().unique_by(|name| name.value.clone()) {
        table.keep(paths::file_name(&name))?;
        let mut path = name.with(Utf8Path::new(&folder).join(&name.value));
        if folder.is_empty() {
            path = table.keep(paths::output(&path, &table.file.build, "".into()))?;
        }
        placed.push((path, name.value));
    }
    let links = placed.windows(2).map(|pair| (pair[1].0.clone(), pair[0].1.clone())).collect();
    Some(Artifact { file: placed.swap_remove(0).0, soname, links })
}
