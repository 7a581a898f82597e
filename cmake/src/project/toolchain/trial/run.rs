//! Running the program of a trial, or taking the user's word for it in a cross build.

use std::process::{Command, Stdio};

use crate::process::{Ending, Pipeline, Sink};
use crate::{Error, Interpreter, Result, Stream, Value, list};

pub struct Run<'a> {
    pub program: &'a Value,
    pub args: Vec<Value>,
    pub folder: Value,
    /// The variable for the exit code. A cross build with no emulator reads it.
    pub variable: &'a Value,
    pub output: RunOutput,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum RunOutput {
    Unread,
    Together,
    Apart,
}

pub struct Ran {
    /// A number, or `FAILED_TO_RUN`.
    pub code: Value,
    /// With the errors, unless they were asked for apart.
    pub output: Value,
    pub errors: Value,
    /// Whether the user gave it, and nothing ran.
    pub is_given: bool,
}

pub fn run(cx: &mut Interpreter, run: Run) -> Result<Ran> {
    let mut words = Vec::new();
    if cx.is_on("CMAKE_CROSSCOMPILING") {
        words = list::split(&cx.value("CMAKE_CROSSCOMPILING_EMULATOR"));
        if words.is_empty() {
            return Ok(given(cx, &run));
        }
    }
    words.push(run.program.clone());
    words.extend(run.args);
    let mut command = Command::new(words[0].os_str());
    command.args(words[1..].iter().map(Value::os_str)).current_dir(run.folder.path());
    command.env_clear().envs(cx.environment().map(|(name, value)| (name.os_str(), value.os_str())));
    let pipeline = Pipeline {
        commands: vec![command],
        input: Stdio::null(),
        output: Sink::Capture,
        errors: (run.output == RunOutput::Apart).then_some(Sink::Capture),
        timeout: None,
    };
    let (mut output, mut errors) = (Value::EMPTY, Value::EMPTY);
    let endings = pipeline.run(&mut |stream, bytes| match stream {
        Stream::Err if run.output == RunOutput::Apart => errors.push(bytes),
        _ => output.push(bytes),
    });
    let endings = endings.map_err(|cause| Error::io("run", words[0].path(), cause))?;
    let code = match endings.as_deref() {
        Some([Ending::Code(code)]) => i64::from(*code).into(),
        _ => "FAILED_TO_RUN".into(),
    };
    Ok(Ran { code, output, errors, is_given: false })
}

/// Fails the run, without stopping it, if a variable is missing, so that the user hears of all.
fn given(cx: &mut Interpreter, run: &Run) -> Ran {
    let suffixes: &[&str] = match run.output {
        RunOutput::Unread => &[""],
        RunOutput::Together => &["", "__TRYRUN_OUTPUT"],
        RunOutput::Apart => &["", "__TRYRUN_OUTPUT_STDOUT", "__TRYRUN_OUTPUT_STDERR"],
    };
    let names: Vec<_> = suffixes.iter().map(|suffix| format!("{}{suffix}", run.variable)).collect();
    let missing: Vec<_> = names
        .iter()
        .filter(|name| cx.get(name).is_none())
        .map(|name| format!("-D{name}=…"))
        .collect();
    if !missing.is_empty() {
        let error = Error::new("this program is built for another machine, and cannot run here")
            .help("set CMAKE_CROSSCOMPILING_EMULATOR to a program such as qemu")
            .help(format!("or give its exit code and output there: {}", missing.join(" ")));
        cx.send_error(error);
    }
    let value = |at: usize| names.get(at).map(|name| cx.value(name)).unwrap_or_default();
    let code = cx.get(run.variable).cloned().unwrap_or("FAILED_TO_RUN".into());
    Ran { code, output: value(1), errors: value(2), is_given: true }
}
