//! Device code inside host objects: a table of images, and the section that clang's linker wrapper reads.

use offconf_templates::exports::images::{self, Image};

use crate::graph::{Command, Content, Context, Graph, Step, host};
use crate::manifest::device::{DeviceLibrary, Form};
use crate::manifest::sources::Language;

/// What a host target gets by linking a device library.
pub struct Embedded {
    pub name: String,
    /// Position-independent host objects.
    pub objects: Vec<String>,
    /// The compiler flags that find the header of its table.
    pub usage: Vec<String>,
}

pub fn add(
    context: Context,
    library: &DeviceLibrary,
    archive: &str,
    graph: &mut Graph,
) -> Embedded {
    let name = library.name.as_str();
    let mut embedded = Embedded { name: name.to_owned(), objects: Vec::new(), usage: Vec::new() };
    let made = context.decisions.device_libraries[name].iter().flat_map(|(arch, steps)| {
        let files = steps.files.iter().filter(|(form, _)| library.embed.contains(form));
        files.map(move |(form, file)| Image { arch, form: form.name(), file })
    });
    let (packages, images): (Vec<_>, Vec<_>) =
        made.partition(|image| image.form == Form::Package.name());

    let mut steps: Vec<_> =
        packages.iter().filter_map(|package| section(context, name, package.file)).collect();
    if library.embed != [Form::Package] {
        let symbol = images::symbol(name);
        let (source, folder) = (format!("obj/{name}/images.c"), format!("obj/{name}/include"));
        graph.files.insert(source.clone(), Content::Text(images::source(&symbol, &images)));
        graph.files.insert(format!("{folder}/{symbol}.h"), Content::Text(images::header(&symbol)));
        embedded.usage.push(format!("-I{}", context.build.join(folder)));
        steps.push(table(context, source, &images));
    }
    embedded.objects = steps.iter().flat_map(|step| step.outputs.clone()).collect();
    graph.steps.extend(steps);

    let ar = context.facts.toolchain.ar.as_str();
    graph.steps.push(host::archive_step(ar, archive, embedded.objects.clone()));
    embedded
}

fn table(context: Context, source: String, images: &[Image]) -> Step {
    let toolchain = &context.facts.toolchain;
    let object = format!("{source}.o");
    // With LTO the assembler would run at link time, from another folder.
    let command = Command::new(toolchain.command(Language::C, context.options))
        .args(["-fPIC", "-fno-lto", "-w", "-c", &source, "-o", &object]);
    Step {
        action: "Embedding",
        commands: vec![command],
        inputs: vec![source],
        depends: images.iter().map(|image| image.file.to_owned()).collect(),
        outputs: vec![object],
        tools: toolchain.compile_tools(Language::C),
        ..Step::default()
    }
}

fn section(context: Context, library: &str, package: &str) -> Option<Step> {
    let clang = context.facts.gpu.clang.found()?;
    let object = format!("obj/{library}/{}.o", package.trim_start_matches("lib/"));
    let command = Command::new([&clang.path])
        .args([format!("--target={}", context.decisions.target)])
        .args(["-Xclang", &format!("-fembed-offload-object={package}")])
        .args(["-fPIC", "-c", "-x", "c", "/dev/null", "-o", &object]);
    Some(Step {
        action: "Embedding",
        commands: vec![command],
        inputs: vec![package.to_owned()],
        outputs: vec![object],
        tools: vec![clang.path.to_string(), clang.binary.to_string()],
        ..Step::default()
    })
}
