//! The search for one file, library or program.
//!
//! Each candidate is tested on the disk itself, so a file that was just written is always seen.

use bstr::ByteSlice;
use rustix::fs::{Access, access};

use super::request::{Kind, Request};
use super::route::Source;
use super::{candidates, listing, outcome, state};
use crate::commands::system::places::join;
use crate::{Arg, Error, Interpreter, PolicyState, Result, Value, list, paths, regex, value};

pub fn find(cx: &mut Interpreter, args: &[Arg], kind: Kind) -> Result<()> {
    let request = Request::parse(cx, args, kind)?;
    if let Some(known) = cx.get(&request.variable).filter(|known| !value::is_not_found(known)) {
        outcome::keep(cx, &request, known.clone());
        return Ok(());
    }
    let list_or =
        |name, usual: &str| list::split_all(&cx.get(name).cloned().unwrap_or(usual.into()));
    let mut search = Search {
        request: &request,
        prefixes: list_or("CMAKE_FIND_LIBRARY_PREFIXES", "lib"),
        suffixes: list_or("CMAKE_FIND_LIBRARY_SUFFIXES", ".so;.a"),
        tried: state::is_debugging(cx, Some(&request.variable)).then(Vec::new),
    };
    if search.prefixes.is_empty() {
        search.prefixes.push(Value::EMPTY);
    }
    let found = search.run(cx)?;
    if let Some(tried) = &search.tried {
        let text = explain(cx, &request, tried, found.as_ref());
        cx.show_as("Debug Log", text);
    }
    let is_missed = found.is_none() && request.is_required;
    let variable = &request.variable;
    outcome::store(cx, &request, found.unwrap_or_else(|| format!("{variable}-NOTFOUND").into()));
    if is_missed {
        let names = list::join_with(&request.names, b", ");
        return Err(Error::new(format!(
            "cannot find {variable} under any of these names: {names}"
        ))
        .help(format!(
            "add its prefix to CMAKE_PREFIX_PATH, or give its path with -D{variable}=PATH"
        )));
    }
    Ok(())
}

struct Search<'a> {
    request: &'a Request,
    prefixes: Vec<Value>,
    suffixes: Vec<Value>,
    /// The places that were tried in vain, if the search is to explain itself.
    tried: Option<Vec<String>>,
}

impl Search<'_> {
    fn run(&mut self, cx: &mut Interpreter) -> Result<Option<Value>> {
        let request = self.request;
        let folders = candidates::folders(cx, request);
        // Most folders are absent, and one look then serves for all names. A validator may make one.
        let mut exists = vec![None; folders.len()];
        let round = if request.names_per_folder { request.names.len().max(1) } else { 1 };
        for names in request.names.chunks(round) {
            for name in
                names.iter().filter(|name| request.kind == Kind::Program && name.contains(&b'/'))
            {
                if let Some(found) = self.try_name(cx, &cx.working_dir().clone(), name, true)? {
                    return Ok(Some(found));
                }
            }
            for (folder, exists) in folders.iter().zip(&mut exists) {
                if request.validator.is_some() {
                    *exists = None;
                }
                let exists = *exists.get_or_insert_with(|| listing::is_folder(cx, folder));
                for name in names
                    .iter()
                    .filter(|name| request.kind != Kind::Program || !name.starts_with(b"/"))
                {
                    if let Some(found) = self.try_name(cx, folder, name, exists)? {
                        return Ok(Some(found));
                    }
                }
            }
        }
        Ok(None)
    }

    fn try_name(
        &mut self,
        cx: &mut Interpreter,
        folder: &Value,
        name: &Value,
        exists: bool,
    ) -> Result<Option<Value>> {
        let kind = self.request.kind;
        let place = |file: &[u8]| match kind {
            Kind::Program => join(folder, file),
            _ => [&join(folder, b"")[..], file].concat().into(),
        };
        let files = match kind {
            _ if !exists => Vec::new(),
            Kind::Library => self.library_files(name),
            _ => vec![name.clone()],
        };
        for path in files.iter().map(|file| place(file)) {
            cx.consult(path.path());
            let is_there = match kind {
                Kind::File | Kind::Path => access(path.path(), Access::READ_OK).is_ok(),
                Kind::Library => path.path().is_file(),
                Kind::Program => is_program(cx, &path)?,
            };
            if !is_there {
                continue;
            }
            let answer = match kind {
                Kind::Path => join(&paths::absolute(folder, b"/"), b""),
                _ => paths::absolute(&path, b"/"),
            };
            if self.is_valid(cx, &answer)? {
                return Ok(Some(answer));
            }
        }
        if let Some(tried) = &mut self.tried {
            tried.push(match kind {
                Kind::Library => {
                    format!("{folder}//{}{name}{}", choice(&self.prefixes), choice(&self.suffixes))
                }
                _ => place(name).to_string(),
            });
        }
        Ok(None)
    }

    /// The files that a library's name can mean, the best first.
    fn library_files(&self, name: &Value) -> Vec<Value> {
        let has_suffix = |suffix: &Value| {
            name.len() > suffix.len()
                && (name.ends_with(suffix) || name.contains_str([suffix, &b"."[..]].concat()))
        };
        let mut files = Vec::from_iter(self.suffixes.iter().any(has_suffix).then(|| name.clone()));
        for prefix in self.prefixes.iter().filter(|_| !name.contains(&b'/')) {
            files.extend(
                self.suffixes.iter().map(|suffix| [&prefix[..], name, suffix].concat().into()),
            );
        }
        files
    }

    fn is_valid(&self, cx: &mut Interpreter, answer: &Value) -> Result<bool> {
        const VERDICT: &str = "CMAKE_FIND_VALIDATOR_STATUS";
        let Some(validator) = &self.request.validator else { return Ok(true) };
        cx.in_scope(|cx| {
            cx.set(VERDICT, "TRUE");
            cx.call(validator, &[VERDICT.into(), answer.clone().into()])?;
            Ok(cx.is_on(VERDICT))
        })
    }
}

fn is_program(cx: &mut Interpreter, path: &Value) -> Result<bool> {
    if !path.path().metadata().is_ok_and(|metadata| !metadata.is_dir()) {
        return Ok(false);
    }
    let [can_run, can_read] =
        [Access::EXEC_OK, Access::READ_OK].map(|right| access(path.path(), right).is_ok());
    if can_run != can_read && cx.policy(109) == PolicyState::Warn {
        let verdict = match can_run {
            true => "is executable but not readable.  CMake is ignoring it for compatibility.",
            false => "is readable but not executable.  CMake is using it for compatibility.",
        };
        cx.warn_policy(109, "", &format!("\nThe file\n  {path}\n{verdict}"))?;
    }
    Ok(if cx.is_new(109) { can_run } else { can_read })
}

/// Alternatives, written as a regular expression.
fn choice(words: &[Value]) -> String {
    let joined = list::join_with(words.iter().map(|word| regex::quote(word)), b"|");
    if words.len() > 1 { format!("({joined})") } else { joined.to_string() }
}

fn explain(cx: &Interpreter, request: &Request, tried: &[String], found: Option<&Value>) -> String {
    let Request { variable, doc, route, .. } = request;
    let command = request.kind.command();
    let names = list::join_with(&request.names, b"\"\n         \"");
    let mut text = format!(
        "{command} called with the following settings:\n  VAR: {variable}\n  NAMES: \
         \"{names}\"\n  Documentation: {doc}\n"
    );
    for (heading, what) in [("Framework", "Frameworks"), ("AppBundle", "AppBundle")] {
        text += &format!(
            "  {heading}\n    Only Search {what}: 0\n    Search {what} Last: 0\n    Search \
             {what} First: 0\n"
        );
    }
    if route.no_defaults {
        text += "  NO_DEFAULT_PATH Enabled\n";
    } else {
        for (source, name) in [
            (Source::Variables, "CMAKE_PATH"),
            (Source::Environment, "CMAKE_ENVIRONMENT_PATH"),
            (Source::SystemEnvironment, "SYSTEM_ENVIRONMENT_PATH"),
            (Source::Platform, "CMAKE_SYSTEM_PATH"),
            (Source::InstallPrefix, "INSTALL_PREFIX"),
        ] {
            text += &format!("  CMAKE_FIND_USE_{name}: {}\n", u8::from(route.uses(cx, source)));
        }
    }
    text += &format!("{command} considered the following locations:\n");
    text.extend(tried.iter().map(|place| format!("  {place}\n")));
    match found {
        Some(path) => text + &format!("The item was found at\n  {path}\n"),
        None => text + "The item was not found.\n",
    }
}
