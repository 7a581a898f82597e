//! Typed handles on the built-in options: a [`Key`] names one, and says what its value is read as.

use std::borrow::Cow;
use std::fmt;
use std::time::Duration;

use camino::Utf8PathBuf;

/// An option whose value is read as `T`.
pub struct Key<'a, T> {
    pub spec: Spec,
    /// What `NAME` stands for, in a member of a [`Family`].
    member: &'a str,
    read: fn(&str) -> T,
}

/// One option for each plugin, dependency or build type, such as `plugin.NAME`.
pub struct Family<T> {
    pub spec: Spec,
    read: fn(&str) -> T,
}

/// What `-D`, `offconf options` and the reference know of an option.
#[derive(Debug, Clone, Copy)]
pub struct Spec {
    pub name: &'static str,
    pub syntax: Syntax,
    pub default: &'static str,
    pub help: &'static str,
    /// CMake's names for it. `<NAME>` stands for the member.
    pub aliases: &'static [&'static str],
    /// The environment variable that gives the value when the user chose none.
    pub variable: Option<&'static str>,
    /// What `NAME` stands for in the name of a family.
    pub members: Option<Members>,
}

#[derive(Debug, Clone, Copy)]
pub enum Members {
    Plugins,
    Dependencies,
    BuildTypes,
}

/// How a value is written.
#[derive(Debug, Clone, Copy)]
pub enum Syntax {
    /// `on` or `off`.
    Bool,
    /// `auto`, `on` or `off`.
    Switch,
    Choice(&'static [&'static str]),
    Text,
    /// Greater than zero.
    Number,
    /// A whole number, zero or more.
    Count,
    /// Items split by `;`.
    List,
    /// Items split by `;`, comma or space.
    Names,
    /// A program with arguments, as shell words or a `;` list.
    Command,
    /// Shell words.
    Flags,
    /// A name on PATH, or a path.
    Program,
    Path,
    Paths,
}

/// An enum whose variants are the choices of an option.
pub trait Named: Copy + Default {
    const NAMES: &[&str];

    fn name(self) -> &'static str;

    fn named(name: &str) -> Option<Self>;
}

/// Declares a [`Named`] enum from its variants and their spellings.
macro_rules! named_enum {
    ($(#[$meta:meta])* $type:ident { $($(#[$note:meta])* $variant:ident = $name:literal),* $(,)? }) => {
        $(#[$meta])*
        #[derive(Debug, Clone, Copy, Default, PartialEq, Eq, serde::Serialize)]
        pub enum $type { $($(#[$note])* #[serde(rename = $name)] $variant),* }

        impl $crate::options::Named for $type {
            const NAMES: &[&str] = &[$($name),*];

            fn name(self) -> &'static str {
                Self::NAMES[self as usize]
            }

            fn named(name: &str) -> Option<$type> {
                [$($type::$variant),*].into_iter().find(|choice| choice.name() == name)
            }
        }
    };
}
pub(super) use named_enum;

named_enum! { Switch { #[default] Auto = "auto", On = "on", Off = "off" } }

/// Text that is `None` when it is empty.
pub type Text = Key<'static, Option<String>>;
/// Shell words, or the items of a list.
pub type Words = Key<'static, Vec<String>>;
pub type Path = Key<'static, Option<Utf8PathBuf>>;
pub type Paths = Key<'static, Vec<Utf8PathBuf>>;
pub type Is<T> = Key<'static, T>;

type Str = &'static str;

impl<T> Is<T> {
    const fn new(name: Str, syntax: Syntax, help: Str, read: fn(&str) -> T) -> Self {
        let spec =
            Spec { name, syntax, default: "", help, aliases: &[], variable: None, members: None };
        Key { spec, member: "", read }
    }

    pub(super) const fn default(mut self, default: Str) -> Self {
        self.spec.default = default;
        self
    }

    pub(super) const fn aliases(mut self, aliases: &'static [Str]) -> Self {
        self.spec.aliases = aliases;
        self
    }

    pub(super) const fn variable(mut self, variable: Str) -> Self {
        self.spec.variable = Some(variable);
        self
    }

    pub(super) const fn for_each(mut self, members: Members) -> Family<T> {
        self.spec.members = Some(members);
        Family { spec: self.spec, read: self.read }
    }
}

impl<T> Key<'_, T> {
    /// The name that `-D` takes.
    pub fn name(&self) -> Cow<'static, str> {
        match self.member {
            "" => self.spec.name.into(),
            member => [self.spec.name.trim_end_matches("NAME"), member].concat().into(),
        }
    }

    pub(super) fn read(&self, value: &str) -> T {
        (self.read)(value)
    }
}

impl<T> Clone for Key<'_, T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Key<'_, T> {}

impl<T> fmt::Display for Key<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.name())
    }
}

impl<T> Family<T> {
    pub fn of<'a>(&self, member: &'a str) -> Key<'a, T> {
        Key { spec: self.spec, member, read: self.read }
    }
}

impl Syntax {
    /// The items or words of a value, if this is the syntax of several.
    pub fn split(self, value: &str) -> Option<Vec<String>> {
        match self {
            Syntax::List | Syntax::Names | Syntax::Paths => Some(items(value)),
            Syntax::Flags | Syntax::Command => Some(words(value)),
            _ => None,
        }
    }
}

pub(super) const fn flag(name: Str, help: Str) -> Is<bool> {
    Key::new(name, Syntax::Bool, help, |value| value == "on").default("off")
}

pub(super) const fn switch(name: Str, help: Str) -> Is<Switch> {
    Key::new(name, Syntax::Switch, help, variant).default("auto")
}

pub(super) const fn choice<T: Named>(name: Str, help: Str) -> Is<T> {
    choice_among(name, T::NAMES, help)
}

pub(super) const fn choice_among<T: Named>(name: Str, names: &'static [Str], help: Str) -> Is<T> {
    Key::new(name, Syntax::Choice(names), help, variant)
}

/// A choice that is only passed on. `auto` and `default` read as `None`.
pub(super) const fn word_among(name: Str, names: &'static [Str], help: Str) -> Text {
    Key::new(name, Syntax::Choice(names), help, |value| match value {
        "auto" | "default" => None,
        word => unless_empty(word),
    })
}

pub(super) const fn text(name: Str, help: Str) -> Text {
    Key::new(name, Syntax::Text, help, unless_empty)
}

/// A folder that may stay relative.
pub(super) const fn folder(name: Str, help: Str) -> Path {
    Key::new(name, Syntax::Text, help, unless_empty)
}

/// A number that is only passed on.
pub(super) const fn digits(name: Str, help: Str) -> Text {
    Key::new(name, Syntax::Count, help, unless_empty)
}

pub(super) const fn count(name: Str, help: Str) -> Is<u64> {
    Key::new(name, Syntax::Count, help, |value| value.parse().unwrap_or_default())
}

pub(super) const fn seconds(name: Str, help: Str) -> Is<Duration> {
    Key::new(name, Syntax::Number, help, |value| {
        Duration::try_from_secs_f64(value.parse().unwrap_or_default()).unwrap_or_default()
    })
}

pub(super) const fn list(name: Str, help: Str) -> Words {
    Key::new(name, Syntax::List, help, items)
}

pub(super) const fn names(name: Str, help: Str) -> Words {
    Key::new(name, Syntax::Names, help, items)
}

pub(super) const fn command(name: Str, help: Str) -> Words {
    Key::new(name, Syntax::Command, help, words)
}

pub(super) const fn flags(name: Str, help: Str) -> Words {
    Key::new(name, Syntax::Flags, help, words)
}

pub(super) const fn program(name: Str, help: Str) -> Text {
    Key::new(name, Syntax::Program, help, unless_empty)
}

pub(super) const fn path(name: Str, help: Str) -> Path {
    Key::new(name, Syntax::Path, help, unless_empty)
}

pub(super) const fn paths(name: Str, help: Str) -> Paths {
    Key::new(name, Syntax::Paths, help, items)
}

fn variant<T: Named>(value: &str) -> T {
    T::named(value).unwrap_or_default()
}

fn unless_empty<T: From<String>>(value: &str) -> Option<T> {
    if value.is_empty() { None } else { Some(value.to_owned().into()) }
}

fn items<T: From<String>>(value: &str) -> Vec<T> {
    value.split(';').filter_map(unless_empty).collect()
}

fn words(value: &str) -> Vec<String> {
    shlex::split(value).unwrap_or_default()
}
