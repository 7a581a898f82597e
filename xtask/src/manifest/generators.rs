//! Commands that make files during the build, and names for groups of targets.

use std::rc::Rc;

use super::shape::{Key, Shape, TEXTS};
use super::sources::SourceTree;
use super::table::Table;
use super::values::Value;
use super::{Text, names, paths};
use crate::languages::is_header;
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

/// The keys that `args` can name, as lists of absolute paths.
pub const PATH_KEYS: [&str; 3] = ["inputs", "outputs", "depfile"];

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

pub fn read(name: Text, table: &Table, tree: &SourceTree) -> Generator {
    let (build, home) = (&table.file.build, &table.file.home);
    if !table.has("program") && !table.has("script") {
        let error = name.error(format!("`{}` has nothing to run", name.value));
        table.report(error.help("give it a `program`, a `script` or both"));
    }
    if table.texts("outputs").is_empty() && !table.has("stdout") {
        let error = name.error(format!("`{}` makes nothing", name.value));
        table.report(error.help("give it `outputs` or `stdout`"));
    }
    let inputs = tree.files(table, "inputs");
    let script = tree.files(table, "script").pop();
    if let Some(script) = script.as_ref().filter(|script| !tree.is_generated(script))
        && !table.has("program")
        && tree.project.is_file(&script.path())
        && !tree.project.is_program(&script.path())
    {
        let error = script.error(format!("{} is not executable", script.path()));
        table.report(error.help("`chmod +x` it, or name its interpreter as `program`"));
    }
    let output = |path: Text| table.keep(paths::output(&path, build, home));
    let mut outputs: Vec<Text> = table.texts("outputs").into_iter().filter_map(output).collect();
    let stdout = table.text("stdout").and_then(output);
    let depfile = table.text("depfile").and_then(output);

    let absolute = |path: &Text| build.join(&path.value);
    let locals = [
        ("inputs", Rc::new(Value::list(inputs.iter().map(Text::path)))),
        ("outputs", Rc::new(Value::list(outputs.iter().map(absolute)))),
        ("depfile", Rc::new(Value::list(depfile.iter().map(absolute)))),
    ];
    let args = table.with_locals(&locals).strings("args");
    outputs.retain(|output| stdout.as_ref().is_none_or(|stdout| stdout.value != output.value));
    outputs.extend(stdout.clone());
    let folder = table.text("dir").map_or_else(|| build.join(home), |dir| dir.path());
    Generator {
        name,
        home: home.to_string(),
        program: names::read(table, "program", &names::RUNNABLE).pop(),
        script,
        args,
        inputs,
        outputs,
        stdout: stdout.map(|stdout| stdout.value),
        depfile,
        folder: lexical::normal(folder.as_str()).into_owned(),
        needs: names::read(table, "needs", &names::BUILDABLE),
        by_default: table.bool("default") != Some(false),
    }
}
