//! Which compiler takes a target's sources, and the flags that every such compile shares.

use offconf_probes::Verdict;
use offconf_probes::compiler::gpu::Kind;
use offconf_probes::compiler::{Dialect, Family};

use super::flags::{for_lto, of_build_type};
use super::web::Web;
use crate::decide::tests::Offload;
use crate::facts::gpu::Programs;
use crate::facts::needs::Model;
use crate::languages::{CompiledBy, FortranFamily, Language};
use crate::options::opt;

pub struct Driver {
    /// The compiler, with the words that are part of its name.
    pub program: Vec<String>,
    /// The user's flags and those of the build type. For CUDA and HIP, only the second.
    pub flags: Vec<String>,
    /// What a compile rests on, and what a link does.
    pub compile_tools: Vec<String>,
    pub link_tools: Vec<String>,
}

impl<'a> Web<'a> {
    /// The error reads on from "it has such sources, but".
    pub fn driver(&self, language: Language, offload: Option<Model>) -> Verdict<Driver> {
        match (language.row().compiled_by, offload) {
            (CompiledBy::HostCompiler, Some(model)) if language != Language::Assembly => {
                self.offloading_driver(language, model)
            }
            (CompiledBy::HostCompiler, _) => Ok(self.host_driver(language)),
            (CompiledBy::Fortran, _) => self.fortran_driver(offload),
            (CompiledBy::Nvcc | CompiledBy::DeviceClang, _) => {
                let (options, compiler) = (self.context.options, &self.gpu(language)?.compiler);
                let own = options.get(opt::of_language(language).flags);
                Ok(Driver {
                    program: compiler.command.clone(),
                    flags: of_build_type(options, language, &own),
                    compile_tools: compiler.tools.clone(),
                    link_tools: compiler.tools.clone(),
                })
            }
        }
    }

    /// The compiler and the runtime of CUDA or of HIP.
    pub fn gpu(&self, language: Language) -> Verdict<&'a Programs> {
        self.require_target()?;
        let facts = self.context.facts;
        if language == Language::Cuda { &facts.cuda } else { &facts.hip }
            .as_ref()
            .map_err(Clone::clone)
    }

    pub fn offload(&self, model: Model) -> Verdict<&Offload> {
        self.require_target()?;
        let decided = self.offloads.iter().find(|(other, _)| *other == model);
        let (_, offload) = decided.ok_or("nothing was looked for to offload it")?;
        offload.as_ref().map_err(Clone::clone)
    }

    fn require_target(&self) -> Verdict<()> {
        if self.is_for_build_machine() {
            return Err(
                "a generator runs it, and a cross build makes only C and C++ for that".into()
            );
        }
        Ok(())
    }

    fn host_driver(&self, language: Language) -> Driver {
        let (options, toolchain) = (self.context.options, self.toolchain);
        let compiler = toolchain.compiler(language);
        let mut program = toolchain.command(language, options);
        program.extend(of_build_type(options, language, &program));
        let mut flags = program.split_off(compiler.words().len());
        if language != Language::Assembly {
            flags.extend(for_lto(options, compiler.family, &compiler.version));
        } else if compiler.family == Family::Clang {
            // Clang warns of each preprocessor flag that a `.s` file has no use for.
            flags.push("-Wno-unused-command-line-argument".to_owned());
        }
        let (compile_tools, link_tools) =
            (toolchain.compile_tools(language), toolchain.link_tools(language));
        Driver { program, flags, compile_tools, link_tools }
    }

    fn offloading_driver(&self, language: Language, model: Model) -> Verdict<Driver> {
        let (options, offload) = (self.context.options, self.offload(model)?);
        let program = match language.row().dialect {
            // SYCL is C++, and its flags would make C++ of C as well.
            Dialect::C if model == Model::Sycl => return Ok(self.host_driver(language)),
            Dialect::C => offload.cc.clone(),
            Dialect::Cxx if offload.cxx.is_empty() => {
                return Err(format!("{} has no clang++ beside it", offload.cc.join(" ")));
            }
            Dialect::Cxx => offload.cxx.clone(),
        };
        let own = self.toolchain.compiler(language).words().len();
        let mut flags = self.toolchain.command(language, options).split_off(own);
        flags.extend(of_build_type(options, language, &flags));
        let tools = offload.tools.clone();
        Ok(Driver { program, flags, compile_tools: tools.clone(), link_tools: tools })
    }

    fn fortran_driver(&self, offload: Option<Model>) -> Verdict<Driver> {
        self.require_target()?;
        let (options, fortran) = (self.context.options, self.context.facts.fortran.as_ref()?);
        let is_flang = fortran.family == FortranFamily::Flang;
        if offload == Some(Model::OpenMp) {
            match self.offload(Model::OpenMp)?.fortran.first() {
                None => return Err("`offload` needs a flang beside its clang; install one".into()),
                Some(flang) if !is_flang => {
                    return Err(format!("`offload` needs flang for those; set -Dfc={flang}"));
                }
                Some(_) => {}
            }
        }
        let mut flags = [options.get(opt::FFLAGS_INIT), options.get(opt::FFLAGS)].concat();
        let usual = of_build_type(options, Language::Fortran, &flags).into_iter();
        // Flang has no level for size.
        flags.extend(usual.map(|flag| if is_flang && flag == "-Os" { "-O2".into() } else { flag }));
        if !is_flang {
            flags.extend(for_lto(options, Family::Gcc, &fortran.version));
        }
        let (program, tools) = (fortran.words.clone(), fortran.tools.clone());
        Ok(Driver { program, flags, compile_tools: tools.clone(), link_tools: tools })
    }

    /// What makes it take a source for that language, whatever the suffix is.
    pub fn force_flags(&self, language: Language) -> Verdict<[String; 2]> {
        let is_nvcc = language == Language::Cuda && self.gpu(language)?.compiler.kind == Kind::Nvcc;
        Ok(["-x", if is_nvcc { "cu" } else { language.row().driver_name }].map(String::from))
    }

    /// What makes that driver compile for the GPUs as well.
    pub fn offload_flags(&self, language: Language, model: Option<Model>) -> Verdict<&[String]> {
        Ok(match (language, model) {
            (Language::Cxx, Some(model)) | (Language::C, Some(model @ Model::OpenMp)) => {
                &self.offload(model)?.compile_flags
            }
            (Language::Fortran, Some(model @ Model::OpenMp)) => &self.offload(model)?.fortran_flags,
            _ => &[],
        })
    }
}
