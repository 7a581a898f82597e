//! Device libraries, for the architectures and tools that were decided.

use offconf_probes::cuda::Toolkit;
use offconf_probes::gpu::Vendor;

use super::context::{Context, named};
use super::generated::Headers;
use crate::decide::device_steps::Need;
use crate::decide::devices::Device;
use crate::languages::Language;
use crate::manifest::device as declared;
use crate::project::device::{ArchBuild, DeviceLibrary, DeviceTools, Embedding};

pub fn resolve(context: Context, headers: &Headers) -> Vec<DeviceLibrary> {
    let libraries = context.manifest.device_libraries.iter();
    libraries.map(|library| resolve_one(context, library, headers)).collect()
}

fn resolve_one(
    context: Context,
    library: &declared::DeviceLibrary,
    headers: &Headers,
) -> DeviceLibrary {
    let mut builds = Vec::new();
    for (arch, steps) in &context.decisions.device_libraries[library.name.as_str()] {
        let device = &context.decisions.devices[arch];
        let vendor = device.arch.vendor();
        let Some(tools) = tools(context, library, device) else { continue };
        let sources = library.parts(vendor).flat_map(|part| &part.sources);
        builds.push(ArchBuild {
            arch: device.arch.clone(),
            ptx: device.ptx,
            code_object: device.code_object,
            sources: sources.map(|source| source.value.clone()).collect(),
            flags: flags(library, device, headers),
            files: steps.files.clone(),
            tools,
        });
    }
    let toolchain = &context.facts.toolchain;
    DeviceLibrary {
        name: named(&library.name),
        source_dir: library.name.folder().to_owned(),
        // A generator may need this library, so only those that need nothing are waited for.
        after: headers.wait_for(&library.needs, true),
        openmp: library.openmp,
        per_vendor: library.per_vendor,
        exports: library.internalize.as_ref().map(|list| context.input(list)),
        opt: library.opt.clone(),
        builds,
        embedding: library.archive().map(|archive| Embedding {
            forms: library.embed.clone(),
            archive,
            archiver: toolchain.ar.to_string(),
            compiler: toolchain.command(Language::C, context.options),
            compiler_tools: toolchain.compile_tools(Language::C),
        }),
    }
}

fn flags(library: &declared::DeviceLibrary, device: &Device, headers: &Headers) -> Vec<String> {
    // AMD's architectures differ in these, so a file for all of them cannot know.
    let is_known = !library.per_vendor || device.arch.vendor() == Vendor::Nvidia;
    let macros = [
        ("LANE_MASK_BITS", Some(device.lane_mask_bits).filter(|_| is_known)),
        ("WAVEFRONT_SIZE", Some(device.wavefront).filter(|_| is_known)),
        ("SYNCWARP_MASK_BITS", Some(device.syncwarp_mask_bits)),
        ("PTX_VERSION", device.ptx.map(|ptx| ptx.0)),
    ];
    let define = |(name, value): (&str, Option<u32>)| Some(format!("-DOFFCONF_{name}={}", value?));
    let own = library.parts(device.arch.vendor()).flat_map(|part| part.usage.args());
    (macros.into_iter().filter_map(define))
        .chain(own.map(|flag| flag.replace("{arch}", device.arch.processor())))
        .chain(headers.includes(library.home.as_str()))
        .collect()
}

fn tools(
    context: Context,
    library: &declared::DeviceLibrary,
    device: &Device,
) -> Option<DeviceTools> {
    let Context { facts, decisions, .. } = context;
    let clang = facts.gpu.clang.found()?;
    let tool = |need: Need| need.path(&facts.gpu, &device.arch).cloned();
    let toolkit = facts.gpu.toolkit.found().filter(|_| library.cuda_headers);
    let (vendor_libraries, toolkit) = match device.arch.vendor() {
        Vendor::Nvidia => {
            (Vec::from_iter(tool(Need::Libdevice).filter(|_| library.libdevice)), toolkit)
        }
        Vendor::Amd => {
            let rocm = facts.gpu.rocm.found().filter(|_| library.rocm_libraries);
            let code_object = device.code_object.unwrap_or(clang.code_object());
            (rocm.map(|it| it.files(&device.arch, code_object)).unwrap_or_default(), None)
        }
    };
    Some(DeviceTools {
        clang: clang.clone(),
        llvm_link: decisions.tools.llvm_link.as_ref()?.path.clone(),
        opt: tool(Need::Opt),
        ptxas: tool(Need::Ptxas),
        lld: tool(Need::Lld),
        packager: tool(Need::Packager),
        vendor_libraries,
        cuda_headers: toolkit.map(|it| header_flags(context, it)).unwrap_or_default(),
        host: facts.toolchain.target.clone(),
        host_flags: facts.toolchain.clang_flags.clone(),
    })
}

fn header_flags(context: Context, toolkit: &Toolkit) -> Vec<String> {
    let mut flags = toolkit.clang_header_flags(context.build);
    // Under `-nocudalib` the driver keeps the release to itself, and a launch then means CUDA 9's.
    if let Some(release) = &toolkit.version {
        flags.extend(["-Xclang".to_owned(), format!("-target-sdk-version={release}")]);
    }
    flags
}
