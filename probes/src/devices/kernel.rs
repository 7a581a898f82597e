//! Reading what the kernel shows in `/proc`, `/sys` and `/dev`, whatever a driver says.

use camino::{Utf8Path, Utf8PathBuf};

use super::answer::Device;
use crate::Host;

/// A vendor's display controllers and accelerators. It also makes bridges and sound devices.
pub fn on_pci_bus(host: &Host, vendor: &str) -> Vec<Device> {
    let is_gpu = |folder: &Utf8PathBuf| {
        read(host, &folder.join("vendor")).trim() == vendor
            && ["0x03", "0x12"]
                .iter()
                .any(|class| read(host, &folder.join("class")).starts_with(class))
    };
    let cards = folders(host, "/sys/bus/pci/devices").filter(is_gpu);
    cards.map(|card| unnamed(&format!("PCI {}", card.file_name().unwrap_or_default()))).collect()
}

pub fn unnamed(place: &str) -> Device {
    Device::gpu(format!("a GPU at {place}"), None)
}

pub fn folders(host: &Host, parent: &str) -> impl Iterator<Item = Utf8PathBuf> {
    let parent = host.system(parent);
    host.list(&parent).into_iter().map(move |name| parent.join(name))
}

pub fn read(host: &Host, path: &Utf8Path) -> String {
    String::from_utf8_lossy(&host.read_start(path, 8 << 10).unwrap_or_default()).into_owned()
}
