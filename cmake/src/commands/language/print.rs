//! `cmake_language(PRINT_…)`.

use std::fmt::Write;

use super::properties;
use crate::{Arg, Error, Interpreter, Result, Symbol, Value, bail, regex};

pub fn variables(cx: &mut Interpreter, args: &[Arg]) -> Result<()> {
    let text = match args {
        [keyword] if keyword == "NAMED" => bail!("NAMED needs a variable"),
        [keyword, names @ ..] if keyword == "NAMED" => {
            let others = ["ALL", "NAME_REGEX", "VALUE_REGEX", "IGNORE_CASE"];
            if let Some(other) = names.iter().find(|name| others.iter().any(|it| *name == it)) {
                bail!("{other} cannot be used with NAMED");
            }
            let lines = names.iter().map(|name| format!("   {name} = {}\n", shown(cx.peek(name))));
            format!(" Named variables:\n{}", lines.collect::<String>())
        }
        [keyword, filters @ ..] if keyword == "ALL" => all_variables(cx, filters)?,
        filters => all_variables(cx, filters)?,
    };
    if !text.is_empty() {
        cx.status(format!("Printing variables...\n{text}"));
    }
    Ok(())
}

fn shown(value: Option<&Value>) -> String {
    value.map_or_else(|| "<NOTFOUND>".into(), |value| format!("\"{value}\""))
}

fn all_variables(cx: &mut Interpreter, mut filters: &[Arg]) -> Result<String> {
    let (mut patterns, mut ignores_case) = ([None, None], false);
    while let Some((keyword, rest)) = filters.split_first() {
        match (&keyword[..], rest) {
            (b"IGNORE_CASE", _) => (ignores_case, filters) = (true, rest),
            (b"NAME_REGEX", [pattern, rest @ ..]) => (patterns[0], filters) = (Some(pattern), rest),
            (b"VALUE_REGEX", [pattern, rest @ ..]) => {
                (patterns[1], filters) = (Some(pattern), rest)
            }
            _ => {
                return Err(Error::new(format!("PRINT_VARIABLES does not take `{keyword}` here"))
                    .help("it takes NAMED <variable>…, or ALL with NAME_REGEX, VALUE_REGEX and IGNORE_CASE"));
            }
        }
    }
    let (mut filter, mut text) = (String::new(), String::new());
    let described = patterns.iter().zip(["name", "value"]);
    let described: Vec<_> =
        described.filter_map(|(it, part)| Some(format!("{part} '{}'", (*it)?))).collect();
    if !described.is_empty() {
        let case = if ignores_case { "insensitive" } else { "sensitive" };
        filter = format!(" matching {} (case {case})", described.join(" and "));
    }

    let normal = cx
        .variable_names()
        .map(|name| (name.clone(), None, cx.peek(name).cloned().unwrap_or_default()));
    let cached =
        cx.cache_entries().map(|(name, it)| (name.clone(), Some(it.kind.name()), it.value.clone()));
    let mut rows: Vec<_> = normal.chain(cached).collect();
    rows.sort();
    let fold =
        |text: &Value| if ignores_case { text.to_ascii_lowercase().into() } else { text.clone() };
    for (name, kind, value) in rows {
        let mut is_wanted = true;
        for (pattern, subject) in patterns.iter().zip([&name, &value]) {
            if let Some(pattern) = pattern {
                // The scope keeps the match variables as they were.
                is_wanted &=
                    cx.in_scope(|cx| regex::matches(cx, &fold(pattern), &fold(subject)))?;
            }
        }
        let _ = match kind {
            _ if !is_wanted => continue,
            Some(kind) => writeln!(text, "   CACHE{{{name}}}:{kind} = \"{value}\""),
            None => writeln!(text, "   {name} = \"{value}\""),
        };
    }
    if text.is_empty() {
        cx.warn(format!("No variables in scope{filter} in cmake_language(PRINT_VARIABLES ...)."));
        return Ok(text);
    }
    Ok(format!(" Variables in scope at '{}'{filter}:\n{text}", cx.value(Symbol::LIST_FILE)))
}

/// `args` starts with `PRINT_PROPERTIES`.
pub fn properties(cx: &mut Interpreter, args: &[Arg]) -> Result<()> {
    let (label, rest) = match args {
        [_, kind, rest @ ..] if kind == "DIRECTORIES" => ("DIRECTORY", rest),
        [_, kind, rest @ ..] if kind == "CACHE_ENTRIES" => ("CACHE", rest),
        _ => return of_project(cx, args),
    };
    let named =
        rest.iter().position(|arg| arg == "NAMED").filter(|at| (1..rest.len() - 1).contains(at));
    let Some(named) = named else { bail!("PRINT_PROPERTIES needs names, NAMED and properties") };
    let mut text = "Printing properties...\n".to_owned();
    for owner in &rest[..named] {
        let _ = writeln!(text, " Properties for {label} {owner}:");
        for name in &rest[named + 1..] {
            let value = match label {
                "CACHE" => properties::of_cache_entry(cx, owner, name),
                _ => properties::of_directory(cx, cx.find_directory(owner)?, name),
            };
            let _ = writeln!(text, "   {owner}.{name} = {}", shown(value.as_ref()));
        }
    }
    cx.status(text);
    Ok(())
}

pub fn of_project(cx: &mut Interpreter, args: &[Arg]) -> Result<()> {
    match cx.hooks.print {
        Some(print) => print(cx, args),
        None => bail!("a script has no targets, sources or tests to print"),
    }
}
