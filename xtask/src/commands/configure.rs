//! `offconf configure`, and the form of it that Ninja runs.

use std::process::ExitCode;

use crate::build_dir::BuildDir;
use crate::configure::{self, Configured};
use crate::error::{Result, say};
use crate::options::Request;
use crate::write::summary;

pub const EXAMPLES: &str = "Examples:
  offconf configure -Darch=sm_90,gfx90a -Dcuda-root=/opt/cuda-12.6
  offconf configure --node gpu1.json --node gpu2.json
  offconf configure --target aarch64-linux-gnu -B build-arm
  offconf configure --suite llvm-project/offload/test";

pub fn run(request: &Request) -> Result<ExitCode> {
    if let Some(list) = request.preset_list()? {
        return super::print(&list);
    }
    let report = configure::configure(&request.settle()?)?;
    let code = super::print(&summary::table(&report.rows));
    report.notes.iter().for_each(|note| say(format_args!("note: {note}")));
    report.warnings.iter().for_each(|warning| say(format_args!("warning: {warning}")));
    report.changes.iter().for_each(|change| say(format_args!("changed: {change}")));
    say(format_args!("Configured {}", report.build));
    code
}

pub fn regenerate() -> Result<ExitCode> {
    Configured::load(BuildDir::open(".".as_ref())?)?.refresh()?;
    Ok(ExitCode::SUCCESS)
}
