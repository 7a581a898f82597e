//! `offconf init`.

use std::fs::{self, File};
use std::io::Write;
use std::process::ExitCode;

use camino::Utf8PathBuf;
use clap::builder::PossibleValuesParser;
use offconf_templates::starter;

use crate::error::{Error, Result, say};

#[derive(Debug, clap::Args)]
#[command(after_help = "Examples:
  offconf init demo && cd demo && offconf configure
  offconf init saxpy --example cuda")]
pub struct Args {
    /// The folder to create, or an existing one that has none of the project's files
    #[arg(value_name = "DIR")]
    folder: Utf8PathBuf,
    /// Copies a short application with a test, in place of the starter's runtime and plugins
    #[arg(long, value_name = "NAME", value_parser = PossibleValuesParser::new(starter::examples()))]
    example: Option<String>,
}

pub fn run(Args { folder, example }: Args) -> Result<ExitCode> {
    let files = example.as_deref().map_or_else(starter::files, starter::example);
    let mut paths = files.iter().map(|(name, _)| folder.join(name));
    if let Some(taken) = paths.find(|path| path.symlink_metadata().is_ok()) {
        return Err(Error::new(format!("{taken} already exists"))
            .help("nothing was written; name another folder"));
    }
    for (name, bytes) in files {
        let path = folder.join(name);
        fs::create_dir_all(path.parent().unwrap_or(&folder))
            .and_then(|()| File::create_new(&path)?.write_all(bytes))
            .map_err(|error| Error::io("write", &path, error))?;
    }
    say(format_args!("Created {folder}. Next, in that folder: offconf configure"));
    Ok(ExitCode::SUCCESS)
}
