//! Runs the real binary in a scratch folder, with a clean environment.

#![allow(dead_code, reason = "each test binary uses its own part of this")]

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use camino::{Utf8Path, Utf8PathBuf};

pub const OFFCONF: &str = env!("CARGO_BIN_EXE_offconf");
pub const LLVM: &str = "/usr/lib/llvm-19";

/// A folder that `scripts/setup` fills, such as `conda-cuda-12.4` or `venv`.
#[track_caller]
pub fn tool(name: &str) -> Utf8PathBuf {
    let home = || format!("{}/.cache/offconf-test-tools", std::env::var("HOME").unwrap());
    let path = Utf8PathBuf::from(std::env::var("OFFCONF_TEST_TOOLS").unwrap_or_else(|_| home()))
        .join(name);
    assert!(path.exists(), "{path} is missing: run scripts/setup");
    path
}

pub fn checkout() -> &'static Utf8Path {
    Utf8Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

/// A scratch folder that is also the current folder of every command.
pub struct Sandbox {
    pub root: Utf8PathBuf,
    pub vars: BTreeMap<String, String>,
    _folder: tempfile::TempDir,
}

#[derive(Debug)]
pub struct Run {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Sandbox {
    /// Empty, with the system's tools and lit on PATH.
    pub fn new() -> Sandbox {
        // One level down, so that a test may use `..` too.
        let folder = tempfile::tempdir().unwrap();
        let root =
            Utf8Path::from_path(folder.path()).unwrap().canonicalize_utf8().unwrap().join("work");
        fs::create_dir(&root).unwrap();
        let vars =
            [("PATH", format!("/usr/bin:/bin:{}", tool("venv/bin"))), ("HOME", root.to_string())];
        Sandbox {
            root,
            vars: vars.map(|(name, value)| (name.to_owned(), value)).into(),
            _folder: folder,
        }
    }

    /// With these files.
    pub fn with(files: &[(&str, &str)]) -> Sandbox {
        let sandbox = Sandbox::new();
        files.iter().for_each(|(name, text)| drop(sandbox.write(name, text)));
        sandbox
    }

    /// With the starter project.
    pub fn starter() -> Sandbox {
        let sandbox = Sandbox::new();
        sandbox.offconf(&["init", "."]).ok();
        sandbox
    }

    pub fn path(&self, name: &str) -> Utf8PathBuf {
        self.root.join(name)
    }

    pub fn set(&mut self, name: &str, value: impl ToString) {
        self.vars.insert(name.to_owned(), value.to_string());
    }

    pub fn prepend_path(&mut self, folder: impl ToString) {
        self.set("PATH", format!("{}:{}", folder.to_string(), self.vars["PATH"]));
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> Utf8PathBuf {
        let path = self.make_room(name);
        fs::write(&path, content).unwrap();
        path
    }

    /// An executable `sh` script.
    pub fn script(&self, name: &str, body: &str) -> Utf8PathBuf {
        let path = self.write(name, format!("#!/bin/sh\n{body}\n"));
        fs::set_permissions(&path, fs::Permissions::from_mode(0o755)).unwrap();
        path
    }

    pub fn link(&self, name: &str, target: impl AsRef<Utf8Path>) -> Utf8PathBuf {
        let path = self.make_room(name);
        let _ = fs::remove_file(&path);
        std::os::unix::fs::symlink(target.as_ref(), &path).unwrap();
        path
    }

    #[track_caller]
    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap_or_else(|error| panic!("{name}: {error}"))
    }

    #[track_caller]
    pub fn json(&self, name: &str) -> serde_json::Value {
        serde_json::from_str(&self.read(name)).unwrap()
    }

    pub fn command(&self, program: impl AsRef<str>, args: &[&str]) -> Command {
        let mut command = Command::new(program.as_ref());
        command.args(args).current_dir(&self.root).env_clear().envs(&self.vars);
        command
    }

    #[track_caller]
    pub fn run(&self, program: impl AsRef<str>, args: &[&str]) -> Run {
        Run::of(&mut self.command(program, args))
    }

    #[track_caller]
    pub fn offconf(&self, args: &[&str]) -> Run {
        self.run(OFFCONF, args)
    }

    /// Runs a program as another node that shares this file system.
    #[track_caller]
    pub fn run_on_node(&self, node: &str, program: &str, args: &[&str]) -> Run {
        let start = [
            "--map-root-user",
            "--uts",
            "--mount",
            "sh",
            "-c",
            r#"hostname "$0" && exec "$@""#,
            node,
            program,
        ];
        self.run("unshare", &[&start, args].concat())
    }

    /// Configures `.` into `build`, which must succeed, and gives the plan.
    #[track_caller]
    pub fn configure(&self, args: &[&str]) -> serde_json::Value {
        self.offconf(&[&["configure"], args].concat()).ok();
        self.json("build/plan.json")
    }

    #[track_caller]
    pub fn ninja(&self, args: &[&str]) -> Run {
        self.run("ninja", &[&["-C", "build"], args].concat())
    }

    fn make_room(&self, name: &str) -> Utf8PathBuf {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        path
    }
}

impl Run {
    #[track_caller]
    pub fn of(command: &mut Command) -> Run {
        let output = command.output().unwrap_or_else(|error| panic!("{command:?}: {error}"));
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        Run {
            code: output.status.code().unwrap_or(-1),
            stdout: text(&output.stdout),
            stderr: text(&output.stderr),
        }
    }

    /// Both streams.
    pub fn text(&self) -> String {
        format!("{}{}", self.stdout, self.stderr)
    }

    #[track_caller]
    pub fn ok(self) -> Run {
        self.exits(0)
    }

    #[track_caller]
    pub fn exits(self, code: i32) -> Run {
        assert_eq!(self.code, code, "wrong exit code:\n{}", self.text());
        self
    }

    #[track_caller]
    pub fn says(self, part: &str) -> Run {
        assert!(self.text().contains(part), "`{part}` is missing from:\n{}", self.text());
        self
    }

    #[track_caller]
    pub fn never_says(self, part: &str) -> Run {
        assert!(!self.text().contains(part), "`{part}` is in:\n{}", self.text());
        self
    }
}
