//! What must be found out before a name has a value.

use std::fmt;

use super::outline::Outline;
use super::values::{Value, Values};
use crate::languages::Language;

/// The built-in names, with a sentence each. `NAME` stands for one that the manifest defines.
pub const BUILT_IN_NAMES: &[(&str, &str)] = &[
    ("source", "The folder of this manifest."),
    ("build", "The folder that matches it under the build directory."),
    ("project.source", "The top source folder."),
    ("project.build", "The build directory."),
    ("project.name", "The project's name."),
    ("project.version", "Its version."),
    ("project.version.major", "The first number of the version."),
    ("project.version.minor", "The second."),
    ("project.version.patch", "The third."),
    ("offconf.path", "This program, which a generator can run as its `script`."),
    ("options.NAME", "Any option, also a built-in one such as `options.build-type`."),
    ("target.triple", "The triple that host code is built for."),
    ("target.cpu", "Its CPU, such as `x86_64`, `aarch64` or `powerpc64le`."),
    ("target.cross", "Whether this is a cross build."),
    ("compiler.family", "`gcc` or `clang`: the C compiler, or the C++ compiler if there is none."),
    ("compiler.version", "Its version."),
    ("compiler.path", "Its path."),
    ("dependencies.NAME", "Whether the dependency was found."),
    ("dependencies.NAME.version", "Its version."),
    ("dependencies.NAME.path", "Its path, if it is a program."),
    ("dependencies.NAME.compile-flags", "The list of its compiler flags."),
    ("dependencies.NAME.link-flags", "The list of its linker flags."),
    ("dependencies.NAME.values.KEY", "A further answer, such as LLVM's `rtti` or `targets`."),
    ("plugins.NAME", "Whether the plugin is built."),
    ("plugins.NAME.linkage", "`link`, `dlopen` or empty."),
    ("plugins.NAME.tests", "Whether its tests are enabled."),
    ("plugins.NAME.file", "The name of its file."),
    ("built.plugins", "The list of the plugins that are built."),
    ("built.archs", "The list of GPU architectures."),
    ("built.bitcode", "Whether the device libraries are built."),
    ("cuda.found", "Whether the project uses a CUDA toolkit."),
    ("cuda.version", "Its version."),
    ("cuda.root", "Its folder."),
    ("cuda.includedir", "The folder of its `cuda.h`."),
    ("clang.found", "Whether the project uses a device compiler."),
    ("clang.version", "Its version."),
    ("clang.path", "Its path."),
];

/// The variables that templates written for CMake expect, and our names for them.
const CMAKE_NAMES: &[(&str, &str)] = &[
    ("PROJECT_NAME", "project.name"),
    ("CMAKE_PROJECT_NAME", "project.name"),
    ("PROJECT_VERSION", "project.version"),
    ("CMAKE_PROJECT_VERSION", "project.version"),
    ("PROJECT_VERSION_MAJOR", "project.version.major"),
    ("PROJECT_VERSION_MINOR", "project.version.minor"),
    ("PROJECT_VERSION_PATCH", "project.version.patch"),
    ("PROJECT_SOURCE_DIR", "project.source"),
    ("CMAKE_SOURCE_DIR", "project.source"),
    ("PROJECT_BINARY_DIR", "project.build"),
    ("CMAKE_BINARY_DIR", "project.build"),
];

/// The answer to one question gives one name, or a few that belong together, their values.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Question {
    /// A key of the top `[project]`.
    Project(&'static str),
    /// A variable or a check.
    Value(&'static str),
    /// With that of C comes the target.
    Compiler(Language),
    Dependency(&'static str),
    /// The CUDA toolkit and the device compiler.
    GpuTools,
    Plugin(&'static str),
    BuiltPlugins,
    /// The architectures, and whether device libraries are built for them.
    DeviceCode,
}

/// The kinds of question for the machine. While one of a kind is being answered from the whole
/// manifest, only those before it are asked.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Stage {
    Dependencies,
    Checks,
    GpuTools,
    Plugins,
    DeviceCode,
    End,
}

impl Question {
    /// `None` for an option, a folder, and a name that nothing defines.
    pub fn behind(name: &str, outline: &Outline) -> Option<Question> {
        let defined = |section, name| outline.find(section, name).map(|(name, _)| name);
        if let Some(name) = defined("variables", name).or_else(|| defined("checks", name)) {
            return Some(Question::Value(name));
        }
        let (family, rest) = name.split_once('.')?;
        // The name of a dependency or a plugin may hold dots itself.
        let member = || {
            let patterns = BUILT_IN_NAMES.iter().map(|(pattern, _)| *pattern);
            let mut fields =
                patterns.filter_map(|it| it.strip_prefix(family)?.strip_prefix(".NAME"));
            fields.find_map(|field| match field.strip_suffix("KEY") {
                Some(middle) => defined(family, rest.split_once(middle)?.0),
                None => defined(family, rest.strip_suffix(field)?),
            })
        };
        match (family, rest) {
            ("dependencies", _) => member().map(Question::Dependency),
            ("plugins", _) => member().map(Question::Plugin),
            _ if BUILT_IN_NAMES.iter().all(|(known, _)| *known != name) => None,
            ("project", "name") => Some(Question::Project("name")),
            ("project", _) if rest.starts_with("version") => Some(Question::Project("version")),
            ("target" | "compiler", _) => Some(Question::Compiler(Language::C)),
            ("cuda" | "clang", _) => Some(Question::GpuTools),
            ("built", "plugins") => Some(Question::BuiltPlugins),
            ("built", _) => Some(Question::DeviceCode),
            _ => None,
        }
    }

    /// The same for a variable of CMake's that comes from the machine.
    pub fn behind_cmake_name(name: &str, outline: &Outline) -> Option<Question> {
        if name.starts_with("CMAKE_CXX_COMPILER") {
            return Some(Question::Compiler(Language::Cxx));
        }
        if name.starts_with("CMAKE_C_COMPILER") || name.starts_with("CMAKE_SYSTEM_") {
            return Some(Question::Compiler(Language::C));
        }
        let mut checks = name.strip_prefix("HAVE_").into_iter().chain(name.strip_suffix("_CODE"));
        checks.find_map(|check| Some(Question::Value(outline.find("checks", check)?.0)))
    }
}

/// Our name for a variable of CMake's, which also has `demo_VERSION` for each `PROJECT_VERSION`.
pub fn for_cmake_name(name: &str, project: &str) -> Option<&'static str> {
    let ending = name.strip_prefix(project);
    let fits =
        |cmake: &str| cmake == name || ending.is_some() && cmake.strip_prefix("PROJECT") == ending;
    CMAKE_NAMES.iter().find(|(cmake, _)| fits(cmake)).map(|(_, ours)| *ours)
}

/// The names that a key of `[project]` gives a value.
pub fn project_values(key: &str, text: Option<String>) -> Values {
    let mut values = Values::of(format!("project.{key}"), Value::text(text.as_ref()));
    if key == "version" {
        let numbers = text.iter().flat_map(|text| text.split(['.', '-', '+']));
        for (part, number) in ["major", "minor", "patch"].into_iter().zip(numbers) {
            values.set(format!("project.version.{part}"), Value::Text(number.to_owned()));
        }
    }
    values
}

/// The chief name that it gives a value.
impl fmt::Display for Question {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Question::Project(key) => write!(f, "project.{key}"),
            Question::Value(name) => f.write_str(name),
            Question::Compiler(Language::C) => f.write_str("compiler.path"),
            Question::Compiler(other) => write!(f, "CMAKE_{}_COMPILER", other.row().cmake_name),
            Question::Dependency(name) => write!(f, "dependencies.{name}"),
            Question::GpuTools => f.write_str("cuda.found"),
            Question::Plugin(name) => write!(f, "plugins.{name}"),
            Question::BuiltPlugins => f.write_str("built.plugins"),
            Question::DeviceCode => f.write_str("built.archs"),
        }
    }
}
