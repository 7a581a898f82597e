//! `add_custom_command` and `add_custom_target`.

use bstr::ByteSlice;

use super::{sources, targets};
use crate::error::{Error, Result};
use crate::interpreter::Interpreter;
use crate::project::model::{CustomCommand, Origin, TargetKind};
use crate::symbol::Arg;
use crate::value::Value;
use crate::{bail, list, paths};

/// The keywords that take values.
const OF_COMMAND: &[&str] = &[
    "OUTPUT",
    "TARGET",
    "COMMAND",
    "DEPENDS",
    "BYPRODUCTS",
    "MAIN_DEPENDENCY",
    "IMPLICIT_DEPENDS",
    "WORKING_DIRECTORY",
    "COMMENT",
    "DEPFILE",
    "JOB_POOL",
    "JOB_SERVER_AWARE",
];
const OF_TARGET: &[&str] = &[
    "COMMAND",
    "DEPENDS",
    "BYPRODUCTS",
    "WORKING_DIRECTORY",
    "COMMENT",
    "JOB_POOL",
    "JOB_SERVER_AWARE",
    "SOURCES",
];

#[derive(Default)]
struct Given {
    command: CustomCommand,
    target: Option<Value>,
    sources: Vec<Value>,
    /// `PRE_BUILD`, `PRE_LINK` or `POST_BUILD`.
    event: Option<Value>,
    appends: bool,
}

pub fn add_custom_command(cx: &mut Interpreter, args: &[Arg]) -> Result<()> {
    let Given { command, target, event, appends, .. } = read(cx, args, OF_COMMAND, "")?;
    match (target, command.outputs.first()) {
        (Some(_), Some(_)) => bail!("a custom command has either an OUTPUT or a TARGET"),
        (None, None) => bail!("a custom command needs an OUTPUT or a TARGET"),
        (Some(name), None) => add_event(cx, &name, event, command),
        (None, Some(_)) if appends => append(cx, command),
        (None, Some(first)) => {
            let keys: Vec<Value> = command.outputs.iter().map(|it| key_of(cx, it)).collect();
            if cx.folder_mut().command_of.contains_key(&keys[0]) {
                let error =
                    Error::new(format!("{first} is already the output of a custom command"));
                return Err(error.help("add APPEND, or choose another output"));
            }
            mark_generated(cx, &command);
            let folder = cx.folder_mut();
            for key in keys {
                folder.command_of.entry(key).or_insert(folder.commands.len());
            }
            folder.commands.push(command);
            Ok(())
        }
    }
}

pub fn add_custom_target(cx: &mut Interpreter, args: &[Arg]) -> Result<()> {
    let Some((name, rest)) = args.split_first() else { bail!("`add_custom_target` needs a name") };
    let is_in_all = rest.first().is_some_and(|word| word == "ALL");
    let Given { command, sources, .. } =
        read(cx, &rest[usize::from(is_in_all)..], OF_TARGET, "COMMAND")?;
    if command.lines.is_empty() && (!command.byproducts.is_empty() || command.uses_terminal) {
        bail!("BYPRODUCTS and USES_TERMINAL need a COMMAND");
    }
    let id = targets::declare(cx, name, TargetKind::Utility, Origin::Built)?;
    mark_generated(cx, &command);
    let (sources, yes) = (cx.entry(list::join(sources)), cx.entry("TRUE"));
    let target = &mut cx.model_mut()[id];
    target.properties.append("SOURCES", sources);
    if !is_in_all {
        target.properties.set("EXCLUDE_FROM_ALL", yes);
    }
    target.command = Some(Box::new(command));
    Ok(())
}

/// Words that come before any keyword belong to `first`.
fn read(
    cx: &Interpreter,
    args: &[Arg],
    keywords: &[&'static str],
    first: &'static str,
) -> Result<Given> {
    let (mut given, mut keyword) = (Given::default(), first);
    let is_target = !first.is_empty();
    let command = &mut given.command;
    (command.place, command.directory, command.policies) =
        (cx.place(), cx.current_directory(), cx.policies());
    command.has_explicit_depends_only = cx.is_on("CMAKE_ADD_CUSTOM_COMMAND_DEPENDS_EXPLICIT_ONLY");
    command.lines.push(Vec::new());
    for word in args {
        if let Some(next) = keywords.iter().find(|known| word == *known) {
            keyword = next;
            if keyword == "COMMAND" {
                command.lines.push(Vec::new());
            }
            continue;
        }
        match (&word[..], keyword) {
            (b"VERBATIM", _) => command.is_verbatim = true,
            (b"USES_TERMINAL", _) => command.uses_terminal = true,
            (b"COMMAND_EXPAND_LISTS", _) => command.expands_lists = true,
            (b"ARGS", _) if !is_target => {}
            (b"APPEND", _) if !is_target => given.appends = true,
            (b"CODEGEN", _) if !is_target => command.is_codegen = true,
            (b"DEPENDS_EXPLICIT_ONLY", _) if !is_target => command.has_explicit_depends_only = true,
            (b"PRE_BUILD" | b"PRE_LINK" | b"POST_BUILD", _) if !is_target => {
                given.event = Some(word.into())
            }
            (_, "COMMAND") => {
                command.lines.last_mut().into_iter().for_each(|line| line.push(word.into()))
            }
            (_, "OUTPUT") => command.outputs.push(output(cx, word)?),
            (_, "BYPRODUCTS") => command.byproducts.push(output(cx, word)?),
            (_, "DEPENDS") if word.is_empty() => {}
            (_, "DEPENDS") => command.depends.push(word.into()),
            (_, "TARGET") => given.target = Some(word.into()),
            (_, "SOURCES") => given.sources.push(word.into()),
            (_, "MAIN_DEPENDENCY") => command.main_dependency = filled(word),
            (_, "WORKING_DIRECTORY") => command.working_dir = filled(word),
            (_, "COMMENT") => command.comment = Some(word.into()),
            (_, "DEPFILE") => command.depfile = filled(word),
            (_, "JOB_POOL") => command.job_pool = filled(word),
            // Only Makefiles scan for the one and offer the other.
            (_, "IMPLICIT_DEPENDS" | "JOB_SERVER_AWARE") => {}
            _ => {
                let error = Error::new(format!("a custom command cannot start with `{word}`"));
                return Err(error.suggest(word, keywords.iter().copied()));
            }
        }
    }
    command.lines.retain(|line| !line.is_empty());
    if command.uses_terminal && command.job_pool.is_some() {
        bail!("a command with USES_TERMINAL cannot have a JOB_POOL");
    }
    Ok(given)
}

fn filled(word: &Arg) -> Option<Value> {
    if word.is_empty() { None } else { Some(word.into()) }
}

fn output(cx: &Interpreter, word: &Arg) -> Result<Value> {
    if word.contains_str("$<") {
        return Ok(word.into());
    }
    if word.contains(&b'<') || word.contains(&b'>') {
        bail!("the output `{word}` holds `<` or `>`");
    }
    Ok(paths::absolute(word, cx.binary_dir()))
}

/// One name for an output, whether it spells the build type out or has `$<CONFIG>`.
fn key_of(cx: &Interpreter, output: &Value) -> Value {
    if !output.contains_str("$<CONFIG>") {
        return output.clone();
    }
    paths::absolute(&output.replace("$<CONFIG>", cx.value("CMAKE_BUILD_TYPE")), cx.binary_dir())
}

fn mark_generated(cx: &mut Interpreter, command: &CustomCommand) {
    let here = cx.current_directory();
    for path in
        command.outputs.iter().chain(&command.byproducts).filter(|it| !it.contains_str("$<"))
    {
        let yes = cx.entry("1");
        sources::properties_mut(cx, here, path).set("GENERATED", yes);
        cx.model_mut().generated.insert(path.clone());
    }
}

fn append(cx: &mut Interpreter, more: CustomCommand) -> Result<()> {
    let first = key_of(cx, &more.outputs[0]);
    let folder = cx.folder_mut();
    let Some(position) = folder.command_of.get(&first) else {
        bail!("no custom command of this folder makes {first}, so there is none to APPEND to")
    };
    let command = &mut folder.commands[*position];
    command.lines.extend(more.lines);
    command.depends.extend(more.depends);
    Ok(())
}

fn add_event(
    cx: &mut Interpreter,
    name: &Value,
    event: Option<Value>,
    command: CustomCommand,
) -> Result<()> {
    let id = cx.require_target(name)?;
    let target = &cx.model()[id];
    if target.is_imported() || target.directory != cx.current_directory() {
        let error = Error::new(format!("`{name}` is not built in this folder"));
        return Err(error.help("add the command beside the target"));
    }
    if matches!(target.kind, TargetKind::Object | TargetKind::Interface) {
        bail!("`{name}` has no file of its own, so nothing can run before or after that is made");
    }
    if cx.is_new(175)
        && (event.is_none() || !command.depends.is_empty() || command.depfile.is_some())
    {
        bail!(
            "a command for a TARGET takes one of PRE_BUILD, PRE_LINK and POST_BUILD, and no DEPENDS or DEPFILE"
        );
    }
    mark_generated(cx, &command);
    let events = &mut cx.model_mut()[id].events;
    match event.as_deref() {
        Some(b"PRE_BUILD") => events.pre_build.push(command),
        Some(b"PRE_LINK") => events.pre_link.push(command),
        _ => events.post_build.push(command),
    }
    Ok(())
}
