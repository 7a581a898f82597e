//! Options: one typed table, the user's choices, and the values in force.

mod catalogue;
mod chatter;
mod choices;
mod declarations;
mod edits;
mod for_cmake;
mod foreign;
mod key;
pub mod opt;
mod origin;
mod presets;
pub mod reference;
mod request;
mod resolve;
mod scripts;
mod translate;
mod value;

use std::collections::BTreeMap;

pub use self::catalogue::Catalogue;
pub use self::choices::{Choices, Source};
pub use self::declarations::{Declarations, Name, ProjectOption};
pub use self::edits::Edit;
pub use self::for_cmake::ForCMake;
pub use self::key::{Is, Key, Named, Path, Paths, Switch, Syntax, Text, Words};
pub use self::origin::Origin;
pub use self::presets::{Kind, Preset, Presets};
pub use self::request::{FrontEnd, Generator, Request};
pub use self::resolve::{resolve, resolve_for_cmake};
pub use self::translate::{PluginSwitch, llvm_switches};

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
    #[schemars(with = "String")]
    pub origin: Origin,
    /// The user set it on the command line, or in a preset or a script.
    pub chosen: bool,
}

impl Setting {
    fn new(value: &str, origin: Origin) -> Setting {
        Setting { value: value.to_owned(), chosen: origin.is_chosen(), origin }
    }
}

impl Options {
    pub fn get<T>(&self, key: Key<T>) -> T {
        key.read(self.written(key))
    }

    /// The value as `offconf options` prints it.
    pub fn written<T>(&self, key: Key<T>) -> &str {
        self.settings.get(&*key.name()).map_or(key.spec.default, |setting| &setting.value)
    }

    /// The same for an entry of the [`Catalogue`], such as one of the project's own.
    pub fn written_by_name(&self, name: &str) -> &str {
        self.settings.get(name).map_or("", |setting| &setting.value)
    }

    pub fn origin<T>(&self, key: Key<T>) -> &Origin {
        self.settings.get(&*key.name()).map_or(&Origin::Default, |setting| &setting.origin)
    }

    /// Whether the user set it, as opposed to a variable or the default.
    pub fn is_chosen<T>(&self, key: Key<T>) -> bool {
        self.origin(key).is_chosen()
    }

    /// What the user should hear about the options, such as those that had no effect.
    pub fn add_notes(&mut self, more: Vec<String>) {
        self.notes.extend(more);
    }

    pub fn notes(&self) -> &[String] {
        &self.notes
    }
}

/// Whether `-D` of this name sets a built-in option.
pub fn is_built_in(name: &str) -> bool {
    opt::specs().any(|spec| spec.name == name || spec.aliases.contains(&name))
        || translate::rule(name).is_some()
}

/// Our spelling of one of CMake's build types. Any other has no flags of its own.
pub fn build_type(name: &str) -> &'static str {
    let mut known = opt::BuildType::NAMES.iter().copied();
    known.find(|choice| choice.eq_ignore_ascii_case(name)).unwrap_or(opt::BuildType::None.name())
}
