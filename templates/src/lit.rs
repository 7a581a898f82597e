//! lit configs and their Python helpers.

const FILES: &[(&str, &[u8])] = include!(concat!(env!("OUT_DIR"), "/lit"));

/// A site config holds no value and no absolute path, so it needs no escaping and can be moved.
macro_rules! site_config {
    ($function:literal, $packages:literal) => {
        concat!(
            "# Written by offconf. The settings are in the JSON file beside this one.\n",
            "import os\nimport sys\n\n",
            "here = os.path.dirname(os.path.realpath(__file__))\n",
            "sys.path.insert(0, os.path.normpath(os.path.join(here, \"",
            $packages,
            "\")))\n",
            "from offconf_lit import configs\n\n",
            "configs.",
            $function,
            "(config, lit_config, here)\n",
        )
    };
}

/// The Python packages that every build directory with tests gets a copy of.
pub fn helpers() -> impl Iterator<Item = (&'static str, &'static [u8])> {
    FILES.iter().copied()
}

/// Patterns for the names of variables, which lit's tests and plain ones go by.
#[derive(serde::Deserialize)]
pub struct Variables {
    /// Those that steer GPU runtimes.
    pub forwarded: Vec<String>,
    pub secret: Vec<String>,
    /// Those that mean nothing on another node.
    pub of_this_node: Vec<String>,
}

pub fn variables() -> Variables {
    serde_json::from_str(include_str!("../lit/offconf_lit/variables.json"))
        .expect("variables.json holds these lists")
}

/// `<build>/test/lit.site.cfg.py`, through which lit finds every suite.
pub const TOP_CONFIG: &str = site_config!("top", "../lit");

/// `<build>/test/<suite>/<target>/lit.site.cfg.py`.
pub const SUITE_CONFIG: &str = site_config!("suite", "../../../lit");
