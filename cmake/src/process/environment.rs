//! Changes to a child's environment, as `ENVIRONMENT_MODIFICATION` spells them.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::process::Command;

use bstr::ByteSlice;

/// Variables to set, or with `None` to remove.
#[derive(Default)]
pub struct Changes(BTreeMap<Vec<u8>, Option<Vec<u8>>>);

impl Changes {
    /// Takes `NAME=value`, or a bare name to remove.
    pub fn put(&mut self, setting: &[u8]) {
        match setting.split_once_str("=") {
            Some((name, value)) => self.0.insert(name.to_vec(), Some(value.to_vec())),
            None => self.0.insert(setting.to_vec(), None),
        };
    }

    pub fn get(&self, name: &[u8]) -> Option<&Option<Vec<u8>>> {
        self.0.get(name)
    }

    /// Takes `NAME=operation:value`. `original` gives a variable's value before any change.
    pub fn modify(
        &mut self,
        modification: &[u8],
        original: impl FnOnce(&[u8]) -> Option<Vec<u8>>,
    ) -> Result<(), String> {
        let missing = |what| format!("Missing {what} in: {}", modification.as_bstr());
        let (name, rest) = modification
            .split_once_str("=")
            .ok_or_else(|| missing("`=` after the variable name"))?;
        let (operation, value) =
            rest.split_once_str(":").ok_or_else(|| missing("`:` after the operation"))?;
        let current = || self.0.get(name).cloned().unwrap_or_else(|| original(name));
        let join = |first: &[u8], glue: &[u8], second: &[u8], old: &[u8]| {
            Some([first, if old.is_empty() { b"" } else { glue }, second].concat())
        };
        let glue: &[u8] = match operation {
            b"path_list_append" | b"path_list_prepend" => b":",
            b"cmake_list_append" | b"cmake_list_prepend" => b";",
            _ => b"",
        };
        let new = match operation {
            b"reset" => {
                self.0.remove(name);
                return Ok(());
            }
            b"set" => Some(value.to_vec()),
            b"unset" => None,
            b"string_append" | b"path_list_append" | b"cmake_list_append" => {
                let old = current().unwrap_or_default();
                join(&old, glue, value, &old)
            }
            b"string_prepend" | b"path_list_prepend" | b"cmake_list_prepend" => {
                let old = current().unwrap_or_default();
                join(value, glue, &old, &old)
            }
            other => {
                let other = other.as_bstr();
                return Err(format!("Unrecognized environment manipulation argument: {other}"));
            }
        };
        self.0.insert(name.to_vec(), new);
        Ok(())
    }

    pub fn apply(&self, command: &mut Command) {
        for (name, value) in &self.0 {
            match value {
                Some(value) => command.env(OsStr::from_bytes(name), OsStr::from_bytes(value)),
                None => command.env_remove(OsStr::from_bytes(name)),
            };
        }
    }
}
