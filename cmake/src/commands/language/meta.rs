//! `cmake_language`. The interpreter itself does `CALL`, and `DEFER … CALL`.

use super::policies::misused;
use super::print;
use crate::{Arg, Error, Interpreter, Result, Value, bail, list, numbers, value};

const FORMS: [&str; 10] = [
    "CALL",
    "DEFER",
    "EVAL",
    "EXIT",
    "GET_MESSAGE_LOG_LEVEL",
    "PRINT_PROPERTIES",
    "PRINT_TARGETS",
    "PRINT_VARIABLES",
    "SET_DEPENDENCY_PROVIDER",
    "TRACE",
];

/// The command that is asked first for a dependency. It is one of the interpreter's states.
#[derive(Default)]
pub struct Provider {
    pub command: Value,
    pub methods: Vec<Value>,
    /// Set by `project` while the files of `CMAKE_PROJECT_TOP_LEVEL_INCLUDES` run.
    pub may_be_set: bool,
}

pub fn cmake_language(cx: &mut Interpreter, args: &[Arg]) -> Result<()> {
    let Some((form, rest)) = args.split_first() else { bail!("`cmake_language` needs arguments") };
    match (&form[..], rest) {
        (b"EVAL", [keyword, code @ ..]) if keyword == "CODE" => {
            value::check_size(code.iter().map(|part| part.len()).sum())?;
            cx.evaluate(&list::join_with(code, b" "))?;
        }
        (b"DEFER", [keyword, path, rest @ ..]) if keyword == "DIRECTORY" => {
            ask_deferred(cx, cx.find_directory(path)?, rest)?;
        }
        (b"DEFER", _) => ask_deferred(cx, cx.current_directory(), rest)?,
        (b"EXIT", [_]) if !cx.is_script() => bail!("EXIT works only in a script"),
        (b"EXIT", [code]) => match numbers::leading_integer(code) {
            Some((code, [])) => return Err(Error::exit(code as i32)),
            _ => bail!("the exit code `{code}` is not an integer"),
        },
        (b"GET_MESSAGE_LOG_LEVEL", [result]) => cx.set(result, cx.log_level().name()),
        (b"GET_EXPERIMENTAL_FEATURE_ENABLED", [_, result]) => cx.set(result, "FALSE"),
        (b"SET_DEPENDENCY_PROVIDER", [command, methods @ ..]) => {
            set_provider(cx, command, methods)?
        }
        (b"TRACE", [_, ..]) => trace(cx, rest)?,
        (b"PRINT_VARIABLES", _) => print::variables(cx, rest)?,
        (b"PRINT_PROPERTIES", _) => print::properties(cx, args)?,
        (b"PRINT_TARGETS", _) => print::of_project(cx, args)?,
        _ => return Err(misused("cmake_language", form, &FORMS)),
    }
    Ok(())
}

fn ask_deferred(cx: &mut Interpreter, directory: crate::DirectoryId, args: &[Arg]) -> Result<()> {
    let check = |id: &Arg| match id.first() {
        None | Some(b'A'..=b'Z') => bail!("`{id}` is not the id of a deferred call"),
        _ => Ok(()),
    };
    let calls = cx.deferred_calls(directory)?;
    match args {
        [keyword, result] if keyword == "GET_CALL_IDS" => {
            let ids = list::join(calls.iter().map(|call| &call.id));
            cx.set(result, ids);
        }
        [keyword, id, result] if keyword == "GET_CALL" => {
            check(id)?;
            let text = calls.iter().find(|call| call.id == **id).map(|call| {
                let words = call.words.iter().map(|word| &word.text);
                list::join(std::iter::once(&call.command).chain(words))
            });
            cx.set(result, text.unwrap_or_default());
        }
        [keyword, ids @ ..] if keyword == "CANCEL_CALL" => {
            ids.iter().filter(|id| !id.is_empty()).try_for_each(check)?;
            calls.retain(|call| ids.iter().all(|id| call.id != **id));
        }
        _ => {
            return Err(Error::new("`cmake_language(DEFER)` has the wrong arguments")
                .help("after its options it takes CALL, GET_CALL_IDS, GET_CALL or CANCEL_CALL"));
        }
    }
    Ok(())
}

fn set_provider(cx: &mut Interpreter, command: &Arg, args: &[Arg]) -> Result<()> {
    const METHODS: [&str; 2] = ["FIND_PACKAGE", "FETCHCONTENT_MAKEAVAILABLE_SERIAL"];
    if !cx.state::<Provider>().may_be_set {
        bail!(
            "a dependency provider can be set only in a file of CMAKE_PROJECT_TOP_LEVEL_INCLUDES"
        );
    }
    let methods = match args {
        [] if command.is_empty() => args,
        _ if !cx.has_command(command) => bail!("there is no command `{command}` to provide"),
        [keyword, methods @ ..] if keyword == "SUPPORTED_METHODS" && !methods.is_empty() => methods,
        _ => bail!("a dependency provider needs SUPPORTED_METHODS"),
    };
    if let Some(unknown) = methods.iter().find(|method| METHODS.iter().all(|it| *method != it)) {
        let error = Error::new(format!("a dependency provider has no method `{unknown}`"));
        return Err(error.suggest(unknown, METHODS));
    }
    let provider = cx.state::<Provider>();
    provider.command = command.into();
    provider.methods = methods.iter().map(Value::from).collect();
    Ok(())
}

fn trace(cx: &mut Interpreter, args: &[Arg]) -> Result<()> {
    let (expand, switches): (Vec<_>, Vec<_>) = args.iter().partition(|arg| *arg == "EXPAND");
    match switches[..] {
        [switch] if value::is_on(switch) => cx.push_trace(!expand.is_empty()),
        [switch] if value::is_off(switch) && expand.is_empty() => {
            if !cx.pop_trace() {
                bail!("this TRACE OFF has no TRACE ON before it");
            }
        }
        _ => bail!("TRACE takes ON, ON EXPAND or OFF"),
    }
    Ok(())
}
