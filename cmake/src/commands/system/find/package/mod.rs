//! `find_package`.

mod config;
mod layout;
mod log;
mod module;
mod prefixes;
mod report;
mod request;
mod version;

use super::state::{self, OpenPackage, Packages};
use crate::commands::language::Provider;
use crate::{Arg, Interpreter, Result, Symbol, Value, bail, list};
use request::{Need, Request};

/// Packages whose files look for each other in a circle end here, long before the stack does.
const DEEPEST: usize = 500;

pub fn package(cx: &mut Interpreter, args: &[Arg]) -> Result<()> {
    let mut request = Request::parse(cx, args)?;
    let name = request.name.clone();
    if cx.is_unwinding {
        bail!("find_package cannot run after one with UNWIND_INCLUDE has failed");
    }
    if request.unwinds && state::open_packages(cx).is_empty() {
        bail!("UNWIND_INCLUDE works only within the files of another package");
    }
    if state::open_packages(cx).len() >= DEEPEST {
        bail!("find_package({name}) is nested more than {DEEPEST} deep");
    }
    if cx.is_on(format!("CMAKE_DISABLE_FIND_PACKAGE_{name}")) {
        if request.need == Need::Required {
            bail!("the package {name} is required, but CMAKE_DISABLE_FIND_PACKAGE_{name} is on");
        }
        return Ok(());
    }
    if !request.bypasses_provider && ask_provider(cx, &request, args)? {
        record(cx, &request);
        return Ok(());
    }
    let roots = prefixes::roots(cx, &name)?;
    let is_global = request.is_global || cx.is_on("CMAKE_FIND_PACKAGE_TARGETS_GLOBAL");
    cx.state::<Packages>().0.push(OpenPackage { name, roots, is_global });
    config::follow_redirect(cx, &mut request);
    let mut lent = Lent::default();
    request.describe(cx, &mut |cx, name, value| lent.set(cx, name, value));
    let mut log = log::Log::new(state::is_debugging(cx, None));
    let result = search(cx, &request, &mut log);
    log.show(cx);
    lent.take_back(cx);
    cx.state::<Packages>().0.pop();
    result?;
    let is_found = record(cx, &request);
    cx.is_unwinding = request.unwinds && !is_found;
    Ok(())
}

fn search(cx: &mut Interpreter, request: &Request, log: &mut log::Log) -> Result<()> {
    let prefers_config = request.uses_config && cx.is_on("CMAKE_FIND_PACKAGE_PREFER_CONFIG");
    if request.uses_module && !prefers_config && module::load(cx, request, log)? {
        return Ok(());
    }
    if request.uses_module
        && request.uses_config
        && !prefers_config
        && cx.is_on("CMAKE_FIND_PACKAGE_WARN_NO_MODULE")
    {
        report::warn_of_no_module(cx, request)?;
    }
    let mut outcome = config::Outcome::default();
    if request.uses_config {
        outcome = config::load(cx, request, log)?;
    }
    if request.uses_module
        && prefers_config
        && outcome.file.is_none()
        && module::load(cx, request, log)?
    {
        return Ok(());
    }
    outcome.publish(cx, request);
    if outcome.is_found { Ok(()) } else { report::not_found(cx, request, &outcome) }
}

/// Says whether a dependency provider has found the package.
fn ask_provider(cx: &mut Interpreter, request: &Request, args: &[Arg]) -> Result<bool> {
    let provider = cx.state::<Provider>();
    if !provider.methods.iter().any(|method| method == "FIND_PACKAGE") {
        return Ok(false);
    }
    let command = provider.command.clone();
    cx.call(&command, &[&["FIND_PACKAGE".into()], args].concat())?;
    Ok(cx.is_on(request.variable("FOUND")))
}

/// Keeps the global properties that `FeatureSummary` reads, and says whether the package was found.
fn record(cx: &mut Interpreter, request: &Request) -> bool {
    let name = &request.name;
    let is_found =
        cx.is_on(request.variable("FOUND")) || cx.is_on(request.variable("FOUND").to_uppercase());
    let is_nested = !state::open_packages(cx).is_empty();
    let properties = &mut cx.global_properties;
    for (property, belongs) in [("PACKAGES_FOUND", is_found), ("PACKAGES_NOT_FOUND", !is_found)] {
        let mut names = properties.get(property).map(list::split).unwrap_or_default();
        names.retain(|other| other != name);
        names.extend(belongs.then(|| name.clone()));
        properties.set(property, list::join(names));
    }
    let property = |what| format!("_CMAKE_{name}_{what}");
    properties.set(property("QUIET"), if request.is_quiet { "TRUE" } else { "FALSE" });
    let relation = if request.is_exact { "==" } else { ">=" };
    let version = request.version.as_ref().map(|version| match version.highest {
        Some(_) => version.text.to_string(),
        None => format!("{relation} {}", version.text),
    });
    properties.set(property("REQUIRED_VERSION"), version.unwrap_or_default());
    if request.need == Need::Required {
        properties.set(property("TYPE"), "REQUIRED");
    }
    let transitive = property("TRANSITIVE_DEPENDENCY");
    if !is_nested || properties.get(&transitive).is_none() {
        properties.set(transitive, if is_nested { "True" } else { "False" });
    }
    is_found
}

/// Variables that are set only while the package's files run, with what they were before.
#[derive(Default)]
struct Lent(Vec<(Symbol, Option<Value>)>);

impl Lent {
    fn set(&mut self, cx: &mut Interpreter, name: String, value: Value) {
        let name = cx.symbol(name);
        self.0.push((name, cx.get_normal(name).cloned()));
        cx.set(name, value);
    }

    fn take_back(self, cx: &mut Interpreter) {
        for (name, value) in self.0.into_iter().rev() {
            cx.bind(name, value);
        }
    }
}
