//! Files written at configure time from templates in the syntax of CMake's `configure_file`.

use std::os::unix::fs::MetadataExt;
use std::sync::Arc;

use indexmap::IndexSet;
use itertools::Itertools;
use offconf_cmake::template::{self, Mention};
use offconf_probes::host::MAX_FILE_BYTES;
use rustc_hash::FxHashMap;

use super::shape::{Key, Shape};
use super::sources::SourceTree;
use super::table::Table;
use super::{Text, paths, variables};
use crate::error::{Error, Result};
use crate::place::{self, Place, SourceFile};

/// How many names one warning lists.
const MOST_NAMED: usize = 40;

pub const SHAPE: Shape = Shape::Named(&Shape::Either(&[
    Shape::Word,
    Shape::Table(&[
        Key::new("input", Shape::Word, "The template."),
        Key::new("text", Shape::Text, "The content itself, instead of an `input`."),
        Key::new("values", variables::SHAPE, "Variables for this template alone."),
        Key::new("at-only", Shape::Bool, "Leaves `${NAME}` alone, as scripts need."),
        Key::new("escape-quotes", Shape::Bool, "Puts a backslash before each `\"` of a value."),
        Key::new("copy-only", Shape::Bool, "Copies the input as it is."),
        Key::new("executable", Shape::Bool, "Whether it can be run. Default: as the input."),
    ]),
]));

#[derive(Debug)]
pub struct Template {
    /// Relative to the build directory.
    pub output: Text,
    /// The folder of its manifest there.
    pub home: String,
    pub executable: bool,
    pub content: Vec<u8>,
}

pub fn read(
    section: &Table,
    name: &Text,
    tree: &SourceTree,
    warnings: &mut Vec<String>,
) -> Option<Template> {
    let file = section.file;
    let output = section.keep(paths::output(name, &file.build, &file.home))?;
    let table = section.table(name.as_str()).unwrap_or_else(|| section.empty());
    let mut executable = table.bool("executable");
    let content = match (section.text(name.as_str()).or(table.text("input")), table.text("text")) {
        (None, Some(text)) => text.value.into_bytes(),
        (Some(input), None) => {
            table.keep(tree.missing([&input]).or(()))?;
            let (path, metadata) = (input.path(), tree.project.metadata(&input.path())?);
            table.state().grow(metadata.len().min(MAX_FILE_BYTES) as usize, &input.place)?;
            executable = executable.or(Some(metadata.mode() & 0o100 != 0));
            let bytes = tree.project.read(&path).map_err(|cause| Error::io("read", &path, cause));
            let bytes = table.keep(bytes.map_err(|error| error.at(&input.place)))?;
            if table.bool("copy-only") == Some(true) {
                bytes
            } else {
                let (content, unset) = table.keep(render(&table, &input, &bytes))?;
                if !unset.is_empty() {
                    let (output, names) = (&output.value, unset.iter().join("@, @"));
                    warnings.push(format!("{output}: nothing defines @{names}@, so left empty"));
                }
                content
            }
        }
        // What is written could not be worked out, which is reported by itself.
        (None, None)
            if section.table(name.as_str()).is_none()
                || table.has("input")
                || table.has("text") =>
        {
            return None;
        }
        _ => return table.keep(Err(name.error("a template has either an `input` or a `text`"))),
    };
    Some(Template {
        output,
        home: file.home.to_string(),
        executable: executable == Some(true),
        content,
    })
}

/// The content, and the first names in an `@NAME@` that nothing defines.
fn render(table: &Table, input: &Text, bytes: &[u8]) -> Result<(Vec<u8>, IndexSet<String>)> {
    place::check_saved_form(&input.path(), bytes).map_err(|reason| {
        input.error(reason).help("or copy it as it is, with `copy-only = true`")
    })?;
    let options = template::Options {
        at_only: table.bool("at-only") == Some(true),
        escape_quotes: table.bool("escape-quotes") == Some(true),
        ..template::Options::default()
    };
    let (own, mut unset) = (own_values(table), IndexSet::new());
    let content = template::render(bytes, options, |mention, name| {
        let name = String::from_utf8_lossy(name);
        let value = own.get(&*name).cloned().or_else(|| {
            let value = table.scope.template_value(&name).map_err(|error| error.at(&input.place));
            table.keep(value).unwrap_or(Some(String::new()))
        });
        let size = value.as_ref().map_or(0, String::len);
        table.state().grow(size, &input.place).ok_or("it grows past the limit here")?;
        match mention {
            Mention::Environment => {
                return Err("a template cannot read `$ENV{...}`: use an option".into());
            }
            _ if value.is_some() || name.is_empty() => {}
            Mention::Braces | Mention::Cache => {
                return Err(format!("nothing defines `${{{name}}}`"));
            }
            Mention::AtSigns if unset.len() < MOST_NAMED => _ = unset.insert(name.into_owned()),
            Mention::AtSigns | Mention::Define => {}
        }
        Ok(value)
    });
    let content = content.map_err(|fault| {
        let text = String::from_utf8_lossy(bytes).into_owned();
        let start = text.split_inclusive('\n').take(fault.line(bytes) - 1).map(str::len).sum();
        let end = start + text[start..].lines().next().map_or(0, str::len);
        let place = Place::new(&Arc::new(SourceFile { path: input.path(), text }), start..end);
        let help = "in the manifest, give the template `values`, or `at-only = true` to leave every `$` alone";
        Error::new(fault.message).at(&place).help(help)
    })?;
    Ok((content, unset))
}

/// The variables of one template alone.
fn own_values(table: &Table) -> FxHashMap<String, String> {
    let mut values = FxHashMap::default();
    for name in ["source", "CMAKE_CURRENT_SOURCE_DIR", "CMAKE_CURRENT_LIST_DIR"] {
        values.insert(name.to_owned(), table.file.source.folder().to_string());
    }
    for name in ["build", "CMAKE_CURRENT_BINARY_DIR"] {
        values.insert(name.to_owned(), table.file.build_folder().into());
    }
    if let Some(own) = table.table("values") {
        for name in own.keys() {
            let value = variables::read(&own, &name).map(|value| value.spelt_for_cmake());
            values.insert(name.value, value.unwrap_or_default());
        }
    }
    values
}
