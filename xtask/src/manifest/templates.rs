//! Files written at configure time from templates in the syntax of CMake's `configure_file`.

use std::collections::{BTreeSet, HashMap};
use std::os::unix::fs::MetadataExt;
use std::sync::Arc;

use offconf_probes::Host;

use super::shape::{Key, Shape};
use super::substitute::{self, Fault, Style};
use super::table::Table;
use super::values::Values;
use super::{Reader, Text, paths, variables};
use crate::error::{Error, Result};
use crate::lexical;
use crate::place::{Place, SourceFile};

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
    content: Vec<u8>,
    /// `None` if the content is copied as it is.
    style: Option<Style>,
    values: HashMap<String, String>,
}

impl Template {
    pub fn render(&self, values: &Values) -> Vec<u8> {
        self.render_with(|name| self.value(name, values)).unwrap_or_default()
    }

    /// CMake would leave these empty without a word, and so do we, but for the word.
    pub fn warning(&self, values: &Values) -> Option<String> {
        let mut unset = BTreeSet::new();
        let note = |name: &str| {
            let value = self.value(name, values);
            unset.extend(value.is_none().then(|| format!("@{name}@")));
            value
        };
        self.render_with(note).ok()?;
        // `#cmakedefine` may well name something that is never set.
        let text = String::from_utf8_lossy(&self.content);
        let unset: Vec<String> = unset.into_iter().filter(|mark| text.contains(mark)).collect();
        let (names, output) = (unset.join(", "), &self.output.value);
        (!unset.is_empty()).then(|| format!("{output}: nothing defines {names}, so left empty"))
    }

    fn value(&self, name: &str, values: &Values) -> Option<String> {
        self.values.get(name).cloned().or_else(|| values.for_template(name))
    }

    fn render_with(&self, value: impl FnMut(&str) -> Option<String>) -> Result<Vec<u8>, Fault> {
        match self.style {
            Some(style) => substitute::render(&self.content, style, value),
            None => Ok(self.content.clone()),
        }
    }
}

pub fn read(root: &Table, host: &Host, reader: &mut Reader) -> Vec<Template> {
    let Some(all) = root.table("templates") else { return Vec::new() };
    let read = |name: Text| {
        let template = read_one(&all, &name, host, reader);
        reader.problems.keep(template).flatten()
    };
    all.keys().into_iter().filter_map(read).collect()
}

fn read_one(
    all: &Table,
    name: &Text,
    host: &Host,
    reader: &mut Reader,
) -> Result<Option<Template>> {
    let table = all.table(name.as_str());
    let text = |key| table.as_ref().and_then(|table| table.text(key));
    let flag = |key| table.as_ref().and_then(|table| table.bool(key));
    let output = reader.problems.keep(paths::output(name, reader.build, reader.home));
    let mut template = Template {
        output: output.clone().unwrap_or_else(|| name.clone()),
        home: reader.home.to_string(),
        executable: flag("executable") == Some(true),
        content: Vec::new(),
        style: None,
        values: own_values(table.as_ref(), name, reader)?,
    };
    match (all.text(name.as_str()).or_else(|| text("input")), text("text")) {
        (None, None) if table.is_none() => return Ok(None),
        (None, Some(text)) => template.content = text.value.into_bytes(),
        (Some(input), None) => {
            let path = input.path();
            reader.sources.missing([&input]).or(())?;
            template.content = host
                .read(&path)
                .map_err(|cause| Error::io("read", &path, cause).at(&input.place))?;
            let can_run = || host.metadata(&path).is_some_and(|file| file.mode() & 0o100 != 0);
            template.executable = flag("executable").unwrap_or_else(can_run);
            template.style = (flag("copy-only") != Some(true)).then_some(Style {
                at_only: flag("at-only") == Some(true),
                escape_quotes: flag("escape-quotes") == Some(true),
            });
            template.render_with(|_| None).map_err(|fault| locate(fault, &input, &template))?;
        }
        _ => return Err(name.error("a template has either an `input` or a `text`")),
    }
    Ok(output.map(|_| template))
}

fn own_values(
    table: Option<&Table>,
    name: &Text,
    reader: &Reader,
) -> Result<HashMap<String, String>> {
    let build = lexical::normal(reader.build.join(reader.home).as_str()).into_owned();
    let sources = ["source", "CMAKE_CURRENT_SOURCE_DIR", "CMAKE_CURRENT_LIST_DIR"];
    let sources = sources.map(|key| (key.to_owned(), name.folder().to_owned()));
    let builds = ["build", "CMAKE_CURRENT_BINARY_DIR"].map(|key| (key.to_owned(), build.clone()));
    let mut values: HashMap<_, _> = sources.into_iter().chain(builds).collect();
    for (key, definition) in table.and_then(|t| t.table("values")).into_iter().flat_map(|t| t.raw) {
        let value = variables::value(definition.get_ref()).map_err(|e| e.at(&name.place))?;
        values.insert(key.get_ref().to_string(), value.spelt_for_cmake());
    }
    Ok(values)
}

/// Points at the line of the template.
fn locate(fault: Fault, input: &Text, template: &Template) -> Error {
    let text = String::from_utf8_lossy(&template.content).into_owned();
    let start: usize = text.split_inclusive('\n').take(fault.line - 1).map(str::len).sum();
    let end = start + text[start..].lines().next().map_or(0, str::len);
    let file = Arc::new(SourceFile { path: input.path(), text });
    Error::new(fault.message)
        .at(&Place::new(&file, start..end))
        .help(format!("`at-only = true` at {} leaves every `$` alone", input.place))
}
