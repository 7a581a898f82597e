//! Errors for people: what is wrong, at which line, through which calls, and what to try.

use std::fmt;
use std::path::{Path, PathBuf};

use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer, Snippet};

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Returns an error with a formatted message.
#[macro_export]
macro_rules! bail {
    ($($format:tt)*) => {
        return Err($crate::Error::new(format!($($format)*)))
    };
}

/// Why a run stopped. It is boxed, so that a `Result<()>` is one word.
#[derive(Debug, Clone)]
pub struct Error(Box<Problem>);

#[derive(Debug, Clone, Default)]
pub struct Problem {
    pub message: String,
    pub help: Vec<String>,
    /// The command that failed, then those that led to it.
    pub stack: Vec<Frame>,
    /// Set when the script itself asked to end, which is no fault.
    pub exit_code: Option<i32>,
}

/// A command in a file.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Frame {
    pub path: PathBuf,
    /// Counts from 1. A deferred call has 0.
    pub line: u32,
    /// Empty for a mistake in the syntax.
    pub command: String,
    /// The text of the line. Code that `cmake_language(EVAL)` runs has none.
    pub text: Option<String>,
}

/// How many calls are shown from each end of a long stack.
const CALLS_SHOWN: usize = 8;

impl Error {
    #[cold]
    pub fn new(message: impl Into<String>) -> Error {
        Error(Box::new(Problem { message: message.into(), ..Problem::default() }))
    }

    /// `cannot <action> <path>: <cause>`.
    pub fn io(action: &str, path: impl AsRef<Path>, cause: impl fmt::Display) -> Error {
        Error::new(format!("cannot {action} {}: {cause}", path.as_ref().display()))
    }

    /// Ends the run with this code, and with no message.
    pub fn exit(code: i32) -> Error {
        let message = format!("the script exited with code {code}");
        Error(Box::new(Problem { message, exit_code: Some(code), ..Problem::default() }))
    }

    pub fn help(mut self, help: impl Into<String>) -> Error {
        self.0.help.push(help.into());
        self
    }

    /// Offers the known name nearest to `wrong`, or else lists them.
    pub fn suggest<'a>(self, wrong: &[u8], known: impl IntoIterator<Item = &'a str>) -> Error {
        let known: Vec<&str> = known.into_iter().collect();
        let wrong = String::from_utf8_lossy(&wrong[..wrong.len().min(200)]).to_lowercase();
        let distance = |name: &str| strsim::damerau_levenshtein(&wrong, &name.to_lowercase());
        match known.iter().min_by_key(|name| distance(name)) {
            Some(name) if distance(name) <= (wrong.len() / 3).max(2) => {
                self.help(format!("did you mean `{name}`?"))
            }
            Some(_) if known.len() <= 40 => self.help(format!("choose from: {}", known.join(", "))),
            _ => self,
        }
    }

    /// Gives the error its stack, unless a deeper command did.
    pub(crate) fn through(mut self, stack: impl FnOnce() -> Vec<Frame>) -> Error {
        if self.0.stack.is_empty() {
            self.0.stack = stack();
        }
        self
    }

    pub fn render(&self, renderer: &Renderer) -> String {
        let mut group = Group::with_title(Level::ERROR.primary_title(self.message.trim_end()));
        let path = self.stack.first().map(|frame| frame.path.to_string_lossy());
        if let (Some(frame), Some(path)) = (self.stack.first(), path) {
            let line = frame.line as usize;
            group = match &frame.text {
                Some(text) => {
                    let span = text.len() - text.trim_start().len()..text.len();
                    let snippet = Snippet::source(text).path(path).line_start(line);
                    group.element(snippet.annotation(AnnotationKind::Primary.span(span)))
                }
                None => group.element(Origin::path(path).line(line)),
            };
        }
        let notes = self.calls().into_iter().map(|call| Level::NOTE.message(call));
        let help = self.help.iter().map(|help| Level::HELP.message(help));
        renderer.render(&[group.elements(notes).elements(help)])
    }

    /// A line for each call that led to the error, the nearest first.
    pub fn calls(&self) -> Vec<String> {
        let callers = self.stack.get(1..).unwrap_or_default();
        let mut lines: Vec<_> =
            callers.iter().map(|frame| format!("called from {frame}")).collect();
        if let left_out @ 2.. = lines.len().saturating_sub(2 * CALLS_SHOWN) {
            let gap = [format!("and {left_out} more calls")];
            lines.splice(CALLS_SHOWN..CALLS_SHOWN + left_out, gap);
        }
        lines
    }
}

impl std::ops::Deref for Error {
    type Target = Problem;

    fn deref(&self) -> &Problem {
        &self.0
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.render(&Renderer::plain()))
    }
}

impl std::error::Error for Error {}

/// `file:line (command)`.
impl fmt::Display for Frame {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.line {
            0 => write!(f, "{}:DEFERRED", self.path.display()),
            line if self.command.is_empty() => write!(f, "{}:{line}", self.path.display()),
            line => write!(f, "{}:{line} ({})", self.path.display(), self.command),
        }
    }
}
