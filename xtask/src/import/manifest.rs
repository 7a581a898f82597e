//! A manifest made of sketches, and what it builds.

use std::collections::BTreeSet;

use camino::Utf8Path;
use itertools::Itertools;

use super::differences::{self, Aspect, Difference};
use super::document::Table;
use super::effects::Effects;
use super::project::Run;
use super::sketch::{self, Sketch};
use super::switches::{Change, Role, Switch, Values};
use super::workbench::Workbench;
use super::{layout, merge};
use crate::error::Result;

/// A run of the project, and the manifest that holds for it alone.
pub struct Sample {
    pub run: Run,
    pub sketch: Sketch,
}

pub struct Manifest<'a> {
    bench: &'a Workbench,
    /// All sections but those of the switches.
    body: Table,
    live: Vec<&'a Switch>,
    /// Those that are not live, and that a template names.
    fixed: Vec<&'a Switch>,
    prefixes: BTreeSet<&'a str>,
    toolkit: Option<&'a Utf8Path>,
}

impl Sample {
    /// `project` is the section of that name.
    pub fn new(
        bench: &Workbench,
        run: Run,
        switches: &[Switch],
        changes: &[Change],
        project: &Table,
    ) -> Sample {
        let sketch = sketch::write(&run, switches, |sketch| {
            let manifest =
                Manifest::of(bench, project, sketch, &[], switches.iter().collect(), switches);
            manifest.effects(&run, changes).ok()
        });
        Sample { run, sketch }
    }
}

impl<'a> Manifest<'a> {
    /// `changed` holds the sketch for each change of a live switch.
    pub fn of(
        bench: &'a Workbench,
        project: &Table,
        base: &'a Sketch,
        changed: &[(Change, &'a Sketch)],
        live: Vec<&'a Switch>,
        all: &'a [Switch],
    ) -> Manifest<'a> {
        let documents =
            changed.iter().map(|(change, sketch)| (*change, &sketch.document)).collect_vec();
        let mut body = merge::merge(&base.document, &documents);
        body.set("project", project.clone());
        let sketches = || changed.iter().map(|(_, sketch)| *sketch).chain([base]);
        let is_fixed = |switch: &&Switch| {
            live.iter().all(|it| it.name != switch.name)
                && sketches().any(|it| it.in_templates.contains(&switch.name))
        };
        let fixed = all.iter().filter(is_fixed).collect();
        let prefixes =
            sketches().flat_map(|sketch| &sketch.prefixes).map(|it| it.as_str()).collect();
        let toolkit = sketches().find_map(|sketch| sketch.toolkit.as_deref());
        Manifest { bench, body, live, fixed, prefixes, toolkit }
    }

    /// A check cannot be given an answer, so one that `changes` names becomes a variable.
    pub fn text(&self, changes: &[Change]) -> String {
        let [mut options, mut checks, mut variables] = [(); 3].map(|()| Table::default());
        for switch in &self.live {
            let change = changes.iter().find(|change| change.switch.name == switch.name);
            match (&switch.role, change) {
                (Role::Option(help), _) => options.set(&switch.name, switch.declaration(help)),
                (Role::Check(_), Some(change)) => {
                    variables.set(&switch.name, switch.constant(change.value))
                }
                (Role::Check(question), None) => checks.set(&switch.name, question.clone()),
                (Role::BuiltIn, _) => {}
            }
        }
        for switch in &self.fixed {
            variables.set(&switch.name, switch.constant(&switch.value));
        }
        let mut whole = self.body.clone();
        whole.set("options", options);
        whole.set("checks", checks);
        whole.set("variables", variables);
        layout::render(whole)
    }

    /// The `-D` arguments that give it the compilers, packages and architectures that CMake had.
    pub fn arguments(&self, run: &Run) -> Vec<String> {
        let mut arguments = self.bench.built_in_arguments().collect_vec();
        let given = run.declared.value("CMAKE_PREFIX_PATH").into_iter().filter(|it| !it.is_empty());
        let prefixes = given.chain(self.prefixes.iter().copied()).join(";");
        if !self.prefixes.is_empty() {
            arguments.retain(|it| !it.starts_with("-DCMAKE_PREFIX_PATH"));
            arguments.push(format!("-Dprefix-path={prefixes}"));
        }
        arguments.extend(self.toolkit.map(|root| format!("-Dcuda-root={root}")));
        // A project may choose a default for it.
        let prefix = &run.declared.prefix;
        if prefix != "/usr/local"
            && !prefix.starts_with(&run.build)
            && run.declared.value("CMAKE_INSTALL_PREFIX") == Some(prefix.as_str())
        {
            arguments.retain(|it| {
                !it.starts_with("-DCMAKE_INSTALL_PREFIX") && !it.starts_with("-Dprefix=")
            });
            arguments.push(format!("-DCMAKE_INSTALL_PREFIX={prefix}"));
        }
        let architectures = architectures(&run.effects);
        if !architectures.is_empty() {
            arguments.retain(|it| !it.contains("_ARCHITECTURES") && !it.starts_with("-Darch="));
            arguments.push(format!("-Darch={}", architectures.join(";")));
        }
        arguments
    }

    /// Where it differs, under these changes, from the project's run under the same.
    pub fn compare(&self, run: &Run, changes: &[Change]) -> Vec<Difference> {
        match self.effects(run, changes) {
            Ok(effects) => differences::between(run, &effects),
            Err(error) => {
                let detail = format!("the manifest does not configure: {}", error.first_message());
                vec![Difference::new(Aspect::Whole, "", detail)]
            }
        }
    }

    /// The checks that answer otherwise here than CMake's did.
    pub fn wrong_checks(&self, run: &Run) -> Vec<&'a Switch> {
        let Ok(plan) = self.bench.run_manifest(&self.text(&[]), &self.arguments(run)) else {
            return Vec::new();
        };
        let is_wrong = |switch: &&Switch| {
            plan.checks.get(&switch.name).is_some_and(|answer| match switch.values {
                Values::Bool => answer.is_empty() != (switch.value == "OFF"),
                _ => *answer != switch.value,
            })
        };
        self.live.iter().copied().filter(is_wrong).collect()
    }

    fn effects(&self, run: &Run, changes: &[Change]) -> Result<Effects> {
        let mut arguments = self.arguments(run);
        let is_option = |it: &&Change| {
            !matches!(it.switch.role, Role::Check(_))
                && self.live.iter().any(|live| live.name == it.switch.name)
        };
        for Change { switch, value } in changes.iter().filter(is_option) {
            arguments.push(format!("-D{}={value}", switch.entry));
        }
        let plan = self.bench.run_manifest(&self.text(changes), &arguments)?;
        let names = run.declared.compiled().map(|it| (&*it.name, &*it.name)).collect();
        Effects::of(&plan.graph, &run.build, &names)
    }
}

/// Those that the project compiles for, as `-Darch` takes them.
fn architectures(effects: &Effects) -> Vec<String> {
    let codes: BTreeSet<&String> = effects.compiles().flat_map(|it| &it.architectures).collect();
    let mut all = Vec::new();
    for code in &codes {
        let has = |kind: &str, number: &str| codes.contains(&format!("{kind}_{number}"));
        match code.split_once('_') {
            Some(("sm", number)) if has("compute", number) => all.push(number.to_owned()),
            Some(("sm", number)) => all.push(format!("{number}-real")),
            Some((_, number)) if has("sm", number) => {}
            Some((_, number)) => all.push(format!("{number}-virtual")),
            None => all.push(code.to_string()),
        }
    }
    all
}
