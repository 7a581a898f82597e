//! Commands that make files during the build, and names for groups of targets.

use offconf_probes::Host;

use super::shape::{Key, Shape, TEXTS};
use super::sources::is_header;
use super::table::Table;
use super::values::Value;
use super::{Reader, Text, paths};
use crate::lexical;

pub const SHAPE: Shape = Shape::Named(&Shape::Table(&[
    Key::new("program", Shape::Word, "An executable of the project, or a dependency."),
    Key::new(
        "script",
        Shape::Word,
        "A file to run, by itself or as the first argument of `program`.",
    ),
    Key::new("args", TEXTS, "`${inputs}`, `${outputs}` and `${depfile}` give absolute paths."),
    Key::new("inputs", TEXTS, "Files or globs that it reads."),
    Key::new("outputs", TEXTS, "The files that it writes, under `${build}`."),
    Key::new("stdout", Shape::Word, "A further output, which takes what it prints."),
    Key::new("depfile", Shape::Word, "Where it lists further inputs, in Make's syntax."),
    Key::new("dir", Shape::Word, "The folder that it runs in. Default: `${build}`."),
    Key::new("needs", TEXTS, "Generators, targets and groups whose change runs it again."),
    Key::new("default", Shape::Bool, "Whether a plain build runs it. Default: true."),
]));

pub const GROUPS: Shape = Shape::Named(&TEXTS);

/// Names whose values come from the generator's own keys. Until those are read, each stands as a
/// mark that no path or option holds.
const PLACEHOLDERS: [(&str, &str); 3] = [
    ("inputs", "\u{1}inputs\u{1}"),
    ("outputs", "\u{1}outputs\u{1}"),
    ("depfile", "\u{1}depfile\u{1}"),
];

/// Outputs are relative to the build directory.
#[derive(Debug)]
pub struct Generator {
    pub name: Text,
    /// The folder of its manifest under the build directory.
    pub home: String,
    pub program: Option<Text>,
    pub script: Option<Text>,
    pub args: Vec<String>,
    pub inputs: Vec<Text>,
    /// `stdout` is among them.
    pub outputs: Vec<Text>,
    pub stdout: Option<String>,
    pub depfile: Option<Text>,
    /// Absolute.
    pub folder: String,
    pub needs: Vec<Text>,
    pub by_default: bool,
}

#[derive(Debug)]
pub struct Group {
    pub name: Text,
    pub members: Vec<Text>,
}

impl Generator {
    pub fn makes_headers(&self) -> bool {
        self.outputs.iter().any(|output| is_header(output.as_str()))
    }
}

pub(super) fn placeholders() -> impl Iterator<Item = (&'static str, Value)> {
    PLACEHOLDERS.into_iter().map(|(name, mark)| (name, Value::Text(mark.to_owned())))
}

pub fn read(root: &Table, host: &Host, reader: &mut Reader) -> Vec<Generator> {
    let tables = root.named("generators").into_iter();
    tables.map(|(name, table)| read_one(name, &table, host, reader)).collect()
}

pub fn read_groups(root: &Table) -> Vec<Group> {
    let Some(all) = root.table("groups") else { return Vec::new() };
    all.keys().into_iter().map(|name| Group { members: all.texts(name.as_str()), name }).collect()
}

fn read_one(name: Text, table: &Table, host: &Host, reader: &mut Reader) -> Generator {
    let Reader { build, home, problems, sources, .. } = reader;
    if !table.has("program") && !table.has("script") {
        let error = name.error(format!("`{}` has nothing to run", name.value));
        problems.add(error.help("give it a `program`, a `script` or both"));
    }
    if table.texts("outputs").is_empty() && !table.has("stdout") {
        let error = name.error(format!("`{}` makes nothing", name.value));
        problems.add(error.help("give it `outputs` or `stdout`"));
    }
    let inputs = sources.expand(table.texts("inputs"), problems);
    let script = sources.expand(Vec::from_iter(table.text("script")), problems).pop();
    if let Some(script) = script.as_ref().filter(|script| !sources.is_generated(script))
        && !table.has("program")
        && host.is_file(&script.path())
        && !host.is_program(&script.path())
    {
        let error = script.error(format!("{} is not executable", script.path()));
        problems.add(error.help("`chmod +x` it, or name its interpreter as `program`"));
    }
    let mut output = |path: Text| problems.keep(paths::output(&path, build, home));
    let mut outputs: Vec<Text> =
        table.texts("outputs").into_iter().filter_map(&mut output).collect();
    let stdout = table.text("stdout").and_then(&mut output);
    let depfile = table.text("depfile").and_then(&mut output);

    let absolute = |path: &Text| build.join(&path.value).into_string();
    let lists: [Vec<String>; 3] = [
        inputs.iter().map(|input| input.path().into()).collect(),
        outputs.iter().map(absolute).collect(),
        depfile.iter().map(absolute).collect(),
    ];
    let mut args = table.strings("args");
    for ((_, mark), paths) in PLACEHOLDERS.iter().zip(&lists) {
        let fill = |arg: String| match arg.contains(mark) {
            true => paths.iter().map(|path| arg.replace(mark, path)).collect(),
            false => vec![arg],
        };
        args = args.into_iter().flat_map(fill).collect();
    }
    outputs.retain(|output| stdout.as_ref().is_none_or(|stdout| stdout.value != output.value));
    outputs.extend(stdout.clone());
    let folder = table.text("dir").map_or_else(|| build.join(&home), |dir| dir.path());
    Generator {
        name,
        home: home.to_string(),
        program: table.text("program"),
        script,
        args,
        inputs,
        outputs,
        stdout: stdout.map(|stdout| stdout.value),
        depfile,
        folder: lexical::normal(folder.as_str()).into_owned(),
        needs: table.texts("needs"),
        by_default: table.bool("default") != Some(false),
    }
}
