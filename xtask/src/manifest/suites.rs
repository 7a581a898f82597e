//! Test suites and their variants.

use std::collections::BTreeMap;

use camino::{Utf8Path, Utf8PathBuf};
use offconf_probes::Host;
use serde_json::Value;

use super::shape::{Key, Shape, TEXTS};
use super::table::Table;
use super::{Text, names};
use crate::backends::{self, Backend};
use crate::facts::needs::{BUILT_IN_VARIANTS, Model};
use crate::facts::tests::lit_config;
use crate::options::{Named, opt};
use crate::place::Place;

const BY_NAME: Shape = Shape::Named(&Shape::Text);
const SETTINGS: &[Key] = &[
    Key::new("backends", Shape::List(&Shape::Choice(backends::NAMES)), "Default: every one."),
    Key::new("flags", TEXTS, "Flags for compiling each test."),
    Key::new("environment", BY_NAME, "Variables that each test gets."),
    Key::new("features", TEXTS, "Further names for `REQUIRES`, `UNSUPPORTED` and `XFAIL`."),
    Key::new(
        "device-library",
        Shape::Text,
        "The device library that the tests need. For OpenMP it is the device runtime.",
    ),
];
const SUITE: &[Key] = &[
    Key::required("dir", Shape::Text, "The folder of tests."),
    Key::new(
        "model",
        Shape::Choice(&["openmp", "native", "host", "sycl", "opencl"]),
        "How its tests reach a device. Default: `openmp`.",
    ),
    Key::new("links", TEXTS, "The project's libraries that each test is built against."),
    Key::new("link-flags", TEXTS, "Flags that follow the test's source."),
    Key::new("canary", Shape::Text, "A test that passes only on the device. `native` needs one."),
    Key::new("run", TEXTS, "The run lines of test files that have none."),
    Key::new(
        "skip-code",
        Shape::Integer,
        "The exit code by which a test says that it does not apply.",
    ),
    Key::new("variants", TEXTS, "The variants of an OpenMP suite. Default: all but `JIT-LTO`."),
    Key::new("devices", TEXTS, "What a SYCL or OpenCL suite runs on, such as `opencl:cpu`."),
    Key::new("substitutions", BY_NAME, "Further names for run lines, each with its `%`."),
    Key::new(
        "attributes",
        Shape::Named(&Shape::Either(&[Shape::Text, Shape::Bool, Shape::Integer, TEXTS])),
        "Values for the suite's own `lit.cfg` and `lit.site.cfg.in`.",
    ),
    Key::new("suffixes", TEXTS, "The endings of test files, such as `.c`."),
    Key::new("excludes", TEXTS, "Names of files and folders that hold no tests."),
    Key::new("timeout", Shape::Integer, "Seconds that one test may take."),
];
pub const SUITES: Shape = Shape::Named(&Shape::Joined(&[SUITE, SETTINGS]));
pub const VARIANTS: Shape = Shape::Named(&Shape::Table(SETTINGS));

#[derive(Debug, Default)]
pub struct Tests {
    pub suites: Vec<Suite>,
    pub variants: Vec<Variant>,
}

#[derive(Debug, Default)]
pub struct Suite {
    pub name: String,
    /// Where its `dir` stands. The suite of `--suite` has no manifest.
    pub place: Option<Place>,
    pub folder: Utf8PathBuf,
    /// `None` leaves it to an option.
    pub model: Option<Model>,
    /// What its own lit config suggests, where neither the manifest nor that option says.
    pub likely_model: Model,
    pub settings: RunSettings,
    pub links: Vec<Text>,
    pub link_flags: Vec<String>,
    pub canary: Option<Text>,
    pub run: Vec<String>,
    pub skip_code: Option<u8>,
    pub variants: Option<Vec<Text>>,
    pub devices: Vec<Text>,
    pub substitutions: BTreeMap<String, String>,
    pub attributes: BTreeMap<String, Value>,
    pub suffixes: Vec<String>,
    pub excludes: Vec<String>,
    pub timeout: Option<u64>,
}

#[derive(Debug)]
pub struct Variant {
    pub name: Text,
    pub settings: RunSettings,
}

/// What a suite and a variant can both say.
#[derive(Debug, Default)]
pub struct RunSettings {
    backends: Option<Vec<String>>,
    pub flags: Vec<String>,
    pub environment: BTreeMap<String, String>,
    pub features: Vec<String>,
    pub device_library: Option<Text>,
}

impl Tests {
    pub fn of_folder(host: &Host, folder: &Utf8Path) -> Tests {
        let name = folder.file_name().unwrap_or_default().replace(|c| !is_name_character(c), "_");
        let name = if is_name(&name) { name } else { "suite".to_owned() };
        let likely_model = lit_config::model_in(host, folder);
        let suite = Suite { name, folder: folder.to_owned(), likely_model, ..Suite::default() };
        Tests { suites: vec![suite], variants: Vec::new() }
    }

    /// The back ends of a project that has no plugins. A bare suite gets all that LLVM has.
    pub fn usual_backends(&self) -> Vec<Backend> {
        let mut backends = vec![Backend::Host, Backend::Cuda, Backend::AmdGpu];
        if self.suites.iter().any(|suite| suite.place.is_none()) {
            backends.push(Backend::LevelZero);
        }
        backends
    }
}

impl Suite {
    pub fn read(name: Text, table: &Table) -> Option<Suite> {
        check_name(&name, table);
        let folder = table.text("dir")?;
        let model = table.text("model").and_then(|model| Model::named(model.as_str()));
        if model == Some(Model::Native) && !table.has("canary") {
            let error = name.error(format!("the native suite `{}` has no `canary`", name.value));
            table.report(error.help("name a small test that passes only on the plugin's device"));
        }
        let timeout = table.integer("timeout").map(u64::try_from);
        if let Some(Err(_)) = timeout {
            table.report(name.error("`timeout` is negative").help("give seconds, or 0 for none"));
        }
        let code = table.integer("skip-code").map(opt::skip_code);
        let skip_code = code.and_then(|code| table.keep(code.map_err(|reason| name.error(reason))));
        let is_substitution = |name: &str| name.len() > 1 && name.starts_with('%');
        let substitutions = by_name(table, "substitutions", is_substitution, "`%` and a name");
        Some(Suite {
            name: name.value,
            folder: folder.path(),
            place: Some(folder.place),
            model,
            likely_model: Model::default(),
            settings: RunSettings::read(table),
            links: names::read(table, "links", &names::SUITE_LINK),
            link_flags: table.strings("link-flags"),
            canary: table.text("canary"),
            run: table.strings("run"),
            skip_code,
            variants: table
                .has("variants")
                .then(|| names::read(table, "variants", &names::VARIANT)),
            devices: table.texts("devices"),
            substitutions,
            attributes: table.table("attributes").map(attributes).unwrap_or_default(),
            suffixes: table.strings("suffixes"),
            excludes: table.strings("excludes"),
            timeout: timeout.and_then(Result::ok),
        })
    }
}

impl Variant {
    pub fn read(name: Text, table: &Table) -> Variant {
        check_name(&name, table);
        if BUILT_IN_VARIANTS.contains(&name.as_str()) {
            let error = name.error(format!("the variant `{}` is built in", name.value));
            table.report(error.help("give this one another name"));
        }
        Variant { name, settings: RunSettings::read(table) }
    }
}

impl RunSettings {
    fn read(table: &Table) -> RunSettings {
        let is_variable = |name: &str| {
            name.starts_with(|c: char| !c.is_ascii_digit())
                && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
        };
        RunSettings {
            backends: table.has("backends").then(|| table.strings("backends")),
            flags: table.strings("flags"),
            environment: by_name(table, "environment", is_variable, "letters, digits and `_`"),
            features: table.strings("features"),
            device_library: names::read(table, "device-library", &names::DEVICE_LIBRARY).pop(),
        }
    }

    pub fn serves(&self, backend: &str) -> bool {
        self.backends.as_ref().is_none_or(|names| names.iter().any(|name| name == backend))
    }
}

/// A table of texts. `form` says what a key that is not valid should have been.
fn by_name(
    table: &Table,
    key: &str,
    is_valid: fn(&str) -> bool,
    form: &str,
) -> BTreeMap<String, String> {
    let Some(inner) = table.table(key) else { return BTreeMap::new() };
    let entry = |name: Text| {
        if !is_valid(name.as_str()) {
            let error = name.error(format!("`{}` cannot be a key of `{key}`", name.value));
            table.report(error.help(format!("write {form}")));
        }
        inner.text(name.as_str()).map(|text| (name.value, text.value))
    };
    inner.keys().into_iter().filter_map(entry).collect()
}

fn attributes(table: Table) -> BTreeMap<String, Value> {
    let value = |key: &str| {
        (table.text(key).map(|text| text.value.into()))
            .or_else(|| table.bool(key).map(Value::from))
            .or_else(|| table.integer(key).map(Value::from))
            .unwrap_or_else(|| table.strings(key).into())
    };
    table.keys().into_iter().map(|key| (key.value.clone(), value(key.as_str()))).collect()
}

/// These names become folders, Ninja targets and lit features.
fn check_name(name: &Text, table: &Table) {
    if !is_name(name.as_str()) {
        let error = name.error(format!("`{}` cannot name a suite or a variant", name.value));
        table.report(error.help("use letters, digits, `_` and `-`; lit keeps `Output` for itself"));
    }
}

fn is_name(name: &str) -> bool {
    name.starts_with(|c| c != '-') && name.chars().all(is_name_character) && name != "Output"
}

fn is_name_character(character: char) -> bool {
    character.is_ascii_alphanumeric() || matches!(character, '_' | '-')
}
