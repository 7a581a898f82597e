//! The command line of `configure`.

use camino::{Utf8Path, Utf8PathBuf};
use offconf_probes::Host;
use offconf_probes::host::Environment;

use super::chatter::Chatter;
use super::edits::Edits;
use super::presets::{Preset, Presets};
use crate::error::{Error, Result};

#[derive(Debug, Default, Clone, clap::Args)]
pub struct Request {
    /// The source folder, or a build directory to configure again
    #[arg(value_name = "DIR", conflicts_with_all = ["source", "suite"])]
    folder: Option<Utf8PathBuf>,
    /// The folder with offload.toml or CMakeLists.txt [default: .]
    #[arg(short = 'S', value_name = "DIR", overrides_with = "source")]
    pub source: Option<Utf8PathBuf>,
    /// The build directory [default: build]
    #[arg(short = 'B', value_name = "DIR", overrides_with = "build")]
    build: Option<Utf8PathBuf>,
    #[command(flatten)]
    pub(super) edits: Edits,
    /// Starts from a configure preset in CMakePresets.json or CMakeUserPresets.json
    #[arg(long = "preset", value_name = "NAME")]
    preset_name: Option<String>,
    /// Lists the configure presets
    #[arg(long, value_name = "TYPE", num_args = 0..=1, require_equals = true, value_parser = ["configure"], hide_possible_values = true)]
    list_presets: Option<Option<String>>,
    /// Tests this folder of lit tests, with no manifest
    #[arg(long, value_name = "DIR", conflicts_with = "source")]
    pub suite: Option<Utf8PathBuf>,
    /// Which to read, where the folder has both [default: manifest]
    #[arg(long, value_name = "KIND", conflicts_with = "suite")]
    pub from: Option<FrontEnd>,
    /// Builds for another CPU
    #[arg(long, value_name = "TRIPLE")]
    target: Option<String>,
    /// Where the target's headers and libraries are
    #[arg(long, value_name = "DIR")]
    sysroot: Option<String>,
    /// Takes the compilers and the target from a CMake toolchain file
    #[arg(long, value_name = "FILE")]
    toolchain: Option<String>,
    /// Builds for the run node that `probe -o` described in FILE
    #[arg(long, value_name = "FILE")]
    node: Vec<String>,
    /// Looks for the system's GPU software under DIR, such as a node image
    #[arg(long, value_name = "DIR")]
    root: Option<String>,
    /// Where to install
    #[arg(long, value_name = "DIR")]
    install_prefix: Option<String>,
    /// Forgets the saved options and every cached answer
    #[arg(long)]
    pub fresh: bool,
    /// Accepted for CMake's sake; it must be Ninja
    #[arg(short = 'G', value_name = "GENERATOR", overrides_with = "generator")]
    generator: Option<String>,
    #[command(flatten)]
    pub(super) chatter: Chatter,
    #[arg(skip)]
    pub(super) preset: Option<Preset>,
}

/// The kind of file that describes a project.
#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum FrontEnd {
    Manifest,
    Cmake,
}

impl Request {
    /// Asks for a build directory as it is, with no change to its options.
    pub fn unchanged(build: &Utf8Path) -> Request {
        Request { build: Some(build.to_owned()), ..Request::default() }
    }

    /// Works out the folders that the positional argument and the preset stand for.
    pub fn settle(&self) -> Result<Request> {
        let mut request = self.clone();
        let here = Utf8Path::new(".");
        match request.folder.take() {
            Some(folder) if self.build.is_none() && is_build(&folder) => {
                request.build = Some(folder)
            }
            Some(folder) => request.source = Some(folder),
            None => {}
        }
        if let Some(name) = &self.preset_name {
            let preset = request.read_presets()?.get(name)?;
            request.source.get_or_insert_with(|| here.into());
            request.build = request.build.or_else(|| preset.build.clone());
            request.generator = request.generator.or_else(|| preset.generator.clone());
            request.preset = Some(preset);
        }
        // `mkdir build && cd build && cmake ..` builds in the current folder.
        let is_empty = || here.read_dir().is_ok_and(|mut entries| entries.next().is_none());
        if request.build.is_none() && (is_build(here) || self.folder.is_some() && is_empty()) {
            request.build = Some(here.into());
        }
        match request.generator.as_deref() {
            None | Some("Ninja") => Ok(request),
            Some(other) => Err(Error::usage(format!("offconf has no generator `{other}`"))
                .help("it writes for Ninja alone, one build type to a folder: pass `-G Ninja`")),
        }
    }

    /// A request for the same build directory, with no other options than these.
    pub(super) fn with_only(&self, edits: Edits) -> Request {
        Request { build: self.build.clone(), edits, fresh: self.fresh, ..Request::default() }
    }

    /// The list of presets, if that is all that was asked for.
    pub fn preset_list(&self) -> Result<Option<String>> {
        self.list_presets.as_ref().map(|_| self.read_presets()?.list()).transpose()
    }

    /// This process's variables, with those of the preset.
    pub fn environment(&self) -> Environment {
        let mut environment = Environment::current();
        for (name, value) in self.preset.iter().flat_map(|preset| &preset.environment) {
            environment.set(name, Some(value));
        }
        environment
    }

    pub fn build_folder(&self, _project: &Host) -> Result<Utf8PathBuf> {
        Ok(self.build.clone().unwrap_or_else(|| "build".into()))
    }

    /// Each flag that stands for an option, with that option and its value.
    pub(super) fn flags(&self) -> impl Iterator<Item = (&str, &str, String)> {
        let flags = [
            ("--target", "target", self.target.clone()),
            ("--sysroot", "sysroot", self.sysroot.clone()),
            ("--toolchain", "toolchain", self.toolchain.clone()),
            ("--root", "root", self.root.clone()),
            ("--install-prefix", "prefix", self.install_prefix.clone()),
            ("--node", "node", Some(self.node.join(";")).filter(|_| !self.node.is_empty())),
        ];
        flags.into_iter().filter_map(|(flag, option, value)| Some((flag, option, value?)))
    }

    fn read_presets(&self) -> Result<Presets> {
        let folder = self.source.as_deref().or(self.folder.as_deref()).unwrap_or(".".as_ref());
        let source = folder.canonicalize_utf8();
        let source = source.map_err(|error| Error::io("open the source folder", folder, error))?;
        Presets::read(Host::new(Environment::current()), source)
    }
}

fn is_build(folder: &Utf8Path) -> bool {
    folder.join(".offconf").is_dir() && !folder.join(crate::manifest::FILE_NAME).exists()
}
