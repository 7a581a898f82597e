//! Steps as custom commands, each of which leaves a stamp, and the targets that run them.

use std::collections::BTreeSet;

use super::project::{Added, Project};
use crate::project::modules::calling::Call;
use crate::{Interpreter, Result, Value, bail};

#[derive(Default)]
pub struct Step {
    pub name: String,
    pub lines: Vec<Vec<Value>>,
    pub comment: Option<Value>,
    pub folder: Option<Value>,
    /// The steps that it waits for, and those that wait for it.
    pub after: Vec<String>,
    pub before: Vec<String>,
    /// Files whose change runs it again.
    pub files: Vec<Value>,
    pub byproducts: Vec<Value>,
    /// As `cmake -E env --modify` takes them.
    pub environment: Vec<Value>,
    /// It need not wait for the project's `DEPENDS`.
    pub is_independent: bool,
    pub runs_always: bool,
    /// The project's own target does not run it.
    pub is_excluded: bool,
    pub is_logged: bool,
    pub uses_terminal: bool,
}

/// Runs a command with its output added to two files. If it fails, names them or shows their ends.
const LOGGING: &str = r#"out=$1 err=$2 shows=$3; shift 3; "$@" >>"$out" 2>>"$err" && exit; code=$?; echo "$1 failed: see $out and $err" >&2; [ $shows = yes ] && tail -n 100 "$out" "$err" >&2; exit $code"#;

/// `COMMAND` starts a further line. One that starts with an empty word is none.
pub fn lines<'a>(words: impl Iterator<Item = &'a Value>) -> Vec<Vec<Value>> {
    let words: Vec<Value> = words.cloned().collect();
    let lines = words.split(|word| word == "COMMAND");
    lines.filter(|line| line.first().is_some_and(|it| !it.is_empty())).map(<[_]>::to_vec).collect()
}

/// `cmake -E` with these words.
pub fn tool(cx: &Interpreter, words: &[&str]) -> Vec<Value> {
    [cx.value("CMAKE_COMMAND"), "-E".into()]
        .into_iter()
        .chain(words.iter().map(|it| Value::from(*it)))
        .collect()
}

pub fn add_main_target(cx: &mut Interpreter, project: &Project) -> Result<()> {
    let (name, done) = (&*project.name, project.stamp("done"));
    Call::new("add_custom_command")
        .args(["OUTPUT".into(), done.clone(), "COMMAND".into()])
        .args(tool(cx, &["touch", &done.text()]))
        .args(["COMMENT", &format!("Completed '{name}'"), "VERBATIM"])
        .run(cx)?;
    let all = (!project.is_on("EXCLUDE_FROM_ALL")).then_some("ALL");
    Call::new("add_custom_target").arg(name).args(all).arg("DEPENDS").arg(done).run(cx)?;
    let folder = format!("ExternalProjectTargets/{name}");
    Call::new("set_property").args(["TARGET", name, "PROPERTY", "FOLDER", &folder]).run(cx)?;
    wait_for(cx, name, project.content.items("DEPENDS"))
}

pub fn add(cx: &mut Interpreter, project: &mut Project, step: Step) -> Result<()> {
    let (name, stamp) = (&step.name, project.stamp(&step.name));
    if project.steps.contains_key(name) {
        bail!("the external project `{}` has a step `{name}` already", project.name);
    }
    let mut call = Call::new("add_custom_command").arg("OUTPUT").arg(&stamp);
    for line in full_lines(cx, project, &step) {
        call = call.arg("COMMAND").args(line);
    }
    let usual = match step.lines.is_empty() {
        true => format!("No {name} step for '{}'", project.name),
        false => format!("Performing {name} step for '{}'", project.name),
    };
    let filled = |words: &[Value]| words.iter().map(|word| project.fill(word)).collect::<Vec<_>>();
    call.arg("DEPENDS")
        .args(step.after.iter().map(|earlier| project.stamp(earlier)))
        .args(filled(&step.files))
        .arg("BYPRODUCTS")
        .args(filled(&step.byproducts))
        .arg("WORKING_DIRECTORY")
        .arg(project.fill(&step.folder.clone().unwrap_or_default()))
        .arg("COMMENT")
        .arg(project.fill(&step.comment.clone().unwrap_or_else(|| usual.into())))
        .args(step.uses_terminal.then_some("USES_TERMINAL"))
        .arg("VERBATIM")
        .run(cx)?;

    for later in step.before.iter().map(String::as_str).chain((!step.is_excluded).then_some("done"))
    {
        match project.steps.get_mut(later) {
            Some(added) => added.after.push(name.clone()),
            None if later == "done" => {}
            None => bail!("the external project `{}` has no step `{later}`", project.name),
        }
        let append = Call::new("add_custom_command").arg("OUTPUT").arg(project.stamp(later));
        append.words("APPEND DEPENDS").arg(&stamp).run(cx)?;
    }
    let Step { name, after, is_independent, is_excluded, .. } = step;
    project
        .steps
        .insert(name.clone(), Added { after, is_independent, is_excluded, has_target: false });
    for (keyword, stands_alone) in [("STEP_TARGETS", false), ("INDEPENDENT_STEP_TARGETS", true)] {
        if project.items_or_folders(cx, keyword).iter().any(|wanted| *wanted == *name) {
            add_target(cx, project, &name, stands_alone)?;
        }
    }
    Ok(())
}

/// The step's lines in its environment and with its log, and then the one that leaves its stamp.
fn full_lines(cx: &Interpreter, project: &Project, step: &Step) -> Vec<Vec<Value>> {
    let (mut all, mut start) = (Vec::new(), Vec::new());
    if step.is_logged && !step.lines.is_empty() {
        let stem = format!("{}/{}-{}", project.place("LOG_DIR"), project.name, step.name);
        let endings =
            if project.is_on("LOG_MERGED_STDOUTERR") { ["", ""] } else { ["-out", "-err"] };
        let [out, err] = endings.map(|ending| format!("{stem}{ending}.log"));
        let shows = if project.is_on("LOG_OUTPUT_ON_FAILURE") { "yes" } else { "no" };
        all.push(tool(cx, &["rm", "-f", &out, &err]));
        start.extend(["/bin/sh", "-c", LOGGING, "sh", &out, &err, shows].map(Value::from));
    }
    if !step.environment.is_empty() {
        start.extend(tool(cx, &["env"]));
        start.extend(
            step.environment.iter().flat_map(|change| ["--modify".into(), project.fill(change)]),
        );
        start.push("--".into());
    }
    // The user may have asked for Makefiles, under which a project may write this.
    let word = |word: &Value| if word == "$(MAKE)" { "make".into() } else { project.fill(word) };
    all.extend(
        step.lines.iter().map(|line| start.iter().cloned().chain(line.iter().map(word)).collect()),
    );
    let stamp = project.stamp(&step.name);
    let action: &[&str] = if step.runs_always { &["rm", "-f"] } else { &["touch"] };
    all.push([tool(cx, action), vec![stamp]].concat());
    all
}

/// The target `<project>-<step>`. With `stands_alone` it does not wait for the project's `DEPENDS`.
pub fn add_target(
    cx: &mut Interpreter,
    project: &mut Project,
    step: &str,
    stands_alone: bool,
) -> Result<()> {
    let name_of = |step: &str| format!("{}-{step}", project.name);
    let target = name_of(step);
    if cx.find_target(target.as_bytes()).is_some() {
        return Ok(());
    }
    Call::new("add_custom_target").args([&target, "DEPENDS"]).arg(project.stamp(step)).run(cx)?;
    let added = project.steps.get(step);
    if !stands_alone && !added.is_some_and(|it| it.is_independent) {
        wait_for(cx, &target, project.content.items("DEPENDS"))?;
    }
    // A command that several targets share waits only for what all of them wait for.
    if added.is_some_and(|it| !it.is_excluded) {
        wait_for(cx, &project.name, vec![target.as_str().into()])?;
    }
    for (other, _) in project.steps.iter().filter(|(_, added)| added.has_target) {
        if follows(project, step, other) {
            wait_for(cx, &target, vec![name_of(other).into()])?;
        } else if follows(project, other, step) {
            wait_for(cx, &name_of(other), vec![target.as_str().into()])?;
        }
    }
    project.steps.get_mut(step).into_iter().for_each(|added| added.has_target = true);
    Ok(())
}

fn follows(project: &Project, later: &str, earlier: &str) -> bool {
    let (mut seen, mut waiting) = (BTreeSet::new(), vec![later]);
    while let Some(step) = waiting.pop() {
        let before = project.steps.get(step).into_iter().flat_map(|added| &added.after);
        waiting.extend(before.map(String::as_str).filter(|it| seen.insert(*it)));
    }
    seen.contains(earlier)
}

fn wait_for(cx: &mut Interpreter, target: &str, others: Vec<Value>) -> Result<()> {
    if others.is_empty() {
        return Ok(());
    }
    Call::new("add_dependencies").arg(target).args(others).run(cx)
}
