//! `offconf cmake`: CMake's command line for scripts (`-P`), its small tools (`-E`), and the configures
//! and builds that a project starts through `CMAKE_COMMAND`.

use std::ffi::OsString;
use std::process::ExitCode;

use crate::error::Result;

#[derive(Debug, clap::Args)]
#[command(disable_help_flag = true)]
pub struct Args {
    #[arg(value_name = "ARGUMENT", trailing_var_arg = true, allow_hyphen_values = true)]
    words: Vec<OsString>,
}

/// The arguments for CMake, if that is what was asked for. They are taken before clap sees them,
/// since it would drop a `--`.
pub fn requested() -> Option<Args> {
    let mut words: Vec<OsString> = std::env::args_os().collect();
    let is_named_cmake = std::path::Path::new(words.first()?).ends_with("cmake");
    // In a script, CMAKE_COMMAND is this very program.
    let is_flag = |word: &OsString| {
        matches!(word.as_encoded_bytes(), [b'-', b'E' | b'P' | b'D' | b'C' | b'W', ..])
    };
    let skipped = match words.get(1) {
        _ if is_named_cmake => 1,
        Some(first) if first == "cmake" => 2,
        Some(first)
            if is_flag(first)
                || words.iter().any(|word| word == "-P")
                    && first.as_encoded_bytes().starts_with(b"--") =>
        {
            1
        }
        _ => return None,
    };
    Some(Args { words: words.split_off(skipped) })
}

impl Args {
    /// The command line of offconf that does the same, unless a script or a tool is asked for.
    pub fn as_own_command(&self) -> Option<Vec<OsString>> {
        let words = &self.words;
        let is_script = words.iter().any(|word| word.as_encoded_bytes().starts_with(b"-P"));
        let first = words.first().filter(|_| !is_script)?;
        let (command, rest): (&[&str], _) = match first.to_str() {
            Some("-E" | "--version" | "-version" | "--help" | "-h") => return None,
            Some("--build") => (&["build", "-B"], &words[1..]),
            Some("--install") => (&["install", "--no-build", "-B"], &words[1..]),
            _ => (&["configure"], &words[..]),
        };
        let mut own: Vec<OsString> =
            ["offconf"].iter().chain(command).map(OsString::from).collect();
        let mut rest = rest.iter();
        while let Some(word) = rest.next() {
            match word.to_str() {
                // A build directory has one build type.
                Some("--config") => _ = rest.next(),
                Some("--target" | "-t") if first == "--build" => {}
                _ => own.push(word.clone()),
            }
        }
        Some(own)
    }
}

pub fn run(args: Args) -> Result<ExitCode> {
    let code = offconf_cmake::command_line::run(
        &crate::configure::program()?.as_str().into(),
        &args.words,
    );
    Ok(ExitCode::from(code as u8))
}
