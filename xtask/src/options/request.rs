//! The command line of `configure`.

use camino::Utf8PathBuf;
use offconf_probes::Host;

use crate::error::{Error, Result};

#[derive(Debug, Default, clap::Args)]
pub struct Request {
    /// The folder with offload.toml [default: .]
    #[arg(short = 'S', value_name = "DIR")]
    pub source: Option<Utf8PathBuf>,
    /// The build directory [default: build]
    #[arg(short = 'B', value_name = "DIR")]
    build: Option<Utf8PathBuf>,
    /// Sets an option, which the build directory keeps
    #[arg(short = 'D', value_name = "NAME=VALUE")]
    defines: Vec<String>,
    /// Tests this folder of lit tests, with no manifest
    #[arg(long, value_name = "DIR", conflicts_with = "source")]
    pub suite: Option<Utf8PathBuf>,
    /// Builds for another CPU
    #[arg(long, value_name = "TRIPLE")]
    target: Option<String>,
    /// Where the target's headers and libraries are
    #[arg(long, value_name = "DIR")]
    sysroot: Option<String>,
    /// Builds for the run node that `probe -o` described in FILE
    #[arg(long, value_name = "FILE")]
    node: Vec<String>,
    /// Looks for the system's GPU software under DIR, such as a node image
    #[arg(long, value_name = "DIR")]
    root: Option<String>,
    /// Forgets the saved options and every cached answer
    #[arg(long)]
    pub fresh: bool,
}

impl Request {
    /// The build directory, given the source folder if one is known yet.
    pub fn build_folder(&self, _project: &Host) -> Result<Utf8PathBuf> {
        Ok(self.build.clone().unwrap_or_else(|| "build".into()))
    }

    /// Each option that the request sets, as it was spelt.
    pub(super) fn definitions(&self) -> Result<Vec<(String, String)>> {
        let nodes = (!self.node.is_empty()).then(|| self.node.join(";"));
        let flags = [
            ("target", &self.target),
            ("sysroot", &self.sysroot),
            ("root", &self.root),
            ("node", &nodes),
        ];
        let flags = flags
            .into_iter()
            .filter_map(|(name, value)| Some(Ok((name.to_owned(), value.clone()?))));
        let defines = self.defines.iter().map(|define| match define.split_once('=') {
            Some((name, value)) => Ok((name.to_owned(), value.to_owned())),
            None => {
                Err(Error::usage(format!("-D{define} has no value")).help("write -DNAME=VALUE"))
            }
        });
        defines.chain(flags).collect()
    }
}
