//! Checking a value against its kind, and putting it in the one form that the rest reads.

use camino::{Utf8Path, Utf8PathBuf};
use offconf_probes::Host;

use super::catalogue::Entry;
use super::key::Syntax;
use crate::cmake;
use crate::error::{Error, Result};
use crate::lexical;

/// A value as the user wrote it.
pub struct Written<'a> {
    pub text: &'a str,
    /// How a message names it, such as `-Dcc=gcc`.
    pub shown: &'a str,
    /// Where relative paths start.
    pub base: &'a Utf8Path,
    pub host: &'a Host,
}

impl Written<'_> {
    pub fn normalise(&self, entry: &Entry) -> Result<String> {
        let text = self.text.trim();
        let is_words = matches!(entry.syntax, Syntax::Flags | Syntax::Names);
        let is_odd = |c: &char| {
            let is_allowed = *c == '\t' || is_words && c.is_ascii_whitespace();
            c.is_control() && !is_allowed || *c == char::REPLACEMENT_CHARACTER
        };
        match text.chars().find(is_odd) {
            Some('\n' | '\r') => return Err(self.error("a value cannot hold a line break")),
            Some(char::REPLACEMENT_CHARACTER) => return Err(self.error("it is not UTF-8 text")),
            Some(odd) => return Err(self.error(&format!("a value cannot hold {odd:?}"))),
            None => {}
        }
        let checked = |is_valid: bool, wanted: &str| match text {
            "" => Ok(entry.default.clone()),
            _ if is_valid => Ok(text.to_owned()),
            _ => Err(self.error(&format!("that is not {wanted}"))),
        };
        let list = || text.split(';').map(str::trim).filter(|item| !item.is_empty());
        match entry.syntax {
            Syntax::Bool | Syntax::Switch | Syntax::Choice(_) => self.choice(text, entry),
            Syntax::Text => Ok(text.to_owned()),
            Syntax::Number => checked(
                text.parse().is_ok_and(|number: f64| number > 0.0 && number <= u32::MAX.into()),
                "a number above 0 and below 2^32",
            ),
            Syntax::Count => {
                checked(text.parse::<u32>().is_ok(), "a whole number from 0 to 2^32 - 1")
            }
            Syntax::List => Ok(list().collect::<Vec<_>>().join(";")),
            Syntax::Names => Ok(names(text).join(";")),
            Syntax::Flags => self.flags(text),
            _ if text.is_empty() || cmake::is_not_found(text) => Ok(String::new()),
            Syntax::Command => self.command(text),
            Syntax::Program => self.program(text),
            Syntax::Path => self.path(text),
            Syntax::Paths => {
                Ok(list().map(|item| self.path(item)).collect::<Result<Vec<_>>>()?.join(";"))
            }
        }
    }

    pub fn error(&self, problem: &str) -> Error {
        Error::usage(format!("{}: {problem}", self.shown))
    }

    pub fn truth(&self) -> Result<bool> {
        let error = || self.error("that is neither true nor false").help("write ON or OFF");
        cmake::truth(self.text.trim()).ok_or_else(error)
    }

    fn choice(&self, text: &str, entry: &Entry) -> Result<String> {
        let find = |text: &str| {
            let exact = entry.choices.iter().find(|choice| **choice == text);
            exact.or_else(|| entry.choices.iter().find(|choice| choice.eq_ignore_ascii_case(text)))
        };
        let meant = || match (text, entry.syntax) {
            ("", Syntax::Switch | Syntax::Choice(_)) => find("None").or(Some(&entry.default)),
            _ => find(if cmake::truth(text)? { "on" } else { "off" }),
        };
        match find(text).or_else(meant) {
            Some(choice) => Ok(choice.clone()),
            None => Err(self.error(&format!("the choices are {}", entry.choices.join(", ")))),
        }
    }

    fn flags(&self, text: &str) -> Result<String> {
        // A CMake list of flags, as `set(FLAGS -O2 -g)` makes.
        let text = if is_quoted(text) { text.to_owned() } else { text.replace(";-", " -") };
        self.words(&text)?;
        Ok(text.replace("\r\n", "\n").replace("\\\n", "").replace(['\n', '\r'], " "))
    }

    fn words(&self, text: &str) -> Result<Vec<String>> {
        let Some(words) = shlex::split(text) else {
            let error = self.error("a quote is never closed, or a backslash comes last");
            return Err(error.help("the value is split into words as a shell would"));
        };
        if shlex::split(&format!("{text} more")).is_some_and(|more| more.len() == words.len()) {
            return Err(self.error("a word starts with `#`, which would hide the rest; quote it"));
        }
        if words.iter().any(|word| word.contains(['\n', '\r'])) {
            return Err(self.error("a quoted word cannot hold a line break"));
        }
        Ok(words)
    }

    fn command(&self, text: &str) -> Result<String> {
        let is_one_path = || {
            text.contains('/') && self.path(text).is_ok_and(|path| self.host.is_file(path.as_ref()))
        };
        let mut words = if text.contains([' ', '\'', '#']) && is_one_path() {
            vec![text.to_owned()]
        } else if text.contains(';') && !is_quoted(text) {
            text.split(';').map(str::trim).filter(|word| !word.is_empty()).map(Into::into).collect()
        } else {
            self.words(text)?
        };
        if let Some(program) = words.first_mut() {
            *program = self.program(program)?;
        }
        Ok(join_words(&words))
    }

    fn program(&self, text: &str) -> Result<String> {
        if text.contains('/') { self.path(text) } else { Ok(text.to_owned()) }
    }

    /// A shell leaves the `~` of `-Dprefix=~/x` alone, so it is expanded here.
    fn path(&self, text: &str) -> Result<String> {
        let path = match Utf8Path::new(text).strip_prefix("~") {
            Ok(below) => {
                let home = self.host.var("HOME").ok_or_else(|| self.error("HOME is not set"))?;
                Utf8Path::new(&home).join(below)
            }
            Err(_) if text.starts_with('~') => {
                return Err(self.error("`~user` is not expanded; write the whole path"));
            }
            Err(_) => text.into(),
        };
        Ok(match path.is_absolute() {
            true => path.components().collect::<Utf8PathBuf>().into(),
            false => lexical::tidy(&self.base.join(path)).into(),
        })
    }
}

/// The items of a list of names, which may be split by `;`, comma or space.
pub fn names(text: &str) -> Vec<&str> {
    let is_separator = |c: char| c == ';' || c == ',' || c.is_whitespace();
    text.split(is_separator).filter(|name| !name.is_empty()).collect()
}

/// The form of a `Syntax::Command`. Plain words stay bare, so that the value reads as it was typed.
pub fn join_words(words: &[String]) -> String {
    let quote = |word: &String| match shlex::split(word).as_deref() {
        Some([same]) if same == word && !word.contains(';') => word.clone(),
        _ => format!("'{}'", word.replace('\'', r"'\''")),
    };
    words.iter().map(quote).collect::<Vec<_>>().join(" ")
}

fn is_quoted(text: &str) -> bool {
    text.contains(['\'', '"', '\\'])
}
