//! `list(TRANSFORM)`.

use std::rc::Rc;

use super::callback::Callback;
use super::change::rejoin;
use super::index;
use crate::commands::text::integer::whole_integer;
use crate::commands::text::string::edit;
use crate::commands::text::unknown;
use crate::regex::{self, Regex, Replacement};
use crate::value::check_size;
use crate::{Arg, Error, Interpreter, Result, Value, bail, list};

const ACTIONS: &[&str] =
    &["APPEND", "PREPEND", "TOLOWER", "TOUPPER", "STRIP", "GENEX_STRIP", "REPLACE", "APPLY"];
const OPTIONS: &[&str] = &["AT", "FOR", "REGEX", "PREDICATE", "OUTPUT_VARIABLE"];

enum Action<'a> {
    Append(&'a Value),
    Prepend(&'a Value),
    Edit(fn(&Value) -> Value),
    Replace(Rc<Regex>, Replacement<'a>),
    Apply(Callback),
}

enum Selector {
    All,
    At(Vec<i32>),
    For { start: i32, stop: i32, step: usize },
    Regex(Rc<Regex>),
    Predicate(Callback),
}

/// The output variable, and its value.
pub fn run<'a>(
    cx: &mut Interpreter,
    name: &'a Arg,
    action: &Value,
    rest: &'a [Arg],
) -> Result<(&'a Arg, Value)> {
    let operand_count = match &action[..] {
        b"TOLOWER" | b"TOUPPER" | b"STRIP" | b"GENEX_STRIP" => 0,
        b"APPEND" | b"PREPEND" | b"APPLY" => 1,
        b"REPLACE" => 2,
        _ => return Err(unknown("an action of list(TRANSFORM)", action, ACTIONS)),
    };
    let Some((operands, options)) = rest.split_at_checked(operand_count) else {
        bail!(
            "{action} needs {}",
            if operand_count == 1 { "an argument" } else { "two arguments" }
        );
    };
    let (selector, output) = read_options(cx, options)?;
    let output = output.unwrap_or(name);
    let Some(list) = cx.get(name).cloned() else { return Ok((output, Value::EMPTY)) };
    let action = Action::new(cx, action, operands)?;
    if let (Selector::All, Action::Append(more) | Action::Prepend(more)) = (&selector, &action) {
        let is_suffix = matches!(action, Action::Append(_));
        let (before, after) = if is_suffix { (&[][..], &more[..]) } else { (&more[..], &[][..]) };
        return Ok((output, surround_each(&list, before, after)?));
    }
    let mut items = list::split_all(&list);
    let mut size = list.len();
    for position in selector.candidates(items.len())? {
        let item = &mut items[position];
        if selector.accepts(cx, item)? {
            let changed = action.apply(cx, item)?;
            size = (size + changed.len()).saturating_sub(item.len());
            check_size(size)?;
            *item = changed;
        }
    }
    Ok((output, rejoin(&list, items)))
}

/// The commonest transformation, done without a value for each item.
fn surround_each(list: &[u8], before: &[u8], after: &[u8]) -> Result<Value> {
    list::with_items(list, |items| {
        let longest = list.len() + items.len() * (before.len() + after.len());
        check_size(longest)?;
        let mut joined = Vec::with_capacity(longest + 1);
        for item in items {
            for part in [before, item, after].into_iter().filter(|part| !part.is_empty()) {
                joined.extend_from_slice(part);
            }
            joined.push(b';');
        }
        joined.pop();
        Ok(joined.into())
    })
}

fn read_options<'a>(
    cx: &mut Interpreter,
    mut options: &'a [Arg],
) -> Result<(Selector, Option<&'a Arg>)> {
    let (mut selector, mut output) = (Selector::All, None);
    while let Some(keyword) = options.split_off_first() {
        let mut value = || {
            options.split_off_first().ok_or_else(|| Error::new(format!("{keyword} needs a value")))
        };
        let chosen = match &keyword[..] {
            b"OUTPUT_VARIABLE" => {
                output = Some(value()?);
                continue;
            }
            b"REGEX" => Selector::Regex(regex::compile(cx, value()?)?),
            b"PREDICATE" => Selector::Predicate(Callback::new(cx, value()?)?),
            b"AT" => match take_integers(&mut options) {
                indices if indices.is_empty() => bail!("AT needs at least one index"),
                indices => Selector::At(indices),
            },
            b"FOR" => match take_integers(&mut options)[..] {
                [start, stop] => Selector::For { start, stop, step: 1 },
                [start, stop, step @ (1..)] => Selector::For { start, stop, step: step as usize },
                _ => bail!("FOR needs a first and a last index, and perhaps a positive step"),
            },
            _ => return Err(unknown("an option of list(TRANSFORM)", keyword, OPTIONS)),
        };
        if !matches!(selector, Selector::All) {
            bail!("list(TRANSFORM) takes one selector, and {keyword} is a second");
        }
        selector = chosen;
    }
    Ok((selector, output))
}

fn take_integers(options: &mut &[Arg]) -> Vec<i32> {
    let integers: Vec<i32> =
        options.iter().map_while(|text| whole_integer(text)?.try_into().ok()).collect();
    *options = &options[integers.len()..];
    integers
}

impl<'a> Action<'a> {
    fn new(cx: &mut Interpreter, name: &[u8], operands: &'a [Arg]) -> Result<Self> {
        Ok(match name {
            b"APPEND" => Self::Append(&operands[0]),
            b"PREPEND" => Self::Prepend(&operands[0]),
            b"TOLOWER" => Self::Edit(|item| edit::to_lower(item)),
            b"TOUPPER" => Self::Edit(|item| edit::to_upper(item)),
            b"STRIP" => Self::Edit(edit::strip),
            b"GENEX_STRIP" => Self::Edit(|item| edit::strip_expressions(item)),
            b"REPLACE" => {
                Self::Replace(regex::compile(cx, &operands[0])?, Replacement::new(&operands[1])?)
            }
            _ => Self::Apply(Callback::new(cx, &operands[0])?),
        })
    }

    fn apply(&self, cx: &mut Interpreter, item: &Value) -> Result<Value> {
        Ok(match self {
            Self::Append(more) => list::join_with([item, more], b""),
            Self::Prepend(more) => list::join_with([more, item], b""),
            Self::Edit(change) => change(item),
            Self::Replace(regex, replacement) => regex::replace(cx, regex, replacement, item)?,
            Self::Apply(function) => function.call(cx, &[item])?,
        })
    }
}

impl Selector {
    /// The positions to look at, in order. An index that is given twice is changed twice.
    fn candidates(&self, length: usize) -> Result<Vec<usize>> {
        match *self {
            Self::At(ref indices) => indices.iter().map(|at| index::resolve(*at, length)).collect(),
            Self::For { start, stop, step } => {
                let range = index::resolve(start, length)?..=index::resolve(stop, length)?;
                if range.is_empty() {
                    bail!("the range FOR {start} {stop} runs backwards");
                }
                Ok(range.step_by(step).collect())
            }
            Self::All | Self::Regex(_) | Self::Predicate(_) => Ok((0..length).collect()),
        }
    }

    fn accepts(&self, cx: &mut Interpreter, item: &Value) -> Result<bool> {
        match self {
            Self::Regex(regex) => Ok(regex.is_match(item)),
            Self::Predicate(predicate) => predicate.is_true(cx, &[item]),
            Self::All | Self::At(_) | Self::For { .. } => Ok(true),
        }
    }
}
