//! The `if`s around a line. Those on a plain option or check become conditions in the manifest, so
//! that switching it has an effect.

use std::collections::{BTreeMap, BTreeSet};

use camino::Utf8PathBuf;
use offconf_cmake::syntax;
use offconf_probes::Host;

use super::Importer;
use super::document::{Table, Value};
use super::seen::Line;
use crate::cmake;

/// Terms that must all hold, such as `NAME` and `!NAME`.
pub type When = BTreeSet<String>;

/// Each command of the project's CMake files as it is written, by file and line.
pub struct Written(BTreeMap<Utf8PathBuf, BTreeMap<usize, Command>>);

struct Command {
    name: String,
    args: Vec<String>,
    /// The lines of the `if`, `elseif` and `else` before it, for each block that it is in.
    blocks: Vec<Vec<usize>>,
}

impl Written {
    /// A file that cannot be read gives no conditions.
    pub fn read<'a>(host: &Host, lines: impl Iterator<Item = &'a Line>) -> Written {
        let files: BTreeSet<_> = lines.map(|line| &line.file).collect();
        let read = |path: &Utf8PathBuf| {
            let text = syntax::decode(host.read(path).ok()?).ok()?;
            let (mut commands, mut blocks) = (BTreeMap::new(), Vec::<Vec<usize>>::new());
            for call in syntax::parse(&text).ok()?.invocations {
                let (name, line) = (call.name.text().to_lowercase(), call.line as usize);
                match (name.as_str(), blocks.last_mut()) {
                    ("if", _) => blocks.push(vec![line]),
                    ("elseif" | "else", Some(block)) => block.push(line),
                    ("endif", _) => drop(blocks.pop()),
                    _ => {}
                }
                let args = call.words.iter().map(|word| word.text.to_string()).collect();
                commands.insert(line, Command { name, args, blocks: blocks.clone() });
            }
            Some((path.clone(), commands))
        };
        Written(files.into_iter().filter_map(read).collect())
    }

    /// Whether the command at a line holds `${name}`.
    pub fn refers_to(&self, line: &Line, name: &str) -> bool {
        let command = self.0.get(&line.file).and_then(|file| file.get(&line.number));
        command.is_some_and(|command| command.args.concat().contains(&format!("${{{name}}}")))
    }
}

impl Command {
    /// The names of `A AND NOT B`, each with the value it needs. Other operands are passed over.
    fn terms(&self) -> Vec<(&str, bool)> {
        if self.name == "else" || self.args.iter().any(|arg| arg == "OR" || arg == "(") {
            return Vec::new();
        }
        let terms = self.args.split(|arg| arg == "AND").filter_map(|operand| match operand {
            [name] => Some((bare(name), true)),
            [not, name] if not == "NOT" => Some((bare(name), false)),
            _ => None,
        });
        terms.collect()
    }
}

fn bare(word: &str) -> &str {
    word.strip_prefix("${").and_then(|word| word.strip_suffix('}')).unwrap_or(word)
}

impl Importer<'_> {
    /// The terms around a command and its callers. All of them held in the run that was seen.
    pub(super) fn when(&self, lines: &[Line]) -> When {
        let mut terms = Vec::new();
        for line in lines {
            let Some(file) = self.written.0.get(&line.file) else { continue };
            for block in file.get(&line.number).iter().flat_map(|command| &command.blocks) {
                let Some((taken, passed)) = block.split_last() else { continue };
                terms.extend(file[taken].terms());
                let passed =
                    passed.iter().map(|line| &file[line]).filter(|branch| branch.args.len() <= 2);
                terms.extend(passed.flat_map(Command::terms).map(|(name, value)| (name, !value)));
            }
        }
        terms.retain(|(name, value)| {
            self.live.get(*name).is_some_and(|now| cmake::is_off(now) != *value)
        });
        terms
            .into_iter()
            .map(|(name, value)| [if value { "" } else { "!" }, name].concat())
            .collect()
    }

    /// Lists the lines whose effect follows an option, a check or the processor in CMake, and is
    /// fixed in the manifest.
    pub(super) fn note_frozen_values(&mut self) {
        let ran = self.seen.trace.events.iter().filter(|event| event.is_own);
        let mut frozen = BTreeSet::new();
        for line in ran.filter_map(|event| event.lines.first()).collect::<BTreeSet<_>>() {
            let Some(file) = self.written.0.get(&line.file) else { continue };
            let Some(command) = file.get(&line.number) else { continue };
            let sets_variable = ["set", "unset", "list", "string"].contains(&command.name.as_str());
            for block in &command.blocks {
                let mut words = block.iter().flat_map(|at| &file[at].args).map(|word| bare(word));
                let cause = words.find(|word| {
                    *word == "CMAKE_SYSTEM_PROCESSOR"
                        || sets_variable && self.live.contains_key(*word)
                });
                let test = Line { file: line.file.clone(), number: block[0] };
                frozen.extend(cause.map(|name| (test, format!("what this test of {name} sets"))));
            }
            let expressions = || command.args.iter().filter(|arg| arg.contains("$<"));
            let names = expressions().flat_map(|arg| arg.split(['{', '}']));
            for name in names.filter(|name| self.live.contains_key(*name)) {
                frozen.insert((line.clone(), format!("a generator expression on {name}")));
            }
            if command.name == "option"
                && command.args.first().is_some_and(|it| it == "BUILD_SHARED_LIBS")
            {
                frozen.insert((line.clone(), "the kind of each library".to_owned()));
            }
        }
        for (line, what) in frozen {
            self.omit(&[line], format!("{what}, which stays as it was seen"));
        }
    }

    /// Lists the branches that an option or a check kept CMake out of.
    pub(super) fn note_unseen_branches(&mut self) {
        let ran = self.seen.trace.events.iter().filter(|event| event.is_own);
        let ran: BTreeSet<&Line> = ran.filter_map(|event| event.lines.first()).collect();
        let mut unseen = BTreeMap::new();
        for (path, file) in &self.written.0 {
            let at = |number: usize| Line { file: path.clone(), number };
            let mut has_run = BTreeSet::new();
            for (line, command) in file {
                let is_idle = ["if", "elseif", "else", "message"].contains(&command.name.as_str());
                for block in
                    command.blocks.iter().filter(|_| !is_idle && !command.name.starts_with("end"))
                {
                    let branch = at(block[block.len() - 1]);
                    let words =
                        block.iter().flat_map(|line| &file[line].args).map(|word| bare(word));
                    let name = words.into_iter().find(|word| self.live.contains_key(*word));
                    if ran.contains(&at(*line)) {
                        has_run.insert(branch);
                    } else if let Some(name) = name.filter(|_| ran.contains(&at(block[0]))) {
                        unseen.insert(branch, (at(block[0]), name.to_owned()));
                    }
                }
            }
            unseen.retain(|branch, _| !has_run.contains(branch));
        }
        // One entry stands for all the branches of an `if`.
        let mut listed = BTreeSet::new();
        for (branch, (_, name)) in
            unseen.into_iter().filter(|(_, (block, _))| listed.insert(block.clone()))
        {
            self.omit(&[branch], format!("a branch for another value of {name}"));
        }
    }
}

pub fn spelt(when: &When) -> String {
    when.iter().map(String::as_str).collect::<Vec<_>>().join(" && ")
}

/// The words as items of a list, under their condition.
pub fn conditional(words: &[String], when: &When) -> Vec<Value> {
    let item = |word: &String| match when.is_empty() {
        true => word.as_str().into(),
        false => {
            Table(vec![("when".into(), spelt(when).into()), ("then".into(), word.as_str().into())])
                .into()
        }
    };
    words.iter().map(item).collect()
}
