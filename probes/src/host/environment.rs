//! A snapshot of environment variables, so that nothing else reads or changes the process's own.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

/// Variables that change what compilers and linkers do. Every process result rests on them.
pub const TOOL_VARIABLES: &[&str] = &[
    "PATH",
    "LD_LIBRARY_PATH",
    "LIBRARY_PATH",
    "LD_RUN_PATH",
    "CPATH",
    "C_INCLUDE_PATH",
    "CPLUS_INCLUDE_PATH",
    "COMPILER_PATH",
    "GCC_EXEC_PREFIX",
    "NVCC_PREPEND_FLAGS",
    "NVCC_APPEND_FLAGS",
    "NVCC_CCBIN",
    "HIPCC_COMPILE_FLAGS_APPEND",
    "HIP_CLANG_PATH",
];

#[derive(Debug, Clone, Default)]
pub struct Environment(BTreeMap<OsString, OsString>);

impl Environment {
    /// This process's variables as the user set them, without the library folders `cargo run` adds.
    pub fn current() -> Environment {
        let mut environment = Environment(std::env::vars_os().collect());
        if environment.get("CARGO_MANIFEST_DIR").is_some() {
            environment.strip_cargo_folders();
        }
        environment
    }

    /// The value as text. Bytes that are not UTF-8 become U+FFFD.
    pub fn get(&self, name: &str) -> Option<String> {
        self.0.get(OsStr::new(name)).map(|value| value.to_string_lossy().into_owned())
    }

    /// Sets a variable, or with `None` removes it.
    pub fn set(&mut self, name: &str, value: Option<&str>) {
        match value {
            Some(value) => self.0.insert(name.into(), value.into()),
            None => self.0.remove(OsStr::new(name)),
        };
    }

    pub fn iter(&self) -> impl Iterator<Item = (&OsString, &OsString)> {
        self.0.iter()
    }

    fn strip_cargo_folders(&mut self) {
        let Some(list) = self.0.remove(OsStr::new("LD_LIBRARY_PATH")) else { return };
        let program = std::env::current_exe().unwrap_or_default();
        let is_cargos = |folder: &PathBuf| {
            program.parent().is_some_and(|output| folder.starts_with(output))
                || folder.components().any(|part| part.as_os_str() == "rustlib")
                || is_rustup_toolchain(folder)
        };
        let kept: Vec<_> = std::env::split_paths(&list).filter(|entry| !is_cargos(entry)).collect();
        if let (false, Ok(list)) = (kept.is_empty(), std::env::join_paths(&kept)) {
            self.0.insert("LD_LIBRARY_PATH".into(), list);
        }
    }
}

fn is_rustup_toolchain(folder: &Path) -> bool {
    folder.ancestors().nth(2).is_some_and(|above| above.ends_with("toolchains"))
        && folder.join("rustlib").is_dir()
}

impl<K: Into<OsString>, V: Into<OsString>> FromIterator<(K, V)> for Environment {
    fn from_iter<I: IntoIterator<Item = (K, V)>>(pairs: I) -> Environment {
        Environment(pairs.into_iter().map(|(name, value)| (name.into(), value.into())).collect())
    }
}
