//! Intel's GPUs, through the Level Zero loader.

use std::ffi::{CStr, c_int, c_uint, c_void};
use std::ptr::null_mut;

use super::answer::{Device, DeviceKind};
use super::api::{Api, Handle, functions, handles, value};
use super::kernel::{Shown, cards_of, read, unnamed_card};
use super::row::Row;
use crate::libraries::package::Package;
use crate::libraries::{Library, System};
use crate::{Candidate, Host, Result, Search, Target};

pub(super) const ROW: Row = Row {
    key: "level-zero",
    title: "Level Zero",
    soname: "libze_loader.so.1",
    // The loader finds these by name, and must be no older than they are.
    driver_libraries: &["libze_", "libigc", "libigdgmm"],
    library_dirs: |_| Vec::new(),
    filters: &["ZE_AFFINITY_MASK"],
    devices,
    api_version: |_| None,
    driver_version: |_| None,
    kernel_gpus,
    device_files: &[],
};

const LOADER: Package = Package {
    library: "libze_loader.so",
    headers: &["level_zero/ze_api.h"],
    layouts: &[("include", &["include"])],
    variables: &["LevelZero_ROOT", "LEVEL_ZERO_ROOT", "LEVEL_ZERO_V1_SDK_PATH"],
    programs: &[],
    defaults: &["/usr/local", "/usr"],
    version: |_, _, _| None,
};

/// A `libze_loader.so` with its `level_zero/ze_api.h`. Looks in `named`, if given; else in the
/// environment and in the default folders.
pub fn find_loader(host: &Host, target: &Target, named: &[Candidate]) -> Result<Search<Library>> {
    Ok(LOADER.find(System::for_gpus(host, target), named))
}

/// `ze_device_properties_t`.
#[repr(C)]
struct Properties {
    structure_type: c_int,
    next: *mut c_void,
    kind: c_int,
    /// IDs, clocks and sizes.
    unread: [u32; 23],
    name: [u8; 256],
}

functions! {
    fn zeInit(flags: c_uint), 0x7800_0001 => "no driver offers a device";
    fn zeDriverGet(count: *mut c_uint, drivers: *mut Handle);
    fn zeDeviceGet(driver: Handle, count: *mut c_uint, devices: *mut Handle);
    fn zeDeviceGetProperties(device: Handle, properties: *mut Properties);
}

// SAFETY, for each call below: its pointers come from the helpers of `api`, or lead to a whole
// `Properties`.

fn devices(api: &Api) -> Result<Vec<Device>, String> {
    unsafe { api.zeInit(0) }?;
    let mut devices = Vec::new();
    for driver in handles(|count, out| unsafe { api.zeDriverGet(count, out) })? {
        for device in handles(|count, out| unsafe { api.zeDeviceGet(driver, count, out) })? {
            devices.push(describe(api, device)?);
        }
    }
    Ok(devices)
}

fn describe(api: &Api, device: Handle) -> Result<Device, String> {
    let properties = value(|out| unsafe { api.zeDeviceGetProperties(device, out) })?;
    let name = CStr::from_bytes_until_nul(&properties.name).unwrap_or_default().to_string_lossy();
    let kind = match properties.kind {
        1 => DeviceKind::Gpu,
        2 => DeviceKind::Cpu,
        _ => DeviceKind::Accelerator,
    };
    Ok(Device { kind, ..Device::gpu(name.replace(char::is_control, " "), None) })
}

impl Default for Properties {
    fn default() -> Properties {
        const DEVICE_PROPERTIES: c_int = 3;
        let (unread, name) = ([0; 23], [0; 256]);
        Properties { structure_type: DEVICE_PROPERTIES, next: null_mut(), kind: 0, unread, name }
    }
}

/// Only the Max and Flex cards count. Nearly every Intel PC has a GPU, and the loader comes with
/// many packages, so neither shows that anyone computes on it.
fn kernel_gpus(host: &Host) -> Vec<Shown> {
    let is_for_servers = |card: &camino::Utf8PathBuf| {
        let id = read(host, &card.join("device"));
        id.starts_with("0x0bd") || id.starts_with("0x56c")
    };
    let cards = cards_of(host, "0x8086").filter(is_for_servers);
    cards.map(|card| Shown::for_compute(unnamed_card(&card))).collect()
}
