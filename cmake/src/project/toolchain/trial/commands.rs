//! The arguments and the results of `try_compile` and `try_run`.

use std::hash::BuildHasher;

use super::plan::{self, SmallProject, Source};
use super::run::{Run, RunOutput, run};
use super::small_project::{Built, build, truth};
use crate::commands::system::keywords::{Grammar, Keywords, usage};
use crate::project::toolchain::machine::{ProjectTrial, Wanted};
use crate::project::toolchain::state::{self, store};
use crate::project::toolchain::system;
use crate::{Arg, Error, Interpreter, Result, Value, bail, disk, list, paths};

#[rustfmt::skip]
const PROPERTIES: &[&str] = &[
    "LINKER_LANGUAGE", "C_STANDARD", "C_STANDARD_REQUIRED", "C_EXTENSIONS", "CXX_STANDARD",
    "CXX_STANDARD_REQUIRED", "CXX_EXTENSIONS", "CUDA_STANDARD", "CUDA_STANDARD_REQUIRED",
    "CUDA_EXTENSIONS", "HIP_STANDARD", "HIP_STANDARD_REQUIRED", "HIP_EXTENSIONS", "OBJC_STANDARD",
    "OBJC_STANDARD_REQUIRED", "OBJC_EXTENSIONS", "OBJCXX_STANDARD", "OBJCXX_STANDARD_REQUIRED",
    "OBJCXX_EXTENSIONS",
];

/// A keyword of one value may stand without it, so those are lists here too.
#[rustfmt::skip]
const GRAMMAR: Grammar = Grammar {
    flags: &["NO_CACHE", "NO_LOG"],
    singles: &[],
    lists: &[
        "SOURCES", "SOURCES_TYPE", "SOURCE_FROM_CONTENT", "SOURCE_FROM_FILE", "SOURCE_FROM_VAR",
        "PROJECT", "SOURCE_DIR", "BINARY_DIR", "TARGET", "CMAKE_FLAGS", "COMPILE_DEFINITIONS",
        "LINK_LIBRARIES", "LINK_OPTIONS", "LOG_DESCRIPTION", "OUTPUT_VARIABLE", "COPY_FILE",
        "COPY_FILE_ERROR", "COMPILE_OUTPUT_VARIABLE", "RUN_OUTPUT_VARIABLE",
        "RUN_OUTPUT_STDOUT_VARIABLE", "RUN_OUTPUT_STDERR_VARIABLE", "WORKING_DIRECTORY", "ARGS",
        "__CMAKE_INTERNAL", "LINKER_LANGUAGE", "C_STANDARD", "C_STANDARD_REQUIRED", "C_EXTENSIONS",
        "CXX_STANDARD", "CXX_STANDARD_REQUIRED", "CXX_EXTENSIONS", "CUDA_STANDARD",
        "CUDA_STANDARD_REQUIRED", "CUDA_EXTENSIONS", "HIP_STANDARD", "HIP_STANDARD_REQUIRED",
        "HIP_EXTENSIONS", "OBJC_STANDARD", "OBJC_STANDARD_REQUIRED", "OBJC_EXTENSIONS",
        "OBJCXX_STANDARD", "OBJCXX_STANDARD_REQUIRED", "OBJCXX_EXTENSIONS",
    ],
};

pub fn try_compile(cx: &mut Interpreter, args: &[Arg]) -> Result<()> {
    let [result, rest @ ..] = args else {
        return Err(usage("try_compile(<result> SOURCES <file>…)"));
    };
    let given = GRAMMAR.parse(rest)?;
    let outcome = if given.has("PROJECT") || given.loose.len() > 2 && !given.loose[2].is_empty() {
        let project = whole_project(cx, &given)?;
        cx.flush();
        state::machine(cx)?.build_project(&project)?
    } else {
        compile(cx, &given, SmallProject::default())?.outcome.clone()
    };
    set_result(cx, &given, result, truth(outcome.succeeded).into());
    set_output(cx, &given, "OUTPUT_VARIABLE", outcome.output.into());
    Ok(())
}

pub fn try_run(cx: &mut Interpreter, args: &[Arg]) -> Result<()> {
    let [run_result, compile_result, rest @ ..] = args else {
        return Err(usage("try_run(<run result> <compile result> SOURCES <file>…)"));
    };
    let given = GRAMMAR.parse(rest)?;
    let has_any = |keywords: [&str; 2]| keywords.iter().any(|keyword| given.has(keyword));
    let output = match (
        has_any(["RUN_OUTPUT_VARIABLE", "OUTPUT_VARIABLE"]),
        has_any(["RUN_OUTPUT_STDOUT_VARIABLE", "RUN_OUTPUT_STDERR_VARIABLE"]),
    ) {
        (true, true) => bail!("`try_run` gives the two streams together or apart, and not both"),
        (true, false) => RunOutput::Together,
        (false, true) => RunOutput::Apart,
        (false, false) => RunOutput::Unread,
    };
    let start =
        SmallProject { must_link: true, wanted: Wanted::Product, ..SmallProject::default() };
    let built = compile(cx, &given, start)?;
    let mut all_output = Value::from(built.outcome.output.as_str());
    set_result(cx, &given, compile_result, truth(built.outcome.succeeded).into());
    set_output(cx, &given, "COMPILE_OUTPUT_VARIABLE", all_output.clone());
    if built.outcome.succeeded {
        let folder =
            single(&given, "WORKING_DIRECTORY").or(given.loose.first().map(|arg| &arg.value));
        let folder = paths::absolute(folder.unwrap_or(cx.binary_dir()), cx.binary_dir());
        std::fs::create_dir_all(folder.path())
            .map_err(|cause| Error::io("make", folder.path(), cause))?;
        // CMake puts the arguments on one line, and splits that.
        let args = crate::words::split_unix(&list::join_with(given.values("ARGS"), b" "));
        let ran =
            run(cx, Run { program: &built.product, args, folder, variable: run_result, output })?;
        if !ran.is_given {
            set_result(cx, &given, run_result, ran.code);
        }
        all_output.push(&ran.output);
        set_output(cx, &given, "RUN_OUTPUT_VARIABLE", ran.output.clone());
        set_output(cx, &given, "RUN_OUTPUT_STDOUT_VARIABLE", ran.output);
        set_output(cx, &given, "RUN_OUTPUT_STDERR_VARIABLE", ran.errors);
    }
    set_output(cx, &given, "OUTPUT_VARIABLE", all_output);
    Ok(())
}

/// The value of a keyword that takes one. What follows that value is ignored, as in CMake.
fn single<'a>(given: &Keywords<'a>, keyword: &str) -> Option<&'a Value> {
    given.groups(keyword).last()?.first().map(|arg| &arg.value).filter(|value| !value.is_empty())
}

fn set_result(cx: &mut Interpreter, given: &Keywords, name: &Value, value: Value) {
    if given.has("NO_CACHE") {
        cx.set(name, value);
    } else {
        store(cx, name, value, "Result of a trial build");
    }
}

fn set_output(cx: &mut Interpreter, given: &Keywords, keyword: &str, text: Value) {
    if let Some(name) = single(given, keyword) {
        cx.set(name, text);
    }
}

/// Adds what the arguments say to `project`, builds it, and makes the copy that they ask for.
fn compile(cx: &mut Interpreter, given: &Keywords, mut project: SmallProject) -> Result<Built> {
    project.sources = sources(cx, given)?;
    project.cmake_flags = given.values("CMAKE_FLAGS").cloned().collect();
    project.definitions = given.values("COMPILE_DEFINITIONS").flat_map(list::values).collect();
    project.link_options = given.values("LINK_OPTIONS").cloned().collect();
    if given.has("LINK_LIBRARIES") {
        project.libraries = Some(given.values("LINK_LIBRARIES").flat_map(list::values).collect());
    }
    let properties =
        PROPERTIES.iter().filter_map(|name| Some((name.to_string(), single(given, name)?.clone())));
    project.properties = properties.collect();
    let copy = single(given, "COPY_FILE").map(|path| paths::absolute(path, cx.binary_dir()));
    match &copy {
        Some(_) => project.wanted = Wanted::Product,
        None if given.has("COPY_FILE") => bail!("COPY_FILE needs a path"),
        None if given.has("COPY_FILE_ERROR") => bail!("COPY_FILE_ERROR needs COPY_FILE"),
        None => {}
    }
    let built = build(cx, project)?;
    let mut fault = Value::EMPTY;
    if let Some(copy) = copy.filter(|_| built.outcome.succeeded) {
        cx.note_written(copy.path());
        if let Err(cause) = disk::copy_file(built.product.path(), copy.path(), disk::When::Always) {
            // Projects match these words.
            let error = Error::new(format!("Cannot copy output executable to {copy}: {cause}"));
            if !given.has("COPY_FILE_ERROR") {
                return Err(error);
            }
            fault = error.message.as_str().into();
        }
    }
    set_output(cx, given, "COPY_FILE_ERROR", fault);
    Ok(built)
}

fn sources(cx: &Interpreter, given: &Keywords) -> Result<Vec<Source>> {
    if let Some(kind) = given.values("SOURCES_TYPE").find(|kind| *kind != "NORMAL") {
        bail!("offconf cannot try sources of the type {kind}");
    }
    let absolute = |path: &Value| paths::absolute(path, cx.source_dir());
    let files = given.loose.get(1).map(|arg| &arg.value).into_iter().chain(given.values("SOURCES"));
    let mut sources: Vec<_> =
        files.flat_map(list::values).map(|path| Source::File(absolute(&path))).collect();
    for keyword in ["SOURCE_FROM_CONTENT", "SOURCE_FROM_VAR", "SOURCE_FROM_FILE"] {
        for group in given.groups(keyword) {
            let [name, value] = group else { bail!("{keyword} takes a name and one more value") };
            if name.contains(&b'/') || name.is_empty() {
                bail!("{keyword} takes the name of a file without a folder, and not `{name}`");
            }
            let text = match keyword {
                "SOURCE_FROM_CONTENT" => value.into(),
                "SOURCE_FROM_VAR" => cx.value(value),
                _ => {
                    let path = absolute(value);
                    cx.consult(path.path());
                    std::fs::read(path.path())
                        .map_err(|cause| Error::io("read", path.path(), cause))?
                        .into()
                }
            };
            sources.push(Source::Text(name.into(), text));
        }
    }
    if sources.is_empty() {
        return Err(
            Error::new("there is no source to try").help("give SOURCES or SOURCE_FROM_CONTENT")
        );
    }
    Ok(sources)
}

fn whole_project(cx: &Interpreter, given: &Keywords) -> Result<ProjectTrial> {
    let loose = |at: usize| given.loose.get(at).map(|arg| &arg.value);
    let source_dir = match loose(1) {
        Some(folder) => folder,
        None => given.required("SOURCE_DIR")?,
    };
    if source_dir.is_empty()
        || loose(0).or(given.value("BINARY_DIR")).is_some_and(|it| it.is_empty())
    {
        bail!("the source or the build directory of the project to try is empty");
    }
    let for_sources = ["COPY_FILE", "COMPILE_DEFINITIONS", "LINK_LIBRARIES", "LINK_OPTIONS"];
    if let Some(keyword) = for_sources.iter().find(|keyword| given.has(keyword)) {
        bail!("{keyword} is for trying sources, and not a whole project");
    }
    let source_dir = paths::absolute(source_dir, cx.source_dir());
    cx.consult(source_dir.path().join("CMakeLists.txt"));
    let binary_dir = match loose(0).or(single(given, "BINARY_DIR")) {
        Some(folder) => paths::absolute(folder, cx.binary_dir()),
        None => {
            let digest = rustc_hash::FxBuildHasher.hash_one(&source_dir);
            let name = format!("CMakeFiles/CMakeScratch/Project-{digest:016x}");
            paths::absolute(name.as_bytes(), &cx.directory(Default::default()).binary_dir)
        }
    };
    let top = &cx.directory(Default::default()).binary_dir;
    if disk::is_same_file(binary_dir.path(), top.path()) {
        let error = Error::new("a project cannot be tried in the build directory of its caller");
        return Err(error.help("name a folder below that"));
    }

    let mut names = vec!["CMAKE_TOOLCHAIN_FILE".to_owned(), "CMAKE_CUDA_HOST_COMPILER".to_owned()];
    names.push("CMAKE_HIP_COMPILER_ROCM_ROOT".to_owned());
    if cx.is_on("CMAKE_CROSSCOMPILING") {
        names.extend(["NAME", "PROCESSOR", "VERSION"].map(|key| format!("CMAKE_SYSTEM_{key}")));
    }
    for language in &cx.model().languages {
        names.extend(["COMPILER", "COMPILER_ARG1"].map(|key| format!("CMAKE_{language}_{key}")));
    }
    let propagates = cx.global_properties.get("PROPAGATE_TOP_LEVEL_INCLUDES_TO_TRY_COMPILE");
    if propagates.is_some_and(|it| crate::value::is_on(it)) {
        names.push("CMAKE_PROJECT_TOP_LEVEL_INCLUDES".to_owned());
    }
    let mut variables: Vec<_> =
        names.into_iter().map(|name| (name.as_str().into(), cx.value(name))).collect();
    variables.push(("CMAKE_BUILD_TYPE".into(), cx.value("CMAKE_TRY_COMPILE_CONFIGURATION")));
    variables.push((system::IS_TRIED.into(), "1".into()));
    variables.push(("_CMAKE_CUDA_TOOLKIT".into(), cx.value("_CMAKE_CUDA_TOOLKIT")));
    if cx.is_new(137) {
        variables.extend(plan::platform_variables(cx));
    }
    let filled = variables.iter().filter(|(_, value)| !value.is_empty());
    let mut definitions: Vec<_> = filled.map(|(name, value)| format!("{name}={value}")).collect();
    let flags = given.values("CMAKE_FLAGS").filter_map(|flag| flag.strip_prefix(b"-D"));
    definitions.extend(flags.map(|definition| Value::from(definition).to_string()));
    Ok(ProjectTrial {
        source_dir: source_dir.to_string(),
        binary_dir: binary_dir.to_string(),
        target: loose(3).or(single(given, "TARGET")).map(Value::to_string),
        definitions,
        environment: state::environment(cx),
    })
}
