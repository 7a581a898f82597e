//! Sorts a command's arguments by their keywords.

use crate::{Arg, Error, Interpreter, Result, Value, bail};

/// The keywords of a command, by how many values follow each.
#[derive(Default)]
pub struct Grammar {
    pub flags: &'static [&'static str],
    pub singles: &'static [&'static str],
    pub lists: &'static [&'static str],
}

pub struct Keywords<'a> {
    /// The arguments that belong to no keyword.
    pub loose: Vec<&'a Arg>,
    found: Vec<(&'static str, &'a [Arg])>,
}

impl Grammar {
    fn keywords(&self) -> impl Iterator<Item = &'static str> {
        self.flags.iter().chain(self.singles).chain(self.lists).copied()
    }

    fn keyword(&self, arg: &Arg) -> Option<&'static str> {
        self.keywords().find(|keyword| arg == keyword)
    }

    pub fn parse<'a>(&self, mut args: &'a [Arg]) -> Result<Keywords<'a>> {
        let mut parsed = Keywords { loose: Vec::new(), found: Vec::new() };
        while let [arg, rest @ ..] = args {
            args = rest;
            let Some(keyword) = self.keyword(arg) else {
                parsed.loose.push(arg);
                continue;
            };
            let mut count = 0;
            if self.lists.contains(&keyword) {
                count = rest.iter().take_while(|arg| self.keyword(arg).is_none()).count();
            } else if self.singles.contains(&keyword) {
                if rest.first().is_none_or(|value| self.keyword(value).is_some()) {
                    bail!("{keyword} needs a value");
                }
                count = 1;
            }
            parsed.found.push((keyword, &rest[..count]));
            args = &rest[count..];
        }
        Ok(parsed)
    }

    /// [`Grammar::parse`], for a command where every argument belongs to a keyword.
    pub fn parse_all<'a>(&self, args: &'a [Arg]) -> Result<Keywords<'a>> {
        let parsed = self.parse(args)?;
        match parsed.loose.first() {
            Some(arg) => {
                Err(Error::new(format!("unexpected argument `{arg}`"))
                    .suggest(arg, self.keywords()))
            }
            None => Ok(parsed),
        }
    }
}

impl<'a> Keywords<'a> {
    pub fn has(&self, keyword: &str) -> bool {
        self.groups(keyword).next().is_some()
    }

    /// The value that was given last.
    pub fn value(&self, keyword: &str) -> Option<&'a Value> {
        self.values(keyword).last()
    }

    /// [`Keywords::value`], where an empty value is as good as none.
    pub fn filled(&self, keyword: &str) -> Option<&'a Value> {
        self.value(keyword).filter(|value| !value.is_empty())
    }

    pub fn required(&self, keyword: &str) -> Result<&'a Value> {
        self.value(keyword).ok_or_else(|| Error::new(format!("the {keyword} option is required")))
    }

    /// The values of every use of a keyword.
    pub fn values(&self, keyword: &str) -> impl Iterator<Item = &'a Value> {
        self.groups(keyword).flatten().map(|arg| &arg.value)
    }

    /// The values of each use of a keyword.
    pub fn groups(&self, keyword: &str) -> impl Iterator<Item = &'a [Arg]> {
        self.found.iter().filter(move |(name, _)| *name == keyword).map(|&(_, values)| values)
    }

    /// Stores `0` or the reason for a failure in the variable that `keyword` names. If it names
    /// none, a failure is an error.
    pub fn conclude(
        &self,
        cx: &mut Interpreter,
        keyword: &str,
        outcome: Result<(), String>,
        error: impl FnOnce(String) -> Error,
    ) -> Result<()> {
        let Some(variable) = self.filled(keyword) else { return outcome.map_err(error) };
        cx.set(variable, outcome.err().unwrap_or_else(|| "0".to_owned()));
        Ok(())
    }
}

pub fn usage(form: &str) -> Error {
    Error::new("wrong number of arguments").help(format!("write {form}"))
}

/// A view has no effect outside Windows, but a wrong one is an error everywhere.
pub fn check_registry_view(view: &Value) -> Result<()> {
    const VIEWS: [&str; 7] = ["64", "32", "64_32", "32_64", "HOST", "TARGET", "BOTH"];
    if VIEWS.iter().any(|known| view == known) {
        return Ok(());
    }
    Err(Error::new(format!("`{view}` is not a view of the registry")).suggest(view, VIEWS))
}
