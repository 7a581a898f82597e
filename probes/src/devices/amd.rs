//! AMD's GPUs, through the HSA runtime.

use std::ffi::{c_int, c_void};

use camino::Utf8PathBuf;

use super::answer::Device;
use super::api::{Api, MOST_DEVICES, functions, text, value};
use super::kernel::{Shown, folders, on_pci_bus, read, unnamed};
use super::row::Row;
use crate::{Host, Target, Version, hsa};

pub const ROW: Row = Row {
    key: "amd",
    title: "AMD",
    soname: "libhsa-runtime64.so.1",
    driver_libraries: &["libhsa-runtime", "libhsakmt", "libdrm"],
    library_dirs,
    filters: &["ROCR_VISIBLE_DEVICES"],
    devices,
    api_version: |_| None,
    driver_version: |_| None,
    kernel_gpus,
    device_files: &["/dev/kfd"],
};

type AgentVisitor = unsafe extern "C" fn(agent: u64, data: *mut c_void) -> c_int;

functions! {
    fn hsa_init(), 0x1008 => "it cannot use /dev/kfd";
    fn hsa_iterate_agents(visit: AgentVisitor, data: *mut c_void);
    fn hsa_agent_get_info(agent: u64, key: c_int, value: *mut c_void);
    fn hsa_isa_get_info_alt(isa: u64, key: c_int, value: *mut c_void);
}

fn library_dirs(host: &Host) -> Vec<Utf8PathBuf> {
    let runtime = hsa::find_runtime(host, &Target::native(), &[]).unwrap_or_default();
    let found = runtime.found().and_then(|library| library.run_dir.clone());
    // A run node may have the library without the headers that make it a find.
    let prefixes = host.var_paths("ROCM_PATH").into_iter().chain([host.system("/opt/rocm")]);
    found.into_iter().chain(prefixes.map(|prefix| prefix.join("lib"))).collect()
}

// SAFETY, for each call below: its pointers come from the helpers of `api`, with the type that the
// vendor's header gives for that key.

fn devices(api: &Api) -> Result<Vec<Device>, String> {
    const AGENT_NAME: c_int = 0;
    const AGENT_KIND: c_int = 17;
    const AGENT_ISA: c_int = 19;
    const AGENT_PRODUCT: c_int = 0xA009;
    const ISA_NAME: c_int = 1;
    const GPU: c_int = 1;
    unsafe extern "C" fn collect(agent: u64, agents: *mut c_void) -> c_int {
        // SAFETY: HSA hands back the list that `hsa_iterate_agents` was given.
        unsafe { (*agents.cast::<Vec<u64>>()).push(agent) };
        0
    }

    unsafe { api.hsa_init() }?;
    let agents: Vec<u64> =
        value(|list: *mut Vec<u64>| unsafe { api.hsa_iterate_agents(collect, list.cast()) })?;
    let mut devices = Vec::new();
    for agent in agents.into_iter().take(MOST_DEVICES) {
        let info = |key, out| unsafe { api.hsa_agent_get_info(agent, key, out) };
        if value(|kind: *mut c_int| info(AGENT_KIND, kind.cast()))? != GPU {
            continue;
        }
        let arch = text(|out, _| info(AGENT_NAME, out))?;
        let product = text(|out, _| info(AGENT_PRODUCT, out)).unwrap_or_default();
        // Such as `amdgcn-amd-amdhsa--gfx90a:sramecc+:xnack-`. Old runtimes lack the call.
        let target_id = value(|isa: *mut u64| info(AGENT_ISA, isa.cast()))
            .and_then(|isa| text(|out, _| unsafe { api.hsa_isa_get_info_alt(isa, ISA_NAME, out) }));
        let processor = arch.split(':').next().unwrap_or_default().parse()?;
        devices.push(Device {
            features: target_id.unwrap_or_default().split(':').skip(1).map(String::from).collect(),
            ..Device::gpu(if product.is_empty() { arch } else { product }, Some(processor))
        });
    }
    Ok(devices)
}

fn kernel_gpus(host: &Host) -> Vec<Shown> {
    let describe = |folder: Utf8PathBuf| {
        let properties = read(host, &folder.join("properties"));
        // Decimal, as in 90010 for gfx90a. A CPU has 0.
        let number = Version::after("gfx_target_version", &properties)?.major();
        let name = format!("gfx{}{}{:x}", number / 10_000, number / 100 % 100, number % 100);
        let arch = name.parse().ok().filter(|_| number != 0)?;
        // Instinct cards. The others are Radeons, and the graphics of Ryzen processors.
        let is_for_compute = matches!(number, 90_008 | 90_010 | 90_400..100_000 | 120_500..120_600);
        Some(Shown { device: Device::gpu(name, Some(arch)), is_for_compute })
    };
    let mut nodes = folders(host, "/sys/class/kfd/kfd/topology/nodes").peekable();
    // The device file comes with the module, GPU or not, so it counts only where nothing says more.
    if nodes.peek().is_none() && host.metadata(&host.system("/dev/kfd")).is_some() {
        return vec![Shown::for_compute(unnamed("/dev/kfd"))];
    }
    let gpus: Vec<_> = nodes.filter_map(describe).collect();
    if gpus.is_empty() { on_pci_bus(host, "0x1002") } else { gpus }
}
