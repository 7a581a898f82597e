//! From the paths that lit is given to the suites that it would find there.

use std::collections::{BTreeMap, BTreeSet};

use camino::{Utf8Path, Utf8PathBuf};
use offconf_cmake::Interpreter;
use offconf_cmake::project::generated::Generated;
use offconf_probes::Host;

use crate::facts::tests::lit_config::{MAIN_NAMES, SITE_NAMES};

pub struct Configs<'a> {
    /// The host that looks at the project's sources.
    host: &'a Host,
    /// The text of each site config that the project wrote, or has yet to write.
    sites: BTreeMap<Utf8PathBuf, String>,
    /// The source folder of each binary folder.
    sources: BTreeMap<Utf8PathBuf, Utf8PathBuf>,
}

impl<'a> Configs<'a> {
    pub fn new(cx: &Interpreter, generated: &Generated, build: &Utf8Path, host: &'a Host) -> Self {
        let is_site = |path: &Utf8Path| SITE_NAMES.iter().any(|name| path.ends_with(name));
        let mut sites = BTreeMap::new();
        let written = cx.consulted().written.clone().into_iter();
        for path in written.filter_map(|path| Utf8PathBuf::try_from(path).ok()) {
            if is_site(&path)
                && let Ok(bytes) = std::fs::read(&path)
            {
                sites.insert(path, String::from_utf8_lossy(&bytes).into_owned());
            }
        }
        for file in generated.files.iter().filter(|file| is_site(file.path.as_ref())) {
            sites.insert(
                build.join(&file.path),
                String::from_utf8_lossy(&file.content).into_owned(),
            );
        }
        let directories = cx.directory_ids().map(|id| cx.directory(id));
        let folders = directories.map(|it| (it.binary_dir.to_string(), it.source_dir.to_string()));
        Configs { host, sites, sources: folders.map(|(a, b)| (a.into(), b.into())).collect() }
    }

    /// The config of the suite that holds `path`, and those of the suites below it.
    pub fn for_path(&self, path: &Utf8Path) -> BTreeSet<Utf8PathBuf> {
        let site_in = |folder: &Utf8Path| {
            SITE_NAMES.iter().map(|name| folder.join(name)).find(|it| self.sites.contains_key(it))
        };
        let around =
            path.ancestors().find_map(|folder| site_in(folder).or_else(|| self.main_in(folder)));
        let below = self.sites.keys().filter(|site| site.starts_with(path)).cloned();
        around.into_iter().chain(below).collect()
    }

    /// Empty for a suite that has only a main config.
    pub fn site_text(&self, config: &Utf8Path) -> &str {
        self.sites.get(config).map_or("", String::as_str)
    }

    /// The folder of its tests: the nearest with a main config to where its site config came from.
    pub fn source_of(&self, config: &Utf8Path) -> Utf8PathBuf {
        let folder = config.parent().unwrap_or(config);
        let mirrored = self.sources.iter().rev().find_map(|(binary, source)| {
            Some((source, source.join(folder.strip_prefix(binary).ok()?)))
        });
        let Some((source, twin)) = mirrored.filter(|_| self.sites.contains_key(config)) else {
            return folder.to_owned();
        };
        let mut folders = twin.ancestors().take_while(|folder| folder.starts_with(source));
        let found = folders.find(|folder| self.main_in(folder).is_some());
        found.unwrap_or(source).components().collect()
    }

    fn main_in(&self, folder: &Utf8Path) -> Option<Utf8PathBuf> {
        // Only an absence goes on the trail: an edited config is no reason to configure again.
        let exists = |path: &Utf8PathBuf| self.host.fork().is_file(path) || self.host.is_file(path);
        MAIN_NAMES.iter().map(|name| folder.join(name)).find(exists)
    }
}
