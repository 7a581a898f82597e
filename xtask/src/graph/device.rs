//! Device libraries: each source to bitcode for each architecture, merged by llvm-link.

use offconf_probes::gpu::Vendor;

use super::{Command, Compiles, Context, Graph, Step};
use crate::decide::devices::Device;
use crate::error::Result;
use crate::manifest::device::DeviceLibrary;
use crate::manifest::sources::Language;

/// What a host target gets by linking a device library.
pub struct Embedded {
    pub name: String,
    /// Position-independent host objects.
    pub objects: Vec<String>,
    /// The compiler flags that find the header of its table.
    pub usage: Vec<String>,
}

pub fn add(context: Context, graph: &mut Graph) -> Result<Vec<Embedded>> {
    if context.decisions.bitcode.enabled {
        for library in &context.manifest.device_libraries {
            for device in context.decisions.devices.values() {
                add_one(context, library, device, graph);
            }
        }
    }
    Ok(Vec::new())
}

fn add_one(
    context: Context,
    library: &DeviceLibrary,
    device: &Device,
    graph: &mut Graph,
) -> Option<()> {
    let clang = context.facts.gpu.clang.found()?;
    let llvm_link = &context.decisions.tools.llvm_link.as_ref()?.path;
    let stem = format!("{}-{}", library.name.value, device.arch);
    let tools = vec![clang.path.to_string(), clang.binary.to_string()];
    let mut inputs = Vec::new();
    for source in library.parts(device.arch.vendor()).flat_map(|part| &part.sources) {
        let mut command = vec![clang.path.to_string()];
        command.extend(target_flags(device, Language::of(source.as_str())));
        command.extend(["-O2", "-emit-llvm"].map(String::from));
        command.push(format!("-DOFFCONF_LANE_MASK_BITS={}", device.lane_mask_bits));
        command.push(format!("-DOFFCONF_WAVEFRONT_SIZE={}", device.wavefront));
        command.extend(device.ptx.map(|ptx| format!("-DOFFCONF_PTX_VERSION={}", ptx.0)));
        command.extend(library.parts(device.arch.vendor()).flat_map(|part| part.usage.args()));
        let group = Compiles {
            command,
            source_dir: source.place.file.folder().to_string(),
            sources: vec![source.value.clone()],
            object_dir: format!("obj/{stem}"),
            suffix: ".bc",
            after: Vec::new(),
            tools: tools.clone(),
        };
        inputs.extend(group.objects());
        graph.compiles.push(group);
    }
    let mut step = |action, command, input: Vec<String>, output: &str| {
        let tools = [&tools[..], &[llvm_link.to_string()]].concat();
        let outputs = vec![output.to_owned()];
        graph.steps.push(Step {
            action,
            commands: vec![command],
            inputs: input,
            outputs,
            tools,
            ..Step::default()
        });
        graph.defaults.push(output.to_owned());
    };
    let merged = format!("lib/lib{stem}.bc");
    step("Merging", Command::new([llvm_link]).inputs().args(["-o", &merged]), inputs, &merged);
    let (form, suffix, flags): (_, _, &[&str]) = match device.arch.vendor() {
        Vendor::Nvidia => ("ptx", "ptx", &["-O2", "-S"]),
        Vendor::Amd => ("code-object", "hsaco", &["-O2"]),
    };
    if library.emit.iter().any(|wanted| wanted.name() == form) {
        let output = format!("lib/lib{stem}.{suffix}");
        let command = Command::new([&clang.path]).args(target_flags(device, None)).args(flags);
        step("Lowering", command.args([&merged, "-o", &output]), vec![merged.clone()], &output);
    }
    Some(())
}

fn target_flags(device: &Device, language: Option<Language>) -> Vec<String> {
    let arch = &device.arch;
    let single_source = matches!(language, Some(Language::Cuda | Language::Hip));
    let mut flags = match (arch.vendor(), single_source) {
        (Vendor::Nvidia, true) => {
            format!(
                "-x cuda --cuda-device-only --cuda-gpu-arch={arch} -nocudainc -nocudalib -fgpu-rdc"
            )
        }
        (Vendor::Nvidia, false) => format!("--target=nvptx64-nvidia-cuda -march={arch}"),
        (Vendor::Amd, true) => format!(
            "-x hip --cuda-device-only --offload-arch={arch} -nogpuinc -nogpulib -fgpu-rdc --no-gpu-bundle-output"
        ),
        (Vendor::Amd, false) => format!("--target=amdgcn-amd-amdhsa -mcpu={arch} -nogpulib"),
    };
    if let Some(ptx) = device.ptx {
        flags += &format!(" -Xclang -target-feature -Xclang {}", ptx.feature());
    }
    flags.split(' ').map(String::from).collect()
}
