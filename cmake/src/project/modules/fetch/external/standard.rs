//! The steps that every external project has, from `mkdir` to `test`.

use bstr::ByteSlice;

use super::download;
use super::project::{Project, finished_stamps};
use super::steps::{self, Step, lines};
use crate::project::modules::calling::{Call, bracketed};
use crate::project::modules::fetch::{archive, populate};
use crate::{Error, Interpreter, Result, Value, bail, pure_path, value};

pub fn steps(cx: &mut Interpreter, project: &Project) -> Result<Vec<Step>> {
    let downloading = download_step(cx, project)?;
    project.make_folders()?;
    let mut folders = steps::tool(cx, &["make_directory"]);
    folders.extend(project.folders().cloned());
    let comment = Some(format!("Creating directories for '{}'", project.name).into());
    let mkdir = Step {
        name: "mkdir".into(),
        lines: vec![folders],
        comment,
        is_independent: true,
        ..Step::default()
    };
    let mut all = vec![mkdir, downloading];

    let disconnected = project.items_or_folders(cx, "UPDATE_DISCONNECTED");
    let is_disconnected = disconnected.first().is_some_and(|it| !value::is_off(it));
    let update = update_step(cx, project, "update")?;
    all.push(Step {
        runs_always: !update.lines.is_empty(),
        is_excluded: is_disconnected,
        ..update
    });
    if is_disconnected {
        all.push(update_step(cx, project, "update_disconnected")?);
    }
    let updated = if is_disconnected { "update_disconnected" } else { "update" };
    all.push(Step { is_independent: true, ..given(project, "patch", updated, "SOURCE_DIR") });

    let (mut configure, mut build) =
        (configure_step(cx, project)?, tool_step(cx, project, "build", "configure"));
    let waits =
        if project.is_on("CONFIGURE_HANDLED_BY_BUILD") { &mut build } else { &mut configure };
    waits.files.extend(finished_stamps(cx, &project.content.items("DEPENDS")));
    build.runs_always = project.is_on("BUILD_ALWAYS");
    all.extend([configure, build]);

    let tests_first = project.is_on("TEST_BEFORE_INSTALL");
    let has_tests =
        ["TEST_AFTER_INSTALL", "TEST_EXCLUDE_FROM_MAIN"].iter().any(|it| project.is_on(it))
            || project.content.options.has("TEST_COMMAND")
            || tests_first;
    all.push(tool_step(cx, project, "install", "build"));
    if has_tests {
        let mut test =
            tool_step(cx, project, "test", if tests_first { "build" } else { "install" });
        test.before.extend(tests_first.then(|| "install".to_owned()));
        test.is_excluded = project.is_on("TEST_EXCLUDE_FROM_MAIN");
        all.push(test);
    }
    Ok(all)
}

/// A step as the options with its name in them describe it.
fn given(project: &Project, name: &str, after: &str, folder: &str) -> Step {
    let (content, upper) =
        (&project.content, name.split('_').next().unwrap_or(name).to_uppercase());
    Step {
        name: name.to_owned(),
        lines: lines(content.options.values(&format!("{upper}_COMMAND"))),
        folder: Some(project.place(folder).clone()),
        after: vec![after.to_owned()],
        byproducts: content.items(&format!("{upper}_BYPRODUCTS")),
        environment: content.items(&format!("{upper}_ENVIRONMENT_MODIFICATION")),
        is_logged: project.is_on(&format!("LOG_{upper}")),
        uses_terminal: project.is_on(&format!("USES_TERMINAL_{upper}")),
        ..Step::default()
    }
}

fn download_step(cx: &mut Interpreter, project: &Project) -> Result<Step> {
    let (content, source) = (&project.content, project.place("SOURCE_DIR"));
    let mut step =
        Step { is_independent: true, ..given(project, "download", "mkdir", "DOWNLOAD_DIR") };
    if content.options.has("DOWNLOAD_COMMAND") {
        return Ok(step);
    }
    populate::refuse_other_tools(content)?;
    if content.is_git() || !content.items("URL").is_empty() {
        if content.is_git() || !project.is_on("DOWNLOAD_NO_EXTRACT") {
            populate::refuse_replacing_project(cx, content)?;
        }
        run_script(cx, project, &mut step)?;
        step.files.extend(archive::local_path(content).filter(|path| path.path().is_file()));
    } else if !source.path().read_dir().is_ok_and(|mut entries| entries.next().is_some()) {
        let error = Error::new(format!(
            "{} has nothing to download, and {source} holds nothing",
            project.name
        ));
        return Err(
            error.help("give it a URL, a GIT_REPOSITORY, a DOWNLOAD_COMMAND or a SOURCE_DIR")
        );
    }
    Ok(step)
}

fn update_step(cx: &Interpreter, project: &Project, name: &str) -> Result<Step> {
    let mut step = Step { is_independent: true, ..given(project, name, "download", "SOURCE_DIR") };
    if project.content.is_git() && !project.content.options.has("UPDATE_COMMAND") {
        run_script(cx, project, &mut step)?;
    }
    Ok(step)
}

fn run_script(cx: &Interpreter, project: &Project, step: &mut Step) -> Result<()> {
    let script = download::script(cx, project, &step.name)?;
    step.lines = vec![vec![cx.value("CMAKE_COMMAND"), "-P".into(), script.clone()]];
    // The script replaces the source folder, so it must not run in that.
    step.folder = None;
    step.files.push(script);
    Ok(())
}

fn configure_step(cx: &mut Interpreter, project: &Project) -> Result<Step> {
    let (content, mut step) =
        (&project.content, given(project, "configure", "patch", "BINARY_DIR"));
    if content.options.has("CONFIGURE_COMMAND") {
        return Ok(step);
    }
    let mut line = vec![cmake_program(cx, project)];
    if cx.is_new(225) {
        line.push("-DCMAKE_INSTALL_PREFIX:PATH=<INSTALL_DIR>".into());
    }
    line.extend(content.options.values("CMAKE_ARGS").filter(|word| !word.is_empty()).cloned());
    let script = cache_script(project, "CMAKE_CACHE_ARGS", " FORCE")?
        + &cache_script(project, "CMAKE_CACHE_DEFAULT_ARGS", "")?;
    if !script.is_empty() {
        let path = project.scratch_file("cache.cmake");
        Call::new("file").words("GENERATE OUTPUT").arg(&path).arg("CONTENT").arg(script).run(cx)?;
        line.push(format!("-C{path}").into());
        step.files.push(path);
    }
    // With no generator named, the build answers to both `ninja` and `make`.
    for (flag, keyword) in [
        ("-G", "CMAKE_GENERATOR"),
        ("-A", "CMAKE_GENERATOR_PLATFORM"),
        ("-T", "CMAKE_GENERATOR_TOOLSET"),
    ] {
        line.extend(content.options.value(keyword).map(|name| format!("{flag}{name}").into()));
    }
    line.extend(["-S", "<SOURCE_DIR><SOURCE_SUBDIR>", "-B", "<BINARY_DIR>"].map(Value::from));
    step.lines = vec![line];
    Ok(step)
}

/// A `set` for each `-DNAME:TYPE=value`. A word without `-D` is a further item of the last value.
fn cache_script(project: &Project, keyword: &str, force: &str) -> Result<String> {
    let (words, mut script) = (project.content.items(keyword), String::new());
    for words in words.chunk_by(|_, next| !next.starts_with(b"-D")) {
        let definition = project.fill(&crate::list::join(words));
        let parts = definition.strip_prefix(b"-D").and_then(|rest| {
            let (declared, value) = rest.split_once_str("=")?;
            Some((declared.split_once_str(":")?, value))
        });
        let Some(((name, kind), value)) = parts else {
            bail!("{keyword} takes -DNAME:TYPE=VALUE, not `{definition}`")
        };
        let (name, kind, value) = (name.as_bstr(), kind.as_bstr(), bracketed(value));
        script += &format!("set({name} {value} CACHE {kind} \"Initial cache\"{force})\n");
    }
    Ok(script)
}

/// `build`, `install` or `test`, which without a command go through CMake or through `make`.
fn tool_step(cx: &Interpreter, project: &Project, name: &str, after: &str) -> Step {
    let (options, mut step) = (&project.content.options, given(project, name, after, "BINARY_DIR"));
    if options.has(&format!("{}_COMMAND", name.to_uppercase())) {
        return step;
    }
    let configure: Vec<&Value> = options.values("CONFIGURE_COMMAND").collect();
    let is_cmake = match configure[..] {
        _ if !options.has("CONFIGURE_COMMAND") => true,
        [program, first, ..] => {
            pure_path::file_name(program) == b"cmake" && first != "-E" && first != "-P"
        }
        _ => false,
    };
    let (program, words): (Value, &[&str]) = match (is_cmake, name) {
        (true, "build") => (cmake_program(cx, project), &["--build", "."]),
        (true, "install") => (cmake_program(cx, project), &["--build", ".", "--target", "install"]),
        (true, _) => (cx.value("CMAKE_CTEST_COMMAND"), &[]),
        (false, "build") => ("make".into(), &[]),
        (false, _) => ("make".into(), &[name]),
    };
    step.lines =
        vec![[program].into_iter().chain(words.iter().map(|it| Value::from(*it))).collect()];
    step
}

fn cmake_program(cx: &Interpreter, project: &Project) -> Value {
    project
        .content
        .options
        .value("CMAKE_COMMAND")
        .cloned()
        .unwrap_or_else(|| cx.value("CMAKE_COMMAND"))
}
