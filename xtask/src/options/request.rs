//! The command line of `configure`.

use camino::{Utf8Path, Utf8PathBuf};
use offconf_probes::Host;
use offconf_probes::host::Environment;

use super::chatter::Chatter;
use super::edits::{Edit, Edits};
use super::presets::{Kind, Preset, Presets};
use crate::error::{Error, Result};

const MAKE_PROGRAM: &str = "CMAKE_MAKE_PROGRAM";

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
    pub build: Option<Utf8PathBuf>,
    #[command(flatten)]
    pub(super) edits: Edits,
    /// Starts from a configure preset in CMakePresets.json or CMakeUserPresets.json
    #[arg(long = "preset", value_name = "NAME")]
    pub preset_name: Option<String>,
    /// Takes the presets from this file instead
    #[arg(long, value_name = "FILE")]
    pub presets_file: Option<Utf8PathBuf>,
    /// Lists the configure presets, or those of another type
    #[arg(long, value_name = "TYPE", num_args = 0..=1, require_equals = true)]
    pub list_presets: Option<Option<String>>,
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
    pub toolchain: Option<String>,
    /// Builds for the run node that `probe -o` described in FILE
    #[arg(long, value_name = "FILE")]
    pub node: Vec<String>,
    /// Looks for the system's GPU software under DIR, such as a node image
    #[arg(long, value_name = "DIR")]
    root: Option<String>,
    /// Where to install
    #[arg(long, value_name = "DIR")]
    pub install_prefix: Option<String>,
    /// Forgets the saved options and every cached answer
    #[arg(long)]
    pub fresh: bool,
    /// Draws the targets and what they link, for Graphviz
    #[arg(long, value_name = "FILE")]
    pub graphviz: Option<Utf8PathBuf>,
    /// `Ninja`, or `Unix Makefiles` for a Makefile that runs Ninja
    #[arg(short = 'G', value_name = "GENERATOR", overrides_with = "generator")]
    pub generator: Option<Generator>,
    #[command(flatten)]
    pub(super) chatter: Chatter,
    #[arg(skip)]
    pub(super) preset: Option<Preset>,
    /// Further flags for the interpreter, as CMake spells them.
    #[arg(skip)]
    pub interpreter_flags: Vec<String>,
    /// It came from CMake's command line, whose callers expect CMake's defaults.
    #[arg(skip)]
    pub is_from_cmake: bool,
    /// Nobody typed it: a build brings the configuration up to date.
    #[arg(skip)]
    pub(super) is_implicit: bool,
}

/// The kind of file that describes a project.
#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum FrontEnd {
    Manifest,
    Cmake,
}

/// Those of CMake's generators that offconf stands in for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Generator {
    Ninja,
    Makefiles,
}

impl std::str::FromStr for Generator {
    type Err = String;

    fn from_str(name: &str) -> Result<Generator, String> {
        match name {
            "Ninja" => Ok(Generator::Ninja),
            "Unix Makefiles" => Ok(Generator::Makefiles),
            _ => Err(format!(
                "offconf has no generator `{name}`; it writes one build type to a folder, \
                 so pass `-G Ninja` or `-G \"Unix Makefiles\"`"
            )),
        }
    }
}

impl Request {
    /// Asks for a build directory as it is, with no change to its options.
    pub fn unchanged(build: &Utf8Path) -> Request {
        Request { build: Some(build.to_owned()), is_implicit: true, ..Request::default() }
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
            let preset = request.read_presets()?.get(Kind::Configure, name)?;
            request.take_preset(preset)?;
        }
        // `mkdir build && cd build && cmake ..` builds in the current folder.
        let is_empty = || here.read_dir().is_ok_and(|mut entries| entries.next().is_none());
        if request.build.is_none()
            && (self.is_from_cmake || is_build(here) || self.folder.is_some() && is_empty())
        {
            request.build = Some(here.into());
        }
        // Ninja does the building, also for a caller that names its `make`.
        let is_make = |program: &str| program.ends_with("make");
        request.edits.0.retain(
            |edit| !matches!(edit, Edit::Define(text) if make_program(text).is_some_and(is_make)),
        );
        if let Some(preset) = &mut request.preset {
            preset.variables.retain(|name, value| name != MAKE_PROGRAM || !is_make(value));
        }
        Ok(request)
    }

    /// What the command line says wins.
    fn take_preset(&mut self, preset: Preset) -> Result<()> {
        self.source.get_or_insert_with(|| ".".into());
        self.build = self.build.take().or_else(|| preset.build.clone());
        if let (None, Some(name)) = (self.generator, &preset.generator) {
            self.generator = Some(name.parse().map_err(Error::usage)?);
        }
        let mut flags = Vec::new();
        for flag in &preset.flags {
            match flag.strip_prefix("--graphviz=") {
                Some(file) => _ = self.graphviz.get_or_insert_with(|| file.into()),
                None => flags.push(flag.clone()),
            }
        }
        self.interpreter_flags.splice(0..0, flags);
        self.preset = Some(preset);
        Ok(())
    }

    pub fn add_edit(&mut self, edit: Edit) {
        self.edits.0.push(edit);
    }

    /// All the flags for the interpreter.
    pub fn all_interpreter_flags(&self) -> Vec<String> {
        [self.interpreter_flags.clone(), self.chatter.flags()].concat()
    }

    /// Whether it asks for something that only a run of the project gives, such as a trace.
    pub fn watches_the_run(&self) -> bool {
        let shows = |flag: &String| {
            ["--trace", "--profiling", "--debug", "--log"].iter().any(|it| flag.starts_with(it))
        };
        self.graphviz.is_some() || self.all_interpreter_flags().iter().any(shows)
    }

    /// A request for the same build directory, with no other options than these.
    pub(super) fn with_only(&self, edits: Edits) -> Request {
        Request { build: self.build.clone(), edits, fresh: self.fresh, ..Request::default() }
    }

    /// The list of presets, if that is all that was asked for.
    pub fn preset_list(&self) -> Result<Option<String>> {
        let Some(wanted) = &self.list_presets else { return Ok(None) };
        self.read_presets()?.list(wanted.as_deref().unwrap_or("configure")).map(Some)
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
        Presets::read(folder, self.presets_file.as_deref())
    }
}

/// The value of a `-D` that sets `CMAKE_MAKE_PROGRAM`.
pub(super) fn make_program(definition: &str) -> Option<&str> {
    let (name, value) = definition.split_once('=')?;
    (name.split(':').next() == Some(MAKE_PROGRAM)).then_some(value)
}

fn is_build(folder: &Utf8Path) -> bool {
    folder.join(".offconf").is_dir() && !folder.join(crate::manifest::FILE_NAME).exists()
}
