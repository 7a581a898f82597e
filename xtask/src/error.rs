//! Errors for people: what is wrong, where, and what to try.

use std::io::{IsTerminal, Write};
use std::process::ExitCode;

use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer, Snippet};
use itertools::Itertools;

use crate::place::Place;

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// One or more problems, reported together.
#[derive(Debug, Default, Clone)]
pub struct Error {
    /// No two are alike.
    problems: Vec<Problem>,
    /// How many more there were.
    hidden: usize,
    usage: bool,
}

#[derive(Debug, Clone)]
struct Problem {
    message: String,
    place: Option<Place>,
    help: Vec<String>,
}

/// After this many, more problems only bury the first.
const MOST_SHOWN: usize = 40;
/// The most bytes of one line that are shown, of a message or of a file.
const LONGEST_LINE: usize = 4000;
/// A longer word is no slip of the finger, and comparing it would take long.
const LONGEST_MISSPELLING: usize = 100;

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
        Error { problems: vec![problem], hidden: 0, usage: false }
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
        let furthest = (wrong.len() / 3).max(2);
        let is_comparable = |name: &&&str| {
            wrong.len() <= LONGEST_MISSPELLING && name.len().abs_diff(wrong.len()) <= furthest
        };
        let distances = (known.iter().filter(is_comparable))
            .map(|name| (strsim::osa_distance(&wrong, &name.to_lowercase()), name));
        match distances.min_by_key(|(distance, _)| *distance) {
            Some((distance, name)) if distance <= furthest => {
                self.help(format!("did you mean `{name}`?"))
            }
            _ if known.is_empty() || known.len() > 40 => self,
            _ => self.help(format!("choose from: {}", known.join(", "))),
        }
    }

    /// Collects `other`, to go on looking for more.
    pub fn add(&mut self, other: Error) {
        for problem in other.problems {
            if self.problems.iter().any(|known| known.is_like(&problem)) {
                continue;
            }
            if self.problems.len() < MOST_SHOWN {
                self.problems.push(problem);
            } else {
                self.hidden += 1;
            }
        }
        self.hidden += other.hidden;
        self.usage |= other.usage;
    }

    /// The same for a problem that is costly to word, as with a suggestion or a line number. One
    /// that would not be shown is only counted.
    pub fn add_with(&mut self, problem: impl FnOnce() -> Error) {
        if self.problems.len() < MOST_SHOWN {
            self.add(problem());
        } else {
            self.hidden += 1;
        }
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

    /// The first problem, without its place or its help.
    pub fn first_message(&self) -> &str {
        self.problems.first().map_or("", |problem| &problem.message)
    }

    /// Each problem with its help, as one line.
    pub fn sentences(&self) -> impl Iterator<Item = String> {
        self.problems.iter().map(|it| [&it.message].into_iter().chain(&it.help).join("; "))
    }

    pub fn report(&self) -> ExitCode {
        let colour = std::io::stderr().is_terminal()
            && std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty());
        say(self.render(if colour { Renderer::styled() } else { Renderer::plain() }));
        ExitCode::from(if self.usage { 2 } else { 1 })
    }

    /// Prints each problem under CMake's heading, from which editors and logs' readers take its line.
    pub fn report_as_cmake(&self) {
        for Problem { message, place, help } in &self.problems {
            let heading = place.as_ref().map(|place| {
                let line = &place.file.text[place.whole_lines()];
                let command = line.split_once('(').map_or("", |(name, _)| name.trim());
                format!(" at {}:{} ({command})", place.file.path, place.line_and_column().0)
            });
            let body = [message].into_iter().chain(help).map(|text| shortened(text)).join("\n");
            let body = body.lines().map(|line| format!("  {line}")).join("\n");
            say(format_args!("CMake Error{}:\n{body}\n\n", heading.unwrap_or_default()));
        }
        if self.hidden > 0 {
            say(format_args!("and {} more problems", self.hidden));
        }
    }

    fn render(&self, renderer: Renderer) -> String {
        let mut texts: Vec<String> =
            self.problems.iter().map(|problem| renderer.render(&[problem.group()])).collect();
        if self.hidden > 0 {
            texts.push(format!("and {} more problems", self.hidden));
        }
        texts.join("\n\n")
    }
}

impl Problem {
    fn is_like(&self, other: &Problem) -> bool {
        self.place == other.place && self.message == other.message
    }

    fn group(&self) -> Group<'_> {
        let mut group = Group::with_title(Level::ERROR.primary_title(shortened(&self.message)));
        if let Some(place) = &self.place {
            let (path, (line, column)) = (place.file.path.as_str(), place.line_and_column());
            let (lines, span) = (place.whole_lines(), place.span());
            if lines.len() > LONGEST_LINE {
                group = group.element(Origin::path(path).line(line).char_column(column));
            } else {
                let marked = span.start - lines.start..span.end - lines.start;
                let snippet = Snippet::source(&place.file.text[lines]).path(path).line_start(line);
                group = group.element(snippet.annotation(AnnotationKind::Primary.span(marked)));
            }
        }
        group.elements(self.help.iter().map(|help| Level::HELP.message(shortened(help))))
    }
}

/// The text with the middle of each very long line left out.
fn shortened(text: &str) -> String {
    let shorten = |line: &str| {
        if line.len() <= LONGEST_LINE {
            return line.to_owned();
        }
        let head = line.floor_char_boundary(LONGEST_LINE / 2);
        let tail = line.floor_char_boundary(line.len() - LONGEST_LINE / 2);
        format!("{} ... {}", &line[..head], &line[tail..])
    };
    text.split('\n').map(shorten).join("\n")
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

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use super::*;
    use crate::place::SourceFile;

    fn place(text: &str, span: std::ops::Range<usize>) -> Place {
        Place::new(&Arc::new(SourceFile { path: "file".into(), text: text.to_owned() }), span)
    }

    #[test]
    fn shows_the_line_of_a_problem() {
        let shown = Error::new("wrong").at(&place("a\né = b\nc\n", 7..8)).to_string();
        assert_eq!(shown, "error: wrong\n --> file:2:5\n  |\n2 | é = b\n  |     ^");
    }

    #[test]
    fn a_huge_line_is_named_and_not_shown() {
        let line = "x".repeat(1 << 20);
        let shown = Error::new(&line).at(&place(&format!("\n{line}"), 9..10)).to_string();
        assert!(shown.len() < 2 * LONGEST_LINE, "{} bytes", shown.len());
        assert!(shown.contains("file:2:9"), "{shown}");
    }

    #[test]
    fn problems_past_the_first_are_counted_and_not_worded() {
        let mut problems = Error::default();
        for number in 0..MOST_SHOWN {
            problems.add(Error::new(number.to_string()));
            problems.add(Error::new(number.to_string()));
        }
        problems.add_with(|| unreachable!());
        let shown = problems.to_string();
        assert!(shown.ends_with("error: 39\n\nand 1 more problems"), "{shown}");
    }
}
