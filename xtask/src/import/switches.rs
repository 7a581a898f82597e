//! The things that a manifest can follow: options, checks, the build type and the prefix.

use itertools::Itertools;
use offconf_cmake::CacheType;

use super::checks;
use super::document::{Table, Value, literal};
use super::project::Declared;
use crate::cmake;
use crate::options::opt::BuildType;
use crate::options::{self, Named};

/// Stands in for a text, to show where that goes. It is a number, since many texts are.
const MARKER: usize = 86_753_000;

#[derive(Debug, Clone)]
pub struct Switch {
    /// In conditions and references.
    pub name: String,
    /// In CMake's cache.
    pub entry: String,
    /// In the run that the user asked for.
    pub value: String,
    pub values: Values,
    pub role: Role,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Values {
    Bool,
    Choice(Vec<String>),
    /// With its marker.
    Text(String),
}

#[derive(Debug, Clone, PartialEq)]
pub enum Role {
    /// With its help.
    Option(String),
    Check(Table),
    /// Every manifest has it, so it cannot be held fixed.
    BuiltIn,
}

/// A switch with another value than it was given.
#[derive(Debug, Clone, Copy)]
pub struct Change<'a> {
    pub switch: &'a Switch,
    pub value: &'a str,
}

/// The built-in ones come first, so that a clash with an option is the option's.
pub fn of(project: &Declared) -> Vec<Switch> {
    let mut all = Vec::new();
    let mut add = |name: &str, entry: &str, value: &str, mut values, role| {
        if let Values::Text(marker) = &mut values {
            *marker += &(MARKER + all.len()).to_string();
        }
        let value = if values == Values::Bool { on_or_off(!cmake::is_off(value)) } else { value };
        let (name, entry, value) = (name.into(), entry.into(), value.into());
        if all.iter().all(|known: &Switch| known.entry != entry) {
            all.push(Switch { name, entry, value, values, role });
        }
    };
    let build_types = Values::Choice(BuildType::NAMES.iter().map(ToString::to_string).collect());
    let build_type = options::build_type(&project.build_type);
    add("options.build-type", "CMAKE_BUILD_TYPE", build_type, build_types, Role::BuiltIn);
    let prefix = project.value("CMAKE_INSTALL_PREFIX").unwrap_or_default();
    add("options.prefix", "CMAKE_INSTALL_PREFIX", prefix, Values::Text("/".into()), Role::BuiltIn);
    if project.value("BUILD_SHARED_LIBS").is_none_or(cmake::is_off) {
        add("options.shared-libs", "BUILD_SHARED_LIBS", "OFF", Values::Bool, Role::BuiltIn);
    }
    for name in &project.calls.options {
        let Some(entry) = project.cache.get(name) else { continue };
        let values = match entry.kind {
            CacheType::Bool => Values::Bool,
            CacheType::String if entry.choices.contains(&entry.value) => {
                Values::Choice(entry.choices.clone())
            }
            // A path is a fact about this machine.
            CacheType::String if !entry.value.contains(['/', ';']) => Values::Text(String::new()),
            _ => continue,
        };
        if is_usable(name) {
            let help = entry.help.split_whitespace().join(" ");
            add(name, name, &entry.value, values, Role::Option(help));
        }
    }
    for (name, question) in project.calls.checks.iter().filter_map(checks::translate) {
        let is_size = question.get("sizeof").is_some();
        if let Some(answer) = project.value(name).filter(|_| is_usable(name)) {
            let values = if is_size { Values::Text(String::new()) } else { Values::Bool };
            add(name, name, answer, values, Role::Check(question));
        }
    }
    all
}

impl Switch {
    /// The values to try it with.
    pub fn changes(&self) -> Vec<Change<'_>> {
        let values = match &self.values {
            Values::Bool => vec![on_or_off(self.value == "OFF")],
            Values::Choice(all) => {
                all.iter().map(String::as_str).filter(|it| *it != self.value).collect()
            }
            Values::Text(marker) => vec![marker.as_str()],
        };
        values.into_iter().map(|value| Change { switch: self, value }).collect()
    }

    /// The condition that it has one of these changed values, or with `is_among` off, none of them.
    pub fn condition(&self, changed: &[&str], is_among: bool) -> String {
        let name = &self.name;
        let Values::Choice(all) = &self.values else {
            return if (changed[0] == "ON") == is_among {
                name.clone()
            } else {
                format!("!{name}")
            };
        };
        let (taken, left): (Vec<_>, Vec<_>) =
            all.iter().partition(|it| changed.contains(&it.as_str()) == is_among);
        if taken.len() <= left.len() {
            return taken.iter().map(|value| format!("{name} == '{value}'")).join(" || ");
        }
        left.iter().map(|value| format!("{name} != '{value}'")).join(" && ")
    }

    /// Whether two runs both have it, with values that mean different things.
    pub fn differs(&self, one: &Declared, other: &Declared) -> bool {
        match one.value(&self.entry).zip(other.value(&self.entry)) {
            Some((one, other)) if self.values == Values::Bool => {
                cmake::is_off(one) != cmake::is_off(other)
            }
            Some((one, other)) => one != other,
            None => false,
        }
    }

    /// Whether a template that names it sees this text, when it has the value that CMake's cache has.
    pub fn renders_as(&self, text: &str) -> bool {
        match (&self.values, &self.role) {
            (_, Role::BuiltIn) => false,
            (Values::Bool, Role::Check(_)) => ["1", ""].contains(&text),
            (Values::Bool, _) => ["ON", "OFF"].contains(&text),
            _ => true,
        }
    }

    /// Its entry under `[options]`.
    pub fn declaration(&self, help: &str) -> Table {
        let mut table = match &self.values {
            Values::Bool => Table::of("type", "bool"),
            Values::Text(_) => Table::of("type", "string"),
            Values::Choice(_) => Table::of("type", "choice"),
        };
        if let Values::Choice(all) = &self.values {
            table.list("choices", all.iter().map(|choice| literal(choice)));
        }
        let default = self.constant(&self.value);
        table.set_any("default", Some(default).filter(|it| *it != Value::Bool(false)));
        table.set_any("help", Some(literal(help)));
        table
    }

    /// One of its values, as a manifest writes it.
    pub fn constant(&self, value: &str) -> Value {
        match (&self.values, &self.role) {
            (Values::Bool, Role::Check(_)) => if value == "ON" { "1" } else { "" }.into(),
            (Values::Bool, _) => (value == "ON").into(),
            _ => literal(value).into(),
        }
    }
}

impl Change<'_> {
    /// The `-D` arguments that make it in CMake. A check whose answer is there is not run.
    pub fn for_cmake(&self) -> Vec<String> {
        let (entry, value) = (&self.switch.entry, self.value);
        match (&self.switch.role, &self.switch.values) {
            (Role::Check(_), Values::Bool) => {
                vec![format!("{entry}={}", if value == "ON" { "1" } else { "" })]
            }
            (Role::Check(_), _) => vec![format!("{entry}={value}"), format!("HAVE_{entry}=TRUE")],
            _ => vec![format!("{entry}={value}")],
        }
    }
}

impl std::fmt::Display for Change<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self.switch.values {
            Values::Text(_) => write!(f, "another {}", self.switch.entry),
            _ => write!(f, "{}={}", self.switch.entry, self.value),
        }
    }
}

fn on_or_off(is_on: bool) -> &'static str {
    if is_on { "ON" } else { "OFF" }
}

/// Whether a manifest could define this name, and refer to it.
fn is_usable(name: &str) -> bool {
    let is_ours =
        ["source", "build", "true", "false"].contains(&name) || options::is_built_in(name);
    let is_plain = name.chars().all(|it| it.is_ascii_alphanumeric() || "_+-".contains(it));
    !is_ours
        && is_plain
        && !name.starts_with("CMAKE_")
        && !name.starts_with(|it: char| it.is_ascii_digit())
}
