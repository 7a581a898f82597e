//! Device libraries: each source to bitcode for each architecture, merged by llvm-link, and the
//! forms made from that.

mod embed;
mod flags;

use camino::Utf8Path;
use offconf_probes::gpu::Vendor;
use offconf_probes::llvm::Clang;

pub use self::embed::Embedded;
use super::generated::{self, Headers};
use super::{Command, Compiles, Content, Context, Graph, Step};
use crate::decide::device_steps::{Need, Steps};
use crate::decide::devices::Device;
use crate::error::Result;
use crate::manifest::Text;
use crate::manifest::device::{DeviceLibrary, Form, in_file_name};
use crate::manifest::sources::Language;

/// One device library for one architecture.
#[derive(Clone, Copy)]
struct Unit<'a> {
    context: Context<'a>,
    library: &'a DeviceLibrary,
    device: &'a Device,
    clang: &'a Clang,
    headers: &'a Headers<'a>,
}

pub fn add(context: Context, graph: &mut Graph) -> Result<Vec<Embedded>> {
    let (mut embedded, headers) = (Vec::new(), &Headers::of(context));
    for library in &context.manifest.device_libraries {
        let decided = &context.decisions.device_libraries[library.name.as_str()];
        let mut files: Vec<String> = Vec::new();
        for (arch, steps) in decided {
            if let Some(clang) = context.facts.gpu.clang.found() {
                let device = &context.decisions.devices[arch];
                Unit { context, library, device, clang, headers }.add(steps, graph);
                files.extend(steps.files.values().cloned());
            }
        }
        if library.cuda_headers {
            // Clang includes this part of cuRAND only to mend it, and small toolkits leave it out.
            let header = format!("{}/curand_mtgp32_kernel.h", flags::FALLBACKS);
            graph.files.insert(header, Content::Text(String::new()));
        }
        if let Some(archive) = library.archive() {
            embedded.push(embed::add(context, library, &archive, graph));
            files.push(archive);
        }
        graph.defaults.extend(files.clone());
        graph.alias(library.name.as_str(), files);
    }
    Ok(embedded)
}

impl<'a> Unit<'a> {
    fn add(self, steps: &Steps, graph: &mut Graph) -> Option<()> {
        let bitcode = steps.bitcode()?;
        self.merge(self.compile(graph), bitcode, graph)?;
        for (form, file) in &steps.files {
            match form {
                Form::Bitcode => {}
                Form::Ptx => graph.steps.push(self.lower(bitcode, "-S", file)),
                Form::Cubin => {
                    let ptx = steps.files.get(&Form::Ptx).cloned().unwrap_or_else(|| {
                        let ptx = self.scratch("lowered.ptx");
                        graph.steps.push(self.lower(bitcode, "-S", &ptx));
                        ptx
                    });
                    let args = [format!("-arch={}", self.device.arch)];
                    graph.steps.push(run("Assembling", self.tool(Need::Ptxas)?, args, &ptx, file));
                }
                Form::CodeObject => {
                    let object = self.scratch("lowered.o");
                    graph.steps.push(self.lower(bitcode, "-c", &object));
                    let args = ["-shared", "--no-undefined"];
                    graph.steps.push(run("Linking", self.tool(Need::Lld)?, args, &object, file));
                }
                Form::Package => graph.steps.push(self.package(bitcode, file)?),
            }
        }
        Some(())
    }

    /// Gives the bitcode of each source, in the manifest's order.
    fn compile(self, graph: &mut Graph) -> Vec<String> {
        let parts = self.library.parts(self.device.arch.vendor());
        let sources: Vec<_> = parts.flat_map(|part| &part.sources).collect();
        let mut tools = self.clang_files();
        tools.extend(self.vendor_library().map(|path| match self.device.arch.vendor() {
            Vendor::Nvidia => path.to_string(),
            Vendor::Amd => path.join("ocml.bc").into_string(),
        }));
        let mut objects = Vec::new();
        let can_share = |a: &&Text, b: &&Text| {
            Language::of(a.as_str()) == Language::of(b.as_str()) && !flags::loses_depfile(self, a)
        };
        for alike in sources.chunk_by(can_share) {
            let Some(language) = Language::of(alike[0].as_str()) else { continue };
            let mut group = Compiles {
                command: flags::for_source(self, language),
                source_dir: self.library.name.place.file.folder().to_string(),
                sources: alike.iter().map(|source| source.value.clone()).collect(),
                object_dir: self.scratch("sources"),
                suffix: ".bc",
                // A generator may need this library, so only those that need nothing are waited for.
                after: self.headers.wait_for(&self.library.needs, true),
                tools: tools.clone(),
            };
            if flags::loses_depfile(self, alike[0]) {
                group.command.extend(flags::depfile(&group.object(alike[0].as_str())));
            }
            objects.extend(group.objects());
            graph.compiles.push(group);
        }
        objects
    }

    /// Links the objects, and then runs `opt` as often as the manifest asks.
    fn merge(self, objects: Vec<String>, output: &str, graph: &mut Graph) -> Option<()> {
        let llvm_link = &self.context.decisions.tools.llvm_link.as_ref()?.path;
        let mut passes = Vec::new();
        if let Some(opt) = self.tool(Need::Opt) {
            if let Some(exports) = &self.library.internalize {
                let list = self.tidy_list(exports, graph);
                let flag = format!("-internalize-public-api-file={list}");
                let args = vec!["-passes=internalize,globaldce".to_owned(), flag];
                passes.push(("Internalizing", opt, args, vec![list]));
            }
            if !self.library.opt.is_empty() {
                passes.push(("Optimizing", opt, self.library.opt.clone(), Vec::new()));
            }
        }
        let count = passes.len();
        let stage = |done: usize| match done == count {
            true => output.to_owned(),
            false => self.scratch(&format!("merged{done}.bc")),
        };
        graph.steps.push(Step {
            action: "Merging",
            commands: vec![Command::new([llvm_link]).inputs().args(["-o", &stage(0)])],
            inputs: objects,
            outputs: vec![stage(0)],
            tools: vec![llvm_link.to_string()],
            ..Step::default()
        });
        for (done, (action, opt, args, depends)) in passes.into_iter().enumerate() {
            let step = run(action, opt, args, &stage(done), &stage(done + 1));
            graph.steps.push(Step { depends, ..step });
        }
        Some(())
    }

    /// `opt` would take a byte-order mark or a stray space for part of a name, and drop that symbol.
    fn tidy_list(self, list: &Text, graph: &mut Graph) -> String {
        let output = self.scratch("exports");
        let script = "1s/^\u{feff}//; s/^[[:space:]]*//; s/[[:space:]]*$//";
        let command = Command::new(["sed", script]).inputs();
        graph.steps.push(Step {
            action: "Reading",
            commands: vec![Command { stdout: Some(output.clone()), ..command }],
            inputs: vec![generated::input(self.context, list)],
            outputs: vec![output.clone()],
            ..Step::default()
        });
        output
    }

    /// `stage` is `-S` or `-c`. LLVM takes neither the architecture nor the PTX version from the
    /// bitcode, so both are given again.
    fn lower(self, bitcode: &str, stage: &str, output: &str) -> Step {
        let mut args = flags::for_target(self);
        args.extend((self.device.arch.vendor() == Vendor::Amd).then(|| "-nogpulib".to_owned()));
        args.extend(["-O2", stage, "-x", "ir"].map(String::from));
        Step {
            tools: self.clang_files(),
            ..run("Lowering", &self.clang.path, args, bitcode, output)
        }
    }

    fn package(self, bitcode: &str, output: &str) -> Option<Step> {
        let (packager, arch) = (self.tool(Need::Packager)?, &self.device.arch);
        let triple = arch.vendor().triple();
        let mut image = format!("--image=file={bitcode},triple={triple},arch={arch},kind=openmp");
        image.extend(self.device.ptx.map(|ptx| format!(",feature={}", ptx.feature())));
        let commands = vec![Command::new([packager.as_str(), &image, "-o", output])];
        Some(Step { commands, ..run("Packaging", packager, [&image], bitcode, output) })
    }

    fn scratch(self, name: &str) -> String {
        let arch = in_file_name(&self.device.arch);
        format!("obj/{}/{arch}/{name}", self.library.name.value)
    }

    fn tool(self, need: Need) -> Option<&'a Utf8Path> {
        need.path(&self.context.facts.gpu).map(AsRef::as_ref)
    }

    /// libdevice, or the folder of ROCm's libraries, if the manifest asks for it.
    fn vendor_library(self) -> Option<&'a Utf8Path> {
        match self.device.arch.vendor() {
            Vendor::Nvidia => self.tool(Need::Libdevice).filter(|_| self.library.libdevice),
            Vendor::Amd => self.tool(Need::RocmLibraries).filter(|_| self.library.rocm_libraries),
        }
    }

    fn clang_files(self) -> Vec<String> {
        vec![self.clang.path.to_string(), self.clang.binary.to_string()]
    }
}

/// `tool ARGS input -o output`.
fn run(
    action: &'static str,
    tool: &Utf8Path,
    args: impl IntoIterator<Item = impl ToString>,
    input: &str,
    output: &str,
) -> Step {
    Step {
        action,
        commands: vec![Command::new([tool]).args(args).args([input, "-o", output])],
        inputs: vec![input.to_owned()],
        outputs: vec![output.to_owned()],
        tools: vec![tool.to_string()],
        ..Step::default()
    }
}
