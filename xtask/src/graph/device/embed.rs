//! Device code inside host objects: a table of images, and the section that clang's linker wrapper reads.

use offconf_templates::exports::images::{self, Image};

use crate::graph::link::archive_step;
use crate::graph::model::{Graph, Step};
use crate::project::device::{DeviceLibrary, DeviceTools, Embedding, Form};
use crate::project::{Command, Content};

pub fn add(library: &DeviceLibrary, embedding: &Embedding, graph: &mut Graph) {
    let mut images = Vec::new();
    for (build, form, file) in library.embedded() {
        if form == Form::Package {
            graph.steps.push(section(&build.tools, file, library.package_object(file)));
        } else {
            images.push(Image { arch: build.arch.as_str(), form: form.name(), file });
        }
    }
    if let (Some(source), Some(folder)) = (library.table_source(), library.header_folder()) {
        let symbol = images::symbol(&library.name.name);
        graph.files.insert(source.clone(), Content::Text(images::source(&symbol, &images)));
        graph.files.insert(format!("{folder}/{symbol}.h"), Content::Text(images::header(&symbol)));
        graph.steps.push(table(embedding, source, &images));
    }
    graph.steps.push(archive_step(&embedding.archiver, &embedding.archive, library.host_objects()));
}

fn table(embedding: &Embedding, source: String, images: &[Image]) -> Step {
    let object = format!("{source}.o");
    // With LTO the assembler would run at link time, from another folder.
    let command = Command::new(&embedding.compiler)
        .args(["-fPIC", "-fno-lto", "-w", "-c", &source, "-o", &object]);
    Step {
        action: "Embedding",
        commands: vec![command],
        inputs: vec![source],
        depends: images.iter().map(|image| image.file.to_owned()).collect(),
        outputs: vec![object],
        tools: embedding.compiler_tools.clone(),
        ..Step::default()
    }
}

fn section(tools: &DeviceTools, package: &str, object: String) -> Step {
    let command = Command::new([&tools.clang.path])
        .args([format!("--target={}", tools.host.triple)])
        .args(["-Xclang", &format!("-fembed-offload-object={package}")])
        .args(["-fPIC", "-c", "-x", "c", "/dev/null", "-o", &object]);
    Step {
        action: "Embedding",
        commands: vec![command],
        inputs: vec![package.to_owned()],
        outputs: vec![object],
        tools: tools.clang_files(),
        ..Step::default()
    }
}
