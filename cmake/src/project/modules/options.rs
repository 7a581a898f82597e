//! The arguments of a module's command, read as leniently as `cmake_parse_arguments` reads them.

use crate::{Arg, Error, Result, Value, list};

/// Keywords with spaces between them, by how many values follow each.
#[derive(Clone, Copy)]
pub struct Signature {
    pub flags: &'static str,
    pub singles: &'static str,
    pub lists: &'static str,
}

#[derive(Clone, Default)]
pub struct Options {
    /// The arguments that belong to no keyword.
    pub loose: Vec<Value>,
    found: Vec<(&'static str, Vec<Value>)>,
}

/// What is left of arguments that pass through `${ARGN}`: lists are split, and empty ones dropped.
pub fn flattened(args: &[Arg]) -> Vec<Value> {
    args.iter().flat_map(|arg| list::values(arg)).collect()
}

impl Signature {
    fn keywords(self) -> impl Iterator<Item = &'static str> {
        [self.flags, self.singles, self.lists].into_iter().flat_map(str::split_whitespace)
    }

    pub fn has(self, word: &Value) -> bool {
        self.keywords().any(|keyword| word == keyword)
    }

    pub fn parse(self, words: impl IntoIterator<Item = Value>) -> Options {
        let (mut options, mut room) = (Options::default(), 0);
        for word in words {
            let mut groups =
                [(self.flags, 0), (self.singles, 1), (self.lists, usize::MAX)].into_iter();
            let keyword = groups.find_map(|(group, room)| {
                Some((group.split_whitespace().find(|keyword| word == *keyword)?, room))
            });
            match (keyword, options.found.last_mut()) {
                (Some((keyword, its_room)), _) => {
                    options.found.push((keyword, Vec::new()));
                    room = its_room;
                }
                (None, Some((_, values))) if values.len() < room => values.push(word),
                (None, _) => options.loose.push(word),
            }
        }
        options
    }

    /// For a command where every argument belongs to a keyword.
    pub fn parse_all(self, command: &str, args: &[Arg]) -> Result<Options> {
        let options = self.parse(flattened(args));
        self.refuse_loose(command, &options)?;
        Ok(options)
    }

    pub fn refuse_loose(self, command: &str, options: &Options) -> Result<()> {
        let Some(word) = options.loose.first() else { return Ok(()) };
        Err(Error::new(format!("`{command}` does not take `{word}`"))
            .suggest(word, self.keywords()))
    }
}

impl Options {
    pub fn has(&self, keyword: &str) -> bool {
        self.found.iter().any(|(name, _)| *name == keyword)
    }

    /// The value that was given last, unless it is empty.
    pub fn value(&self, keyword: &str) -> Option<&Value> {
        self.values(keyword).last().filter(|value| !value.is_empty())
    }

    pub fn values<'a>(&'a self, keyword: &str) -> impl Iterator<Item = &'a Value> {
        self.found.iter().filter(move |(name, _)| *name == keyword).flat_map(|(_, values)| values)
    }
}
