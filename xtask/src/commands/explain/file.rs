//! `explain FILE`: each command that compiles a source, and where its words come from.

use std::collections::BTreeMap;

use camino::{Utf8Path, Utf8PathBuf};
use itertools::Itertools;
use serde::Deserialize;

use super::lines::Lines;
use crate::error::Result;
use crate::from_cmake::origins::{self, Flags};
use crate::options::Setting;
use crate::write::shell;

/// The parts of `plan.json` that tell of compiles.
#[derive(Deserialize)]
struct Plan {
    source: Utf8PathBuf,
    options: BTreeMap<String, Setting>,
    dependencies: BTreeMap<String, Dependency>,
    graph: Graph,
}

#[derive(Deserialize)]
struct Dependency {
    compile_flags: Vec<String>,
}

#[derive(Deserialize)]
struct Graph {
    compiles: Vec<Group>,
}

#[derive(Deserialize)]
struct Group {
    command: Vec<String>,
    source_dir: Utf8PathBuf,
    sources: Vec<Utf8PathBuf>,
    object_dir: String,
    #[serde(default)]
    named_objects: Vec<String>,
}

/// `name` is a path from here, or the end of one. Empty if no such source is compiled.
pub fn explain(build: &Utf8Path, lines: Option<&Lines>, name: &Utf8Path) -> Result<String> {
    let plan: Plan = origins::read(build, "plan.json")?;
    let real = name.canonicalize_utf8().ok();
    let is_meant = |path: &Utf8Path| match &real {
        Some(real) => {
            path.file_name() == name.file_name()
                && path.canonicalize_utf8().is_ok_and(|path| path == *real)
        }
        None => path.ends_with(name),
    };
    let mut commands = Vec::new();
    for group in &plan.graph.compiles {
        for (at, source) in group.sources.iter().enumerate() {
            let path = build.join(&group.source_dir).join(source);
            if is_meant(&path) {
                let shown = path.strip_prefix(&plan.source).unwrap_or(&path);
                commands.push(format!("{shown}{}", describe(&plan, lines, group, at)));
            }
        }
    }
    Ok(commands.join("\n"))
}

/// What follows the source's name: its object, and its words under their origins.
fn describe(plan: &Plan, lines: Option<&Lines>, group: &Group, at: usize) -> String {
    let is_of_group = |flags: &&Flags| group.named_objects.first() == Some(&flags.object);
    let flags = lines.and_then(|lines| lines.origins.compiles.iter().find(is_of_group));
    let (mut text, origins): (String, Vec<String>) = match lines.zip(flags) {
        Some((lines, flags)) => (
            format!(", in `{}`, becomes {}\n", flags.target, group.named_objects[at]),
            of_cmake(lines, flags, &group.command),
        ),
        None => (
            format!(" is compiled into {}\n", group.object_dir),
            group.command.iter().map(|word| of_manifest(plan, word)).collect(),
        ),
    };
    for (origin, run) in &group.command.iter().zip(&origins).chunk_by(|(_, origin)| *origin) {
        text += &format!("  {origin}\n    {}\n", shell::join(run.map(|(word, _)| word)));
    }
    text
}

fn of_cmake(lines: &Lines, flags: &Flags, command: &[String]) -> Vec<String> {
    let of_type = format!("FLAGS_{}", lines.origins.build_type.to_uppercase());
    let entries =
        ["COMPILER", "FLAGS", &of_type].map(|it| format!("CMAKE_{}_{it}", flags.language));
    let places = flags.runs.iter().flat_map(|(count, line)| std::iter::repeat_n(*line, *count));
    let origin = |(word, line): (&String, _)| {
        let line = lines.locate(line);
        // The line of such an entry is only that of `project`, so its name says more.
        let gave = |name: &&String| {
            lines.cache.get(*name).is_some_and(|entry| {
                let own = entry.line.as_ref().map(|(file, line)| (file.as_str(), *line));
                has_word(&entry.value, word) && (line.is_none() || line == own)
            })
        };
        match (entries.iter().find(gave), line) {
            (Some(name), _) => format!("{name} in the cache"),
            (None, Some(line)) => lines.show(line),
            (None, None) => "the cache, a folder's property or the compiler's rule".to_owned(),
        }
    };
    command.iter().zip(places).map(origin).collect()
}

fn of_manifest(plan: &Plan, word: &String) -> String {
    let is_flag = word.starts_with('-');
    let option = plan.options.iter().find(|(_, it)| is_flag && has_word(&it.value, word));
    if let Some((name, setting)) = option {
        return format!("the option {name}, from {}", setting.origin);
    }
    match plan.dependencies.iter().find(|(_, it)| it.compile_flags.contains(word)) {
        Some((name, _)) => format!("the dependency {name}"),
        None => "the manifest, the build type or the toolchain".to_owned(),
    }
}

fn has_word(text: &str, word: &String) -> bool {
    text == word || shlex::split(text).is_some_and(|words| words.contains(word))
}
