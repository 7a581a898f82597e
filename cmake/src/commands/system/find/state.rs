//! What the searches of a run share.

use crate::{Interpreter, Value};

/// Which searches explain themselves, as `--debug-find` and its variants ask.
#[derive(Default)]
pub struct FindDebug {
    pub all: bool,
    pub packages: Vec<Value>,
    pub variables: Vec<Value>,
}

/// The calls of `find_package` that are under way, the outermost first.
#[derive(Default)]
pub struct Packages(pub Vec<OpenPackage>);

pub struct OpenPackage {
    pub name: Value,
    /// From `<Name>_ROOT`. They are searched by everything that the package's files look for.
    pub roots: Vec<Value>,
    pub is_global: bool,
}

pub fn open_packages(cx: &Interpreter) -> &[OpenPackage] {
    cx.existing_state::<Packages>().map_or(&[], |packages| &packages.0)
}

/// Whether an imported target that is made now is visible in every directory.
pub fn imports_are_global(cx: &Interpreter) -> bool {
    open_packages(cx).iter().any(|package| package.is_global)
}

pub fn is_debugging(cx: &Interpreter, variable: Option<&Value>) -> bool {
    let is_asked = |debug: &FindDebug| {
        debug.all
            || variable.is_some_and(|variable| debug.variables.contains(variable))
            || open_packages(cx).iter().any(|package| debug.packages.contains(&package.name))
    };
    cx.is_on("CMAKE_FIND_DEBUG_MODE") || cx.existing_state().is_some_and(is_asked)
}
