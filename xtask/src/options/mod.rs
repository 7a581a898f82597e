//! Options: one typed table, the user's choices, and the values in force.

mod choices;
mod request;
pub mod table;

use std::collections::BTreeMap;

use camino::Utf8PathBuf;
use offconf_probes::{Candidate, Host};

pub use self::choices::{Choices, Source};
pub use self::request::Request;
use self::table::{Kind, Spec};
use crate::error::{Error, Result};
use crate::manifest::Manifest;

/// Every option that has a value.
#[derive(Debug, Default, serde::Serialize, schemars::JsonSchema)]
#[serde(transparent)]
pub struct Options(BTreeMap<String, Setting>);

#[derive(Debug, serde::Serialize, schemars::JsonSchema)]
pub struct Setting {
    pub value: String,
    /// `default`, a variable, or where the user chose it.
    pub origin: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Switch {
    Auto,
    On,
    Off,
}

impl Options {
    /// The value, unless it is unset or empty.
    pub fn text(&self, name: &str) -> Option<&str> {
        self.0.get(name).map(|setting| setting.value.as_str()).filter(|value| !value.is_empty())
    }

    pub fn path(&self, name: &str) -> Option<Utf8PathBuf> {
        self.text(name).map(Utf8PathBuf::from)
    }

    pub fn switch(&self, name: &str) -> Switch {
        match self.text(name) {
            Some("on") => Switch::On,
            Some("off") => Switch::Off,
            _ => Switch::Auto,
        }
    }

    pub fn is_on(&self, name: &str) -> bool {
        self.switch(name) == Switch::On
    }

    /// The items of a `;` list.
    pub fn list(&self, name: &str) -> Vec<&str> {
        self.text(name).unwrap_or_default().split(';').filter(|item| !item.is_empty()).collect()
    }

    /// The shell words of a flags option.
    pub fn words(&self, name: &str) -> Vec<String> {
        self.text(name).and_then(shlex::split).unwrap_or_default()
    }

    /// The items of a path list, as places for a probe to look.
    pub fn candidates(&self, name: &str) -> Vec<Candidate> {
        self.list(name).into_iter().map(|path| Candidate::new(path, format!("-D{name}"))).collect()
    }

    /// Whether the user set it, as opposed to a variable or the default.
    pub fn is_chosen(&self, name: &str) -> bool {
        self.origin(name).starts_with('-')
    }

    /// Where the value came from, for a message.
    pub fn origin(&self, name: &str) -> &str {
        self.0.get(name).map_or("default", |setting| &setting.origin)
    }
}

/// Adds the request to `choices` and gives the values then in force: a choice, else a variable,
/// else the default. `project` takes the files read, and `machine` the variables.
pub fn resolve(
    _project: &Host,
    machine: &Host,
    request: &Request,
    choices: &mut Choices,
    manifest: &Manifest,
) -> Result<Options> {
    let known = table::instances(manifest);
    let mut problems = Error::default();
    for (name, value) in request.definitions()? {
        let Some(spec) = known.get(&name) else {
            let error = Error::usage(format!("-D{name}: there is no such option"));
            problems.add(error.suggest(&name, known.keys().map(String::as_str)));
            continue;
        };
        if let Some(value) = problems.keep(normalise(&name, spec, &value)) {
            choices.values.insert(name, value);
        }
    }
    let setting = |name: &String, spec: &Spec| {
        let chosen = choices.values.get(name).map(|value| (value.clone(), format!("-D{name}")));
        let variable = || spec.variable.and_then(|var| Some((machine.var(var)?, var.to_owned())));
        let default = || (spec.default.to_owned(), "default".to_owned());
        let (value, origin) = chosen.or_else(variable).unwrap_or_else(default);
        Setting { value, origin }
    };
    problems
        .or(Options(known.iter().map(|(name, spec)| (name.clone(), setting(name, spec))).collect()))
}

fn normalise(name: &str, spec: &Spec, value: &str) -> Result<String> {
    let choose = |choices: &[&str]| match choices.iter().find(|c| c.eq_ignore_ascii_case(value)) {
        Some(choice) => Ok((*choice).to_owned()),
        None => Err(Error::usage(format!("-D{name}={value}: that is not a choice"))
            .suggest(value, choices.iter().copied())),
    };
    let absolute = |path: &str| {
        camino::absolute_utf8(path)
            .map(String::from)
            .map_err(|error| Error::io("find", path, error))
    };
    match spec.kind {
        Kind::Bool => choose(&["on", "off"]),
        Kind::Switch => choose(&["auto", "on", "off"]),
        Kind::Choice(choices) => choose(choices),
        Kind::Path | Kind::Paths if !value.is_empty() => {
            Ok(value.split(';').map(absolute).collect::<Result<Vec<_>>>()?.join(";"))
        }
        Kind::Program if value.contains('/') => absolute(value),
        _ => Ok(value.to_owned()),
    }
}
