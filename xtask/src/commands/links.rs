//! `offconf links`.

use std::process::ExitCode;

use camino::{Utf8Path, Utf8PathBuf};

use crate::build_dir::expand_home;
use crate::error::{Error, Result, say};
use crate::write::shell;

#[derive(Debug, clap::Args)]
#[command(
    after_help = "Example:\n  offconf links ~/.local/offconf\n  PATH=~/.local/offconf:$PATH pip install ."
)]
pub struct Args {
    /// The folder to put them in
    #[arg(value_name = "DIR")]
    folder: Utf8PathBuf,
}

pub fn run(args: Args) -> Result<ExitCode> {
    let (program, given) = (crate::configure::program()?, expand_home(&args.folder)?);
    let folder = std::fs::create_dir_all(&given).and_then(|()| given.canonicalize_utf8());
    let folder = folder.map_err(|error| Error::io("create", &given, error))?;
    let links = ["cmake", "ctest"].map(|name| folder.join(name));
    if let Some(taken) = links.iter().find(|link| !is_replaceable(link, &program)) {
        let error = Error::new(format!("{taken} is there already, and is no link to offconf"));
        return Err(
            error.help("nothing was changed; name a folder of its own, and put that first on PATH")
        );
    }
    for link in &links {
        let _ = std::fs::remove_file(link);
        std::os::unix::fs::symlink(&program, link)
            .map_err(|error| Error::io("make", link, error))?;
    }
    say(format_args!("Made cmake and ctest in {folder}. To use them:"));
    super::print(&format!("export PATH={}:\"$PATH\"\n", shell::quote(folder.as_str())))
}

/// Whether the name is free, or is a link to this or another offconf.
fn is_replaceable(link: &Utf8Path, program: &Utf8Path) -> bool {
    match link.read_link_utf8() {
        Ok(target) => target == program || target.ends_with("offconf"),
        Err(_) => link.symlink_metadata().is_err(),
    }
}
