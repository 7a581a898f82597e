//! `execute_process`, and the old `exec_program`.

use std::fs::{self, File};
use std::process::{Command, Stdio};
use std::time::Duration;

use bstr::ByteSlice;

use super::keywords::{Grammar, Keywords, usage};
use super::places::{from_environment, in_working, join, prepare_to_write};
use crate::process::environment::Changes;
use crate::process::{Ending, Pipeline, Sink};
use crate::{Arg, Category, Error, Interpreter, PolicyState, Result, Stream, Value};
use crate::{bail, disk, list, numbers, value, words};

const GRAMMAR: Grammar = Grammar {
    flags: &[
        "OUTPUT_QUIET",
        "ERROR_QUIET",
        "OUTPUT_STRIP_TRAILING_WHITESPACE",
        "ERROR_STRIP_TRAILING_WHITESPACE",
        "ECHO_OUTPUT_VARIABLE",
        "ECHO_ERROR_VARIABLE",
    ],
    singles: &[
        "OUTPUT_VARIABLE",
        "ERROR_VARIABLE",
        "RESULT_VARIABLE",
        "RESULTS_VARIABLE",
        "WORKING_DIRECTORY",
        "INPUT_FILE",
        "OUTPUT_FILE",
        "ERROR_FILE",
        "TIMEOUT",
        "COMMAND_ECHO",
        "COMMAND_ERROR_IS_FATAL",
        "ENCODING",
    ],
    lists: &["COMMAND", "ENVIRONMENT", "ENVIRONMENT_MODIFICATION"],
};

const TIMED_OUT: &str = "Process terminated due to timeout";

/// What becomes of one output stream.
struct Channel<'a> {
    file: Option<Value>,
    variable: Option<&'a Value>,
    is_kept: bool,
    is_shown: bool,
    strips: bool,
    text: Vec<u8>,
}

impl<'a> Channel<'a> {
    /// `stream` is `OUTPUT` or `ERROR`.
    fn new(options: &Keywords<'a>, stream: &str, folder: &Value) -> Self {
        let variable = options.filled(&format!("{stream}_VARIABLE"));
        let is_quiet = options.has(&format!("{stream}_QUIET"));
        Channel {
            file: options.filled(&format!("{stream}_FILE")).map(|file| join(folder, file)),
            variable,
            is_kept: !is_quiet && variable.is_some(),
            is_shown: !is_quiet
                && (variable.is_none() || options.has(&format!("ECHO_{stream}_VARIABLE"))),
            strips: options.has(&format!("{stream}_STRIP_TRAILING_WHITESPACE")),
            text: Vec::new(),
        }
    }

    fn sink(&self, cx: &Interpreter) -> Result<Sink> {
        if let Some(file) = &self.file {
            prepare_to_write(cx, file)?;
            // CMake runs the program all the same, and scripts go on to test for the file.
            return Ok(File::create(file.path()).map_or(Sink::Discard, Sink::File));
        }
        Ok(match (self.is_kept, self.is_shown) {
            (false, false) => Sink::Discard,
            (false, true) if cx.output_is_inherited() => Sink::Inherit,
            _ => Sink::Capture,
        })
    }

    fn store(mut self, cx: &mut Interpreter) -> Result<()> {
        let Some(variable) = self.variable else { return Ok(()) };
        value::check_size(self.text.len())?;
        if self.text.find_byteset(b"\0\r").is_some() {
            self.text = self.text.replace("\r\n", "\n");
            self.text.retain(|&byte| byte != 0);
        }
        while self.strips && self.text.pop_if(|last| words::is_space(*last)).is_some() {}
        cx.set(variable, self.text);
        Ok(())
    }
}

pub fn execute_process(cx: &mut Interpreter, args: &[Arg]) -> Result<()> {
    let options = GRAMMAR.parse_all(args)?;
    let lines: Vec<_> = options.groups("COMMAND").collect();
    if lines.is_empty() || lines.iter().any(|line| line.is_empty()) {
        bail!("execute_process needs a COMMAND with a program to run");
    }
    let timeout = match options.filled("TIMEOUT").map(|text| numbers::leading_real(text)) {
        Some(None) => bail!("TIMEOUT needs a number of seconds"),
        Some(Some((seconds, _))) => Duration::try_from_secs_f64(seconds).ok(),
        None => None,
    };
    let fatal = fatal_rule(cx, &options)?;
    if let Some(name) = options.value("ENCODING")
        && !["NONE", "AUTO", "ANSI", "OEM", "UTF-8", "UTF8"].iter().any(|known| name == known)
    {
        cx.diagnose(
            Category::Author,
            format!("ENCODING option given unknown value \"{name}\".  Ignoring."),
        )?;
    }
    echo(cx, &options, &lines)?;
    let folder = in_working(cx, options.filled("WORKING_DIRECTORY").unwrap_or(cx.working_dir()));
    let changes = environment_changes(cx, &options)?;
    let commands = lines.iter().map(|line| command(cx, line, &folder, &changes)).collect();
    let input = options.filled("INPUT_FILE").map_or(Stdio::inherit(), |file| {
        let file = join(&folder, file);
        cx.consult(file.path());
        File::open(file.path()).map_or(Stdio::null(), Stdio::from)
    });
    let [mut output, mut errors] =
        ["OUTPUT", "ERROR"].map(|name| Channel::new(&options, name, &folder));
    let shares_variable = output.variable.is_some() && output.variable == errors.variable;
    let is_merged = match (&output.file, &errors.file) {
        (None, None) => shares_variable,
        (one, other) => one == other,
    };
    let error_sink = if is_merged { None } else { Some(errors.sink(cx)?) };
    let pipeline =
        Pipeline { commands, input, output: output.sink(cx)?, errors: error_sink, timeout };
    cx.flush();
    let endings = pipeline.run(&mut |stream, bytes| {
        let channel = if stream == Stream::Out { &mut output } else { &mut errors };
        if channel.is_shown {
            cx.print(stream, bytes);
            cx.flush();
        }
        if channel.is_kept && channel.text.len() <= value::LONGEST {
            channel.text.extend_from_slice(bytes);
        }
    });
    let endings =
        endings.map_err(|cause| Error::new(format!("cannot run {}: {cause}", lines[0][0])))?;
    if shares_variable {
        output.text.append(&mut errors.text);
        output.strips |= errors.strips;
    } else {
        errors.store(cx)?;
    }
    output.store(cx)?;
    conclude(cx, &options, &lines, endings, fatal)
}

/// A program with the script's environment.
fn command(cx: &mut Interpreter, line: &[Arg], folder: &Value, changes: &Changes) -> Command {
    let program = &line[0];
    cx.mark_volatile();
    if program.contains(&b'/') {
        cx.consult(join(folder, program).path());
    } else {
        let mut places = from_environment(cx, "PATH");
        if let Some(changed) = changes.get(b"PATH") {
            places = changed.iter().flat_map(|path| path.split_str(":")).map(Value::from).collect();
        }
        for place in places {
            let candidate = join(&join(folder, &place), program);
            cx.consult(candidate.path());
            if candidate.path().is_file() {
                break;
            }
        }
    }
    let mut command = Command::new(program.os_str());
    command.args(line[1..].iter().map(|arg| arg.os_str())).current_dir(folder.path()).env_clear();
    command.envs(cx.environment().map(|(name, value)| (name.os_str(), value.os_str())));
    changes.apply(&mut command);
    command
}

fn environment_changes(cx: &mut Interpreter, options: &Keywords) -> Result<Changes> {
    let mut changes = Changes::default();
    options.values("ENVIRONMENT").for_each(|setting| changes.put(setting));
    for change in options.values("ENVIRONMENT_MODIFICATION") {
        changes.modify(change, |name| Some(cx.env(name)?.to_vec())).map_err(Error::new)?;
    }
    Ok(changes)
}

fn echo(cx: &mut Interpreter, options: &Keywords, lines: &[&[Arg]]) -> Result<()> {
    let usual = cx.value("CMAKE_EXECUTE_PROCESS_COMMAND_ECHO");
    let stream = match &options.filled("COMMAND_ECHO").unwrap_or(&usual)[..] {
        b"" | b"NONE" => return Ok(()),
        b"STDOUT" => Stream::Out,
        b"STDERR" => Stream::Err,
        other => bail!("COMMAND_ECHO takes STDOUT, STDERR or NONE, not `{}`", other.as_bstr()),
    };
    for line in lines {
        cx.print(stream, [b"'", &list::join_with(*line, b"' '")[..], b"'\n"].concat());
    }
    Ok(())
}

#[derive(Clone, Copy)]
enum Fatal {
    None,
    Last,
    Any,
}

fn fatal_rule(cx: &Interpreter, options: &Keywords) -> Result<Fatal> {
    let has_result =
        options.filled("RESULT_VARIABLE").or(options.filled("RESULTS_VARIABLE")).is_some();
    let usual = if has_result {
        Value::EMPTY
    } else {
        cx.value("CMAKE_EXECUTE_PROCESS_COMMAND_ERROR_IS_FATAL")
    };
    match &options.filled("COMMAND_ERROR_IS_FATAL").unwrap_or(&usual)[..] {
        b"" | b"NONE" => Ok(Fatal::None),
        b"LAST" => Ok(Fatal::Last),
        b"ANY" => Ok(Fatal::Any),
        other => bail!("COMMAND_ERROR_IS_FATAL takes ANY, LAST or NONE, not `{}`", other.as_bstr()),
    }
}

fn conclude(
    cx: &mut Interpreter,
    options: &Keywords,
    lines: &[&[Arg]],
    endings: Option<Vec<Ending>>,
    fatal: Fatal,
) -> Result<()> {
    let results = match &endings {
        Some(endings) => endings.iter().map(Ending::to_string).collect(),
        None => vec![TIMED_OUT.to_owned()],
    };
    if let (Some(variable), Some(last)) = (options.filled("RESULT_VARIABLE"), results.last()) {
        cx.set(variable, last.as_str());
    }
    if let Some(variable) = options.filled("RESULTS_VARIABLE") {
        cx.set(variable, list::join(&results));
    }
    let first_judged = match fatal {
        Fatal::None => return Ok(()),
        Fatal::Last => lines.len() - 1,
        Fatal::Any => 0,
    };
    let Some(endings) = endings else { bail!("{} ran out of time", lines[0][0]) };
    match lines.iter().zip(endings).skip(first_judged).find(|(_, ending)| !ending.is_success()) {
        Some((line, Ending::Code(code))) => bail!("{} failed with the exit code {code}", line[0]),
        Some((line, ending)) => bail!("{} failed: {ending}", line[0]),
        None => Ok(()),
    }
}

/// Runs a line in the shell, and returns all that it wrote and its exit code.
pub fn shell(cx: &mut Interpreter, line: &[u8], folder: &Value, is_shown: bool) -> (Vec<u8>, i32) {
    let words = [Value::from("/bin/sh"), "-c".into(), line.into()].map(Arg::from);
    let commands = vec![command(cx, &words, folder, &Changes::default())];
    let pipeline = Pipeline {
        commands,
        input: Stdio::inherit(),
        output: Sink::Capture,
        errors: None,
        timeout: None,
    };
    let mut output = Vec::new();
    cx.flush();
    let endings = pipeline.run(&mut |stream, bytes| {
        if is_shown {
            cx.print(stream, bytes);
        }
        output.extend_from_slice(bytes);
    });
    let code = match endings.ok().flatten().as_deref() {
        Some([Ending::Code(code)]) => *code,
        _ => -1,
    };
    (output.trim_ascii().to_vec(), code)
}

pub fn exec_program(cx: &mut Interpreter, args: &[Arg]) -> Result<()> {
    match cx.policy(153) {
        PolicyState::New => {
            return Err(
                Error::new("exec_program was removed by CMP0153").help("use execute_process")
            );
        }
        PolicyState::Warn => cx.warn_policy(153, "", "\nUse execute_process() instead.")?,
        PolicyState::Old => {}
    }
    let options =
        Grammar { flags: &[], singles: &["OUTPUT_VARIABLE", "RETURN_VALUE"], lists: &["ARGS"] }
            .parse(args)?;
    let Some(program) = options.loose.first() else {
        return Err(usage("exec_program(<program> [...])"));
    };
    let mut line = program.to_vec();
    if options.value("ARGS").is_some() {
        line = program.replace(" ", "\\ ");
        line.push(b' ');
        options.values("ARGS").for_each(|word| line.extend([word, &b" "[..]].concat()));
    }
    line.extend(b" 2>&1");
    let folder =
        in_working(cx, options.loose.get(1).map_or(cx.working_dir(), |folder| &folder.value));
    fs::create_dir_all(folder.path())
        .map_err(|cause| Error::io("create", folder.path(), disk::reason(&cause)))?;
    let variable = options.value("OUTPUT_VARIABLE");
    if variable.is_none() {
        cx.print(Stream::Out, [b"running ", &line[..], b"\n"].concat());
    }
    let (output, code) = shell(cx, &line, &folder, variable.is_none());
    if let Some(variable) = variable {
        cx.set(variable, output);
    }
    if let Some(variable) = options.value("RETURN_VALUE") {
        cx.set(variable, i64::from(code));
    }
    Ok(())
}
