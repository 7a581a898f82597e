//! The device link for clang, which has none of its own: nvlink for each architecture, then
//! fatbinary, and then the toolkit's stub, which embeds and registers the result.

use crate::project::generate::compile::{Step, split_options};
use crate::project::generate::shell::{self, Word};
use crate::project::generate::{Generator, compile};
use crate::project::generated::{CustomStep, ShellCommand};
use crate::project::genex::{Purpose, marker};
use crate::project::model::TargetId;
use crate::{DirectoryId, Error, Result};

const FOR_STUB: [&str; 3] = [
    "-D__CUDA_INCLUDE_COMPILER_INTERNAL_HEADERS__",
    "-D__NV_EXTRA_INITIALIZATION=",
    "-D__NV_EXTRA_FINALIZATION=",
];

impl Generator<'_> {
    /// The step that makes `object` of the device code in `inputs`, which are objects and archives.
    pub(super) fn clang_device_link(
        &self,
        id: TargetId,
        inputs: Vec<String>,
        object: &str,
    ) -> Result<CustomStep> {
        let (target, top) =
            (&self.model[id], &self.cx.directory(DirectoryId::default()).binary_dir);
        let tool = |name: &str| self.variable(target.directory, format!("CMAKE_CUDA_{name}"));
        let architectures = self.listed_architectures(id, "CUDA")?;
        if architectures.is_empty() {
            let error = Error::new(format!("the device link of `{}` needs GPUs", target.name));
            return Err(
                error.help("with clang, CUDA_ARCHITECTURES cannot be OFF for separable code")
            );
        }
        let folder = self.object_folder(id);
        let register = format!("{folder}/cmake_cuda_register.h");
        let fatbin = format!("{folder}/cmake_cuda_fatbin.h");

        let mut commands = Vec::new();
        let mut pack = vec![tool("FATBINARY").to_string(), format!("--embedded-fatbin={fatbin}")];
        pack.extend(["-64", "-cmdline=--compile-only", "-compress-all", "-link"].map(String::from));
        let mut outputs = vec![object.to_owned()];
        for compile::Architecture { name, .. } in &architectures {
            let cubin = format!("{}/sm_{name}.cubin", self.relative(&folder));
            let mut link = vec![tool("DEVICE_LINKER").to_string(), format!("-arch=sm_{name}")];
            link.extend(
                commands.is_empty().then(|| format!("--register-link-binaries={register}")),
            );
            link.push(format!("-o={cubin}"));
            link.extend(inputs.iter().cloned());
            commands.push(link);
            pack.push(format!("--image3=kind=elf,sm={name},file={cubin}"));
            outputs.push(cubin);
        }
        commands.push(pack);

        let mut stub = shell::texts(&self.stub_command(id)?);
        stub.extend(FOR_STUB.map(String::from));
        stub.push(format!("-DREGISTERLINKBINARYFILE=\"{register}\""));
        stub.push(format!("-DFATBINFILE=\"{fatbin}\""));
        let source = format!("{}/bin/crt/link.stub", tool("COMPILER_TOOLKIT_LIBRARY_ROOT"));
        stub.extend(["-x", "cuda", "-c", &source, "-o", object].map(String::from));
        commands.push(stub);
        outputs.extend([register, fatbin].map(|file| self.relative(file.as_bytes())));

        let line = |words: &Vec<String>| {
            words.iter().map(|word| shell::quote(word.as_bytes())).collect::<Vec<_>>().join(" ")
        };
        Ok(CustomStep {
            place: target.place,
            command: ShellCommand {
                folder: top.to_string(),
                lines: commands.iter().map(line).collect(),
            },
            comment: Some(format!("Linking device code {object}")),
            outputs,
            depends: inputs,
            after: Vec::new(),
            depfile: None,
            pool: None,
        })
    }

    /// The compiler, with the flags for the stub.
    fn stub_command(&self, id: TargetId) -> Result<Vec<Word>> {
        let target = &self.model[id];
        let mut words = self.compiler(target.directory, "CUDA", "COMPILE");
        words.extend(self.language_flags(id, "CUDA", Step::Compile)?);
        words.push(Word::new("-fPIC", target.place));
        if target.is_new(105) {
            let mut options = self.link_options(id, Purpose::DeviceLink)?;
            options.retain(|it| it.text != marker::DEVICE && it.text != marker::DEVICE_END);
            let wrapper = "CMAKE_CUDA_DEVICE_LINKER_WRAPPER_FLAG";
            words.extend(self.hand_on(id, "LINKER:", wrapper, split_options(options))?);
        }
        Ok(words)
    }
}
