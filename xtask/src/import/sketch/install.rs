//! `[install]`, and the `install` key of each target.

use camino::Utf8Path;
use globset::Glob;
use offconf_cmake::project::model::TargetKind;

use super::Sketcher;
use crate::import::differences::Aspect;
use crate::import::document::{Table, Value};
use crate::import::effects::installed::is_package_file;
use crate::import::project::{Install, Target, What, is_executable, walk};
use crate::languages::Language;
use crate::lexical;

impl Sketcher<'_> {
    pub(super) fn placement(&mut self, target: &Target) -> Option<Value> {
        let rules = &self.run.declared.installs;
        let is_exported = rules.iter().any(|rule| matches!(&rule.what, What::Export { targets, .. } if targets.contains(&target.cmake_name)));
        let rule = rules
            .iter()
            .find(|rule| matches!(&rule.what, What::Target(name) if *name == target.cmake_name));
        let mut table = Table::default();
        if let Some(rule) = rule {
            let usual = if target.kind == TargetKind::Executable { "bin" } else { "lib" };
            table.set_any("to", (rule.to != usual).then(|| self.folder(&rule.to)));
            table.set_any("component", rule.component.as_deref());
            if target.install_rpath.iter().any(|entry| !entry.starts_with("$ORIGIN")) {
                self.gap(Aspect::Installed, &target.name, "a manifest works out its own rpath");
            }
        } else if !is_exported || target.kind != TargetKind::Interface {
            return None;
        }
        if target.public_includes.iter().any(|it| Utf8Path::new(it).ends_with("include")) {
            table.set("headers", Vec::<Value>::new());
        }
        let exports = rules.iter().any(|rule| matches!(rule.what, What::Export { .. }));
        table.set_any("export", (exports && !is_exported).then_some(false));
        Some(if table.0.is_empty() { true.into() } else { table.into() })
    }

    pub(super) fn install(&mut self) -> Table {
        let rules = &self.run.declared.installs;
        let (mut section, mut files, mut folders) =
            (Table::of("all", false), Vec::new(), Vec::new());
        section.set("exports", Vec::<Value>::new());
        for rule in rules {
            match &rule.what {
                What::File { .. } if is_package_file(&rule.to) => {
                    let name = rule.to.file_name().unwrap_or_default();
                    let package =
                        name.strip_suffix("Config.cmake").or(name.strip_suffix("-config.cmake"));
                    section.set_any("package", package.filter(|it| *it != self.run.declared.name));
                }
                What::File { from, is_program } => {
                    files.push(self.file_rule(rule, from, *is_program))
                }
                What::Folder { from, matching, excluding, keeps_modes } => {
                    if let Some(fault) =
                        self.folder_fault(from.as_ref(), matching, excluding, *keeps_modes)
                    {
                        self.gap(Aspect::Installed, from, fault);
                    }
                    let mut table = Table::of("from", self.path(from));
                    table.set("to", self.folder(&rule.to));
                    table.list("matching", matching.iter().map(|it| self.text(it)));
                    table.list("excluding", excluding.iter().map(|it| self.text(it)));
                    table.set_any("component", rule.component.as_deref());
                    folders.push(table);
                }
                What::Export { namespace, .. } => {
                    section.set("exports", vec!["cmake"]);
                    section.set("namespace", namespace.as_str());
                }
                What::Other(what, line) => {
                    self.gap(Aspect::Installed, line, format!("a manifest cannot install {what}"))
                }
                What::Target(_) | What::NameLink(_) => {}
            }
        }
        section.list("files", files);
        section.list("folders", folders);
        section
    }

    fn file_rule(&self, rule: &Install, from: &str, is_program: bool) -> Table {
        let mut table = Table::of("from", vec![self.file(from)]);
        table.set("to", self.folder(rule.to.parent().unwrap_or(&rule.to)));
        let name = rule.to.file_name().filter(|name| Utf8Path::new(from).file_name() != Some(name));
        table.set_any("rename", name.map(|name| self.text(name)));
        let is_script = match lexical::under(from, &self.run.build) {
            Some(name) => self.run.effects.scripts.contains(name),
            None => is_executable(from.as_ref()),
        };
        table.set_any("executable", (is_program || is_script).then_some(is_program));
        table.set_any("component", rule.component.as_deref());
        table
    }

    /// Why a manifest would not install a folder as CMake does.
    fn folder_fault(
        &self,
        from: &Utf8Path,
        matching: &[String],
        excluding: &[String],
        keeps_modes: bool,
    ) -> Option<String> {
        let has_fortran = self.run.effects.compiles().any(|it| it.language == Language::Fortran);
        if has_fortran && from.starts_with(&self.run.build) {
            return Some("a manifest keeps Fortran modules elsewhere".into());
        }
        let is_among = |patterns: &[String], name: &str| {
            patterns
                .iter()
                .any(|it| Glob::new(it).is_ok_and(|it| it.compile_matcher().is_match(name)))
        };
        for path in walk(from, |name| !is_among(excluding, name)).ok()? {
            let name = path.strip_prefix(from).ok()?;
            if path.is_dir() || !matching.is_empty() && !is_among(matching, name.file_name()?) {
                continue;
            } else if name.iter().any(|part| part.starts_with('.')) {
                return Some(format!("a manifest leaves out the hidden {name}"));
            } else if is_executable(&path) && !keeps_modes {
                return Some(format!("a manifest leaves {name} executable"));
            }
        }
        None
    }

    fn folder(&self, folder: &Utf8Path) -> String {
        let folder = folder.strip_prefix(&self.run.declared.prefix).unwrap_or(folder);
        if folder == "" { ".".to_owned() } else { self.text(folder.as_str()) }
    }
}
