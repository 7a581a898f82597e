//! Reading what compilers and linkers print.

use crate::host::{Command, Output};
use crate::{Error, Host, Result};

/// What drivers say when the machine failed them. Their exit code is then that of any error.
const BREAKDOWNS: &[&str] = &[
    "signal terminated program",
    "terminated with signal",
    "failed due to signal",
    "internal compiler error",
    "PLEASE submit a bug report",
    "unable to execute command: Killed",
    "No space left on device",
    "Disk quota exceeded",
    "File too large",
    "Input/output error",
    "Stale file handle",
    "Too many open files",
    "Cannot allocate memory",
    "memory exhausted",
    "out of memory allocating",
    "LLVM ERROR: out of memory",
    "Resource temporarily unavailable",
];

/// What compilers say, in two parts, of a flag that they accept but do not act on.
const REFUSALS: &[[&str; 2]] = &[
    ["nrecognized ", "option"],
    ["nrecognised ", "option"],
    ["nknown ", "option"],
    ["nknown ", "switch"],
    ["switch ", " is no longer supported"],
    ["optimization flag ", " not supported"],
    ["option", "not supported"],
    ["unknown argument", ""],
    ["invalid argument ", "option"],
    ["ignoring option ", "argument"],
    ["arning: option", ""],
    ["line option ", " but not for "],
    ["-Werror=", " is not valid for "],
];

/// Runs a compiler. If it, or a program that it started, was killed or ran out of something, that
/// is an error and not an answer.
pub fn run(host: &Host, command: &Command) -> Result<Output> {
    let output = host.run(command)?;
    match (output.code, output.stderr.lines().find(|line| is_breakdown(line))) {
        (0, _) => Ok(output),
        (_, Some(line)) => Err(broke(command, line)),
        (code @ (4 | 129..), None) => Err(broke(command, &format!("it exited with {code}"))),
        (_, None) => Ok(output),
    }
}

pub fn is_breakdown(line: &str) -> bool {
    BREAKDOWNS.iter().any(|phrase| line.contains(phrase))
        || ["Killed", "Terminated", "Segmentation fault"].iter().any(|word| line.starts_with(word))
}

/// The include folders that a preprocessor lists under `-v`, in order.
pub fn include_dirs(stderr: &str) -> impl Iterator<Item = &str> {
    let listed = stderr.lines().skip_while(|line| !line.starts_with("#include <...>"));
    listed.skip(1).map_while(|line| line.strip_prefix(' '))
}

/// Those that it would search if they existed.
pub fn absent_include_dirs(stderr: &str) -> impl Iterator<Item = &str> {
    let lines = stderr.lines().filter(|line| line.starts_with("ignoring nonexistent"));
    lines.filter_map(|line| line.split('"').nth(1))
}

/// The commands that a driver lists under `-###` or `-v`.
pub fn jobs(stderr: &str) -> impl Iterator<Item = Vec<String>> {
    stderr.lines().filter(|line| line.starts_with(' ')).filter_map(shlex::split)
}

pub fn broke(command: &Command, reason: &str) -> Error {
    Error::Broke { command: command.line(), reason: reason.to_owned() }
}

/// The path in a line that `-H` prints.
pub fn included(line: &str) -> Option<&str> {
    line.strip_prefix('.')?.trim_start_matches('.').strip_prefix(' ')
}

/// The lines of a compile that `-H` did not add.
pub fn messages(stderr: &str) -> impl Iterator<Item = &str> + Clone {
    let mut in_advice = false;
    stderr.lines().filter(move |line| {
        let is_path = line.starts_with('/') && !line.contains(": ");
        in_advice = line.starts_with("Multiple include guards") || in_advice && is_path;
        !in_advice && included(line).is_none() && !line.is_empty()
    })
}

pub fn is_error(line: &str) -> bool {
    line.contains("error: ") || line.contains("Error: ")
}

/// Whether a tool found fault with its input or its flags.
pub fn is_verdict(line: &str) -> bool {
    let others = ["sorry, unimplemented", "invalid option", "\"error\""];
    is_error(line) || is_refusal(line) || others.iter().any(|phrase| line.contains(phrase))
}

/// The line that best says why a run failed. A linker speaks before its driver does.
pub fn cause(stderr: &str) -> Option<&str> {
    let is_summary =
        |line: &&str| line.starts_with("collect2: error") || line.contains("linker command failed");
    let is_context =
        |line: &&str| line.ends_with(':') || line.starts_with(' ') || line.contains("warning: ");
    let lines = messages(stderr);
    (lines.clone().find(|line| is_error(line) && !is_summary(line)))
        .or_else(|| lines.clone().find(|line| !is_context(line)))
        .or_else(|| lines.last())
}

pub fn is_refusal(line: &str) -> bool {
    REFUSALS
        .iter()
        .any(|[first, then]| line.split_once(first).is_some_and(|(_, rest)| rest.contains(then)))
}

/// The first thing in quotes, which in a refusal is the flag.
pub fn quoted(line: &str) -> Option<&str> {
    line.split(['\'', '`']).nth(1)
}

/// The symbol that a linker says it cannot find.
pub fn undefined(line: &str) -> Option<&str> {
    match line.split_once("undefined reference to ") {
        Some((_, rest)) => quoted(rest),
        None => Some(line.split_once("undefined symbol: ")?.1.trim()),
    }
}

/// The header that a compiler says it cannot find.
pub fn missing_header(line: &str) -> Option<&str> {
    let (_, rest) = line.split_once("fatal error: ")?;
    rest.strip_suffix(": No such file or directory").or_else(|| quoted(rest))
}
