//! The arguments of `file(COPY)` and `file(INSTALL)`.

use std::rc::Rc;

use crate::commands::system::places::{in_binary, in_source};
use crate::disk::{permissions, wildcard};
use crate::regex::{self, Regex};
use crate::{Arg, Interpreter, Result, Value, bail};

#[derive(Clone, Copy, PartialEq)]
pub enum Command {
    Copy,
    Install,
}

/// Which files get a line of output.
#[derive(Clone, Copy, PartialEq, Default)]
pub enum Messages {
    #[default]
    Never,
    Changed,
    Always,
}

#[derive(Default)]
pub struct Request {
    pub files: Vec<Value>,
    pub from_folder: Option<Value>,
    pub destination: Value,
    pub rename: Option<Value>,
    /// With none, a copy has the mode of its source.
    pub file_mode: Option<u32>,
    pub folder_mode: Option<u32>,
    pub rules: Vec<Rule>,
    pub only_matching: bool,
    pub follow_chain: bool,
    pub optional: bool,
    /// `TYPE DIRECTORY`.
    pub is_for_folders: bool,
    pub messages: Messages,
}

pub struct Rule {
    test: Test,
    pub exclude: bool,
    pub mode: u32,
}

enum Test {
    Pattern(Value),
    Regex(Rc<Regex>),
}

impl Rule {
    pub fn matches(&self, path: &[u8]) -> bool {
        match &self.test {
            Test::Regex(regex) => regex.is_match(path),
            Test::Pattern(pattern) => {
                let mut names = path.rsplit(|&byte| byte == b'/');
                let mut parts = pattern.rsplit(|&byte| byte == b'/');
                let fits = |part| names.next().is_some_and(|name| wildcard::matches(part, name));
                parts.all(fits) && names.next().is_some()
            }
        }
    }
}

const FOR_BOTH: &[&str] = &[
    "DESTINATION",
    "FILES_FROM_DIR",
    "PATTERN",
    "REGEX",
    "EXCLUDE",
    "PERMISSIONS",
    "FILE_PERMISSIONS",
    "DIRECTORY_PERMISSIONS",
    "USE_SOURCE_PERMISSIONS",
    "NO_SOURCE_PERMISSIONS",
    "FOLLOW_SYMLINK_CHAIN",
    "FILES_MATCHING",
];
const FOR_INSTALL: &[&str] = &[
    "TYPE",
    "FILES",
    "RENAME",
    "OPTIONAL",
    "DIR_PERMISSIONS",
    "MESSAGE_ALWAYS",
    "MESSAGE_LAZY",
    "MESSAGE_NEVER",
];
const AFTER_RULES: &[&str] =
    &["PATTERN", "REGEX", "EXCLUDE", "PERMISSIONS", "FOLLOW_SYMLINK_CHAIN"];

impl Request {
    pub fn parse(cx: &mut Interpreter, args: &[Arg], command: Command) -> Result<Self> {
        let installs = command == Command::Install;
        let keyword = |arg: &Arg| {
            let own = if installs { FOR_INSTALL } else { &[] };
            FOR_BOTH.iter().chain(own).copied().find(|keyword| arg == keyword)
        };
        let mut request = Request::default();
        let (mut from_source, mut messages, mut kind) = (!installs, None, Value::from("FILE"));
        for group in args.chunk_by(|_, next| keyword(next).is_none()) {
            let (name, values) =
                keyword(&group[0]).map_or(("FILES", group), |name| (name, &group[1..]));
            if !request.rules.is_empty() && !AFTER_RULES.contains(&name) {
                bail!("{name} must come before any PATTERN or REGEX");
            }
            let mode = || permissions::mode(values.iter().map(|name| &name[..]));
            match (name, values, request.rules.last_mut()) {
                ("FILES", ..) => request.files.extend(values.iter().map(Value::from)),
                ("DESTINATION", [folder], _) if !folder.is_empty() => {
                    request.destination = in_binary(cx, folder)
                }
                ("FILES_FROM_DIR", [folder], _) => {
                    request.from_folder = Some(in_source(cx, folder))
                }
                ("PATTERN", [pattern], _) => request.add(Test::Pattern(pattern.into())),
                ("REGEX", [pattern], _) => request.add(Test::Regex(regex::compile(cx, pattern)?)),
                ("EXCLUDE", [], Some(rule)) => rule.exclude = true,
                ("PERMISSIONS", _, Some(rule)) => rule.mode |= mode()?,
                ("EXCLUDE", _, None) => bail!("EXCLUDE must follow a PATTERN or REGEX"),
                ("PERMISSIONS", _, None) if !installs => {
                    bail!("PERMISSIONS must follow a PATTERN or REGEX")
                }
                ("PERMISSIONS" | "FILE_PERMISSIONS", ..) => {
                    *request.file_mode.get_or_insert(0) |= mode()?
                }
                ("DIR_PERMISSIONS" | "DIRECTORY_PERMISSIONS", ..) => {
                    *request.folder_mode.get_or_insert(0) |= mode()?;
                }
                ("USE_SOURCE_PERMISSIONS", [], _) => from_source = true,
                ("NO_SOURCE_PERMISSIONS", [], _) => from_source = false,
                ("FOLLOW_SYMLINK_CHAIN", [], _) => request.follow_chain = true,
                ("FILES_MATCHING", [], _) => request.only_matching = true,
                ("OPTIONAL", [], _) => request.optional = true,
                ("TYPE", [given], _) => kind = given.into(),
                ("RENAME", [name], _) => {
                    request.rename = Some(name.into()).filter(|_| !name.is_empty())
                }
                ("MESSAGE_ALWAYS" | "MESSAGE_LAZY" | "MESSAGE_NEVER", [], _) => {
                    if let Some(other) = messages.replace(name).filter(|other| *other != name) {
                        bail!("{other} and {name} exclude each other");
                    }
                }
                (_, [.., last], _) => bail!("unexpected argument `{last}` after {name}"),
                (_, [], _) => {}
            }
        }
        request.messages = match messages {
            Some("MESSAGE_LAZY") => Messages::Changed,
            Some("MESSAGE_ALWAYS") | None if installs => Messages::Always,
            _ => Messages::Never,
        };
        let usual_mode = usual_mode(cx, &kind)?;
        request.is_for_folders = kind == "DIRECTORY";
        if !from_source {
            request.file_mode.get_or_insert(usual_mode);
            request.folder_mode.get_or_insert(0o755);
        }
        request.check()
    }

    fn add(&mut self, test: Test) {
        self.rules.push(Rule { test, exclude: false, mode: 0 });
    }

    fn check(self) -> Result<Self> {
        if self.destination.is_empty() {
            bail!("the DESTINATION option is required");
        }
        if self.rename.is_some()
            && (self.from_folder.is_some() || self.is_for_folders || self.files.len() > 1)
        {
            bail!("RENAME works for one file only, and without FILES_FROM_DIR");
        }
        Ok(self)
    }
}

fn usual_mode(cx: &Interpreter, kind: &Value) -> Result<u32> {
    Ok(match &kind[..] {
        b"FILE" | b"DIRECTORY" | b"STATIC_LIBRARY" => 0o644,
        b"SHARED_LIBRARY" | b"MODULE" if cx.is_on("CMAKE_INSTALL_SO_NO_EXE") => 0o644,
        b"SHARED_LIBRARY" | b"MODULE" | b"PROGRAM" | b"EXECUTABLE" => 0o755,
        _ => bail!("`{kind}` is not a TYPE of file to install"),
    })
}
