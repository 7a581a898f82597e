//! A `CMakeLists.txt`'s way to a resolved project: the interpreter runs it, and asks us of the machine.

pub mod cache;
mod flags;
mod machine;
pub mod origins;
pub mod package;
mod project;
mod run;
mod suites;

use std::rc::Rc;

use camino::Utf8Path;
use offconf_cmake::output::Console;
use offconf_cmake::project::generate::Generator;
use offconf_cmake::project::generated::Generated;
use offconf_cmake::{CacheType, Interpreter, Value};
use offconf_probes::Host;
use offconf_probes::host::Trail;

use self::cache::Loaded;
use self::machine::{Compilers, ThisMachine};
use self::project::Converter;
pub use self::run::COMMAND;
use self::run::Folders;
use crate::cmake::{self, Places};
use crate::describe::{self, Asking};
use crate::error::Result;
use crate::facts::Prober;
use crate::languages::Language;
use crate::options::{ForCMake, Options};
use crate::project::{Platform, Project};

pub const FILE_NAME: &str = "CMakeLists.txt";

#[derive(Clone, Copy)]
pub struct Setting<'a> {
    /// Its trail takes the project's files, whose change makes a build configure again.
    pub project: &'a Host,
    /// Its trail takes what only `configure` itself looks at again.
    pub listing: &'a Host,
    pub source: &'a Utf8Path,
    pub build: &'a Utf8Path,
    /// This program.
    pub program: &'a Utf8Path,
    pub options: &'a Options,
    pub request: &'a ForCMake,
}

pub struct Resolved {
    pub name: String,
    pub project: Project,
    /// What it rests on outside the project, with what kept answers rest on.
    pub evidence: Trail,
    pub compilers: Compilers,
    pub notes: Vec<String>,
    pub warnings: Vec<String>,
}

pub fn resolve(setting: Setting, prober: &Prober) -> Result<Resolved> {
    let Setting { listing, build, request, .. } = setting;
    let asking = Asking { listing, build, graphviz: request.graphviz.as_deref() };
    let look = |generator: &Generator, generated: &Generated| {
        describe::cmake_project(asking, generator, generated)
    };
    let (mut resolved, replies) = resolve_with(setting, prober, |_| (), look)?;
    resolved.project.files.extend(replies);
    Ok(resolved)
}

/// The same, with `prepare` before the project runs, and what `look` makes of it afterwards.
pub fn resolve_with<T>(
    setting: Setting,
    prober: &Prober,
    prepare: impl FnOnce(&mut Interpreter),
    look: impl FnOnce(&Generator, &Generated) -> Result<T>,
) -> Result<(Resolved, T)> {
    let Setting { source, build, .. } = setting;
    let (mut cx, machine, loaded) = start(setting, prober)?;
    prepare(&mut cx);
    let (seen, mut generated) = run::project(&mut cx, |generator, generated| {
        Ok((look(generator, &generated)?, generated))
    })?;
    let suites = suites::find(&cx, &generated, setting, prober)?;
    record(&cx, setting, &prober.host);
    prober.host.absorb(&machine.host);
    let unused = flags::judge_unused(&cx, loaded.unused(&cx))?;
    let target = machine.target(&cx);
    prober.assume_target(target.clone());
    let mut warnings = machine.check_run_nodes(&target, &generated)?;
    warnings.append(&mut generated.warnings);
    warnings.extend(unused);
    let (files, evidence) = loaded.store(&cx, source, &prober.host.trail())?;

    let platform = Platform { target: &target, stub_folders: machine.stub_folders() };
    let tools = &|language: Language| machine.tools(language.row().cmake_name);
    let mut converter = Converter { build, platform, places: Places::new(cx.files()), tools };
    let origins = origins::files(&cx, &generated, build)?;
    let mut project = converter.project(generated)?;
    project.files.extend(files.into_iter().chain(origins));
    project.suites = suites;
    let (name, notes) = (cx.value("CMAKE_PROJECT_NAME").to_string(), std::mem::take(&mut cx.notes));
    let compilers = machine.compilers();
    Ok((Resolved { name, project, evidence, compilers, notes, warnings }, seen))
}

fn start(setting: Setting, prober: &Prober) -> Result<(Interpreter, Rc<ThisMachine>, Loaded)> {
    let Setting { source, build, program, options, request, .. } = setting;
    let (folders, console) = (Folders { source, build }, Box::new(Console::default()));
    let working = request.typed_in.as_deref().unwrap_or(build);
    let mut cx = run::start_in(working, &prober.host, options, folders, program, console)?;
    describe::define_query_command(&mut cx);
    flags::take(&mut cx, request)?;
    let machine = ThisMachine::attach(&mut cx, prober, options, build, program)?;
    let loaded = cache::load(&mut cx, &prober.host, setting, machine::choices(options))?;
    flags::take_kept(&mut cx, request)?;
    set_own_entries(&mut cx, setting);
    Ok((cx, machine, loaded))
}

/// The entries by which other tools know a build directory.
fn set_own_entries(cx: &mut Interpreter, setting: Setting) {
    let mut entries = vec![
        ("CMAKE_GENERATOR", "Ninja".into()),
        ("CMAKE_HOME_DIRECTORY", setting.source.as_str().into()),
        ("CMAKE_CACHEFILE_DIR", setting.build.as_str().into()),
    ];
    for (entry, variable) in [
        ("CMAKE_COMMAND", "CMAKE_COMMAND"),
        ("CMAKE_CTEST_COMMAND", "CMAKE_CTEST_COMMAND"),
        ("CMAKE_CACHE_MAJOR_VERSION", "CMAKE_MAJOR_VERSION"),
        ("CMAKE_CACHE_MINOR_VERSION", "CMAKE_MINOR_VERSION"),
        ("CMAKE_CACHE_PATCH_VERSION", "CMAKE_PATCH_VERSION"),
    ] {
        entries.push((entry, cx.value(variable)));
    }
    for (name, value) in entries {
        cx.set_cache(name, value, CacheType::Internal, "");
    }
}

/// Puts each thing that the run looked at on the trail where its change has the right effect.
fn record(cx: &Interpreter, setting: Setting, machine: &Host) {
    let consulted = cx.consulted();
    let lists = cx.directory_ids().flat_map(|id| &cx.directory(id).list_files);
    let ran: std::collections::HashSet<_> = lists.map(Value::path).collect();
    let prefixes = ["CMAKE_INSTALL_PREFIX", "CMAKE_STAGING_PREFIX"].map(|name| cx.value(name));
    for path in consulted.paths.union(&consulted.written) {
        let is_written = consulted.written.contains(path);
        // What the build itself makes must not set off the next configure.
        let is_source =
            path.starts_with(setting.source) && setting.source.starts_with(setting.build);
        let is_built =
            path.starts_with(setting.build) && !is_source && !ran.contains(path.as_path());
        // Nor must its install, though searches look under its prefix.
        let is_destination =
            prefixes.iter().any(|it| !it.is_empty() && path.starts_with(it.path()))
                && !path.starts_with(setting.source)
                && !path.is_file();
        let host = if is_written || is_built || is_destination {
            setting.listing
        } else if path.starts_with(setting.source) || path.starts_with(setting.build) {
            setting.project
        } else {
            machine
        };
        cmake::record_path(host, path);
    }
    for name in &consulted.environment {
        machine.var(&name.text());
    }
    // No stamp shows what a program will answer, so `configure` asks again, as CMake would.
    if consulted.is_volatile {
        setting.listing.mark_volatile();
    }
}
