//! What `${...}`, conditions and templates can name, and the values known so far.

use std::collections::HashMap;

use crate::cmake::is_off;

/// The built-in names, with a sentence each. `NAME` stands for one that the manifest defines.
pub const NAMES: &[(&str, &str)] = &[
    ("source", "The folder of this manifest."),
    ("build", "The folder that matches it under the build directory."),
    ("project.source", "The top source folder."),
    ("project.build", "The build directory."),
    ("project.name", "The project's name."),
    ("project.version", "Its version."),
    ("project.version.major", "The first number of the version."),
    ("project.version.minor", "The second."),
    ("project.version.patch", "The third."),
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

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Value {
    Flag(bool),
    Text(String),
    List(Vec<String>),
}

#[derive(Debug, Default)]
pub struct Values {
    known: HashMap<String, Value>,
    /// All that a name can equal, to catch a misspelt comparison.
    choices: HashMap<String, Vec<String>>,
    /// Further variables for templates alone.
    cmake: HashMap<String, Value>,
}

impl Value {
    pub const EMPTY: Value = Value::Text(String::new());

    /// Empty for `None`.
    pub fn text(text: Option<impl ToString>) -> Value {
        Value::Text(text.map(|text| text.to_string()).unwrap_or_default())
    }

    pub fn is_true(&self) -> bool {
        match self {
            Value::Flag(flag) => *flag,
            Value::Text(text) => !is_off(text),
            Value::List(items) => !items.is_empty(),
        }
    }

    /// As a manifest spells it, where a flag is most often wanted in a macro.
    pub fn spelt(&self) -> String {
        match self {
            Value::Flag(flag) => u8::from(*flag).to_string(),
            Value::Text(text) => text.clone(),
            Value::List(items) => items.join(";"),
        }
    }

    pub fn spelt_for_cmake(&self) -> String {
        match self {
            Value::Flag(flag) => if *flag { "ON" } else { "OFF" }.to_owned(),
            other => other.spelt(),
        }
    }
}

impl Values {
    pub fn get(&self, name: &str) -> Option<&Value> {
        self.known.get(name)
    }

    pub fn set(&mut self, name: impl Into<String>, value: Value) {
        self.known.insert(name.into(), value);
    }

    /// Makes `member`, a name of `family` such as `plugins`, false and all its fields empty.
    pub fn set_absent(&mut self, family: &str, member: &str) {
        let fields = NAMES.iter().filter_map(|(name, _)| {
            name.strip_prefix(family)?.strip_prefix(".NAME").filter(|field| !field.ends_with("KEY"))
        });
        for field in fields {
            let value = if field.is_empty() { Value::Flag(false) } else { Value::EMPTY };
            self.set(format!("{family}.{member}{field}"), value);
        }
    }

    pub fn set_choices(&mut self, name: &str, choices: impl IntoIterator<Item = impl ToString>) {
        let choices = choices.into_iter().map(|choice| choice.to_string());
        self.choices.insert(name.to_owned(), choices.collect());
    }

    pub fn set_for_templates(&mut self, name: impl Into<String>, value: Value) {
        self.cmake.insert(name.into(), value);
    }

    /// The text of a name in a template.
    pub fn for_template(&self, name: &str) -> Option<String> {
        let renamed = || {
            // CMake also has `demo_VERSION` for each `PROJECT_VERSION`.
            let own = name.strip_prefix(&self.get("project.name")?.spelt());
            let other = own.map(|rest| format!("PROJECT{rest}"));
            CMAKE_NAMES.iter().find(|(cmake, _)| *cmake == name || Some(*cmake) == other.as_deref())
        };
        let value = self.get(name).or_else(|| self.cmake.get(name));
        value.or_else(|| self.get(renamed()?.1)).map(Value::spelt_for_cmake)
    }

    pub(super) fn forget(&mut self, name: &str) {
        self.known.remove(name);
    }

    pub(super) fn choices(&self, name: &str) -> Option<&[String]> {
        self.choices.get(name).map(Vec::as_slice)
    }

    pub(super) fn names(&self) -> impl Iterator<Item = &str> {
        self.known.keys().map(String::as_str)
    }
}
