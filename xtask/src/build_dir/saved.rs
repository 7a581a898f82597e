//! `.offconf/options.json`: what cannot be worked out again. It is enough to mend all the rest.

use std::collections::{BTreeMap, BTreeSet};
use std::io::ErrorKind;

use camino::{Utf8Path, Utf8PathBuf};
use offconf_probes::host::Environment;
use serde::{Deserialize, Serialize};

use super::BuildDir;
use crate::error::{Error, Result, check_format};
use crate::lexical;
use crate::options::{Choices, Source};

pub(super) const PATH: &str = ".offconf/options.json";

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Saved {
    pub format: u32,
    pub source: Source,
    /// Where the build directory was, to notice that it has moved.
    pub build: Utf8PathBuf,
    /// The name of the configuring host.
    pub host: String,
    #[serde(flatten)]
    pub choices: Choices,
    /// The variables that the configuration rests on, as they were.
    pub variables: BTreeMap<String, Option<String>>,
    /// The files that configure wrote, and so may replace or delete.
    pub made: BTreeSet<String>,
}

impl Saved {
    pub const FORMAT: u32 = 1;

    pub fn load(dir: &BuildDir) -> Result<Option<Saved>> {
        let path = dir.path.join(PATH);
        let bytes = match std::fs::read(&path) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
            other => other.map_err(|error| Error::io("read", &path, error))?,
        };
        let damaged = |error| {
            Error::io("read the saved options in", &path, error)
                .help("mend the file, or configure with --fresh and give the options again")
        };
        let value: serde_json::Value = serde_json::from_slice(&bytes).map_err(damaged)?;
        check_format(&path, value["format"].as_u64().unwrap_or(0), Saved::FORMAT)?;
        serde_json::from_value(value).map(Some).map_err(damaged)
    }

    /// Whether the sources lie in the build directory, so that a file there may be the user's work.
    pub fn builds_among_sources(&self) -> bool {
        self.source.folder.starts_with(&self.build)
    }

    /// This process's environment, with the recorded variables as they were.
    pub fn environment(&self) -> Environment {
        let mut environment = Environment::current();
        self.variables.iter().for_each(|(name, value)| environment.set(name, value.as_deref()));
        environment
    }

    /// The source, which follows the build directory if the two were moved or copied together.
    pub fn source_for(&self, build: &Utf8Path) -> Source {
        let mut source = self.source.clone();
        if build != self.build
            && let Some(folder) = self.moved_source(build)
        {
            source.folder = folder;
        }
        source
    }

    /// The folder that is to `build` what the source folder was to the build directory.
    fn moved_source(&self, build: &Utf8Path) -> Option<Utf8PathBuf> {
        let way = lexical::between(&self.build, &self.source.folder);
        let folder = lexical::tidy(&build.join(way));
        let is_project = |name: &&str| folder.join(name).exists();
        let markers = [crate::manifest::FILE_NAME, "CMakeLists.txt"];
        let is_source =
            if self.source.bare_suite { folder.is_dir() } else { markers.iter().any(is_project) };
        is_source.then_some(folder)
    }
}
