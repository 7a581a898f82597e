//! From a few sources to the commands that build them, by way of a project of their own.

use super::{imported, steps};
use crate::output::Capture;
use crate::project::commands::COMMANDS;
use crate::project::generate::Generator;
use crate::project::toolchain::languages::LANGUAGES;
use crate::project::toolchain::machine::{Trial, Wanted};
use crate::project::toolchain::state::{self, Toolchain, call};
use crate::{
    CacheType, Error, Interpreter, Isolation, PolicyState, Result, Start, VERSION, Value,
    command_line, list, paths, pure_path,
};

const TARGET: &str = "cmTC";

/// The policies that a trial takes from its caller. All others are new.
const POLICIES: [u16; 7] = [83, 104, 126, 128, 155, 181, 210];

/// What a trial takes from its caller, if that has it.
#[rustfmt::skip]
const SETTINGS: &[&str] = &[
    "CMAKE_CUDA_RUNTIME_LIBRARY", "CMAKE_HIP_RUNTIME_LIBRARY", "CMAKE_ENABLE_EXPORTS", "CMAKE_EXECUTABLE_ENABLE_EXPORTS",
    "CMAKE_EXE_LINKER_FLAGS", "CMAKE_LINK_SEARCH_END_STATIC", "CMAKE_LINK_SEARCH_START_STATIC",
    "CMAKE_POSITION_INDEPENDENT_CODE", "CMAKE_MODULE_PATH",
];

/// What says which platform a trial is for.
#[rustfmt::skip]
const PLATFORM: &[&str] = &[
    "CMAKE_CUDA_ARCHITECTURES", "CMAKE_HIP_ARCHITECTURES", "CMAKE_HIP_PLATFORM",
    "CMAKE_LINKER_TYPE", "CMAKE_SYSROOT", "CMAKE_SYSROOT_COMPILE",
    "CMAKE_SYSROOT_LINK", "CMAKE_@_COMPILER_EXTERNAL_TOOLCHAIN", "CMAKE_@_COMPILER_TARGET",
    "CMAKE_@_LINK_NO_PIE_SUPPORTED", "CMAKE_@_LINK_PIE_SUPPORTED",
];

#[derive(Debug, Clone)]
pub enum Source {
    /// By its absolute path.
    File(Value),
    /// A name without a folder, and the content.
    Text(Value, Value),
}

/// What `try_compile` builds when it is given sources.
#[derive(Debug, Clone, Default)]
pub struct SmallProject {
    pub sources: Vec<Source>,
    /// Arguments for `cmake`, of which the definitions count.
    pub cmake_flags: Vec<Value>,
    /// Arguments for `add_definitions`.
    pub definitions: Vec<Value>,
    pub link_options: Vec<Value>,
    /// `None` leaves them to a `-DLINK_LIBRARIES` among the flags.
    pub libraries: Option<Vec<Value>>,
    /// Properties of its one target.
    pub properties: Vec<(String, Value)>,
    /// Whether it is a program even if `CMAKE_TRY_COMPILE_TARGET_TYPE` asks for an archive.
    pub must_link: bool,
    pub wanted: Wanted,
}

/// Nothing is written yet.
pub fn plan(cx: &Interpreter, project: &SmallProject, folder: &Value) -> Result<Trial> {
    let mut planned = Trial {
        folder: folder.to_string(),
        wanted: project.wanted,
        environment: state::environment(cx),
        ..Trial::default()
    };
    let output = Capture::default();
    let mut trial = Interpreter::new(Start {
        environment: cx.environment().map(|(name, value)| (name.clone(), value.clone())).collect(),
        working_dir: folder.clone(),
        source_dir: folder.clone(),
        binary_dir: folder.clone(),
        is_script: false,
        output: Box::new(output.clone()),
    });
    start(cx, &mut trial, project)?;
    let mut sources = Vec::new();
    for source in &project.sources {
        match source {
            Source::File(path) => {
                cx.consult(path.path());
                if !path.path().is_file() {
                    return Err(Error::new(format!("there is no source file {path} to try")));
                }
                planned.sources.push(path.to_string());
                sources.push(path.clone());
            }
            Source::Text(name, text) => {
                planned.files.push((name.to_string(), text.to_vec()));
                let path = paths::absolute(name, folder);
                trial.model_mut().generated.insert(path.clone());
                sources.push(path);
            }
        }
    }
    declare(cx, &mut trial, project, &sources)?;
    let generated = Generator::new(&mut trial)?.run()?;
    if trial.has_failed() {
        let said = Value::from(output.take());
        return Err(Error::new(format!("the project of this trial cannot be set up:\n{said}")));
    }
    steps::add(generated, &mut planned)?;
    Ok(planned)
}

/// The definitions that tell another project which platform it is built for.
pub fn platform_variables(cx: &Interpreter) -> Vec<(Value, Value)> {
    if cx.is_on("CMAKE_TRY_COMPILE_NO_PLATFORM_VARIABLES") {
        return Vec::new();
    }
    let mut names = list::split(&cx.value("CMAKE_TRY_COMPILE_PLATFORM_VARIABLES"));
    for pattern in PLATFORM {
        let languages = &LANGUAGES[..if pattern.contains('@') { LANGUAGES.len() } else { 1 }];
        names.extend(languages.iter().map(|it| pattern.replace('@', it.name).into()));
    }
    names.into_iter().filter_map(|name| Some((name.clone(), cx.get(&name)?.clone()))).collect()
}

/// Gives the trial the toolchain as it was when its languages were enabled.
fn start(cx: &Interpreter, trial: &mut Interpreter, project: &SmallProject) -> Result<()> {
    trial.model_mut().languages.clone_from(&cx.model().languages);
    COMMANDS.iter().for_each(|(name, run)| trial.define_command(name, *run));
    trial.hooks = cx.hooks;
    trial.modules_dir.clone_from(&cx.modules_dir);
    trial.global_properties.set("IN_TRY_COMPILE", "1");
    trial.global_properties.set("TARGET_SUPPORTS_SHARED_LIBS", "TRUE");
    call(trial, "cmake_minimum_required", ["VERSION", VERSION])?;
    for policy in POLICIES {
        let state = if cx.is_new(policy) { PolicyState::New } else { PolicyState::Old };
        trial.policies.change(|policies| policies.set(policy, state));
    }
    trial.directory_mut(Default::default()).policies = trial.policies();

    let platform = platform_variables(cx);
    for (name, value) in &platform {
        trial.set_cache(name, value, CacheType::Uninitialized, "");
    }
    let mut flags = project.cmake_flags.iter();
    while let Some(flag) = flags.next() {
        let definition = if flag == "-D" {
            flags.next().map(|next| &next[..])
        } else {
            flag.strip_prefix(b"-D")
        };
        if let Some(definition) = definition {
            command_line::define(trial, &definition.into())?;
        }
    }
    let file = cx.value("CMAKE_TOOLCHAIN_FILE");
    if file.starts_with(b"/") {
        trial.include_file(&file, Isolation::FULL)?;
    }
    let described = cx.existing_state::<Toolchain>().into_iter().flat_map(|state| &state.variables);
    for (symbol, value) in described {
        let name = cx.name_of(*symbol);
        if trial.cache_entry(name).is_none() || name.ends_with(b"_COMPILER") {
            trial.set(name, value);
        }
    }
    Ok(())
}

fn declare(
    cx: &Interpreter,
    trial: &mut Interpreter,
    project: &SmallProject,
    sources: &[Value],
) -> Result<()> {
    let languages = languages_of(cx, sources)?;
    take_flags(cx, trial, &languages);
    for (command, variable) in
        [("include_directories", "INCLUDE_DIRECTORIES"), ("link_directories", "LINK_DIRECTORIES")]
    {
        let folders = list::split(&trial.value(variable));
        call(trial, command, folders)?;
    }
    call(trial, "add_definitions", &project.definitions)?;

    let kind = cx.value("CMAKE_TRY_COMPILE_TARGET_TYPE");
    if !(kind.is_empty() || kind == "EXECUTABLE" || kind == "STATIC_LIBRARY") {
        let error = Error::new(format!("CMAKE_TRY_COMPILE_TARGET_TYPE cannot be `{kind}`"));
        return Err(error.suggest(&kind, ["EXECUTABLE", "STATIC_LIBRARY"]));
    }
    let is_archive = kind == "STATIC_LIBRARY" && !project.must_link;
    let for_target = |keyword: &str, values: &[Value]| {
        let start = [TARGET, keyword].into_iter().filter(|word| !word.is_empty());
        start.map(Value::from).chain(values.iter().cloned()).collect::<Vec<_>>()
    };
    let libraries =
        project.libraries.clone().unwrap_or_else(|| list::split(&trial.value("LINK_LIBRARIES")));
    // CMake writes them into a command unquoted, so the space around each one goes.
    let libraries: Vec<Value> = libraries.iter().map(|it| it.trim_ascii().into()).collect();
    let libraries: Vec<Value> = libraries.into_iter().filter(|it| !it.is_empty()).collect();
    let mut imported = libraries.clone();
    imported.push(cx.value("CMAKE_HIP_RUNTIME_LIBRARIES_SHARED"));
    imported::copy(cx, trial, &imported);
    let mut options = project.link_options.clone();
    options.extend(list::values(&trial.value("LINK_OPTIONS")));
    let mut properties = standards(cx, project, &languages);
    properties.extend(project.properties.iter().cloned());
    if is_archive {
        call(trial, "add_library", for_target("STATIC", sources))?;
        properties.push(("STATIC_LIBRARY_OPTIONS".to_owned(), list::join(&options)));
    } else {
        call(trial, "add_executable", for_target("", sources))?;
        call(trial, "target_link_options", for_target("PRIVATE", &options))?;
    }
    call(trial, "target_link_libraries", for_target("", &libraries))?;
    let id = trial.require_target(TARGET.as_bytes())?;
    for (name, value) in properties {
        let entry = trial.entry(value);
        trial.model_mut()[id].properties.set(name, entry);
    }
    Ok(())
}

/// Headers may be among the sources. Any other file must be of an enabled language.
fn languages_of(cx: &Interpreter, sources: &[Value]) -> Result<Vec<Value>> {
    let mut languages = Vec::new();
    for source in sources {
        let suffix =
            pure_path::extension(source, pure_path::Dot::Last).get(1..).unwrap_or_default();
        let lists = |language: &Value, kind: &str| {
            list::contains(&cx.value(format!("CMAKE_{language}_{kind}_EXTENSIONS")), suffix)
        };
        let enabled = &cx.model().languages;
        if let Some(language) = enabled.iter().find(|language| lists(language, "SOURCE_FILE")) {
            languages.extend((!languages.contains(language)).then(|| language.clone()));
        } else if !enabled.iter().any(|language| lists(language, "IGNORE")) {
            let error = Error::new(format!("{source} is a source of no language that is enabled"));
            return Err(error.help("add its language to `project` or `enable_language`"));
        }
    }
    Ok(languages)
}

fn take_flags(cx: &Interpreter, trial: &mut Interpreter, languages: &[Value]) {
    let configuration = cx.value("CMAKE_TRY_COMPILE_CONFIGURATION");
    let build_type = configuration.text().to_uppercase();
    if !configuration.is_empty() {
        trial.set("CMAKE_BUILD_TYPE", configuration);
    }
    let mut names: Vec<String> = SETTINGS.iter().map(ToString::to_string).collect();
    for language in languages {
        let flags =
            [cx.value(format!("CMAKE_{language}_FLAGS")), trial.value("COMPILE_DEFINITIONS")];
        trial.set(format!("CMAKE_{language}_FLAGS"), list::join_with(flags, b" "));
        if cx.is_new(66) {
            names.push(format!("CMAKE_{language}_FLAGS_{build_type}"));
        }
        if cx.is_new(210) {
            names.push(format!("CMAKE_{language}_LINK_FLAGS"));
            names.push(format!("CMAKE_{language}_LINK_FLAGS_{build_type}"));
        }
    }
    for name in names {
        if let Some(value) = cx.get(&name) {
            trial.set(name, value);
        }
    }
    let flags = [trial.value("CMAKE_EXE_LINKER_FLAGS"), trial.value("EXE_LINKER_FLAGS")];
    trial.set("CMAKE_EXE_LINKER_FLAGS", list::join_with(flags, b" "));
}

/// The caller's standards count under policy CMP0067, and beside any that the call itself gives.
fn standards(
    cx: &Interpreter,
    project: &SmallProject,
    languages: &[Value],
) -> Vec<(String, Value)> {
    const KEYS: [&str; 3] = ["_STANDARD", "_STANDARD_REQUIRED", "_EXTENSIONS"];
    let gives_one =
        project.properties.iter().any(|(name, _)| KEYS.iter().any(|key| name.ends_with(key)));
    if !cx.is_new(67) && !gives_one {
        return Vec::new();
    }
    let names = languages.iter().flat_map(|language| KEYS.map(|key| format!("{language}{key}")));
    let with_value = names.map(|name| (cx.value(format!("CMAKE_{name}")), name));
    with_value.filter(|(value, _)| !value.is_empty()).map(|(value, name)| (name, value)).collect()
}
