//! Runs either front end on the project, without writing a configuration.

use camino::{Utf8Path, Utf8PathBuf};
use clap::Parser;
use offconf_cmake::Interpreter;
use offconf_cmake::project::generate::Generator;
use offconf_probes::Host;

use crate::error::{Error, Result};
use crate::facts::Prober;
use crate::from_cmake::{self, Setting};
use crate::manifest::FILE_NAME;
use crate::options::{self, Choices, Request, Source};
use crate::pipeline::{self, Inputs};
use crate::plan::Plan;
use crate::project::Project;

pub struct Workbench {
    pub source: Utf8PathBuf,
    /// Both front ends take it for their build directory, so that their paths can be compared.
    pub build: Utf8PathBuf,
    /// Its answers serve every run.
    host: Host,
    program: Utf8PathBuf,
    /// The user's `-D` and `-C`.
    arguments: Vec<String>,
    _scratch: tempfile::TempDir,
}

#[derive(Parser)]
struct CommandLine {
    #[command(flatten)]
    request: Request,
}

impl Workbench {
    pub fn new(
        host: Host,
        source: &Utf8Path,
        program: &Utf8Path,
        arguments: Vec<String>,
    ) -> Result<Workbench> {
        let scratch = host.scratch()?;
        let folder = scratch
            .path()
            .canonicalize()
            .and_then(|it| Utf8PathBuf::try_from(it).map_err(|it| it.into_io_error()));
        let build =
            folder.map_err(|error| Error::io("use", "the scratch folder", error))?.join("build");
        let (source, program) = (source.to_owned(), program.to_owned());
        Ok(Workbench { source, build, host, program, arguments, _scratch: scratch })
    }

    /// Configures the CMake project from nothing, with these further `NAME=VALUE`.
    pub fn run_cmake<T>(
        &self,
        defines: &[String],
        prepare: impl FnOnce(&mut Interpreter),
        look: impl FnOnce(&Generator) -> Result<T>,
    ) -> Result<(Project, T)> {
        let Workbench { source, build, program, .. } = self;
        let _ = std::fs::remove_dir_all(build);
        std::fs::create_dir_all(build.join(".offconf"))
            .map_err(|error| Error::io("create", build, error))?;
        let defines = defines.iter().map(|define| format!("-D{define}"));
        let (ours, request) =
            &request(self.arguments.iter().cloned().chain(defines))?.split_for_cmake()?;
        let host = &self.host.fork();
        let options = &options::resolve_for_cmake(host, ours, &mut Choices::default(), source)?;
        let prober = Prober::new(host.fork(), options, build)?;
        let setting =
            Setting { project: host, listing: host, source, build, program, options, request };
        let (resolved, seen) =
            from_cmake::resolve_with(setting, &prober, prepare, |generator, _| look(generator))?;
        Ok((resolved.project, seen))
    }

    /// The plan of a manifest with this text, under these `-D` arguments.
    pub fn run_manifest(&self, text: &str, arguments: &[String]) -> Result<Plan> {
        let Workbench { source, build, program, .. } = self;
        let host = &self.host.fork().with_unsaved(source.join(FILE_NAME), text.into());
        let source = &Source { folder: source.clone(), bare_suite: false, is_cmake: false };
        let request = &request(arguments.iter().cloned())?;
        let inputs = Inputs { project: host, listing: host, request, source, build, program };
        Ok(pipeline::make_plan(inputs, &mut Choices::default())?.0)
    }

    /// Those of the user's arguments that mean the same to a manifest.
    pub fn built_in_arguments(&self) -> impl Iterator<Item = String> {
        let is_built_in = |argument: &&String| {
            let name = argument.strip_prefix("-D").and_then(|it| it.split([':', '=']).next());
            name.is_some_and(|name| options::is_built_in(name) && name != "CMAKE_BUILD_TYPE")
        };
        self.arguments.iter().filter(is_built_in).cloned()
    }
}

fn request(arguments: impl Iterator<Item = String>) -> Result<Request> {
    let line = CommandLine::try_parse_from(["import".to_owned()].into_iter().chain(arguments));
    Ok(line.map_err(|error| Error::usage(error.to_string()))?.request)
}
