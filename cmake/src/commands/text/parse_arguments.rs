//! `cmake_parse_arguments`.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::as_one_item;
use super::integer::whole_integer;
use crate::value::push_with;
use crate::{Arg, Category, Error, Interpreter, PolicyState, Result, Symbol, Value, bail, list};

/// A script that makes its prefixes from data must not fill the memory with signatures.
const MOST_KEPT: usize = 1024;

/// The keywords of one use of the command, with their variables interned.
struct Signature {
    /// The flags, then the keywords with one value, then those with several, each sorted by name.
    keywords: Vec<Keyword>,
    /// Keywords that are declared again, in the order of their declaration.
    repeated: Vec<Value>,
    /// A bit for each [`fingerprint`] of a keyword, which rules out most values at once.
    fingerprints: u64,
    unparsed: Symbol,
    missing: Symbol,
}

struct Keyword {
    kind: Kind,
    name: Value,
    variable: Symbol,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Kind {
    Flag,
    Single,
    Multiple,
}

/// Where the arguments come from.
#[derive(Clone, Copy, PartialEq)]
enum Source {
    /// Lists that are given to the command.
    Given,
    /// The function's own arguments, which keep their semicolons and may be empty.
    Function,
}

#[derive(Default, Clone)]
struct Found {
    is_present: bool,
    lacks_value: bool,
    value: Option<Value>,
}

/// What is kept from call to call. The vectors are empty, and kept for their room.
#[derive(Default)]
struct Memory {
    signatures: FxHashMap<[Value; 4], Rc<Signature>>,
    /// The signature that was used last, by the very values that declared it.
    last: Option<([Value; 4], Rc<Signature>)>,
    words: Vec<Arg>,
    found: Vec<Found>,
}

pub fn run(cx: &mut Interpreter, args: &[Arg]) -> Result<()> {
    let mut words = std::mem::take(&mut cx.state::<Memory>().words);
    let (declaration, source, given) = match args {
        [mode, first, rest @ ..] if mode == "PARSE_ARGV" && rest.len() == 4 => {
            let Some(first) = to_count(first) else {
                bail!("the index `{first:.40}` after PARSE_ARGV is not 0 or a positive integer");
            };
            function_arguments(cx, first, &mut words)?;
            (rest, Source::Function, &words[..])
        }
        [mode, rest @ ..] if mode == "PARSE_ARGN" && rest.len() == 4 => {
            let first = count_in(cx, Symbol::ARGC)?.wrapping_sub(count_in(cx, Symbol::ARGNC)?);
            function_arguments(cx, first, &mut words)?;
            (rest, Source::Function, &words[..])
        }
        [prefix, _, _, _, lists @ ..] if prefix != "PARSE_ARGV" && prefix != "PARSE_ARGN" => {
            if lists.iter().all(|list| !list.is_empty() && !list.has_semicolon()) {
                (args, Source::Given, lists)
            } else {
                lists.iter().for_each(|list| list::split_into(list, &mut words));
                (args, Source::Given, &words[..])
            }
        }
        _ => return Err(wrong_arguments()),
    };
    let signature = Signature::find(cx, declaration);
    for name in &signature.repeated {
        cx.warn(format!("keyword defined more than once: {name}"));
    }

    let mut found = std::mem::take(&mut cx.state::<Memory>().found);
    found.resize_with(signature.keywords.len(), Found::default);
    let unparsed = signature.sort_out(given, source, &mut found);
    signature.define(cx, source, &mut found)?;
    cx.bind(signature.unparsed, unparsed);

    words.clear();
    let memory = cx.state::<Memory>();
    (memory.words, memory.found) = (words, found);
    Ok(())
}

#[cold]
fn wrong_arguments() -> Error {
    let lists = "\"<flags>\" \"<one-value keywords>\" \"<multi-value keywords>\"";
    Error::new("cmake_parse_arguments() cannot take these arguments")
        .help(format!("write `cmake_parse_arguments(<prefix> {lists} <argument>...)`"))
        .help(format!("or `cmake_parse_arguments(PARSE_ARGV <first> <prefix> {lists})`"))
}

fn to_count(text: &[u8]) -> Option<usize> {
    whole_integer(text)?.try_into().ok()
}

/// The value of `ARGC` or `ARGNC`.
fn count_in(cx: &Interpreter, variable: Symbol) -> Result<usize> {
    cx.get(variable).and_then(|count| to_count(count)).ok_or_else(|| {
        let name = cx.name_of(variable);
        Error::new(format!("PARSE_ARGV and PARSE_ARGN need a function, where {name} is a number"))
    })
}

fn function_arguments(cx: &Interpreter, first: usize, words: &mut Vec<Arg>) -> Result<()> {
    let count = count_in(cx, Symbol::ARGC)?;
    for index in first..count {
        match cx.function_argument(index) {
            Some(word) => push_with(words, || word.clone().into()),
            None => bail!("ARGC is {count}, but ARGV{index} is not defined"),
        }
    }
    Ok(())
}

impl Signature {
    /// The first four arguments declare it.
    fn find(cx: &mut Interpreter, args: &[Arg]) -> Rc<Self> {
        if let Some((declaration, signature)) = &cx.state::<Memory>().last
            && declaration.iter().zip(args).all(|(value, arg)| value.is_identical(arg))
        {
            return signature.clone();
        }
        let declaration: [Value; 4] = std::array::from_fn(|index| args[index].value.clone());
        let signature = Self::look_up(cx, declaration.clone());
        cx.state::<Memory>().last = Some((declaration, signature.clone()));
        signature
    }

    fn look_up(cx: &mut Interpreter, declaration: [Value; 4]) -> Rc<Self> {
        if let Some(signature) = cx.state::<Memory>().signatures.get(&declaration) {
            return signature.clone();
        }
        let signature = Rc::new(Self::new(cx, &declaration));
        let known = &mut cx.state::<Memory>().signatures;
        if known.len() == MOST_KEPT {
            known.clear();
        }
        known.insert(declaration, signature.clone());
        signature
    }

    fn new(cx: &mut Interpreter, [prefix, lists @ ..]: &[Value; 4]) -> Self {
        let mut variable = |name: &[u8]| cx.symbol(list::join_with([prefix, name], b"_"));
        let (mut keywords, mut repeated) = (Vec::<Keyword>::new(), Vec::new());
        for (list, kind) in lists.iter().zip([Kind::Flag, Kind::Single, Kind::Multiple]) {
            for name in list::values(list) {
                if keywords.iter().any(|keyword| keyword.name == name) {
                    repeated.push(name.clone());
                }
                keywords.push(Keyword { kind, variable: variable(&name), name });
            }
        }
        keywords.sort_by(|a, b| (a.kind, &a.name).cmp(&(b.kind, &b.name)));
        keywords.dedup_by(|a, b| a.kind == b.kind && a.name == b.name);
        Self {
            fingerprints: keywords
                .iter()
                .fold(0, |bits, keyword| bits | fingerprint(&keyword.name)),
            keywords,
            repeated,
            unparsed: variable(b"UNPARSED_ARGUMENTS"),
            missing: variable(b"KEYWORDS_MISSING_VALUES"),
        }
    }

    /// Gives each word to its keyword, and returns those that have none.
    fn sort_out(&self, words: &[Arg], source: Source, found: &mut [Found]) -> Option<Value> {
        let mut unparsed = None;
        // The keyword that takes the next value, and whether it is still without one.
        let (mut open, mut is_waiting) = (None::<usize>, false);
        for word in words {
            if let Some(index) = self.position(word) {
                if let Some(earlier) = open {
                    found[earlier].lacks_value |= is_waiting;
                }
                self.mark_present(index, found);
                open = (self.keywords[index].kind != Kind::Flag).then_some(index);
                is_waiting = true;
                continue;
            }
            is_waiting = false;
            match open {
                Some(index) if self.keywords[index].kind == Kind::Single => {
                    found[index].value = Some(word.into());
                    open = None;
                }
                Some(index) => add_item(&mut found[index].value, word, source),
                None => add_item(&mut unparsed, word, source),
            }
        }
        if let Some(last) = open {
            found[last].lacks_value |= is_waiting;
        }
        unparsed
    }

    /// A keyword that is declared twice gets its values once, but is present both times.
    #[inline]
    fn mark_present(&self, index: usize, found: &mut [Found]) {
        found[index].is_present = true;
        if !self.repeated.is_empty() {
            for (keyword, found) in self.keywords.iter().zip(found) {
                found.is_present |= keyword.name == self.keywords[index].name;
            }
        }
    }

    #[inline]
    fn position(&self, word: &Value) -> Option<usize> {
        if self.fingerprints & fingerprint(word) == 0 {
            return None;
        }
        self.keywords.iter().position(|keyword| keyword.name == *word)
    }

    /// Sets or unsets the variable of each keyword, and empties `found`.
    fn define(&self, cx: &mut Interpreter, source: Source, found: &mut Vec<Found>) -> Result<()> {
        let mut missing = Vec::new();
        for (keyword, found) in self.keywords.iter().zip(found.iter_mut()) {
            if found.lacks_value {
                missing.push(&keyword.name);
            }
            let value = match keyword.kind {
                Kind::Flag => Some(if found.is_present { "TRUE" } else { "FALSE" }.into()),
                Kind::Multiple => found.value.take(),
                Kind::Single => match found.value.take().filter(|value| !value.is_empty()) {
                    None if found.is_present && source == Source::Function => {
                        value_for_empty(cx, keyword)?
                    }
                    value => value,
                },
            };
            cx.bind(keyword.variable, value);
        }
        found.clear();
        missing.sort();
        cx.bind(self.missing, (!missing.is_empty()).then(|| list::join(missing)));
        Ok(())
    }
}

#[inline]
fn fingerprint(word: &[u8]) -> u64 {
    let first = word.first().copied().unwrap_or_default();
    1 << ((usize::from(first) + 11 * word.len()) % 64)
}

#[inline]
fn add_item(list: &mut Option<Value>, item: &Value, source: Source) {
    let escaped = (source == Source::Function && item.has_semicolon()).then(|| as_one_item(item));
    let item = escaped.as_ref().unwrap_or(item);
    match list {
        Some(list) => list.push_item(item),
        None => *list = Some(item.clone()),
    }
}

fn value_for_empty(cx: &mut Interpreter, keyword: &Keyword) -> Result<Option<Value>> {
    if cx.policy(174) == PolicyState::Warn {
        let (name, variable) = (&keyword.name, cx.name_of(keyword.variable));
        let warning = format!(
            "The {name} keyword was followed by an empty string or no value at all. Policy CMP0174 \
             is not set, so cmake_parse_arguments() will unset the {variable} variable rather than \
             setting it to an empty string."
        );
        cx.diagnose(Category::Author, &warning)?;
    }
    Ok(cx.is_new(174).then_some(Value::EMPTY))
}
