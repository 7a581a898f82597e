//! `list(SORT)`.

use super::callback::Callback;
use super::change::rejoin;
use super::order;
use crate::commands::text::string::edit;
use crate::commands::text::unknown;
use crate::{Arg, Error, Interpreter, Result, Value, bail, list, pure_path};

#[derive(Default)]
struct Options<'a> {
    method: Option<Method<'a>>,
    ignores_case: Option<bool>,
    is_descending: Option<bool>,
}

#[derive(Clone, Copy, PartialEq)]
enum Method<'a> {
    String,
    FileName,
    Natural,
    Function(&'a Value),
}

pub fn run(cx: &mut Interpreter, name: &Arg, options: &[Arg]) -> Result<()> {
    let Options { method, ignores_case, is_descending } = read_options(options)?;
    let method = method.unwrap_or(Method::String);
    let (ignores_case, is_descending) = (ignores_case == Some(true), is_descending == Some(true));
    let Some(list) = cx.get(name).cloned() else { return Ok(()) };

    // Where only equal items tie, any algorithm gives CMake's order.
    if !ignores_case && matches!(method, Method::String | Method::Natural) {
        let sorted = list::with_items(&list, |items| {
            match method {
                Method::Natural => items.sort_unstable_by(|a, b| order::natural_order(a, b)),
                _ => items.sort_unstable(),
            }
            if is_descending {
                items.reverse();
            }
            rejoin(&list, items)
        });
        cx.set(name, sorted);
        return Ok(());
    }

    let key_of = |item: &Value| {
        let key = if method == Method::FileName { pure_path::file_name(item) } else { item };
        if ignores_case { edit::to_lower(key) } else { key.into() }
    };
    let mut items: Vec<_> = list::all_values(&list).map(|item| (key_of(&item), item)).collect();
    let comparator = match method {
        Method::Function(function) => Some(Callback::new(cx, function)?),
        _ => None,
    };
    order::sort(&mut items, &mut |(left, _), (right, _)| {
        let (left, right) = if is_descending { (right, left) } else { (left, right) };
        match &comparator {
            Some(comparator) => precedes(cx, comparator, left, right),
            None if method == Method::Natural => Ok(order::natural_order(left, right).is_lt()),
            None => Ok(left < right),
        }
    })?;
    cx.set(name, rejoin(&list, items.iter().map(|(_, item)| item)));
    Ok(())
}

fn precedes(
    cx: &mut Interpreter,
    comparator: &Callback,
    left: &Value,
    right: &Value,
) -> Result<bool> {
    let is_before = comparator.is_true(cx, &[left, right])?;
    if is_before && comparator.is_true(cx, &[right, left])? {
        return Err(Error::new(format!(
            "the comparator puts `{left:.80}` both before and after `{right:.80}`"
        ))
        .help("it must answer false for items that tie"));
    }
    Ok(is_before)
}

fn read_options(words: &[Arg]) -> Result<Options<'_>> {
    let mut options = Options::default();
    for pair in words.chunks(2) {
        let keyword = &pair[0];
        let value = || pair.get(1).ok_or_else(|| Error::new(format!("{keyword} needs a value")));
        let choose = |known: &[&str]| {
            let value = value()?;
            let choice = known.iter().position(|word| value == word);
            choice.ok_or_else(|| unknown(&format!("a choice for {keyword}"), value, known))
        };
        let is_repeated = match &keyword[..] {
            b"COMPARE" => {
                let methods = [Method::String, Method::FileName, Method::Natural];
                let method = methods[choose(&["STRING", "FILE_BASENAME", "NATURAL"])?];
                options.method.replace(method).is_some()
            }
            b"COMPARATOR" => options.method.replace(Method::Function(value()?)).is_some(),
            b"CASE" => {
                options.ignores_case.replace(choose(&["SENSITIVE", "INSENSITIVE"])? == 1).is_some()
            }
            b"ORDER" => {
                options.is_descending.replace(choose(&["ASCENDING", "DESCENDING"])? == 1).is_some()
            }
            _ => {
                let known = ["COMPARE", "COMPARATOR", "CASE", "ORDER"];
                return Err(unknown("an option of list(SORT)", keyword, &known));
            }
        };
        if is_repeated {
            bail!("{keyword} sets what an earlier option of list(SORT) has set");
        }
    }
    Ok(options)
}
