//! Errors for people: what is wrong, where, and what to try.

use std::collections::HashSet;
use std::io::{IsTerminal, Write};
use std::process::ExitCode;

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};

use crate::place::Place;

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// One or more problems, reported together.
#[derive(Debug, Default)]
pub struct Error {
    problems: Vec<Problem>,
    usage: bool,
}

#[derive(Debug)]
struct Problem {
    message: String,
    place: Option<Place>,
    help: Vec<String>,
}

/// After this many, more problems only bury the first.
const MOST_SHOWN: usize = 40;

/// Prints a line on stderr. Unlike `eprintln!`, it does not panic on a full disk or a closed pipe.
pub fn say(line: impl std::fmt::Display) {
    let _ = std::io::stderr().write_all(format!("{line}\n").as_bytes());
}

/// Refuses a stored file that a later release wrote.
pub fn check_format(path: &camino::Utf8Path, found: u64, known: u32) -> Result<()> {
    if found <= known.into() {
        return Ok(());
    }
    let message =
        format!("{path} has format {found}, from a newer offconf; this one reads format {known}");
    Err(Error::new(message).help("use the newer offconf"))
}

impl Error {
    pub fn new(message: impl Into<String>) -> Error {
        let problem = Problem { message: message.into(), place: None, help: Vec::new() };
        Error { problems: vec![problem], usage: false }
    }

    /// A mistake on the command line, which exits 2.
    pub fn usage(message: impl Into<String>) -> Error {
        Error { usage: true, ..Error::new(message) }
    }

    /// `cannot <action> <path>: <cause>`.
    pub fn io(action: &str, path: impl std::fmt::Display, cause: impl std::fmt::Display) -> Error {
        Error::new(format!("cannot {action} {path}: {cause}"))
    }

    pub fn at(mut self, place: &Place) -> Error {
        self.problems.iter_mut().for_each(|problem| problem.place = Some(place.clone()));
        self
    }

    pub fn help(mut self, help: impl Into<String>) -> Error {
        if let Some(problem) = self.problems.last_mut() {
            problem.help.push(help.into());
        }
        self
    }

    /// Offers the known name nearest to `wrong`, or else lists them.
    pub fn suggest<'a>(self, wrong: &str, known: impl IntoIterator<Item = &'a str>) -> Error {
        let known: Vec<&str> = known.into_iter().collect();
        let wrong = wrong.to_lowercase();
        let distance = |name: &str| strsim::damerau_levenshtein(&wrong, &name.to_lowercase());
        match known.iter().min_by_key(|name| distance(name)) {
            Some(name) if distance(name) <= (wrong.len() / 3).max(2) => {
                self.help(format!("did you mean `{name}`?"))
            }
            Some(_) if known.len() <= 40 => self.help(format!("choose from: {}", known.join(", "))),
            _ => self,
        }
    }

    /// Collects `other`, to go on looking for more.
    pub fn add(&mut self, other: Error) {
        self.problems.extend(other.problems);
        self.usage |= other.usage;
    }

    /// Drops the problems whose place `keep` refuses.
    pub fn retain(&mut self, keep: impl Fn(Option<&Place>) -> bool) {
        self.problems.retain(|problem| keep(problem.place.as_ref()));
    }

    pub fn is_empty(&self) -> bool {
        self.problems.is_empty()
    }

    /// The value, or `None` with its error collected.
    pub fn keep<T>(&mut self, result: Result<T>) -> Option<T> {
        result.map_err(|error| self.add(error)).ok()
    }

    /// `value`, unless a problem was collected.
    pub fn or<T>(self, value: T) -> Result<T> {
        if self.is_empty() { Ok(value) } else { Err(self) }
    }

    pub fn report(&self) -> ExitCode {
        let colour = std::io::stderr().is_terminal()
            && std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty());
        say(self.render(if colour { Renderer::styled() } else { Renderer::plain() }));
        ExitCode::from(if self.usage { 2 } else { 1 })
    }

    fn render(&self, renderer: Renderer) -> String {
        let mut seen = HashSet::new();
        let mut distinct = self.problems.iter().filter(|problem| {
            let place = problem.place.as_ref().map(|place| (&place.file.path, place.span()));
            seen.insert((&problem.message, place))
        });
        let shown = distinct.by_ref().take(MOST_SHOWN);
        let mut texts: Vec<_> = shown.map(|problem| renderer.render(&[problem.group()])).collect();
        if let more @ 1.. = distinct.count() {
            texts.push(format!("and {more} more problems"));
        }
        texts.join("\n\n")
    }
}

impl Problem {
    fn group(&self) -> Group<'_> {
        let snippet = self.place.as_ref().map(|place| {
            Snippet::source(&place.file.text)
                .path(place.file.path.as_str())
                .annotation(AnnotationKind::Primary.span(place.span()))
        });
        Group::with_title(Level::ERROR.primary_title(&self.message))
            .elements(snippet)
            .elements(self.help.iter().map(|help| Level::HELP.message(help)))
    }
}

impl std::fmt::Display for Error {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.render(Renderer::plain()))
    }
}

impl From<offconf_probes::Error> for Error {
    fn from(error: offconf_probes::Error) -> Error {
        let help = match error {
            offconf_probes::Error::TimedOut { .. } => {
                "check that the program works, or allow more time with -Dprobe-timeout=SECONDS"
            }
            _ => "check that the program works and run again; nothing was recorded",
        };
        Error::new(error.to_string()).help(help)
    }
}
