//! What a CMake project asks of this machine, answered by our probes.

mod cuda;
mod evidence;
mod identify;
mod run_nodes;
mod trials;
mod verbose;

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;

use camino::{Utf8Path, Utf8PathBuf};
use offconf_cmake::project::generated::Generated;
use offconf_cmake::project::toolchain::machine::{
    CudaToolkit, Environment, Identity, Invocation, Machine, Outcome, ProjectTrial, Trial,
};
use offconf_cmake::{Interpreter, Result};
use offconf_probes::host::Command;
use offconf_probes::{Host, Version, each};

use self::cuda::CudaRequest;
use self::evidence::Implicit;
use self::identify::Identified;
use crate::decide::explanations::Explanation;
use crate::facts::Prober;
use crate::options::{Options, opt};

pub struct ThisMachine {
    /// Its trail takes all that the answers rest on.
    pub host: Host,
    build: Utf8PathBuf,
    /// This program.
    program: Utf8PathBuf,
    cuda: CudaRequest,
    /// The last compiler that was identified for each language.
    compilers: RefCell<BTreeMap<&'static str, Identified>>,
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
        let machine = Rc::new(ThisMachine {
            host: prober.host.fork(),
            build: build.to_owned(),
            program: program.to_owned(),
            cuda: CudaRequest::new(prober, options)?,
            compilers: RefCell::default(),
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
        let linked = folders.filter(|folder| folder.ends_with("stubs"));
        linked.chain(self.cuda.stub_folders()).collect()
    }

    /// The compiler of each language.
    pub fn explanations(&self) -> Vec<Explanation> {
        let explain = |(language, compiler): (&&str, &Identified)| {
            let Identified { identity: Identity { release, .. }, tools } = compiler;
            let name = format!("{} {}", release.vendor.id(), release.version_text());
            Explanation {
                also: vec![(*language).to_owned()],
                evidence: tools[1..].iter().map(|tool| format!("it starts {tool}")).collect(),
                change: vec![format!("-DCMAKE_{language}_COMPILER=PROGRAM")],
                ..Explanation::new(format!("{language} compiler"), name, &tools[0])
            }
        };
        self.compilers.borrow().iter().map(explain).collect()
    }

    /// Holds the CUDA code of the project against the run nodes, and gives the warnings.
    pub fn check_run_nodes(&self, generated: &Generated) -> crate::error::Result<Vec<String>> {
        let compilers = self.compilers.borrow();
        let Some(nvcc) = compilers.get("CUDA") else { return Ok(Vec::new()) };
        let [major, minor, _] = nvcc.identity.release.version;
        run_nodes::check(&self.cuda.nodes, &Version::new(major.into(), minor.into()), generated)
    }

    fn implicit(&self) -> Implicit {
        let mut implicit = Implicit::default();
        for Identified { identity, tools } in self.compilers.borrow().values() {
            implicit.tools.extend(tools.iter().map(Into::into));
            implicit.include_dirs.extend(identity.include_dirs.iter().map(Into::into));
            implicit.link_dirs.extend(identity.link_dirs.iter().map(Into::into));
        }
        implicit
    }
}

impl Machine for ThisMachine {
    fn identify(&self, compilers: &[Invocation]) -> Result<Vec<Result<Identity, String>>> {
        let host = &self.host;
        let answers = each(compilers, |it| identify::identify(host, it)).map_err(no_answer)?;
        let keep = |(invocation, answer): (&Invocation, Result<Identified, String>)| {
            let compiler = answer?;
            let identity = compiler.identity.clone();
            self.compilers.borrow_mut().insert(invocation.language, compiler);
            Ok(identity)
        };
        Ok(compilers.iter().zip(answers).map(keep).collect())
    }

    fn build(&self, trials: &[Trial]) -> Result<Vec<Outcome>> {
        let (host, build, implicit) = (&self.host, &self.build, self.implicit());
        each(trials, |trial| trials::build(host, trial, build, &implicit)).map_err(no_answer)
    }

    fn build_project(&self, project: &ProjectTrial) -> Result<Outcome> {
        trials::build_project(&self.host, &self.program, project).map_err(no_answer)
    }

    fn cuda_toolkit(&self, named: Option<&str>, processor: &str) -> Result<Option<CudaToolkit>> {
        self.cuda.toolkit(&self.host, named, processor)
    }

    fn wanted_cuda_architectures(&self) -> Result<Vec<String>> {
        Ok(self.cuda.wanted(&self.host))
    }

    fn native_cuda_architectures(&self) -> Result<Vec<String>> {
        Ok(self.cuda.native(&self.host))
    }
}

/// The options that its answers follow, as one text.
pub fn choices(options: &Options) -> String {
    let written = [
        options.written(opt::ARCH),
        options.written(opt::NODE),
        options.written(opt::CUDA_ROOT),
        options.written(opt::CUDA_TARGET),
        options.written(opt::NVCC),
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
