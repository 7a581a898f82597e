//! Install rules.

use std::collections::BTreeMap;

use camino::{Utf8Path, Utf8PathBuf};

use super::Importer;
use super::conditions::spelt;
use super::document::{Table, Value};
use super::portable::literal;
use super::seen::Line;
use super::seen::file_api::{InstalledPath, Installer};
use crate::lexical;
use crate::manifest::install::DIRECTORIES;

#[derive(Default)]
pub struct Rules {
    /// The `[install]` section.
    pub section: Table,
    /// The `install` key of each target, by its id in the File API.
    pub of_targets: BTreeMap<String, Table>,
    files: Vec<Table>,
    folders: Vec<Table>,
    exports: Vec<&'static str>,
}

impl Importer<'_> {
    pub(super) fn install(&mut self) -> Rules {
        let seen = self.seen;
        let mut rules = Rules { section: Table::of("all", false), ..Rules::default() };
        let installers = || {
            seen.model
                .directories
                .iter()
                .flat_map(|folder| folder.installers.iter().map(move |one| (folder, one)))
        };
        let exported: Vec<_> = installers()
            .flat_map(|(_, one)| &one.export_targets)
            .map(|target| &target.id)
            .collect();
        for (folder, installer) in installers() {
            let lines = &folder.backtrace_graph.lines(installer.backtrace, &seen.folders.source);
            let call = seen.trace.of("install").find(|event| event.lines.starts_with(lines));
            // The trace also knows the folders above.
            let lines = call.map_or(lines, |call| &call.lines);
            let words = &call.map(|call| call.words()).unwrap_or_default();
            match installer.kind.as_str() {
                "target" => {
                    let mut table = self.placement(installer, "".as_ref(), lines);
                    table.set("headers", Vec::<Value>::new());
                    table.set_any(
                        "export",
                        (!exported.is_empty()).then(|| exported.contains(&&installer.target_id)),
                    );
                    rules.of_targets.entry(installer.target_id.clone()).or_insert(table);
                }
                "file" | "fileSet" => self.files(installer, words, lines, &mut rules),
                "directory" => self.folders(installer, words, lines, &mut rules),
                "export" => {
                    let package =
                        Utf8Path::new(&installer.destination).iter().rfind(|name| *name != "cmake");
                    let namespace = words.iter().skip_while(|word| *word != "NAMESPACE").nth(1);
                    rules.section.set_any(
                        "package",
                        package.filter(|name| !["lib", "lib64", "share"].contains(name)),
                    );
                    rules.section.set("namespace", namespace.map_or("", |text| text));
                    rules.exports.push("cmake");
                }
                // CMake 4 adds this to every `install(TARGETS)`.
                "cxxModuleBmi" => {}
                kind => self.omit(lines, format!("an install rule of the kind `{kind}`")),
            }
        }
        rules.exports.sort_unstable();
        rules.exports.dedup();
        rules.section.set("exports", rules.exports.clone());
        rules.section.list("files", std::mem::take(&mut rules.files));
        rules.section.list("folders", std::mem::take(&mut rules.folders));
        rules
    }

    fn files(
        &mut self,
        installer: &Installer,
        words: &[String],
        lines: &[Line],
        rules: &mut Rules,
    ) {
        let seen = self.seen;
        for (from, to) in installer.paths.iter().map(ends) {
            let from = seen.folders.source.join(from);
            let is_made = seen
                .edges
                .maker(&from)
                .is_some_and(|edge| self.generator_names.contains_key(&edge));
            let name = from.file_name().unwrap_or_default();
            match from.extension().filter(|_| from.starts_with(&seen.folders.build)) {
                Some("pc") => rules.exports.push("pkg-config"),
                Some("cmake") if name.to_lowercase().contains("config") => {
                    rules.exports.push("cmake")
                }
                _ if !from.exists() && !is_made && !self.artifacts.contains_key(&from) => {
                    self.omit(lines, format!("installing {name}, which nothing here makes"));
                }
                _ => {
                    let mut rest = self.placement(installer, to.parent().unwrap_or(&to), lines);
                    rest.set_any("rename", to.file_name().filter(|to| *to != name).map(literal));
                    rest.set_any(
                        "executable",
                        words.first().is_some_and(|word| word == "PROGRAMS").then_some(true),
                    );
                    let from = Value::from(self.file(&from, lines));
                    let alike = rules
                        .files
                        .last_mut()
                        .filter(|last| last.0[1..] == rest.0 && rest.get("rename").is_none());
                    match alike.map(|last| &mut last.0[0].1) {
                        Some(Value::List(files)) => files.push(from),
                        _ => rules
                            .files
                            .push(Table([Table::of("from", vec![from]).0, rest.0].concat())),
                    }
                }
            }
        }
    }

    fn folders(
        &mut self,
        installer: &Installer,
        words: &[String],
        lines: &[Line],
        rules: &mut Rules,
    ) {
        let (mut matching, mut excluding) = (Vec::new(), Vec::new());
        for (at, pair) in words.windows(2).enumerate().filter(|(_, pair)| pair[0] == "PATTERN") {
            match words.get(at + 2).is_some_and(|word| word == "EXCLUDE") {
                true => excluding.push(literal(&pair[1])),
                false if words.iter().any(|word| word == "FILES_MATCHING") => {
                    matching.push(literal(&pair[1]))
                }
                false => {}
            }
        }
        if words.iter().any(|word| word == "REGEX") {
            self.omit(lines, "the REGEX of an install rule: it takes patterns alone");
        }
        for (from, to) in installer.paths.iter().map(ends) {
            let from = lexical::tidy(&self.seen.folders.source.join(from));
            if !from.starts_with(&self.seen.folders.build) && !from.is_dir() {
                continue;
            }
            self.header_folders.insert(from.clone());
            let mut table = Table::of("from", self.path(&from, lines));
            table.0.extend(self.placement(installer, &to, lines).0);
            table.list("matching", matching.clone());
            table.list("excluding", excluding.clone());
            rules.folders.push(table);
        }
    }

    /// `to`, `component` and `when`, with a GNU directory for the start of the folder.
    fn placement(&self, installer: &Installer, below: &Utf8Path, lines: &[Line]) -> Table {
        let model = &self.seen.model;
        let prefix = Utf8Path::new(model.value("CMAKE_INSTALL_PREFIX"));
        let to = lexical::tidy(&prefix.join(&installer.destination).join(below));
        let usual =
            [("bindir", "bin"), ("libdir", "lib"), ("includedir", "include"), ("datadir", "share")];
        let chosen = DIRECTORIES
            .iter()
            .map(|name| (*name, model.value(&format!("CMAKE_INSTALL_{}", name.to_uppercase()))));
        let known = chosen.chain(usual).filter(|(_, folder)| !folder.is_empty());
        let within = known
            .filter_map(|(name, folder)| Some((name, to.strip_prefix(prefix.join(folder)).ok()?)));
        let to = match within.min_by_key(|(name, rest)| (rest.as_str().len(), *name != "datadir")) {
            Some((name, rest)) => format!("{{{name}}}/{rest}").trim_end_matches('/').to_owned(),
            None if to == prefix => ".".to_owned(),
            None => to.strip_prefix(prefix).unwrap_or(&to).to_string(),
        };
        let mut table = Table::of("to", literal(&to));
        table.set_any(
            "component",
            Some(installer.component.as_str()).filter(|name| *name != "Unspecified"),
        );
        table.set_any("when", Some(spelt(&self.when(lines))));
        table
    }
}

/// Where a path is, and what it is called under the destination.
fn ends(path: &InstalledPath) -> (&Utf8Path, Utf8PathBuf) {
    match path {
        InstalledPath::Plain(from) => (from, from.file_name().unwrap_or_default().into()),
        InstalledPath::Renamed { from, to } => (from, to.clone()),
    }
}
