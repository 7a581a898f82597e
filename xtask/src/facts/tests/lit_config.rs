//! What the text of a suite's own lit config says about it, before lit runs it.

use camino::Utf8Path;
use offconf_probes::Host;

use crate::facts::needs::Model;

pub const MAIN_NAMES: [&str; 2] = ["lit.cfg.py", "lit.cfg"];
pub const SITE_NAMES: [&str; 2] = ["lit.site.cfg.py", "lit.site.cfg"];

/// The model that the configs in a folder of tests suggest.
pub fn model_in(host: &Host, folder: &Utf8Path) -> Model {
    let configs = MAIN_NAMES.iter().filter_map(|name| host.read(&folder.join(name)).ok());
    let text: String = configs.map(|bytes| String::from_utf8_lossy(&bytes).into_owned()).collect();
    if is_for_threads(&text) { Model::Host } else { Model::OpenMp }
}

/// Whether a config has the attributes of libomp's, and none for offloading.
pub fn is_for_threads(text: &str) -> bool {
    text.contains("config.libomp_") && !text.contains("config.libomptarget_")
}

/// Each `config.NAME = "text"`, which is how site configs hand values on.
pub fn attributes(text: &str) -> impl Iterator<Item = (&str, &str)> {
    text.lines().filter_map(|line| {
        let (name, value) = line.strip_prefix("config.")?.split_once('=')?;
        Some((name.trim(), value.split(['"', '\'']).nth(1)?))
    })
}
