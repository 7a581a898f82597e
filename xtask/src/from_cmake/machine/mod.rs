//! What a CMake project asks of this machine, answered by our probes.

mod architectures;
mod evidence;
mod program;
mod run_nodes;
mod toolkits;
mod verbose;

mod cures;
mod identify;

mod trials;

mod ahead;
mod whole_project;

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;

use camino::{Utf8Path, Utf8PathBuf};
use offconf_cmake::project::generated::Generated;
use offconf_cmake::project::toolchain::machine::{
    CudaToolkit, Cures, Environment, Gpus, Identity, Invocation, KnownArchitectures, Machine,
    MpiSettings, MpiSource, Outcome, ProjectTrial, Rocm, Trial,
};
use offconf_cmake::{Interpreter, Result};
use offconf_probes::host::Command;
use offconf_probes::{Host, Target, Triple, Version, cuda, each, mpi};

use self::ahead::{Ahead, Job};
use self::architectures::Architectures;
use self::identify::Identified;
use self::toolkits::Toolkits;
use self::trials::Attempt;
use crate::decide::explanations::Explanation;
use crate::decide::{Decisions, Tool};
use crate::facts::Prober;
use crate::facts::nodes::ArchRequest;
use crate::options::{Options, opt};

pub struct ThisMachine {
    /// Its trail takes all that the answers rest on.
    pub host: Host,
    build: Utf8PathBuf,
    /// This program.
    program: Utf8PathBuf,
    toolkits: Toolkits,
    architectures: Architectures,
    /// The last compiler that was identified for each language.
    compilers: RefCell<BTreeMap<String, Identified>>,
    ahead: Ahead,
}

/// What the plan says of a project's compilers.
pub struct Compilers {
    cc: Option<Tool>,
    cxx: Option<Tool>,
    explanations: Vec<Explanation>,
}

impl ThisMachine {
    /// Makes it the machine of this interpreter.
    pub fn attach(
        cx: &mut Interpreter,
        prober: &Prober,
        options: &Options,
        build: &Utf8Path,
        program: &Utf8Path,
    ) -> crate::error::Result<Rc<ThisMachine>> {
        let (request, nodes) = (ArchRequest::of(options)?, prober.nodes()?.to_vec());
        let machine = Rc::new(ThisMachine {
            host: prober.host.fork(),
            build: build.to_owned(),
            program: program.to_owned(),
            toolkits: Toolkits::new(&prober.host, options, build),
            architectures: Architectures { request, nodes },
            compilers: RefCell::default(),
            ahead: Ahead::new(&prober.host, build),
        });
        offconf_cmake::project::toolchain::set_machine(cx, machine.clone());
        Ok(machine)
    }

    /// The programs that a command of this language runs, by CMake's name for the language.
    pub fn tools(&self, language: &str) -> Vec<String> {
        self.compilers.borrow().get(language).map(|it| it.tools.clone()).unwrap_or_default()
    }

    /// The folders in which nvcc links its stub of the driver.
    pub fn stub_folders(&self) -> Vec<Utf8PathBuf> {
        let compilers = self.compilers.borrow();
        let toolkits = compilers.values().filter_map(|it| it.identity.nvcc.as_ref());
        let folders = toolkits.flat_map(|nvcc| &nvcc.link_dirs).map(Utf8PathBuf::from);
        let linked = folders.filter(|folder| cuda::is_named_stubs(folder));
        linked.chain(self.toolkits.stub_folders()).collect()
    }

    /// The machine that the project's compilers build for. With none, its variables tell.
    pub fn target(&self, cx: &Interpreter) -> Target {
        let compilers = self.compilers.borrow();
        let compiler = compilers.get("C").or(compilers.get("CXX")).or(compilers.values().next());
        let stated = compiler.and_then(|it| it.triple.clone());
        let triple = stated.unwrap_or_else(|| cx.value("CMAKE_SYSTEM_PROCESSOR").to_string());
        let triple = Triple::parse(&triple).unwrap_or_else(|_| Triple::native());
        let sysroot = Some(cx.value("CMAKE_SYSROOT").to_string()).filter(|root| !root.is_empty());
        let paths = |folders: fn(&Identity) -> &Vec<String>| {
            compiler.iter().flat_map(|it| folders(&it.identity)).map(Into::into).collect()
        };
        Target {
            cross: triple.cpu() != Triple::native().cpu(),
            triple,
            sysroot: sysroot.map(Into::into),
            prefixes: Vec::new(),
            include_dirs: paths(|identity| &identity.include_dirs),
            library_dirs: paths(|identity| &identity.link_dirs),
        }
    }

    pub fn compilers(&self) -> Compilers {
        let compilers = self.compilers.borrow();
        let tool = |language: &str| {
            let Identified { identity, tools, .. } = compilers.get(language)?;
            let version = Some(identity.release.version_text());
            Some(Tool { path: tools[0].as_str().into(), version })
        };
        let explain = |(language, compiler): (&String, &Identified)| {
            let Identified { identity: Identity { release, .. }, tools, .. } = compiler;
            let name = format!("{} {}", release.vendor.id(), release.version_text());
            Explanation {
                also: vec![language.clone()],
                evidence: tools[1..].iter().map(|tool| format!("it starts {tool}")).collect(),
                change: vec![format!("-DCMAKE_{language}_COMPILER=PROGRAM")],
                ..Explanation::new(format!("{language} compiler"), name, &tools[0])
            }
        };
        let explanations = compilers.iter().map(explain).collect();
        Compilers { cc: tool("C"), cxx: tool("CXX"), explanations }
    }

    /// Holds the project's code against the run nodes, and gives the warnings.
    pub fn check_run_nodes(
        &self,
        target: &Target,
        generated: &Generated,
    ) -> crate::error::Result<Vec<String>> {
        let nvcc = self.compilers.borrow().get("CUDA").and_then(|it| {
            let [major, minor, _] = it.identity.release.version;
            it.identity.nvcc.as_ref().map(|_| Version::new(major.into(), minor.into()))
        });
        let cuda = nvcc.or_else(|| self.toolkits.latest()?.version);
        run_nodes::check(&self.architectures.nodes, target, cuda.as_ref(), generated)
    }
}

impl Compilers {
    /// The project chose its own compilers, and only the run nodes are ours to tell of.
    pub fn enter_in(self, decisions: &mut Decisions) {
        (decisions.tools.cc, decisions.tools.cxx) = (self.cc, self.cxx);
        decisions.explanations.retain(|record| record.topic.starts_with("node"));
        decisions.explanations.splice(0..0, self.explanations);
    }
}

impl Machine for ThisMachine {
    fn identify(&self, compilers: &[Invocation]) -> Result<Vec<Result<Identity, String>>> {
        let host = &self.host;
        let known = compilers.iter().map(|it| identify::recall(host, it)).collect::<Option<_>>();
        let answers: Vec<_> = match known {
            Some(answers) => answers,
            None => {
                let jobs: Vec<_> = compilers.iter().cloned().map(Job::Identify).collect();
                let work = || each(compilers, |it| identify::identify(host, it));
                let guess = || Ok(compilers.iter().map(ahead::guess_compiler).map(Ok).collect());
                self.ahead.beside(&jobs, work).unwrap_or_else(guess).map_err(no_answer)?
            }
        };
        let keep = |answer: Result<Identified, String>| {
            let compiler = answer?;
            let identity = compiler.identity.clone();
            self.compilers.borrow_mut().insert(compiler.invocation.language.clone(), compiler);
            Ok(identity)
        };
        Ok(answers.into_iter().map(keep).collect())
    }

    fn cures<'a>(
        &'a self,
        compiler: &'a Invocation,
        may_replace: bool,
        said: &str,
    ) -> Result<Cures<'a>> {
        cures::cures(&self.host, &self.toolkits, compiler, may_replace, said)
    }

    fn is_clang(&self, compiler: &[String]) -> bool {
        identify::is_clang(&self.host, compiler)
    }

    fn build(&self, trials: &[Trial]) -> Result<Vec<Outcome>> {
        let (host, ahead) = (&self.host, &self.ahead);
        let attempt = |trial: &Trial| {
            let known = self.compilers.borrow();
            let compilers = trial.languages.iter().filter_map(|language| known.get(language));
            let compilers = compilers.map(|it| it.invocation.clone()).collect();
            Attempt { trial: trial.clone(), compilers, build: self.build.clone() }
        };
        let attempts: Vec<_> = trials.iter().map(attempt).collect();
        let mut outcomes: Vec<_> = attempts.iter().map(|it| it.recall(host, false)).collect();
        let open = attempts.iter().zip(&outcomes).filter(|(_, known)| known.is_none());
        let open: Vec<&Attempt> = open.map(|(attempt, _)| attempt).collect();
        if !open.is_empty() {
            let jobs: Vec<_> = open.iter().map(|it| Job::Try((*it).clone())).collect();
            let work = || {
                let made = open.iter().map(|it| (*it, ahead.take_product(&it.trial.folder)));
                let answer = |(it, is_made): &(&Attempt, bool)| {
                    it.recall(host, *is_made).map_or_else(|| it.run(host), Ok)
                };
                each(&made.collect::<Vec<_>>(), answer)
            };
            let guess = || Ok(open.iter().map(|it| ahead::guess_outcome(&it.trial)).collect());
            let answers = ahead.beside(&jobs, work).unwrap_or_else(guess).map_err(no_answer)?;
            let gaps = outcomes.iter_mut().filter(|known| known.is_none());
            gaps.zip(answers).for_each(|(gap, outcome)| *gap = Some(outcome));
        }
        Ok(outcomes.into_iter().flatten().collect())
    }

    fn build_project(&self, project: &ProjectTrial) -> Result<Outcome> {
        whole_project::build(&self.host, &self.program, project)
    }

    fn project_has_run(&self) {
        self.ahead.end_rehearsal();
    }

    fn cuda_toolkit(&self, named: Option<&str>, processor: &str) -> Result<Option<CudaToolkit>> {
        self.toolkits.cuda(&self.host, named, processor)
    }

    fn cuda_path_for_clang(&self, toolkit: &CudaToolkit) -> Result<String> {
        self.toolkits.path_for_clang(&self.host, &toolkit.root)
    }

    fn known_cuda_architectures(&self, release: &str, clang: Option<u32>) -> KnownArchitectures {
        architectures::known(release, clang)
    }

    fn rocm(&self, named: Option<&str>, processor: &str) -> Result<Option<Rocm>> {
        self.toolkits.rocm(&self.host, named, processor)
    }

    fn wanted_architectures(&self, gpus: Gpus) -> Result<Vec<String>> {
        Ok(self.architectures.wanted(&self.host, gpus))
    }

    fn native_architectures(&self, gpus: Gpus) -> Result<Vec<String>> {
        Ok(self.architectures.native(&self.host, gpus))
    }

    fn mpi_settings(&self, source: MpiSource) -> Result<Option<MpiSettings>> {
        let mut settings = mpi::Settings::default();
        match source {
            MpiSource::Flags { compiling, linking } => {
                settings.read_compiling(&compiling);
                settings.read_linking(&linking);
            }
            MpiSource::Wrapper(words, environment) => {
                match mpi::Settings::ask(&self.host, &command(&self.host, &words, &environment)) {
                    Ok(Some(answer)) => settings = answer,
                    Ok(None) | Err(offconf_probes::Error::Start { .. }) => return Ok(None),
                    Err(error) => return Err(no_answer(error)),
                }
            }
        }
        Ok(Some(MpiSettings {
            options: settings.options,
            definitions: settings.definitions,
            include_folders: settings.include_folders,
            link_flags: settings.link_flags,
            link_folders: settings.link_folders,
            files: settings.files,
            libraries: settings.libraries,
        }))
    }
}

/// The options that its answers follow, as one text.
pub fn choices(options: &Options) -> String {
    let written = [
        options.written(opt::ARCH),
        options.written(opt::NODE),
        options.written(opt::CUDA_ROOT),
        options.written(opt::CUDA_TARGET),
        options.written(opt::CUDA_COMPILER),
        options.written(opt::ROCM_ROOT),
    ];
    written.join("\n")
}

fn no_answer(error: offconf_probes::Error) -> offconf_cmake::Error {
    offconf_cmake::Error::new(error.to_string())
}

/// The command, with the variables that the project has changed. Tools take an empty one for unset.
fn command(host: &Host, words: &[String], environment: &Environment) -> Command {
    let program = host.which(&words[0]).unwrap_or_else(|| words[0].as_str().into());
    let mut command = Command::new(program).args(&words[1..]);
    for (name, value) in environment {
        command = command.var(name, value.as_deref().unwrap_or_default());
    }
    command
}
