//! A new interpreter, with its commands and the variables that CMake starts with.

use std::path::{Path, PathBuf};

use crate::interpreter::{Interpreter, Start};
use crate::value::Value;
use crate::{VERSION, commands, paths};

impl Interpreter {
    pub fn new(start: Start) -> Interpreter {
        let mut cx = Interpreter::bare(start);
        commands::define_all(&mut cx);
        for name in ["CMAKE_SOURCE_DIR", "CMAKE_CURRENT_SOURCE_DIR"] {
            cx.set(name, cx.source_dir().clone());
        }
        for name in ["CMAKE_BINARY_DIR", "CMAKE_CURRENT_BINARY_DIR"] {
            cx.set(name, cx.binary_dir().clone());
        }
        let parts = ["CMAKE_MAJOR_VERSION", "CMAKE_MINOR_VERSION", "CMAKE_PATCH_VERSION"];
        parts.iter().zip(VERSION.split('.')).for_each(|(name, part)| cx.set(name, part));
        for (name, value) in [
            ("CMAKE_VERSION", VERSION),
            ("CMAKE_TWEAK_VERSION", "0"),
            ("CMAKE_FILES_DIRECTORY", "/CMakeFiles"),
            ("CMAKE_HOST_EXECUTABLE_SUFFIX", ""),
            ("CMAKE_HOST_SYSTEM_NAME", "Linux"),
            ("CMAKE_HOST_LINUX", "1"),
            ("CMAKE_HOST_UNIX", "1"),
            ("LINUX", "1"),
            ("UNIX", "1"),
        ] {
            cx.set(name, value);
        }
        cx
    }

    /// Names the program that stands for `cmake`. `ctest` and `cpack` lie beside it.
    pub fn set_cmake_command(&mut self, program: &Value) {
        self.set("CMAKE_COMMAND", program);
        self.set("CMAKE_CTEST_COMMAND", paths::absolute(b"../ctest", program));
        self.set("CMAKE_CPACK_COMMAND", paths::absolute(b"../cpack", program));
    }

    /// Takes CMake's modules from this `Modules` folder.
    pub fn set_modules_dir(&mut self, folder: Value) {
        self.set("CMAKE_ROOT", paths::folder(&folder));
        self.modules_dir = Some(folder);
    }

    /// Takes CMake's modules from the first installed CMake on PATH, if there is one.
    pub fn find_installed_modules(&mut self) {
        let search_path = self.env("PATH").unwrap_or_default();
        let mut folders = std::env::split_paths(search_path.os_str()).filter(|it| it.is_absolute());
        if let Some(modules) = folders.find_map(|folder| modules_beside(&folder.join("cmake"))) {
            self.consult(&modules);
            self.set_modules_dir(modules.into());
        }
    }
}

/// The modules of a CMake that was installed from a package, an archive or a Python wheel.
pub fn modules_beside(program: &Path) -> Option<PathBuf> {
    if !program.is_file() {
        return None;
    }
    let program = program.canonicalize().ok()?;
    let prefix = program.parent()?.parent()?;
    let in_share = |share: PathBuf| {
        let modules = starting_with(&share, "cmake").into_iter().map(|root| root.join("Modules"));
        modules.rev().find(|modules| modules.join("CMake.cmake").is_file())
    };
    let in_wheel = |packages: PathBuf| in_share(packages.join("cmake/data/share"));
    in_share(prefix.join("share")).or_else(|| in_wheel(prefix.to_owned())).or_else(|| {
        let pythons = starting_with(&prefix.join("lib"), "python").into_iter();
        let packages = pythons.flat_map(|it| [it.join("site-packages"), it.join("dist-packages")]);
        packages.into_iter().find_map(in_wheel)
    })
}

/// The folder's entries whose names start so, in order.
fn starting_with(folder: &Path, start: &str) -> Vec<PathBuf> {
    let entries = folder.read_dir().into_iter().flatten().flatten();
    let wanted =
        entries.filter(|it| it.file_name().as_encoded_bytes().starts_with(start.as_bytes()));
    let mut paths: Vec<_> = wanted.map(|entry| entry.path()).collect();
    paths.sort();
    paths
}
