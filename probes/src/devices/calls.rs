//! The calls into the vendor libraries. They run in the child process alone.

use std::ffi::{CStr, c_char, c_int, c_uint, c_void};
use std::mem::ManuallyDrop;
use std::ptr::null_mut;

use camino::Utf8Path;
use libloading::Library;
use serde::{Deserialize, Serialize};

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
            Ok(library) => return ask_loaded(platform, &ManuallyDrop::new(library)),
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

fn ask_loaded(platform: Platform, library: &Library) -> Reply {
    let mut reply = Reply::default();
    let devices = match platform {
        Platform::Nvidia => {
            reply.cuda = cuda_version(library);
            cuda_devices(library)
        }
        Platform::Amd => hsa_devices(library),
        Platform::OpenCl => opencl_devices(library),
    };
    match devices {
        Ok(devices) => reply.devices = devices,
        Err(failure) => reply.failure = Some(failure),
    }
    reply
}

/// Calls a C function whose status is 0 for success. Each argument comes with its C type.
macro_rules! call {
    ($library:expr, $name:ident($($value:expr => $type:ty),*)) => {{
        let name = stringify!($name);
        // SAFETY: the types are those of the vendor's header, and each pointer is to a live value
        // at least as large as that header asks for.
        match unsafe { $library.get::<unsafe extern "C" fn($($type),*) -> c_int>(name) } {
            Ok(function) => check(name, unsafe { function($($value),*) }),
            Err(_) => Err(format!("the driver library has no {name}")),
        }
    }};
}

fn check(function: &str, status: c_int) -> Result<(), String> {
    let meaning = match (function, status) {
        (_, 0) => return Ok(()),
        ("cuInit", 34) => ": libcuda.so.1 is the toolkit's stub, not a driver",
        ("cuInit", 100) => ": no device",
        ("cuInit", 802) => ": the fabric manager is not running",
        ("cuInit", 803) => ": libcuda and the kernel module are of different versions",
        ("cuInit", 804) => ": this GPU cannot use the forward-compatibility libcuda",
        ("hsa_init", 0x1008) => ": it cannot use /dev/kfd",
        ("clGetPlatformIDs", -1001) => ": no OpenCL implementation is installed",
        _ => "",
    };
    Err(format!("{function} returned {status}{meaning}"))
}

/// The text that `fill` writes, in a buffer larger than any that these libraries ask for.
fn text(fill: impl FnOnce(*mut c_char, usize) -> Result<(), String>) -> Result<String, String> {
    let mut buffer = [0u8; 1024];
    fill(buffer.as_mut_ptr().cast(), buffer.len() - 1)?;
    let text = CStr::from_bytes_until_nul(&buffer).unwrap_or_default();
    Ok(text.to_string_lossy().trim().replace(char::is_control, " "))
}

fn cuda_version(library: &Library) -> Option<Version> {
    let mut number = 0;
    call!(library, cuDriverGetVersion(&mut number => *mut c_int)).ok()?;
    let number = u64::try_from(number).ok().filter(|number| *number >= 1000)?;
    Some(Version::new(number / 1000, number % 1000 / 10))
}

fn cuda_devices(library: &Library) -> Result<Vec<Device>, String> {
    const COMPUTE_CAPABILITY: [c_int; 2] = [75, 76];
    let mut count = 0;
    call!(library, cuInit(0 => c_uint))?;
    call!(library, cuDeviceGetCount(&mut count => *mut c_int))?;
    let describe = |index: c_int| {
        let mut device = 0;
        call!(library, cuDeviceGet(&mut device => *mut c_int, index => c_int))?;
        let [major, minor] = COMPUTE_CAPABILITY.map(|key| {
            let mut value = 0;
            call!(library, cuDeviceGetAttribute(&mut value => *mut c_int, key => c_int, device => c_int))
                .map(|()| value)
        });
        let arch: Arch = format!("sm_{}{}", major?, minor?).parse()?;
        let name = text(
            |buffer, size| call!(library, cuDeviceGetName(buffer => *mut c_char, size as c_int => c_int, device => c_int)),
        );
        Ok(Device::gpu(name.unwrap_or_else(|_| arch.to_string()), Some(arch)))
    };
    (0..count).take(MOST_DEVICES).map(describe).collect()
}

fn hsa_devices(library: &Library) -> Result<Vec<Device>, String> {
    const AGENT_NAME: c_int = 0;
    const AGENT_KIND: c_int = 17;
    const AGENT_ISA: c_int = 19;
    const AGENT_PRODUCT: c_int = 0xA009;
    const ISA_NAME: c_int = 1;
    const GPU: c_int = 1;
    type Visitor = unsafe extern "C" fn(u64, *mut Vec<u64>) -> c_int;
    unsafe extern "C" fn collect(agent: u64, agents: *mut Vec<u64>) -> c_int {
        // SAFETY: HSA hands back the pointer that `hsa_iterate_agents` was given.
        unsafe { (*agents).push(agent) };
        0
    }

    let (mut agents, mut devices) = (Vec::new(), Vec::new());
    call!(library, hsa_init())?;
    call!(library, hsa_iterate_agents(collect => Visitor, &mut agents => *mut Vec<u64>))?;
    for agent in agents.into_iter().take(MOST_DEVICES) {
        let info = |key: c_int, value: *mut c_void| call!(library, hsa_agent_get_info(agent => u64, key => c_int, value => *mut c_void));
        let (mut kind, mut isa): (c_int, u64) = (0, 0);
        info(AGENT_KIND, (&raw mut kind).cast())?;
        if kind != GPU {
            continue;
        }
        let arch = text(|buffer, _| info(AGENT_NAME, buffer.cast()))?;
        let product = text(|buffer, _| info(AGENT_PRODUCT, buffer.cast())).unwrap_or_default();
        // Such as `amdgcn-amd-amdhsa--gfx90a:sramecc+:xnack-`. Old runtimes lack the call.
        let target_id = text(|buffer, _| {
            info(AGENT_ISA, (&raw mut isa).cast())?;
            call!(library, hsa_isa_get_info_alt(isa => u64, ISA_NAME => c_int, buffer => *mut c_char))
        });
        devices.push(Device {
            arch: Some(arch.split(':').next().unwrap_or_default().parse()?),
            kind: Kind::Gpu,
            name: if product.is_empty() { arch } else { product },
            features: target_id.unwrap_or_default().split(':').skip(1).map(String::from).collect(),
        });
    }
    Ok(devices)
}

fn opencl_devices(library: &Library) -> Result<Vec<Device>, String> {
    type Id = *mut c_void;
    const EVERY_TYPE: u64 = 0xFFFF_FFFF;
    const DEVICE_TYPE: c_uint = 0x1000;
    const CPU: u64 = 2;
    const GPU: u64 = 4;
    const DEVICE_NAME: c_uint = 0x102B;
    const ROOM: c_uint = MOST_DEVICES as c_uint;
    fn list(
        fill: impl FnOnce(*mut Id, *mut c_uint) -> Result<(), String>,
    ) -> Result<Vec<Id>, String> {
        let (mut ids, mut count) = (vec![null_mut(); MOST_DEVICES], 0);
        fill(ids.as_mut_ptr(), &mut count)?;
        ids.truncate(count as usize);
        Ok(ids)
    }

    let platforms = list(
        |ids, count| call!(library, clGetPlatformIDs(ROOM => c_uint, ids => *mut Id, count => *mut c_uint)),
    )?;
    // A platform with no device answers with an error, and must not hide the others.
    let devices = platforms.into_iter().filter_map(|platform| {
        list(|ids, count| {
            call!(library, clGetDeviceIDs(
                platform => Id, EVERY_TYPE => u64, ROOM => c_uint, ids => *mut Id, count => *mut c_uint
            ))
        })
        .ok()
    });
    let describe = |device: Id| {
        let info = |key: c_uint, size: usize, value: *mut c_void| {
            call!(library, clGetDeviceInfo(
                device => Id, key => c_uint, size => usize, value => *mut c_void,
                null_mut() => *mut usize
            ))
        };
        let name = text(|buffer, size| info(DEVICE_NAME, size, buffer.cast()))?;
        let mut types: u64 = 0;
        info(DEVICE_TYPE, size_of::<u64>(), (&raw mut types).cast())?;
        let kind = match (types & GPU, types & CPU) {
            (GPU, _) => Kind::Gpu,
            (_, CPU) => Kind::Cpu,
            _ => Kind::Accelerator,
        };
        Ok(Device { name, kind, arch: None, features: Vec::new() })
    };
    devices.flatten().map(describe).collect()
}
