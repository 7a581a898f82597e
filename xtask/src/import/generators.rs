//! Custom commands, as generators.

use std::collections::BTreeSet;

use camino::{Utf8Path, Utf8PathBuf};

use super::Importer;
use super::conditions::spelt;
use super::document::Table;
use super::node::Node;
use super::portable::literal;
use super::seen::Line;
use super::seen::ninja::Edge;
use super::shell::{self, Word};
use crate::languages::{Language, is_object};
use crate::lexical;
use crate::write::shell::quote;

impl Importer<'_> {
    /// Carries the commands that `all` or a compiled target needs, and lists the others.
    pub(super) fn generators(&mut self) -> Table {
        let (seen, edges) = (self.seen, &self.seen.edges);
        let needed = edges.behind(self.artifacts.keys(), |_| true);
        let is_cmakes = |edge: &Edge| edge.outputs[0].extension() == Some("util");
        let custom =
            edges.list.iter().enumerate().filter(|(_, edge)| {
                edge.is_custom() && !edge.outputs.is_empty() && !is_cmakes(edge)
            });
        let mut carried = Vec::new();
        for (index, edge) in custom {
            let (lines, first) = (self.defining(edge), &edge.outputs[0]);
            let name = first.file_name().unwrap_or_default();
            if !needed.contains(&index) && !self.in_all.contains(&index) {
                self.omit(&lines, format!("the command for `{name}`, which no build needs"));
            } else if edge.outputs.iter().any(|output| seen.folders.in_build(output).is_none()) {
                self.omit(
                    &lines,
                    format!("the command for `{name}`, which writes outside the build directory"),
                );
            } else {
                let parts =
                    name.split(|c: char| !c.is_alphanumeric()).filter(|part| !part.is_empty());
                let name =
                    self.unique(&["make"].into_iter().chain(parts).collect::<Vec<_>>().join("-"));
                self.generator_names.insert(index, name.clone());
                carried.push((index, name, lines));
            }
        }
        Table(
            carried
                .into_iter()
                .map(|(index, name, lines)| (name, self.generator(index, &lines).into()))
                .collect(),
        )
    }

    /// The generators that a target waits for, other than those that make its sources.
    pub(super) fn needs(&self, node: &Node) -> Vec<String> {
        let (edges, build) = (&self.seen.edges, &self.seen.folders.build);
        let gate = build.join(format!("cmake_object_order_depends_target_{}", node.cmake_name));
        let link = node.artifact(self.seen).and_then(|file| edges.maker(&file));
        let link_inputs = link.iter().flat_map(|link| &edges.list[*link].inputs);
        let is_gate =
            |edge: &Edge| edge.outputs[0].as_str().contains("cmake_object_order_depends_target_");
        let behind = edges.behind(link_inputs.chain([&gate]), |edge| {
            edge.is_phony() && (edge.outputs[0] == gate || !is_gate(edge))
        });
        let sources = node.api.sources.iter().map(|source| &source.text);
        let sources = sources.filter(|path| Language::of(path).is_some() || is_object(path));
        let sources: Vec<_> = sources.map(Utf8PathBuf::from).collect();
        // What another of them reads is made before it anyway.
        let generators = behind.iter().filter(|edge| self.generator_names.contains_key(edge));
        let read = generators.flat_map(|edge| &edges.list[*edge].inputs);
        let implied = edges.behind(read.chain(&sources), |_| false);
        behind
            .difference(&implied)
            .filter_map(|edge| self.generator_names.get(edge).cloned())
            .collect()
    }

    fn generator(&mut self, index: usize, lines: &[Line]) -> Table {
        let (seen, edge) = (self.seen, &self.seen.edges.list[index]);
        let build = &seen.folders.build;
        let mut commands = shell::commands(edge.variables.get("COMMAND").map_or("", |line| line));
        let folder = match commands.first().map(Vec::as_slice) {
            Some([cd, folder]) if cd.text == "cd" => {
                Utf8PathBuf::from(commands.remove(0).swap_remove(1).text)
            }
            _ => build.clone(),
        };
        // CMake rewrites a depfile for Ninja, from the last argument but one.
        let rewrite = commands
            .pop_if(|last| last.get(2).is_some_and(|word| word.text == "cmake_transform_depfile"));
        let depfile = rewrite
            .as_ref()
            .and_then(|words| Some(&words.iter().rev().nth(1)?.text))
            .or(edge.variables.get("depfile"));
        let depfile = depfile.map(|path| build.join(path));
        let is_named = |path: &Utf8PathBuf| {
            commands.iter().flatten().any(|word| word.text.contains(path.as_str()))
        };
        let named: BTreeSet<_> = self
            .artifacts
            .iter()
            .filter(|(path, _)| is_named(path))
            .map(|(_, artifact)| artifact.target.clone())
            .collect();

        let mut table = Table::default();
        table.set_any("when", Some(spelt(&self.when(lines))));
        let mut stdout = self.command(&commands, &folder, lines, &mut table);
        let mut outputs = edge.outputs.clone();
        outputs.retain(|output| Some(output) != stdout.as_ref());
        // A custom target's own output never exists, so that it runs every time.
        if let Some(at) = outputs.iter().position(|output| is_symbolic(output)) {
            let stamp = outputs.remove(at);
            self.omit(lines, "running at every build: this command runs when its inputs change");
            stdout = stdout.or(outputs
                .is_empty()
                .then(|| build.join(format!("{}.stamp", stamp.file_name().unwrap_or_default()))));
        }
        let (files, mut needs) = self.inputs(edge);
        needs.extend(named);
        needs.retain(|name| table.get("program") != Some(&name.as_str().into()));
        table.list("inputs", files.iter().map(|file| self.file(file, lines)));
        let below =
            |path: &Utf8PathBuf| seen.folders.in_build(path).map(|below| literal(below.as_str()));
        table.list("outputs", outputs.iter().filter_map(below));
        table.set_any("stdout", stdout.as_ref().and_then(below));
        table.set_any("depfile", depfile.as_ref().and_then(below));
        if folder != *build {
            table.set("dir", self.path(&folder, lines));
        }
        table.list("needs", needs);
        table.set_any("default", (!self.in_all.contains(&index)).then_some(false));
        table
    }

    /// The files that a command reads, and the targets and generators that it waits for.
    fn inputs(&self, edge: &Edge) -> (Vec<Utf8PathBuf>, BTreeSet<String>) {
        let edges = &self.seen.edges;
        let (mut files, mut needs) = (Vec::new(), BTreeSet::new());
        for input in &edge.inputs {
            let is_generated =
                edges.maker(input).is_some_and(|maker| self.generator_names.contains_key(&maker));
            let is_ours = input.starts_with(&self.seen.folders.build)
                || self.seen.folders.in_source(input).is_some();
            match self.artifacts.get(input) {
                Some(artifact) => drop(needs.insert(artifact.target.clone())),
                None if is_generated && !is_symbolic(input) || is_ours && input.is_file() => {
                    files.push(input.clone())
                }
                None => {}
            }
        }
        let others = edge.inputs.iter().filter(|input| !files.contains(input));
        let behind = edges.behind(others.chain(&edge.order_only), Edge::is_phony).into_iter();
        let behind = behind.filter(|other| {
            !edges.list[*other].outputs.iter().any(|output| files.contains(output))
        });
        needs.extend(behind.filter_map(|other| self.generator_names.get(&other).cloned()));
        (files, needs)
    }

    /// Sets the program and its arguments, and gives the file that takes what it prints.
    fn command(
        &mut self,
        commands: &[Vec<Word>],
        folder: &Utf8Path,
        lines: &[Line],
        table: &mut Table,
    ) -> Option<Utf8PathBuf> {
        let cmake = self.seen.model.value("CMAKE_COMMAND");
        let commands: Vec<_> =
            commands.iter().map(|command| shell::without_cmake(command, cmake)).collect();
        let (words, stdout) = match &commands[..] {
            [only] => match &only[..] {
                [words @ .., to, file] if to.text == ">" && to.is_special && !file.is_special => {
                    (words, Some(lexical::tidy(&folder.join(&file.text))))
                }
                words => (words, None),
            },
            _ => (&[][..], None),
        };
        let is_simple = words.iter().all(|word| !word.is_special)
            && stdout.as_ref().is_none_or(|file| file.starts_with(&self.seen.folders.build));
        if let Some((program, args)) =
            words.split_first().filter(|(program, _)| is_simple && !program.text.contains('='))
        {
            let path = if program.text.contains('/') {
                lexical::tidy(&folder.join(&program.text))
            } else {
                program.text.as_str().into()
            };
            match self.artifacts.get(&path) {
                Some(artifact) => table.set("program", artifact.target.as_str()),
                None if self.is_ours(&path) => table.set("script", self.file(&path, lines)),
                None => table.set("program", self.program(&path)),
            }
            table.list("args", args.iter().map(|word| self.argument(&word.text, lines)));
            return stdout;
        }
        let mut script = Vec::new();
        for command in &commands {
            let words = command.iter().map(|word| match word.is_special {
                true => self.text(&word.text, lines),
                false => quote(&self.argument(&word.text, lines)).into_owned(),
            });
            script.push(words.collect::<Vec<_>>().join(" "));
        }
        table.set("program", self.program("sh".as_ref()));
        table.set("args", vec!["-c".to_owned(), script.join(" && ")]);
        None
    }

    /// A program of this machine becomes a dependency.
    fn argument(&mut self, word: &str, lines: &[Line]) -> String {
        let path = Utf8Path::new(word);
        if path.is_absolute()
            && !self.is_ours(path)
            && self.host.is_program(path)
            && !word.contains(".so")
        {
            return format!("${{dependencies.{}.path}}", self.program(path));
        }
        self.text(word, lines)
    }

    /// A neighbour that CMake had to search for is a tool of this machine.
    fn is_ours(&self, path: &Utf8Path) -> bool {
        let (folders, mut cache) = (&self.seen.folders, self.seen.model.cache.values());
        path.starts_with(&folders.build)
            || path.starts_with(&folders.source)
            || folders.in_source(path).is_some() && !cache.any(|entry| entry.value == path.as_str())
    }

    /// The lines of the custom command or target behind an edge.
    fn defining(&self, edge: &Edge) -> Vec<Line> {
        let events =
            self.seen.trace.events.iter().filter(|event| event.command.starts_with("add_custom_"));
        let mut named = events.filter(|event| {
            let words = event.words();
            let mut names = words
                .iter()
                .skip_while(|word| *word == "OUTPUT")
                .take_while(|word| *word != "COMMAND");
            names.next().is_some_and(|name| {
                edge.outputs.iter().any(|output| output.ends_with(lexical::tidy(name.as_ref())))
            })
        });
        named.next().map(|event| event.lines.clone()).unwrap_or_default()
    }
}

fn is_symbolic(output: &Utf8Path) -> bool {
    output.parent().is_some_and(|folder| folder.ends_with("CMakeFiles"))
}
