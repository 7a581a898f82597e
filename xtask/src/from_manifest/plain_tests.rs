//! A manifest's `[tests]`, as the files that CTest and our own runner both read.

use std::collections::HashMap;

use itertools::Itertools;

use super::context::Context;
use crate::error::{Error, Result};
use crate::manifest::plain_tests::PlainTest;
use crate::options::opt;
use crate::project::{Content, File, Named};

/// Open MPI would refuse more ranks than cores, and the root user of a container.
const FOR_OPEN_MPI: [&str; 4] = [
    "OMPI_MCA_rmaps_base_oversubscribe=1",
    "PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe",
    "OMPI_ALLOW_RUN_AS_ROOT=1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1",
];

/// `programs` holds the file of each executable. `mpiexec` is that of the MPI which they link.
pub fn files(
    context: Context,
    programs: &HashMap<&str, String>,
    mpiexec: Option<&str>,
) -> Result<Vec<File>> {
    let tests = &context.manifest.plain_tests;
    if tests.is_empty() {
        return Ok(Vec::new());
    }
    require_fixtures(tests)?;
    let mut text = "# Written by offconf. Edit the manifest instead.\n".to_owned();
    for test in tests {
        text += &declaration(context, test, programs, mpiexec.unwrap_or("mpiexec"));
    }
    let settings = format!("TimeOut: {}\n", context.options.get(opt::TEST_TIMEOUT));
    let files = [("CTestTestfile.cmake", text), ("DartConfiguration.tcl", settings)];
    Ok(files
        .map(|(name, text)| File { path: Named::ours(name), content: Content::Text(text) })
        .into())
}

fn declaration(
    context: Context,
    test: &PlainTest,
    programs: &HashMap<&str, String>,
    mpiexec: &str,
) -> String {
    let (mut words, mut properties) = (Vec::new(), test.properties.clone());
    properties.extend(test.backend.map(|backend| ("OFFCONF_BACKEND", backend.to_string())));
    if let Some(ranks) = test.ranks {
        words = context.options.get(opt::MPI_LAUNCHER);
        if words.is_empty() {
            words.push(mpiexec.to_owned());
            properties.push(("OFFCONF_MAY_USE_SRUN", "ON".to_owned()));
        }
        words.extend(["-n".to_owned(), ranks.to_string()]);
        properties.splice(..0, FOR_OPEN_MPI.map(|setting| ("ENVIRONMENT", setting.to_owned())));
    }

    let (name, outline) = (test.program.as_str(), &context.manifest.outline);
    let dependency = context.facts.dependencies.get(name).and_then(|found| found.path.as_ref());
    if let Some(file) = programs.get(name) {
        let emulator = &context.facts.toolchain.emulator;
        words.extend_from_slice(emulator);
        words.push(context.build.join(file).into());
        if context.facts.toolchain.target.cross {
            properties.extend(emulator.iter().map(|word| ("OFFCONF_EMULATOR", word.clone())));
        }
    } else if let Some(path) = dependency {
        words.push(path.to_string());
    } else if outline.has("executables", name) || outline.has("dependencies", name) {
        words.push(name.to_owned());
        properties.push(("DISABLED", "ON".to_owned()));
        properties.push(("OFFCONF_OFF", format!("`{name}` is switched off, or was not found")));
    } else if name.contains('/') {
        words.push(test.program.path().into());
    } else {
        words.push(name.to_owned());
    }

    let words = words.iter().chain(&test.args).map(|word| quote(word)).join(" ");
    let pairs = properties.iter().map(|(name, value)| format!("{name} {}", quote(value))).join(" ");
    let name = quote(test.name.as_str());
    format!("add_test({name} {words})\nset_tests_properties({name} PROPERTIES {pairs})\n")
}

/// CTest would take a misspelt fixture for one that needs no setting up.
fn require_fixtures(tests: &[PlainTest]) -> Result<()> {
    let pairs = tests.iter().flat_map(|test| &test.properties);
    let served = pairs.filter(|(name, _)| ["FIXTURES_SETUP", "FIXTURES_CLEANUP"].contains(name));
    let known = served.map(|(_, fixture)| fixture.as_str()).unique().collect_vec();
    let mut problems = Error::default();
    for fixture in tests.iter().flat_map(|test| &test.fixtures) {
        if !known.contains(&fixture.as_str()) {
            let error = fixture.error(format!("no test sets up or cleans up `{}`", fixture.value));
            problems.add(error.suggest(fixture.as_str(), known.iter().copied()));
        }
    }
    problems.or(())
}

/// One argument of CMake's language that stays as it is.
fn quote(text: &str) -> String {
    let text = text.replace('\\', "\\\\").replace('"', "\\\"").replace('$', "\\$");
    format!("\"{}\"", text.replace('\r', "\\r"))
}
