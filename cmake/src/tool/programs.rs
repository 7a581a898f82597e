//! The commands that run another program, or wait.

use std::ffi::OsStr;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::process::Command;
use std::time::{Duration, Instant};

use bstr::ByteSlice;

use super::usage::{error, fail, print};
use crate::disk::path;
use crate::process::environment::Changes;
use crate::process::{self, Ending};

pub fn command(program: &[u8], args: &[&[u8]]) -> Command {
    let mut command = Command::new(path(program));
    command.args(args.iter().map(|arg| OsStr::from_bytes(arg)));
    command
}

pub fn run(command: &mut Command) -> i32 {
    match process::run(command) {
        Ending::Code(code) => code,
        other => fail(other),
    }
}

pub fn chdir(folder: &[u8], program: &[u8], args: &[&[u8]]) -> i32 {
    if !path(folder).exists() {
        return error(format!("Directory does not exist for chdir command: {}", folder.as_bstr()));
    }
    run(command(program, args).current_dir(path(folder)))
}

pub fn env(mut args: &[&[u8]]) -> i32 {
    let mut changes = Changes::default();
    while let [arg, rest @ ..] = args {
        if *arg == b"--" {
            args = rest;
            break;
        } else if let Some(name) = arg.strip_prefix(b"--unset=") {
            changes.put(name);
        } else if *arg == b"--modify" {
            let [change, ..] = rest else {
                return fail("cmake -E env: --modify missing a parameter");
            };
            let original = |name: &[u8]| Some(std::env::var_os(path(name))?.into_vec());
            if let Err(message) = changes.modify(change, original) {
                error(format!("Error: {message}\n"));
                return fail(format!(
                    "cmake -E env: invalid parameter to --modify: {}",
                    change.as_bstr()
                ));
            }
            args = rest;
        } else if arg.starts_with(b"-") {
            return fail(format!("cmake -E env: unknown option '{}'", arg.as_bstr()));
        } else if arg.contains(&b'=') {
            changes.put(arg);
        } else {
            break;
        }
        args = &args[1..];
    }
    let [program, args @ ..] = args else { return fail("cmake -E env: no command given") };
    let mut command = command(program, args);
    changes.apply(&mut command);
    run(&mut command)
}

pub fn time(program: &[u8], args: &[&[u8]]) -> i32 {
    let start = Instant::now();
    let code = run(&mut command(program, args));
    print(format!("Elapsed time (seconds): {:.6}\n", start.elapsed().as_secs_f64()).as_bytes());
    code
}

pub fn sleep(args: &[&[u8]]) -> i32 {
    let mut total = Duration::ZERO;
    for arg in args {
        let seconds = arg.to_str_lossy().trim_end_matches('s').parse().ok();
        match seconds.and_then(|seconds| Duration::try_from_secs_f64(seconds).ok()) {
            Some(duration) => total = total.saturating_add(duration),
            None => return fail(format!("Unknown sleep time format \"{}\".", arg.as_bstr())),
        }
    }
    std::thread::sleep(total);
    0
}
