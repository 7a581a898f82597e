//! Expressions that compare and change text.

use std::cmp::Ordering;

use super::evaluate::{Evaluation, option, with_commas};
use crate::commands::text::string::{self, edit, generate, random, search};
use crate::commands::text::{list as list_command, whole_integer};
use crate::hash::{self, Algorithm};
use crate::numbers::compare_versions;
use crate::regex::{self, Anchoring, Regex, Replacement};
use crate::{Arg, Error, PolicyState, Result, Value, bail, list, pure_path};

/// Those that need nothing but their arguments.
pub fn function(name: &Value, arguments: &[Value]) -> Result<Option<Value>> {
    if let [left, right] = arguments {
        let order = match (name.strip_prefix(b"VERSION_"), name.strip_prefix(b"STR")) {
            (Some(relation), _) => holds(relation, compare_versions(left, right)),
            (_, Some(relation)) => holds(relation, left.cmp(right)),
            _ => None,
        };
        if let Some(holds) = order {
            return Ok(Some(holds.into()));
        }
    }
    Ok(Some(match (&name[..], arguments) {
        (b"ANGLE-R", _) => ">".into(),
        (b"COMMA", _) => ",".into(),
        (b"SEMICOLON", _) => ";".into(),
        (b"QUOTE", _) => "\"".into(),
        (b"EQUAL", [left, right]) => (number(left)? == number(right)?).into(),
        (b"PATH_EQUAL", [left, right]) => pure_path::are_equal(left, right).into(),
        (b"IN_LIST", [item, items]) => {
            (list::contains(items, item) || item.is_empty() && items.is_empty()).into()
        }
        (b"LOWER_CASE", [_, ..]) => edit::to_lower(&with_commas(arguments)),
        (b"UPPER_CASE", [_, ..]) => edit::to_upper(&with_commas(arguments)),
        (b"MAKE_C_IDENTIFIER", [_, ..]) => edit::to_identifier(&with_commas(arguments)),
        (b"JOIN", [items, glue @ ..]) if !glue.is_empty() => {
            list::join_with(list::items(items), &with_commas(glue))
        }
        (b"REMOVE_DUPLICATES", [items]) => list_command::change::remove_duplicates(items),
        (b"FILTER", [items, verdict, pattern]) => {
            let (regex, wanted) = (compile(pattern)?, includes(verdict)?);
            list::join(list::all_items(items).filter(|item| regex.is_match(item) == wanted))
        }
        _ => return Ok(None),
    }))
}

/// `$<STRING:mode,…>`.
pub fn command(within: &Evaluation, mode: &Value, arguments: &[Value]) -> Result<Value> {
    Ok(match (&mode[..], arguments) {
        (b"LENGTH", [text]) => text.len().into(),
        (b"SUBSTRING", [text, begin, length]) => {
            let (begin, length) = (integer(begin)?, integer(length)?);
            if begin < 0 || begin as usize > text.len() || length < -1 {
                bail!("the text has no part of {length} bytes at {begin}");
            }
            let length = usize::try_from(length).unwrap_or(usize::MAX);
            text.slice(begin as usize..text.len().min((begin as usize).saturating_add(length)))
        }
        (b"FIND", [text, wanted]) => search::find(text, wanted),
        (b"FIND", [text, from, wanted]) if from == "FROM:BEGIN" => search::find(text, wanted),
        (b"FIND", [text, from, wanted]) if from == "FROM:END" => search::find_last(text, wanted),
        (b"MATCH", [text, pattern]) => matches(text, pattern, 1)?,
        (b"MATCH", [text, seek, pattern]) if seek == "SEEK:ONCE" => matches(text, pattern, 1)?,
        (b"MATCH", [text, seek, pattern]) if seek == "SEEK:ALL" => {
            matches(text, pattern, usize::MAX)?
        }
        (b"JOIN", [glue, inputs @ ..]) => list::join_with(inputs, glue),
        (b"ASCII", [_, ..]) => string::from_codes(&as_args(arguments))?,
        (b"TIMESTAMP", _) if arguments.len() <= 2 => {
            let format = arguments.iter().find(|it| *it != "UTC").cloned().unwrap_or_default();
            let is_utc = arguments.iter().any(|it| it == "UTC");
            generate::time_now(within.targets.cx(), &format, is_utc)?
        }
        (b"RANDOM", _) => {
            let options = as_keywords(arguments, &["LENGTH", "ALPHABET", "RANDOM_SEED"])?;
            random::with_generator(&mut random::Generator::default(), &options)?
        }
        (b"UUID", _) => {
            let is_upper = arguments.iter().any(|it| it == "CASE:UPPER");
            let others = arguments.iter().filter(|it| *it != "CASE:UPPER" && *it != "CASE:LOWER");
            let others: Vec<Value> = others.cloned().collect();
            let uuid = generate::uuid(&as_keywords(&others, &["NAMESPACE", "NAME", "TYPE"])?)?;
            if is_upper { edit::to_upper(&uuid) } else { uuid }
        }
        (b"REPLACE", [text, old, new]) => search::replace(text, old, new)?,
        (b"REPLACE", [how, text, old, new]) if how == "STRING" => search::replace(text, old, new)?,
        (b"REPLACE", [how, text, pattern, new]) if how == "REGEX" => {
            replace(within, &compile(pattern)?, new, text)?
        }
        (b"APPEND", [_, _, ..]) => list::join_with(arguments, b""),
        (b"PREPEND", [text, inputs @ ..]) => list::join_with(inputs.iter().chain([text]), b""),
        (b"TOLOWER", [text]) => edit::to_lower(text),
        (b"TOUPPER", [text]) => edit::to_upper(text),
        (b"STRIP", [what, text]) if what == "SPACES" => edit::strip(text),
        (b"QUOTE", [what, text]) if what == "REGEX" => regex::quote(text).into(),
        (b"HEX", [text]) => hash::hex(text).into(),
        (b"HASH", [text, choice]) => {
            match option(choice, "ALGORITHM").and_then(|name| Algorithm::from_name(&name)) {
                Some(algorithm) => algorithm.hex(text).into(),
                None => bail!("`{choice}` is not ALGORITHM: and the name of a hash"),
            }
        }
        (b"MAKE_C_IDENTIFIER", [text]) => edit::to_identifier(text),
        _ => bail!("$<STRING> has no operation `{mode:.80}` that takes these arguments"),
    })
}

pub fn compile(pattern: &Value) -> Result<Regex> {
    Regex::new(pattern).map_err(|cause| {
        Error::new(format!("`{pattern:.200}` is not a regular expression: {cause}"))
    })
}

pub fn replace(within: &Evaluation, regex: &Regex, new: &Value, text: &Value) -> Result<Value> {
    let policy = within.targets.cx().directory(within.scope.directory).policies.get(186);
    let anchoring =
        if policy == PolicyState::New { Anchoring::TextStart } else { Anchoring::EachSearch };
    Ok(regex.replace_all(text, &Replacement::new(new)?, anchoring, drop)?)
}

pub fn includes(verdict: &Value) -> Result<bool> {
    match &verdict[..] {
        b"INCLUDE" => Ok(true),
        b"EXCLUDE" => Ok(false),
        _ => bail!("`{verdict:.80}` is neither INCLUDE nor EXCLUDE"),
    }
}

pub fn integer(text: &Value) -> Result<i32> {
    let number = whole_integer(text).and_then(|number| number.try_into().ok());
    number.ok_or_else(|| Error::new(format!("`{text:.80}` is not an integer")))
}

pub fn as_args(values: &[Value]) -> Vec<Arg> {
    values.iter().cloned().map(Arg::from).collect()
}

/// `NAME:value` as the two arguments that a command takes.
fn as_keywords(arguments: &[Value], known: &[&str]) -> Result<Vec<Arg>> {
    let mut words = Vec::new();
    for argument in arguments {
        let Some(pair) = known.iter().find_map(|key| Some([(*key).into(), option(argument, key)?]))
        else {
            bail!("`{argument:.80}` starts with none of {}:", known.join(":, "));
        };
        words.extend(pair.map(Arg::from));
    }
    Ok(words)
}

fn matches(text: &Value, pattern: &Value, most: usize) -> Result<Value> {
    let regex = compile(pattern)?;
    let found = regex.all_captures(text, Anchoring::TextStart).take(most);
    Ok(list::join(found.map(|captures| text.slice(captures.whole()))))
}

fn holds(relation: &[u8], order: Ordering) -> Option<bool> {
    Some(match relation {
        b"EQUAL" => order.is_eq(),
        b"LESS" => order.is_lt(),
        b"GREATER" => order.is_gt(),
        b"LESS_EQUAL" => order.is_le(),
        b"GREATER_EQUAL" => order.is_ge(),
        _ => return None,
    })
}

/// An integer as C writes them.
pub fn number(text: &Value) -> Result<i64> {
    let lower = text.text().trim_start().to_lowercase();
    let (sign, digits) = match lower.strip_prefix('-') {
        Some(digits) => (-1, digits),
        None => (1, lower.strip_prefix('+').unwrap_or(&lower)),
    };
    let (radix, digits) = match digits.as_bytes() {
        [b'0', b'x', ..] => (16, &digits[2..]),
        [b'0', b'b', ..] => (2, &digits[2..]),
        [b'0', ..] => (8, digits),
        _ => (10, digits),
    };
    match i64::from_str_radix(digits, radix) {
        Ok(number @ 0..) => Ok(sign * number),
        _ => bail!("`{text:.80}` is not an integer"),
    }
}
