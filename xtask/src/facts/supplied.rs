//! The dependencies that come with a toolchain: the CUDA toolkit's libraries, MPI and OpenMP.

use offconf_probes::compiler::checks::{Answer, Check, Question, Setting};
use offconf_probes::compiler::trial::Trial;
use offconf_probes::compiler::{Family, diagnostics, names};
use offconf_probes::mpi::{self, Binding};
use offconf_probes::packages::{Package, Query};
use offconf_probes::{Candidate, Outcome, Search, Verdict, cuda, llvm};

use super::{Prober, named};
use crate::error::Result;
use crate::languages::Language;
use crate::options::opt;

const OPENMP_FLAG: &str = "-fopenmp";

/// The value of `_OPENMP` in each version of the standard.
const OPENMP_VERSIONS: &[(u64, &str)] = &[
    (200505, "2.5"),
    (200805, "3.0"),
    (201107, "3.1"),
    (201307, "4.0"),
    (201511, "4.5"),
    (201811, "5.0"),
    (202011, "5.1"),
    (202111, "5.2"),
    (202411, "6.0"),
];

impl Prober<'_> {
    /// These libraries of the chosen toolkit, with what they need.
    pub fn toolkit_libraries(&self, query: Query, names: &[String]) -> Result<Search<Package>> {
        let toolkit = self.toolkit()?;
        Ok(match (toolkit.found(), toolkit.fault()) {
            (Some(toolkit), _) => cuda::find_libraries(query, toolkit, names)?,
            (_, Some(fault)) => {
                Search { outcome: Outcome::Broken(fault.to_owned()), ..Search::absent() }
            }
            (None, None) => Search::absent(),
        })
    }

    /// The places of the toolkit's headers and libraries, if one of `libraries` is NVIDIA's.
    pub fn toolkit_prefixes(&self, libraries: &[String]) -> Result<Vec<Candidate>> {
        if !libraries.iter().any(|name| cuda::is_toolkit_library(name)) {
            return Ok(Vec::new());
        }
        let Some(toolkit) = self.toolkit()?.found() else { return Ok(Vec::new()) };
        let prefixes = toolkit.prefixes(&self.host, self.target()?).into_iter();
        Ok(prefixes.map(|prefix| Candidate::new(prefix, "the CUDA toolkit")).collect())
    }

    /// MPI for the sources of one language. CUDA and HIP take that of C++.
    pub fn mpi(&self, query: Query, language: Language) -> Result<Search<Package>> {
        let (binding, option) = match language {
            Language::C | Language::Assembly => (Binding::C, opt::MPICC),
            Language::Cxx | Language::Cuda | Language::Hip => (Binding::Cxx, opt::MPICXX),
            Language::Fortran => (Binding::Fortran, opt::MPIFC),
        };
        let mut words = named::command(&self.host, self.options(), option)?;
        let mut origin = self.options().origin(option).to_string();
        // A compiler that is a wrapper links its own MPI, whatever else is on PATH.
        let compiler = match binding {
            Binding::C => opt::CC,
            Binding::Cxx => opt::CXX,
            Binding::Fortran => opt::FC,
        };
        if words.is_empty() && query.roots.is_empty() {
            words = named::command(&self.host, self.options(), compiler)?;
            words.drain(..names::position(&words));
            words.truncate(words.first().is_some_and(|path| binding.is_wrapper(path)).into());
            origin = self.options().origin(compiler).to_string();
        }
        let named = words.split_first().map(|(path, args)| (Candidate::new(path, origin), args));
        Ok(mpi::find(query, binding, named)?)
    }

    /// Threads on the host for the sources of one language, if a program with them links.
    pub fn host_openmp(&self, query: Query, language: Language) -> Result<Search<Package>> {
        let (compiler, verdict) = match language {
            Language::Fortran => match self.fortran()? {
                Ok(fortran) => {
                    (fortran.words[0].as_str().into(), self.openmp_of_fortran(&fortran.words)?)
                }
                Err(_) => return Ok(Search::absent()),
            },
            _ => (
                self.compiler(language)?.path.clone(),
                self.openmp_of_host_compiler(query, language)?,
            ),
        };
        let candidate = Candidate::new(compiler, format!("the {} compiler", language.row().title));
        Ok(Search::first_by_files([candidate], |_| verdict.clone()))
    }

    fn openmp_of_host_compiler(
        &self,
        query: Query,
        language: Language,
    ) -> Result<Verdict<Package>> {
        let setting = Setting { flags: vec![OPENMP_FLAG.to_owned()], ..Setting::default() };
        let program = "#include <omp.h>\nint main(void) { return omp_get_max_threads() < 1; }\n";
        let checks =
            [Question::Links(program.to_owned()), Question::Size("char[_OPENMP]".to_owned())]
                .map(|question| Check { question, setting: setting.clone() });
        let date = match &self.check(language.row().dialect, &checks)?[..] {
            [Answer::No(said), _] => {
                return Ok(Err(format!("it cannot build with OpenMP: {said}")));
            }
            [_, Answer::Size(date)] => *date,
            _ => 0,
        };
        let mut package = openmp_package();
        let version = OPENMP_VERSIONS.iter().rfind(|(since, _)| *since <= date);
        package.version = version.map(|(_, version)| (*version).to_owned());
        // Clang links its runtime from a folder that the loader may not search.
        let compiler = self.compiler(language)?;
        if compiler.family == Family::Clang
            && let Ok(clang) = llvm::identify(&self.host, &compiler.driver)?
            && let Some(runtime) = llvm::find_openmp(&self.host, query.target, &clang).libomp
        {
            package.link_flags.push(runtime.to_string());
            package.libraries.push(runtime);
        }
        Ok(query.version.judge(package.version.as_deref()).map(|()| package))
    }

    fn openmp_of_fortran(&self, words: &[String]) -> Result<Verdict<Package>> {
        let command = &[words, &[OPENMP_FLAG.to_owned()]].concat();
        let source =
            "program trial\n  use omp_lib\n  print *, omp_get_max_threads()\nend program\n";
        let outcome =
            Trial { command, suffix: "f90", source, ..Trial::default() }.run(&self.host)?;
        Ok(outcome.map(|()| openmp_package()).map_err(|said| {
            format!(
                "it cannot build with OpenMP: {}",
                diagnostics::cause(&said).unwrap_or_default()
            )
        }))
    }
}

fn openmp_package() -> Package {
    let flags = vec![OPENMP_FLAG.to_owned()];
    Package {
        location: OPENMP_FLAG.into(),
        compile_flags: flags.clone(),
        link_flags: flags,
        ..Package::default()
    }
}
