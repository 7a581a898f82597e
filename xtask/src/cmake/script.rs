//! Running a cache script or a toolchain file for a manifest, to see what it sets.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use camino::Utf8Path;
use offconf_cmake::output::Output;
use offconf_cmake::{CacheType, Interpreter, Stream, Value, syntax};
use offconf_probes::{Host, Target};

use super::evidence;
use super::places::Places;
use crate::error::{Error, Result};
use crate::place::Place;

pub struct Start<'a> {
    pub source: &'a Utf8Path,
    pub build: &'a Utf8Path,
    /// The cache entries that exist already.
    pub cache: BTreeMap<String, String>,
}

pub struct Effects {
    pub variables: BTreeMap<String, Assignment>,
    /// The cache entries that it added or forced.
    pub cache: BTreeMap<String, Assignment>,
    pub uncached: BTreeSet<String>,
    /// A variable that it unset is empty.
    pub environment: BTreeMap<String, Assignment>,
    /// Every variable that it looked at.
    pub read: BTreeSet<String>,
    /// Those of them that it looked at before setting them.
    pub inherited: BTreeSet<String>,
    pub messages: Vec<String>,
}

pub struct Assignment {
    pub value: String,
    pub place: Place,
}

/// What the script printed, and the errors that did not stop it. Clones share them.
#[derive(Clone, Default)]
struct Heard {
    text: Rc<RefCell<Vec<u8>>>,
    errors: Rc<RefCell<Error>>,
}

pub fn run(host: &Host, path: &Utf8Path, start: Start) -> Result<Effects> {
    let heard = Heard::default();
    let mut cx = Interpreter::new(offconf_cmake::Start {
        environment: evidence::environment(host),
        working_dir: start.source.as_str().into(),
        source_dir: start.source.as_str().into(),
        binary_dir: start.build.as_str().into(),
        is_script: true,
        output: Box::new(heard.clone()),
    });
    cx.set("CMAKE_HOST_SYSTEM_PROCESSOR", Target::native().triple.cpu());
    for (name, value) in &start.cache {
        cx.set_cache(name, value.as_str(), CacheType::String, "");
    }
    cx.find_installed_modules();
    // A manifest states no policies, so they are those of one fixed release.
    cx.call("cmake_policy", &["VERSION".into(), "3.25".into()])?;
    cx.record_reads();
    let ran = cx.run_file(&path.as_str().into());
    let mut errors = heard.errors.take();
    errors.keep(ran.map_err(Error::from));
    errors.keep(refuse_cr_line_ends(&cx));
    errors.or(())?;
    let consulted = cx.consulted();
    consulted.paths.difference(&consulted.written).for_each(|it| evidence::record_path(host, it));
    for name in &consulted.environment {
        host.var(&name.text());
    }
    if consulted.is_volatile {
        host.mark_volatile();
    }
    // What follows reads every variable.
    let reads = cx.reads();

    let mut places = Places::new(cx.files());
    let mut assignment = |name: &Value, value: Option<&Value>, place| {
        let value = value.map(ToString::to_string).unwrap_or_default();
        Some((name.to_string(), Assignment { value, place: places.of(place)? }))
    };
    // The interpreter's own variables, and those of `find_…`, are not the script's.
    let own = cx.variable_names().filter(|name| {
        !name.starts_with(b"CMAKE_CURRENT_")
            && *name != "CMAKE_PARENT_LIST_FILE"
            && *name != "CMAKE_MINIMUM_REQUIRED_VERSION"
    });
    let names = |all: &BTreeSet<Value>| all.iter().map(ToString::to_string).collect();
    let text = heard.text.take();
    let lines = text.split(|byte| *byte == b'\n').filter(|line| !line.is_empty());
    Ok(Effects {
        variables: own
            .filter_map(|name| assignment(name, cx.peek(name), cx.place_of(name)?))
            .collect(),
        cache: cx
            .cache_entries()
            .filter_map(|(name, it)| assignment(name, Some(&it.value), it.place))
            .collect(),
        uncached: start.cache.into_keys().filter(|name| cx.cache_entry(name).is_none()).collect(),
        environment: cx
            .environment_changes()
            .filter_map(|(name, value, place)| assignment(name, value, place))
            .collect(),
        read: names(&reads.all),
        inherited: names(&reads.inherited),
        messages: lines
            .map(|line| String::from_utf8_lossy(line.strip_prefix(b"-- ").unwrap_or(line)).into())
            .collect(),
    })
}

/// To CMake such a file is one line, and most often one comment.
fn refuse_cr_line_ends(cx: &Interpreter) -> Result<()> {
    for path in &cx.directory(cx.current_directory()).list_files {
        let text = std::fs::read(path.path()).unwrap_or_default();
        if syntax::has_only_carriage_returns(&text) {
            let error = Error::new(format!("the lines of {path} end in CR alone"));
            return Err(error.help("save it with LF or CRLF line ends"));
        }
    }
    Ok(())
}

impl Output for Heard {
    fn write(&mut self, _: Stream, bytes: &[u8]) {
        self.text.borrow_mut().extend_from_slice(bytes);
    }

    fn report(&mut self, error: &offconf_cmake::Error) {
        self.errors.borrow_mut().add(error.clone().into());
    }
}
