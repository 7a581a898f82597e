//! `__run_co_compile`: the linters of one source, and then its compile.

use std::io::Write;
use std::process::Stdio;

use bstr::ByteSlice;

use super::programs::{command, run};
use super::usage::fail;
use crate::disk::path;
use crate::process::{Ending, Pipeline, Sink};
use crate::{Stream, Value, list};

/// What a linter said, and its exit code.
#[derive(Default)]
struct Report {
    out: Vec<u8>,
    err: Vec<u8>,
    code: i32,
}

/// The options come before `--`, and the compiler's command after it.
pub fn lint_and_compile(args: &[&[u8]]) -> i32 {
    let mut halves = args.splitn(2, |arg| *arg == b"--");
    let (Some(options), Some(compile @ [_, ..])) = (halves.next(), halves.next()) else {
        return fail("__run_co_compile needs `--`, and then a compile command");
    };
    let (mut linters, mut launcher, mut source) = (Vec::new(), Vec::new(), &b""[..]);
    for option in options {
        match option.split_once_str("=") {
            Some((b"--source", value)) => source = value,
            Some((b"--launcher", value)) => launcher = list::split(&value.into()),
            Some((name @ (b"--iwyu" | b"--tidy" | b"--cpplint" | b"--cppcheck"), value)) => {
                linters.push((name, list::split(&value.into())));
            }
            _ => return fail(format!("__run_co_compile does not take `{}`", option.as_bstr())),
        }
    }
    for (name, words) in &linters {
        let words = bytes_of(words);
        let code = match *name {
            _ if words.is_empty() => Ok(0),
            b"--iwyu" => include_what_you_use(&words, compile),
            b"--tidy" => clang_tidy(&words, source, compile),
            b"--cpplint" => cpplint(&words, source),
            _ => cppcheck(&words, source, compile),
        };
        match code {
            Ok(0) => {}
            Ok(code) => return code,
            Err(cause) => return fail(format!("Error running '{}': {cause}", words[0].as_bstr())),
        }
    }
    let words = [&bytes_of(&launcher), compile].concat();
    run(&mut command(words[0], &words[1..]))
}

fn bytes_of(words: &[Value]) -> Vec<&[u8]> {
    words.iter().map(|word| &word[..]).collect()
}

/// Its exit code counts only where the project asks for that.
fn include_what_you_use(words: &[&[u8]], compile: &[&[u8]]) -> Result<i32, Ending> {
    let report = capture(&[words, &compile[1..]].concat())?;
    let findings = ["should add these lines:", "should remove these lines:"];
    if findings.iter().any(|it| report.err.contains_str(it)) {
        show(&[b"Warning: include-what-you-use reported diagnostics:\n", &report.err, b"\n"]);
    }
    let is_strict = words.windows(2).any(|it| it[0] == b"-Xiwyu" && it[1].starts_with(b"--error"));
    Ok(if is_strict { report.code } else { 0 })
}

fn clang_tidy(words: &[&[u8]], source: &[u8], compile: &[&[u8]]) -> Result<i32, Ending> {
    if let Some(fixes) = words.iter().rev().find_map(|it| it.strip_prefix(b"--export-fixes=")) {
        // It writes no file for a clean source, so old fixes would stay. It reports any fault.
        let _ = std::fs::remove_file(path(fixes));
        let _ = path(fixes).parent().map(std::fs::create_dir_all);
    }
    let mut all = [words, &[source]].concat();
    // With `-p`, it takes the command from the compilation database.
    if !words.contains(&&b"-p"[..]) {
        all.push(b"--");
        all.extend(compile);
    }
    let report = capture(&all)?;
    show(&[&report.out]);
    if report.code != 0 {
        show(&[&report.err]);
    }
    Ok(report.code)
}

/// It only ever warns.
fn cpplint(words: &[&[u8]], source: &[u8]) -> Result<i32, Ending> {
    let said = capture_with(&[words, &[source]].concat(), None)?.out;
    if !said.is_empty() {
        show(&[b"Warning: cpplint diagnostics:\n", &said]);
    }
    Ok(0)
}

fn cppcheck(words: &[&[u8]], source: &[u8], compile: &[&[u8]]) -> Result<i32, Ending> {
    let mut all = words.to_vec();
    all.extend(compile.iter().filter(|it| matches!(it, [b'-', b'D' | b'I' | b'U', _, ..])));
    all.push(source);
    let Report { out, err, code } = capture(&all)?;
    let severities =
        ["(error)", "(warning)", "(style)", "(performance)", "(portability)", "(information)"];
    let heading = match code {
        _ if !severities.iter().any(|it| err.contains_str(it)) => "",
        0 => "Warning: cppcheck reported diagnostics:\n",
        _ => "Error: cppcheck reported failure:\n",
    };
    show(&[&out, heading.as_bytes(), &err]);
    Ok(code)
}

fn capture(words: &[&[u8]]) -> Result<Report, Ending> {
    capture_with(words, Some(Sink::Capture))
}

/// Fails if the program did not start, or did not end by itself. `errors` is as in [`Pipeline`].
fn capture_with(words: &[&[u8]], errors: Option<Sink>) -> Result<Report, Ending> {
    let pipeline = Pipeline {
        commands: vec![command(words[0], &words[1..])],
        input: Stdio::null(),
        output: Sink::Capture,
        errors,
        timeout: None,
    };
    let mut report = Report::default();
    let endings = pipeline.run(&mut |stream, bytes| match stream {
        Stream::Out => report.out.extend(bytes),
        Stream::Err => report.err.extend(bytes),
    });
    for ending in endings.map_err(Ending::NotStarted)?.into_iter().flatten() {
        let Ending::Code(code) = ending else {
            show(&[&report.out, &report.err]);
            return Err(ending);
        };
        report.code = code;
    }
    Ok(report)
}

fn show(parts: &[&[u8]]) {
    let _ = std::io::stderr().write_all(&parts.concat());
}
