//! Reading what the kernel shows in `/proc`, `/sys` and `/dev`, whatever a driver says.

use camino::{Utf8Path, Utf8PathBuf};

use super::answer::Device;
use crate::Host;

/// A GPU that the kernel shows.
pub struct Shown {
    pub device: Device,
    /// False for one that may be there only to drive a screen.
    pub is_for_compute: bool,
}

impl Shown {
    pub fn for_compute(device: Device) -> Shown {
        Shown { device, is_for_compute: true }
    }
}

/// The folders of a vendor's display controllers and accelerators. It also makes bridges and sound
/// devices.
pub fn cards_of(host: &Host, vendor: &str) -> impl Iterator<Item = Utf8PathBuf> {
    folders(host, "/sys/bus/pci/devices").filter(move |folder| {
        read(host, &folder.join("vendor")).trim() == vendor
            && matches!(read(host, &folder.join("class")).get(..4), Some("0x03" | "0x12"))
    })
}

pub fn on_pci_bus(host: &Host, vendor: &str) -> Vec<Shown> {
    const VGA: &str = "0x0300";
    let show = |card: Utf8PathBuf| Shown {
        device: unnamed_card(&card),
        is_for_compute: !read(host, &card.join("class")).starts_with(VGA),
    };
    cards_of(host, vendor).map(show).collect()
}

pub fn unnamed_card(folder: &Utf8Path) -> Device {
    unnamed(&format!("PCI {}", folder.file_name().unwrap_or_default()))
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
