//! The files that the project writes at configure time, as templates.

use camino::Utf8Path;

use super::Sketcher;
use crate::cmake::is_off;
use crate::import::differences::Aspect;
use crate::import::document::Table;
use crate::import::project::Template;

/// A longer file is no text for a manifest to hold.
const LONGEST_TEXT: usize = 64 << 10;

impl Sketcher<'_> {
    pub(super) fn templates(&mut self) -> Table {
        let (run, mut section) = (self.run, Table::default());
        for (name, bytes) in &run.effects.files {
            let templates = &run.declared.calls.templates;
            let template = templates.get(run.build.join(name).as_str());
            let is_original = |path: &&std::path::PathBuf| {
                path.file_name().is_some_and(|it| Utf8Path::new(name).as_std_path().ends_with(it))
                    && std::fs::read(path).is_ok_and(|original| original == *bytes)
            };
            let mut entry =
                if let Some(template) = template.filter(|it| self.is_near(it.input.as_ref())) {
                    self.template(template)
                } else if let Some(original) = run.declared.read.iter().find(is_original) {
                    let mut table = Table::of("input", self.path(&original.to_string_lossy()));
                    table.set("copy-only", true);
                    table
                } else if let Ok(text) = str::from_utf8(bytes)
                    && text.len() <= LONGEST_TEXT
                {
                    Table::of("text", self.text(text))
                } else {
                    continue;
                };
            entry.set_any("executable", run.effects.scripts.contains(name).then_some(true));
            section.set(&self.text(name), entry);
        }
        for name in &run.symlinks {
            self.gap(Aspect::File, name, "a manifest cannot make a symlink");
        }
        for path in run.declared.written.iter().filter(|it| it.is_file()) {
            self.gap(
                Aspect::File,
                &path.to_string_lossy(),
                "a manifest cannot write among the sources",
            );
        }
        section
    }

    fn template(&mut self, template: &Template) -> Table {
        let mut table = Table::of("input", self.path(&template.input));
        for (keyword, key) in
            [("@ONLY", "at-only"), ("ESCAPE_QUOTES", "escape-quotes"), ("COPYONLY", "copy-only")]
        {
            table.set_any(key, template.keywords.iter().any(|it| it == keyword).then_some(true));
        }
        let mut values = Table::default();
        for (name, value) in &template.values {
            let is_live = self.switches.iter().any(|it| it.name == *name && it.renders_as(value));
            if is_live && self.run.declared.value(name) == Some(value) {
                self.sketch.in_templates.insert(name.clone());
            } else if name != "PROJECT_VERSION"
                || *value != self.run.declared.version
                || is_off(value)
            {
                values.set(name, self.text(value));
            }
        }
        table.set_any("values", Some(values));
        table
    }
}
