//! Content from a git repository.

use std::process::Command;

use super::content::Content;
use crate::project::modules::calling::{ask, program};
use crate::project::modules::finders;
use crate::{Error, Interpreter, PolicyState, Result, Value, bail, paths, value};

pub struct Git<'a> {
    program: Value,
    content: &'a Content,
    remote: String,
    tag: String,
}

impl<'a> Git<'a> {
    pub fn new(cx: &mut Interpreter, content: &'a Content) -> Result<Git<'a>> {
        let Some(program) = finders::git::locate(cx)? else {
            return Err(
                Error::new(format!("fetching {} needs git", content.name)).help("install git")
            );
        };
        let given = |keyword, usual: &str| {
            content.options.value(keyword).map_or(usual.to_owned(), Value::to_string)
        };
        let (remote, tag) = (given("GIT_REMOTE_NAME", "origin"), given("GIT_TAG", "master"));
        if let Some(name) = [&remote, &tag].into_iter().find(|name| name.starts_with('-')) {
            bail!("`{name}` cannot name a remote, a branch or a tag");
        }
        Ok(Git { program, content, remote, tag })
    }

    fn command(&self, cx: &Interpreter, folder: &Value, args: &[&str]) -> Command {
        let mut command = program(cx, &self.program);
        // Within a hook these name the repository that runs it.
        command.env_remove("GIT_DIR").env_remove("GIT_WORK_TREE").env_remove("GIT_INDEX_FILE");
        command.current_dir(folder.path()).args(args);
        command
    }

    fn run(&self, cx: &Interpreter, folder: &Value, args: &[&str]) -> Result<Value> {
        self.content.run(self.command(cx, folder, args), &format!("`git {}`", args[0]))
    }

    fn answer(&self, cx: &Interpreter, folder: &Value, args: &[&str]) -> Option<String> {
        let answer = ask(self.command(cx, folder, args));
        answer.succeeded.then(|| answer.output.to_string())
    }

    /// Clones into `folder`, which is not there yet.
    pub fn clone_into(&self, cx: &Interpreter, folder: &Value) -> Result<()> {
        let content = self.content;
        let address = self.address(cx)?;
        let mut settings = vec!["advice.detachedHead=false".to_owned()];
        let tls = |keyword: &str| {
            let name = format!("CMAKE_{keyword}");
            let given = content.options.value(keyword).or(cx.get(&name)).cloned();
            given.or_else(|| cx.env(&name)).filter(|value| !value.is_empty())
        };
        settings.extend(tls("TLS_VERSION").map(|version| format!("http.sslVersion=tlsv{version}")));
        settings
            .extend(tls("TLS_VERIFY").map(|it| format!("http.sslVerify={}", !value::is_off(&it))));
        settings.extend(content.items("GIT_CONFIG").iter().map(Value::to_string));
        let mut args = vec!["clone", "--no-checkout", "--origin", &self.remote];
        if content.switch("GIT_SHALLOW") == Some(true) {
            args.extend(["--depth", "1", "--no-single-branch"]);
        }
        args.extend(settings.iter().flat_map(|setting| ["--config", setting]));
        let destination = folder.text();
        args.extend(["--", &address, &destination]);
        let base = paths::folder(&content.source_dir);
        let retries = cx.value("CMAKE_EP_GIT_CLONE_RETRY_COUNT").text().parse().unwrap_or(2);
        let delay = cx.value("CMAKE_EP_GIT_CLONE_RETRY_DELAY").text().parse().unwrap_or(0);
        let mut outcome = self.run(cx, &base, &args);
        for _ in 0..retries {
            if outcome.is_err() {
                std::thread::sleep(std::time::Duration::from_secs(delay));
                outcome = self.run(cx, &base, &args);
            }
        }
        outcome?;
        if self.run(cx, folder, &["checkout", &self.tag, "--"]).is_err() {
            // A shallow clone lacks most commits, and any clone lacks those that no branch holds.
            self.run(cx, folder, &["fetch", &self.remote, &self.tag])?;
            self.run(cx, folder, &["checkout", "FETCH_HEAD", "--"])?;
        }
        self.update_submodules(cx, folder)
    }

    /// A relative address starts from the remote of the project that declares it.
    fn address(&self, cx: &Interpreter) -> Result<String> {
        let address =
            self.content.options.value("GIT_REPOSITORY").map(Value::to_string).unwrap_or_default();
        let is_relative = address.starts_with("./") || address.starts_with("../");
        if !is_relative || self.content.policies.get(150) != PolicyState::New {
            return Ok(address);
        }
        let project = &self.content.declared_in;
        let upstream = self.answer(cx, project, &["rev-parse", "--abbrev-ref", "@{upstream}"]);
        let only =
            || self.answer(cx, project, &["remote"]).filter(|names| names.lines().count() == 1);
        let remote = upstream.and_then(|it| Some(it.split_once('/')?.0.to_owned())).or_else(only);
        let mut base = self
            .run(cx, project, &["remote", "get-url", remote.as_deref().unwrap_or("origin")])?
            .to_string();
        for part in address.split('/').filter(|part| *part != ".") {
            if part == ".." {
                let parent = base.trim_end_matches('/').rfind(['/', ':']).map_or(0, |at| at + 1);
                base.truncate(parent);
            } else {
                base += if base.ends_with(['/', ':']) { "" } else { "/" };
                base += part;
            }
        }
        Ok(base)
    }

    fn update_submodules(&self, cx: &Interpreter, folder: &Value) -> Result<()> {
        let content = self.content;
        let chosen: Vec<_> = content.items("GIT_SUBMODULES").iter().map(Value::to_string).collect();
        let wants_none = content.options.has("GIT_SUBMODULES")
            && chosen.is_empty()
            && content.policies.get(97) == PolicyState::New;
        if wants_none || !folder.path().join(".gitmodules").exists() {
            return Ok(());
        }
        let mut args = vec!["submodule", "update", "--init"];
        args.extend(
            (content.switch("GIT_SUBMODULES_RECURSE") != Some(false)).then_some("--recursive"),
        );
        args.push("--");
        args.extend(chosen.iter().map(String::as_str));
        self.run(cx, folder, &args).map(drop)
    }

    /// Brings the clone to the tag, and keeps the user's changes.
    pub fn update(&self, cx: &Interpreter, is_disconnected: bool) -> Result<()> {
        let folder = &self.content.source_dir;
        let commit = |name: &str| {
            self.answer(
                cx,
                folder,
                &["rev-parse", "--verify", "--quiet", &format!("{name}^{{commit}}")],
            )
        };
        let remote = format!("{}/", self.remote);
        let branch = format!("{remote}{}", self.tag.strip_prefix(&remote).unwrap_or(&self.tag));
        let remote_branch = format!("refs/remotes/{branch}");
        let (tip, named) = (commit(&remote_branch), commit(&self.tag));
        let mut wanted = tip.clone().or(named);
        if !is_disconnected && (tip.is_some() || wanted.is_none()) {
            self.run(cx, folder, &["fetch", "--tags", "--force", &self.remote])?;
            wanted = commit(&remote_branch).or_else(|| commit(&self.tag));
        }
        if wanted.is_none() && !is_disconnected {
            self.run(cx, folder, &["fetch", &self.remote, &self.tag])?;
            wanted = commit("FETCH_HEAD");
        }
        let Some(wanted) = wanted else {
            bail!(
                "the clone of {} has no `{}`, and updates are disconnected",
                self.content.name,
                self.tag
            )
        };
        if commit("HEAD").as_ref() == Some(&wanted) {
            return Ok(());
        }
        self.move_to(cx, &wanted, &branch)?;
        self.update_submodules(cx, folder)
    }

    /// Rebases if the clone follows `branch`, and else checks the commit out.
    fn move_to(&self, cx: &Interpreter, commit: &str, branch: &str) -> Result<()> {
        let folder = &self.content.source_dir;
        let usual = cx.value("CMAKE_EP_GIT_REMOTE_UPDATE_STRATEGY");
        let strategy = self.content.options.value("GIT_REMOTE_UPDATE_STRATEGY").unwrap_or(&usual);
        let upstream = self.answer(cx, folder, &["rev-parse", "--abbrev-ref", "@{upstream}"]);
        let rebases = strategy != "CHECKOUT" && upstream.as_deref() == Some(branch);
        let changes = ["status", "--porcelain", "--untracked-files=no", "--ignore-submodules"];
        let has_changes = !self.run(cx, folder, &changes)?.is_empty();
        if has_changes {
            self.run(cx, folder, &["stash", "--quiet"])?;
        }
        let checkout = || self.run(cx, folder, &["checkout", commit, "--"]);
        let mut outcome =
            if rebases { self.run(cx, folder, &["rebase", commit]) } else { checkout() };
        if rebases && outcome.is_err() {
            self.answer(cx, folder, &["rebase", "--abort"]);
            // The branch keeps the commits that could not be moved.
            if strategy == "REBASE_CHECKOUT" {
                outcome = checkout();
            }
        }
        if has_changes {
            let help = format!("your changes are in `git stash` in {folder}");
            self.run(cx, folder, &["stash", "pop"]).map_err(|error| error.help(help))?;
        }
        outcome.map(drop)
    }
}
