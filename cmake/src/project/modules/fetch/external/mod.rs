//! ExternalProject: another project, which custom commands fetch and build during this one's build.

mod project;

mod steps;

mod download;

mod standard;

use self::project::{Project, Projects};
use self::steps::Step;
use crate::project::modules::calling::Call;
use crate::project::modules::options::{Options, Signature, flattened};
use crate::{Arg, Interpreter, Result, Value, bail, list, value};

const STEP: Signature = Signature {
    flags: "",
    singles: "COMMENT INDEPENDENT ALWAYS JOB_SERVER_AWARE EXCLUDE_FROM_MAIN WORKING_DIRECTORY LOG \
        USES_TERMINAL",
    lists: "STEP_COMMAND DEPENDEES DEPENDERS DEPENDS BYPRODUCTS ENVIRONMENT_MODIFICATION",
};

pub fn load(cx: &mut Interpreter) -> Result<()> {
    cx.define_command("externalproject_add", add);
    cx.define_command("externalproject_add_step", add_step);
    cx.define_command("externalproject_add_stepdependencies", add_step_dependencies);
    cx.define_command("externalproject_add_steptargets", add_step_targets);
    cx.define_command("externalproject_get_property", get_property);
    cx.define_command(download::COMMAND, download::run);
    Ok(())
}

fn add(cx: &mut Interpreter, args: &[Arg]) -> Result<()> {
    let Some((name, rest)) = args.split_first() else {
        bail!("`ExternalProject_Add` needs a name")
    };
    let options = parse(cx, project::SIGNATURE, words(rest));
    let mut project = Project::new(cx, name.to_string(), options)?;
    steps::add_main_target(cx, &project)?;
    project.publish(cx)?;
    for step in standard::steps(cx, &project)? {
        steps::add(cx, &mut project, step)?;
    }
    cx.state::<Projects>().0.insert(project.name.clone(), project);
    Ok(())
}

fn add_step(cx: &mut Interpreter, args: &[Arg]) -> Result<()> {
    let [name, step, rest @ ..] = args else {
        bail!("`ExternalProject_Add_Step` needs a project and a step")
    };
    // As in `ExternalProject_Add`, each COMMAND then stays among the words and starts a line.
    let keyed = |word: Value| {
        if word == "COMMAND" { vec!["STEP_COMMAND".into(), word] } else { vec![word] }
    };
    let options = parse(cx, STEP, words(rest).flat_map(keyed));
    let is_on = |keyword| options.value(keyword).is_some_and(|it| !value::is_off(it));
    let all =
        |keyword| options.values(keyword).filter(|it| !it.is_empty()).cloned().collect::<Vec<_>>();
    let step = Step {
        name: step.to_string(),
        lines: steps::lines(options.values("STEP_COMMAND")),
        comment: options.value("COMMENT").cloned(),
        folder: options.value("WORKING_DIRECTORY").cloned(),
        after: all("DEPENDEES").iter().map(Value::to_string).collect(),
        before: all("DEPENDERS").iter().map(Value::to_string).collect(),
        files: all("DEPENDS"),
        byproducts: all("BYPRODUCTS"),
        environment: all("ENVIRONMENT_MODIFICATION"),
        is_independent: is_on("INDEPENDENT"),
        runs_always: is_on("ALWAYS"),
        is_excluded: is_on("EXCLUDE_FROM_MAIN"),
        is_logged: is_on("LOG"),
        uses_terminal: is_on("USES_TERMINAL"),
    };
    with_project(cx, name, |cx, project| steps::add(cx, project, step))
}

fn add_step_targets(cx: &mut Interpreter, args: &[Arg]) -> Result<()> {
    let Some((name, rest)) = args.split_first() else {
        bail!("`ExternalProject_Add_StepTargets` needs a project")
    };
    let mut names = flattened(rest);
    let stands_alone = names.first().is_some_and(|first| first == "NO_DEPENDS");
    if stands_alone && cx.is_new(114) {
        bail!("policy CMP0114 forbids NO_DEPENDS; mark the step INDEPENDENT");
    }
    names.drain(..usize::from(stands_alone));
    with_project(cx, name, |cx, project| {
        names.iter().try_for_each(|step| steps::add_target(cx, project, &step.text(), stands_alone))
    })
}

fn add_step_dependencies(cx: &mut Interpreter, args: &[Arg]) -> Result<()> {
    let [name, step, targets @ ..] = args else {
        bail!("`ExternalProject_Add_StepDependencies` needs a project and a step")
    };
    with_project(cx, name, |cx, project| {
        let mut needed = flattened(targets);
        needed.extend(project::finished_stamps(cx, &needed));
        let append = Call::new("add_custom_command").arg("OUTPUT").arg(project.stamp(&step.text()));
        append.words("APPEND DEPENDS").args(needed).run(cx)
    })
}

fn get_property(cx: &mut Interpreter, args: &[Arg]) -> Result<()> {
    let Some((name, rest)) = args.split_first() else {
        bail!("`ExternalProject_Get_Property` needs a project")
    };
    let id = cx.require_target(name)?;
    for variable in flattened(rest) {
        let property = format!("_EP_{}", variable.text().to_uppercase());
        let Some(value) = cx.model()[id].properties.get(property) else {
            bail!("the external project `{name}` has no {variable}")
        };
        cx.set(&variable, value);
    }
    Ok(())
}

/// Lists are split and empty words stay, since `BUILD_COMMAND ""` says something.
fn words(args: &[Arg]) -> impl Iterator<Item = Value> {
    args.iter().flat_map(|arg| match arg.is_empty() {
        true => vec![Value::EMPTY],
        false => list::all_items(arg).map(|item| Value::from(&*item)).collect(),
    })
}

fn parse(
    cx: &mut Interpreter,
    signature: Signature,
    words: impl Iterator<Item = Value>,
) -> Options {
    let options = signature.parse(words);
    // CMake takes these in silence, so they must not stop the project.
    if let Some(word) = options.loose.iter().find(|word| !word.is_empty()) {
        cx.warn(format!("ExternalProject does not take `{word}` there, and passes over it."));
    }
    options
}

fn with_project(
    cx: &mut Interpreter,
    name: &Value,
    change: impl FnOnce(&mut Interpreter, &mut Project) -> Result<()>,
) -> Result<()> {
    let Some(mut project) = cx.state::<Projects>().0.remove(&*name.text()) else {
        bail!("no `ExternalProject_Add` has named `{name}`")
    };
    let outcome = change(cx, &mut project);
    cx.state::<Projects>().0.insert(project.name.clone(), project);
    outcome
}
