//! Config mode: finds the file that a package installed about itself, and runs it.

use std::ops::ControlFlow;

use super::layout::{Format, Layout};
use super::log::Log;
use super::prefixes;
use super::request::Request;
use super::version::{self, Wanted};
use crate::commands::system::find::{outcome, route};
use crate::commands::system::places::join;
use crate::{CacheType, Error, Interpreter, Isolation, Result, Value, list, paths, value};

pub struct Considered {
    pub file: Value,
    /// With none, the package has no version file.
    pub version: Option<Value>,
}

impl Considered {
    pub fn version_text(&self) -> Value {
        self.version.clone().filter(|version| !version.is_empty()).unwrap_or("unknown".into())
    }
}

#[derive(Default)]
pub struct Outcome {
    /// The file that was run. It may still have said that the package is not found.
    pub file: Option<Value>,
    pub is_found: bool,
    pub considered: Vec<Considered>,
}

impl Outcome {
    pub fn publish(&self, cx: &mut Interpreter, request: &Request) {
        cx.set(request.variable("FOUND"), self.is_found);
        let config = cx.symbol(request.variable("CONFIG"));
        cx.bind(config, self.file.clone().filter(|_| self.is_found));
        let (files, versions) = (
            self.considered.iter().map(|c| &c.file),
            self.considered.iter().map(Considered::version_text),
        );
        cx.set(request.variable("CONSIDERED_CONFIGS"), list::join(files));
        cx.set(request.variable("CONSIDERED_VERSIONS"), list::join(versions));
    }
}

/// Turns the request to the file that `FetchContent` left for this package, if there is one.
pub fn follow_redirect(cx: &mut Interpreter, request: &mut Request) {
    let folder = cx.value("CMAKE_FIND_PACKAGE_REDIRECTS_DIR");
    let has_file = |name: &&Value| {
        let files =
            [format!("{}-config.cmake", name.text().to_lowercase()), format!("{name}Config.cmake")];
        !folder.is_empty()
            && files.iter().any(|file| join(&folder, file.as_bytes()).path().exists())
    };
    let Some(name) = request.names.iter().find(has_file).cloned() else { return };
    (request.uses_module, request.uses_config) = (false, true);
    (request.names, request.configs) = (vec![name], Vec::new());
    remember(cx, request, folder);
}

pub fn load(cx: &mut Interpreter, request: &Request, log: &mut Log) -> Result<Outcome> {
    let mut search = Search {
        request,
        names: request.config_names(),
        cps_names: request.cps_names(),
        ignored: route::ignored(cx, "PATH"),
        tried: Vec::new(),
        cps: None,
        considered: Vec::new(),
    };
    let known = cx.value(request.variable("DIR"));
    let mut file = None;
    if !value::is_off(&known) {
        let folder = route::in_source(cx, &known);
        file = search.look(cx, &folder, Format::Script)?.break_value();
        if file.is_none() {
            let _ = search.look(cx, &folder, Format::Cps)?;
        }
    }
    if file.is_none() && search.cps.is_none() {
        file = search.everywhere(cx, log)?;
    }
    let Search { cps, considered, .. } = search;
    let Some(file) = file else {
        return match cps {
            Some(cps) => Err(Error::new(format!(
                "{cps} is in the Common Package Specification, which is not supported"
            ))
            .help(format!("install the package with its {}Config.cmake", request.name))),
            None => Ok(Outcome { considered, ..Outcome::default() }),
        };
    };
    cx.notes.extend(cps.map(|cps| format!("{file} is used where CMake would read {cps}")));
    let version = considered
        .last()
        .and_then(|chosen| chosen.version.clone())
        .filter(|version| !version.is_empty());
    let is_found = run(cx, request, &file, version)?;
    Ok(Outcome { file: Some(file), is_found, considered })
}

/// Runs the file, and says whether it leaves the package as found.
fn run(
    cx: &mut Interpreter,
    request: &Request,
    file: &Value,
    version: Option<Value>,
) -> Result<bool> {
    let found = request.variable("FOUND");
    let is_denied = |cx: &Interpreter| cx.get(&found).is_some_and(|found| !value::is_on(found));
    if is_denied(cx) {
        cx.unset(&found);
    }
    cx.unset(request.variable("NOT_FOUND_MESSAGE"));
    let name = request.variable("VERSION");
    version::describe_parts(
        cx,
        &name,
        version.as_deref().unwrap_or_default(),
        &mut |cx, name, value| cx.set(name, value),
    );
    let symbol = cx.symbol(name);
    cx.bind(symbol, version);
    cx.include_file(file, request.isolation())?;
    Ok(!std::mem::take(&mut cx.is_unwinding) && !is_denied(cx))
}

fn remember(cx: &mut Interpreter, request: &Request, folder: Value) {
    let variable = Value::from(request.variable("DIR"));
    let doc = format!("The directory containing a CMake configuration file for {}.", request.name);
    cx.set_cache(&variable, &folder, CacheType::Path, doc);
    outcome::update_normal(cx, &variable, folder);
}

struct Search<'a> {
    request: &'a Request,
    names: Vec<Value>,
    cps_names: Vec<Value>,
    ignored: Vec<Value>,
    tried: Vec<Value>,
    /// The first file in the Common Package Specification that was met.
    cps: Option<Value>,
    considered: Vec<Considered>,
}

impl Search<'_> {
    fn everywhere(&mut self, cx: &mut Interpreter, log: &mut Log) -> Result<Option<Value>> {
        let request = self.request;
        let layout = Layout::new(cx, request);
        let mut file = None;
        self.tried.clear();
        for prefix in prefixes::all(cx, request, log) {
            file = layout
                .search(cx, &prefix, &mut |cx, folder, format| self.look(cx, folder, format))?;
            if file.is_some() {
                break;
            }
        }
        log.list(
            &format!(
                "find_package considered the following locations for {}'s Config module:",
                request.name
            ),
            &self.tried,
        );
        log.verdict(file.as_ref());
        let missing = || request.variable("DIR-NOTFOUND").into();
        remember(cx, request, file.as_ref().map_or_else(missing, paths::folder));
        Ok(file)
    }

    fn look(
        &mut self,
        cx: &mut Interpreter,
        folder: &Value,
        format: Format,
    ) -> Result<ControlFlow<Value>> {
        if self.ignored.contains(folder) {
            return Ok(ControlFlow::Continue(()));
        }
        let names = if format == Format::Cps { &self.cps_names } else { &self.names };
        let files: Vec<_> = names.iter().map(|name| join(folder, name)).collect();
        for file in files {
            self.tried.push(file.clone());
            cx.consult(file.path());
            if !file.path().is_file() {
                continue;
            }
            if format == Format::Cps {
                self.cps.get_or_insert(file);
            } else if self.has_right_version(cx, &file)? {
                let real = cx
                    .is_on("CMAKE_FIND_PACKAGE_RESOLVE_SYMLINKS")
                    .then(|| file.path().canonicalize().ok());
                return Ok(ControlFlow::Break(
                    real.flatten().map_or_else(|| paths::absolute(&file, b"/"), Value::from),
                ));
            }
        }
        Ok(ControlFlow::Continue(()))
    }

    fn has_right_version(&mut self, cx: &mut Interpreter, file: &Value) -> Result<bool> {
        let stem = &file[..file.len() - ".cmake".len()];
        let files = ["-version.cmake", "Version.cmake"]
            .map(|end| Value::from([stem, end.as_bytes()].concat()));
        let script =
            files.iter().inspect(|file| cx.consult(file.path())).find(|file| file.path().is_file());
        let (version, is_right) = match script {
            Some(script) => cx.in_scope(|cx| ask_version_file(cx, self.request, script))?,
            None => (None, self.request.version.is_none()),
        };
        self.considered.push(Considered { file: file.clone(), version });
        Ok(is_right)
    }
}

/// The package's version, and whether it will do.
fn ask_version_file(
    cx: &mut Interpreter,
    request: &Request,
    script: &Value,
) -> Result<(Option<Value>, bool)> {
    for answer in ["", "_UNSUITABLE", "_COMPATIBLE", "_EXACT"] {
        cx.unset(format!("PACKAGE_VERSION{answer}"));
    }
    cx.set("PACKAGE_FIND_NAME", &request.name);
    let any = Wanted { text: Value::EMPTY, lowest: Value::EMPTY, highest: None };
    let wanted = request.version.as_ref().unwrap_or(&any);
    wanted.describe(cx, "PACKAGE_FIND_VERSION", &mut |cx, name, value| cx.set(name, value));
    cx.include_file(script, Isolation::FULL)?;
    let fits = request.version.is_none()
        || cx.is_on("PACKAGE_VERSION_EXACT")
        || (!request.is_exact && cx.is_on("PACKAGE_VERSION_COMPATIBLE"));
    Ok((Some(cx.value("PACKAGE_VERSION")), fits && !cx.is_on("PACKAGE_VERSION_UNSUITABLE")))
}
