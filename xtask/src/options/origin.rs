//! Where the value of an option came from.

use std::fmt;

use serde::{Deserialize, Serialize};

const EARLIER: &str = ", as it was at an earlier configure";

/// It is stored as the text that people read.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(from = "String", into = "String")]
pub enum Origin {
    Default,
    /// The project's own default.
    Project,
    Variable(String),
    /// A variable that is no longer set.
    EarlierVariable(String),
    /// `-D`, with the name as it was typed.
    Define(String),
    /// A flag that stands for an option, such as `--target`.
    Flag(String),
    Preset(String),
    /// The `file:line` of a CMake script.
    Script(String),
}

impl Origin {
    /// Whether the user set it on the command line, or in a preset or a script.
    pub fn is_chosen(&self) -> bool {
        matches!(self, Origin::Define(_) | Origin::Flag(_) | Origin::Preset(_) | Origin::Script(_))
    }
}

impl fmt::Display for Origin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Origin::Default => f.write_str("default"),
            Origin::Project => f.write_str("the manifest"),
            Origin::Variable(text) | Origin::Flag(text) | Origin::Script(text) => f.write_str(text),
            Origin::EarlierVariable(name) => write!(f, "{name}{EARLIER}"),
            Origin::Define(name) => write!(f, "-D{name}"),
            Origin::Preset(name) => write!(f, "preset `{name}`"),
        }
    }
}

impl From<Origin> for String {
    fn from(origin: Origin) -> String {
        origin.to_string()
    }
}

impl From<String> for Origin {
    fn from(stored: String) -> Origin {
        let preset = stored.strip_prefix("preset `").and_then(|rest| rest.strip_suffix('`'));
        if let Some(name) = preset {
            return Origin::Preset(name.to_owned());
        } else if let Some(name) = stored.strip_prefix("-D") {
            return Origin::Define(name.to_owned());
        } else if let Some(name) = stored.strip_suffix(EARLIER) {
            return Origin::EarlierVariable(name.to_owned());
        }
        match stored.as_str() {
            "default" => Origin::Default,
            "the manifest" => Origin::Project,
            text if text.starts_with('-') => Origin::Flag(stored),
            text if text.contains(':') => Origin::Script(stored),
            _ => Origin::Variable(stored),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_origin_comes_back_from_its_stored_text() {
        let origins = [
            (Origin::Default, "default"),
            (Origin::Project, "the manifest"),
            (Origin::Variable("CC".into()), "CC"),
            (Origin::EarlierVariable("CC".into()), "CC, as it was at an earlier configure"),
            (Origin::Define("CMAKE_C_COMPILER".into()), "-DCMAKE_C_COMPILER"),
            (Origin::Flag("--target".into()), "--target"),
            (Origin::Preset("ci:arm".into()), "preset `ci:arm`"),
            (Origin::Script("/src/arm.cmake:3".into()), "/src/arm.cmake:3"),
        ];
        for (origin, text) in origins {
            assert_eq!(origin.to_string(), text);
            assert_eq!(Origin::from(text.to_owned()), origin);
        }
    }
}
