//! Device libraries: each source to bitcode for each architecture, merged by llvm-link, and the
//! forms made from that.

mod embed;
mod flags;

use std::collections::BTreeSet;

use camino::Utf8Path;
use offconf_probes::cuda::FALLBACK_HEADER;
use offconf_probes::gpu::Vendor;

pub use self::flags::for_source as device_command;
use super::model::{Graph, Step};
use crate::languages::Language;
use crate::project::device::{ArchBuild, DeviceLibrary, Form, in_file_name};
use crate::project::{Command, Compiles, Content};

/// One device library for one architecture.
#[derive(Clone, Copy)]
struct Unit<'a> {
    library: &'a DeviceLibrary,
    build: &'a ArchBuild,
}

pub fn add(library: &DeviceLibrary, graph: &mut Graph) {
    let mut files: Vec<String> = library.files().cloned().collect();
    let mut merged = BTreeSet::new();
    for build in &library.builds {
        let Some(bitcode) = build.files.get(&Form::Bitcode) else { continue };
        let unit = Unit { library, build };
        // Where a vendor's builds share their bitcode, the first makes it.
        if merged.insert(bitcode) {
            unit.merge(unit.compile(graph), bitcode, graph);
        }
        unit.add_forms(bitcode, graph);
        if !build.tools.cuda_headers.is_empty() {
            graph.files.insert(FALLBACK_HEADER.to_owned(), Content::Text(String::new()));
        }
    }
    if let Some(embedding) = &library.embedding {
        embed::add(library, embedding, graph);
        files.push(embedding.archive.clone());
    }
    graph.defaults.extend_from_slice(&files);
    graph.alias(&library.name.name, files);
}

impl Unit<'_> {
    fn add_forms(self, bitcode: &str, graph: &mut Graph) -> Option<()> {
        let ArchBuild { files, tools, .. } = self.build;
        for (form, file) in files {
            match form {
                Form::Bitcode => {}
                Form::Ptx => graph.steps.push(self.lower(bitcode, "-S", file)),
                Form::Cubin => {
                    let ptx = files.get(&Form::Ptx).cloned().unwrap_or_else(|| {
                        let ptx = self.scratch("lowered.ptx");
                        graph.steps.push(self.lower(bitcode, "-S", &ptx));
                        ptx
                    });
                    let args = [format!("-arch={}", self.build.arch)];
                    graph.steps.push(run("Assembling", tools.ptxas.as_ref()?, args, &ptx, file));
                }
                Form::CodeObject => {
                    let object = self.scratch("lowered.o");
                    graph.steps.push(self.lower(bitcode, "-c", &object));
                    let args = ["-shared", "--no-undefined"];
                    graph.steps.push(run("Linking", tools.lld.as_ref()?, args, &object, file));
                }
                Form::Package => graph.steps.push(self.package(bitcode, file)?),
            }
        }
        Some(())
    }

    /// Gives the bitcode of each source, in the project's order.
    fn compile(self, graph: &mut Graph) -> Vec<String> {
        let Unit { library, build } = self;
        let mut tools = build.tools.clang_files();
        tools.extend(build.tools.vendor_libraries.iter().map(ToString::to_string));
        let mut objects = Vec::new();
        let can_share = |a: &String, b: &String| {
            let shared = Language::of(a).filter(|language| Some(*language) == Language::of(b));
            shared.is_some_and(|language| !flags::loses_depfile(build, language))
        };
        for alike in build.sources.chunk_by(can_share) {
            let Some(language) = Language::of(&alike[0]) else { continue };
            let mut group = Compiles {
                command: flags::for_source(library, build, language),
                source_dir: library.source_dir.clone(),
                sources: alike.to_vec(),
                object_dir: self.scratch("sources"),
                suffix: ".bc",
                after: library.after.clone(),
                tools: tools.clone(),
                ..Compiles::new(language)
            };
            if flags::loses_depfile(build, language) {
                let depfile: Vec<_> = group.objects().flat_map(|it| flags::depfile(&it)).collect();
                group.command.extend(depfile);
            }
            objects.extend(group.objects());
            graph.compiles.push(group);
        }
        objects
    }

    /// Links the objects, and then runs `opt` as often as the project asks.
    fn merge(self, objects: Vec<String>, output: &str, graph: &mut Graph) {
        let llvm_link = &self.build.tools.llvm_link;
        let mut passes = Vec::new();
        if let Some(opt) = &self.build.tools.opt {
            if let Some(exports) = &self.library.exports {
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
        let stage = |done: usize| {
            if done == count {
                output.to_owned()
            } else {
                self.scratch(&format!("merged{done}.bc"))
            }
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
    }

    /// `opt` would take a byte-order mark or a stray space for part of a name, and drop that symbol.
    fn tidy_list(self, list: &str, graph: &mut Graph) -> String {
        let output = self.scratch("exports");
        let script = "1s/^\u{feff}//; s/^[[:space:]]*//; s/[[:space:]]*$//";
        let command = Command::new(["sed", script]).inputs();
        graph.steps.push(Step {
            action: "Reading",
            commands: vec![Command { stdout: Some(output.clone()), ..command }],
            inputs: vec![list.to_owned()],
            outputs: vec![output.clone()],
            ..Step::default()
        });
        output
    }

    /// `stage` is `-S` or `-c`. LLVM takes neither the architecture nor the PTX version from the
    /// bitcode, so both are given again.
    fn lower(self, bitcode: &str, stage: &str, output: &str) -> Step {
        let mut args = flags::for_target(self.build);
        if self.build.arch.vendor() == Vendor::Amd {
            args.push("-nogpulib".to_owned());
        }
        args.extend(["-O2", stage, "-x", "ir"].map(String::from));
        Step {
            tools: self.build.tools.clang_files(),
            ..run("Lowering", &self.build.tools.clang.path, args, bitcode, output)
        }
    }

    fn package(self, bitcode: &str, output: &str) -> Option<Step> {
        let (packager, arch) = (self.build.tools.packager.as_ref()?, &self.build.arch);
        let triple = arch.vendor().triple();
        let mut image = format!("--image=file={bitcode},triple={triple},arch={arch},kind=openmp");
        image.extend(self.build.ptx.map(|ptx| format!(",feature={}", ptx.feature())));
        let commands = vec![Command::new([packager.as_str(), &image, "-o", output])];
        Some(Step { commands, ..run("Packaging", packager, [&image], bitcode, output) })
    }

    fn scratch(self, name: &str) -> String {
        let arch = in_file_name(&self.build.arch);
        format!("obj/{}/{arch}/{name}", self.library.name.name)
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
