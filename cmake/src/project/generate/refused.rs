//! Errors for the properties and variables that the tables of `support` refuse.

use std::sync::LazyLock;

use super::Generator;
use super::support::{self, Support, Table};
use crate::project::model::{TargetId, TargetKind};
use crate::{Error, Place, Result, Value, value};

/// Each name with its advice.
type Refused = LazyLock<Vec<(String, &'static str)>>;

static OF_TARGETS: Refused = LazyLock::new(|| refused_in(&support::TARGET));
static OF_SOURCES: Refused = LazyLock::new(|| refused_in(&support::SOURCE));
static VARIABLES: Refused = LazyLock::new(|| refused_in(&support::VARIABLES));

const SCAN: &str = "CXX_SCAN_FOR_MODULES";

fn refused_in(table: &Table) -> Vec<(String, &'static str)> {
    let mut all = Vec::new();
    for (support, name) in table.entries() {
        if let Support::Refused(advice) = support {
            all.extend(["C", "CXX"].map(|language| (name.replace("<LANG>", language), advice)));
        }
    }
    all.dedup();
    all
}

/// `FULL` is the usual one of the strategies that name objects.
fn asks_for_something(value: &Value) -> bool {
    !value::is_off(value) && value != "FULL"
}

impl Generator<'_> {
    pub(super) fn check_supported(&self) -> Result<()> {
        for directory in self.cx.directory_ids() {
            for (name, advice) in VARIABLES.iter() {
                if self.cx.directory_variable(directory, name).is_some_and(asks_for_something) {
                    return Err(self.refusal(name, advice, self.variable_place(directory, name)));
                }
            }
        }
        self.model.target_ids().try_for_each(|id| self.check_target(id))
    }

    fn check_target(&self, id: TargetId) -> Result<()> {
        let target = &self.model[id];
        for (name, advice) in OF_TARGETS.iter() {
            if target.properties.has(name)
                && self.would_act(id, name)?
                && self.evaluated(id, name)?.is_some_and(|it| asks_for_something(&it))
            {
                let what = format!("{name}, which `{}` has,", target.name);
                return Err(self.refusal(&what, advice, self.place_of(id, name)));
            }
        }
        for (name, advice) in OF_SOURCES.iter() {
            if !self.would_act(id, name)? {
                continue;
            }
            for source in &self.sources(id)?.files {
                let own = self.source_properties(id, &source.path);
                if let Some([entry, ..]) = own.map(|it| it.entries(name)) {
                    return Err(self.refusal(name, advice, entry.place));
                }
            }
        }
        self.check_no_modules(id)
    }

    /// Refuses a target that asks for C++ modules in a source that CMake would scan for them.
    fn check_no_modules(&self, id: TargetId) -> Result<()> {
        // Only CMake 3.30 to 4.4 need this for `import std`, so the tables lack it.
        const STD: &str = "CXX_MODULE_STD";
        let target = &self.model[id];
        if !target.compiles() {
            return Ok(());
        }
        let wants_std = self.evaluated(id, STD)?.is_some_and(|it| value::is_on(&it));
        for unit in self.units(id)?.iter().filter(|unit| unit.source.language == "CXX") {
            let own = self.source_properties(id, &unit.source.path).filter(|it| it.has(SCAN));
            let (name, place) = match own.unwrap_or(&target.properties).entries(SCAN) {
                [entry, ..] if !value::is_on(&entry.value) => continue,
                _ if wants_std => (STD, self.place_of(id, STD)),
                [entry, ..] => (SCAN, entry.place),
                [] => continue,
            };
            if self.may_have_modules(id)? {
                let what = format!("{name}, which `{}` has,", target.name);
                return Err(self.refusal(&what, support::NO_MODULES, place));
            }
        }
        Ok(())
    }

    /// Whether CMake would do anything for this property of the target, or of its sources.
    fn would_act(&self, id: TargetId, property: &str) -> Result<bool> {
        let target = &self.model[id];
        Ok(match property.split('_').next().unwrap_or_default() {
            "INTERFACE" => true,
            _ if !target.compiles() => false,
            // `check_no_modules` looks at each source.
            _ if property == SCAN => false,
            "AUTOMOC" | "AUTORCC" | "AUTOUIC" => self.has_qt(id),
            "INSTALL" => target.kind == TargetKind::Object && target.is_installed,
            language @ ("C" | "CXX") => {
                !target.properties.is_on("SKIP_LINTING")
                    && self.units(id)?.iter().any(|unit| unit.source.language == language)
            }
            _ => true,
        })
    }

    fn has_qt(&self, id: TargetId) -> bool {
        let directory = self.model[id].directory;
        let versions = ["QT_VERSION_MAJOR", "Qt5Core_VERSION_MAJOR", "Qt6Core_VERSION_MAJOR"];
        let is_known = |name: &str| {
            self.cx.directory_variable(directory, name).is_some()
                || self.cx.directory(directory).properties.get(name).is_some()
        };
        let is_target = |name: &str| self.model.find(directory, name.as_bytes()).is_some();
        versions.into_iter().any(is_known) || ["Qt5::Core", "Qt6::Core"].into_iter().any(is_target)
    }

    fn refusal(&self, what: &str, advice: &str, place: Place) -> Error {
        self.at(Error::new(format!("{what} is not supported")).help(advice), place)
    }
}
