//! `$<LIST:…>`.

use super::evaluate::{Evaluation, truth};
use super::strings::{self, compile, includes, integer};
use super::syntax::Node;
use crate::commands::text::list::{change, index, order, read};
use crate::commands::text::string::edit;
use crate::{Result, Value, bail, list, pure_path};

/// The arguments that are evaluated once for each item, by the keyword before them.
#[derive(Default)]
struct Bodies<'a> {
    action: &'a [Node],
    test: &'a [Node],
}

pub fn evaluate(within: &mut Evaluation, written: &[Vec<Node>]) -> Result<Value> {
    let (mut arguments, mut bodies) = (Vec::<Value>::new(), Bodies::default());
    for argument in written {
        let body = match &arguments[..] {
            [mode, _, last] if mode == "TRANSFORM" && last == "APPLY" => Some(&mut bodies.action),
            [mode, _, .., last] if mode == "SORT" && last == "COMPARATOR" => Some(&mut bodies.test),
            [mode, _, _, .., last]
                if (mode == "TRANSFORM" || mode == "FILTER") && last == "PREDICATE" =>
            {
                Some(&mut bodies.test)
            }
            _ => None,
        };
        match body {
            Some(body) => {
                *body = argument;
                arguments.push(Value::EMPTY);
            }
            None => arguments.extend(within.spread(argument)?),
        }
    }
    let [mode, text, rest @ ..] = &arguments[..] else {
        bail!("$<LIST> takes an operation and a list")
    };
    let mut items = list::split_all(text);
    match (&mode[..], rest) {
        (b"LENGTH", []) => return Ok(items.len().into()),
        (b"FIND", [wanted]) => return Ok(read::find(text, wanted)),
        (b"JOIN", [glue]) => return read::join(text, glue),
        (b"REMOVE_DUPLICATES", []) => return Ok(change::remove_duplicates(text)),
        (b"REMOVE_ITEM", [_, ..]) => {
            let unwanted: Vec<Value> = rest.iter().flat_map(list::all_values).collect();
            items.retain(|item| !unwanted.contains(item));
        }
        (b"GET", [_, ..]) => {
            items = positions(rest, items.len())?.into_iter().map(|at| items[at].clone()).collect();
        }
        (b"SUBLIST", [begin, count]) if !items.is_empty() => {
            let (begin, count) = (integer(begin)?, integer(count)?);
            if begin < 0 || count < -1 {
                bail!("the list has no part of {count} items at {begin}");
            }
            items.drain(..index::resolve(begin, items.len())?);
            items.truncate(usize::try_from(count).unwrap_or(usize::MAX));
        }
        (b"SUBLIST", [_, _]) => {}
        (b"APPEND", [_, ..]) => items.extend_from_slice(rest),
        (b"PREPEND", [_, ..]) => drop(items.splice(..0, rest.iter().cloned())),
        (b"INSERT", [at, more @ ..]) if !more.is_empty() => {
            let at = match integer(at)? {
                at if usize::try_from(at) == Ok(items.len()) => items.len(),
                at => index::resolve(at, items.len())?,
            };
            items.splice(at..at, more.iter().cloned());
        }
        (b"POP_BACK", []) => drop(items.pop()),
        (b"POP_FRONT", []) => drop(items.drain(..items.len().min(1))),
        (b"REMOVE_AT", [_, ..]) => {
            let unwanted = positions(rest, items.len())?;
            let kept = items.into_iter().enumerate().filter(|(at, _)| !unwanted.contains(at));
            items = kept.map(|(_, item)| item).collect();
        }
        (b"REVERSE", []) => items.reverse(),
        (b"FILTER", [verdict, selector @ ..]) if !selector.is_empty() => {
            let selector = match selector {
                [pattern] => vec!["REGEX".into(), pattern.clone()],
                _ => selector.to_vec(),
            };
            let (chosen, wanted) =
                (select(within, &items, &selector, &bodies)?, includes(verdict)?);
            let all = items.into_iter().enumerate();
            let kept = all.filter(|(at, _)| chosen.binary_search(at).is_ok() == wanted);
            items = kept.map(|(_, item)| item).collect();
        }
        (b"TRANSFORM", [action, rest @ ..]) => {
            transform(within, &mut items, action, rest, &bodies)?
        }
        (b"SORT", options) => items = sort(within, items, options, bodies.test)?,
        _ => bail!("$<LIST> has no operation `{mode:.80}` that takes these arguments"),
    }
    Ok(list::join(items))
}

fn positions(indices: &[Value], length: usize) -> Result<Vec<usize>> {
    let indices = indices.iter().flat_map(list::values);
    indices.map(|text| index::resolve(integer(&text)?, length)).collect()
}

/// The positions of the items that a selector chooses.
fn select(
    within: &mut Evaluation,
    items: &[Value],
    selector: &[Value],
    bodies: &Bodies,
) -> Result<Vec<usize>> {
    let all = 0..items.len();
    let Some((keyword, rest)) = selector.split_first() else { return Ok(all.collect()) };
    Ok(match (&keyword[..], rest) {
        (b"AT", [_, ..]) => positions(rest, items.len())?,
        (b"FOR", [start, stop, step @ ..]) if step.len() <= 1 => {
            let start = index::resolve(integer(start)?, items.len())?;
            let stop = index::resolve(integer(stop)?, items.len())?;
            let step = step.first().map_or(Ok(1), integer)?;
            if step < 1 || stop < start {
                bail!("FOR needs a range that runs forwards, and a positive step");
            }
            (start..=stop).step_by(step as usize).collect()
        }
        (b"REGEX", [pattern]) => {
            let regex = compile(pattern)?;
            all.filter(|at| regex.is_match(&items[*at])).collect()
        }
        (b"PREDICATE", [_]) => {
            let mut chosen = Vec::new();
            for at in all {
                if truth(&within.apply(bodies.test, &[&items[at]])?)? {
                    chosen.push(at);
                }
            }
            chosen
        }
        _ => bail!("there is no selector `{keyword:.80}` that takes these arguments"),
    })
}

fn transform(
    within: &mut Evaluation,
    items: &mut [Value],
    action: &Value,
    rest: &[Value],
    bodies: &Bodies,
) -> Result<()> {
    let count = match &action[..] {
        b"TOLOWER" | b"TOUPPER" | b"STRIP" => 0,
        b"APPEND" | b"PREPEND" | b"APPLY" => 1,
        b"REPLACE" => 2,
        _ => bail!("`{action:.80}` is not an action of $<LIST:TRANSFORM>"),
    };
    let Some((operands, selector)) = rest.split_at_checked(count) else {
        bail!("{action} needs more arguments")
    };
    if items.is_empty() {
        return Ok(());
    }
    let regex = if action == "REPLACE" { Some(compile(&operands[0])?) } else { None };
    for at in select(within, items, selector, bodies)? {
        let item = &items[at];
        items[at] = match (&action[..], &regex) {
            (_, Some(regex)) => strings::replace(within, regex, &operands[1], item)?,
            (b"TOLOWER", _) => edit::to_lower(item),
            (b"TOUPPER", _) => edit::to_upper(item),
            (b"STRIP", _) => edit::strip(item),
            (b"APPEND", _) => list::join_with([item, &operands[0]], b""),
            (b"PREPEND", _) => list::join_with([&operands[0], item], b""),
            _ => within.apply(bodies.action, &[item])?,
        };
    }
    Ok(())
}

fn sort(
    within: &mut Evaluation,
    items: Vec<Value>,
    options: &[Value],
    comparator: &[Node],
) -> Result<Vec<Value>> {
    let has = |option: &str| options.iter().any(|given| given == option);
    let known = "COMPARE:STRING COMPARE:FILE_BASENAME COMPARE:NATURAL COMPARATOR CASE:SENSITIVE \
                 CASE:INSENSITIVE ORDER:ASCENDING ORDER:DESCENDING";
    let is_known = |option: &&Value| option.is_empty() || known.split(' ').any(|it| *option == it);
    if let Some(wrong) = options.iter().find(|option| !is_known(option)) {
        bail!("`{wrong:.80}` is not an option of $<LIST:SORT>");
    }
    let key_of = |item: &Value| {
        let key = if has("COMPARE:FILE_BASENAME") { pure_path::file_name(item) } else { item };
        if has("CASE:INSENSITIVE") { edit::to_lower(key) } else { key.into() }
    };
    let mut keyed: Vec<_> = items.into_iter().map(|item| (key_of(&item), item)).collect();
    let [descends, is_natural, has_body] =
        ["ORDER:DESCENDING", "COMPARE:NATURAL", "COMPARATOR"].map(has);
    order::sort(&mut keyed, &mut |(left, _), (right, _)| {
        let (left, right) = if descends { (right, left) } else { (left, right) };
        if has_body {
            return truth(&within.apply(comparator, &[left, right])?);
        }
        Ok(if is_natural { order::natural_order(left, right).is_lt() } else { left < right })
    })?;
    Ok(keyed.into_iter().map(|(_, item)| item).collect())
}
