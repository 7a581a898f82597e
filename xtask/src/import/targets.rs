//! Libraries, plugins and executables.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use camino::{Utf8Path, Utf8PathBuf};

use super::conditions::{When, conditional, spelt};
use super::document::{Table, Value};
use super::node::{Compiled, Linked, Node, Scope};
use super::portable::literal;
use super::seen::file_api::Target;
use super::{Importer, layout, shell};
use crate::languages::{Language, is_object};
use crate::manifest::targets::TargetKind;

/// A file that CMake would build, as it is here.
#[derive(Clone)]
pub struct Artifact {
    pub node: usize,
    pub target: String,
    /// Relative to the build directory.
    pub file: Utf8PathBuf,
}

impl<'a> Importer<'a> {
    /// Names every target and its files.
    pub(super) fn nodes(&mut self) -> Vec<Node<'a>> {
        static ABSENT: LazyLock<Target> = LazyLock::new(Target::default);
        let (seen, mut nodes, mut files) = (self.seen, Vec::new(), BTreeSet::new());
        for cmake_name in &seen.trace.targets {
            let kind = match seen.trace.property(cmake_name, "TYPE") {
                "STATIC_LIBRARY" => TargetKind::Static,
                "SHARED_LIBRARY" | "MODULE_LIBRARY" => TargetKind::Shared,
                "OBJECT_LIBRARY" => TargetKind::Object,
                "INTERFACE_LIBRARY" => TargetKind::Interface,
                "EXECUTABLE" => TargetKind::Executable,
                _ => continue,
            };
            // The File API leaves interface libraries out.
            let api = seen
                .model
                .targets
                .iter()
                .find(|target| target.name == *cmake_name)
                .unwrap_or(&ABSENT);
            let node = Node {
                cmake_name,
                name: self.unique(cmake_name),
                kind,
                api,
                when: When::new(),
                lines: seen.trace.definition(cmake_name).to_vec(),
                backend: None,
                links: Vec::new(),
                link_flags: Vec::new(),
                version_script: None,
                compiled: Vec::new(),
                public: Vec::new(),
                is_pic: false,
            };
            if let (Some(file), Some(folder)) = (node.artifact(seen), node.folder()) {
                let mut folder = Utf8PathBuf::from(folder);
                if !files.insert(folder.join(&api.name_on_disk)) {
                    folder.push(format!("of-{}", node.name));
                }
                let versions = ["VERSION", "SOVERSION"]
                    .map(|name| format!(".{}", seen.trace.property(cmake_name, name)));
                for ending in [""].into_iter().chain(versions.iter().map(String::as_str)) {
                    let moved = folder.join(format!("{}{ending}", api.name_on_disk));
                    let artifact =
                        Artifact { node: nodes.len(), target: node.name.clone(), file: moved };
                    self.artifacts.insert(format!("{file}{ending}").into(), artifact);
                }
            }
            self.indices.insert(cmake_name, nodes.len());
            nodes.push(node);
        }
        nodes
    }

    pub(super) fn target(&mut self, nodes: &mut [Node], at: usize) -> Table {
        let mut compiled = std::mem::take(&mut nodes[at].compiled);
        let (node, mut table) = (&nodes[at], Table::default());
        table.set_any("when", Some(spelt(&node.when)));
        table.set_any("backend", node.backend);
        let kind = match node.kind {
            TargetKind::Static => "static",
            TargetKind::Shared => "shared",
            TargetKind::Object => "object",
            TargetKind::Interface => "interface",
            TargetKind::Executable => "",
        };
        table.set_any("kind", Some(kind));
        self.naming(node, &mut table);

        let is_loose = |index: &usize| {
            let path = &node.api.sources[*index].text;
            is_object(path) && !path.contains("/CMakeFiles/")
        };
        let objects = (0..node.api.sources.len()).filter(is_loose);
        let sources: BTreeSet<_> =
            compiled.iter().flat_map(|group| group.sources.clone()).chain(objects).collect();
        table.list("sources", self.sources(node, sources));
        layout::share(&mut table, &mut compiled);
        let separable = self.seen.trace.property(node.cmake_name, "CUDA_SEPARABLE_COMPILATION");
        table.set_any("cuda-separable", (!crate::cmake::is_off(separable)).then_some(true));
        layout::write(&mut table, "public-", &node.public);
        table.set_any("pic", (node.is_pic && node.kind == TargetKind::Executable).then_some(true));

        for (key, wanted) in [
            ("links", Scope::Public),
            ("private-links", Scope::Private),
            ("whole-archives", Scope::Whole),
        ] {
            let links = node.links.iter().filter(|(_, scope)| *scope == wanted);
            table.list(
                key,
                links.filter_map(|(linked, _)| match linked {
                    Linked::Target(other) => Some(nodes[*other].name.as_str()),
                    Linked::Dependency(name) => Some(name),
                    Linked::System(_) => None,
                }),
            );
        }
        let system = node.links.iter().filter_map(|(linked, _)| {
            if let Linked::System(name) = linked { Some(literal(name)) } else { None }
        });
        table.list("system-libraries", system);
        table.list("link-flags", node.link_flags.clone());
        table.set_any("version-script", node.version_script.clone());
        table.list("needs", self.needs(node));
        let is_left_out = |file: Utf8PathBuf| {
            self.seen.edges.maker(&file).is_some_and(|edge| !self.in_all.contains(&edge))
        };
        table
            .set_any("default", node.artifact(self.seen).is_some_and(is_left_out).then_some(false));
        table.list("per-file", compiled.iter().flat_map(|group| self.per_file(node, group)));
        table
    }

    fn sources(&mut self, node: &Node, indices: impl IntoIterator<Item = usize>) -> Vec<Value> {
        let sources = indices.into_iter().flat_map(|index| {
            let source = &node.api.sources[index];
            let lines = node.api.backtrace_graph.lines(source.backtrace, &self.seen.folders.source);
            conditional(
                &[self.file(source.text.as_ref(), &lines)],
                &(&self.when(&lines) - &node.when),
            )
        });
        sources.collect()
    }

    fn per_file(&mut self, node: &Node, group: &Compiled) -> Vec<Table> {
        let language = match group.language {
            Language::C => "c",
            Language::Cxx => "c++",
            _ => "",
        };
        let is_other =
            |index: &usize| Language::of(&node.api.sources[*index].text) != Some(group.language);
        let others: Vec<_> = group.sources.iter().copied().filter(is_other).collect();
        let (mut settings, mut renamed) = (Table::default(), Table::default());
        if !group.settings.is_empty() {
            settings.list("sources", self.sources(node, group.sources.clone()));
            layout::write(&mut settings, "", &group.settings);
        }
        if !others.is_empty() && language.is_empty() {
            self.omit(&node.lines, format!("the LANGUAGE of some sources of {}", node.name));
        } else if !others.is_empty() {
            renamed.list("sources", self.sources(node, others));
            renamed.set("language", language);
        }
        [settings, renamed].into_iter().filter(|table| !table.0.is_empty()).collect()
    }

    fn naming(&mut self, node: &Node, table: &mut Table) {
        let Some(file) = node.artifact(self.seen) else { return };
        let (seen, name) = (self.seen, &node.api.name_on_disk);
        let stem = match node.kind {
            TargetKind::Static => name.strip_prefix("lib").and_then(|name| name.strip_suffix(".a")),
            TargetKind::Shared => {
                name.strip_prefix("lib").and_then(|name| name.strip_suffix(".so"))
            }
            _ => Some(name.as_str()),
        };
        match stem {
            Some(stem) if stem == node.name && node.backend.is_none() => {}
            Some(stem) => table.set("output-name", literal(stem)),
            None => table.set("file-name", literal(name)),
        }
        let folder = self.artifacts[&file].file.parent().map(Utf8Path::as_str);
        table.set_any("dir", folder.filter(|_| folder != node.folder()));
        if node.api.kind == "SHARED_LIBRARY" {
            table.set_any("version", Some(seen.trace.property(node.cmake_name, "VERSION")));
            table.set_any("soversion", Some(seen.trace.property(node.cmake_name, "SOVERSION")));
        }
        if !seen.trace.property(node.cmake_name, "INSTALL_RPATH").is_empty() {
            self.omit(
                &node.lines,
                "INSTALL_RPATH: installed files find each other through $ORIGIN",
            );
        }
        table.list("aliases", self.aliases(node, &file));
    }

    /// Of the commands that run before and after a link, symlinks to the file are carried.
    fn aliases(&mut self, node: &Node, file: &Utf8Path) -> Vec<String> {
        let seen = self.seen;
        let names = self.artifacts.iter().filter(|(_, artifact)| artifact.target == node.name);
        let names: Vec<_> = names.map(|(path, _)| path.clone()).collect();
        let edges: BTreeSet<_> = names.iter().filter_map(|path| seen.edges.maker(path)).collect();
        let scripts = edges.into_iter().flat_map(|edge| {
            ["PRE_LINK", "POST_BUILD"].map(|name| seen.edges.list[edge].variables.get(name))
        });
        let mut aliases = Vec::new();
        for command in scripts.flatten().flat_map(|script| shell::commands(script)) {
            let words: Vec<_> = command.iter().map(|word| word.text.as_str()).collect();
            let is_own = |path: &str| {
                names.iter().any(|name| name.file_name() == Utf8Path::new(path).file_name())
            };
            match words[..] {
                [":" | "cd", ..] => {}
                [.., "create_symlink" | "-s" | "-sf" | "-fs", from, to]
                    if is_own(from) && !is_own(to) =>
                {
                    aliases.extend(Utf8Path::new(to).file_name().map(literal));
                }
                _ => {
                    let events = seen.trace.of("add_custom_command");
                    let mut events = events.filter(|event| {
                        event.args.get(1).is_some_and(|name| name == node.cmake_name)
                    });
                    let what = format!(
                        "a command that runs as {} is linked",
                        file.file_name().unwrap_or_default()
                    );
                    self.omit(events.next().map_or(&node.lines, |event| &event.lines), what);
                }
            }
        }
        aliases
    }
}
