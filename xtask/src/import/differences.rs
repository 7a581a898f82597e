//! Where a manifest's build is not the CMake project's.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use camino::Utf8Path;
use itertools::Itertools;

use super::effects::{Compile, CustomStep, Effects, Link, Target, real_path, tests};
use super::project::Run;
use crate::languages::is_header;
use crate::lexical;

/// The most items that a difference names.
const MOST_NAMED: usize = 4;

/// In the order of harm: first what changes a program unseen, last what is only missing.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Aspect {
    Whole,
    Contents,
    Macros,
    Flags,
    Compiler,
    Architectures,
    Includes,
    Libraries,
    LinkFlags,
    File,
    Command,
    Names,
    Default,
    Installed,
    Test,
    CustomTarget,
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Difference {
    pub aspect: Aspect,
    /// A target, a file or a test.
    pub subject: String,
    pub detail: String,
}

struct Comparison<'a> {
    run: &'a Run,
    /// The headers that are written into the build directory, relative to it.
    headers: Vec<&'a str>,
    /// Each aspect of each subject is told once.
    found: BTreeMap<(Aspect, String), String>,
}

impl Difference {
    pub fn new(aspect: Aspect, subject: &str, detail: impl Into<String>) -> Difference {
        Difference { aspect, subject: subject.to_owned(), detail: detail.into() }
    }
}

/// `got` is what the manifest builds.
pub fn between(run: &Run, got: &Effects) -> Vec<Difference> {
    let outputs = got.commands.values().flat_map(|step| &step.outputs);
    let outputs = outputs.filter_map(|path| lexical::under(path, &run.build));
    let headers = got.files.keys().map(String::as_str).chain(outputs).filter(|it| is_header(it));
    let mut comparison = Comparison { run, headers: headers.collect(), found: BTreeMap::new() };
    comparison.all(&run.effects, got);
    let found = comparison.found.into_iter();
    found.map(|((aspect, subject), detail)| Difference { aspect, subject, detail }).collect()
}

/// Two of the project's libraries that the manifest links the other way round. That counts where both
/// define a symbol. A library always follows those that link it.
pub fn swapped<'a>(run: &Run, wanted: &'a Link, got: &Link) -> Option<[&'a str; 2]> {
    let order = got.own_libraries();
    let place = |name| order.iter().position(|it| *it == name);
    wanted.own_libraries().into_iter().array_combinations().find(|&[first, second]| {
        place(second).is_some()
            && place(second) < place(first)
            && !run.declared.links(second, first)
    })
}

impl Comparison<'_> {
    fn all(&mut self, wanted: &Effects, got: &Effects) {
        let nothing = Target::default();
        for (name, target) in &wanted.targets {
            let other = got.targets.get(name).unwrap_or(&nothing);
            self.sets(Aspect::Contents, name, target.sources.keys(), other.sources.keys());
            for (source, compile) in &target.sources {
                if let Some(given) = other.sources.get(source) {
                    self.compiles(name, compile, given);
                }
            }
            if let (Some(link), Some(made)) = (&target.link, &other.link) {
                let sources = |all: &Effects, link| {
                    all.contents(link).into_iter().map(|it| it.1).collect_vec()
                };
                self.sets(Aspect::Contents, name, sources(wanted, link), sources(got, made));
                self.links(name, link, made);
                let built = |it: &Target| it.is_default.then_some("a place in the plain build");
                self.sets(Aspect::Default, name, built(target), built(other));
            }
        }
        let extra = got.targets.keys().filter(|name| !wanted.targets.contains_key(*name));
        extra.for_each(|name| self.add(Aspect::Contents, name, "CMake does not build it".into()));
        self.maps(Aspect::Command, &wanted.commands, &got.commands, command_line);
        for (name, step) in &wanted.commands {
            let given = got.commands.get(name).into_iter().flat_map(|it| &it.inputs);
            self.sets(
                Aspect::Command,
                name,
                &step.inputs,
                given.filter(|it| step.inputs.contains(it)),
            );
        }
        for (path, bytes) in &wanted.files {
            match got.files.get(path) {
                _ if wanted.scripts.contains(path) && !got.scripts.contains(path) => {
                    self.add(Aspect::File, path, "the manifest does not make it executable".into())
                }
                Some(made) if made == bytes => {}
                Some(_) => self.add(Aspect::File, path, "it has other content".into()),
                None => self.add(Aspect::File, path, "the manifest does not write it".into()),
            }
        }
        self.maps(Aspect::Installed, &wanted.installed, &got.installed, |it| vec![it.clone()]);
        self.maps(Aspect::Test, &wanted.tests, &got.tests, tests::describe);
    }

    fn compiles(&mut self, name: &str, wanted: &Compile, got: &Compile) {
        self.lists(Aspect::Compiler, name, &wanted.programs, &got.programs);
        self.sets(Aspect::Macros, name, wanted.macros.values(), got.macros.values());
        self.lists(Aspect::Flags, name, &wanted.sorted_flags(), &got.sorted_flags());
        self.sets(Aspect::Architectures, name, &wanted.architectures, &got.architectures);
        self.includes(name, wanted, got);
    }

    fn includes(&mut self, name: &str, wanted: &Compile, got: &Compile) {
        let Run { source, build, .. } = self.run;
        let (wanted, mut given) = (wanted.folders().collect_vec(), got.folders().collect_vec());
        // A manifest shows its generated headers to every target, so they may hide others.
        for shown in [build.clone(), build.join("include")] {
            let at = given.iter().position(|it| *it == shown && !wanted.contains(it));
            let Some(at) = at else { continue };
            given.remove(at);
            let below = lexical::under(shown.as_str(), build).unwrap_or_default();
            let headers =
                self.headers.iter().filter_map(|it| Utf8Path::new(it).strip_prefix(below).ok());
            let later = given[at..].iter().chain(&["/usr/include"]).map(Utf8Path::new);
            let mut paths = headers.cartesian_product(later).map(|(header, it)| it.join(header));
            if let Some(hidden) = paths.find(|path| !path.starts_with(build) && path.is_file()) {
                self.add(Aspect::Includes, name, format!("a generated header hides {hidden}"));
            }
        }
        let real = |all: &[&str]| all.iter().map(|it| real_path(it)).collect_vec();
        self.sets(Aspect::Includes, name, real(&wanted), real(&given));
        let is_own =
            |it: &&str| [source, build].iter().any(|top| Utf8Path::new(it).starts_with(top));
        let [wanted, given] = [wanted, given]
            .map(|all| all.into_iter().filter(is_own).map(String::from).collect_vec());
        self.lists(Aspect::Includes, name, &wanted, &given);
    }

    fn links(&mut self, name: &str, wanted: &Link, got: &Link) {
        let given =
            got.libraries.iter().filter(|it| !it.is_runtime() || wanted.libraries.contains(it));
        self.sets(Aspect::Libraries, name, &wanted.libraries, given);
        if let Some([first, second]) = swapped(self.run, wanted, got) {
            self.add(Aspect::Libraries, name, format!("the manifest has {second} before {first}"));
        }
        let flags = |link: &Link| {
            let flags =
                link.flags.iter().map(|flag| flag.meaning.clone()).filter(|it| it != "-pthread");
            flags.chain(link.unmatched.iter().cloned()).collect_vec()
        };
        self.sets(Aspect::LinkFlags, name, flags(wanted), flags(got));
        self.sets(Aspect::LinkFlags, name, &wanted.rpath, got.rpath.intersection(&wanted.rpath));
        self.sets(Aspect::Names, name, wanted.names(), got.names());
        // A module has no soname, and is not harmed by one.
        self.sets(
            Aspect::Names,
            name,
            &wanted.soname,
            got.soname.iter().filter(|_| wanted.soname.is_some()),
        );
        if self.run.keeps_places {
            self.sets(Aspect::Names, name, [wanted.folder()], [got.folder()]);
        }
    }

    fn maps<T>(
        &mut self,
        aspect: Aspect,
        wanted: &BTreeMap<String, T>,
        got: &BTreeMap<String, T>,
        words: impl Fn(&T) -> Vec<String>,
    ) {
        for name in wanted.keys().chain(got.keys()) {
            match (wanted.get(name), got.get(name)) {
                (Some(wanted), Some(got)) => self.lists(aspect, name, &words(wanted), &words(got)),
                (Some(_), None) => self.add(aspect, name, "the manifest does not have it".into()),
                (None, _) => self.add(aspect, name, "only the manifest has it".into()),
            }
        }
    }

    fn lists(&mut self, aspect: Aspect, subject: &str, wanted: &[String], got: &[String]) {
        self.sets(aspect, subject, wanted, got);
        if let Some((first, other)) = wanted.iter().zip(got).find(|(a, b)| a != b) {
            self.add(aspect, subject, format!("the manifest has {other} before {first}"));
        }
    }

    fn sets<A: ToString, B: ToString>(
        &mut self,
        aspect: Aspect,
        subject: &str,
        wanted: impl IntoIterator<Item = A>,
        got: impl IntoIterator<Item = B>,
    ) {
        let wanted: BTreeSet<String> = wanted.into_iter().map(|it| it.to_string()).collect();
        let got: BTreeSet<String> = got.into_iter().map(|it| it.to_string()).collect();
        let parts = [("lacks", &wanted - &got), ("adds", &got - &wanted)];
        let mut parts = parts.iter().filter(|(_, items)| !items.is_empty()).map(|(verb, items)| {
            let more = if items.len() > MOST_NAMED { ", and more" } else { "" };
            format!("{verb} {}{more}", items.iter().take(MOST_NAMED).join(", "))
        });
        if wanted != got {
            self.add(aspect, subject, format!("the manifest {}", parts.join(" and ")));
        }
    }

    fn add(&mut self, aspect: Aspect, subject: &str, detail: String) {
        self.found.entry((aspect, subject.to_owned())).or_insert(detail);
    }
}

fn command_line(step: &CustomStep) -> Vec<String> {
    let words = step.words.iter().enumerate().map(|(at, word)| match at.checked_sub(1) {
        Some(before) if step.words[before] == ">" => Utf8Path::new(&step.folder).join(word).into(),
        _ => real_path(word),
    });
    [format!("the folder {}", step.folder)].into_iter().chain(words).collect()
}

impl fmt::Display for Difference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let what = match self.aspect {
            Aspect::Whole => return f.write_str(&self.detail),
            Aspect::Contents => "the sources of",
            Aspect::Macros => "the macros of",
            Aspect::Flags => "the flags of",
            Aspect::Compiler => "the compiler of",
            Aspect::Architectures => "the GPU architectures of",
            Aspect::Includes => "the header folders of",
            Aspect::Libraries => "the libraries of",
            Aspect::LinkFlags => "the link of",
            Aspect::File => "the file",
            Aspect::Command => "the command for",
            Aspect::Names => "the file of",
            Aspect::Default => "the target",
            Aspect::Installed => "the installed",
            Aspect::Test => "the test",
            Aspect::CustomTarget => "the custom target",
        };
        write!(f, "{what} `{}`: {}", self.subject, self.detail)
    }
}
