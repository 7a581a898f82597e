//! `offconf cmake`: CMake's command line, with CMake's exit codes and the output that tools parse.

mod about;
mod build;
mod cache_list;
mod configure;
mod install;
mod make;
pub mod presets;
mod words;

use std::ffi::OsString;
use std::process::ExitCode;

use camino::{Utf8Path, Utf8PathBuf};
use offconf_probes::Host;
use offconf_probes::host::Environment;

use self::words::Words;
use crate::error::Result;

/// As in CMake, every failure exits with 1, a mistake on the command line too.
pub fn run(words: Vec<OsString>) -> ExitCode {
    dispatch(words).unwrap_or_else(|error| {
        error.report_as_cmake();
        ExitCode::FAILURE
    })
}

fn dispatch(words: Vec<OsString>) -> Result<ExitCode> {
    let mut own = words.iter().take_while(|word| *word != "--");
    let mode = words.first().and_then(|first| first.to_str()).unwrap_or_default();
    let is_script = !["--build", "--install"].contains(&mode)
        && own.any(|word| word.as_encoded_bytes().starts_with(b"-P"));
    if mode == "-E" || is_script {
        let code = offconf_cmake::command_line::run(&own_path()?.as_str().into(), &words);
        return Ok(ExitCode::from(code as u8));
    }
    match mode {
        "--build" => build::run(Words::new(&words[1..])?),
        "--install" => install::run(Words::new(&words[1..])?),
        "--workflow" => presets::run_workflow(Words::new(&words[1..])?),
        _ if words.is_empty() => super::print(about::USAGE),
        _ => configure::run(Words::new(&words)?),
    }
}

/// The link that started this program, which has a `ctest` beside it, or else the program itself.
fn own_path() -> Result<Utf8PathBuf> {
    let program = crate::configure::program()?;
    let name = std::env::args_os().next().and_then(|name| name.into_string().ok());
    let link = match name.as_deref() {
        Some("cmake") => Host::new(Environment::current()).which("cmake"),
        Some(path) if Utf8Path::new(path).ends_with("cmake") => camino::absolute_utf8(path).ok(),
        _ => None,
    };
    let leads_here = |link: &Utf8PathBuf| link.canonicalize_utf8().is_ok_and(|it| it == program);
    Ok(link.filter(leads_here).unwrap_or(program))
}
