//! Writing a manifest from one run of a project's CMake.

mod checks;
mod conditions;
mod dependencies;
mod document;
mod expressions;
mod flags;
mod folders;
mod generators;
mod install;
mod layout;
mod links;
mod node;
mod options;
mod portable;
mod seen;
mod shell;
mod targets;
mod templates;
mod usage;

use std::collections::{BTreeMap, BTreeSet};

use camino::{Utf8Path, Utf8PathBuf};
use offconf_probes::Host;

use self::conditions::Written;
use self::document::{Document, Table};
use self::portable::literal;
use self::seen::{Line, Seen};
use self::targets::Artifact;
use crate::error::Result;
use crate::manifest::targets::TargetKind;

pub const ONE_CONFIGURATION: &str = "CMake ran once, so this is one configuration only: what other \
    options, compilers or\nmachines would add is missing.";

/// Commands with nothing to match them, and what is lost with each.
const UNMATCHED: &[(&str, &str)] = &[
    ("add_test", "a CTest test: offconf runs lit suites"),
    ("add_lit_testsuite", "a lit suite: add it under [suites]"),
    ("execute_process", "`execute_process`: its result here is built in"),
    ("externalproject_add", "an external project"),
    ("fetchcontent_declare", "a download: add its sources to the project"),
    ("target_precompile_headers", "precompiled headers"),
    ("try_compile", "`try_compile`: its answer here is built in"),
    ("try_run", "`try_run`: its answer here is built in"),
];

pub struct Imported {
    pub manifest: String,
    /// What was not carried over, each as `file:line: what`.
    pub omissions: Vec<String>,
    /// The options that give `configure` the compilers and dependencies that CMake had.
    pub options: Vec<String>,
}

/// What the parts of an import tell each other.
struct Importer<'a> {
    host: &'a Host,
    seen: &'a Seen,
    written: Written,
    /// The options and checks of the manifest, with the values that CMake saw.
    live: BTreeMap<String, String>,
    option_lines: BTreeMap<String, Vec<Line>>,
    /// Those of `live` that a template reads.
    in_templates: BTreeSet<String>,
    /// Each compiler flag that passed a check, with that check.
    checked_flags: BTreeMap<String, String>,
    /// Targets, generators and dependencies share one set of names.
    names: BTreeSet<String>,
    /// The place of each of CMake's targets among the nodes.
    indices: BTreeMap<&'a str, usize>,
    artifacts: BTreeMap<Utf8PathBuf, Artifact>,
    /// The edges behind `all`.
    in_all: BTreeSet<usize>,
    /// By edge.
    generator_names: BTreeMap<usize, String>,
    dependencies: Vec<(String, Table)>,
    /// By back end.
    carriers: BTreeMap<&'static str, String>,
    /// The dependency of each library file of this machine.
    library_files: BTreeMap<Utf8PathBuf, String>,
    /// Where on this machine the dependencies were, beyond the usual places.
    prefixes: BTreeSet<Utf8PathBuf>,
    /// The manifest will have `${cuda.root}`.
    uses_toolkit: bool,
    /// The paths in the scratch build that the manifest names.
    wanted: BTreeSet<Utf8PathBuf>,
    header_folders: BTreeSet<Utf8PathBuf>,
    omissions: BTreeSet<(Line, String)>,
}

/// Runs `cmake` with `args` on the project at the absolute `source`.
pub fn import(host: &Host, cmake: &str, source: &Utf8Path, args: &[String]) -> Result<Imported> {
    let seen = &seen::run(host, cmake, source, args)?;
    let importer = Importer {
        host,
        seen,
        written: Written::read(
            host,
            seen.trace.events.iter().flat_map(|event| event.lines.first()),
        ),
        live: BTreeMap::new(),
        option_lines: BTreeMap::new(),
        in_templates: BTreeSet::new(),
        checked_flags: BTreeMap::new(),
        names: ["all", "check", "clean", "install"].map(String::from).into(),
        indices: BTreeMap::new(),
        artifacts: BTreeMap::new(),
        in_all: seen.edges.behind([&seen.folders.build.join("all")], |_| true),
        generator_names: BTreeMap::new(),
        dependencies: Vec::new(),
        carriers: BTreeMap::new(),
        library_files: BTreeMap::new(),
        prefixes: BTreeSet::new(),
        uses_toolkit: false,
        wanted: BTreeSet::new(),
        header_folders: BTreeSet::new(),
        omissions: BTreeSet::new(),
    };
    Ok(importer.run())
}

impl Importer<'_> {
    fn run(mut self) -> Imported {
        // Targets keep their names, so they choose before any dependency does.
        let options = self.options();
        let mut nodes = self.nodes();
        let checks = self.checks();
        nodes.iter_mut().for_each(|node| node.when = self.when(&node.lines));
        self.link(&mut nodes);
        self.usage(&mut nodes);
        let generators = self.generators();
        let mut install = self.install();
        let mut tables: Vec<_> = (0..nodes.len()).map(|at| self.target(&mut nodes, at)).collect();
        let templates = self.templates();

        let compiled =
            tables.iter_mut().zip(&nodes).filter(|(_, node)| node.kind != TargetKind::Interface);
        let defaults = layout::defaults(&mut compiled.map(|(table, _)| table).collect::<Vec<_>>());
        let mut body = Document::default();
        let dependencies =
            self.dependencies.iter().map(|(name, table)| (name.clone(), table.clone().into()));
        body.section(&["dependencies"], &Table(dependencies.collect()));
        body.section(&["checks"], &checks);
        body.section(&["templates"], &templates);
        body.section(&["generators"], &generators);
        body.section(&["defaults"], &defaults);
        for (node, mut table) in nodes.iter().zip(tables) {
            table.set_any("install", install.of_targets.remove(&node.api.id));
            body.section(&[node.section(), &node.name], &table);
        }
        for (backend, name) in &self.carriers {
            let mut table = Table::of("backend", *backend);
            table.set("kind", "static");
            body.section(&["plugins", name], &table);
        }
        body.section(&["install"], &install.section);

        self.note_idle_options(&body.0);
        self.note_unseen_branches();
        self.note_frozen_values();
        self.note_unmatched_commands();
        self.finish(&options, &body)
    }

    fn finish(&self, options: &Table, body: &Document) -> Imported {
        let (model, mut document) = (&self.seen.model, Document::default());
        document.comment(&format!(
            "Written by `offconf import` with CMake {}.\n{ONE_CONFIGURATION}",
            model.version
        ));
        let mut project = Table::of("name", literal(model.value("CMAKE_PROJECT_NAME")));
        project.set_any("version", Some(self.version()));
        let build_type = crate::options::build_type(model.value("CMAKE_BUILD_TYPE"));
        project.set_any("build-type", Some(build_type).filter(|name| *name != "Release"));
        document.section(&["project"], &project);
        document.section(&["options"], options);
        document.0.push_str(&body.0);

        let omissions = self.omissions.iter().map(|(Line { file, number }, what)| {
            let file = self.seen.folders.in_source(file).unwrap_or_else(|| "CMakeLists.txt".into());
            format!("{file}:{}: {what}", number.max(&1))
        });
        let omissions: Vec<_> = omissions.collect();
        if !omissions.is_empty() {
            document.0.push('\n');
            document.comment(&format!("Not carried over:\n{}", omissions.join("\n")));
        }
        Imported { manifest: document.0, omissions, options: self.machine_options() }
    }

    fn machine_options(&self) -> Vec<String> {
        let model = &self.seen.model;
        let compilers = [("cc", "CMAKE_C_COMPILER", "/cc"), ("cxx", "CMAKE_CXX_COMPILER", "/c++")];
        let compilers = compilers.into_iter().filter_map(|(option, name, usual)| {
            Some((option, model.value(name).to_owned())).filter(|(_, path)| !path.ends_with(usual))
        });
        let prefixes: Vec<_> = self.prefixes.iter().map(|prefix| prefix.as_str()).collect();
        let options = compilers.chain([("prefix-path", prefixes.join(";"))]);
        options
            .filter(|(_, value)| !value.is_empty())
            .map(|(name, value)| format!("-D{name}={value}"))
            .collect()
    }

    fn version(&self) -> &str {
        self.seen.model.value("CMAKE_PROJECT_VERSION")
    }

    fn note_unmatched_commands(&mut self) {
        for event in self.seen.trace.events.iter().filter(|event| event.is_own) {
            if let Some((_, what)) = UNMATCHED.iter().find(|(name, _)| *name == event.command) {
                self.omit(&event.lines, *what);
            }
        }
    }

    /// Lists something that is not carried over, at the innermost of the project's own `lines`.
    fn omit(&mut self, lines: &[Line], what: impl Into<String>) {
        let line = lines.iter().find(|line| self.seen.folders.is_own_script(&line.file));
        self.omissions.insert((line.cloned().unwrap_or_default(), what.into()));
    }

    fn unique(&mut self, wanted: &str) -> String {
        let numbered = (2..).map(|number| format!("{wanted}-{number}"));
        let mut names = [wanted.to_owned()].into_iter().chain(numbered);
        names.find(|name| self.names.insert(name.clone())).unwrap_or_default()
    }
}
