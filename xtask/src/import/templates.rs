//! Files that CMake wrote as it configured. `configure_file` becomes a template. Any other file that
//! the build needs is carried as its text.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;

use camino::{Utf8Path, Utf8PathBuf};
use offconf_cmake::template::{self, Mention};

use super::Importer;
use super::document::{Table, Value};
use super::portable::literal;
use super::seen::Line;
use super::seen::trace::Event;
use crate::languages::is_header;

/// A longer text would bury the rest of the manifest.
const LONGEST_TEXT: usize = 256 << 10;
/// Files for CMake, pkg-config and lit, which offconf writes in its own way.
const REPLACED: &[&str] = &[".cmake", ".pc", "lit.site.cfg", "lit.site.cfg.py"];

impl<'a> Importer<'a> {
    /// It runs last, when all that the build needs is known.
    pub(super) fn templates(&mut self) -> Table {
        let (seen, mut table) = (self.seen, Table::default());
        let mut configured: BTreeMap<&Utf8Path, &Event> = BTreeMap::new();
        for event in seen.trace.of("offconf_report").filter(|event| !event.lines.is_empty()) {
            if let [kind, output, input, ..] = &event.args[..]
                && kind == "template"
                && seen.folders.is_own_script(input.as_ref())
            {
                configured.insert(output.as_ref(), event);
            }
        }
        let mut files: BTreeSet<Utf8PathBuf> =
            configured.keys().map(|path| path.to_path_buf()).collect();
        files.extend(self.wanted.iter().filter(|path| path.is_file()).cloned());
        for folder in
            self.header_folders.iter().filter(|folder| folder.starts_with(&seen.folders.build))
        {
            add_headers(folder, &mut files);
        }
        for file in files.iter().filter(|file| {
            seen.edges.maker(file).is_none_or(|edge| !seen.edges.list[edge].is_custom())
        }) {
            let event = configured.get(file.as_path()).copied();
            let lines = event.map_or_else(|| self.writer_of(file), |event| &event.lines);
            let name = file.file_name().unwrap_or_default();
            let Some(output) = seen.folders.in_build(file) else {
                self.omit(
                    lines,
                    format!("the template for {name}, which is outside the build directory"),
                );
                continue;
            };
            if REPLACED.iter().any(|ending| name.ends_with(ending)) && !self.wanted.contains(file) {
                self.omit(lines, format!("the template for {name}: offconf writes its own"));
                continue;
            }
            let Ok(content) = fs::read(file) else { continue };
            let template = event
                .and_then(|event| self.template(event, &content))
                .or_else(|| self.copy(file, &content));
            table.set_any(
                &literal(output.as_str()),
                template.or_else(|| self.frozen(name, content, lines)),
            );
        }
        table
    }

    /// `None` unless our rendering gives what CMake wrote.
    fn template(&mut self, event: &Event, content: &[u8]) -> Option<Value> {
        let [_, output, input, flags] = &event.args[..] else { return None };
        let has = |flag: &str| flags.split(';').any(|given| given == flag);
        let reports =
            self.seen.trace.of("offconf_report").filter_map(|report| match &report.args[..] {
                [kind, of, name, value] if kind == "value" && of == output => {
                    Some((name.as_str(), value.as_str()))
                }
                _ => None,
            });
        let (values, mut used): (BTreeMap<_, _>, _) = (reports.collect(), BTreeSet::new());
        let (at_only, escape_quotes) = (has("@ONLY"), has("ESCAPE_QUOTES"));
        let mut rendered = fs::read(input).ok()?;
        if !has("COPYONLY") {
            crate::place::check_saved_form(input.as_ref(), &rendered).ok()?;
            let options = template::Options { at_only, escape_quotes, ..Default::default() };
            let look_up = |mention, name: &[u8]| {
                let name = String::from_utf8_lossy(name);
                let value = values.get(&*name).copied();
                // A manifest must define all but those that `#cmakedefine` asks about.
                if value.is_some() || mention != Mention::Define || self.live.contains_key(&*name) {
                    used.insert(name.into_owned());
                }
                if mention == Mention::Environment { Err(String::new()) } else { Ok(value) }
            };
            rendered = template::render(&rendered, options, look_up).ok()?;
        }
        (rendered == content).then_some(())?;

        let mut table = Table::of("input", self.path(input.as_ref(), &event.lines));
        for (key, flag) in
            [("at-only", "@ONLY"), ("escape-quotes", "ESCAPE_QUOTES"), ("copy-only", "COPYONLY")]
        {
            table.set_any(key, has(flag).then_some(true));
        }
        let mut own = Table::default();
        for name in used {
            let value = values.get(name.as_str()).copied().unwrap_or_default();
            match self.live.get(&name) {
                Some(live) if live == value => drop(self.in_templates.insert(name)),
                _ if name == "PROJECT_VERSION" && value == self.version() => {}
                _ if name == "CMAKE_INSTALL_PREFIX" => own.set(&name, "${options.prefix}"),
                _ => own.set(&name, self.text(value, &event.lines)),
            }
        }
        table.set_any("values", Some(own));
        Some(if table.0.len() == 1 { table.0.remove(0).1 } else { table.into() })
    }

    /// A file that `file(COPY)` took from the sources.
    fn copy(&mut self, file: &Utf8Path, content: &[u8]) -> Option<Value> {
        let copies = self
            .seen
            .trace
            .of("file")
            .filter(|event| event.is_own && event.args[0].starts_with("COPY"));
        let tails: Vec<_> =
            file.ancestors().filter_map(|above| file.strip_prefix(above).ok()).collect();
        let (original, lines) = copies.into_iter().find_map(|event| {
            let folder = event.lines[0].file.parent()?;
            let given = event.words().into_iter().map(|word| folder.join(word));
            let mut paths = given.flat_map(|from| {
                tails.iter().map(move |tail| from.join(tail).components().collect::<Utf8PathBuf>())
            });
            let is_original = |path: &Utf8PathBuf| {
                self.seen.folders.in_source(path).is_some()
                    && fs::read(path).is_ok_and(|bytes| bytes == content)
            };
            Some((paths.find(is_original)?, &event.lines))
        })?;
        let mut table = Table::of("input", self.path(&original, lines));
        table.set("copy-only", true);
        Some(table.into())
    }

    fn frozen(&mut self, name: &str, content: Vec<u8>, lines: &[Line]) -> Option<Value> {
        let Some(text) = String::from_utf8(content).ok().filter(|text| text.len() <= LONGEST_TEXT)
        else {
            self.omit(lines, format!("{name}, which CMake wrote and is too large or not text"));
            return None;
        };
        self.omit(lines, format!("how {name} is made: its text is copied into the manifest"));
        Some(Table::of("text", self.text(&text, lines)).into())
    }

    /// The last command that names a file.
    fn writer_of(&self, file: &Utf8Path) -> &'a [Line] {
        let writers = ["file", "execute_process", "configure_file", "generate_export_header"];
        let events =
            self.seen.trace.events.iter().filter(|event| writers.contains(&event.command.as_str()));
        let names = |event: &&Event| {
            event.args.iter().any(|arg| Utf8Path::new(arg).file_name() == file.file_name())
        };
        let exports =
            |event: &&Event| event.command == writers[3] && file.as_str().ends_with("_export.h");
        events
            .clone()
            .rfind(names)
            .or_else(|| events.clone().find(exports))
            .map_or(&[], |event| &event.lines)
    }
}

/// Symlinks to folders are not followed, so a loop cannot trap this.
fn add_headers(folder: &Utf8Path, files: &mut BTreeSet<Utf8PathBuf>) {
    for entry in folder.read_dir_utf8().into_iter().flatten().flatten() {
        let is_folder = entry.file_type().is_ok_and(|kind| kind.is_dir());
        if is_folder && !["CMakeFiles", ".cmake"].contains(&entry.file_name()) {
            add_headers(entry.path(), files);
        } else if is_header(entry.file_name()) {
            files.insert(entry.into_path());
        }
    }
}
