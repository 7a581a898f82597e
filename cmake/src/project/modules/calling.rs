//! How a module runs commands and programs, and hands over to an installed CMake.

use std::process::{Command, Stdio};

use bstr::ByteSlice;

use crate::commands::language::needs_cmake;
use crate::process::{Pipeline, Sink};
pub use crate::project::toolchain::mark_advanced;
use crate::{Arg, CacheType, Error, Interpreter, Isolation, Result, Stream, Value, disk};

/// A call of a command, as a project would write it.
#[derive(Clone)]
#[must_use]
pub struct Call {
    name: &'static str,
    args: Vec<Arg>,
}

impl Call {
    pub fn new(name: &'static str) -> Call {
        Call { name, args: Vec::new() }
    }

    pub fn arg(mut self, value: impl Into<Value>) -> Call {
        self.args.push(Arg::new(value.into(), true));
        self
    }

    pub fn args<T: Into<Value>>(self, values: impl IntoIterator<Item = T>) -> Call {
        values.into_iter().fold(self, Call::arg)
    }

    /// Adds an argument for each word of a fixed text.
    pub fn words(self, words: &'static str) -> Call {
        self.args(words.split_whitespace())
    }

    pub fn run(self, cx: &mut Interpreter) -> Result<()> {
        cx.call(self.name, &self.args)
    }
}

pub fn include(cx: &mut Interpreter, module: &str) -> Result<()> {
    Call::new("include").arg(module).run(cx)
}

pub fn status(cx: &mut Interpreter, text: impl Into<Value>) -> Result<()> {
    Call::new("message").arg("STATUS").arg(text).run(cx)
}

/// Whether `if(name)` holds.
pub fn is_true(cx: &Interpreter, name: impl crate::Name) -> bool {
    cx.get(name).is_some_and(|value| !crate::value::is_off(value))
}

pub fn true_or_false(truth: bool) -> &'static str {
    if truth { "TRUE" } else { "FALSE" }
}

/// Adds a string to the cache that few users need to see, unless it is there.
pub fn advanced_setting(cx: &mut Interpreter, name: &str, value: impl Into<Value>, doc: &str) {
    cx.define_cache(name, value, CacheType::String, doc, false);
    mark_advanced(cx, name);
}

/// Whether an installed CMake has this module.
pub fn has_installed(cx: &Interpreter, module: &str) -> bool {
    cx.installed_module(format!("{module}.cmake").as_bytes()).is_some()
}

/// Runs the installed CMake's module in place of ours, which does not offer `feature`.
pub fn hand_over(cx: &mut Interpreter, module: &str, feature: &str) -> Result<()> {
    match cx.installed_module(format!("{module}.cmake").as_bytes()) {
        Some(path) => cx.include_file(&path, Isolation::NONE),
        None => Err(needs_cmake(module, feature)),
    }
}

/// What a program printed, without space at the ends.
#[derive(Default)]
pub struct Answer {
    pub succeeded: bool,
    pub output: Value,
    pub errors: Value,
}

/// A program in the run's own environment.
pub fn program(cx: &Interpreter, path: &Value) -> Command {
    let mut command = Command::new(path.os_str());
    command.env_clear().current_dir(cx.working_dir().path());
    command.envs(cx.environment().map(|(name, value)| (name.os_str(), value.os_str())));
    if path.starts_with(b"/") {
        cx.consult(path.path());
    }
    command
}

pub fn ask(command: Command) -> Answer {
    let (mut output, mut errors) = (Vec::new(), Vec::new());
    let pipeline = Pipeline {
        commands: vec![command],
        input: Stdio::null(),
        output: Sink::Capture,
        errors: Some(Sink::Capture),
        timeout: None,
    };
    let endings = pipeline.run(&mut |stream, bytes| match stream {
        Stream::Out => output.extend_from_slice(bytes),
        Stream::Err => errors.extend_from_slice(bytes),
    });
    let succeeded = match endings {
        Ok(endings) => endings.iter().flatten().all(|ending| ending.is_success()),
        Err(cause) => {
            errors.extend(cause.to_string().bytes());
            false
        }
    };
    Answer { succeeded, output: output.trim_ascii().into(), errors: errors.trim_ascii().into() }
}

/// Text as one argument of CMake code that we write.
pub fn bracketed(text: &[u8]) -> String {
    let text = text.to_str_lossy();
    let mut fence = "==".to_owned();
    while format!("{text}]").contains(&format!("]{fence}]")) {
        fence.push('=');
    }
    format!("[{fence}[{text}]{fence}]")
}

/// Writes a file and its folders, and leaves it untouched if it has this text.
pub fn write(cx: &Interpreter, file: &Value, text: &str) -> Result<()> {
    let path = file.path();
    cx.note_written(path);
    let written = disk::make_parent(path)
        .and_then(|()| disk::write_if_different(path, text.as_bytes(), None));
    written.map(drop).map_err(|cause| Error::io("write", path, cause))
}

/// The text of a file that may be missing.
pub fn read(cx: &Interpreter, file: &str) -> String {
    cx.consult(file);
    String::from_utf8_lossy(&std::fs::read(file).unwrap_or_default()).into_owned()
}

/// The first word after `#define name` in a header's text.
pub fn defined<'a>(header: &'a str, name: &str) -> Option<&'a str> {
    header.lines().find_map(|line| {
        let mut words = line.trim_start().strip_prefix('#')?.split_whitespace();
        (words.next()? == "define" && words.next()? == name)
            .then(|| words.next().unwrap_or_default())
    })
}
