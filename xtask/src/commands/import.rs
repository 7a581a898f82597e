//! `offconf import`.

use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::process::ExitCode;

use camino::{Utf8Path, Utf8PathBuf};
use offconf_probes::Host;
use offconf_probes::host::Environment;

use crate::configure;
use crate::error::{Error, Result, say};
use crate::import::{self, Workbench};
use crate::manifest::FILE_NAME;
use crate::write::shell;

#[derive(Debug, clap::Args)]
#[command(after_help = "Examples:
  offconf import -S . -DCMAKE_BUILD_TYPE=Release -DDEMO_ENABLE_CUDA=ON
  offconf import -S /usr/src/googletest -o -")]
pub struct Args {
    /// The folder with CMakeLists.txt
    #[arg(short = 'S', value_name = "DIR", default_value = ".")]
    source: Utf8PathBuf,
    /// Sets a variable for CMake
    #[arg(short = 'D', value_name = "NAME=VALUE")]
    defines: Vec<String>,
    /// Gives CMake a cache script
    #[arg(short = 'C', value_name = "SCRIPT")]
    scripts: Vec<String>,
    /// Where to write the manifest, or `-` for stdout [default: offload.toml in the source folder]
    #[arg(short = 'o', long = "output", value_name = "FILE")]
    output: Option<Utf8PathBuf>,
    /// The CMake whose modules serve where offconf has none of its own [default: the one on PATH]
    #[arg(long, value_name = "PROGRAM")]
    cmake: Option<String>,
}

pub fn run(Args { source, defines, scripts, output, cmake }: Args) -> Result<ExitCode> {
    let folder = source
        .canonicalize_utf8()
        .map_err(|error| Error::io("open the source folder", &source, error))?;
    if !folder.join("CMakeLists.txt").is_file() {
        return Err(Error::new(format!("there is no CMakeLists.txt in {folder}"))
            .help("name the project with -S"));
    }
    if let Some(define) = defines.iter().find(|define| !define.contains('=')) {
        return Err(Error::usage(format!("-D{define} has no value")).help("write -DNAME=VALUE"));
    }
    let path = output.unwrap_or_else(|| source.join(FILE_NAME));
    // The place is tried first, since a large project takes a while.
    let is_for_file = path != "-";
    if is_for_file {
        check_place(&path)?;
    }

    let host = Host::new(Environment::current());
    let scripts = scripts.iter().map(|script| format!("-C{script}"));
    let mut arguments: Vec<_> = scripts.chain(defines.iter().map(|it| format!("-D{it}"))).collect();
    if let Some(name) = cmake {
        let modules = host.which(&name).and_then(|it| offconf_cmake::modules_beside(it.as_ref()));
        let modules =
            modules.ok_or_else(|| Error::new(format!("cannot find `{name}` and its modules")))?;
        arguments.push(format!("-Dcmake-modules={}", modules.display()));
    }
    let imported =
        import::import(&Workbench::new(host, &folder, &configure::program()?, arguments)?)?;
    if is_for_file {
        write_new(&path, &imported.manifest).map_err(|error| Error::io("write", &path, error))?;
    } else {
        super::print(&imported.manifest)?;
    }
    for (heading, lines) in [
        (
            "The manifest's build differs from CMake's, the most harmful first",
            &imported.differences,
        ),
        ("These options and checks keep the value that they had here", &imported.fixed),
    ] {
        if !lines.is_empty() {
            say(format_args!("{heading}:\n  {}", lines.join("\n  ")));
        }
    }
    if is_for_file {
        let next = ["offconf", "configure", "-S", source.as_str()].into_iter();
        let next = shell::join(next.chain(imported.arguments.iter().map(String::as_str)));
        say(format_args!("Wrote {path}. Next: {next}"));
    }
    Ok(if imported.differences.is_empty() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn check_place(path: &Utf8Path) -> Result<()> {
    if path.symlink_metadata().is_ok() {
        let error = Error::new(format!("{path} already exists"));
        return Err(error.help("nothing was written; move it away, or name another file with -o"));
    }
    let trial = beside(path).map_err(|error| Error::io("write", path, error));
    trial.map(drop).map_err(|error| error.help("name another file with -o"))
}

/// The file appears whole or not at all, and replaces none.
fn write_new(path: &Utf8Path, text: &str) -> std::io::Result<()> {
    let mut file = beside(path)?;
    file.write_all(text.as_bytes())?;
    file.persist_noclobber(path).map(drop).map_err(|failure| failure.error)
}

fn beside(path: &Utf8Path) -> std::io::Result<tempfile::NamedTempFile> {
    let folder = Utf8Path::new(".").join(path.parent().unwrap_or(path));
    tempfile::Builder::new().permissions(PermissionsExt::from_mode(0o666)).tempfile_in(folder)
}
