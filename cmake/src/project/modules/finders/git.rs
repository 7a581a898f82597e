//! FindGit.

use super::imported;
use crate::project::modules::calling::{Call, ask, is_true, mark_advanced, program};
use crate::project::modules::standard_args::Findings;
use crate::{Interpreter, Result, Value};

pub fn find(cx: &mut Interpreter) -> Result<()> {
    if let Some(git) = locate(cx)? {
        let mut command = program(cx, &git);
        command.arg("--version");
        if let Some(version) = ask(command).output.strip_prefix(b"git version ") {
            cx.set("Git_VERSION", version);
            cx.set("GIT_VERSION_STRING", version);
        }
        imported::program(cx, "Git::Git", &git)?;
    }
    Findings::new("Git", &["GIT_EXECUTABLE"], cx.get("Git_VERSION").cloned()).report(cx).map(drop)
}

pub fn locate(cx: &mut Interpreter) -> Result<Option<Value>> {
    Call::new("find_program")
        .words("GIT_EXECUTABLE NAMES git DOC")
        .arg("The git program")
        .run(cx)?;
    mark_advanced(cx, "GIT_EXECUTABLE");
    Ok(is_true(cx, "GIT_EXECUTABLE").then(|| cx.value("GIT_EXECUTABLE")))
}
