//! nvcc, as the commands of `.cu` sources take it.

use camino::Utf8PathBuf;

#[derive(Debug, Clone)]
pub struct Nvcc {
    pub path: Utf8PathBuf,
    pub host_compiler: Utf8PathBuf,
    pub host_flags: Vec<String>,
    pub tools: Vec<String>,
    pub runtime: Vec<Utf8PathBuf>,
}
