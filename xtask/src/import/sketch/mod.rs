//! A manifest with no conditions, for one run of a CMake project.
//!
//! It is written twice or more. The first time it has only what the project declared. Each later time
//! it knows what that gave, and adds what is missing, so nothing here repeats a manifest's rules.

mod commands;
mod compiles;
mod dependencies;
mod files;
mod install;
mod paths;
mod targets;
mod tests;

use std::collections::{BTreeMap, BTreeSet};

use camino::Utf8PathBuf;

pub use self::compiles::{take_common, take_common_start};
use super::differences::{self, Aspect, Difference};
use super::document::{Table, literal};
use super::effects::Effects;
use super::project::Run;
use super::switches::Switch;
use crate::options;

#[derive(Default)]
pub struct Sketch {
    /// The sections.
    pub document: Table,
    /// What it cannot say.
    pub gaps: Vec<Difference>,
    /// Where its dependencies are on this machine, beyond the usual places.
    pub prefixes: BTreeSet<Utf8PathBuf>,
    /// The CUDA toolkit, if the project looked for a stub by itself.
    pub toolkit: Option<Utf8PathBuf>,
    /// The switches that its templates name.
    pub in_templates: BTreeSet<String>,
}

struct Sketcher<'a> {
    run: &'a Run,
    switches: &'a [Switch],
    /// What the sketch before gave.
    given: Option<&'a Effects>,
    corrections: &'a Corrections,
    /// Targets, generators and dependencies share one set of names.
    names: BTreeSet<String>,
    dependencies: Table,
    /// By the first output of each command.
    generator_names: BTreeMap<&'a str, String>,
    sketch: Sketch,
}

/// Where it does not do to write down what the project declared.
#[derive(Default, Clone, PartialEq)]
struct Corrections {
    /// Macros and folders that would reach a target which does not have them, if they were public.
    private: BTreeSet<String>,
    /// Targets that must name all of their libraries, to get them in CMake's order.
    ordered: BTreeSet<String>,
}

/// `resolve` gives what a sketch builds. If it gives nothing, the sketch so far is returned.
pub fn write(
    run: &Run,
    switches: &[Switch],
    resolve: impl Fn(&Sketch) -> Option<Effects>,
) -> Sketch {
    let mut corrections = Corrections::default();
    loop {
        let first = Sketcher::sketch(run, switches, None, &corrections);
        let Some(given) = resolve(&first) else { return first };
        let known = corrections.clone();
        corrections.private.extend(compiles::leaks(&run.effects, &given));
        for (name, got) in given.links() {
            let wanted = run.effects.targets.get(name).and_then(|it| it.link.as_ref());
            if wanted.is_some_and(|wanted| differences::swapped(run, wanted, got).is_some()) {
                corrections.ordered.insert(name.clone());
            }
        }
        if corrections == known {
            return Sketcher::sketch(run, switches, Some(&given), &corrections);
        }
    }
}

impl<'a> Sketcher<'a> {
    fn sketch(
        run: &'a Run,
        switches: &'a [Switch],
        given: Option<&'a Effects>,
        corrections: &'a Corrections,
    ) -> Sketch {
        let mut sketcher = Sketcher {
            run,
            switches,
            given,
            corrections,
            names: run.declared.taken_names(),
            dependencies: Table::default(),
            generator_names: BTreeMap::new(),
            sketch: Sketch::default(),
        };
        sketcher.name_generators();
        let (libraries, executables) = sketcher.targets();
        let sections = [
            ("libraries", libraries),
            ("executables", executables),
            ("groups", sketcher.groups()),
            ("tests", sketcher.tests()),
            ("generators", sketcher.generators()),
            ("templates", sketcher.templates()),
            ("install", sketcher.install()),
            ("dependencies", sketcher.dependencies),
        ];
        let mut sketch = sketcher.sketch;
        for (name, section) in sections {
            sketch.document.set(name, section);
        }
        sketch
    }

    fn gap(&mut self, aspect: Aspect, subject: &str, detail: impl Into<String>) {
        self.sketch.gaps.push(Difference::new(aspect, subject, detail));
    }

    fn unique(&mut self, wanted: &str) -> String {
        let wanted = wanted.replace(|it: char| !it.is_ascii_alphanumeric() && it != '_', "-");
        let numbered = (2..).map(|number| format!("{wanted}-{number}"));
        let mut names = [wanted.clone()].into_iter().chain(numbered);
        names.find(|name| self.names.insert(name.clone())).unwrap_or_default()
    }
}

/// `[project]`.
pub fn project(run: &Run) -> Table {
    let mut table = Table::of("name", literal(&run.declared.name));
    table.set_any("version", Some(run.declared.version.as_str()));
    let build_type = options::build_type(&run.declared.build_type);
    table.set_any("build-type", Some(build_type).filter(|name| *name != "Release"));
    table
}
