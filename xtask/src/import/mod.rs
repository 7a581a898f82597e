//! Writing a manifest for a CMake project, and proving that it builds the same.
//!
//! The project is run once as the user asked, and once more for each other value of each switch. Each
//! run gives a sketch, and conditions are written where the sketches differ. The manifest is then
//! held against every run, and a switch that it does not follow is left out.

// Each module imports only from those above it.
mod document;
mod effects;
mod workbench;

mod project;

mod checks;
mod differences;
mod switches;

mod merge;
mod sketch;

mod layout;
mod manifest;

use std::collections::{BTreeMap, BTreeSet};

use indexmap::IndexMap;
use itertools::Itertools;

use self::differences::{Aspect, Difference};
use self::document::Table;
use self::manifest::{Manifest, Sample};
use self::project::{Run, Trial};
use self::switches::{Change, Role, Switch, Values};
pub use self::workbench::Workbench;
use crate::error::Result;

/// Pairs of changes grow as the square, so only so many are tried.
const MOST_PAIRS: usize = 64;

pub struct Imported {
    pub manifest: String,
    /// Where its build is not CMake's, the most harmful first.
    pub differences: Vec<String>,
    /// For each reason, the options and checks that keep the value that they had.
    pub fixed: Vec<String>,
    /// What gives `configure` the compilers and packages that CMake had.
    pub arguments: Vec<String>,
}

/// What some differences are about.
type Subjects = BTreeSet<(Aspect, String)>;

struct Importer<'a> {
    bench: &'a Workbench,
    project: Table,
    switches: &'a [Switch],
    keeps_places: bool,
    /// The live texts, each with its marker. All runs but the user's have these.
    marked: Vec<Change<'a>>,
    /// Why each switch that is left out is so.
    withdrawn: BTreeMap<&'a str, &'static str>,
    differences: Vec<Difference>,
}

pub fn import(bench: &Workbench) -> Result<Imported> {
    let asked = project::run(bench, None)?;
    let switches = &switches::of(&asked.declared);
    let mut importer = Importer {
        bench,
        project: sketch::project(&asked),
        switches,
        keeps_places: asked.keeps_places,
        marked: Vec::new(),
        withdrawn: BTreeMap::new(),
        differences: Vec::new(),
    };
    if asked.declared.value("BUILD_SHARED_LIBS").is_some_and(|value| !crate::cmake::is_off(value)) {
        importer.withdrawn.insert("BUILD_SHARED_LIBS", "a manifest cannot give it a default");
    }
    let asked = Sample::new(bench, asked, switches, &[], &importer.project);
    for check in importer.manifest(&asked, &[]).wrong_checks(&asked.run) {
        importer.withdraw(check, "a manifest's check answers otherwise");
    }
    importer.mark_texts(&asked);
    let marked = importer.sample(&[]).ok();
    let base = marked.as_ref().unwrap_or(&asked);
    let changed = importer.vary(base);
    importer.prove(base, &changed);

    // The project may write into its sources, so the user's run is also the last.
    let asked = project::run(bench, None)?;
    let manifest = importer.manifest(base, &changed);
    let found = [manifest.compare(&asked, &[]), base.sketch.gaps.clone(), importer.differences];
    let differences = lines(found.concat(), &asked);
    let mut fixed: BTreeMap<&str, String> = BTreeMap::new();
    for (name, reason) in importer.withdrawn {
        *fixed.entry(reason).or_insert(format!("{reason}:")) += &format!(" {name}");
    }
    let mut text = manifest.text(&[]);
    if !differences.is_empty() {
        text += "\n# Where this differs from the CMake project:\n";
        text += &document::comment(&differences.join("\n"));
    }
    Ok(Imported {
        manifest: text,
        differences,
        fixed: fixed.into_values().collect(),
        arguments: manifest.arguments(&asked),
    })
}

impl<'a> Importer<'a> {
    /// A text stays live if the project only passes it on.
    fn mark_texts(&mut self, asked: &Sample) {
        let known = subjects(self.manifest(asked, &[]).compare(&asked.run, &[]));
        let texts = self.live().into_iter().filter(|it| matches!(it.values, Values::Text(_)));
        let mut live = Vec::new();
        for change in texts.flat_map(Switch::changes) {
            let Some(sample) = self.try_change(change) else { continue };
            let manifest = self.manifest(&sample, &[]);
            let is_used = sample.sketch.in_templates.contains(&change.switch.name)
                || manifest.text(&[]).contains(&format!("${{{}}}", change.switch.name));
            let found =
                [manifest.compare(&asked.run, &[]), manifest.compare(&sample.run, &[change])]
                    .concat();
            let is_tested = sample.run.declared.calls.tested.contains(change.value);
            // As a whole flag, a text with spaces would be several.
            let is_split = sample.run.effects.flag_words().any(|word| word == change.value);
            if (is_tested || is_split) && change.switch.role != Role::BuiltIn {
                self.withdraw(change.switch, "the project tests or splits their text");
            } else if self.rejects(change, found, &known) {
                continue;
            } else if is_used {
                live.push(change);
            } else {
                self.withdraw(change.switch, "no effect");
            }
        }
        self.marked = live;
    }

    /// A sample for each other value of each switch that is no text.
    fn vary(&mut self, base: &Sample) -> Vec<(Change<'a>, Sample)> {
        let mut changed = Vec::new();
        for switch in self.live().into_iter().filter(|it| !matches!(it.values, Values::Text(_))) {
            let samples = switch
                .changes()
                .into_iter()
                .filter_map(|it| Some((it, self.try_change(it)?)))
                .collect_vec();
            let is_idle = samples.iter().all(|(_, it)| {
                it.sketch.document == base.sketch.document && it.sketch.gaps == base.sketch.gaps
            });
            if is_idle && !base.sketch.in_templates.contains(&switch.name) {
                self.withdraw(switch, "no effect");
            }
            if !self.is_live(switch) {
                continue;
            }
            // What follows another switch is part of that one's effect, and cannot also be set alone.
            for other in self.live().into_iter().filter(|other| other.name != switch.name) {
                if samples.iter().any(|(_, it)| other.differs(&it.run.declared, &base.run.declared))
                {
                    self.withdraw(other, "their value follows another option");
                }
            }
            changed.extend(samples);
        }
        changed
    }

    /// Holds the manifest against the changes. What is wrong without any of them is no switch's fault.
    fn prove(&mut self, base: &Sample, changed: &[(Change<'a>, Sample)]) {
        let mut known = subjects(self.manifest(base, &[]).compare(&base.run, &self.marked));
        known.extend(subjects(base.sketch.gaps.clone()));
        self.prove_alone(base, changed, &known);
        known.extend(subjects(self.differences.clone()));
        self.prove_together(base, changed, &known);
        self.prove_pairs(base, changed, &known);
    }

    fn prove_alone(&mut self, base: &Sample, changed: &[(Change<'a>, Sample)], known: &Subjects) {
        for (change, sample) in changed {
            if self.is_live(change.switch) {
                // Another switch's fault must not be taken for this one's.
                let own = changed.iter().filter(|(it, _)| it.switch.name == change.switch.name);
                let found =
                    self.manifest(base, own).compare(&sample.run, &self.with_marks(&[*change]));
                self.rejects(*change, [found, sample.sketch.gaps.clone()].concat(), known);
            }
        }
    }

    /// Changes more and more switches at once.
    fn prove_together(
        &mut self,
        base: &Sample,
        changed: &[(Change<'a>, Sample)],
        known: &Subjects,
    ) {
        let (mut together, mut proven) = (Vec::new(), Vec::new());
        for switch in self.live() {
            // Of the build types, projects most often treat this one apart.
            let own = changed.iter().map(|(it, _)| it).filter(|it| it.switch.name == switch.name);
            let Some(change) = own.min_by_key(|change| change.value != "Debug") else { continue };
            proven.push(&switch.name);
            together.push(*change);
            let so_far = changed.iter().filter(|(it, _)| proven.contains(&&it.switch.name));
            let (changes, manifest) = (self.with_marks(&together), self.manifest(base, so_far));
            // CMake itself refuses some combinations.
            let run = self.run(&changes).ok();
            let found = run.as_ref().map(|run| manifest.compare(run, &changes));
            // With targets gone, the changes that follow would be tried on less.
            let hides =
                run.is_some_and(|run| run.effects.targets.len() < base.run.effects.targets.len());
            if found.is_none_or(|found| self.rejects(*change, found, known)) || hides {
                together.pop();
            }
        }
    }

    /// Finds what two changes do only while the other switches stay as they are.
    fn prove_pairs(&mut self, base: &Sample, changed: &[(Change<'a>, Sample)], known: &Subjects) {
        let is_rare = |it: &Change| ["None", "MinSizeRel", "RelWithDebInfo"].contains(&it.value);
        let changes =
            changed.iter().map(|(it, _)| *it).filter(|it| !is_rare(it) && self.is_live(it.switch));
        let pairs = changes.collect_vec().into_iter().array_combinations();
        for [first, second] in
            pairs.filter(|[a, b]| a.switch.name != b.switch.name).take(MOST_PAIRS)
        {
            let changes = self.with_marks(&[first, second]);
            if self.is_live(first.switch)
                && self.is_live(second.switch)
                && let Ok(run) = self.run(&changes)
            {
                let found = self.manifest(base, changed).compare(&run, &changes);
                self.rejects(second, found, known);
            }
        }
    }

    /// Whether a change brought differences beyond those `known`. Its switch is then left out, or
    /// they are kept to be told.
    fn rejects(
        &mut self,
        change: Change<'a>,
        mut found: Vec<Difference>,
        known: &Subjects,
    ) -> bool {
        // A manifest that does not configure proves nothing.
        found.retain(|it| {
            it.aspect == Aspect::Whole || !known.contains(&(it.aspect, it.subject.clone()))
        });
        if found.is_empty() {
            return false;
        }
        self.withdraw(change.switch, "the manifest would not follow them");
        if change.switch.role == Role::BuiltIn {
            found.iter_mut().for_each(|it| it.detail += &format!(" (with {change})"));
            self.differences.append(&mut found);
        }
        true
    }

    fn try_change(&mut self, change: Change<'a>) -> Option<Sample> {
        let sample = self.sample(&[change]).ok();
        if sample.is_none() {
            self.withdraw(change.switch, "the project does not configure here with another value");
        }
        sample
    }

    fn sample(&self, changes: &[Change<'a>]) -> Result<Sample> {
        let changes = self.with_marks(changes);
        Ok(Sample::new(self.bench, self.run(&changes)?, self.switches, &changes, &self.project))
    }

    fn run(&self, changes: &[Change]) -> Result<Run> {
        let defines = changes.iter().flat_map(Change::for_cmake).collect();
        let markers = &changes.iter().map(|change| change.value.to_owned()).collect_vec();
        project::run(self.bench, Some(Trial { defines, markers, keeps_places: self.keeps_places }))
    }

    fn with_marks(&self, changes: &[Change<'a>]) -> Vec<Change<'a>> {
        [&self.marked, changes].concat()
    }

    fn manifest<'s>(
        &self,
        base: &'s Sample,
        changed: impl IntoIterator<Item = &'s (Change<'a>, Sample)>,
    ) -> Manifest<'s>
    where
        'a: 's,
    {
        let live = changed.into_iter().filter(|(change, _)| self.is_live(change.switch));
        let sketches = live.map(|(change, sample)| (*change, &sample.sketch)).collect_vec();
        Manifest::of(self.bench, &self.project, &base.sketch, &sketches, self.live(), self.switches)
    }

    fn live(&self) -> Vec<&'a Switch> {
        self.switches.iter().filter(|switch| self.is_live(switch)).collect()
    }

    fn is_live(&self, switch: &Switch) -> bool {
        !self.withdrawn.contains_key(&*switch.name)
    }

    /// A built-in option stays, as every manifest has it.
    fn withdraw(&mut self, switch: &'a Switch, reason: &'static str) {
        if switch.role != Role::BuiltIn {
            self.withdrawn.entry(&switch.name).or_insert(reason);
        }
    }
}

fn subjects(differences: Vec<Difference>) -> Subjects {
    differences.into_iter().map(|it| (it.aspect, it.subject)).collect()
}

/// One for each thing that is wrong, with the line of the first target that has it.
fn lines(differences: Vec<Difference>, run: &Run) -> Vec<String> {
    let mut alike: IndexMap<_, Vec<Difference>> = IndexMap::new();
    for one in differences.into_iter().sorted().unique_by(|it| (it.aspect, it.subject.clone())) {
        alike.entry((one.aspect, one.detail.clone())).or_default().push(one);
    }
    let describe = |all: Vec<Difference>| {
        let target = run.declared.targets.iter().find(|target| target.name == all[0].subject);
        let line = target.and_then(|it| it.line.as_ref()).map(|line| format!("{line}: "));
        let more = (all.len() > 1).then(|| format!(" (and {} more like it)", all.len() - 1));
        let text = format!("{}{}{}", line.unwrap_or_default(), all[0], more.unwrap_or_default());
        text.replace(run.build.as_str(), "${build}").replace(&format!("{}/", run.source), "")
    };
    alike.into_values().map(describe).collect()
}
