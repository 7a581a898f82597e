//! Options: one typed table, the user's choices, and the values in force.

mod catalogue;
mod choices;
mod edits;
mod foreign;
mod presets;
pub mod reference;
mod request;
mod resolve;
mod scripts;
pub mod table;
mod translate;
mod value;

use std::collections::BTreeMap;

use camino::Utf8PathBuf;
use offconf_probes::Candidate;

pub use self::catalogue::Catalogue;
pub use self::choices::{Choices, Source};
pub use self::request::Request;
pub use self::resolve::resolve;

/// Every option that has a value.
#[derive(Debug, Default, serde::Serialize, schemars::JsonSchema)]
#[serde(transparent)]
pub struct Options {
    settings: BTreeMap<String, Setting>,
    #[serde(skip)]
    notes: Vec<String>,
}

#[derive(Debug, serde::Serialize, serde::Deserialize, schemars::JsonSchema)]
pub struct Setting {
    pub value: String,
    /// `default`, a variable, or where the user chose it.
    pub origin: String,
    /// The user set it on the command line, or in a preset or a script.
    pub chosen: bool,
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
        self.settings
            .get(name)
            .map(|setting| setting.value.as_str())
            .filter(|value| !value.is_empty())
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
        let origin = match self.origin(name) {
            flag if flag.starts_with('-') => flag.to_owned(),
            other => format!("-D{name}, from {other}"),
        };
        self.list(name).into_iter().map(|path| Candidate::new(path, origin.clone())).collect()
    }

    /// Whether the user set it, as opposed to a variable or the default.
    pub fn is_chosen(&self, name: &str) -> bool {
        self.settings.get(name).is_some_and(|setting| setting.chosen)
    }

    /// Where the value came from, for a message.
    pub fn origin(&self, name: &str) -> &str {
        self.settings.get(name).map_or("default", |setting| &setting.origin)
    }

    /// What the user should hear about the options, such as those that had no effect.
    pub fn notes(&self) -> &[String] {
        &self.notes
    }
}

/// Whether `-D` of this name sets a built-in option.
pub fn is_built_in(name: &str) -> bool {
    let mut specs = table::specs();
    specs.any(|spec| spec.name == name || spec.aliases.contains(&name))
        || translate::rule(name).is_some()
}

/// Our spelling of one of CMake's build types. Any other has no flags of its own.
pub fn build_type(name: &str) -> &'static str {
    let spec = table::specs().find(|spec| spec.name == "build-type");
    let choices = spec.into_iter().flat_map(|spec| catalogue::Entry::built_in(spec).choices);
    choices.into_iter().find(|choice| choice.eq_ignore_ascii_case(name)).unwrap_or("None")
}
