//! Listing devices through each vendor's library. This runs in the child process alone.

use std::ffi::{CStr, c_int, c_uint, c_void};
use std::mem::ManuallyDrop;
use std::ptr::null_mut;

use camino::Utf8Path;
use libloading::Library;
use serde::{Deserialize, Serialize};

use super::api::{Api, Id};
use super::{Device, Kind, Platform};
use crate::Version;
use crate::gpu::Arch;

/// More than any machine has, so that a confused driver cannot keep the query busy.
const MOST_DEVICES: usize = 1024;

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Reply {
    pub devices: Vec<Device>,
    pub failure: Option<String>,
    pub cuda: Option<Version>,
}

impl Reply {
    pub fn failed(reason: String) -> Reply {
        Reply { failure: Some(reason), ..Reply::default() }
    }
}

pub fn not_installed(platform: Platform) -> String {
    format!("{} is not installed", platform.soname())
}

pub fn ask<'a>(platform: Platform, libraries: impl Iterator<Item = &'a Utf8Path>) -> Reply {
    let mut failure = not_installed(platform);
    for path in libraries {
        // SAFETY: loading runs the library's own code, whose faults end this child and no more.
        match unsafe { Library::new(path.as_str()) } {
            // Unloading a driver that has started threads is a known way to crash.
            Ok(library) => return ask_loaded(platform, &ManuallyDrop::new(Api(library))),
            Err(error) => {
                let said = std::error::Error::source(&error).unwrap_or(&error).to_string();
                if !said.starts_with(&format!("{path}: cannot open shared object file: No such")) {
                    failure = format!("{} does not load: {said}", platform.soname());
                }
            }
        }
    }
    Reply::failed(failure)
}

fn ask_loaded(platform: Platform, api: &Api) -> Reply {
    let mut reply = Reply::default();
    let devices = match platform {
        Platform::Nvidia => {
            reply.cuda = cuda_version(api);
            cuda_devices(api)
        }
        Platform::Amd => hsa_devices(api),
        Platform::OpenCl => opencl_devices(api),
    };
    match devices {
        Ok(devices) => reply.devices = devices,
        Err(failure) => reply.failure = Some(failure),
    }
    reply
}

/// The text that `fill` writes, in a buffer larger than any that these libraries ask for.
fn text(fill: impl FnOnce(*mut c_void, usize) -> Result<(), String>) -> Result<String, String> {
    let mut buffer = [0u8; 1024];
    fill(buffer.as_mut_ptr().cast(), buffer.len() - 1)?;
    let text = CStr::from_bytes_until_nul(&buffer).unwrap_or_default();
    Ok(text.to_string_lossy().trim().replace(char::is_control, " "))
}

/// The one value that `fill` writes.
fn value<T: Default>(fill: impl FnOnce(*mut T) -> Result<(), String>) -> Result<T, String> {
    let mut value = T::default();
    fill(&raw mut value).map(|()| value)
}

/// The IDs that `fill` writes, given the room for them and a place for their count.
fn ids(
    fill: impl FnOnce(c_uint, *mut Id, *mut c_uint) -> Result<(), String>,
) -> Result<Vec<Id>, String> {
    let mut ids = vec![null_mut(); MOST_DEVICES];
    let count = value(|count| fill(MOST_DEVICES as c_uint, ids.as_mut_ptr(), count))?;
    ids.truncate(count as usize);
    Ok(ids)
}

// SAFETY, for each call below: its pointers come from `text`, `value` or `ids`, with the type that
// the vendor's header gives for that key.

fn cuda_version(api: &Api) -> Option<Version> {
    let number = value(|number| unsafe { api.cuDriverGetVersion(number) }).ok()?;
    let number = u64::try_from(number).ok().filter(|number| *number >= 1000)?;
    Some(Version::new(number / 1000, number % 1000 / 10))
}

fn cuda_devices(api: &Api) -> Result<Vec<Device>, String> {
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

fn hsa_devices(api: &Api) -> Result<Vec<Device>, String> {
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
        devices.push(Device {
            arch: Some(arch.split(':').next().unwrap_or_default().parse()?),
            kind: Kind::Gpu,
            name: if product.is_empty() { arch } else { product },
            features: target_id.unwrap_or_default().split(':').skip(1).map(String::from).collect(),
        });
    }
    Ok(devices)
}

fn opencl_devices(api: &Api) -> Result<Vec<Device>, String> {
    const DEVICE_TYPE: c_uint = 0x1000;
    const DEVICE_NAME: c_uint = 0x102B;
    const CPU: u64 = 2;
    const GPU: u64 = 4;
    const ANY: u64 = 0xFFFF_FFFF;
    let platforms = ids(|room, out, count| unsafe { api.clGetPlatformIDs(room, out, count) })?;
    // A platform with no device answers with an error, and must not hide the others.
    let devices = platforms.into_iter().filter_map(|platform| {
        ids(|room, out, count| unsafe { api.clGetDeviceIDs(platform, ANY, room, out, count) }).ok()
    });
    let describe = |device| {
        let info =
            |key, room, out| unsafe { api.clGetDeviceInfo(device, key, room, out, null_mut()) };
        let name = text(|out, room| info(DEVICE_NAME, room, out))?;
        let types = value(|types: *mut u64| info(DEVICE_TYPE, size_of::<u64>(), types.cast()))?;
        let kind = match (types & GPU, types & CPU) {
            (GPU, _) => Kind::Gpu,
            (_, CPU) => Kind::Cpu,
            _ => Kind::Accelerator,
        };
        Ok(Device { name, kind, arch: None, features: Vec::new() })
    };
    devices.flatten().map(describe).collect()
}
