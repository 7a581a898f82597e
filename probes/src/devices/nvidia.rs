//! NVIDIA's GPUs, through the CUDA driver.

use std::ffi::{c_char, c_int, c_uint};

use camino::Utf8PathBuf;

use super::answer::Device;
use super::api::{Api, MOST_DEVICES, functions, text, value};
use super::kernel::{Shown, folders, on_pci_bus, read, unnamed};
use super::row::Row;
use crate::gpu::Arch;
use crate::{Host, Target, Version, cuda};

pub const ROW: Row = Row {
    key: "nvidia",
    title: "NVIDIA",
    soname: "libcuda.so.1",
    driver_libraries: &["libcuda.so", "libnvidia-"],
    library_dirs: |_| Vec::new(),
    filters: &["CUDA_VISIBLE_DEVICES"],
    devices,
    api_version,
    driver_version: |host| {
        cuda::find_driver(host, &Target::native()).ok()?.found()?.version.clone()
    },
    kernel_gpus,
    device_files: &["/dev/nvidia[0-9]*", "/proc/driver/nvidia/gpus/*", "/dev/nvhost-gpu"],
};

functions! {
    fn cuInit(flags: c_uint),
        34 => "libcuda.so.1 is the toolkit's stub, not a driver",
        100 => "no device",
        802 => "the fabric manager is not running",
        803 => "libcuda and the kernel module are of different versions",
        804 => "this GPU cannot use the forward-compatibility libcuda";
    fn cuDriverGetVersion(version: *mut c_int);
    fn cuDeviceGetCount(count: *mut c_int);
    fn cuDeviceGet(device: *mut c_int, index: c_int);
    fn cuDeviceGetAttribute(value: *mut c_int, key: c_int, device: c_int);
    fn cuDeviceGetName(name: *mut c_char, size: c_int, device: c_int);
}

// SAFETY, for each call below: its pointers come from the helpers of `api`, with the type that the
// vendor's header gives for that key.

fn api_version(api: &Api) -> Option<Version> {
    let number = value(|number| unsafe { api.cuDriverGetVersion(number) }).ok()?;
    let number = u64::try_from(number).ok().filter(|number| *number >= 1000)?;
    Some(Version::of_cuda(number))
}

fn devices(api: &Api) -> Result<Vec<Device>, String> {
    const CAPABILITY_MAJOR: c_int = 75;
    const CAPABILITY_MINOR: c_int = 76;
    unsafe { api.cuInit(0) }?;
    let count = value(|count| unsafe { api.cuDeviceGetCount(count) })?;
    let describe = |index| {
        let device = value(|device| unsafe { api.cuDeviceGet(device, index) })?;
        let attribute = |key| value(|out| unsafe { api.cuDeviceGetAttribute(out, key, device) });
        let (major, minor) = (attribute(CAPABILITY_MAJOR)?, attribute(CAPABILITY_MINOR)?);
        let arch: Arch = format!("sm_{major}{minor}").parse()?;
        let name = text(|out, room| unsafe { api.cuDeviceGetName(out.cast(), room as _, device) });
        Ok(Device::gpu(name.unwrap_or_else(|_| arch.to_string()), Some(arch)))
    };
    (0..count).take(MOST_DEVICES).map(describe).collect()
}

fn kernel_gpus(host: &Host) -> Vec<Shown> {
    let describe = |folder: Utf8PathBuf| {
        let information = read(host, &folder.join("information"));
        let model = information.lines().find_map(|line| line.strip_prefix("Model:"));
        let name = model.map_or("a GPU", str::trim).to_owned();
        Shown::for_compute(Device::gpu(name, None))
    };
    let described: Vec<_> = folders(host, "/proc/driver/nvidia/gpus").map(describe).collect();
    if !described.is_empty() {
        return described;
    }
    let is_gpu = |name: &String| match name.strip_prefix("nvidia") {
        Some(number) => number.parse::<u32>().is_ok(),
        // Jetson, and WSL, whose one device file serves every vendor.
        None if name == "dxg" => host.is_file(&host.system("/usr/lib/wsl/lib/libcuda.so.1")),
        None => name == "nvhost-gpu" || name == "nvgpu",
    };
    let files = host.list(&host.system("/dev")).into_iter().filter(is_gpu);
    let gpus = files.map(|name| unnamed(&format!("/dev/{name}")));
    let gpus: Vec<_> = gpus.map(Shown::for_compute).collect();
    if gpus.is_empty() { on_pci_bus(host, "0x10de") } else { gpus }
}
