//! Fetching during the build: a script of one call, which does it as FetchContent would.

use std::fmt::Write;

use super::project::Project;
use crate::project::modules::calling::{bracketed, write};
use crate::project::modules::fetch::content::{Content, is_about_download};
use crate::project::modules::fetch::git::Git;
use crate::project::modules::fetch::{archive, populate};
use crate::{Arg, Interpreter, PolicyState, Result, Value, bail};

pub const COMMAND: &str = "_offconf_fetch_external";

/// The project's settings that fetching follows.
const VARIABLES: &str = "CMAKE_TLS_VERSION CMAKE_TLS_VERIFY CMAKE_TLS_CAINFO CMAKE_NETRC CMAKE_NETRC_FILE \
    CMAKE_EP_GIT_CLONE_RETRY_COUNT CMAKE_EP_GIT_CLONE_RETRY_DELAY CMAKE_EP_GIT_REMOTE_UPDATE_STRATEGY \
    GIT_EXECUTABLE";

/// Writes the script for `download`, `update` or `update_disconnected`, and gives its path.
pub fn script(cx: &Interpreter, project: &Project, step: &str) -> Result<Value> {
    let content = &project.content;
    let mut text = "# Written by offconf.\n".to_owned();
    for policy in
        [97, 135, 150].into_iter().filter(|it| content.policies.get(*it) == PolicyState::New)
    {
        let _ = writeln!(text, "cmake_policy(SET CMP{policy:04} NEW)");
    }
    for name in VARIABLES.split_whitespace() {
        text.extend(cx.get(name).map(|value| format!("set({name} {})\n", bracketed(value))));
    }
    let mut words: Vec<Value> =
        vec![step.into(), project.name.as_str().into(), content.declared_in.clone()];
    let folders = [
        ("SOURCE_DIR", "SOURCE_DIR"),
        ("BINARY_DIR", "BINARY_DIR"),
        ("DOWNLOAD_DIR", "DOWNLOAD_DIR"),
        ("SUBBUILD_DIR", "STAMP_DIR"),
    ];
    for (keyword, place) in folders {
        words.extend([keyword.into(), project.place(place).clone()]);
    }
    // With the patch among them, another patch starts from fresh sources.
    for keyword in project.keywords().filter(|it| is_about_download(it) || *it == "PATCH_COMMAND") {
        words.push(keyword.into());
        words.extend(content.options.values(keyword).cloned());
    }
    let words: Vec<String> = words.iter().map(|word| bracketed(word)).collect();
    let _ = writeln!(text, "include(ExternalProject)\n{COMMAND}({})", words.join("\n  "));
    let path = project.scratch_file(&format!("{step}.cmake"));
    write(cx, &path, &text).map(|()| path)
}

pub fn run(cx: &mut Interpreter, args: &[Arg]) -> Result<()> {
    let [step, name, declared_in, words @ ..] = args else { bail!("`{COMMAND}` is offconf's own") };
    let words: Vec<Value> = words.iter().map(Value::from).collect();
    let content = Content {
        declared_in: declared_in.into(),
        ..Content::new(cx, &name.text(), &words, &Value::EMPTY)
    };
    if step != "download" {
        Git::new(cx, &content)?.update(cx, step != "update")
    } else if content.switch("DOWNLOAD_NO_EXTRACT") == Some(true) && !content.is_git() {
        archive::fetch_file(cx, &content).map(drop)
    } else {
        populate::fill_for_build(cx, &content)
    }
}
