//! Install rules, exports, and the files that `ctest` reads.

mod arguments;
mod command;
mod evaluated;
mod export_command;
mod export_file;
mod exports;
pub mod rules;
mod script;
mod targets;
mod test_file;
mod text;

use rustc_hash::FxHashMap;

pub use self::evaluated::{Evaluated, Installed, evaluate};
use self::rules::{Rule, Rules, What};
pub use self::script::NAME as SCRIPT;
use super::generate::{Generator, shell};
use super::generated::{CustomStep, File, Generated, Group, ShellCommand};
use crate::{Builtin, DirectoryId, Place, Result, Value, list, paths, value};

pub const COMMANDS: &[(&str, Builtin)] =
    &[("install", command::install), ("export", export_command::export)];

/// Adds the scripts and the export files, and the targets that run them.
pub fn add(generator: &Generator, generated: &mut Generated) -> Result<()> {
    let (cx, none) = (generator.cx, Rules::default());
    let rules = cx.existing_state::<Rules>().unwrap_or(&none);
    let mut files = Vec::new();
    for export in &rules.build_exports {
        files.push(
            exports::of_build_tree(generator, rules, export)
                .map_err(|it| generator.at(it, export.place))?,
        );
    }
    let mut by_folder: FxHashMap<DirectoryId, Vec<(&Rule, Vec<Value>)>> = FxHashMap::default();
    for rule in &rules.rules {
        let mut exported = Vec::new();
        if let What::Export(export) = &rule.what {
            exported = exports::of_install_tree(generator, rules, rule, export)
                .map_err(|it| generator.at(it, rule.place))?;
        }
        by_folder
            .entry(rule.directory)
            .or_default()
            .push((rule, exported.iter().map(|it| it.0.clone()).collect()));
        files.extend(exported);
    }
    let is_on = |id, name: &str| value::is_on(&generator.variable(id, name));
    let top = DirectoryId::default();
    let installs = !is_on(top, "CMAKE_SKIP_INSTALL_RULES");
    for id in cx.directory_ids() {
        let here = |name: &str| paths::absolute(name.as_bytes(), &cx.directory(id).binary_dir);
        if installs {
            let own = by_folder.get(&id).map_or(&[][..], Vec::as_slice);
            files.push((here(script::NAME), script::text(generator, id, own)?));
        }
        if installs && !rules.rules.is_empty() {
            add_install_targets(generator, id, generated);
        }
        if is_on(id, "CMAKE_TESTING_ENABLED") {
            files.push((here(test_file::NAME), test_file::text(generator, id)?));
        }
        if is_on(top, "CMAKE_TESTING_ENABLED") {
            let mut words = vec![generator.variable(id, "CMAKE_CTEST_COMMAND")];
            words.extend(list::split(&generator.variable(id, "CMAKE_CTEST_ARGUMENTS")));
            let builds = cx
                .directory_variable(id, "CMAKE_SKIP_TEST_ALL_DEPENDENCY")
                .is_some_and(|it| value::is_off(it));
            add_target(generator, id, "test", &words, builds, generated);
        }
    }
    add_package_targets(generator, generated);
    // Two rules may install one export file, each for its own component.
    let files: indexmap::IndexMap<Value, String> = files.into_iter().collect();
    generated.files.extend(files.into_iter().map(|(path, text)| File {
        path: generator.relative(&path),
        place: Place::default(),
        content: text.into_bytes(),
        mode: None,
    }));
    Ok(())
}

fn add_install_targets(generator: &Generator, id: DirectoryId, generated: &mut Generated) {
    let builds = !value::is_on(&generator.variable(id, "CMAKE_SKIP_INSTALL_ALL_DEPENDENCY"));
    for (name, flag) in [
        ("install", None),
        ("install/local", Some("-DCMAKE_INSTALL_LOCAL_ONLY=1")),
        ("install/strip", Some("-DCMAKE_INSTALL_DO_STRIP=1")),
    ] {
        let mut words = vec![generator.variable(id, "CMAKE_COMMAND")];
        words.extend(flag.into_iter().chain(["-P", script::NAME]).map(Value::from));
        add_target(generator, id, name, &words, builds, generated);
    }
}

/// The targets that run the `cpack` on PATH, where `include(CPack)` has written its settings.
fn add_package_targets(generator: &Generator, generated: &mut Generated) {
    let top = DirectoryId::default();
    for (name, file) in
        [("package", "CPackConfig.cmake"), ("package_source", "CPackSourceConfig.cmake")]
    {
        let file = paths::absolute(file.as_bytes(), &generator.cx.directory(top).binary_dir);
        if file.path().is_file() && generator.model().find(top, name.as_bytes()).is_none() {
            let words = ["cpack".into(), "--config".into(), file];
            add_target(generator, top, name, &words, name == "package", generated);
        }
    }
}

/// A Ninja target that runs a command in a folder every time.
fn add_target(
    generator: &Generator,
    id: DirectoryId,
    name: &str,
    words: &[Value],
    builds_first: bool,
    generated: &mut Generated,
) {
    let folder = &generator.cx.directory(id).binary_dir;
    let here = |name: &str| generator.relative(&paths::absolute(name.as_bytes(), folder));
    let never_written = here(&format!("CMakeFiles/{}.util", name.replace('/', "-")));
    let line = words.iter().map(|word| shell::quote(word)).collect::<Vec<_>>().join(" ");
    generated.steps.push(CustomStep {
        place: Place::default(),
        command: ShellCommand { folder: folder.to_string(), lines: vec![line] },
        comment: Some(format!("Running {name}")),
        outputs: vec![never_written.clone()],
        depends: Vec::new(),
        after: if builds_first { vec![here("all")] } else { Vec::new() },
        depfile: None,
        pool: Some("console".to_owned()),
    });
    generated.groups.push(Group {
        name: here(name),
        place: Place::default(),
        members: vec![never_written],
    });
}
