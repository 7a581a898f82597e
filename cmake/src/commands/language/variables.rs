//! `set`, and the other commands for variables and cache entries.

use crate::{
    Arg, CacheType, Category, Error, Interpreter, PolicyState, Result, Symbol, Value, bail, list,
    value,
};

pub fn set(cx: &mut Interpreter, args: &[Arg]) -> Result<()> {
    let Some((name, values)) = args.split_first() else { bail!("`set` needs a variable") };
    if name.ends_with(b"}") {
        if let Some(name) = name.within("ENV").filter(|name| !name.is_empty()) {
            return set_environment(cx, name, values);
        }
        if let Some(name) = name.within("CACHE").filter(|name| !name.is_empty()) {
            return set_cache_entry(cx, name, values);
        }
    }
    let name = cx.symbol(name);
    if matches!(name, Symbol::WARN_DEPRECATED | Symbol::ERROR_DEPRECATED)
        && cx.policy(218) == PolicyState::Warn
    {
        cx.warn_policy(218, "", "")?;
    }
    match values {
        [values @ .., last] if last == "PARENT_SCOPE" => return cx.raise(name, joined(values)?),
        [values @ .., keyword, kind, doc, force] if keyword == "CACHE" && force == "FORCE" => {
            return set_typed(cx, name, values, (kind, doc), true);
        }
        [.., last] | [.., last, _] if last == "CACHE" => {
            bail!("CACHE needs a type and a description after it")
        }
        [_, _, _, _, ..] if values[values.len() - 1] == "FORCE" => {
            bail!("FORCE needs `CACHE <type> <description>` before it")
        }
        [values @ .., keyword, kind, doc] if keyword == "CACHE" => {
            return set_typed(cx, name, values, (kind, doc), false);
        }
        [only] => cx.set(name, only),
        _ => cx.bind(name, joined(values)?),
    }
    Ok(())
}

/// The values as one list, or `None` for no values.
#[inline]
fn joined(values: &[Arg]) -> Result<Option<Value>> {
    match values {
        [] => Ok(None),
        [only] => Ok(Some(only.into())),
        _ => {
            value::check_size(values.iter().map(|value| value.len() + 1).sum())?;
            Ok(Some(list::join_args(values)))
        }
    }
}

#[inline(never)]
fn set_typed(
    cx: &mut Interpreter,
    name: Symbol,
    values: &[Arg],
    (kind, doc): (&Arg, &Arg),
    force: bool,
) -> Result<()> {
    let kind = match CacheType::parse(kind) {
        Some(kind) => kind,
        None => {
            let text = format!("implicitly converting '{kind}' to 'STRING' type.");
            cx.diagnose(Category::Author, text)?;
            CacheType::String
        }
    };
    cx.define_cache(name, joined(values)?.unwrap_or_default(), kind, doc, force);
    Ok(())
}

#[inline(never)]
fn set_environment(cx: &mut Interpreter, name: &[u8], values: &[Arg]) -> Result<()> {
    match values {
        [value, rest @ ..] if !value.is_empty() => {
            cx.set_env(name, Some(value.into()));
            if let Some(extra) = rest.first() {
                let text = format!(
                    "Only the first value argument is used when setting an environment variable.  \
                     Argument '{extra}' and later are unused."
                );
                cx.diagnose(Category::Author, text)?;
            }
        }
        _ => cx.set_env(name, cx.env(name).map(|_| Value::EMPTY)),
    }
    Ok(())
}

/// `set(CACHE{name} …)`.
#[inline(never)]
fn set_cache_entry(cx: &mut Interpreter, name: &[u8], args: &[Arg]) -> Result<()> {
    let Some(position) = args.iter().position(|arg| arg == "VALUE") else {
        bail!("`set(CACHE{{…}})` needs VALUE");
    };
    let (mut kind, mut doc, mut force) = (None, None::<Value>, false);
    let mut options = args[..position].iter().peekable();
    let is_keyword = |arg: &&Arg| matches!(&arg[..], b"TYPE" | b"HELP" | b"FORCE");
    while let Some(option) = options.next() {
        let has_value = options.peek().is_some_and(|next| !is_keyword(next));
        match &option[..] {
            b"FORCE" => force = true,
            b"TYPE" | b"HELP" if !has_value => bail!("{option} needs a value"),
            b"TYPE" => kind = options.next().map(cache_type).transpose()?,
            b"HELP" => {
                while let Some(text) = options.next_if(|arg| !is_keyword(arg)) {
                    doc.get_or_insert_default().push(text);
                }
            }
            _ => {
                let error = Error::new(format!("`set(CACHE{{…}})` does not take `{option}`"));
                return Err(error.suggest(option, ["TYPE", "HELP", "FORCE", "VALUE"]));
            }
        }
    }
    let existing = cx.cache_entry_mut(name).map(|entry| &*entry);
    let existing = existing.filter(|entry| entry.kind != CacheType::Uninitialized);
    let kind = kind.or(existing.map(|entry| entry.kind));
    let doc = doc.or(existing.map(|entry| entry.doc.clone())).unwrap_or_default();
    let value = joined(&args[position + 1..])?.unwrap_or_default();
    cx.define_cache(name, value, kind.unwrap_or(CacheType::String), doc, force);
    Ok(())
}

fn cache_type(name: &Arg) -> Result<CacheType> {
    let usable = &CacheType::ALL[..5];
    CacheType::parse(name).filter(|kind| usable.contains(kind)).ok_or_else(|| {
        Error::new(format!("`{name}` is not a type of cache entry"))
            .suggest(name, usable.iter().map(|kind| kind.name()))
    })
}

pub fn unset(cx: &mut Interpreter, args: &[Arg]) -> Result<()> {
    let ([name] | [name, _]) = args else {
        bail!("`unset` takes a variable, and at most one option")
    };
    if let Some(name) = name.within("ENV").filter(|name| !name.is_empty()) {
        cx.set_env(name, None);
        return Ok(());
    }
    match (name.within("CACHE").filter(|name| !name.is_empty()), args.get(1)) {
        (Some(name), None) => cx.unset_cache(name),
        (Some(_), Some(option)) => bail!("`unset(CACHE{{…}})` does not take `{option}`"),
        (None, None) => cx.unset(name),
        (None, Some(option)) if option == "CACHE" => cx.unset_cache(name),
        (None, Some(option)) if option == "PARENT_SCOPE" => {
            let name = cx.symbol(name);
            cx.raise(name, None)?;
        }
        (None, Some(option)) => {
            let error = Error::new(format!("`unset` does not take `{option}`"));
            return Err(error.suggest(option, ["CACHE", "PARENT_SCOPE"]));
        }
    }
    Ok(())
}

pub fn option(cx: &mut Interpreter, args: &[Arg]) -> Result<()> {
    let ([name, doc] | [name, doc, _]) = args else {
        bail!("`option` takes a name, a description in quotes, and at most one value");
    };
    let was_variable = cx.get_normal(name).is_some();
    if was_variable && cx.is_new(77) {
        return Ok(());
    }
    let existing = cx.cache_entry_mut(name).map(|entry| entry.kind);
    if existing.is_some_and(|kind| kind != CacheType::Uninitialized) {
        if let Some(entry) = cx.cache_entry_mut(name) {
            entry.doc = doc.into();
            entry.is_used.set(true);
        }
        return Ok(());
    }
    let is_on = args.get(2).is_some_and(|value| value::is_on(value));
    cx.define_cache(name, if is_on { "ON" } else { "OFF" }, CacheType::Bool, doc, false);
    if was_variable {
        cx.unset(name);
        if cx.policy(77) == PolicyState::Warn {
            let detail = format!(
                "\nFor compatibility with older versions of CMake, option is clearing the normal \
                 variable '{name}'."
            );
            cx.warn_policy(77, "", &detail)?;
        }
    }
    Ok(())
}

pub fn mark_as_advanced(cx: &mut Interpreter, args: &[Arg]) -> Result<()> {
    let (forced, names) = match args {
        [] => bail!("`mark_as_advanced` needs a variable"),
        [mode, names @ ..] if mode == "CLEAR" || mode == "FORCE" => (Some(mode == "FORCE"), names),
        names => (None, names),
    };
    for name in names {
        if cx.cache_entry(name).is_none() {
            if cx.is_new(102) {
                continue;
            }
            if cx.policy(102) == PolicyState::Warn && cx.is_on("CMAKE_POLICY_WARNING_CMP0102") {
                let text = format!(
                    "Policy CMP0102 is not set: The variable named \"{name}\" is not in the cache. \
                     This results in an empty cache entry which is no longer created when policy \
                     CMP0102 is set to NEW. Run \"cmake --help-policy CMP0102\" for policy details. \
                     Use the cmake_policy command to set the policy and suppress this warning."
                );
                cx.diagnose(Category::Policy, text)?;
            }
            cx.set_cache(name, "", CacheType::Uninitialized, "");
        }
        if let Some(entry) = cx.cache_entry_mut(name)
            && (forced.is_some() || entry.properties.get("ADVANCED").is_none())
        {
            entry.properties.set("ADVANCED", forced.unwrap_or(true));
        }
    }
    Ok(())
}

pub fn variable_watch(cx: &mut Interpreter, args: &[Arg]) -> Result<()> {
    let Some(name) = args.first() else { bail!("`variable_watch` needs a variable") };
    if name == "CMAKE_CURRENT_LIST_FILE" {
        bail!("{name} cannot be watched");
    }
    cx.watch(name, args.get(1).map(Value::from).unwrap_or_default());
    Ok(())
}

/// The old form of `list(REMOVE_ITEM)`.
pub fn remove(cx: &mut Interpreter, args: &[Arg]) -> Result<()> {
    let advice = "The 'remove' command has been superseded. Use 'list(REMOVE_ITEM)' instead.";
    cx.diagnose(Category::Deprecated, advice)?;
    let Some((name, unwanted)) = args.split_first() else { return Ok(()) };
    let Some(old) = cx.get(name) else { return Ok(()) };
    let unwanted: Vec<_> = unwanted.iter().flat_map(|arg| list::values(arg)).collect();
    let kept = list::join(list::values(old).filter(|item| !unwanted.contains(item)));
    cx.set(name, kept);
    Ok(())
}
