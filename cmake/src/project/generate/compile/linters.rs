//! The linters that run beside the compiler.

use crate::project::generate::{Generator, shell};
use crate::project::generated::{Compiles, Generated};
use crate::project::model::TargetId;
use crate::{Result, list, paths, value};

/// Each property's ending with its option of `cmake -E __run_co_compile`, in the order they run.
const LINTERS: [(&str, &str); 4] = [
    ("INCLUDE_WHAT_YOU_USE", "--iwyu"),
    ("CLANG_TIDY", "--tidy"),
    ("CPPLINT", "--cpplint"),
    ("CPPCHECK", "--cppcheck"),
];

impl Generator<'_> {
    /// Adds the group. A source that is linted gets one of its own, whose launcher lints it.
    pub(super) fn add_with_linters(
        &self,
        id: TargetId,
        mut group: Compiles,
        generated: &mut Generated,
    ) -> Result<()> {
        let linters = self.linters(id, &group.language)?;
        if linters.is_empty() {
            generated.compiles.push(group);
            return Ok(());
        }
        let fixes = self.fixes_folder(id, &group.language)?;
        let program = self.variable(self.model[id].directory, "CMAKE_COMMAND").to_string();
        // A launcher of the rule takes in the linters, and the compiler's own does not.
        let of_rule = self.rule_launcher(id, "RULE_LAUNCH_COMPILE")?.len();
        let mut skipped = Vec::new();
        for source in std::mem::take(&mut group.sources) {
            if self.skips_linting(id, &source.path) {
                skipped.push(source);
                continue;
            }
            let (outer, inner) = group.launcher.split_at(of_rule);
            let mut launcher = outer.to_vec();
            launcher.extend([&program, "-E", "__run_co_compile"].map(String::from));
            if !inner.is_empty() {
                launcher.push(format!("--launcher={}", list::join(inner)));
            }
            for (option, words) in &linters {
                let mut words = words.clone();
                if let ("--tidy", Some(folder)) = (*option, &fixes) {
                    words.push(format!("--export-fixes={folder}/{}.yaml", source.object));
                }
                launcher.push(format!("{option}={}", list::join(words)));
            }
            launcher.extend([format!("--source={}", source.path), "--".to_owned()]);
            generated.compiles.push(Compiles { launcher, sources: vec![source], ..group.clone() });
        }
        if !skipped.is_empty() {
            generated.compiles.push(Compiles { sources: skipped, ..group });
        }
        Ok(())
    }

    /// The option and the command of each linter that the target has.
    fn linters(&self, id: TargetId, language: &str) -> Result<Vec<(&'static str, Vec<String>)>> {
        let driver = match language {
            "C" => "--driver-mode=gcc",
            "CXX" => "--driver-mode=g++",
            _ => return Ok(Vec::new()),
        };
        let mut all = Vec::new();
        for (ending, option) in LINTERS {
            let property = format!("{language}_{ending}");
            if !self.model[id].properties.has(&property) {
                continue;
            }
            let scope = self.for_language(id, language).scope;
            let mut words = shell::texts(&self.own_items(scope, id, &property)?);
            if words.is_empty() {
                continue;
            }
            // Clang's tools would guess the language from the compiler's name.
            let has_driver = words.iter().any(|word| word.starts_with("--driver-mode="));
            match option {
                "--iwyu" if !has_driver => words.push(driver.to_owned()),
                "--tidy" => words.push(format!("--extra-arg-before={driver}")),
                _ => {}
            }
            all.push((option, words));
        }
        Ok(all)
    }

    fn fixes_folder(&self, id: TargetId, language: &str) -> Result<Option<String>> {
        let given = self.evaluated(id, &format!("{language}_CLANG_TIDY_EXPORT_FIXES_DIR"))?;
        let base = &self.cx.directory(self.model[id].directory).binary_dir;
        Ok(given.filter(|it| !it.is_empty()).map(|it| self.relative(&paths::absolute(&it, base))))
    }

    /// What the source says counts before what its target says.
    fn skips_linting(&self, id: TargetId, source: &str) -> bool {
        let own =
            self.source_properties(id, source.as_bytes()).and_then(|it| it.get("SKIP_LINTING"));
        own.map_or_else(|| self.model[id].properties.is_on("SKIP_LINTING"), |it| value::is_on(&it))
    }
}
