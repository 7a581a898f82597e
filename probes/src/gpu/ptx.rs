//! Versions of NVIDIA's PTX language.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

/// PTX 8.4 is `Ptx(84)`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Ptx(pub u32);

impl Ptx {
    /// Reads LLVM's name for it, `ptx84`.
    pub fn from_feature(name: &str) -> Option<Ptx> {
        name.strip_prefix("ptx")?.parse().ok().map(Ptx)
    }

    /// As LLVM's tools take it, `+ptx84`.
    pub fn feature(self) -> String {
        format!("+ptx{}", self.0)
    }
}

/// Takes `8.4`, and LLVM's `84`, `ptx84` and `+ptx84`.
impl FromStr for Ptx {
    type Err = String;

    fn from_str(text: &str) -> Result<Ptx, String> {
        let name = text.trim().trim_start_matches('+').trim_start_matches("ptx");
        let digits = match name.split_once('.') {
            Some((major, minor)) if minor.len() == 1 => format!("{major}{minor}"),
            _ => name.to_owned(),
        };
        let number = digits.parse().ok().filter(|number| (10..1000).contains(number));
        number.map(Ptx).ok_or_else(|| format!("`{text}` is not a PTX version such as 8.4"))
    }
}

impl TryFrom<String> for Ptx {
    type Error = String;

    fn try_from(text: String) -> Result<Ptx, String> {
        text.parse()
    }
}

impl From<Ptx> for String {
    fn from(ptx: Ptx) -> String {
        ptx.to_string()
    }
}

impl fmt::Display for Ptx {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.0 / 10, self.0 % 10)
    }
}
