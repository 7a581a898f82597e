//! The plain tests of a graph.

use std::collections::BTreeMap;

use camino::Utf8Path;

use super::compile::real_path;
use crate::error::{Error, Result};
use crate::runner::plain::{self, Test};

/// Reads the test files among `files`, as if they lay in `build`.
pub fn read(files: &BTreeMap<String, Vec<u8>>, build: &Utf8Path) -> Result<BTreeMap<String, Test>> {
    let listings = files.iter().filter(|(name, _)| name.ends_with("CTestTestfile.cmake"));
    if listings.clone().next().is_none() {
        return Ok(BTreeMap::new());
    }
    for (name, bytes) in listings {
        let path = build.join(name);
        std::fs::create_dir_all(path.parent().unwrap_or(build))
            .and_then(|()| std::fs::write(&path, bytes))
            .map_err(|error| Error::io("write", &path, error))?;
    }
    let tests = plain::read(build, "")?.tests.into_iter().filter(|test| !test.is_disabled);
    Ok(tests.map(|test| (test.name.clone(), test)).collect())
}

/// All that bears on its verdict.
pub fn describe(test: &Test) -> Vec<String> {
    let is_said = |name: &str| {
        name != "WORKING_DIRECTORY"
            && name != "COST"
            && !name.contains("_BACKTRACE")
            && !name.starts_with("OFFCONF_")
            && !name.starts_with("_CMAKE")
    };
    let mut properties = Vec::new();
    for (name, value) in test.properties.iter().filter(|(name, _)| is_said(name)) {
        let items = crate::cmake::items(value).into_iter().filter(|item| !item.is_empty());
        let spelt = |item: String| match crate::cmake::truth(&item) {
            Some(is_on) if ["WILL_FAIL", "RUN_SERIAL"].contains(&&**name) => {
                is_on.then(|| name.clone())
            }
            _ => Some(format!("{name} {item}")),
        };
        properties.extend(items.filter_map(spelt));
    }
    properties.sort();
    let words = test.command.iter().map(|word| real_path(word));
    words.chain([format!("the folder {}", test.folder)]).chain(properties).collect()
}
