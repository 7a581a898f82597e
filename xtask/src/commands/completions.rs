//! `offconf completions`.

use std::process::ExitCode;

use clap::CommandFactory;

use crate::error::Result;

#[derive(Debug, clap::Args)]
#[command(after_help = "Example:\n  source <(offconf completions bash)")]
pub struct Args {
    shell: clap_complete::Shell,
}

pub fn run(args: Args) -> Result<ExitCode> {
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut super::Command::command(), "offconf", &mut script);
    super::print(&String::from_utf8_lossy(&script))
}
