//! The GPUs that the kernel shows in `/proc`, `/sys` and `/dev`, whatever their driver says.

use camino::{Utf8Path, Utf8PathBuf};

use super::{Device, Platform};
use crate::{Host, Version};

/// From the source that says most about them.
pub fn gpus(host: &Host, platform: Platform) -> Vec<Device> {
    let (described, pci_vendor) = match platform {
        Platform::Nvidia => (nvidia(host), "0x10de"),
        Platform::Amd => (amd(host), "0x1002"),
        Platform::OpenCl => return Vec::new(),
    };
    if !described.is_empty() {
        return described;
    }
    // Display controllers and accelerators; the same vendors also make bridges and sound devices.
    let is_gpu = |folder: &Utf8PathBuf| {
        read(host, &folder.join("vendor")).trim() == pci_vendor
            && ["0x03", "0x12"]
                .iter()
                .any(|class| read(host, &folder.join("class")).starts_with(class))
    };
    let cards = folders(host, "/sys/bus/pci/devices").filter(is_gpu);
    cards.map(|card| unnamed(&format!("PCI {}", card.file_name().unwrap_or_default()))).collect()
}

fn nvidia(host: &Host) -> Vec<Device> {
    let describe = |folder: Utf8PathBuf| {
        let information = read(host, &folder.join("information"));
        let model = information.lines().find_map(|line| line.strip_prefix("Model:"));
        let name = model.map_or("a GPU", str::trim).to_owned();
        Device::gpu(name, None)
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
    files.map(|name| unnamed(&format!("/dev/{name}"))).collect()
}

fn amd(host: &Host) -> Vec<Device> {
    let describe = |folder: Utf8PathBuf| {
        let properties = read(host, &folder.join("properties"));
        // Decimal, as in 90010 for gfx90a. A CPU has 0.
        let number = Version::after("gfx_target_version", &properties)?.major();
        let name = format!("gfx{}{}{:x}", number / 10_000, number / 100 % 100, number % 100);
        let arch = name.parse().ok().filter(|_| number != 0)?;
        Some(Device::gpu(name, Some(arch)))
    };
    let nodes = folders(host, "/sys/class/kfd/kfd/topology/nodes");
    let mut nodes = nodes.peekable();
    // The device file comes with the module, GPU or not, so it counts only where nothing says more.
    if nodes.peek().is_none() && host.metadata(&host.system("/dev/kfd")).is_some() {
        return vec![unnamed("/dev/kfd")];
    }
    nodes.filter_map(describe).collect()
}

fn unnamed(place: &str) -> Device {
    Device::gpu(format!("a GPU at {place}"), None)
}

fn folders(host: &Host, parent: &str) -> impl Iterator<Item = Utf8PathBuf> {
    let parent = host.system(parent);
    host.list(&parent).into_iter().map(move |name| parent.join(name))
}

fn read(host: &Host, path: &Utf8Path) -> String {
    String::from_utf8_lossy(&host.read_start(path, 8 << 10).unwrap_or_default()).into_owned()
}
