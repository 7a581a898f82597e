//! Properties of the whole run, of folders and of cache entries.
//!
//! A project's hooks take the other owners, and read their arguments with `Setting` and `Query`.

use rustc_hash::FxHashMap;

use crate::properties::Change;
use crate::{Arg, CacheType, DirectoryId, Error, Interpreter, Result, Value, bail, list, value};

const OWNERS: [&str; 9] =
    ["GLOBAL", "DIRECTORY", "CACHE", "TARGET", "SOURCE", "TEST", "INSTALL", "FILE_SET", "RULE"];

/// What `define_property` said, by the kind of owner and the name. It is a state of the interpreter.
#[derive(Default)]
pub struct Definitions(pub FxHashMap<(Value, Value), Definition>);

#[derive(Default)]
pub struct Definition {
    pub is_inherited: bool,
    pub brief_docs: Value,
    pub full_docs: Value,
    pub initial_variable: Option<Value>,
}

pub fn definition<'a>(cx: &'a Interpreter, kind: &[u8], name: &Value) -> Option<&'a Definition> {
    cx.existing_state::<Definitions>()?.0.get(&(kind.into(), name.clone()))
}

/// The arguments of `set_property` after the kind of owner.
pub struct Setting<'a> {
    pub owners: Vec<&'a Arg>,
    pub change: Change,
    pub name: &'a Arg,
    pub value: Option<Value>,
}

impl<'a> Setting<'a> {
    pub fn parse(args: &'a [Arg]) -> Result<Setting<'a>> {
        let (mut owners, mut change, mut name) = (Vec::new(), Change::Set, None);
        let (mut values, mut keyword) = (None::<Value>, &[][..]);
        for arg in args {
            match (&arg[..], keyword) {
                (b"PROPERTY", _) => keyword = arg,
                (b"APPEND", _) => (keyword, change) = (arg, Change::AppendItems),
                (b"APPEND_STRING", _) => (keyword, change) = (arg, Change::AppendText),
                (_, b"") => owners.push(arg),
                (_, b"PROPERTY") => (name, keyword) = (Some(arg), b"values"),
                (_, b"values") => match &mut values {
                    Some(values) => {
                        value::check_size(values.len() + arg.len())?;
                        values.push_item(arg);
                    }
                    None => values = Some(arg.into()),
                },
                _ => bail!("`set_property` does not take `{arg}` here"),
            }
        }
        let Some(name) = name.filter(|name| !name.is_empty()) else {
            bail!("`set_property` needs PROPERTY and a name");
        };
        Ok(Setting { owners, change, name, value: values })
    }
}

pub fn set_property(cx: &mut Interpreter, args: &[Arg]) -> Result<()> {
    let Some((kind, rest)) = args.split_first() else { bail!("`set_property` needs arguments") };
    let Setting { owners, change, name, value } = Setting::parse(rest)?;
    match (&kind[..], &owners[..]) {
        (b"GLOBAL", []) => cx.global_properties.change(name, change, value.as_ref()),
        (b"GLOBAL", _) => bail!("GLOBAL takes no names"),
        (b"DIRECTORY", [] | [_]) => {
            let id = directory(cx, owners.first().copied())?;
            cx.directory_mut(id).properties.change(name, change, value.as_ref());
        }
        (b"DIRECTORY", _) => bail!("DIRECTORY takes at most one folder"),
        (b"CACHE", _) => set_on_cache_entries(cx, &owners, name, change, value)?,
        _ => match cx.hooks.set_property {
            Some(set_property) => set_property(cx, args)?,
            None if OWNERS.iter().any(|it| kind == it) && owners.is_empty() => {}
            None => return Err(no_such_owner(kind)),
        },
    }
    Ok(())
}

fn directory(cx: &Interpreter, path: Option<&Arg>) -> Result<DirectoryId> {
    path.map_or(Ok(cx.current_directory()), |path| cx.find_directory(path))
}

fn no_such_owner(kind: &Arg) -> Error {
    if OWNERS.iter().any(|known| kind == known) {
        return Error::new(format!("a script has no {kind} with properties"));
    }
    Error::new(format!("`{kind}` is nothing that has properties")).suggest(kind, OWNERS)
}

fn set_on_cache_entries(
    cx: &mut Interpreter,
    entries: &[&Arg],
    name: &Arg,
    change: Change,
    value: Option<Value>,
) -> Result<()> {
    let text = value.clone().unwrap_or_default();
    let kind = CacheType::parse(&text);
    match &name[..] {
        b"ADVANCED" if !value::is_on(&text) && !value::is_off(&text) => {
            bail!("ADVANCED is ON or OFF, and not `{text}`")
        }
        b"TYPE" if kind.is_none() => bail!("`{text}` is not a type of cache entry"),
        b"ADVANCED" | b"TYPE" | b"HELPSTRING" | b"STRINGS" | b"VALUE" => {}
        _ => {
            let error = Error::new(format!("a cache entry has no property `{name}` to set"));
            return Err(error.suggest(name, ["ADVANCED", "HELPSTRING", "STRINGS", "TYPE", "VALUE"]));
        }
    }
    let place = cx.place();
    for owner in entries {
        let Some(entry) = cx.cache_entry_mut(owner) else {
            bail!("there is no cache entry `{owner}`")
        };
        match &name[..] {
            b"TYPE" => entry.kind = kind.unwrap_or(entry.kind),
            b"HELPSTRING" => change.apply(&mut entry.doc, &text),
            b"VALUE" => {
                change.apply(&mut entry.value, &text);
                (entry.place, entry.command) = (place, "set_property".into());
            }
            _ => entry.properties.change(name, change, value.as_ref()),
        }
    }
    Ok(())
}

/// The arguments of `get_property`.
pub struct Query<'a> {
    pub result: &'a Arg,
    pub kind: &'a Arg,
    /// What comes between the kind of owner and PROPERTY.
    pub owner: Vec<&'a Arg>,
    pub name: &'a Arg,
    /// `SET`, `DEFINED`, `BRIEF_DOCS`, `FULL_DOCS`, or nothing for the value.
    question: &'a [u8],
}

impl<'a> Query<'a> {
    pub fn parse(args: &'a [Arg]) -> Result<Query<'a>> {
        let [result, kind, rest @ ..] = args else { bail!("`get_property` needs more arguments") };
        let (mut owner, mut name, mut question, mut keyword) = (Vec::new(), None, &[][..], &[][..]);
        for arg in rest {
            match (&arg[..], keyword) {
                (b"PROPERTY", _) => keyword = arg,
                (b"SET" | b"DEFINED" | b"BRIEF_DOCS" | b"FULL_DOCS", _) => {
                    (question, keyword) = (arg, arg)
                }
                (_, b"") => owner.push(arg),
                (_, b"PROPERTY") => (name, keyword) = (Some(arg), b"done"),
                _ => bail!("`get_property` does not take `{arg}` here"),
            }
        }
        match name.filter(|name| !name.is_empty()) {
            Some(name) => Ok(Query { result, kind, owner, name, question }),
            None => bail!("`get_property` needs PROPERTY and a name"),
        }
    }

    /// Stores the property's value, or whether it has one.
    pub fn answer(&self, cx: &mut Interpreter, value: Option<Value>) {
        let result = cx.symbol(self.result);
        cx.bind(result, if self.question == b"SET" { Some(value.is_some().into()) } else { value });
    }
}

pub fn get_property(cx: &mut Interpreter, args: &[Arg]) -> Result<()> {
    let query = Query::parse(args)?;
    let Query { result, kind, name, question, .. } = query;
    if kind != "VARIABLE" && OWNERS.iter().all(|known| kind != known) {
        return Err(no_such_owner(kind));
    }
    if !matches!(question, b"" | b"SET") {
        let kind = if kind == "CACHE" { &b"CACHED_VARIABLE"[..] } else { kind };
        let answer = match (question, definition(cx, kind, name)) {
            (b"DEFINED", found) => found.is_some().into(),
            (b"BRIEF_DOCS", Some(it)) if !it.brief_docs.is_empty() => it.brief_docs.clone(),
            (b"FULL_DOCS", Some(it)) if !it.full_docs.is_empty() => it.full_docs.clone(),
            _ => Value::from("NOTFOUND"),
        };
        cx.set(result, answer);
        return Ok(());
    }
    let owner =
        if matches!(&query.owner[..], [only] if only.is_empty()) { &[] } else { &query.owner[..] };
    let value = match (&kind[..], owner) {
        (b"GLOBAL", []) => global(cx, name),
        (b"VARIABLE", []) => cx.get(name).cloned(),
        (b"DIRECTORY", [] | [_]) => of_directory(cx, directory(cx, owner.first().copied())?, name),
        (b"CACHE", [entry]) => of_cache_entry(cx, entry, name),
        (b"GLOBAL" | b"VARIABLE", _) => bail!("{kind} takes no name"),
        (b"DIRECTORY" | b"CACHE", _) => bail!("{kind} takes one name"),
        _ => return cx.hooks.get_property.ok_or_else(|| no_such_owner(kind))?(cx, args),
    };
    query.answer(cx, value);
    Ok(())
}

fn sorted<'a>(names: impl Iterator<Item = &'a Value>) -> Value {
    let mut names: Vec<_> = names.collect();
    names.sort();
    list::join(names)
}

pub fn global(cx: &Interpreter, name: &Value) -> Option<Value> {
    let stored = cx.global_properties.get(name).cloned();
    Some(match &name[..] {
        b"CACHE_VARIABLES" => sorted(cx.cache_entries().map(|(name, _)| name)),
        b"COMMANDS" => sorted(cx.command_names()),
        b"CMAKE_ROLE" => if cx.is_script() { "SCRIPT" } else { "PROJECT" }.into(),
        b"GENERATOR_IS_MULTI_CONFIG" => false.into(),
        b"IN_TRY_COMPILE" => stored.unwrap_or_else(|| false.into()),
        b"ENABLED_LANGUAGES" => stored.unwrap_or_default(),
        _ => return stored,
    })
}

pub fn of_directory(cx: &Interpreter, id: DirectoryId, name: &Value) -> Option<Value> {
    let directory = cx.directory(id);
    let source_dir = |id: &DirectoryId| &cx.directory(*id).source_dir;
    Some(match &name[..] {
        b"SOURCE_DIR" => directory.source_dir.clone(),
        b"BINARY_DIR" => directory.binary_dir.clone(),
        b"PARENT_DIRECTORY" => {
            directory.parent.as_ref().map(source_dir).cloned().unwrap_or_default()
        }
        b"SUBDIRECTORIES" => list::join(directory.children.iter().map(source_dir)),
        b"COMPILE_DEFINITIONS"
        | b"COMPILE_OPTIONS"
        | b"INCLUDE_DIRECTORIES"
        | b"LINK_DIRECTORIES"
        | b"LINK_OPTIONS" => directory.properties.get(name).cloned().unwrap_or_default(),
        b"LISTFILE_STACK" => {
            let own = directory.list_files.first();
            let start = cx.file_stack().iter().rposition(|file| Some(file) == own);
            list::join(&cx.file_stack()[start.unwrap_or(0)..])
        }
        b"CACHE_VARIABLES" => return global(cx, name),
        b"VARIABLES" => sorted(cx.variable_names().chain(cx.cache_entries().map(|(name, _)| name))),
        _ => match (directory.properties.get(name), directory.parent) {
            (Some(value), _) => value.clone(),
            _ if !definition(cx, b"DIRECTORY", name)?.is_inherited => return None,
            (None, Some(parent)) => return of_directory(cx, parent, name),
            (None, None) => return global(cx, name),
        },
    })
}

pub fn of_cache_entry(cx: &Interpreter, entry: &Arg, name: &Value) -> Option<Value> {
    let entry = cx.cache_entry(entry)?;
    match &name[..] {
        b"TYPE" => Some(entry.kind.name().into()),
        b"VALUE" => Some(entry.value.clone()),
        b"HELPSTRING" => Some(entry.doc.clone()),
        _ => entry.properties.get(name).cloned(),
    }
}

pub fn get_cmake_property(cx: &mut Interpreter, args: &[Arg]) -> Result<()> {
    let [result, name, ..] = args else {
        bail!("`get_cmake_property` needs a variable and a name")
    };
    let value = match &name[..] {
        b"VARIABLES" | b"MACROS" => {
            of_directory(cx, cx.current_directory(), name).or(Some(Value::EMPTY))
        }
        b"COMPONENTS" => global(cx, name).or(Some(Value::EMPTY)),
        _ => global(cx, name),
    };
    cx.set(result, value.unwrap_or_else(|| "NOTFOUND".into()));
    Ok(())
}

pub fn get_directory_property(cx: &mut Interpreter, args: &[Arg]) -> Result<()> {
    let (result, path, rest) = match args {
        [result, keyword, path, rest @ ..] if keyword == "DIRECTORY" => (result, Some(path), rest),
        [result, rest @ ..] => (result, None, rest),
        [] => bail!("`get_directory_property` needs a variable and a name"),
    };
    let id = directory(cx, path)?;
    let value = match rest {
        [keyword, name, ..] if keyword == "DEFINITION" => cx.directory_variable(id, name).cloned(),
        [name, ..] if !name.is_empty() && name != "DEFINITION" && name != "DIRECTORY" => {
            of_directory(cx, id, name)
        }
        _ => bail!("`get_directory_property` needs the name of a property, or DEFINITION and one"),
    };
    cx.set(result, value.unwrap_or_default());
    Ok(())
}

pub fn set_directory_properties(cx: &mut Interpreter, args: &[Arg]) -> Result<()> {
    if args.len().is_multiple_of(2) {
        bail!("`set_directory_properties` takes PROPERTIES, and then names with their values");
    }
    for pair in args[1..].chunks(2) {
        if pair[0] == "VARIABLES" || pair[0] == "MACROS" {
            bail!("{} cannot be set", pair[0]);
        }
        cx.directory_mut(cx.current_directory()).properties.set(&pair[0], &pair[1]);
    }
    Ok(())
}

pub fn define_property(cx: &mut Interpreter, args: &[Arg]) -> Result<()> {
    const KINDS: [&str; 7] =
        ["GLOBAL", "DIRECTORY", "TARGET", "SOURCE", "TEST", "VARIABLE", "CACHED_VARIABLE"];
    let Some((kind, rest)) = args.split_first() else { bail!("`define_property` needs arguments") };
    if KINDS.iter().all(|known| kind != known) {
        return Err(
            Error::new(format!("`{kind}` is nothing that has properties")).suggest(kind, KINDS)
        );
    }
    let (mut name, mut definition, mut keyword) = (Value::EMPTY, Definition::default(), &[][..]);
    for arg in rest {
        match (&arg[..], keyword) {
            (b"PROPERTY" | b"BRIEF_DOCS" | b"FULL_DOCS" | b"INITIALIZE_FROM_VARIABLE", _) => {
                keyword = arg
            }
            (b"INHERITED", _) => (definition.is_inherited, keyword) = (true, b""),
            (_, b"PROPERTY") => (name, keyword) = (arg.into(), b""),
            (_, b"BRIEF_DOCS") => definition.brief_docs.push(arg),
            (_, b"FULL_DOCS") => definition.full_docs.push(arg),
            (_, b"INITIALIZE_FROM_VARIABLE") => {
                (definition.initial_variable, keyword) = (Some(arg.into()), b"")
            }
            _ => bail!("`define_property` does not take `{arg}` here"),
        }
    }
    if name.is_empty() {
        bail!("`define_property` needs PROPERTY and a name");
    }
    if let Some(variable) = &definition.initial_variable {
        let is_reserved = variable.starts_with(b"CMAKE_") || variable.starts_with(b"_CMAKE_");
        if kind != "TARGET" || !variable.ends_with(&name) || !name.contains(&b'_') || is_reserved {
            return Err(Error::new(format!("`{variable}` cannot initialize this property")).help(
                "it must be a property of targets with `_` in its name, and the variable's name \
                 must end with that name and not start with CMAKE_",
            ));
        }
    }
    cx.state::<Definitions>().0.entry((kind.into(), name)).or_insert(definition);
    Ok(())
}
