//! The small Makefiles that hand each target to Ninja, for callers that run `make`.

use std::collections::BTreeSet;

use camino::Utf8Path;
use itertools::Itertools;

use crate::build_dir::{Commit, Saved};
use crate::error::Result;
use crate::graph::Graph;
use crate::options::{Generator, Request};
use crate::plan::Plan;
use crate::project::Content;
use crate::write::shell;

pub const NAME: &str = "Makefile";

/// Stages one for the build directory and one for each subfolder of a CMake project, if they are
/// wanted. Gives a note if the name is someone else's.
pub fn stage(
    commit: &Commit,
    plan: &Plan,
    program: &Utf8Path,
    request: &Request,
    saved: Option<&Saved>,
) -> Result<Option<String>> {
    let is_projects = |name: &str| plan.graph.files.contains_key(name);
    let is_ours = |name: &str| saved.is_some_and(|saved| saved.made.contains(name));
    let is_free = |name: &str| {
        !is_projects(name) && (is_ours(name) || plan.build.join(name).symlink_metadata().is_err())
    };
    let is_wanted = match request.generator {
        Some(generator) => generator == Generator::Makefiles,
        // `cmake .. && make` names no generator.
        None if saved.is_none() || request.fresh => request.is_from_cmake,
        None => is_ours(NAME),
    };
    if !is_wanted {
        return Ok(None);
    }
    if !is_free(NAME) {
        let path = plan.build.join(NAME);
        return Ok(Some(format!(
            "{path} is not offconf's, so it stays; build with `cmake --build`"
        )));
    }
    let (names, program) = (target_names(&plan.graph), shell::quote(program.as_str()));
    let has_ctest = is_projects(offconf_cmake::cache_file::NAME) && names.contains("test");
    commit.add(NAME, &Content::Text(of_top(&program.replace('$', "$$"), &names, has_ctest)))?;
    for folder in names.iter().filter_map(|name| name.strip_suffix("/all")) {
        let name = format!("{folder}/{NAME}");
        if is_free(&name) {
            commit.add(&name, &Content::Text(of_subfolder(folder, &names)))?;
        }
    }
    Ok(None)
}

/// They are listed, since Debian's helpers and others ask `make` whether it has a target.
fn target_names(graph: &Graph) -> BTreeSet<&str> {
    let outputs = graph.steps.iter().filter_map(|step| step.outputs.first());
    let files = outputs.filter(|output| !output.contains('/'));
    let names = graph.aliases.keys().chain(graph.jobs.iter().map(|job| &job.name)).chain(files);
    let is_usable = |name: &&str| {
        name.chars().all(|letter| letter.is_alphanumeric() || "_.+-/".contains(letter))
            && !name.starts_with(['.', '/', '-'])
            && !name.contains("_order_depends_")
            && ![NAME, "help", "preinstall", "depend"].contains(name)
    };
    names.map(String::as_str).filter(is_usable).chain(["all", "clean"]).collect()
}

fn of_top(program: &str, names: &BTreeSet<&str>, has_ctest: bool) -> String {
    let targets = names.iter().join(" \\\n  ");
    let test = match has_ctest {
        true => format!("ifneq ($(ARGS),)\ntest: run = {program} ctest $(ARGS)\nendif\n"),
        false => String::new(),
    };
    format!(
        "# Written by offconf. Ninja does the building; this file only hands it each target.
targets := {targets}
limits = $(filter -j% -l%,$(MAKEFLAGS)) $(if $(findstring k,$(firstword -$(MAKEFLAGS))),-k)
run = {program} cmake --build . --target $@ -- $(limits)
{test}
.DEFAULT_GOAL := all
.PHONY: $(targets) help preinstall depend
.NOTPARALLEL:
.SUFFIXES:

$(targets):
\t@unset MAKEFLAGS MFLAGS MAKELEVEL; $(run)
%/fast: % ;
preinstall: all
depend: ;
help:
\t@printf '... %s\\n' $(targets)
"
    )
}

/// `all`, `install` and `test` mean the folder's own, and any other target the project's.
fn of_subfolder(folder: &str, names: &BTreeSet<&str>) -> String {
    let top = folder.split('/').map(|_| "..").join("/");
    let is_there = |name: &&str| names.contains(format!("{folder}/{name}").as_str());
    let own = ["all", "install", "install/local", "install/strip", "test"];
    let own = own.into_iter().filter(is_there).join(" ");
    format!(
        "# Written by offconf.
.PHONY: {own} $(MAKECMDGOALS)
.NOTPARALLEL:
.SUFFIXES:

{own}:
\t@$(MAKE) --no-print-directory -C {top} {folder}/$@
$(filter-out {own},$(MAKECMDGOALS)):
\t@$(MAKE) --no-print-directory -C {top} $@
"
    )
}
